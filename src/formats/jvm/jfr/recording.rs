//! Adds the events of one chunk after another to the profile.

use foldhash::{HashMap, HashSet};

use super::allocations::FirstWeights;
use super::batches::Batches;
use super::events::{SAMPLED, Sampled, Treatment};
use super::scanned::{Detail, Event, Sample, Scanned};
use super::traces::Ids;
use crate::model::ErrorKind::NoSamples;
use crate::model::WarningKind::{CutOff, Incomplete, Skipped};
use crate::model::{Builder, Error, Extent, LabelsId, MetricId, Result, Unit};
use crate::text::units::{counted, grouped, percent};

const LOST_EVENTS: &str = "the JVM reports that it lost events, so totals are too low";

/// The metrics of one kind of sampled event, and how its events have turned out.
#[derive(Clone, Copy, Debug)]
struct Tally {
    metric: MetricId,
    count_metric: Option<MetricId>,
    events: usize,
    truncated: usize,
}

impl Tally {
    fn new(sampled: &Sampled, builder: &mut Builder) -> Self {
        let metric = builder.metric(sampled.metric, sampled.weight.unit());
        builder.metric_mut(metric).extent = match sampled.treatment {
            Treatment::Wait => Extent::Wait,
            Treatment::MethodCall => Extent::Duration,
            Treatment::Plain | Treatment::Batch | Treatment::SincePrevious | Treatment::OldObject => {
                Extent::Moment
            }
        };
        let count_metric = sampled.count.map(|name| builder.metric(name, Unit::Count));
        Tally { metric, count_metric, events: 0, truncated: 0 }
    }
}

/// What is kept from one chunk to the next.
#[derive(Debug, Default)]
pub struct Recording {
    /// In the order of [`SAMPLED`].
    tallies: [Option<Tally>; SAMPLED.len()],
    pub chunks: usize,
    duration: i64,
    is_cut: bool,
    /// Samples whose stack trace is not in their chunk.
    without_trace: usize,
    first_weights: FirstWeights,
    batches: Batches,
    first_thread_ids: HashMap<String, String>,
    /// The old objects counted so far, each by when it was allocated and by its thread and class.
    old_objects: HashSet<(i64, LabelsId)>,
}

impl Recording {
    pub fn has_samples(&self) -> bool {
        self.tallies.iter().flatten().any(|tally| tally.events > 0)
    }

    /// Adds a chunk's events, and then fails if they end at a fault.
    pub fn add(&mut self, chunk: &Scanned, builder: &mut Builder) -> Result<()> {
        self.is_cut |= chunk.is_cut;
        self.survey(chunk, builder);
        let ids = chunk.traces.add_to(&mut self.first_thread_ids, builder);
        for event in &chunk.events {
            match *event {
                Event::Sample(sample) => self.add_sample(sample, chunk, &ids, builder),
                Event::Weightless(kind) => {
                    let Sampled { event, weight, .. } = SAMPLED[kind];
                    builder
                        .warn(None, Skipped(format!("a {event} has no valid `{}`", weight.field()).into()));
                }
                Event::ThreadStart(_) => {}
                Event::Fact(label, ref text) => builder.fact(label, text),
                Event::WallInterval(interval) => self.batches.wall_interval = interval,
                Event::Interval(interval) => self.batches.interval = interval,
                Event::Loss => builder.warn(None, Incomplete(LOST_EVENTS.into())),
            }
        }
        chunk.fault.clone().map_or(Ok(()), Err)?;
        self.chunks += 1;
        self.duration = self.duration.saturating_add(chunk.duration);
        Ok(())
    }

    /// A first pass, which counts the samples in batches and finds each thread's first allocation. It also adds the
    /// metrics of the events that occur, in a fixed order rather than in that of the events.
    fn survey(&mut self, chunk: &Scanned, builder: &mut Builder) {
        let mut occurs = [false; SAMPLED.len()];
        let mut later_samples = 0i64;
        for event in &chunk.events {
            match *event {
                Event::Sample(Sample { kind, cost, detail, .. }) => {
                    occurs[kind] = true;
                    match detail {
                        Detail::Batch(_) => later_samples = later_samples.saturating_add(cost.max(1) - 1),
                        Detail::SincePrevious(thread, ticks) => {
                            self.first_weights.note_sample(chunk.threads[thread as usize], ticks);
                        }
                        _ => {}
                    }
                }
                Event::Weightless(kind) => occurs[kind] = true,
                Event::ThreadStart(thread) => self.first_weights.note_start(chunk.threads[thread as usize]),
                _ => {}
            }
        }
        self.batches.start_chunk(chunk.bytes, later_samples);
        for kind in (0..SAMPLED.len()).filter(|&kind| occurs[kind]) {
            self.tallies[kind].get_or_insert_with(|| Tally::new(&SAMPLED[kind], builder));
        }
    }

