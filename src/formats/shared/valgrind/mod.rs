//! The frames and the heap trees of Valgrind's tools: massif, ms_print and DHAT.

pub mod label;
pub mod recorder;
