//! GNU gprof's report: a flat profile, a call graph, or both, with or without the prose that explains them.
//!
//! ```text
//!  time   seconds   seconds    calls  ms/call  ms/call  name
//!  39.00      0.23     0.23       40     5.75     5.75  weigh
//!
//! index % time    self  children    called     name
//!                 0.09    0.18      10/10          main [1]
//! [3]     45.3    0.09    0.18      10         ship [3]
//!                 0.06    0.00      10/40          weigh [5]
//! -----------------------------------------------
//! ```

mod row;
#[cfg(test)]
mod tests;

use foldhash::HashSet;
use itertools::Itertools;

use self::row::{FlatRow, GraphRow, frame_info};
use crate::formats::shared::cycles::{Cycles, function_name};
use crate::formats::shared::grammar::{cell, matched, seconds};
use crate::formats::shared::printed::{check_name_uses, each_row, no_rows, warn_of_another_report};
use crate::formats::shared::tally::Tally;
use crate::formats::{Confidence, Format, Parser};
use crate::input::{Cleanup, Pasted};
use crate::model::WarningKind::{CutOff, NoSamples};
use crate::model::{Builder, MetricId, Result, Rounded, Shape, Unit};
use crate::text::units::percent;

const PERIOD: &str = "Each sample counts as ";
const GRANULARITY: &str = "granularity: each sample hit";
/// Times are printed in hundredths of a second.
const RESOLUTION: i64 = 10_000_000;
/// gprof's percentages miss 100 by a little even when all rows are there.
const MOST_ROWS: i64 = Rounded::WHOLE_SHARE / 100 * 98;

pub const FORMAT: Format = Format {
    name: "gprof",
    producer: "GNU gprof",
    cleanups: Cleanup::ALL,
    detect: |head| Confidence::Table.when(detect(head.report)),
    parse: Parser::Printed(parse),
};

