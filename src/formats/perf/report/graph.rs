//! The call graph below a row, as it is drawn. Under `-g flat` and `-g folded`, each chain is a branch of its own.
//!
//! ```text
//!     ---main                        15.96%          15.96% weigh;ship;main
//!        |                                weigh
//!        |--34.85%--receive               ship
//!        |          weigh                 main
//!         --15.96%--ship
//! ```

use nom::Parser;
use nom::branch::alt;
use nom::bytes::complete::tag;
use nom::combinator::rest;
use nom::sequence::delimited;

use crate::formats::shared::grammar::{Parsed, cell, integer, location, matched, percentage};
use crate::formats::shared::printed::symbol_or_address;
use crate::model::{FileRole, FrameInfo};

/// How many columns further right than its parent a branch is drawn, and the same where the parent is the trunk.
const STEP: usize = 11;
const TRUNK_STEP: usize = 4;
/// What `-g fractal` calls the branches that it leaves out.
const REMAINDER: &str = "[...]";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Value {
    /// The trunk has all of its row.
    Whole,
    /// In millionths.
    Share(i64),
    /// Samples or events.
    Count(i64),
}

/// Frames in a row with no fork between them.
#[derive(Debug)]
pub struct Branch<'a> {
    pub parent: Option<usize>,
    pub value: Value,
    pub frames: Vec<&'a str>,
    column: usize,
}

impl Branch<'_> {
    pub fn share(&self) -> Option<i64> {
        if let Value::Share(share) = self.value { Some(share) } else { None }
    }

    pub fn is_remainder(&self) -> bool {
        self.frames == [REMAINDER]
    }
}

#[derive(Debug, Default)]
pub struct Graph<'a> {
    /// Parents come first.
    pub branches: Vec<Branch<'a>>,
    /// Its chains are listed one by one, not drawn.
    pub is_list: bool,
    /// Its latest line has a `|`, which promises another branch.
    has_guide: bool,
    /// A blank line follows what may be its last.
    pub has_ended: bool,
    /// The first line whose column fits no depth.
    pub misplaced: Option<u64>,
}

fn value(text: &str) -> Parsed<'_, Value> {
    alt((percentage.map(Value::Share), integer.map(Value::Count))).parse(text)
}

impl<'a> Graph<'a> {
    /// Reads a line below a row that has this `indent`. A blank line ends a drawn graph, but not a list.
    pub fn add(&mut self, number: u64, line: &'a str, indent: usize, follows_gap: bool) -> Option<()> {
        let text = line.trim_start_matches([' ', '|']);
        let column = line.len() - text.len();
        let text = text.trim_ascii_end();
        let drawn = alt((tag("---").map(|_| Value::Whole), delimited(tag("--"), value, tag("--"))));
        if !follows_gap {
            self.has_guide = line[..column].contains('|');
        }
        if text.is_empty() {
            return Some(());
        } else if let Some((value, name)) = matched((drawn, rest), text) {
            self.fork(
                number,
                Branch { parent: None, value, frames: vec![name.trim_ascii()], column },
                indent,
            );
        } else if let Some((value, chain)) = matched((cell(value), rest), text).filter(|&(_, chain)| {
            (self.is_list || self.branches.is_empty())
                && (chain.is_empty() && column > indent
                    || column < indent && (!follows_gap || chain.contains(';')))
        }) {
            let frames = chain.split(';').filter(|frame| !frame.is_empty()).collect();
            self.branches.push(Branch { parent: None, value, frames, column });
            self.is_list = true;
        } else {
            let branch = self
                .branches
                .last_mut()
                .filter(|branch| !follows_gap && (column > branch.column || self.misplaced.is_some()))?;
            branch.frames.push(text);
        }
        Some(())
    }

    pub fn meet_gap(&mut self) {
        self.has_ended = !self.has_guide;
    }

    fn fork(&mut self, number: u64, mut branch: Branch<'a>, indent: usize) {
        let path = std::iter::successors(self.branches.len().checked_sub(1), |&at| self.branches[at].parent);
        let mut is_placed = branch.column > indent;
        for at in path {
            let Branch { value, column, parent, .. } = self.branches[at];
            if column < branch.column {
                let step = if value == Value::Whole { TRUNK_STEP } else { STEP };
                // Some versions indent the branches of a trunk by one column more or less.
                is_placed &= branch.column.abs_diff(column + step) <= 1;
                branch.parent = Some(at);
                break;
            }
            is_placed &= parent.is_some() || column == branch.column;
        }
        if !is_placed {
            self.misplaced.get_or_insert(number);
        }
        self.branches.push(branch);
    }
}

/// Reads `weigh`, `weigh (inlined)`, and the `weigh depot.c:9` or `weigh +23` of `-g address`.
pub fn frame_info(label: &str) -> FrameInfo<'_> {
    let name = label.strip_suffix(" (inlined)").unwrap_or(label);
    let inlined = name.len() < label.len();
    let place = name.rsplit_once(' ').and_then(|(name, place)| match place.strip_prefix('+') {
        Some(offset) => matched(cell(integer), offset).map(|_| (name, ("", 0))),
        None => Some((name, location(place)?)),
    });
    let (name, (file, line)) = place.unwrap_or((name, ("", 0)));
    // An inlined frame with a file would be a function of that file, apart from its row.
    let inlined = inlined && file.is_empty();
    FrameInfo { file, line, inlined, file_role: FileRole::OfLine, ..symbol_or_address(name) }
}
