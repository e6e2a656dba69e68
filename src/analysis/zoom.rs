//! The part of the costs that one node of a tree stands for.

use std::sync::Arc;

use super::zoom_path::label;
use super::{CostPair, Costs, NodeId, Tree};
use crate::model::{Direction, FunctionId};

/// A node of a tree, with all that it takes to cut the costs down to its stacks on any thread.
#[derive(Clone, Debug)]
pub struct Zoom {
    pub node: NodeId,
    pub cost: CostPair,
    whole: Arc<Costs>,
    direction: Direction,
    path: Vec<FunctionId>,
}

impl Zoom {
    /// `None` for the root, which is no zoom.
    pub fn new(tree: &Tree, node: NodeId) -> Option<Zoom> {
        (node != NodeId::ROOT).then(|| Zoom {
            node,
            cost: tree.node(node).cost,
            whole: Arc::clone(tree.costs()),
            direction: tree.direction(),
            path: tree.functions_to(node),
        })
    }

    /// The costs of the whole tree.
    pub fn whole(&self) -> &Costs {
        &self.whole
    }

    pub fn direction(&self) -> Direction {
        self.direction
    }

    /// The functions from the tree's first row to the node.
    pub fn path(&self) -> &[FunctionId] {
        &self.path
    }

    /// Their short names, with what tells each from its namesakes.
    pub fn labels(&self) -> Vec<String> {
        self.path.iter().map(|&function| label(self.whole.symbols(), function)).collect()
    }

    /// The stacks through the node. The totals, of which shares are taken, stay those of the whole query.
    pub fn costs(&self) -> Costs {
        let mut costs = self.whole.within(self.direction, &self.path);
        let sides = costs.sides().len();
        // A side that may have pruned the node says nothing of what is below it, which is not to say 0.
        for (column, cost) in costs.columns.iter_mut().zip([self.cost.new, self.cost.old]).take(sides) {
            if cost.total.value().is_none() {
                column.is_partial = true;
                column.is_tree = false;
            }
        }
        costs
    }
}

impl Costs {
    /// The stacks that start (top-down) or end (bottom-up) with `path`, whole.
    pub(super) fn within(&self, direction: Direction, path: &[FunctionId]) -> Costs {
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
        Costs { is_zoomed: true, ..within }
    }
}
