//! Ranges of time, activity and the chart, against counting each microsecond.

use proptest::prelude::*;
use serde_json::json;

use super::*;
use crate::analysis::chart::{Chart, SpanId};
use crate::formats::testing::open;
use crate::model::Extent;

/// The stack in each microsecond, as names from `a` to `c`. The first is not empty.
fn histories() -> impl Strategy<Value = Vec<String>> {
    ("[abc]{1,3}", prop::collection::vec("[ab]?[ab]?c?", 0..30))
        .prop_map(|(first, rest)| [vec![first], rest].concat())
}

/// The calls of a history, as depth, start, end and name.
fn calls(history: &[String]) -> Vec<(usize, i64, i64, String)> {
    let mut calls = Vec::new();
    for depth in 0..3 {
        let mut now = 0;
        for run in history.chunk_by(|a, b| a.get(..=depth) == b.get(..=depth)) {
            let end = now + run.len() as i64;
            calls.extend(run[0].get(depth..=depth).map(|name| (depth, now, end, name.to_owned())));
            now = end;
        }
    }
    calls
}

fn as_trace(history: &[String]) -> Arc<Profile> {
    let mut events = Vec::new();
    for (depth, start, end, name) in calls(history) {
        events.push(((start, 1, depth as i64), json!({"ph": "B", "name": name, "ts": 500 + start})));
        events.push(((end, 0, -(depth as i64)), json!({"ph": "E", "ts": 500 + end})));
    }
    let events = events.into_iter().sorted_by_key(|(order, _)| *order).map(|(_, event)| event).collect_vec();
    Arc::new(open(json!({"traceEvents": events}).to_string()))
}

/// A sample for each microsecond that has a stack, or with `Extent::Duration` one for each run of equal ones.
fn as_samples(history: &[String], extent: Extent) -> Arc<Profile> {
    profile_with(&[], |builder| {
        let metric = builder.metric_mut(Default::default());
        metric.unit = Unit::Nanoseconds;
        metric.extent = extent;
        let mut now = 500_000;
        for run in history.chunk_by(|a, b| a == b && extent == Extent::Duration) {
            let length = 1000 * run.len() as i64;
            if !run[0].is_empty() {
                let (stack, _) = stack(builder, &format!("{} 0", run[0].chars().join(";")));
                let row = builder.sample(stack, Default::default(), Some(now));
                builder.add(row, Default::default(), length);
            }
            now += length;
        }
    })
}

fn chart_of(profile: Arc<Profile>) -> (Answer, Chart) {
    let answer = answer_to(profile, Query::default(), None);
    let chart = answer.chart()(&Progress::default()).unwrap();
    (answer, chart)
}

/// Every span of the first lane, by stepping along each depth from the first that is there.
fn spans(chart: &Chart) -> Vec<SpanId> {
    let firsts = (0..chart.depth(0)).map(|depth| chart.blocks(0, depth, chart.extent, 1000)[0].span);
    let onwards =
        |first| std::iter::successors(Some(first), |&at| Some(chart.step(at, 1)).filter(|&next| next != at));
    firsts.flat_map(onwards).collect()
}

proptest! {
    #[test]
    fn a_range_has_just_its_part_of_whatever_lasts(history in histories(), from in 0..30_000i64, length in 1..30_000i64) {
        let range = TimeRange { from, to: from + length };
        let query = Query { selection: Selection { time: Some(range), ..Selection::default() }, ..Query::default() };
        let part = |at: i64| ((at * 1000 + 1000).min(range.to) - (at * 1000).max(range.from)).max(0);
        let parts = (0..).zip(&history).filter(|(_, stack)| !stack.is_empty());
        let mut expected = naive::sum(parts.map(|(at, stack)| (stack.chars().map(String::from).collect(), part(at))));
        expected.retain(|_, cost| *cost > 0);
        for profile in [as_trace(&history), as_samples(&history, Extent::Duration)] {
            let tree = tree(&profile, &query);
            let nodes = tree.preorder(NodeId::ROOT, |_| true).map(|(id, node)| (path(&tree, id), node.cost.new.self_cost.or_zero()));
            prop_assert_eq!(&naive::sum(nodes.filter(|&(_, cost)| cost != 0)), &expected);
        }
    }

    #[test]
    fn a_column_of_activity_has_what_its_range_has(history in histories(), columns in 1..9usize) {
        for profile in [as_trace(&history), as_samples(&history, Extent::Duration), as_samples(&history, Extent::Moment)] {
            let answer = answer_to(Arc::clone(&profile), Query::default(), None);
            let marked = Vec::from_iter(id_of(answer.costs(), "a"));
            let activity = answer.activity(Bands::Functions, marked, columns)();
            for column in 0..columns {
                let selection = Selection { time: Some(activity.range(column..=column)), ..Selection::default() };
                let total = |transforms| functions(&profile, &Query { selection: selection.clone(), transforms, ..Query::default() }).total;
                let expected = Share { part: total(vec![Transform::Focus(pattern("a"))]), whole: total(Vec::new()) };
                prop_assert_eq!(activity.marked_share(column..=column), expected);
            }
        }
    }

    #[test]
    fn a_chart_has_the_calls_that_were_made(history in histories()) {
        // After one idle microsecond, a sample would be taken to last until the next.
        let history = history.into_iter().flat_map(|stack| vec![stack; 3]).collect_vec();
        for profile in [as_trace(&history), as_samples(&history, Extent::Moment), as_samples(&history, Extent::Duration)] {
            let (answer, chart) = chart_of(profile);
            let call = |&span: &SpanId| {
                let name = answer.tree.symbols().name(chart.function(span).unwrap()).to_owned();
                (span.depth, chart.time(span).from / 1000, chart.time(span).to / 1000, name)
            };
            let spans = spans(&chart);
            prop_assert_eq!(spans.iter().map(call).collect_vec(), calls(&history));
            prop_assert_eq!(spans.iter().map(|&span| chart.self_time(span)).sum::<i64>(), answer.costs().total);

            let Some(function) = id_of(answer.costs(), "a") else { continue };
            let of_a = spans.iter().copied().filter(|&span| chart.function(span) == Some(function));
            let of_a = of_a.sorted_by_key(|&span| (chart.time(span).from, span.depth)).collect_vec();
            for (&one, &next) in of_a.iter().circular_tuple_windows() {
                let step = |from, is_backwards| chart.next_call(&[function], from, is_backwards, &Progress::default());
                prop_assert_eq!([step(one, false).unwrap(), step(next, true).unwrap()], [Some(next), Some(one)]);
            }
        }
    }
}
