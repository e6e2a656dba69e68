//! What terminals and browsers do to single characters.

use std::borrow::Cow;

use memchr::{memchr, memchr_iter, memmem};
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
