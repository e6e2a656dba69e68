//! What Python's standard library and interpreter write.

pub mod importtime;
mod marshal;
pub mod pstats;
pub mod pstats_text;
mod stats;
