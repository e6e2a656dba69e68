//! The rows of gprof's two tables.

use nom::Parser;
use nom::branch::alt;
use nom::character::complete::{char, digit1, one_of};
use nom::combinator::{opt, rest};
use nom::sequence::terminated;

use crate::formats::shared::grammar::{Parsed, cell, fraction, integer, location, matched, seconds};
use crate::model::{FileRole, FrameInfo};

/// `39.34  1.98  1.98  250  0.01  0.01  weigh`. A function that was not built with `-pg` has no calls.
pub struct FlatRow<'a> {
    /// In millionths.
    pub share: i64,
    pub cumulative: i64,
    pub self_time: i64,
    pub calls: i64,
    pub label: &'a str,
}

impl<'a> FlatRow<'a> {
    pub fn parse(line: &'a str) -> Option<Self> {
        let calls = terminated(cell(integer), (cell(seconds), cell(seconds)));
        let grammar = (cell(fraction(4)), cell(seconds), cell(seconds), opt(calls), rest);
        let (share, cumulative, self_time, calls, label) = matched(grammar, line)?;
        let label = without_index(label).unwrap_or(label.trim_ascii_end());
        is_name(label).then_some(FlatRow { share, cumulative, self_time, calls: calls.unwrap_or(0), label })
    }
}

/// A function's own row in the call graph, or that of one of its callers or callees.
///
/// ```text
///                 0.12    0.00      10/10          ship [3]
/// [7]     20.3    0.12    0.00      10+20      stack_up [7]
///                                   20             stack_up [7]
/// ```
pub struct GraphRow<'a> {
    pub is_primary: bool,
    pub self_time: i64,
    /// Its self time and that of its children.
    pub total: i64,
    pub calls: i64,
    pub label: &'a str,
}

impl<'a> GraphRow<'a> {
    pub fn parse(line: &'a str) -> Option<Self> {
        let primary = (cell(index), cell(fraction(4)));
        let calls = cell(terminated(integer, opt((one_of("/+"), digit1))));
        let grammar = (opt(primary), opt((cell(seconds), cell(seconds))), opt(calls), rest);
        let (primary, times, calls, label) = matched(grammar, line)?;
        let (self_time, children) = times.or(calls.map(|_| (0, 0)))?;
        Some(GraphRow {
            is_primary: primary.is_some(),
            self_time,
            total: self_time.saturating_add(children),
            calls: calls.unwrap_or(0),
            label: without_index(label).filter(|label| is_name(label))?,
        })
    }
}

/// `[7]`, or `(7)` for a function whose own entry is not printed.
fn index(text: &str) -> Parsed<'_, ()> {
    alt(((char('['), digit1, char(']')), (char('('), digit1, char(')')))).map(drop).parse(text)
}

fn without_index(label: &str) -> Option<&str> {
    let (name, last) = label.trim_ascii_end().rsplit_once(' ')?;
    matched(cell(index), last).map(|()| name.trim_ascii_end())
}

/// Whether a label is only a name. One with a time in it is several rows that lost their line breaks.
fn is_name(label: &str) -> bool {
    !label.is_empty() && label.split(' ').all(|word| matched(cell(seconds), word).is_none())
}

/// Under `-l`, a name is followed by `(depot.c:9 @ 11f9)`.
pub fn frame_info(name: &str) -> FrameInfo<'_> {
    let located = || {
        let (name, place) = name.strip_suffix(')')?.rsplit_once(" (")?;
        let (file, line) = location(place.split_once(" @ ")?.0)?;
        Some(FrameInfo { file, line, file_role: FileRole::OfLine, ..FrameInfo::named(name) })
    };
    located().unwrap_or(FrameInfo::named(name))
}
