//! The expected figures are those in the comments of tests/fixtures/memprof/stock.cpp.

use std::path::PathBuf;

use itertools::Itertools;

use crate::formats::testing::{error_of, fixture, fixture_path, frames, open, stacks, total, warnings};
use crate::formats::{Options, read};
use crate::input::Input;
use crate::model::{Direction, Kind, Profile, Result, Unit};

const STOCK: [&str; 7] = [
    "main;archive() 5000",
    "main;descend(int) 10",
    "main;descend(int);descend(int) 10",
    "main;descend(int);descend(int);descend(int) 10",
    "main;parcel();padded(unsigned long);take(unsigned long) 432",
    "main;twice();through(void* (*)(unsigned long), unsigned long);doubled(unsigned long);\
     through(void* (*)(unsigned long), unsigned long);take(unsigned long) 1000",
    "main;unrolled() 210",
];
const SOURCE: &str = "/srv/demo/memprof/stock.cpp";
const STOCK_BYTES: i64 = 6672;
/// The pool that libstdc++ allocates before `main`.
const START_UP_BYTES: i64 = 72_704;
const LAYOUTS: [&str; 9] = [
    "stock.v0.memprofdata",
    "stock.v1.memprofdata",
    "stock.v2.memprofdata",
    "stock.v3.memprofdata",
    "stock.v4-full.memprofdata",
    "stock.v4-pgo.memprofdata",
    "stock.v4.profraw",
    "stock.raw.yaml",
    "stock.indexed.yaml",
];

fn path(name: &str) -> PathBuf {
    fixture_path("memprof").join(name)
}

fn bytes(name: &str) -> Vec<u8> {
    fixture(&format!("memprof/{name}"))
}

fn with_binary(profile: &str, binary: PathBuf) -> Result<Profile> {
    read(Input::of(bytes(profile)), &Options { binaries: vec![binary], ..Options::default() })
}

fn named(profile: &str) -> Profile {
    with_binary(profile, path("stock.debug")).unwrap()
}

/// The file, line and inlining of each frame of a function.
fn locations<'a>(profile: &'a Profile, function: &str) -> Vec<(&'a str, u32, bool)> {
    let frames = frames(profile).filter(|frame| frame.name == function);
    frames.map(|frame| (frame.file, frame.line, frame.inlined)).unique().collect()
}

/// A copy of a fixture with another 64-bit word at `offset`.
fn patched(name: &str, offset: usize, word: u64) -> Vec<u8> {
    let mut file = bytes(name);
    file[offset..offset + 8].copy_from_slice(&word.to_le_bytes());
    file
}

fn word(name: &str, offset: usize) -> usize {
    u64::from_le_bytes(*bytes(name)[offset..].first_chunk().unwrap()) as usize
}

/// Indexed YAML with one record of one site.
fn yaml(record: &str, frames: &str, counters: &str) -> String {
    format!(
        "---\nHeapProfileRecords:\n  - GUID: {record}\n    AllocSites:\n      - Callstack:\n{frames}\n        \
         MemInfoBlock: {{ {counters} }}\n...\n"
    )
}

#[test]
fn every_layout_counts_each_allocation_once_and_marks_the_cold_site() {
    for layout in LAYOUTS {
        let profile = named(layout);
        assert_eq!(stacks(&profile, "TotalSize"), STOCK, "{layout}");
        assert_eq!(total(&profile, "AllocCount"), 12, "{layout}");
        assert_eq!(locations(&profile, "take(unsigned long)"), [(SOURCE, 16, true)], "{layout}");
        assert_eq!(locations(&profile, "archive()"), [(SOURCE, 41, false)], "{layout}");
        assert!(locations(&profile, "main").contains(&(SOURCE, 47, false)), "{layout}");
        assert_eq!(warnings(&profile), "", "{layout}");

        assert_eq!(stacks(&profile, "ColdSize"), ["main;archive() 5000"], "{layout}");
        let mark = profile.mark.map(|(word, id)| (word, &*profile.metric(id).name));
        assert_eq!(mark, Some(("cold", "ColdSize")));
    }
}

