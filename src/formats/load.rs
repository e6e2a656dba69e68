//! From a file to a profile: detection, parsing, and the messages for what is no profile.

use std::path::PathBuf;
use std::sync::Arc;

use super::{FORMATS, Reader, names};
use crate::input::{Input, Origin, Progress, Report};
use crate::model::{Builder, Problem, Profile, Result};

/// What the user says about how to read a file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Options {
    /// Skips detection.
    pub format: Option<String>,
    /// Where names come from, for profiles that have none.
    pub binary: Option<PathBuf>,
}

/// Opens and reads a profile.
pub fn load(origin: &Origin, options: &Options, progress: Arc<Progress>) -> Result<Profile> {
    read(Input::open(origin, progress).map_err(with_formats)?, options)
}

/// Reads a profile from an open input.
pub fn read(mut input: Input, options: &Options) -> Result<Profile> {
    let mut builder = Builder::default();
    let parsed = choose(&input, options).and_then(|(name, reader)| {
        match reader {
            Reader::File(_, parse) => parse(&mut input, options, &mut builder)?,
            Reader::Printed(_, parse) => parse(&Report::clean(&input.read_whole_text()?), &mut builder)?,
        }
        Ok(*name)
    });
    let warnings = input.warnings();
    let name = parsed.map_err(|problem| match warnings.first() {
        Some(cause) => Problem::at(problem.line, format!("{cause}; {}", problem.message)),
        None => problem,
    })?;
    warnings.iter().for_each(|warning| builder.warn(None, warning));
    builder.finish(name)
}

fn choose(input: &Input, options: &Options) -> Result<&'static (&'static str, Reader)> {
    if input.is_small() && input.head().trim_ascii().is_empty() {
        return Err(with_formats(Problem::new("it is empty")));
    }
    let head = std::cell::LazyCell::new(|| Report::clean(input.head()));
    let found = FORMATS.iter().find(|(name, reader)| match (&options.format, reader) {
        (Some(wanted), _) => name == wanted,
        (None, Reader::File(detect, _)) => detect(input.head()),
        (None, Reader::Printed(detect, _)) => detect(&head),
    });
    found.ok_or_else(|| with_formats(Problem::new("it is not a profile in any format that proftui knows")))
}

fn with_formats(problem: Problem) -> Problem {
    Problem::new(format!("{}. Formats read: {}", problem.message, names().collect::<Vec<_>>().join(", ")))
}
