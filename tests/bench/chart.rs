//! The chart on five million spans, and on ten thousand threads, beside the same keys on a thousand spans.

use std::io::{self, Write};
use std::path::Path;

use crate::terminal::Terminal;
use crate::{Bench, PROFTUI, Result, figure, heading, medians};

/// The spans of one request, with the start and the length of each in hundredths of it.
const REQUEST: [(&str, u64, u64); 5] =
    [("request", 0, 90), ("parse", 5, 20), ("query", 30, 50), ("lock", 32, 10), ("scan", 45, 30)];

pub fn run(bench: &Bench) -> Result {
    let large = bench.scaled(5_000_000);
    // Fifty lanes fill the screen as ten thousand do, and four leave most of it empty.
    for [few, many] in [[4, 4], [50, bench.scaled(10_000)]] {
        let measure = |spans, threads| {
            let file = bench.input(|out| trace(out, spans, threads))?;
            medians(|| explore(&file))
        };
        let (small, big) = (measure(1000, few)?, measure(large, many)?);
        let titles = [format!("1000 spans, {few} threads"), format!("{large} spans, {many} threads")];
        heading(&["figure", &titles[0], &titles[1], "ratio"]);
        for (at, what) in ["chart on screen", "zoom", "pan", "next span", "another lane"].iter().enumerate() {
            println!(
                "| {what}, ms | {} |",
                [small[at], big[at], big[at] / small[at]].map(figure).join(" | ")
            );
        }
        let bytes = (big[5] - small[5]) * 1e6 / large as f64;
        println!("| resident bytes for each span | - | {} | - |\n", figure(bytes));
    }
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
