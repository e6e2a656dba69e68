//! A thread of a dump, and what a producer's dialect says about its lines.

use std::borrow::Cow;

use super::locks::Locks;
use crate::model::FrameInfo;

/// How one producer prints its threads.
pub struct Dialect {
    /// Reads a line without its indentation.
    pub heading: fn(&str) -> Option<Heading<'_>>,
    /// Reads a line below a heading.
    pub line: for<'a> fn(&'a str, &mut Thread<'a>) -> Line,
    /// A part of each heading and a part of a frame, which stand on one line only if line breaks were lost.
    pub marks: [&'static str; 2],
    /// Such threads repeat those of a whole dump, so they count only if the file has no other kind.
    pub is_repeat: bool,
    /// A thread has no heading, and starts at its first frame.
    pub heading_is_frame: bool,
}

impl Dialect {
    pub const fn new(
        heading: fn(&str) -> Option<Heading<'_>>,
        line: for<'a> fn(&'a str, &mut Thread<'a>) -> Line,
        marks: [&'static str; 2],
    ) -> Dialect {
        Dialect { heading, line, marks, is_repeat: false, heading_is_frame: false }
    }
}

/// A thread's name and its state, which may be empty.
pub type Heading<'a> = (Cow<'a, str>, &'a str);

/// What a line below a heading is to its thread.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Line {
    /// A frame, or a detail such as a lock.
    Own,
    /// Other text, such as a line of the log around the dump.
    Foreign,
    /// No frame of this thread can follow.
    End,
}

pub struct Frame<'a> {
    /// The name with its escapes undone, which is used in place of that in `info`.
    pub name: Cow<'a, str>,
    pub info: FrameInfo<'a>,
}

pub struct Thread<'a> {
    pub dialect: &'static Dialect,
    /// The number of the line of its heading.
    pub line: u64,
    pub name: Cow<'a, str>,
    pub state: &'a str,
    /// Innermost first.
    pub frames: Vec<Frame<'a>>,
    pub is_truncated: bool,
    /// A line below its heading is a part of a frame, or can only be another thread's.
    pub is_garbled: bool,
    pub locks: Locks<'a>,
    /// What a dialect must remember until a later line: Go's function, Java's state, or the margin of py-spy's frames.
    pub held: Option<&'a str>,
}

impl<'a> Thread<'a> {
    pub fn new(dialect: &'static Dialect, (name, state): Heading<'a>, line: u64) -> Self {
        Thread {
            dialect,
            line,
            name,
            state,
            frames: Vec::new(),
            is_truncated: false,
            is_garbled: false,
            locks: Locks::default(),
            held: None,
        }
    }

    pub fn push(&mut self, info: FrameInfo<'a>) -> Line {
        self.frames.push(Frame { name: info.name.into(), info });
        Line::Own
    }

    pub fn truncate(&mut self) -> Line {
        self.is_truncated = true;
        Line::Own
    }
}
