//! Costs by whole stack, which is how other tools' files hold them.

use super::aggregate::Detail;
use super::answer::run;
use super::costs::Column;
use super::{Costs, Grouping, Query};
use crate::model::{FrameId, Profile, Shape, StackId, Stacks, Visit};
use crate::text::decimal::proportion;
use crate::work::{Cancelled, Progress};

/// The stacks of a query, outermost first whatever its direction. Those of a flat table have one frame.
#[derive(Debug)]
pub struct StackCosts {
    pub costs: Costs,
    /// Whole self costs by node: the query's, then the baseline's. A rounding rest keeps its negative sign.
    pub self_cost: Vec<Vec<i64>>,
    /// Some of them were fractions.
    pub is_rounded: bool,
}

impl StackCosts {
    /// Stacks of functions.
    pub fn new(profile: &Profile, query: &Query, progress: &Progress) -> Result<StackCosts, Cancelled> {
        run(profile, query, Detail::Stacks, None, progress).map(StackCosts::of)
    }

    /// Stacks that differ in a line stay apart, except in a comparison: two builds do not share line numbers.
    pub fn with_lines(
        profile: &Profile,
        query: &Query,
        progress: &Progress,
    ) -> Result<StackCosts, Cancelled> {
        run(profile, query, Detail::Frames, None, progress).map(StackCosts::of)
    }

    fn of(mut costs: Costs) -> StackCosts {
        if costs.shape == Shape::Flat && costs.is_comparison() {
            // One side may have callers. Nothing groups modules, so this leaves just the innermost frames.
            costs = costs.by_module(Grouping::Module);
        }
        let sides = costs.sides().iter().map(|column| whole_costs(&costs.arena.stacks, column));
        let (self_cost, rounded): (Vec<_>, Vec<_>) = sides.unzip();
        StackCosts { costs, self_cost, is_rounded: rounded.contains(&true) }
    }

    pub fn stacks(&self) -> &Stacks {
        &self.costs.arena.stacks
    }

    /// The stacks that have a cost on either side: the empty one, then the others in pre-order.
    pub fn with_cost(&self) -> Vec<StackId> {
        let all = [StackId::ROOT].into_iter().chain(preorder(self.stacks()));
        all.filter(|stack| self.self_cost.iter().any(|self_cost| self_cost[stack.index()] != 0)).collect()
    }

    /// A stack's innermost frame, unless several of one function were merged in it.
    pub fn sole_frame(&self, stack: StackId) -> Option<FrameId> {
        self.costs.arena.sole_frame(stack)
    }

    /// Whether any frame's caller is a guess.
    pub fn has_inferred(&self) -> bool {
        self.costs.arena.inferred.contains(&true)
    }
}

fn preorder(stacks: &Stacks) -> Vec<StackId> {
    let entered = |visit| if let Visit::Enter(stack) = visit { Some(stack) } else { None };
    stacks.walk().filter_map(entered).collect()
}

/// Rounds the running sum, not each cost, so that the total stays exact and that of every subtree is within 1.
fn whole_costs(stacks: &Stacks, column: &Column) -> (Vec<i64>, bool) {
    let parts = column.metric.parts;
    let (numerator, denominator) = column.scale;
    let mut self_cost = column.self_cost.clone();
    if parts == 1 && numerator == denominator {
        return (self_cost, false);
    }
    let is_rounded = numerator != denominator || self_cost.iter().any(|cost| cost % parts != 0);
    let mut sum = 0;
    let mut given = 0;
    for stack in [StackId::ROOT].into_iter().chain(preorder(stacks)) {
        sum += self_cost[stack.index()];
        let due = proportion(proportion(sum, 1, parts), numerator, denominator);
        self_cost[stack.index()] = due.saturating_sub(std::mem::replace(&mut given, due));
    }
    (self_cost, is_rounded)
}
