//! Adds lanes of spans, and the costs that follow from them.

use std::ops::Range;

use foldhash::HashSet;
use itertools::Itertools;

use super::Builder;
use crate::model::{Extent, LabelsId, Lane, LaneKind, Levels, MetricId, StackId};
use crate::text::escape::visible;
use crate::text::width::cut_end;

/// A span keeps so many arguments, and so many cells of each.
const MAX_ARGUMENTS: usize = 32;
const MAX_ARGUMENT: usize = 500;

/// Appends the names and values of a span's arguments to `text`, as a profile keeps them. Any thread can do that.
pub fn write_arguments(
    text: &mut String,
    arguments: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>,
) {
    for (name, value) in arguments.into_iter().take(MAX_ARGUMENTS) {
        for part in [name.as_ref(), value.as_ref()] {
            *text += &visible(&cut_end(part, MAX_ARGUMENT));
            text.push('\n');
        }
    }
}

impl Builder {
    /// The number for a span with the arguments that [`write_arguments`] wrote.
    pub fn arguments(&mut self, text: &str) -> u32 {
        self.profile.spans.arguments.intern(text)
    }

    /// The arguments of both ends of a span. Where both have a name, the end's value counts.
    pub fn joined_arguments(&mut self, start: u32, end: u32) -> u32 {
        if start == 0 || end == 0 || start == end {
            return start.max(end);
        }
        let all = &mut self.profile.spans.arguments;
        let [first, last] = [start, end].map(|id| Vec::from_iter(all.get(id).lines().tuples::<(_, _)>()));
        let kept = first.iter().filter(|(name, _)| last.iter().all(|(other, _)| other != name));
        let text: String = kept.chain(&last).flat_map(|&(name, value)| [name, "\n", value, "\n"]).collect();
        all.intern(&text)
    }

    /// Adds a lane whose times are in nanoseconds, and its self times to `metric`.
    pub fn lane(&mut self, labels: LabelsId, kind: LaneKind, mut levels: Levels, metric: Option<MetricId>) {
        let Some(extent) = levels.extent() else { return };
        levels.shrink_to_fit();
        let stacks = levels.stacks();
        let functions = stacks.iter().map(|&stack| self.symbols.function_of(self.stacks().frame(stack)));
        let mut distinct = HashSet::default();
        functions.for_each(|function| _ = distinct.insert(function));
        self.profile.spans.functions.extend(distinct);
        let samples = metric.map(|metric| self.add_self_times(labels, &levels, stacks, metric));
        let spans = &mut self.profile.spans;
        spans.count += levels.count();
        spans.lanes.push(Lane { labels, kind, levels, metric, samples: samples.unwrap_or_default() });
        self.require_sum(extent.end.checked_sub(extent.start).map(drop));
    }

    /// Adds the self costs of spans to `metric`, in samples without a time.
    pub fn span_costs(&mut self, labels: LabelsId, levels: &Levels, metric: MetricId) {
        self.add_self_times(labels, levels, levels.stacks(), metric);
    }

    /// Returns the sample of each of `stacks`, which are those of the spans.
    fn add_self_times(
        &mut self,
        labels: LabelsId,
        levels: &Levels,
        stacks: Vec<StackId>,
        metric: MetricId,
    ) -> Vec<Range<usize>> {
        let rows =
            stacks.into_iter().map(|stack| self.sample(stack, labels, None).index()).map(|row| row..row + 1);
        let join = |a: Range<usize>, b: Range<usize>| {
            if a.end == b.start { Ok(a.start..b.end) } else { Err((a, b)) }
        };
        let rows = rows.coalesce(join).collect();
        for (stack, time) in levels.calls() {
            let row = self.sample(stack, labels, None);
            self.add(row, metric, time);
        }
        rows
    }

    /// See [`crate::model::Profile::time_span`].
    pub(super) fn time_span(&self) -> Option<(i64, i64)> {
        let lasting =
            self.profile.metric_ids().filter(|&id| self.profile.metric(id).extent != Extent::Moment);
        let ends = lasting.flat_map(|metric| {
            let costs = self.samples.values(metric).iter().enumerate();
            costs.filter_map(|(row, &cost)| Some(self.samples.time(row)?.saturating_add(cost)))
        });
        let lanes =
            || self.profile.spans.lanes.iter().filter_map(|lane| Some((&lane.kind, lane.levels.extent()?)));
        let sampled = self.samples.time_span();
        let calls = lanes().filter(|&(kind, _)| *kind == LaneKind::Calls).map(|(_, extent)| extent.start);
        let start = calls.chain(sampled.map(|(start, _)| start)).min();
        let start = start.or_else(|| lanes().map(|(_, extent)| extent.start).min())?;
        let end =
            ends.chain(lanes().map(|(_, extent)| extent.end)).chain(sampled.map(|(_, end)| end)).max()?;
        Some((start, end))
    }
}
