//! Stacks with their names, as the passes of a query hand them on.

use std::sync::Arc;

use crate::model::{FrameId, FunctionId, StackId, Stacks, StacksBuilder, Symbols};

/// A tree of stacks, with its symbols and what is known of each node.
#[derive(Clone, Debug, Default)]
pub struct Arena {
    /// The profile's own, and after them any that the query added.
    pub symbols: Arc<Symbols>,
    pub stacks: Arc<Stacks>,
    /// For each node, whether its parent is a guess. Empty if none is.
    pub inferred: Arc<Vec<bool>>,
    /// For each node, the one frame that it stands for, if there is only one. Empty if that is its own frame.
    pub sole_frames: Arc<Vec<Option<FrameId>>>,
}

impl Arena {
    pub fn new(symbols: Arc<Symbols>, stacks: Arc<Stacks>) -> Arena {
        Arena { symbols, stacks, inferred: Arc::default(), sole_frames: Arc::default() }
    }

    pub fn function(&self, stack: StackId) -> FunctionId {
        self.symbols.function_of(self.stacks.frame(stack))
    }

    /// The functions of a stack, innermost first.
    pub fn functions(&self, stack: StackId) -> impl Iterator<Item = FunctionId> {
        self.stacks.ancestry(stack).map(|stack| self.function(stack))
    }

    /// By function, the sum of the values of the stacks that end in it.
    pub fn self_costs(&self, values: impl Iterator<Item = (StackId, i64)>) -> Vec<i64> {
        let mut sums = vec![0; self.symbols.function_count()];
        for (stack, value) in values.filter(|&(stack, _)| stack != StackId::ROOT) {
            sums[self.function(stack).index()] += value;
        }
        sums
    }

    pub fn is_inferred(&self, stack: StackId) -> bool {
        self.inferred.get(stack.index()) == Some(&true)
    }

    pub fn sole_frame(&self, stack: StackId) -> Option<FrameId> {
        self.sole_frames.get(stack.index()).copied().unwrap_or(Some(self.stacks.frame(stack)))
    }

    /// A value for each node, which `step` makes from the value of its parent.
    pub fn push_down<T: Copy>(&self, root: T, mut step: impl FnMut(T, StackId) -> T) -> Vec<T> {
        let mut values = vec![root; self.stacks.count()];
        for stack in self.stacks.ids() {
            values[stack.index()] = step(values[self.stacks.parent(stack).index()], stack);
        }
        values
    }

    /// Replaces the stacks, and returns where each old node went. `step` gets the new parent and the old node.
    pub fn rewrite(
        &mut self,
        mut step: impl FnMut(&mut StacksBuilder, StackId, FrameId) -> StackId,
    ) -> Vec<StackId> {
        let mut builder = StacksBuilder::default();
        let step = |parent, old| step(&mut builder, parent, self.stacks.frame(old));
        let moved = self.push_down(StackId::ROOT, step);
        self.replace(builder.finish(), &moved);
        moved
    }

    /// Takes new stacks, to which the old nodes have `moved`.
    pub fn replace(&mut self, stacks: Stacks, moved: &[StackId]) {
        if !self.inferred.is_empty() {
            // If a node with a guessed parent is removed, the parent of its children is a guess too.
            let mut pending = vec![false; moved.len()];
            let mut inferred = vec![false; stacks.count()];
            for old in self.stacks.ids() {
                let parent = self.stacks.parent(old).index();
                let doubt = self.is_inferred(old) || pending[parent];
                if moved[old.index()] == moved[parent] {
                    pending[old.index()] = doubt;
                } else {
                    inferred[moved[old.index()].index()] |= doubt;
                }
            }
            self.inferred = Arc::new(inferred);
        }
        self.stacks = Arc::new(stacks);
        self.sole_frames = Arc::default();
    }

    /// Takes new stacks whose nodes are copies of `originals`, or are new where that is the root.
    pub fn replace_with_copies(&mut self, stacks: Stacks, originals: &[StackId]) {
        fn copied<T: Copy>(facts: &[T], originals: &[StackId]) -> Arc<Vec<T>> {
            Arc::new(originals.iter().filter_map(|original| facts.get(original.index()).copied()).collect())
        }
        self.inferred = copied(&self.inferred, originals);
        self.sole_frames = copied(&self.sole_frames, originals);
        self.stacks = Arc::new(stacks);
    }

    /// For each frame, the frame that `rename` makes of it, or itself if that gives none.
    pub fn rename(
        &mut self,
        mut rename: impl FnMut(&mut Symbols, &Symbols, FrameId) -> Option<FrameId>,
    ) -> Vec<FrameId> {
        let old = Arc::clone(&self.symbols);
        let symbols = Arc::make_mut(&mut self.symbols);
        old.frames().map(|frame| rename(symbols, &old, frame).unwrap_or(frame)).collect()
    }

    /// The summed cost of the stacks that pass through a node that `test` accepts.
    pub fn cost_through(&self, self_cost: &[i64], test: impl Fn(StackId) -> bool) -> i64 {
        let costs = self_cost.iter().zip(self.nearest(test));
        costs.filter(|&(_, nearest)| nearest != StackId::ROOT).map(|(cost, _)| cost).sum()
    }

    /// For each node, the nearest of itself and its ancestors that `test` accepts, or else the root.
    pub fn nearest(&self, test: impl Fn(StackId) -> bool) -> Vec<StackId> {
        self.push_down(StackId::ROOT, |above, stack| if test(stack) { stack } else { above })
    }
}
