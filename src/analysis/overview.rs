//! A profile across its snapshots, its time and its threads: what a selection is chosen from.

use std::cmp::Reverse;
use std::ops::RangeInclusive;

use super::aggregate::SampleFilter;
use super::history::History;
use super::{Costs, Query, Selection, TimeRange};
use crate::model::{Profile, ThreadId};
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
    /// Times from the first sample in order, each with the sum of the costs up to and including it.
    sums: Vec<(i64, i64)>,
}

impl Overview {
    pub fn new(profile: &Profile, query: &Query, costs: &Costs) -> Overview {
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
            let timed = |(row, _, value)| Some((transformed.samples.time(row)?.saturating_sub(start), value));
            let mut sums: Vec<_> = filter.samples(transformed, query.metric).filter_map(timed).collect();
            sums.sort_unstable_by_key(|&(time, _)| time);
            let mut sum = 0;
            for (_, value) in &mut sums {
                sum += *value;
                *value = metric.settle(sum);
            }
            Activity { length: end.saturating_sub(start).saturating_add(1), sums }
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
    pub fn cost(&self, TimeRange { from, to }: TimeRange) -> i64 {
        let count_before = |end| self.sums.partition_point(|&(time, _)| time < end);
        let before = |end| self.sums[..count_before(end)].last().map_or(0, |&(_, sum)| sum);
        before(to).saturating_sub(before(from))
    }
}
