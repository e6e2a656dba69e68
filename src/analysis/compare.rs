//! Two profiles in one arena. Each keeps its own column: nothing is ever negated.

use std::sync::Arc;

use itertools::Itertools;

use super::arena::Arena;
use super::{Costs, QueryWarning, Side};
use crate::model::{FrameId, FunctionId, Shape, StackId, StacksBuilder, slot_at};
use crate::work::{Cancelled, Progress};

/// The stacks of both sides, with one frame for each function.
#[derive(Default)]
struct Union {
    builder: StacksBuilder,
    /// See [`Arena::inferred`]. It may end at the last that is.
    inferred: Vec<bool>,
}

impl Union {
    /// [`Union::add`] for the first side. `None` if its nodes keep their ids, as they do unless it has kept the frames
    /// of a function apart.
    fn start_with(&mut self, arena: &Arena, frames: &[FrameId]) -> Option<Vec<StackId>> {
        let Arena { stacks, symbols, inferred, .. } = arena;
        let is_first = symbols.frames().map(|it| frames[symbols.function_of(it).index()] == it).collect_vec();
        if !stacks.ids().all(|stack| is_first[stacks.frame(stack).index()]) {
            return Some(self.add(arena, frames));
        }
        *self = Union { builder: StacksBuilder::resuming(stacks), inferred: inferred.to_vec() };
        None
    }

    /// Returns where each of the arena's nodes is. `frames` has the frame for each of its functions.
    fn add(&mut self, arena: &Arena, frames: &[FrameId]) -> Vec<StackId> {
        let symbols = &arena.symbols;
        let by_frame = symbols.frames().map(|frame| frames[symbols.function_of(frame).index()]).collect_vec();
        arena.push_down(StackId::ROOT, |parent, stack| {
            let moved = self.builder.push(parent, by_frame[arena.stacks.frame(stack).index()]);
            if arena.is_inferred(stack) {
                *slot_at(&mut self.inferred, moved.index()) = true;
            }
            moved
        })
    }
}

/// Matches the stacks of `old` to those of `new`, function by function. The functions of `new` keep their ids.
pub fn compare(mut new: Costs, old: Costs, normalize: bool, progress: &Progress) -> Result<Costs, Cancelled> {
    let mut symbols = Arc::clone(new.symbols());
    let own_frames = symbols.functions().map(|function| symbols.first_frame(function)).collect_vec();
    let match_functions = || {
        if Arc::ptr_eq(&symbols, old.symbols()) {
            return own_frames.clone();
        }
        let matches = Arc::make_mut(&mut symbols).import_baseline(old.symbols());
        matches.into_iter().map(|function| symbols.first_frame(function)).collect()
    };
    let mut union = Union::default();
    let (new_nodes, old_frames) = rayon::join(|| union.start_with(&new.arena, &own_frames), match_functions);
    let old_nodes = progress.check().map(|()| union.add(&old.arena, &old_frames))?;
    let Union { builder, mut inferred } = union;
    let stacks = Arc::new(builder.finish());
    // Two builds do not share line numbers.
    let has_lines = symbols.frame_count() > symbols.function_count();
    let sole_frames = Arc::new(vec![None; if has_lines { stacks.count() } else { 0 }]);
    if !inferred.is_empty() {
        inferred.resize(stacks.count(), false);
    }

    let new_column = || match (new.columns.swap_remove(0), new_nodes) {
        (column, Some(nodes)) => column.moved(stacks.count(), |stack| Some(nodes[stack.index()])),
        (column, None) => column.extended(stacks.count()),
    };
    let old_column = || old.columns[0].moved(stacks.count(), |stack| Some(old_nodes[stack.index()]));
    let (new_column, mut old_column) = rayon::join(new_column, old_column);

    let matched = |function: FunctionId| symbols.function_of(old_frames[function.index()]);
    old_column.stated =
        Arc::new(old_column.stated.iter().map(|(&id, &total)| (matched(id), total)).collect());
    if normalize {
        old_column.scale_to(new.total);
    }

    let old_total = Some(old_column.total());
    let arena = Arena { symbols, stacks, inferred: Arc::new(inferred), sole_frames };
    let is_either = |shape: &Shape| [new.shape, old.shape].contains(shape);
    let shape = [Shape::Flat, Shape::Estimated].into_iter().find(is_either).unwrap_or(Shape::Exact);
    let mut both = Costs {
        old_total,
        unscaled_old_total: Some(old.total),
        shape,
        ..new.with(arena, vec![new_column, old_column])
    };
    let only_in = |side, warning: &QueryWarning| QueryWarning::OnlyIn(side, Box::new(warning.clone()));
    for warning in both.warnings.iter_mut().filter(|warning| !old.warnings.contains(warning)) {
        *warning = only_in(Side::New, warning);
    }
    let old_warnings = old.warnings.iter().filter(|warning| !new.warnings.contains(warning));
    both.warnings.extend(old_warnings.map(|warning| only_in(Side::Old, warning)));
    if normalize && (old.total == 0) != (new.total == 0) {
        both.warnings.push(QueryWarning::NotScaled);
    }
    let [new, old] = [&both, &old].map(|side| side.metric().name.clone());
    both.warnings.extend((new != old).then_some(QueryWarning::OtherMetric { new, old }));
    Ok(both)
}
