//! Splits the rows of a VTune table into cells.

use std::borrow::Cow;
use std::ops::Range;

use itertools::Itertools;

use super::names::is_label;
use crate::formats::shared::delimited;
use crate::formats::shared::numeral::{Numeral, Quantity};
use crate::formats::shared::printed::words;
use crate::text::decimal;

/// A row's cells, up to where it ends. The first keeps its indentation.
pub type Cells<'a> = Vec<Cow<'a, str>>;

/// How the cells of a row are told apart.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Layout<'a> {
    /// Each cell stands below one run of dashes in the rule under the header. These are the runs' byte ranges.
    Ruled(Vec<Range<usize>>),
    /// `level` is what starts every row of a table inside a summary. `subject` is the column that says what a row is
    /// about, which is moved to the front.
    Delimited { delimiter: &'a str, level: &'a str, subject: usize },
    /// Runs of spaces are lost, so only the numbers show where names end.
    Words,
}

impl Layout<'_> {
    pub fn cells<'a>(&self, row: &'a str, names: &[String]) -> Option<Cells<'a>> {
        match self {
            // What shortens a name, such as the loss of its `<...>`, moves the rest of its row out of line.
            Layout::Ruled(runs) => below(runs, row).or_else(|| by_words(row, names)),
            Layout::Words => by_words(row, names),
            Layout::Delimited { delimiter, .. } if delimited::is_blank(row, delimiter) => Some(Vec::new()),
            Layout::Delimited { delimiter, level, subject } => {
                let mut cells = delimited::cells(row, delimiter).batching(rejoined);
                if !level.is_empty() && cells.next()?.trim_ascii() != *level {
                    return None;
                }
                let mut wanted: Cells = cells.by_ref().take(names.len()).collect();
                let has_no_more = cells.all(|extra| extra.trim_ascii().is_empty());
                wanted.get_mut(..=*subject)?.rotate_right(1);
                // The GUI leaves out the empty cells at the end of a row.
                let ends_whole =
                    is_label(names.get(wanted.len() - 1)?) || !wanted.last()?.ends_with(char::is_numeric);
                let may_be_short = *delimiter == "\t" && ends_whole;
                (has_no_more && (wanted.len() == names.len() || may_be_short)).then_some(wanted)
            }
        }
    }
}

/// The next cell. A spreadsheet takes the quotes of an indented name for text, and so splits it at its commas:
/// `"  ""dot<double"," 3>"""`.
fn rejoined<'a>(cells: &mut impl Iterator<Item = Cow<'a, str>>) -> Option<Cow<'a, str>> {
    let first = cells.next()?;
    if !first.starts_with(' ') || !first.trim_ascii_start().starts_with('"') {
        return Some(first);
    }
    let mut name = first.replacen('"', "", 1);
    while !name.ends_with('"') {
        name.extend([",", &cells.next()?]);
    }
    name.pop();
    Some(name.into())
}

/// The cells below the runs, if nothing stands between them. The last may be longer than its run.
fn below<'a>(runs: &[Range<usize>], row: &'a str) -> Option<Cells<'a>> {
    let part = |range: Range<usize>| row.get(range.start.min(row.len())..range.end.min(row.len()));
    let mut cells = Vec::new();
    for (column, run) in runs.iter().enumerate().take_while(|(_, run)| run.start < row.len()) {
        let next = runs.get(column + 1).map(|next| next.start);
        part(run.end..next.unwrap_or(run.end)).filter(|gap| gap.trim_ascii().is_empty())?;
        let cell = part(if column == 0 { 0..run.end } else { run.start..next.unwrap_or(row.len()) })?;
        cells.push(Cow::Borrowed(if column == 0 { cell.trim_ascii_end() } else { cell.trim_ascii() }));
    }
    Some(cells)
}

/// Whether a word is a number, perhaps with a unit.
fn is_value(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_digit() || c == '-') && Numeral::parse(word).is_some()
}

/// The words of a text with their offsets. A number and the unit after it, as in `990.0 MB`, are one.
fn terms(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut words = words(text).peekable();
    std::iter::from_fn(move || {
        let (start, word) = words.next()?;
        let with_unit = |&(at, unit): &(usize, &str)| {
            let term = text.get(start..at + unit.len()).filter(|_| unit.ends_with(['B', 'z']))?;
            matches!(Numeral::parse(term)?.quantity?, Quantity::Size | Quantity::Frequency).then_some(term)
        };
        let term = words.peek().and_then(with_unit);
        if term.is_some() {
            words.next();
        }
        Some((start, term.unwrap_or(word)))
    })
}

