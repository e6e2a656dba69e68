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
    pub fn of_stacks(
        costs: &Costs,
        function: FunctionId,
        progress: &Progress,
    ) -> Result<CallerCallee, Cancelled> {
        let real = |stack: StackId| (stack != StackId::ROOT).then_some(stack);
        let innermost = costs.arena.nearest(|stack| costs.arena.function(stack) == function);
        let callers = costs.moved(costs.arena.clone(), |stack| real(innermost[stack.index()]));
        drop(innermost);
        let callers = Tree::new(Arc::new(callers), Direction::BottomUp, progress)?;

        let mut arena = costs.arena.clone();
        let symbols = costs.symbols();
        let moved = arena.rewrite(|builder, parent, frame| {
            start_from(builder, parent, frame, symbols.function_of(frame) == function)
        });
        // The frames were merged by function, and their lines with them.
        arena.sole_frames = Arc::new(vec![None; arena.stacks.count()]);
        let callees = Tree::new(
            Arc::new(costs.moved(arena, |stack| real(moved[stack.index()]))),
            Direction::TopDown,
            progress,
        )?;
        Ok(CallerCallee { function, callers, callees, from_graph: false })
    }

    /// From the edges of the profile's call graph.
    pub fn of_graph(
        profile: &Profile,
        costs: &Costs,
        function: FunctionId,
        progress: &Progress,
    ) -> Result<CallerCallee, Cancelled> {
        let tree = |direction| {
            let (stacks, totals) = estimate::neighbours(profile, costs.columns[0].id, function, direction);
            let mut self_cost = totals.clone();
            for stack in stacks.ids() {
                let parent = stacks.parent(stack).index();
                self_cost[parent] = self_cost[parent].saturating_sub(totals[stack.index()]);
            }
            let column = Column { self_cost, ..costs.columns[0].moved(0, |_| None) };
            let arena = Arena::new(Arc::clone(costs.symbols()), Arc::new(stacks));
            Tree::new(
                Arc::new(Costs { shape: Shape::Estimated, ..costs.with(arena, vec![column]) }),
                Direction::TopDown,
                progress,
            )
        };
        Ok(CallerCallee {
            function,
            callers: tree(Direction::BottomUp)?,
            callees: tree(Direction::TopDown)?,
            from_graph: true,
        })
    }
}
