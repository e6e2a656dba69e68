//! What terminals, browsers and spreadsheets do to single characters.

use std::borrow::Cow;

use memchr::{memchr, memchr_iter, memchr3_iter, memmem};
use nom::branch::alt;
use nom::bytes::complete::{tag, take_till, take_while};
use nom::character::complete::{char, satisfy};
use nom::combinator::opt;
use nom::{IResult, Parser};

/// Makes CRLF, and a carriage return on its own, a line feed.
pub fn line_ends(text: &str) -> Option<String> {
    memchr(b'\r', text.as_bytes())?;
    Some(text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace('\r', "\n"))
}

/// Removes colours, cursor movements and links.
pub fn without_escape_sequences(text: &str) -> Option<String> {
    let (plain, rest) = text.split_at_checked(memchr(0x1b, text.as_bytes())?)?;
    let pieces = rest.split('\x1b').map(|piece| sequence(piece).map_or(piece, |(after, ())| after));
    Some(std::iter::once(plain).chain(pieces).collect())
}

/// What follows the escape character, in the grammar of ECMA-48.
fn sequence(text: &str) -> IResult<&str, ()> {
    let last = || opt(satisfy(|c| ('0'..='~').contains(&c)));
    alt((
        (char('['), take_while(|c| (' '..='?').contains(&c)), last()).map(drop),
        (char(']'), take_till(|c| c == '\x07' || c == '\n'), opt(tag("\x07"))).map(drop),
        (take_while(|c| ('!'..='/').contains(&c)), last()).map(drop),
    ))
    .parse(text)
}

/// Decodes HTML entities. The `&` of a C++ reference is never followed by one of these.
pub fn without_entities(text: &str) -> Option<String> {
    const COMMON: [&[u8]; 6] = [b"&lt;", b"&gt;", b"&amp;", b"&quot;", b"&nbsp;", b"&#"];
    let bytes = text.as_bytes();
    memchr_iter(b'&', bytes).find(|&at| COMMON.iter().any(|entity| bytes[at..].starts_with(entity)))?;
    match html_escape::decode_html_entities(text) {
        Cow::Owned(decoded) => Some(decoded),
        Cow::Borrowed(_) => None,
    }
}

/// Makes no-break spaces plain, and removes those that have no width.
pub fn plain_spaces(text: &str) -> Option<String> {
    const NO_BREAK: [char; 3] = ['\u{a0}', '\u{2007}', '\u{202f}'];
    const NO_WIDTH: [char; 2] = ['\u{200b}', '\u{feff}'];
    let holds = |space: &char| memmem::find(text.as_bytes(), space.to_string().as_bytes()).is_some();
    (!text.is_ascii() && NO_BREAK.iter().chain(&NO_WIDTH).any(holds))
        .then(|| text.replace(NO_BREAK, " ").replace(NO_WIDTH, ""))
}

/// Makes the decimal commas of delimited cells points. `1,250` alone may be a thousand, so some cell must show that
/// the comma is decimal, and none that the point is.
pub fn decimal_points(text: &str) -> Option<String> {
    let mut commas = Vec::new();
    let mut is_certain = false;
    for start in memchr3_iter(b';', b'\t', b'"', text.as_bytes()).map(|at| at + 1) {
        let delimiter = text.as_bytes()[start - 1];
        let cell = &text.as_bytes()[start..];
        let Some((whole, mark, fraction)) = decimal_cell(cell, delimiter) else { continue };
        if mark == b'.' {
            return None;
        }
        is_certain |= fraction != 3 || whole > 3 || cell.starts_with(b"0");
        commas.push(start + whole);
    }
    let mut bytes = is_certain.then(|| text.as_bytes().to_vec())?;
    commas.into_iter().for_each(|comma| bytes[comma] = b'.');
    String::from_utf8(bytes).ok()
}

/// For a cell that is a decimal number: how many digits stand before its mark, the mark, and how many after it.
fn decimal_cell(cell: &[u8], delimiter: u8) -> Option<(usize, u8, usize)> {
    let digits = |bytes: &[u8]| bytes.iter().take_while(|byte| byte.is_ascii_digit()).count();
    let sign = usize::from(cell.starts_with(b"-"));
    let whole = sign + Some(digits(&cell[sign..])).filter(|&count| count > 0)?;
    let (&mark, rest) = cell[whole..].split_first().filter(|(mark, _)| b",.".contains(mark))?;
    let fraction = digits(rest);
    let ends = rest.get(fraction).is_none_or(|&next| next == delimiter || next == b'\n');
    ends.then_some((whole, mark, fraction))
}
