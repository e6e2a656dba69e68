//! Grids copied from the GUI, and the tables of other analyses.

use super::{STACKS, times};
use crate::formats::testing::{error_of, open, stacks, warnings};
use crate::model::{Shape, Unit};

const TOP_DOWN: &str = "Function Stack\tCPU Time: Total\tCPU Time: Self\nTotal\t100.0%\t0s\n  main\t100.0%\t0.500s\n    \
    solve\t75.0%\t1.000s\n      dot<double, 3>\t50.0%\t2.000s\n    dot<double, 3>\t12.5%\t500.000ms\n";

#[test]
fn a_top_down_grid_gives_its_self_costs_and_names_a_collapsed_row() {
    let profile = open(TOP_DOWN);
    assert_eq!((times(&profile), warnings(&profile)), (STACKS.map(String::from).to_vec(), String::new()));
    let collapsed = open(TOP_DOWN.replace("      dot<double, 3>\t50.0%\t2.000s\n", ""));
    assert!(warnings(&collapsed).contains("collapsed") && collapsed.is_partial);
    let part =
        open("Function Stack\tCPU Time: Total\tCPU Time: Self\n  f\t40.0%\t1.000s\n    g\t20.0%\t1.000s\n");
    assert_eq!(times(&part), ["f 1000", "f;g 1000"]);
    assert!(warnings(&part).contains("only 40.0%"));
}

#[test]
fn the_callers_in_a_bottom_up_grid_share_out_the_cost_of_their_function() {
    let rows = "dot\t3.000s\n  solve\t2.000s\n    ↖ step ← main\t1.500s\n    ↖ main\t0.500s\n  ↖ main\t1.000s\nidle\t0.250s\n";
    let expected = ["idle 250", "main;dot 1000", "main;solve;dot 500", "main;step;solve;dot 1500"];
    let in_module =
        format!("app\t3.250s\n{}", rows.lines().map(|row| format!("  {row}\n")).collect::<String>());
    for (levels, rows) in [("Function / Call Stack", rows), ("Module / Function / Call Stack", &in_module)] {
        let profile = open(format!("{levels}\tCPU Time\n{rows}"));
        assert_eq!(times(&profile), expected);
        assert!(warnings(&profile).contains("collapsed") && profile.warnings.len() == 1);
    }
    let flush = format!("Function / Call Stack\tCPU Time\n{}", rows.replace("  ", ""));
    assert!(error_of(flush).contains("indentation"));
}

#[test]
fn many_callers_without_a_function_are_skipped() {
    let strays = "↖ main\t1.000s\n".repeat(20_000);
    let profile = open(format!("Function / Call Stack\tCPU Time\n{strays}f\t2.000s\n  ↖ main\t2.000s\n"));
    assert_eq!(times(&profile), ["main;f 2000"]);
    assert!(warnings(&profile).contains("no function above it"));
}

#[test]
fn the_parts_of_a_function_are_not_added_to_it() {
    let profile = open("Function / Thread / Call Stack\tCPU Time\nf\t3.000s\n  one\t2.000s\n  two\t1.000s\n");
    assert_eq!((times(&profile), profile.shape), (vec!["f 3000".into()], Shape::Flat));
}

#[test]
fn a_row_of_a_grid_may_end_before_its_labels() {
    let header = "Function / Call Stack\tClockticks\tRetiring\tAverage CPU Frequency\tModule\tSource File";
    let profile = open(format!("{header}\nf\t7,000\t40.0%\t3.5 GHz\tapp\n\ng\t12,000\t9.0%\t800.0 MHz\n"));
    assert_eq!(stacks(&profile, "Clockticks"), ["f 7000", "g 12000"]);
    assert_eq!((profile.metrics.len(), profile.ratios.len(), profile.warnings.len()), (1, 2, 0));
}

#[test]
fn summaries_of_memory_and_of_waits_are_read() {
    let memory = open(
        "Top Memory-Consuming Functions\nFunction  Memory Consumption\n--------  ------------------\n\
         grow                  1.5 GB\n[Others]              4.1 KB\n",
    );
    assert_eq!(stacks(&memory, "Memory Consumption"), ["(below threshold) 4100", "grow 1500000000"]);
    assert_eq!(memory.metrics[0].unit, Unit::Bytes);
    let waits = open(
        "Top Functions with Spin or Overhead Time\nFunction  Spin and Overhead Time\n--------  ----------------------\n\n\
         Top Waiting Objects\nSync Object  Wait Time\n-----------  ---------\nMutex 0x1f      2.000s\n",
    );
    assert_eq!(stacks(&waits, "Wait Time"), ["Mutex 0x1f 2000000000"]);
}
