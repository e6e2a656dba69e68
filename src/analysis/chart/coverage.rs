//! How much of a range some spans cover, at the cost of two binary searches.

use std::ops::Range;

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
    pub fn before(&self, spans: &[Span], time: i64) -> (usize, i64) {
        let count = spans.partition_point(|span| span.start < time);
        let sum = |last: usize| self.0[last].saturating_add(spans[last].within(&(i64::MIN..time)));
        (count, count.checked_sub(1).map_or(0, sum))
    }

    pub fn within(&self, spans: &[Span], range: &Range<i64>) -> i64 {
        self.before(spans, range.end).1 - self.before(spans, range.start).1
    }
}
