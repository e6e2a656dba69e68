//! The function list of `-printmode ,`. It has no title, and four header rows: experiments, scopes, metrics and units.
//! Every cell is in quotes, and quotes inside a name are not escaped.
//!
//! ```text
//! "Exclusive","Inclusive","Name"
//! "Total CPU Time","Total CPU Time",""
//! ```

use super::List;
use crate::formats::gprofng::header::{Cell, Header, MAX_WORDS, Scope};
use crate::formats::shared::printed::{Scale, each_row};
use crate::input::Pasted;
use crate::model::{Builder, Error, ErrorKind, Result};

/// What stands between two cells, if `line` is the header row that gives their scopes.
pub fn separator(line: &str) -> Option<&str> {
    let line = line.trim_ascii().strip_prefix('"')?;
    let (_, rest) = line.split_at_checked(line.find('"')?)?;
    let separator = rest.get(..rest.char_indices().nth(3)?.0).filter(|found| found.ends_with('"'))?;
    let cells = || line.trim_end_matches('"').split(separator);
    let is_header = cells().any(|cell| cell == "Name") && cells().any(|cell| Scope::of(cell).is_some());
    (is_header && cells().nth(MAX_WORDS).is_none()).then_some(separator)
}

/// The lists in a report, each as its lines from the row of experiments on, which is empty if it was not copied.
pub fn tables(report: &Pasted) -> Vec<Vec<(u64, &str)>> {
    let mut tables = Vec::<Vec<_>>::new();
    let mut above = "";
    for (number, line) in report.lines() {
        if separator(line).is_some() {
            tables.last_mut().and_then(Vec::pop);
            tables.push(vec![(number, above)]);
        }
        tables.last_mut().into_iter().for_each(|table| table.push((number, line)));
        above = line;
    }
    tables
}

/// Reads one of the [`tables`].
pub fn read<'a>(table: &[(u64, &'a str)], builder: &mut Builder) -> Result<List<'a>> {
    let at = table.first().map_or(1, |&(number, _)| number);
    let cut =
        || Error::at(at, ErrorKind::Expected("rows of metrics and of units, and then `<Total>`".into()));
    let rows = table.first_chunk::<5>().ok_or_else(cut)?.map(|(_, line)| line);
    let separator = separator(rows[1]).ok_or_else(cut)?;
    let header = header(rows.map(|row| unquoted(row).unwrap_or_default().split(separator).collect()));
    let mut list = List { header: header.ok_or_else(cut)?, line: at, ..List::default() };
    let rows = table.iter().copied().skip(4);
    each_row(rows, builder, "a row with a quoted cell for each column", |_, line| {
        list.push(|header, values| split(header, unquoted(line)?, separator, values))
    });
    Ok(list)
}

fn unquoted(line: &str) -> Option<&str> {
    line.trim_ascii().strip_prefix('"')?.strip_suffix('"')
}

fn header([experiments, scopes, metrics, units, totals]: [Vec<&str>; 5]) -> Option<Header> {
    let mut header = Header::default();
    for (column, &scope) in scopes.iter().enumerate() {
        if scope == "Name" {
            header.before_name = column;
            continue;
        }
        let (metric, unit, total) = (*metrics.get(column)?, *units.get(column)?, *totals.get(column)?);
        let mut cell = Scope::of(scope).map(|scope| Cell::new(scope, metric, unit.contains("sec."), total));
        if let Some(cell) = &mut cell {
            if unit.starts_with(['V', '^']) {
                header.sort_metric.clone_from(&cell.name);
            }
            cell.scale = if unit.contains('%') { Scale::Percent } else { cell.scale };
            let experiment = experiments.get(column).filter(|name| !name.is_empty());
            cell.name.extend(experiment.map(|name| format!(" ({name})")));
        }
        let previous = header.kept().last().map(|last| (last.scope, &last.name));
        let cell = cell.filter(|cell| previous != Some((cell.scope, &cell.name)));
        header.cells.push(cell);
    }
    Some(header)
}

/// Takes cells from both ends, since the name between them may hold anything.
fn split<'a>(header: &Header, row: &'a str, separator: &str, values: &mut Vec<i64>) -> Option<&'a str> {
    let after = header.cells.len().checked_sub(header.before_name)?;
    let mut left: Vec<&str> = row.splitn(header.before_name + 1, separator).collect();
    let mut right: Vec<&str> = left.pop()?.rsplitn(after + 1, separator).collect();
    let name = right.pop().filter(|_| left.len() + right.len() == header.cells.len())?;
    for (cell, number) in header.cells.iter().zip(left.iter().chain(right.iter().rev())) {
        if let Some(cell) = cell {
            values.push(cell.scale.read(number)?);
        }
    }
    Some(name)
}
