//! One module for each format, and the registry that finds the right one by content.

mod folded;
mod frame_cache;
mod load;
#[cfg(test)]
pub mod testing;

pub use load::{Options, load, read};

use crate::input::Input;
use crate::model::{Builder, Result};

/// How to know a format, and how to read it.
struct Format {
    /// What `--format` and `info` call it.
    name: &'static str,
    /// Looks at [`Input::head`], which may end anywhere.
    detect: fn(&[u8]) -> bool,
    parse: fn(&mut Input, &Options, &mut Builder) -> Result<()>,
}

/// In the order of detection: signatures before guesses.
const FORMATS: &[Format] = &[Format { name: "folded", detect: folded::detect, parse: folded::parse }];

/// The name of every format.
pub fn names() -> impl Iterator<Item = &'static str> {
    FORMATS.iter().map(|format| format.name)
}
