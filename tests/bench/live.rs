//! Keys while 50,000 samples a second arrive on top of a million nodes, beside the same keys on the still profile.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

use rustix::fs::{CWD, Mode, mkfifoat};

use crate::generate::{self, Tree};
use crate::terminal::Terminal;
use crate::{Bench, PROFTUI, Result, figure, heading, median, medians};

const RATE: usize = 50_000;
const BATCHES_A_SECOND: u32 = 50;
const KEYS: [(&str, &[&str]); 4] =
    [("move", &["j", "k"]), ("zoom", &["\r", "\x1b"]), ("expand", &[" ", " "]), ("help", &["?", "\x1b"])];

pub fn run(bench: &Bench) -> Result {
    let tree = Tree::typical(bench.scaled(1_000_000) / 14 + 1, bench.scaled(20_000), 1);
    let nodes = tree.nodes.len();
    let file = bench.input(move |out| generate::text::folded(&tree, out))?;
    let text = fs::read_to_string(&file)?;
    let still = medians(|| explore(&file))?;

    let pipe = file.with_file_name("pipe");
    mkfifoat(CWD, &pipe, Mode::RWXU)?;
    let mut rates = Vec::new();
    let live = medians(|| {
        thread::scope(|scope| {
            let producer = scope.spawn(|| produce(&text, &pipe));
            let figures = explore(&pipe);
            rates.push(producer.join().map_err(|_| "the producer failed")??);
            figures
        })
    })?;
    let arriving = format!("{} samples a second", figure(median(rates)));
    heading(&["figure", &format!("{nodes} nodes, still"), &arriving, "ratio"]);
    let names = KEYS.map(|(name, _)| format!("{name}, ms"));
    for (at, what) in names.iter().map(String::as_str).chain(["peak memory, MB"]).enumerate() {
        println!("| {what} | {} |", [still[at], live[at], live[at] / still[at]].map(figure).join(" | "));
    }
    Ok(())
}

/// Writes the profile, and then its stacks as single samples until nobody reads. Returns the rate that it reached.
fn produce(text: &str, pipe: &Path) -> io::Result<f64> {
    let stacks = text.lines().filter_map(|line| Some(format!("{} 1\n", line.rsplit_once(' ')?.0)));
    let lines = Vec::from_iter(stacks);
    let batches = Vec::from_iter(lines.chunks(RATE / BATCHES_A_SECOND as usize));
    let batches = Vec::from_iter(batches.into_iter().map(|lines| (lines.len(), lines.concat())));
    let mut out = File::create(pipe)?;
    out.write_all(text.as_bytes())?;
    let (start, mut sent) = (Instant::now(), 0);
    for (count, batch) in batches.iter().cycle() {
        thread::sleep(Duration::from_secs_f64(sent as f64 / RATE as f64).saturating_sub(start.elapsed()));
        if out.write_all(batch.as_bytes()).is_err() {
            break;
        }
        sent += count;
    }
    Ok(sent as f64 / start.elapsed().as_secs_f64())
}

/// The time of each of the keys, and the peak memory.
fn explore(file: &Path) -> Result<[f64; 5]> {
    let terminal = &mut Terminal::start(PROFTUI, &[file])?;
    terminal.until(|screen| screen.contains(Tree::ROOT))?;
    // By then all of the first million nodes have come.
    thread::sleep(Duration::from_secs(3));
    terminal.median_press(&["g", "j"], 1)?;
    let mut figures = [0.0; 5];
    for (figure, (_, keys)) in figures.iter_mut().zip(KEYS) {
        *figure = terminal.median_press(keys, 15)?;
    }
    figures[4] = terminal.peak_megabytes();
    Ok(figures)
}
