//! The part of Python's `marshal` that pstats files use: numbers, strings, tuples and dictionaries.
//!
//! Each object starts with a code, and all numbers are little-endian. An object whose code has the high bit set takes
//! the next reference number, and `r` repeats it. The caller says what comes next, so nothing here nests.

use crate::model::ErrorKind::{CutOff, Expected, Unsupported};
use crate::model::{Error, Result};

const IS_REFERRED_TO: u8 = 0x80;
/// No tuple of plain values in a pstats file is longer.
const MAX_ITEMS: usize = 4;
const LONG_DIGIT_BITS: u32 = 15;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scalar<'a> {
    Integer(i64),
    Float(f64),
    Text(&'a [u8]),
}

/// A finished object that is not a dictionary and holds none.
#[derive(Clone, Debug, PartialEq)]
pub enum Value<'a> {
    Scalar(Scalar<'a>),
    Tuple(Vec<Scalar<'a>>),
}

pub struct Reader<'a> {
    rest: &'a [u8],
    length: usize,
    /// By reference number. `None` is an object that is unfinished or is not a [`Value`].
    objects: Vec<Option<Value<'a>>>,
    /// The strings that Python 2 refers to with `R`.
    interned: Vec<&'a [u8]>,
}

impl<'a> Reader<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Reader { rest: bytes, length: bytes.len(), objects: Vec::new(), interned: Vec::new() }
    }

    pub fn is_at_end(&self) -> bool {
        self.rest.is_empty()
    }

    /// How many objects are kept for references.
    pub fn held(&self) -> usize {
        self.objects.len() + self.interned.len()
    }

    pub fn expected(&self, what: &str) -> Error {
        let offset = self.length - self.rest.len();
        Error::new(Expected(format!("{what} before byte {offset} of this pstats file").into()))
    }

    pub fn begin_dictionary(&mut self) -> Result<()> {
        if self.code()?.0 == b'{' { Ok(()) } else { Err(self.expected("a dictionary")) }
    }

    /// The next key of the innermost dictionary, or `None` at its end.
    pub fn key(&mut self) -> Result<Option<Value<'a>>> {
        match self.rest.strip_prefix(b"0") {
            Some(rest) => {
                self.rest = rest;
                Ok(None)
            }
            None => self.value().map(Some),
        }
    }

    /// Starts a tuple of `length` items, which the caller then reads.
    pub fn begin_tuple(&mut self, length: usize) -> Result<()> {
        let (code, _) = self.code()?;
        let is_right = self.tuple_length(code)? == Some(length);
        if is_right { Ok(()) } else { Err(self.expected(&format!("a tuple of {length}"))) }
    }

    pub fn value(&mut self) -> Result<Value<'a>> {
        let (code, number) = self.code()?;
        let value = match self.tuple_length(code)? {
            Some(length @ ..=MAX_ITEMS) => {
                Value::Tuple((0..length).map(|_| self.scalar()).collect::<Result<_>>()?)
            }
            Some(_) => return Err(self.expected("a shorter tuple")),
            None => self.not_a_tuple(code)?,
        };
        self.keep(number, &value);
        Ok(value)
    }

    pub fn scalar(&mut self) -> Result<Scalar<'a>> {
        let (code, number) = self.code()?;
        let value = self.not_a_tuple(code)?;
        self.keep(number, &value);
        match value {
            Value::Scalar(scalar) => Ok(scalar),
            Value::Tuple(_) => Err(self.expected("a number or a string")),
        }
    }

    fn keep(&mut self, number: Option<usize>, value: &Value<'a>) {
        if let Some(number) = number {
            self.objects[number] = Some(value.clone());
        }
    }

    /// The next code, and the reference number that its object takes.
    fn code(&mut self) -> Result<(u8, Option<usize>)> {
        let [code] = self.array()?;
        if code & IS_REFERRED_TO == 0 {
            return Ok((code, None));
        }
        self.objects.push(None);
        Ok((code & !IS_REFERRED_TO, Some(self.objects.len() - 1)))
    }

    fn tuple_length(&mut self, code: u8) -> Result<Option<usize>> {
        match code {
            b')' => self.short_size().map(Some),
            b'(' => self.size().map(Some),
            _ => Ok(None),
        }
    }

    /// What follows a code other than a tuple's. A reference may still lead to one.
    fn not_a_tuple(&mut self, code: u8) -> Result<Value<'a>> {
        Ok(Value::Scalar(match code {
            b'T' | b'F' => Scalar::Integer((code == b'T').into()),
            b'i' => Scalar::Integer(i32::from_le_bytes(self.array()?).into()),
            b'I' => Scalar::Integer(i64::from_le_bytes(self.array()?)),
            b'l' => Scalar::Integer(self.long()?),
            b'g' => Scalar::Float(f64::from_le_bytes(self.array()?)),
            b'z' | b'Z' => Scalar::Text(self.short_size().and_then(|size| self.take(size))?),
            b'a' | b'A' | b'u' | b's' | b't' => {
                let text = self.size().and_then(|size| self.take(size))?;
                if code == b't' {
                    self.interned.push(text);
                }
                Scalar::Text(text)
            }
            b'R' => {
                let number = self.size()?;
                Scalar::Text(self.interned.get(number).ok_or_else(|| self.expected("a known string"))?)
            }
            b'r' => {
                let number = self.size()?;
                let object = self.objects.get(number).cloned().flatten();
                return object.ok_or_else(|| self.expected("a reference to a finished object"));
            }
            b'c' => {
                let what = "a pstats file with compiled code in it, as `python -m profile -o` writes";
                let advice = "record with `python -m cProfile -o`, or open what `python -m profile` prints";
                return Err(Error::new(Unsupported(what.into(), advice.into())));
            }
            _ => return Err(self.expected("a number or a string")),
        }))
    }

    /// A signed count of digits, and then the digits from the lowest up.
    fn long(&mut self) -> Result<i64> {
        let count = i32::from_le_bytes(self.array()?);
        let digits = self.take((count.unsigned_abs() as usize).saturating_mul(2))?;
        let size = digits.as_chunks().0.iter().rev().try_fold(0i64, |value, digit| {
            value.checked_mul(1 << LONG_DIGIT_BITS)?.checked_add(u16::from_le_bytes(*digit).into())
        });
        size.map(|size| size * i64::from(count.signum())).ok_or_else(|| Error::overflow(None, "a count"))
    }

    fn short_size(&mut self) -> Result<usize> {
        self.array().map(|[size]| size.into())
    }

    fn size(&mut self) -> Result<usize> {
        self.array().map(|bytes| u32::from_le_bytes(bytes) as usize)
    }

    fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let (bytes, rest) = self.rest.split_first_chunk().ok_or_else(cut_off)?;
        self.rest = rest;
        Ok(*bytes)
    }

    fn take(&mut self, size: usize) -> Result<&'a [u8]> {
        self.rest.split_off(..size).ok_or_else(cut_off)
    }
}

fn cut_off() -> Error {
    Error::new(CutOff("the pstats file is cut off; copy or record it again".into()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tuple_is_numbered_before_its_items() {
        let mut reader = Reader::new(b"\xa9\x02\xfa\x01fl\xfe\xff\xff\xff\x01\0\x02\0r\x01\0\0\0r\0\0\0\0");
        let tuple = Value::Tuple(vec![Scalar::Text(b"f"), Scalar::Integer(-65_537)]);
        assert_eq!(reader.value(), Ok(tuple.clone()));
        assert_eq!((reader.scalar(), reader.value()), (Ok(Scalar::Text(b"f")), Ok(tuple)));
    }

    #[test]
    fn nesting_cycles_code_and_false_lengths_are_refused() {
        let inputs: [&[u8]; 6] = [
            b")\x01)\x01i\0\0\0\0",
            b"\xa9\x01r\0\0\0\0",
            b"c\0\0\0\0",
            b"(\xff\xff\xff\xff",
            b"u\xff\xff\xff\xffabc",
            b"l\x05\0\0\0\0\0\0\0\0\0\0\0\xff\x7f",
        ];
        inputs.iter().for_each(|bytes| assert!(Reader::new(bytes).value().is_err(), "{bytes:?}"));
    }
}
