//! The expected figures are those of `jfr print`, as listed in tests/fixtures/jfr/README.md.

use crate::formats::testing::{
    assert_threads_agree, error_of, fixture, frames, label_costs, metric_id, open, stacks, total, warnings,
};
use crate::input::Input;
use crate::model::{FrameInfo, Profile};

fn recording(name: &str) -> Vec<u8> {
    Input::of(fixture(&format!("jfr/{name}"))).read_whole().unwrap()
}

/// The sum of a metric over the samples that `keep` chooses.
fn sum(profile: &Profile, metric: &str, keep: impl Fn(usize) -> bool) -> i64 {
    let id = metric_id(profile, metric);
    (0..profile.samples.count()).filter(|&row| keep(row)).map(|row| profile.samples.value(id, row)).sum()
}

fn totals(profile: &Profile) -> Vec<(&str, i64)> {
    profile.metrics.iter().map(|metric| (&*metric.name, total(profile, &metric.name))).collect()
}

/// Innermost first.
fn stack(profile: &Profile, sample: usize) -> impl Iterator<Item = FrameInfo<'_>> {
    profile.stacks.frames(profile.samples.stacks()[sample]).map(|frame| profile.symbols.frame(frame))
}

fn inclusive(profile: &Profile, metric: &str, function: &str) -> i64 {
    sum(profile, metric, |sample| stack(profile, sample).any(|frame| frame.name == function))
}

fn fact<'a>(profile: &'a Profile, label: &str) -> &'a str {
    &profile.facts.iter().find(|(known, _)| known == label).unwrap().1
}

fn integer(value: u64) -> Vec<u8> {
    (0..8).map(|group| (value >> (7 * group)) as u8 | 0x80).chain([(value >> 56) as u8]).collect()
}

fn integers(values: &[u64]) -> Vec<u8> {
    values.iter().flat_map(|&value| integer(value)).collect()
}

fn event(id: u64, fields: &[u8]) -> Vec<u8> {
    [&integers(&[fields.len() as u64 + 18, id]), fields].concat()
}

/// A metadata event. Each line is `id class field:type...`, where a type's id may have `*` (pooled) or `[` after it.
fn metadata(classes: &str) -> Vec<u8> {
    let mut strings = Vec::new();
    let mut tree = Vec::new();
    let mut element = |name: &str, attributes: &[(&str, &str)], children: usize| {
        let mut string = |text: &str| {
            strings.push([vec![3], integer(text.len() as u64), text.into()].concat());
            strings.len() as u64 - 1
        };
        tree.extend([string(name), attributes.len() as u64]);
        tree.extend(attributes.iter().flat_map(|(key, value)| [string(key), string(value)]));
        tree.push(children as u64);
    };
    element("root", &[], classes.lines().count());
    for words in classes.lines().map(|line| line.split_whitespace().collect::<Vec<_>>()) {
        element("class", &[("id", words[0]), ("name", words[1])], words.len() - 2);
        for (name, class) in words[2..].iter().map(|field| field.split_once(':').unwrap()) {
            let pooled = ("constantPool", if class.ends_with('*') { "true" } else { "false" });
            let dimension = ("dimension", if class.ends_with('[') { "1" } else { "0" });
            let class = ("class", class.trim_end_matches(['*', '[']));
            element("field", &[("name", name), class, pooled, dimension], 0);
        }
    }
    event(0, &[integers(&[0, 0, 0, strings.len() as u64]), strings.concat(), integers(&tree)].concat())
}

/// A chunk whose clock ticks in microseconds, with one checkpoint.
fn chunk(classes: &str, pools: &[Vec<u8>], events: &[Vec<u8>]) -> Vec<u8> {
    let checkpoint = event(1, &[vec![0, 0, 0, 0, pools.len() as u8], pools.concat()].concat());
    let body = [metadata(classes), checkpoint, events.concat()].concat();
    let header = [68 + body.len() as u64, 0, 0, 0, 0, 0, 1_000_000].map(u64::to_be_bytes);
    [b"FLR\0\0\x02\0\0", header.as_flattened(), &[0, 0, 0, 1], &body].concat()
}

