//! The figures of recorded files are those of `callgrind_annotate`; see tests/fixtures/callgrind/README.md.

use itertools::Itertools;

use crate::formats::shared::printed::testing::{function, totals, warning_lines};
use crate::formats::testing::{assert_threads_agree, error_of, fixture, open, stacks, warnings};
use crate::model::{MetricId, Profile, Shape, Unit};

const FIRST: MetricId = MetricId::at(0);

fn total(profile: &Profile, name: &str) -> i64 {
    profile.metric(FIRST).stated_totals[&function(profile, name)]
}

/// The self costs of the first event as sorted `file:line cost`.
fn by_line(profile: &Profile) -> Vec<String> {
    let describe = |(row, &stack)| {
        let info = profile.symbols.frame(profile.stacks.frame(stack));
        format!("{}:{} {}", info.file, info.line, profile.samples.value(FIRST, row))
    };
    profile.samples.stacks().iter().enumerate().map(describe).sorted().collect()
}

#[test]
fn levels_of_a_recursion_are_one_function_with_an_exact_total() {
    let profile = open(fixture("callgrind/default.out.gz"));
    assert_eq!((profile.shape, warnings(&profile)), (Shape::Estimated, String::new()));
    assert_eq!(totals(&profile)[0], 193_197);
    assert!(stacks(&profile, "Ir").contains(&format!("fib {}", 54 + 7635)));
    let totals = ["main", "parse_list", "parse_value", "fib"].map(|name| total(&profile, name));
    assert_eq!(totals, [55_074, 48_837, 48_816, 7689]);
    let call = profile.graph.call(function(&profile, "parse_value"), function(&profile, "checksum")).unwrap();
    assert_eq!((call.count, call.cost(FIRST)), (Some(6 + 36), 48_174));
    assert!(by_line(&profile).contains(&"/srv/demo-perf/orders.c:10 41244".into()));
}

#[test]
fn an_unmarked_cycle_gives_upper_bounds_and_says_so() {
    let profile = open(fixture("callgrind/instr-jumps-cycles.out"));
    assert!(stacks(&profile, "Ir").contains(&"checksum 48174".into()));
    let totals = ["main", "parse_list", "parse_value", "fib"].map(|name| total(&profile, name));
    assert_eq!(totals, [55_074, 48_837, 48_837, 7689]);
    assert!(warnings(&profile).starts_with("the total is only an upper bound for parse_value:"));
    assert!(by_line(&profile).contains(&"/srv/demo-perf/orders.c:10 41244".into()));
}

#[test]
fn cachegrind_is_a_flat_table() {
    let profile = open(fixture("callgrind/cachegrind.out.gz"));
    assert_eq!((profile.shape, warnings(&profile)), (Shape::Flat, String::new()));
    assert!(stacks(&profile, "Dw").contains(&"fib 1590".into()));
}

#[test]
fn xdebug_has_a_block_for_each_call() {
    let profile = open(fixture("callgrind/constructed-xdebug.out"));
    assert_eq!(stacks(&profile, "Time_(10ns)"), ["php::strlen 70", "{main} 1000"]);
    assert!(profile.metrics.iter().map(|metric| metric.unit).eq([Unit::Nanoseconds, Unit::Bytes]));
    assert_eq!((total(&profile, "{main}"), profile.graph.calls()[0].count), (1070, Some(2)));
    assert_eq!(warnings(&profile), "");
}

#[test]
fn an_early_xdebug_does_not_give_the_file_of_a_callee() {
    let profile = open(
        "version: 0.9.6\ncmd: a.php\nevents: Time\nfl=lib.php\nfn=work\n1 7\n\n\
         fl=a.php\nfn={main}\nsummary: 10\n1 3\ncfn=work\ncalls=1 0 0\n2 7\n",
    );
    assert_eq!((profile.symbols.function_count(), total(&profile, "work")), (2, 7));
}

#[test]
fn positions_are_relative_to_the_last_cost_line_and_not_to_a_target() {
    let profile = open(
        "positions: instr line\nevents: Ir\nfl=(1) a.c\nfn=(1) f\n0x10 20 1\n+3 * 2\n+1 +2 4\n\
         cfn=(2) g\ncalls=1 0x90 +50\n* * 100\njump=1 +9 +9\n* *\n-2 -3 8\nfi=(2) b.h\n+1 0x10 16\nfe=(1)\n+1 +4 32\n",
    );
    assert_eq!(by_line(&profile), ["a.c:19 8", "a.c:20 35", "a.c:22 4", "b.h:16 16"]);
}

