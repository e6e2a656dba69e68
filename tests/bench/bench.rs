//! Measures the real binary on generated profiles, and prints the figures as Markdown tables.
//!
//! ```text
//! cargo bench                                  every section
//! cargo bench -- race large                    only these
//! cargo bench -- growth/pprof                  only the rows whose name has `pprof` in it
//! PROFTUI_BENCH_SCALE=0.1 cargo bench          inputs a tenth of the size
//! ```
//!
//! Nothing here fails for being slow. A wrong total does fail, since its time would mean nothing.

mod chart;
#[expect(unused_imports, reason = "the tests of limits use the rest")]
mod generate;
mod growth;
mod json;
mod large;
mod live;
mod perf;
mod process;
mod race;
mod terminal;

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use tempfile::TempDir;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;
type Section = fn(&Bench) -> Result;

const PROFTUI: &str = env!("CARGO_BIN_EXE_proftui");
const SECTIONS: [(&str, Section); 9] = [
    ("race", race::run),
    ("json", json::run),
    ("large", large::run),
    ("chart", chart::run),
    ("live", live::run),
    ("growth", growth::run),
    ("perf-agreement", perf::agreement::run),
    ("perf-race", perf::race::run),
    ("verdicts", perf::verdicts::run),
];
/// Each figure is the median of this many runs.
const ROUNDS: usize = 3;

/// What one section is asked to do, and where it may write.
struct Bench {
    scale: f64,
    rows: String,
    folder: TempDir,
}

impl Bench {
    fn scaled(&self, size: usize) -> usize {
        ((size as f64 * self.scale) as usize).max(2)
    }

    fn wants(&self, row: &str) -> bool {
        row.contains(&self.rows)
    }

    /// Writes the input, in place of the one before. `write` returns its total, which proftui must agree with.
    fn input(&self, write: impl FnOnce(&mut dyn Write) -> std::io::Result<u64>) -> Result<PathBuf> {
        let path = self.folder.path().join("profile");
        let mut out = BufWriter::with_capacity(1 << 20, File::create(&path)?);
        let total = write(&mut out)?;
        // Else the kernel would be writing it back during the measurement.
        out.into_inner()?.sync_all()?;
        process::check_total(&path, total)?;
        Ok(path)
    }
}

fn main() -> ExitCode {
    run().inspect_err(|error| eprintln!("{error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn run() -> Result {
    let arguments: Vec<String> = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    match arguments.split_first() {
        Some((role, command)) if role == process::ROLE => return process::act_as_meter(command),
        Some((role, command)) if role == terminal::ROLE => return terminal::act_as_shell(command),
        _ => {}
    }
    let scale = std::env::var("PROFTUI_BENCH_SCALE").map_or(Ok(1.0), |scale| scale.parse())?;
    let all = SECTIONS.map(|(name, _)| name.to_owned());
    for argument in if arguments.is_empty() { &all[..] } else { &arguments } {
        let (wanted, rows) = argument.split_once('/').unwrap_or((argument, ""));
        let section = SECTIONS.iter().find(|(name, _)| *name == wanted);
        let (name, run) = section.ok_or_else(|| format!("no section `{wanted}`: try {}", all.join(", ")))?;
        println!("\n## {name}\n");
        run(&Bench { scale, rows: rows.into(), folder: TempDir::new_in(env!("CARGO_TARGET_TMPDIR"))? })?;
    }
    Ok(())
}

fn heading(columns: &[&str]) {
    println!("| {} |\n|---|{}", columns.join(" | "), "--:|".repeat(columns.len() - 1));
}

fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    values.get(values.len() / 2).copied().unwrap_or(f64::NAN)
}

/// The median of each figure over the rounds.
fn medians<const N: usize>(mut round: impl FnMut() -> Result<[f64; N]>) -> Result<[f64; N]> {
    let rounds = (0..ROUNDS).map(|_| round()).collect::<Result<Vec<_>>>()?;
    Ok(std::array::from_fn(|at| median(rounds.iter().map(|figures| figures[at]))))
}

/// Three significant digits, or all that come before the point.
fn figure(value: f64) -> String {
    let decimals = (2.0 - value.log10().floor()).clamp(0.0, 4.0);
    if value.is_finite() { format!("{value:.*}", decimals as usize) } else { "-".into() }
}

fn megabytes(file: &Path) -> Result<f64> {
    Ok(file.metadata()?.len() as f64 / 1e6)
}
