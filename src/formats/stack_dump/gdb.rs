//! The backtraces of gdb, which pstack prints too, and of eu-stack.
//!
//! ```text
//! Thread 2 (Thread 0x7fbf3b69e6c0 (LWP 18266) "depot"):
//! #0  0x0000556c640fb316 in idle (unused=0x0) at depot.c:16
//! #1  0x00007f47996d44a3 in ?? () from /lib/libstdc++.so.6
//!
//! TID 18266:
//! #0  0x0000556c640fb316 idle - /srv/depot/depot
//! ```

use nom::Parser;
use nom::bytes::complete::{tag, take_while1};
use nom::character::complete::{char, digit1, hex_digit1};
use nom::combinator::{eof, opt, recognize, rest};
use nom::sequence::{delimited, preceded, terminated};

use super::thread::{Dialect, Heading, Line, Thread};
use crate::formats::shared::grammar::{Parsed, cell, integer, location, location_without_column, matched};
use crate::formats::shared::printed::symbol_or_address;
use crate::model::{FileRole, FrameInfo};

pub const GDB: Dialect = Dialect::new(gdb_heading, gdb_line, ["Thread ", "): #0 "]);
pub const EU_STACK: Dialect = Dialect::new(eu_heading, eu_line, ["TID ", ": #0 "]);
/// `bt` for one thread. gdb also prints a `#0` of its own when it opens a core file.
pub const LONE: Dialect = Dialect {
    is_repeat: true,
    heading_is_frame: true,
    ..Dialect::new(lone_heading, gdb_line, ["#0 0x", " #1 0x"])
};

fn gdb_heading(text: &str) -> Option<Heading<'_>> {
    let id = take_while1(|c: char| c.is_ascii_digit() || c == '.');
    let (id, target) = matched((delimited(tag("Thread "), id, tag(" (")), rest), text.strip_suffix("):")?)?;
    let process = target.split_once("LWP ").or(target.split_once("process "));
    let id = process.and_then(|(_, rest)| matched(digit1, rest)).unwrap_or(id);
    let name = target.split_once('"').and_then(|(_, rest)| rest.rsplit_once('"'));
    Some((name.map_or(id.into(), |(name, _)| format!("{name} ({id})").into()), ""))
}

fn eu_heading(text: &str) -> Option<Heading<'_>> {
    matched(delimited(tag("TID "), digit1, (char(':'), eof)), text).map(|id| (id.into(), ""))
}

fn lone_heading(text: &str) -> Option<Heading<'_>> {
    let (number, _, call) = numbered(text).ok()?.1;
    (number == 0 && (arguments(call).is_some() || call.starts_with("<signal"))).then(|| ("".into(), ""))
}

/// A frame's number, its address and the rest.
fn numbered(text: &str) -> Parsed<'_, (i64, Option<&str>, &str)> {
    (cell(preceded(char('#'), integer)), opt(cell(recognize((tag("0x"), hex_digit1)))), rest).parse(text)
}

/// Adds the frame with this number. A gap in the numbers truncates the thread, and a lower number ends it.
fn push<'a>(number: i64, info: FrameInfo<'a>, thread: &mut Thread<'a>) -> Line {
    let expected = thread.frames.len() as i64;
    thread.is_truncated |= number > expected;
    if number < expected { Line::End } else { thread.push(FrameInfo { file_role: FileRole::OfLine, ..info }) }
}

/// Where the ` (` is that opens the arguments. A name may hold others, as `std::function<void ()>::swap` does.
fn arguments(call: &str) -> Option<usize> {
    let name = take_while1(|c: char| c.is_alphanumeric() || "_@#$.".contains(c));
    let mut first = terminated(name, char('='));
    call.match_indices(" (").map(|(at, _)| at).find(|&at| {
        let inside = &call[at + 2..];
        let is_end =
            |after: &str| after.is_empty() || [Some("at"), Some("from")].contains(&after.split(' ').nth(1));
        inside.is_empty()
            || inside.strip_prefix("...").unwrap_or(inside).strip_prefix(')').is_some_and(is_end)
            || Parsed::is_ok(&first.parse(inside))
    })
}

/// Takes the `at depot.c:16` or the `from /lib/libc.so.6` that ends a frame.
fn placed<'a>(info: FrameInfo<'a>, text: &'a str) -> FrameInfo<'a> {
    // A wrapped line starts with `at ` or `from `, without the `) ` before it.
    let after = |word: &str| text.strip_prefix(&word[2..]).or_else(|| Some(text.rsplit_once(word)?.1));
    match after(") at ").and_then(location) {
        Some((file, line)) => FrameInfo { file, line, ..info },
        None => FrameInfo {
            module: after(") from ").filter(|path| !path.contains('"')).unwrap_or(info.module),
            ..info
        },
    }
}

fn gdb_line<'a>(line: &'a str, thread: &mut Thread<'a>) -> Line {
    let text = line.trim_ascii();
    if let Some((number, address, call)) = matched(numbered, text) {
        let call = call.strip_prefix("in ").filter(|_| address.is_some()).unwrap_or(call);
        let arguments = arguments(call);
        thread.is_garbled |= arguments.is_none() && !call.starts_with('<');
        let (name, after) = call.split_at(arguments.unwrap_or(call.len()));
        let name = address.filter(|_| name == "??").unwrap_or(name);
        push(number, placed(symbol_or_address(name), after), thread)
    } else if text.starts_with("(More stack frames follow") || text.starts_with("Backtrace stopped") {
        thread.truncate()
    } else {
        // A narrow terminal wraps a frame before its place. The locals of `bt full` have ` = `.
        if let Some(frame) =
            thread.frames.last_mut().filter(|frame| frame.info.line == 0 && !text.contains(" = "))
        {
            frame.info = placed(frame.info, text);
        }
        Line::Foreign
    }
}

fn eu_line<'a>(line: &'a str, thread: &mut Thread<'a>) -> Line {
    let text = line.trim_ascii();
    if let Some((number, Some(address), call)) = matched(numbered, text) {
        // `-a` says that one was taken off a return address, and `-m` adds the module.
        let call = call.strip_prefix("- 1").unwrap_or(call).trim_ascii_start();
        let (name, module) = call
            .strip_prefix("- ")
            .map(|module| ("", module))
            .or(call.rsplit_once(" - "))
            .unwrap_or((call, ""));
        let name = if name.is_empty() { address } else { name };
        push(number, FrameInfo { module, ..symbol_or_address(name) }, thread)
    } else {
        // `-s` adds a line with the file, the line and perhaps a column.
        let place = location_without_column(text).filter(|(file, _)| !file.contains(' '));
        if let Some((frame, (file, line))) = thread.frames.last_mut().zip(place) {
            frame.info = FrameInfo { file, line, ..frame.info };
        }
        Line::Foreign
    }
}
