//! The second pass over the records, which keeps a row for each sample and each distinct stack of locations once.

use std::sync::{Mutex, PoisonError};

use foldhash::HashMap;
use itertools::Itertools;
use rayon::prelude::*;

use super::chunks::{Chunk, Chunks, kind};
use super::events::{Events, field};
use super::modules::{Location, Modules};
use super::names::Frames;
use super::sample::Sample;
use super::survey::Survey;
use super::tasks::{Tasks, Thread};
use super::waits::{self, Sighting, Step, Switch, Wait};
use super::walk::Walker;
use crate::binaries::unwind::Cpu;
use crate::formats::perf::unit_of;
use crate::model::WarningKind::{MissingSymbols, Skipped};
use crate::model::{Builder, Error, Extent, FrameId, Result, StackId, StacksBuilder, Unit};
use crate::text::units::{counted, grouped, percent};

/// How many chunks each thread gets between two merges.
const CHUNKS_PER_THREAD: usize = 4;

#[derive(Clone, Copy, Debug)]
struct Row {
    /// One that does not fit is no time: `--off-cpu` stamps its samples so only to sort them last.
    time: Option<i64>,
    period: u64,
    thread: Thread,
    stack: StackId,
    event: u16,
    cpu: Option<u16>,
}

/// A sample whose stack is not yet interned.
struct Walked {
    row: Row,
    /// How many outer locations it shares with the sample before it in its chunk.
    shared: usize,
    /// How many more locations, and how many counters, it has in its [`Scan`].
    locations: usize,
    counters: usize,
}

/// The samples of one chunk.
#[derive(Default)]
struct Scan {
    samples: Vec<Walked>,
    /// Outermost first.
    locations: Vec<Location>,
    counters: Vec<(u64, u64)>,
    switches: Vec<Switch>,
    truncated: usize,
    unreadable: usize,
}

#[derive(Default)]
pub struct Samples {
    rows: Vec<Row>,
    /// Its frames are numbers of `locations`.
    stacks: StacksBuilder,
    locations: Vec<Location>,
    numbers: HashMap<Location, FrameId>,
    /// The last count of each counter, by its id and, where threads count apart, the thread.
    counts: HashMap<(u64, u32), u64>,
    /// Those that `sched_switch` tells of.
    switches: Vec<Switch>,
    walked: usize,
    truncated: usize,
    unreadable: usize,
}

impl Samples {
    pub fn collect(
        survey: &Survey,
        tasks: &Tasks,
        modules: &Modules,
        builder: &mut Builder,
    ) -> Result<Samples> {
        let progress = modules.search.progress();
        let events = &survey.events;
        let cpu = survey.features.cpu(events).unwrap_or(Cpu::X86_64);
        let threads = rayon::current_num_threads();
        let walkers = (0..threads).map(|_| Mutex::new(Walker::new(tasks, modules, cpu))).collect_vec();
        let scan = |chunk: &Chunk| {
            let walker = &walkers[rayon::current_thread_index().unwrap_or(0) % threads];
            Scan::new(chunk, events, tasks, &mut walker.lock().unwrap_or_else(PoisonError::into_inner))
        };
        let mut samples = Samples::default();
        for part in &survey.parts {
            let mut chunks = part.chunks()?;
            let [mut current, mut next] =
                [(); 2].map(|()| Vec::from_iter((0..threads * CHUNKS_PER_THREAD).map(|_| Chunk::default())));
            let mut filled = read_batch(&mut chunks, &mut current)?;
            let mut scans = Vec::new();
            // While one batch is walked, the one before it is merged and the next is read.
            while filled > 0 || !scans.is_empty() {
                progress.check()?;
                progress.advance(if part.is_compressed {
                    0
                } else {
                    current[..filled].iter().map(Chunk::size).sum()
                });
                let merge = || scans.drain(..).for_each(|scan| samples.merge(scan, events));
                let walk = || current[..filled].par_iter().with_max_len(1).map(scan).collect();
                let (read, ((), walked)) =
                    rayon::join(|| read_batch(&mut chunks, &mut next), || rayon::join(merge, walk));
                scans = walked;
                filled = read?;
                std::mem::swap(&mut current, &mut next);
                builder.check_beside(
                    samples.rows.len() + samples.stacks.stacks().count() + samples.locations.len(),
                )?;
            }
        }
        Ok(samples)
    }

