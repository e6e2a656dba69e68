//! Parts of nom grammars for the lines of printed reports. A cell takes the spaces around it.

use nom::branch::alt;
use nom::bytes::complete::take_while1;
use nom::character::complete::{char, digit1, one_of, space0, space1};
use nom::combinator::{eof, opt, recognize};
use nom::sequence::{delimited, terminated};
use nom::{IResult, Parser};

use crate::text::decimal;

pub type Parsed<'a, T> = IResult<&'a str, T, ()>;

/// What `grammar` makes of the start of a line.
pub fn matched<'a, T>(mut grammar: impl Parser<&'a str, Output = T, Error = ()>, line: &'a str) -> Option<T> {
    grammar.parse(line).ok().map(|(_, value)| value)
}

/// What `grammar` makes of one or more whole words.
pub fn cell<'a, T>(
    grammar: impl Parser<&'a str, Output = T, Error = ()>,
) -> impl Parser<&'a str, Output = T, Error = ()> {
    delimited(space0, grammar, alt((space1, eof)))
}

pub fn word(text: &str) -> Parsed<'_, &str> {
    take_while1(|c: char| !c.is_ascii_whitespace()).parse(text)
}

/// `1200`
pub fn integer(text: &str) -> Parsed<'_, i64> {
    digit1.map_opt(|digits: &str| decimal::whole(digits.as_bytes())).parse(text)
}

/// `1,200` or `-1200`
pub fn grouped_integer(text: &str) -> Parsed<'_, i64> {
    let digits = recognize((digit1, opt(take_while1(|c: char| c.is_ascii_digit() || c == ','))));
    let size = digits.map_opt(|digits: &str| decimal::shifted(digits.bytes().filter(u8::is_ascii_digit), 0));
    (opt(char('-')), size).map(|(sign, size)| if sign.is_some() { -size } else { size }).parse(text)
}

/// `0.25`, or `0,25` from another locale, times ten to the power `places`.
pub fn fraction<'a>(places: i32) -> impl Parser<&'a str, Output = i64, Error = ()> {
    (digit1, one_of(".,"), digit1).map_opt(move |(whole, _, decimals): (&str, _, &str)| {
        decimal::shifted(whole.bytes().chain(decimals.bytes()), places - i32::try_from(decimals.len()).ok()?)
    })
}

/// `0.25` in nanoseconds.
pub fn seconds(text: &str) -> Parsed<'_, i64> {
    fraction(9).parse(text)
}

/// `12.50%` in millionths.
pub fn percentage(text: &str) -> Parsed<'_, i64> {
    terminated(fraction(4), char('%')).parse(text)
}

/// The column of the first character that is not a space or a tab.
pub fn indentation(line: &str) -> usize {
    line.len() - line.trim_ascii_start().len()
}

/// The file and the line of `main.c:12`.
pub fn location(text: &str) -> Option<(&str, u32)> {
    let (file, line) = text.rsplit_once(':')?;
    Some((file, decimal::whole(line.as_bytes())?.try_into().ok()?))
}

/// The file and the line of `main.c:12`, or of `main.c:12:7` with a column.
pub fn location_without_column(text: &str) -> Option<(&str, u32)> {
    let (file, line) = location(text)?;
    Some(location(file).unwrap_or((file, line)))
}

#[test]
fn a_cell_is_a_whole_word() {
    assert_eq!(cell(seconds).parse("  0,25  f"), Ok(("f", 250_000_000)));
    assert_eq!(matched(cell(grouped_integer), "-1,200"), Some(-1200));
    assert_eq!(matched(cell(percentage), "12.50% f"), Some(125_000));
    for text in ["0.25s", "25", "1.5.py:3", "99999999999.0"] {
        assert_eq!(matched(cell(seconds), text), None, "{text}");
    }
}
