//! The function-list format, which is not read yet.

use crate::input::Report;
use crate::model::{Builder, Problem, Result};

pub fn detect(_: &Report) -> bool {
    false
}

pub fn parse(_: &Report, _: &mut Builder) -> Result<()> {
    Err(Problem::new("the function-list format is not read yet"))
}
