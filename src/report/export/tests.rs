//! Exports, read back by the readers of their formats.

use std::sync::Arc;

use itertools::Itertools;
use proptest::prelude::*;

use super::*;
use crate::analysis::Transform;
use crate::analysis::testing::*;
use crate::formats::testing::{fixture, open, stacks};
use crate::model::{Builder, Direction, FrameInfo};

const LISTS_OF_STACKS: [Target; 3] = [Target::Folded, Target::Pprof, Target::Speedscope];

fn export(profile: &Profile, query: &Query, target: Target) -> (Vec<u8>, String) {
    let export = Export::new(profile, query, None, target, "run", &Progress::default()).unwrap();
    let mut bytes = Vec::new();
    export.write(&mut bytes).unwrap();
    (bytes, export.warnings().iter().join("\n"))
}

fn text(profile: &Profile, query: &Query, target: Target) -> String {
    String::from_utf8(export(profile, query, target).0).unwrap()
}

/// The stacks that a reader finds in the export, and the export's warnings.
fn read_back(profile: &Profile, query: &Query, target: Target) -> (Vec<String>, String) {
    let (bytes, warnings) = export(profile, query, target);
    let copy = open(bytes);
    (stacks(&copy, &copy.metric(copy.default_metric).name), warnings)
}

fn named(names: &[&str]) -> Arc<Profile> {
    profile_with(&[], |builder| {
        names.iter().for_each(|name| add_cost(builder, [FrameInfo::named(name); 2], 1));
    })
}

fn random_profile() -> impl Strategy<Value = Arc<Profile>> {
    let frames = ["a", "b@m/x.c:1", "b@m/x.c:2", "f<T>(int, \"ü\")", "step 2", "c@n"];
    let line = (prop::collection::vec(prop::sample::select(frames.to_vec()), 0..6), 1..1i64 << 40);
    prop::collection::vec(line, 0..10).prop_map(|lines| {
        let lines =
            lines.iter().map(|(frames, cost)| format!("main;{} {cost}", frames.join(";"))).collect_vec();
        profile(&lines.iter().map(String::as_str).chain(["main;step 2 1"]).collect::<Vec<_>>())
    })
}

proptest! {
    #[test]
    fn exports_read_back_with_the_same_costs(profile in random_profile()) {
        for target in LISTS_OF_STACKS {
            prop_assert_eq!(read_back(&profile, &Query::default(), target), (stacks(&profile, "cost"), String::new()));
        }
    }

    #[test]
    fn a_flame_graph_reads_back_in_either_direction(costs in prop::collection::vec(10..99i64, 4)) {
        let paths = ["main", "main;a;f<T>(int, \"ü\")", "main;b;a", "b;a;a"];
        let lines = paths.iter().zip(costs).map(|(path, cost)| format!("{path} {cost}")).collect_vec();
        let profile = profile(&lines.iter().map(String::as_str).collect_vec());
        for direction in [Direction::TopDown, Direction::BottomUp] {
            let (read, _) = read_back(&profile, &Query { direction, ..Query::default() }, Target::Svg);
            prop_assert_eq!(read, stacks(&profile, "cost"));
        }
    }

    #[test]
    fn both_sides_of_a_comparison_read_back(new in random_profile(), old in random_profile()) {
        for (target, metric) in [(Target::Folded, "samples"), (Target::Pprof, "cost")] {
            let copy = open(export(&new, &against(&new, &old), target).0);
            prop_assert_eq!(stacks(&copy, &copy.metric(copy.default_metric).name), stacks(&new, "cost"));
            prop_assert_eq!(stacks(&copy, &format!("{metric} before")), stacks(&old, "cost"));
        }
    }
}

#[test]
fn the_filters_apply_and_cost_with_an_empty_stack_stays() {
    let profile = profile(&["main;a;b 4", "main 2", "other 1"]);
    let transforms = [Transform::Focus(pattern("main")), Transform::Hide(pattern("main"))];
    let query = Query { direction: Direction::BottomUp, ..filtered(&profile, transforms) };
    for target in LISTS_OF_STACKS {
        assert_eq!(read_back(&profile, &query, target).0, [" 2", "a;b 4"], "{target:?}");
    }
    let (_, warnings) = export(&profile, &query, Target::Csv);
    assert_eq!(warnings, "2 of the total has an empty stack, and so is in no row");
}

#[test]
fn a_flat_table_gets_no_callers() {
    let table = flat_table(&[("main@app/main.c:0", 1, 7), ("sort@app/sort.c:0", 6, 6)]);
    for target in LISTS_OF_STACKS {
        let (stacks, warnings) = read_back(&table, &Query::default(), target);
        assert_eq!(stacks, ["main 1", "sort 6"]);
        assert!(warnings.starts_with("a flat table has no callers"));
    }
    let compared = against(&table, &profile(&["main;sort 5"]));
    assert_eq!(text(&table, &compared, Target::Folded), "main 0 1\nsort 5 6\n");
    assert!(text(&table, &Query::default(), Target::Svg).contains("which are not callers"));
}

