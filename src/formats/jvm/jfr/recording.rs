//! Adds the events of one chunk after another to the profile.

use foldhash::HashSet;

use super::allocations::FirstWeights;
use super::batches::Batches;
use super::chunk::{CHECKPOINT, Chunk, Clock, METADATA};
use super::constants::{Constants, Value};
use super::decoder::damaged;
use super::events::{EXECUTION, Role, SAMPLED, Sampled, Treatment, WALL_EXECUTION};
use super::metadata::Metadata;
use super::traces::Traces;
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
    /// The old objects counted so far, each by when it was allocated and by its thread and class.
    old_objects: HashSet<(i64, LabelsId)>,
}

impl Recording {
    pub fn has_samples(&self) -> bool {
        self.tallies.iter().flatten().any(|tally| tally.events > 0)
    }

    pub fn add(&mut self, chunk: &Chunk, builder: &mut Builder) -> Result<()> {
        let constants = constants(chunk)?;
        let roles: Vec<_> = constants.metadata.types.iter().map(|of_type| Role::of(&of_type.name)).collect();
        let cpu_state = cpu_state(&constants);
        let is_wall = |event| {
            cpu_state.is_some_and(|cpu| constants.path(event, &["state"]).is_ok_and(|state| state != cpu))
        };
        let events = || {
            chunk.events().flatten().filter_map(|(id, event)| {
                let of_type = constants.metadata.find(id).filter(|_| id > CHECKPOINT)?;
                let event = Value::Object(of_type, event.0);
                match roles[of_type]? {
                    Role::Sample(EXECUTION) if is_wall(event) => Some((Role::Sample(WALL_EXECUTION), event)),
                    role => Some((role, event)),
                }
            })
        };
        self.is_cut |= !chunk.is_whole || chunk.events().any(|event| event.is_err());
        self.add_metrics(events().map(|(role, _)| role), builder);
        self.survey(events(), &constants, chunk.body.len())?;
        let mut reader =
            Reader { constants: &constants, traces: Traces::new(&constants), clock: chunk.clock, builder };
        for (role, event) in events() {
            match role {
                Role::Sample(kind) => self.add_sample(kind, event, &mut reader)?,
                Role::Jvm => reader.jvm(event)?,
                Role::Setting => reader.setting(event, &mut self.batches)?,
                Role::ThreadStart => {}
                Role::Loss => reader.builder.warn(None, Incomplete(LOST_EVENTS.into())),
            }
        }
        self.chunks += 1;
        self.duration = self.duration.saturating_add(chunk.duration.max(0));
        Ok(())
    }

    /// Adds metrics for the kinds of event that occur, in a fixed order rather than in that of the events.
    fn add_metrics(&mut self, roles: impl Iterator<Item = Role>, builder: &mut Builder) {
        let mut occurs = [false; SAMPLED.len()];
        for kind in roles.filter_map(Role::try_as_sample) {
            occurs[kind] = true;
        }
        for kind in (0..SAMPLED.len()).filter(|&kind| occurs[kind]) {
            self.tallies[kind].get_or_insert_with(|| Tally::new(&SAMPLED[kind], builder));
        }
    }

    /// A first pass over a chunk of `bytes`, which counts the samples in batches and finds each thread's first allocation.
    fn survey<'a>(
        &mut self,
        events: impl Iterator<Item = (Role, Value<'a>)>,
        constants: &Constants<'a>,
        bytes: usize,
    ) -> Result<()> {
        let mut later_samples = 0i64;
        self.first_weights.start_chunk();
        for (role, event) in events {
            match role.try_as_sample().map(|kind| &SAMPLED[kind]) {
                Some(Sampled { treatment: Treatment::Batch, weight, .. }) => {
                    let samples = constants.path(event, &[weight.field()])?.try_as_integer().unwrap_or(0);
                    later_samples = later_samples.saturating_add(samples.max(1) - 1);
                }
                Some(Sampled { treatment: Treatment::SincePrevious, .. }) => {
                    self.first_weights.note_sample(event, constants)?;
                }
                None if role == Role::ThreadStart => self.first_weights.note_start(event, constants)?,
                _ => {}
            }
        }
        self.batches.start_chunk(bytes, later_samples);
        Ok(())
    }

