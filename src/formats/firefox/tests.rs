use itertools::Itertools;
use serde_json::{Value, json};

use crate::formats::testing::{error_of, fixture, frames, lanes, open, stacks, threads, warnings};
use crate::formats::{Options, read};
use crate::input::Input;
use crate::model::{FrameInfo, Kind, MetricId, Origin, Profile};

const SPIN: &str = "firefox/samply-spin.json.gz";

/// A file in which every frame is the function `f`.
fn file(prefix: Value, samples: Value) -> Value {
    let frames = vec![0; prefix.as_array().unwrap().len()];
    json!({
        "meta": {"preprocessedProfileVersion": 49},
        "threads": [{
            "stackTable": {"frame": frames, "prefix": prefix}, "frameTable": {"func": [0]},
            "funcTable": {"name": [0]}, "stringArray": ["f"], "samples": samples,
        }],
    })
}

/// A sidecar for samply's recording, with the names that `nm` and `perf report` give.
fn symbols() -> String {
    json!({
        "string_table": ["UNKNOWN", "__libc_start_call_main", "start_thread", "main", "hash", "count", "mix", "/srv/demo-e/spin.c"],
        "data": [{
            "debug_id": "7b3a7ff8-ec85-e7fc-6226-e7540bdc6dff",
            "symbol_table": [{"symbol": 1}, {"symbol": 2}],
            "known_addresses": [[0x27249, 0], [0x88914, 1]],
        }, {
            "debug_id": "8a74635e-f28a-aa7d-7e6e-a67b56733c43",
            "symbol_table": [
                {"symbol": 3}, {"symbol": 4, "frames": [{"function": 6, "file": null}, {"function": 4, "file": 7}]},
                {"symbol": 5},
            ],
            "known_addresses": [[0x11d5, 0], [0x1167, 1], [0x1174, 1], [0x1171, 1], [0x116e, 1], [0x11a7, 2]],
        }],
    })
    .to_string()
}

/// Opens samply's recording under one name, with these symbols beside it under another.
fn open_beside(name: &str, sidecar_name: &str, sidecar: &str) -> Profile {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(name), fixture(SPIN)).unwrap();
    std::fs::write(folder.path().join(sidecar_name), sidecar).unwrap();
    let input = Input::open(&Origin::File(folder.path().join(name)), Default::default());
    read(input.unwrap(), &Options::default()).unwrap()
}

#[test]
fn samply_without_symbols_has_addresses_in_libraries_and_says_how_to_get_names() {
    let profile = open(fixture(SPIN));
    assert_eq!(profile.samples.values(MetricId::at(0)), [1; 264]);
    let unnamed = FrameInfo { module: "spin", ..FrameInfo::of_kind("0x11a7", Kind::Unknown) };
    assert!(frames(&profile).contains(&unnamed));
    assert!(warnings(&profile).contains("--unstable-presymbolicate"));
}

#[test]
fn symbols_beside_the_profile_give_the_counts_of_perf_report() {
    let symbols = symbols();
    for (name, sidecar) in
        [("p.json.gz", "p.json.syms.json"), ("p.json", "p.syms.json"), ("p.json", "p.json.syms.json")]
    {
        let profile = open_beside(name, sidecar, &symbols);
        let expected = ["__libc_start_call_main;main;hash 139", "start_thread;count 125"];
        assert_eq!(stacks(&profile, "samples"), expected);
        let hash = FrameInfo { module: "spin", file: "/srv/demo-e/spin.c", ..FrameInfo::named("hash") };
        assert!(frames(&profile).contains(&hash));
        assert_eq!(warnings(&profile), "");
    }
}

#[test]
fn symbols_that_are_damaged_or_of_another_build_are_not_used() {
    let symbols = symbols();
    let other = open_beside("p.json", "p.syms.json", &symbols.replace('-', "0"));
    // This machine may have the very libc that was recorded.
    assert!(frames(&other).filter(|frame| frame.module == "spin").all(|frame| frame.kind == Kind::Unknown));
    assert!(warnings(&open_beside("p.json", "p.syms.json", "{")).contains("p.syms.json was not used"));
}

#[test]
fn every_layout_gives_the_same_profile() {
    for version in [40, 58, 66, 75] {
        let profile = open(fixture(&format!("firefox/constructed-v{version}.json")));
        let expected = [" 1", "main 2", "main;(anonymous) 3", "main;step 4"];
        assert_eq!(stacks(&profile, "samples"), expected, "{version}");
        assert_eq!(stacks(&profile, "CPU time"), ["main 500000", "main;step 1000000"]);
        let in_app = |name, line| FrameInfo { module: "app", file: "app.c", line, ..FrameInfo::named(name) };
        let step = FrameInfo { inlined: true, ..in_app("step", 3) };
        itertools::assert_equal(frames(&profile), [in_app("main", 7), step, FrameInfo::named("(anonymous)")]);
        let times: Vec<_> = (0..4).filter_map(|sample| profile.samples.time(sample)).collect();
        assert_eq!(times, [1_500_000, 3_000_000, 2_000_000, 4_000_000]);
        assert_eq!(threads(&profile)[0], "app: io: 2 [x] (7/7.1)");
    }
}