#[test]
fn estimated_stacks_say_so() {
    for target in LISTS_OF_STACKS {
        assert!(export(&call_graph(), &Query::default(), target).1.contains("estimated"));
    }
    assert!(text(&call_graph(), &Query::default(), Target::Svg).contains("Estimated"));
    assert_eq!(export(&call_graph(), &Query::default(), Target::Csv).1, "");
}

#[test]
fn only_pprof_holds_a_negative_rounding_rest() {
    let rounded = |builder: &mut Builder| builder.metric_mut(Default::default()).resolution = 1;
    let profile = profile_with(&["main -1", "main;a 6", "main;b 5"], rounded);
    assert_eq!(read_back(&profile, &Query::default(), Target::Pprof).0, ["main -1", "main;a 6", "main;b 5"]);
    for target in [Target::Folded, Target::Speedscope] {
        let (stacks, warnings) = read_back(&profile, &Query::default(), target);
        assert_eq!(stacks, ["main;a 6", "main;b 5"]);
        assert!(warnings.contains("the total is 1 too high"), "{warnings}");
    }
}

#[test]
fn fractions_are_rounded_to_the_same_total() {
    let profile = open("m;a 0.4\nm;b 0.4\nm;c 0.4\nm;d 0.4\nm;e 0.4\n");
    let (stacks, warnings) = read_back(&profile, &Query::default(), Target::Folded);
    assert_eq!(stacks, ["m;b 1", "m;d 1"]);
    assert!(warnings.contains("rounded"));
}

#[test]
fn folded_names_cannot_split_or_become_comments() {
    let (stacks, warnings) = read_back(&named(&["[u8; 4]", "#private"]), &Query::default(), Target::Folded);
    assert_eq!(stacks, ["[u8: 4];[u8: 4] 1", "_#private;_#private 1"]);
    assert_eq!(warnings.lines().count(), 2);
}

#[test]
fn folded_names_that_end_in_numbers_are_not_read_as_counts() {
    let profile = profile(&["m;step 1 5", "m;step 2 7"]);
    assert_eq!(read_back(&profile, &Query::default(), Target::Folded).0, ["m;step 1 5", "m;step 2 7"]);
}

#[test]
fn pprof_keeps_modules_files_lines_and_inlining() {
    let inlined = FrameInfo { inlined: true, ..frame_info("swap@app/sort.h:2") };
    let infos = [
        frame_info("main@app/main.c:3"),
        inlined,
        frame_info("main@app/main.c:4"),
        frame_info("memcpy@libc"),
    ];
    let profile = profile_with(&[], |builder| {
        infos.chunks(2).for_each(|pair| add_cost(builder, pair.iter().copied(), 1));
    });
    let copy = open(export(&profile, &Query::default(), Target::Pprof).0);
    let found = copy.stacks.ids().map(|stack| copy.symbols.frame(copy.stacks.frame(stack)));
    assert_eq!(found.collect_vec(), infos);
}

#[test]
fn pprof_keeps_the_period_without_which_pprof_compares_nothing() {
    let profile = open(crate::formats::testing::fixture("pprof/cpu.pb.gz"));
    let copy = open(export(&profile, &Query::new(&profile), Target::Pprof).0);
    let period = copy.period.unwrap();
    assert_eq!((&*period.name, &*period.unit, period.amount), ("cpu", "nanoseconds", 10_000_000));
}

