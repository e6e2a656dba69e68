//! Splits the rows of a VTune table into cells.

use std::borrow::Cow;
use std::ops::Range;

use super::header::LABELS;
use crate::formats::shared::printed::{is_number, words};
use crate::text::decimal;

/// A row's cells, up to where it ends. The first keeps its indentation.
pub type Cells<'a> = Vec<Cow<'a, str>>;

/// How the cells of a row are told apart.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Layout<'a> {
    /// Each cell stands below one run of dashes in the rule under the header. These are the runs' byte ranges.
    Ruled(Vec<Range<usize>>),
    /// `level` is what starts every row of a table inside a summary.
    Delimited { delimiter: &'a str, level: &'a str },
    /// Runs of spaces are lost, so only the numbers show where names end.
    Words,
}

impl Layout<'_> {
    pub fn cells<'a>(&self, row: &'a str, names: &[String]) -> Option<Cells<'a>> {
        match self {
            // What shortens a name, such as the loss of its `<...>`, moves the rest of its row out of line.
            Layout::Ruled(runs) => below(runs, row).or_else(|| by_words(row, names)),
            Layout::Words => by_words(row, names),
            Layout::Delimited { delimiter, level } => {
                let mut cells = delimited(row.strip_prefix(level)?, delimiter);
                let wanted: Cells = cells.by_ref().take(names.len()).collect();
                let has_no_more = cells.all(|extra| extra.trim_ascii().is_empty());
                (wanted.len() == names.len() && has_no_more).then_some(wanted)
            }
        }
    }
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

/// The cells of a CSV row. Unlike in other CSV, the delimiter may be long and indentation stands outside the quotes.
pub fn delimited<'a>(row: &'a str, delimiter: &str) -> impl Iterator<Item = Cow<'a, str>> {
    let mut rest = Some(row);
    std::iter::from_fn(move || {
        let text = rest?;
        let Some(quoted) = text.trim_start_matches(' ').strip_prefix('"') else {
            let mut parts = text.splitn(2, delimiter);
            let cell = parts.next()?;
            rest = parts.next();
            return Some(Cow::Borrowed(cell.trim_ascii_end()));
        };
        let mut quotes = quoted.match_indices('"').filter_map(|(at, _)| quoted.split_at_checked(at));
        let (cell, after) = quotes.find_map(|(cell, after)| match after.get(1..)? {
            after if after.starts_with(delimiter) => Some((cell, after.get(delimiter.len()..))),
            after => after.trim_ascii_start().is_empty().then_some((cell, None)),
        })?;
        rest = after;
        Some(Cow::Owned(" ".repeat(text.len() - quoted.len() - 1) + &cell.replace("\"\"", "\"")))
    })
}

/// Whether a word is a number with the unit that text reports give it.
pub fn is_value(word: &str) -> bool {
    is_number(word.trim_start_matches('-').trim_end_matches(['s', 'm', 'u', 'e', 'c', '%']))
}

/// The range of the numeric columns, or `None` if a text column stands among them.
fn numeric(names: &[String]) -> Option<Range<usize>> {
    let is_label = |name: &&String| LABELS.contains(&name.as_str());
    let start = names.iter().take_while(is_label).count();
    let end = names.len() - names.iter().rev().take_while(is_label).count();
    (!names.get(start..end)?.iter().any(|name| is_label(&name))).then_some(start..end)
}

/// Finds the cells around the first run of numbers. One label on each side may hold spaces, or be empty.
fn by_words<'a>(row: &'a str, names: &[String]) -> Option<Cells<'a>> {
    let columns = numeric(names)?;
    let words = words(row).collect::<Vec<_>>();
    let (mut end, mut run) = (0, 0);
    while run < columns.len() {
        run = if is_value(words.get(end)?.1) { run + 1 } else { 0 };
        end += 1;
    }
    let (before, after) = (words.get(..end - run)?, words.get(end..)?);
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
    for (at, word) in words(line) {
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
