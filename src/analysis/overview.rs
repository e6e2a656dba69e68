//! A profile across its snapshots, its time and its threads: what a selection is chosen from.

use std::cmp::Reverse;
use std::ops::RangeInclusive;
use std::sync::Arc;

use super::aggregate::SampleFilter;
use super::history::History;
use super::{Costs, HUES, Packages, Query, Selection, TimeRange};
use crate::model::{Metric, Profile, StackId, ThreadId};
use crate::text::decimal::proportion;

/// What the Timeline view and the menus show. The transforms apply to all of it.
#[derive(Debug, Default)]
pub struct Overview {
    pub history: History,
    pub activity: Option<Activity>,
    /// Each named thread's cost within the time range, largest first.
    pub threads: Vec<(ThreadId, i64)>,
}

/// The cost of the chosen threads over time.
#[derive(Debug)]
pub struct Activity {
    /// Nanoseconds from the first sample to just after the last.
    length: i64,
    /// For each of the largest packages, and then for all others: the times of the samples that were taken in its code,
    /// from the first sample and in order, each with the sum of the costs up to and including it.
    bands: Vec<Vec<(i64, i64)>>,
    metric: Arc<Metric>,
}

impl Overview {
    pub fn new(profile: &Profile, query: &Query, costs: &Costs, packages: &Packages) -> Overview {
        let transformed = &costs.transformed;
        let metric = profile.metric(query.metric);
        let mut threads = vec![0; profile.threads.iter().len()];
        if threads.len() > 1 {
            let filter = SampleFilter::new(profile, &Selection { threads: None, ..query.selection.clone() });
            for (row, _, value) in filter.samples(transformed, query.metric) {
                threads[transformed.samples.thread(row).index()] += value;
            }
        }
        let settled = |at| (ThreadId::at(at), metric.settle(threads[at]));
        let mut threads: Vec<_> = (1..threads.len()).map(settled).collect();
        threads.sort_by_key(|&(_, cost)| Reverse(cost));

        let activity = transformed.samples.time_span().map(|(start, end)| {
            let filter = SampleFilter::new(profile, &Selection { time: None, ..query.selection.clone() });
            let mut bands = vec![Vec::new(); HUES + 1];
            for (row, stack, value) in filter.samples(transformed, query.metric) {
                let function = (stack != StackId::ROOT).then(|| transformed.arena.function(stack));
                let band = function.and_then(|function| packages.known_rank(function)).unwrap_or(HUES);
                bands[band]
                    .extend(transformed.samples.time(row).map(|time| (time.saturating_sub(start), value)));
            }
            for band in &mut bands {
                band.sort_unstable_by_key(|&(time, _)| time);
                (1..band.len()).for_each(|at| band[at].1 += band[at - 1].1);
            }
            let length = end.saturating_sub(start).saturating_add(1);
            Activity { length, bands, metric: Arc::clone(&costs.columns[0].metric) }
        });
        Overview { history: History::new(profile, costs), activity, threads }
    }
}

impl Activity {
    /// The time that these columns cover, of `count` that span the whole profile.
    pub fn range(&self, columns: RangeInclusive<usize>, count: usize) -> TimeRange {
        let start = |column: usize| proportion(self.length, column as i64, count as i64);
        TimeRange { from: start(*columns.start()), to: start(columns.end() + 1) }
    }

    /// The time that lies `step` of `steps` from the first sample to the last.
    pub fn time(&self, step: i64, steps: i64) -> i64 {
        proportion(self.length - 1, step, steps)
    }

    /// The cost of the samples in a range.
    pub fn cost(&self, range: TimeRange) -> i64 {
        self.metric.settle(self.sums(range).sum())
    }

    /// The same for each of [`Packages::largest`], and at [`HUES`] for all other code.
    pub fn by_package(&self, range: TimeRange) -> impl Iterator<Item = f64> {
        self.sums(range).map(|sum| sum as f64 / self.metric.parts as f64)
    }

    fn sums(&self, TimeRange { from, to }: TimeRange) -> impl Iterator<Item = i64> {
        self.bands.iter().map(move |sums| {
            let count_before = |end| sums.partition_point(|&(time, _)| time < end);
            let before = |end| sums[..count_before(end)].last().map_or(0, |&(_, sum)| sum);
            before(to).saturating_sub(before(from))
        })
    }
}
