//! Seeded call trees, and a writer for each format. The benchmarks and the tests of limits share them.

mod binary;
pub mod json;
mod printed;
pub mod text;
mod tree;

use std::io::{self, Write};

pub use binary::{field, jfr, number, pprof};
pub use printed::{calltree, ms_print};
pub use text::{callgrind, folded, massif, perf_script};
pub use tree::Tree;

/// Writes a tree, and returns the total that proftui must report for it.
pub type Writer = fn(&Tree, &mut dyn Write) -> io::Result<u64>;

/// In nanoseconds: what one sample weighs in the formats that count time.
const PERIOD: u64 = 1_000_000;

/// How a format says who called whom.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Nesting {
    /// With lists or ids, so that the file grows in proportion to the depth.
    Listed,
    /// With indentation, so that the file grows with the square of the depth.
    Indented,
    Flat,
}

/// Every format, by the name that `--format` uses.
pub const FORMATS: [(&str, Nesting, Writer); 18] = [
    ("folded", Nesting::Listed, folded),
    ("perf-script", Nesting::Listed, perf_script),
    ("pprof", Nesting::Listed, pprof),
    ("callgrind", Nesting::Listed, callgrind),
    ("heaptrack", Nesting::Listed, text::heaptrack),
    ("memprof", Nesting::Listed, text::memprof),
    ("jfr", Nesting::Listed, jfr),
    ("dhat", Nesting::Listed, json::dhat),
    ("cpuprofile", Nesting::Listed, json::cpuprofile),
    ("speedscope", Nesting::Listed, json::speedscope),
    ("firefox", Nesting::Listed, json::firefox),
    ("chrome-trace", Nesting::Listed, json::chrome_trace),
    ("massif", Nesting::Indented, massif),
    ("ms_print", Nesting::Indented, ms_print),
    ("calltree", Nesting::Indented, calltree),
    ("vtune", Nesting::Indented, printed::vtune),
    ("macos-sample", Nesting::Indented, printed::macos_sample),
    ("function-list", Nesting::Flat, printed::function_list),
];

/// Writes the items with `separator` between them.
fn join<T>(
    out: &mut dyn Write,
    separator: &str,
    items: impl IntoIterator<Item = T>,
    mut write: impl FnMut(&mut dyn Write, T) -> io::Result<()>,
) -> io::Result<()> {
    items.into_iter().enumerate().try_for_each(|(at, item)| {
        out.write_all(if at == 0 { b"" } else { separator.as_bytes() })?;
        write(out, item)
    })
}
