//! Checks that a profile stays small enough to hold and to sum.

use super::Builder;
use crate::model::{Budget, Error, Limit, MetricId, Result, Scope};

impl Builder {
    pub(super) fn fail(&mut self, error: Error) {
        self.error.get_or_insert(error);
    }

    #[inline]
    pub(super) fn require_sum(&mut self, sum: Option<()>) {
        if sum.is_none() && self.error.is_none() {
            self.fail(Error::overflow(None, "a sum of its costs"));
        }
    }

    pub(super) fn is_within_budget(&mut self, held: usize) -> bool {
        self.allowed = self.budget.allowed().min(Limit::IDS.max);
        let snapshots = self.profile.timeline.as_ref().map_or(0, |timeline| timeline.snapshots.len());
        let text =
            (self.symbols.text_bytes() + self.profile.labels.bytes() + self.profile.spans.arguments.bytes())
                / Budget::TEXT;
        let entries = held.saturating_add(self.rows() + snapshots + self.samples.cells() + text);
        let checked = self.budget.check(entries).and_then(|()| Limit::IDS.check(entries));
        checked.map_err(|error| self.fail(error)).is_ok()
    }

    /// How many stacks, frames, samples and spans it has.
    pub(in crate::model) fn rows(&self) -> usize {
        self.stacks().count() + self.symbols.frame_count() + self.samples.count() + self.profile.spans.count
    }

    /// Fails if a limit is broken, or if the profile has outgrown its [`Budget`]. Formats that stream, or in which a
    /// few bytes can refer to a long list, call this as they go.
    pub fn check(&mut self) -> Result<()> {
        self.check_beside(0)
    }

    /// [`Builder::check`] for a parser that holds this many entries in tables of its own.
    pub fn check_beside(&mut self, held: usize) -> Result<()> {
        self.is_within_budget(held);
        self.error.take().map_or_else(|| self.check_room(held), Err)
    }

    /// Asks for about what the tables take when they next double, and what a query adds to them.
    fn check_room(&mut self, held: usize) -> Result<()> {
        let needed = 40 * (self.rows() + held)
            + 256 * self.symbols.function_count()
            + 8 * self.samples.cells()
            + self.symbols.text_bytes()
            + self.profile.spans.arguments.bytes();
        self.room.ask(needed)
    }

    /// [`Builder::check`], and the limits that only a whole profile shows.
    pub(super) fn check_whole(&mut self) -> Result<()> {
        if self.stacks().count() > Limit::DEPTH.max && self.stacks().depth() > Limit::DEPTH.max {
            self.fail(Limit::DEPTH.error());
        }
        let sums = self.profile.metric_ids().try_for_each(|metric| self.sums_fit(metric));
        self.require_sum(sums);
        self.check()
    }

    /// Whether the absolute values add up within 64 bits. If so, the sum of any subset of them fits too.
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
