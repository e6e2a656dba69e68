//! Reads values from a part of a document that is in memory.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::delimiters::Search;
use super::fault::{Fault, Parsed};
use super::{Loose, Number, Text, loose, plain};

pub(super) const AFTER_AN_ELEMENT: &str = "expected `,` or `]`";
pub(super) const AFTER_A_MEMBER: &str = "expected `,` or `}`";

/// Reads an object from a [`Cursor`], with a statement for each key that reads its value. Other keys are skipped, and
/// none of these may come twice. It is for the records of which a file has millions: serde takes twice as long.
macro_rules! fields {
    ($cursor:ident { $($key:literal => $read:expr,)* }) => {{
        let mut seen = 0u32;
        $cursor.members(|$cursor, key| {
            let mut bit = 1;
            $(
                bit <<= 1;
                if &*key == $key {
                    if seen & bit != 0 {
                        return Err($cursor.objection("duplicate", $key));
                    }
                    seen |= bit;
                    $read;
                    return Ok(());
                }
            )*
            $cursor.skip()
        })
    }};
}
pub(crate) use fields;

/// A text and how much of it has been read.
#[derive(Debug)]
pub struct Cursor<'a> {
    text: &'a [u8],
    /// The same text if it is all UTF-8, which spares serde_json the check of each string.
    checked: Option<&'a str>,
    at: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        Cursor { text, checked: str::from_utf8(text).ok(), at: 0 }
    }

    pub fn of_text(text: &'a str) -> Self {
        Cursor { text: text.as_bytes(), checked: Some(text), at: 0 }
    }

    pub fn offset(&self) -> usize {
        self.at
    }

    /// The next value, of any type.
    #[inline(never)]
    pub fn parse<T: Deserialize<'a>>(&mut self) -> Parsed<T> {
        let (value, length) = match self.checked.and_then(|text| text.get(self.at..)) {
            Some(text) => first(serde_json::Deserializer::from_str(text)),
            None => first(serde_json::Deserializer::from_slice(&self.text[self.at..])),
        };
        let value = value.ok_or(Fault::Cut)?.map_err(|error| Fault::Value(self.at, error))?;
        self.at += length;
        Ok(value)
    }

    /// The next value if it is a plain whole number. Otherwise it is still to be read.
    #[inline(always)]
    pub fn natural(&mut self) -> Option<i64> {
        let (Number::Whole(whole), length) = plain::number(&self.text[self.at..])? else { return None };
        self.at += length;
        Some(whole)
    }

    /// [`Cursor::parse`] for an `i64` or an `Option<i64>`.
    #[inline(always)]
    pub fn whole<T: From<i64> + Deserialize<'a>>(&mut self) -> Parsed<T> {
        self.natural().map_or_else(|| self.parse(), |whole| Ok(whole.into()))
    }

    /// [`Cursor::parse`] for a `Number` or an `Option<Number>`.
    #[inline(always)]
    pub fn number<T: From<Number> + Deserialize<'a>>(&mut self) -> Parsed<T> {
        self.plain_number().map_or_else(|| self.parse(), |number| Ok(number.into()))
    }

    #[inline(always)]
    pub fn text(&mut self) -> Parsed<Text<'a>> {
        self.plain_string().map_or_else(|| self.parse(), |text| Ok(Text(text.into())))
    }

    #[inline(always)]
    pub fn any(&mut self) -> Parsed<Loose<'a>> {
        match self.plain_string() {
            Some(text) => Ok(Loose::Text(text.into())),
            None => self.plain_number().map_or_else(|| self.any_other(), |number| Ok(Loose::Number(number))),
        }
    }

    /// A string is read as a [`Text`], because serde would refuse half of a surrogate pair.
    #[inline(never)]
    fn any_other(&mut self) -> Parsed<Loose<'a>> {
        match self.peek() {
            Some(b'"') => self.parse().map(|Text(text)| Loose::Text(text)),
            _ => self.parse(),
        }
    }

    #[inline]
    pub fn skip(&mut self) -> Parsed<()> {
        let is_plain = self.plain_string().is_some() || self.plain_number().is_some();
        if is_plain { Ok(()) } else { self.parse::<IgnoredAny>().map(drop) }
    }

    /// The text of the value that `read` reads.
    #[inline]
    pub fn written(&mut self, read: impl FnOnce(&mut Self) -> Parsed<()>) -> Parsed<&'a str> {
        let start = self.at;
        read(self)?;
        let text = self.checked.and_then(|text| text.get(start..self.at));
        let text = text.or_else(|| str::from_utf8(&self.text[start..self.at]).ok());
        text.ok_or(Fault::Syntax(start, "invalid unicode code point"))
    }

    /// Calls `read` with each key of an object, for it to read the value.
    #[inline(always)]
    pub fn members(&mut self, mut read: impl FnMut(&mut Self, Text<'a>) -> Parsed<()>) -> Parsed<()> {
        if self.peek() != Some(b'{') {
            return self.parse::<BTreeMap<(), ()>>().map(drop);
        }
        let mut has_more = self.open(b'}');
        while has_more {
            if self.peek() != Some(b'"') {
                return Err(self.unexpected("key must be a string"));
            }
            let key = self.text()?;
            if self.peek() != Some(b':') {
                return Err(self.unexpected("expected `:`"));
            }
            self.take();
            self.peek();
            read(self, key)?;
            has_more = self.has_more(b'}', AFTER_A_MEMBER)?;
        }
        Ok(())
    }

    /// Calls `read` for each element of an array. `null` has none.
    #[inline]
    pub fn elements(&mut self, mut read: impl FnMut(&mut Self) -> Parsed<()>) -> Parsed<()> {
        if self.peek() != Some(b'[') {
            return self.parse::<Option<Vec<()>>>().map(drop);
        }
        let mut has_more = self.open(b']');
        while has_more {
            read(self)?;
            has_more = self.has_more(b']', AFTER_AN_ELEMENT)?;
        }
        Ok(())
    }

    /// The fault of an object whose field is `missing` or a `duplicate`.
    pub fn objection(&self, state: &str, key: &str) -> Fault {
        Fault::objection(self.at, format!("{state} field `{key}`"))
    }

    /// Takes an opening bracket, and its `closing` one if that follows. Says whether an item does.
    #[inline(always)]
    fn open(&mut self, closing: u8) -> bool {
        self.take();
        let is_empty = self.peek() == Some(closing);
        self.at += usize::from(is_empty);
        !is_empty
    }

    /// Takes what follows an item. Says whether another does.
    #[inline(always)]
    fn has_more(&mut self, closing: u8, expected: &'static str) -> Parsed<bool> {
        let delimiter = self.peek().filter(|&byte| byte == b',' || byte == closing);
        let has_more = delimiter.ok_or_else(|| self.unexpected(expected))? == b',';
        self.take();
        if has_more && self.peek() == Some(closing) {
            Err(self.unexpected("trailing comma"))
        } else {
            Ok(has_more)
        }
    }

    #[inline(always)]
    fn plain_number(&mut self) -> Option<Number> {
        let (number, length) = plain::number(&self.text[self.at..])?;
        self.at += length;
        Some(number)
    }

    #[inline(always)]
    fn plain_string(&mut self) -> Option<&'a str> {
        let end = self.at + plain::string(&self.text[self.at..])?;
        let text = self.checked?.get(self.at + 1..end - 1)?;
        self.at = end;
        Some(text)
    }

    /// The fault in the byte that [`Cursor::peek`] gave, or in there being none.
    #[cold]
    fn unexpected(&self, cause: &'static str) -> Fault {
        if self.at < self.text.len() { Fault::Syntax(self.at, cause) } else { Fault::Cut }
    }

    /// Passes over white space, and gives the byte after it.
    #[inline(always)]
    pub fn peek(&mut self) -> Option<u8> {
        loop {
            let byte = *self.text.get(self.at)?;
            if byte > b' ' || !is_space(byte) {
                return Some(byte);
            }
            self.at += 1;
        }
    }

    /// Passes over the byte that [`Cursor::peek`] gave.
    #[inline]
    pub(super) fn take(&mut self) {
        self.at += 1;
    }

    /// Gives `read` a mended copy of the value at `start`, in which it found this `fault`.
    #[cold]
    pub(super) fn read_mended<T>(
        &mut self,
        start: usize,
        fault: Fault,
        read: impl FnOnce(&mut Cursor) -> Parsed<T>,
    ) -> Parsed<T> {
        let rest = &self.text[start..];
        let delimiter = Search::default().find(rest);
        let Some(mended) = loose::mended(delimiter.map_or(rest, |at| &rest[..=at])) else {
            return Err(fault);
        };
        let mut cursor = Cursor::new(&mended);
        // Mending moves bytes a little, though not to another line.
        let moved = |at: usize| (start + at).min(self.text.len() - 1);
        let value = read(&mut cursor).map_err(|fault| match fault {
            Fault::Value(at, error) => Fault::Value(moved(at), error),
            Fault::Syntax(at, cause) => Fault::Syntax(moved(at), cause),
            other => other,
        })?;
        cursor.peek();
        if mended.len() - cursor.at > usize::from(delimiter.is_some()) {
            return Err(Fault::Syntax(start, "expected `,` after this value"));
        }
        self.at = start + delimiter.unwrap_or(rest.len());
        Ok(value)
    }
}

/// The first value of a text, and where it ends.
fn first<'a, T: Deserialize<'a>>(
    json: serde_json::Deserializer<impl serde_json::de::Read<'a>>,
) -> (Option<serde_json::Result<T>>, usize) {
    let mut values = json.into_iter();
    (values.next(), values.byte_offset())
}

#[inline]
pub fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\n' | b'\r' | b'\t')
}
