//! Each transform, as one pass from old stacks to new.

use std::sync::Arc;

use rayon::prelude::*;

use super::transformed::{Transformed, group_of};
use super::{Grouping, Pattern, Transform};
use crate::model::{FrameId, FunctionId, StackId, StacksBuilder, Visit};

impl Transformed {
    /// Returns false if the transform had nothing to act on.
    pub(super) fn apply(&mut self, transform: &Transform) -> bool {
        let matched = self.matching_frames(transform);
        let matches = |frame: FrameId| matched[frame.index()];
        match transform {
            Transform::Focus(_) | Transform::Ignore(_) => {
                let keep = matches!(transform, Transform::Focus(_));
                let nearest = self.arena.nearest(|stack| matches(self.arena.stacks.frame(stack)));
                self.redirect(|stack| ((nearest[stack.index()] != StackId::ROOT) == keep).then_some(stack));
            }
            Transform::Hide(_) | Transform::MyCode(_) | Transform::Show(_) => {
                let keep = matches!(transform, Transform::Show(_));
                let stays = |frame| matches(frame) == keep;
                self.rewrite(|builder, parent, frame| match stays(frame) {
                    true => builder.push(parent, frame),
                    false => parent,
                });
            }
            Transform::ShowFrom(_) => {
                self.rewrite(|builder, parent, frame| start_from(builder, parent, frame, matches(frame)));
                self.redirect(|stack| (stack != StackId::ROOT).then_some(stack));
            }
            Transform::CollapseModule(_) => {
                let groups = self.arena.rename(|symbols, old, frame| {
                    matches(frame).then(|| group_of(symbols, old.frame(frame), Grouping::Module))?
                });
                self.merge_runs(&groups, matches);
            }
            Transform::CollapseRecursion => {
                self.collapse_recursion();
                return true;
            }
        }
        matched.contains(&true)
    }

    fn matching_frames(&self, transform: &Transform) -> Vec<bool> {
        let symbols = &*self.arena.symbols;
        let frames = (0..symbols.frame_count()).into_par_iter().map(FrameId::at);
        let by_name = |pattern: &Pattern| -> Vec<bool> {
            let matched = pattern.functions(symbols);
            symbols.frames().map(|frame| matched[symbols.function_of(frame).index()]).collect()
        };
        match transform {
            Transform::MyCode(library) => library.frames(symbols, &self.arena.stacks),
            Transform::CollapseModule(pattern) => {
                let modules = frames.map(|frame| symbols.frame(frame).module);
                modules.map(|module| !module.is_empty() && pattern.matches(module)).collect()
            }
            _ => transform.pattern().map(by_name).unwrap_or_default(),
        }
    }

    /// `a;b;a;c` becomes `a;c`, which keeps every self cost where it was and invents no call. The frame
    /// that stays is the innermost `a`, since its line is the one that calls `c`.
    fn collapse_recursion(&mut self) {
        let old = Arc::clone(&self.arena.stacks);
        let mut builder = StacksBuilder::default();
        let mut moved = vec![StackId::ROOT; old.count()];
        // The new stack is `path[..length]`. What lies beyond it is needed again once the walk comes back up.
        let mut path = Vec::<(FunctionId, StackId)>::new();
        let mut length = 0;
        let mut positions = vec![usize::MAX; self.arena.symbols.function_count()];
        let mut undo = Vec::new();
        for visit in old.walk() {
            match visit {
                Visit::Enter(stack) => {
                    let function = self.arena.function(stack);
                    let position = positions[function.index()];
                    let recurs = position < length && path[position].0 == function;
                    let slot = if recurs { position } else { length };
                    path.resize(path.len().max(slot + 1), Default::default());
                    undo.push((length, slot, path[slot], position));
                    let parent = slot.checked_sub(1).map_or(StackId::ROOT, |outer| path[outer].1);
                    moved[stack.index()] = builder.push(parent, old.frame(stack));
                    length = slot + 1;
                    path[slot] = (function, moved[stack.index()]);
                    positions[function.index()] = slot;
                }
                Visit::Leave(stack) => {
                    let Some((before, slot, entry, position)) = undo.pop() else { continue };
                    length = before;
                    path[slot] = entry;
                    positions[self.arena.function(stack).index()] = position;
                }
            }
        }
        self.arena.replace(builder.finish(), &moved);
        self.redirect(|stack| Some(moved[stack.index()]));
    }
}

/// A step of [`super::arena::Arena::rewrite`] that leaves out the frames above the first that `starts` a stack.
pub fn start_from(builder: &mut StacksBuilder, parent: StackId, frame: FrameId, starts: bool) -> StackId {
    if starts || parent != StackId::ROOT { builder.push(parent, frame) } else { parent }
}
