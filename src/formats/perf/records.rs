//! Groups lines into samples.

use std::iter::Peekable;

use itertools::Itertools;
use memchr::{memmem, memrchr_iter};

use super::frame::{Frame, is_source};
use super::header::{Header, TRAILING_COLUMNS};
use crate::model::Limit;

/// What one or more lines are.
#[derive(Clone, Copy, Debug)]
pub enum Record<'a> {
    /// Its frames are in [`Records::frames`]. Under `-F ip,sym` it has no header.
    Sample(Option<Header<'a>>),
    /// The text after a `#`.
    Comment(&'a [u8]),
    /// A `PERF_RECORD_LOST` of `--show-lost-events`.
    Lost,
    Unreadable,
}

/// Iterates over the records of numbered lines, as `(number of the first line, record)`.
pub struct Records<'a, L: Iterator<Item = (u64, &'a [u8])>> {
    lines: Peekable<L>,
    /// The frames of the last sample, innermost first.
    pub frames: Vec<Frame<'a>>,
}

impl<'a, L: Iterator<Item = (u64, &'a [u8])>> Records<'a, L> {
    pub fn new(lines: L) -> Self {
        Records { lines: lines.peekable(), frames: Vec::new() }
    }

    fn record(&mut self, line: &'a [u8]) -> Option<Record<'a>> {
        if let Some(comment) = line.strip_prefix(b"#").filter(|_| Header::timed(line).is_none()) {
            return Some(Record::Comment(comment));
        } else if let Some(frame) = Frame::parse(line).filter(|_| line.starts_with(b"\t")) {
            self.frames.push(frame);
            self.call_chain();
            return Some(Record::Sample(None));
        } else if line.trim_ascii_start().is_empty() || is_annotation(line) {
            return None;
        }
        let header = Header::parse(line);
        let is_sample = header.is_some_and(|header| !header.period.is_empty());
        if !is_sample && let Some(at) = memmem::find(line, b"PERF_RECORD_") {
            return line[at..].starts_with(b"PERF_RECORD_LOST").then_some(Record::Lost);
        }
        let starts_chain = self.lines.peek().is_some_and(|(_, next)| next.starts_with(b"\t"));
        let Some(header) = header.or_else(|| starts_chain.then(|| Header::bare(line))) else {
            return Some(Record::Unreadable);
        };
        match header.frame().filter(|_| !starts_chain) {
            Some(frame) => {
                let is_location = |line: &[u8]| is_source(line) && Header::parse(line).is_none();
                let source =
                    self.lines.next_if(|(_, line)| is_location(line)).map_or(&[][..], |(_, line)| line);
                self.frames.push(Frame { source, ..frame });
            }
            None => self.call_chain(),
        }
        Some(Record::Sample(Some(header)))
    }

    /// Reads frames up to the first line that is not one.
    fn call_chain(&mut self) {
        while let Some(&(_, line)) = self.lines.peek() {
            let is_indented = line.starts_with(b"\t");
            if !is_indented && Header::parse(line).is_some_and(|header| !is_only_a_frame(&header)) {
                break;
            }
            let frame = Frame::parse(line);
            let depth = self.frames.len();
            match (frame, self.frames.last_mut()) {
                (_, Some(last)) if is_source(line) && !frame.is_some_and(|frame| is_like(&frame, last)) => {
                    last.source = line.trim_ascii_end();
                }
                // Stop at the limit: this many frames already make the builder reject the stack.
                (Some(_), _) if depth > Limit::DEPTH.max => {}
                (Some(frame), _) => self.frames.push(frame),
                (None, _) => break,
            }
            self.lines.next();
        }
    }
}

impl<'a, L: Iterator<Item = (u64, &'a [u8])>> Iterator for Records<'a, L> {
    type Item = (u64, Record<'a>);

    fn next(&mut self) -> Option<Self::Item> {
        self.frames.clear();
        loop {
            let (number, line) = self.lines.next()?;
            if let Some(record) = self.record(line) {
                return Some((number, record));
            }
        }
    }
}

/// The length of the whole records at the start of `text`: up to its last blank line, else its last header.
pub fn boundary(text: &[u8]) -> Option<usize> {
    if let Some(blank) = memmem::rfind(text, b"\n\n") {
        return Some(blank + 2);
    }
    memrchr_iter(b'\n', text).tuple_windows().find_map(|(end, previous)| {
        let line = &text[previous + 1..end];
        let starts_sample = |header: Header| !is_only_a_frame(&header) || is_flat_frame(line);
        (!line.starts_with(b"\t") && Header::parse(line).is_some_and(starts_sample)).then_some(previous + 1)
    })
}

/// The source code, instruction bytes or registers that `-F` can add below a sample.
fn is_annotation(line: &[u8]) -> bool {
    let is_code = matches!(line, [b'|', b'0'..=b'9', ..]) && Header::timed(line).is_none();
    is_code || TRAILING_COLUMNS.iter().any(|column| line.starts_with(column))
}

/// A frame whose tab has become spaces reads as a header with no columns.
fn is_only_a_frame(header: &Header) -> bool {
    *header == Header { rest: header.rest, ..Header::default() }
}

/// A sample with neither header nor call chain has one space where a frame of a chain has its tab.
fn is_flat_frame(line: &[u8]) -> bool {
    Frame::parse(line).is_some_and(|frame| frame.address.len() == 1 + super::frame::ADDRESS_WIDTH)
}

/// Tells a frame that is indented like a source line from a source file with a name such as `a b.c`.
fn is_like(frame: &Frame, previous: &Frame) -> bool {
    frame.has_module() || !previous.address.starts_with(b"\t")
}
