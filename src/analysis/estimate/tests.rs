use std::collections::HashSet;

use proptest::prelude::*;

use super::*;
use crate::model::{Builder, FrameInfo, Shape, Unit};

const METRIC: MetricId = MetricId::at(0);

/// Functions as name, self cost and total; calls as caller, callee and cost.
fn graph(functions: &[(&str, i64, i64)], calls: &[(&str, &str, i64)]) -> Profile {
    let mut builder = Builder::default();
    builder.metric("cost", Unit::Count);
    let function = |builder: &mut Builder, name| {
        let frame = builder.frame(FrameInfo::named(name));
        (builder.symbols().function_of(frame), builder.stack([frame]))
    };
    for &(name, self_cost, total) in functions {
        let (function, stack) = function(&mut builder, name);
        builder.cost(stack, METRIC, self_cost);
        builder.state_total(function, METRIC, total);
    }
    for &(caller, callee, cost) in calls {
        let [caller, callee] = [caller, callee].map(|name| function(&mut builder, name).0);
        builder.call(caller, callee, None, &[cost]);
    }
    builder.set_shape(Shape::Estimated);
    builder.finish("test").unwrap()
}

fn folded(profile: &Profile, stacks: &Stacks, costs: impl Iterator<Item = (StackId, i64)>) -> Vec<String> {
    let line = |(stack, cost)| {
        let mut names: Vec<&str> =
            stacks.frames(stack).map(|frame| profile.symbols.frame(frame).name).collect();
        names.reverse();
        format!("{} {cost}", names.join(";"))
    };
    let mut lines: Vec<String> = costs.map(line).collect();
    lines.sort();
    lines
}

fn tree(profile: &Profile, budget: usize) -> Vec<String> {
    let (stacks, samples) = stacks_within(profile, METRIC, budget, &Progress::default()).unwrap();
    folded(profile, &stacks, samples.stacks().iter().copied().zip(samples.values(METRIC).iter().copied()))
}

fn around(profile: &Profile, function: usize, direction: Direction) -> Vec<String> {
    let (stacks, costs) = neighbours(profile, METRIC, FunctionId::at(function), direction);
    assert_eq!(costs[0], costs[1]);
    folded(profile, &stacks, stacks.ids().map(|stack| (stack, costs[stack.index()])))
}

fn diamond() -> Profile {
    graph(
        &[("main", 0, 120), ("a", 0, 90), ("b", 0, 30), ("c", 40, 120), ("d", 80, 80)],
        &[("main", "a", 90), ("main", "b", 30), ("a", "c", 90), ("b", "c", 30), ("c", "d", 80)],
    )
}

/// `a` and `b` call each other many levels deep, and `b` calls itself.
fn recursive() -> Profile {
    graph(
        &[("main", 0, 100), ("a", 10, 100), ("b", 20, 95), ("x", 30, 30), ("y", 40, 40)],
        &[
            ("main", "a", 100),
            ("a", "b", 700),
            ("b", "a", 600),
            ("b", "b", 500),
            ("a", "x", 30),
            ("b", "y", 40),
        ],
    )
}

#[test]
fn a_shared_callee_is_divided_in_proportion() {
    assert_eq!(tree(&diamond(), 99), ["main;a;c 30", "main;a;c;d 60", "main;b;c 10", "main;b;c;d 20"]);
}

#[test]
fn past_the_budget_a_cost_goes_to_the_heaviest_place() {
    assert_eq!(tree(&diamond(), 2), ["main;a;c 40", "main;a;c;d 80"]);
}

#[test]
fn a_cycle_is_cut_and_keeps_what_leaves_it() {
    assert_eq!(tree(&recursive(), 99), ["main;a 10", "main;a;b 20", "main;a;b;y 40", "main;a;x 30"]);
}

#[test]
fn a_function_may_be_both_called_and_a_root() {
    let profile = graph(&[("main", 0, 10), ("clone", 100, 100)], &[("main", "clone", 10)]);
    assert_eq!(tree(&profile, 99), ["clone 90", "main;clone 10"]);
}

#[test]
fn edges_that_cost_nothing_still_give_callers() {
    let profile = graph(&[("g", 5, 5), ("f", 0, 0), ("main", 0, 0)], &[("main", "f", 0), ("f", "g", 0)]);
    assert_eq!(tree(&profile, 99), ["main;f;g 5"]);
}

#[test]
fn the_first_neighbours_are_the_edges() {
    let callers = ["d 80", "d;c 80", "d;c;a 60", "d;c;a;main 60", "d;c;b 20", "d;c;b;main 20"];
    assert_eq!(around(&diamond(), 4, Direction::BottomUp), callers);
    assert_eq!(
        around(&recursive(), 2, Direction::TopDown),
        ["b 95", "b;a 95", "b;a;x 30", "b;b 95", "b;y 40"]
    );
}

#[test]
fn a_ring_of_30000_functions_is_one_path() {
    let names: Vec<String> = (0..30_000).map(|at| at.to_string()).collect();
    let functions: Vec<_> = names.iter().map(|name| (&**name, 1, 30_000)).collect();
    let calls: Vec<_> =
        names.iter().zip(names.iter().cycle().skip(1)).map(|(a, b)| (&**a, &**b, 30_000)).collect();
    let (stacks, samples) =
        stacks_within(&graph(&functions, &calls), METRIC, 1000, &Progress::default()).unwrap();
    assert_eq!((stacks.depth(), samples.values(METRIC).iter().sum()), (30_000, 30_000i64));
}

const NAMES: [&str; 8] = ["a", "b", "c", "d", "e", "f", "g", "h"];

/// CostPair that need not agree at all.
fn any_graph() -> impl Strategy<Value = Profile> {
    let cost = || prop_oneof![Just(0), -20..200i64, 0..1i64 << 57];
    let functions = prop::collection::vec((cost(), cost()), NAMES.len());
    let calls = prop::collection::vec((0..NAMES.len(), 0..NAMES.len(), cost()), 0..30);
    (functions, calls).prop_map(|(functions, calls)| {
        let functions: Vec<_> =
            NAMES.iter().zip(functions).map(|(&name, (self_cost, total))| (name, self_cost, total)).collect();
        let calls: Vec<_> =
            calls.into_iter().map(|(from, to, cost)| (NAMES[from], NAMES[to], cost)).collect();
        graph(&functions, &calls)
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
            prop_assert_eq!(HashSet::<_>::from_iter(&path).len(), path.len());
            prop_assert!(path.windows(2).all(|pair| profile.graph.call(pair[1], pair[0]).is_some()));
        }
        prop_assert_eq!(sums, std::array::from_fn(self_cost));
    }

    #[test]
    fn no_neighbour_costs_more_than_its_parent(profile in any_graph(), at in 0..NAMES.len()) {
        for direction in [Direction::TopDown, Direction::BottomUp] {
            let (stacks, costs) = neighbours(&profile, METRIC, FunctionId::at(at), direction);
            prop_assert_eq!((costs.len(), stacks.children(StackId::ROOT).count()), (stacks.count(), 1));
            prop_assert!(stacks.ids().all(|stack| costs[stack.index()] <= costs[stacks.parent(stack).index()].max(0)));
        }
    }
}
