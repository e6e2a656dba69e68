use crate::formats::shared::printed::testing::{
    assert_reads, call, one_line, self_cost, stated, text, totals,
};
use crate::formats::testing::{error_of, open, stacks, warnings};
use crate::model::{Profile, Shape};

fn report(name: &str) -> Profile {
    open(text(&format!("callgrind-annotate/{name}.txt")))
}

/// 720,340 in `stack_up'2`, and 360,190 in the outermost calls.
const STACK_UP: i64 = 1_080_530;

#[test]
fn every_layout_has_the_self_costs_of_the_plain_one() {
    for name in ["default", "tree-both", "tree-caller", "inclusive-tree"] {
        let profile = report(name);
        assert_eq!(totals(&profile), [5_211_187], "{name}");
        assert_eq!(
            ["weigh", "stack_up"].map(|name| self_cost(&profile, "Ir", name)),
            [2_640_560, STACK_UP],
            "{name}"
        );
        assert_eq!(warnings(&profile).is_empty(), name != "inclusive-tree", "{name}");
    }
}

#[test]
fn trees_have_the_totals_of_the_inclusive_report() {
    for name in ["inclusive", "tree-both", "tree-caller", "inclusive-tree"] {
        let profile = report(name);
        assert_eq!(
            ["ship", "stack_up"].map(|name| stated(&profile, "Ir", name)),
            [Some(2_460_820), Some(STACK_UP)]
        );
        let is_tree = name != "inclusive";
        assert_eq!((profile.shape == Shape::Estimated, profile.metrics[0].has_self), (is_tree, is_tree));
        assert_eq!(call(&profile, "ship", "weigh"), is_tree.then_some((Some(10), 660_140)), "{name}");
    }
    assert_eq!(stated(&report("inclusive"), "Ir", "main"), Some(5_082_804));
}

#[test]
fn cachegrind_has_a_metric_for_each_event() {
    let profile = report("cachegrind");
    assert_eq!((profile.metrics.len(), self_cost(&profile, "Ir", "weigh")), (9, 2_640_560));
    assert!(profile.lists_zero_costs);
}

#[test]
fn the_newer_cg_annotate_is_read_in_either_order_but_once() {
    let totals = "Events shown: Ir Dr\n\n10 (100.0%) 4 (100.0%)  PROGRAM TOTALS\n\n";
    let by_file = "  Ir____ Dr____  file:function\n\n< 9 (90.0%, 90.0%) 4 (100.0%, 100.0%)  a.c:\n  6 (60.0%) 4 (100.0%)    n::f(int)\n  \
                   3 (30.0%) 0    (anonymous namespace)::g()\n\n< 1 (10.0%, 100.0%) 0  a.h:n::f(int)\n\n-------\n";
    let by_function = "  Ir____ Dr____  function:file\n\n> 7 (70.0%, 70.0%) 4 (100.0%, 100.0%)  n::f(int):\n  6 (60.0%) 4 (100.0%)    a.c\n\n\
                       > 3 (30.0%, 100.0%) 0  (anonymous namespace)::g():a.c\n";
    for tables in [by_file, by_function, &format!("{by_file}{by_function}")] {
        assert_reads(format!("{totals}{tables}"), "Ir", &["(anonymous namespace)::g() 3", "n::f(int) 7"], "");
    }
}

#[test]
fn an_excerpt_shows_by_its_percentages_whether_it_is_inclusive() {
    let excerpt = |share| {
        format!(
            "Ir  file:function\n-----\n60 (60.00%)  a.c:f() [clone .cold] [/a]\n{share} ({share}.00%)  a.c:g\n"
        )
    };
    assert_reads(excerpt(30), "Ir", &["f() [clone .cold] 60", "g 30"], "`PROGRAM TOTALS` is missing");
    assert_eq!(stated(&open(excerpt(50)), "Ir", "g"), Some(50));
}

#[test]
fn a_difference_keeps_its_signs() {
    let profile = open("-1,000  PROGRAM TOTALS\n\nIr  file:function\n-----\n-1,500  a.c:f\n500  a.c:g\n");
    assert_eq!(
        (stacks(&profile, "Ir"), warnings(&profile)),
        (vec!["f -1500".into(), "g 500".into()], "".into())
    );
}

#[test]
fn a_second_report_is_left_out_and_one_line_is_refused() {
    let report = text("callgrind-annotate/tree-both.txt");
    assert!(warnings(&open(report.repeat(2))).contains("another report"));
    assert!(error_of(format!("Look:\n{}\n", one_line(&report))).contains("line breaks"));
}

#[test]
fn inclusive_rows_of_one_function_that_differ_only_bound_its_total() {
    let whole = text("callgrind-annotate/inclusive.txt");
    let row = whole.lines().find(|line| line.contains("depot.c:ship")).unwrap();
    let profile = open(whole.replace(row, &format!("{row}\n{}", row.replace("2,460,820", "1,000,000"))));
    assert_eq!(Vec::from_iter(profile.bounded_totals.values()), [&crate::model::Bound::Lower]);
    assert!(report("inclusive").bounded_totals.is_empty());
}
