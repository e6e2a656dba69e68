//! What is wrong with a part of a document, and where in the document that is.

use super::{CUT_OFF, error_kind};
use crate::model::Error;
use crate::model::ErrorKind::{CutOff, Expected};

/// A place in a document.
#[derive(Clone, Copy, Debug, Default)]
pub struct Position {
    /// How many lines come before it, and how many bytes of its own line.
    lines: u64,
    bytes: usize,
}

impl Position {
    /// Where a text ends that starts here.
    pub fn after(self, text: &[u8]) -> Position {
        let Some(last) = memchr::memrchr(b'\n', text) else {
            return Position { bytes: self.bytes + text.len(), ..self };
        };
        let lines = memchr::memchr_iter(b'\n', text).count() as u64;
        Position { lines: self.lines + lines, bytes: text.len() - last - 1 }
    }
}

/// What is wrong with a text. Its line is counted only if it becomes an [`Error`].
#[derive(Debug)]
pub enum Fault {
    /// In the value that starts at this offset.
    Value(usize, serde_json::Error),
    /// In the byte at this offset.
    Syntax(usize, &'static str),
    /// The text ends too soon.
    Cut,
    /// It ends between two elements of a list.
    Unclosed,
}

pub type Parsed<T> = Result<T, Fault>;

impl Fault {
    /// For JSON that is sound, but not what the format has before this offset.
    #[cold]
    pub fn objection(at: usize, cause: String) -> Fault {
        Fault::Value(at.saturating_sub(1), serde::de::Error::custom(cause))
    }

    /// `text` stands at `start` in a document of the kind `what`.
    pub fn error(self, text: &[u8], start: Position, what: &str) -> Error {
        let (position, kind) = match self {
            Fault::Value(at, error) => {
                let Position { lines, bytes } = start.after(&text[..at]);
                let position = match error.line() {
                    0 | 1 => Position { lines, bytes: bytes + error.column().max(1) },
                    line => Position { lines: lines + line as u64 - 1, bytes: error.column() },
                };
                (position, error_kind(&error, what))
            }
            Fault::Syntax(at, cause) => {
                (start.after(&text[..=at]), Expected(format!("the JSON of {what}: {cause}").into()))
            }
            Fault::Cut | Fault::Unclosed => (start.after(text), CutOff(CUT_OFF.into())),
        };
        Error::at(position.lines + 1, kind).with_prefix(format!("column {}: ", position.bytes))
    }
}
