//! The dumps of `py-spy dump`, and of Python's faulthandler.
//!
//! ```text
//! Thread 18200 (active+gil): "dock-0"
//!     wait (threading.py:320)
//!
//! Current thread 0x00007fb8dffff6c0 (most recent call first):
//!   File "/srv/depot/depot.py", line 13 in wait_for_tr\xfcck
//! ```

use std::borrow::Cow;
use std::cmp::Ordering;

use nom::Parser;
use nom::branch::alt;
use nom::bytes::complete::{tag, take, take_until};
use nom::character::complete::{alphanumeric1, anychar, char};
use nom::combinator::{opt, recognize, rest};
use nom::multi::fold_many0;
use nom::sequence::{delimited, preceded};

use super::thread::{Dialect, Frame, Heading, Line, Thread};
use crate::formats::shared::grammar::{indentation, location, matched, word};
use crate::formats::shared::printed::symbol_or_address;
use crate::model::FrameInfo;

const ORDER: &str = "(most recent call first):";

pub const PY_SPY: Dialect = Dialect::new(py_spy_heading, py_spy_line, ["Python v", ".py:"]);
pub const FAULTHANDLER: Dialect = Dialect::new(faulthandler_heading, faulthandler_line, [ORDER, "File \""]);

fn named<'a>(id: &'a str, name: Option<&str>) -> Cow<'a, str> {
    name.map_or(id.into(), |name| format!("{name} ({id})").into())
}

fn py_spy_heading(text: &str) -> Option<Heading<'_>> {
    let state = recognize((alt((tag("idle"), tag("active"))), opt(tag("+gil"))));
    let grammar = (preceded(tag("Thread "), alphanumeric1), delimited(tag(" ("), state, char(')')), rest);
    let (id, state, rest) = matched(grammar, text)?;
    let name = rest.strip_prefix(": \"").and_then(|rest| rest.strip_suffix('"'));
    (name.is_some() || rest.is_empty()).then(|| (named(id, name), state))
}

/// `--locals` indents its lines further, and they may look like frames.
fn py_spy_line<'a>(line: &'a str, thread: &mut Thread<'a>) -> Line {
    let text = line.trim_ascii();
    let call = text
        .strip_suffix(')')
        .and_then(|call| call.rsplit_once(" ("))
        .filter(|(name, _)| !name.contains(": "));
    let margin = &line[..indentation(line)];
    match (margin.len().cmp(&thread.held.unwrap_or(margin).len()), call) {
        (Ordering::Equal, Some((name, place))) => {
            thread.held = Some(margin);
            // Under `--native`, a frame without a line has its module there.
            thread.push(match location(place) {
                Some((file, line)) => FrameInfo { file, line, ..FrameInfo::named(name) },
                None if place.ends_with(".py") => FrameInfo { file: place, ..FrameInfo::named(name) },
                None => FrameInfo { module: place, ..symbol_or_address(name) },
            })
        }
        (Ordering::Greater, _) => Line::Own,
        _ => {
            thread.is_garbled |= text.strip_suffix(')').and_then(location).is_some();
            Line::Foreign
        }
    }
}

/// From Python 3.14, a name in brackets may follow the id.
fn faulthandler_heading(text: &str) -> Option<Heading<'_>> {
    let text = text.strip_suffix(ORDER)?.trim_ascii_end();
    let thread = (preceded(alt((tag("Thread "), tag("Current thread "))), word), rest);
    let (id, rest) = matched(thread, text).or((text == "Stack").then_some(("", "")))?;
    Some((named(id, rest.strip_prefix(" [").and_then(|rest| rest.strip_suffix(']'))), ""))
}

/// An exception's frames have a comma before `in`.
fn faulthandler_line<'a>(line: &'a str, thread: &mut Thread<'a>) -> Line {
    let text = line.trim_ascii();
    let grammar = (
        delimited(tag("File \""), take_until("\", line "), tag("\", line ")),
        word,
        preceded(tag(" in "), rest),
    );
    if let Some((file, line, name)) = matched(grammar, text).filter(|(_, line, _)| !line.ends_with(',')) {
        let info = FrameInfo { file, line: line.parse().unwrap_or(0), ..FrameInfo::default() };
        thread.frames.push(Frame { name: unescaped(name), info });
        Line::Own
    } else if text == "..." {
        thread.truncate()
    } else {
        // A syntax error has a place and no function.
        let is_place = text.rsplit_once("\", line ").is_some_and(|(_, line)| line.parse::<u32>().is_ok());
        let is_start = text == "File" || text.starts_with("File \"") && !text.contains(", in ") && !is_place;
        thread.is_garbled |= is_start || text.strip_prefix("in ").is_some_and(|name| !name.contains(' '));
        Line::Foreign
    }
}

/// Undoes `\xfc`, `\u20ac` and `\U0001f69a`.
fn unescaped(name: &str) -> Cow<'_, str> {
    if !name.contains('\\') {
        return name.into();
    }
    let digits = alt((
        preceded(tag("\\x"), take(2usize)),
        preceded(tag("\\u"), take(4usize)),
        preceded(tag("\\U"), take(8usize)),
    ));
    let escape = digits.map_opt(|digits| char::from_u32(u32::from_str_radix(digits, 16).ok()?));
    let push = |mut text: String, character| {
        text.push(character);
        text
    };
    let plain = fold_many0(alt((escape, anychar)), String::new, push);
    matched(plain, name).map_or(name.into(), Cow::Owned)
}
