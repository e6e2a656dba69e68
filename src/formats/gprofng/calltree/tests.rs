use proptest::prelude::*;

use crate::formats::shared::printed::testing::{one_line, text};
use crate::formats::testing::{error_of, open, stacks, warnings};
use crate::model::{Profile, StackId};

const TIME: &str = "Total CPU Time";
const TITLE: &str =
    "Call Tree: FUNCTIONS. Complete view. Threshold: 1% Sort by: metric. Metric: Attributed Total CPU Time";

/// The stacks from `main` on, in milliseconds.
fn times(profile: &Profile) -> Vec<String> {
    let short = |stack: &String| stack.replace("<static>@0x271c1 (<libc.so.6>);", "").replace("000000", "");
    stacks(profile, TIME).iter().map(short).collect()
}

fn names(profile: &Profile, stack: StackId) -> Vec<&str> {
    profile.stacks.frames(stack).map(|frame| profile.symbols.frame(frame).name).collect()
}

#[test]
fn self_costs_are_those_of_the_function_list_in_any_column_order() {
    let clock = text("calltree/clock.txt");
    let untitled = clock.split_once("\n\n").unwrap().1.to_owned();
    for report in [text("calltree/name-first.txt"), untitled, clock.replace("\n0.", "\n0,"), clock] {
        let profile = open(report);
        let expected = [
            "main;assemble();Vec<double, 3>::operator|(int) const 300",
            "main;assemble();smooth(int, int) 100",
            "main;cycle(int);cycle(int);cycle(int);smooth(int, int) 100",
            "main;cycle(int);cycle(int);smooth(int, int) 200",
            "main;cycle(int);smooth(int, int) 200",
        ];
        assert_eq!(times(&profile), expected);
        assert_eq!((warnings(&profile).as_str(), profile.metrics[0].resolution), ("", 1_000_000));
    }
}

#[test]
fn the_title_names_the_default_of_several_metrics() {
    let profile = open(text("calltree/heap-and-clock.txt"));
    let metrics: Vec<_> = profile.metrics.iter().map(|metric| metric.name.as_str()).collect();
    assert_eq!(metrics, ["Bytes Leaked", "Leaks", "Bytes Allocated", "Allocations", TIME]);
    assert_eq!((profile.format, profile.metric(profile.default_metric).name.as_str()), ("calltree", TIME));
    assert!(stacks(&profile, "Bytes Allocated")[0].ends_with("assemble();smooth(int, int);malloc 64"));
}

#[test]
fn percentages_alone_and_a_cut_tree_say_so() {
    let profile = open(text("calltree/percent-limit.txt"));
    assert!(stacks(&profile, "Total CPU Time (ppm)")[0].ends_with("main 444400"));
    assert!(warnings(&profile).contains("only in percent"));
    assert!(warnings(&profile).contains("line 12: the call tree is cut"));
}

#[test]
fn a_second_tree_adds_only_new_metrics() {
    let clock = text("calltree/clock.txt");
    let profile = open(clock.clone() + &clock + &clock.replace(" Total", " User "));
    assert_eq!(times(&profile), times(&open(clock)));
    assert_eq!(profile.metrics.len(), 2);
    assert!(warnings(&profile).starts_with("line 18: skipped: another call tree"));
}

#[test]
fn an_exported_tree_is_the_same_however_it_lost_its_spaces() {
    let exported = text("calltree/constructed-exported.txt");
    let whole = open(exported.clone());
    let cycles = ["main;cycle(int);cycle(int) 300", "main;cycle(int);smooth(int, int) 200"];
    assert_eq!(times(&whole)[2..], cycles);
    assert!(warnings(&whole).contains("can include callees") && whole.inferred.is_empty());
    let trimmed: Vec<_> = exported.lines().map(one_line).collect();
    let wrapped = one_line(&exported).replace("smooth(int, ", "smooth(int,\n");
    let squeezed = trimmed.join("\n ").replace("\n +- 0.900 (100%) <", "\n+- 0.900 (100%) <");
    for report in [trimmed.join("\n"), squeezed, one_line(&exported), wrapped] {
        let profile = open(report);
        assert_eq!(times(&profile), times(&whole));
        assert!(warnings(&profile).contains("lost its"));
    }
}

#[test]
fn one_line_of_the_command_line_is_read_unless_its_metrics_are_jumbled() {
    for name in ["calltree/clock.txt", "calltree/name-first.txt"] {
        assert_eq!(times(&open(one_line(&text(name)))), times(&open(text(name))));
    }
    assert!(error_of(one_line(&text("calltree/heap-and-clock.txt"))).contains("line breaks"));
}

#[test]
fn only_rows_with_two_readings_are_inferred() {
    let rows = "+- 9. (100%) +- 7. (78%) | +- 5. (56%) b | +- 5. (56%) c | +- 3. (33%) d | +- 1. (11%) e +- 2. (22%) f";
    let profile = open(format!("{TITLE} {rows}"));
    let inferred: Vec<_> = profile.inferred.iter().map(|&stack| names(&profile, stack)).collect();
    assert_eq!(inferred, [["e", "c", "b", "(name lost)"]]);
}

