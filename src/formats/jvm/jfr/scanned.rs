//! Decodes the events of one chunk. That needs no other chunk and no profile, so it runs on any thread.

use std::collections::hash_map::Entry;

use foldhash::HashMap;

use super::allocations::Thread;
use super::chunk::{CHECKPOINT, Chunk, Clock, METADATA};
use super::constants::{Constants, Value};
use super::decoder::damaged;
use super::events::{EXECUTION, Role, SAMPLED, Treatment, WALL_EXECUTION};
use super::metadata::Metadata;
use super::traces::{TraceReader, Traces};
use crate::model::{Error, Result, Room};

/// An event that has a cost.
#[derive(Clone, Copy, Debug)]
pub struct Sample {
    /// A position in [`SAMPLED`].
    pub kind: usize,
    /// Both are positions in [`Scanned::traces`].
    pub trace: u32,
    pub labels: u32,
    pub time: Option<i64>,
    pub cost: i64,
    pub detail: Detail,
}

/// What a [`Treatment`] needs to know of an event.
#[derive(Clone, Copy, Debug)]
pub enum Detail {
    None,
    /// With the nanoseconds from its first sample to its last.
    Batch(Option<i64>),
    /// With a position in [`Scanned::threads`], and the ticks of the event.
    SincePrevious(u32, Option<i64>),
    /// With the frame of the method, as a position in [`Scanned::traces`].
    MethodCall(u32),
    OldObject,
}

