//! Linux perf: the text of `perf script`, and perf.data. In the text, frames come innermost first.
//!
//! ```text
//! orders 22614 [003] 1.000000:    2004008 cpu-clock:
//!             11c1 checksum+0x48 (/srv/orders)
//!             1276 main+0x1f (/srv/orders)
//! ```

mod command;
mod data;
mod frame;
mod header;
mod records;
pub mod report;
mod scanner;
mod script;
#[cfg(test)]
mod tests;
mod uninlined;

use self::command::LongCommand;
pub use self::data::{PipeCutter, detect as is_perf_data, main_file};
use self::frame::{ADDRESS_WIDTH, Frame};
use self::header::Header;
pub use self::records::boundary;
use self::records::{Record, Records};
use crate::formats::{Confidence, Format, Options, Parser};
use crate::input::{Cleanup, Input, after_last_line, is_one_line, lines};
use crate::model::{Builder, Error, ErrorKind, Result, Unit};

/// How many records decide whether a text is perf's.
const DETECTION_RECORDS: usize = 200;

/// What `perf record --off-cpu` samples. The period is how long a thread slept, and a time is that of its waking.
const OFF_CPU_EVENT: &str = "offcpu-time";

pub const FORMAT: Format = Format {
    name: "perf-script",
    producer: "perf",
    cleanups: &[Cleanup::CarriageReturns, Cleanup::Quotation],
    detect: |head| Confidence::Records.when(detect(head.bytes)),
    parse: Parser::Streamed(parse),
};

/// The text has no signature: most of its first records must be samples that nothing else would print.
fn detect(head: &[u8]) -> bool {
    if data::detect(head) {
        return true;
    }
    let mut records = first_records(head);
    let mut samples = 0;
    let mut others = 0;
    while samples + others < DETECTION_RECORDS
        && let Some((_, record)) = records.next()
    {
        match record {
            Record::Sample(header) if is_unmistakable(header, &records.frames) => samples += 1,
            Record::Sample(Some(Header { time: Some(_), .. })) | Record::Comment(_) | Record::Lost => {}
            Record::Sample(_) | Record::Unreadable => others += 1,
        }
    }
    samples > 0 && samples >= others
}

fn parse(input: &mut Input, options: &Options, builder: &mut Builder) -> Result<()> {
    builder.set_deeper_stacks(
        "Build with -fno-omit-frame-pointer, or record with `perf record --call-graph dwarf,32768`.",
    );
    builder.set_with_lines(
        "Open the perf.data where its binaries are, or print it with `perf script -F +srcline`.",
    );
    if data::detect(input.head()) {
        data::read(input, options, builder)
    } else if options.format.is_none() && is_joined_samples(input.head()) {
        let message =
            "it looks like the output of `perf script` that lost its line breaks; open the original";
        Err(Error::new(ErrorKind::LostLineBreaks(message.into())))
    } else if script::read(input, None, builder)? == 0 {
        let message =
            "it holds no whole sample of `perf script`: a line `COMM TID TIME: PERIOD EVENT:` and its frames";
        Err(Error::new(ErrorKind::NoSamples(message.into())))
    } else {
        Ok(())
    }
}

/// What the periods of an event count.
fn unit_of(event: &str) -> Unit {
    let is_clock = matches!(event.split([':', '/']).next(), Some("cpu-clock" | "task-clock" | OFF_CPU_EVENT));
    if is_clock { Unit::Nanoseconds } else { Unit::Count }
}

/// Whether one line names several modules, as `(/lib/libc.so)`, and so would pass for a single sample.
fn is_joined_samples(head: &[u8]) -> bool {
    let is_module = |word: &&[u8]| word.starts_with(b"(/") || word.starts_with(b"([");
    is_one_line(head) && head.split(|&byte| byte == b' ').filter(is_module).nth(1).is_some()
}

/// The records at the start of an input, whose last line may be cut.
fn first_records(head: &[u8]) -> Records<'_, impl Iterator<Item = (u64, &[u8])>> {
    let is_whole = head.ends_with(b")");
    let whole = &head[..after_last_line(head).filter(|_| !is_whole).unwrap_or(head.len())];
    let command = LongCommand::find(whole);
    let lines = (1..).zip(lines(whole).map(|line| line.strip_suffix(b"\r").unwrap_or(line)));
    Records::new(
        lines.filter(move |(number, _)| command.as_ref().is_none_or(|it| !it.lines.contains(number))),
    )
}

/// Whether a sample has a frame or a header of a form that a log or a table would not have.
fn is_unmistakable(header: Option<Header>, frames: &[Frame]) -> bool {
    let is_frame = |frame: &Frame| {
        let is_padded = frame.address.len() > ADDRESS_WIDTH;
        let address = frame.address.trim_ascii_start();
        let is_no_count = address.len() >= 12 && address.iter().any(u8::is_ascii_lowercase);
        let is_in_chain = frame.address.starts_with(b"\t") && frame.address.len() == 1 + ADDRESS_WIDTH;
        frame.has_module() && (header.is_some() || is_padded) || is_in_chain || is_padded && is_no_count
    };
    let is_event = |header: Header| {
        let says_more = !header.period.is_empty() || header.event.contains(&b':') || !frames.is_empty();
        // A line of a log has its message after the colon.
        let ends_there = header.rest.trim_ascii().is_empty();
        header.time.is_some() && header.has_id() && !header.event.is_empty() && (says_more || ends_there)
    };
    frames.iter().any(is_frame) || header.is_some_and(is_event)
}
