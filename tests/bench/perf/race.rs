//! `proftui top` beside `perf report --stdio`, on the same recording and in turns.

use super::{C, CXX, DWARF, FRAME_POINTERS, GO, Lab, NODE, RECORDING, RUST, Workload};
use crate::process::{Usage, measure_with};
use crate::{Bench, PROFTUI, Result, figure, heading, medians, megabytes};

/// A name, the program, how its stacks are recorded, and the size at which perf stops, in megabytes.
const RACES: [(&str, &Workload, &str, usize); 10] = [
    ("C, frame pointers", &C, FRAME_POINTERS, 32),
    ("C++, frame pointers", &CXX, FRAME_POINTERS, 32),
    ("Rust, frame pointers", &RUST, FRAME_POINTERS, 32),
    ("Go, frame pointers", &GO, FRAME_POINTERS, 32),
    ("Node, frame pointers", &NODE, FRAME_POINTERS, 32),
    ("C, DWARF", &C, DWARF, 100),
    ("C++, DWARF", &CXX, DWARF, 100),
    ("Rust, DWARF", &RUST, DWARF, 100),
    ("Go, DWARF", &GO, DWARF, 100),
    (LARGE, &CXX, DWARF, 2100),
];
/// This row is there for proftui's memory, and perf does not run.
const LARGE: &str = "large, C++, DWARF";

pub fn run(bench: &Bench) -> Result {
    let Some(mut lab) = Lab::open(bench) else { return Ok(()) };
    heading(&[
        "recording",
        "MB",
        "proftui, s",
        "perf, s",
        "ratio",
        "ratio of CPU time",
        "proftui, MB",
        "perf, MB",
    ]);
    for (name, workload, graph, size) in RACES.into_iter().filter(|(name, ..)| bench.wants(name)) {
        if !lab.build(workload)? {
            println!("| {name} (`{}` is not on PATH) | | | | | | | |", workload.tool);
            continue;
        }
        // perf ends the program when the file is full, and then exits as that did.
        let rate = if graph == DWARF { 8000 } else { 20_000 };
        let size = bench.scaled(size);
        lab.record(&format!(
            "perf record {graph} -F {rate} -m 2048 --max-size {size}M {} 600; true",
            workload.run
        ))?;
        let measure = |command: &[&str]| -> Result<[f64; 3]> {
            let Usage { seconds, cpu_seconds, peak_megabytes } =
                measure_with(lab.command(std::env::current_exe()?), command, RECORDING.as_ref())?;
            Ok([seconds, cpu_seconds, peak_megabytes])
        };
        let [ours, our_cpu, our_memory, perfs, perfs_cpu, perfs_memory] = medians(|| {
            let ours = measure(&[PROFTUI, "top"])?;
            let perfs =
                if name == LARGE { [f64::NAN; 3] } else { measure(&["perf", "report", "--stdio", "-i"])? };
            Ok(std::array::from_fn(|at| [ours, perfs][at / 3][at % 3]))
        })?;
        let size = megabytes(&lab.folder.join(RECORDING))?;
        let figures = [size, ours, perfs, perfs / ours, perfs_cpu / our_cpu, our_memory, perfs_memory];
        println!("| {name} | {} |", figures.map(figure).join(" | "));
    }
    Ok(())
}
