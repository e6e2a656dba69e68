//! proftui, a profile explorer for the terminal.
//!
//! This is a program, not a library: what is public is only what its binary, benchmarks and fuzz targets call.
//! docs/architecture.md describes the modules.

mod analysis;
mod annotate;
mod app;
mod binaries;
mod cli;
#[cfg(any(test, fuzzing))]
mod exercise;
mod formats;
mod input;
mod load;
mod model;
mod report;
mod runtime;
mod text;
mod ui;
mod work;

pub use cli::main;
#[cfg(fuzzing)]
pub use exercise::{exercise, exercise_binary};
