//! Step two of a query: which samples count, and what they add up to.

use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;
use itertools::Itertools;

use super::costs::{Column, Costs};
use super::noise::Evidence;
use super::transformed::{Plan, Transformed};
use super::{Amount, Grouping, Pattern, Query, QueryWarning, Selection, Transform};
use crate::model::{
    Extent, FunctionId, Kind, LabelsId, Metric, MetricId, Profile, Samples, Scope, Shape, Snapshot, Span,
    StackId, slot_at,
};
use crate::work::{Cancelled, Progress};

/// Decides which samples a [`Selection`] holds.
pub struct SampleFilter<'a> {
    profile: &'a Profile,
    snapshot: Option<&'a Snapshot>,
    /// For each set of labels, whether it passes.
    sets: Option<Vec<bool>>,
    /// On the file's clock.
    time: Option<Range<i64>>,
}

impl<'a> SampleFilter<'a> {
    pub fn new(profile: &'a Profile, selection: &Selection) -> Self {
        let snapshot = profile.snapshot(selection.snapshot);
        let passing = selection.labels.iter().map(|filter| filter.sets(&profile.labels).collect_vec());
        let sets = passing.reduce(|all, one| all.into_iter().zip(one).map(|(all, one)| all && one).collect());
        let time = selection.time.map(|range| range.on_clock(profile));
        SampleFilter { profile, snapshot, sets, time }
    }

    /// The snapshot, if this metric is measured per snapshot.
    fn snapshot(&self, metric: MetricId) -> Option<&Snapshot> {
        self.snapshot.filter(|_| self.profile.metric(metric).scope == Scope::Snapshot)
    }

    pub(super) fn rows(&self, samples: &Samples, metric: MetricId) -> Range<usize> {
        self.snapshot(metric)
            .map_or(0..samples.values(metric).len(), |at| at.samples.clone().unwrap_or_default())
    }

    fn unfiltered_total(&self, metric: MetricId) -> i64 {
        let samples = &self.profile.samples;
        if let Some(snapshot) = self.snapshot(metric).filter(|snapshot| snapshot.samples.is_none()) {
            return snapshot.heap;
        }
        let sum = self.rows(samples, metric).map(|row| samples.value(metric, row)).sum();
        self.profile.metric(metric).settle(sum)
    }

    /// Each selected sample that has a cost and that no filter dropped, with its stack and its cost. Of what lasts,
    /// a range has the part that lies in it.
    pub fn samples(
        &self,
        transformed: &Transformed,
        metric: MetricId,
    ) -> impl Iterator<Item = (usize, StackId, i64)> {
        let samples = &transformed.samples;
        let extent = self.profile.metric(metric).extent;
        let of_spans = self.time.as_ref().map(|range| self.span_costs(metric, range)).unwrap_or_default();
        self.rows(samples, metric).filter_map(move |row| {
            let whole = samples.value(metric, row);
            let value = match self.time.as_ref().map(|range| (range, samples.time(row))) {
                None => whole,
                Some((_, None)) => of_spans.get(row).copied().unwrap_or(0),
                Some((range, Some(time))) if extent == Extent::Moment => {
                    whole * i64::from(range.contains(&time))
                }
                Some((range, Some(start))) => {
                    Span { start, end: start.saturating_add(whole), ..Span::default() }.within(range)
                }
            };
            let selected = value != 0 && self.has_labels(samples.labels(row));
            Some((row, transformed.leaf(row).filter(|_| selected)?, value))
        })
    }

    /// Adds the costs of [`SampleFilter::samples`] to their stacks.
    fn add_up(&self, transformed: &Transformed, metric: MetricId, self_cost: &mut [i64]) {
        if self.time.is_some() || self.sets.is_some() || self.snapshot(metric).is_some() {
            return self
                .samples(transformed, metric)
                .for_each(|(_, stack, it)| self_cost[stack.index()] += it);
        }
        // Each sample misses the cache, and in so short a loop many of them wait at once.
        for (row, &value) in transformed.samples.values(metric).iter().enumerate() {
            if let Some(stack) = transformed.leaf(row) {
                self_cost[stack.index()] += value;
            }
        }
    }

    /// Whether a sample can be in both selections, which are of the same profile.
    pub fn overlaps(&self, other: &SampleFilter) -> bool {
        let ranges = self.time.as_ref().zip(other.time.as_ref());
        ranges.is_none_or(|(own, other)| own.start < other.end && other.start < own.end)
            && self.profile.labels.sets().any(|set| self.has_labels(set) && other.has_labels(set))
    }

    /// Whether its range begins after the last sample that `earlier` holds. Both are on one clock.
    pub fn follows(&self, earlier: &SampleFilter) -> bool {
        let (Some(range), Some((_, last))) = (&self.time, earlier.profile.time_span) else { return false };
        range.start > last || earlier.time.as_ref().is_some_and(|earlier| range.start >= earlier.end)
    }

    pub fn has_labels(&self, set: LabelsId) -> bool {
        self.sets.as_ref().is_none_or(|sets| sets[set.index()])
    }

