//! Nests the spans of a thread, which a file may give in any order, whole or as two ends.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};

use foldhash::HashMap;

use crate::model::WarningKind::{Inconsistent, Inferred, Skipped};
use crate::model::{self, Builder, FrameId, Levels, StackId, slot_at};

/// What a span is of.
#[derive(Clone, Copy, Debug)]
pub struct Call {
    pub frame: FrameId,
    /// From [`Builder::arguments`].
    pub arguments: u32,
}

/// A call that lasted from `start` until `end`.
#[derive(Clone, Copy, Debug)]
struct Span {
    start: i64,
    end: i64,
    call: Call,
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
    arguments: u32,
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
    pub fn span(&mut self, call: Call, start: i64, end: i64) {
        self.cover(start, end);
        self.spans.push(Span { start, end, call, rank: 0 });
    }

    pub fn open(&mut self, Call { frame, arguments }: Call, key: Option<u32>, time: i64) {
        self.cover(time, time);
        self.marks.push(Mark { time, key, opens: Some(frame), arguments });
    }

    /// The span gets these arguments beside those of its start.
    pub fn close(&mut self, key: Option<u32>, time: i64, arguments: u32) {
        self.cover(time, time);
        self.marks.push(Mark { time, key, opens: None, arguments });
    }

    /// [`Track::close`], which takes a start that comes just before it for its own. clang writes both ends of a header's
    /// span together, inner spans first, and time alone cannot pair those that start in the same microsecond.
    pub fn close_latest(&mut self, key: Option<u32>, end: i64, arguments: u32, builder: &mut Builder) {
        match self.marks.pop_if(|mark| mark.opens.is_some() && mark.key == key && mark.time <= end) {
            Some(Mark { time, opens: Some(frame), arguments: first, .. }) => {
                self.span(Call { frame, arguments: builder.joined_arguments(first, arguments) }, time, end);
            }
            _ => self.close(key, end, arguments),
        }
    }

    /// Says that the recording has this time, to which a span that is never closed then lasts.
    pub fn extend_to(&mut self, time: i64) {
        self.cover(time, time);
    }

    fn cover(&mut self, start: i64, end: i64) {
        let (first, last) = self.extent.unwrap_or((start, end));
        self.extent = Some((first.min(start), last.max(end)));
    }

    /// The first and the last time of its spans.
    pub fn extent(&self) -> Option<(i64, i64)> {
        self.extent
    }

    /// An overlap up to `slack` is put down to the clock, and gets no warning.
    pub fn nest(mut self, slack: u64, builder: &mut Builder) -> Levels {
        self.sort(builder);
        self.into_levels(slack, builder)
    }

    /// [`Track::nest`] for asynchronous spans, which may cross: Node gives all its timers one id. A span that crosses
    /// another starts a tree of its own.
    pub fn nest_apart(mut self, slack: u64, builder: &mut Builder) -> Vec<Levels> {
        self.sort(builder);
        let mut tracks = vec![Track::default()];
        // The running spans of the first tree, and of the latest that was set apart.
        let mut open = [Vec::<Span>::new(), Vec::new()];
        for span in self.spans {
            for open in &mut open {
                while open.pop_if(|last| last.end <= span.start.saturating_add_unsigned(slack)).is_some() {}
            }
            let holds = |outer: &&Span| span.end <= outer.end.saturating_add_unsigned(slack);
            let [first, latest] =
                open.each_ref().map(|open| open.last().filter(holds).map(|outer| outer.start));
            let is_apart = latest > first || first.is_none() && !open[0].is_empty();
            if is_apart && latest.is_none() {
                if open[0].first().is_some_and(|outer| holds(&outer)) {
                    let message = "asynchronous spans cross inside another; the later stands apart, so its time \
                                   also counts as that one's self time";
                    builder.warn(None, Inferred(message.into()));
                }
                tracks.push(Track::default());
                open[1].clear();
            }
            let track = if is_apart { tracks.len() - 1 } else { 0 };
            tracks[track].spans.push(span);
            open[usize::from(is_apart)].push(span);
        }
        tracks.into_iter().map(|track| track.into_levels(slack, builder)).collect()
    }

    /// Pairs the marks, and puts callers before their callees.
    fn sort(&mut self, builder: &mut Builder) {
        self.rank_whole_spans();
        self.pair_marks(builder);
        self.spans.retain(|span| span.start < span.end);
        self.spans.sort_unstable_by_key(|span| (span.start, Reverse(span.end), span.rank));
    }

    fn into_levels(mut self, slack: u64, builder: &mut Builder) -> Levels {
        let counts = self.find_depths(slack, builder);
        let mut levels = Levels::with_capacities(counts);
        let mut open: Vec<StackId> = Vec::new();
        for Span { start, end, call, rank: depth } in giving_back(self.spans) {
            open.truncate(depth as usize);
            let stack = builder.push(open.last().copied().unwrap_or(StackId::ROOT), call.frame);
            levels.push(open.len(), model::Span { start, end, stack, arguments: call.arguments });
            open.push(stack);
        }
        levels
    }

