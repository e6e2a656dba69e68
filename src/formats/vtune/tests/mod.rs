mod grids;
mod saved;

use crate::formats::shared::printed::testing::{one_line, stated, text};
use crate::formats::testing::{error_of, open, stacks, warnings};
use crate::model::{Bound, Call, Profile, Shape};

const TIME: &str = "CPU Time";
const HOTSPOTS: [&str; 3] = ["[Outside any known module] 500", "dot<double, 3> 2500", "operator new 1000"];
const STACKS: [&str; 4] =
    ["main 500", "main;dot<double, 3> 500", "main;solve 1000", "main;solve;dot<double, 3> 2000"];

fn report(name: &str) -> String {
    text(&format!("vtune/constructed-{name}"))
}

/// The stacks in milliseconds.
fn times(profile: &Profile) -> Vec<String> {
    stacks(profile, TIME).iter().map(|stack| stack.strip_suffix("000000").unwrap().into()).collect()
}

/// A CSV fixture with another delimiter.
fn delimited(name: &str, delimiter: &str) -> String {
    report(name).replace(", ", "\0").replace(',', delimiter).replace('\0', ", ")
}

#[test]
fn every_column_of_hotspots_is_its_own_metric_in_every_layout() {
    let text = report("hotspots.txt");
    let collapsed = text.lines().map(one_line).collect::<Vec<_>>().join("\n");
    let csv = [",", "\t", ";", ":", "^", "||"].map(|delimiter| delimited("hotspots.csv", delimiter));
    let decimal_commas = csv[2].replace(";0.", ";0,").replace(";1.", ";1,").replace(";2.", ";2,");
    for report in [one_line(&text), collapsed, text, decimal_commas].into_iter().chain(csv) {
        let profile = open(report.clone());
        assert_eq!(times(&profile), HOTSPOTS, "{report}");
        assert_eq!(stacks(&profile, "CPU Time:Spin Time"), ["operator new 250000000"]);
        assert_eq!(stacks(&profile, "Instructions Retired")[0], "dot<double, 3> 6390000200");
        assert_eq!((profile.shape, profile.metrics.len()), (Shape::Flat, 4));
        assert_eq!(profile.warnings.len(), usize::from(!report.contains('\n')), "{}", warnings(&profile));
        let dot = profile.symbols.frame(profile.symbols.frames().next().unwrap());
        assert_eq!((dot.module, dot.file), ("grid", "vec.h"));
    }
}

#[test]
fn ratios_are_never_added() {
    let profile = open(report("hotspots.csv"));
    let ratio = &profile.ratios[0];
    let values: Vec<_> = profile.symbols.functions().map(|function| ratio.values[&function]).collect();
    assert_eq!((ratio.name.as_str(), values), ("CPI Rate", vec![None, Some(1.5), Some(0.0)]));
}

#[test]
fn rows_that_lost_their_tags_keep_their_costs() {
    let stripped = report("hotspots.txt").replace("dot<double, 3>(double const*, int)", "");
    let stripped = stripped.replace("dot<double, 3>", "");
    for report in [one_line(&stripped), stripped] {
        assert_eq!(times(&open(report))[0], "(name lost) 2500");
    }
}

#[test]
fn a_header_may_be_wrapped() {
    let header = "Function  CPU Time  CPU Time:\n                    Spin Time\n";
    let table = format!("{header}--------  --------  ---------\nf           2.000s        5ms\n");
    assert_eq!(stacks(&open(table), "CPU Time:Spin Time"), ["f 5000000"]);
}

#[test]
fn damaged_and_cut_rows_are_named() {
    let text = report("hotspots.txt").replace("1.000s", "1.0?0s");
    let profile = open(&text[..text.rfind("0.500s").unwrap() + 3]);
    assert_eq!(times(&profile), ["dot<double, 3> 2500"]);
    assert_eq!(stacks(&profile, "CPU Time:Spin Time"), ["operator new 250000000"]);
    assert!(
        warnings(&profile).starts_with("line 7: skipped") && warnings(&profile).contains("line 5: `1.0?0s`")
    );
}

#[test]
fn top_down_and_callstacks_give_the_same_stacks() {
    for name in ["top-down.txt", "top-down.csv", "callstacks.txt", "callstacks.csv"] {
        let profile = open(report(name));
        assert_eq!(times(&profile), STACKS, "{name}");
        assert_eq!((profile.shape, profile.metrics.len()), (Shape::Exact, 1));
        // Only `main` has a cost and no caller.
        assert_eq!(profile.warnings.len(), usize::from(name.starts_with("callstacks")));
        assert!(error_of(one_line(&report(name))).contains("line break"), "{name}");
    }
}

