//! Whether proftui and perf give the same numbers, for each language and each form of a recording.

use super::judge::{self, Verdict};
use super::{C, CXX, DWARF, FRAME_POINTERS, GO, JAVA, Lab, NODE, RUST, Workload};
use crate::{Bench, Result, heading};

const STRIPPED: Workload =
    Workload { build: "cc -O2 -s \"$SRC/ledger.c\" -o stripped -pthread", run: "./stripped", ..C };
const PLUGINS: Workload = Workload {
    build: "for name in odd even; do cc -O1 -g -shared -fPIC -DNAME=$name \"$SRC/plugins.c\" -o lib$name.so; done \
            && cc -O1 -g \"$SRC/plugins.c\" -o plugins -ldl",
    run: "./plugins",
    ..C
};

/// A name, the program, and the command that records `RUN`.
const FORMS: [(&str, &Workload, &str); 12] = [
    ("no call graph", &C, "perf record RUN"),
    ("pipe", &C, "perf record -g -o - RUN > perf.data"),
    ("compressed", &C, "perf record -z -g RUN"),
    ("directory", &C, "perf record -g --threads RUN"),
    ("build ids in mappings", &C, "perf record -g --buildid-mmap RUN"),
    ("two events", &C, "perf record -g -e cpu-clock -e page-faults/period=1/ RUN"),
    ("group", &C, "perf record -g -e '{cpu-clock,task-clock}' RUN"),
    ("group read by its leader", &CXX, "perf record -g --no-inherit -e '{cpu-clock,task-clock}:S' RUN"),
    ("tracepoint", &C, "perf record -g -e sched:sched_stat_runtime RUN"),
    ("forks and execs", &C, "perf record -g sh -c 'ls / | sort; exec RUN'"),
    ("libraries over one another", &PLUGINS, "perf record --call-graph dwarf -F 500 RUN"),
    ("stripped", &STRIPPED, "perf record --call-graph dwarf -F 500 RUN"),
];

pub fn run(bench: &Bench) -> Result {
    let Some(mut lab) = Lab::open(bench) else { return Ok(()) };
    let graphs = [("frame pointers", FRAME_POINTERS, 4000), ("DWARF", DWARF, 500)];
    let languages = [&C, &CXX, &RUST, &GO, &NODE, &JAVA].into_iter().flat_map(|workload| {
        graphs.map(|(graph, flag, rate)| {
            (format!("{}, {graph}", workload.name), workload, format!("perf record {flag} -F {rate} RUN"))
        })
    });
    let forms = FORMS.map(|(name, workload, command)| (name.to_owned(), workload, command.to_owned()));
    heading(&[
        "recording",
        "symbols equal",
        "lines equal",
        "instructions equal",
        "stacks equal",
        "or longer",
    ]);
    let mut differences = Vec::new();
    for (name, workload, command) in languages.chain(forms).filter(|(name, ..)| bench.wants(name)) {
        if !lab.build(workload)? {
            println!("| {name} (`{}` is not on PATH) | | | | | |", workload.tool);
            continue;
        } else if lab.record(&command.replace("RUN", &format!("{} 2", workload.run))).is_err() {
            println!("| {name} (perf cannot record it here) | | | | | |");
            continue;
        }
        let symbols = judge::symbols(&lab)?;
        let [lines, instructions] = judge::annotations(&lab)?;
        let [equal, or_longer] = judge::stacks(&lab)?.map(|share| 100.0 * share);
        println!("| {name} | {symbols} | {lines} | {instructions} | {equal:.1}% | {or_longer:.1}% |");
        for Verdict { differences: found, .. } in [symbols, lines, instructions] {
            differences.extend(found.into_iter().map(|difference| format!("{name}: {difference}")));
        }
    }
    match differences.is_empty() {
        true => Ok(()),
        false => Err(format!("\nproftui differs from perf:\n{}", differences.join("\n")).into()),
    }
}
