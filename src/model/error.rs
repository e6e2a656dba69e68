//! Why an input cannot be read, and the words for it.

use std::borrow::Cow;
use std::fmt;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};

use itertools::Itertools;

use super::{Limit, Url};
use crate::text::escape::visible;
use crate::text::width::cut_end;
use crate::work::Cancelled;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A format's own words for a part of a message. They are only ever shown, never inspected.
pub type Phrase = Cow<'static, str>;

/// The kinds of thing that can keep any input from being read. One without words of its own shows its phrase.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub enum ErrorKind {
    #[error("it is {0}")]
    NotAProfile(Phrase),
    /// A version or a relative of a format that is known but not read, and what to do about it.
    #[error("it is {0}; {1}")]
    Unsupported(Phrase, Phrase),
    #[error("expected {0}")]
    Expected(Phrase),
    CutOff(Phrase),
    /// The input contradicts itself.
    Damaged(Phrase),
    LostLineBreaks(Phrase),
    NoSamples(Phrase),
    /// The profile cannot be added to the others.
    Incompatible(Phrase),
    /// A limit, and how much it allowed this input.
    #[error("{}", .0.describe(*.1))]
    Limit(&'static Limit, usize),
    /// What is too large to keep, such as `the count`.
    #[error("{0} overflows 64 bits, which is the limit")]
    Overflow(Phrase),
    #[error(
        "it needs more memory than this process may have, which is the limit; see `ulimit -a` and the memory \
         limit of its container, or open a shorter recording"
    )]
    OutOfMemory,
    /// What was tried, such as `open it`, and the system's answer.
    #[error("cannot {0}: {1}")]
    Io(&'static str, String),
    /// Another program, which reads the file for us, is missing or has failed.
    Tool(Phrase),
    /// A server's status, and its own words.
    #[error("the server answered {0}{colon}{1}", colon = if .1.is_empty() { "" } else { ": " })]
    Refused(String, String),
    /// A page that lists profiles, with the address of each.
    #[error("it lists profiles; open one of them, as in `{}`. It has {}",
        .0.first().map(Url::to_string).unwrap_or_default(), .0.iter().map(Url::route).join(", "))]
    Index(Vec<Url>),
    #[error("cancelled")]
    Cancelled,
    #[error("proftui has a bug here ({0}); please report it")]
    Bug(Phrase),
}

/// What is wrong, and where. Whoever shows it adds the file's name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    /// Counted from 1.
    pub line: Option<u64>,
    /// Boxed, like the context, to keep the results of hot functions small.
    pub kind: Box<ErrorKind>,
    /// What callers have put before and after the kind's own words.
    context: Box<[String; 2]>,
}

impl Error {
    pub fn new(kind: ErrorKind) -> Self {
        Error::at(None, kind)
    }

    #[cold]
    pub fn at(line: impl Into<Option<u64>>, kind: ErrorKind) -> Self {
        Error { line: line.into(), kind: Box::new(kind), context: Box::default() }
    }

    pub fn overflow(line: impl Into<Option<u64>>, what: &str) -> Self {
        Error::at(line, ErrorKind::Overflow(what.to_owned().into()))
    }

    /// The same error on a line, for a caller that knows where it arose.
    pub fn on_line(self, line: impl Into<Option<u64>>) -> Self {
        Error { line: line.into(), ..self }
    }

    /// Puts text before the message, such as `column 4: `.
    pub fn with_prefix(mut self, text: impl AsRef<str>) -> Self {
        self.context[0].insert_str(0, text.as_ref());
        self
    }

    pub fn cannot_open(cause: io::Error) -> Self {
        Error::new(ErrorKind::Io("open it", cause.to_string()))
    }

    pub fn cannot_read(cause: io::Error) -> Self {
        Error::new(ErrorKind::Io("read it", cause.to_string()))
    }

    /// Puts text after the message, such as `. Record it again`.
    pub fn with_suffix(mut self, text: impl AsRef<str>) -> Self {
        self.context[1] += text.as_ref();
        self
    }

    /// Whether the input is at fault from some point on, so that what came before it may still be shown.
    pub fn is_damage(&self) -> bool {
        matches!(*self.kind, ErrorKind::Expected(_) | ErrorKind::CutOff(_) | ErrorKind::Damaged(_))
    }

    /// The words without the line, safe to print.
    pub fn message(&self) -> String {
        printable(&format!("{}{}{}", self.context[0], self.kind, self.context[1]))
    }
}

impl From<Cancelled> for Error {
    fn from(_: Cancelled) -> Self {
        Error::new(ErrorKind::Cancelled)
    }
}

impl std::error::Error for Error {}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write_at(out, self.line, &self.message())
    }
}

pub(super) fn write_at(out: &mut fmt::Formatter, line: Option<u64>, message: &str) -> fmt::Result {
    line.map_or(Ok(()), |line| write!(out, "line {line}: "))?;
    out.write_str(message)
}

/// Messages quote their input, which may hold control characters, or be one line of many megabytes.
pub(super) fn printable(message: &str) -> String {
    visible(&cut_end(message, 1500)).into_owned()
}

/// Does `work`, and turns a panic in it into an error. Whatever it was changing must then be dropped.
pub fn guarded<T>(work: impl FnOnce() -> T) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|panic| {
        let cause = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
        Error::new(ErrorKind::Bug(cause.unwrap_or("no cause given").to_owned().into()))
    })
}

#[test]
fn a_panic_becomes_an_error() {
    assert!(guarded(|| panic!("out of range")).unwrap_err().message().contains("(out of range)"));
}
