//! What one side of a comparison knows of its own scatter: its runs, and the samples behind its costs.

use crate::analysis::sparse::Marks;
use crate::model::{Metric, MetricId, Profile, StackId, Unit};

/// [`Observation::squares`] counts in parts of this size, so that it can be summed as costs are.
pub const SQUARE_PARTS: f64 = 256.0;

/// Self cost of one stack in one run, which may have several.
#[derive(Clone, Copy, Debug)]
pub struct Observation {
    pub stack: StackId,
    pub run: u32,
    pub cost: i64,
    /// The sum of the squares of its samples' weights, where a sample of mean weight weighs 1. It is 0 if they all
    /// weigh the same, or are not known.
    pub squares: i64,
}

#[derive(Debug)]
pub struct Evidence {
    /// In the order of their stacks.
    observations: Vec<Observation>,
    /// The stacks that have any.
    observed: Marks,
    /// For each observed stack, where its observations start. One more entry holds the end of the last.
    starts: Vec<u32>,
    /// What each run cost after the filters. A zoom does not change it.
    pub run_totals: Vec<i64>,
    /// The mean cost of a sample, if the file counts them.
    pub sample_cost: Option<f64>,
    /// The file does not say that its counts are samples.
    pub is_assumed: bool,
}

impl Evidence {
    /// `samples` are the rows that count, in order, each with its stack among `stacks` and its cost. Costs of both
    /// signs are a difference already, and give no evidence.
    pub fn new(
        profile: &Profile,
        metric: MetricId,
        stacks: usize,
        samples: impl Iterator<Item = (usize, StackId, i64)>,
    ) -> Option<Evidence> {
        let counts = SampleCounts::of(profile, metric);
        let mut run_totals = vec![0; profile.run_count()];
        let mut observations = Vec::<Observation>::new();
        // For each stack, the position of its latest observation plus one, or 0 if it has none. With few samples, this
        // table would take more than merging their observations saves.
        let mut latest = vec![0u32; if profile.samples.count() > stacks / 8 { stacks } else { 0 }];
        for (row, stack, cost) in samples {
            if cost < 0 && profile.metric(metric).resolution == 0 {
                return None;
            }
            let run = profile.run_ends.partition_point(|&end| end <= row) as u32;
            let squares = counts.as_ref().map_or(0, |counts| counts.squares(row, cost));
            *run_totals.get_mut(run as usize)? += cost;
            let latest = latest.get_mut(stack.index());
            let earlier = latest.as_ref().map_or(0, |latest| **latest as usize);
            match observations[..earlier].last_mut().filter(|seen| seen.run == run) {
                Some(seen) => {
                    seen.cost += cost;
                    seen.squares += squares;
                }
                None => {
                    observations.push(Observation { stack, run, cost, squares });
                    latest.into_iter().for_each(|latest| *latest = observations.len() as u32);
                }
            }
        }
        let (observed, starts) = index(&mut observations);
        let sample_cost = counts.map(|counts| counts.mean_cost);
        Some(Evidence {
            observations,
            observed,
            starts,
            run_totals,
            sample_cost,
            is_assumed: matches!(profile.format, "folded" | "flamegraph"),
        })
    }

    pub fn runs(&self) -> usize {
        self.run_totals.len()
    }

    pub fn all(&self) -> &[Observation] {
        &self.observations
    }

    #[inline]
    pub fn of(&self, stack: StackId) -> &[Observation] {
        if !self.observed.contains(stack.index()) {
            return &[];
        }
        let next = self.observed.up_to(stack.index());
        &self.observations[self.starts[next - 1] as usize..self.starts[next] as usize]
    }

    /// The same for another arena, to which its stacks have moved. `None` drops a stack.
    pub fn moved(&self, mut target: impl FnMut(StackId) -> Option<StackId>) -> Evidence {
        let moved =
            self.observations.iter().filter_map(|it| Some(Observation { stack: target(it.stack)?, ..*it }));
        let mut observations: Vec<_> = moved.collect();
        let (observed, starts) = index(&mut observations);
        Evidence { observations, observed, starts, run_totals: self.run_totals.clone(), ..*self }
    }
}

/// Sorts the observations, and returns [`Evidence::observed`] and [`Evidence::starts`].
fn index(observations: &mut [Observation]) -> (Marks, Vec<u32>) {
    observations.sort_unstable_by_key(|it| it.stack.index());
    let mut starts = vec![0];
    for of_stack in observations.chunk_by(|a, b| a.stack == b.stack) {
        starts.push(starts[starts.len() - 1] + of_stack.len() as u32);
    }
    (observations.iter().map(|it| it.stack.index()).collect(), starts)
}

/// How many samples stand behind the costs in one metric.
struct SampleCounts<'a> {
    /// By row. `None` if the costs are themselves the counts.
    counts: Option<&'a [i64]>,
    mean_cost: f64,
}

impl<'a> SampleCounts<'a> {
    fn of(profile: &'a Profile, metric: MetricId) -> Option<Self> {
        // A count in fractions has been scaled, and is no longer a number of samples.
        let is_whole = |&id: &MetricId| profile.metric(id).parts == profile.run_count() as i64;
        let mut counters =
            profile.metric_ids().filter(|&id| counts_samples(profile.metric(id))).filter(is_whole);
        if counts_samples(profile.metric(metric)) {
            return is_whole(&metric).then_some(SampleCounts { counts: None, mean_cost: 1.0 });
        }
        counters.find_map(|counter| Self::weighted(profile, metric, counter))
    }

    /// `None` unless `counter` counts the samples of every row that has a cost, and no others with them.
    fn weighted(profile: &'a Profile, metric: MetricId, counter: MetricId) -> Option<Self> {
        let samples = &profile.samples;
        let is_rival = |&id: &MetricId| id != metric && !counts_samples(profile.metric(id));
        let rivals: Vec<_> = profile.metric_ids().filter(is_rival).collect();
        let (mut costs, mut counts, mut squares) = (0.0, 0.0, 0.0);
        // What a rounded report's rows leave of its total stands in no function, and has no samples.
        let is_rest =
            |row: usize| profile.metric(metric).resolution > 0 && samples.stacks()[row] == StackId::ROOT;
        let rows = samples.values(metric).iter().enumerate();
        for (row, &cost) in rows.filter(|&(row, &cost)| cost != 0 && !is_rest(row)) {
            let count = samples.value(counter, row);
            let mixes_events = count > 1 && rivals.iter().any(|&rival| samples.value(rival, row) != 0);
            if count <= 0 || mixes_events {
                return None;
            }
            costs += cost as f64;
            counts += count as f64;
            squares += (cost as f64).powi(2) / count as f64;
        }
        let mean_cost = costs / counts;
        let fits = squares / mean_cost.powi(2) * SQUARE_PARTS < i64::MAX as f64 / 2.0;
        (mean_cost > 0.0 && fits).then(|| SampleCounts { counts: Some(samples.values(counter)), mean_cost })
    }

    fn squares(&self, row: usize, cost: i64) -> i64 {
        let Some(&count) = self.counts.and_then(|counts| counts.get(row)).filter(|&&count| count > 0) else {
            return 0;
        };
        ((cost as f64 / self.mean_cost).powi(2) / count as f64 * SQUARE_PARTS).round() as i64
    }
}

/// Every format names such a metric `samples`, perhaps with what was sampled, as in `wall samples`.
fn counts_samples(metric: &Metric) -> bool {
    metric.unit == Unit::Count && metric.name.split(' ').any(|word| word.eq_ignore_ascii_case("samples"))
}
