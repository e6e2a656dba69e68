//! Reads a JSON document of any length, of which only a window is in memory.
//!
//! A format walks the outer objects here, and has serde parse the small values in them. The long lists, which hold
//! nearly all the bytes, are parsed on several threads: see [`Document::scan`].

mod lists;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::DeserializeOwned;

pub use self::lists::Batch;
use super::cursor::{AFTER_A_MEMBER, AFTER_AN_ELEMENT, Cursor, is_space};
use super::delimiters::Search;
use super::fault::{Fault, Parsed, Position};
use super::outline::split_string;
use super::{Loose, Text, ensure_room_for};
use crate::input::Input;
use crate::model::ErrorKind::OutOfMemory;
use crate::model::{Error, Limit, Result, Room, ensure_room};

/// How much is read at a time.
const STEP: usize = 64 << 10;
const VALUE: &Limit = &Limit::bytes("one value of its JSON is larger than", 1 << 30);

/// An input that is being read as JSON. After an error it is of no more use.
pub struct Document<'i> {
    input: &'i mut Input,
    /// Its kind, as errors name it: `a speedscope file`.
    what: &'static str,
    is_loose: bool,
    /// Its outermost bracket has been taken.
    has_begun: bool,
    /// What has been read of the input. The part before `start` is done with.
    window: Vec<u8>,
    start: usize,
    /// Where `start` is in the document.
    position: Position,
    length: usize,
    /// For what the format keeps of the document.
    room: Room,
}

impl<'i> Document<'i> {
    pub fn new(input: &'i mut Input, what: &'static str) -> Self {
        Document {
            input,
            what,
            is_loose: false,
            has_begun: false,
            window: Vec::new(),
            start: 0,
            position: Position::default(),
            length: 0,
            room: Room::default(),
        }
    }

    /// Allows what [`super::loose`] mends, and a document that is an array to lack its end.
    pub fn loose(self) -> Self {
        Document { is_loose: true, ..self }
    }

    /// How many bytes have been read of the input.
    pub fn length(&self) -> usize {
        self.length
    }

    /// The first byte of what comes next.
    pub fn peek(&mut self) -> Result<Option<u8>> {
        loop {
            self.advance(self.rest().iter().take_while(|&&byte| is_space(byte)).count());
            if !self.rest().is_empty() || !self.read_more(STEP)? {
                return Ok(self.rest().first().copied());
            }
        }
    }

    /// Fails unless the document is over.
    pub fn end(&mut self) -> Result<()> {
        self.peek()?.map_or(Ok(()), |_| Err(self.unexpected("trailing characters")))
    }

    /// Gives `read` the next value, whole. In a loose document it may be called again, with a mended copy.
    pub fn with_value<T>(&mut self, mut read: impl FnMut(&mut Cursor) -> Parsed<T>) -> Result<T> {
        let length = self.value_length()?;
        let mut cursor = Cursor::new(&self.rest()[..length]);
        let value = match read(&mut cursor) {
            Err(fault) if self.is_loose => cursor.read_mended(0, fault, read),
            value => value,
        };
        let value = value.map_err(|fault| self.error(fault))?;
        self.advance(cursor.offset());
        Ok(value)
    }

    /// [`Document::with_value`] for a value that is kept, and that may be large.
    pub fn keep<T>(&mut self, read: impl FnMut(&mut Cursor) -> Parsed<T>) -> Result<T> {
        let length = self.value_length()?;
        ensure_room_for(&self.rest()[..length])?;
        self.room.grow(length)?;
        self.with_value(read)
    }

    pub fn value<T: DeserializeOwned>(&mut self) -> Result<T> {
        self.keep(|value| value.parse())
    }

