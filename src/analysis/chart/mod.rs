//! Threads and their calls in time order. A trace's spans are shown as they are; timed samples become spans where
//! neighbours have the same frames. All that a screen needs is found by binary search.

mod cells;
mod coverage;
mod lanes;
mod moves;
mod sampled;
mod stride;

use std::ops::Range;
use std::sync::Arc;

pub use cells::{Block, Load};
pub use lanes::ChartLane;
use lanes::Source;
pub use sampled::Sampling;

use super::transformed::Transformed;
use super::{Answer, Grouping, TimeRange};
use crate::model::{FunctionId, Levels, Profile, Span, StackId};
use crate::work::{Cancelled, Progress};

/// Times that it takes and gives are nanoseconds from the profile's start.
#[derive(Debug)]
pub struct Chart {
    profile: Arc<Profile>,
    transformed: Arc<Transformed>,
    /// Frames that a filter hid are told from those that were only grouped.
    is_by_function: bool,
    /// The start on the file's clock.
    origin: i64,
    /// Those of the busiest thread first. None is empty.
    pub lanes: Vec<ChartLane>,
    /// What the lanes cover.
    pub extent: TimeRange,
    /// How busy all threads together are in equal parts of `extent`, as shares of the busiest part.
    overview: Vec<f64>,
    /// `None` if no lane is made of samples.
    pub sampling: Option<Sampling>,
}

/// A span of a chart.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SpanId {
    pub lane: usize,
    pub depth: usize,
    index: usize,
}

impl Answer {
    /// The work of making the chart, to be run on any thread.
    pub fn chart(&self) -> impl FnOnce(&Progress) -> Result<Chart, Cancelled> + Send + use<> {
        let profile = Arc::clone(&self.profile);
        let transformed = Arc::clone(&self.function_costs.transformed);
        let query = self.query.clone();
        move |progress| {
            let (lanes, sampling) = lanes::of(&profile, &query, &transformed, progress)?;
            let origin = profile.time_span.map_or(0, |(start, _)| start);
            let mut chart = Chart {
                is_by_function: query.grouping == Grouping::Function,
                extent: TimeRange::default(),
                overview: Vec::new(),
                profile,
                transformed,
                origin,
                lanes,
                sampling,
            };
            let extents = (0..chart.lanes.len()).filter_map(|lane| chart.levels(lane).extent());
            let whole = extents
                .reduce(|all, one| all.start.min(one.start)..all.end.max(one.end))
                .unwrap_or(origin..origin);
            let from = whole.start.saturating_sub(origin).min(0);
            chart.extent = TimeRange { from, to: whole.end.saturating_sub(origin).saturating_add(1) };
            chart.overview = chart.survey(progress)?;
            Ok(chart)
        }
    }
}

impl Chart {
    fn levels(&self, lane: usize) -> &Levels {
        self.lanes[lane].source.levels(&self.profile)
    }

    fn on_clock(&self, TimeRange { from, to }: TimeRange) -> Range<i64> {
        self.origin.saturating_add(from)..self.origin.saturating_add(to)
    }

    fn stored(&self, id: SpanId) -> &Span {
        &self.levels(id.lane).at(id.depth)[id.index]
    }

    /// How many levels a lane has.
    pub fn depth(&self, lane: usize) -> usize {
        self.levels(lane).depth()
    }

    pub fn time(&self, id: SpanId) -> TimeRange {
        let Span { start, end, .. } = self.stored(id);
        TimeRange { from: start.saturating_sub(self.origin), to: end.saturating_sub(self.origin) }
    }

    /// `None` for samples that have no frame.
    pub fn function(&self, id: SpanId) -> Option<FunctionId> {
        self.function_of(id.lane, self.stored(id).stack)
    }

    fn function_of(&self, lane: usize, stack: StackId) -> Option<FunctionId> {
        (stack != StackId::ROOT).then(|| match self.lanes[lane].source {
            Source::Samples(_) => self.transformed.arena.function(stack),
            Source::Spans(_) => self.profile.symbols.function_of(self.profile.stacks.frame(stack)),
        })
    }

    pub fn arguments(&self, id: SpanId) -> impl Iterator<Item = (&str, &str)> {
        self.profile.spans.arguments(self.stored(id))
    }

    /// What the filters made of a span's stack. `None` if they dropped it, or if it never has a cost.
    fn transformed_stack(&self, lane: usize, stack: StackId) -> Option<StackId> {
        match self.lanes[lane].source {
            Source::Samples(_) => Some(stack),
            Source::Spans(_) if stack == StackId::ROOT => Some(stack),
            Source::Spans(at) => {
                self.transformed.leaf(self.profile.spans.lanes[at].sample(stack, &self.profile.samples)?)
            }
        }
    }

    /// Whether a filter dropped the span or hid its frame. Such spans of a trace keep their place.
    pub fn is_filtered_out(&self, id: SpanId) -> bool {
        let Source::Spans(at) = self.lanes[id.lane].source else { return false };
        let stack = self.stored(id).stack;
        let [own, callers] =
            [stack, self.profile.stacks.parent(stack)].map(|it| self.transformed_stack(id.lane, it));
        self.profile.spans.lanes[at].metric.is_some()
            && (own.is_none() || self.is_by_function && own == callers)
    }

    /// The functions of a span's stack as the query's tree has them, outermost first.
    pub fn path(&self, id: SpanId) -> Vec<FunctionId> {
        let stack =
            self.transformed_stack(id.lane, self.stored(id).stack).filter(|_| !self.is_filtered_out(id));
        let mut path =
            Vec::from_iter(stack.into_iter().flat_map(|stack| self.transformed.arena.functions(stack)));
        path.reverse();
        path
    }

    /// A span's duration less those of the spans inside it.
    pub fn self_time(&self, id: SpanId) -> i64 {
        let inner = self.inner(id).map(|inner| self.stored(inner).duration());
        self.stored(id).duration() - inner.sum::<i64>()
    }

    /// The part of a span in which its thread was waiting.
    pub fn waiting(&self, id: SpanId) -> i64 {
        let Span { start, end, .. } = *self.stored(id);
        self.lanes[id.lane].waiting(&(start..end))
    }
}
