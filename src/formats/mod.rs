//! One module for each format, and the registry that finds the right one by content.

mod callgrind;
mod calltree;
mod chrome_trace;
mod cpuprofile;
mod dhat;
mod firefox;
mod folded;
mod function_list;
mod heaptrack;
mod jfr;
mod load;
mod macos_sample;
mod massif;
mod memprof;
mod merge;
mod ms_print;
mod perf;
mod pprof;
mod shared;
mod speedscope;
#[cfg(test)]
pub mod testing;
mod vtune;

#[cfg(any(test, fuzzing))]
pub use load::read;
pub use load::{Options, load};
pub use merge::load_all;

use crate::input::{Input, Pasted};
use crate::model::{Builder, Result};

/// How to know a format, and how to read it. Detection sees the start of the input, which may end anywhere.
enum Reader {
    /// What a program writes for programs.
    File(fn(&[u8]) -> bool, fn(&mut Input, &Options, &mut Builder) -> Result<()>),
    /// What a program prints for people, who paste it.
    Printed(fn(&Pasted) -> bool, fn(&Pasted, &mut Builder) -> Result<()>),
}

/// By the name that `--format` and `info` use, in the order of detection: signatures before guesses.
const FORMATS: &[(&str, Reader)] = &[
    ("memprof", Reader::File(memprof::detect, memprof::parse)),
    ("jfr", Reader::File(jfr::detect, jfr::parse)),
    ("heaptrack", Reader::File(heaptrack::detect, heaptrack::parse)),
    ("massif", Reader::File(massif::detect, massif::parse)),
    ("dhat", Reader::File(dhat::detect, dhat::parse)),
    ("speedscope", Reader::File(speedscope::detect, speedscope::parse)),
    ("firefox", Reader::File(firefox::detect, firefox::parse)),
    ("chrome-trace", Reader::File(chrome_trace::detect, chrome_trace::parse)),
    ("cpuprofile", Reader::File(cpuprofile::detect, cpuprofile::parse)),
    ("callgrind", Reader::File(callgrind::detect, callgrind::parse)),
    ("pprof", Reader::File(pprof::detect, pprof::parse)),
    ("perf-script", Reader::File(perf::detect, perf::parse)),
    ("ms_print", Reader::Printed(ms_print::detect, ms_print::parse)),
    ("calltree", Reader::Printed(calltree::detect, calltree::parse)),
    ("function-list", Reader::Printed(function_list::detect, function_list::parse)),
    ("vtune", Reader::Printed(vtune::detect, vtune::parse)),
    ("macos-sample", Reader::Printed(macos_sample::detect, macos_sample::parse)),
    ("folded", Reader::File(folded::detect, folded::parse)),
];

/// The name of every format.
pub fn names() -> impl Iterator<Item = &'static str> {
    FORMATS.iter().map(|(name, _)| *name)
}
