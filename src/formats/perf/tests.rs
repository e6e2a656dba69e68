//! The figures of recorded files are those of `perf report`; see tests/fixtures/perf-script/README.md.

use itertools::Itertools;

use crate::formats::shared::printed::testing::{assert_reads, warning_lines};
use crate::formats::testing::{
    assert_threads_agree, error_of, fixture, label_costs, open, stacks, threads, warnings,
};
use crate::model::{FrameInfo, Profile, Unit};

fn recorded(name: &str) -> Profile {
    let profile = open(fixture(&format!("perf-script/{name}.txt")));
    assert_eq!(warnings(&profile), "");
    profile
}

fn self_cost(profile: &Profile, metric: &str, function: &str) -> i64 {
    let cost = |line: &String| {
        let (stack, cost) = line.rsplit_once(' ')?;
        (stack.rsplit(';').next()? == function).then(|| cost.parse::<i64>().unwrap())
    };
    stacks(profile, metric).iter().filter_map(cost).sum()
}

fn sample(time: &str, frames: &[&str]) -> String {
    let frames = frames.iter().map(|name| format!("\t{:16x} {name}+0x8 (/a b/c)\n", 0x11c1)).join("");
    format!("app 7 {time}:          5 cycles: \n{frames}\n")
}

#[test]
fn costs_are_weighted_by_period() {
    for (file, metric) in [("frame-pointers", "cpu-clock"), ("few-fields", "period")] {
        let profile = recorded(file);
        assert_eq!(self_cost(&profile, metric, "checksum"), 54_108_216);
        assert_eq!(self_cost(&profile, metric, "fib"), 8_016_032);
        assert_eq!(self_cost(&profile, "samples", "checksum"), 27);
    }
}

#[test]
fn threads_and_header_facts_are_kept() {
    let profile = recorded("frame-pointers");
    assert_eq!(threads(&profile), ["orders 22614", "io: 22 [x] 22618"]);
    assert!(profile.facts.contains(&("perf version".into(), "6.1.195".into())));
}

#[test]
fn each_event_is_a_metric() {
    let profile = recorded("two-events-flat");
    let metrics: Vec<_> = profile.metrics.iter().map(|metric| (&*metric.name, metric.unit)).collect();
    let expected = [("page-faults", Unit::Count), ("cpu-clock", Unit::Nanoseconds), ("samples", Unit::Count)];
    assert_eq!(metrics, expected);
    assert_eq!(stacks(&profile, "cpu-clock"), ["checksum 48096192", "fib 8016032", "parse_value 10020040"]);
    assert_eq!(self_cost(&profile, "page-faults", "__strnlen_ifunc"), 158);
    assert_eq!(self_cost(&recorded("tracepoint"), "sched:sched_process_exit", "do_exit"), 2);
}

#[test]
fn an_inlined_frame_has_the_self_cost_and_the_module_of_its_host() {
    for (file, source, line) in [("dwarf", "", 0), ("dwarf-srcline", "orders.c", 10)] {
        let profile = recorded(file);
        assert_eq!(self_cost(&profile, "cpu-clock", "mix"), 20_066_886 + 13_377_924);
        let innermost = profile.symbols.frame(profile.stacks.frame(profile.samples.stacks()[0]));
        let module = "/srv/demo-perf/orders";
        let mix = FrameInfo { module, file: source, line, inlined: true, ..FrameInfo::named("mix") };
        assert_eq!(innermost, mix);
    }
}

#[test]
fn frames_may_be_indented_in_any_way() {
    for (indent, width) in ["", " ", "  ", "        "].into_iter().cartesian_product([0, 16]) {
        let frames = format!("{indent}{0:width$x} f (/a)\n{indent}{0:width$x} main (/a)\n", 0xadd);
        let profile = open(format!("dd 7 cycles:\n{frames}\ndd 7 cycles:\n{frames}dd 7 cycles:\n{frames}"));
        assert_eq!(stacks(&profile, "cycles"), ["main;f 3"], "{frames}");
    }
}

#[test]
fn samples_need_no_header() {
    let chains = "\n\t            11c1 f\n\t            1276 main\n\n".repeat(2);
    assert_eq!(stacks(&open(chains), "samples"), ["main;f 2"]);
    let flat = " ffffffff8187cfb8 f ([kernel.kallsyms])\n     7fac6901eba0 g (/a)\n";
    assert_eq!(stacks(&open(flat), "samples"), ["f 1", "g 1"]);
}

#[test]
fn the_last_sample_needs_no_blank_line_and_times_no_order() {
    let text = sample("2.000000", &["f", "main"]) + &sample("3.000000", &[]) + &sample("1.500000", &["g"]);
    let profile = open(text.trim_end());
    assert_eq!(stacks(&profile, "cycles"), [" 5", "g 5", "main;f 5"]);
    assert_eq!(profile.samples.time_span(), Some((1_500_000_000, 3_000_000_000)));
    assert_eq!(warnings(&profile), "");
}

#[test]
fn damage_is_named_and_adds_no_sample() {
    let good = sample("1.000000", &["f"]);
    let profile = open(format!("{good}{good}Failed to open x\n\n{good}???\n\t            11c1 g (/a)\n"));
    assert_eq!(stacks(&profile, "samples"), ["f 3"]);
    assert_eq!(warning_lines(&profile), [Some(7), Some(12)]);
}

