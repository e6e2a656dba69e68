//! The explorer on ten million nodes, beside the same keys on a thousand.

use std::path::Path;
use std::time::Duration;

use crate::generate::{self, Tree};
use crate::terminal::Terminal;
use crate::{Bench, PROFTUI, ROUNDS, Result, figure, heading, median};

const NODES_FOR_A_STACK: usize = 14;
const ESC: &str = "\x1b";

/// Each with its name.
type Figures = Vec<(&'static str, f64)>;

pub fn run(bench: &Bench) -> Result {
    let column = |nodes: usize, functions: usize| -> Result<(String, Vec<Figures>)> {
        let tree = Tree::typical(nodes / NODES_FOR_A_STACK + 1, functions, 1);
        let mut is_used = vec![false; tree.names.len()];
        tree.nodes.iter().for_each(|node| is_used[node.function] = true);
        let (nodes, names) = (tree.nodes.len(), is_used.iter().filter(|&&is_used| is_used).count());
        let file = bench.input(move |out| generate::text::folded_with("70 100", &tree, out))?;
        let rounds = (0..ROUNDS).map(|_| Ok([explore(&file, nodes)?, compare(&file, nodes)?].concat()));
        Ok((format!("{nodes} nodes, {names} names"), rounds.collect::<Result<_>>()?))
    };
    let (small, large) = (column(1000, 1000)?, column(bench.scaled(10_000_000), bench.scaled(105_000))?);
    heading(&["figure", &small.0, &large.0, "ratio"]);
    for (at, (what, _)) in large.1[0].iter().enumerate() {
        let [small, large] =
            [&small.1, &large.1].map(|rounds| median(rounds.iter().map(|round| round[at].1)));
        // On a thousand nodes, nearly all the memory is the program's own.
        let small = if what.contains("each node") { f64::NAN } else { small };
        println!("| {what} | {} |", [small, large, large / small].map(figure).join(" | "));
    }
    Ok(())
}

fn explore(file: &Path, nodes: usize) -> Result<Figures> {
    let terminal = &mut Terminal::start(PROFTUI, &[file])?;
    let mut figures = vec![
        ("first frame, ms", terminal.until(|screen| screen.contains("profile"))?),
        ("tree on screen, ms", terminal.until(|screen| screen.contains(Tree::ROOT))?),
    ];
    terminal.settle()?;
    figures.push(("peak bytes for each node, loaded", for_each_node(terminal, nodes)));

    terminal.press("g")?;
    figures.extend([
        ("move, ms", terminal.median_press(&["j", "j", "k"], 3)?),
        ("zoom, ms", terminal.median_press(&["\r", ESC], 4)?),
        ("expand, ms", terminal.median_press(&[" "], 8)?),
    ]);
    // Expanded, even the small tree has pages to scroll through.
    terminal.median_press(&["g", "*"], 1)?;
    figures.push(("scroll a page, ms", terminal.median_press(&["\x1b[6~"], 5)?));

    terminal.press("/")?;
    figures.push((
        "search, for each letter, ms",
        terminal.median_press(&["l", "e", "d", "g", "p", "a", "g"], 1)?,
    ));
    terminal.press(ESC)?;

    for (names, keys, done) in [
        (["another metric, ms", "a key meanwhile, ms"], &["m", "\r"][..], "samples before ·"),
        (["invert, ms", "a key meanwhile, ms"], &["i"], "bottom-up"),
        (["collapse recursion, ms", "a key meanwhile, ms"], &["r"], "keeps"),
    ] {
        figures.extend(names.into_iter().zip(compute(terminal, keys, done)?));
    }
    figures.push(("peak bytes for each node, after all these", for_each_node(terminal, nodes)));
    Ok(figures)
}

/// Opens the file in two tabs, and compares one with the other.
fn compare(file: &Path, nodes: usize) -> Result<Figures> {
    let terminal = &mut Terminal::start(PROFTUI, &[file, file])?;
    for _ in 0..2 {
        terminal.until(|screen| screen.contains(Tree::ROOT))?;
        terminal.press("\t")?;
    }
    let [compared, key] = compute(terminal, &["d", "\r"], "Δ total")?;
    Ok(vec![
        ("compare two tabs, ms", compared),
        ("a key meanwhile, ms", key),
        ("peak bytes for each node of the two", for_each_node(terminal, 2 * nodes)),
    ])
}

fn for_each_node(terminal: &Terminal, nodes: usize) -> f64 {
    terminal.peak_megabytes() * 1e6 / nodes as f64
}

/// Presses keys of which the last starts a job, and returns when the header said `done`. Then does it again, asks for
/// help at once, and returns when that came.
fn compute(terminal: &mut Terminal, keys: &[&str], done: &str) -> Result<[f64; 2]> {
    let header_says_done = |screen: &str| screen.lines().take(3).any(|line| line.contains(done));
    let (last, earlier) = keys.split_last().ok_or("no key")?;
    let start = |terminal: &mut Terminal| terminal.median_press(earlier, 1).and_then(|_| terminal.send(last));
    start(terminal)?;
    let finished = terminal.until(header_says_done)?;
    terminal.settle()?;
    terminal.send("u")?;
    terminal.until(|screen| !header_says_done(screen))?;
    terminal.settle()?;

    start(terminal)?;
    // Keys that arrive together are typed ahead, and wait for each other's results on purpose.
    std::thread::sleep(Duration::from_millis(5));
    terminal.send("?")?;
    let answered = terminal.until(|screen| screen.contains("─ Keys"))?;
    terminal.press(ESC)?;
    terminal.until(header_says_done)?;
    terminal.settle()?;
    Ok([finished, answered])
}