#[test]
fn the_schema_decides_the_metrics_and_the_means() {
    let (short, full) = (named("stock.v3.memprofdata"), named("stock.v4-full.memprofdata"));
    let names: Vec<_> = short.metrics.iter().map(|metric| &*metric.name).collect();
    assert_eq!(names, ["TotalSize", "AllocCount", "TotalLifetime", "TotalLifetimeAccessDensity", "ColdSize"]);
    assert_eq!((short.default_metric.index(), short.default_direction), (0, Direction::BottomUp));
    assert_eq!(stacks(&short, "TotalLifetime"), ["main;archive() 201001000000"]);
    assert_eq!(total(&full, "TotalAccessCount"), 11);
    let means = Vec::from_iter(full.means.iter().map(|it| (&*full.metric(it.dividend).name, it.factor)));
    let densities = [("TotalAccessDensity", 0.01), ("TotalLifetimeAccessDensity", 0.01)];
    assert_eq!(means, [[("TotalSize", 1.0), ("TotalLifetime", 1.0)], densities].concat());
}

#[test]
fn a_position_independent_build_with_histograms_and_compressed_debug_sections() {
    let profile = with_binary("pie.v5.profraw", path("pie.debug.gz")).unwrap();
    assert_eq!(stacks(&profile, "TotalSize"), STOCK);
    assert_eq!(warnings(&profile), "");
}

#[test]
fn without_a_binary_there_are_hashes_or_addresses_and_advice() {
    for (layout, extra) in [("stock.v3.memprofdata", 0), ("stock.v4.profraw", START_UP_BYTES)] {
        let profile = open(bytes(layout));
        assert_eq!(total(&profile, "TotalSize"), STOCK_BYTES + extra);
        assert!(profile.symbols.functions().all(|function| profile.symbols.kind(function) == Kind::Unknown));
        assert!(warnings(&profile).contains("--binary PATH"));
    }
    assert_eq!(locations(&open(bytes("stock.indexed.yaml")), "0xdb956436e78dd5fa"), [("", 0, false)]);
}

#[test]
fn raw_yaml_has_names_but_its_offsets_are_not_lines() {
    let profile = open(bytes("stock.raw.yaml"));
    assert_eq!(stacks(&profile, "TotalSize"), STOCK);
    assert_eq!(locations(&profile, "main"), [("", 0, false)]);
    assert_eq!(warnings(&profile), "");
}

#[test]
fn a_debug_file_beside_a_stripped_binary_is_found() {
    for layout in ["stock.v3.memprofdata", "stock.v4.profraw"] {
        assert_eq!(stacks(&with_binary(layout, path("stock.stripped")).unwrap(), "TotalSize"), STOCK);
    }
}

#[test]
fn a_debug_file_of_another_build_is_passed_over_for_the_symbol_table() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::copy(path("stock.stripped"), folder.path().join("stock")).unwrap();
    std::fs::copy(path("pie.debug.gz"), folder.path().join("stock.debug")).unwrap();

    let raw = with_binary("stock.v4.profraw", folder.path().join("stock")).unwrap();
    assert!(stacks(&raw, "TotalSize").iter().any(|stack| stack.ends_with("main;parcel() 432")));
    assert!(warnings(&raw).contains("has no debug information"));

    let indexed = with_binary("stock.v3.memprofdata", folder.path().join("stock")).unwrap();
    assert_eq!(total(&indexed, "TotalSize"), STOCK_BYTES);
    assert!(warnings(&indexed).contains("does not match the profile: it lacks 4 of 10 functions"));
}

#[test]
fn the_wrong_binary_names_no_address() {
    let profile = with_binary("stock.v4.profraw", path("pie.debug.gz")).unwrap();
    assert!(warnings(&profile).contains("does not match the profile, so frames stay addresses"));
    assert!(locations(&profile, "main").is_empty());
    let error = with_binary("stock.v4.profraw", path("stock.cpp")).unwrap_err();
    assert!(error.message().contains("stock.cpp: expected the ELF executable"));
}

