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
    /// How often it is on the stack.
    active: u32,
}

/// By function. A total is the cost that is walked while its function is on the stack, so each stack counts once.
pub fn tallies(arena: &Arena, self_cost: &[i64]) -> Vec<Tally> {
    let stacks = &arena.stacks;
    let first = stacks.ids().next();
    // Where most nodes have a function of their own, a second table costs more than it saves.
    let is_large = stacks.count() > LARGE.max(4 * arena.symbols.function_count());
    match is_large.then(|| stacks.halfway()).flatten() {
        Some(middle) => in_two_parts(arena, self_cost, first, middle),
        None => part(arena, self_cost, first, None),
    }
}

fn in_two_parts(arena: &Arena, self_cost: &[i64], first: Option<StackId>, middle: StackId) -> Vec<Tally> {
    let walk = |start, end| part(arena, self_cost, start, end);
    let (mut tallies, later) = rayon::join(|| walk(first, Some(middle)), || walk(Some(middle), None));
    for (tally, later) in tallies.iter_mut().zip(later) {
        tally.self_cost += later.self_cost;
        tally.total += later.total;
    }
    tallies
}

/// The part of the walk from where it enters `start` up to where it enters `end`.
fn part(arena: &Arena, self_cost: &[i64], start: Option<StackId>, end: Option<StackId>) -> Vec<Tally> {
    let mut tallies = vec![Tally::default(); arena.symbols.function_count()];
    let mut walked = 0i64;
    let callers = |stack: Option<StackId>| arena.stacks.ancestry(stack.unwrap_or(StackId::ROOT)).skip(1);
    callers(start).for_each(|caller| tallies[arena.function(caller).index()].enter(0));
    for visit in arena.stacks.walk_from(start).take_while(|&visit| Some(visit) != end.map(Visit::Enter)) {
        let (Visit::Enter(stack) | Visit::Leave(stack)) = visit;
        let tally = &mut tallies[arena.function(stack).index()];
        if visit == Visit::Enter(stack) {
            tally.enter(walked);
            tally.self_cost += self_cost[stack.index()];
            walked += self_cost[stack.index()];
        } else {
            tally.leave(walked);
        }
    }
    callers(end).for_each(|caller| tallies[arena.function(caller).index()].leave(walked));
    tallies
}

impl Tally {
    fn enter(&mut self, walked: i64) {
        self.total = self.total.wrapping_sub(if self.active == 0 { walked } else { 0 });
        self.active += 1;
    }

    fn leave(&mut self, walked: i64) {
        self.active -= 1;
        self.total = self.total.wrapping_add(if self.active == 0 { walked } else { 0 });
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
            let tallies = in_two_parts(&arena, &self_cost, Some(StackId::at(1)), middle);
            let costs = Vec::from_iter(tallies.iter().map(|tally| (tally.self_cost, tally.total)));
            assert_eq!(costs, [(2, 31), (20, 23), (9, 9)]);
        }
    }
}
