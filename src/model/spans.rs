//! Calls of which a trace gives the start and the end.
//!
//! ```text
//! depth 0   [ handle ─────────────── ]   [ handle ── ]      one lane
//! depth 1     [ parse ] [ query ── ]       [ parse ]
//! ```

use std::collections::BTreeSet;
use std::ops::Range;

use super::{FunctionId, LabelsId, MetricId, Samples, StackId, Stacks, Strings, slot_at};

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
    /// With room for exactly this many spans at each depth.
    pub fn with_capacities(counts: Vec<usize>) -> Levels {
        Levels(counts.into_iter().map(Vec::with_capacity).collect())
    }

    /// Adds a span that comes after all others of its depth.
    pub fn push(&mut self, depth: usize, span: Span) {
        slot_at(&mut self.0, depth).push(span);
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

    /// The stack and the self time of each span, in the order in which they start. That is also the order in which
    /// their stacks were made, so tables by stack are read from front to back.
    pub fn calls(&self) -> impl Iterator<Item = (StackId, i64)> {
        let mut deeper = Vec::from_iter(self.iter().skip(1));
        // For each depth, the rest of the spans that have one caller.
        let mut pending = vec![self.at(0)];
        std::iter::from_fn(move || {
            while pending.pop_if(|siblings| siblings.is_empty()).is_some() {}
            let span = pending.last_mut()?.split_off_first()?;
            let callees = deeper.get_mut(pending.len() - 1).and_then(|level| {
                level.split_off(..level.iter().take_while(|callee| callee.end <= span.end).count())
            });
            let callees = *pending.push_mut(callees.unwrap_or_default());
            Some((span.stack, callees.iter().map(Span::duration).fold(span.duration(), i64::saturating_sub)))
        })
    }

    /// The stack of each span, once and in order.
    pub fn stacks(&self) -> Vec<StackId> {
        let mut stacks = Vec::with_capacity(self.count());
        stacks.extend(self.calls().map(|(stack, _)| stack));
        stacks.sort_unstable();
        stacks.dedup();
        stacks.shrink_to_fit();
        stacks
    }

    pub fn count(&self) -> usize {
        self.iter().map(<[_]>::len).sum()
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
    /// Most follow one another, so they are kept as ranges.
    pub(super) samples: Vec<Range<usize>>,
}

impl Lane {
    /// The samples that hold its self times.
    pub fn samples(&self) -> impl Iterator<Item = usize> {
        self.samples.iter().cloned().flatten()
    }

    /// Which of the profile's `samples` holds the self time of a stack.
    pub fn sample(&self, stack: StackId, samples: &Samples) -> Option<usize> {
        let stacks = samples.stacks();
        let rows = self.samples.get(self.samples.partition_point(|rows| stacks[rows.end - 1] < stack))?;
        stacks[rows.clone()].binary_search(&stack).ok().map(|at| rows.start + at)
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
