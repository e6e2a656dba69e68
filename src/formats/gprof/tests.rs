use itertools::Itertools;

use crate::formats::shared::printed::testing::{
    assert_reads, call, one_line, self_cost, stated, text, totals,
};
use crate::formats::testing::{error_of, frames, open, stacks, warnings};
use crate::model::Shape;

const HUNDREDTH: i64 = 10_000_000;

#[test]
fn each_layout_of_one_run_gives_its_printed_figures() {
    let both = text("gprof/both.txt");
    let (flat, graph) = both.split_once("Call graph").unwrap();
    for report in [&both, flat, graph, &text("gprof/traditional.txt")] {
        let profile = open(report);
        assert_eq!(totals(&profile), [59 * HUNDREDTH, 110]);
        assert!(warnings(&profile).lines().all(|warning| warning.contains("in a cycle")));
        assert_eq!(
            (self_cost(&profile, "time", "weigh"), self_cost(&profile, "calls", "stack_up")),
            (23 * HUNDREDTH, 10)
        );
        if report == flat {
            assert_eq!((profile.shape, stated(&profile, "time", "ship")), (Shape::Flat, None));
        } else {
            assert_eq!(
                (profile.shape, stated(&profile, "time", "ship")),
                (Shape::Estimated, Some(27 * HUNDREDTH))
            );
            assert_eq!(call(&profile, "ship", "weigh"), Some((Some(10), 6 * HUNDREDTH)));
            // The only way into the cycle has the whole cycle's time.
            assert_eq!(stated(&profile, "time", "unpack"), Some(27 * HUNDREDTH));
        }
    }
}

#[test]
fn a_part_of_the_graph_keeps_the_total_and_its_callers() {
    let profile = open(text("gprof/part.txt"));
    assert_eq!((totals(&profile)[0], profile.is_partial), (59 * HUNDREDTH, true));
    assert_eq!(call(&profile, "main", "ship"), Some((Some(10), 27 * HUNDREDTH)));
}

const HEADING: &str = " time   seconds   seconds    calls  ms/call  ms/call  name\n";

#[test]
fn a_cut_table_and_a_damaged_row_are_named() {
    let rows = " 60,00 0,06 0,06 f(int, int)\n";
    assert_reads(
        format!("{HEADING}{rows}"),
        "time",
        &["f(int, int) 60000000"],
        "the rows hold 60.0% of the run",
    );
    let damaged = format!("{HEADING}{rows} 20.00 0.08 ?? g\n 20.00 0.10 0.02 h (a.c:9 @ 11f9)\n");
    let profile = open(damaged);
    assert_eq!(stacks(&profile, "time"), [" 20000000", "f(int, int) 60000000", "h 20000000"]);
    assert!(warnings(&profile).starts_with("line 3: skipped"));
    assert_eq!(frames(&profile).map(|frame| (frame.file, frame.line)).collect_vec(), [("", 0), ("a.c", 9)]);
}

#[test]
fn a_run_too_short_to_sample_opens_on_its_calls() {
    let profile = open(format!("{HEADING} 0.00 0.00 0.00 40 0.00 0.00 weigh\n"));
    assert_eq!(profile.metric(profile.default_metric).name, "calls");
}

#[test]
fn one_long_name_cannot_stand_for_a_great_many_calls() {
    let entry = format!("[1] 1.0 0.01 0.01 {} [1]\n{}", "f".repeat(1 << 20), " 1 g [2]\n".repeat(2000));
    assert!(
        error_of(format!("index % time self children called name\n{entry}")).contains("its names expand")
    );
}

#[test]
fn a_second_report_is_left_out_and_one_line_is_refused() {
    let report = text("gprof/both.txt");
    let profile = open(report.repeat(2));
    assert_eq!(totals(&profile), [59 * HUNDREDTH, 110]);
    assert!(warnings(&profile).contains("another report"));
    assert!(error_of(format!("Look:\n{}\n", one_line(&report))).contains("line breaks"));
}
