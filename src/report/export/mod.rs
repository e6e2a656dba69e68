//! The answer to a query, in other tools' formats.

use std::io::{self, Write};

use crate::analysis::Query;
use crate::input::{Cancelled, Progress};
use crate::model::Profile;

/// A format to write.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Target {
    Folded,
    Pprof,
    Speedscope,
    Svg,
    Csv,
}

impl Target {
    pub const ALL: [Target; 5] =
        [Target::Folded, Target::Pprof, Target::Speedscope, Target::Svg, Target::Csv];

    /// The usual end of such a file's name.
    pub fn extension(self) -> &'static str {
        ["folded", "pb.gz", "speedscope.json", "svg", "csv"][self as usize]
    }

    /// What it is, in a few words.
    pub fn description(self) -> &'static str {
        ["folded stacks", "pprof profile", "speedscope profile", "SVG flame graph", "CSV table of functions"]
            [self as usize]
    }
}

/// A query's answer, ready to be written.
pub struct Export {}

impl Export {
    /// `title` names the profile, in formats that have a place for it.
    pub fn new(
        _profile: &Profile,
        _query: &Query,
        _target: Target,
        _title: &str,
        progress: &Progress,
    ) -> Result<Export, Cancelled> {
        progress.check().map(|()| Export {})
    }

    /// The query's warnings, and what the format cannot hold.
    pub fn warnings(&self) -> Vec<String> {
        Vec::new()
    }

    pub fn write(&self, _out: &mut dyn Write) -> io::Result<()> {
        Err(io::Error::other("exports are not written yet"))
    }
}
