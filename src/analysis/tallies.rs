//! Each function's self cost and total, in one walk over the stacks.

use super::arena::Arena;
use crate::model::{StackId, Visit};

/// A smaller arena is not worth a second thread.
const LARGE: usize = 50_000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    pub self_cost: i64,
    /// Entering the function subtracts the cost walked so far, and leaving it adds the cost walked by then.
    pub total: i64,
}

/// One function's tally in each of `N` columns. A walk misses the cache once for them all.
#[derive(Clone, Copy, Debug)]
struct Tallies<const N: usize> {
    columns: [Tally; N],
    /// How often it is on the stack.
    active: u32,
}

/// For each column of self costs, by function. A total is the cost that is walked while its function is on the stack,
/// so each stack counts once.
pub fn tallies<const N: usize>(arena: &Arena, self_costs: [&[i64]; N]) -> [Vec<Tally>; N] {
    let stacks = &arena.stacks;
    let first = stacks.ids().next();
    // Where most nodes have a function of their own, a second table costs more than it saves.
    let is_large = stacks.count() > LARGE.max(4 * arena.symbols.function_count());
    let all = match is_large.then(|| stacks.halfway()).flatten() {
        Some(middle) => in_two_parts(arena, self_costs, first, middle),
        None => part(arena, self_costs, first, None),
    };
    std::array::from_fn(|column| all.iter().map(|tallies| tallies.columns[column]).collect())
}

fn in_two_parts<const N: usize>(
    arena: &Arena,
    self_costs: [&[i64]; N],
    first: Option<StackId>,
    middle: StackId,
) -> Vec<Tallies<N>> {
    let walk = |start, end| part(arena, self_costs, start, end);
    let (mut all, later) = rayon::join(|| walk(first, Some(middle)), || walk(Some(middle), None));
    for (tally, later) in
        all.iter_mut().flat_map(|it| &mut it.columns).zip(later.iter().flat_map(|it| it.columns))
    {
        tally.self_cost += later.self_cost;
        tally.total += later.total;
    }
    all
}

/// The part of the walk from where it enters `start` up to where it enters `end`.
fn part<const N: usize>(
    arena: &Arena,
    self_costs: [&[i64]; N],
    start: Option<StackId>,
    end: Option<StackId>,
) -> Vec<Tallies<N>> {
    let mut all = vec![Tallies { columns: [Tally::default(); N], active: 0 }; arena.symbols.function_count()];
    let mut walked = [0; N];
    let callers = |stack: Option<StackId>| arena.stacks.ancestry(stack.unwrap_or(StackId::ROOT)).skip(1);
    callers(start).for_each(|caller| all[arena.function(caller).index()].enter([0; N], &mut walked));
    let visits = arena.stacks.walk_from(start).take_while(|&visit| Some(visit) != end.map(Visit::Enter));
    visits.for_each(|visit| match visit {
        Visit::Enter(stack) => {
            let own = self_costs.map(|column| column[stack.index()]);
            all[arena.function(stack).index()].enter(own, &mut walked);
        }
        Visit::Leave(stack) => all[arena.function(stack).index()].leave(walked),
    });
    callers(end).for_each(|caller| all[arena.function(caller).index()].leave(walked));
    all
}

impl<const N: usize> Tallies<N> {
    #[inline]
    fn enter(&mut self, self_costs: [i64; N], walked: &mut [i64; N]) {
        for column in 0..N {
            let tally = &mut self.columns[column];
            tally.total = tally.total.wrapping_sub(if self.active == 0 { walked[column] } else { 0 });
            tally.self_cost += self_costs[column];
            walked[column] += self_costs[column];
        }
        self.active += 1;
    }

    #[inline]
    fn leave(&mut self, walked: [i64; N]) {
        self.active -= 1;
        for (tally, walked) in self.columns.iter_mut().zip(walked) {
            tally.total = tally.total.wrapping_add(if self.active == 0 { walked } else { 0 });
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::analysis::testing::profile;

    #[test]
    fn the_walk_may_be_cut_at_any_node() {
        let profile = profile(&["a;b;a;c 1", "b;a 2", "a;b 4", "a;c;c 8", "a;b;a;b 16"]);
        let arena = Arena::new(Arc::clone(&profile.symbols), Arc::clone(&profile.stacks));
        let mut self_cost = vec![0; arena.stacks.count()];
        let samples = profile.samples.stacks().iter().zip(profile.samples.values(profile.default_metric));
        samples.for_each(|(stack, &cost)| self_cost[stack.index()] = cost);
        for middle in arena.stacks.ids() {
            let tallies = in_two_parts(&arena, [&self_cost], Some(StackId::at(1)), middle);
            let costs = Vec::from_iter(
                tallies.iter().flat_map(|it| it.columns).map(|tally| (tally.self_cost, tally.total)),
            );
            assert_eq!(costs, [(2, 31), (20, 23), (9, 9)]);
        }
    }
}
