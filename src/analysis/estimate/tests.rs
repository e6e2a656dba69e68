use std::sync::Arc;

use itertools::Itertools;
use proptest::prelude::*;

use super::*;
use crate::analysis::testing::{profile_with, state};
use crate::model::{FrameInfo, Shape};

const METRIC: MetricId = MetricId::at(0);

/// Functions as name, self cost and total; calls as caller, callee and cost.
fn graph(functions: &[(&str, i64, i64)], calls: &[(&str, &str, i64)]) -> Arc<Profile> {
    profile_with(&[], |builder| {
        state(builder, Shape::Estimated, functions);
        for &(caller, callee, cost) in calls {
            let frames = [caller, callee].map(|name| builder.frame(FrameInfo::named(name)));
            let [caller, callee] = frames.map(|frame| builder.symbols().function_of(frame));
            builder.call(caller, callee, None, &[cost]);
        }
    })
}

fn folded(profile: &Profile, stacks: &Stacks, costs: impl Iterator<Item = (StackId, i64)>) -> Vec<String> {
    let line = |(stack, cost)| {
        let names = stacks.frames(stack).map(|frame| profile.symbols.frame(frame).name).collect_vec();
        format!("{} {cost}", names.iter().rev().join(";"))
    };
    costs.map(line).sorted().collect()
}

fn tree(profile: &Profile, budget: usize) -> Vec<String> {
    let (stacks, samples) = stacks_within(profile, METRIC, budget, &Progress::default()).unwrap();
    folded(profile, &stacks, samples.stacks().iter().copied().zip(samples.values(METRIC).iter().copied()))
}

fn around(profile: &Profile, function: usize, direction: Direction) -> Vec<String> {
    let (stacks, costs) = callers_or_callees(profile, METRIC, FunctionId::at(function), direction);
    assert_eq!(costs[0], costs[1]);
    folded(profile, &stacks, stacks.ids().map(|stack| (stack, costs[stack.index()])))
}

fn diamond() -> Arc<Profile> {
    let functions = [("main", 0, 120), ("a", 0, 90), ("b", 0, 30), ("c", 40, 120), ("d", 80, 80)];
    graph(&functions, &[("main", "a", 90), ("main", "b", 30), ("a", "c", 90), ("b", "c", 30), ("c", "d", 80)])
}

/// `a` and `b` call each other many levels deep, and `b` calls itself.
fn recursive() -> Arc<Profile> {
    let functions = [("main", 0, 100), ("a", 10, 100), ("b", 20, 95), ("x", 30, 30), ("y", 40, 40)];
    let cycle = [("main", "a", 100), ("a", "b", 700), ("b", "a", 600), ("b", "b", 500)];
    let exits = [("a", "x", 30), ("b", "y", 40)];
    graph(&functions, &[&cycle[..], &exits].concat())
}

#[test]
fn costs_are_shared_out_among_the_paths_of_a_graph() {
    let clone = graph(&[("main", 0, 10), ("clone", 100, 100)], &[("main", "clone", 10)]);
    let free = graph(&[("g", 5, 5), ("f", 0, 0), ("main", 0, 0)], &[("main", "f", 0), ("f", "g", 0)]);
    // A shared callee is divided in proportion.
    assert_eq!(tree(&diamond(), 99), ["main;a;c 30", "main;a;c;d 60", "main;b;c 10", "main;b;c;d 20"]);
    // Past the budget, a cost goes to the heaviest node.
    assert_eq!(tree(&diamond(), 2), ["main;a;c 40", "main;a;c;d 80"]);
    assert_eq!(tree(&clone, 99), ["clone 90", "main;clone 10"], "a function may be called and be a root");
    assert_eq!(tree(&free, 99), ["main;f;g 5"], "edges that cost nothing still give callers");
}