    fn add_sample<'a>(&mut self, kind: usize, event: Value<'a>, reader: &mut Reader<'_, 'a>) -> Result<()> {
        let sampled = &SAMPLED[kind];
        let Reader { constants, traces, clock, builder } = reader;
        let names = ["startTime", "sampledThread", "eventThread", "stackTrace", sampled.weight.field()];
        let [time, sampled_thread, event_thread, trace, weight] = constants.fields(event, names)?;
        let Some(cost) = sampled.weight.cost(weight, *clock) else {
            let message = format!("a {} has no valid `{}`", sampled.event, sampled.weight.field());
            builder.warn(None, Skipped(message.into()));
            return Ok(());
        };
        let thread = if sampled_thread == Value::Absent { event_thread } else { sampled_thread };
        let labels = traces.labels(thread, event, sampled.labels, builder)?;
        let trace = traces.trace(trace, builder)?;
        let time = time.try_as_integer().and_then(|ticks| clock.instant(ticks));
        let tally = self.tallies[kind].get_or_insert_with(|| Tally::new(sampled, builder));
        let add = |builder: &mut Builder, stack, time, cost| {
            let row = builder.sample(stack, labels, time);
            builder.add(row, tally.metric, cost);
            if let Some(metric) = tally.count_metric {
                builder.add(row, metric, 1);
            }
        };
        match sampled.treatment {
            Treatment::Plain | Treatment::Wait => add(builder, trace.stack, time, cost),
            Treatment::OldObject => {
                let ticks = constants.path(event, &["allocationTime"])?.try_as_integer();
                let time = ticks.and_then(|ticks| clock.instant(ticks));
                // Each dump of a running recording lists the objects again.
                if time.is_none_or(|time| self.old_objects.insert((time, labels))) {
                    add(builder, trace.stack, time, cost);
                }
            }
            Treatment::Batch => {
                let span = constants.path(event, &["timeSpan"])?.try_as_integer();
                for (delay, samples) in self.batches.spread(cost, span.and_then(|ticks| clock.span(ticks))) {
                    add(builder, trace.stack, time.and_then(|time| time.checked_add(delay)), samples);
                }
            }
            Treatment::SincePrevious => {
                add(builder, trace.stack, time, self.first_weights.counted_weight(event, cost, constants)?);
            }
            Treatment::MethodCall => {
                let stack = traces.call(trace.stack, constants.path(event, &["method"])?, builder)?;
                add(builder, stack, time, cost);
            }
        }
        tally.events += 1;
        tally.truncated += usize::from(trace.is_truncated);
        self.without_trace += usize::from(trace.is_missing);
        Ok(())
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

/// Finds the metadata and the pools by walking the events rather than by the header's offsets, which works for a
/// chunk that is cut off too. Each metadata event repeats those before it.
fn constants(chunk: &Chunk) -> Result<Constants<'_>> {
    let mut metadata = None;
    let mut checkpoints = Vec::new();
    for (id, event) in chunk.events().flatten() {
        match id {
            METADATA => metadata = Some(event),
            CHECKPOINT => checkpoints.push(event),
            _ => {}
        }
    }
    let metadata = metadata.filter(|_| !checkpoints.is_empty()).ok_or_else(|| {
        damaged("a chunk lacks its metadata or its constants. Let the recording stop before copying the file")
    })?;
    let mut constants = Constants::new(Metadata::read(metadata)?, chunk.body.len());
    checkpoints.into_iter().try_for_each(|event| constants.add_checkpoint(event))?;
    Ok(constants)
}

/// The thread state that async-profiler gives its CPU samples. It writes wall-clock samples as the same event, with
/// the thread's real state. The JDK has no such state.
fn cpu_state<'a>(constants: &Constants<'a>) -> Option<Value<'a>> {
    let is_default = |&key: &Value<'a>| constants.text(key).is_ok_and(|name| name == "STATE_DEFAULT");
    constants.keys("jdk.types.ThreadState").find(is_default)
}

/// Reads the events of one chunk.
struct Reader<'c, 'a> {
    constants: &'c Constants<'a>,
    traces: Traces<'c, 'a>,
    clock: Clock,
    builder: &'c mut Builder,
}

impl<'a> Reader<'_, 'a> {
    /// The JVM's own arguments are left out: their `-D` properties often hold secrets.
    fn jvm(&mut self, event: Value<'a>) -> Result<()> {
        let [command, version, pid] = self.constants.fields(event, ["javaArguments", "jvmVersion", "pid"])?;
        self.builder.fact("Command", &self.constants.text(command)?);
        self.builder.fact("JVM", &self.constants.text(version)?);
        self.builder.fact("Process", &pid.try_as_integer().map(|pid| pid.to_string()).unwrap_or_default());
        Ok(())
    }

    /// Keeps the settings that say what one of the `samples` is worth.
    fn setting(&mut self, event: Value<'a>, batches: &mut Batches) -> Result<()> {
        let [id, name, value] = self.constants.fields(event, ["id", "name", "value"])?;
        let metadata = &self.constants.metadata;
        let subject = id.try_as_integer().and_then(|id| metadata.find(id.cast_unsigned()));
        let subject = subject.map(|of_type| &*metadata.types[of_type].name);
        let label = match (subject, &*self.constants.text(name)?) {
            (Some("jdk.ExecutionSample"), "period") => "Sampling period",
            (Some("jdk.ExecutionSample"), name @ ("wall" | "interval")) => {
                let interval =
                    if name == "wall" { &mut batches.wall_interval } else { &mut batches.interval };
                *interval = self.constants.text(value)?.parse().ok();
                return Ok(());
            }
            (Some("jdk.ActiveRecording"), "event") => "Sampled event",
            (Some("jdk.ActiveRecording"), "version") => "async-profiler",
            _ => return Ok(()),
        };
        self.builder.fact(label, &self.constants.text(value)?);
        Ok(())
    }
}
