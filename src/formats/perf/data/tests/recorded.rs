//! See tests/fixtures/perf-data/README.md.

use std::fs;

use itertools::Itertools;

use super::{open_bytes, open_path};
use crate::formats::testing::{
    fixture, fixture_path, frames, label_costs, metric_id, open, stacks, total, warnings,
};
use crate::model::{Profile, Unit};

fn recording(name: &str, binaries: &[&str]) -> Profile {
    open_path(fixture_path(&format!("perf-data/{name}.data")), binaries).unwrap()
}

fn bytes_of(name: &str) -> Vec<u8> {
    fixture(&format!("perf-data/{name}.data"))
}

/// All that is known of each sample, without inlined frames, in order.
fn samples(profile: &Profile) -> Vec<String> {
    let describe = |row| {
        let stack = profile.stacks.frames(profile.samples.stacks()[row]);
        let stack = stack.map(|frame| profile.symbols.frame(frame)).filter(|frame| !frame.inlined);
        let costs = profile.metric_ids().map(|id| (&profile.metric(id).name, profile.samples.value(id, row)));
        format!(
            "{:?} {} {:?} {}",
            profile.samples.time(row),
            profile.labels.value(profile.samples.labels(row), "thread").unwrap(),
            costs.sorted().collect_vec(),
            stack.map(|frame| format!("{} ({})", frame.name, frame.module)).join(" ")
        )
    };
    (0..profile.samples.count()).map(describe).sorted().collect()
}

fn perfs_samples(name: &str) -> Vec<String> {
    samples(&open(fixture(&format!("perf-data/script/{name}.txt.gz"))))
}

#[test]
fn every_sample_has_the_time_thread_period_and_stack_that_perf_gives_it() {
    let x86 = ["frames", "dwarf", "pipe", "threads", "group"].map(|name| (name, "x86"));
    let arm = ["arm-frames", "arm-tracepoints", "arm-pipe"].map(|name| (name, "arm"));
    for (name, binaries) in x86.into_iter().chain(arm) {
        let profile = recording(name, &[binaries]);
        assert_eq!(samples(&profile), perfs_samples(name), "{name}");
        assert_eq!(warnings(&profile), "", "{name}");
    }
}

/// perf's unwinder for AArch64 leaves out the outermost frame.
#[test]
fn a_copied_stack_of_aarch64_is_unwound_to_its_start() {
    let whole = perfs_samples("arm-dwarf").into_iter().map(|it| it + " _start (/srv/demo/perf/arm/till)");
    assert_eq!(samples(&recording("arm-dwarf", &["arm"])), whole.collect_vec());
}

#[test]
fn a_deep_recursion_is_unwound_whole_or_said_to_be_cut() {
    let unwound = recording("dwarf", &["x86"]);
    let deep = format!("_start;run;{}checksum", "descend;".repeat(301));
    assert!(stacks(&unwound, "samples").iter().any(|stack| stack.starts_with(&deep)));
    assert_eq!(unwound.truncated_stacks, None);
    // `perf script` prints four samples with the 127 frames at which the kernel stops.
    assert!(recording("frames", &["x86"]).truncated_stacks.unwrap().contains("(4 of 44)"));
}

#[test]
fn an_inlined_frame_has_its_line_and_the_module_of_its_host() {
    let profile = recording("dwarf", &["x86"]);
    let mix = frames(&profile).filter(|frame| frame.name == "mix" && frame.address == 0x309);
    let expected = ("/srv/demo/perf/x86/till", "/srv/demo/perf/till.c", 22, true);
    assert_eq!(mix.map(|it| (it.module, it.file, it.line, it.inlined)).collect_vec(), [expected]);
    assert!(!profile.merges_inlined && recording("frames", &["x86"]).merges_inlined);
}

#[test]
fn a_tracepoint_counts_its_period() {
    let profile = recording("arm-pipe", &["arm"]);
    assert_eq!(total(&profile, "sched:sched_stat_runtime"), 465_223_072);
    assert_eq!(total(&recording("arm-tracepoints", &["arm"]), "syscalls:sys_enter_getppid"), 2 * 7);
}

#[test]
fn a_recording_that_was_killed_keeps_its_samples() {
    let profile = recording("killed", &["x86"]);
    assert_eq!(profile.metric(profile.default_metric).unit, Unit::Nanoseconds);
    let perfs = perfs_samples("killed").into_iter().map(|it| it.replace("cpu-clock:uH", "cpu-clock:u"));
    assert_eq!(samples(&profile), perfs.collect_vec());
    assert!(warnings(&profile).starts_with("perf did not finish writing it"));
}

/// The header has the place of the data at byte 40 and its size at 48.
#[test]
fn a_killed_recording_of_either_architecture_is_unwound_on_both() {
    for (name, binaries) in [("dwarf", "x86"), ("arm-dwarf", "arm"), ("arm-frames", "arm")] {
        let mut bytes = bytes_of(name);
        let [start, size] = [40, 48].map(|at| u64::from_le_bytes(*bytes[at..].first_chunk().unwrap()));
        bytes.truncate((start + size) as usize);
        bytes[48..56].fill(0);
        let killed = open_bytes(bytes, &[binaries]).unwrap();
        assert_eq!(stacks(&killed, "samples"), stacks(&recording(name, &[binaries]), "samples"), "{name}");
    }
}

