//! Where in a tree some functions are.

use std::cmp::Reverse;
use std::hash::BuildHasher;

use foldhash::HashMap;
use foldhash::quality::FixedState;

use itertools::Itertools;

use super::{Costs, NodeId, Tree};
use crate::model::{Direction, FunctionId, StackId};
use crate::work::{Cancelled, Progress};

/// The occurrences of some functions in one direction, found without opening the tree.
#[derive(Debug, Default)]
pub struct Occurrences {
    /// By function id.
    matched: Vec<bool>,
    /// The chosen function's heaviest occurrence, then all others by weight. Top-down, each is the stack
    /// of its node. Bottom-up, it is any one of its stacks, to be followed outwards to the first match.
    stacks: Vec<StackId>,
    /// The function that ends the first occurrence.
    chosen: FunctionId,
    /// The cost of the stacks that have any of the functions, each counted once.
    pub cost: i64,
}

impl Occurrences {
    pub fn find(
        costs: &Costs,
        direction: Direction,
        chosen: FunctionId,
        others: &[FunctionId],
        progress: &Progress,
    ) -> Result<Occurrences, Cancelled> {
        let arena = &costs.arena;
        let mut matched = vec![false; costs.symbols().function_count()];
        others.iter().chain([&chosen]).for_each(|function| matched[function.index()] = true);
        let column = &costs.columns[0];
        let is_match = |stack| matched[arena.function(stack).index()];
        let cost = column.settle(arena.cost_through(&column.self_cost, is_match));
        progress.check()?;

        let weigh = if direction == Direction::TopDown { top_down } else { bottom_up };
        let find = |test: &dyn Fn(FunctionId) -> bool| {
            let mut weighed = weigh(costs, test);
            weighed.sort_unstable_by_key(|&(weight, stack)| (Reverse(weight), stack));
            weighed.into_iter().map(|(_, stack)| stack).collect::<Vec<_>>()
        };
        let mut stacks = find(&|function| matched[function.index()]);
        progress.check()?;
        if others.iter().any(|&other| other != chosen)
            && let Some(&first) = find(&|function| function == chosen).first()
        {
            // Bottom-up, a stack stands for its innermost match, which may be another function's occurrence.
            let innermost = arena.functions(first).find(|function| matched[function.index()]);
            stacks.retain(|&stack| stack != first || innermost != Some(chosen));
            stacks.insert(0, first);
        }
        Ok(Occurrences { matched, stacks, chosen, cost })
    }

    pub fn count(&self) -> usize {
        self.stacks.len()
    }

    pub fn matches(&self, function: FunctionId) -> bool {
        self.matched.get(function.index()) == Some(&true)
    }

    /// The functions that match.
    pub fn functions(&self) -> impl Iterator<Item = FunctionId> {
        self.matched.iter().positions(|&matches| matches).map(FunctionId::at)
    }

    /// The node of occurrence `index`, in the tree of the costs and the direction that the occurrences were found for.
    pub fn node(&self, tree: &Tree, index: usize) -> Option<NodeId> {
        let mut functions: Vec<_> = tree.costs().arena.functions(*self.stacks.get(index)?).collect();
        match tree.direction() {
            Direction::TopDown => functions.reverse(),
            Direction::BottomUp => {
                let chosen = functions.iter().position(|&function| index == 0 && function == self.chosen);
                let innermost = || functions.iter().position(|&function| self.matches(function));
                functions.truncate(chosen.or_else(innermost)? + 1);
            }
        }
        let path: Vec<u64> = functions.into_iter().map(|function| tree.symbols().key(function)).collect();
        Some(tree.follow(&path)).filter(|&node| node != NodeId::ROOT)
    }
}

/// A node's own weight, on both sides of a comparison.
fn weight(costs: &Costs, stack: StackId) -> i64 {
    costs.sides().iter().fold(0, |sum, column| sum.saturating_add(column.self_cost[stack.index()]))
}

/// Every matching node, but only the first of a run of direct recursion.
fn top_down(costs: &Costs, test: &dyn Fn(FunctionId) -> bool) -> Vec<(i64, StackId)> {
    let arena = &costs.arena;
    let mut found = Vec::new();
    let mut totals = vec![0i64; arena.stacks.count()];
    for stack in arena.stacks.ids().rev() {
        let parent = arena.stacks.parent(stack);
        let function = arena.function(stack);
        let total = totals[stack.index()].saturating_add(weight(costs, stack));
        totals[parent.index()] = totals[parent.index()].saturating_add(total);
        if total != 0 && test(function) && (parent == StackId::ROOT || arena.function(parent) != function) {
            found.push((total.saturating_abs(), stack));
        }
    }
    found
}

/// Two stacks belong to one occurrence if they agree from their innermost frame to their innermost match.
/// A hash of those frames groups them in one pass.
fn bottom_up(costs: &Costs, test: &dyn Fn(FunctionId) -> bool) -> Vec<(i64, StackId)> {
    const NO_MATCH: u64 = 0;
    let arena = &costs.arena;
    let hasher = FixedState::default();
    let mut hashes = vec![NO_MATCH; arena.stacks.count()];
    let mut found = HashMap::<u64, (i64, StackId)>::default();
    for stack in arena.stacks.ids() {
        let above = hashes[arena.stacks.parent(stack).index()];
        let function = arena.function(stack);
        hashes[stack.index()] = match above {
            _ if test(function) => hasher.hash_one((NO_MATCH, function)) | 1,
            NO_MATCH => continue,
            _ => hasher.hash_one((above, function)) | 1,
        };
        if weight(costs, stack) != 0 {
            let (sum, _) = found.entry(hashes[stack.index()]).or_insert((0, stack));
            *sum = sum.saturating_add(weight(costs, stack));
        }
    }
    found.into_values().map(|(sum, stack)| (sum.saturating_abs(), stack)).collect()
}
