//! What is amiss in an input that can still be shown, and the words for it.

use std::fmt;

use itertools::Itertools;

use super::error::{Error, ErrorKind, Phrase, printable, write_at};
use crate::text::units::counted;

/// How many different warnings a profile lists, and how many lines each of them names.
const MAX_KINDS: usize = 50;
const MAX_LINES: usize = 6;

/// The kinds of thing that can be amiss in any input. One without words of its own shows its phrase.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub enum WarningKind {
    /// A line was skipped because it is not this.
    #[error("skipped: expected {0}")]
    Expected(Phrase),
    /// A line or a record was skipped for this reason.
    #[error("skipped: {0}")]
    Skipped(Phrase),
    /// A part of the input is not counted or not shown.
    LeftOut(Phrase),
    CutOff(Phrase),
    /// The input is intact, but holds only a part of the run, or holds it less exactly than usual.
    Incomplete(Phrase),
    Damaged(Phrase),
    LostLineBreaks(Phrase),
    NoSamples(Phrase),
    MissingSymbols(Phrase),
    /// Something that the input does not say was guessed.
    Inferred(Phrase),
    /// Numbers that should add up do not.
    Inconsistent(Phrase),
    /// The input itself reports a fault in the program that was profiled.
    Reported(Phrase),
    /// What another program, which read the file for us, has to say.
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

    /// Whether it says that the end of the input is lost.
    pub fn is_of_cut(&self) -> bool {
        match &self.kind {
            WarningKind::CutOff(_) => true,
            WarningKind::Recovered(error) => matches!(*error.kind, ErrorKind::CutOff(_)),
            WarningKind::InFile(_, warning) => warning.is_of_cut(),
            _ => false,
        }
    }

    /// Gives its lines the numbers that they have in the file.
    pub fn renumber(&mut self, in_file: impl Fn(u64) -> u64) {
        self.line.iter_mut().chain(&mut self.other_lines).for_each(|line| *line = in_file(*line));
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

/// Adds a warning about a later piece of the same input, which starts after so many `lines`. One that differs from an
/// earlier one only in its figures is a repeat of that.
pub(super) fn add_later(warnings: &mut Vec<Warning>, later: &Warning, lines: u64) {
    let words = |warning: &Warning| warning.kind.to_string().replace(|it: char| it.is_ascii_digit(), "");
    let kind = warnings.iter().find(|known| words(known) == words(later)).unwrap_or(later).kind.clone();
    let places = later.line.iter().chain(&later.other_lines).map(|line| Some(line + lines));
    places.pad_using(later.count, |_| None).for_each(|line| add(warnings, line, kind.clone()));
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
