//! The records of bcc's tools and of DTrace, each of which ends in a value on a line of its own.
//!
//! ```text
//!     schedule                               depot
//!     --                                                 libc.so.6`read+0x1c
//!     main                                               depot`main+0x5c
//!     -                depot (31107)                       17
//!         17
//! ```

use itertools::Itertools;
use nom::combinator::eof;
use nom::sequence::terminated;

use super::add;
use crate::formats::shared::grammar::{cell, indentation, integer, matched};
use crate::formats::shared::units::MICROSECOND;
use crate::input::Pasted;
use crate::model::WarningKind::{CutOff, Incomplete};
use crate::model::{Builder, Error, Result, Unit};

const OFF_CPU: &str = "Tracing off-CPU time (us)";
/// How the lines start that the tools print around their records.
const NOTICES: [&str; 6] = ["Sampling at ", "Tracing ", "^C", "Detaching", "WARNING: ", "dtrace: "];
/// How far left of its frames DTrace prints a key that is a string.
const KEY_OUTDENT: usize = 12;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tracer {
    Bcc,
    /// With the indentation of its frames.
    DTrace(usize),
}

impl Tracer {
    /// Which tracer wrote a report. The first line above a value that only one of them would print decides.
    pub fn of(report: &Pasted) -> Option<Tracer> {
        let is_stackcount = report.text().contains(" functions for \"");
        let lines = report.lines().map(|(_, line)| line).filter(|line| !line.trim_ascii().is_empty());
        lines.tuple_windows().filter(|(_, below)| value(below).is_some()).find_map(|(line, _)| {
            let is_bcc =
                is_stackcount || line.trim_ascii_start().starts_with("- ") && process(line).is_some();
            if is_bcc {
                Some(Tracer::Bcc)
            } else {
                is_dtrace_frame(line).then(|| Tracer::DTrace(indentation(line)))
            }
        })
    }
}

fn value(line: &str) -> Option<i64> {
    matched(terminated(cell(integer), eof), line)
}

/// ``libc.so.6`read+0x1c``, which is not a word in Markdown's backticks.
fn is_dtrace_frame(line: &str) -> bool {
    let is_module = |module: &str| !module.is_empty() && !module.contains(' ');
    line.trim_ascii()
        .split_once('`')
        .is_some_and(|(module, name)| is_module(module) && !name.is_empty() && !name.contains('`'))
}

/// The command and the id in `-  depot (31107)`, or in stackcount's `depot [31107]`.
fn process(line: &str) -> Option<(&str, &str)> {
    let line = line.trim_ascii();
    let (command, id) = match line.strip_prefix("- ") {
        Some(rest) => rest.strip_suffix(')')?.rsplit_once('(')?,
        None => line.strip_suffix(']')?.rsplit_once(" [")?,
    };
    value(id).map(|_| (command.trim_ascii(), id))
}

fn is_notice(line: &str) -> bool {
    NOTICES.iter().any(|notice| line.trim_ascii_start().starts_with(notice))
}

pub fn parse(report: &Pasted, tracer: Tracer, builder: &mut Builder) -> Result<()> {
    let (metric, factor) = if report.text().contains(OFF_CPU) {
        (builder.metric("off-cpu", Unit::Nanoseconds), MICROSECOND)
    } else {
        (builder.metric("samples", Unit::Count), 1)
    };
    let mut above = Vec::new();
    let mut last_value = 0;
    for (number, line) in report.lines() {
        if line.contains("stack traces") && is_notice(line) || line.contains(" drops on CPU") {
            builder.warn(number, Incomplete(format!("the tracer lost samples: {}", line.trim()).into()));
        }
        let Some(value) = value(line) else {
            above.push(line);
            continue;
        };
        let record = match tracer {
            Tracer::Bcc => bcc_record(&above),
            Tracer::DTrace(indent) => (indentation(line) >= indent).then(|| dtrace_record(&above, indent)),
        };
        if let Some((frames, thread)) = record {
            let cost = value.checked_mul(factor).ok_or_else(|| Error::overflow(number, "the value"))?;
            add(&frames, &thread, metric, cost, builder)?;
            last_value = number;
        }
        above.clear();
    }
    let is_frame = |line: &&str| {
        !is_notice(line) && (is_dtrace_frame(line) || tracer == Tracer::Bcc && line.starts_with("    "))
    };
    if above.iter().find(|line| !line.trim_ascii().is_empty()).is_some_and(is_frame) {
        let message = "the stack after this line has no value, so it is cut off and was not counted";
        builder.warn(last_value, CutOff(message.into()));
    }
    Ok(())
}

/// The frames and the thread at the end of the lines above a value.
fn bcc_record<'a>(above: &[&'a str]) -> Option<(Vec<&'a str>, String)> {
    let mut lines = above.iter().copied().rev().skip_while(|line| line.trim_ascii().is_empty()).peekable();
    let process = lines.next_if(|line| process(line).is_some()).and_then(process);
    let lines = lines.take_while(|line| !line.trim_ascii().is_empty() && !is_notice(line));
    let mut frames = lines.filter(|line| line.trim_ascii() != "--").collect_vec();
    // A sentence may stand directly above the first record.
    let indent = frames.first().map_or(0, |outermost| indentation(outermost));
    frames.truncate(frames.iter().take_while(|line| indentation(line) >= indent).count());
    frames.reverse();
    let thread = process.map(|(command, id)| format!("{command} ({id})"));
    (thread.is_some() || !frames.is_empty()).then(|| (frames, thread.unwrap_or_default()))
}

/// The same for DTrace. A blank line does not end a record, since one stands between the kernel's stack and the user's.
fn dtrace_record<'a>(above: &[&'a str], indent: usize) -> (Vec<&'a str>, String) {
    let is_frame = |line: &&str| match indent {
        0 => is_dtrace_frame(line) || line.starts_with("0x"),
        _ => indentation(line) == indent,
    };
    let mut lines = above.iter().copied().rev().filter(|line| !line.trim_ascii().is_empty());
    let mut frames = lines.take_while_ref(is_frame).collect_vec();
    frames.reverse();
    let is_key = |line: &&str| indentation(line) + KEY_OUTDENT == indent && !line.contains(" :");
    (frames, lines.next().filter(is_key).map_or("", str::trim_ascii).to_owned())
}
