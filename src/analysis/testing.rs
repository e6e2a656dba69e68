//! Profiles and queries written as text, for tests.
//!
//! A frame is `name`, then any of `@module` and `/file:line`: `main@app/main.c:3;work@app 12` is a stack that costs 12.

use std::sync::Arc;

use super::{Baseline, Pattern, Query, Selection, Transform};
use crate::model::*;

pub fn frame_info(text: &str) -> FrameInfo<'_> {
    let (text, location) = text.split_once('/').unwrap_or((text, ":0"));
    let (name, module) = text.split_once('@').unwrap_or((text, ""));
    let (file, line) = location.split_once(':').unwrap();
    match name {
        "..." => FrameInfo::PRUNED,
        "(lost)" => FrameInfo::LOST,
        _ => FrameInfo { module, file, line: line.parse().unwrap(), ..FrameInfo::named(name) },
    }
}

/// Adds the stack of `outer;inner COST`, and returns it with its cost.
pub fn stack(builder: &mut Builder, line: &str) -> (StackId, i64) {
    let (frames, cost) = line.rsplit_once(' ').unwrap();
    let texts = frames.split(';').filter(|text| !text.is_empty());
    let frames: Vec<_> = texts.map(|text| builder.frame(frame_info(text))).collect();
    (builder.stack(frames), cost.parse().unwrap())
}

/// Gives the stack of these frames a cost in the first metric.
pub fn add_cost<'a>(builder: &mut Builder, infos: impl IntoIterator<Item = FrameInfo<'a>>, cost: i64) {
    let frames: Vec<_> = infos.into_iter().map(|info| builder.frame(info)).collect();
    let stack = builder.stack(frames);
    builder.cost(stack, MetricId::default(), cost);
}

fn add_stacks(builder: &mut Builder, metric: MetricId, lines: &[&str]) {
    for line in lines {
        let (stack, cost) = stack(builder, line);
        builder.cost(stack, metric, cost);
    }
}

/// A profile of these stacks in the metric `cost`. `adjust` may add to it before it is finished.
pub fn profile_with(lines: &[&str], adjust: impl FnOnce(&mut Builder)) -> Arc<Profile> {
    let mut builder = Builder::default();
    let metric = builder.metric("cost", Unit::Count);
    add_stacks(&mut builder, metric, lines);
    adjust(&mut builder);
    Arc::new(builder.finish("test").unwrap())
}

pub fn profile(lines: &[&str]) -> Arc<Profile> {
    profile_with(lines, |_| {})
}

/// A flat table or the functions of a call graph, as frame, self cost and total.
pub fn state(builder: &mut Builder, shape: Shape, rows: &[(&str, i64, i64)]) {
    let metric = builder.metric("cost", Unit::Count);
    builder.set_shape(shape);
    for &(text, self_cost, total) in rows {
        let frame = builder.frame(frame_info(text));
        let stack = builder.stack([frame]);
        builder.cost(stack, metric, self_cost);
        builder.state_total(builder.symbols().function_of(frame), metric, total);
    }
}

pub fn flat_table(rows: &[(&str, i64, i64)]) -> Arc<Profile> {
    profile_with(&[], |builder| state(builder, Shape::Flat, rows))
}

/// `main` calls `left` and `right`, which spend 30 and 10 in `leaf`.
pub fn call_graph() -> Arc<Profile> {
    profile_with(&[], |builder| {
        let rows = [("main", 1, 46), ("left", 2, 32), ("right", 3, 13), ("leaf", 40, 40)];
        state(builder, Shape::Estimated, &rows);
        for (caller, callee, cost) in [(0, 1, 32), (0, 2, 13), (1, 3, 30), (2, 3, 10)] {
            let [caller, callee] = [caller, callee].map(crate::model::FunctionId::at);
            builder.call(caller, callee, Some(1), &[cost]);
        }
    })
}

/// Snapshots numbered 0, 10, 20 and so on, as heap bytes and stacks. One with no stacks has no tree.
pub fn heap(snapshots: &[(i64, &[&str])], peak: Option<u64>) -> Arc<Profile> {
    let mut builder = Builder::default();
    let metric = builder.metric("heap", Unit::Bytes);
    builder.metric_mut(metric).scope = Scope::Snapshot;
    builder.set_default_direction(Direction::BottomUp);
    builder.timeline(TimeUnit::Bytes).peak = peak;
    for (number, &(heap, lines)) in (0..).step_by(10).zip(snapshots) {
        builder.snapshot(TimeUnit::Bytes, Snapshot { number, heap, ..Snapshot::default() });
        if !lines.is_empty() {
            builder.begin_snapshot_tree();
        }
        add_stacks(&mut builder, metric, lines);
    }
    Arc::new(builder.finish("test").unwrap())
}

/// Samples as thread, second and stack.
pub fn timed(samples: &[(&str, i64, &str)]) -> Arc<Profile> {
    profile_with(&[], |builder| {
        for &(thread, second, line) in samples {
            let (stack, cost) = stack(builder, line);
            let thread = builder.thread(thread);
            let row = builder.sample(stack, thread, Some(second * 1_000_000_000));
            builder.add(row, Default::default(), cost);
        }
    })
}

pub fn pattern(source: &str) -> Pattern {
    Pattern::parse(source).unwrap()
}

pub fn filtered(profile: &Profile, transforms: impl Into<Vec<Transform>>) -> Query {
    Query { transforms: transforms.into(), ..Query::new(profile) }
}

/// The query that sets `new` against `old`, as another file.
pub fn against(new: &Profile, old: &Arc<Profile>) -> Query {
    let origins = vec![Origin::File("old".into())];
    let snapshot = Query::new(old).selection.snapshot;
    let baseline = Baseline {
        profile: Arc::clone(old),
        origins,
        selection: Selection { snapshot, ..Selection::default() },
        normalize: false,
    };
    Query { baseline: Some(baseline), ..Query::new(new) }
}