#[test]
fn dumps_add_up_and_a_cut_one_is_named() {
    let dump = bytes("stock.v4.profraw");
    let profile = open([&dump, &dump, &dump[..100]].concat());
    assert_eq!(total(&profile, "TotalSize"), 2 * (STOCK_BYTES + START_UP_BYTES));
    assert!(warnings(&profile).contains("after 2 dumps, the MemProf data is cut off"));
    assert!(warnings(&profile).contains("counts again in the next"));
}

#[test]
fn other_kinds_and_versions_are_refused_by_name() {
    let name = "stock.v3.memprofdata";
    let section = word("stock.v3.memprofdata", 40);
    assert!(error_of(bytes("pgo-only.profdata")).contains("no MemProf section"));
    assert!(error_of(*b"\x81rforpl\xff\x0a\0\0\0").contains("a raw LLVM PGO"));
    assert!(error_of(patched(name, section, 5)).contains("indexed MemProf profile of version 5"));
    assert!(error_of(patched(name, section + 40, 28)).contains("unknown field 28"));
    assert!(error_of(patched("stock.v4.profraw", 8, 6)).contains("raw MemProf profile of version 6"));
}

#[test]
fn a_bucket_that_is_listed_twice_does_not_count_twice() {
    let name = "stock.v3.memprofdata";
    let buckets = word(name, word(name, 40) + 24) + 16;
    let mut used = (buckets..).step_by(8).filter(|&at| word(name, at) != 0);
    let (first, second) = (used.next().unwrap(), used.next().unwrap());
    assert!(error_of(patched(name, second, word(name, first) as u64)).contains("overlap"));
}

#[test]
fn a_cut_file_is_refused_or_warns_unless_its_sites_are_all_there() {
    for layout in LAYOUTS {
        let file = bytes(layout);
        for length in (0..file.len()).step_by(file.len() / 150) {
            let options = Options {
                format: Some("memprof".into()),
                binaries: vec![path("stock.debug")],
                ..Options::default()
            };
            if let Ok(profile) = read(Input::of(&file[..length]), &options) {
                let is_whole = || stacks(&profile, "TotalSize") == STOCK;
                assert!(!profile.warnings.is_empty() || is_whole(), "{layout} {length}");
            }
        }
    }
}

#[test]
fn yaml_written_by_hand_may_have_names_and_wrapped_frames() {
    let frames = "- { Function: 'f<a, b>', LineOffset: 4294967295, Column: 1,\n IsInlineFrame: true }\n\
                  - { Function: main, LineOffset: 0, Column: 1, IsInlineFrame: false }";
    let profile = open(yaml("main", frames, "TotalSize: 5000000000"));
    assert_eq!(stacks(&profile, "TotalSize"), ["main;f<a, b> 5000000000"]);
    assert_eq!(warnings(&profile), "");
    assert!(warnings(&open(yaml("'f<a, b>'", frames, "TotalSize: 5"))).contains("not counted: 1 call stack"));
}

#[test]
fn a_damaged_site_is_skipped_with_its_line() {
    let profile = open(yaml("main", "- { Function: main }", "AllocCount: 1, TotalSize: 1O"));
    assert_eq!(total(&profile, "TotalSize"), 0);
    assert!(warnings(&profile).starts_with("line 7: skipped"));
}

#[test]
fn lifetimes_beyond_the_range_of_nanoseconds_stay_in_milliseconds() {
    let profile =
        open(yaml("main", "- { Function: main }", "AllocCount: 1000000000, TotalLifetime: 60000000000000"));
    assert_eq!(total(&profile, "TotalLifetime (ms)"), 60_000_000_000_000);
    assert_eq!((profile.means[0].factor, profile.means[0].unit), (1e6, Some(Unit::Nanoseconds)));
    assert!(error_of(yaml("main", "", "TotalSize: 18446744073709551615")).contains("overflows"));
}

#[test]
fn a_stack_may_be_very_deep() {
    let profile = open(yaml("f", &"- { Function: f }\n".repeat(100_000), "TotalSize: 8"));
    assert_eq!((profile.stacks.depth(), total(&profile, "TotalSize")), (100_000, 8));
}