    /// For each sample that holds the self time of spans, the part of that which lies in `range`.
    fn span_costs(&self, metric: MetricId, range: &Range<i64>) -> Vec<i64> {
        let Profile { spans, stacks, samples, .. } = self.profile;
        let lanes =
            spans.lanes.iter().filter(|lane| lane.metric == Some(metric) && self.has_labels(lane.labels));
        let parts = self.profile.metric(metric).parts;
        let mut costs = Vec::new();
        let mut by_stack = Vec::<i64>::new();
        for lane in lanes {
            lane.levels
                .self_times(stacks, range, |stack, time| *slot_at(&mut by_stack, stack.index()) += time);
            for sample in lane.samples() {
                let stack = samples.stacks()[sample];
                *slot_at(&mut costs, sample) += parts * std::mem::take(slot_at(&mut by_stack, stack.index()));
            }
        }
        costs
    }
}

/// The total of any metric in the query's snapshot, before the filters.
pub fn unfiltered_total(profile: &Profile, query: &Query, metric: MetricId) -> i64 {
    SampleFilter::new(profile, &Selection { snapshot: query.selection.snapshot, ..Selection::default() })
        .unfiltered_total(metric)
}

/// How much of its stacks an answer must keep.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    /// Enough for the costs of functions. No tree can be made of these, and none of their nodes has a mean.
    Functions,
    /// Enough for those, and for a tree if the file has whole stacks.
    Nodes,
    /// Whole stacks, even if they can only be estimated.
    Stacks,
    /// Whole stacks, in which the lines of a function stay apart. No tree can be made of these.
    Frames,
    /// Enough for the costs of lines and instructions.
    Code,
}

/// The work on one side of a query: a profile, with the metric and the snapshot that are wanted of it.
pub struct Aggregation<'a> {
    pub profile: &'a Profile,
    pub query: &'a Query,
    pub metric: MetricId,
    pub selection: Selection,
    pub detail: Detail,
}

