use std::collections::BTreeMap;

use itertools::Itertools;

use crate::formats::shared::printed::testing::{
    assert_reads, call, function, one_line, self_cost, stated, text, totals,
};
use crate::formats::testing::{error_of, open, stacks, threads, warnings};
use crate::model::{Bound, Profile, Shape};

const EVENT: &str = "cpu-clock:u";
/// Each sample of the recording has this period.
const PERIOD: i64 = 1_001_001;

fn report(name: &str) -> Profile {
    open(text(&format!("perf-report/{name}.txt")))
}

fn samples(cost: i64) -> i64 {
    (cost + PERIOD / 2) / PERIOD
}

fn stacks_in_samples(profile: &Profile) -> BTreeMap<String, i64> {
    let stacks = stacks(profile, EVENT);
    let counted = stacks.iter().filter_map(|line| line.rsplit_once(' '));
    let counted = counted.map(|(stack, cost)| (stack.to_owned(), samples(cost.parse().unwrap())));
    counted.filter(|&(_, count)| count > 0).collect()
}

/// perf's own count of each stack, as `-g folded,0,caller,count` lists them.
fn expected() -> BTreeMap<String, i64> {
    let listing = text("perf-report/folded-count.txt");
    let lines = listing.lines().filter(|line| line.contains(';')).filter_map(|line| line.split_once(' '));
    lines.filter_map(|(count, stack)| Some((stack.to_owned(), count.parse().ok()?))).collect()
}

#[test]
fn every_layout_of_whole_stacks_gives_the_same_ones() {
    assert_eq!(expected().values().sum::<i64>(), 307);
    for name in [
        "children-caller",
        "self-callee",
        "self-caller",
        "self-fractal",
        "self-symbol",
        "flat-chains",
        "folded-count",
        "period",
    ] {
        let profile = report(name);
        assert_eq!((profile.shape, &*warnings(&profile)), (Shape::Exact, ""), "{name}");
        assert_eq!(
            (totals(&profile), stacks_in_samples(&profile)),
            (vec![307 * PERIOD], expected()),
            "{name}"
        );
    }
}

#[test]
fn graphs_of_totals_give_calls() {
    for name in ["children-callee", "children-symbol"] {
        let profile = report(name);
        assert_eq!((profile.shape, &*warnings(&profile)), (Shape::Estimated, ""), "{name}");
        let cost = |caller, callee| samples(call(&profile, caller, callee).unwrap().1);
        assert_eq!(
            [cost("main", "ship"), cost("ship", "weigh"), cost("receive", "weigh")],
            [159, 49, 35],
            "{name}"
        );
        assert_eq!(stated(&profile, EVENT, "ship").map(samples), Some(159));
    }
}

#[test]
fn tables_without_graphs_are_flat_whatever_their_columns() {
    for name in ["separator", "hierarchy", "fields", "verbose"] {
        let profile = report(name);
        assert_eq!((profile.shape, &*warnings(&profile)), (Shape::Flat, ""), "{name}");
        assert_eq!(samples(self_cost(&profile, EVENT, "weigh")), 156, "{name}");
    }
    assert_eq!(self_cost(&report("fields"), "samples", "ship"), 41);
}

#[test]
fn a_group_has_a_metric_for_each_member() {
    let profile = report("group");
    assert_eq!(totals(&profile), [91 * PERIOD, 62, 91, 6]);
    assert_eq!(self_cost(&profile, "page-faults", "_dl_map_object_from_fd"), 41);
}

const HEADER: &str = "# Samples: 100  of event 'n'\n# Event count (approx.): 1000\n";

#[test]
fn pruned_callers_are_marked_and_too_many_make_an_estimate() {
    let rows = "    99.60%  [.] f\n            |\n            |--60.00%--f\n            |          g\n            |\n             --39.00%--f\n\n     0.40%  [.] h\n";
    let report = format!("{HEADER}# Overhead  Symbol\n{rows}");
    let expected = ["(below threshold);f 6", "(below threshold);h 4", "f 390", "g;f 600"];
    assert_reads(report, "n", &expected, "perf left out the small branches, so 1.0%");
    let rows = "  100.00%  0.00%  a  [.] main\n            ---main\n                --60.00%--f\n\n   60.00%  60.00%  a  [.] f\n            \
                ---main\n               f\n\n   40.00%  40.00%  a  [.] g\n";
    let profile = open(format!("{HEADER}{rows}"));
    assert_eq!((profile.shape, stated(&profile, "n", "main")), (Shape::Estimated, Some(1000)));
}

#[test]
fn a_report_with_no_threshold_has_no_pruned_callers() {
    let rows = " 100.00%  a  [.] f\n            ---f\n                --1.00%--g\n";
    assert_reads(format!("{HEADER}{rows}"), "n", &["f 990", "g;f 10"], "");
}

#[test]
fn overloads_only_bound_their_total() {
    let profile = open(format!("{HEADER} 60.00%  10.00%  a  [.] f\n 50.00%  50.00%  a  [.] f\n"));
    assert_eq!(profile.bounded_totals.values().collect_vec(), [&Bound::Upper]);
}

