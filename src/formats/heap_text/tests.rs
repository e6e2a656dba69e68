use crate::formats::shared::printed::testing::{assert_reads, one_line, self_cost, text};
use crate::formats::testing::{error_of, fixture_path, open, stacks, total, warnings};
use crate::formats::{Options, read};
use crate::input::Input;
use crate::model::Profile;

fn named(dump: impl Into<Vec<u8>>) -> Profile {
    let options = Options { binaries: vec![fixture_path("heap-text/sites.gz")], ..Options::default() };
    read(Input::of(dump), &options).unwrap()
}

/// From `main` inwards: the frames above it are named only where the recording's libc is installed.
fn from_main(profile: &Profile, metric: &str) -> Vec<String> {
    stacks(profile, metric)
        .iter()
        .filter_map(|stack| Some(stack.rsplit_once(";main;")?.1.to_owned()))
        .collect()
}

#[test]
fn gperftools_has_what_the_program_allocates() {
    let dump = text("heap-text/gperftools.heap");
    // The program may have had another name.
    for dump in [dump.replace("/sites", "/renamed"), dump] {
        let profile = named(dump);
        assert_eq!(from_main(&profile, "inuse_space"), ["crate 1000000", "pallet;crate 4000000"]);
        assert_eq!(from_main(&profile, "alloc_objects"), ["crate 1", "pallet;crate 100", "scrap;crate 50"]);
    }
}

/// The figures are those of `jeprof --text --show_bytes`.
#[test]
fn jemalloc_is_scaled_as_jeprof_scales_it() {
    let profile = named(text("heap-text/jemalloc.heap"));
    for (metric, all, in_crate) in
        [("inuse_space", 5_647_960, 5_471_243), ("alloc_space", 6_497_762, 6_321_045)]
    {
        assert!((total(&profile, metric) - all).abs() <= 4, "{metric}");
        assert!((self_cost(&profile, metric, "crate") - in_crate).abs() <= 4, "{metric}");
    }
}

#[test]
fn without_the_program_the_way_to_names_is_given() {
    let dump = text("heap-text/gperftools.heap").replace("/srv/depot", "/nowhere");
    assert!(
        warnings(&open(dump)).contains("give the build of /nowhere/sites that was profiled with --binary")
    );
}

#[test]
fn cuts_damage_and_second_dumps_are_named() {
    let dump = "heap profile: 3: 30 [3: 30] @ heapprofile\n1: 10 [1: 10] @ 0x2 0x1\n";
    assert_reads(
        dump,
        "inuse_space",
        &["0x1;0x2 10"],
        "the records have 10 B in use, but the header has 30 B",
    );
    assert!(warnings(&open(dump)).contains("no `MAPPED_LIBRARIES:`"));
    assert_reads(dump.repeat(2), "inuse_space", &["0x1;0x2 10"], "line 3: another report");
    assert!(error_of(one_line(dump)).contains("line breaks"));
    let jemalloc =
        open("heap_v2/1\n  t*: 9: 90 [0: 0]\n@ 0x1\n  t*: 1: 10 [0: 0]\n@ 0x?\n  t*: 2: 20 [0: 0]\n");
    assert_eq!((stacks(&jemalloc, "inuse_space"), jemalloc.metrics.len()), (vec!["0x1 10".into()], 2));
    assert!(warnings(&jemalloc).starts_with("line 5: skipped"));
}
