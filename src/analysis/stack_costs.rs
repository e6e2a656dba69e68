//! Costs by whole stack, which is how other tools' files hold them.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::aggregate::{Detail, SampleFilter};
use super::answer::run;
use super::costs::Column;
use super::{Costs, Grouping, Query, Zoom};
use crate::model::{FrameInfo, FunctionId, LabelsId, Profile, Shape, StackId, Stacks, Visit};
use crate::text::decimal::proportion;
use crate::work::{Cancelled, Progress};

/// The stacks of a query, outermost first whatever its direction. Those of a flat table have one frame.
#[derive(Debug)]
pub struct StackCosts {
    pub costs: Costs,
    /// Whole self costs by node: the query's, then the baseline's. The producer's rounding can leave some negative.
    pub self_cost: Vec<Vec<i64>>,
    /// Some of them were fractions.
    pub is_rounded: bool,
}

impl StackCosts {
    /// Stacks of functions.
    pub fn new(
        profile: &Profile,
        query: &Query,
        zoom: Option<&Zoom>,
        progress: &Progress,
    ) -> Result<Self, Cancelled> {
        match zoom {
            Some(zoom) => Ok(StackCosts::of(zoom.costs(), true)),
            None => {
                run(profile, query, Detail::Stacks, None, progress).map(|costs| StackCosts::of(costs, false))
            }
        }
    }

    /// Stacks that differ in a line stay apart, except in a comparison: two builds do not share line numbers.
    pub fn with_lines(
        profile: &Profile,
        query: &Query,
        zoom: Option<&Zoom>,
        progress: &Progress,
    ) -> Result<Self, Cancelled> {
        // Otherwise the zoom's path is one of groups, or of a tree that was lined up, and only that tree has it.
        let has_path = query.grouping == Grouping::Function
            && query.baseline.is_none()
            && query.shape(profile) != Shape::Flat;
        if zoom.is_some() && !has_path {
            return StackCosts::new(profile, query, zoom, progress);
        }
        let costs = run(profile, query, Detail::Frames, None, progress)?;
        let zoomed = zoom.map(|zoom| costs.within(zoom.direction(), zoom.path()));
        Ok(StackCosts::of(zoomed.unwrap_or(costs), false))
    }

    fn of(mut costs: Costs, is_from_tree: bool) -> StackCosts {
        if costs.shape == Shape::Flat && (costs.is_comparison() || is_from_tree) {
            // One side may have callers, and a tree has groups. Nothing groups modules, so this leaves just the
            // innermost frames.
            costs = costs.by_module(Grouping::Module);
        }
        let sides = costs.sides().iter().map(|column| whole_costs(&costs.arena.stacks, column));
        let (self_cost, rounded): (Vec<_>, Vec<_>) = sides.unzip();
        StackCosts { costs, self_cost, is_rounded: rounded.contains(&true) }
    }

    pub fn stacks(&self) -> &Stacks {
        &self.costs.arena.stacks
    }

    /// The function of a stack's innermost frame.
    pub fn function(&self, stack: StackId) -> FunctionId {
        self.costs.arena.function(stack)
    }

    /// The functions of a stack, outermost first.
    pub fn functions(&self, stack: StackId) -> impl Iterator<Item = FunctionId> {
        Vec::from_iter(self.costs.arena.functions(stack)).into_iter().rev()
    }

    /// The stacks that have a cost on either side: the empty one, then the others in pre-order.
    pub fn with_cost(&self) -> Vec<StackId> {
        let all = preorder(self.stacks());
        all.filter(|stack| self.self_cost.iter().any(|self_cost| self_cost[stack.index()] != 0)).collect()
    }

    /// How each stack's cost divides among sets of labels. `None` if the stacks are no longer those of the samples, as in a
    /// comparison.
    pub fn by_labels(&self, profile: &Profile, query: &Query) -> Option<BTreeMap<(StackId, LabelsId), i64>> {
        let Costs { arena, transformed, columns, .. } = &self.costs;
        if !Arc::ptr_eq(&arena.stacks, &transformed.arena.stacks) || self.costs.is_comparison() {
            return None;
        }
        let mut sums = BTreeMap::<_, i64>::new();
        let filter = SampleFilter::new(profile, &query.selection);
        for (row, stack, value) in filter.samples(transformed, query.metric) {
            if self.self_cost[0][stack.index()] != 0 {
                *sums.entry((stack, transformed.samples.labels(row))).or_default() += value;
            }
        }
        // The last part of each stack takes what rounding leaves, so that the parts add up to the stack's cost.
        let mut rests = self.self_cost[0].clone();
        let mut parts = sums.iter_mut().peekable();
        while let Some((&(stack, _), sum)) = parts.next() {
            let is_last = parts.peek().is_none_or(|((next, _), _)| *next != stack);
            *sum = if is_last { rests[stack.index()] } else { *sum / columns[0].metric.parts };
            rests[stack.index()] -= *sum;
        }
        Some(sums)
    }

    /// A stack's innermost frame, without a line if several of one function were merged in it.
    pub fn frame_info(&self, stack: StackId) -> FrameInfo<'_> {
        let symbols = self.costs.symbols();
        let merged = || FrameInfo { line: 0, inlined: false, ..symbols.frame(self.stacks().frame(stack)) };
        self.costs.arena.sole_frame(stack).map_or_else(merged, |frame| symbols.frame(frame))
    }
}

fn preorder(stacks: &Stacks) -> impl Iterator<Item = StackId> {
    let entered = |visit| if let Visit::Enter(stack) = visit { Some(stack) } else { None };
    [StackId::ROOT].into_iter().chain(stacks.walk().filter_map(entered))
}

/// Rounds the running sum, not each cost, so that the total stays exact and that of every subtree is within 1.
fn whole_costs(stacks: &Stacks, column: &Column) -> (Vec<i64>, bool) {
    let (numerator, denominator) = column.fraction();
    let mut self_cost = column.self_cost.clone();
    if numerator == denominator {
        return (self_cost, false);
    }
    let is_rounded = column.scale.is_some() || self_cost.iter().any(|cost| cost % denominator != 0);
    let mut sum = 0;
    let mut given = 0;
    for stack in preorder(stacks) {
        sum += self_cost[stack.index()];
        let due = proportion(sum, numerator, denominator);
        self_cost[stack.index()] = due.saturating_sub(std::mem::replace(&mut given, due));
    }
    (self_cost, is_rounded)
}
