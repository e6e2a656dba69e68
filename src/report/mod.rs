//! Answers that leave the program: text and JSON reports, and exports.

mod diff;
pub mod export;
mod info;
pub mod save;
mod table;
mod timeline;
mod top;
mod tree;

use std::io::{self, Write};

pub use diff::diff;
pub use info::{describe, info};
pub use timeline::timeline;
pub use top::top;
pub use tree::tree;

use crate::analysis::{Costs, Query};
use crate::model::{Profile, Shape, Span};
use crate::text::units::{counted, percent, share};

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
        let whole = costs.total.saturating_abs().max(costs.old_total.unwrap_or(0).saturating_abs());
        self.min_percent.is_none_or(|least| share(value.unwrap_or(0), whole).abs() * 100.0 >= least)
    }

    /// Says what was measured, and what is filtered or estimated.
    fn write_heading(&self, out: &mut dyn Write, costs: &Costs, layout: &str) -> io::Result<()> {
        let unit = costs.unit();
        let total = match costs.old_total {
            Some(old) => {
                format!("{} -> {} ({})", unit.short(old), unit.short(costs.total), growth(old, costs.total))
            }
            None => unit.short(costs.total),
        };
        let snapshot =
            snapshot_number(self.profile, self.query).map(|number| format!(" in snapshot {number}"));
        writeln!(out, "{}{}: {total}, {layout}", costs.metric().name, snapshot.unwrap_or_default())?;
        if self.query.is_filtered() {
            let (filters, kept) =
                (self.query.filter_labels().join(", "), percent(costs.total, costs.unfiltered));
            writeln!(out, "Filtered: {filters}; keeps {kept} of {}", unit.short(costs.unfiltered))?;
        }
        if self.query.baseline.as_ref().is_some_and(|baseline| baseline.normalize) {
            writeln!(out, "The old costs are scaled to the new total.")?;
        }
        if costs.shape == Shape::Estimated {
            writeln!(
                out,
                "Estimated: the file has only caller-callee pairs, so costs are shared out in proportion."
            )?;
        }
        if self.profile.has_allocator_frames && !self.query.allocators {
            writeln!(out, "Allocator frames are hidden; --allocators shows them.")?;
        }
        writeln!(out)
    }
}

/// The number of the snapshot that the query's metric is taken from.
pub fn snapshot_number(profile: &Profile, query: &Query) -> Option<u64> {
    let timeline =
        profile.timeline.as_ref().filter(|_| profile.metric(query.metric).span == Span::Snapshot)?;
    Some(timeline.snapshots[query.selection.snapshot?].number)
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
    if left_out == 0 {
        Ok(())
    } else {
        writeln!(out, "... {} not shown; --limit N shows more", counted(left_out, &format!("more {noun}")))
    }
}

fn write_json(out: &mut dyn Write, value: &impl serde::Serialize) -> io::Result<()> {
    serde_json::to_writer(&mut *out, value)?;
    writeln!(out)
}
