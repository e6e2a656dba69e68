//! Trees from a call graph.
//!
//! A call graph does not say on whose behalf a function made its calls. These trees assume that it behaves alike for
//! all its callers: a node that has a third of its cost gets a third of each of its calls.

mod expansion;
mod fit;
mod flows;
#[cfg(test)]
mod tests;

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use self::expansion::Expansion;
use self::flows::Flows;
use crate::model::{Direction, FunctionId, LabelsId, MetricId, Profile, Samples, StackId, Stacks};
use crate::work::{Cancelled, Progress};

/// The number of paths through a graph grows exponentially. This many of the heaviest are shown.
const TREE_NODES: usize = 200_000;
const CALLER_CALLEE_NODES: usize = 10_000;
/// A function that has callers is also a root if they miss more than one part in this many of its cost. Less is
/// taken for rounding.
const NOISE: i128 = 100;

/// Whole stacks, outermost first, with their self costs in `metric`. The total and the self cost of every function
/// are those of the profile.
pub fn stacks(
    profile: &Profile,
    metric: MetricId,
    progress: &Progress,
) -> Result<(Stacks, Samples), Cancelled> {
    stacks_within(profile, metric, TREE_NODES, progress)
}

fn stacks_within(
    profile: &Profile,
    metric: MetricId,
    budget: usize,
    progress: &Progress,
) -> Result<(Stacks, Samples), Cancelled> {
    let flows = Flows::new(profile, metric, Direction::TopDown);
    let mut tree = Expansion::new(&flows, &profile.symbols, budget);
    for (function, weight) in roots(&flows) {
        let root = tree.add(StackId::ROOT, function, weight);
        tree.open(root);
    }
    progress.check()?;
    while tree.grow() {
        progress.check()?;
    }
    let (mut costs, heaviest) = place_self_costs(&flows, &mut tree);
    let (stacks, nodes) = tree.finish();
    if flows.branches.iter().any(|branch| branch.from != branch.to && flows.is_on_cycle(branch)) {
        fit::fit(profile, &flows, &stacks, &nodes, &mut costs);
    }
    // What rounding or the budget leaves of a function's cost goes to its heaviest node.
    let mut left = flows.self_cost.clone();
    for (node, cost) in nodes.iter().zip(&mut costs).skip(1) {
        *cost = (*cost).clamp(0, left[node.function.index()].max(0));
        left[node.function.index()] -= *cost;
    }
    heaviest
        .into_iter()
        .zip(left)
        .for_each(|(node, left)| costs[node.unwrap_or(StackId::ROOT).index()] += left);
    let samples = profile.samples.stacks().iter().zip(profile.samples.values(metric));
    costs[0] = samples.filter(|(stack, _)| **stack == StackId::ROOT).map(|(_, cost)| cost).sum();

    let mut samples = Samples::default();
    for (stack, &cost) in costs.iter().enumerate().filter(|(_, cost)| **cost != 0) {
        let row = samples.push(StackId::at(stack), LabelsId::NONE, None);
        // One cost in an empty row cannot overflow.
        let _ = samples.add(row, metric, cost);
    }
    Ok((stacks, samples))
}

/// The functions that run without a caller, and their cost when they do, heaviest first.
fn roots(flows: &Flows) -> Vec<(FunctionId, i64)> {
    let mut uncalled: Vec<i128> = flows.totals.iter().map(|&total| total.into()).collect();
    let mut is_entered = vec![false; uncalled.len()];
    for branch in flows.branches.iter().filter(|branch| branch.from != branch.to) {
        uncalled[branch.to.index()] -= i128::from(branch.cost.max(0));
        is_entered[flows.cycles[branch.to.index()]] |= !flows.is_on_cycle(branch);
    }
    let mut functions: Vec<usize> = (0..uncalled.len()).collect();
    functions.sort_by_key(|&at| Reverse(uncalled[at]));
    let weight = |at: usize| {
        let total = flows.totals[at];
        // A cycle that nothing enters starts at its member that is least accounted for.
        let starts_cycle = !std::mem::replace(&mut is_entered[flows.cycles[at]], true);
        let is_partly_called = uncalled[at] < total.into() && uncalled[at] * NOISE > total.into();
        let weight = if starts_cycle { total } else { is_partly_called.then_some(uncalled[at] as i64)? };
        (weight > 0).then_some((FunctionId::at(at), weight))
    };
    let mut roots: Vec<_> = functions.into_iter().filter_map(weight).collect();
    roots.sort_by_key(|&(_, weight)| Reverse(weight));
    roots
}

