//! The files of Valgrind's tools: callgrind and cachegrind, massif and its ms_print report, and DHAT.

pub mod annotate;
pub mod callgrind;
pub mod dhat;
mod label;
pub mod massif;
pub mod ms_print;
mod recorder;
mod unnamed;

use crate::model::Limit;

/// Valgrind has about twenty events. Every source line takes memory for each.
const EVENTS: &Limit = &Limit::count("it has more than", 64, "events");

/// A file or an object, or nothing where Valgrind prints `???`.
fn known(name: &str) -> &str {
    if name == "???" { "" } else { name }
}

/// Whether a name such as `walk'2` stands for a call that runs inside another of the same function.
fn is_nested(name: &str) -> bool {
    without_depth(name).len() < name.len()
}

/// Drops the `'2` by which callgrind sets deeper levels of a recursion apart.
fn without_depth(name: &str) -> &str {
    let digits = name.bytes().rev().take(10).take_while(u8::is_ascii_digit).count();
    name[..name.len() - digits].strip_suffix('\'').filter(|_| digits > 0).unwrap_or(name)
}
