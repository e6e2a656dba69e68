//! From the spans of one thread, in any order, to the stack that was running at each moment.

mod slices;

use std::cmp::Reverse;

use foldhash::HashMap;

pub use self::slices::Slices;
use crate::model::WarningKind::{Inconsistent, Inferred, Skipped};
use crate::model::{Builder, FrameId, StackId};

/// A frame that was on the stack from `start` until `end`.
#[derive(Clone, Copy, Debug)]
struct Span {
    start: i64,
    end: i64,
    frame: FrameId,
    /// Of two spans over the same time, the one with the lower rank is the caller.
    rank: i64,
}

/// One end of a span. Ends that belong together have the same key, if they have one.
#[derive(Clone, Copy, Debug)]
struct Mark {
    time: i64,
    key: Option<u32>,
    /// The frame that it opens, or `None` if it closes one.
    opens: Option<FrameId>,
}

/// A time during which one stack was running.
#[derive(Clone, Copy, Debug)]
pub struct Stretch {
    pub stack: StackId,
    pub start: i64,
    pub end: i64,
}

/// The spans of one thread.
#[derive(Debug, Default)]
pub struct Track {
    spans: Vec<Span>,
    marks: Vec<Mark>,
    /// The first and the last time seen.
    extent: Option<(i64, i64)>,
}

impl Track {
    /// Adds a span of which both ends are known.
    pub fn span(&mut self, frame: FrameId, start: i64, end: i64) {
        self.cover(start, end);
        self.spans.push(Span { start, end, frame, rank: 0 });
    }

    pub fn open(&mut self, frame: FrameId, key: Option<u32>, time: i64) {
        self.cover(time, time);
        self.marks.push(Mark { time, key, opens: Some(frame) });
    }

    pub fn close(&mut self, key: Option<u32>, time: i64) {
        self.cover(time, time);
        self.marks.push(Mark { time, key, opens: None });
    }

    fn cover(&mut self, start: i64, end: i64) {
        let (first, last) = self.extent.unwrap_or((start, end));
        self.extent = Some((first.min(start), last.max(end)));
    }

    /// The first and the last time of its spans.
    pub fn extent(&self) -> Option<(i64, i64)> {
        self.extent
    }

    /// Nests the spans, and gives `visit` each stretch in order of time. Gaps between spans are left out. An overlap
    /// up to `slack` is put down to the clock, and gets no warning.
    pub fn walk(mut self, slack: u64, builder: &mut Builder, mut visit: impl FnMut(&mut Builder, Stretch)) {
        self.rank_whole_spans();
        self.pair_marks(builder);
        self.spans.retain(|span| span.start < span.end);
        self.spans.sort_unstable_by_key(|span| (span.start, Reverse(span.end), span.rank));
        // The running stacks with their ends, none of which is later than the one before it.
        let mut open: Vec<(StackId, i64)> = Vec::new();
        let mut now = i64::MIN;
        let mut advance = |builder: &mut Builder, stack: Option<StackId>, end: i64| {
            if let Some(stack) = stack.filter(|_| now < end) {
                visit(builder, Stretch { stack, start: now, end });
            }
            now = end;
        };
        for mut span in self.spans {
            while let Some(&(stack, end)) = open.last().filter(|&&(_, end)| end < span.end) {
                // Spans that cross cannot nest: shorten whichever of the two loses less time.
                let (inside, outside) = (end.max(span.start).abs_diff(span.start), span.end.abs_diff(end));
                if inside.min(outside) > slack {
                    let message = "two spans of one thread overlap without nesting; one was cut short";
                    builder.warn(None, Inconsistent(message.into()));
                }
                if inside >= outside {
                    span.end = end;
                } else {
                    advance(builder, Some(stack), end.min(span.start));
                    open.pop();
                }
            }
            let caller = open.last().map(|&(stack, _)| stack);
            advance(builder, caller, span.start);
            open.push((builder.push(caller.unwrap_or(StackId::ROOT), span.frame), span.end));
        }
        for (stack, end) in open.into_iter().rev() {
            advance(builder, Some(stack), end);
        }
    }

