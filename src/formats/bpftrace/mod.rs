//! The stacks that tracers print with a value: bpftrace's maps, and the output of bcc's tools and of DTrace.
//! Frames come innermost first.

mod maps;
mod records;
#[cfg(test)]
mod tests;

use nom::bytes::complete::take_while1;
use nom::character::complete::char;
use nom::combinator::rest;

use crate::formats::shared::grammar::matched;
use crate::formats::shared::printed::{lost_line_breaks, symbol_or_address};
use crate::formats::{Confidence, Format, Parser};
use crate::input::{Cleanup, Pasted};
use crate::model::ErrorKind::Expected;
use crate::model::{Builder, Error, FrameInfo, Kind, MetricId, Result, StackId};

/// No shorter word is taken for the address before a name.
const MIN_ADDRESS_DIGITS: usize = 6;

pub const FORMAT: Format = Format {
    name: "bpftrace",
    producer: "bpftrace",
    cleanups: Cleanup::SURROUNDINGS,
    detect: |head| Confidence::Structure.when(maps::is_in_perf_mode(head.bytes)).max(detect(head.report)),
    parse: Parser::Printed(parse),
};

fn detect(report: &Pasted) -> Confidence {
    let has_stacks = maps::detect(report) || records::Tracer::of(report).is_some();
    if has_stacks { Confidence::Table } else { Confidence::Row.when(joined_line(report).is_some()) }
}

fn parse(report: &Pasted, builder: &mut Builder) -> Result<()> {
    if maps::detect(report) {
        maps::parse(report, builder)
    } else if let Some(tracer) = records::Tracer::of(report) {
        records::parse(report, tracer, builder)
    } else if let Some(line) = joined_line(report) {
        Err(lost_line_breaks(line, "this list of stacks"))
    } else {
        Err(Error::new(Expected("stacks of bpftrace, bcc or DTrace, each with a value after it".into())))
    }
}

/// The first line that holds whole stacks, because the line breaks were lost.
fn joined_line(report: &Pasted) -> Option<u64> {
    let has_map = |line: &str| {
        line.contains("]: ") && line.matches('+').nth(1).is_some() && maps::opening(line).is_some()
    };
    let has_title = |line: &str| {
        ["Attaching ", "Sampling at ", "Tracing off-CPU", "dtrace: "]
            .iter()
            .any(|title| line.starts_with(title))
            && ["]: ", "`", " - "].iter().any(|mark| line.matches(mark).nth(1).is_some())
    };
    report.lines().find(|(_, line)| has_map(line) || has_title(line)).map(|(number, _)| number)
}

/// Reads `weigh+12`, ``libc.so.6`read+0x1c`` or `55daf38c124b weigh+12 (/srv/depot)`.
fn frame_info(line: &str) -> FrameInfo<'_> {
    let line = line.trim_ascii();
    let addressed = matched((take_while1(|c: char| c.is_ascii_hexdigit()), char(' '), rest), line);
    let (symbol, module) = match addressed.filter(|(address, ..)| address.len() >= MIN_ADDRESS_DIGITS) {
        Some((.., rest)) => {
            let placed = rest.strip_suffix(')').and_then(|rest| rest.rsplit_once(" ("));
            placed.filter(|(_, module)| module.starts_with(['/', '['])).unwrap_or((rest, ""))
        }
        None => line.split_once('`').map_or((line, ""), |(module, symbol)| (symbol, module)),
    };
    let is_offset = |text: &str| match text.strip_prefix("0x") {
        Some(digits) => !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_hexdigit()),
        None => !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit()),
    };
    let name =
        symbol.rsplit_once('+').filter(|(_, offset)| is_offset(offset)).map_or(symbol, |(name, _)| name);
    let name = name.trim_ascii();
    let info = if name.starts_with("[Missed ") {
        FrameInfo::of_kind(name, Kind::Unknown)
    } else {
        symbol_or_address(name)
    };
    FrameInfo { module: if module == "[unknown]" { "" } else { module }, ..info }
}

/// Adds a stack, given as its lines. `thread` may be empty.
fn add(frames: &[&str], thread: &str, metric: MetricId, value: i64, builder: &mut Builder) -> Result<()> {
    let stack = frames.iter().rev().fold(StackId::ROOT, |stack, line| {
        let frame = builder.frame(frame_info(line));
        builder.push(stack, frame)
    });
    let thread = builder.thread(thread);
    let row = builder.sample(stack, thread, None);
    builder.add(row, metric, value);
    builder.check()
}
