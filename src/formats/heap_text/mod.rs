//! The heap dumps of gperftools and of jemalloc. Return addresses come innermost first, and a memory map follows.
//!
//! ```text
//! heap profile:    101:  5000000 [   151:  6000000] @ heapprofile      gperftools; `@ heap_v2/RATE` if sampled
//!    100:  4000000 [   100:  4000000] @ 0x55a9c0a3b161 0x55a9c0a3b17e
//!
//! heap_v2/131072                                                       jemalloc
//! @ 0x7f194d2a2630 0x55a9c0a3b161 0x55a9c0a3b17e
//!   t*: 29: 1187840 [29: 1187840]
//!   t0: 29: 1187840 [29: 1187840]
//! ```

mod maps;
#[cfg(test)]
mod tests;

use itertools::Itertools;
use nom::Parser as _;
use nom::branch::alt;
use nom::bytes::complete::tag;
use nom::character::complete::{char, digit1};
use nom::combinator::{eof, opt};
use nom::multi::many0;
use nom::sequence::{delimited, preceded};

use self::maps::{Frames, Mapping, hexadecimal};
use crate::binaries::Search;
use crate::formats::shared::grammar::{Parsed, cell, integer, matched};
use crate::formats::shared::heap_sampling::{self, Counts, counts};
use crate::formats::shared::printed::{lost_line_breaks, warn_of_another_report};
use crate::formats::{Confidence, Format, Options, Parser};
use crate::input::{Cleanup, Input, lines};
use crate::model::WarningKind::Expected;
use crate::model::{Builder, Error, ErrorKind, Result};
use crate::text::escape::decode;

pub const FORMAT: Format = Format {
    name: "heap-text",
    producer: "gperftools and jemalloc",
    cleanups: Cleanup::MARGINS,
    detect: |head| Confidence::Records.when(detect(head.bytes)),
    parse: Parser::Streamed(parse),
};

fn detect(head: &[u8]) -> bool {
    let is_header = |line: &[u8]| {
        line.trim_ascii_start().starts_with(b"heap")
            && str::from_utf8(line).is_ok_and(|line| header(line.trim_ascii()).is_ok())
    };
    memchr::memmem::find(head, b"heap").is_some() && lines(head).any(is_header)
}

#[derive(Clone, Copy)]
struct Header {
    /// The sum of the records. jemalloc states none.
    counts: Option<Counts>,
    /// The mean bytes between samples, or 0 if all were recorded.
    rate: i64,
}

fn header(line: &str) -> Parsed<'_, Header> {
    let rate = || cell(preceded(tag("heap_v2/"), integer));
    let unsampled =
        cell(alt((tag("heapprofile"), tag("growthz"), tag("growth"), tag("fragmentationz")))).map(|_| 0);
    let gperftools = (cell(tag("heap profile:")), counts, cell(char('@')), alt((rate(), unsampled)));
    alt((
        gperftools.map(|(_, counts, _, rate)| Header { counts: Some(counts), rate }),
        rate().map(|rate| Header { counts: None, rate }),
    ))
    .parse(line)
}

fn addresses(text: &str) -> Parsed<'_, Vec<u64>> {
    delimited(cell(char('@')), many0(cell(preceded(tag("0x"), hexadecimal))), eof).parse(text)
}

#[derive(Default)]
struct Dump {
    header: Option<Header>,
    records: Vec<(Counts, Vec<u64>)>,
    addresses: usize,
    /// jemalloc's latest stack, until its counts come.
    stack: Option<Vec<u64>>,
    /// `Some` once the records have ended.
    mappings: Option<Vec<Mapping>>,
    /// Another dump has started, so the rest is not read.
    is_over: bool,
}

impl Dump {
    fn read(&mut self, number: u64, line: &str, builder: &mut Builder) -> Result<()> {
        let line = line.trim_ascii();
        if let Ok((rest, header)) = header(line) {
            if !rest.is_empty() {
                return Err(lost_line_breaks(number, "this heap dump"));
            } else if self.header.is_none() {
                self.header = Some(header);
            } else if !self.is_over {
                warn_of_another_report(builder, number);
                self.is_over = true;
            }
        } else if self.header.is_none() || self.is_over || line.is_empty() {
            return Ok(());
        } else if let Some(mappings) = &mut self.mappings {
            mappings.extend(Mapping::parse(line));
        } else if line == "MAPPED_LIBRARIES:" {
            self.mappings = Some(Vec::new());
        } else if self.read_record(line).is_none() {
            self.stack = None;
            builder.warn(number, Expected("`OBJECTS: BYTES [OBJECTS: BYTES]`, or `@` and addresses".into()));
        }
        let mappings = self.mappings.as_ref().map_or(0, Vec::len);
        builder.check_beside(self.records.len() + self.addresses + mappings)
    }

    fn read_record(&mut self, line: &str) -> Option<()> {
        let thread = delimited(char('t'), alt((tag("*"), digit1)), char(':'));
        let record = match matched((opt(thread), counts), line) {
            // The first `t*:` has no stack, and `t0:` repeats a part of `t*:`.
            Some((Some("*"), counts)) => self.stack.take().map(|stack| (counts, stack)),
            Some((Some(_), _)) => None,
            Some((None, _)) => Some(matched((counts, addresses), line)?),
            None => {
                self.stack = Some(matched(addresses, line)?);
                None
            }
        };
        self.addresses += record.as_ref().map_or(0, |(_, stack)| stack.len());
        self.records.extend(record);
        Some(())
    }
}

fn parse(input: &mut Input, options: &Options, builder: &mut Builder) -> Result<()> {
    let search = Search::new(&options.binaries, input.path(), input.progress())?;
    let mut dump = Dump::default();
    input.for_each_line(|number, line| dump.read(number, &decode(line), builder))?;
    let Dump { header: Some(Header { counts, rate }), records, mappings, .. } = dump else {
        let message = "`heap profile:` or `heap_v2/` at the start of a line";
        return Err(Error::new(ErrorKind::Expected(message.into())));
    };
    if records.is_empty() {
        let message = "the heap dump has no stacks: nothing was sampled";
        return Err(Error::new(ErrorKind::NoSamples(message.into())));
    }
    // Without `prof_accum`, jemalloc prints zeros for what was ever allocated.
    let has_history = records.iter().any(|(counts, _)| counts[3] != 0);
    let metrics = heap_sampling::metrics(has_history, builder);
    builder.set_has_allocator_frames();
    heap_sampling::note_rate(rate, builder);
    let mut frames = Frames::new(mappings.unwrap_or_default(), &search);
    for (sampled, addresses) in &records {
        let inside = addresses.iter().take_while(|&&address| frames.is_in_allocator(address)).count();
        let callers =
            addresses[inside..].iter().rev().map(|&address| frames.frame(address, builder)).collect_vec();
        let stack = builder.stack(callers);
        for (metric, cost) in metrics.iter().copied().zip(heap_sampling::unsampled(*sampled, rate)) {
            builder.cost(stack, metric, cost);
        }
        builder.check()?;
    }
    if let Some(counts) = counts {
        heap_sampling::check_sum(counts, records.iter().map(|&(counts, _)| counts), builder);
    }
    frames.name_all(&search, builder)
}
