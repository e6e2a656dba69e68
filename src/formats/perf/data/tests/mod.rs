//! Real recordings are held against what perf printed for them, and rarer cases are written record by record.

mod recorded;
mod writer;
mod written;

use std::path::PathBuf;

use crate::formats::testing::fixture_path;
use crate::formats::{Options, read};
use crate::input::Input;
use crate::model::{Origin, Profile, Result};

/// What `--binary` gives: paths under tests/fixtures/binaries, or absolute ones.
fn with(binaries: &[&str]) -> Options {
    let path = |name| fixture_path("binaries").join(name);
    Options { binaries: binaries.iter().map(path).collect(), runs_no_tools: true, ..Options::default() }
}

fn open_bytes(bytes: impl Into<Vec<u8>>, binaries: &[&str]) -> Result<Profile> {
    read(Input::of(bytes), &with(binaries))
}

fn open_path(path: PathBuf, binaries: &[&str]) -> Result<Profile> {
    let path = super::main_file(&path).unwrap_or(path);
    read(Input::open(&Origin::File(path), Default::default())?, &with(binaries))
}
