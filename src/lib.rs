//! proftui, a profile explorer for the terminal.
//!
//! This is a program, not a library: what is public is only what its binary, benchmarks and fuzz targets call.
//! docs/architecture.md describes the modules.

mod analysis;
mod cli;
mod formats;
mod input;
mod model;
mod report;
mod text;

pub use cli::main;
