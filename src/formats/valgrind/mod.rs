//! The frames and the heap trees of Valgrind's tools: massif, ms_print and DHAT.

pub mod callgrind;
pub mod dhat;
mod label;
pub mod massif;
pub mod ms_print;
mod recorder;
