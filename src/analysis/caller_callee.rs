//! One function's callers and callees.

use std::sync::Arc;

use super::arena::Arena;
use super::costs::{Column, Costs};
use super::transform::start_from;
use super::{Tree, estimate};
use crate::model::{Direction, FunctionId, Profile, Shape, StackId};
use crate::work::{Cancelled, Progress};

/// Two trees whose only first frame is the function. Each of its stacks counts once in each.
#[derive(Debug)]
pub struct CallerCallee {
    pub function: FunctionId,
    pub callers: Tree,
    pub callees: Tree,
    /// The trees come from the edges of a call graph: their first level is exact, and the rest is estimated.
    pub from_graph: bool,
}

impl CallerCallee {
    /// From stacks. Under recursion, callers are those of the innermost call and callees those of the outermost, so
    /// that no frame is lost.
    pub fn of_stacks(costs: &Costs, function: FunctionId, progress: &Progress) -> Result<Self, Cancelled> {
        let real = |stack: StackId| (stack != StackId::ROOT).then_some(stack);
        let innermost = costs.arena.nearest(|stack| costs.arena.function(stack) == function);
        let callers = costs.moved(costs.arena.clone(), |stack| real(innermost[stack.index()]));
        drop(innermost);
        let callers = Tree::new(Arc::new(callers), Direction::BottomUp, progress)?;

        let mut arena = costs.arena.clone();
        let starts = |frame| costs.symbols().function_of(frame) == function;
        let moved = arena.rewrite(|builder, parent, frame| start_from(builder, parent, frame, starts(frame)));
        // The frames were merged by function, and their lines with them.
        arena.sole_frames = Arc::new(vec![None; arena.stacks.count()]);
        let callees = costs.moved(arena, |stack| real(moved[stack.index()]));
        let callees = Tree::new(Arc::new(callees), Direction::TopDown, progress)?;
        Ok(CallerCallee { function, callers, callees, from_graph: false })
    }

    /// From the edges of the profile's call graph.
    pub fn of_graph(
        profile: &Profile,
        costs: &Costs,
        function: FunctionId,
        progress: &Progress,
    ) -> Result<CallerCallee, Cancelled> {
        let metric = costs.columns[0].id;
        let tree = |direction| {
            let (stacks, totals) = estimate::callers_or_callees(profile, metric, function, direction);
            let mut self_cost = totals.clone();
            for stack in stacks.ids() {
                let parent = stacks.parent(stack).index();
                self_cost[parent] = self_cost[parent].saturating_sub(totals[stack.index()]);
            }
            let column = Column { self_cost, ..costs.columns[0].moved(0, |_| None) };
            let arena = Arena::new(Arc::clone(costs.symbols()), Arc::new(stacks));
            let costs = Costs { shape: Shape::Estimated, ..costs.with(arena, vec![column]) };
            Tree::new(Arc::new(costs), Direction::TopDown, progress)
        };
        let callers = tree(Direction::BottomUp)?;
        let callees = tree(Direction::TopDown)?;
        Ok(CallerCallee { function, callers, callees, from_graph: true })
    }
}
