//! Lines up the two trees of a comparison where their outer frames differ.
//!
//! If the baseline has `(name lost);parse;lex` and the new profile `main;run;parse;lex`, no path is in both, and the tree
//! would show one branch that vanished beside one that appeared. So the baseline's `parse` is put under `main;run`.

use std::sync::Arc;

use foldhash::HashMap;

use super::arena::Arena;
use super::sparse::Totals;
use super::{Costs, QueryWarning};
use crate::model::{FunctionId, Kind, Shape, StackId, StacksBuilder};

/// A branch is moved only if it has at least one part in this many of its side's total.
const LEAST_PART: i64 = 50;
/// A branch that was moved can part from the other side again further down.
const ROUNDS: usize = 4;

impl Costs {
    /// The same costs for a top-down tree, with the baseline's large branches under the new side's callers wherever a
    /// row between them lost its name, or the two sides have no root in common. `None` if nothing is to move.
    pub fn lined_up(&self) -> Option<Costs> {
        if !self.is_comparison() || self.shape != Shape::Exact {
            return None;
        }
        let rounds = std::iter::successors(move_branches(self), move_branches);
        let mut costs = rounds.take(ROUNDS).last()?;
        costs.warnings.push(QueryWarning::LinedUp);
        Some(costs)
    }
}

fn move_branches(costs: &Costs) -> Option<Costs> {
    let Arena { symbols, stacks, .. } = &costs.arena;
    let branches = find_branches(costs)?;
    let mut builder = StacksBuilder::resuming(stacks);
    let mut inferred = costs.arena.inferred.to_vec();
    let mut shifted = (*costs.shifted).clone();
    let moved = costs.arena.push_down(StackId::ROOT, |parent, stack| {
        let (target, is_top) = match branches.get(&stack) {
            _ if parent != stacks.parent(stack) => (builder.push(parent, stacks.frame(stack)), false),
            Some(&(target, fork)) => {
                let callers = |of| stacks.ancestry(of).skip(1).take_while(move |&above| above != fork);
                shifted.extend(callers(stack).chain(callers(target)));
                (target, true)
            }
            None => return stack,
        };
        inferred.resize(builder.stacks().count(), false);
        inferred[target.index()] |= is_top || costs.arena.is_inferred(stack);
        target
    });
    let stacks = Arc::new(builder.finish());
    let columns = vec![
        costs.columns[0].moved(stacks.count(), Some),
        costs.columns[1].moved(stacks.count(), |stack| Some(moved[stack.index()])),
    ];
    let sole_frames = Arc::new(vec![None; stacks.count()]);
    let arena = Arena { symbols: Arc::clone(symbols), stacks, inferred: Arc::new(inferred), sole_frames };
    Some(Costs { shifted: Arc::new(shifted), ..costs.with(arena, columns) })
}

/// For each branch of the baseline's that is to move, where it goes, and the last node that both sides share above it.
fn find_branches(costs: &Costs) -> Option<HashMap<StackId, (StackId, StackId)>> {
    let arena @ Arena { symbols, stacks, .. } = &costs.arena;
    let (new, old) = rayon::join(|| costs.totals(0), || costs.totals(1));
    let is_shared = |stack: StackId| (new[stack.index()] == 0) == (old[stack.index()] == 0);
    let share_no_root =
        !stacks.children(StackId::ROOT).any(|root| new[root.index()] != 0 && old[root.index()] != 0);
    if !share_no_root && symbols.functions().all(|function| symbols.kind(function) != Kind::Lost) {
        return None;
    }

    // For each node, the outermost on its path that only one side has.
    let tops =
        arena.push_down(
            StackId::ROOT,
            |top, stack| if top == StackId::ROOT && !is_shared(stack) { stack } else { top },
        );
    let fork = |stack: StackId| stacks.parent(tops[stack.index()]);
    let has_part =
        |totals: &Totals, stack: StackId, parts: i64| totals[stack.index()] > (totals[0] / parts).max(0);
    let is_alone = |totals: &Totals, stack: StackId| !is_shared(stack) && has_part(totals, stack, LEAST_PART);
    let mut targets = HashMap::<(StackId, FunctionId), StackId>::default();
    for stack in stacks.ids().filter(|&stack| is_alone(new, stack)) {
        let heaviest = targets.entry((fork(stack), arena.function(stack))).or_insert(stack);
        *heaviest = if new[stack.index()] > new[heaviest.index()] { stack } else { *heaviest };
    }
    let branch = |stack: StackId| {
        let &target = targets.get(&(fork(stack), arena.function(stack)))?;
        let is_lost = |at: StackId| symbols.kind(arena.function(tops[at.index()])) == Kind::Lost;
        // Where no name is missing, only the trunk of a whole program is taken to be the same on both sides.
        let is_trunk =
            has_part(old, stack, 2) && has_part(new, target, 2) && stacks.children(stack).next().is_some();
        (is_lost(stack) || is_lost(target) || share_no_root && is_trunk)
            .then_some((stack, (target, fork(stack))))
    };
    let branches: HashMap<_, _> =
        stacks.ids().filter(|&stack| is_alone(old, stack)).filter_map(branch).collect();
    (!branches.is_empty()).then_some(branches)
}
