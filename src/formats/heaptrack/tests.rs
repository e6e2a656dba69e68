use std::fmt::Write;

use proptest::prelude::*;

use crate::formats::shared::printed::testing::{assert_reads, totals, warning_lines};
use crate::formats::testing::{
    assert_threads_agree, error_of, fixture, frames, open, stacks, stacks_of, warnings,
};
use crate::model::Profile;

/// Pairs 0, 1 and 2 are 1, 10 and 100 bytes in `a`, `b` and `c`.
const DEFINITIONS: &str =
    "v 10400 3\ns 1 a\ns 1 b\ns 1 c\ni 1 0 1\ni 2 0 2\ni 3 0 3\nt 1 0\nt 2 0\nt 3 0\na 1 1\na a 2\na 64 3\n";

fn file(events: &str) -> String {
    format!("{DEFINITIONS}{events}\n# strings: 3\n# ips: 3\n")
}

/// The stacks that pass through `main`, from there on.
fn below_main(profile: &Profile, metric: &str) -> Vec<String> {
    let below = |stack: &String| Some(stack.split_once(";main;")?.1.to_owned());
    stacks(profile, metric).iter().filter_map(below).collect()
}

#[test]
fn a_recording_has_the_costs_that_heaptrack_print_gives() {
    let profile = open(fixture("heaptrack/sites.txt"));
    let peak = ["build_table 30000", "leak 100", "read_body;load;take 50000", "read_header;load;take 20000"];
    assert_eq!(below_main(&profile, "peak"), peak);
    assert_eq!(below_main(&profile, "leaked"), ["leak 200"]);
    assert_eq!(below_main(&profile, "temporary"), ["scratch 10"]);
    assert_eq!(totals(&profile)[..3], [172_804, 200, 16]);
    assert_eq!(warnings(&profile), "");
    let inlined = frames(&profile).filter(|info| info.inlined && info.file.ends_with("sites.c"));
    assert_eq!(inlined.map(|info| (info.name, info.line)).collect::<Vec<_>>(), [("take", 7)]);
}

#[test]
fn the_peak_is_the_first_moment_at_which_the_whole_heap_is_largest() {
    let events = "+ 0\n".repeat(10) + "+ 2\n" + &"- 0\n".repeat(10) + "c a\n+ 1\n- 2\nc 14\n";
    assert_eq!(stacks(&open(file(&events)), "peak"), ["a 10", "c 100"]);
}

#[test]
fn an_allocation_is_temporary_if_nothing_comes_before_its_free() {
    assert_reads(file("+ 0\n+ 1\n- 1\n- 0\n+ 2\nc a\n- 2\n"), "temporary", &["b 1", "c 1"], "");
}

#[test]
fn older_strings_have_no_length_and_unknown_code_is_its_address() {
    let input = "v 10100 2\ns 2 f\ni ab 0\ni cd 0 1\nt 1 0\nt 2 1\na 140000000 2\n+ 0\n# strings: 1";
    assert_reads(input, "leaked", &["0xab;2 f 5368709120"], "");
}

#[test]
fn rust_names_lose_their_escapes() {
    let name = "_$LT$app..Pool$u20$as$u20$app..Grow$GT$::grow::h0123456789abcdef";
    let input = file("+ 0\n").replace("s 1 a", &format!("s {:x} {name}", name.len()));
    assert_reads(input, "leaked", &["<app::Pool as app::Grow>::grow 1"], "");
}

#[test]
fn a_command_may_span_lines_that_look_like_records() {
    let profile = open(file("+ 0\n").replace("s 1 a", "X python -c\ns = 1\n+ 2\nI 1000 ff\ns 1 a"));
    assert_eq!(profile.facts[0].1, "python -c s = 1 + 2");
    assert_eq!((stacks(&profile, "leaked"), warnings(&profile)), (vec!["a 1".into()], String::new()));
}

#[test]
fn a_damaged_definition_keeps_its_number() {
    let profile = open(file("+ 0\n+ 1\n+ 2\n- 2\n- 2\n").replace("t 1 0", "t 1 9").replace("a a 2", "a a"));
    assert_eq!(stacks(&profile, "peak"), ["(damaged) 1", "c 100"]);
    assert_eq!(warning_lines(&profile), [Some(8), Some(15), Some(18)]);
}

