//! Turns stretches of time into samples.

use super::{Stretch, Track};
use crate::model::{Builder, MetricId, ThreadId};

/// How often one thread's time is cut at most, and that of all threads together.
const MAX_CUTS: u64 = 10_000;
const MAX_CUTS_IN_ALL: u64 = 200_000;

/// Where to cut long stretches into several samples. A sample has one instant, so a time range takes all of it or none.
/// The cuts are a power of ten apart, counted from the start, so a range between round times is exact.
#[derive(Clone, Copy, Debug)]
pub struct Slices {
    origin: i64,
    step: u64,
}

impl Slices {
    /// The cuts for all the tracks of a file, whose times are in nanoseconds.
    pub fn over<'a>(tracks: impl Iterator<Item = &'a Track>) -> Slices {
        let extents: Vec<_> = tracks.filter_map(Track::extent).collect();
        let origin = extents.iter().map(|&(first, _)| first).min().unwrap_or(0);
        let end = extents.iter().map(|&(_, last)| last).max().unwrap_or(0);
        let count = extents.len() as u64;
        let shortest = end.abs_diff(origin) / (MAX_CUTS_IN_ALL / count.max(1)).clamp(1, MAX_CUTS);
        let mut steps = std::iter::successors(Some(1000u64), |step| step.checked_mul(10));
        Slices { origin, step: steps.find(|&step| step >= shortest).unwrap_or(u64::MAX) }
    }

    /// Adds the length of a stretch to `metric`.
    pub fn add(self, builder: &mut Builder, thread: ThreadId, metric: MetricId, stretch: Stretch) {
        let mut start = stretch.start;
        while start < stretch.end {
            let to_next_cut = self.step - start.abs_diff(self.origin) % self.step;
            let length = to_next_cut.min(stretch.end.abs_diff(start)).min(i64::MAX as u64) as i64;
            let row = builder.sample(stretch.stack, thread, Some(start));
            builder.add(row, metric, length);
            start += length;
        }
    }
}