/// The range of the numeric columns, or `None` if a text column stands among them.
fn numeric(names: &[String]) -> Option<Range<usize>> {
    let is_label = |name: &&String| is_label(name);
    let start = names.iter().take_while(is_label).count();
    let end = names.len() - names.iter().rev().take_while(is_label).count();
    (!names.get(start..end)?.iter().any(|name| is_label(&name))).then_some(start..end)
}

/// Finds the cells around the first run of numbers. One label on each side may hold spaces, or be empty.
fn by_words<'a>(row: &'a str, names: &[String]) -> Option<Cells<'a>> {
    let columns = numeric(names)?;
    let words = terms(row).collect::<Vec<_>>();
    let (mut end, mut run) = (0, 0);
    while run < columns.len() {
        run = if is_value(words.get(end)?.1) { run + 1 } else { 0 };
        end += 1;
    }
    let before = words.get(..end - run)?;
    let after = words.get(end..)?;
    let mut cells = labels(row, before, columns.start, 0)?;
    let indented = row.get(..words.first()?.0 + cells.first()?.len()).filter(|_| !cells[0].is_empty());
    cells[0] = Cow::Borrowed(indented.unwrap_or_default());
    cells.extend(words[end - run..end].iter().map(|&(_, word)| Cow::Borrowed(word)));
    let full = names[columns.end..].iter().position(|name| name == "Function (Full)");
    cells.extend(labels(row, after, names.len() - columns.end, full.unwrap_or(0))?);
    let has_time = |&(_, word): &(usize, &str)| word.ends_with('s') && is_value(word);
    (!before.iter().chain(after).any(has_time)).then_some(cells)
}

/// Divides words among `count` text columns. Each gets one word or a phrase in brackets; the column `wide` gets the
/// rest.
fn labels<'a>(row: &'a str, mut words: &[(usize, &str)], count: usize, wide: usize) -> Option<Cells<'a>> {
    let text = |words: &[(usize, &str)]| {
        let range = words.first().zip(words.last()).map(|((start, _), (at, last))| *start..at + last.len());
        Cow::Borrowed(range.and_then(|range| row.get(range)).unwrap_or_default())
    };
    if count == 0 {
        return words.is_empty().then(Vec::new);
    }
    let mut cells = Vec::new();
    for _ in 0..wide {
        let closed = words.iter().position(|(_, word)| word.ends_with(']'));
        let last = closed.filter(|_| words[0].1.starts_with('[')).unwrap_or(0);
        cells.push(text(words.split_off(..=last)?));
    }
    let (middle, last) = words.split_at_checked(words.len().checked_sub(count - wide - 1)?)?;
    cells.push(text(middle));
    cells.extend(last.chunks(1).map(text));
    Some(cells)
}

/// Breaks up the rows of one line. Each ends at its start address, or else with its numbers and one word for each label.
pub fn broken_up<'a>(line: &'a str, names: &[String]) -> Option<Vec<&'a str>> {
    let columns = numeric(names)?;
    let has_address = names.last()? == "Start Address";
    if !has_address && names[columns.end..].iter().any(|name| name == "Function (Full)") {
        return None;
    }
    let messages = [" vtune: ", " amplxe: "];
    let line = messages.iter().fold(line, |line, message| line.split(message).next().unwrap_or(line));
    let mut rows = Vec::new();
    let mut start = 0;
    let mut previous = "";
    // The cells of this row so far, from its first number on.
    let mut cells = 0;
    for (at, word) in terms(line) {
        let is_counted = is_value(word) || cells >= columns.len() || has_address && cells > 0;
        cells = if is_counted { cells + 1 } else { 0 };
        let is_null = word == "0" && !is_value(previous) && previous.contains(['.', ']']);
        let is_address = is_null || decimal::address(word).is_some();
        let ends_at_address = has_address && is_address && cells > columns.len();
        if ends_at_address || !has_address && cells == names.len() - columns.start {
            rows.push(line.get(start..at + word.len())?.trim_ascii_start());
            start = at + word.len();
            cells = 0;
        }
        previous = word;
    }
    rows.push(line.get(start..)?);
    Some(rows)
}
