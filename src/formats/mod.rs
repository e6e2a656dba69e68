//! One module for each format, and the registry that finds the right one by content.

mod firefox;
mod folded;
mod foreign;
mod registry;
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

use itertools::Itertools;
pub use perf::main_file;
pub use read::{Options, read, with_formats};
use registry::{Confidence, Format, Head, Parser};

/// Every format, in no particular order.
const FORMATS: &[Format] = &[
    firefox::FORMAT,
    folded::FORMAT,
    go::pprof::FORMAT,
    gprofng::calltree::FORMAT,
    gprofng::function_list::FORMAT,
    heaptrack::FORMAT,
    jvm::jfr::FORMAT,
    llvm::memprof::FORMAT,
    macos::sample::FORMAT,
    perf::FORMAT,
    speedscope::FORMAT,
    v8::chrome_trace::FORMAT,
    v8::cpuprofile::FORMAT,
    valgrind::callgrind::FORMAT,
    valgrind::dhat::FORMAT,
    valgrind::massif::FORMAT,
    valgrind::ms_print::FORMAT,
    vtune::FORMAT,
];

/// The name of every format, with those of one producer together.
pub fn names() -> impl Iterator<Item = &'static str> {
    FORMATS
        .iter()
        .sorted_by_key(|format| (format.producer.to_lowercase(), format.name))
        .map(|format| format.name)
}
