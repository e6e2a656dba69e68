//! heaptrack's data file: every allocation and free of a run, which is replayed as it is read.
//!
//! Each line is a letter and fields in hexadecimal. Definitions come just before their first use:
//!
//! ```text
//! s 4 main        a string
//! i 401136 1 2    a code address, with its module and function
//! t 1 0           a stack: a code address and its caller's stack
//! a 20 1          a size and a stack
//! + 0             one allocation of that size at that stack
//! - 0             one free of it
//! c a             the clock, in milliseconds
//! ```

mod heap;
mod history;
mod reader;
mod tables;
#[cfg(test)]
mod tests;

use std::ops::Range;

use self::reader::Reader;
use crate::formats::{Confidence, Format, Options, Parser};
use crate::input::{Chunk, Input, Scanner, lines};
use crate::model::{Builder, Error, ErrorKind, Result, offset_in};
use crate::text::decimal::hexadecimal;
use crate::text::escape::decode;

pub const FORMAT: Format = Format {
    name: "heaptrack",
    producer: "heaptrack",
    cleanups: &[],
    detect: |head| Confidence::Signature.when(detect(head.bytes)),
    parse: Parser::Streamed(parse),
};

fn detect(head: &[u8]) -> bool {
    let mut lines = lines(head).map(<[u8]>::trim_ascii_end).filter(|line| !line.is_empty());
    let first = lines.next().unwrap_or_default();
    let second = lines.next().unwrap_or_default();
    // The tool's version is 0xMMmmpp.
    let version = first.strip_prefix(b"v ").and_then(|fields| numbers(fields).next()?);
    let is_record =
        matches!(second, [] | [b'A'..=b'Z' | b'a'..=b'z'] | [b'A'..=b'Z' | b'a'..=b'z', b' ', ..]);
    version.is_some_and(|version| (0x1_0000..0x100_0000).contains(&version)) && is_record || is_printed(head)
}

fn parse(input: &mut Input, _: &Options, builder: &mut Builder) -> Result<()> {
    if is_printed(input.head()) {
        let what = "a report of heaptrack_print, which keeps only the largest stacks, rounded";
        let advice = "open the heaptrack.*.zst or .gz file that it was made from";
        return Err(Error::new(ErrorKind::Unsupported(what.into(), advice.into())));
    }
    let (command_lines, command) = command(input.head()).unwrap_or_default();
    builder.fact("Command", &command);
    let mut target = (Reader::new(command_lines), builder);
    input.scan::<Lines>(&mut target)?;
    let (reader, builder) = target;
    reader.finish(builder)
}

/// The lines and the text of the `X` record. Arguments are written as they are, so it goes on up to the `I` record.
fn command(head: &[u8]) -> Option<(Range<u64>, String)> {
    let is_record = |line: &[u8], start: &[u8]| {
        line.strip_prefix(start).is_some_and(|it| numbers(it.trim_ascii_end()).flatten().count() == 2)
    };
    let mut top = (1..).zip(lines(head)).take_while(|(_, line)| !is_record(line, b"t "));
    let (first, start) = top.find_map(|(number, line)| Some((number, line.strip_prefix(b"X ")?)))?;
    let mut parts: Vec<&[u8]> = std::iter::once(start).chain(top.map(|(_, line)| line)).collect();
    parts.truncate(parts.iter().skip(1).position(|line| is_record(line, b"I ")).unwrap_or(0) + 1);
    Some((first..first + parts.len() as u64, decode(&parts.join(&b' ')).into_owned()))
}

fn is_printed(head: &[u8]) -> bool {
    let first = lines(head.trim_ascii_start()).next().unwrap_or_default().trim_ascii_end();
    first.starts_with(b"reading file \"") && first.ends_with(b"please wait, this might take some time...")
}

/// Each field of a line, or `None` for one that is no number.
fn numbers(fields: &[u8]) -> impl Iterator<Item = Option<u64>> {
    fields.split(|&byte| byte == b' ').filter(|field| !field.is_empty()).map(hexadecimal)
}

#[derive(Clone, Copy, Debug)]
enum Line {
    Allocate(u64),
    Free(u64),
    /// Any other record, by its start and end in the chunk.
    Other(usize, usize),
    /// A last line with no line feed, whose last number may have lost digits.
    Cut,
}

/// Decodes the allocations and frees, which are nearly all of a file.
#[derive(Debug, Default)]
struct Lines(Vec<Line>);

impl Scanner for Lines {
    type Target<'a> = (Reader, &'a mut Builder);

    fn scan(&mut self, chunk: &Chunk) {
        let text = chunk.bytes();
        self.0.extend(lines(text).map(|line| {
            let start = offset_in(text, line);
            let other = Line::Other(start, start + line.len());
            match line {
                _ if start + line.len() == text.len() && !line.starts_with(b"#") => Line::Cut,
                [b'+', b' ', digits @ ..] => hexadecimal(digits).map_or(other, Line::Allocate),
                [b'-', b' ', digits @ ..] => hexadecimal(digits).map_or(other, Line::Free),
                _ => other,
            }
        }));
    }

    fn merge(&mut self, chunk: &Chunk, (reader, builder): &mut Self::Target<'_>) -> Result<()> {
        reader.budget.earn(chunk.bytes().len());
        let first = chunk.lines().next().map_or(1, |(number, _)| number);
        for (number, line) in (first..).zip(self.0.drain(..)) {
            match line {
                _ if reader.command_lines.contains(&number) => {}
                Line::Allocate(pair) => reader.allocate(number, pair, builder)?,
                Line::Free(pair) => reader.free(number, pair, builder),
                Line::Other(start, end) => reader.record(number, &chunk.bytes()[start..end], builder)?,
                Line::Cut => reader.cut_line = Some(number),
            }
        }
        Ok(())
    }
}
