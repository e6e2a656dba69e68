//! The chart on five million spans, and on ten thousand threads, beside the same keys on a thousand spans.

use std::io::{self, Write};
use std::path::Path;

use crate::terminal::Terminal;
use crate::{Bench, PROFTUI, Result, figure, heading, medians};

/// The spans of one request, with the start and the length of each in hundredths of it.
const REQUEST: [(&str, u64, u64); 5] =
    [("request", 0, 90), ("parse", 5, 20), ("query", 30, 50), ("lock", 32, 10), ("scan", 45, 30)];

pub fn run(bench: &Bench) -> Result {
    let mut columns = Vec::new();
    let large = bench.scaled(5_000_000);
    for (spans, threads) in [(1000, 4), (large, 4), (large, bench.scaled(10_000))] {
        let file = bench.input(|out| trace(out, spans, threads))?;
        columns.push((format!("{spans} spans, {threads} threads"), spans, medians(|| explore(&file))?));
    }
    heading(&["figure", &columns[0].0, &columns[1].0, &columns[2].0, "worst ratio"]);
    let [small, large, wide] = [0, 1, 2].map(|at| columns[at].2);
    for (at, what) in
        ["chart on screen, ms", "zoom, ms", "pan, ms", "next span, ms", "another lane, ms"].iter().enumerate()
    {
        let figures = [small[at], large[at], wide[at], large[at].max(wide[at]) / small[at]];
        println!("| {what} | {} |", figures.map(figure).join(" | "));
    }
    let bytes = [large, wide].map(|column| (column[5] - small[5]) * 1e6 / columns[1].1 as f64);
    println!("| resident bytes for each span | - | {} | - |", bytes.map(figure).join(" | "));
    Ok(())
}

/// Requests of uneven lengths, dealt to the threads in turn. Returns their time in nanoseconds.
fn trace(out: &mut dyn Write, spans: usize, threads: usize) -> io::Result<u64> {
    let mut clocks = vec![0; threads];
    let mut total = 0;
    write!(out, "[")?;
    for request in 0..spans / REQUEST.len() {
        let (tid, unit) = (request % threads, 1 + request as u64 * 7919 % 13);
        for (name, start, length) in REQUEST {
            let (ts, dur) = (clocks[tid] + start * unit, length * unit);
            writeln!(out, r#"{{"ph":"X","name":"{name}","pid":1,"tid":{tid},"ts":{ts},"dur":{dur}}},"#)?;
        }
        clocks[tid] += 100 * unit;
        total += REQUEST[0].2 * unit * 1000;
    }
    Ok(total)
}

/// The times of the keys, and then the memory in megabytes.
fn explore(file: &Path) -> Result<[f64; 6]> {
    let terminal = &mut Terminal::start(PROFTUI, &[file])?;
    terminal.until(|screen| screen.contains("request"))?;
    terminal.settle()?;
    terminal.send("6")?;
    let shown = terminal.until(|screen| screen.contains(" for "))?;
    terminal.settle()?;
    let zoom = terminal.median_press(&["+", "+", "+", "_", "_", "_"], 3)?;
    terminal.median_press(&["+"], 2)?;
    let pan = terminal.median_press(&[">", ">", "<", "<"], 4)?;
    let next = terminal.median_press(&["l", "h"], 5)?;
    Ok([shown, zoom, pan, next, terminal.median_press(&["]", "["], 5)?, terminal.megabytes()])
}
