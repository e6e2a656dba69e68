//! Each JSON format gives the same profile on one thread and on several, and the one that its text says.

use itertools::Itertools;

use crate::formats::testing::{Dice, assert_threads_agree, open, total, warnings};

const COUNT: usize = 30_000;

/// `COUNT` elements, each made of its position and a random number below `COUNT`.
fn list(element: impl Fn(usize, usize) -> String) -> String {
    let mut dice = Dice::new(1);
    format!("[{}]", (0..COUNT).map(|at| element(at, dice.below(COUNT))).join(",\n"))
}

fn check(text: &str, metric: &str, expected: usize) {
    assert_threads_agree(text);
    assert_eq!(total(&open(text), metric), expected as i64);
}

#[test]
fn a_trace() {
    let events = list(|at, random| {
        let start = format!(r#"{{"name": "f\"]}},{{{}", "pid": "p{}", "ts": {at}"#, random % 900, at / 4000);
        match at % 5 {
            0 => format!(r#"{start}, "ph": "X", "dur": 1, "args": {{"rate": inf, "list": [{{}}, {{}},]}}}}"#),
            1 => format!(r#"{start}, "ph": "B", "args": {{"filename": "a.py", "line": {}}}}}"#, random % 9),
            2 => format!(r#"{start}, "ph": "E"}}"#),
            3 => format!(r#"{start}, "ph": "{}", "id": "x{}"}}"#, ["b", "e", "i"][random % 3], random % 50),
            _ => format!(r#"{start}, "ph": "{}"}}"#, ["C", "", "X"][random % 3]),
        }
    });
    check(&events, "time", COUNT / 5 * 2000);

    // The events before the first fault count, though other threads have read on.
    let mut lines = events.lines().collect_vec();
    lines[20_000] = r#"{"ph": "X" "name": "lost"},"#;
    lines[25_000] = "oops,";
    check(&lines.join("\n"), "time", 20_000 / 5 * 2000);
    assert!(warnings(&open(lines.join("\n"))).contains("line 20001: column 12: expected the JSON"));
}

#[test]
fn a_cpuprofile() {
    let nodes = list(|at, random| {
        let frame = format!(r#"{{"functionName": "f{}", "url": "a.js", "lineNumber": 3}}"#, random % 900);
        let parent = if at == 0 { "null".into() } else { (7 * (random % at)).to_string() };
        format!(r#"{{"id": {}, "parent": {parent}, "callFrame": {frame}}}"#, 7 * at)
    });
    let samples = list(|_, random| format!("{:>30}", 7 * random));
    let deltas = list(|at, _| format!("{:>30}", ["-1", "2.5", "3"][at % 3]));
    check(
        &format!(r#"{{"nodes": {nodes}, "samples": {samples}, "timeDeltas": {deltas}}}"#),
        "samples",
        COUNT,
    );
}

#[test]
fn a_firefox_profile() {
    let column =
        |value: &dyn Fn(usize, usize) -> usize| list(|at, random| format!("{:>30}", value(at, random)));
    let [rows, random] = [column(&|at, _| at), column(&|_, random| random)];
    let offsets = column(&|at, random| random % (at + 1));
    let strings = list(|at, _| format!(r#""function_number_{at}\u00e9""#));
    let text = format!(
        r#"{{"meta": {{"preprocessedProfileVersion": 66}}, "threads": [{{"stringArray": {strings},
        "samples": {{"stack": {random}, "time": {rows}, "weight": {rows}}}, "funcTable": {{"name": {rows}}},
        "stackTable": {{"frame": {random}, "prefixOffset": {offsets}}}, "frameTable": {{"func": {rows}}}}}]}}"#
    );
    check(&text, "samples", COUNT * (COUNT - 1) / 2);
}

#[test]
fn a_speedscope_file() {
    let frames = list(|at, _| format!(r#"{{"name": "function_number_{at}"}}"#));
    let samples = list(|at, random| format!("[0, {:>20}, {random}]", at % 7));
    let weights = list(|_, _| "2".into());
    let profile = format!(r#"{{"type": "sampled", "samples": {samples}, "weights": {weights}}}"#);
    check(&format!(r#"{{"shared": {{"frames": {frames}}}, "profiles": [{profile}]}}"#), "weight", 2 * COUNT);
}

#[test]
fn a_dhat_file() {
    let points = list(|at, random| format!(r#"{{"tb": 300, "tbk": 1, "fs": [{random}, {}]}}"#, at % 7));
    let frames = list(|at, _| format!(r#""0x{at:X}: function_number_{at} (a.c:1)""#));
    let header = r#""dhatFileVersion": 2, "mode": "heap", "bklt": false, "bkacc": false"#;
    check(&format!(r#"{{{header}, "pps": {points}, "ftbl": {frames}}}"#), "total_bytes", 300 * COUNT);
}
