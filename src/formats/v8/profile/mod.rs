//! V8's CPU profiles, which stand in `.cpuprofile` files and inside traces.

pub mod coverage;
pub mod nodes;

use serde::Deserialize;

use self::coverage::Coverage;
use self::nodes::{NestedNode, Node, Tree};
use crate::formats::shared::json::{self, MICROSECOND, Number, overflow};
use crate::model::WarningKind::{Incomplete, Inconsistent};
use crate::model::{Builder, LabelsId, MetricId, Result, Unit};

/// What V8 sampled on one thread. Times are in microseconds.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub struct Recording<'a> {
    pub nodes: Vec<Node<'a>>,
    /// The innermost node of each sample.
    pub samples: Vec<i64>,
    /// The time before each sample, which may be negative.
    pub time_deltas: Vec<Number>,
    pub start_time: Option<Number>,
    pub end_time: Option<Number>,
    /// The older form has this in place of `nodes`, and gives its start and end in seconds.
    head: Option<NestedNode<'a>>,
    /// The older form has these in place of `time_deltas`.
    timestamps: Vec<Number>,
}

impl Recording<'_> {
    pub fn has_nodes(&self) -> bool {
        !self.nodes.is_empty() || self.head.is_some()
    }

    /// Adds the metric `samples` and, if they have times, how long they last as the metric `time_name`.
    /// What lies in the time that `coverage` has is left out, and the rest is added to it.
    pub fn add_to(
        mut self,
        builder: &mut Builder,
        thread: LabelsId,
        time_name: &str,
        coverage: &mut Coverage,
    ) -> Result<()> {
        let count = builder.metric("samples", Unit::Count);
        let end_unit = if self.head.is_some() { 1_000_000_000 } else { MICROSECOND };
        if let Some(head) = self.head.take() {
            self.nodes = head.flatten();
        }
        let tree = Tree::build(&self.nodes, builder)?;
        if self.samples.is_empty() {
            self.add_hits(&tree, builder, thread, count);
            return Ok(());
        }
        let times = self.times()?;
        if !times.is_empty() && times.len() != self.samples.len() {
            let message = "samples and times differ in number; a sample without a time is only counted";
            builder.warn(None, Inconsistent(message.into()));
        }
        for &id in self.samples.iter().skip(times.len()) {
            let row = tree.sample(id, thread, None, builder);
            builder.add(row, count, 1);
        }
        if times.is_empty() {
            return Ok(());
        }
        let duration = builder.metric(time_name, Unit::Nanoseconds);
        let mut timed: Vec<(i64, i64)> = times.into_iter().zip(self.samples).collect();
        timed.sort_by_key(|&(time, _)| time);
        let end = self.end_time.and_then(|end| end.times(end_unit).ok());
        let end = end.filter(|&end| is_plausible_end(&timed, end));
        for (at, &(time, id)) in timed.iter().enumerate() {
            let until = timed.get(at + 1).map(|&(next, _)| next).or(end).unwrap_or(time);
            let Some(until) = coverage.admit(time, until) else { continue };
            let row = tree.sample(id, thread, Some(time), builder);
            builder.add(row, count, 1);
            builder.add(row, duration, until.checked_sub(time).ok_or_else(overflow)?);
        }
        if let Some((&(first, _), &(last, _))) = timed.first().zip(timed.last()) {
            coverage.add(first, end.unwrap_or(last).max(last.saturating_add(1)));
        }
        Ok(())
    }

    /// When each sample was taken, in nanoseconds.
    fn times(&self) -> Result<Vec<i64>> {
        if self.time_deltas.is_empty() {
            return self.timestamps.iter().map(|time| time.times(MICROSECOND)).collect();
        }
        let start = self.start_time.map_or(Ok(0), |start| start.times(MICROSECOND))?;
        json::running_sums(start, &self.time_deltas, MICROSECOND)
    }

    /// Hit counts can miss half of the samples, so they stand in only where there is no list.
    fn add_hits(&self, tree: &Tree, builder: &mut Builder, thread: LabelsId, count: MetricId) {
        let hits =
            || self.nodes.iter().filter_map(|node| Some((node.id, node.hit_count.filter(|&n| n != 0)?)));
        for (id, hits) in hits() {
            let row = tree.sample(id, thread, None, builder);
            builder.add(row, count, hits);
        }
        if hits().next().is_some() {
            let message =
                "it lists no samples, so the hit counts of its nodes were used, which have no times";
            builder.warn(None, Incomplete(message.into()));
        }
    }
}

/// Whether the last sample may be taken to last until `end`. Some producers give the end on another clock, which
/// shows as a last sample that is negative, or longer than all the others together and than a second.
fn is_plausible_end(timed: &[(i64, i64)], end: i64) -> bool {
    let Some((&(first, _), &(last, _))) = timed.first().zip(timed.last()) else { return false };
    end >= last && end.abs_diff(last) <= last.abs_diff(first).max(1_000_000_000)
}
