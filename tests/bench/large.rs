//! The explorer on ten million nodes, beside the same keys on a thousand.

use std::path::Path;
use std::time::Duration;

use crate::generate::{self, Tree};
use crate::terminal::Terminal;
use crate::{Bench, PROFTUI, Result, figure, heading, medians};

const NODES_FOR_A_STACK: usize = 14;
const ESC: &str = "\x1b";
const FIGURES: [&str; 15] = [
    "first frame, ms",
    "tree on screen, ms",
    "move, ms",
    "scroll a page, ms",
    "expand, ms",
    "zoom, ms",
    "search, for each letter, ms",
    "invert, ms",
    "a key while inverting, ms",
    "collapse recursion, ms",
    "a key while collapsing, ms",
    "peak memory, MB",
    "peak bytes for each node, after loading",
    "peak bytes for each node, after inverting",
    "peak bytes for each node, after collapsing",
];

pub fn run(bench: &Bench) -> Result {
    let column = |nodes: usize, functions: usize| -> Result<(String, [f64; 15])> {
        let tree = Tree::typical(nodes / NODES_FOR_A_STACK + 1, functions, 1);
        let mut is_used = vec![false; tree.names.len()];
        tree.nodes.iter().for_each(|node| is_used[node.function] = true);
        let (nodes, names) = (tree.nodes.len(), is_used.iter().filter(|&&is_used| is_used).count());
        let file = bench.input(move |out| generate::folded(&tree, out))?;
        Ok((format!("{nodes} nodes, {names} names"), medians(|| explore(&file, nodes))?))
    };
    let (small, large) = (column(1000, 1000)?, column(bench.scaled(10_000_000), bench.scaled(105_000))?);
    heading(&["figure", &small.0, &large.0, "ratio"]);
    for (what, (small, large)) in FIGURES.iter().zip(small.1.into_iter().zip(large.1)) {
        // On a thousand nodes, nearly all the memory is the program's own.
        let small = if what.contains("each node") { f64::NAN } else { small };
        println!("| {what} | {} |", [small, large, large / small].map(figure).join(" | "));
    }
    Ok(())
}

/// In the order of [`FIGURES`].
fn explore(file: &Path, nodes: usize) -> Result<[f64; 15]> {
    let for_each_node = |terminal: &Terminal| terminal.peak_megabytes() * 1e6 / nodes as f64;
    let terminal = &mut Terminal::start(PROFTUI, file)?;
    let first = terminal.until(|screen| screen.contains("profile"))?;
    let shown = terminal.until(|screen| screen.contains(Tree::ROOT))?;
    terminal.settle()?;
    let loaded = for_each_node(terminal);

    terminal.press("g")?;
    let step = terminal.median_press(&["j", "j", "k"], 3)?;
    let zoom = terminal.median_press(&["\r", ESC], 4)?;
    let expand = terminal.median_press(&[" "], 8)?;
    // Expanded, even the small tree has pages to scroll through.
    terminal.median_press(&["g", "*"], 1)?;
    let scroll = terminal.median_press(&["\x1b[6~"], 5)?;

    terminal.press("/")?;
    let search = terminal.median_press(&["l", "e", "d", "g", "p", "a", "g"], 1)?;
    terminal.press(ESC)?;

    let [invert, while_inverting] = compute(terminal, "i", "bottom-up")?;
    let inverted = for_each_node(terminal);
    let [collapse, while_collapsing] = compute(terminal, "r", "keeps")?;
    let (peak, collapsed) = (terminal.peak_megabytes(), for_each_node(terminal));
    Ok([
        first,
        shown,
        step,
        scroll,
        expand,
        zoom,
        search,
        invert,
        while_inverting,
        collapse,
        while_collapsing,
        peak,
        loaded,
        inverted,
        collapsed,
    ])
}

/// Presses a key that starts a job, and asks for help at once. Returns when the word `done` came, and the help.
fn compute(terminal: &mut Terminal, key: &str, done: &str) -> Result<[f64; 2]> {
    let header_says_done = |screen: &str| screen.lines().take(3).any(|line| line.contains(done));
    terminal.send(key)?;
    let finished = terminal.until(header_says_done)?;
    terminal.settle()?;
    terminal.press("u")?;

    terminal.send(key)?;
    // Keys that arrive together are typed ahead, and wait for each other's results on purpose.
    std::thread::sleep(Duration::from_millis(5));
    terminal.send("?")?;
    let answered = terminal.until(|screen| screen.contains("Move up"))?;
    terminal.press(ESC)?;
    terminal.until(header_says_done)?;
    terminal.settle()?;
    Ok([finished, answered])
}
