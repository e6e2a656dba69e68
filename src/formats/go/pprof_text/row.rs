//! The values, names and rows in the reports of `go tool pprof`.

use nom::Parser;
use nom::bytes::complete::{take_while, take_while1};
use nom::character::complete::{char, digit1, one_of};
use nom::combinator::{opt, recognize, rest};
use nom::number::complete::double;
use nom::sequence::{preceded, terminated};

use crate::formats::shared::grammar::{Parsed, cell, location_without_column, matched};
use crate::formats::shared::printed::symbol_or_address;
use crate::formats::shared::units::{SECOND, convert};
use crate::model::{FileRole, FrameInfo, Unit};
use crate::text::decimal::{proportion, scaled};

/// Values are printed with two decimals at most.
const PARTS: i64 = 100;

/// A value as it is printed, such as `42.19MB`. Zero and counts have no unit.
#[derive(Clone, Copy, Debug)]
pub struct Value<'a> {
    /// The number is `digits / parts`. `parts` is [`PARTS`], or 1 if that would overflow.
    digits: i64,
    parts: i64,
    pub suffix: &'a str,
}

impl Value<'_> {
    /// The unit that `suffix` is a multiple of, and the factor.
    pub fn unit(suffix: &str) -> Option<(Unit, i64)> {
        match suffix {
            "" | "samples" | "objects" => Some((Unit::Count, 1)),
            "mins" => Some(convert("minute")),
            "hrs" => Some(convert("hour")),
            "days" => Some((Unit::Nanoseconds, 24 * 3600 * SECOND)),
            "TB" => Some((Unit::Bytes, 1 << 40)),
            "PB" => Some((Unit::Bytes, 1 << 50)),
            _ => Some(convert(suffix)).filter(|&(unit, _)| unit != Unit::Count),
        }
    }

    /// The [`Value::unit`] of its suffix, if it has one.
    pub fn own_unit(self) -> Option<(Unit, i64)> {
        if self.suffix.is_empty() { None } else { Value::unit(self.suffix) }
    }

    /// No count has decimals, and Go's pprof gives all else a unit.
    pub fn is_bare_fraction(self) -> bool {
        self.suffix.is_empty() && self.digits % self.parts != 0
    }

    fn factor(self, bare_factor: i64) -> i64 {
        self.own_unit().map_or(bare_factor, |(_, factor)| factor)
    }

    /// The value in the metric's unit. A value without a suffix is multiplied by `bare_factor`.
    pub fn cost(self, bare_factor: i64) -> i64 {
        proportion(self.digits, self.factor(bare_factor), self.parts)
    }

    /// The worth of its last digit. gperftools prints one decimal, and the unit only above the table.
    pub fn resolution(self, bare_factor: i64) -> i64 {
        self.factor(bare_factor) / if self.suffix.is_empty() { 10 } else { PARTS }
    }
}

pub fn value(text: &str) -> Parsed<'_, Value<'_>> {
    let number = recognize((opt(one_of("+-")), digit1, opt((char('.'), digit1))));
    let grammar = (number, take_while(char::is_alphabetic)).map_opt(|(number, suffix): (&str, &str)| {
        let number = number.trim_start_matches('+').as_bytes();
        let (digits, parts) =
            scaled(number, 2).map(|digits| (digits, PARTS)).or(scaled(number, 0).map(|it| (it, 1)))?;
        Value::unit(suffix).map(|_| Value { digits, parts, suffix })
    });
    cell(grammar).parse(text)
}

/// `54.82%` or `1.2e-05%`, as a fraction of 1.
fn share(text: &str) -> Parsed<'_, f64> {
    cell(terminated(double, char('%'))).map(|percentage| percentage / 100.0).parse(text)
}

/// A function in `-top`, `-tree` or `-peek`: `340ms 44.74% 44.74%  380ms 50.00%  | main.mix`.
#[derive(Clone, Copy, Debug)]
pub struct Node<'a> {
    pub flat: Value<'a>,
    pub cum: Value<'a>,
    pub cum_share: f64,
    pub label: &'a str,
}

impl<'a> Node<'a> {
    pub fn parse(line: &'a str) -> Option<Self> {
        let grammar = (value, share, share, value, share, opt(cell(char('|'))), rest);
        let (flat, _, _, cum, cum_share, _, label) = matched(grammar, line)?;
        let label = without_inlining(label);
        (!label.is_empty() && !label.contains("% ")).then_some(Node { flat, cum, cum_share, label })
    }
}

/// The cost and the other end of a call: `40ms 10.53% |   runtime.asyncPreempt`.
pub fn edge(line: &str) -> Option<(Value<'_>, &str)> {
    matched((value, preceded((share, cell(char('|'))), rest.map(without_inlining))), line)
}

fn without_inlining(label: &str) -> &str {
    let label = label.trim_ascii();
    label.strip_suffix(" (inline)").or(label.strip_suffix(" (partial-inline)")).unwrap_or(label)
}

/// Reads `00000000004dd852 main.weigh main.go:21 (inline)`, of which all but the name is optional.
pub fn frame_info(label: &str) -> FrameInfo<'_> {
    let inlined = label.trim_ascii_end().ends_with(" (inline)");
    let address = terminated(take_while1(|c: char| c.is_ascii_hexdigit()), char(' '));
    let label = without_inlining(label);
    let addressed = matched((address, rest), label).filter(|(address, _)| address.len() == 16);
    let label = addressed.map_or(label, |(_, label)| label);
    let located =
        label.rsplit_once(' ').and_then(|(name, place)| Some((name, location_without_column(place)?)));
    let (name, (file, line)) = located.unwrap_or((label, ("", 0)));
    let file_role = if file.is_empty() { FileRole::Unstated } else { FileRole::OfLine };
    FrameInfo { file, line, inlined: inlined && !file.is_empty(), file_role, ..symbol_or_address(name) }
}
