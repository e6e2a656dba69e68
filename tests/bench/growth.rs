//! What ten times the input costs, in every format and for trees of awkward shapes.

use std::io::{self, Write};

use crate::generate::{self, FORMATS, Nesting, Tree, Writer};
use crate::process::{TOP, measure};
use crate::{Bench, Result, figure, heading, medians, megabytes};

/// The smaller of the two sizes.
const STACKS: usize = 3000;
const SIBLINGS: usize = 30_000;
const DEPTH: usize = 30_000;

pub fn run(bench: &Bench) -> Result {
    let idle = measure(&TOP, &bench.input(|out| generate::folded(&Tree::wide(1), out))?)?;
    let [cpu, peak] = [idle.cpu_seconds * 1e3, idle.peak_megabytes].map(figure);
    println!("Each figure includes what a file of one line costs: {cpu} ms and {peak} MB.");
    println!("Each ratio is scaled to exactly ten times the bytes.\n");
    heading(&["input", "N, MB", "10 N, MB", "CPU, ms", "at 10 N", "ratio", "peak, MB", "at 10 N", "ratio"]);
    let typical = |stacks| Tree::typical(stacks, 2 * stacks, 2);
    for (name, nesting, write) in FORMATS {
        row(bench, name, write, |times| typical(times * bench.scaled(STACKS)))?;
        row(bench, &format!("{name}, wide"), write, |times| Tree::wide(times * bench.scaled(SIBLINGS)))?;
        let depth = |times: usize| match nesting {
            Nesting::Indented => (times * bench.scaled(1_000_000)).isqrt() + 1,
            _ => times * bench.scaled(DEPTH),
        };
        if nesting != Nesting::Flat {
            row(bench, &format!("{name}, deep"), write, |times| Tree::deep(depth(times)))?;
        }
    }
    // Far more samples than nodes, in random order.
    for (name, write) in
        [("cpuprofile", generate::json::cpuprofile as Writer), ("firefox", generate::json::firefox)]
    {
        row(bench, &format!("{name}, many samples"), write, |times| {
            Tree::typical(times * bench.scaled(STACKS), times * bench.scaled(STACKS), 100)
        })?;
    }
    let pasted: [(&str, Writer); 2] = [
        ("calltree", |tree, out| on_one_line(generate::calltree, tree, out)),
        ("ms_print", |tree, out| on_one_line(generate::ms_print, tree, out)),
    ];
    for (name, write) in pasted {
        row(bench, &format!("{name}, one line"), write, |times| typical(times * bench.scaled(STACKS / 5)))?;
        row(bench, &format!("{name}, one line, wide"), write, |times| {
            Tree::wide(times * bench.scaled(SIBLINGS))
        })?;
    }
    Ok(())
}

fn row(bench: &Bench, name: &str, write: Writer, tree: impl Fn(usize) -> Tree) -> Result {
    if !bench.wants(name) {
        return Ok(());
    }
    let input =
        |times| bench.input(|out| write(&tree(times), out)).map_err(|error| format!("{name}: {error}"));
    let small = bench.folder.path().join("small");
    std::fs::rename(input(1)?, &small)?;
    let large = input(10)?;
    let (size, size_10) = (megabytes(&small)?, megabytes(&large)?);
    // Longer ids make the larger file more than ten times as long.
    let to_ten_times = 10.0 * size / size_10;
    let [cpu, cpu_10, cpu_ratio, peak, peak_10, peak_ratio] = medians(|| {
        // A shared machine's speed drifts from second to second, so the long run stands between short ones.
        let mut runs = Vec::new();
        for file in [&small, &small, &small, &large, &small, &small, &small] {
            runs.push(measure(&TOP, file)?);
        }
        let long = runs.remove(3);
        let cpu = runs.iter().map(|run| run.cpu_seconds).sum::<f64>() / runs.len() as f64;
        let (cpu_10, peak, peak_10) = (long.cpu_seconds, runs[0].peak_megabytes, long.peak_megabytes);
        Ok([
            cpu * 1e3,
            cpu_10 * 1e3,
            cpu_10 / cpu * to_ten_times,
            peak,
            peak_10,
            peak_10 / peak * to_ten_times,
        ])
    })?;
    let figures = [size, size_10, cpu, cpu_10, cpu_ratio, peak, peak_10, peak_ratio];
    println!("| {name} | {} |", figures.map(figure).join(" | "));
    Ok(())
}

/// As a chat or a web form leaves a report: every run of white space is one space.
fn on_one_line(write: Writer, tree: &Tree, out: &mut dyn Write) -> io::Result<u64> {
    let mut report = Vec::new();
    let total = write(tree, &mut report)?;
    for word in report.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty()) {
        out.write_all(word).and_then(|()| out.write_all(b" "))?;
    }
    Ok(total)
}
