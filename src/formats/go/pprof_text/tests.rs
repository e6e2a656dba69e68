use crate::formats::shared::printed::testing::{
    assert_reads, call, function, one_line, self_cost, stated, text, totals,
};
use crate::formats::testing::{error_of, fixture, label_costs, open, stacks, total, warnings};
use crate::model::{Bound, Profile, Shape};

const MS: i64 = 1_000_000;

fn report(name: &str) -> Profile {
    open(text(&format!("pprof-text/{name}.txt")))
}

#[test]
fn every_report_of_one_profile_has_its_figures() {
    for (name, shape) in
        [("top", Shape::Flat), ("lines", Shape::Flat), ("tree", Shape::Estimated), ("traces", Shape::Exact)]
    {
        let profile = report(name);
        assert_eq!(
            (profile.shape, total(&profile, "cpu"), &*warnings(&profile)),
            (shape, 110 * MS, ""),
            "{name}"
        );
        assert_eq!(self_cost(&profile, "cpu", "main.weigh"), 100 * MS, "{name}");
    }
    assert_eq!(stated(&report("top"), "cpu", "main.ship"), Some(30 * MS));
    assert_eq!(call(&report("tree"), "main.ship", "main.weigh"), Some((None, 30 * MS)));
    assert!(
        stacks(&report("traces"), "cpu")
            .contains(&"runtime.main;main.main;main.ship;main.weigh 20000000".into())
    );
}

#[test]
fn tags_are_labels() {
    assert_eq!(label_costs(&report("traces"), "cpu", "site"), [("", 30 * MS), ("north", 80 * MS)]);
    let tagged = open("goroutine profile: total 3\n2 @ 0x1\n# labels: {\"job\":\"poll\"}\n1 @ 0x1\n");
    assert_eq!(label_costs(&tagged, "goroutine", "job"), [("", 1), ("poll", 2)]);
}

#[test]
fn the_lines_of_a_function_only_bound_its_total() {
    let profile = report("lines");
    assert_eq!(stated(&profile, "cpu", "main.main"), Some(80 * MS));
    assert_eq!(profile.bounded_totals[&function(&profile, "main.main")], Bound::Lower);
}

/// The two were written at one moment, and Go scaled the binary one itself.
#[test]
fn debug_text_agrees_with_the_binary_profile() {
    let binary = open(fixture("pprof/depot-heap.pb.gz"));
    let heap = report("heap-debug1");
    for metric in ["inuse_space", "inuse_objects", "alloc_space", "alloc_objects"] {
        let [printed, saved] = [&heap, &binary].map(|profile| self_cost(profile, metric, "main.crate"));
        assert!(printed == saved && saved > 0, "{metric}: {printed} {saved}");
    }
    assert_eq!(warnings(&heap), "");
}

#[test]
fn counts_and_delays() {
    assert!(stacks(&report("goroutine-debug1"), "goroutine").contains(&"main.dock 5".into()));
    // 46,351,966 cycles at 2,445,403,600 in a second.
    assert!(
        stacks(&report("mutex-debug1"), "delay").contains(&"main.hold;sync.(*Mutex).Unlock 18954730".into())
    );
    let sampled = "--- mutex:\ncycles/second=1000\nsampling period=5\n10 2 @ 0x1a\n";
    assert_reads(sampled, "delay", &["0x1a 10000000"], "one contention in 5");
    assert_reads(
        "goroutine profile: total 3\n2 @ 0x1\n#\t0x1\tf+0x1\ta.go:1\n",
        "goroutine",
        &["f 2"],
        "line 1: the costs",
    );
}

#[test]
fn a_damaged_record_does_not_lend_its_frames() {
    let text =
        "goroutine profile: total 2\n2 @ 0x1\n#\t0x1\tf+0x1\ta.go:1\n?? @ 0x2\n#\t0x2\tg+0x1\ta.go:2\n";
    assert_reads(text, "goroutine", &["f 2"], "line 4: skipped");
}

#[test]
fn gperftools_gives_its_unit_above_the_table() {
    let profile = open(
        "Total: 4.0 MB\n     3.5  87.5%  87.5%      4.0 100.0% crate\n     0.5  12.5% 100.0%      0.5  12.5% scrap\n",
    );
    assert_eq!(stacks(&profile, "bytes"), ["crate 3670016", "scrap 524288"]);
}

#[test]
fn an_excerpt_has_the_total_that_its_percentages_imply() {
    let profile =
        open("  1.50s 15.00% 15.00%   5s 50.00%  main.f\n  1us 1e-05% 15.00%   1us 1e-05%  main.g\n");
    assert_eq!(totals(&profile), [10_000 * MS]);
    assert!(warnings(&profile).contains("worked out from the percentages"));
}

#[test]
fn a_difference_keeps_its_signs() {
    let profile = open(
        "Type: delay\nShowing nodes accounting for -1us, 10% of 10us total\n-3us 30% 30% -3us 30% f\n2us 20% 10% 2us 20% g\n",
    );
    assert_eq!(
        (stacks(&profile, "delay"), profile.metrics[0].share_of),
        (vec!["f -3000".into(), "g 2000".into()], Some(10_000))
    );
}

#[test]
fn a_second_report_is_left_out_and_one_line_is_refused() {
    for name in ["top", "tree", "traces", "goroutine-debug1", "heap-debug1", "mutex-debug1"] {
        let once = text(&format!("pprof-text/{name}.txt"));
        let twice = open(once.repeat(2));
        assert_eq!(totals(&twice), totals(&open(&*once)), "{name}");
        assert!(warnings(&twice).contains("another report"), "{name}");
        assert!(error_of(format!("Look:\n{}\n", one_line(&once))).contains("line breaks"), "{name}");
    }
}

#[test]
fn rows_without_their_heading_say_what_they_were_taken_for() {
    let group = "Look:\n5 @ 0x11 0x22\n#\t0x10\tmain.dock+0x1\ta.go:3\n#\t0x21\tmain.main+0x1\ta.go:9\n";
    assert_reads(group, "goroutine", &["main.main;main.dock 5"], "the heading is missing");
    let rows = "  3.0  66.7%  66.7%  3.0  66.7% bigs\n  1.5  33.3% 100.0%  1.5  33.3% smalls\n";
    assert_eq!(self_cost(&open(rows), "bytes", "smalls"), 3 << 19);
}

#[test]
fn traces_with_addresses_are_not_taken_for_perf_script() {
    let trace =
        "      10ms   00000000004b50b5 main.f a.go:14\n             00000000004de547 main.main a.go:26\n";
    let rule = "-----------+-------------------------------------------------------\n";
    let report = format!("Build ID: 29feb6\nType: cpu\n{rule}{}", format!("{trace}{rule}").repeat(3));
    assert_reads(report, "cpu", &["main.main;main.f 30000000"], "");
}
