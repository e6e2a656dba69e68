//! Answers that leave the program: text and JSON reports, and exports.

mod diff;
pub mod export;
mod info;
mod json;
pub mod save;
mod table;
mod timeline;
mod top;
mod tree;

use std::cell::Cell;
use std::io::{self, Write};

pub use diff::diff;
pub use info::{describe, info};
use serde::{Serialize, Serializer};
pub use timeline::timeline;
pub use top::top;
pub use tree::tree;

use crate::analysis::{Caveat, Costs, Query};
use crate::model::{Profile, Scope};
use crate::text::units::{counted, share};

/// A profile, the query put to it, and how the answer is wanted.
pub struct Report<'a> {
    pub profile: &'a Profile,
    pub query: &'a Query,
    pub json: bool,
    pub limit: Option<usize>,
    pub min_percent: Option<f64>,
}

impl Report<'_> {
    /// The most rows to write. Text has a `readable` length unless the user chose the cut.
    fn limit(&self, readable: usize) -> usize {
        self.limit.unwrap_or(if self.json || self.min_percent.is_some() { usize::MAX } else { readable })
    }

    /// Whether `value` is large enough to be written.
    fn passes(&self, value: Option<i64>, costs: &Costs) -> bool {
        let whole = costs.share(0).whole.saturating_abs().max(costs.old_total.unwrap_or(0).saturating_abs());
        self.min_percent.is_none_or(|least| share(value.unwrap_or(0), whole).abs() * 100.0 >= least)
    }

    /// Says what was measured, and what is filtered or estimated.
    fn write_heading(&self, out: &mut dyn Write, costs: &Costs, layout: &str) -> io::Result<()> {
        writeln!(out, "{}: {}, {layout}", measure(self.profile, self.query), total_text(costs))?;
        if let Some(baseline) = &self.query.baseline {
            writeln!(out, "Baseline: {}", baseline.label())?;
        }
        let caveats = Caveat::of(self.profile, self.query, costs);
        caveats.iter().try_for_each(|caveat| writeln!(out, "{caveat}"))?;
        writeln!(out)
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

fn write_cut(out: &mut dyn Write, left_out: usize, noun: &str) -> io::Result<()> {
    let more = counted(left_out, &format!("more {noun}"));
    if left_out == 0 { Ok(()) } else { writeln!(out, "... {more} not shown; --limit N shows more") }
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
