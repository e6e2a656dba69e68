//! Calls of which a trace gives the start and the end.
//!
//! ```text
//! depth 0   [ handle ─────────────── ]   [ handle ── ]      one lane
//! depth 1     [ parse ] [ query ── ]       [ parse ]
//! ```

use std::collections::BTreeSet;
use std::ops::Range;

use super::{FunctionId, LabelsId, MetricId, StackId, Stacks, Strings, slot_at};

/// It has `start` and not `end`, both on the file's clock. An instant ends where it starts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    pub start: i64,
    pub end: i64,
    /// Its frame, below those of the spans around it.
    pub stack: StackId,
    /// See [`Spans::arguments`]; 0 if it has none.
    pub arguments: u32,
}

impl Span {
    pub fn duration(&self) -> i64 {
        self.end.saturating_sub(self.start)
    }

    /// How much of it lies in a range.
    pub fn within(&self, range: &Range<i64>) -> i64 {
        self.end.min(range.end).saturating_sub(self.start.max(range.start)).max(0)
    }
}

/// The positions of the spans that have a part in `range`, among spans in order that do not overlap.
pub fn overlapping(spans: &[Span], range: &Range<i64>) -> Range<usize> {
    let first = spans.partition_point(|span| span.end <= range.start && span.start < range.start);
    first..first + spans[first..].partition_point(|span| span.start < range.end)
}

/// Spans that nest, by depth. Those of one depth are in order and do not overlap, and each lies inside one of the
/// depth before.
#[derive(Clone, Debug, Default)]
pub struct Levels(Vec<Vec<Span>>);

impl Levels {
    /// Adds a span that comes after all others of its depth.
    pub fn push(&mut self, depth: usize, span: Span) {
        slot_at(&mut self.0, depth).push(span);
    }

    /// Moves the end of the last span of a depth.
    pub fn end_last(&mut self, depth: usize, end: i64) {
        self.0.get_mut(depth).and_then(|level| level.last_mut()).into_iter().for_each(|span| span.end = end);
    }

    /// Adds spans that all come after these.
    pub fn append(&mut self, later: Levels) {
        (0..).zip(later.0).for_each(|(depth, level)| slot_at(&mut self.0, depth).extend(level));
    }

    pub fn shrink_to_fit(&mut self) {
        self.0.iter_mut().for_each(Vec::shrink_to_fit);
    }

    pub fn depth(&self) -> usize {
        self.0.len()
    }

    /// Empty beyond the deepest.
    pub fn at(&self, depth: usize) -> &[Span] {
        self.0.get(depth).map_or(&[], Vec::as_slice)
    }

    pub fn iter(&self) -> impl Iterator<Item = &[Span]> {
        self.0.iter().map(Vec::as_slice)
    }

    /// From the first start to the last end.
    pub fn extent(&self) -> Option<Range<i64>> {
        Some(self.at(0).first()?.start..self.at(0).last()?.end)
    }

    /// Gives `add` amounts whose sum for each stack is its self time in `range`: a span's time counts for its own stack,
    /// and against its caller's.
    pub fn self_times(&self, stacks: &Stacks, range: &Range<i64>, mut add: impl FnMut(StackId, i64)) {
        for (depth, level) in self.iter().enumerate() {
            for span in &level[overlapping(level, range)] {
                add(span.stack, span.within(range));
                if depth > 0 {
                    add(stacks.parent(span.stack), -span.within(range));
                }
            }
        }
    }
}

/// What the spans of a lane are to their thread.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum LaneKind {
    /// They are what it ran.
    Calls,
    /// It started them, and they ran beside it. Holds their category.
    Async(String),
    /// They mark what it was doing, apart from its stacks.
    Markers,
    Instants,
}

/// Spans of one thread that nest. A thread may have many lanes.
#[derive(Clone, Debug)]
pub struct Lane {
    pub labels: LabelsId,
    pub kind: LaneKind,
    pub levels: Levels,
    /// What its self times count in. Instants have none.
    pub metric: Option<MetricId>,
    /// For each of its stacks, in order, the sample without a time that holds the self time of the whole run.
    pub samples: Vec<(StackId, usize)>,
}

impl Lane {
    pub fn sample(&self, stack: StackId) -> Option<usize> {
        self.samples.binary_search_by_key(&stack, |&(stack, _)| stack).ok().map(|at| self.samples[at].1)
    }
}

/// All the spans of a profile.
#[derive(Clone, Debug, Default)]
pub struct Spans {
    pub lanes: Vec<Lane>,
    /// Those that any span is of.
    pub functions: BTreeSet<FunctionId>,
    /// Names and values in turn, each ended by a line break.
    pub(super) arguments: Strings,
    pub(super) count: usize,
}

impl Spans {
    /// A span's arguments, as names and values.
    pub fn arguments(&self, span: &Span) -> impl Iterator<Item = (&str, &str)> {
        itertools::Itertools::tuples(self.arguments.get(span.arguments).lines())
    }

    pub fn count(&self) -> usize {
        self.count
    }
}
