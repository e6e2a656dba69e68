//! Cuts a chunk of `perf script` into samples and numbers their frames, on any thread.

use std::ops::Range;

use super::frame::{Frame, site};
use super::header::Header;
use super::records::{Record, Records, boundary};
use super::script::{Event, Heading, Reader};
use crate::formats::shared::frame_cache::{FrameCache, Token};
use crate::formats::shared::known_lines::KnownLines;
use crate::input::{Chunk, Scanner};
use crate::model::{FrameId, MAX_DEPTH, Result, StackId, ThreadId};
use crate::text::decimal;
use crate::text::escape::decode;

#[derive(Debug)]
pub struct Sample {
    heading: Heading,
    thread: Token,
    event: Token,
    pub time: Option<i64>,
    pub period: Option<i64>,
    /// Its frames in [`Samples::stacks`].
    frames: Range<usize>,
}

#[derive(Debug)]
enum Item {
    Sample(Sample),
    Comment(String),
    Warning(&'static str),
}

/// A frame of a sample.
#[derive(Clone, Copy, Debug)]
enum Step {
    Known(FrameId),
    /// By its position in [`Samples::new_lines`].
    Line(u32),
    Key(Token),
}

#[derive(Debug, Default)]
pub struct Samples {
    /// As of the last merge.
    known: KnownLines<FrameId>,
    /// A chunk has had an inlined frame, whose line means nothing on its own.
    has_inlining: bool,
    frames: FrameCache<FrameId>,
    threads: FrameCache<ThreadId>,
    /// For samples without a period, and for those with one.
    events: [FrameCache<Option<Event>>; 2],
    /// Each after its line.
    items: Vec<(u64, Item)>,
    /// The frames of all samples, outermost first.
    stacks: Vec<Step>,
    /// Where each line of a plain chunk is that is not known.
    new_lines: Vec<Range<usize>>,
    /// The keys of any other chunk's frames one after another, and where each ends.
    keys: Vec<u8>,
    key_ends: Vec<usize>,
}

impl Samples {
    /// Takes a chunk that holds only timed headers, each with a call chain in which nothing is inlined, as perf
    /// writes by default. Only lines that are not known are parsed. Returns `None` for any other chunk.
    fn scan_plain(&mut self, chunk: &Chunk) -> Option<()> {
        (!self.has_inlining && !self.known.is_full()).then_some(())?;
        let (mut frames, mut lines) = (Vec::with_capacity(self.stacks.capacity()), chunk.lines());
        while let Some((number, line)) = lines.find(|(_, line)| !line.is_empty()) {
            let is_sample = |header: &Header| header.time.is_some() && !header.period.is_empty();
            let header = Header::parse(line)
                .filter(|header| is_sample(header) && !matches!(line[0], b'\t' | b'#' | b'|'))?;
            let start = frames.len();
            frames.extend(lines.by_ref().map(|(_, line)| line).take_while(|line| !line.is_empty()));
            let chain = &mut frames[start..];
            ((1..=MAX_DEPTH).contains(&chain.len()) && chain.iter().all(|line| line[0] == b'\t'))
                .then_some(())?;
            chain.reverse();
            let item = self.item(Some(header), start..frames.len());
            self.items.push((number, item));
        }
        self.known.find(&frames, |line, known| {
            self.stacks.push(known.map_or(Step::Line(self.new_lines.len() as u32), Step::Known));
            if known.is_none() {
                let start = line.as_ptr().addr() - chunk.bytes().as_ptr().addr();
                self.new_lines.push(start..start + line.len());
            }
        });
        self.new_lines.iter().try_for_each(|line| {
            self.has_inlining = Frame::parse(&chunk.bytes()[line.clone()])?.is_inlined();
            (!self.has_inlining).then_some(())
        })
    }

    fn scan_any(&mut self, chunk: &Chunk) {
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
        let (mut start, mut tokens) = (0, Vec::with_capacity(self.key_ends.len()));
        let keys: Vec<&[u8]> =
            self.key_ends.drain(..).map(|end| &self.keys[std::mem::replace(&mut start, end)..end]).collect();
        self.frames.tokens(&keys, &mut tokens);
        self.stacks.extend(tokens.into_iter().map(Step::Key));
    }

    fn clear(&mut self) {
        self.items.clear();
        self.stacks.clear();
        self.new_lines.clear();
        self.keys.clear();
    }

    fn sample(&mut self, header: Option<Header>, frames: &[Frame]) -> Item {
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

        self.item(header, start..self.key_ends.len())
    }

    fn item(&mut self, header: Option<Header>, frames: Range<usize>) -> Item {
        let Header { thread, time, period: digits, event, .. } = header.unwrap_or_default();
        let period = decimal::whole(digits);
        if period.is_none() && !digits.is_empty() {
            return Item::Warning("skipped a sample: its period overflows 64 bits, which is the limit");
        }
        Item::Sample(Sample {
            heading: Heading::of(header),
            thread: self.threads.token(thread),
            event: self.events[usize::from(period.is_some())].token(event),
            time,
            period,
            frames,
        })
    }

    #[inline]
    fn frame(&mut self, step: Step, chunk: &Chunk, reader: &mut Reader) -> FrameId {
        let mut of_key = |key: &[u8]| reader.builder.frame(site(&decode(key)));
        match step {
            Step::Known(frame) => frame,
            Step::Key(token) => self.frames.resolve(token, of_key),
            Step::Line(at) => {
                let line = &chunk.bytes()[self.new_lines[at as usize].clone()];
                reader.known.get_or_add(line, || {
                    self.keys.clear();
                    Frame::parse(line).inspect(|frame| frame.write_key(None, &mut self.keys));
                    of_key(&self.keys)
                })
            }
        }
    }

    /// `stack` holds the first `depth` frames of the sample.
    fn merge_sample(
        &mut self,
        line: u64,
        sample: &Sample,
        (mut stack, depth): (StackId, usize),
        chunk: &Chunk,
        reader: &mut Reader,
    ) {
        for at in sample.frames.clone().skip(depth) {
            let frame = self.frame(self.stacks[at], chunk, reader);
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
        self.clear();
        if self.scan_plain(chunk).is_none() {
            self.clear();
            self.scan_any(chunk);
        }
    }

    fn merge(&mut self, chunk: &Chunk, reader: &mut Reader) -> Result<()> {
        let mut items = std::mem::take(&mut self.items);
        if reader.is_cut(chunk.bytes())
            && let Some((_, last @ Item::Sample(_))) = items.last_mut()
        {
            *last = Item::Warning("skipped the last sample: the file is cut off inside it");
        }
        let paths = items.iter().map(|(_, item)| match item {
            Item::Sample(sample) => &self.stacks[sample.frames.clone()],
            _ => &[],
        });
        let starts = reader
            .builder
            .find_starts(paths, |step| if let Step::Known(frame) = step { Some(frame) } else { None });
        for ((line, item), start) in items.drain(..).zip(starts) {
            match item {
                Item::Sample(sample) if sample.heading < reader.heading => {
                    reader
                        .builder
                        .warn(line, "skipped frames that have no `COMM TID TIME: PERIOD EVENT:` above them");
                }
                Item::Sample(sample) => self.merge_sample(line, &sample, start, chunk, reader),
                Item::Comment(text) => reader.fact(&text),
                Item::Warning(cause) => reader.builder.warn(line, cause),
            }
        }
        self.items = items;
        reader.known.share_with(&mut self.known);
        reader.builder.check()
    }
}
