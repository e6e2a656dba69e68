//! What a format declares about itself.

use std::cell::OnceCell;

use super::Options;
use super::shared::json::outline::Outline;
use crate::input::{Cleanup, Input, Pasted};
use crate::model::{Builder, Result};

/// One format. Its module declares this as `FORMAT`.
pub struct Format {
    /// As `--format` and `info` spell it.
    pub name: &'static str,
    /// The tool or project that writes it. Lists of formats are grouped by this.
    pub producer: &'static str,
    /// What to undo in a pasted copy, before `detect` and `parse` see it.
    pub cleanups: &'static [Cleanup],
    pub detect: fn(&Head) -> Confidence,
    pub parse: Parser,
}

impl Format {
    pub fn is_printed(&self) -> bool {
        matches!(self.parse, Parser::Printed(_))
    }
}

/// A format's parser, by how it takes its input.
pub enum Parser {
    /// It reads as it goes, so the input may have any length.
    Streamed(fn(&mut Input, &Options, &mut Builder) -> Result<()>),
    /// It gets all the bytes at once.
    Whole(fn(&[u8], &Input, &mut Builder) -> Result<()>),
    /// It gets the whole text of a report for people, which may stand anywhere in a message or a long log.
    Printed(fn(&Pasted, &mut Builder) -> Result<()>),
}

/// How sure a format is that an input is its own, by the evidence that it found. The weakest comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Confidence {
    No,
    /// Most lines fit a grammar so loose that other formats fit it too.
    Guess,
    /// Some line looks like one of its rows.
    Row,
    /// Some line names its columns.
    Columns,
    /// It has a table under the producer's own title.
    Table,
    /// It has a call tree under the producer's own title, which tells more than a table beside it.
    Tree,
    /// It has records that nothing else would print. From here up, nobody looks for a pasted report as well.
    Records,
    /// The document as a whole has the format's keys or fields.
    Structure,
    /// It starts with a magic number or a header that no other format has.
    Signature,
}

impl Confidence {
    /// This confidence if the evidence for it was found, and otherwise none.
    pub fn when(self, found: bool) -> Confidence {
        if found { self } else { Confidence::No }
    }
}

/// The start of an input, which may end anywhere.
pub struct Head<'a> {
    pub bytes: &'a [u8],
    /// The same bytes after the format's clean-ups. It is empty in the first round of detection, which has none.
    pub report: &'a Pasted,
    pub(super) outline: OnceCell<Outline<'a>>,
}

impl<'a> Head<'a> {
    /// The keys of a JSON document, which are found once for all formats.
    pub fn outline(&self) -> &Outline<'a> {
        self.outline.get_or_init(|| Outline::of(self.bytes))
    }
}
