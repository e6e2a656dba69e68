//! How much of a range some spans cover, at the cost of two searches.

use std::ops::Range;

use super::stride::Stride;
use crate::model::Span;

/// For spans that are in order and do not overlap, the time in those before each.
#[derive(Debug, Default)]
pub struct Coverage(Vec<i64>);

impl Coverage {
    pub fn new(spans: &[Span]) -> Coverage {
        let mut sum = 0i64;
        let before = |span: &Span| {
            let next = sum.saturating_add(span.duration());
            std::mem::replace(&mut sum, next)
        };
        Coverage(spans.iter().map(before).collect())
    }

    /// How many of the spans that it was made for start before `time`, and how much of them lies before it.
    pub fn before(&self, spans: &[Span], time: i64, stride: &mut Stride) -> (usize, i64) {
        let count = stride.next(spans, |span| span.start < time);
        let sum = |last: usize| self.0[last].saturating_add(spans[last].within(&(i64::MIN..time)));
        (count, count.checked_sub(1).map_or(0, sum))
    }

    pub fn within(&self, spans: &[Span], range: &Range<i64>) -> i64 {
        let before = |time| self.before(spans, time, &mut Stride::default()).1;
        before(range.end) - before(range.start)
    }
}
