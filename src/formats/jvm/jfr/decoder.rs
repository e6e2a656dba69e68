//! JFR's encodings of integers and strings.

use std::borrow::Cow;

use crate::model::ErrorKind::Damaged;
use crate::model::{Error, Result};
use crate::text::escape::decode;

/// Says that a recording contradicts itself.
pub fn damaged(cause: &str) -> Error {
    Error::new(Damaged(format!("the recording is cut off or damaged: {cause}").into()))
}

/// A string as it is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Text<'a> {
    /// A key of the pool of strings.
    Pooled(u64),
    Utf8(&'a [u8]),
    /// One integer for each UTF-16 unit.
    Chars(&'a [u8]),
    Latin1(&'a [u8]),
}

impl<'a> Text<'a> {
    /// Empty for a string that is in the pool.
    pub fn decode(self) -> Cow<'a, str> {
        match self {
            Text::Pooled(_) => Cow::default(),
            Text::Utf8(bytes) => decode(bytes),
            Text::Latin1(bytes) => bytes.iter().copied().map(char::from).collect(),
            Text::Chars(bytes) => {
                let mut decoder = Decoder(bytes);
                let units = std::iter::from_fn(|| decoder.integer().ok().map(|unit| unit as u16));
                char::decode_utf16(units).map(|unit| unit.unwrap_or(char::REPLACEMENT_CHARACTER)).collect()
            }
        }
    }
}

/// The bytes that are still to be read.
#[derive(Clone, Copy, Debug)]
pub struct Decoder<'a>(pub &'a [u8]);

impl<'a> Decoder<'a> {
    pub fn take(&mut self, length: u64) -> Result<&'a [u8]> {
        usize::try_from(length).ok().and_then(|length| self.0.split_off(..length)).ok_or_else(overrun)
    }

    #[inline]
    pub fn byte(&mut self) -> Result<u8> {
        self.0.split_off_first().copied().ok_or_else(overrun)
    }

    /// LEB128, except that a ninth byte gives all of its bits.
    #[inline]
    pub fn integer(&mut self) -> Result<u64> {
        let mut value = 0;
        for shift in (0..56).step_by(7) {
            let byte = self.byte()?;
            value |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(value);
            }
        }
        Ok(value | u64::from(self.byte()?) << 56)
    }

    pub fn integers<const N: usize>(&mut self) -> Result<[u64; N]> {
        let mut values = [0; N];
        for value in &mut values {
            *value = self.integer()?;
        }
        Ok(values)
    }

    /// A null string reads as an empty one.
    pub fn text(&mut self) -> Result<Text<'a>> {
        Ok(match self.byte()? {
            0 | 1 => Text::Utf8(&[]),
            2 => Text::Pooled(self.integer()?),
            3 => Text::Utf8(self.integer().and_then(|length| self.take(length))?),
            4 => {
                let count = self.integer()?;
                Text::Chars(self.spanned(|decoder| (0..count).try_for_each(|_| decoder.integer().map(drop)))?)
            }
            5 => Text::Latin1(self.integer().and_then(|length| self.take(length))?),
            _ => return Err(damaged("a string has an unknown encoding")),
        })
    }

    /// The bytes that `read` takes.
    pub fn spanned(&mut self, read: impl FnOnce(&mut Self) -> Result<()>) -> Result<&'a [u8]> {
        let start = self.0;
        read(self)?;
        Ok(&start[..start.len() - self.0.len()])
    }
}

#[cold]
fn overrun() -> Error {
    damaged("a value runs past the end of its event")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_ninth_byte_of_an_integer_has_eight_bits() {
        assert_eq!(Decoder(&[0xac, 0x02]).integer(), Ok(300));
        assert_eq!(Decoder(&[0x85, 0x80, 0x80, 0]).integer(), Ok(5));
        assert_eq!(Decoder(&[0xff; 9]).integer(), Ok(u64::MAX));
        assert!(Decoder(&[0xff; 8]).integer().is_err());
    }

    #[test]
    fn strings_have_three_encodings() {
        for bytes in [&b"\x03\x03a\xc3\xa9"[..], b"\x04\x02a\xe9\x01", b"\x05\x02a\xe9"] {
            assert_eq!(Decoder(bytes).text().unwrap().decode(), "aé");
        }
    }
}
