//! Cuts a stream that is still being written into pieces, each of which is a whole profile.

use std::io::Cursor;

use super::detect::choose;
use super::shared::py_spy::before_open_command;
use super::{Options, folded, perf};
use crate::input::{Input, after_last_line};

/// What the start of a stream says of it.
pub enum Growth {
    /// The stream can be read piece by piece.
    Pieces(Cutter),
    /// The stream can be read only once it has ended.
    Whole,
    /// No format is recognised yet.
    Unknown,
}

/// The formats whose records are independent of each other.
pub enum Cutter {
    Folded,
    PerfScript,
    PerfPipe(perf::PipeCutter),
}

impl Growth {
    pub fn of(start: &[u8], options: &Options) -> Growth {
        if let Some(growth) = perf::PipeCutter::growth(start) {
            return growth;
        }
        let lines = whole_lines(start);
        let Ok(mut input) = Input::from_reader(Cursor::new(lines.to_vec()), Default::default()) else {
            return Growth::Unknown;
        };
        // What is compressed, or in another encoding, cannot be cut between its lines.
        let is_plain = lines.starts_with(input.head());
        match choose(&mut input, options, &mut Default::default()).map(|format| format.name) {
            Ok(name) if is_plain && name == folded::FORMAT.name => folded::growth(lines),
            Ok(name) if is_plain && name == perf::FORMAT.name && !lines.contains(&0) => {
                Growth::Pieces(Cutter::PerfScript)
            }
            Ok(_) => Growth::Whole,
            Err(_) => Growth::Unknown,
        }
    }
}

impl Cutter {
    pub fn format(&self) -> &'static str {
        match self {
            Cutter::Folded => folded::FORMAT.name,
            Cutter::PerfScript | Cutter::PerfPipe(_) => perf::FORMAT.name,
        }
    }

    /// Takes the whole records off the front of `pending`, or all of it if no more will come. Empty if there is no
    /// sample among them.
    pub fn take(&mut self, pending: &mut Vec<u8>, is_last: bool) -> Vec<u8> {
        let length = match self {
            Cutter::PerfPipe(cutter) => return cutter.take(pending, is_last),
            _ if is_last => pending.len(),
            Cutter::Folded => before_open_command(whole_lines(pending)),
            Cutter::PerfScript => perf::boundary(whole_lines(pending)).unwrap_or(0),
        };
        let rest = pending.split_off(length);
        std::mem::replace(pending, rest)
    }

    pub fn is_text(&self) -> bool {
        !matches!(self, Cutter::PerfPipe(_))
    }
}

fn whole_lines(text: &[u8]) -> &[u8] {
    &text[..after_last_line(text).unwrap_or(0)]
}
