//! The part of a chart's time that is on the screen.

use crate::analysis::TimeRange;

/// A window is no shorter than so many nanoseconds, which leaves each column of any screen one of its own.
const SHORTEST: i64 = 1000;

#[derive(Debug, Default)]
pub struct Window {
    /// `None` for all of the chart.
    range: Option<TimeRange>,
    /// What Esc goes back through.
    earlier: Vec<Option<TimeRange>>,
}

impl Window {
    /// `extent` is that of the chart.
    pub fn range(&self, extent: TimeRange) -> TimeRange {
        let wanted = self.range.unwrap_or(extent);
        let length = wanted.length().max(SHORTEST).min(extent.length().max(SHORTEST));
        let from = wanted.from.min(extent.to.saturating_sub(length)).max(extent.from);
        TimeRange { from, to: from.saturating_add(length) }
    }

    fn centre(&mut self, on: i64, length: i64) {
        let from = on.saturating_sub(length / 2);
        self.range = Some(TimeRange { from, to: from.saturating_add(length) });
    }

    /// Moves by so many quarters of its length.
    pub fn pan(&mut self, quarters: i64, extent: TimeRange) {
        let range = self.range(extent);
        self.centre(range.middle().saturating_add(range.length() / 4 * quarters), range.length());
    }

    /// Halves or doubles its length, around the part of `focus` that is in sight.
    pub fn scale(&mut self, is_closer: bool, focus: TimeRange, extent: TimeRange) {
        let range = self.range(extent);
        let [from, to] = [focus.from, focus.to].map(|time| time.clamp(range.from, range.to));
        let length = if is_closer { range.length() / 2 } else { range.length().saturating_mul(2) };
        self.centre(from.midpoint(to), length.max(SHORTEST));
        self.range.take_if(|range| range.length() >= extent.length());
    }

    /// Shows `time`, with a margin of so many hundredths of its length on each side.
    pub fn zoom_to(&mut self, time: TimeRange, margin: i64, extent: TimeRange) {
        let before = self.range;
        let length = match time.length() {
            0 => self.range(extent).length() / 4,
            length => length.saturating_add(length.saturating_mul(margin) / 50),
        };
        self.centre(time.middle(), length.max(SHORTEST));
        self.earlier.extend((self.range != before).then_some(before));
    }

    pub fn shows(&self, time: TimeRange, extent: TimeRange) -> bool {
        let range = self.range(extent);
        time.from < range.to && (time.to > range.from || time.from >= range.from)
    }

    /// Moves to `time` if that is out of sight, or if it could be whole and is not.
    pub fn reveal(&mut self, time: TimeRange, extent: TimeRange) {
        let range = self.range(extent);
        let fits = time.length() < range.length();
        if !self.shows(time, extent) || fits && (time.from < range.from || time.to > range.to) {
            let start = time.from.saturating_add(range.length() / 3);
            self.centre(if fits { time.middle() } else { start }, range.length());
        }
    }

    /// Returns false if it shows all already.
    pub fn step_back(&mut self) -> bool {
        let has_step = self.range.is_some() || !self.earlier.is_empty();
        self.range = self.earlier.pop().flatten();
        has_step
    }
}
