//! False alarms and hits on real recordings of mill.c, and the recipe of docs/ci.md as it is written.

use std::fs;
use std::path::Path;

use itertools::{Itertools, iproduct};
use serde_json::Value;

use super::Lab;
use crate::{Bench, PROFTUI, Result, heading};

const RUNS: usize = 10;
/// In percent of the work of `parse`. The first build is the baseline.
const SLOWDOWNS: [usize; 3] = [0, 30, 60];
/// Of the 126 ways to halve ten runs, every so many is tried.
const STRIDE: usize = 3;
const MANUAL: &str = include_str!("../../../docs/ci.md");

/// The numbers of the runs on the old side and on the new.
type Sides = [Vec<usize>; 2];

pub fn run(bench: &Bench) -> Result {
    let Some(lab) = Lab::open(bench) else { return Ok(()) };
    if bench.wants("trial") {
        trial(&lab)?;
    }
    if bench.wants("recipe") {
        recipe(&lab)?;
    }
    Ok(())
}

fn build(lab: &Lab, folder: &str, slowdown: usize) -> Result {
    let flags = format!("-O1 -g -fno-omit-frame-pointer -DSLOWER={slowdown}");
    lab.shell(&format!("mkdir -p {folder} && cc {flags} \"$SRC/mill.c\" -o {folder}/app")).map(drop)
}

fn trial(lab: &Lab) -> Result {
    SLOWDOWNS.into_iter().try_for_each(|slowdown| build(lab, &slowdown.to_string(), slowdown))?;
    for (run, slowdown) in iproduct!(0..RUNS, SLOWDOWNS) {
        // Each run is read dozens of times, which is quicker with its names already in it.
        lab.record(&format!(
            "perf record -q -g -- {slowdown}/app && perf script -i perf.data > {slowdown}/{run}.txt"
        ))?;
    }
    let pairs = (0..RUNS).combinations(2).map(|pair| [vec![pair[0]], vec![pair[1]]]).collect_vec();
    let halves = (0..RUNS).combinations(RUNS / 2).filter(|half| half.contains(&0)).step_by(STRIDE);
    let halves =
        halves.map(|half| [(0..RUNS).filter(|run| !half.contains(run)).collect(), half]).collect_vec();
    heading(&["runs a side", "comparisons", "equal: any function real", "30% found", "60% found"]);
    for comparisons in [pairs, halves] {
        let mut counts = [0; SLOWDOWNS.len()];
        for (sides, (column, slowdown)) in iproduct!(&comparisons, SLOWDOWNS.into_iter().enumerate()) {
            let real = real_changes(lab, sides, slowdown)?;
            counts[column] += usize::from(real.iter().any(|name| slowdown == 0 || name == "parse"));
        }
        println!("| {} | {} | {} |", comparisons[0][0].len(), comparisons.len(), counts.iter().join(" | "));
    }
    Ok(())
}

/// The functions that `diff` says have changed beyond noise.
fn real_changes(lab: &Lab, [old, new]: &Sides, slowdown: usize) -> Result<Vec<String>> {
    lab.shell("rm -rf before after; mkdir before after")?;
    for (folder, build, runs) in [("before", 0, old), ("after", slowdown, new)] {
        for run in runs {
            let [from, to] = [format!("{build}/{run}.txt"), format!("{folder}/{run}.txt")];
            fs::hard_link(lab.folder.join(from), lab.folder.join(to))?;
        }
    }
    let diff: Value = serde_json::from_str(&lab.proftui(&["diff", "before", "after", "--json"])?)?;
    if diff["noise_from"].is_null() {
        return Err(diff["noise_note"].to_string().into());
    }
    let real = diff["functions"].as_array().into_iter().flatten().filter(|row| row["noise"] == false);
    Ok(real.filter_map(|row| row["name"].as_str()).map(str::to_owned).collect())
}

fn recipe(lab: &Lab) -> Result {
    let script = MANUAL.split("```sh\n").nth(1).and_then(|rest| rest.split("```").next());
    let script = script.ok_or("docs/ci.md has no recipe")?;
    let installed = Path::new(PROFTUI).parent().ok_or("proftui is in no folder")?;
    let path = format!("{}:{}", installed.display(), std::env::var("PATH")?);
    build(lab, "old", 0)?;
    for slowdown in [0, 60] {
        build(lab, "new", slowdown)?;
        lab.shell("rm -rf runs comment.md")?;
        let status = lab.command("sh").args(["-ec", script]).env("PATH", &path).status()?;
        let comment = fs::read_to_string(lab.folder.join("comment.md"))?;
        println!("\n### The recipe, with `parse` {slowdown}% slower: {status}\n\n{comment}");
    }
    Ok(())
}
