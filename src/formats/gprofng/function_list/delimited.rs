//! The function list of `-printmode ,`. It has no title, and four header rows: experiments, scopes, metrics and units.
//! gprofng puts every cell in quotes, and a spreadsheet only those that need them.
//!
//! ```text
//! "Exclusive","Inclusive","Name"
//! "Total CPU Time","Total CPU Time",""
//! "V  (sec.)","   (sec.)","   "
//! ```

use std::borrow::Cow;

use itertools::Itertools;

use super::List;
use crate::formats::gprofng::header::{Cell, Header, MAX_WORDS, Scope};
use crate::formats::gprofng::values::Values;
use crate::formats::shared::delimited::{self, after_name, is_blank, respelled};
use crate::formats::shared::numeral::Numeral;
use crate::formats::shared::printed::{Scale, each_row};
use crate::input::Pasted;
use crate::model::{Builder, Error, ErrorKind, Result};

/// What the row of scopes can start with.
const HEADINGS: [&str; 6] = ["Exclusive", "Inclusive", "Attributed", "Name", "Size", "PC Address"];
/// The usual metrics, whose names are kept in gprofng's letter case.
const METRICS: [&str; 6] =
    ["Total CPU Time", "User CPU Time", "Bytes Allocated", "Bytes Leaked", "Allocations", "Leaks"];

type Cells<'a> = Vec<Cow<'a, str>>;

/// What stands between two cells, if `line` is the header row that gives their scopes.
pub fn separator(line: &str) -> Option<&str> {
    let first = line.trim_start_matches([' ', '"', ',', ';', '\t']);
    let after = HEADINGS.iter().find_map(|heading| after_name(first, heading))?;
    let after = after.trim_start_matches(' ');
    let after = after.strip_prefix('"').unwrap_or(after);
    let separator = after.get(..after.chars().next().filter(|c| !c.is_alphanumeric())?.len_utf8())?;
    let cells = cells(line, separator);
    let is_header = cells.iter().any(|cell| is_name(cell)) && cells.iter().any(|cell| scope(cell).is_some());
    (is_header && cells.len() < MAX_WORDS).then_some(separator)
}

fn cells<'a>(line: &'a str, separator: &str) -> Cells<'a> {
    delimited::cells(line.trim_start_matches(' '), separator).take(MAX_WORDS).collect()
}

fn has_number(cells: &[Cow<str>]) -> bool {
    cells.iter().any(|cell| Numeral::parse(cell).is_some())
}

fn is_name(cell: &str) -> bool {
    cell.trim_ascii().eq_ignore_ascii_case("Name")
}

fn scope(cell: &str) -> Option<Scope> {
    Scope::of(respelled(cell.trim_ascii(), &HEADINGS))
}

/// The lists in a report, each as its lines from the row of experiments on, which is empty if it was not copied.
pub fn tables(report: &Pasted) -> Vec<Vec<(u64, &str)>> {
    let mut tables = Vec::<Vec<_>>::new();
    let mut above = "";
    for (number, line) in report.lines() {
        if let Some(separator) = separator(line) {
            // The line above is the last row of the list before, unless it is empty or names experiments.
            if !has_number(&cells(above, separator))
                && let Some(before) = tables.last_mut()
            {
                before.pop();
            }
            tables.push(vec![(number, above)]);
        }
        if let Some(table) = tables.last_mut() {
            table.push((number, line));
        }
        above = line;
    }
    tables
}

