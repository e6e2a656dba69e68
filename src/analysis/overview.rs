//! A profile across its snapshots, its time and its threads: what a selection is chosen from.

use std::cmp::Reverse;

use foldhash::HashMap;

use super::aggregate::SampleFilter;
use super::query::snapshot_metric;
use super::{Costs, Query, Selection};
use crate::model::{FunctionId, Kind, Profile, StackId, ThreadId};

/// All of it is after the transforms.
#[derive(Debug, Default)]
pub struct Overview {
    pub history: History,
    pub activity: Option<Activity>,
    /// Each named thread's cost within the time range, largest first.
    pub threads: Vec<(ThreadId, i64)>,
}

/// The live bytes of each allocation site in each snapshot that has a tree.
#[derive(Debug, Default)]
pub struct History {
    /// Snapshot positions in order, with bytes.
    series: HashMap<FunctionId, Vec<(usize, i64)>>,
    /// The sites that were ever largest, largest first.
    pub largest: Vec<FunctionId>,
}

/// The cost of the chosen threads over time.
#[derive(Debug)]
pub struct Activity {
    /// Nanoseconds from the first sample to just after the last.
    pub length: i64,
    /// Times from the first sample in order, each with the sum of the costs up to and including it.
    sums: Vec<(i64, i64)>,
}

impl Overview {
    pub fn new(profile: &Profile, query: &Query, costs: &Costs) -> Overview {
        let (transformed, metric) = (&costs.transformed, profile.metric(query.metric));
        let mut threads = vec![0; profile.threads.iter().len()];
        if threads.len() > 1 {
            let filter = SampleFilter::new(profile, &Selection { threads: None, ..query.selection.clone() });
            filter
                .samples(transformed, query.metric)
                .for_each(|(row, _, value)| threads[transformed.samples.thread(row).index()] += value);
        }
        let mut threads: Vec<_> =
            (1..threads.len()).map(|at| (ThreadId::at(at), metric.settle(threads[at]))).collect();
        threads.sort_by_key(|&(_, cost)| Reverse(cost));

        let activity = transformed.samples.time_span().map(|(start, end)| {
            let filter = SampleFilter::new(profile, &Selection { time: None, ..query.selection.clone() });
            let timed = |(row, _, value)| Some((transformed.samples.time(row)?.saturating_sub(start), value));
            let mut sums: Vec<(i64, i64)> =
                filter.samples(transformed, query.metric).filter_map(timed).collect();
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
    /// The cost of the samples from `from` up to `to`.
    pub fn between(&self, from: i64, to: i64) -> i64 {
        let before = |end: i64| {
            self.sums[..self.sums.partition_point(|&(time, _)| time < end)].last().map_or(0, |&(_, sum)| sum)
        };
        before(to).saturating_sub(before(from))
    }
}

impl History {
    /// As many as a legend can tell apart.
    const LARGEST: usize = 6;

    fn new(profile: &Profile, costs: &Costs) -> History {
        let Some((timeline, metric)) = profile.timeline.as_ref().zip(snapshot_metric(profile)) else {
            return History::default();
        };
        let (transformed, mut series) =
            (&costs.transformed, HashMap::<FunctionId, Vec<(usize, i64)>>::default());
        for position in 0..timeline.snapshots.len() {
            let filter =
                SampleFilter::new(profile, &Selection { snapshot: Some(position), ..Selection::default() });
            for (_, stack, value) in
                filter.samples(transformed, metric).filter(|sample| sample.1 != StackId::ROOT)
            {
                let points = series.entry(transformed.arena.function(stack)).or_default();
                match points.last_mut().filter(|(at, _)| *at == position) {
                    Some((_, bytes)) => *bytes += value,
                    None => points.push((position, value)),
                }
            }
        }
        let sites = series.iter().filter(|(site, _)| costs.symbols().kind(**site) != Kind::Pruned);
        let mut ranked: Vec<_> = sites
            .map(|(&site, points)| (Reverse(points.iter().map(|&(_, bytes)| bytes).max()), site))
            .collect();
        ranked.sort_unstable();
        History { largest: ranked.into_iter().take(Self::LARGEST).map(|(_, site)| site).collect(), series }
    }

    /// The bytes of `site` in the snapshot at `position`.
    pub fn bytes(&self, site: FunctionId, position: usize) -> i64 {
        let points = self.series.get(&site).map_or(&[][..], Vec::as_slice);
        points.binary_search_by_key(&position, |&(at, _)| at).map_or(0, |found| points[found].1)
    }
}
