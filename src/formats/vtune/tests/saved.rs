//! Tables that went through a spreadsheet.

use super::{HOTSPOTS, STACKS, TIME, delimited, report, times};
use crate::formats::shared::printed::testing::assert_reads;
use crate::formats::testing::{open, stacks, warnings};

#[test]
fn the_form_of_a_table_does_not_change_its_costs() {
    let each_line = |csv: &str, edit: fn(&str) -> String| csv.lines().map(edit).collect::<String>();
    for (name, expected) in [("hotspots.csv", &HOTSPOTS[..]), ("top-down.csv", &STACKS)] {
        let csv = delimited(name, ";").replace("war:Column filter is ON.\n", "");
        let (header, rows) = csv.split_once('\n').unwrap();
        for saved in [
            format!("{}\n{rows}", header.to_uppercase()),
            format!("{}\n{rows}", header.to_lowercase().replace(' ', "_")),
            format!("My run;;;\n;;;\n{csv}"),
            csv.replace(';', "; "),
            csv.replace('"', ""),
            csv.replace('\n', ";;\n"),
            csv.replace('\n', "\n;;;\n"),
            csv.replace('\n', "\n\n"),
            each_line(&csv, |line| format!(";{line}\n")),
            each_line(&csv, |line| format!("\"{}\"\n", line.replace('"', "").replace(';', "\";\""))),
        ] {
            let profile = open(saved.clone());
            assert_eq!(times(&profile), expected, "{saved}");
            assert_eq!(warnings(&profile), "", "{saved}");
        }
    }
    let split = report("top-down.csv").replace("   \"dot<double, 3>\"", r#""   ""dot<double"," 3>""""#);
    assert_eq!(times(&open(split)), STACKS);
    let summary = report("summary.csv");
    for saved in [summary.replace("\n1,", "\n\"1\", "), summary.replace('\n', ",,\n,,,\n")] {
        let profile = open(saved);
        assert_eq!((times(&profile), warnings(&profile)), (times(&open(summary.clone())), String::new()));
    }
    assert_reads("CPU Time,Function\n2.0,f\n", TIME, &["f 2000000000"], "");
    assert_reads("| Function | CPU Time |\n|---|--:|\n| f | 2.0s |\n", TIME, &["f 2000000000"], "");
}

#[test]
fn the_other_cells_show_how_a_count_is_written() {
    for (time, first, second, warning) in [
        ("0,5", "6.390.000.000", "250.000", ""),
        ("0,5", "6390000000", "250.000", ""),
        ("0.5", "6.390.000.000", "250.000", ""),
        ("0.5", "6,390,000,000", "250,000", ""),
        ("0,5", "6 390 000 000", "250000,000", ""),
        ("0.5", "6.390000000E+09", "250000.0", ""),
        ("0.5", "6.39E+09", "250000", "line 2: `6.39E+09` under `Clockticks` has an exponent"),
        ("1", "6390000000", "250.000", "line 3: the mark in `250.000` under `Clockticks` has two readings"),
    ] {
        let csv = format!("Function;CPU Time;Clockticks\nf;{time};{first}\ng;0;{second}\n");
        assert_reads(csv, "Clockticks", &["f 6390000000", "g 250000"], warning);
    }
}

#[test]
fn a_time_may_have_an_exponent_or_grouped_digits() {
    let table = |first: &str, second: &str| format!("Function;CPU Time\nf;{first}\ng;{second}\n");
    assert_reads(table("9.8e-05", "1,250.5"), TIME, &["f 98000", "g 1250500000000"], "");
    assert_reads(table("1,250", "1.250,5"), TIME, &["f 1250000000", "g 1250500000000"], "");
    assert_reads(table("0,5", "250.000"), TIME, &["f 500000000", "g 250000000000000"], "line 3: the mark");
    assert_reads(
        table("0.5", "3.990.747"),
        TIME,
        &["f 500000000"],
        "line 3: `3.990.747` under `CPU Time` has several",
    );
}

#[test]
fn a_bad_cell_costs_only_itself_and_is_named() {
    for cell in ["n/a", "N/A", "#VALUE!", "NaN", "about 7", "-7", ""] {
        let profile = open(format!("Function,CPU Time,Clockticks\nf,1.5,9\n\ng,2.5,{cell}\n"));
        assert_eq!(times(&profile), ["f 1500", "g 2500"]);
        assert_eq!(stacks(&profile, "Clockticks"), ["f 9"]);
        let warnings = warnings(&profile);
        assert!(warnings.starts_with("line 4: ") && warnings.contains("under `Clockticks`"), "{warnings}");
    }
    let tree = "Function Stack,CPU Time:Total\nTotal,4.0\n main,4.0\n  solve,n/a\n   dot,3.0\n";
    assert_reads(tree, TIME, &["main 1000000000", "main;solve;dot 3000000000"], "line 4: `n/a`");
}

#[test]
fn stated_totals_and_percentages_are_checked() {
    let without_solve = open(report("summary.csv").replace("1,solve,grid,1.000,25.0\n", ""));
    assert!(warnings(&without_solve).starts_with("line 3: ") && without_solve.is_partial);
    assert!(warnings(&without_solve).contains("they are 3 s, not 4 s"));
    for (name, from, to) in
        [("top-down.csv", "50.0,2.000", "50.0,20.00"), ("gprof-cc.csv", "62.5,2.500", "62.5,1.500")]
    {
        assert!(
            warnings(&open(report(name).replace(from, to))).contains("disagree with the file's percentages"),
            "{name}"
        );
    }
    let seconds = "Function Stack,CPU Time:Total,CPU Time:Self\nTotal,4.0,0\n main,4.0,1.0\n  f,3.0,3.0\n";
    assert_eq!(warnings(&open(seconds)), "");
    assert!(warnings(&open(seconds.replace("  f,3.0,3.0\n", ""))).contains("its `Total` row"));
    assert!(warnings(&open("Function,CPU Time\nf,2.0\nTotal,3.0\n")).contains("they are 2 s, not 3 s"));
}

#[test]
fn a_unit_in_a_heading_holds_for_its_cells() {
    let table = "Function,CPU Time (ms),Allocation Size [MB]\nf,1500,2.5\ng,0.25,0\n";
    assert_reads(table, "CPU Time (ms)", &["f 1500000000", "g 250000"], "");
    assert_reads(table, "Allocation Size [MB]", &["f 2500000"], "");
}

#[test]
fn a_unit_may_be_spelt_out_and_rows_may_be_numbered() {
    for heading in ["CPU Time (milliseconds)", "CPU Time, ms"] {
        assert_reads(format!("Function\t{heading}\nf\t1500\n"), heading, &["f 1500000000"], "");
    }
    assert_eq!(open("#,Function,CPU Time\n1,f,1.5\n2,g,0.5\n").metrics.len(), 1);
}

#[test]
fn a_row_of_sums_may_differ_by_the_rounding_of_all_rows_and_need_not_be_last() {
    let table =
        "Function,CPU Time,Module\nf,0.014,m\ng,0.014,m\nh,0.014,m\ni,0.014,m\nSum,0.058,\nAverage,0.014,\n";
    assert_eq!(stacks(&open(table), TIME).iter().filter(|row| row.ends_with(" 14000000")).count(), 4);
    assert!(warnings(&open(table)).contains("taken for the sum"));
    assert_eq!(warnings(&open("Function,CPU Time,Module\nf,0.001,m\ng,0.001,m\nh,0.001,\n")), "");
}

#[test]
fn a_table_may_come_from_jira() {
    assert_reads("||Function||CPU Time||Module||\n|f|2.0s|m|\n", TIME, &["f 2000000000"], "");
}

#[test]
fn a_row_of_sums_is_known_by_its_values_whatever_it_is_called() {
    let costs = ["f 1500000000", "g 500000000"];
    for (table, line) in [
        ("Function,CPU Time\nf,1.5\ng,0.5\nSumme,2\n", 4),
        ("Function,CPU Time\ng,0.5\nf,1.5\n,2\n", 4),
        ("Function,CPU Time,Module\nall,2,\nf,1.5,m\ng,0.5,m\n", 2),
    ] {
        assert_reads(table, TIME, &costs, &format!("line {line}: skipped: this row was taken for the sum"));
    }
    for (table, cost) in [
        ("Function,CPU Time\nh,2\nf,1.5\ng,0.5\n", "h 2000000000"),
        ("Function,CPU Time,Module\ng,0.5,m\nf,1.5,m\nh,2,m\n", "h 2000000000"),
        ("Function,CPU Time,Module\nf,1,m\ng,1,m\nh,2,m\n", "h 2000000000"),
        ("Function,CPU Time,Clockticks\nf,1.5,90\ng,0.5,80\nh,2,70\n", "h 2000000000"),
        ("Function,CPU Time,Module\nf,1.5,m\ng,0.5,m\nTotal,0.1,m\n", "Total 100000000"),
    ] {
        let profile = open(table);
        assert!(stacks(&profile, TIME).contains(&cost.into()) && profile.warnings.is_empty(), "{table}");
    }
}
