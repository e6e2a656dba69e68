//! Little-endian fields at offsets that are never trusted.

use crate::model::ErrorKind::Damaged;
use crate::model::{Error, Result};

/// The part of a file that is still to be read.
#[derive(Clone, Copy, Debug)]
pub struct Cursor<'a>(pub &'a [u8]);

/// Says that a binary profile contradicts itself.
pub fn damaged(cause: &str) -> Error {
    let error = Error::new(Damaged(format!("the MemProf data is cut off or damaged: {cause}").into()));
    error.with_suffix(". Copy or record the profile again")
}

impl<'a> Cursor<'a> {
    /// Starts `offset` bytes into `file`.
    pub fn at(file: &'a [u8], offset: u64) -> Result<Self> {
        let mut cursor = Cursor(file);
        cursor.take(offset).map(|_| cursor)
    }

    pub fn take(&mut self, length: u64) -> Result<&'a [u8]> {
        let taken = usize::try_from(length).ok().and_then(|length| self.0.split_off(..length));
        taken.ok_or_else(|| damaged("an offset or a count points past its end"))
    }

    /// An unsigned integer of up to eight bytes.
    pub fn uint(&mut self, width: u8) -> Result<u64> {
        Ok(self.take(width.into())?.iter().rfold(0, |value, &byte| value << 8 | u64::from(byte)))
    }

    pub fn u32(&mut self) -> Result<u32> {
        Ok(self.uint(4)? as u32)
    }

    pub fn u64(&mut self) -> Result<u64> {
        self.uint(8)
    }

    /// The next few 64-bit fields.
    pub fn fields<const N: usize>(&mut self) -> Result<[u64; N]> {
        let words = self.take(8 * N as u64)?.as_chunks().0;
        Ok(std::array::from_fn(|at| u64::from_le_bytes(words[at])))
    }

    /// A count, and then that many items of `size` bytes.
    pub fn list(&mut self, size: u64) -> Result<&'a [u8]> {
        let count = self.u64()?;
        self.take(count.saturating_mul(size))
    }
}

/// The 64-bit words of a list.
pub fn words(list: &[u8]) -> impl DoubleEndedIterator<Item = u64> + ExactSizeIterator {
    list.as_chunks().0.iter().copied().map(u64::from_le_bytes)
}
