//! The time of a thread that is already counted, for a trace in which several profilers sampled that thread.

use std::collections::BTreeMap;

/// Ranges of nanoseconds, and how many samples fell into them after they were counted.
#[derive(Debug, Default)]
pub struct Coverage {
    /// The end of each range, which is not part of it, by its start. No two overlap.
    ends: BTreeMap<i64, i64>,
    pub repeats: usize,
}

impl Coverage {
    /// Until when a sample from `time` to `until` counts, or `None` if its time is counted already.
    #[inline]
    pub fn admit(&mut self, time: i64, until: i64) -> Option<i64> {
        if self.ends.is_empty() { Some(until) } else { self.admit_among_others(time, until) }
    }

    fn admit_among_others(&mut self, time: i64, until: i64) -> Option<i64> {
        if self.ends.range(..=time).next_back().is_some_and(|(_, &end)| time < end) {
            self.repeats += 1;
            return None;
        }
        Some(self.ends.range(time..).next().map_or(until, |(&next, _)| until.min(next)))
    }

    /// Says that the time from `start` up to `end` is counted.
    pub fn add(&mut self, mut start: i64, mut end: i64) {
        while let Some((&other_start, &other_end)) = self.ends.range(..=end).next_back()
            && other_end >= start
        {
            self.ends.remove(&other_start);
            start = start.min(other_start);
            end = end.max(other_end);
        }
        self.ends.insert(start, end);
    }
}
