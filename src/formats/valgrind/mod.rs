//! The files of Valgrind's tools: callgrind and cachegrind, massif and its ms_print report, and DHAT.

pub mod annotate;
pub mod callgrind;
pub mod dhat;
mod label;
pub mod massif;
pub mod ms_print;
mod recorder;
mod unnamed;

/// Drops the `'2` by which callgrind sets deeper levels of a recursion apart.
fn without_depth(name: &str) -> &str {
    let digits = name.bytes().rev().take(10).take_while(u8::is_ascii_digit).count();
    name[..name.len() - digits].strip_suffix('\'').filter(|_| digits > 0).unwrap_or(name)
}
