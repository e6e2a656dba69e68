//! The answer to a query, in other tools' formats.
//!
//! Each format has a `prepare` that does the work and notes what the format cannot hold, and a `write` that streams.

mod csv;
mod folded;
mod pprof;
mod speedscope;
mod stacks;
mod svg;
#[cfg(test)]
mod tests;
mod warning;

use std::io::{self, Write};

pub use warning::ExportWarning;

use crate::analysis::{Costs, Query, Zoom};
use crate::model::{Profile, Shape};
use crate::text::escape::visible;
use crate::work::{Cancelled, Progress};

/// A format to write.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, strum::VariantArray)]
pub enum Target {
    Folded,
    Pprof,
    Speedscope,
    Svg,
    Csv,
}

impl Target {
    /// What it is in a few words, and the usual end of such a file's name.
    pub fn describe(self) -> (&'static str, &'static str) {
        match self {
            Target::Folded => ("folded stacks", "folded"),
            Target::Pprof => ("pprof profile", "pb.gz"),
            Target::Speedscope => ("speedscope profile", "speedscope.json"),
            Target::Svg => ("SVG flame graph", "svg"),
            Target::Csv => ("CSV table of functions", "csv"),
        }
    }
}

/// A query's answer, ready to be written.
pub struct Export {
    document: Box<dyn Document>,
    warnings: Vec<ExportWarning>,
}

/// An answer in one format.
trait Document: Send + Sync {
    fn write(&self, out: &mut dyn Write) -> io::Result<()>;
}

impl Export {
    /// `title` names the profile, in formats that have a place for it. With a zoom, only its stacks are written.
    pub fn new(
        profile: &Profile,
        query: &Query,
        zoom: Option<&Zoom>,
        target: Target,
        title: &str,
        progress: &Progress,
    ) -> Result<Export, Cancelled> {
        let mut job = Job { profile, query, zoom, title: &visible(title), progress, warnings: Vec::new() };
        let document: Box<dyn Document> = match target {
            Target::Folded => Box::new(folded::prepare(&mut job)?),
            Target::Pprof => Box::new(pprof::prepare(&mut job)?),
            Target::Speedscope => Box::new(speedscope::prepare(&mut job)?),
            Target::Svg => Box::new(svg::prepare(&mut job)?),
            Target::Csv => Box::new(csv::prepare(&mut job)?),
        };
        progress.check().map(|()| Export { document, warnings: job.warnings })
    }

    /// The query's warnings, and what the format cannot hold.
    pub fn warnings(&self) -> Vec<ExportWarning> {
        self.warnings.clone()
    }

    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        self.document.write(out)
    }
}

/// What is being exported, and the warnings so far.
struct Job<'a> {
    profile: &'a Profile,
    query: &'a Query,
    zoom: Option<&'a Zoom>,
    title: &'a str,
    progress: &'a Progress,
    warnings: Vec<ExportWarning>,
}

impl Job<'_> {
    fn warn_if(&mut self, applies: bool, warning: ExportWarning) {
        self.warnings.extend(applies.then_some(warning));
    }

    /// Passes on the query's own warnings, and those that hold for any file that other programs read.
    fn warn_about(&mut self, costs: &Costs) {
        self.warnings.extend(costs.warnings.iter().cloned().map(ExportWarning::Query));
        self.warn_if(costs.shape == Shape::Estimated, ExportWarning::Estimated);
    }

    /// Says what the export is zoomed to, if anything.
    fn zoom_note(&self) -> Option<String> {
        self.zoom.map(super::heading::zoom_text)
    }

    /// The metric, with the snapshot that it is taken from.
    fn measure(&self) -> String {
        super::measure(self.profile, self.query)
    }
}
