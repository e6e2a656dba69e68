//! Adds lanes of spans, and the costs that follow from them.

use foldhash::HashMap;
use itertools::Itertools;

use super::Builder;
use crate::model::{Extent, LabelsId, Lane, LaneKind, Levels, MetricId, StackId};
use crate::text::escape::visible;
use crate::text::width::cut_end;

/// A span keeps so many arguments, and so many cells of each.
const MAX_ARGUMENTS: usize = 32;
const MAX_ARGUMENT: usize = 500;

impl Builder {
    /// The number for a span with these names and values.
    pub fn arguments(
        &mut self,
        arguments: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>,
    ) -> u32 {
        let mut text = String::new();
        for (name, value) in arguments.into_iter().take(MAX_ARGUMENTS) {
            for part in [name.as_ref(), value.as_ref()] {
                text += &visible(&cut_end(part, MAX_ARGUMENT));
                text.push('\n');
            }
        }
        self.profile.spans.arguments.intern(&text)
    }

    /// Adds a lane whose times are in nanoseconds, and its self times to `metric`.
    pub fn lane(&mut self, labels: LabelsId, kind: LaneKind, mut levels: Levels, metric: Option<MetricId>) {
        let Some(extent) = levels.extent() else { return };
        let mut samples = Vec::new();
        if let Some(metric) = metric {
            samples = self.span_costs(labels, &levels, metric);
        }
        let spans = &mut self.profile.spans;
        let stacks = levels.iter().flatten().map(|span| span.stack).filter(|_| metric.is_none());
        let frames =
            stacks.chain(samples.iter().map(|&(stack, _)| stack)).map(|it| self.stacks.stacks().frame(it));
        spans.functions.extend(frames.map(|frame| self.symbols.function_of(frame)));
        spans.count += levels.iter().map(<[_]>::len).sum::<usize>();
        levels.shrink_to_fit();
        spans.lanes.push(Lane { labels, kind, levels, metric, samples });
        self.require_sum(extent.end.checked_sub(extent.start).map(drop));
    }

    /// Adds the self costs of spans to `metric`, in samples without a time. Returns the sample of each stack, in order.
    pub fn span_costs(
        &mut self,
        labels: LabelsId,
        levels: &Levels,
        metric: MetricId,
    ) -> Vec<(StackId, usize)> {
        let mut sums = HashMap::<_, i64>::default();
        levels.self_times(self.stacks(), &(i64::MIN..i64::MAX), |stack, time| {
            let sum = sums.entry(stack).or_default();
            *sum = sum.saturating_add(time);
        });
        let add = |(stack, sum)| {
            let sample = self.sample(stack, labels, None);
            self.add(sample, metric, sum);
            (stack, sample.index())
        };
        sums.into_iter().sorted_unstable().map(add).collect()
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
