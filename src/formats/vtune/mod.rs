//! The reports of Intel VTune, as text and as CSV: hotspots, hw-events, summary, top-down, callstacks and gprof-cc.
//! The grids that are copied from its GUI are read too.
//!
//! All are one kind of table, and the columns tell which report it is.
//!
//! ```text
//! Function  CPU Time  Module        Function,CPU Time,Module
//! --------  --------  ------        solve,2.500,grid
//! solve       2.500s  grid
//! ```

mod bottom_up;
mod cells;
mod columns;
mod graph;
mod header;
mod names;
mod outline;
mod sum_row;
mod summary;
mod table;
#[cfg(test)]
mod tests;
mod trees;

use self::cells::Layout;
use self::columns::Scope;
use self::header::{Header, without_message};
use self::table::{OTHERS, Table, lost_layout};
use crate::formats::{Confidence, Format, Parser};
use crate::input::{Cleanup, Pasted};
use crate::model::WarningKind::Skipped;
use crate::model::{Builder, Error, ErrorKind, Result, Shape};

/// The most lines between the title of a table and the end of its header.
const MAX_TITLE_DISTANCE: usize = 6;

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
    let rank = |found: &&Found| (found.is_summary, found.is_summary && summary::is_empty(found, &lines));
    let Some(chosen) = found.iter().min_by_key(rank) else {
        let expected = "the header of a VTune table, with columns such as `Function` and `CPU Time`";
        return Err(Error::new(ErrorKind::Expected(expected.into())));
    };
    for other in found.iter().filter(|other| other.at != chosen.at && !other.is_summary) {
        builder.warn(other.line, Skipped("another VTune table; save it on its own to open it".into()));
    }
    let below = &lines[chosen.at + 1..];
    let next = found.iter().find(|other| other.at > chosen.at).map(|other| other.at - chosen.at - 1);
    let rows = until_next_table(&below[..next.unwrap_or(below.len())]);
    let is_flat = !chosen.header.names.iter().any(|name| name.ends_with(" Stack") || name == "Index");
    if !is_flat && chosen.header.layout == Layout::Words {
        return Err(lost_layout(chosen.line));
    }
    let table = Table::read(chosen, rows, builder)?;
    if found.iter().any(|found| found.is_summary) {
        summary::read_facts(&lines, builder);
    }
    let stack = table.header.position("Function Stack").or(table.header.position("Source Function Stack"));
    match (stack, table.header.position("Index").and(table.header.position("Name"))) {
        (Some(0), _) => trees::top_down(&table, builder)?,
        (Some(callers), _) => trees::callstacks(&table, callers, builder),
        (None, Some(names)) => graph::read(&table, names, builder),
        (None, None) if bottom_up::is_nested(&table) => bottom_up::read(&table, builder)?,
        (None, None) => read_flat(&table, builder),
    }
    if chosen.is_summary {
        summary::expect_totals(&table, &lines[..chosen.at], builder);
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
        let above = lines[at.saturating_sub(MAX_TITLE_DISTANCE)..=at].iter().rev().map(|(_, line)| line);
        let is_summary = above
            .filter(|line| line.contains(char::is_alphabetic))
            .take(2)
            .any(|line| summary::has_title(line));
        Some(Found { header, at, line: lines[at].0, is_summary })
    })
}

/// The lines before the header of the next table with a rule, such as the index that ends gprof-cc.
fn until_next_table<'a, 'b>(lines: &'b Lines<'a>) -> &'b Lines<'a> {
    let is_rule = |line: &str| line.trim_ascii_start().starts_with("---") && line.contains("-  -");
    let rule = lines.iter().position(|(_, line)| is_rule(line));
    &lines[..rule.map_or(lines.len(), |rule| rule.saturating_sub(1))]
}

/// Reads hotspots, hw-events or a summary: self costs, in one row for each copy of a function.
fn read_flat(table: &Table, builder: &mut Builder) {
    builder.set_shape(Shape::Flat);
    let self_costs = table.metrics(Scope::SelfCost, builder);
    let stated = |&(position, metric): &(usize, _)| {
        let total = table.partner(position, Scope::Total)?;
        (table.columns[total].numbers.scale == table.columns[position].numbers.scale)
            .then_some((total, metric))
    };
    let inclusive: Vec<_> = self_costs.iter().filter_map(stated).collect();
    let name = table.header.position("Function").unwrap_or_else(|| {
        builder.fact("Grouped by", &table.header.names[0]);
        0
    });
    let shares: Vec<_> = self_costs.iter().map(|&(at, _)| table.shares(at, Scope::SelfCost)).collect();
    let (sum, rows) = sum_row::split_off(table, &self_costs, builder);
    for &(position, metric) in &self_costs {
        if let Some(sum) = sum.filter(|sum| !sum.is_empty(position)) {
            let total = table.columns[position].numbers.sum(sum.value(position), table.rows.len());
            builder.expect_total(metric, total, "this row", Some(sum.line));
        }
    }
    for row in rows {
        table.require_costs(row, &self_costs, builder);
        for (&(position, metric), share) in self_costs.iter().zip(&shares) {
            if let Some(share) = share.filter(|_| !row.is_empty(position)) {
                let cost = table.columns[position].numbers.sum(row.value(position), 1);
                table.expect_share(row, share, metric, cost, builder);
            }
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