#[derive(Debug)]
pub enum Event {
    Sample(Sample),
    /// A sample of this kind whose weight is no amount.
    Weightless(usize),
    /// With a position in [`Scanned::threads`].
    ThreadStart(u32),
    Fact(&'static str, String),
    /// async-profiler's settings `wall` and `interval`, in nanoseconds.
    WallInterval(Option<i64>),
    Interval(Option<i64>),
    Loss,
}

/// One chunk, decoded.
#[derive(Debug, Default)]
pub struct Scanned {
    /// Those before the fault, if there is one.
    pub events: Vec<Event>,
    pub fault: Option<Error>,
    pub traces: Traces,
    /// `None` stands for a virtual thread. Its allocations weigh what its carrier's do, which no event names.
    pub threads: Vec<Option<Thread>>,
    pub is_cut: bool,
    pub bytes: usize,
    /// In nanoseconds.
    pub duration: i64,
}

impl Scanned {
    pub fn of(chunk: &Chunk) -> Scanned {
        let constants = match constants(chunk) {
            Ok(constants) => constants,
            Err(fault) => return Scanned { fault: Some(fault), ..Scanned::default() },
        };
        let mut reader = Reader {
            constants: &constants,
            clock: chunk.clock,
            traces: TraceReader::new(&constants),
            events: Vec::new(),
            threads: Vec::new(),
            thread_positions: HashMap::default(),
        };
        Scanned {
            fault: reader.read(chunk).err(),
            events: reader.events,
            traces: reader.traces.found,
            threads: reader.threads,
            is_cut: !chunk.is_whole || chunk.events().any(|event| event.is_err()),
            bytes: chunk.body.len(),
            duration: chunk.duration.max(0),
        }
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

struct Reader<'c, 'a> {
    constants: &'c Constants<'a>,
    clock: Clock,
    traces: TraceReader<'c, 'a>,
    events: Vec<Event>,
    threads: Vec<Option<Thread>>,
    /// By a thread's key in its pool.
    thread_positions: HashMap<u64, u32>,
}

impl<'a> Reader<'_, 'a> {
    fn read(&mut self, chunk: &'a Chunk) -> Result<()> {
        let constants = self.constants;
        let roles: Vec<_> = constants.metadata.types.iter().map(|of_type| Role::of(&of_type.name)).collect();
        let cpu_state = cpu_state(constants);
        let is_wall = |event| {
            cpu_state.is_some_and(|cpu| constants.path(event, &["state"]).is_ok_and(|state| state != cpu))
        };
        let mut room = Room::default();
        for (id, event) in chunk.events().flatten().filter(|&(id, _)| id > CHECKPOINT) {
            let Some(of_type) = constants.metadata.find(id) else { continue };
            let event = Value::Object(of_type, event.0);
            match roles[of_type] {
                Some(Role::Sample(EXECUTION)) if is_wall(event) => self.sample(WALL_EXECUTION, event)?,
                Some(Role::Sample(kind)) => self.sample(kind, event)?,
                Some(Role::Jvm) => self.jvm(event)?,
                Some(Role::Setting) => self.setting(event)?,
                Some(Role::ThreadStart) => self.thread_start(event)?,
                Some(Role::Loss) => self.events.push(Event::Loss),
                None => continue,
            }
            room.grow(size_of::<Event>())?;
        }
        Ok(())
    }

    fn sample(&mut self, kind: usize, event: Value<'a>) -> Result<()> {
        let Reader { constants, clock, .. } = *self;
        let sampled = &SAMPLED[kind];
        let names = ["startTime", "sampledThread", "eventThread", "stackTrace", sampled.weight.field()];
        let [ticks, sampled_thread, event_thread, trace, weight] = constants.fields(event, names)?;
        let Some(cost) = sampled.weight.cost(weight, clock) else {
            self.events.push(Event::Weightless(kind));
            return Ok(());
        };
        let thread = if sampled_thread == Value::Absent { event_thread } else { sampled_thread };
        let labels = self.traces.labels(thread, event, sampled.labels)?;
        let trace = self.traces.trace(trace)?;
        let mut ticks = ticks.try_as_integer();
        let detail = match sampled.treatment {
            Treatment::Plain | Treatment::Wait => Detail::None,
            Treatment::Batch => {
                let span = constants.path(event, &["timeSpan"])?.try_as_integer();
                Detail::Batch(span.and_then(|ticks| clock.span(ticks)))
            }
            Treatment::SincePrevious => Detail::SincePrevious(self.thread(event_thread)?, ticks),
            Treatment::MethodCall => {
                let method = constants.path(event, &["method"])?;
                self.traces.traced(method)?.map_or(Detail::None, Detail::MethodCall)
            }
            Treatment::OldObject => {
                ticks = constants.path(event, &["allocationTime"])?.try_as_integer();
                Detail::OldObject
            }
        };
        let time = ticks.and_then(|ticks| clock.instant(ticks));
        self.events.push(Event::Sample(Sample { kind, trace, labels, time, cost, detail }));
        Ok(())
    }

    /// The JVM also writes a `jdk.ThreadStart` for the main thread, which is older and has no parent.
    fn thread_start(&mut self, event: Value<'a>) -> Result<()> {
        let [thread, parent] = self.constants.fields(event, ["thread", "parentThread"])?;
        if self.constants.resolve(parent)? != Value::Absent {
            let thread = self.thread(thread)?;
            self.events.push(Event::ThreadStart(thread));
        }
        Ok(())
    }

    /// Its position in `threads`.
    fn thread(&mut self, thread: Value<'a>) -> Result<u32> {
        Ok(match self.thread_positions.entry(thread.try_as_key().map_or(0, |(_, key)| key)) {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(new) => {
                let [java, system, is_virtual] =
                    self.constants.fields(thread, ["javaThreadId", "osThreadId", "virtual"])?;
                self.threads
                    .push((!is_virtual.is_true()).then_some([java, system].map(Value::try_as_integer)));
                *new.insert(self.threads.len() as u32 - 1)
            }
        })
    }

    /// The JVM's own arguments are left out: their `-D` properties often hold secrets.
    fn jvm(&mut self, event: Value<'a>) -> Result<()> {
        let [command, version, pid] = self.constants.fields(event, ["javaArguments", "jvmVersion", "pid"])?;
        self.events.push(Event::Fact("Command", self.constants.text(command)?.into()));
        self.events.push(Event::Fact("JVM", self.constants.text(version)?.into()));
        self.events.extend(pid.try_as_integer().map(|pid| Event::Fact("Process", pid.to_string())));
        Ok(())
    }

    /// Keeps the settings that say what one of the `samples` is worth.
    fn setting(&mut self, event: Value<'a>) -> Result<()> {
        let constants = self.constants;
        let [id, name, value] = constants.fields(event, ["id", "name", "value"])?;
        let subject = id.try_as_integer().and_then(|id| constants.metadata.find(id.cast_unsigned()));
        let subject = subject.map(|of_type| &*constants.metadata.types[of_type].name);
        let value = || constants.text(value).map(String::from);
        self.events.push(match (subject, &*constants.text(name)?) {
            (Some("jdk.ExecutionSample"), "period") => Event::Fact("Sampling period", value()?),
            (Some("jdk.ExecutionSample"), "wall") => Event::WallInterval(value()?.parse().ok()),
            (Some("jdk.ExecutionSample"), "interval") => Event::Interval(value()?.parse().ok()),
            (Some("jdk.ActiveRecording"), "event") => Event::Fact("Sampled event", value()?),
            (Some("jdk.ActiveRecording"), "version") => Event::Fact("async-profiler", value()?),
            _ => return Ok(()),
        });
        Ok(())
    }
}