#[test]
fn a_last_line_that_may_have_lost_digits_does_not_count() {
    assert_reads(format!("{DEFINITIONS}+ 2\n+ 1"), "leaked", &["c 100"], "line 15: the file is cut off");
}

#[test]
fn other_members_of_the_family_are_refused_by_name() {
    assert!(error_of(fixture("heaptrack/refused-raw.gz")).contains("heaptrack_interpret"));
    assert!(error_of("v 20000 4\nX ./demo\n").contains("file format 4"));
    let printed = "reading file \"a.zst\" - please wait, this might take some time...\n";
    assert!(error_of(printed).contains("heaptrack_print"));
    assert!(error_of(file("a 7fffffffffffffff 1\n+ 3\n+ 3\n")).contains("overflows"));
}

#[test]
fn a_heap_of_many_stacks_keeps_fewer_trees_but_always_the_peak() {
    let mut text = String::from("v 10400 3\ns 1 f\ni 1 0 1\n");
    (0..20_000).for_each(|n| writeln!(text, "t 1 {n:x}\na 1 {:x}\n+ {n:x}", n + 1).unwrap());
    text.extend((1..100).map(|time| format!("{}c {time:x}\n", if time == 50 { "+ 0\n- 0\n" } else { "" })));
    let timeline = open(text).timeline.unwrap();
    let trees = timeline.snapshots.iter().filter(|snapshot| snapshot.samples.is_some()).count();
    let peak = &timeline.snapshots[timeline.peak_position().unwrap()];
    assert!((8..70).contains(&trees), "{trees}");
    assert_eq!((peak.time, peak.heap, peak.samples.is_some()), (50, 20_001, true));
}

#[test]
fn threads_agree() {
    let event = |n: usize| format!("+ {}\n- {}\nc {n:x}\n", n % 3, n % 4);
    assert_threads_agree(file(&(0..80_000).map(event).collect::<String>()));
}

proptest! {
    #[test]
    fn every_snapshot_is_a_moment_of_the_run_and_one_is_its_peak(
        steps in prop::collection::vec((0..3usize, any::<bool>(), 0..20u64), 1..600)
    ) {
        let mut events = String::new();
        let mut live = [0i64; 3];
        let mut now = 0;
        let mut moments = vec![live];
        for (pair, frees, pause) in steps {
            let (sign, change) = if frees && live[pair] > 0 { ('-', -1) } else { ('+', 1) };
            live[pair] += change * 10i64.pow(pair as u32);
            moments.push(live);
            now += pause;
            writeln!(events, "{sign} {pair}").unwrap();
            if pause > 8 {
                writeln!(events, "c {now:x}").unwrap();
            }
        }
        let folded = |live: &[i64; 3]| -> Vec<String> {
            let named = ["a", "b", "c"].iter().zip(live).filter(|(_, bytes)| **bytes > 0);
            named.map(|(name, bytes)| format!("{name} {bytes}")).collect()
        };
        let profile = open(file(&events));
        let timeline = profile.timeline.as_ref().unwrap();
        let tree = |at: usize| stacks_of(&profile, "live", timeline.snapshots[at].samples.clone().unwrap_or(0..0));
        let peak = folded(moments.iter().rev().max_by_key(|live| live.iter().sum::<i64>()).unwrap());
        prop_assert_eq!(&stacks(&profile, "peak"), &peak);
        prop_assert_eq!(tree(timeline.peak_position().unwrap()), peak);
        prop_assert_eq!(tree(timeline.snapshots.len() - 1), folded(&live));
        prop_assert!(timeline.snapshots.len() <= 102 && timeline.snapshots.is_sorted_by_key(|it| it.time));
        for (at, snapshot) in timeline.snapshots.iter().enumerate() {
            let mut as_high = moments.iter().filter(|live| live.iter().sum::<i64>() == snapshot.heap);
            prop_assert!(as_high.any(|live| folded(live) == tree(at)));
        }
    }
}

#[test]
fn a_snapshot_has_all_that_was_allocated_up_to_it() {
    let profile = open(file("+ 2\n- 2\n+ 1\nc a\n- 1\n+ 2\n- 2\n+ 0\n- 0\nc 14"));
    let snapshots = profile.timeline.unwrap().snapshots;
    let figures = Vec::from_iter(snapshots.iter().map(|at| (at.heap, at.allocated.unwrap())));
    assert_eq!(figures, [(0, 0), (100, 100), (100, 210), (0, 211)]);
}
