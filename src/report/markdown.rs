//! GitHub-flavoured Markdown in which text from a profile stays text.
//!
//! Whatever could be markup goes in a code span. Backslashes would not do: a forge links `\@name` and `\#12` all the same.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use crate::text::escape::visible;
use crate::text::width::width;

/// A run of text without spaces, except between backticks, with which messages quote a name.
static WORD: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?:`[^`]+`|\S)+").expect("it is valid"));

/// `text` as a code span.
pub fn code(text: &str) -> String {
    let fence = "`".repeat(longest_run(text) + 1);
    // A renderer takes one space off each end.
    let pad =
        if text.is_empty() || text.starts_with(['`', ' ']) || text.ends_with(['`', ' ']) { " " } else { "" };
    format!("{fence}{pad}{}{pad}{fence}", visible(text))
}

/// Lines that keep their spacing, as a fenced block.
pub fn block(lines: &str) -> String {
    let fence = "`".repeat(longest_run(lines).max(2) + 1);
    format!("{fence}\n{lines}{fence}\n")
}

/// The length of the longest run of backticks.
fn longest_run(text: &str) -> usize {
    text.split(|character| character != '`').map(str::len).max().unwrap_or(0)
}

/// A sentence that may quote a profile, with a code span for each word that is not plain.
pub fn prose(text: &str) -> String {
    let text = visible(text);
    let words = WORD.find_iter(&text).map(|word| {
        let word = word.as_str();
        let core = word.trim_end_matches(['.', ',', ';', ':']);
        let quoted = core.strip_prefix('`').and_then(|rest| rest.strip_suffix('`'));
        match quoted.filter(|inner| !inner.is_empty() && !inner.contains('`')) {
            None if is_plain(word) => word.to_owned(),
            inner => code(inner.unwrap_or(core)) + &word[core.len()..],
        }
    });
    words.collect_vec().join(" ")
}

/// Whether a word can be neither markup, nor a link, nor an emoji such as `:zap:`.
fn is_plain(word: &str) -> bool {
    let is_harmless =
        |character: char| !character.is_ascii_punctuation() || ".,;:%()+-=/'\"?!".contains(character);
    let is_link = ["://", "www.", "GH-"].iter().any(|sign| word.contains(sign));
    ["->", "<0.1%"].contains(&word)
        || word.chars().all(is_harmless) && !is_link && word.matches(':').count() < 2
}

/// A table of cells that are Markdown already, titles first. The first `numbers` columns are aligned to the right.
/// All but the last are padded, so that it can also be read where it is not rendered.
pub fn table(rows: &[Vec<String>], numbers: usize) -> String {
    // A `|` ends a cell even within a code span.
    let rows =
        rows.iter().map(|row| row.iter().map(|cell| cell.replace('|', "\\|")).collect_vec()).collect_vec();
    let count = rows.first().map_or(0, Vec::len);
    let widest =
        |at: usize| rows.iter().filter(|_| at + 1 < count).map(|row| width(&row[at])).fold(3, usize::max);
    let widths = (0..count).map(widest).collect_vec();
    let rule = |at: usize| "-".repeat(widths[at] - 1) + if at < numbers { ":" } else { "-" };
    let rule = (0..count).map(rule).collect_vec();
    let line = |row: &Vec<String>| {
        let mut cells = row.iter().enumerate().map(|(at, cell)| {
            let pad = " ".repeat(widths[at].saturating_sub(width(cell)));
            if at < numbers { pad + cell } else { format!("{cell}{pad}") }
        });
        format!("| {} |\n", cells.join(" | "))
    };
    rows.iter().take(1).chain([&rule]).chain(rows.iter().skip(1)).map(line).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_code_span_has_a_longer_fence_than_any_run_of_backticks_in_it() {
        assert_eq!(code("Vec<T>::new"), "`Vec<T>::new`");
        assert_eq!(code("a``b"), "```a``b```");
        assert_eq!(code("`anonymous namespace'::f"), "`` `anonymous namespace'::f ``");
    }

    #[test]
    fn prose_quotes_each_word_that_could_be_markup() {
        for word in
            ["@name", "#12", "<T>", "*a*", "_a_", "[x](y)", "~a~", "&amp", "$x$", "http://x", "a:zap:b"]
        {
            assert_eq!(prose(&format!("in {word}, once")), format!("in `{word}`, once"));
        }
        assert_eq!(prose("`focus a *b*` matches nothing"), "`focus a *b*` matches nothing");
        assert_eq!(prose("<0.1%"), "<0.1%");
        assert_eq!(prose("time: 1 s -> 2 s (+100%)"), "time: 1 s -> 2 s (+100%)");
    }

    #[test]
    fn a_bar_in_a_cell_does_not_end_it() {
        let rows = [["Self", "Name"], ["1", "`operator||`"]].map(|row| row.map(String::from).to_vec());
        assert_eq!(table(&rows, 1), "| Self | Name |\n| ---: | --- |\n|    1 | `operator\\|\\|` |\n");
    }
}
