//! From the text of `perf script` to a profile.

use super::frame::{Frame, is_source, site};
use super::header::Header;
use super::records::{Record, Records, boundary};
use crate::formats::frame_cache::{FrameCache, Token};
use crate::input::{Chunk, Input, Scanner, lines};
use crate::model::{Builder, FrameId, Kind, MetricId, Result, StackId, ThreadId, Unit};
use crate::text::decimal;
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
enum Heading {
    None,
    AnyText,
    TimeOrEvent,
}

impl Heading {
    fn of(header: Option<Header>) -> Self {
        match header {
            None => Heading::None,
            Some(Header { time: None, event: [], .. }) => Heading::AnyText,
            Some(_) => Heading::TimeOrEvent,
        }
    }
}

struct Reader<'a> {
    builder: &'a mut Builder,
    events: Vec<Event>,
    samples: MetricId,
    heading: Heading,
    has_modules: bool,
    count: u64,
    /// Samples whose innermost frame has no name.
    unnamed: u64,
}

impl<'a> Reader<'a> {
    /// Learns the layout and the first events from the start of the text, so that `samples` comes after them.
    fn new(head: &[u8], builder: &'a mut Builder) -> Self {
        let (events, samples) = Default::default();
        let mut reader = Reader {
            builder,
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
    }

    fn fact(&mut self, comment: &str) {
        if let Some((label, text)) = comment.split_once(" : ")
            && !LAYOUT_FACTS.contains(&label.trim())
        {
            self.builder.fact(label, text);
        }
    }

    fn add(&mut self, line: u64, sample: &Sample, event: Option<Event>, thread: ThreadId, stack: StackId) {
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
        let symbols = self.builder.symbols();
        let innermost = self.builder.stacks().frames(stack).next().map(|frame| symbols.function_of(frame));
        self.unnamed += u64::from(innermost.is_some_and(|function| symbols.kind(function) == Kind::Unknown));
        self.count += 1;
    }

    /// Whether a last line that has no end stops short of the module that its frame must have.
    fn is_cut(&self, text: &[u8]) -> bool {
        let is_whole = |line: &[u8]| {
            let line = line.trim_ascii_end();
            line.is_empty() || line.ends_with(b")") || is_source(line)
        };
        self.has_modules && !text.ends_with(b"\n") && !lines(text).last().is_none_or(is_whole)
    }
}

#[derive(Debug)]
struct Sample {
    heading: Heading,
    thread: Token,
    event: Token,
    time: Option<i64>,
    period: Option<i64>,
    /// Its frames in [`Samples::stacks`].
    frames: std::ops::Range<usize>,
}

#[derive(Debug)]
enum Item {
    Sample(Sample),
    Comment(String),
    Warning(&'static str),
}

#[derive(Debug, Default)]
struct Samples {
    frames: FrameCache<FrameId>,
    /// The keys of a chunk's frames one after another, and where each ends.
    keys: Vec<u8>,
    key_ends: Vec<usize>,
    threads: FrameCache<ThreadId>,
    /// For samples without a period, and for those with one.
    events: [FrameCache<Option<Event>>; 2],
    /// Each after its line.
    items: Vec<(u64, Item)>,
    /// The frames of all samples, outermost first.
    stacks: Vec<Token>,
}

impl Samples {
    fn sample(&mut self, header: Option<Header>, frames: &[Frame]) -> Item {
        let Header { thread, time, period: digits, event, .. } = header.unwrap_or_default();
        let period = decimal::whole(digits);
        if period.is_none() && !digits.is_empty() {
            return Item::Warning("skipped a sample: its period overflows 64 bits, which is the limit");
        }
        let (start, mut real) = (self.key_ends.len(), None);
        for frame in frames.iter().rev() {
            let is_inlined = frame.is_inlined();
            let host = real.filter(|real: &&Frame| is_inlined && real.address == frame.address);
            frame.write_key(host, &mut self.keys);
            self.key_ends.push(self.keys.len());
            if !is_inlined {
                real = Some(frame);
            }
        }

        Item::Sample(Sample {
            heading: Heading::of(header),
            thread: self.threads.token(thread),
            event: self.events[usize::from(period.is_some())].token(event),
            time,
            period,
            frames: start..self.key_ends.len(),
        })
    }

    fn merge_sample(&mut self, line: u64, sample: &Sample, reader: &mut Reader) {
        let mut stack = StackId::ROOT;
        for &token in &self.stacks[sample.frames.clone()] {
            let frame = self.frames.resolve(token, |key| reader.builder.frame(site(&decode(key))));
            stack = reader.builder.push(stack, frame);
        }
        let thread = self.threads.resolve(sample.thread, |padded| {
            reader.builder.thread(&decode(padded).split_ascii_whitespace().collect::<Vec<_>>().join(" "))
        });
        let has_period = sample.period.is_some();
        let event =
            self.events[usize::from(has_period)].resolve(sample.event, |name| reader.event(name, has_period));
        reader.add(line, sample, event, thread, stack);
    }
}

impl Scanner for Samples {
    type Target<'a> = Reader<'a>;

    fn boundary(text: &[u8]) -> Option<usize> {
        boundary(text)
    }

    fn scan(&mut self, chunk: &Chunk) {
        self.stacks.clear();
        let mut records = Records::new(chunk.lines());
        while let Some((line, record)) = records.next() {
            let item = match record {
                Record::Sample(header) => self.sample(header, &records.frames),
                Record::Comment(text) => Item::Comment(decode(text).into_owned()),
                Record::Lost => Item::Warning(
                    "perf lost samples here, so costs are too low; record with a lower -F or a larger -m",
                ),
                Record::Unreadable => Item::Warning(
                    "skipped: expected a sample, `COMM TID TIME: PERIOD EVENT:`, or a frame of one, \
                     `ADDRESS SYMBOL (MODULE)`",
                ),
            };
            self.items.push((line, item));
        }
        let mut start = 0;
        let keys: Vec<&[u8]> =
            self.key_ends.drain(..).map(|end| &self.keys[std::mem::replace(&mut start, end)..end]).collect();
        self.frames.tokens(&keys, &mut self.stacks);
        self.keys.clear();
    }

    fn merge(&mut self, chunk: &Chunk, reader: &mut Reader) -> Result<()> {
        let mut items = std::mem::take(&mut self.items);
        if reader.is_cut(chunk.bytes())
            && let Some((_, last @ Item::Sample(_))) = items.last_mut()
        {
            *last = Item::Warning("skipped the last sample: the file is cut off inside it");
        }
        for (line, item) in items.drain(..) {
            match item {
                Item::Sample(sample) if sample.heading < reader.heading => {
                    reader
                        .builder
                        .warn(line, "skipped frames that have no `COMM TID TIME: PERIOD EVENT:` above them");
                }
                Item::Sample(sample) => self.merge_sample(line, &sample, reader),
                Item::Comment(text) => reader.fact(&text),
                Item::Warning(cause) => reader.builder.warn(line, cause),
            }
        }
        self.items = items;
        reader.builder.check()
    }
}
