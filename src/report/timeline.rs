//! `proftui timeline`: memory over time.

use std::io::{self, Write};

use serde::Serialize;

use super::table::Table;
use super::{Label, Report, Style, cut_note, write_json};
use crate::analysis::Activity;
use crate::model::{Snapshot, Timeline, Unit};
use crate::text::decimal::proportion;
use crate::text::units::{counted, share};

const READABLE_ROWS: usize = 100;
pub const CHART_ROWS: usize = 12;
const BAR: i64 = 20;

#[derive(Serialize)]
struct Whole {
    time_unit: Option<&'static str>,
    peak: Option<u64>,
    snapshots: Vec<Row>,
}

#[derive(Serialize)]
struct Row {
    snapshot: u64,
    time: i64,
    heap: i64,
    extra: Option<i64>,
    stacks: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    allocated: Option<i64>,
    detailed: bool,
}

pub fn timeline(out: &mut dyn Write, report: &Report, warnings: &[String]) -> io::Result<()> {
    let timeline = report.profile.timeline.as_ref();
    let all = timeline.map_or(&[][..], |timeline| &timeline.snapshots);
    let largest = all.iter().map(Snapshot::size).max().unwrap_or(0);
    let least = report.min_percent.unwrap_or(0.0);
    let mut shown: Vec<_> = all.iter().filter(|at| share(at.size(), largest) * 100.0 >= least).collect();
    let peak = timeline.and_then(|timeline| timeline.peak);
    if report.limit.is_none() {
        shown = thinned(&shown, report.limit(READABLE_ROWS), peak);
    }
    shown.truncate(report.limit(READABLE_ROWS));
    if report.is_json() {
        let rows = shown.iter().map(|snapshot| {
            let Snapshot { number, time, heap, extra, stacks, allocated, .. } = **snapshot;
            Row {
                snapshot: number,
                time,
                heap,
                extra,
                stacks,
                allocated,
                detailed: snapshot.samples.is_some(),
            }
        });
        let time_unit = timeline.map(|timeline| timeline.unit.symbol());
        return write_json(out, &Whole { time_unit, peak, snapshots: rows.collect() });
    }

    let Some(timeline) = timeline else {
        return writeln!(
            out,
            "{}",
            report.heading_of("This profile has no memory timeline.", [], warnings).trim_end()
        );
    };
    let heading = report.heading_of(&summary(timeline), [], warnings);
    let notes = report.notes(cut_note(all.len() - shown.len(), "snapshot"));
    write!(out, "{heading}{}{notes}", snapshot_table(report, timeline, &shown))
}

/// The explorer's chart as a sentence and a short table: the snapshots, or else `activity`.
pub fn chart_table(report: &Report, activity: Option<&Activity>) -> Option<String> {
    if let Some(timeline) = &report.profile.timeline {
        let shown = thinned(&Vec::from_iter(&timeline.snapshots), CHART_ROWS, timeline.peak);
        let some = (shown.len() < timeline.snapshots.len()).then(|| format!(" Here are {}.", shown.len()));
        let whole = if timeline.size_unit == Unit::Bytes { "The whole heap" } else { "The whole profile" };
        let caption = format!("{whole}: {}.{}", summary(timeline), some.unwrap_or_default());
        return Some(format!("{caption}\n\n{}", snapshot_table(report, timeline, &shown)));
    }
    let activity = activity?;
    let columns = || (0..activity.column_count()).map(|at| (activity.range(at..=at), activity.cost(at..=at)));
    let largest = columns().map(|(_, cost)| cost).max()?;
    let unit = report.profile.metric(report.query.metric).unit;
    let mut table = Table::new(&report.profile.symbols, ["From", "To", "Cost"], "");
    for (span, cost) in columns() {
        let cells = [Unit::Nanoseconds.short(span.from), Unit::Nanoseconds.short(span.to), unit.short(cost)];
        table.row(cells, Label::Text(bar(report, cost, largest)));
    }
    Some(format!("Over the whole run, whatever the zoom and the time range:\n\n{}", table.text(report.style)))
}

fn snapshot_table(report: &Report, timeline: &Timeline, shown: &[&Snapshot]) -> String {
    let all = &timeline.snapshots;
    let largest = all.iter().map(Snapshot::size).max().unwrap_or(0);
    let sizes = if all.iter().any(|snapshot| snapshot.extra.or(snapshot.stacks).is_some()) { 3 } else { 1 };
    let first = if timeline.size_unit == Unit::Bytes { "Heap" } else { "Total" };
    let titles = [first, "Extra", "Stacks"].into_iter().take(sizes);
    let titles = titles.chain(all.iter().find_map(|snapshot| snapshot.allocated).map(|_| "Allocated"));
    let mut table = Table::new(&report.profile.symbols, ["Snapshot", "Time"].into_iter().chain(titles), "");
    for snapshot in shown {
        let bar = bar(report, snapshot.size(), largest);
        let tree = if snapshot.samples.is_some() { " tree" } else { "" };
        let peak = if timeline.peak == Some(snapshot.number) { " peak" } else { "" };
        let sizes = [Some(snapshot.heap), snapshot.extra, snapshot.stacks].into_iter().take(sizes);
        let sizes = sizes.chain(snapshot.allocated.map(Some));
        let sizes = sizes.map(|size| size.map_or("?".into(), |size| timeline.size_unit.short(size)));
        let start = [snapshot.number.to_string(), timeline.unit.short(snapshot.time)];
        table.row(start.into_iter().chain(sizes), Label::Text(format!("{bar:0$}{tree}{peak}", BAR as usize)));
    }
    table.text(report.style)
}

fn bar(report: &Report, value: i64, largest: i64) -> String {
    let block = if report.style == Style::Markdown { "█" } else { "#" };
    block.repeat(proportion(BAR, value, largest).clamp(0, BAR) as usize)
}

/// At most `count` snapshots from the whole run: from each stretch the peak, else one with a tree, else the largest.
fn thinned<'a>(snapshots: &[&'a Snapshot], count: usize, peak: Option<u64>) -> Vec<&'a Snapshot> {
    let rank = |at: &&Snapshot| (Some(at.number) == peak, at.samples.is_some(), at.size());
    let stretches = snapshots.chunks(snapshots.len().div_ceil(count).max(1));
    stretches.filter_map(|stretch| stretch.iter().copied().max_by_key(rank)).collect()
}

/// How many snapshots there are, how many are missing, and where the peak is.
pub(super) fn summary(timeline: &Timeline) -> String {
    let trees = timeline.snapshots.iter().filter(|snapshot| snapshot.samples.is_some()).count();
    let peak = match (timeline.peak, timeline.peak_position()) {
        (Some(number), Some(at)) => {
            format!("the peak is snapshot {number} ({})", Unit::Bytes.short(timeline.snapshots[at].heap))
        }
        (Some(number), None) => format!("the peak, snapshot {number}, is not in the file"),
        (None, _) => "no peak is marked".into(),
    };
    let missing = Some(timeline.missing()).filter(|&count| count > 0);
    let missing = missing.map_or(String::new(), |count| format!(" ({count} more are missing)"));
    format!("{}{missing}, {trees} with a tree; {peak}", counted(timeline.snapshots.len(), "snapshot"))
}
