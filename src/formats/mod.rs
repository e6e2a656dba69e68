//! One module for each format, and the registry that finds the right one by content.

mod firefox;
mod folded;
mod go {
    pub mod pprof;
}
mod gprofng;
mod heaptrack;
mod jvm {
    pub mod jfr;
}
mod llvm {
    pub mod memprof;
}
mod macos {
    pub mod sample;
}
mod perf;
mod read;
mod shared;
mod speedscope;
#[cfg(test)]
pub mod testing;
mod v8;
mod valgrind;
mod vtune;

use go::pprof;
use gprofng::{calltree, function_list};
use jvm::jfr;
use llvm::memprof;
use macos::sample as macos_sample;
pub use read::{Options, read, with_formats};
use v8::{chrome_trace, cpuprofile};
use valgrind::{callgrind, dhat, massif, ms_print};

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
