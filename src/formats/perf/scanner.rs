//! Cuts a chunk of `perf script` into samples and looks their frames up, on any thread.

use std::ops::Range;

use super::frame::Frame;
use super::header::Header;
use super::records::{Record, Records, boundary};
use super::script::{Caches, Heading, Reader, add_fact};
use crate::formats::shared::frame_cache::Found;
use crate::input::{Chunk, Scanner};
use crate::model::WarningKind::{CutOff, Expected, Incomplete, LeftOut};
use crate::model::{Builder, FrameId, Limit, Result, WarningKind, offset_in};
use crate::text::decimal;
use crate::text::escape::decode;

/// Bounds the cache of whole lines, which follows addresses rather than functions: about 250,000 of them.
const MAX_LINE_ENTRIES: usize = 2_000_000;

const LOST: &str = "perf lost samples here, so costs are too low; record with a lower -F or a larger -m";
const UNREADABLE: &str =
    "a sample, `COMM TID TIME: PERIOD EVENT:`, or a frame of one, `ADDRESS SYMBOL (MODULE)`";
const OVERFLOW: &str = "skipped a sample: its period overflows 64 bits, which is the limit";

#[derive(Debug)]
pub struct Sample {
    heading: Heading,
    /// `thread`, `cpu` and `event` are byte ranges of the chunk. `thread` covers the command, its ids and the CPU.
    pub thread: Range<usize>,
    pub cpu: Range<usize>,
    pub event: Range<usize>,
    pub time: Option<i64>,
    pub period: Option<i64>,
    /// Its frames in [`Samples::stacks`].
    frames: Range<usize>,
}

#[derive(Debug)]
enum Item {
    Sample(Sample),
    Comment(String),
    Warning(WarningKind),
}

#[derive(Debug, Default)]
pub struct Samples {
    caches: Caches,
    /// An inlined frame has been seen. Its module is on another line, so whole lines cannot serve as cache keys.
    has_inlining: bool,
    /// [`Samples::scan_plain`] took the chunk, so `stacks` refers to its lines and not to `keys`.
    is_plain: bool,
    /// With their line numbers.
    items: Vec<(u64, Item)>,
    /// The frames of all samples, outermost first.
    stacks: Vec<Found<FrameId>>,
    /// The keys of the frames one after another, and where each ends.
    keys: Vec<u8>,
    key_ends: Vec<usize>,
}

impl Samples {
    /// Takes a chunk that holds only timed headers, each with a call chain in which nothing is inlined, as perf
    /// writes by default. The same few return addresses then make up most lines, and only new lines are parsed.
    /// Returns `None` for any other chunk.
    fn scan_plain(&mut self, chunk: &Chunk) -> Option<()> {
        if self.has_inlining || self.caches.lines.entries() >= MAX_LINE_ENTRIES {
            return None;
        }
        let mut frames = Vec::with_capacity(self.stacks.capacity());
        let mut lines = chunk.lines();
        while let Some((number, line)) = lines.find(|(_, line)| !line.is_empty()) {
            let header = Header::parse(line).filter(|it| it.time.is_some() && !it.period.is_empty())?;
            if matches!(line[0], b'\t' | b'#' | b'|') {
                return None;
            }
            let start = frames.len();
            frames.extend(lines.by_ref().map(|(_, line)| line).take_while(|line| !line.is_empty()));
            let chain = &mut frames[start..];
            if !(1..=Limit::DEPTH.max).contains(&chain.len()) || chain.iter().any(|line| line[0] != b'\t') {
                return None;
            }
            chain.reverse();
            self.items.push((number, item(chunk, Some(header), start..frames.len())));
        }
        self.caches.lines.find(chunk.bytes(), &frames, &mut self.stacks);
        for (line, _) in frames.iter().zip(&self.stacks).filter(|(_, found)| found.known().is_none()) {
            self.has_inlining |= Frame::parse(line)?.is_inlined();
        }
        (!self.has_inlining).then_some(())
    }

    fn scan_any(&mut self, chunk: &Chunk) {
        let mut records = Records::new(chunk.lines());
        while let Some((line, record)) = records.next() {
            let item = match record {
                Record::Sample(header) => self.sample(chunk, header, &records.frames),
                Record::Comment(text) => Item::Comment(decode(text).into_owned()),
                Record::Lost => Item::Warning(Incomplete(LOST.into())),
                Record::Unreadable => Item::Warning(Expected(UNREADABLE.into())),
            };
            self.items.push((line, item));
        }
        let mut start = 0;
        let keys: Vec<&[u8]> =
            self.key_ends.drain(..).map(|end| &self.keys[std::mem::replace(&mut start, end)..end]).collect();
        self.caches.keys.find(&self.keys, &keys, &mut self.stacks);
    }