    /// Makes the sorted spans nest, and each one's rank its depth. Returns how many there are at each depth.
    fn find_depths(&mut self, slack: u64, builder: &mut Builder) -> Vec<usize> {
        let spans = &mut self.spans[..];
        let mut counts = Vec::new();
        // The running spans, none of which ends later than the one before it.
        let mut open: Vec<usize> = Vec::new();
        for at in 0..spans.len() {
            let Span { start, end, .. } = spans[at];
            while let Some(&earlier) = open.last().filter(|&&earlier| spans[earlier].end < spans[at].end) {
                // Spans that cross cannot nest: shorten whichever of the two loses less time.
                let earlier_end = spans[earlier].end;
                let (inside, outside) = (earlier_end.max(start).abs_diff(start), end.abs_diff(earlier_end));
                if inside.min(outside) > slack {
                    let message = "two spans of one thread overlap without nesting; one was cut short";
                    builder.warn(None, Inconsistent(message.into()));
                }
                if inside >= outside {
                    spans[at].end = earlier_end;
                } else {
                    spans[earlier].end = earlier_end.min(start);
                    open.pop();
                }
            }
            spans[at].rank = open.len() as i64;
            *slot_at(&mut counts, open.len()) += 1;
            open.push(at);
        }
        counts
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
        for (position, Mark { time, key, opens, arguments }) in
            (0..).zip(giving_back(std::mem::take(&mut self.marks)))
        {
            if let Some(frame) = opens {
                open.push(
                    key,
                    Span {
                        start: time,
                        end: last,
                        call: Call { frame, arguments },
                        rank: i64::MIN + position,
                    },
                );
            } else if let Some((opened_as, mut span)) = open.pop(key) {
                if key.is_some() && key != opened_as {
                    let message = "an event closes a span that is not open; it closed the innermost one";
                    builder.warn(None, Inferred(message.into()));
                }
                span.call.arguments = builder.joined_arguments(span.call.arguments, arguments);
                self.spans.push(Span { end: time, ..span });
            } else {
                builder.warn(None, Skipped("an event closes a span, but none is open".into()));
            }
        }
        for (_, span) in open.spans.into_iter().flatten() {
            let message = "a span is never closed; it was taken to last until the last event";
            builder.warn(None, Inferred(message.into()));
            self.spans.push(span);
        }
    }
}

/// The items in order. Their memory goes back to the system as they are taken, for what is made of them.
pub fn giving_back<T>(mut items: Vec<T>) -> impl Iterator<Item = T> {
    const STEP: usize = 1 << 16;
    items.reverse();
    std::iter::from_fn(move || {
        if items.len().is_multiple_of(STEP) {
            items.shrink_to_fit();
        }
        items.pop()
    })
}

/// Lays trees of spans that may overlap each other into as few lanes as it takes, each in the first that is free.
pub fn pack(trees: impl Iterator<Item = Levels>) -> Vec<Levels> {
    let mut trees = Vec::from_iter(trees.filter_map(|tree| Some((tree.extent()?, tree))));
    trees.sort_by_key(|(extent, _)| (extent.start, Reverse(extent.end)));
    let mut lanes = Vec::<Levels>::new();
    let mut free = BTreeSet::new();
    let mut busy = BinaryHeap::<Reverse<(i64, usize)>>::new();
    for (extent, tree) in trees {
        while busy.peek().is_some_and(|&Reverse((end, _))| end <= extent.start) {
            free.extend(busy.pop().map(|Reverse((_, lane))| lane));
        }
        let lane = free.pop_first().unwrap_or(lanes.len());
        slot_at(&mut lanes, lane).append(tree);
        busy.push(Reverse((extent.end, lane)));
    }
    lanes
}

/// A lane of events that have a time and no duration.
pub fn instants(mut events: Vec<(i64, Call)>, builder: &mut Builder) -> Levels {
    events.sort_by_key(|&(time, _)| time);
    let mut levels = Levels::default();
    for (time, Call { frame, arguments }) in events {
        levels.push(0, model::Span { start: time, end: time, stack: builder.stack([frame]), arguments });
    }
    levels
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
        fn spans_come_out_nested_and_never_longer(spans in prop::collection::vec((0..40i64, 0..20i64), 0..12)) {
            let mut builder = Builder::default();
            let mut track = Track::default();
            for (number, &(start, length)) in spans.iter().enumerate() {
                let frame = builder.frame(FrameInfo::named(&number.to_string()));
                track.span(Call { frame, arguments: 0 }, start, start + length);
            }
            let levels = track.nest(0, &mut builder);
            let mut sums = vec![0; builder.stacks().count()];
            levels.self_times(builder.stacks(), &(0..99), |stack, time| sums[stack.index()] += time);
            levels.calls().for_each(|(stack, time)| sums[stack.index()] -= time);
            prop_assert!(levels.calls().count() == levels.count() && sums.iter().all(|&sum| sum == 0));
            for (depth, level) in levels.iter().enumerate() {
                prop_assert!(level.is_sorted_by(|a, b| a.end <= b.start));
                for span in level {
                    let (start, length) = spans[builder.stacks().frame(span.stack).index()];
                    prop_assert!(span.start == start && (start..=start + length).contains(&span.end));
                    let holds = |outer: &model::Span| {
                        outer.stack == builder.stacks().parent(span.stack) && outer.start <= span.start && span.end <= outer.end
                    };
                    prop_assert!(depth == 0 || levels.at(depth - 1).iter().any(holds), "{levels:?}");
                }
            }
        }
    }
}
