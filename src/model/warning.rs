//! What is amiss in an input that can still be shown, and the words for it.

use std::fmt;

use itertools::Itertools;

use super::error::{Error, Phrase, printable, write_at};
use crate::text::units::counted;

/// How many different warnings a profile lists, and how many lines each of them names.
const MAX_KINDS: usize = 50;
const MAX_LINES: usize = 6;

/// The kinds of thing that can be amiss in any input.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum WarningKind {
    /// A line was skipped because it is not this.
    #[error("skipped: expected {0}")]
    Expected(Phrase),
    /// A line or a record was skipped for this reason.
    #[error("skipped: {0}")]
    Skipped(Phrase),
    /// A part of the input is not counted or not shown.
    #[error("{0}")]
    LeftOut(Phrase),
    #[error("{0}")]
    CutOff(Phrase),
    /// The input is intact, but holds only a part of the run, or holds it less exactly than usual.
    #[error("{0}")]
    Incomplete(Phrase),
    #[error("{0}")]
    Damaged(Phrase),
    #[error("{0}")]
    LostLineBreaks(Phrase),
    #[error("{0}")]
    NoSamples(Phrase),
    #[error("{0}")]
    MissingSymbols(Phrase),
    /// Something that the input does not say was guessed.
    #[error("{0}")]
    Inferred(Phrase),
    /// Numbers that should add up do not.
    #[error("{0}")]
    Inconsistent(Phrase),
    /// What another program, which read the file for us, has to say.
    #[error("{0}")]
    Tool(Phrase),
    #[error("the file changed while it was being read; reload it when it is complete")]
    FileChanged,
    /// An error that cost only a part of the input.
    #[error("{}", .0.message())]
    Recovered(Error),
    /// A warning of the named file, in a sum of several.
    #[error("{0}: {1}")]
    InFile(String, Box<Warning>),
    #[error("and {}", counted(*.0, "more warning"))]
    Unlisted(usize),
    /// Text that has no kind yet.
    #[error("{0}")]
    Untyped(String),
}

impl From<&str> for WarningKind {
    fn from(text: &str) -> Self {
        WarningKind::Untyped(text.into())
    }
}

impl From<&String> for WarningKind {
    fn from(text: &String) -> Self {
        WarningKind::Untyped(text.into())
    }
}

impl From<String> for WarningKind {
    fn from(text: String) -> Self {
        WarningKind::Untyped(text)
    }
}

/// One warning with its repeats, which are counted so that a damaged file does not bury the other warnings.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Warning {
    /// Where it first arose, counted from 1.
    pub line: Option<u64>,
    pub kind: WarningKind,
    count: usize,
    /// The first few lines on which it came again.
    other_lines: Vec<u64>,
}

impl Warning {
    pub fn new(line: Option<u64>, kind: WarningKind) -> Self {
        Warning { line, kind, count: 1, other_lines: Vec::new() }
    }

    /// The words without the line, safe to print.
    pub fn message(&self) -> String {
        let times = counted(self.count, "time");
        let more = if self.count > self.other_lines.len() + 1 { ", ..." } else { "" };
        printable(&match (self.count, &self.other_lines[..]) {
            (1, _) => self.kind.to_string(),
            (_, []) => format!("{} ({times})", self.kind),
            (_, lines) => format!("{} ({times}; also at line {}{more})", self.kind, lines.iter().join(", ")),
        })
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write_at(out, self.line, &self.message())
    }
}

/// Adds a warning to a list that is in order of arrival, or counts it as a repeat.
pub(super) fn add(warnings: &mut Vec<Warning>, line: Option<u64>, mut kind: WarningKind) {
    if let WarningKind::Recovered(error) = &mut kind {
        // The warning has the line. Without it, equal errors on different lines are repeats.
        error.line = None;
    }
    if let Some(known) = warnings.iter_mut().find(|known| known.kind == kind) {
        known.count += 1;
        known.line = known.line.or(line);
        let has_room = known.other_lines.len() + 1 < MAX_LINES;
        let is_new = |line: &u64| known.line != Some(*line) && !known.other_lines.contains(line);
        known.other_lines.extend(line.filter(|line| has_room && is_new(line)));
    } else if warnings.len() < MAX_KINDS {
        warnings.push(Warning::new(line, kind));
    } else if let Some(Warning { kind: WarningKind::Unlisted(count), .. }) = warnings.last_mut() {
        *count += 1;
    } else {
        warnings.push(Warning::new(None, WarningKind::Unlisted(1)));
    }
}