#[test]
fn the_object_of_a_callee_lasts_for_one_call() {
    let profile = open("events: Ir\nob=a\nfn=f\ncob=b\ncfn=g\ncalls=1 0\n0 0\ncfn=h\ncalls=1 0\n0 0\n");
    let modules = ["g", "h"].map(|name| profile.symbols.module(function(&profile, name)));
    assert_eq!(modules, [Some("b"), Some("a")]);
}

#[test]
fn parts_may_count_different_events() {
    let first = "events: A B\nfn=f\n1 1 5000000000\ntotals: 1 5000000000\n";
    let profile = open(format!("{first}events: B C\nfn=f\n1 -4 .\ntotals: -4\n"));
    assert_eq!([stacks(&profile, "A"), stacks(&profile, "B")], [["f 1"], ["f 4999999996"]]);
    assert_eq!(warnings(&profile), "");
}

#[test]
fn damage_is_named() {
    let profile = open("events: Ir\n1 1\nfn=(3)\n1 2\n1 x\n1 2 3\nwhat\ntotals: 9\n");
    assert_eq!(stacks(&profile, "Ir"), ["(3) 2"]);
    assert_eq!(warning_lines(&profile), [Some(2), Some(3), Some(5), Some(7), None]);
}

#[test]
fn a_file_without_its_footer_is_cut_off() {
    let whole = fixture("callgrind/instr-jumps-cycles.out");
    assert!(warnings(&open(&whole[..whole.len() / 2])).contains("cut off"));
}

#[test]
fn overflow_and_newer_versions_are_refused() {
    assert!(error_of("events: Ir\nfn=f\n1 9223372036854775807\n1 1\n").contains("overflows"));
    assert!(error_of("# callgrind format\nversion: 2\n").contains("version 2"));
}

#[test]
fn threads_agree_when_the_positions_change() {
    let block =
        |n: usize| format!("fn=f{}\n1 1 1\n+1 * 2\ncfn=g\ncalls=1 0 0\n* * 50\n+1 * 3\n+1 * 4\n", n % 99);
    let blocks: String = (0..20_000).map(block).collect();
    let text =
        format!("positions: instr line\nevents: Ir\n{blocks}positions: line\n{}", "7 1\n".repeat(99_000));
    assert_eq!(open(&*text).samples.values(FIRST).iter().sum::<i64>(), 20_000 * 10 + 99_000);
    assert_threads_agree(text);
}

#[test]
fn an_event_has_the_unit_that_its_producer_gives() {
    for (header, name, unit, cost) in [
        ("event: sysTime : sysTime (elapsed ms)", "sysTime", Unit::Nanoseconds, 7_000_000),
        ("event: sysTime : sysTime (elapsed us)", "sysTime", Unit::Nanoseconds, 7000),
        ("event: sysCpuTime : sysCpuTime (system cpu ns)", "sysCpuTime", Unit::Nanoseconds, 7),
        ("creator: callgrind-3.14.0", "sysTime", Unit::Nanoseconds, 7_000_000),
        ("event: curB : currently allocated Bytes", "curB", Unit::Bytes, 7),
        ("event: rate : Calls per second", "rate", Unit::Count, 7),
        ("", "Time_(µs)", Unit::Nanoseconds, 7000),
        ("", "Time_(10ns)", Unit::Nanoseconds, 70),
        ("", "Memory_(bytes)", Unit::Bytes, 7),
        ("", "sysCount", Unit::Count, 7),
    ] {
        let profile = open(format!("version: 1\n{header}\nevents: {name}\nfn=f\n1 7\ntotals: 7\n"));
        assert_eq!((profile.metric(FIRST).unit, totals(&profile)[0]), (unit, cost), "{header} {name}");
        assert_eq!(warnings(&profile), "");
    }
}

#[test]
fn a_part_with_no_costs_needs_no_signature() {
    assert!(warnings(&open("version: 1\nevents: Ir\nsummary: 0\n\ntotals: 0\n")).contains("holds no costs"));
}

#[test]
fn a_tree_of_leaks_opens_on_what_has_leaked() {
    let events = "event: RB : Reachable Bytes\nevent: DB : Definitely lost Bytes (direct plus indirect)\nevents: RB DB\n";
    let profile = open(format!("creator: xtree-1\n{events}fn=main\n1 0 200\n"));
    let metric = profile.metric(profile.default_metric);
    assert_eq!((&*metric.name, metric.unit), ("DB", Unit::Bytes));
}