#[test]
fn a_pipe_gives_what_a_file_gives() {
    for name in ["dwarf", "pipe"] {
        assert_eq!(samples(&open_bytes(bytes_of(name), &["x86"]).unwrap()), perfs_samples(name));
    }
}

#[test]
fn a_file_that_is_cut_anywhere_is_refused_or_warns_unless_nothing_is_lost() {
    for name in ["frames", "dwarf"] {
        let bytes = bytes_of(name);
        let whole = perfs_samples(name);
        let mut partial = 0;
        for length in (8..bytes.len()).step_by(61) {
            let Ok(profile) = open_bytes(&bytes[..length], &["x86"]) else { continue };
            let found = samples(&profile);
            assert!(found == whole || warnings(&profile).contains("cut off"), "{name}, {length} bytes");
            partial += usize::from(found.len() < whole.len());
        }
        assert!(partial > 0, "{name}");
    }
}

#[test]
fn a_directory_that_lacks_a_file_says_so() {
    let folder = tempfile::tempdir().unwrap();
    let copy = |name: &str| {
        fs::copy(fixture_path("perf-data/threads.data").join(name), folder.path().join(name)).unwrap()
    };
    copy("data");
    let open = || open_path(folder.path().into(), &["x86"]);
    assert!(open().unwrap_err().message().contains("open its whole directory"));
    copy("data.1");
    assert!(open().unwrap_err().message().contains("one of its files `data.N` is missing"));
}

/// The self period of each function of `till` that is not inlined, with `binary` in its place.
fn self_periods(binary: &str) -> (Vec<(String, i64)>, String) {
    let profile = recording("frames", &[binary, "x86/libtax.so"]);
    let leaf = |row| {
        let mut stack =
            profile.stacks.frames(profile.samples.stacks()[row]).map(|it| profile.symbols.frame(it));
        let frame = stack.find(|frame| !frame.inlined).filter(|frame| frame.module.ends_with("/till"))?;
        Some((frame.name.to_owned(), profile.samples.value(profile.default_metric, row)))
    };
    let sums = (0..profile.samples.count()).filter_map(leaf).into_grouping_map().sum();
    (sums.into_iter().collect(), warnings(&profile))
}

#[test]
fn names_come_from_a_debug_file_a_debug_link_or_mini_debug_info() {
    for binary in ["x86/till", "stripped/till.debug", "stripped/till.linked", "stripped/till.mini"] {
        assert_eq!(self_periods(binary), (vec![("checksum".into(), 60_120_240)], String::new()), "{binary}");
    }
}

/// objdump has `checksum` at 2e8, `descend` at 31b, `sell` at 357, `run` at 3ae and `_start` at 2e0.
#[test]
fn stripped_functions_stay_apart_and_are_still_unwound() {
    let (periods, warning) = self_periods("stripped/till");
    assert_eq!(periods, [("till+0x2e8".into(), 60_120_240)]);
    assert!(warning.starts_with("68.2% of the samples are in code that has no name"), "{warning}");
    let stacks = stacks(&recording("dwarf", &["stripped/till", "x86/libtax.so"]), "samples");
    assert!(stacks.contains(&"till+0x2e0;till+0x3ae;till+0x357;tax 13".into()), "{stacks:?}");
}

#[test]
fn another_build_is_never_used() {
    let (periods, warning) = self_periods("arm/till");
    assert_eq!(periods, [("[unknown]".into(), 60_120_240)]);
    assert!(warning.contains("arm/till was rebuilt since it was profiled"), "{warning}");
}

#[test]
fn a_missing_binary_costs_names_and_callers_but_no_samples() {
    let profile = recording("dwarf", &["x86/libtax.so"]);
    assert_eq!(stacks(&profile, "samples"), ["[unknown] 33", "[unknown];tax 13"]);
    assert!(warnings(&profile).contains("/srv/demo/perf/x86/till was not found. Give the build"));
    assert!(profile.truncated_stacks.unwrap().contains("(46 of 46)"));
}

#[test]
fn a_binary_that_is_no_elf_file_is_refused() {
    let error = open_bytes(bytes_of("frames"), &["till.c"]).unwrap_err().message();
    assert!(error.contains("till.c: expected the ELF executable"), "{error}");
}

#[test]
fn a_kernel_is_not_named_by_the_symbols_of_another() {
    let profile = recording("arm-pipe", &["arm/till"]);
    assert_eq!(stacks(&profile, "sched:sched_stat_runtime"), ["[unknown] 465223072"]);
    assert!(warnings(&profile).contains("are those of another kernel"));
}

#[test]
fn the_time_between_switches_is_off_cpu_in_the_stack_that_blocked() {
    let profile = open_bytes(fixture("perf-data/switches.data"), &[]).unwrap();
    assert_eq!(
        label_costs(&profile, "off-cpu", "state"),
        [("blocked", 2_436_801_622), ("preempted", 18_553_886)]
    );
    assert!(label_costs(&profile, "off-cpu", "thread").contains(&("janitor 14336", 306_215_829)));
    let stacks = |metric| {
        let costs = profile.samples.values(metric_id(&profile, metric));
        profile
            .samples
            .stacks()
            .iter()
            .zip(costs)
            .filter(|&(_, &cost)| cost > 0)
            .map(|(&stack, _)| stack)
            .collect_vec()
    };
    assert!(stacks("off-cpu").iter().all(|stack| stacks("sched:sched_switch").contains(stack)));
    assert!(!warnings(&profile).contains("off-cpu"));
}
