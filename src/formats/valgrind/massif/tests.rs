use crate::formats::shared::printed::testing::{assert_reads, totals};
use crate::formats::testing::{
    assert_threads_agree, error_of, fixture, frames, open, stacks, stacks_of, warnings,
};
use crate::model::{Direction, Profile, TimeUnit, Unit};

const HEADER: &str = "desc: (none)\ncmd: ./demo\ntime_unit: i\n";

/// A snapshot of 1000 bytes, whose root has `children` children.
fn snapshot(number: usize, children: usize, rows: &str) -> String {
    format!(
        "#---\nsnapshot={number}\n#---\ntime={number}\nmem_heap_B=1000\nmem_heap_extra_B=8\nmem_stacks_B=0\n\
         heap_tree=detailed\nn{children}: 1000 (heap allocation functions) malloc\n{rows}"
    )
}

fn tree(profile: &Profile, position: usize) -> Vec<String> {
    let snapshot = &profile.timeline.as_ref().unwrap().snapshots[position];
    stacks_of(profile, "heap", snapshot.samples.clone().unwrap())
}

#[test]
fn a_recording_has_every_snapshot_and_its_trees_reversed() {
    let profile = open(fixture("massif/sites.massif"));
    let timeline = profile.timeline.as_ref().unwrap();
    assert_eq!((timeline.unit, timeline.snapshots.len(), timeline.peak), (TimeUnit::Bytes, 30, Some(5)));
    assert_eq!((timeline.snapshots[5].heap, timeline.snapshots[5].extra), (100_100, Some(44)));
    let lasting = ["(below threshold) 100", "main;build_table 30000"];
    let passing = ["main;read_body;load;take 50000", "main;read_header;load;take 20000"];
    assert_eq!(tree(&profile, 5), [lasting, passing].concat());
    assert_eq!(tree(&profile, 15), lasting);
    assert_eq!((profile.default_direction, warnings(&profile).as_str()), (Direction::BottomUp, ""));
    let inlined = frames(&profile).filter(|info| info.inlined).map(|info| (info.name, info.file, info.line));
    assert_eq!(inlined.collect::<Vec<_>>(), [("take", "sites.c", 7)]);
}

#[test]
fn an_xtree_is_six_metrics_and_no_timeline() {
    let profile = open(fixture("massif/sites.xtree.ms"));
    let names: Vec<_> = profile.metrics.iter().map(|metric| &metric.name).collect();
    assert_eq!(names, ["curB", "curBk", "totB", "totBk", "totFdB", "totFdBk"]);
    assert_eq!(totals(&profile), [200, 2, 100_840, 15, 100_640, 13]);
    assert!(stacks(&profile, "totBk").contains(&"main;scratch 10".into()));
    assert_eq!((profile.metrics[3].unit, profile.timeline.is_none()), (Unit::Count, true));
}

#[test]
fn a_command_may_span_lines_that_look_like_anything() {
    let header = "desc: (none)\ncmd: sh -c a\n# b\n n0: 1 0x1: c\ntime_unit: ms\n";
    let profile = open(header.to_owned() + &snapshot(0, 1, " n0: 1000 0x1: f (a.c:1)\n"));
    assert_eq!(profile.facts[0].1, "sh -c a # b n0: 1 0x1: c");
    assert_eq!(tree(&profile, 0), ["f 1000"]);
}

#[test]
fn a_stack_may_end_above_a_leaf_and_a_damaged_rows_callers_go_to_no_sibling() {
    let inner = " n1: 1000 0x1: f (a.c:1)\n  n0: 600 0x2: ???";
    assert_reads(HEADER.to_owned() + &snapshot(0, 1, inner), "heap", &["0x2;f 600", "f 400"], "");
    let rows = " n0: 600 0x1: f (a.c:1)\n n1: 4?0 0x2: g (a.c:2)\n  n0: 400 0x3: main (a.c:3)\n";
    assert_reads(HEADER.to_owned() + &snapshot(0, 2, rows), "heap", &[" 400", "f 600"], "line 14: skipped");
}

#[test]
fn a_file_cut_inside_a_snapshot_warns() {
    let first = HEADER.to_owned() + &snapshot(0, 1, " n0: 1000 0x1: f (a.c:1)\n");
    let whole = first.clone() + &snapshot(1, 1, " n1: 1000 0x1: f (a.c:1)\n  n0: 1000 0x2: main (a.c:2)");
    for end in first.len() + "#---\ns".len()..whole.len() {
        let profile = open(&whole[..end]);
        assert_ne!(warnings(&profile), "", "{}", &whole[..end]);
        assert_eq!(tree(&profile, 0), ["f 1000"]);
    }
}

#[test]
fn a_second_profile_is_not_mixed_into_the_first() {
    let file = HEADER.to_owned() + &snapshot(0, 1, " n0: 1000 0x1: f (a.c:1)\n");
    assert_reads(file.repeat(2), "heap", &["f 1000"], "line 14: another profile");
}

#[test]
fn what_cannot_be_shown_is_refused() {
    assert!(error_of(HEADER).contains("no whole snapshot"));
    assert!(error_of(HEADER.replace(": i", ": h")).contains("expected `i`, `ms` or `B`"));
    assert!(error_of(HEADER.to_owned() + "snapshot=0\ntime=99999999999999999999\n").contains("overflows"));
}

#[test]
fn threads_agree() {
    let pair = |n: usize| {
        let bytes = if n % 4001 == 4000 { "x" } else { "1" };
        format!(" n1: {bytes} 0x{0:X}: f{0} (a.c:1)\n  n0: 1 0x{0:X}: g{1} (a.c:2)\n", n % 701, n % 13)
    };
    let snapshots =
        (0..30).map(|n| snapshot(n, 1000, &(n * 1000..n * 1000 + 1000).map(pair).collect::<String>()));
    assert_threads_agree(HEADER.to_owned() + &snapshots.collect::<String>());
}

#[test]
fn a_file_or_a_part_of_it_may_stand_in_a_message() {
    let snapshot = "snapshot=0\ntime=1\nmem_heap_B=8\nmem_heap_extra_B=0\nmem_stacks_B=0\nheap_tree=peak\n\
                    n1: 8 (heap allocation functions)\n n0: 8 0x1: f (a.c:1)  <--- this\n";
    for (header, warnings) in [("desc: (none)\ncmd: ./a\ntime_unit: i\n", 0), ("", 1)] {
        let message = format!("Look:\n```sh\n$ cat massif.out\n{header}{snapshot}```\nWhy?\n");
        for message in [message.replace('\n', "\n> "), message] {
            let profile = open(message);
            assert_eq!(
                (crate::formats::testing::stacks(&profile, "heap"), profile.warnings.len()),
                (vec!["f 8".into()], warnings)
            );
        }
    }
}
