//! Errors and warnings about an input.

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::text::escape::visible;
use crate::text::units::counted;
use crate::text::width::cut_end;
use crate::work::Cancelled;

/// What is wrong, and where. Whoever shows it adds the file's name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    pub line: Option<u64>,
    /// Safe to print.
    pub message: String,
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Messages quote their input, which may be one line of many megabytes.
const MAX_MESSAGE: usize = 1500;

impl Error {
    pub fn new(message: impl AsRef<str>) -> Self {
        Error::at(None, message)
    }

    /// A problem on a line, counted from 1.
    pub fn at(line: impl Into<Option<u64>>, message: impl AsRef<str>) -> Self {
        Error { line: line.into(), message: visible(&cut_end(message.as_ref(), MAX_MESSAGE)).into_owned() }
    }

    /// Says that `what`, such as `the count`, is too large to keep.
    pub fn overflow(line: impl Into<Option<u64>>, what: &str) -> Self {
        Error::at(line, format!("{what} overflows 64 bits, which is the limit"))
    }
}

impl From<Cancelled> for Error {
    fn from(_: Cancelled) -> Self {
        Error::new("cancelled")
    }
}

/// Does `work`, and makes a problem of a panic in it. What it was changing must be dropped with it.
pub fn guarded<T>(work: impl FnOnce() -> T) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|panic| {
        let cause = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
        Error::new(format!(
            "proftui has a bug here ({}); please report it",
            cause.unwrap_or("no cause given")
        ))
    })
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.line {
            Some(line) => write!(out, "line {line}: {}", self.message),
            None => out.write_str(&self.message),
        }
    }
}

/// Warnings in order of arrival. Repeats of one message are counted, so that a damaged file does not bury the rest.
#[derive(Debug, Default)]
pub(super) struct Warnings {
    kept: Vec<Repeated>,
    unlisted: usize,
}

#[derive(Debug)]
struct Repeated {
    message: String,
    lines: Vec<u64>,
    count: usize,
}

impl Warnings {
    const MAX_KINDS: usize = 50;
    const MAX_LINES: usize = 6;

    pub fn add(&mut self, line: Option<u64>, message: &str) {
        if let Some(known) = self.kept.iter_mut().find(|known| known.message == message) {
            known.count += 1;
            known.lines.extend(
                line.filter(|line| known.lines.len() < Self::MAX_LINES && !known.lines.contains(line)),
            );
        } else if self.kept.len() < Self::MAX_KINDS {
            self.kept.push(Repeated { message: message.to_owned(), lines: Vec::from_iter(line), count: 1 });
        } else {
            self.unlisted += 1;
        }
    }

    pub fn finish(self) -> Vec<Error> {
        let listed = self.kept.into_iter().map(|Repeated { mut message, lines, count }| {
            if count > 1 {
                let others: Vec<String> = lines.iter().skip(1).map(u64::to_string).collect();
                let more = if count > lines.len() { ", ..." } else { "" };
                let place = if others.is_empty() {
                    String::new()
                } else {
                    format!("; also at line {}{more}", others.join(", "))
                };
                message += &format!(" ({}{place})", counted(count, "time"));
            }
            Error::at(lines.first().copied(), message)
        });
        let rest = (self.unlisted > 0)
            .then(|| Error::new(format!("and {}", counted(self.unlisted, "more warning"))));
        listed.chain(rest).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_a_problem() {
        assert!(guarded(|| panic!("out of range")).unwrap_err().message.contains("(out of range)"));
    }
}
