use serde_json::{Value, json};

use crate::formats::testing::{error_of, fixture, frames, lanes, open, stacks, threads, warnings};
use crate::model::{Profile, Span};

fn whole(name: &str, ts: i64, dur: i64) -> Value {
    json!({"ph": "X", "name": name, "ts": ts, "dur": dur, "pid": 1, "tid": 1})
}

fn mark(ph: &str, name: &str, ts: i64) -> Value {
    json!({"ph": ph, "name": name, "ts": ts, "pid": 1, "tid": 1})
}

fn trace(events: &[Value]) -> Profile {
    open(json!(events).to_string())
}

/// The sum of the stacks that have this text in them.
fn sum(profile: &Profile, metric: &str, part: &str) -> i64 {
    let matching = stacks(profile, metric).into_iter().filter(|stack| stack.contains(part));
    matching.map(|stack| stack.rsplit(' ').next().unwrap().parse::<i64>().unwrap()).sum()
}

#[test]
fn clang_agrees_with_its_own_totals_which_are_not_counted_again() {
    let profile = open(fixture("chrome-trace/clang-sum.json"));
    assert_eq!(["", "ExecuteCompiler"].map(|part| sum(&profile, "time", part)), [292_692_000; 2]);
    // clang rounds its total of 154,894 µs once, and the two spans separately.
    assert_eq!(sum(&profile, "time", ";Frontend"), 154_895_000);
    assert_eq!(warnings(&profile), "");
}

#[test]
fn py_spy_has_pairs_of_events_with_places() {
    let profile = open(fixture("chrome-trace/py-spy.trace.json"));
    assert_eq!((sum(&profile, "time", ""), sum(&profile, "time", ";fib")), (930_947_000, 480_559_000));
    assert!(frames(&profile).any(|it| (it.name, it.file, it.line) == ("fib", "/srv/demo-e/sieve.py", 2)));
    assert_eq!(warnings(&profile), "");
}

#[test]
fn profile_chunks_are_the_default_and_belong_to_the_sampled_thread() {
    let profile = open(fixture("chrome-trace/node-chunks.json"));
    assert_eq!(profile.metric(profile.default_metric).name, "samples");
    assert_eq!(["", ";sieve ", ";fib "].map(|part| sum(&profile, "samples", part)), [1527, 636, 348]);
    assert_eq!(sum(&profile, "time", ""), (9396 + 28) * 1000);
    assert_eq!(threads(&profile), ["node: JavaScriptMainThread (24083)"]);
    assert_eq!(warnings(&profile), "");
}

#[test]
fn samples_may_stand_beside_the_events() {
    let profile = open(fixture("chrome-trace/constructed-samples.json"));
    assert_eq!(stacks(&profile, "samples"), ["main 1", "main;parse 3"]);
    assert_eq!(profile.samples.time_span(), Some((1_000_000, 3_000_000)));
    let twice = r#"{"traceEvents": [], "samples": [{"sf": 1}], "samples": [{"sf": 1}], "stackFrames": {"1": {"name": "f"}}}"#;
    assert_eq!(stacks(&open(twice), "samples"), ["f 2"]);
}

#[test]
fn events_may_come_in_any_order() {
    let events =
        [mark("E", "", 9), whole("", 3, 2), mark("B", "b", 2), mark("B", "c", 10), mark("E", "a", 10)];
    let profile = trace(&[&events[..], &[mark("B", "a", 0), mark("E", "c", 14), whole("d", 20, 1)]].concat());
    assert_eq!(stacks(&profile, "time"), ["a 3000", "a;b 5000", "a;b;(anonymous) 2000", "c 4000", "d 1000"]);
    assert_eq!(warnings(&profile), "");
}

#[test]
fn a_tie_follows_the_order_in_which_the_producer_writes() {
    let mut events = [whole("a", 0, 9), whole("b", 1, 5), whole("c", 1, 5)];
    assert_eq!(stacks(&trace(&events), "time"), ["a 4000", "a;b;c 5000"]);
    events.reverse();
    assert_eq!(stacks(&trace(&events), "time"), ["a 4000", "a;b;c 5000"]);
}

#[test]
fn spans_that_cross_lose_as_little_as_they_can() {
    let rounded = trace(&[whole("a", 0, 10), whole("b", 5, 6), whole("c", 9, 50)]);
    assert_eq!(stacks(&rounded, "time"), ["a 5000", "a;b 4000", "c 50000"]);
    assert_eq!(warnings(&rounded), "");
    assert!(warnings(&trace(&[whole("a", 0, 10), whole("b", 5, 10)])).contains("overlap"));
}

#[test]
fn ends_that_do_not_pair_are_reported() {
    let marks = [("E", "x", 0), ("B", "a", 1), ("B", "b", 2), ("E", "y", 5), ("X", "z", 3)];
    let profile = trace(&marks.map(|(phase, name, time)| mark(phase, name, time)));
    assert_eq!(stacks(&profile, "time"), ["a 1000", "a;b 3000"]);
    for cause in ["none is open", "not open", "never closed", "no duration"] {
        assert!(warnings(&profile).contains(cause), "{cause}");
    }
}

