//! Measuring and cutting text in terminal cells. Cutting costs what is kept, however long the text is.

use std::borrow::Cow;

use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

/// The number of cells that `text` takes.
pub fn width(text: &str) -> usize {
    text.width()
}

/// The longest start of `text` that fits in `cells`.
pub fn head(text: &str, cells: usize) -> &str {
    &text[..fitting_bytes(text.graphemes(true), cells)]
}

/// Whether all of `text` fits in `cells`.
pub fn fits(text: &str, cells: usize) -> bool {
    // No character has more cells than bytes.
    text.len() <= cells || head(text, cells).len() == text.len()
}

/// Fits `text` in `cells`, with an ellipsis in place of its end.
pub fn cut_end(text: &str, cells: usize) -> Cow<'_, str> {
    match cells {
        _ if fits(text, cells) => Cow::Borrowed(text),
        0 => Cow::Borrowed(""),
        _ => Cow::Owned(format!("{}…", head(text, cells - 1))),
    }
}

/// Fits `text` in `cells`, with an ellipsis in place of its start.
pub fn cut_start(text: &str, cells: usize) -> Cow<'_, str> {
    let tail = || &text[text.len() - fitting_bytes(text.graphemes(true).rev(), cells - 1)..];
    match cells {
        _ if fits(text, cells) => Cow::Borrowed(text),
        0 => Cow::Borrowed(""),
        _ => Cow::Owned(format!("…{}", tail())),
    }
}

/// Breaks `text` into lines of at most `cells`, at spaces where it can.
pub fn wrap(mut text: &str, cells: usize) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let first = text.graphemes(true).next()?;
        let mut end = head(text, cells).len().max(first.len());
        if end < text.len() && !text[end..].starts_with(' ') {
            end = text[..end].rfind(' ').filter(|&space| space > end / 3).unwrap_or(end);
        }
        let (line, rest) = text.split_at(end);
        text = rest.strip_prefix(' ').unwrap_or(rest);
        Some(line)
    })
}

fn fitting_bytes<'a>(graphemes: impl Iterator<Item = &'a str>, cells: usize) -> usize {
    let mut used = 0;
    let fitting = graphemes.take_while(|grapheme| {
        used += grapheme.width();
        used <= cells
    });
    fitting.map(str::len).sum()
}

/// For names that differ at either end: `old/cpu.txt`, `massif.out.4242`, `worker 4211`.
pub fn cut_middle(text: &str, cells: usize) -> String {
    let start = head(text, if fits(text, cells) { cells } else { cells / 2 });
    format!("{start}{}", cut_start(&text[start.len()..], cells - width(start)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wide_characters_are_never_split() {
        assert_eq!(cut_end("日本語の名前", 6), "日本…");
        assert_eq!(cut_start("日本語の名前", 6), "…名前");
        assert_eq!(cut_start("short", 5), "short");
    }

    #[test]
    fn wrapping_prefers_spaces_and_always_advances() {
        assert_eq!(wrap("one two three", 8).collect::<Vec<_>>(), ["one two", "three"]);
        assert_eq!(wrap("日本", 1).collect::<Vec<_>>(), ["日", "本"]);
    }
}