    fn sample(&mut self, chunk: &Chunk, header: Option<Header>, frames: &[Frame]) -> Item {
        let start = self.key_ends.len();
        let mut outermost = None;
        for frame in frames.iter().rev() {
            let is_inlined = frame.is_inlined();
            let host = outermost.filter(|outer: &&Frame| is_inlined && outer.address == frame.address);
            let host = host.unwrap_or(frame);
            frame.write_key(is_inlined.then_some(host), &mut self.keys);
            self.key_ends.push(self.keys.len());
            outermost = Some(host);
        }
        item(chunk, header, start..self.key_ends.len())
    }
}

fn item(chunk: &Chunk, header: Option<Header>, frames: Range<usize>) -> Item {
    let Header { thread, cpu, time, period: digits, event, .. } = header.unwrap_or_default();
    let period = decimal::whole(digits);
    if period.is_none() && !digits.is_empty() {
        return Item::Warning(LeftOut(OVERFLOW.into()));
    }
    let [thread, cpu, event] = [thread, cpu, event].map(|part| {
        let start = if part.is_empty() { 0 } else { offset_in(chunk.bytes(), part) };
        start..start + part.len()
    });
    let thread = match (thread.is_empty(), cpu.is_empty()) {
        (_, true) => thread,
        (true, false) => cpu.clone(),
        (false, false) => thread.start..cpu.end,
    };
    Item::Sample(Sample { heading: Heading::of(header), thread, cpu, event, time, period, frames })
}

impl Scanner for Samples {
    type Target<'a> = (Reader, &'a mut Builder);

    fn boundary(text: &[u8]) -> Option<usize> {
        boundary(text)
    }

    fn scan(&mut self, chunk: &Chunk) {
        self.stacks.clear();
        self.is_plain = self.scan_plain(chunk).is_some();
        if !self.is_plain {
            self.items.clear();
            self.stacks.clear();
            self.keys.clear();
            self.scan_any(chunk);
        }
    }

    fn merge(&mut self, chunk: &Chunk, (reader, builder): &mut Self::Target<'_>) -> Result<()> {
        let mut items = std::mem::take(&mut self.items);
        if reader.is_cut(chunk.bytes())
            && let Some((_, last @ Item::Sample(_))) = items.last_mut()
        {
            *last = Item::Warning(CutOff("skipped the last sample: the file is cut off inside it".into()));
        }
        let paths = items.iter().map(|(_, item)| match item {
            Item::Sample(sample) => &self.stacks[sample.frames.clone()],
            _ => &[],
        });
        let starts = builder.find_starts(paths, Found::known);
        for ((line, item), (start, depth)) in items.drain(..).zip(starts) {
            match item {
                _ if let Some(command) = reader.command.as_ref().filter(|it| it.lines.contains(&line)) => {
                    add_fact(&command.comment, builder);
                }
                Item::Sample(sample) if sample.heading < reader.heading => {
                    let message = "skipped frames that have no `COMM TID TIME: PERIOD EVENT:` above them";
                    builder.warn(line, LeftOut(message.into()));
                }
                Item::Sample(sample) => {
                    let mut stack = start;
                    for &found in &self.stacks[sample.frames.start + depth..sample.frames.end] {
                        let mut of_key = |key: &[u8]| reader.hosts.frame(&decode(key), sample.time, builder);
                        let frame = match self.is_plain {
                            true => reader.caches.lines.resolve(chunk.bytes(), found, |line| {
                                self.keys.clear();
                                if let Some(frame) = Frame::parse(line) {
                                    frame.write_key(None, &mut self.keys);
                                }
                                of_key(&self.keys)
                            }),
                            false => reader.caches.keys.resolve(&self.keys, found, of_key),
                        };
                        stack = builder.push(stack, frame);
                    }
                    reader.add(line, &sample, chunk.bytes(), stack, builder);
                }
                Item::Comment(text) => add_fact(&text, builder),
                Item::Warning(kind) => builder.warn(line, kind),
            }
        }
        self.items = items;
        reader.end_chunk(&mut self.caches, builder)
    }
}