#[test]
fn damaged_rows_are_named() {
    let profile = open(text("calltree/clock.txt").replace("0.400  44.44", "0.4x0  44.44") + "\nAny idea?\n");
    assert!(warnings(&profile).starts_with("line 15: `0.4x0`") && profile.warnings.len() == 1);
    let profile = open(text("calltree/clock.txt").replace("0.400  44.44", "oops") + "\nAny idea?\n");
    assert!(warnings(&profile).starts_with("line 15: skipped") && !warnings(&profile).contains("19"));
    assert!(warnings(&profile).contains("line 16: the row is not indented"));
}

#[test]
fn a_wide_and_deep_line_is_read() {
    let rows = |value| (0..50_000).map(move |row| format!(" +- {value} (1%) f{row}"));
    let line: String = rows("500.000").chain(rows("0.010")).collect();
    let profile = open(format!("{TITLE} +- 500.000 (100%) <Total>{line}"));
    assert_eq!(profile.stacks.depth(), 50_001);
}

#[test]
fn prose_that_quotes_a_title_is_no_tree() {
    let prose = "It says\nFunctions Call Tree. Metric: Attributed Time\nand stops.\n";
    assert!(error_of(prose).contains("not a profile"));
}

/// Prints the tree in which node `n + 1` has a parent before it and a self cost in microseconds, rounded as gprofng does.
fn print(parents: &[usize], costs: &[u64], is_sorted: bool) -> String {
    let mut totals = [&[0], costs].concat();
    (0..parents.len()).rev().for_each(|node| totals[parents[node]] += totals[node + 1]);
    let mut text = TITLE.replace("by: metric", if is_sorted { "by: metric" } else { "by: name" });
    let mut pending = vec![(0, String::new(), true)];
    while let Some((node, prefix, is_last)) = pending.pop() {
        let name = if node == 0 { "<Total>".into() } else { format!("f{node}") };
        let total = (totals[node] + 500) / 1000;
        text += &format!("\n{prefix}+-  {}.{:03}   (1%)    {name}", total / 1000, total % 1000);
        let mut children: Vec<_> = (1..totals.len()).filter(|child| parents[child - 1] == node).collect();
        children.sort_by_key(|&child| if is_sorted { totals[child] } else { 0 });
        let prefix = prefix + if is_last { "  " } else { "|  " };
        pending.extend(children.iter().enumerate().map(|(at, &child)| (child, prefix.clone(), at == 0)));
    }
    text
}

proptest! {
    #[test]
    fn a_row_that_is_not_inferred_has_its_true_parent(
        nodes in prop::collection::vec((0..6usize, prop_oneof![Just(0), 0..3000u64, 0..900_000u64]), 1..60),
        is_sorted: bool,
    ) {
        let parents: Vec<_> = nodes.iter().enumerate().map(|(node, (back, _))| node.saturating_sub(*back)).collect();
        let costs: Vec<_> = nodes.iter().map(|(_, cost)| *cost).collect();
        let printed = print(&parents, &costs, is_sorted);
        for (profile, may_infer) in [(open(one_line(&printed)), true), (open(printed), false)] {
            prop_assert_eq!(profile.stacks.count(), nodes.len() + 1);
            prop_assert!(may_infer || profile.inferred.is_empty());
            for stack in (1..=nodes.len()).map(StackId::at).filter(|stack| !profile.inferred.contains(stack)) {
                let path: Vec<usize> = names(&profile, stack).iter().map(|name| name[1..].parse().unwrap()).collect();
                prop_assert_eq!(path.get(1).copied().unwrap_or(0), parents[path[0] - 1]);
            }
        }
    }
}

#[test]
fn an_exported_tree_survives_a_spreadsheet_and_is_held_against_its_percentages() {
    let tree = |cell: &str| {
        let title =
            "Call Tree: FUNCTIONS.   Threshold: 0%   Sort by: metric.   Metric: Attributed Total CPU Time";
        let rows = format!("+- 1.250,5 (100%) <Total>\n  +- {cell} (100%) main\n    +- 1,0004E+03 (80%) f\n");
        open(format!("{title}\n{rows}"))
    };
    assert_eq!(stacks(&tree("1250,5"), "Total CPU Time"), ["main 250100000000", "main;f 1000400000000"]);
    assert!(!warnings(&tree("1250,5")).contains("percentages"));
    assert_eq!(stacks(&tree("n/a"), "Total CPU Time"), [" 250100000000", "main;f 1000400000000"]);
    assert!(warnings(&tree("n/a")).contains("line 3: `n/a`"));
    assert!(warnings(&tree("1100,5")).contains("line 3: the costs of `Total CPU Time` disagree"));
}