#[test]
fn a_total_column_alone_is_in_seconds_or_in_percent() {
    let seconds = open("Function Stack,CPU Time:Total\nTotal,4.0\n main,4.0\n  solve,3.0\n");
    assert_eq!(times(&seconds), ["main 1000", "main;solve 3000"]);
    let percent = open("Function Stack,CPU Time:Total\nTotal,100.0\n main,100.0\n  solve,75.0\n");
    assert_eq!(stacks(&percent, "CPU Time (ppm)"), ["main 250000", "main;solve 750000"]);
}

#[test]
fn missing_rows_are_noticed() {
    let without = |name, row| open(report(name).replacen(row, "", 1));
    assert!(without("top-down.csv", "  \"dot<double, 3>\",12.5,0.500,grid\n").is_partial);
    let callstacks = without("callstacks.csv", ",main,0.500,grid\n");
    assert_eq!(times(&callstacks)[0], "dot<double, 3> 500");
    assert!(warnings(&callstacks).starts_with("line 2: the report lists no callers"));
    assert!(without("gprof-cc.csv", "[4],62.5,2.500,0.0,\"dot<double, 3>\",[4]\n").is_partial);
    assert!(error_of(report("top-down.csv").replace("\n ", "\n")).contains("indentation"));
}

#[test]
fn gprof_cc_gives_calls_and_counts_a_cycle_once() {
    for name in ["gprof-cc.txt", "gprof-cc.csv"] {
        let profile = open(report(name));
        assert_eq!(times(&profile), ["dot<double, 3> 2500", "main 500", "solve 1000"]);
        assert_eq!((profile.shape, stated(&profile, TIME, "solve")), (Shape::Estimated, Some(3_000_000_000)));
        let name = |function| &profile.symbols.name(function)[..3];
        let cost = |call: &Call| call.cost(profile.default_metric) / 1_000_000;
        let calls =
            profile.graph.calls().iter().map(|call| (name(call.caller), name(call.callee), cost(call)));
        let expected = [("mai", "sol", 3000), ("mai", "dot", 500), ("sol", "dot", 2000), ("sol", "sol", 0)];
        assert_eq!(calls.collect::<Vec<_>>(), expected);
        assert_eq!(warnings(&profile), "");
    }
}

#[test]
fn in_a_cycle_only_the_member_that_is_entered_has_an_exact_total() {
    let profile = open(
        "Index,% CPU Time:Total,CPU Time:Self,CPU Time:Children,Name,Index
[1],100.0,1.0,9.0,main,[1]
,,9.0,0.0,  trace <cycle 1>,[2]
,,,,,
[2],20.0,2.0,0.0,trace <cycle 1>,[2]
,,,,  shade <cycle 1>,[3]
,,,,,
[3],70.0,7.0,0.0,shade <cycle 1>,[3]
,,,,  trace <cycle 1>,[2]
",
    );
    assert_eq!(
        ["trace", "shade"].map(|name| stated(&profile, TIME, name)),
        [Some(9_000_000_000), Some(7_000_000_000)]
    );
    let bounded =
        profile.bounded_totals.iter().map(|(&function, &bound)| (profile.symbols.name(function), bound));
    assert_eq!(bounded.collect::<Vec<_>>(), [("shade", Bound::Lower)]);
    assert!(warnings(&profile).contains("marked ≥"));
}

#[test]
fn hardware_events_are_counts() {
    for report in [one_line(&report("hw-events.txt")), report("hw-events.txt")] {
        let counts = stacks(&open(report), "Hardware Event Count:INST_RETIRED.ANY");
        assert_eq!(counts, ["main 2000003", "solve 6390000000"]);
    }
}

#[test]
fn a_summary_gives_its_hotspots_unless_a_whole_report_follows() {
    for name in ["summary.txt", "summary.csv"] {
        let profile = open(report(name));
        assert_eq!(times(&profile), ["(below threshold) 500", "dot<double, 3> 2500", "solve 1000"]);
        assert_eq!((profile.is_partial, warnings(&profile).as_str()), (true, ""));
        assert_eq!(profile.facts[0].0, "Elapsed Time");
    }
    assert_eq!(times(&open(report("summary.txt") + &report("top-down.txt"))), STACKS);
}

#[test]
fn a_second_table_is_not_added_to_the_first() {
    let profile = open(report("hotspots.csv").repeat(2));
    assert_eq!(times(&profile), HOTSPOTS);
    assert!(warnings(&profile).starts_with("line 6: skipped: another"));
}

#[test]
fn a_sum_that_was_typed_below_a_table_is_not_counted() {
    for header in ["Function,CPU Time\n", "Function Stack,CPU Time:Self\nTotal,0\n "] {
        let profile = open(format!("{header}f,2.0\nTotal,2.0\n"));
        assert_eq!((times(&profile), profile.warnings.len()), (vec!["f 2000".into()], 1));
    }
}

#[test]
fn other_tables_are_not_vtune() {
    let ruled = "Benchmark  CPU Time\n---------  --------\nf  1s\n";
    for text in ["Function,Calls\nf,1\n", ruled, "Function and CPU Time\n"] {
        assert!(error_of(text).contains("not a profile"), "{text}");
    }
}
