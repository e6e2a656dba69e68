//! From the collected samples, once their locations have frames, to the metrics and the costs of the profile.

use foldhash::HashMap;
use itertools::Itertools;
use rayon::prelude::*;

use super::events::{Events, field};
use super::names::Frames;
use super::samples::{Row, Samples};
use super::survey::Survey;
use super::tasks::Tasks;
use super::waits::{self, Sighting, Step, Wait};
use crate::formats::perf::unit_of;
use crate::model::WarningKind::{MissingSymbols, Skipped};
use crate::model::{Builder, Error, Extent, Result, StackId, Unit};
use crate::text::units::{counted, grouped, percent};

impl Samples {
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

    /// Adds the metric `off-cpu`. The rows must be in order of time, and `stacks` maps their stacks to the profile's.
    fn add_waits(&self, stacks: &[StackId], survey: &Survey, tasks: &Tasks, builder: &mut Builder) {
        // `--switch-events` records every switch, and the tracepoint only those in which a profiled thread leaves.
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
        let advice = if is_unwound {
            "They lack their outer callers; record with --call-graph dwarf,65528, and keep the binaries"
        } else {
            "They lack their outer callers, since the kernel stops at its perf_event_max_stack"
        };
        let [part, whole] = [self.truncated, self.walked].map(|count| count as i64);
        let share = percent(part, whole);
        let text = format!("{share} of the samples ({} of {}). {advice}", grouped(part), grouped(whole));
        builder.set_truncated_stacks((part > 0).then_some(text));
    }
}
