use crate::formats::shared::printed::testing::{assert_reads, one_line, stated, text};
use crate::formats::testing::{error_of, open, stacks, total, warnings};
use crate::model::Shape;

const TIME: &str = "Total CPU Time";
const OPERATOR: &str = "Vec<double, 3>::operator|(int) const";

#[test]
fn a_list_gives_self_and_inclusive_costs_even_on_one_line() {
    let list = text("function-list/clock.txt");
    for (profile, warns) in [(open(one_line(&list)), true), (open(list), false)] {
        assert_eq!(stacks(&profile, TIME), [&format!("{OPERATOR} 300000000"), "smooth(int, int) 600000000"]);
        assert_eq!(stated(&profile, TIME, "cycle(int)"), Some(500_000_000));
        assert_eq!((profile.shape, profile.is_partial), (Shape::Flat, false));
        assert_eq!(!profile.warnings.is_empty(), warns);
    }
}

#[test]
fn an_inclusive_column_alone_gives_no_self_costs() {
    let profile = open(text("function-list/heap.txt"));
    assert_eq!(stacks(&profile, "Bytes Allocated"), [" 6064"]);
    assert_eq!(stated(&profile, "Bytes Allocated", "cycle(int)"), Some(6000));
    let has_self: Vec<_> = profile.metrics.iter().map(|metric| metric.has_self).collect();
    assert_eq!(has_self, [false, false, false, false, true]);
    assert_eq!((profile.metric(profile.default_metric).name.as_str(), profile.is_partial), (TIME, false));
}

#[test]
fn a_cut_list_keeps_its_total_and_sizes_are_no_costs() {
    let profile = open(text("function-list/limit-size.txt"));
    assert_eq!(stacks(&profile, TIME), [" 300000000", "smooth(int, int) 600000000"]);
    assert!(profile.is_partial && profile.metrics.len() == 1 && warnings(&profile).contains("cut short"));
}

#[test]
fn compared_experiments_are_separate_metrics() {
    let profile = open(text("function-list/compare.txt"));
    assert_eq!(stated(&profile, "Total CPU Time (grid.er)", "assemble()"), Some(500_000_000));
    assert_eq!(stated(&profile, "Total CPU Time (b.er)", "assemble()"), Some(400_000_000));
}

#[test]
fn a_delimited_list_has_any_delimiter_and_bare_quotes_in_names() {
    let list = text("function-list/delimited.csv").replace("malloc", "operator\"\" _kb");
    for list in [list.replace("\",\"", "\"\t\""), list.replace("\",\"", "\";\""), list] {
        let profile = open(list);
        assert_eq!(stacks(&profile, "Bytes Allocated"), ["operator\"\" _kb 6064"]);
        assert_eq!(stated(&profile, "Bytes Allocated", "assemble()"), Some(64));
        assert_eq!(stacks(&profile, TIME)[0], format!("{OPERATOR} 400000000"));
        assert_eq!(warnings(&profile), "");
    }
}

#[test]
fn other_tables_are_never_added_to_a_list() {
    let list = text("function-list/clock.txt");
    let lines = list.replace("Functions sorted", "Lines sorted");
    assert!(error_of(lines.clone()).contains("-functions"));
    let profile = open(lines + &list + &list);
    assert_eq!(stacks(&profile, TIME), stacks(&open(list), TIME));
    assert_eq!(profile.warnings.len(), 2);
}

#[test]
fn a_list_is_found_far_into_a_log() {
    let log = "compiling one more file\n".repeat(20_000)
        + &text("function-list/clock.txt").replace("0.600  66", "?");
    assert!(warnings(&open(log)).starts_with("line 20007: skipped"));
}

const SAVED: &str = "Exclusive;Exclusive;Exclusive;Name\nTotal CPU Time;Total CPU Time;Bytes Allocated;\n\
    V  (sec.);V  %%;;\n4;100;1.250.000;<Total>\n3;75;250.000;f(int)\n1;25;1.000.000;g\n";

#[test]
fn a_list_may_have_been_saved_by_a_spreadsheet() {
    for saved in [
        SAVED.into(),
        SAVED.replace(';', ","),
        SAVED.replace(';', "\t"),
        SAVED.replace(';', "; "),
        SAVED.replace('\n', ";\n"),
        SAVED.replace('\n', "\n;;;\n\n"),
        SAVED.replace("Exclusive", "EXCLUSIVE").replace("Name", "name").replace("Total CPU", "total cpu"),
        format!("My run;today;;\n{SAVED}"),
    ] {
        assert_reads(saved.clone(), TIME, &["f(int) 3000000000", "g 1000000000"], "");
        assert_eq!(total(&open(saved), "Bytes Allocated"), 1_250_000);
    }
    assert_reads(
        SAVED.replace("1.000.000", "1E+06"),
        "Bytes Allocated",
        &["f(int) 250000", "g 1000000"],
        "line 6: `1E+06`",
    );
}

#[test]
fn a_bad_cell_keeps_its_row_and_a_wrong_percentage_is_named() {
    let saved = SAVED.replace("\n3;", "\nn/a;");
    assert_reads(saved.clone(), TIME, &[" 3000000000", "g 1000000000"], "line 5: `n/a`");
    assert_eq!(stacks(&open(saved), "Bytes Allocated")[0], "f(int) 250000");
    assert!(
        warnings(&open(SAVED.replace(";75;", ";50;")))
            .starts_with("line 5: the costs of `Total CPU Time` disagree")
    );
}

#[test]
fn rows_may_be_list_items_with_remarks() {
    let list = "Functions sorted by metric: Exclusive Total CPU Time\n\n  Excl. Total  Name\n  CPU\n   sec.\n\
                - 3.000  <Total>\n- 2.000  **f**  <-- why?\n- 1.000  g\n";
    assert_reads(list, TIME, &["f 2000000000", "g 1000000000"], "");
}

#[test]
fn the_total_row_may_be_sorted_among_the_others() {
    let list = "Functions sorted by metric: Exclusive Total CPU Time\n\nExcl. Total  Name\nCPU\n sec.\n\
                1.000  g\n3.000  <Total>\n2.000  f\n";
    assert_reads(list, TIME, &["f 2000000000", "g 1000000000"], "");
}

#[test]
fn a_second_column_of_names_is_passed_over() {
    let list = r#""Exclusive","Name","Name"
"Total CPU Time","",""
"V  (sec.)","",""
"0.300","<Total>","<Total>"
"0.200","f","f"
"0.100","g","g"
"#;
    assert_reads(list, TIME, &["f 200000000", "g 100000000"], "");
}

#[test]
fn namesakes_that_may_call_each_other_only_bound_their_total() {
    let list = text("function-list/clock.txt");
    let row = list.lines().find(|line| line.ends_with("cycle(int)")).unwrap();
    let profile = open(list.replace(row, &[row; 3].join("\n")));
    assert_eq!(stated(&profile, TIME, "cycle(int)"), Some(total(&profile, TIME)));
    assert_eq!(Vec::from_iter(profile.bounded_totals.values()), [&crate::model::Bound::Upper]);
}
