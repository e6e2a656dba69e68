//! From the text of `perf script` to a profile.

use super::frame::{Frame, is_source};
use super::header::Header;
use super::records::Record;
use super::scanner::{Sample, Samples};
use crate::formats::shared::frame_cache::{AddressCache, FrameCache};
use crate::input::{Input, lines};
use crate::model::{Builder, FrameId, MetricId, Result, StackId, ThreadId, Unit};
use crate::text::escape::decode;

/// Lines of `--header` that are about the layout of perf.data, not about the run.
const LAYOUT_FACTS: [&str; 5] = ["header version", "data offset", "data size", "feat offset", "event"];

/// Reads the text, and returns the number of its samples.
pub fn read(input: &mut Input, builder: &mut Builder) -> Result<u64> {
    let mut reader = Reader::new(input.head(), builder);
    input.scan::<Samples>(&mut reader)?;
    if reader.unnamed > reader.count / 2 {
        let percent = reader.unnamed * 100 / reader.count;
        reader.builder.warn(
            None,
            format!(
                "{percent}% of the samples are in code that has no name, because perf found no symbols for it. \
                 Run `perf script` on the machine that recorded it, with unstripped binaries or their debug \
                 packages, as root for the kernel; for a JIT, have it write /tmp/perf-PID.map"
            ),
        );
    }
    Ok(reader.count)
}

/// A metric, and whether its samples had a period when it was made.
#[derive(Clone, Copy, Debug)]
struct Event {
    metric: MetricId,
    has_period: bool,
}

/// How much stands above the frames of a sample. One that has less than the others is the rest of a damaged one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Heading {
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
    /// By their whole line, where that says all.
    pub lines: AddressCache<FrameId>,
    /// By [`Frame::write_key`].
    pub keys: FrameCache<FrameId>,
}

pub struct Reader<'a> {
    pub builder: &'a mut Builder,
    pub caches: Caches,
    threads: FrameCache<ThreadId>,
    /// For samples without a period, and for those with one.
    event_names: [FrameCache<Option<Event>>; 2],
    events: Vec<Event>,
    samples: MetricId,
    pub heading: Heading,
    has_modules: bool,
    count: u64,
    /// Samples whose innermost frame has no name.
    unnamed: u64,
}

impl<'a> Reader<'a> {
    /// Learns the layout and the first events from the start of the text, so that `samples` comes after them.
    fn new(head: &[u8], builder: &'a mut Builder) -> Self {
        let (caches, threads, event_names, events, samples) = Default::default();
        let mut reader = Reader {
            builder,
            caches,
            threads,
            event_names,
            events,
            samples,
            heading: Heading::None,
            has_modules: false,
            count: 0,
            unnamed: 0,
        };
        let mut records = super::first_records(head);
        while let Some((_, record)) = records.next() {
            reader.has_modules |= records.frames.iter().any(Frame::has_module);
            if let Record::Sample(Some(header)) = record {
                reader.heading = reader.heading.max(Heading::of(Some(header)));
                reader.event(header.event, !header.period.is_empty());
            }
        }
        reader.samples = reader.builder.metric("samples", Unit::Count);
        reader
    }

    /// `None` for samples that can only be counted.
    fn event(&mut self, name: &[u8], has_period: bool) -> Option<Event> {
        self.event_names[usize::from(has_period)].get_or_add(name, |name| {
            let name = decode(if name.is_empty() && has_period { b"period" } else { name });
            if name.is_empty() || name == "samples" {
                return None;
            }
            let is_clock = matches!(name.split([':', '/']).next(), Some("cpu-clock" | "task-clock"));
            let unit = if is_clock && has_period { Unit::Nanoseconds } else { Unit::Count };
            let metric = self.builder.metric(&name, unit);
            self.events.iter().copied().find(|event| event.metric == metric).or_else(|| {
                self.events.push(Event { metric, has_period });
                self.events.last().copied()
            })
        })
    }

    /// Brings a scanner's caches up to date, and fails if a limit is broken.
    pub fn end_chunk(&mut self, copies: &mut Caches) -> Result<()> {
        let Caches { lines, keys } = &mut self.caches;
        lines.share_with(&mut copies.lines);
        keys.share_with(&mut copies.keys);
        self.builder.check_beside(lines.entries() + keys.entries() + self.threads.entries())
    }

    pub fn fact(&mut self, comment: &str) {
        if let Some((label, text)) = comment.split_once(" : ")
            && !LAYOUT_FACTS.contains(&label.trim())
        {
            self.builder.fact(label, text);
        }
    }

    /// `text` is the chunk that the sample was found in.
    pub fn add(&mut self, line: u64, sample: &Sample, text: &[u8], stack: StackId) {
        let thread = self.threads.get_or_add(&text[sample.thread.clone()], |padded| {
            self.builder.thread(&decode(padded).split_ascii_whitespace().collect::<Vec<_>>().join(" "))
        });
        let event = self.event(&text[sample.event.clone()], sample.period.is_some());
        let row = self.builder.sample(stack, thread, sample.time);
        self.builder.add(row, self.samples, 1);
        match event {
            Some(event) if event.has_period == sample.period.is_some() => {
                self.builder.add(row, event.metric, sample.period.unwrap_or(1));
            }
            Some(_) => self.builder.warn(
                line,
                "counted only in `samples`: some samples of this event have a period and some have none",
            ),
            None => {}
        }
        self.unnamed += u64::from(self.builder.ends_unnamed(stack));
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
