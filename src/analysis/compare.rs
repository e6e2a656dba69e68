//! Two profiles in one arena. Each keeps its own column: nothing is ever negated.

use std::sync::Arc;

use itertools::Itertools;

use super::arena::Arena;
use super::{Costs, QueryWarning, Side};
use crate::model::{FrameId, FunctionId, Shape, StackId, StacksBuilder};
use crate::work::{Cancelled, Progress};

/// Matches the stacks of `old` to those of `new`, function by function. The functions of `new` keep their ids.
pub fn compare(mut new: Costs, old: Costs, normalize: bool, progress: &Progress) -> Result<Costs, Cancelled> {
    let mut symbols = Arc::clone(new.symbols());
    let own_frames = symbols.functions().map(|function| symbols.first_frame(function)).collect_vec();
    let old_frames: Vec<FrameId> = if Arc::ptr_eq(&symbols, old.symbols()) {
        own_frames.clone()
    } else {
        let matches = Arc::make_mut(&mut symbols).import(old.symbols());
        matches.into_iter().map(|function| symbols.first_frame(function)).collect()
    };

    let mut builder = StacksBuilder::default();
    let mut inferred = Vec::new();
    let mut add = |arena: &Arena, frames: &[FrameId]| {
        arena.push_down(StackId::ROOT, |parent, stack| {
            let moved = builder.push(parent, frames[arena.function(stack).index()]);
            if arena.is_inferred(stack) {
                inferred.resize(builder.stacks().count(), false);
                inferred[moved.index()] = true;
            }
            moved
        })
    };
    let new_nodes = progress.check().map(|()| add(&new.arena, &own_frames))?;
    // The new side's nodes keep their ids too, unless it had kept the frames of a function apart.
    let new_nodes = (new_nodes.iter().enumerate().any(|(at, node)| node.index() != at)).then_some(new_nodes);
    let old_nodes = progress.check().map(|()| add(&old.arena, &old_frames))?;
    let stacks = Arc::new(builder.finish());
    // Two builds do not share line numbers.
    let has_lines = symbols.frame_count() > symbols.function_count();
    let sole_frames = Arc::new(vec![None; if has_lines { stacks.count() } else { 0 }]);
    if !inferred.is_empty() {
        inferred.resize(stacks.count(), false);
    }

    let new_column = match (new.columns.swap_remove(0), new_nodes) {
        (column, Some(nodes)) => column.moved(stacks.count(), |stack| Some(nodes[stack.index()])),
        (column, None) => column.extended(stacks.count()),
    };
    let mut old_column = old.columns[0].moved(stacks.count(), |stack| Some(old_nodes[stack.index()]));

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