#[test]
fn an_array_need_not_end_but_an_event_must() {
    let start = format!("[{}", whole("a", 0, 1));
    for (end, is_cut) in
        [("", false), (",\n", false), (",\n]", false), (",{}]", false), (r#",{"args":{}"#, true)]
    {
        let profile = open(format!("{start}{end}"));
        assert_eq!(stacks(&profile, "time"), ["a 1000"]);
        assert_eq!((warnings(&profile).contains("cut off"), profile.warnings.len()), (is_cut, is_cut.into()));
    }
    assert!(warnings(&open(format!(r#"{{"traceEvents": {start},"#))).contains("cut off"));
    assert!(error_of(r#"{"traceEvents": [{"ph"#).contains("cut off"));
    assert!(error_of(r#"{"traceEvents": []}"#).contains("no spans"));
}

#[test]
fn ids_and_arguments_may_be_of_any_type() {
    let profile = trace(&[
        json!({"ph": "X", "name": "a", "ts": "1", "dur": 0.5, "pid": "GPU", "tid": u64::MAX, "args": [1]}),
        json!({"ph": "i", "ts": 1, "id": {}, "args": {"name": [], "data": "x", "line": true}}),
        json!({"ph": "M", "name": "thread_name", "pid": "GPU", "tid": u64::MAX, "args": {"name": "io: 2 [x]"}}),
    ]);
    assert_eq!(stacks(&profile, "time"), ["a 500"]);
    assert_eq!(threads(&profile)[0], "io: 2 [x] (GPU/18446744073709551615)");
}

#[test]
fn asynchronous_spans_nest_by_their_id_and_share_lanes_that_are_free() {
    let event = |(ph, name, id, ts)| json!({"ph": ph, "name": name, "cat": "net", "id": id, "ts": ts, "pid": 1, "tid": 1});
    let events = [
        ("b", "fetch", 1, 0),
        ("b", "dns", 1, 1),
        ("b", "fetch", 2, 2),
        ("e", "dns", 1, 3),
        ("n", "retry", 2, 4),
        ("e", "fetch", 1, 5),
        ("S", "old", 3, 6),
        ("e", "fetch", 2, 7),
        ("F", "old", 3, 8),
    ];
    let profile = trace(&[&events.map(event)[..], &[whole("main", 0, 9)]].concat());
    let expected = [
        "Calls: main 0..9",
        r#"Async("net"): fetch 0..5, old 6..8 | dns 1..3"#,
        r#"Async("net"): fetch 2..7"#,
        "Instants: retry 4..4",
    ];
    assert_eq!(lanes(&profile, 1000), expected);
    assert_eq!(stacks(&profile, "async time"), ["fetch 8000", "fetch;dns 2000", "old 2000"]);
    assert_eq!((stacks(&profile, "time"), &*warnings(&profile)), (vec!["main 9000".into()], ""));
}

#[test]
fn arguments_are_kept_whatever_they_hold() {
    let text = b"[{\"ph\": \"X\", \"name\": \"a\", \"ts\": 0, \"dur\": 1, \"args\": \
        {\"q\": \"x\\ny\", \"n\": [1], \"no\": null, \"data\": {\"url\": \"/\xff\"}}}]";
    assert_eq!(lanes(&open(*text), 1000), ["Calls: a{q=x\\ny}{n=[1]}{url=/\\xff} 0..1"]);
}

#[test]
fn a_name_that_is_not_utf8_is_the_same_in_an_event_that_needs_mending() {
    let profile = open(
        *b"[{\"ph\": \"B\", \"name\": \"gr\xf6\", \"ts\": 0, \"args\": {\"file\": \"\xf6\"}},
            {\"ph\": \"E\", \"name\": \"gr\xf6\", \"ts\": 2},
            {\"ph\": \"X\", \"name\": \"gr\xf6\", \"ts\": 5, \"dur\": 3}]",
    );
    assert_eq!(stacks(&profile, "time"), [r"gr\xf6 5000"]);
    assert_eq!(warnings(&profile), "");
}

#[test]
fn half_of_a_surrogate_pair_costs_no_event() {
    let profile = open(r#"[{"ph": "X", "name": "a", "cat": "\ud83d", "tid": "\ud83d", "ts": 0, "dur": 2}]"#);
    assert_eq!(stacks(&profile, "time"), ["a 2000"]);
    assert_eq!(warnings(&profile), "");
}

#[test]
fn the_stack_frames_before_a_cut_are_kept() {
    let profile = open(
        r#"{"traceEvents": [], "samples": [{"sf": 1, "weight": 3}], "stackFrames": {"1": {"name": "f"}, "2": {"na"#,
    );
    assert_eq!(stacks(&profile, "samples"), ["f 3"]);
    assert!(warnings(&profile).contains("cut off"));
}

#[test]
fn clangs_headers_are_the_files_of_one_function() {
    let profile = open(fixture("chrome-trace/clang-headers.json.gz"));
    let spans = || profile.spans.lanes.iter().flat_map(|lane| lane.levels.iter().flatten());
    let file = |span: &&Span| profile.symbols.frame(profile.stacks.frame(span.stack)).file;
    let duration = |header| spans().find(|span| file(span).ends_with(header)).unwrap().duration();
    assert_eq!(["/regex", "/bitset"].map(duration), [919_915_000, 319_690_000]);
    assert_eq!(profile.symbols.functions().filter(|&id| profile.symbols.name(id) == "Source").count(), 1);
}

#[test]
fn a_deep_stack_opens() {
    let events: Vec<Value> = (0..30_000).map(|level| whole("f", level, 2 * (30_000 - level))).collect();
    assert_eq!(trace(&events).stacks.depth(), 30_000);
}

#[test]
fn cyclic_parents_and_overflow_are_refused() {
    let node = |id, parent| json!({"id": id, "parent": parent, "callFrame": {"functionName": "f"}});
    let data = json!({"cpuProfile": {"nodes": [node(1, 2), node(2, 1)], "samples": [1]}, "timeDeltas": [1]});
    let chunk = json!([{"ph": "P", "name": "ProfileChunk", "ts": 0, "args": {"data": data}}]);
    assert!(error_of(chunk.to_string()).contains("cycle"));
    assert!(error_of(json!([whole("a", 1 << 53, 1 << 53)]).to_string()).contains("overflows"));
}

/// A profile of a thread, in which `function` is sampled every 10 µs from `start` up to `end`.
fn sampled(function: &str, tid: i64, source: &str, start: i64, end: i64) -> [Value; 2] {
    let event = |name, data| json!({"ph": "P", "name": name, "id": function, "pid": 1, "tid": tid, "ts": start, "args": {"data": data}});
    let root = json!({"id": 1, "callFrame": {"functionName": "(root)"}});
    let node = json!({"id": 2, "parent": 1, "callFrame": {"functionName": function}});
    let count = (end - start) as usize / 10;
    let profile = json!({"nodes": [root, node], "samples": vec![2; count]});
    [
        event("Profile", json!({"startTime": start - 10, "source": source})),
        event("ProfileChunk", json!({"cpuProfile": profile, "timeDeltas": vec![10; count], "endTime": end})),
    ]
}

#[test]
fn each_moment_of_a_thread_counts_once_however_many_profilers_ran() {
    let others = [sampled("later", 1, "", 500, 520), sampled("worker", 2, "", 100, 200)].concat();
    for (source, expected) in [
        ("", ["first 100000", "later 20000", "second 40000", "worker 100000"]),
        ("Internal", ["first 55000", "later 20000", "second 90000", "worker 100000"]),
    ] {
        let both = [sampled("first", 1, "", 100, 200), sampled("second", 1, source, 155, 245)].concat();
        let profile = trace(&[both, others.clone()].concat());
        assert_eq!(stacks(&profile, "sampled time"), expected);
        assert!(profile.facts.iter().any(|(label, _)| label == "Left out"));
    }
}

#[test]
fn a_last_comma_and_a_number_that_is_not_finite_cost_no_event() {
    let profile = open(
        r#"{"traceEvents": [{"ph": "X", "name": "a", "ts": 0, "dur": 2, "args": {"rate": -inf,}},
                            {"ph": "X", "name": "b", "ts": 5, "dur": 3},]}"#,
    );
    assert_eq!(stacks(&profile, "time"), ["a 2000", "b 3000"]);
    assert!(profile.warnings.is_empty());
}

#[test]
fn timers_of_one_id_may_cross() {
    let timer = |ph, name, ts| json!({"ph": ph, "name": name, "ts": ts, "id": "0x0", "cat": "node", "pid": 1, "tid": 1});
    let profile =
        trace(&[timer("b", "a", 0), timer("b", "b", 10), timer("e", "a", 100), timer("e", "b", 300)]);
    assert_eq!(stacks(&profile, "async time"), ["a 100000", "b 290000"]);
    assert_eq!(warnings(&profile), "");
    let spans = [("all", 0, 400), ("a", 1, 100), ("b", 10, 300), ("c", 200, 250)];
    let ends = spans.map(|(name, start, end)| [timer("b", name, start), timer("e", name, end)]);
    let profile = trace(ends.as_flattened());
    assert_eq!(stacks(&profile, "async time"), ["all 301000", "all;a 99000", "b 240000", "b;c 50000"]);
    assert!(warnings(&profile).starts_with("asynchronous spans cross inside another"));
}

#[test]
fn a_span_has_the_arguments_of_both_its_ends() {
    let end = |ph, ts, args| json!({"ph": ph, "name": "get", "ts": ts, "args": args, "pid": 1, "tid": 1});
    let profile =
        trace(&[end("B", 0, json!({"status": 0, "url": "/"})), end("E", 9, json!({"status": 500}))]);
    let span = &profile.spans.lanes[0].levels.at(0)[0];
    assert_eq!(Vec::from_iter(profile.spans.arguments(span)), [("url", "/"), ("status", "500")]);
}
