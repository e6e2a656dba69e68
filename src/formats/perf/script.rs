//! From the text of `perf script` to a profile.

use foldhash::HashMap;
use itertools::Itertools;

use super::OFF_CPU_EVENT;
use super::command::LongCommand;
use super::frame::{Frame, address_without_module, frame_info, is_source};
use super::header::Header;
use super::records::Record;
use super::scanner::{Sample, Samples};
use super::uninlined::Uninlined;
use crate::formats::shared::frame_cache::{AddressCache, FrameCache};
use crate::input::{Input, lines};
use crate::model::WarningKind::{LeftOut, MissingSymbols};
use crate::model::{Builder, Extent, FrameId, FrameInfo, LabelsId, MetricId, Result, StackId, Unit, key};
use crate::text::escape::decode;

/// Lines of `--header` that are about the layout of perf.data, not about the run.
const LAYOUT_FACTS: [&str; 5] = ["header version", "data offset", "data size", "feat offset", "event"];

/// Reads the text, and returns the number of its samples.
pub fn read(input: &mut Input, modules: Option<Uninlined>, builder: &mut Builder) -> Result<u64> {
    let hosts = Hosts { modules, is_incomplete: false };
    let mut target = (Reader { hosts, ..Reader::new(input.head(), builder) }, builder);
    input.scan::<Samples>(&mut target)?;
    let (reader, builder) = target;
    if reader.hosts.is_incomplete && reader.has_modules {
        let text =
            "perf printed some functions only as `(inlined)`; `perf script --no-inline` has their modules";
        builder.fact("Unknown modules", text);
    }
    if reader.has_untimed_sleeps {
        builder.fact("Off-CPU samples", "perf gives them no time, so no range of time has them");
    }
    if reader.unnamed > reader.count / 2 {
        let percent = reader.unnamed * 100 / reader.count;
        let message = format!(
            "{percent}% of the samples are in code that has no name, because perf found no symbols for it. \
             Run `perf script` on the machine that recorded it, with unstripped binaries or their debug \
             packages, as root for the kernel; for a JIT, have it write /tmp/perf-PID.map"
        );
        builder.warn(None, MissingSymbols(message.into()));
    }
    Ok(reader.count)
}

/// Keeps a line of `--header`, such as `perf version : 6.1`.
pub fn add_fact(comment: &str, builder: &mut Builder) {
    if let Some((label, text)) = comment.split_once(" : ")
        && !LAYOUT_FACTS.contains(&label.trim())
    {
        builder.fact(label, text);
    }
}

/// The labels of a thread such as `app 70/77`, on a CPU such as `[003]`.
fn labels(thread: &[u8], cpu: &[u8], builder: &mut Builder) -> LabelsId {
    let thread = decode(thread).split_ascii_whitespace().join(" ");
    let ids = thread.rsplit(' ').next().and_then(|ids| ids.split_once('/'));
    let process = ids.map(|(pid, _)| pid).filter(|pid| pid.parse::<u32>().is_ok()).unwrap_or_default();
    let cpu =
        decode(cpu).trim_matches(['[', ']']).parse::<u32>().map(|cpu| cpu.to_string()).unwrap_or_default();
    builder.labels([(key::THREAD, &*thread), (key::PROCESS, process), (key::CPU, &cpu)])
}

/// An event's metric, and whether its first sample had a period.
#[derive(Clone, Copy, Debug)]
struct Event {
    metric: MetricId,
    has_period: bool,
}

/// How complete a sample's header line is. A sample with less than the file's first ones is the tail of a damaged one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Heading {
    #[default]
    None,
    AnyText,
    TimeOrEvent,
}

impl Heading {
    pub fn of(header: Option<Header>) -> Self {
        match header {
            None => Heading::None,
            Some(Header { time: None, event: [], .. }) => Heading::AnyText,
            Some(_) => Heading::TimeOrEvent,
        }
    }
}

/// The frames that have been seen.
#[derive(Debug, Default)]
pub struct Caches {
    /// By their whole line, for chunks with no inlined frames and no source lines.
    pub lines: AddressCache<FrameId>,
    /// By [`Frame::write_key`].
    pub keys: FrameCache<FrameId>,
}

/// Makes frames, and finds the modules that the text lacks if there is a perf to ask.
#[derive(Default)]
pub struct Hosts {
    modules: Option<Uninlined>,
    /// Some frame is left without its module.
    is_incomplete: bool,
}

