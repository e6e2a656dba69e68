//! The reports of Intel VTune, as text and as CSV: hotspots, hw-events, summary, top-down, callstacks and gprof-cc.
//!
//! All are one kind of table, and the columns tell which report it is.
//!
//! ```text
//! Function  CPU Time  Module        Function,CPU Time,Module
//! --------  --------  ------        solve,2.500,grid
//! solve       2.500s  grid
//! ```

mod cells;
mod columns;
mod graph;
mod header;
mod table;
#[cfg(test)]
mod tests;
mod trees;

use self::cells::Layout;
use self::columns::Scope;
use self::header::{Header, without_message};
use self::table::{OTHERS, Row, Table, lost_layout};
use crate::formats::{Confidence, Format, Parser};
use crate::input::{Cleanup, Pasted};
use crate::model::WarningKind::{Damaged, Skipped};
use crate::model::{Builder, Error, ErrorKind, Result, Shape};

/// The lines of a summary that are kept as facts.
const FACTS: [&str; 6] = [
    "Elapsed Time",
    "CPU Time",
    "Total Thread Count",
    "Application Command Line",
    "Operating System",
    "Collector Type",
];

type Lines<'a> = [(u64, &'a str)];

/// A header among the lines of a report.
struct Found<'a> {
    header: Header<'a>,
    /// The index of its last line, and that line's number.
    at: usize,
    line: u64,
    is_summary: bool,
}

pub const FORMAT: Format = Format {
    name: "vtune",
    producer: "VTune",
    cleanups: Cleanup::ALL,
    detect: |head| Confidence::Columns.when(headers(&lines(head.report)).next().is_some()),
    parse: Parser::Printed(parse),
};

fn parse(report: &Pasted, builder: &mut Builder) -> Result<()> {
    let lines = lines(report);
    let found: Vec<Found> = headers(&lines).collect();
    // A summary is what `vtune -collect` prints, so one often stands above the report that was asked for.
    let Some(chosen) = found.iter().min_by_key(|found| found.is_summary) else {
        let expected = "the header of a VTune table, with columns such as `Function` and `CPU Time`";
        return Err(Error::new(ErrorKind::Expected(expected.into())));
    };
    for other in found.iter().filter(|other| other.at != chosen.at && !other.is_summary) {
        builder.warn(other.line, Skipped("another VTune table; save it on its own to open it".into()));
    }
    let below = &lines[chosen.at + 1..];
    let next = found.iter().find(|other| other.at > chosen.at).map(|other| other.at - chosen.at - 1);
    let rows = until_next_table(&below[..next.unwrap_or(below.len())]);
    let is_flat = !chosen.header.names.iter().any(|name| name.ends_with("Function Stack") || name == "Index");
    if !is_flat && chosen.header.layout == Layout::Words {
        return Err(lost_layout(chosen.line));
    }
    let table = Table::read(chosen, rows, builder)?;
    if found.iter().any(|found| found.is_summary) {
        read_facts(&lines, builder);
    }
    let stack = table.position("Function Stack").or(table.position("Source Function Stack"));
    match (stack, table.position("Index").and(table.position("Name"))) {
        (Some(0), _) => trees::top_down(&table, builder)?,
        (Some(callers), _) => trees::callstacks(&table, callers, builder),
        (None, Some(names)) => graph::read(&table, names, builder),
        (None, None) => read_flat(&table, builder),
    }
    Ok(())
}

/// The lines without progress messages. A message alone keeps no line, so that it makes no gap in a table.
fn lines<'a>(report: &'a Pasted) -> Vec<(u64, &'a str)> {
    let keep = |(number, line): (u64, &'a str)| {
        let bare = without_message(line);
        (line.is_empty() || !bare.is_empty()).then_some((number, bare))
    };
    report.lines().filter_map(keep).collect()
}

fn headers<'a>(lines: &Lines<'a>) -> impl Iterator<Item = Found<'a>> {
    (0..lines.len()).filter_map(|at| {
        let header = Header::ending(&lines[..=at])?;
        let is_summary =
            lines[at.saturating_sub(2)..=at].iter().any(|(_, line)| line.contains("Top Hotspots"));
        Some(Found { header, at, line: lines[at].0, is_summary })
    })
}

/// The lines before the header of the next table with a rule, such as the index that ends gprof-cc.
fn until_next_table<'a, 'b>(lines: &'b Lines<'a>) -> &'b Lines<'a> {
    let is_rule = |line: &str| line.trim_ascii_start().starts_with("---") && line.contains("-  -");
    let rule = lines.iter().position(|(_, line)| is_rule(line));
    &lines[..rule.map_or(lines.len(), |rule| rule.saturating_sub(1))]
}

fn read_facts(lines: &Lines, builder: &mut Builder) {
    const SEPARATORS: [char; 4] = [':', ',', ';', '\t'];
    for (_, line) in lines {
        let line = line.trim_start_matches(|c: char| !c.is_alphabetic());
        for label in FACTS {
            if let Some(text) = line.strip_prefix(label).and_then(|rest| rest.strip_prefix(SEPARATORS)) {
                builder.fact(label, text);
            }
        }
    }
}

/// Reads hotspots, hw-events or a summary: self costs, in one row for each copy of a function.
fn read_flat(table: &Table, builder: &mut Builder) {
    builder.set_shape(Shape::Flat);
    let self_costs = table.metrics(Scope::SelfCost, builder);
    let stated = |&(position, metric): &(usize, _)| {
        let total = table.partner(position, Scope::Total)?;
        (table.columns[total].scale == table.columns[position].scale).then_some((total, metric))
    };
    let inclusive: Vec<_> = self_costs.iter().filter_map(stated).collect();
    let name = table.position("Function").unwrap_or_else(|| {
        builder.fact("Grouped by", &table.header.names[0]);
        0
    });
    for row in without_sum(table, builder) {
        if self_costs.first().is_some_and(|&(position, _)| row.is_empty(position)) {
            builder.warn(row.line, Damaged("the first cost of this row is missing, and counts as 0".into()));
        }
        let frame = table.frame(row, row.text(name), builder);
        row.add_costs(builder.stack([frame]), &self_costs, builder);
        for &(position, metric) in &inclusive {
            builder.state_total(builder.symbols().function_of(frame), metric, row.value(position));
        }
        table.state_ratios(row, frame, builder);
        if row.text(name) == OTHERS {
            builder.set_partial();
        }
    }
}

/// VTune prints no total below a flat table, but people add one in a spreadsheet.
fn without_sum<'a>(table: &'a Table, builder: &mut Builder) -> &'a [Row<'a>] {
    match table.rows.split_last() {
        Some((last, rows)) if matches!(last.text(0), "Total" | "TOTAL" | "Grand Total") => {
            builder.warn(last.line, Skipped("the last row was taken for the sum of the others".into()));
            rows
        }
        _ => &table.rows,
    }
}