impl Aggregation<'_> {
    /// `reusable` is an earlier transformation of the same profile.
    pub fn run(&self, reusable: Option<&Arc<Transformed>>, progress: &Progress) -> Result<Costs, Cancelled> {
        let Aggregation { profile, query, .. } = *self;
        let shape = query.shape(profile);
        let estimate = shape == Shape::Estimated
            && (matches!(self.detail, Detail::Stacks | Detail::Frames) || !query.transforms.is_empty());
        let plan = Plan::new(query, estimate.then_some(self.metric), self.detail);
        let fresh = |plan| Transformed::new(profile, plan, progress).map(Arc::new);
        let reused = reusable.filter(|transformed| transformed.plan == plan).cloned();
        let transformed = reused.map_or_else(|| fresh(plan), Ok)?;
        progress.check()?;
        let filter = SampleFilter::new(profile, &self.selection);
        let means = profile.means.iter().flat_map(|mean| [mean.dividend, mean.divisor]);
        let marks = profile.mark.iter().flat_map(|&(_, metric)| [metric, profile.default_metric]);
        let others =
            means.chain(marks).filter(|_| query.baseline.is_none() && self.detail != Detail::Functions);
        let metrics = [self.metric].into_iter().chain(others).unique();
        let mut columns = metrics.map(|id| self.column(&transformed, &filter, id)).collect_vec();
        let unfiltered = filter.unfiltered_total(self.metric);
        let mut warnings = self.warnings(&transformed, &filter, !columns[0].stated.is_empty());
        if let Some(snapshot) = filter.snapshot(self.metric).filter(|snapshot| snapshot.samples.is_none()) {
            columns[0].self_cost[0] = snapshot.heap;
            columns[0].is_partial = true;
            columns[0].evidence = None;
            let warning =
                if query.is_filtered() { QueryWarning::NoTreeToFilter } else { QueryWarning::NoTree };
            warnings = vec![warning(snapshot.number)];
        }
        let shape = if shape == Shape::Estimated && !estimate { Shape::Exact } else { shape };
        let arena = transformed.arena.clone();
        let total = columns[0].total();
        Ok(Costs {
            arena,
            columns,
            transformed,
            shifted: Arc::default(),
            shape,
            total,
            old_total: None,
            unscaled_old_total: None,
            is_zoomed: false,
            noise: Default::default(),
            unfiltered,
            warnings,
        })
    }

    fn column(&self, transformed: &Transformed, filter: &SampleFilter, id: MetricId) -> Column {
        let query = self.query;
        let arena = &transformed.arena;
        let source = self.profile.metric(id);
        let mut self_cost = vec![0; arena.stacks.count()];
        filter.add_up(transformed, id, &mut self_cost);
        let has_stacks = self.profile.shape == Shape::Exact || transformed.plan.estimate.is_some();
        // A stated total covers all labels and all the time.
        let is_whole = !self.selection.is_partial();
        let has_stated = !has_stacks && is_whole && query.grouping == Grouping::Function;
        let stated = has_stated.then(|| stated_totals(self.profile, id, query, transformed));
        let stated = stated.unwrap_or_default();
        let is_stand_in = |function| arena.symbols.kind(function).stands_for_others();
        let has_pruned = query.baseline.is_some() && arena.symbols.functions().any(is_stand_in);
        let pruned =
            has_pruned.then(|| arena.cost_through(&self_cost, |stack| is_stand_in(arena.function(stack))));
        let is_judged = query.baseline.is_some() && source.has_self && transformed.plan.estimate.is_none();
        let evidence = || Evidence::new(self.profile, id, self_cost.len(), filter.samples(transformed, id));
        Column {
            id,
            evidence: is_judged.then(evidence).flatten().map(Arc::new),
            metric: Arc::new(Metric {
                name: source.name.clone(),
                stated_totals: Default::default(),
                ..*source
            }),
            has_bounds: stated.values().any(|total| !matches!(total, Amount::Exact(_))),
            stated: Arc::new(stated),
            self_cost,
            totals: Default::default(),
            scale: None,
            has_stacks,
            is_tree: self.profile.shape == Shape::Exact,
            pruned_in: (!self.profile.lacks_rows).then_some(self.profile.default_direction),
            pruned: pruned.unwrap_or(0),
            is_partial: self.profile.is_partial,
            lists_zero_costs: self.profile.lists_zero_costs
                && has_stated
                && !query.is_filtered()
                && query.baseline.is_none(),
        }
    }

    /// Which filters match nothing. `has_rows` says that stated totals remain, even if no sample does.
    fn warnings(
        &self,
        transformed: &Transformed,
        filter: &SampleFilter,
        has_rows: bool,
    ) -> Vec<QueryWarning> {
        let query = self.query;
        let labels = self.selection.labels.iter().filter(|it| !it.sets(&self.profile.labels).contains(&true));
        let transforms = transformed.unmatched.iter().map(|&at| query.transforms[at].label());
        let unmatched = transforms.chain(labels.map(ToString::to_string));
        let mut warnings: Vec<_> = unmatched.map(QueryWarning::Unmatched).collect();
        let is_empty = || !has_rows && filter.samples(transformed, self.metric).next().is_none();
        if warnings.is_empty() && (query.is_filtered() || self.selection.is_partial()) && is_empty() {
            warnings.push(match self.selection.time.and(self.profile.time_span) {
                Some((start, end)) => QueryWarning::NothingInRange(end.saturating_sub(start)),
                None => QueryWarning::NothingLeft,
            });
        }
        let arena = &transformed.arena;
        let lacks_most_lines = || {
            let samples =
                filter.samples(transformed, self.metric).filter(|&(_, stack, _)| stack != StackId::ROOT);
            let has_line = |stack| arena.symbols.kind(arena.function(stack)) == Kind::Line;
            samples.map(|(_, stack, cost)| if has_line(stack) { -cost } else { cost }).sum::<i64>() > 0
        };
        if query.grouping == Grouping::Line && !self.profile.symbols.has_lines() {
            warnings.push(QueryWarning::NoLines(self.profile.how_to_get_lines()));
        } else if query.grouping == Grouping::Line && lacks_most_lines() {
            warnings.push(QueryWarning::FewLines(self.profile.how_to_get_lines()));
        }
        if self.profile.has_summed_times && self.selection.time.is_some() {
            warnings.push(QueryWarning::NoClock);
        }
        warnings
    }
}

/// The stated totals of the functions whose rows the query has kept as they were.
fn stated_totals(
    profile: &Profile,
    metric: MetricId,
    query: &Query,
    transformed: &Transformed,
) -> HashMap<FunctionId, Amount> {
    let symbols = &profile.symbols;
    let mut is_kept = vec![true; symbols.function_count()];
    for transform in &query.transforms {
        let in_module = |pattern: &Pattern, id| symbols.module(id).is_some_and(|name| pattern.matches(name));
        let (matched, keeps) = match transform {
            Transform::Focus(pattern) => (pattern.functions(symbols), true),
            Transform::Ignore(pattern) => (pattern.functions(symbols), false),
            Transform::CollapseModule(pattern) => {
                (symbols.functions().map(|id| in_module(pattern, id)).collect(), false)
            }
            _ => return HashMap::default(),
        };
        is_kept.iter_mut().zip(matched).for_each(|(is_kept, matched)| *is_kept &= matched == keeps);
    }
    let mut totals = HashMap::<FunctionId, Amount>::default();
    for (function, &total) in
        profile.metric(metric).stated_totals.iter().filter(|(id, _)| is_kept[id.index()])
    {
        let total = Amount::stated(total, profile.bounded_totals.get(function).copied());
        // Copies of one function may call each other, so the largest is all that can be said of them together.
        let merge = |known: &mut Amount| *known = Amount::AtLeast(total.or_zero().max(known.or_zero()));
        totals
            .entry(*transformed.renamed.get(function).unwrap_or(function))
            .and_modify(merge)
            .or_insert(total);
    }
    totals
}