impl Hosts {
    /// The frame for a key of [`Frame::write_key`], which first comes in the sample of this time.
    pub fn frame(&mut self, key: &str, time: Option<i64>, builder: &mut Builder) -> FrameId {
        let info = frame_info(key);
        let Some(address) = address_without_module(key) else { return builder.frame(info) };
        let module = self.modules.as_mut().and_then(|modules| modules.find(time, address));
        self.is_incomplete |= module.is_none();
        builder.frame(FrameInfo { module: module.unwrap_or_default(), ..info })
    }
}

#[derive(Default)]
pub struct Reader {
    pub command: Option<LongCommand>,
    pub hosts: Hosts,
    pub caches: Caches,
    labels: FrameCache<LabelsId>,
    /// The events by name: one cache for samples without a period, and one for those with one.
    event_names: [FrameCache<Option<Event>>; 2],
    events: HashMap<MetricId, Event>,
    samples: MetricId,
    pub heading: Heading,
    has_modules: bool,
    has_untimed_sleeps: bool,
    count: u64,
    /// Samples whose innermost frame has no name.
    unnamed: u64,
}

impl Reader {
    /// Learns the layout and the first events from the start of the text, so that `samples` comes after them.
    fn new(head: &[u8], builder: &mut Builder) -> Self {
        let mut reader = Reader { command: LongCommand::find(head), ..Reader::default() };
        let mut records = super::first_records(head);
        while let Some((_, record)) = records.next() {
            reader.has_modules |= records.frames.iter().any(Frame::has_module);
            if let Record::Sample(Some(header)) = record {
                reader.heading = reader.heading.max(Heading::of(Some(header)));
                reader.event(header.event, !header.period.is_empty(), builder);
            }
        }
        reader.samples = builder.metric("samples", Unit::Count);
        reader
    }

    /// The event of this name, or `None` if its samples count only in `samples`.
    fn event(&mut self, name: &[u8], has_period: bool, builder: &mut Builder) -> Option<Event> {
        self.event_names[usize::from(has_period)].get_or_add(name, |name| {
            let name = decode(if name.is_empty() && has_period { b"period" } else { name });
            if name.is_empty() || name == "samples" {
                return None;
            }
            let unit = if has_period { super::unit_of(&name) } else { Unit::Count };
            let metric = builder.metric(&name, unit);
            if name.starts_with(OFF_CPU_EVENT) && has_period {
                builder.metric_mut(metric).extent = Extent::Wait;
            }
            Some(*self.events.entry(metric).or_insert(Event { metric, has_period }))
        })
    }

    /// Brings a scanner's caches up to date, and fails if a limit is broken.
    pub fn end_chunk(&mut self, copies: &mut Caches, builder: &mut Builder) -> Result<()> {
        let Caches { lines, keys } = &mut self.caches;
        lines.share_with(&mut copies.lines);
        keys.share_with(&mut copies.keys);
        builder.check_beside(lines.entries() + keys.entries() + self.labels.entries())
    }

    /// `text` is the chunk that the sample was found in.
    pub fn add(&mut self, line: u64, sample: &Sample, text: &[u8], stack: StackId, builder: &mut Builder) {
        let read = |columns: &[u8]| {
            labels(&columns[..columns.len() - sample.cpu.len()], &text[sample.cpu.clone()], builder)
        };
        let labels = self.labels.get_or_add(&text[sample.thread.clone()], read);
        let event = self.event(&text[sample.event.clone()], sample.period.is_some(), builder);
        let is_sleep = text[sample.event.clone()].starts_with(OFF_CPU_EVENT.as_bytes());
        // perf stamps a sleep with its end, and the profile with its start.
        let time = match sample.period {
            Some(period) if is_sleep => sample.time.map(|end| end.saturating_sub(period).max(0)),
            _ => sample.time,
        };
        let row = builder.sample(stack, labels, time);
        builder.add(row, self.samples, 1);
        if let Some(event) = event.filter(|event| event.has_period == sample.period.is_some()) {
            builder.add(row, event.metric, sample.period.unwrap_or(1));
        } else if event.is_some() {
            let message =
                "counted only in `samples`: some samples of this event have a period and some have none";
            builder.warn(line, LeftOut(message.into()));
        }
        self.has_untimed_sleeps |= is_sleep && time.is_none();
        self.unnamed += u64::from(builder.ends_unnamed(stack));
        self.count += 1;
    }

    /// Whether a last line that has no end stops short of the module that its frame must have.
    pub fn is_cut(&self, text: &[u8]) -> bool {
        let is_whole = |line: &[u8]| {
            let line = line.trim_ascii_end();
            line.is_empty() || line.ends_with(b")") || is_source(line)
        };
        self.has_modules && !text.ends_with(b"\n") && !lines(text).last().is_none_or(is_whole)
    }
}