#[test]
fn functions_on_a_cycle_keep_their_totals() {
    let lines = tree(&recursive(), 99);
    let stacks = lines.iter().filter_map(|line| line.split_once(' '));
    for (name, stated) in [("a", 100), ("b", 95), ("x", 30), ("y", 40)] {
        let below = stacks.clone().filter(|(stack, _)| stack.split(';').contains(&name));
        let total: i64 = below.map(|(_, cost)| cost.parse::<i64>().unwrap()).sum();
        assert!(total.abs_diff(stated) <= 2, "{name} has {total} of {stated}");
    }
}

#[test]
fn the_first_callers_and_callees_are_the_edges() {
    let callers = ["d 80", "d;c 80", "d;c;a 60", "d;c;a;main 60", "d;c;b 20", "d;c;b;main 20"];
    assert_eq!(around(&diamond(), 4, Direction::BottomUp), callers);
    let callees =
        around(&recursive(), 2, Direction::TopDown).into_iter().filter(|line| line.matches(';').count() < 2);
    assert_eq!(callees.collect_vec(), ["b 95", "b;a 95", "b;b 95", "b;y 40"]);
}

#[test]
fn a_ring_of_30000_functions_is_one_path() {
    let names: Vec<String> = (0..30_000).map(|at| at.to_string()).collect();
    let functions: Vec<_> = names.iter().map(|name| (&**name, 1, 30_000)).collect();
    let calls = names.iter().circular_tuple_windows().map(|(a, b)| (&**a, &**b, 30_000)).collect_vec();
    let (stacks, samples) =
        stacks_within(&graph(&functions, &calls), METRIC, 1000, &Progress::default()).unwrap();
    assert_eq!((stacks.depth(), samples.values(METRIC).iter().sum()), (30_000, 30_000i64));
}

const NAMES: [&str; 8] = ["a", "b", "c", "d", "e", "f", "g", "h"];

/// A graph whose self costs, totals and calls need not agree at all.
fn any_graph() -> impl Strategy<Value = Arc<Profile>> {
    let cost = || prop_oneof![Just(0), -20..200i64, 0..1i64 << 57];
    let functions = prop::collection::vec((cost(), cost()), NAMES.len());
    let calls = prop::collection::vec((0..NAMES.len(), 0..NAMES.len(), cost()), 0..30);
    (functions, calls).prop_map(|(functions, calls)| {
        let functions = NAMES.iter().zip(functions).map(|(&name, (own, total))| (name, own, total));
        let calls = calls.into_iter().map(|(from, to, cost)| (NAMES[from], NAMES[to], cost));
        graph(&functions.collect_vec(), &calls.collect_vec())
    })
}

proptest! {
    #[test]
    fn every_self_cost_is_conserved_on_paths_of_real_calls(profile in any_graph(), budget in 0..60usize) {
        let (stacks, samples) = stacks_within(&profile, METRIC, budget, &Progress::default()).unwrap();
        let function = |stack| profile.symbols.function_of(stacks.frame(stack));
        let self_cost = |at| profile.samples.value(METRIC, at);
        let mut sums = [0; NAMES.len()];
        for (&stack, &cost) in samples.stacks().iter().zip(samples.values(METRIC)) {
            sums[function(stack).index()] += cost;
            prop_assert_eq!(cost.signum(), self_cost(function(stack).index()).signum());
            let path: Vec<FunctionId> = stacks.ancestry(stack).map(function).collect();
            prop_assert!(path.iter().counts().values().all(|&times| times <= 2));
            prop_assert!(path.windows(2).all(|pair| profile.graph.call(pair[1], pair[0]).is_some()));
        }
        prop_assert_eq!(sums, std::array::from_fn(self_cost));
    }

    #[test]
    fn no_caller_or_callee_costs_more_than_its_parent(profile in any_graph(), at in 0..NAMES.len()) {
        for direction in [Direction::TopDown, Direction::BottomUp] {
            let (stacks, costs) = callers_or_callees(&profile, METRIC, FunctionId::at(at), direction);
            prop_assert_eq!((costs.len(), stacks.children(StackId::ROOT).count()), (stacks.count(), 1));
            prop_assert!(stacks.ids().all(|stack| costs[stack.index()] <= costs[stacks.parent(stack).index()].max(0)));
        }
    }
}