const TYPES: &str = "2 long
    3 java.lang.String
    4 Method name:3 descriptor:3
    5 StackFrame method:4*
    6 StackTrace frames:5[
    7 jdk.ExecutionSample stackTrace:6*
    8 jdk.ThreadPark duration:2 stackTrace:6*
    9 profiler.WallClockSample stackTrace:6* samples:2
    10 jdk.DataLoss amount:2";

/// The pools of [`TYPES`] for stack trace 1, in which the native function `f` stands `depth` times.
fn recursion(depth: u64) -> [Vec<u8>; 2] {
    let trace = [integers(&[6, 1, 1, depth]), vec![1; depth as usize]].concat();
    [b"\x04\x01\x01\x03\x01f\x03\x04()L;".into(), trace]
}

#[test]
fn each_kind_of_sample_is_a_metric() {
    let profile = open(recording("jdk17.jfr.gz"));
    let allocations = [("allocated bytes", 194_641_056 - 22_780_352), ("allocation samples", 50)];
    assert_eq!(totals(&profile), [[("samples", 113), ("native samples", 13)], allocations].concat());
    assert_eq!(profile.metric(profile.default_metric).name, "samples");
    assert_eq!(inclusive(&profile, "samples", "Shop.price(int)"), 105);
    assert_eq!(inclusive(&profile, "samples", "Shop.price(String[], double[][])"), 59);
    assert_eq!(inclusive(&profile, "native samples", "Shop.main(String[])"), 7);
    assert_eq!(warnings(&profile), "");
}

#[test]
fn the_glue_of_a_lambda_is_left_out() {
    let expected = "java.lang.Thread.run();Shop.lambda$main$0();Shop.work();Shop.fill() 83813920";
    assert!(stacks(&open(recording("jdk17.jfr.gz")), "allocated bytes").contains(&expected.into()));
}

#[test]
fn threads_times_lines_and_inlining_are_kept() {
    let profile = open(recording("jdk17.jfr.gz"));
    let thread = |sample| profile.labels.value(profile.samples.labels(sample), "thread").unwrap();
    assert_eq!(sum(&profile, "samples", |sample| thread(sample) == "clerk é 2"), 53);
    let (first, last) = profile.samples.time_span().unwrap();
    assert_eq!((first / 1000 % 60_000_000, last / 1000 % 60_000_000), (46_187_930, 47_100_833));
    let inlined =
        FrameInfo { file: "Shop.java", line: 5, inlined: true, ..FrameInfo::named("Shop.price(int)") };
    assert_eq!(sum(&profile, "samples", |sample| stack(&profile, sample).next() == Some(inlined)), 21);
    let is_in_jdk = |sample| stack(&profile, sample).next().is_some_and(|frame| frame.module == "java.base");
    assert_eq!(sum(&profile, "native samples", is_in_jdk), 13);
    assert_eq!(fact(&profile, "Command"), "Shop");
}

#[test]
fn truncated_stacks_get_a_share_and_advice() {
    let profile = open(recording("jdk17.jfr.gz"));
    let text = fact(&profile, "Truncated stacks");
    assert!(text.starts_with("40.7% of jdk.ExecutionSample (46 of 113)"), "{text}");
    assert!(text.contains("stackdepth="), "{text}");
}

#[test]
fn cpu_time_samples_weigh_their_period() {
    let profile = open(recording("jdk25.jfr.gz"));
    assert_eq!(totals(&profile)[..3], [("samples", 113), ("cpu time", 1_100_000_000), ("cpu samples", 55)]);
    assert_eq!(inclusive(&profile, "cpu time", "Shop.deep(int)"), 420_000_000);
}

#[test]
fn async_profiler_has_native_frames() {
    let profile = open(recording("async-profiler.jfr"));
    assert_eq!(totals(&profile), [("samples", 123), ("tlab bytes", 100_663_296), ("tlab samples", 24)]);
    assert_eq!(inclusive(&profile, "samples", "Shop.deep(int)"), 58);
    let native = FrameInfo { module: "libjvm.so", ..FrameInfo::named("Thread::call_run") };
    assert!(frames(&profile).any(|frame| frame == native));
    assert_eq!(fact(&profile, "Sampled event"), "itimer");
    assert_eq!(warnings(&profile), "");
}

#[test]
fn chunks_have_their_own_types_and_constants() {
    let profile = open(["async-profiler.jfr", "jdk17.jfr.gz", "jdk25.jfr.gz"].map(recording).concat());
    assert_eq!(inclusive(&profile, "samples", "Shop.price(int)"), 114 + 105 + 106);
    assert_eq!((fact(&profile, "Chunks"), &*warnings(&profile)), ("3", ""));
}

#[test]
fn chunks_give_the_same_profile_on_any_number_of_threads() {
    let chunks =
        ["jdk17.jfr.gz", "till.jfr.gz", "async-profiler.jfr", "jdk25.jfr.gz"].map(recording).concat();
    let chunks = chunks.repeat(3);
    let damaged = [&chunks[..], &chunk(TYPES, &[integers(&[99])], &[]), &chunks].concat();
    assert_threads_agree(&damaged[..]);
    assert!(warnings(&open(damaged)).contains("skipped after 12 whole chunks"));
}

#[test]
fn a_cut_file_shows_its_whole_chunks_and_warns() {
    let (whole, next) = (recording("async-profiler.jfr"), recording("jdk17.jfr.gz"));
    for length in [1, 67, 68, 5000, next.len() - 3000, next.len() - 1] {
        let profile = open([&whole, &next[..length]].concat());
        assert!((123..=123 + 113).contains(&totals(&profile)[0].1), "{length}");
        assert!(!profile.warnings.is_empty(), "{length}");
    }
    assert!(error_of(&whole[..8000]).contains("cut off"));
}

#[test]
fn other_versions_and_recordings_without_samples_are_refused() {
    let mut old = recording("async-profiler.jfr");
    old[4..8].copy_from_slice(&[0, 0, 0, 9]);
    assert!(error_of(old).contains("version 0.9"));
    assert!(error_of(chunk(TYPES, &[], &[])).contains("settings=profile"));
}

#[test]
fn durations_and_batches_are_weights() {
    let events = [event(8, &integers(&[1500, 1])), event(9, &[1, 40]), event(9, &[1, 2])];
    let profile = open(chunk(TYPES, &recursion(1), &events));
    assert_eq!(totals(&profile), [("wall samples", 42), ("parked time", 1_500_000)]);
}

#[test]
fn what_is_lost_or_missing_is_said() {
    let events = [event(7, &[1]), event(7, &[2]), event(10, &[9]), event(8, &integers(&[u64::MAX, 1]))];
    let profile = open(chunk(TYPES, &recursion(1), &events));
    assert_eq!(stacks(&profile, "samples"), [" 1", "f 1"]);
    for words in ["lost events", "stack trace of 1 sample", "no valid `duration`"] {
        assert!(warnings(&profile).contains(words), "{words}");
    }
}

#[test]
fn a_stack_may_be_very_deep() {
    assert_eq!(open(chunk(TYPES, &recursion(100_000), &[event(7, &[1])])).stacks.depth(), 100_000);
}

#[test]
fn types_that_take_no_bytes_cannot_hang_the_reader() {
    for classes in ["2 Loop next:2", "2 Many items:3[\n3 Empty"] {
        let message = error_of(chunk(classes, &[integers(&[2, 1, 1, u64::MAX])], &[]));
        assert!(message.contains("empty or contains itself"));
    }
}

#[test]
fn one_long_string_cannot_be_expanded_without_end() {
    let string = [integers(&[3, 1, 1]), vec![3], integer(50_000), vec![b'x'; 50_000]].concat();
    let methods = (0..200).flat_map(|key| [integer(key), vec![2, 1, 1]].concat());
    let pools = [
        string,
        integers(&[4, 200]).into_iter().chain(methods).collect(),
        integers(&[vec![6, 1, 1, 200], (0..200).collect()].concat()),
    ];
    assert!(error_of(chunk(TYPES, &pools, &[event(7, &[1])])).contains("expands"));
}

fn string(text: &str) -> Vec<u8> {
    [vec![3], integer(text.len() as u64), text.into()].concat()
}

#[test]
fn the_first_allocation_of_a_thread_older_than_the_recording_is_left_out_once() {
    let types = "2 long
        3 Thread javaThreadId:2 virtual:2
        4 jdk.ObjectAllocationSample startTime:2 eventThread:3* weight:2
        5 jdk.ThreadStart thread:3* parentThread:3*";
    let sample = |time, thread, weight| event(4, &integers(&[time, thread, weight]));
    // Thread 1 is the main one, 2 is its child, and 3 is virtual. In the second chunk, the main one has the key 7.
    let threads = integers(&[3, 3, 1, 1, 0, 2, 2, 0, 3, 3, 1]);
    let samples = [sample(20, 1, 1), sample(10, 1, 1 << 30), sample(30, 2, 2), sample(40, 3, 4)];
    let first = chunk(types, &[threads], &[samples.concat(), event(5, &[1, 0]), event(5, &[2, 1])]);
    let threads = integers(&[3, 2, 7, 1, 0, 1, 9, 0]);
    let second = chunk(types, &[threads], &[sample(50, 7, 8), sample(60, 1, 1 << 30), sample(60, 1, 16)]);
    let profile = open([first, second].concat());
    assert_eq!(totals(&profile), [("allocated bytes", 31), ("allocation samples", 7)]);
    assert!(fact(&profile, "Left out").contains("of 2 threads"));
    assert!(fact(&profile, "Virtual threads").contains("carriers"));
    assert!(warnings(&profile).contains("leaves out 2"));
}

#[test]
fn a_later_thread_of_the_same_name_has_its_id() {
    let types = "1 java.lang.String
        2 long
        3 Thread javaName:1 javaThreadId:2
        4 jdk.ExecutionSample startTime:2 sampledThread:3*";
    let thread = |key, id| [integer(key), string("worker"), integer(id)].concat();
    let threads = [integers(&[3, 2]), thread(1, 16), thread(2, 17)].concat();
    let profile = open(chunk(types, &[threads], &[1, 2, 2].map(|key| event(4, &integers(&[10, key])))));
    assert_eq!(label_costs(&profile, "samples", "thread"), [("worker", 3)]);
    assert!(label_costs(&profile, "samples", "thread id").contains(&("17", 2)));
}

#[test]
fn a_batch_is_spread_over_its_span_or_else_by_the_interval() {
    let times = |fields: &str, batch: &[u64]| {
        let types = format!(
            "2 long
            3 java.lang.String
            4 profiler.WallClockSample startTime:2 samples:2 {fields}
            5 jdk.ActiveSetting id:2 name:3 value:3
            6 jdk.ExecutionSample startTime:2"
        );
        let setting = event(5, &[integer(6), string("wall"), string("7000")].concat());
        let profile = open(chunk(&types, &[], &[setting, event(4, &integers(batch))]));
        assert_eq!(total(&profile, "wall samples"), batch[1] as i64);
        (0..profile.samples.count()).filter_map(|row| profile.samples.time(row)).collect::<Vec<_>>()
    };
    assert_eq!(times("timeSpan:2", &[100, 3, 40]), [100_000, 120_000, 140_000]);
    assert_eq!(times("timeSpan:2", &[100, 1, 0]), [100_000]);
    assert_eq!(times("", &[100, 3]), [100_000, 107_000, 114_000]);
    assert!(times("timeSpan:2", &[0, 1 << 40, 1 << 40]).len() < 400_000);
}

#[test]
fn async_profilers_execution_samples_are_told_apart_by_their_state() {
    let types = "3 java.lang.String
        4 jdk.types.ThreadState name:3
        5 jdk.ExecutionSample state:4*";
    let events = [1, 2, 2].map(|state| event(5, &[state]));
    let recording = |first: &str| {
        let states = [vec![4, 2, 1], string(first), vec![2], string("STATE_RUNNABLE")].concat();
        open(chunk(types, &[states], &events))
    };
    assert_eq!(totals(&recording("STATE_DEFAULT")), [("samples", 1), ("wall samples", 2)]);
    assert_eq!(totals(&recording("STATE_NEW")), [("samples", 3)]);
}

#[test]
fn native_locks_and_traced_calls_weigh_their_duration() {
    let types = format!(
        "{TYPES}
        11 profiler.NativeLock duration:2 stackTrace:6*
        12 jdk.MethodTrace duration:2 stackTrace:6* method:4*"
    );
    // async-profiler has the traced method on the stack, and the JDK in a field.
    let events = [event(11, &[30, 1]), event(12, &[5, 1, 0]), event(12, &[7, 1, 1])];
    let profile = open(chunk(&types, &recursion(1), &events));
    assert_eq!(
        totals(&profile),
        [("native lock time", 30_000), ("traced time", 12_000), ("traced calls", 2)]
    );
    assert_eq!(stacks(&profile, "traced time"), ["f 5000", "f;f 7000"]);
}

#[test]
fn waits_are_metrics_and_their_fields_are_labels() {
    let profile = open(recording("till.jfr.gz"));
    let waits = ["blocked", "wait", "sleep", "socket read", "socket write", "file write"];
    let totals = waits.map(|wait| total(&profile, &format!("{wait} time")));
    assert_eq!(totals, [370_544_049, 557_915_381, 1_092_431_807, 79_415_513, 250_690, 22_080_701]);
    assert_eq!(label_costs(&profile, "blocked time", "owner")[0], ("auditor", 184_806_892));
    assert_eq!(label_costs(&profile, "file write time", "path"), [("roll.txt", 22_080_701)]);
    assert_eq!(label_costs(&profile, "old objects", "class"), [("byte[]", 2), ("long[]", 21)]);
    let classes = label_costs(&profile, "allocation samples", "class");
    assert_eq!(classes[..2], [("byte[]", 3), ("java.lang.Byte", 1)]);
    assert_eq!(classes[3], ("long[]", 39));
}