#[test]
fn speedscope_has_the_baseline_as_a_second_profile() {
    let (new, old) = (profile(&["a;b 3"]), profile(&["a;c 2"]));
    let json = text(&new, &against(&new, &old), Target::Speedscope);
    let profiles = &serde_json::from_str::<serde_json::Value>(&json).unwrap()["profiles"];
    let [new, old] = [0, 1].map(|at| ["name", "samples", "weights"].map(|key| profiles[at][key].to_string()));
    assert_eq!([new, old], [[r#""cost""#, "[[0,1]]", "[3]"], [r#""baseline: old""#, "[[0,2]]", "[2]"]]);
}

#[test]
fn csv_has_a_row_for_each_function_and_nothing_for_what_is_unknown() {
    let new = profile(&["main@app/m.c:1;f(a, b) 3"]);
    let old = profile_with(&["main 2"], Builder::set_partial);
    let rows = |query| text(&new, &query, Target::Csv).replace("\"cost\",\"count\",", "");
    let end = "\"total\"\n\"f(a, b)\",\"\",\"\",3,3\n\"main\",\"app\",\"m.c\",0,3\n";
    assert!(rows(Query::default()).ends_with(end));
    let compared = rows(against(&new, &old));
    assert!(compared.contains("0,3,2,2\n") && compared.contains("\"f(a, b)\",\"\",\"\",3,3,\"\",\"\"\n"));
}

#[test]
fn csv_says_that_it_cannot_mark_a_bound() {
    let warnings = |profile| export(&profile, &Query::new(&profile), Target::Csv).1;
    assert!(warnings(open(fixture("gprof/both.txt"))).contains("only a bound"));
    assert_eq!(warnings(open("main;a 1\n")), "");
}

#[test]
fn names_stay_text() {
    let markup = "</title><script>alert(\"&\")</script>";
    let formula = "=HYPERLINK(\"x\")";
    let profile = named(&[markup, formula, "-[Answer draw]", "\x1b[2J"]);
    let svg = text(&profile, &Query::default(), Target::Svg);
    assert!(!svg.contains("<script") && !svg.contains('\x1b'));
    assert!(svg.contains("&lt;script&gt;alert(\"&amp;\")"));
    let (stacks, _) = read_back(&profile, &Query::default(), Target::Speedscope);
    assert!(stacks.contains(&format!("{markup};{markup} 1")));
    let (table, warnings) = export(&profile, &Query::default(), Target::Csv);
    let rows = ::csv::Reader::from_reader(&table[..]).into_records();
    let names: Vec<String> = rows.map(|row| row.unwrap()[0].to_owned()).collect();
    assert_eq!(names, [markup, &format!("'{formula}"), "'-[Answer draw]", r"\x1b[2J"]);
    assert!(warnings.starts_with("in 2 rows"));
}

/// An attribute of each bar of a function.
fn bars<'a>(svg: &'a str, name: &str, attribute: &str) -> Vec<&'a str> {
    let value = |bar: &'a str| bar.split(&format!(" {attribute}=\"")).nth(1)?.split('"').next();
    svg.split(&format!("<g><title>{name}\n")).skip(1).filter_map(value).collect()
}

#[test]
fn a_flame_graph_is_drawn_to_scale_in_either_direction() {
    let profile = profile(&["main;left;leaf 3", "main;right;leaf 1"]);
    let svg = |direction| text(&profile, &Query { direction, ..Query::default() }, Target::Svg);
    let y = |svg: &str, name| bars(svg, name, "y")[0].parse::<u32>().unwrap();
    let down = svg(Direction::TopDown);
    let up = svg(Direction::BottomUp);
    // Three quarters and one quarter of 1,168 pixels, less the gap.
    assert_eq!(bars(&down, "leaf", "width"), ["875.00", "291.00"]);
    assert_eq!(bars(&up, "leaf", "width"), ["1167.00"]);
    assert!(y(&down, "all") > y(&down, "main") && y(&up, "all") < y(&up, "leaf"));
    assert_eq!(bars(&down, "leaf", "fill"), bars(&up, "leaf", "fill").repeat(2));
    assert!(down.contains("<title>leaf\nTotal: 3 (75.0%)\nSelf: 3 (75.0%)</title>"));
}

#[test]
fn a_compared_flame_graph_is_orange_and_blue_and_names_its_filters() {
    let (new, old) = (profile(&["m;fresh 3", "m;same 1"]), profile(&["m;fixed 3", "m;same 1"]));
    let query = Query { transforms: vec![Transform::Hide(pattern("^m$"))], ..against(&new, &old) };
    let svg = text(&new, &query, Target::Svg);
    let fills = ["fresh", "fixed", "same"].map(|name| bars(&svg, name, "fill")[0]);
    assert_eq!(fills, ["#f18627", "#58a0de", "#f0ede7"]);
    assert!(svg.contains("Filtered: hide ^m$"));
}

#[test]
fn deep_stacks_export_and_a_flame_graph_is_bounded() {
    let profile = profile_with(&[], |builder| {
        for number in 0..1000 {
            let (depth, cost) = if number == 0 { (100_000, 50) } else { (20, 1) };
            let outermost = format!("f{number}");
            let names = std::iter::once(&*outermost).chain(std::iter::repeat_n("recurse", depth - 1));
            add_cost(builder, names.map(FrameInfo::named), cost);
        }
    });
    for target in LISTS_OF_STACKS {
        assert!(read_back(&profile, &Query::default(), target).0 == stacks(&profile, "cost"), "{target:?}");
    }
    let svg = text(&profile, &Query::default(), Target::Svg);
    assert_eq!(svg.matches("<g>").count(), 10_000);
    assert!(svg.contains("only 400 levels are drawn") && svg.contains("narrowest bars are left out"));
}

#[test]
fn nothing_at_all_exports() {
    let profile = profile(&[]);
    for target in <Target as strum::VariantArray>::VARIANTS.iter().copied() {
        assert!(!export(&profile, &Query::default(), target).0.is_empty(), "{target:?}");
    }
}