    fn add_sample(&mut self, sample: Sample, chunk: &Scanned, ids: &Ids, builder: &mut Builder) {
        let Sample { kind, time, cost, .. } = sample;
        let stack = ids.stacks[sample.trace as usize];
        let labels = ids.labels[sample.labels as usize];
        let tally = self.tallies[kind].get_or_insert_with(|| Tally::new(&SAMPLED[kind], builder));
        let add = |builder: &mut Builder, stack, time, cost| {
            let row = builder.sample(stack, labels, time);
            builder.add(row, tally.metric, cost);
            if let Some(metric) = tally.count_metric {
                builder.add(row, metric, 1);
            }
        };
        match sample.detail {
            // Each dump of a running recording lists the old objects again.
            Detail::OldObject if time.is_some_and(|time| !self.old_objects.insert((time, labels))) => {}
            Detail::None | Detail::OldObject => add(builder, stack, time, cost),
            Detail::Batch(span) => {
                for (delay, samples) in self.batches.spread(cost, span) {
                    add(builder, stack, time.and_then(|time| time.checked_add(delay)), samples);
                }
            }
            Detail::SincePrevious(thread, ticks) => {
                let weight = self.first_weights.counted_weight(chunk.threads[thread as usize], ticks, cost);
                add(builder, stack, time, weight);
            }
            Detail::MethodCall(method) => {
                let stack = builder.push(stack, ids.frames[method as usize]);
                add(builder, stack, time, cost);
            }
        }
        let trace = &chunk.traces.traces[sample.trace as usize];
        tally.events += 1;
        tally.truncated += usize::from(trace.is_truncated);
        self.without_trace += usize::from(trace.is_missing);
    }

    pub fn finish(self, builder: &mut Builder) -> Result<()> {
        let Some(default) = self.tallies.iter().flatten().next() else {
            let cause = if self.is_cut { "is cut off before any" } else { "holds no" };
            let message = format!(
                "the recording {cause} execution, allocation or lock samples. Record a busy program with \
                 -XX:StartFlightRecording=settings=profile,filename=app.jfr"
            );
            return Err(Error::new(NoSamples(message.into())));
        };
        builder.set_default_metric(default.metric);
        if self.is_cut {
            let message =
                "the recording is cut off, damaged or still being written, so samples may be missing";
            builder.warn(None, CutOff(message.into()));
        }
        if self.without_trace > 0 {
            let samples = counted(self.without_trace, "sample");
            let message =
                format!("the recording lacks the stack trace of {samples}, counted in the total only");
            builder.warn(None, Incomplete(message.into()));
        }
        builder.fact("Duration", &Unit::Nanoseconds.short(self.duration));
        builder.fact("Chunks", &self.chunks.to_string());
        builder.set_truncated_stacks(self.truncation());
        builder.fact("Source files", "inferred from class names");
        self.first_weights.report(builder);
        self.batches.report(builder);
        let mut kinds = SAMPLED.iter().zip(&self.tallies);
        if kinds.any(|(sampled, tally)| sampled.treatment == Treatment::MethodCall && tally.is_some()) {
            let text = "the sum of the durations, so a traced call inside another counts twice";
            builder.fact("Traced time", text);
        }
        Ok(())
    }

    /// The share of each kind of event whose stack does not reach its root, and what to do about it.
    fn truncation(&self) -> Option<String> {
        let share = |(sampled, tally): (&Sampled, &Option<Tally>)| {
            let Tally { events, truncated, .. } = tally.filter(|tally| tally.truncated > 0)?;
            let share = percent(truncated as i64, events as i64);
            let [part, whole] = [truncated, events].map(|count| grouped(count as i64));
            Some(format!("{share} of {} ({part} of {whole})", sampled.event))
        };
        let shares: Vec<String> = SAMPLED.iter().zip(&self.tallies).filter_map(share).collect();
        let advice = "They lack their outer callers; record with -XX:FlightRecorderOptions:stackdepth=2048";
        (!shares.is_empty()).then(|| format!("{}. {advice}", shares.join(", ")))
    }
}
