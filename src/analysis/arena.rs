//! Stacks with their names, as the passes of a query hand them on.

use std::sync::Arc;

use crate::model::{FrameId, FrameInfo, FunctionId, StackId, Stacks, StacksBuilder, Symbols};

/// An arena with what is known of its nodes.
#[derive(Clone, Debug)]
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

    pub fn is_inferred(&self, stack: StackId) -> bool {
        self.inferred.get(stack.index()) == Some(&true)
    }

    pub fn sole_frame(&self, stack: StackId) -> Option<FrameId> {
        self.sole_frames.get(stack.index()).copied().unwrap_or(Some(self.stacks.frame(stack)))
    }

    /// Replaces the stacks, and returns where each old node went. `step` gets the new parent and the old node.
    pub fn rewrite(
        &mut self,
        mut step: impl FnMut(&mut StacksBuilder, StackId, FrameId) -> StackId,
    ) -> Vec<StackId> {
        let mut builder = StacksBuilder::default();
        let mut moved = vec![StackId::ROOT; self.stacks.count()];
        for old in self.stacks.ids() {
            moved[old.index()] =
                step(&mut builder, moved[self.stacks.parent(old).index()], self.stacks.frame(old));
        }
        self.replace(builder.finish(), &moved);
        moved
    }

    /// Takes new stacks, to which the old nodes have `moved`.
    pub fn replace(&mut self, stacks: Stacks, moved: &[StackId]) {
        if !self.inferred.is_empty() {
            // The doubt about a node that was removed passes to its children.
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

    /// For each frame, the frame that `rename` makes of it.
    pub fn rename(&mut self, mut rename: impl FnMut(&mut Symbols, FrameInfo) -> FrameId) -> Vec<FrameId> {
        let old = Arc::clone(&self.symbols);
        let symbols = Arc::make_mut(&mut self.symbols);
        old.frames().map(|frame| rename(symbols, old.frame(frame))).collect()
    }

    /// For each node, its innermost frame's node that `test` accepts, or the root.
    pub fn nearest(&self, test: impl Fn(StackId) -> bool) -> Vec<StackId> {
        let mut nearest = vec![StackId::ROOT; self.stacks.count()];
        for stack in self.stacks.ids() {
            nearest[stack.index()] =
                if test(stack) { stack } else { nearest[self.stacks.parent(stack).index()] };
        }
        nearest
    }
}