    fn merge(&mut self, scan: Scan, events: &Events) {
        let mut locations = scan.locations.into_iter();
        let mut counters = scan.counters.into_iter();
        let mut path = vec![StackId::ROOT];
        self.switches.extend(scan.switches);
        self.walked += scan.samples.len();
        self.truncated += scan.truncated;
        self.unreadable += scan.unreadable;
        for sample in scan.samples {
            path.truncate(sample.shared + 1);
            let mut stack = path[sample.shared];
            for location in locations.by_ref().take(sample.locations) {
                let number = *self.numbers.entry(location).or_insert_with(|| {
                    self.locations.push(location);
                    FrameId::at(self.locations.len() - 1)
                });
                stack = self.stacks.push(stack, number);
                path.push(stack);
            }
            let row = Row { stack, ..sample.row };
            if sample.counters == 0 {
                self.rows.push(row);
            }
            for (id, count) in counters.by_ref().take(sample.counters) {
                self.add_counter(row, id, count, events);
            }
        }
    }

    /// As in perf, a counter that has grown since it was last read is a sample of its event.
    fn add_counter(&mut self, row: Row, id: u64, count: u64, events: &Events) {
        let Some(event) = events.with_id(id) else { return self.unreadable += 1 };
        let thread = if events.all()[event].is_inherited() { row.thread.tid } else { 0 };
        let period = count.saturating_sub(self.counts.insert((id, thread), count).unwrap_or(0));
        self.rows.extend((period > 0).then_some(Row { event: event as u16, period, ..row }));
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    pub fn locations(&self) -> &[Location] {
        &self.locations
    }

    /// Adds the samples to the profile, in order of time.
    pub fn add(
        mut self,
        frames: &Frames,
        survey: &Survey,
        tasks: &Tasks,
        builder: &mut Builder,
    ) -> Result<()> {
        let events = &survey.events;
        self.report(events, builder);
        let raw = std::mem::take(&mut self.stacks).finish();
        let mut stacks = vec![StackId::ROOT; raw.count()];
        for stack in raw.ids() {
            let chain = frames.at(raw.frame(stack).index()).iter();
            stacks[stack.index()] =
                chain.fold(stacks[raw.parent(stack).index()], |at, &frame| builder.push(at, frame));
            if stack.index() % 1024 == 0 {
                builder.check()?;
            }
        }
        let mut metrics = vec![None; events.all().len()];
        for event in self.rows.iter().map(|row| row.event as usize).dedup().unique().sorted() {
            let name = events.all()[event].name();
            metrics[event] = (name != "samples").then(|| builder.metric(&name, unit_of(&name)));
            if let Some(metric) = metrics[event].filter(|_| events.all()[event].is_off_cpu()) {
                builder.metric_mut(metric).extent = Extent::Wait;
            }
        }
        let count = builder.metric("samples", Unit::Count);
        self.rows.par_sort_by_key(|row| row.time.map_or(u64::MAX, i64::cast_unsigned));
        let mut sets = HashMap::default();
        let mut stripped = 0;
        for &Row { time, period, thread, stack, event, cpu } in &self.rows {
            let labels = *sets.entry((thread, cpu)).or_insert_with(|| tasks.labels(thread, cpu, "", builder));
            let row = builder.sample(stacks[stack.index()], labels, time);
            builder.add(row, count, 1);
            if let Some(metric) = metrics[event as usize] {
                builder.add(row, metric, period.try_into().map_err(|_| Error::overflow(None, "a period"))?);
            }
            stripped += usize::from(stack != StackId::ROOT && frames.is_stripped(raw.frame(stack).index()));
        }
        if stripped > self.rows.len() / 2 {
            let share = percent(stripped as i64, self.rows.len() as i64);
            let message = format!(
                "{share} of the samples are in code that has no name, because its binary is stripped. Install its \
                 debug package, or give the unstripped file with --binary PATH"
            );
            builder.warn(None, MissingSymbols(message.into()));
        }
        self.add_waits(&stacks, survey, tasks, builder);
        Ok(())
    }

    /// The rows are in order, and `stacks` has the profile's stack for each of theirs.
    fn add_waits(&self, stacks: &[StackId], survey: &Survey, tasks: &Tasks, builder: &mut Builder) {
        // The records tell of every switch, and the tracepoint only of those that a profiled thread makes.
        let is_complete =
            survey.switches.iter().any(|switch| matches!(switch.step, Step::In | Step::Out { .. }));
        if !is_complete && self.switches.is_empty() {
            return;
        }
        let of_tracepoint = if is_complete { &[][..] } else { &self.switches };
        let switches =
            survey.switches.iter().chain(of_tracepoint).copied().sorted_by_key(|it| it.time).collect_vec();
        let samples = self.rows.iter().filter_map(|row| {
            let event =
                Some(&survey.events.all()[usize::from(row.event)]).filter(|event| !event.is_off_cpu())?;
            Some(Sighting {
                time: row.time?,
                tid: row.thread.tid,
                is_at_switch: event.is_at_switch(),
                sample: row,
            })
        });
        let waits = waits::waits(samples, &switches, is_complete);
        waits::report(&waits, builder);
        let metric = builder.metric("off-cpu", Unit::Nanoseconds);
        builder.metric_mut(metric).extent = Extent::Wait;
        let mut sets = HashMap::default();
        for Wait { tid, start, end, is_preempted, sample, .. } in waits {
            let thread =
                sample.map_or_else(|| tasks.unsampled_thread(tid, start.cast_unsigned()), |row| row.thread);
            let state = if is_preempted { "preempted" } else { "blocked" };
            let labels =
                *sets.entry((thread, state)).or_insert_with(|| tasks.labels(thread, None, state, builder));
            let row = builder.sample(
                sample.map_or(StackId::ROOT, |row| stacks[row.stack.index()]),
                labels,
                Some(start),
            );
            builder.add(row, metric, end - start);
        }
    }

    fn report(&self, events: &Events, builder: &mut Builder) {
        if self.unreadable > 0 {
            let samples = counted(self.unreadable, "damaged sample");
            builder.warn(None, Skipped(samples.into()));
        }
        let is_unwound = events.all().iter().any(|event| event.has(field::STACK_USER));
        if !is_unwound {
            builder.set_merges_inlined();
        }
        let advice = match is_unwound {
            true => {
                "They lack their outer callers; record with --call-graph dwarf,65528, and keep the binaries"
            }
            false => "They lack their outer callers, since the kernel stops at its perf_event_max_stack",
        };
        let [part, whole] = [self.truncated, self.walked].map(|count| count as i64);
        let text = || {
            format!(
                "{} of the samples ({} of {}). {advice}",
                percent(part, whole),
                grouped(part),
                grouped(whole)
            )
        };
        builder.set_truncated_stacks((part > 0).then(text));
    }
}

/// Returns how many of the chunks were filled.
fn read_batch(chunks: &mut Chunks, batch: &mut [Chunk]) -> Result<usize> {
    let mut filled = 0;
    while filled < batch.len() && chunks.next(&mut batch[filled])? {
        filled += 1;
    }
    Ok(filled)
}

impl Scan {
    fn new(chunk: &Chunk, events: &Events, tasks: &Tasks, walker: &mut Walker) -> Scan {
        let mut scan = Scan::default();
        let mut previous = Vec::new();
        let are_timed = events.are_timed();
        for (position, record) in chunk.records().filter(|(_, record)| record.kind == kind::SAMPLE) {
            let Some(sample) = Sample::parse(record, events) else {
                scan.unreadable += 1;
                continue;
            };
            let event = &events.all()[sample.event];
            let when = sample.time.filter(|_| are_timed).unwrap_or(position);
            let (locations, is_truncated) = walker.walk(&sample, event, when);
            let shared = locations.iter().rev().zip(&previous).take_while(|(a, b)| a == b).count();
            previous.truncate(shared);
            previous.extend(locations.iter().rev().skip(shared));
            scan.locations.extend_from_slice(&previous[shared..]);
            scan.truncated += usize::from(is_truncated);
            let before = scan.counters.len();
            scan.counters.extend(sample.counters(event));
            let time = sample.time.and_then(|time| i64::try_from(time).ok());
            if let Some(time) = time.filter(|_| event.is_sched_switch()) {
                scan.switches
                    .extend(Switch::of_tracepoint(time, sample.tid, sample.raw).into_iter().flatten());
            }
            let row = Row {
                time: time.map(|time| {
                    if event.is_off_cpu() { time.saturating_sub_unsigned(sample.period).max(0) } else { time }
                }),
                period: sample.period,
                thread: tasks.thread(sample.pid, sample.tid, when),
                cpu: sample.cpu,
                stack: StackId::ROOT,
                event: sample.event as u16,
            };
            scan.samples.push(Walked {
                row,
                shared,
                locations: previous.len() - shared,
                counters: scan.counters.len() - before,
            });
        }
        scan
    }
}
