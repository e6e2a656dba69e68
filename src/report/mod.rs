//! Answers that leave the program: text, Markdown and JSON reports, and exports.

mod annotate;
mod diff;
pub mod export;
mod functions;
mod heading;
mod info;
mod json;
mod label;
mod markdown;
pub mod palette;
pub mod save;
mod spans;
mod table;
mod timeline;
mod top;
mod tree;
mod verdict;

use std::cell::Cell;
use std::io::{self, Write};

pub use annotate::{Annotation, annotate};
pub use diff::diff;
pub use functions::function_table;
pub use info::{describe, info};
pub use label::Label;
use serde::{Serialize, Serializer};
pub use spans::span_table;
pub use timeline::{CHART_ROWS, chart_table, timeline};
pub use top::top;
pub use tree::{TreeRow, caller_tables, tree, tree_table};
pub use verdict::{findings, headline};

use crate::analysis::{Costs, Query, Ruling, Zoom};
use crate::model::{Profile, Scope};
use crate::text::units::{counted, share};

/// How a report is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    /// `columns` is the width of the terminal that it goes to, if it goes to one.
    Text {
        columns: Option<usize>,
    },
    Markdown,
    Json,
}

impl Style {
    fn columns(self) -> Option<usize> {
        if let Style::Text { columns } = self { columns } else { None }
    }

    /// People get the names that the screen shows. A pipe or a file may be searched, and gets whole ones.
    fn has_short_names(self) -> bool {
        self == Style::Markdown || self.columns().is_some()
    }
}

/// A profile, the query put to it, and how the answer is wanted.
#[derive(Clone, Copy)]
pub struct Report<'a> {
    /// What Markdown calls the profile.
    pub file: &'a str,
    pub profile: &'a Profile,
    pub query: &'a Query,
    pub zoom: Option<&'a Zoom>,
    pub style: Style,
    pub limit: Option<usize>,
    pub min_percent: Option<f64>,
    /// The limits that `diff` has judged.
    pub rulings: &'a [Ruling],
    /// The command that opens the same view in the explorer.
    pub command: Option<&'a str>,
}

impl<'a> Report<'a> {
    /// A report with no zoom, and the usual cut.
    pub fn new(file: &'a str, profile: &'a Profile, query: &'a Query, style: Style) -> Report<'a> {
        Report {
            file,
            profile,
            query,
            zoom: None,
            style,
            limit: None,
            min_percent: None,
            rulings: &[],
            command: None,
        }
    }

    fn is_json(&self) -> bool {
        self.style == Style::Json
    }

    /// The most rows to write. Text has a `readable` length unless the user chose the cut.
    fn limit(&self, readable: usize) -> usize {
        self.limit.unwrap_or(if self.is_json() || self.min_percent.is_some() { usize::MAX } else { readable })
    }

    /// Whether `value` is large enough to be written, beside the total or the zoom.
    fn passes(&self, value: Option<i64>, costs: &Costs) -> bool {
        let [new, old] = match self.zoom {
            Some(zoom) => [zoom.cost.new.total.or_zero(), zoom.cost.old.total.or_zero()],
            None => [costs.share(0).whole, costs.old_total.unwrap_or(0)],
        };
        let whole = new.saturating_abs().max(old.saturating_abs());
        self.min_percent.is_none_or(|least| share(value.unwrap_or(0), whole).abs() * 100.0 >= least)
    }

    /// Lines for below a table. In Markdown each is a paragraph, or it would be read as one more row.
    pub fn notes(&self, notes: impl IntoIterator<Item = impl AsRef<str>>) -> String {
        let line = |note: &str| match self.style {
            Style::Markdown => format!("\n{}\n", markdown::prose(note)),
            _ => format!("{note}\n"),
        };
        notes.into_iter().map(|note| line(note.as_ref())).collect()
    }
}

/// The query's metric, with the snapshot that it is taken from.
fn measure(profile: &Profile, query: &Query) -> String {
    let snapshot = snapshot_number(profile, query).map(|number| format!(" in snapshot {number}"));
    format!("{}{}", profile.metric(query.metric).name, snapshot.unwrap_or_default())
}

/// The total, or how it changed.
fn total_text(costs: &Costs) -> String {
    let new = costs.unit().short(costs.total);
    match costs.old_total {
        Some(old) => format!("{} -> {new} ({})", costs.unit().short(old), growth(old, costs.total)),
        None => new,
    }
}

/// The number of the snapshot that the query's metric is taken from.
pub fn snapshot_number(profile: &Profile, query: &Query) -> Option<u64> {
    let snapshot = profile.snapshot(query.selection.snapshot)?;
    (profile.metric(query.metric).scope == Scope::Snapshot).then_some(snapshot.number)
}

/// The change from `old` to `new` as a signed percentage.
pub fn growth(old: i64, new: i64) -> String {
    match (old, new) {
        _ if old == new => "0%".into(),
        (0, _) => "new".into(),
        (_, 0) => "gone".into(),
        _ => match (new as f64 - old as f64) / (old as f64).abs() * 100.0 {
            change if change >= 999.5 => format!("x{:.0}", (new as f64 / old as f64).min(99_999.0)),
            change if change.abs() >= 99.95 => format!("{change:+.0}%"),
            change => format!("{change:+.1}%"),
        },
    }
}

/// Says how many rows the limit left out, if any.
fn cut_note(left_out: usize, noun: &str) -> Option<String> {
    let more = counted(left_out, &format!("more {noun}"));
    (left_out > 0).then(|| format!("... {more} not shown; --limit N shows more"))
}

fn write_json(out: &mut dyn Write, value: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer(&mut *out, value)?;
    writeln!(out)
}

/// A JSON array that is written as its items come, since a tree can have millions.
struct Streamed<I>(Cell<Option<I>>);

impl<I: Iterator<Item: Serialize>> Serialize for Streamed<I> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.take().into_iter().flatten())
    }
}
