//! How the cost of each function divides among its callees, or among its callers.

use std::cmp::Reverse;
use std::collections::VecDeque;
use std::ops::Range;

use foldhash::HashMap;
use itertools::Itertools;

use crate::model::{Call, Direction, FunctionId, MetricId, Profile, StackId};

/// An edge of the call graph, followed in one direction.
#[derive(Clone, Copy, Debug)]
pub struct Branch {
    pub from: FunctionId,
    pub to: FunctionId,
    /// The cost of the calls. On a cycle, which counts nested calls again, it is at most that of either end.
    pub cost: i64,
    /// How much goes this way, in proportion to the other branches and the self cost of `from`. It counts nested calls
    /// again, as the time spent on a cycle does. It is 0 for a call of itself.
    pub share: i64,
}

/// A call graph in one metric and one direction. Its cost need not agree with each other.
#[derive(Debug)]
pub struct Flows {
    /// The self cost of each function.
    pub self_cost: Vec<i64>,
    /// The inclusive cost of each function.
    pub totals: Vec<i64>,
    /// The strongly connected component of each function.
    pub cycles: Vec<usize>,
    /// What the shares of each function are parts of: its total, unless they add up to more.
    pub capacities: Vec<i128>,
    /// By function, largest share first.
    pub branches: Vec<Branch>,
    ranges: Vec<Range<usize>>,
    shares_on_cycles: HashMap<(FunctionId, FunctionId), i64>,
}

impl Flows {
    pub fn new(profile: &Profile, metric: MetricId, direction: Direction) -> Flows {
        let self_cost = self_costs(profile, metric);
        let totals = inclusive_costs(profile, metric, &self_cost);
        let cycles = profile.graph.components(self_cost.len());
        let shares = call_costs(profile, metric, &self_cost, &cycles);
        let branch = |(call, share): (&Call, i64)| {
            let (from, to) = match direction {
                Direction::TopDown => (call.caller, call.callee),
                Direction::BottomUp => (call.callee, call.caller),
            };
            let mut cost = call.cost(metric);
            if cycles[from.index()] == cycles[to.index()] {
                cost = cost.min(totals[from.index()].min(totals[to.index()]).max(0));
            }
            Branch { from, to, cost, share: if from == to { 0 } else { share } }
        };
        let mut branches: Vec<Branch> = profile.graph.calls().iter().zip(shares).map(branch).collect();
        branches.sort_unstable_by_key(|branch| (branch.from, Reverse(branch.share), branch.to));

        let mut capacities = Vec::new();
        let mut ranges = Vec::<Range<usize>>::new();
        for function in profile.symbols.functions() {
            let start = ranges.last().map_or(0, |range| range.end);
            let count = branches[start..].iter().take_while(|branch| branch.from == function).count();
            let kept = if direction == Direction::TopDown { self_cost[function.index()].max(0) } else { 0 };
            let shares: i128 = branches[start..][..count].iter().map(|branch| i128::from(branch.share)).sum();
            capacities.push((shares + i128::from(kept)).max(totals[function.index()].into()));
            ranges.push(start..start + count);
        }
        let on_cycles = branches.iter().filter(|branch| is_on_cycle(branch, &cycles));
        let shares_on_cycles = on_cycles.map(|branch| ((branch.from, branch.to), branch.share)).collect();
        Flows { self_cost, totals, cycles, capacities, branches, ranges, shares_on_cycles }
    }

    /// Where the branches of a function are in [`Flows::branches`].
    pub fn range(&self, function: FunctionId) -> Range<usize> {
        self.ranges[function.index()].clone()
    }

    /// The share of a branch between two functions of one cycle, or 0 if there is none.
    pub fn share_on_cycle(&self, from: FunctionId, to: FunctionId) -> i64 {
        self.shares_on_cycles.get(&(from, to)).copied().unwrap_or(0)
    }

    pub fn is_on_cycle(&self, branch: &Branch) -> bool {
        is_on_cycle(branch, &self.cycles)
    }
}

fn is_on_cycle(branch: &Branch, cycles: &[usize]) -> bool {
    cycles[branch.from.index()] == cycles[branch.to.index()]
}

/// The cost of each call. gprof gives none for the calls within a cycle. There, each member is taken to get what it
/// spends, beyond what comes from outside, along the shortest way from where the cycle is entered.
fn call_costs(profile: &Profile, metric: MetricId, self_cost: &[i64], cycles: &[usize]) -> Vec<i64> {
    let calls = profile.graph.calls();
    let mut costs: Vec<i64> = calls.iter().map(|call| call.cost(metric).max(0)).collect();
    let is_inner = |call: &Call| cycles[call.caller.index()] == cycles[call.callee.index()];
    let mut has_costs = vec![false; cycles.len()];
    let mut is_reached = has_costs.clone();
    let mut needs = self_cost.to_vec();
    for (call, &cost) in calls.iter().zip(&costs).filter(|(_, cost)| **cost > 0) {
        let (caller, callee) = (call.caller.index(), call.callee.index());
        has_costs[cycles[caller]] |= is_inner(call);
        is_reached[callee] = true;
        needs[caller] = needs[caller].saturating_add(cost);
        needs[callee] = needs[callee].saturating_sub(cost);
    }
    let blank = calls.iter().positions(|call| is_inner(call) && !has_costs[cycles[call.caller.index()]]);
    let blank_from = blank.into_group_map_by(|&at| calls[at].caller.index());
    let mut pending: VecDeque<usize> =
        blank_from.keys().copied().filter(|&at| is_reached[at]).sorted().collect();
    let mut ways = Vec::new();
    while let Some(caller) = pending.pop_front() {
        for &at in blank_from.get(&caller).into_iter().flatten() {
            if !std::mem::replace(&mut is_reached[calls[at].callee.index()], true) {
                pending.push_back(calls[at].callee.index());
                ways.push(at);
            }
        }
    }
    for at in ways.into_iter().rev() {
        costs[at] = needs[calls[at].callee.index()].max(0);
        needs[calls[at].caller.index()] = needs[calls[at].caller.index()].saturating_add(costs[at]);
    }
    costs
}

fn self_costs(profile: &Profile, metric: MetricId) -> Vec<i64> {
    let mut self_cost = vec![0; profile.symbols.function_count()];
    for (&stack, &cost) in profile.samples.stacks().iter().zip(profile.samples.values(metric)) {
        if stack != StackId::ROOT {
            self_cost[profile.symbols.function_of(profile.stacks.frame(stack)).index()] += cost;
        }
    }
    self_cost
}

/// What the file states, or else a function's self cost and its calls of others.
fn inclusive_costs(profile: &Profile, metric: MetricId, self_cost: &[i64]) -> Vec<i64> {
    let mut totals = self_cost.to_vec();
    for call in profile.graph.calls().iter().filter(|call| call.caller != call.callee) {
        let total = &mut totals[call.caller.index()];
        *total = total.saturating_add(call.cost(metric));
    }
    for (function, &stated) in &profile.metric(metric).stated_totals {
        totals[function.index()] = stated;
    }
    totals
}
