//! The records of the heap profiles that descend from gperftools', and how to undo their sampling.
//!
//! ```text
//! 28: 2688 [52: 4992] @ 0x4b72bd 0x4b78aa 0x4378d2
//! ```

use nom::Parser;
use nom::character::complete::{char, space0};
use nom::sequence::delimited;

use super::grammar::{Parsed, integer};
use crate::model::WarningKind::Inconsistent;
use crate::model::{Builder, Direction, MetricId, Unit};

/// Objects and bytes in use, then objects and bytes ever allocated.
pub type Counts = [i64; 4];

/// `28: 2688 [52: 4992]`
pub fn counts(text: &str) -> Parsed<'_, Counts> {
    let number = || delimited(space0, integer, space0);
    let pair = || (number(), char(':'), number()).map(|(objects, _, bytes)| [objects, bytes]);
    (pair(), char('['), pair(), char(']')).map(|([a, b], _, [c, d], _)| [a, b, c, d]).parse(text)
}

/// Sets up a heap profile, with a metric for each of [`Counts`], or for the first two if it has no history.
pub fn metrics(has_history: bool, builder: &mut Builder) -> Vec<MetricId> {
    let names = ["inuse_objects", "inuse_space", "alloc_objects", "alloc_space"];
    let columns = names.into_iter().zip([Unit::Count, Unit::Bytes].repeat(if has_history { 2 } else { 1 }));
    let metrics: Vec<_> = columns.map(|(name, unit)| builder.metric(name, unit)).collect();
    builder.set_default_metric(metrics[1]);
    builder.set_default_direction(Direction::BottomUp);
    metrics
}

/// Estimates what was allocated from what was sampled once in `rate` bytes on average. An object of `size` bytes is
/// sampled with the probability `1 - exp(-size / rate)`. Fractions are dropped, as in pprof.
pub fn unsampled(counts: Counts, rate: i64) -> Counts {
    let pair = |objects: i64, bytes: i64| {
        if rate <= 1 || objects == 0 || bytes == 0 {
            return [objects, bytes];
        }
        let scale = 1.0 / (1.0 - (-(bytes as f64 / objects as f64) / rate as f64).exp());
        [objects, bytes].map(|sampled| (sampled as f64 * scale) as i64)
    };
    let [inuse_objects, inuse_space] = pair(counts[0], counts[1]);
    let [alloc_objects, alloc_space] = pair(counts[2], counts[3]);
    [inuse_objects, inuse_space, alloc_objects, alloc_space]
}

/// Says in the header that the figures are estimates, if they are.
pub fn note_rate(rate: i64, builder: &mut Builder) {
    if rate > 1 {
        let text =
            format!("one sample in {} on average, so the figures are estimates", Unit::Bytes.short(rate));
        builder.fact("Sampling", &text);
    }
}

/// Warns unless the records add up to the counts in the header, before either is scaled.
pub fn check_sum(header: Counts, records: impl Iterator<Item = Counts>, builder: &mut Builder) {
    let sum = records.fold(0i64, |sum, [_, bytes, ..]| sum.saturating_add(bytes));
    if sum != header[1] {
        let [sum, stated] = [sum, header[1]].map(|bytes| Unit::Bytes.exact(bytes));
        let message = format!(
            "the records have {sum} in use, but the header has {stated}, so some are missing or repeated"
        );
        builder.warn(None, Inconsistent(message.into()));
        builder.set_partial();
    }
}

#[test]
fn each_pair_is_scaled_by_its_own_mean_size() {
    // 1 / (1 - 1/e) is 1.582, and an object of 40 times the rate is all but certain to be sampled.
    assert_eq!(unsampled([100, 100_000, 1, 40_000], 1000), [158, 158_197, 1, 40_000]);
    assert_eq!(unsampled([0, 0, 7, 70], 1), [0, 0, 7, 70]);
}
