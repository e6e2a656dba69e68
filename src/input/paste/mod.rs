//! Printed reports as people paste them: from a terminal, a log, a mail, a ticket or a spreadsheet.
//! A clean file is never copied.

mod characters;
mod margins;
mod marks;
mod sheet;
mod spacing;

pub use self::spacing::{double_spaced_line, single_spaced};
use crate::model::{Limit, Result, ensure_room};
use crate::text::escape::decode;

/// A line of a printed report takes far more memory than its line feed.
const BYTES_FOR_A_LINE: usize = 200;

/// Undoes one thing that happens to a pasted text, or gives `None` if the text does not need it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::VariantArray)]
pub enum Cleanup {
    LineEnds,
    /// Line ends, but only in a text that has no line feed.
    CarriageReturns,
    EscapeSequences,
    Entities,
    Spaces,
    Prefixes,
    Fences,
    /// Only those prefixes and fences that no name can be mistaken for.
    Quotation,
    /// The quotes and the empty cells of a spreadsheet that held each line as text.
    Cells,
    Bullets,
    Remarks,
    Bold,
    Indentation,
}

impl Cleanup {
    /// In the order in which they can hide each other: a quote mark may be an entity, and an entity may be a space.
    pub const ALL: &[Cleanup] = <Cleanup as strum::VariantArray>::VARIANTS;
    /// For a profiler's own file inside a message. Its names may hold any character, so they are left alone.
    pub const MARGINS: &[Cleanup] = &[Cleanup::CarriageReturns, Cleanup::Quotation, Cleanup::Indentation];

    /// For a report whose own lines look like bullets, remarks, margins or cells, as those of a thread dump do.
    pub const SURROUNDINGS: &[Cleanup] = &[
        Cleanup::LineEnds,
        Cleanup::EscapeSequences,
        Cleanup::Entities,
        Cleanup::Spaces,
        Cleanup::Prefixes,
        Cleanup::Fences,
        Cleanup::Bold,
    ];

    fn apply(self, text: &str) -> Option<String> {
        match self {
            Cleanup::LineEnds => characters::line_ends(text),
            Cleanup::CarriageReturns if text.contains('\n') => None,
            Cleanup::CarriageReturns => characters::line_ends(text),
            Cleanup::EscapeSequences => characters::without_escape_sequences(text),
            // A page that quotes a page escapes twice.
            Cleanup::Entities => characters::without_entities(text)
                .map(|once| characters::without_entities(&once).unwrap_or(once)),
            Cleanup::Spaces => characters::plain_spaces(text),
            Cleanup::Prefixes => margins::without_prefixes(text),
            Cleanup::Fences => margins::without_fences(text),
            Cleanup::Indentation => margins::without_indentation(text),
            Cleanup::Quotation => margins::without_quotation(text),
            Cleanup::Cells => sheet::without_cells(text),
            Cleanup::Bullets => marks::without_bullets(text),
            Cleanup::Remarks => marks::without_remarks(text),
            Cleanup::Bold => marks::without_bold(text),
        }
    }
}

/// A printed report, cleaned of what happened to it on the way. Its lines keep their numbers in the file.
#[derive(Debug, Default)]
pub struct Pasted {
    text: String,
}

impl Pasted {
    /// Applies `cleanups` to a whole report, unless it is too large to parse.
    pub fn new(bytes: Vec<u8>, cleanups: &[Cleanup]) -> Result<Pasted> {
        let lines = line_count(&bytes);
        Limit::REPORT_LINES.check(lines)?;
        ensure_room(2 * bytes.len() + BYTES_FOR_A_LINE * lines)?;
        Ok(Pasted::clean(bytes, cleanups))
    }

    /// Applies `cleanups` to a text of any size.
    pub fn clean(bytes: Vec<u8>, cleanups: &[Cleanup]) -> Pasted {
        // On its own, 0xa0 is the no-break space of the Windows and ISO code pages.
        let text =
            String::from_utf8(bytes).unwrap_or_else(|error| decode(error.as_bytes()).replace(r"\xa0", " "));
        let wanted = Cleanup::ALL.iter().filter(|cleanup| cleanups.contains(cleanup));
        Pasted { text: wanted.fold(text, |text, cleanup| cleanup.apply(&text).unwrap_or(text)) }
    }