#[test]
fn excerpts_of_the_report_and_of_the_screen() {
    let rows = ["(anonymous namespace)::f 331500", "read 100000"];
    for excerpt in [
        "    33.15%  dock 1  depot  [.] (anonymous namespace)::f\n    10,00%  depot  [kernel.kallsyms]  [k] read\n",
        "33.15% dock 1 depot [.] (anonymous namespace)::f\n10.00% depot [kernel.kallsyms] [k] read\n",
        "  Children      Self  Command  Shared Object  Symbol\n+   50.00%    33.15%  dock 1  depot  [.] (anonymous namespace)::f\n\
         -   10.00%    10.00%  depot  [kernel.kallsyms]  [k] read\n",
    ] {
        assert_reads(excerpt, "Overhead (ppm)", &[" 568500", rows[0], rows[1]], "the event count is missing");
        assert_eq!(threads(&open(excerpt)), ["dock 1", "depot"]);
    }
}

#[test]
fn a_long_trunk_cannot_stand_in_a_great_many_stacks() {
    let graph = format!("   ---f\n{}{}", "      g\n".repeat(5000), "       --0.01%--h\n".repeat(5000));
    assert!(error_of(format!("{HEADER} 100.00%  [.] f\n{graph}")).contains("its graphs expand"));
}

#[test]
fn what_cannot_be_read_is_named() {
    let whole = text("perf-report/self-callee.txt");
    let unindented = open(whole.lines().map(one_line).join("\n"));
    assert_eq!((unindented.shape, samples(self_cost(&unindented, EVENT, "weigh"))), (Shape::Flat, 156));
    assert!(warnings(&unindented).contains("lost their indentation"));
    let damaged = open(whole.replace("22.48%  depot", "??.??%  depot"));
    assert_eq!(samples(self_cost(&damaged, EVENT, "stack_up")), 0);
    assert!(!stacks(&damaged, EVENT).iter().any(|stack| stack.contains("stack_up")));
    assert!(warnings(&open(whole.repeat(2))).contains("another report"));
    assert!(error_of(format!("Look:\n{}\n", one_line(&whole))).contains("line breaks"));
    assert!(
        error_of("# Baseline  Delta Abs  Shared Object  Symbol\n  50.00%  +1.00%  a  [.] f\n")
            .contains("perf diff")
    );
}

fn first_lines(count: usize) -> Profile {
    open(text("perf-report/children-caller.txt").lines().take(count).join("\n"))
}

#[test]
fn the_top_of_a_default_report_has_the_functions_of_its_first_graph() {
    let profile = first_lines(50);
    assert_eq!((profile.shape, totals(&profile)), (Shape::Estimated, vec![307 * PERIOD]));
    assert!(warnings(&profile).starts_with("rows are missing, so totals are lower bounds"));
    let total = |name| stated(&profile, EVENT, name).map(samples);
    assert_eq!(["main", "ship", "weigh"].map(total), [307, 159, 156].map(Some));
    assert_eq!(["main", "ship", "weigh"].map(|name| samples(self_cost(&profile, EVENT, name))), [0, 41, 156]);
    assert_eq!(samples(call(&profile, "main", "receive").unwrap().1), 148);
    assert_eq!(profile.bounded_totals.get(&function(&profile, "ship")), Some(&Bound::Lower));
}

#[test]
fn what_a_cut_branch_leaves_is_no_self_cost() {
    // It ends at `--15.96%--weigh`, before `receive`.
    let profile = first_lines(25);
    let own =
        ["main", "ship", "stack_up", "(not shown)"].map(|name| samples(self_cost(&profile, EVENT, name)));
    assert_eq!(own, [0, 0, 69, 307 - 69]);
}

#[test]
fn callees_are_no_callers_where_the_children_column_is_hidden() {
    let without_children = |line: &str| match line.contains("[.] ") {
        true => line[10..].to_owned(),
        false => line.replace("Children      Self", "Overhead"),
    };
    let profile = open(text("perf-report/children-caller.txt").lines().map(without_children).join("\n"));
    assert_eq!((stacks_in_samples(&profile), &*warnings(&profile)), (expected(), ""));
}

#[test]
fn columns_that_perf_was_told_to_leave_out_are_not_missed() {
    let one =
        format!("# symbol: f\n{HEADER}# Overhead  Command\n 100.00%  app\n          ---f\n             g\n");
    assert_reads(one, "n", &["g;f 1000"], "");
    assert_reads(
        format!("{HEADER}#  Samples  Symbol\n   70  [.] f\n   30  [.] g\n"),
        "samples",
        &["f 70", "g 30"],
        "",
    );
    assert_reads(
        format!("{HEADER}#  Period  Symbol\n   700  [.] f\n   300  [.] g\n"),
        "n",
        &["f 700", "g 300"],
        "",
    );
}

#[test]
fn a_report_of_one_thread_among_several_is_no_excerpt() {
    let rows = "   40.00%  0.00%  a  [.] main\n            ---main\n               f\n\n\
                \x20  40.00%  40.00%  a  [.] f\n            ---main\n               f\n";
    assert_reads(format!("{HEADER}{rows}"), "n", &[" 600", "main;f 400"], "the rows that are missing");
}

#[test]
fn a_graph_that_has_ended_leaves_nothing_unshown() {
    let row = "   40.00%  0.00%  a  [.] main\n            ---main\n               f\n";
    let own = |end| self_cost(&open(format!("{HEADER}{row}{end}")), "n", "f");
    assert_eq!(["", "\n"].map(own), [0, 400]);
}
