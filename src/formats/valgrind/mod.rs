//! The files of Valgrind's tools: callgrind and cachegrind, massif and its ms_print report, and DHAT.

pub mod callgrind;
pub mod dhat;
mod label;
pub mod massif;
pub mod ms_print;
mod recorder;
mod unnamed;
