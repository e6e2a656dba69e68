//! What the summary report says around its tables.
//!
//! ```text
//! Elapsed Time: 4.100s
//!     CPU Time: 4.000s
//!
//! Top Hotspots
//! Function  Module  CPU Time
//! ```

use super::columns::Scope;
use super::header::Header;
use super::table::{OTHERS, Table};
use super::{Found, Lines};
use crate::formats::shared::delimited;
use crate::formats::shared::numeral::{Numeral, is_placeholder};
use crate::formats::shared::printed::Scale;
use crate::model::Builder;

/// The titles of the tables that are read.
const TITLES: [&str; 4] =
    ["Top Hotspots", "Top Waiting Objects", "Top Memory-Consuming", "Top Functions with"];

/// The lines that are kept as facts.
const FACTS: [&str; 6] = [
    "Elapsed Time",
    "CPU Time",
    "Total Thread Count",
    "Application Command Line",
    "Operating System",
    "Collector Type",
];

pub fn has_title(line: &str) -> bool {
    TITLES.iter().any(|title| line.contains(title))
}

/// Whether a line is a row of the table; nothing else marks where a table ends. `None` for an empty line.
pub fn is_row(header: &Header, line: &str) -> Option<bool> {
    line.contains(char::is_alphanumeric).then(|| {
        let cells = header.layout.cells(line, &header.names).unwrap_or_default();
        let is_value = |cell: &str| Numeral::parse(cell).is_some() || is_placeholder(cell.trim_ascii());
        cells.len() == header.names.len() && cells.iter().any(|cell| is_value(cell))
    })
}

/// Whether a table has no rows, as that of spin time often has.
pub fn is_empty(found: &Found, lines: &Lines) -> bool {
    let mut below = lines.iter().skip(found.at + 1);
    found.header.rest.trim_ascii().is_empty()
        && below.find_map(|(_, line)| is_row(&found.header, line)) != Some(true)
}

pub fn read_facts(lines: &Lines, builder: &mut Builder) {
    for (_, line) in lines {
        for label in FACTS {
            if let Some((_, text)) = labelled(line, label) {
                builder.fact(label, text.trim_end_matches([',', ';']));
            }
        }
    }
}

/// Has the builder hold the rows against the totals `above` the table. Only a table with `[Others]` has all costs.
pub fn expect_totals(table: &Table, above: &Lines, builder: &mut Builder) {
    if table.rows.iter().all(|row| row.text(0) != OTHERS) {
        return;
    }
    for (position, metric) in table.metrics(Scope::SelfCost, builder) {
        let column = &table.columns[position];
        let stated = above.iter().rev().find_map(|&(number, line)| {
            let (separator, text) = labelled(line, &column.name)?;
            let cell = delimited::cells(text, separator).next()?;
            Some((number, column.numbers.value(cell.split(" (").next()?)?))
        });
        // A size above the table has fewer digits than those in it.
        if let Some((line, total)) = stated.filter(|_| column.numbers.scale != Scale::Bytes) {
            let total = column.numbers.sum(total, table.rows.len() + 1);
            builder.expect_total(metric, total, "the total on this line", Some(line));
        }
    }
}

/// The separator and the text after `label`, in `CPU Time: 4.000s` or `1,CPU Time,4.000`.
fn labelled<'a>(line: &'a str, label: &str) -> Option<(&'a str, &'a str)> {
    let rest = line.trim_start_matches(|c: char| !c.is_alphabetic()).strip_prefix(label)?;
    let rest = rest.strip_prefix('"').unwrap_or(rest);
    rest.split_at_checked(1).filter(|(separator, _)| ":,;\t".contains(separator))
}
