//! The heaptrack format, which is not read yet.

use super::Options;
use crate::input::Input;
use crate::model::{Builder, Problem, Result};

pub fn detect(_: &[u8]) -> bool {
    false
}

pub fn parse(_: &mut Input, _: &Options, _: &mut Builder) -> Result<()> {
    Err(Problem::new("the heaptrack format is not read yet"))
}