    /// The whole text. Prose may stand above and below the report.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Each line after its number.
    pub fn lines(&self) -> impl Iterator<Item = (u64, &str)> + Clone {
        (1..).zip(self.text.lines())
    }
}

/// The number of lines, whether they end in line feeds or in carriage returns.
pub fn line_count(text: &[u8]) -> usize {
    b"\n\r".iter().map(|&end| memchr::memchr_iter(end, text).count()).max().unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    const TREE: &str = "Title\n\nName  Time\n----  ----\nall   3\n f<a, b>(c const&)\n  |  g\n";

    fn clean(text: impl AsRef<[u8]>) -> String {
        Pasted::clean(text.as_ref().into(), Cleanup::ALL).text
    }

    fn each_line(prefix: &str, text: &str) -> String {
        text.lines().map(|line| format!("{prefix}{line}\n")).collect()
    }

    #[test]
    fn a_clean_report_is_not_copied() {
        for text in
            [TREE, "Call graph:\n    1 main\n\nEnd\n", "[1] a\n    b\n\n    a\n[2] b\n", "----\nf\n\n  g\n"]
        {
            assert_eq!(Cleanup::ALL.iter().find_map(|cleanup| cleanup.apply(text)), None);
        }
    }

    #[test]
    fn margins_are_removed_in_any_combination() {
        let marks = ["", "> ", ">> ", "    ", "\t", "\x1b[1;32m"];
        let times = ["[10:11:12] ", "10:11:12  ", "[2026-03-04 10:11:12,123] "];
        let logs = ["2026-03-04T10:11:12.1234567Z ", "2026-03-04T10:11:12.123456Z 01O "];
        let prefixes = [&marks[..], &times, &logs].concat();
        for (outer, inner) in itertools::iproduct!(&prefixes, &prefixes) {
            assert_eq!(clean(each_line(outer, &each_line(inner, TREE))), TREE, "{outer:?} {inner:?}");
        }
    }

    #[test]
    fn only_the_report_in_a_message_need_have_a_margin() {
        for (prefix, gap) in [("> ", ""), ("    ", "\n"), ("    ", "")] {
            let message = |report: &str| format!("Look:\n{gap}{report}{gap}Why?\n");
            assert_eq!(clean(message(&each_line(prefix, TREE))), message(TREE));
        }
    }

    #[test]
    fn fences_go_and_lines_keep_their_numbers() {
        assert_eq!(clean("Look:\n```text\na 1\n```\n"), "Look:\n\na 1\n\n");
        assert_eq!(clean("{code:java}a 1\nb 2{code}\n{noformat}\n~~~\n"), "a 1\nb 2\n\n\n");
        assert_eq!(clean("Look: ``` a 1 b 2 c 3 ``` Why?"), "a 1 b 2 c 3 ");
    }

    #[test]
    fn a_quoted_web_page_with_old_line_ends_is_restored() {
        let page =
            html_escape::encode_text(&each_line("> ", TREE)).replace(' ', "&nbsp;").replace('\n', "\r");
        assert_eq!(clean(&page), TREE);
        assert_eq!(clean(&*html_escape::encode_text(&page)), TREE);
        assert_eq!(clean(b"a\xa01\r\n"), "a 1\n");
    }

    #[test]
    fn links_and_colours_go_even_if_the_last_is_cut() {
        assert_eq!(clean("\x1b]8;;file:a\x1b\\a\x1b]8;;\x07 \x1b(B\x1b[K1\x1b[3"), "a 1");
    }

    #[test]
    fn bullets_remarks_and_bold_type_go_and_pointers_stay() {
        assert_eq!(
            clean("n  Name\n- 1 f  <--- 2.5 s!\n* 2 **g(char**, T)**\n"),
            "n  Name\n  1 f\n  2 g(char**, T)\n"
        );
        assert_eq!(clean("n Name - 1.0 f <== so slow - 2.0 **g** - 3.0 h"), "n Name 1.0 f 2.0 g 3.0 h");
        for text in ["f(char **, T** x) g(char **argv)\n", "operator<=(a) x <- y\n-[View draw]\n"] {
            assert_eq!(clean(text), text);
        }
    }

    #[test]
    fn an_empty_row_does_not_cost_a_table_its_indentation() {
        for text in ["Stack,Time\nall,3\n\n f,2\n  g,1\n", "f\t\t1\n\n\tg\t1\n"] {
            assert_eq!(clean(text), text);
        }
    }
}
