//! The plainest model of a profile: a list of stacks, each a list of names. Nothing here is shared with the product.

use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::sample::subsequence;

use super::*;

/// Few names, so that recursion and shared prefixes are common. The last is a library's.
pub const NAMES: [&str; 6] = ["a", "b", "c", "d", "e", "std::f"];
const MODULES: [&str; 6] = ["m1", "m1", "m2", "m2", "", "m1"];

#[derive(Clone, Debug)]
pub struct Frame {
    pub name: &'static str,
    module: &'static str,
    line: u32,
}

pub type Samples = Vec<(Vec<Frame>, i64)>;
/// Costs by path of names.
pub type Paths = BTreeMap<Vec<String>, i64>;

pub fn samples() -> impl Strategy<Value = Samples> {
    let frame = |(at, line): (usize, u32)| Frame { name: NAMES[at], module: MODULES[at], line };
    let frame = (0..NAMES.len(), 0..3u32).prop_map(frame);
    prop::collection::vec((prop::collection::vec(frame, 0..8), 1..100i64), 1..12)
}

pub fn transforms() -> impl Strategy<Value = Vec<Transform>> {
    let any_of = |names: &[&'static str]| subsequence(names.to_vec(), 0..=2).prop_map(Pattern::names);
    let names = || any_of(&["a", "b", "c", "d", "std::f", "m1"]);
    let transform = prop_oneof![
        names().prop_map(Transform::Focus),
        names().prop_map(Transform::Ignore),
        names().prop_map(Transform::Hide),
        Just(Transform::Show(pattern("[a-d]|m"))),
        names().prop_map(Transform::Show),
        names().prop_map(Transform::ShowFrom),
        any_of(&["m1", "m2"]).prop_map(Transform::CollapseModule),
        Just(Transform::CollapseRecursion),
        Just(Transform::MyCode(Arc::default())),
    ];
    prop::collection::vec(transform, 0..4)
}

pub fn build(samples: &Samples) -> Arc<Profile> {
    profile_with(&[], |builder| {
        for (frames, cost) in samples {
            let info =
                |&Frame { name, module, line }| FrameInfo { name, module, line, ..frame_info("/x.c:0") };
            add_cost(builder, frames.iter().map(info), *cost);
        }
    })
}

/// The stacks that the query leaves, as names.
pub fn answer(samples: &Samples, query: &Query) -> Paths {
    let apply_all = |stack: &Vec<Frame>| query.transforms.iter().try_fold(stack.clone(), apply);
    sum(samples.iter().filter_map(|(stack, cost)| Some((group(&apply_all(stack)?, query.grouping), *cost))))
}

fn apply(mut stack: Vec<Frame>, transform: &Transform) -> Option<Vec<Frame>> {
    let matches = |frame: &Frame| transform.pattern().is_some_and(|pattern| pattern.matches(frame.name));
    match transform {
        Transform::Focus(_) => stack.iter().any(matches).then_some(())?,
        Transform::Ignore(_) => (!stack.iter().any(matches)).then_some(())?,
        Transform::Hide(_) => stack.retain(|frame| !matches(frame)),
        Transform::Show(_) => stack.retain(matches),
        Transform::MyCode(_) => stack.retain(|frame| frame.name != "std::f"),
        Transform::ShowFrom(_) => stack = stack.split_off(stack.iter().position(matches)?),
        Transform::CollapseRecursion => {
            for frame in std::mem::take(&mut stack) {
                stack.truncate(stack.iter().position(|outer| outer.name == frame.name).unwrap_or(usize::MAX));
                stack.push(frame);
            }
        }
        Transform::CollapseModule(pattern) => {
            for frame in stack.iter_mut().filter(|frame| pattern.matches(frame.module)) {
                frame.name = frame.module;
                frame.line = 0;
            }
            stack.dedup_by(|a, b| a.name == b.name && pattern.matches(a.module));
        }
    }
    Some(stack)
}

fn group(stack: &[Frame], grouping: Grouping) -> Vec<String> {
    let name = |frame: &Frame| match grouping {
        Grouping::Line if frame.line > 0 => format!("{} (x.c:{})", frame.name, frame.line),
        Grouping::Function | Grouping::Line => frame.name.into(),
        Grouping::File if frame.name == frame.module => "(unknown file)".into(),
        Grouping::File => "x.c".into(),
        Grouping::Module if frame.module.is_empty() => "(unknown module)".into(),
        Grouping::Package if frame.name == "std::f" => "std".into(),
        Grouping::Package if frame.module.is_empty() => "(no package)".into(),
        Grouping::Module | Grouping::Package => frame.module.into(),
    };
    let mut names: Vec<String> = stack.iter().map(name).collect();
    if matches!(grouping, Grouping::File | Grouping::Module | Grouping::Package) {
        names.dedup();
    }
    names
}

pub fn sum(costs: impl IntoIterator<Item = (Vec<String>, i64)>) -> Paths {
    let mut sums = Paths::new();
    costs.into_iter().for_each(|(path, cost)| *sums.entry(path).or_default() += cost);
    sums
}

/// The stacks as a tree in this direction reads them.
pub fn directed(stacks: &Paths, direction: Direction) -> Paths {
    let turn = |stack: &Vec<String>| match direction {
        Direction::TopDown => stack.clone(),
        Direction::BottomUp => stack.iter().rev().cloned().collect(),
    };
    sum(stacks.iter().map(|(stack, &cost)| (turn(stack), cost)))
}

/// The total of every node of the tree of these paths.
pub fn totals(paths: &Paths) -> Paths {
    sum(paths.iter().flat_map(|(path, &cost)| (1..=path.len()).map(move |end| (path[..end].to_vec(), cost))))
}

/// The cost of the stacks that pass `test`.
pub fn cost_of(stacks: &Paths, test: impl Fn(&[String]) -> bool) -> i64 {
    stacks.iter().filter(|(stack, _)| test(stack)).map(|(_, cost)| cost).sum()
}