    /// Decides which of two spans over the same time is the caller. Some producers write a caller before its callees,
    /// and others, such as clang, after them. Each pair of neighbours that nest votes for one of those orders.
    fn rank_whole_spans(&mut self) {
        let holds = |outer: &Span, inner: &Span| outer.start <= inner.start && inner.end <= outer.end;
        let votes = self.spans.array_windows().map(|[a, b]| i64::from(holds(a, b)) - i64::from(holds(b, a)));
        let direction = if votes.sum::<i64>() < 0 { -1 } else { 1 };
        for (position, span) in (0..).zip(&mut self.spans) {
            span.rank = direction * position;
        }
    }

    /// Makes spans of the marks. A close ends the innermost open span of its key, or else the innermost of all.
    fn pair_marks(&mut self, builder: &mut Builder) {
        let Some((_, last)) = self.extent else { return };
        self.marks.sort_by_key(|mark| mark.time);
        let mut open = OpenSpans::default();
        for (position, Mark { time, key, opens }) in (0..).zip(std::mem::take(&mut self.marks)) {
            if let Some(frame) = opens {
                open.push(key, Span { start: time, end: last, frame, rank: i64::MIN + position });
            } else if let Some((opened_as, span)) = open.pop(key) {
                if key.is_some() && key != opened_as {
                    let message = "an event closes a span that is not open; it closed the innermost one";
                    builder.warn(None, Inferred(message.into()));
                }
                self.spans.push(Span { end: time, ..span });
            } else {
                builder.warn(None, Skipped("an event closes a span, but none is open".into()));
            }
        }
        for (_, span) in open.spans.into_iter().flatten() {
            let message = "a span is never closed; it was taken to last until its thread's last event";
            builder.warn(None, Inferred(message.into()));
            self.spans.push(span);
        }
    }
}

/// A stack of spans from which the innermost of any key can be taken.
#[derive(Debug, Default)]
struct OpenSpans {
    /// Outermost first, with a hole for each that was taken out of turn. The last is never a hole.
    spans: Vec<Option<(Option<u32>, Span)>>,
    positions: HashMap<Option<u32>, Vec<usize>>,
}

impl OpenSpans {
    fn push(&mut self, key: Option<u32>, span: Span) {
        self.positions.entry(key).or_default().push(self.spans.len());
        self.spans.push(Some((key, span)));
    }

    fn pop(&mut self, key: Option<u32>) -> Option<(Option<u32>, Span)> {
        let is_open = key.is_some() && self.positions.get(&key).is_some_and(|open| !open.is_empty());
        let key = if is_open { key } else { self.spans.last()?.as_ref()?.0 };
        let taken = self.spans[self.positions.get_mut(&key)?.pop()?].take();
        while self.spans.pop_if(|span| span.is_none()).is_some() {}
        taken
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::model::FrameInfo;

    proptest! {
        #[test]
        fn stretches_never_overlap_and_lie_inside_a_span_of_their_frame(
            spans in prop::collection::vec((0..40i64, 0..20i64), 0..12),
        ) {
            let mut builder = Builder::default();
            let mut track = Track::default();
            for (number, &(start, length)) in spans.iter().enumerate() {
                track.span(builder.frame(FrameInfo::named(&number.to_string())), start, start + length);
            }
            let mut now = 0;
            track.walk(0, &mut builder, |builder, stretch| {
                assert!(now <= stretch.start && stretch.start < stretch.end);
                now = stretch.end;
                for frame in builder.stacks().frames(stretch.stack) {
                    let (start, length) = spans[frame.index()];
                    assert!(start <= stretch.start && stretch.end <= start + length);
                }
            });
        }
    }
}
