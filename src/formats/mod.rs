//! One module for each format, and the registry that finds the right one by content.

mod bpftrace;
mod detect;
mod firefox;
mod flamegraph;
mod folded;
mod foreign;
mod registry;
mod go {
    pub mod pprof;
    pub mod pprof_text;
}
mod gprof;
mod gprofng;
mod heap_text;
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
mod pieces;
mod python;
mod read;
mod shared;
mod speedscope;
mod stack_dump;
#[cfg(test)]
pub mod testing;
mod v8;
mod valgrind;
mod vtune;

pub use detect::with_formats;
use itertools::Itertools;
pub use perf::{is_perf_data, main_file};
pub use pieces::{Cutter, Growth};
pub use read::{Options, read};
use registry::{Confidence, Format, Head, Parser};

/// Every format, in no particular order.
const FORMATS: &[Format] = &[
    bpftrace::FORMAT,
    firefox::FORMAT,
    flamegraph::FORMAT,
    folded::FORMAT,
    go::pprof::FORMAT,
    go::pprof_text::FORMAT,
    gprof::FORMAT,
    gprofng::calltree::FORMAT,
    gprofng::function_list::FORMAT,
    heap_text::FORMAT,
    heaptrack::FORMAT,
    jvm::jfr::FORMAT,
    llvm::memprof::FORMAT,
    macos::sample::FORMAT,
    perf::FORMAT,
    perf::report::FORMAT,
    python::importtime::FORMAT,
    python::pstats::FORMAT,
    python::pstats_text::FORMAT,
    speedscope::FORMAT,
    stack_dump::FORMAT,
    v8::chrome_trace::FORMAT,
    v8::cpuprofile::FORMAT,
    v8::heapprofile::FORMAT,
    valgrind::annotate::FORMAT,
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
