//! Brings the totals of an estimated tree close to those that the call graph states.
//!
//! A tree cannot follow a cycle for ever, so the functions on it come out too small or too large. The fit moves each
//! function's self cost between its nodes: towards those below functions whose totals fall short, and away from the others.

use super::expansion::Node;
use super::flows::Flows;
use crate::model::{Bound, Profile, Stacks, Visit};

const ROUNDS: usize = 40;
/// A total is close enough if the logarithm of its ratio to the stated one is within this.
const TOLERANCE: f64 = 0.01;
/// The most that the logarithm of a cost changes in one round.
const MAX_STEP: f64 = 1.5;

/// `costs` are the self costs of the nodes, which need not add up to those of their functions yet.
pub fn fit(profile: &Profile, flows: &Flows, stacks: &Stacks, nodes: &[Node], costs: &mut [i64]) {
    let function = |node: usize| nodes[node].function.index();
    let outermost = outermost_calls(stacks, nodes, flows.totals.len());
    let mut current: Vec<f64> = costs.iter().map(|&cost| cost.max(0) as f64).collect();
    let mut least_error = f64::INFINITY;
    for _ in 0..ROUNDS {
        let mut sums = vec![0.0; flows.totals.len()];
        (1..nodes.len()).for_each(|node| sums[function(node)] += current[node]);
        for node in (1..nodes.len()).filter(|&node| sums[function(node)] > 0.0) {
            current[node] *= flows.self_cost[function(node)] as f64 / sums[function(node)];
        }

        let mut below = current.clone();
        let mut totals = vec![0.0; flows.totals.len()];
        for stack in stacks.ids().rev() {
            let node = stack.index();
            below[stacks.parent(stack).index()] += below[node];
            totals[function(node)] += if outermost[node] { below[node] } else { 0.0 };
        }
        let shortfalls: Vec<f64> = profile
            .symbols
            .functions()
            .map(|id| {
                let (stated, total) = (flows.totals[id.index()] as f64, totals[id.index()]);
                let shortfall = if stated > 0.0 && total > 0.0 { (stated / total).ln() } else { 0.0 };
                match profile.bounded_totals.get(&id) {
                    _ if shortfall.abs() < TOLERANCE => 0.0,
                    // Below its upper bound, a total may be right. It is still drawn towards half of that.
                    Some(Bound::Upper) if shortfall > 0.0 => (shortfall - 0.4).max(0.0),
                    Some(Bound::Lower) => shortfall.max(0.0),
                    _ => shortfall,
                }
            })
            .collect();

        // A graph's figures may contradict each other, and then no round is perfect.
        let error: f64 =
            shortfalls.iter().zip(&flows.totals).map(|(off, &total)| off * off * total as f64).sum();
        if error < least_error {
            least_error = error;
            costs.iter_mut().zip(&current).for_each(|(cost, &fitted)| *cost = fitted as i64);
        }
        if error == 0.0 {
            break;
        }

        // Each node follows the functions above it that are off, and most of all those that are furthest off.
        let mut pulls = vec![(0.0, 0.0); nodes.len()];
        for stack in stacks.ids() {
            let node = stack.index();
            let shortfall = if outermost[node] { shortfalls[function(node)] } else { 0.0 };
            let (sum, weight) = pulls[stacks.parent(stack).index()];
            pulls[node] = (sum + shortfall * shortfall.abs(), weight + shortfall.abs());
            current[node] *=
                (pulls[node].0 / f64::max(pulls[node].1, TOLERANCE)).clamp(-MAX_STEP, MAX_STEP).exp();
        }
    }
}

/// For each node, whether no caller of it has the same function.
fn outermost_calls(stacks: &Stacks, nodes: &[Node], functions: usize) -> Vec<bool> {
    let mut outermost = vec![false; nodes.len()];
    let mut is_active = vec![false; functions];
    for visit in stacks.walk() {
        match visit {
            Visit::Enter(stack) => {
                outermost[stack.index()] =
                    !std::mem::replace(&mut is_active[nodes[stack.index()].function.index()], true)
            }
            Visit::Leave(stack) => {
                is_active[nodes[stack.index()].function.index()] &= !outermost[stack.index()]
            }
        }
    }
    outermost
}
