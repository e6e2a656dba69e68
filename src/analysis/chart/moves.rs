//! From one span of a chart to another.

use std::cmp::Reverse;

use super::{Chart, SpanId};
use crate::analysis::TimeRange;
use crate::model::{FunctionId, Span, overlapping};
use crate::work::{Cancelled, Progress};

impl Chart {
    /// The span so many further on at the same depth, or the first or the last there.
    pub fn step(&self, id: SpanId, step: isize) -> SpanId {
        let last = self.levels(id.lane).at(id.depth).len() - 1;
        SpanId { index: id.index.saturating_add_signed(step).min(last), ..id }
    }

    pub fn enclosing(&self, id: SpanId) -> Option<SpanId> {
        let depth = id.depth.checked_sub(1)?;
        let start = self.stored(id).start;
        let index =
            self.levels(id.lane).at(depth).partition_point(|span| span.start <= start).checked_sub(1)?;
        Some(SpanId { depth, index, ..id })
    }

    /// The spans directly inside one.
    pub(super) fn inner(&self, id: SpanId) -> impl Iterator<Item = SpanId> + use<> {
        let Span { start, end, .. } = *self.stored(id);
        let depth = id.depth + 1;
        overlapping(self.levels(id.lane).at(depth), &(start..end)).map(move |index| SpanId {
            depth,
            index,
            ..id
        })
    }

    /// Of those, the one with the most time in the window.
    pub fn longest_inner(&self, id: SpanId, window: TimeRange) -> Option<SpanId> {
        let range = self.on_clock(window);
        self.inner(id)
            .min_by_key(|&inner| Reverse((self.stored(inner).within(&range), self.stored(inner).duration())))
    }

    /// Follows the longest inner span for as long as that outweighs the self time of the one around it.
    pub fn hot_end(&self, id: SpanId, window: TimeRange) -> SpanId {
        let next = |&id: &SpanId| {
            self.longest_inner(id, window).filter(|&inner| self.stored(inner).duration() > self.self_time(id))
        };
        std::iter::successors(Some(id), next).last().unwrap_or(id)
    }

    /// The deepest span of a lane that holds `time`, but none below `depth`. If there is none, the nearest outermost.
    pub fn at(&self, lane: usize, depth: usize, time: i64) -> SpanId {
        let time = self.origin.saturating_add(time);
        let levels = self.levels(lane);
        let after = |depth| levels.at(depth).partition_point(|span| span.end <= time);
        let holding = (0..=depth).map_while(|depth| {
            let index = after(depth);
            (levels.at(depth).get(index)?.start <= time).then_some(SpanId { lane, depth, index })
        });
        holding.last().unwrap_or_else(|| {
            let (spans, next) = (levels.at(0), after(0));
            let distance = |&at: &usize| spans[at].start.abs_diff(time).min(spans[at].end.abs_diff(time));
            let index = (next.saturating_sub(1)..spans.len().min(next + 1)).min_by_key(distance).unwrap_or(0);
            SpanId { lane, depth: 0, index }
        })
    }

    /// Each lane's depths, with their spans.
    fn all_levels(&self) -> impl Iterator<Item = (usize, usize, &[Span])> {
        let of_lane =
            |lane| self.levels(lane).iter().enumerate().map(move |(depth, spans)| (lane, depth, spans));
        (0..self.lanes.len()).flat_map(of_lane)
    }

    /// The call of a function that has the most time in `range`.
    pub fn longest_call(
        &self,
        function: FunctionId,
        range: TimeRange,
        progress: &Progress,
    ) -> Result<Option<SpanId>, Cancelled> {
        let range = self.on_clock(range);
        let mut longest = None;
        for (lane, depth, spans) in self.all_levels() {
            progress.check()?;
            for (index, span) in spans.iter().enumerate() {
                let length = (span.within(&range), span.duration());
                if longest.is_none_or(|(most, _)| length > most)
                    && self.function_of(lane, span.stack) == Some(function)
                {
                    longest = Some((length, SpanId { lane, depth, index }));
                }
            }
        }
        Ok(longest.map(|(_, id)| id))
    }

    /// The next call of any of these functions to start, in any lane, or the one before. `functions` is in order. After
    /// the last comes the first.
    pub fn next_call(
        &self,
        functions: &[FunctionId],
        from: SpanId,
        is_backwards: bool,
        progress: &Progress,
    ) -> Result<Option<SpanId>, Cancelled> {
        let order = |id: SpanId| (self.stored(id).start, id.lane, id.depth, id.index);
        let mut candidates = Vec::new();
        for (lane, depth, spans) in self.all_levels() {
            progress.check()?;
            let id = |index| SpanId { lane, depth, index };
            let matches = |&index: &usize| {
                self.function_of(lane, spans[index].stack)
                    .is_some_and(|it| functions.binary_search(&it).is_ok())
            };
            let earlier = match (lane, depth) == (from.lane, from.depth) {
                true => from.index + usize::from(!is_backwards),
                false => spans.partition_point(|span| (span.start, lane, depth, 0) < order(from)),
            };
            let mut round = (earlier..spans.len()).chain(0..earlier);
            candidates.extend(if is_backwards { round.rfind(matches) } else { round.find(matches) }.map(id));
        }
        let candidates = candidates.into_iter();
        Ok(match is_backwards {
            true => candidates.max_by_key(|&id| (order(id) < order(from), order(id))),
            false => candidates.min_by_key(|&id| (order(id) <= order(from), order(id))),
        })
    }
}