#[test]
fn weights_may_be_times_and_allocations_are_metrics() {
    let mut file =
        file(json!([null, 0]), json!({"stack": [0, 1], "weight": [0.25, 2], "weightType": "tracing-ms"}));
    file["threads"][0]["nativeAllocations"] = json!({"stack": [1, 0], "weight": [5_000_000_000u64, -16]});
    let profile = open(file.to_string());
    assert_eq!(stacks(&profile, "time"), ["f 250000", "f;f 2000000"]);
    assert_eq!(stacks(&profile, "native bytes allocated"), ["f;f 5000000000"]);
    assert_eq!(stacks(&profile, "native bytes freed"), ["f 16"]);
}

#[test]
fn a_deep_stack_opens() {
    let prefix: Vec<_> = (0..30_000u32).map(|row| row.checked_sub(1)).collect();
    assert_eq!(open(file(json!(prefix), json!({"stack": [29_999]})).to_string()).stacks.depth(), 30_000);
}

#[test]
fn tables_that_do_not_fit_together_are_refused() {
    let error = |prefix, samples| error_of(file(prefix, samples).to_string());
    assert!(error(json!([1, 0]), json!({"stack": [0]})).contains("parent of stack 0"));
    assert!(error(json!([null]), json!({"stack": [1]})).contains("not in `stackTable`"));
    for row in [-7.0, 0.5] {
        assert!(error(json!([null]), json!({"stack": [row]})).contains("a whole number"), "{row}");
    }
    assert!(error(json!([null]), json!({"stack": [0], "weight": []})).contains("differ in length"));
}

#[test]
fn other_members_of_the_family_are_refused_by_name() {
    let gecko =
        json!({"meta": {"version": 32}, "threads": [{"samples": {"schema": {"stack": 0}, "data": [[0]]}}]});
    assert!(error_of(gecko.to_string()).contains("raw Gecko"));
    for threads in [json!([]), json!("another layout")] {
        let newer = json!({"meta": {"preprocessedProfileVersion": 900}, "threads": threads});
        assert!(error_of(newer.to_string()).contains("version 900"));
    }
    assert!(error_of(*b"\xdc\xdfJSLB\x01\0").contains("JsonSlabs"));
    assert!(error_of(&fixture("firefox/constructed-v66.json")[..400]).contains("cut off"));
}

#[test]
fn the_threads_that_samply_adds_for_cpus_count_no_sample_again() {
    let named = [("CPU", "0", "CPU"), ("CPU", "0", "CPU 0"), ("CPU", "70", "CPU")];
    for (count, label) in [(3, "CPU (70)"), (2, "CPU: CPU 0 (0)")] {
        let mut file = file(json!([null]), json!({"stack": [0, 0]}));
        let thread = |&(process, pid, name): &(&str, &str, &str)| {
            let mut thread = file["threads"][0].clone();
            thread["processName"] = json!(process);
            thread["pid"] = json!(pid);
            thread["name"] = json!(name);
            thread
        };
        file["threads"] = named[..count].iter().map(thread).collect();
        let profile = open(file.to_string());
        assert_eq!((stacks(&profile, "samples"), threads(&profile)[0]), (vec!["f 2".into()], label));
    }
}

#[test]
fn a_processed_profile_may_have_no_version() {
    let file = r#"{"meta": {"stackwalk": 1}, "threads": [{"samples": {"stack": [0, 0], "time": [0, 1]},
        "stackTable": {"frame": [0], "prefix": [null]}, "frameTable": {"func": [0]}, "funcTable": {"name": [0]},
        "stringArray": ["main"]}]}"#;
    assert_eq!(stacks(&open(file), "samples"), ["main 2"]);
}

#[test]
fn markers_nest_where_they_can_and_have_a_metric_of_their_own() {
    let mut file = file(json!([null]), json!({"stack": [0], "time": [1]}));
    file["meta"]["markerSchema"] =
        json!([{"name": "Load", "fields": [{"key": "url", "format": "unique-string"}]}]);
    file["threads"][0]["stringArray"] = json!(["f", "task", "paint", "load", "tick", "/cart"]);
    file["threads"][0]["markers"] = json!({
        "name": [1, 2, 3, 4, 3], "phase": [1, 1, 2, 0, 3], "startTime": [1, 2, 4, 5, null], "endTime": [6, 3, null, null, 9],
        "data": [null, {"type": "Paint", "layer": 5}, {"type": "Load", "url": 5}, null, null],
    });
    let profile = open(file.to_string());
    let expected =
        ["Markers: task 1..6 | paint{layer=5} 2..3", "Markers: load{url=/cart} 4..9", "Instants: tick 5..5"];
    assert_eq!(lanes(&profile, 1_000_000), expected);
    assert_eq!(stacks(&profile, "marker time"), ["load 5000000", "task 4000000", "task;paint 1000000"]);
    assert_eq!(profile.metric(profile.default_metric).name, "samples");
}
