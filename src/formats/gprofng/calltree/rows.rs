//! Finds the rows of a call tree, on their own lines or all on one.

use crate::formats::gprofng::header::{Cell, Header, Scope, without_scope};
use crate::formats::gprofng::sections::{Section, Title};
use crate::formats::gprofng::values::Values;
use crate::formats::shared::numeral::is_placeholder;
use crate::formats::shared::printed::{each_row, is_number, warn_of_one_line, words};
use crate::model::{Builder, Error, ErrorKind, Result, offset_in};

const MARKER: &str = "+-";
/// How many lines are searched for one with two markers, which shows that line breaks were lost. The first line is
/// not enough, since the text may have been wrapped again.
const WRAPPED_LINES: usize = 8;

/// A node as it is printed.
#[derive(Clone, Copy, Debug)]
pub struct Row<'a> {
    pub line: u64,
    /// The column of its `+-`.
    pub column: usize,
    /// How many bars stand before its marker: one for each ancestor that has a later sibling.
    pub guides: usize,
    pub name: &'a str,
}

/// The rows of one tree.
#[derive(Debug)]
pub struct Rows<'a> {
    pub header: Header,
    pub rows: Vec<Row<'a>>,
    pub values: Values,
    pub is_one_line: bool,
}

impl<'a> Rows<'a> {
    pub fn read(section: &Section<'a>, builder: &mut Builder) -> Result<Self> {
        let is_exported = section.title == Title::ExportedTree;
        let (header, start) = if is_exported { exported_header(section)? } else { Header::read(section)? };
        let (first_line, text) = section.body_from(start);
        let is_one_line = text.lines().take(WRAPPED_LINES).any(|line| markers(line).nth(1).is_some());
        let lines: Box<dyn Iterator<Item = (u64, &str)>> = if is_one_line {
            warn_of_one_line(builder, first_line);
            Box::new(broken_up(text, header.before_name, first_line))
        } else {
            Box::new((first_line..).zip(text.lines()))
        };
        let mut rows = Vec::new();
        let mut cells = Vec::new();
        let width = header.cells.len();
        each_row(lines, builder, "a row of the call tree, with its numbers and `+-`", |line, text| {
            cells.truncate(rows.len() * width);
            let label = if is_exported { text } else { header.split(text, &mut cells)? };
            let (prefix, mut name) = label.split_at_checked(label.find(|c| !" |\n\t".contains(c))?)?;
            name = name.strip_prefix(MARKER)?;
            if is_exported {
                name = split_exported(name, &mut cells)?;
            }
            let column = offset_in(text.as_bytes(), label.as_bytes()) + prefix.len();
            rows.push(Row { line, column, guides: prefix.matches('|').count(), name });
            Some(())
        });
        cells.truncate(rows.len() * width);
        let values = Values::read(&header, rows.iter().map(|row| row.line).collect(), &cells, builder);
        Ok(Rows { header, rows, values, is_one_line })
    }
}

/// An exported tree has no header: its one metric is in the title.
fn exported_header(section: &Section) -> Result<(Header, usize)> {
    let missing =
        || Error::at(section.line, ErrorKind::Expected("rows that start with `+-` below the title".into()));
    let marker = markers(section.body).next().ok_or_else(missing)?;
    let (title, rows) = section.body.split_at_checked(marker).ok_or_else(missing)?;
    let title = title.trim_end_matches([' ', '|']);
    let name = without_scope(title);
    let total = rows.trim_start_matches(MARKER).split_ascii_whitespace().next().unwrap_or_default();
    let cell = Cell::new(Scope::Attributed, &name, name.ends_with("Time"), total);
    Ok((
        Header { cells: vec![Some(cell), None], shares: vec![(0, 1)], before_name: 0, sort_metric: name },
        title.len(),
    ))
}

/// Reads `88.162 (100%) name`.
fn split_exported<'a>(text: &'a str, cells: &mut Vec<&'a str>) -> Option<&'a str> {
    let first_word =
        |text: &'a str| words(text).next().and_then(|(at, word)| Some((word, text.get(at + word.len()..)?)));
    let (number, rest) = first_word(text)?;
    if !number.starts_with(|c: char| c.is_ascii_digit()) && !is_placeholder(number) {
        return None;
    }
    // Only the last row of a cut-off file ends after its number, which may then be cut too.
    let (share, name) = first_word(rest)?;
    let share = share.strip_prefix('(').and_then(|share| share.strip_suffix("%)"));
    cells.extend([number, share.unwrap_or_default()]);
    Some(if share.is_some() { name } else { rest })
}

/// The offsets of the markers that are no part of a name.
fn markers(text: &str) -> impl Iterator<Item = usize> {
    words(text).filter(|(_, word)| word.starts_with(MARKER)).map(|(at, _)| at)
}

/// Splits text that lost its line breaks into rows. Each starts at the `numbers` values before its guides and `+-`.
fn broken_up(text: &str, numbers: usize, first_line: u64) -> impl Iterator<Item = (u64, &str)> {
    let start = move |marker: usize| {
        let mut before = text.get(..marker).unwrap_or_default().trim_end_matches([' ', '|', '\n']);
        for _ in 0..numbers {
            let (rest, word) = before.rsplit_once([' ', '\n']).unwrap_or(("", before));
            before = if is_number(word) { rest.trim_ascii_end() } else { before };
        }
        before.len()
    };
    let is_wrapped = |last| text.get(..last).is_some_and(|rows: &str| rows.contains('\n'));
    let end = |last| Some(last + text.get(last..)?.find(if is_wrapped(last) { "\n\n" } else { "\n" })?);
    let last = markers(text).last().and_then(end);
    let ends = markers(text).skip(1).map(start).chain([last.unwrap_or(text.len())]);
    ends.scan((0, first_line), |(start, line), end| {
        let row = text.get(std::mem::replace(start, end)..end).unwrap_or_default();
        *line += row.matches('\n').count() as u64;
        Some((*line, row))
    })
}
