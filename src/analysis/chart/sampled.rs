//! From timed samples to spans: a frame lasts for as long as one sample after another has it.
//!
//! ```text
//! samples   main;parse   main;parse   main;emit     (none for a while)   main;emit
//! spans     [ main ────────────────────────────── ]                      [ main ]
//!           [ parse ──────────────── ][ emit ──── ]                      [ emit ]
//! ```

use std::collections::BTreeMap;
use std::fmt;

use itertools::Itertools;

use crate::analysis::aggregate::SampleFilter;
use crate::analysis::transformed::Transformed;
use crate::model::{Extent, LabelsId, Levels, MetricId, Profile, Span, StackId, Stacks, Unit};
use crate::work::{Cancelled, Progress};

/// About 400 MB. Stacks that change wholly with each sample can ask for a hundred spans each.
const MAX_SPANS: usize = 16_000_000;
/// In nanoseconds, if no thread has two samples.
const DEFAULT_INTERVAL: i64 = 1_000_000;

/// How fine the edges of spans are that were made of samples.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sampling {
    /// The usual time from one sample of a busy thread to the next.
    pub interval: i64,
    /// Only one in so many samples is drawn.
    pub one_in: usize,
    /// See [`Profile::has_summed_times`].
    pub is_summed: bool,
}

impl fmt::Display for Sampling {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let step = Unit::Nanoseconds.short(self.interval.saturating_mul(self.one_in as i64));
        match self.one_in {
            _ if self.is_summed => {
                write!(out, "no clock: samples are laid end to end, so threads do not line up")
            }
            1 => write!(out, "made of samples, so edges are only as fine as {step}"),
            count => write!(out, "made of one sample in {count}, so edges are only as fine as {step}"),
        }
    }
}

#[derive(Clone, Copy, Debug)]
struct Sample {
    time: i64,
    /// 0 if the file does not say.
    length: i64,
    stack: StackId,
    extent: Extent,
}

/// A thread's number, its spans and its waits.
type ThreadLane = (u32, Levels, Vec<Span>);

/// The samples are those of `metric`, or of the default one if that is a wait, and those of all waits.
pub(super) fn lanes(
    profile: &Profile,
    metric: MetricId,
    transformed: &Transformed,
    filter: &SampleFilter,
    thread: impl Fn(LabelsId) -> u32,
    progress: &Progress,
) -> Result<(Vec<ThreadLane>, Option<Sampling>), Cancelled> {
    let is_wait = |metric: &MetricId| profile.metric(*metric).extent == Extent::Wait;
    let running = [metric, profile.default_metric].into_iter().find(|metric| !is_wait(metric));
    let mut threads = BTreeMap::<u32, Vec<Sample>>::new();
    for id in profile.metric_ids().filter(is_wait).chain(running).filter(|_| !profile.has_arrival_times) {
        let metric = profile.metric(id);
        for (row, stack, cost) in filter.samples(transformed, id) {
            let Some(time) = transformed.samples.time(row) else { continue };
            let length = if metric.unit == Unit::Nanoseconds { (cost / metric.parts).max(0) } else { 0 };
            let samples = threads.entry(thread(transformed.samples.labels(row))).or_default();
            samples.push(Sample { time, length, stack, extent: metric.extent });
        }
        progress.check()?;
    }
    threads.values_mut().for_each(|samples| samples.sort_by_key(|sample| sample.time));
    let interval = interval(&threads);
    let arena = &transformed.arena;
    let depths = arena.push_down(0u32, |depth, _| depth + 1);
    let mut one_in = 1;
    loop {
        let mut room = MAX_SPANS;
        let lane = |(&thread, samples): (&u32, &Vec<Sample>)| {
            progress.check().ok()?;
            let mut joiner = Joiner {
                stacks: &arena.stacks,
                depths: &depths,
                levels: Levels::default(),
                open: Vec::new(),
            };
            let mut waits = Vec::new();
            for (span, is_wait) in stretches(samples, interval, one_in) {
                room = room.checked_sub(joiner.add(span))?;
                waits.extend(is_wait.then_some(span));
            }
            Some((thread, joiner.finish(), waits))
        };
        let lanes = threads.iter().map(lane).collect::<Option<Vec<_>>>();
        progress.check()?;
        let longest = threads.values().map(Vec::len).max().unwrap_or(0);
        match lanes {
            None if one_in < longest => one_in *= 4,
            lanes => {
                let lanes =
                    lanes.into_iter().flatten().filter(|(_, levels, _)| levels.depth() > 0).collect_vec();
                let sampling = (!lanes.is_empty()).then_some(Sampling {
                    interval,
                    one_in,
                    is_summed: profile.has_summed_times,
                });
                return Ok((lanes, sampling));
            }
        }
    }
}

