//! Two profiles in one arena. Each keeps its own column: nothing is ever negated.

use std::sync::Arc;

use super::arena::Arena;
use super::{Costs, QueryWarning, Side};
use crate::model::{FrameId, Shape, StackId, StacksBuilder};
use crate::work::{Cancelled, Progress};

/// Matches the stacks of `old` to those of `new` by name. The functions of `new` keep their ids.
pub fn compare(new: &Costs, old: &Costs, normalize: bool, progress: &Progress) -> Result<Costs, Cancelled> {
    let mut symbols = Arc::clone(new.symbols());
    let own_frames: Vec<FrameId> =
        symbols.functions().map(|function| symbols.first_frame(function)).collect();
    let old_frames: Vec<FrameId> = if Arc::ptr_eq(&symbols, old.symbols()) {
        own_frames.clone()
    } else {
        let symbols = Arc::make_mut(&mut symbols);
        let old = old.symbols();
        let mut intern = |function| {
            let frame = symbols.intern(old.frame(old.first_frame(function)));
            symbols.first_frame(symbols.function_of(frame))
        };
        old.functions().map(&mut intern).collect()
    };

    let mut builder = StacksBuilder::default();
    let mut inferred = Vec::new();
    let [new_nodes, old_nodes] = [(new, &own_frames), (old, &old_frames)].map(|(side, frames)| {
        progress.check()?;
        let mut moved = vec![StackId::ROOT; side.arena.stacks.count()];
        for stack in side.arena.stacks.ids() {
            let parent = moved[side.arena.stacks.parent(stack).index()];
            moved[stack.index()] = builder.push(parent, frames[side.arena.function(stack).index()]);
            if side.arena.is_inferred(stack) {
                inferred.resize(builder.stacks().count(), false);
                inferred[moved[stack.index()].index()] = true;
            }
        }
        Ok::<_, Cancelled>(moved)
    });
    let new_nodes = new_nodes?;
    let old_nodes = old_nodes?;
    let stacks = Arc::new(builder.finish());
    // Two builds do not share line numbers.
    let sole_frames =
        Arc::new(vec![
            None;
            if symbols.frame_count() > symbols.function_count() { stacks.count() } else { 0 }
        ]);
    if !inferred.is_empty() {
        inferred.resize(stacks.count(), false);
    }

    let new_column = new.columns[0].moved(stacks.count(), |stack| Some(new_nodes[stack.index()]));
    let mut old_column = old.columns[0].moved(stacks.count(), |stack| Some(old_nodes[stack.index()]));
    let stated = &mut Arc::make_mut(&mut old_column.metric).stated_totals;
    *stated = stated
        .iter()
        .map(|(function, &total)| (symbols.function_of(old_frames[function.index()]), total))
        .collect();
    if normalize && old.total != 0 && new.total != 0 {
        old_column.scale = (new.total, old.total);
    }

    let old_total = Some(old_column.total());
    let arena = Arena { symbols, stacks, inferred: Arc::new(inferred), sole_frames };
    let weakest =
        [Shape::Flat, Shape::Estimated].into_iter().find(|&shape| new.shape == shape || old.shape == shape);
    let mut both = Costs {
        old_total,
        shape: weakest.unwrap_or(Shape::Exact),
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
    let [new, old] = [new, old].map(|side| side.metric().name.clone());
    both.warnings.extend((new != old).then_some(QueryWarning::OtherMetric { new, old }));
    Ok(both)
}
