//! Spreads async-profiler's batches over time. It writes the wall-clock samples of an idle thread as one event, with
//! the time of the first and the span to the last.
//!
//! ```text
//! profiler.WallClockSample { startTime = 07:24:12.292  samples = 175  timeSpan = 3.48 s }
//! ```

use crate::model::Builder;
use crate::text::decimal::proportion;
use crate::text::units::grouped;

/// In nanoseconds, for a recording whose settings give 0 or nothing.
const DEFAULT_INTERVAL: i64 = 50_000_000;
/// How many rows spreading may add to any recording, and how many bytes of a chunk pay for one more.
const FREE_ROWS: i64 = 300_000;
const BYTES_PER_ROW: usize = 8;

/// What is known of the batches of a recording.
#[derive(Debug)]
pub struct Batches {
    /// The setting `wall`, in nanoseconds.
    pub wall_interval: Option<i64>,
    /// The setting `interval`, which is that of the wall clock if there is no `wall`.
    pub interval: Option<i64>,
    spare_rows: i64,
    /// How many samples share a row in the current chunk.
    group: i64,
    /// The largest `group` of any chunk, or 0 if no chunk had a batch.
    largest_group: i64,
}

impl Default for Batches {
    fn default() -> Self {
        Batches { wall_interval: None, interval: None, spare_rows: FREE_ROWS, group: 1, largest_group: 0 }
    }
}

impl Batches {
    /// Prepares for a chunk of `bytes`, whose batches hold `later_samples` besides the first of each.
    pub fn start_chunk(&mut self, bytes: usize, later_samples: i64) {
        self.spare_rows += (bytes / BYTES_PER_ROW) as i64;
        self.group = 1 + later_samples / (self.spare_rows + 1);
        self.spare_rows -= later_samples / self.group;
        if later_samples > 0 {
            self.largest_group = self.largest_group.max(self.group);
        }
    }

    /// The parts of a batch, as `(nanoseconds after its start, samples)`. Older versions give no `span`.
    pub fn spread(&self, samples: i64, span: Option<i64>) -> impl Iterator<Item = (i64, i64)> + use<> {
        let interval = self.wall_interval.or(self.interval).filter(|&interval| interval > 0);
        let gaps = samples - 1;
        let span = span.unwrap_or(interval.unwrap_or(DEFAULT_INTERVAL).saturating_mul(gaps)).max(0);
        let group = self.group;
        (0..samples)
            .step_by(usize::try_from(group).unwrap_or(usize::MAX))
            .map(move |first| (proportion(span, first, gaps), group.min(samples - first)))
    }

    pub fn report(&self, builder: &mut Builder) {
        let groups = match self.largest_group {
            0 => return,
            1 => String::new(),
            size => format!(", in groups of up to {}", grouped(size)),
        };
        builder.fact("Idle samples", &format!("spread evenly over the time of their batch{groups}"));
    }
}
