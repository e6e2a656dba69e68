use itertools::Itertools;

use crate::formats::shared::printed::testing::{assert_reads, one_line, text, totals};
use crate::formats::testing::{error_of, frames, open, stacks, threads, warnings};

/// Ten rounds of depot.c call `weigh` in four ways.
#[test]
fn a_recording_counts_each_call() {
    let ways = ["receive;unpack;open_box;unpack", "receive;unpack", "receive", "ship"];
    let expected = ways.map(|way| format!("__libc_start_call_main;main;{way};weigh 10"));
    assert_reads(text("bpftrace/ustack.txt"), "samples", &expected.each_ref().map(String::as_str), "");
}

#[test]
fn each_map_of_stacks_and_numbers_is_a_metric() {
    let profile = open(text("bpftrace/maps.txt"));
    assert_eq!(profile.metrics.iter().map(|metric| &metric.name).collect_vec(), ["calls", "height"]);
    assert_eq!(stacks(&profile, "height"), ["ship;stack_up 20", "stack_up;stack_up 10"]);
    assert_eq!((totals(&profile), threads(&profile)), (vec![30, 30], vec!["depot"]));
    assert!(frames(&profile).any(|frame| (frame.name, frame.module) == ("ship", "/srv/depot/depot")));
    assert!(warnings(&profile).contains("`@by` holds histograms") && warnings(&profile).contains("`@st`"));
}

#[test]
fn the_kernel_is_innermost_in_either_order_and_an_empty_stack_counts() {
    let (kernel, user) =
        ("\n    vfs_read+1\n    entry_SYSCALL_64+2\n", "\n    operator+(A, B)+3\n    main+4\n");
    let maps = format!("@[, ]: 1\n@[{kernel}, {user}]: 2\n@[{user}, {kernel}]: 3\n");
    assert_reads(maps, "samples", &[" 1", "main;operator+(A, B);entry_SYSCALL_64;vfs_read 5"], "");
}

#[test]
fn a_map_printed_twice_and_a_cut_stack_are_named() {
    let map = "@[\n    f+1\n]: 1\n@[\n    g+1\n]: 2\n";
    assert_reads(map.repeat(2), "samples", &["f 2", "g 4"], "line 7: `@` is printed again");
    assert_reads(
        format!("{map}@[\n    h+1\n"),
        "samples",
        &["f 1", "g 2"],
        "line 7: this stack has no value",
    );
}

#[test]
fn bcc_has_a_process_below_each_stack() {
    let profile = open(text("bpftrace/constructed-offcputime.txt"));
    assert_eq!(
        stacks(&profile, "off-cpu"),
        ["[Missed User Stack];schedule 5000", "main;read;schedule 17000"]
    );
    assert_eq!(threads(&profile), ["dock 1 (8)", "depot (7)"]);
    assert!(warnings(&profile).contains("lost samples"));
    let stackcount = "Tracing 1 functions for \"f\"... Hit Ctrl-C to end.\n^C\n  f\n  main\n    depot [7]\n    3\n\nDetaching...\n";
    assert_reads(stackcount, "samples", &["main;f 3"], "");
}

#[test]
fn dtrace_has_modules_keys_and_a_gap_between_its_stacks() {
    let profile = open(text("bpftrace/constructed-dtrace.txt"));
    assert_eq!(stacks(&profile, "samples"), [" 1", "main;0x1f00;weigh(int) 2", "main;read;sys_read 4"]);
    assert_eq!((threads(&profile), &*warnings(&profile)), (vec!["depot"], ""));
}

#[test]
fn one_line_is_refused() {
    for name in ["constructed-dtrace", "constructed-offcputime"] {
        let joined = one_line(&text(&format!("bpftrace/{name}.txt")));
        assert!(error_of(format!("Look:\n{joined}\n")).contains("line breaks"), "{name}");
    }
    assert!(error_of("Look:\n@[ f+1 main+2 ]: 3\n").contains("line breaks"));
}
