//! What keeps a file from making a profile that is too large to hold or to sum. docs/limits.md states the limits.

use super::Builder;
use crate::model::{Budget, Error, MetricId, Result, Scope, ensure_room};
use crate::text::units::grouped;

/// The longest name, module or file, in bytes.
pub const MAX_NAME: usize = 4 << 20;
/// The deepest stack, in frames.
pub const MAX_DEPTH: usize = 2_000_000;
/// Keeps every id within 32 bits.
const MAX_ENTRIES: usize = 1 << 30;
pub const MAX_METRICS: usize = 1024;

impl Builder {
    pub(super) fn fail(&mut self, message: String) {
        self.failure.get_or_insert_with(|| Error::new(message));
    }

    #[inline]
    pub(super) fn require_sum(&mut self, sum: Option<()>) {
        if sum.is_none() {
            self.failure.get_or_insert_with(|| Error::overflow(None, "a sum of its costs"));
        }
    }

    pub(super) fn is_within_budget(&mut self, held: usize) -> bool {
        self.allowed = self.budget.as_ref().map_or(MAX_ENTRIES, Budget::entries).min(MAX_ENTRIES);
        let snapshots = self.profile.timeline.as_ref().map_or(0, |timeline| timeline.snapshots.len());
        let text = (self.symbols.text_bytes() + self.profile.threads.bytes()) / Budget::TEXT;
        let rows = self.stacks().count() + self.symbols.frame_count() + self.samples.count() + snapshots;
        let is_within = held.saturating_add(rows + self.samples.cells() + text) <= self.allowed;
        if !is_within && self.failure.is_none() {
            let allowed = grouped(self.allowed as i64);
            self.fail(format!(
                "it expands to more than {allowed} stacks, names and costs, which is the limit for its size"
            ));
        }
        is_within
    }

    /// Fails if a limit is broken, or if the profile has outgrown its [`Budget`]. Formats that stream, or in which a
    /// few bytes can refer to a long list, call this as they go.
    pub fn check(&mut self) -> Result<()> {
        self.check_beside(0)
    }

    /// [`Builder::check`] for a parser that holds this many entries in tables of its own.
    pub fn check_beside(&mut self, held: usize) -> Result<()> {
        self.is_within_budget(held);
        self.failure.take().map_or_else(|| self.check_room(held), Err)
    }

    /// Asks for about what the tables take when they next double, and what a query adds to them.
    fn check_room(&mut self, held: usize) -> Result<()> {
        let rows = self.stacks().count() + self.symbols.frame_count() + self.samples.count() + held;
        let needed = 40 * rows
            + 256 * self.symbols.function_count()
            + 8 * self.samples.cells()
            + self.symbols.text_bytes();
        if needed > self.room + self.room / 8 {
            self.room = needed;
            ensure_room(needed)?;
        }
        Ok(())
    }

    /// [`Builder::check`], and the limits that only a whole profile shows.
    pub(super) fn check_whole(&mut self) -> Result<()> {
        if self.stacks().count() > MAX_DEPTH && self.stacks().depth() > MAX_DEPTH {
            self.fail(format!(
                "a stack is deeper than {} frames, which is the limit",
                grouped(MAX_DEPTH as i64)
            ));
        }
        let sums = self.profile.metric_ids().try_for_each(|metric| self.sums_fit(metric));
        self.require_sum(sums);
        self.check()
    }

    /// If the sizes of the values add up, so does any choice of them.
    fn sums_fit(&self, metric: MetricId) -> Option<()> {
        let fits = |rows: std::ops::Range<usize>| {
            let mut values = rows.map(|row| self.samples.value(metric, row));
            values.try_fold(0i64, |sum, value| sum.checked_add(value.checked_abs()?)).map(drop)
        };
        match (self.profile.metric(metric).scope, &self.profile.timeline) {
            (Scope::Snapshot, Some(timeline)) => {
                timeline.snapshots.iter().filter_map(|snapshot| snapshot.samples.clone()).try_for_each(fits)
            }
            _ => fits(0..self.samples.values(metric).len()),
        }
    }
}
