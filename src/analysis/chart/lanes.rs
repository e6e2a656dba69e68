//! Which lanes a chart has, and their order.

use std::cmp::Reverse;
use std::ops::Range;

use foldhash::HashMap;

use super::coverage::Coverage;
use super::sampled::{self, Sampling};
use crate::analysis::aggregate::SampleFilter;
use crate::analysis::transformed::Transformed;
use crate::analysis::{Query, Selection};
use crate::model::{LabelsId, LaneKind, Levels, Profile, Span, Strings, key};
use crate::work::{Cancelled, Progress};

/// For the samples of a file that names no threads.
const ONLY_THREAD: &str = "all samples";

#[derive(Debug)]
pub(super) enum Source {
    /// Their stacks are those of the query.
    Samples(Levels),
    /// A position among the profile's own lanes.
    Spans(usize),
}

impl Source {
    pub fn levels<'a>(&'a self, profile: &'a Profile) -> &'a Levels {
        match self {
            Source::Samples(levels) => levels,
            Source::Spans(at) => &profile.spans.lanes[*at].levels,
        }
    }
}

#[derive(Debug)]
pub struct ChartLane {
    pub thread: String,
    /// `None` if it is made of samples.
    pub kind: Option<LaneKind>,
    pub(super) source: Source,
    /// Of its outermost spans.
    pub(super) covered: Coverage,
    /// When its thread did not run. The spans go on through these, in the stack that waited.
    pub(super) waits: (Vec<Span>, Coverage),
}

impl ChartLane {
    pub(super) fn waiting(&self, range: &Range<i64>) -> i64 {
        self.waits.1.within(&self.waits.0, range)
    }

    /// What tells it from the others, in any chart of the profile.
    pub fn key(&self) -> (String, Option<usize>) {
        (self.thread.clone(), if let Source::Spans(at) = self.source { Some(at) } else { None })
    }
}

/// The lanes of the chosen labels, over the whole run. Threads are ranked by their cost in the query's range.
pub(super) fn of(
    profile: &Profile,
    query: &Query,
    transformed: &Transformed,
    progress: &Progress,
) -> Result<(Vec<ChartLane>, Option<Sampling>), Cancelled> {
    let mut names = Strings::default();
    let name = |set| {
        let id = profile.labels.value(set, key::THREAD_ID).map(|id| format!(" ({id})")).unwrap_or_default();
        names.intern(&format!("{}{id}", profile.labels.thread(set).unwrap_or(ONLY_THREAD.into())))
    };
    let threads = Vec::from_iter(profile.labels.sets().map(name));
    let thread = |set: LabelsId| threads[set.index()];
    let mut costs = HashMap::<u32, i64>::default();
    for (row, _, cost) in SampleFilter::new(profile, &query.selection).samples(transformed, query.metric) {
        *costs.entry(thread(transformed.samples.labels(row))).or_default() += cost;
    }

    let filter = SampleFilter::new(profile, &Selection { time: None, ..query.selection.clone() });
    let (sampled, sampling) = sampled::lanes(profile, query.metric, transformed, &filter, thread, progress)?;
    let sampled =
        sampled.into_iter().map(|(thread, levels, waits)| (thread, None, Source::Samples(levels), waits));
    let recorded = (0..).zip(&profile.spans.lanes).filter(|(_, lane)| filter.has_labels(lane.labels));
    let recorded = recorded
        .map(|(at, lane)| (thread(lane.labels), Some(lane.kind.clone()), Source::Spans(at), Vec::new()));
    let mut lanes = Vec::from_iter(sampled.chain(recorded));
    lanes.sort_by_cached_key(|(thread, kind, ..)| {
        (Reverse(costs.get(thread).copied()), *thread, kind.clone())
    });
    let lane = |(thread, kind, source, waits): (u32, _, Source, Vec<Span>)| {
        let waited = Coverage::new(&waits);
        let covered = Coverage::new(source.levels(profile).at(0));
        ChartLane { thread: names.get(thread).into(), kind, covered, source, waits: (waits, waited) }
    };
    Ok((lanes.into_iter().map(lane).collect(), sampling))
}
