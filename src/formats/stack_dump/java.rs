//! The JVM's dumps: those of jstack, jcmd and SIGQUIT, and those that programs print from `ThreadMXBean`.
//!
//! ```text
//! "crane 2" #13 prio=5 os_prio=0 tid=0x00007f9e3c119180 nid=0x47c1 waiting for monitor entry
//!    java.lang.Thread.State: BLOCKED (on object monitor)
//!     at Depot.move(Depot.java:5)
//!     - waiting to lock <0x000000069ec19540> (a java.lang.Object)
//!     at java.lang.Thread.run(java.base@17.0.15/Thread.java:840)
//! ```

use nom::character::complete::{char, digit1};
use nom::combinator::rest;
use nom::sequence::preceded;

use super::thread::{Dialect, Heading, Line, Thread};
use crate::formats::shared::grammar::{location, matched};
use crate::model::{FileRole, FrameInfo};

const STATE: &str = "java.lang.Thread.State:";
const STATES: [&str; 6] = ["NEW", "RUNNABLE", "BLOCKED", "WAITING", "TIMED_WAITING", "TERMINATED"];
/// How the words after a thread's name start.
const DETAILS: [&str; 8] = ["#", "daemon ", "prio=", "os_prio=", "tid=", "cpu=", "Id=", "- Thread t@"];

pub const DUMP: Dialect = Dialect::new(heading, line, [STATE, " at "]);
/// The stacks below `Found one Java-level deadlock`.
pub const DEADLOCKED: Dialect =
    Dialect { is_repeat: true, ..Dialect::new(bare_heading, line, [STATE, " at "]) };

/// A name may hold quotes. From Java 21, `Thread.dump_to_file` writes `#13 "name"`.
fn heading(text: &str) -> Option<Heading<'_>> {
    let numbered = matched(preceded((char('#'), digit1, char(' '), char('"')), rest), text);
    let (name, details) = match numbered {
        Some(rest) => rest.rsplit_once('"')?,
        None => {
            let text = text.strip_prefix('"')?;
            let mut splits =
                text.match_indices("\" ").map(|(at, _)| (&text[..at], text[at + 1..].trim_ascii_start()));
            splits.find(|(_, details)| DETAILS.iter().any(|detail| details.starts_with(detail)))?
        }
    };
    let state = details.split(' ').find(|word| STATES.contains(word));
    (!details.contains(STATE)).then(|| (name.into(), state.unwrap_or_default()))
}

/// `"crane 2":`
pub fn bare_heading(text: &str) -> Option<Heading<'_>> {
    Some((text.strip_prefix('"')?.strip_suffix("\":")?.into(), ""))
}

fn line<'a>(line: &'a str, thread: &mut Thread<'a>) -> Line {
    let text = line.trim_ascii();
    if let Some(state) = text.strip_prefix(STATE) {
        thread.is_garbled |= thread.held.replace(state).is_some() || !thread.frames.is_empty();
        thread.state = state.split_ascii_whitespace().next().unwrap_or_default();
        Line::Own
    } else if let Some((method, source)) = call(text) {
        // Flight Recorder leaves out the classes that the JVM makes for lambdas, whose names differ in each run.
        let is_hidden = method.contains("$$Lambda") || method.contains("/0x");
        if is_hidden { Line::Own } else { thread.push(frame_info(method, source)) }
    } else if text.strip_prefix("at").is_some_and(|rest| rest.is_empty() || is_dotted(rest)) {
        thread.is_garbled = true;
        Line::Own
    } else if text == "..." {
        thread.truncate()
    } else if let Some(lock) = text.strip_prefix("- ") {
        thread.locks.note(lock);
        Line::Own
    } else if text == "Locked ownable synchronizers:" {
        Line::Own
    } else if ["Exception", "Error", "Throwable", "Java-level deadlock"]
        .iter()
        .any(|word| text.contains(word))
    {
        Line::End
    } else {
        Line::Foreign
    }
}

/// Whether a space and a qualified name start the text.
fn is_dotted(text: &str) -> bool {
    text.strip_prefix(' ').and_then(|text| text.split(' ').next()).is_some_and(|word| word.contains('.'))
}

/// The method and what is in the parentheses after it. `Thread.dump_to_file` may leave out `at`.
fn call(text: &str) -> Option<(&str, &str)> {
    // `jhsdb jstack` writes `- Depot.move(int) @bci=14, line=5 (Interpreted frame)`.
    if let Some((signature, _)) = text.strip_prefix("- ").and_then(|text| text.split_once(") @bci=")) {
        return Some((signature.split_once('(')?.0, ""));
    }
    let marked = text.strip_prefix("at ");
    let (method, source) = marked.unwrap_or(text).rsplit_once(')')?.0.rsplit_once('(')?;
    let is_method =
        method.contains('.') && (marked.is_some() || !method.contains(' ') && text.ends_with(')'));
    is_method.then_some((method, source))
}

/// The module stands before the file, as in `java.base@17/Thread.java:840`, or else before the class.
fn frame_info<'a>(method: &'a str, source: &'a str) -> FrameInfo<'a> {
    let (before_class, name) = method.rsplit_once('/').unwrap_or(("", method));
    let (module, source) = source.rsplit_once('/').unwrap_or((before_class, source));
    let module = module.rsplit('/').next().and_then(|module| module.split('@').next()).unwrap_or_default();
    let (file, line) = location(source).unwrap_or((if source.contains(' ') { "" } else { source }, 0));
    // A method has one file, which its native frames do not name.
    FrameInfo { module, file, line, file_role: FileRole::OfLine, ..FrameInfo::named(name) }
}
