//! The second pass over the records, which keeps a row for each sample and each distinct stack of locations once.

use std::sync::{Mutex, PoisonError};

use foldhash::HashMap;
use itertools::Itertools;
use rayon::prelude::*;

use super::chunks::{Chunk, Chunks, kind};
use super::events::Events;
use super::modules::{Location, Modules};
use super::sample::Sample;
use super::survey::Survey;
use super::tasks::{Tasks, Thread};
use super::waits::Switch;
use super::walk::Walker;
use crate::binaries::unwind::Cpu;
use crate::model::{Builder, FrameId, Result, StackId, StacksBuilder};

/// How many chunks each thread gets between two merges.
const CHUNKS_PER_THREAD: usize = 4;

#[derive(Clone, Copy, Debug)]
pub struct Row {
    /// `None` also for a time beyond 63 bits, with which `--off-cpu` stamps its samples only to sort them last.
    pub time: Option<i64>,
    pub period: u64,
    pub thread: Thread,
    pub stack: StackId,
    pub event: u16,
    pub cpu: Option<u16>,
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
    pub rows: Vec<Row>,
    /// The frame ids of these stacks are positions in `locations`.
    pub stacks: StacksBuilder,
    pub locations: Vec<Location>,
    numbers: HashMap<Location, FrameId>,
    /// The last count of each counter, by its id and, where threads count apart, the thread.
    counts: HashMap<(u64, u32), u64>,
    /// The context switches in the samples of `sched_switch`.
    pub switches: Vec<Switch>,
    pub walked: usize,
    pub truncated: usize,
    pub unreadable: usize,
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
                if !part.is_compressed {
                    progress.advance(current[..filled].iter().map(Chunk::size).sum());
                }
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
        let Some(event) = events.with_id(id) else {
            self.unreadable += 1;
            return;
        };
        let thread = if events.all()[event].is_inherited() { row.thread.tid } else { 0 };
        let period = count.saturating_sub(self.counts.insert((id, thread), count).unwrap_or(0));
        if period > 0 {
            self.rows.push(Row { event: event as u16, period, ..row });
        }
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
