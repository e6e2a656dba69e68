//! A row of costs, and the three ways to name a function after them.

use nom::Parser;
use nom::branch::alt;
use nom::bytes::complete::take_while1;
use nom::character::complete::{char, one_of, space0};
use nom::combinator::{opt, rest};
use nom::multi::count;
use nom::sequence::{preceded, terminated};

use crate::formats::shared::grammar::{cell, grouped_integer, matched, percentage};
use crate::formats::shared::printed::symbol_or_address;
use crate::formats::valgrind::{known, without_depth};
use crate::model::{FileRole, FrameInfo, Kind};

/// What a row is in a `--tree` report. Without that option, every row is a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Function,
    Caller,
    Callee,
}

#[derive(Clone, Debug)]
pub struct Row<'a> {
    /// One for each event.
    pub costs: Vec<i64>,
    pub role: Role,
    pub calls: Option<i64>,
    pub file: &'a str,
    /// With the `'2` of a nested call.
    pub name: &'a str,
    pub object: &'a str,
}

/// The costs at the start of a line, such as `1,622,000 (18.74%)  0  .`, and what follows them.
pub fn costs(line: &str, events: usize) -> Option<(Vec<i64>, &str)> {
    let shares = (char('('), take_while1(|c: char| c.is_ascii_digit() || " .,%-n/a".contains(c)), char(')'));
    let cost = terminated(cell(alt((grouped_integer, char('.').map(|_| 0)))), opt(cell(shares)));
    let (_, costs, label) = matched((opt(cell(one_of("<>"))), count(cost, events), rest), line)?;
    Some((costs, label.trim_ascii_end()))
}

/// The percentage beside the first cost, in millionths.
pub fn first_share(line: &str) -> Option<i64> {
    matched(preceded((opt(cell(one_of("<>"))), cell(grouped_integer), char('('), space0), percentage), line)
}

impl<'a> Row<'a> {
    pub fn new(costs: Vec<i64>, file: &'a str, name: &'a str) -> Self {
        Row { costs, role: Role::Function, calls: None, file, name, object: "" }
    }

    /// Reads `>   depot.c:weigh (10x) [/srv/depot]`, of which all but `file:function` is optional.
    pub fn labelled(costs: Vec<i64>, label: &'a str) -> Option<Self> {
        let (mark, label) = matched((opt(cell(one_of("*<>"))), rest), label)?;
        let role = match mark {
            Some('<') => Role::Caller,
            Some('>') => Role::Callee,
            _ => Role::Function,
        };
        // `[clone .part.0]` and `[abi:cxx11]` are parts of names.
        let is_object = |(_, object): &(&str, &str)| object.starts_with(['/', '.', '?']) || object.is_empty();
        let object = label.strip_suffix(']').and_then(|rest| rest.rsplit_once(" [")).filter(is_object);
        let (label, object) = object.unwrap_or((label, ""));
        let counted = label.strip_suffix("x)").and_then(|rest| rest.rsplit_once(" ("));
        let counted =
            counted.and_then(|(label, calls)| Some((label, matched(cell(grouped_integer), calls)?)));
        let (file, name) = counted.map_or(label, |(label, _)| label).split_once(':')?;
        Some(Row { costs, role, calls: counted.map(|(_, calls)| calls), file, name, object })
    }

    pub fn frame_info(&self) -> FrameInfo<'a> {
        FrameInfo {
            file: known(self.file),
            module: known(self.object),
            file_role: FileRole::OfLine,
            ..match without_depth(self.name) {
                "???" => FrameInfo::of_kind("???", Kind::Unknown),
                name => symbol_or_address(name),
            }
        }
    }
}
