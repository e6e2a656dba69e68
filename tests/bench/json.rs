//! The memory that JSON takes, beside the size of its file, and a trace of gigabytes.

use std::io::Write;
use std::path::Path;

use crate::generate::{self, Writer};
use crate::process::{TOP, measure};
use crate::race::{gzip, tree_of_size};
use crate::{Bench, Result, figure, heading, medians};

const BYTES: usize = 200_000_000;
/// The largest trace is this many of the others in a row.
const LAPS: usize = 25;

/// A name, the writer and [`generate::Tree::repeats`].
const INPUTS: [(&str, Writer, u64); 6] = [
    ("Chrome trace", generate::json::chrome_trace, 100),
    ("cpuprofile", generate::json::cpuprofile, 100),
    ("Firefox, mostly samples", generate::json::firefox, 100),
    ("Firefox, mostly stacks", generate::json::firefox, 2),
    ("speedscope", generate::json::speedscope, 2),
    ("DHAT", generate::json::dhat, 2),
];

pub fn run(bench: &Bench) -> Result {
    heading(&["input", "MB", "report, s", "peak memory, MB", "of the JSON's size"]);
    for (name, write, repeats) in INPUTS.into_iter().filter(|(name, ..)| bench.wants(name)) {
        let (tree, bytes) = tree_of_size(bench.scaled(BYTES), write, repeats)?;
        row(name, bytes as f64 / 1e6, &bench.input(|out| write(&tree, out))?)?;
    }
    let name = "Chrome trace of gigabytes";
    if bench.wants(name) {
        let (tree, _) = tree_of_size(bench.scaled(BYTES), generate::json::chrome_trace, 100)?;
        let write = |out: &mut dyn Write| generate::json::chrome_trace_of_laps(LAPS, &tree, out);
        let file = bench.input(write)?;
        let megabytes = crate::megabytes(&file)?;
        row(name, megabytes, &file)?;
        row("the same, gzipped", megabytes, &bench.input(|out| gzip(out, write))?)?;
    }
    Ok(())
}

fn row(name: &str, megabytes: f64, file: &Path) -> Result {
    let [seconds, peak] = medians(|| measure(&TOP, file).map(|usage| [usage.seconds, usage.peak_megabytes]))?;
    println!("| {name} | {} |", [megabytes, seconds, peak, peak / megabytes].map(figure).join(" | "));
    Ok(())
}