/// Reads one of the [`tables`].
pub fn read<'a>(table: &[(u64, &'a str)], builder: &mut Builder) -> Result<List<'a>> {
    let at = table.first().map_or(1, |&(number, _)| number);
    let cut =
        || Error::at(at, ErrorKind::Expected("rows of metrics and of units, and then `<Total>`".into()));
    let ([(_, experiments), (_, scopes)], below) = table.split_first_chunk().ok_or_else(cut)?;
    let separator = separator(scopes).ok_or_else(cut)?;
    let first_row = below.iter().position(|(_, line)| has_number(&cells(line, separator))).ok_or_else(cut)?;
    let (head, rows) = below.split_at(first_row);
    let mut head = head.iter().map(|(_, line)| *line).filter(|line| !is_blank(line, separator));
    let metrics = head.next().ok_or_else(cut)?;
    let lines = [*experiments, *scopes, metrics, head.next().unwrap_or_default(), rows[0].1];
    let header = header(lines.map(|line| cells(line, separator))).ok_or_else(cut)?;
    let mut names = Vec::new();
    let mut lines = Vec::new();
    let mut numbers = Vec::new();
    each_row(rows.iter().copied(), builder, "a row with a cell for each column", |number, line| {
        if !is_blank(line, separator) {
            names.push(split(&header, line, separator, &mut numbers)?);
            lines.push(number);
        }
        Some(())
    });
    Ok(List { values: Values::read(&header, lines, &numbers, builder), header, line: at, names })
}

/// Reads the four header rows. The first row of numbers, `totals`, shows the scale of each column.
fn header([experiments, mut scopes, metrics, units, totals]: [Cells; 5]) -> Option<Header> {
    scopes.truncate(scopes.iter().rposition(|cell| !cell.trim_ascii().is_empty())? + 1);
    let text =
        |cells: &Cells, column: usize| cells.get(column).map_or("", |cell| cell.trim_ascii()).to_owned();
    // Any other line above the header is a title.
    let named =
        scopes.iter().positions(|cell| scope(cell).is_some()).map(|column| text(&experiments, column));
    let named: Vec<String> = named.unique().collect();
    let is_compared = named.len() > 1 && named.iter().all(|name| !name.is_empty());
    // A later column that is also called `Name` is passed over, like any other that has no scope.
    let name_column = scopes.iter().position(|heading| is_name(heading))?;
    let mut header = Header { before_name: name_column, ..Header::default() };
    for (column, heading) in scopes.iter().enumerate().filter(|&(column, _)| column != name_column) {
        let metric = text(&metrics, column);
        let metric = respelled(&metric, &METRICS);
        let unit = text(&units, column).to_uppercase();
        let in_seconds = unit.contains("SEC.") || metric.ends_with("Time");
        let mut cell =
            scope(heading).map(|scope| Cell::new(scope, metric, in_seconds, &text(&totals, column)));
        if let Some(cell) = &mut cell {
            if metric.is_empty() {
                return None;
            }
            if unit.starts_with(['V', '^']) {
                header.sort_metric.clone_from(&cell.name);
            }
            if unit.contains('%') {
                cell.scale = Scale::Percent;
            }
            if is_compared {
                cell.name = format!("{} ({})", cell.name, text(&experiments, column));
            }
        }
        header.cells.push(cell);
    }
    // A percentage beside its value is no metric of its own.
    for share in 0..header.cells.len() {
        let Some(percent) = header.cells[share].as_ref().filter(|cell| cell.scale == Scale::Percent) else {
            continue;
        };
        let is_value = |cell: &Cell| {
            cell.scale != Scale::Percent && (cell.scope, &cell.name) == (percent.scope, &percent.name)
        };
        if let Some(value) = header.cells.iter().position(|cell| cell.as_ref().is_some_and(is_value)) {
            header.shares.push((value, share));
            header.cells[share] = None;
        }
    }
    Some(header)
}

/// Appends the cells of a row's numbers, and returns its name.
fn split<'a>(
    header: &Header,
    line: &'a str,
    separator: &str,
    numbers: &mut Cells<'a>,
) -> Option<Cow<'a, str>> {
    let mut cells = cells(line, separator);
    let width = header.cells.len() + 1;
    while cells.len() > width && cells.pop_if(|last| last.trim_ascii().is_empty()).is_some() {}
    // A name that lost its quotes is split at its commas.
    let parts = header.before_name..=header.before_name + cells.len().checked_sub(width)?;
    let mut parts: Cells = cells.drain(parts).collect();
    let is_shifted =
        parts.len() > 1 && [parts.first()?, parts.last()?].iter().any(|part| Numeral::parse(part).is_some());
    if is_shifted || !has_number(&cells) && cells.len() > 1 {
        return None;
    }
    numbers.append(&mut cells);
    if parts.len() == 1 { parts.pop() } else { Some(parts.join(separator).into()) }
}
