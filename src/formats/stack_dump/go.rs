//! Go's panics and goroutine dumps.
//!
//! ```text
//! goroutine 7 [chan receive, 5 minutes]:
//! main.(*Pool).worker(0xc000012345, {0x4f0f40, 0x2})
//!     /srv/depot/main.go:38 +0x1f
//! created by main.main in goroutine 1
//!     /srv/depot/main.go:57 +0x2ae
//! ```

use nom::bytes::complete::{tag, take_until};
use nom::character::complete::{char, digit1};
use nom::combinator::{recognize, rest};

use super::thread::{Dialect, Heading, Line, Thread};
use crate::formats::shared::grammar::{location, matched};
use crate::input::Pasted;
use crate::model::FrameInfo;

pub const DUMP: Dialect = Dialect::new(heading, line, ["goroutine ", ".go:"]);

/// How many lines the runtime may print between a program's last words and its first goroutine.
const CRASH_LINES: u64 = 40;

/// The lines on which a program may have died, each after its number.
pub fn last_words(report: &Pasted) -> Vec<(u64, &str)> {
    report
        .lines()
        .filter(|(_, line)| line.starts_with("panic: ") || line.starts_with("fatal error: "))
        .collect()
}

/// Those of `last_words` that stand just above a goroutine, which Go then prints first as the one at fault. A program
/// that has recovered may log the same words, and dump its goroutines through pprof.
pub fn crash<'a>(last_words: &[(u64, &'a str)], previous: u64, thread: &Thread) -> Option<&'a str> {
    let &(line, words) = last_words[..last_words.partition_point(|&(line, _)| line < thread.line)].last()?;
    let is_dumping = || thread.frames.iter().any(|frame| frame.name.starts_with("runtime/pprof."));
    (line > previous && thread.line - line <= CRASH_LINES && !is_dumping()).then_some(words)
}

fn heading(text: &str) -> Option<Heading<'_>> {
    let grammar = (recognize((tag("goroutine "), digit1)), take_until("["), char('['), rest);
    let (name, _, _, status) = matched(grammar, text.strip_suffix(':')?)?;
    let (status, _) = status.split_once(']')?;
    let state = status.split(',').next()?.split(" labels:").next()?;
    Some((name.into(), state))
}

fn line<'a>(line: &'a str, thread: &mut Thread<'a>) -> Line {
    let text = line.trim_ascii();
    let place = text.split(" +0x").next().and_then(|place| location(place.split(" fp=").next()?));
    let place = place.filter(|(file, _)| file.contains(['.', '<', '?']));
    if text.starts_with("created by ") {
        Line::End
    } else if text.starts_with("...") && text.ends_with("frames elided...") {
        thread.truncate()
    } else if let Some((name, (file, line))) = thread.held.zip(place) {
        thread.held = None;
        // Frames are named, or left out, as in a profile of pprof.
        match name {
            "runtime.goexit" => Line::Own,
            "panic" => thread.push(FrameInfo { file, line, ..FrameInfo::named("runtime.gopanic") }),
            _ => thread.push(FrameInfo { file, line, ..FrameInfo::named(name) }),
        }
    } else if let Some((name, _)) =
        text.strip_suffix(')').and_then(|call| call.rsplit_once('(')).filter(|(name, _)| !name.contains(' '))
    {
        thread.held = Some(name);
        Line::Own
    } else {
        thread.is_garbled |= place.is_some() && text.contains(" +0x");
        Line::Foreign
    }
}
