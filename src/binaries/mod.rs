//! The files of a profile's modules, and what they say of an address: its symbol, its line, the functions inlined there,
//! how to unwind from it, and its machine code.
//!
//! ```text
//! Module ─ Search ─▶ Binary ─┬─ symbols, debug_info ─▶ Named ─▶ frames
//! (path,                     ├─ call_frames ─▶ Rule
//!  build id)                 └─ code ─▶ Instruction
//! ```
//!
//! An address here is a virtual address of the ELF file, as objdump prints it, wherever a process loaded the file.

mod binary;
mod calls;
pub mod dwarf;
mod elf;
mod go;
mod instructions;
mod jit;
mod kernel;
mod missing;
mod naming;
mod places;
mod plt;
mod search;
mod symbolize;
mod symbols;
pub mod unwind;

use std::fs::File;
use std::io::Read;
use std::path::Path;

pub use binary::Binary;
pub use instructions::{Destination, Flow, Instruction};
pub use jit::{JitMap, is_jit_map, jit_map};
pub use kernel::{Kallsyms, running};
pub use missing::{Missing, warn_of_missing, warn_of_unchecked};
pub use naming::{Named, demangled};
pub use plt::Slot;
pub use search::Search;
pub use symbolize::Unnamed;
pub use symbols::SymbolTable;

use crate::model::Limit;
use crate::text::decimal;

/// What perf calls the kernel.
pub const KERNEL: &str = "[kernel.kallsyms]";
/// The library that the kernel maps into every process.
pub const VDSO: &str = "[vdso]";

/// The text of a table of symbols, if it is a regular file within the limit for one that is read whole.
fn read_table(path: &Path) -> Option<Vec<u8>> {
    let limit = Limit::WHOLE.max as u64;
    let metadata = path.metadata().ok().filter(|metadata| metadata.is_file() && metadata.len() <= limit)?;
    let mut text = Vec::with_capacity(metadata.len() as usize);
    File::open(path).ok()?.take(limit).read_to_end(&mut text).ok()?;
    Some(text)
}

/// An address or a size in such a table, with or without `0x`.
fn hexadecimal(digits: &[u8]) -> Option<u64> {
    decimal::hexadecimal(digits.strip_prefix(b"0x").unwrap_or(digits))
}