/// The samples' own length, or else the lower quartile of the gaps between them: in the longer ones a thread was idle.
fn interval(threads: &BTreeMap<u32, Vec<Sample>>) -> i64 {
    let gaps = threads.values().flat_map(|samples| {
        let moments = samples.iter().filter(|sample| sample.extent == Extent::Moment);
        moments.tuple_windows().map(|(sample, next)| match sample.length {
            0 => next.time.saturating_sub(sample.time),
            length => length,
        })
    });
    let mut gaps = gaps.filter(|&gap| gap > 0).collect_vec();
    let quartile = gaps.len() / 4;
    if gaps.is_empty() { DEFAULT_INTERVAL } else { *gaps.select_nth_unstable(quartile).1 }
}

/// The time that each sample stands for, and whether it is a wait. A sample lasts until the next, unless that is more
/// than twice as far as usual. What has its own duration keeps it, and hides the samples that were taken meanwhile.
fn stretches(samples: &[Sample], interval: i64, one_in: usize) -> impl Iterator<Item = (Span, bool)> {
    let mut now = i64::MIN;
    let kept = samples.iter().step_by(one_in);
    let following = kept.clone().skip(1).map(|next| next.time).chain([i64::MAX]);
    kept.zip(following).filter_map(move |(sample, next)| {
        let usual = if sample.length > 0 { sample.length } else { interval }.saturating_mul(one_in as i64);
        let end = match sample.extent {
            Extent::Moment if sample.time < now => return None,
            Extent::Moment if next.saturating_sub(sample.time) <= usual.saturating_mul(2) => next,
            Extent::Moment => sample.time.saturating_add(usual),
            Extent::Duration => sample.time.saturating_add(sample.length).min(next),
            Extent::Wait => sample.time.saturating_add(sample.length),
        };
        // A thread that wakes is running before its next sample shows it.
        let has_just_woken = sample.time.saturating_sub(now) <= interval.saturating_mul(2);
        let start =
            if sample.extent == Extent::Moment && has_just_woken { now } else { sample.time.max(now) };
        now = now.max(end);
        (start < end).then_some((
            Span { start, end, stack: sample.stack, arguments: 0 },
            sample.extent == Extent::Wait,
        ))
    })
}

/// Joins stretches that follow each other without a gap, as far as their stacks agree.
struct Joiner<'a> {
    stacks: &'a Stacks,
    depths: &'a [u32],
    levels: Levels,
    /// The spans that the last stretch was in, outermost first. Only the last has its end.
    open: Vec<Span>,
}

impl Joiner<'_> {
    /// Returns how many spans it starts.
    fn add(&mut self, stretch: Span) -> usize {
        let is_joined = self.open.last().is_some_and(|last| last.end == stretch.start);
        let is_open = |stack: StackId| {
            let depth = (self.depths[stack.index()] as usize).max(1);
            is_joined && self.open.get(depth - 1).is_some_and(|span| span.stack == stack)
        };
        // A sample without frames is one span of the empty stack.
        let path = self
            .stacks
            .ancestry(stretch.stack)
            .chain((stretch.stack == StackId::ROOT).then_some(StackId::ROOT));
        let new = path.take_while(|&stack| !is_open(stack)).collect_vec();
        self.close_to((self.depths[stretch.stack.index()] as usize).max(1) - new.len());
        self.open.extend(new.iter().rev().map(|&stack| Span { stack, ..stretch }));
        if let Some(last) = self.open.last_mut() {
            last.end = stretch.end;
        }
        new.len()
    }

    fn close_to(&mut self, depth: usize) {
        let Some(end) = self.open.last().map(|last| last.end) else { return };
        (depth..)
            .zip(self.open.drain(depth..))
            .for_each(|(depth, span)| self.levels.push(depth, Span { end, ..span }));
    }

    fn finish(mut self) -> Levels {
        self.close_to(0);
        self.levels.shrink_to_fit();
        self.levels
    }
}
