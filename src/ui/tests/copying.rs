//! What `V` and `Y` put on the clipboard.

use super::{User, text};
use crate::analysis::Request;
use crate::app::{App, Opening, Settings};
use crate::load::Source;

const FORKED: &str =
    "main;parse;lex;read 45\nmain;parse;lex 5\nmain;parse 10\nmain;check;lex 30\nmain;emit 10\n";

fn forked() -> User {
    User::opens([text("forked", FORKED)])
}

/// Presses the keys and then `V`, and expects these lines in this order, with any spacing.
#[track_caller]
fn copies(user: &mut User, keys: &str, wanted: &[&str]) {
    user.presses(keys).presses("V").sees("copied this view as Markdown");
    let mut lines = user.clipboard.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "));
    for wanted in wanted {
        assert!(lines.any(|line| line.contains(wanted)), "`{wanted}` is not in:\n{}", user.clipboard);
    }
}

#[test]
fn a_tree_is_copied_with_its_total_filters_and_zoom() {
    let mut user = forked();
    let wanted = [
        "**`forked`** · samples: 90, top-down",
        "- Filtered: ignore emit; keeps 90.0% of 100",
        "- Zoomed: main › parse, top-down; only its stacks, 60 (66.7%)",
        "| 60 | 66.7% | 10 | `parse` |",
        "| 50 | 55.6% | 5 | · `lex` |",
    ];
    copies(&mut user, "/emit Enter X /parse Enter Enter", &wanted);
    assert!(!user.clipboard.contains("check"));
}

#[test]
fn the_icicle_gives_the_hot_path_through_the_selection() {
    let mut user = forked();
    copies(
        &mut user,
        "2 /check Enter",
        &["| 100 | 100% | 0 | `main` |", "| 30 | 30.0% | 30 | · `check` › `lex` |"],
    );
    assert!(!user.clipboard.contains("parse"));
}

#[test]
fn functions_are_copied_as_far_as_they_are_on_the_screen() {
    let stacks: String = (1..=100).map(|cost| format!("f{cost} {cost}\n")).collect();
    let mut user = User::opens([text("many", stacks)]);
    copies(&mut user, "3 G", &["samples: 5,050, by self cost", "`f2`", "`f1`", "to 100 of 100."]);
    assert!(!user.clipboard.contains("`f100`"));
}

#[test]
fn callers_and_callees_are_two_tables() {
    let wanted = [
        "| Total | % | Callers |",
        "| 80 | 80.0% | `lex` |",
        "| 50 | 50.0% | · `parse`",
        "| 30 | 30.0% | · `check`",
        "| Total | % | Self | Callees |",
        "| 45 | 45.0% | 45 | · `read` |",
    ];
    copies(&mut forked(), "/lex Enter 4", &wanted);
}

#[test]
fn the_timeline_adds_its_chart_as_a_table() {
    copies(
        &mut User::opens([super::HEAP]),
        "5",
        &["heap in snapshot 18", "`PostingList::grow`", "55 snapshots", "tree peak |"],
    );
    let sample = |time| format!("app 1 {time}.000000: 7 cycles:\n\t1 main (/a)\n\n");
    let mut user = User::opens([text("timed", [0, 0, 12].map(sample).concat())]);
    copies(&mut user, "5", &["| From | To | Cost |", "| 14 | █", "| 0 |", "| 7 | █"]);
}

#[test]
fn the_command_names_the_zoom_and_gives_the_same_numbers() {
    let mut user = forked();
    user.presses("/check Enter Enter j Enter Y");
    assert_eq!(user.clipboard, "proftui --demo --zoom check --zoom lex");

    let source = Source { origins: vec![text("forked", FORKED)], ..Source::default() };
    let request = Request { zoom: vec!["check".into(), "lex".into()], ..Request::default() };
    let opening = Opening { source, request, ..Opening::default() };
    let app = App::new(Settings::default(), (80, 24), vec![opening], Vec::new());
    let mut pasted = User { app, ..User::default() };
    pasted.wait();
    pasted.is_on("lex", 30).does_not_see("read");
    for view in ["1 V", "3 V", "4 V"] {
        assert_eq!(pasted.presses(view).clipboard, user.presses(view).clipboard);
    }
    pasted.presses("1 Esc").sees("parse");
}

#[test]
fn the_metric_that_the_rows_are_sorted_by_is_copied_with_them() {
    let mut user = User::opens([text("two", "Function,CPU Time,Spin Time\nf,3.0,1.0\ng,2.0,1.5\n")]);
    copies(&mut user, "S Spin Enter", &["| Spin Time |", "| 1.50 s | `g`"]);
}
