//! The part of the costs that one node of a tree stands for.

use std::sync::Arc;

use super::Costs;
use crate::model::{Direction, FunctionId, StackId};

impl Costs {
    /// The stacks that start (top-down) or end (bottom-up) with `path`, whole.
    pub fn within(&self, direction: Direction, path: &[FunctionId]) -> Costs {
        let arena = &self.arena;
        let mut within = match direction {
            Direction::TopDown => {
                // How much of the path each node has matched, until it strays.
                let mut matched = vec![Some(0u32); arena.stacks.count()];
                for stack in arena.stacks.ids() {
                    matched[stack.index()] = matched[arena.stacks.parent(stack).index()].and_then(|count| {
                        path.get(count as usize)
                            .map_or(Some(count), |&next| (next == arena.function(stack)).then_some(count + 1))
                    });
                }
                self.moved(arena.clone(), |stack| {
                    (matched[stack.index()] == Some(path.len() as u32)).then_some(stack)
                })
            }
            Direction::BottomUp => {
                let inner = |stack: StackId| {
                    arena.stacks.ancestry(stack).map(|stack| arena.function(stack)).take(path.len())
                };
                self.moved(arena.clone(), |stack| inner(stack).eq(path.iter().copied()).then_some(stack))
            }
        };
        within.columns.iter_mut().for_each(|column| Arc::make_mut(&mut column.metric).stated_totals.clear());
        within
    }
}
