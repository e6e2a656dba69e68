//! Printed reports as people paste them: from a terminal, a log, a mail, a ticket or a spreadsheet.
//!
//! Each step undoes one thing, and gives `None` for a text that does not need it, so a clean file is never copied.

mod characters;
mod margins;

use crate::text::escape::decode;

/// In the order in which they can hide each other: a quote mark may be an entity, and an entity may be a space.
const STEPS: [fn(&str) -> Option<String>; 9] = [
    characters::line_ends,
    characters::without_escape_sequences,
    characters::without_entities,
    characters::without_entities, // A page that quotes a page escapes twice.
    characters::plain_spaces,
    margins::without_prefixes,
    margins::without_fences,
    margins::without_indentation,
    characters::decimal_points,
];

/// A printed report, cleaned of what happened to it on the way. Its lines keep their numbers in the file.
#[derive(Debug)]
pub struct Pasted {
    text: String,
}

impl Pasted {
    /// Cleans a copy of `bytes`.
    pub fn clean(bytes: &[u8]) -> Pasted {
        Pasted::from(bytes.to_vec())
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

impl From<Vec<u8>> for Pasted {
    fn from(bytes: Vec<u8>) -> Pasted {
        // On its own, 0xa0 is the no-break space of the Windows and ISO code pages.
        let text =
            String::from_utf8(bytes).unwrap_or_else(|error| decode(error.as_bytes()).replace(r"\xa0", " "));
        Pasted { text: STEPS.iter().fold(text, |text, step| step(&text).unwrap_or(text)) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TREE: &str = "Title\n\nName  Time\n----  ----\nall   3\n f<a, b>(c const&)\n  |  g\n";

    fn clean(text: &str) -> String {
        Pasted::clean(text.as_bytes()).text
    }

    fn each_line(prefix: &str, text: &str) -> String {
        text.lines().map(|line| format!("{prefix}{line}\n")).collect()
    }

    #[test]
    fn a_clean_report_is_not_copied() {
        for text in
            [TREE, "Call graph:\n    1 main\n\nEnd\n", "[1] a\n    b\n\n    a\n[2] b\n", "----\nf\n\n  g\n"]
        {
            assert_eq!(STEPS.map(|step| step(text)), [const { None }; STEPS.len()]);
        }
    }

    #[test]
    fn margins_are_removed_in_any_combination() {
        let prefixes = [
            "",
            "> ",
            ">> ",
            "    ",
            "\t",
            "2026-03-04T10:11:12.1234567Z ",
            "[2026-03-04 10:11:12,123] ",
            "[10:11:12] ",
            "10:11:12  ",
            "2026-03-04T10:11:12.123456Z 01O ",
            "\x1b[1;32m",
        ];
        for (outer, inner) in prefixes.iter().flat_map(|outer| prefixes.map(|inner| (outer, inner))) {
            assert_eq!(clean(&each_line(outer, &each_line(inner, TREE))), TREE, "{outer:?} {inner:?}");
        }
    }

    #[test]
    fn only_the_report_in_a_message_need_have_a_margin() {
        for (prefix, gap) in [("> ", ""), ("    ", "\n"), ("    ", "")] {
            let message = |report: &str| format!("Look:\n{gap}{report}{gap}Why?\n");
            assert_eq!(clean(&message(&each_line(prefix, TREE))), message(TREE));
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
        assert_eq!(clean(&html_escape::encode_text(&page)), TREE);
        assert_eq!(Pasted::clean(b"a\xa01\r\n").text, "a 1\n");
    }

    #[test]
    fn links_and_colours_go_even_if_the_last_is_cut() {
        assert_eq!(clean("\x1b]8;;file:a\x1b\\a\x1b]8;;\x07 \x1b(B\x1b[K1\x1b[3"), "a 1");
    }

    #[test]
    fn commas_are_decimal_only_if_they_cannot_group_thousands() {
        assert_eq!(clean("f(1,2);1,250;0,5\ng\t2,000\n"), "f(1,2);1.250;0.5\ng\t2.000\n");
        assert_eq!(clean("f,\"0,250\",7\n"), "f,\"0.250\",7\n");
        for text in ["f;1,250\n", "f;1,25;2.5\n", "\"f\",1,25\n"] {
            assert_eq!(clean(text), text);
        }
    }
}
