//! V8's CPU profiles, which stand in `.cpuprofile` files and inside traces.

pub mod coverage;
pub mod nodes;
pub mod tree;

use serde::de::Error as _;
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use self::coverage::Coverage;
use self::nodes::{NestedNode, Nodes};
use self::tree::Tree;
use crate::formats::shared::json::{Cursor, Document, MICROSECOND, Number, Numbers, overflow};
use crate::model::WarningKind::{Incomplete, Inconsistent};
use crate::model::{Builder, LabelsId, MetricId, Result, Unit};

/// What V8 sampled on one thread. Times are in microseconds.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Recording {
    #[serde(deserialize_with = "listed")]
    pub nodes: Nodes,
    /// The innermost node of each sample.
    pub samples: Vec<i64>,
    /// The time before each sample, which may be negative.
    pub time_deltas: Numbers,
    pub start_time: Option<Number>,
    pub end_time: Option<Number>,
    /// The older form has this in place of `nodes`, and gives its start and end in seconds.
    #[serde(deserialize_with = "nested")]
    head: Option<Nodes>,
    /// The older form has these in place of `time_deltas`.
    timestamps: Numbers,
}

fn listed<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Nodes, D::Error> {
    let mut nodes = Nodes::default();
    let read =
        Cursor::of_text(<&RawValue>::deserialize(deserializer)?.get()).elements(|it| nodes.read_one(it));
    read.map(|()| nodes).map_err(|_| D::Error::custom("damaged nodes"))
}

fn nested<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Nodes>, D::Error> {
    Ok(Option::deserialize(deserializer)?.map(NestedNode::flatten))
}

impl Recording {
    /// Reads one that is a file of its own, and may be large.
    pub fn read(document: &mut Document) -> Result<Recording> {
        let mut recording = Recording::default();
        document.fields(&[], |document, key| {
            match key {
                "nodes" => recording.nodes = Nodes::read(document)?,
                "samples" => recording.samples = document.list(|id| id.whole())?,
                "timeDeltas" => recording.time_deltas = document.numbers()?,
                "timestamps" => recording.timestamps = document.numbers()?,
                "startTime" => recording.start_time = document.value()?,
                "endTime" => recording.end_time = document.value()?,
                "head" => {
                    recording.head =
                        document.keep(|head| Ok(head.parse::<Option<_>>()?.map(NestedNode::flatten)))?
                }
                _ => {}
            }
            Ok(())
        })?;
        Ok(recording)
    }

    pub fn has_nodes(&self) -> bool {
        !self.nodes.is_empty() || self.head.is_some()
    }

    /// Adds the metric `samples` and, if they have times, how long they last as the metric `time_name`.
    /// What lies in the time that `coverage` has is left out, and the rest is added to it.
    pub fn add_to(
        self,
        builder: &mut Builder,
        thread: LabelsId,
        time_name: &str,
        coverage: &mut Coverage,
    ) -> Result<()> {
        let Recording { nodes, mut samples, time_deltas, start_time, end_time, head, timestamps } = self;
        let count = builder.metric("samples", Unit::Count);
        let end_unit = if head.is_some() { 1_000_000_000 } else { MICROSECOND };
        let nodes = head.unwrap_or(nodes);
        let tree = Tree::build(&nodes, builder)?;
        if samples.is_empty() {
            add_hits(&nodes, &tree, builder, thread, count);
            return Ok(());
        }
        drop(nodes);
        let mut times = match time_deltas.is_empty() {
            true => timestamps.times(MICROSECOND)?,
            false => time_deltas
                .running_sums(start_time.map_or(Ok(0), |it| it.times(MICROSECOND))?, MICROSECOND)?,
        };
        if !times.is_empty() && times.len() != samples.len() {
            let message = "samples and times differ in number; a sample without a time is only counted";
            builder.warn(None, Inconsistent(message.into()));
        }
        times.truncate(samples.len());
        for id in samples.drain(times.len()..) {
            let row = tree.sample(id, thread, None, builder);
            builder.add(row, count, 1);
        }
        if times.is_empty() {
            return Ok(());
        }
        let duration = builder.metric(time_name, Unit::Nanoseconds);
        sort_by_time(&mut times, &mut samples);
        let (first, last) = (times[0], times[times.len() - 1]);
        let end = end_time.and_then(|end| end.times(end_unit).ok());
        let end = end.filter(|&end| is_plausible_end(first, last, end)).unwrap_or(last);

        // Those that count move to the front, and each one's duration takes the place of its id.
        let mut stacks = Vec::with_capacity(times.len());
        for at in 0..times.len() {
            let time = times[at];
            let Some(until) = coverage.admit(time, times.get(at + 1).copied().unwrap_or(end)) else {
                continue;
            };
            let stack = tree.stack(samples[at], builder);
            times[stacks.len()] = time;
            samples[stacks.len()] = until.checked_sub(time).ok_or_else(overflow)?;
            stacks.push(stack);
        }
        coverage.add(first, end.max(last.saturating_add(1)));
        times.truncate(stacks.len());
        let rows = builder.samples(stacks, thread, Some(times));
        builder.add_all(&rows, duration, samples);
        builder.add_all(&rows, count, vec![1; rows.count()]);
        Ok(())
    }
}

fn sort_by_time(times: &mut Vec<i64>, samples: &mut Vec<i64>) {
    if !times.is_sorted() {
        let mut timed = Vec::from_iter(std::mem::take(times).into_iter().zip(std::mem::take(samples)));
        timed.sort_by_key(|&(time, _)| time);
        (*times, *samples) = timed.into_iter().unzip();
    }
}

/// Hit counts can miss half of the samples, so they stand in only where there is no list.
fn add_hits(nodes: &Nodes, tree: &Tree, builder: &mut Builder, thread: LabelsId, count: MetricId) {
    for &(id, hits) in &nodes.hits {
        let row = tree.sample(id, thread, None, builder);
        builder.add(row, count, hits);
    }
    if !nodes.hits.is_empty() {
        let message = "it lists no samples, so the hit counts of its nodes were used, which have no times";
        builder.warn(None, Incomplete(message.into()));
    }
}

/// Whether the last sample may be taken to last until `end`. Some producers give the end on another clock, which
/// shows as a last sample that is negative, or longer than all the others together and than a second.
fn is_plausible_end(first: i64, last: i64, end: i64) -> bool {
    end >= last && end.abs_diff(last) <= last.abs_diff(first).max(1_000_000_000)
}