fn detect(report: &Pasted) -> bool {
    [PERIOD, GRANULARITY].iter().any(|line| report.text().contains(line))
        || report.lines().any(|(_, line)| heading(line).is_some())
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Table {
    Flat,
    Graph,
}

fn heading(line: &str) -> Option<Table> {
    let line = line.trim_ascii();
    let has = |first: &str, other: &str| {
        line.starts_with(first)
            && line.contains(other)
            && (line.ends_with(" name") || line.ends_with("index"))
    };
    let is_graph = has("index ", " called") && (line.contains("% time") || line.contains("descend"));
    if has("time ", " calls ") && line.contains("/call") {
        Some(Table::Flat)
    } else {
        is_graph.then_some(Table::Graph)
    }
}

/// The rows between two rules of the call graph.
type Entry<'a> = Vec<GraphRow<'a>>;

fn parse(report: &Pasted, builder: &mut Builder) -> Result<()> {
    let mut lines: Vec<_> = report.lines().collect();
    let headings = report.lines().filter_map(|(number, line)| Some((number, heading(line)?)));
    if let Some((number, _)) = headings.duplicates_by(|&(_, table)| table).next() {
        lines.retain(|line| line.0 < number);
        warn_of_another_report(builder, number);
    }
    let mut flat = Vec::new();
    let mut graph = vec![Entry::new()];
    for section in lines.chunk_by(|_, (_, line)| heading(line).is_none()) {
        let rows = section.iter().copied().skip(1);
        match heading(section[0].1) {
            Some(Table::Flat) => {
                each_row(rows, builder, "a row of the flat profile", |_, line| {
                    FlatRow::parse(line).map(|row| flat.push(row))
                });
            }
            Some(Table::Graph) => {
                each_row(rows, builder, "a row of the call graph", |_, line| add_to_graph(line, &mut graph))
            }
            None => {}
        }
    }
    let primaries = graph.iter().flatten().filter(|row| row.is_primary).collect_vec();
    if flat.is_empty() && primaries.is_empty() {
        let heading = if report.text().contains(PERIOD) { PERIOD } else { GRANULARITY };
        return Err(no_rows(report, heading, "this gprof report", "rows below `time seconds seconds calls`"));
    }

    let longest = |entry: &Entry| entry.iter().map(|row| row.label.len()).max().unwrap_or(0);
    check_name_uses(graph.iter().map(|entry| (longest(entry), entry.len())), builder)?;
    let mut time = Tally::new(builder.metric("time", Unit::Nanoseconds));
    let calls = builder.metric("calls", Unit::Count);
    builder.metric_mut(time.metric).resolution = RESOLUTION;
    builder.set_shape(if primaries.is_empty() { Shape::Flat } else { Shape::Estimated });
    let in_flat: HashSet<&str> = flat.iter().filter_map(|row| function_name(row.label)).collect();
    let from_flat = flat.iter().filter_map(|row| Some((function_name(row.label)?, row.self_time, row.calls)));
    let from_graph =
        primaries.iter().filter_map(|row| Some((function_name(row.label)?, row.self_time, row.calls)));
    for (name, self_time, count) in from_flat.chain(from_graph.filter(|(name, ..)| !in_flat.contains(name))) {
        let frame = builder.frame(frame_info(name));
        let stack = builder.stack([frame]);
        time.add(builder, stack, self_time);
        builder.cost(stack, calls, count);
    }
    add_graph(&graph, time.metric, builder);

    let stated = lines
        .iter()
        .find_map(|(_, line)| matched(cell(seconds), line.split_once(GRANULARITY)?.1.split_once("% of")?.1));
    let total = flat.iter().map(|row| row.cumulative).chain(stated).max().unwrap_or(time.sum);
    let share = flat.iter().fold(0i64, |sum, row| sum.saturating_add(row.share));
    if total == 0 {
        let message = "no time was sampled, so only `calls` says anything; run it for longer";
        builder.warn(None, NoSamples(message.into()));
        builder.set_default_metric(calls);
    } else if stated.is_none() && !flat.is_empty() && share < MOST_ROWS && time.sum >= total - total / 50 {
        let share = percent(share, Rounded::WHOLE_SHARE);
        let message =
            format!("the rows hold {share} of the run, so the table is cut; the total is theirs alone");
        builder.warn(None, CutOff(message.into()));
        builder.set_partial();
    }
    time.finish(builder, total);
    if let Some((_, period)) = lines.iter().find_map(|(_, line)| line.split_once(PERIOD)) {
        builder.fact("Interval", period.trim_end_matches('.'));
    }
    Ok(())
}

fn add_to_graph<'a>(line: &'a str, graph: &mut Vec<Entry<'a>>) -> Option<()> {
    let line = line.trim_ascii();
    if line.starts_with("-----") {
        graph.push(Entry::new());
    } else if line != "<spontaneous>" && !line.starts_with("called/total") {
        graph.last_mut()?.push(GraphRow::parse(line)?);
    }
    Some(())
}

/// States each function's total, and adds each call once, though it is listed under both its ends.
fn add_graph(graph: &[Entry], metric: MetricId, builder: &mut Builder) {
    let function = |name, builder: &mut Builder| {
        let frame = builder.frame(frame_info(name));
        builder.symbols().function_of(frame)
    };
    let mut listed = HashSet::default();
    let mut cycles = Cycles::default();
    for entry in graph {
        let Some((position, primary)) = entry.iter().find_position(|row| row.is_primary) else { continue };
        let Some(name) = function_name(primary.label) else { continue };
        let subject = function(name, builder);
        builder.state_total(subject, metric, primary.total);
        cycles.add_function(primary.label, subject, &[primary.total]);
        for (at, row) in entry.iter().enumerate().filter(|(_, row)| !row.is_primary) {
            let Some(other) = function_name(row.label) else { continue };
            let (caller, callee) = if at < position { (other, name) } else { (name, other) };
            if listed.insert((caller, callee)) {
                let [caller, callee] = [caller, callee].map(|name| function(name, builder));
                builder.call(caller, callee, Some(row.calls), &[row.total]);
                cycles.add_call(callee, &[row.total]);
            }
        }
    }
    cycles.bound_totals(&[metric], builder);
}
