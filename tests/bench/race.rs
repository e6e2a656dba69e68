//! proftui beside the usual tool for each format, on the same file and in turns.

use std::io::{self, BufWriter, Write};
use std::path::Path;

use flate2::Compression;
use flate2::write::GzEncoder;

use crate::generate::{self, Tree, Writer};
use crate::process::{TOP, is_on_path, measure};
use crate::terminal::Terminal;
use crate::{Bench, PROFTUI, Result, figure, heading, medians};

const FUNCTIONS: usize = 40_000;
/// The one peer that is interactive.
const VIEWER: &str = "flamelens";
/// What every viewer in a browser must do before it starts its own work.
const JSON_PARSE: &[&str] = &["node", "-e", "JSON.parse(fs.readFileSync(process.argv[1], 'utf8'))"];

/// A name, megabytes before compression, the writer, [`Tree::repeats`], and the peer's command.
const RACES: [(&str, usize, Writer, u64, &[&str]); 8] = [
    ("folded, sorted", 200, generate::folded, 1, &[VIEWER]),
    ("folded, shuffled", 200, generate::folded, 2, &[VIEWER]),
    ("perf script", 200, generate::perf_script, 2, &["inferno-collapse-perf"]),
    ("massif", 100, generate::massif, 50, &["ms_print"]),
    ("pprof", 20, generate::pprof, 24, &["go", "tool", "pprof", "-top"]),
    ("callgrind", 20, generate::callgrind, 250, &["callgrind_annotate", "--auto=no"]),
    ("Chrome trace", 200, generate::json::chrome_trace, 100, JSON_PARSE),
    ("cpuprofile", 200, generate::json::cpuprofile, 100, JSON_PARSE),
];

pub fn run(bench: &Bench) -> Result {
    heading(&["input", "peer", "figure", "proftui", "peer", "ratio"]);
    for (name, megabytes, write, repeats, peer) in RACES.into_iter().filter(|(name, ..)| bench.wants(name)) {
        let (tree, bytes) = tree_of_size(bench.scaled(megabytes * 1_000_000), write, repeats)?;
        let file = bench.input(|out| {
            if name == "pprof" { gzip(out, |out| write(&tree, out)) } else { write(&tree, out) }
        })?;
        let has_peer = is_on_path(peer[0]);
        let row = |what: &str, ours: f64, theirs: f64| {
            let [size, ratio, ours, theirs] = [bytes as f64 / 1e6, theirs / ours, ours, theirs].map(figure);
            let peer = format!("`{}`{}", peer.join(" "), if has_peer { "" } else { " (not on PATH)" });
            println!("| {size} MB {name} | {peer} | {what} | {ours} | {theirs} | {ratio} |");
        };
        if peer == [VIEWER] {
            let figures: [f64; 6] = medians(|| {
                let ours = explore(PROFTUI, &file)?;
                let theirs = if has_peer { explore(VIEWER, &file)? } else { [f64::NAN; 3] };
                Ok(std::array::from_fn(|at| [ours, theirs][at % 2][at / 2]))
            })?;
            for (what, pair) in
                ["tree on screen, s", "peak memory, MB", "key, ms"].iter().zip(figures.chunks(2))
            {
                row(what, pair[0], pair[1]);
            }
        } else {
            let seconds = |command| measure(command, &file).map(|usage| usage.seconds);
            let [ours, theirs] =
                medians(|| Ok([seconds(&TOP)?, if has_peer { seconds(peer)? } else { f64::NAN }]))?;
            row("report, s", ours, theirs);
        }
    }
    Ok(())
}

/// Seconds until the tree is on screen, peak megabytes, and milliseconds for a key.
fn explore(program: &str, file: &Path) -> Result<[f64; 3]> {
    let mut terminal = Terminal::start(program, &[file])?;
    let shown = terminal.until(|screen| screen.contains(Tree::ROOT))?;
    terminal.settle()?;
    let key = terminal.median_press(&["j"], 11)?;
    Ok([shown / 1e3, terminal.peak_megabytes(), key])
}

/// A tree that `write` spells in about `wanted` bytes, and how many it really takes.
pub fn tree_of_size(wanted: usize, write: Writer, repeats: u64) -> Result<(Tree, usize)> {
    let (mut stacks, mut tries) = (100, 0);
    loop {
        let (tree, mut counter) =
            (Tree::typical(stacks, FUNCTIONS.min(wanted / 500 + 1), repeats), Counter(0));
        write(&tree, &mut counter)?;
        if counter.0.abs_diff(wanted) < wanted / 100 || tries == 10 {
            return Ok((tree, counter.0));
        }
        (stacks, tries) = ((stacks * wanted / counter.0).max(1), tries + 1);
    }
}

pub fn gzip(out: &mut dyn Write, write: impl FnOnce(&mut dyn Write) -> io::Result<u64>) -> io::Result<u64> {
    let mut packer = BufWriter::new(GzEncoder::new(out, Compression::fast()));
    let total = write(&mut packer)?;
    packer.into_inner()?.finish().map(|_| total)
}

struct Counter(usize);

impl Write for Counter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0 += bytes.len();
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
