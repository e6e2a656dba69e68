//! LLVM MemProf: lifetime totals for each allocation call stack, as raw dumps, indexed profiles or YAML.
//!
//! ```text
//! raw      addresses ── symbolizer ─────────────┐
//! indexed ─┬─ records: hashed frames ── names ──┴─ costs ── builder
//! yaml ────┘
//! ```

mod block;
mod costs;
mod cursor;
mod indexed;
mod names;
mod radix;
mod raw;
mod records;
mod symbolizer;
#[cfg(test)]
mod tests;
mod yaml;

use crate::binaries::Search;
use crate::formats::{Confidence, Format, Options, Parser};
use crate::input::Input;
use crate::model::ErrorKind::Unsupported;
use crate::model::{Builder, Direction, Error, Result};

/// What `-fprofile-generate` and coverage builds write, under the same file extension as MemProf.
const RAW_PGO_MAGIC: &[u8] = b"\x81rforpl\xff";

pub const FORMAT: Format = Format {
    name: "memprof",
    producer: "LLVM",
    cleanups: &[],
    detect: |head| Confidence::Signature.when(detect(head.bytes)),
    parse: Parser::Streamed(parse),
};

fn detect(head: &[u8]) -> bool {
    [raw::MAGIC, indexed::MAGIC, RAW_PGO_MAGIC].iter().any(|magic| head.starts_with(magic))
        || yaml::detect(head)
}

fn parse(input: &mut Input, options: &Options, builder: &mut Builder) -> Result<()> {
    if input.head().starts_with(RAW_PGO_MAGIC) {
        return Err(without_memprof("a raw"));
    }
    builder.set_default_direction(Direction::BottomUp);
    let search = Search::new(&options.binaries, input.path(), input.progress())?;
    let allocations = if input.head().starts_with(raw::MAGIC) {
        raw::read(&input.read_whole()?, &search, builder)?
    } else if input.head().starts_with(indexed::MAGIC) {
        indexed::read(&input.read_whole()?, builder)?.finish(&search, builder)?
    } else {
        yaml::read(input, builder)?.finish(&search, builder)?
    };
    costs::add(&allocations, builder)
}

fn without_memprof(kind: &str) -> Error {
    let what = format!("{kind} LLVM PGO or coverage profile, with no MemProf section");
    let advice =
        "`llvm-profdata show` prints its counters; to record allocations, build with -fmemory-profile";
    Error::new(Unsupported(what.into(), advice.into()))
}