#[test]
fn cut_names_other_records_lost_samples_and_missing_symbols_are_warned_of() {
    let good = sample("1.000000", &["f"]);
    let twice = sample("1.000000", &["f", "main"]).repeat(2);
    let others = "app 7 1.000000: PERF_RECORD_COMM exec: app:7/7\nPERF_RECORD_FINISHED_ROUND\n|10  x++;\n";
    let lost = format!("{others}{good}app 7 1.000000: PERF_RECORD_LOST lost 3\n");
    let unnamed = sample("1.000000", &["[unknown]"]).repeat(3) + &good;
    for (text, stacks, warning) in [
        (&twice[..twice.rfind("in+").unwrap()], &["main;f 5"][..], "line 5: skipped the last sample"),
        (&lost, &["f 5"], "line 7: perf lost samples"),
        (&unnamed, &["[unknown] 15", "f 5"], "75% of the samples are in code that has no name"),
    ] {
        assert_reads(text, "cycles", stacks, warning);
    }
}

#[test]
fn a_stack_may_be_30000_deep() {
    let profile = open(sample("1.000000", &["f"; 30_000]).repeat(2));
    assert_eq!((profile.stacks.depth(), profile.stacks.count()), (30_000, 30_001));
    assert_eq!(profile.samples.count(), 2);
}

#[test]
fn logs_and_tables_are_not_samples() {
    for text in [
        "Step 1 results:\n\tadd the (optional) flag\n",
        "server 12 10.123456: error: no route\n",
        "bash-12 [000] d... 10.123456: sched_switch: prev_comm=bash\n",
        "parse                   1200 calls\nemit                     300 calls\n",
    ] {
        assert!(error_of(text).contains("not a profile"), "{text}");
    }
}

#[test]
fn threads_agree() {
    let chain = |n: usize| {
        let damage = if n % 4001 == 4000 { "damage\n" } else { "" };
        sample(&format!("{n}.000000"), &[&format!("f{}", n % 501), &format!("g{}", n / 99), "main"]) + damage
    };
    assert_threads_agree((0..12_000).map(chain).collect::<String>());
}

#[test]
fn samples_without_blank_lines_stay_whole_across_chunks() {
    let flat = |n: usize| format!("  app 7 {n}.000000: 1 cycles: {n:17x} f (/a)\n  a.c:3\n");
    let profile = open((0..20_000).map(flat).collect::<String>());
    assert_eq!((stacks(&profile, "cycles"), profile.symbols.frame_count()), (vec!["f 20000".into()], 1));
    assert_eq!(warnings(&profile), "");
}

#[test]
fn an_offset_is_no_part_of_a_module() {
    let text = "app 7 1.000000: 5 cycles:\n\t11c1 mix+0x8 (inlined)\n\t11c1 f+0x8 (/a/libc++.so+0x11c1)\n";
    let profile = open(format!("{text}\n{}", text.replace("11c1", "11d0")));
    let modules = profile.symbols.frames().map(|frame| profile.symbols.frame(frame).module);
    assert_eq!(modules.collect_vec(), ["/a/libc++.so"; 2]);
}

#[test]
fn a_command_runs_on_until_the_first_event() {
    let command = "perf record sh -c a\n\n\tadd b\n  c\n# d : e\nf 1 2.000000: 9 g:";
    for sample in [sample("1.000000", &["f"]), "app 7 1.000000: 5 cycles: 11c1 f (/a)\n".into()] {
        let profile = open(format!("# cmdline : {command} \n# event : name = cycles\n#\n{sample}"));
        assert_eq!((stacks(&profile, "samples"), &*warnings(&profile)), (vec!["f 1".into()], ""));
        assert_eq!((profile.metrics.len(), profile.facts.len()), (2, 1));
        assert!(profile.facts[0].1.ends_with("9 g:"));
    }
}

#[test]
fn off_cpu_samples_have_their_thread_and_nanoseconds_but_no_time() {
    let asleep = |time| sample(time, &["wait"]).replace("cycles", "offcpu-time");
    let profile =
        open(sample("1.000000", &["f"]) + &asleep("18446744069.414584") + &asleep("18446744069.414584321"));
    assert_eq!(stacks(&profile, "offcpu-time"), ["wait 10"]);
    assert_eq!((profile.metrics[1].unit, threads(&profile).len()), (Unit::Nanoseconds, 1));
    assert_eq!(profile.samples.time_span(), Some((1_000_000_000, 1_000_000_000)));
}

#[test]
fn a_sleep_starts_its_period_before_its_time_but_not_before_zero() {
    let sleep = |time, period: i64| format!("app 7 {time}: {period} offcpu-time:\n\t1 wait (/a)\n\n");
    let profile = open(sleep("3.000000", 1_000_000_000) + &sleep("-9000000000.000000", 1 << 62));
    assert_eq!(profile.samples.time_span(), Some((0, 2_000_000_000)));
}

#[test]
fn samples_with_no_period_and_no_frames_are_counted() {
    assert_eq!(
        stacks(&open("app 7 [000] 1.000100: cycles: \n\napp 7 [001] 1.000200: cycles: \n"), "samples"),
        [" 2"]
    );
}

#[test]
fn the_process_and_the_cpu_are_labels() {
    let sample = |(ids, cpu, period)| format!("app {ids} [{cpu}] 1.000000: {period} cycles:\n\t1 f (/a)\n\n");
    let profile = open([("7/7", "000", 1), ("7/8", "012", 2), ("9/9", "012", 4)].map(sample).concat());
    assert_eq!(label_costs(&profile, "cycles", "cpu"), [("0", 1), ("12", 6)]);
    assert_eq!(label_costs(&profile, "cycles", "process"), [("7", 3), ("9", 4)]);
    assert_eq!(threads(&profile), ["app 7/7", "app 7/8", "app 9/9"]);
}
