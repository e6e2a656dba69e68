//! The part of the costs that one node of a tree stands for.

use std::sync::Arc;

use super::Costs;
use crate::model::{Direction, FunctionId};

impl Costs {
    /// The stacks that start (top-down) or end (bottom-up) with `path`, whole.
    pub fn within(&self, direction: Direction, path: &[FunctionId]) -> Costs {
        let arena = &self.arena;
        let mut within = match direction {
            Direction::TopDown => {
                // How much of the path each node has matched, until it strays.
                let matched = arena.push_down(Some(0u32), |count, stack| match path.get(count? as usize) {
                    Some(&next) => (next == arena.function(stack)).then_some(count? + 1),
                    None => count,
                });
                let all = Some(path.len() as u32);
                self.moved(arena.clone(), |stack| (matched[stack.index()] == all).then_some(stack))
            }
            Direction::BottomUp => {
                let inner = |stack| arena.functions(stack).take(path.len());
                self.moved(arena.clone(), |stack| inner(stack).eq(path.iter().copied()).then_some(stack))
            }
        };
        within.columns.iter_mut().for_each(|column| column.stated = Arc::default());
        within
    }
}