    pub fn text(&mut self) -> Result<Text<'static>> {
        self.keep(|value| value.parse().map(Text::into_owned))
    }

    pub fn any(&mut self) -> Result<Loose<'static>> {
        self.keep(|value| value.any().map(Loose::into_owned))
    }

    /// `None` if the next value is `null`.
    pub fn optional<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<Option<T>> {
        if self.peek()? == Some(b'n') { self.value::<()>().map(|()| None) } else { read(self).map(Some) }
    }

    /// Calls `read` with each key of an object, for it to read the value. A value that it leaves is skipped.
    pub fn entries(&mut self, mut read: impl FnMut(&mut Self, &str) -> Result<()>) -> Result<()> {
        self.open::<BTreeMap<(), ()>>(b'{')?;
        self.items(b'}', AFTER_A_MEMBER, |document| {
            let key = document.key()?;
            let before = document.offset();
            read(document, &key)?;
            if document.offset() == before { document.skip() } else { Ok(()) }
        })
    }

    /// [`Document::entries`] for a struct: it must have the `required` keys, and no key that is read may come twice.
    pub fn fields(
        &mut self,
        required: &[&str],
        mut read: impl FnMut(&mut Self, &str) -> Result<()>,
    ) -> Result<()> {
        let mut seen = Vec::<String>::new();
        self.entries(|document, key| {
            if seen.iter().any(|other| other == key) {
                return Err(document.objection(format!("duplicate field `{key}`")));
            }
            let before = document.offset();
            read(document, key)?;
            if document.offset() != before {
                seen.push(key.to_owned());
            }
            Ok(())
        })?;
        let missing = required.iter().find(|&key| !seen.iter().any(|other| other == key));
        missing.map_or(Ok(()), |key| Err(self.objection(format!("missing field `{key}`"))))
    }

    /// An array of a few large elements, each of which `read` walks.
    pub fn array<T>(&mut self, mut read: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut elements = Vec::new();
        self.open::<Vec<()>>(b'[')?;
        self.items(b']', AFTER_AN_ELEMENT, |document| {
            elements.push(read(document)?);
            document.room.grow(size_of::<T>())
        })?;
        Ok(elements)
    }

    fn skip(&mut self) -> Result<()> {
        self.with_value(|value| value.skip())
    }

    /// Takes an opening bracket. If there is another kind of value, reading it as a `T` says which.
    fn open<T: DeserializeOwned>(&mut self, bracket: u8) -> Result<()> {
        let first = self.peek()?;
        if first == Some(b'"') {
            // The window may hold only the start of the string, which serde would take for a file that is cut off.
            let wanted = if bracket == b'[' { "a sequence" } else { "a map" };
            return Err(self.objection(format!("invalid type: string, expected {wanted}")));
        } else if first != Some(bracket) {
            self.read_more(STEP)?;
            let fault = Cursor::new(self.rest()).parse::<T>().err().unwrap_or(Fault::Cut);
            return Err(self.error(fault));
        }
        self.has_begun = true;
        self.advance(1);
        Ok(())
    }

    /// Calls `read` for each item up to the `closing` bracket.
    fn items(
        &mut self,
        closing: u8,
        no_delimiter: &'static str,
        mut read: impl FnMut(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let mut may_close = true;
        while self.peek()? != Some(closing) {
            read(self)?;
            may_close = self.peek()? == Some(closing);
            match self.peek()? {
                Some(b',') => self.advance(1),
                _ if may_close => {}
                _ => return Err(self.unexpected(no_delimiter)),
            }
        }
        if !may_close && !self.is_loose {
            return Err(self.unexpected("trailing comma"));
        }
        self.advance(1);
        Ok(())
    }

    /// A key, after which it takes the colon.
    fn key(&mut self) -> Result<String> {
        if self.peek()? != Some(b'"') {
            return Err(self.unexpected("key must be a string"));
        }
        while split_string(&self.rest()[1..]).1.is_empty() && self.read_more(self.rest().len().max(STEP))? {}
        let length = self.rest().len() - split_string(&self.rest()[1..]).1.len();
        let key = Text::deserialize(&mut serde_json::Deserializer::from_slice(&self.rest()[..length]));
        let key = key.map_err(|error| self.error(Fault::Value(0, error)))?.to_string();
        self.advance(length);
        if self.peek()? != Some(b':') {
            return Err(self.unexpected("expected `:`"));
        }
        self.advance(1);
        Ok(key)
    }

    /// Reads on until the next value is in the window, and gives its length with its delimiter.
    fn value_length(&mut self) -> Result<usize> {
        self.peek()?;
        Ok(self.up_to_delimiter(0)?.unwrap_or(self.rest().len()))
    }

    /// Reads on to the first delimiter that [`Search::beyond`] finds, and gives the length of the text with it.
    fn up_to_delimiter(&mut self, from: usize) -> Result<Option<usize>> {
        let mut search = Search::beyond(from);
        loop {
            let found = search.find(self.rest());
            if found.is_some() || !self.read_more(STEP)? {
                return Ok(found.map(|at| at + 1));
            }
        }
    }

    /// Returns false at the end of the input.
    fn read_more(&mut self, wanted: usize) -> Result<bool> {
        self.window.drain(..std::mem::take(&mut self.start));
        let filled = self.window.len();
        VALUE.check(filled)?;
        self.input.check_expansion(self.length)?;
        if filled + wanted > self.window.capacity() {
            ensure_room(filled)?;
            self.window.try_reserve(wanted).map_err(|_| Error::new(OutOfMemory))?;
        }
        self.window.resize(filled + wanted, 0);
        let read = self.input.fill(&mut self.window[filled..])?;
        self.window.truncate(filled + read);
        self.length += read;
        Ok(read > 0)
    }

    fn rest(&self) -> &[u8] {
        &self.window[self.start..]
    }

    /// How many bytes of the document are done with.
    fn offset(&self) -> usize {
        self.length - self.rest().len()
    }

    fn advance(&mut self, length: usize) {
        self.position = self.position.after(&self.rest()[..length]);
        self.start += length;
    }

    fn error(&self, fault: Fault) -> Error {
        fault.error(self.rest(), self.position, self.what)
    }

    /// The error for the byte that [`Document::peek`] gave, or for there being none.
    fn unexpected(&self, cause: &'static str) -> Error {
        self.error(if self.rest().is_empty() { Fault::Cut } else { Fault::Syntax(0, cause) })
    }

    /// The error for JSON that is sound, but not what the format has here.
    fn objection(&self, cause: String) -> Error {
        self.error(Fault::objection(0, cause))
    }
}