/// The self cost of each node, in proportion to its weight, and the heaviest node of each function. A function that
/// has a self cost and no node is given one.
fn place_self_costs(flows: &Flows, tree: &mut Expansion) -> (Vec<i64>, Vec<Option<StackId>>) {
    let mut costs = vec![0; tree.nodes.len()];
    let mut heaviest: Vec<Option<StackId>> = vec![None; flows.self_cost.len()];
    for (at, node) in tree.nodes.iter().enumerate().skip(1) {
        let function = node.function.index();
        costs[at] = node.part(flows.self_cost[function]);
        if heaviest[function].is_none_or(|known| tree.nodes[known.index()].weight < node.weight) {
            heaviest[function] = Some(StackId::at(at));
        }
    }
    let callers = heaviest_callers(flows, heaviest.iter().map(Option::is_some).collect());
    for (function, &cost) in flows.self_cost.iter().enumerate().filter(|(_, cost)| **cost != 0) {
        let chain = || std::iter::successors(Some(function), |&callee| callers[callee]);
        let unplaced: Vec<usize> = chain().take_while(|&at| heaviest[at].is_none()).collect();
        let mut node = chain().find_map(|at| heaviest[at]).unwrap_or(StackId::ROOT);
        for &at in unplaced.iter().rev() {
            node = tree.add(node, FunctionId::at(at), 0);
            heaviest[at] = Some(node);
        }
        costs.resize(tree.nodes.len(), 0);
        costs[node.index()] = costs[node.index()].max(cost.min(1));
    }
    (costs, heaviest)
}

/// A caller for each function that is not yet reached, such that following callers always ends: the heaviest edge
/// out of what is reached is taken again and again, as in Prim's algorithm.
fn heaviest_callers(flows: &Flows, mut is_reached: Vec<bool>) -> Vec<Option<usize>> {
    let edges = |from: usize| {
        let branches = &flows.branches[flows.range(FunctionId::at(from))];
        branches
            .iter()
            .map(move |branch| (branch.cost.max(branch.share), Reverse(branch.to.index()), Some(from)))
    };
    let mut callers = vec![None; is_reached.len()];
    let mut is_called = vec![false; is_reached.len()];
    flows.branches.iter().for_each(|branch| is_called[branch.to.index()] |= branch.from != branch.to);
    // Last of all, what nothing reaches becomes a root: first the functions without callers, then those on cycles.
    let as_root = |at: usize| (i64::MIN + i64::from(!is_called[at]), Reverse(at), None);
    let mut heap = BinaryHeap::new();
    for at in 0..is_reached.len() {
        match is_reached[at] {
            true => heap.extend(edges(at).filter(|&(_, Reverse(to), _)| !is_reached[to])),
            false => heap.push(as_root(at)),
        }
    }
    while let Some((_, Reverse(function), caller)) = heap.pop() {
        if !std::mem::replace(&mut is_reached[function], true) {
            callers[function] = caller;
            heap.extend(edges(function).filter(|&(_, Reverse(to), _)| !is_reached[to]));
        }
    }
    callers
}

/// The callees (top-down) or callers (bottom-up) of `function`, as an arena whose only root is `function`, with the
/// inclusive cost of each node. The first level is the edges of the graph; deeper ones are estimated.
pub fn callers_or_callees(
    profile: &Profile,
    metric: MetricId,
    function: FunctionId,
    direction: Direction,
) -> (Stacks, Vec<i64>) {
    let flows = Flows::new(profile, metric, direction);
    let mut tree = Expansion::new(&flows, &profile.symbols, CALLER_CALLEE_NODES);
    let total = flows.totals[function.index()];
    tree.nodes[0].weight = total;
    let root = tree.add(StackId::ROOT, function, total);
    for branch in &flows.branches[flows.range(function)] {
        let child = tree.add(root, branch.to, branch.cost.min(total.max(0)));
        if branch.to != function {
            tree.open(child);
        }
    }
    while tree.grow() {}
    let (stacks, nodes) = tree.finish();
    (stacks, nodes.iter().map(|node| node.weight).collect())
}
