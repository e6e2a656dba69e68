use super::*;
use crate::formats::shared::printed::testing::assert_reads;
use crate::formats::testing::{assert_threads_agree, error_of, open, stacks, warnings};
use crate::model::FrameInfo;

#[test]
fn counts_add_up_and_doubtful_lines_are_named() {
    // Only the last number of a line is its count.
    let repeats = "main;step 2 12\n# note 5\nmain;step 2;x 1\n\nmain;step 2 3\n 4\nmain 1";
    for (input, stacks, warning) in [
        (repeats, &[" 4", "main 1", "main;step 2 15", "main;step 2;x 1"][..], ""),
        ("a;b 2\na;b 0.4\na;b 0.4\n", &["a;b 3"], "line 2: a count is below 0.5"),
        ("a;b 1\na;c\na;b;d 2\n", &["a;b 1", "a;b;d 2"], "line 2: skipped"),
        ("Hi, this is build 4\na;b 1\n", &["Hi, this is build 4", "a;b 1"], "line 1: counted as a stack"),
    ] {
        assert_reads(input, "samples", stacks, warning);
    }
}

#[test]
fn counts_and_lines_may_be_written_as_other_programs_save_them() {
    for (input, stacks, warning) in [
        ("a;b 2.5e+06\na 7\n", &["a 7", "a;b 2500000"][..], "line 1: the count has an exponent"),
        ("a;b 1.234567E+06\na 15e-1\n", &["a 2", "a;b 1234567"], ""),
        ("a;b 12\na;c 6.390.000\n", &["a;b 12", "a;c 6390000"], ""),
        ("\"a;b\",\"12\"\na;c,\"6,390,000\"\n", &["a;b 12", "a;c 6390000"], ""),
        ("\"a;b\";250 000\n\"a;c\";1\u{202f}500\n\"a;d\";2,75\n", &["a;b 250000", "a;c 1500", "a;d 3"], ""),
        (",a;b,3\n,\"a;f(x, y)\",4\n", &["a;b 3", "a;f(x, y) 4"], ""),
        ("a;b,3\na,2\n\"a;f(x, y)\";4\n", &["a 2", "a;b 3", "a;f(x, y) 4"], ""),
        ("a;b 3\ra;c 2\r", &["a;b 3", "a;c 2"], ""),
        ("a;b 1,500\n", &["a;b 1500"], "line 1: the mark"),
        (
            "a;b;c 3\n;;\na 2;;\n\"a;f(x, y) 4\"\n\"a;g(x, y)\"\t5\n",
            &["a 2", "a;b;c 3", "a;f(x, y) 4", "a;g(x, y) 5"],
            "",
        ),
        ("```\n> > a;b 1\n>\n>>=;<pre> 2\n```\n", &[">>=;<pre> 2", "a;b 1"], ""),
        ("<module> (t.py:1) 4\n<module> (t.py:2) 5\n", &["<module> 9"], ""),
    ] {
        assert_reads(input, "samples", stacks, warning);
    }
}

#[test]
fn two_counts_on_every_line_are_two_metrics() {
    let profile = open("a;b 31 56\na;c 7 0\n");
    assert_eq!(stacks(&profile, "samples"), ["a;b 56"]);
    assert_eq!(stacks(&profile, "samples before"), ["a;b 31", "a;c 7"]);
}

#[test]
fn py_spy_locations_are_not_part_of_the_name() {
    let located = FrameInfo { file: "app/calc.py", line: 12, ..FrameInfo::named("fib") };
    assert_eq!(frame_info("fib (app/calc.py:12)"), located);
    assert_eq!(frame_info("call (int)"), FrameInfo::named("call (int)"));
}

#[test]
fn prose_tables_of_numbers_and_overflow_are_refused() {
    for (text, cause) in [
        ("We met in room 12\nand left at 5\n", "not a profile"),
        ("apples,3\npears,4\n", "not a profile"),
        ("apples;0,5\npears;1,5\n", "not a profile"),
        ("1 2 3\n4 5 6\n", "not a profile"),
        ("width: 3\nheight: 4\n", "not a profile"),
        ("a;b 9223372036854775807\na;c 1\n", "overflows"),
        ("a;b 99999999999999999999\n", "overflows"),
    ] {
        assert!(error_of(text).contains(cause), "{text}");
    }
}

#[test]
fn threads_agree() {
    let line = |n: usize| {
        let count = if n % 9001 == 9000 { "x" } else { "3" };
        format!("main;f{};g{};h{} {count}\n", n / 999, n % 7, n % 501)
    };
    assert_threads_agree((0..80_000).map(line).collect::<String>());
}

#[test]
fn points_that_group_thousands_are_never_misread_in_silence() {
    let cells = open("\"a;b\";250.000\n\"a;c\";1.250.000\n");
    assert_eq!(stacks(&cells, "samples"), ["a;b 250000", "a;c 1250000"]);
    assert!(warnings(&cells).starts_with("line 1: the mark in the count") && cells.warnings.len() == 1);
    let lines = open("a;b 250.000\na;c 1.250.000\n");
    assert!(warnings(&lines).starts_with("line 2: the points in the count group thousands"));
}

#[test]
fn a_row_of_sums_is_not_counted_again() {
    assert_reads(
        "m;a 10\nm;b 30\nTotal 40\n",
        "samples",
        &["m;a 10", "m;b 30"],
        "line 3: skipped: this line",
    );
    assert_reads("m;a 10\nm;b 30\nTotal 5\n", "samples", &["Total 5", "m;a 10", "m;b 30"], "line 3: counted");
}
