//! Text in pieces that end where a record does.

use memchr::{memchr, memchr_iter, memrchr};

use super::Input;
use crate::model::{Limit, Result};

/// Small enough to stay in a core's own cache between being read and being parsed.
const CHUNK: usize = 256 << 10;

/// Whole records of a text, with CRLF made LF.
#[derive(Debug, Default)]
pub struct Chunk {
    /// Keeps its length between uses, so that it is zeroed only once.
    buffer: Vec<u8>,
    length: usize,
    first_line: u64,
}

impl Chunk {
    pub fn bytes(&self) -> &[u8] {
        &self.buffer[..self.length]
    }

    /// Each line without its end, after its number in the file.
    pub fn lines(&self) -> impl Iterator<Item = (u64, &[u8])> {
        (self.first_line..).zip(lines(self.bytes()))
    }
}

/// The lines of `text`, without their ends. The last needs none.
pub fn lines(mut text: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        if text.is_empty() {
            return None;
        }
        let end = near_line_end(text).or_else(|| memchr(b'\n', text)).unwrap_or(text.len());
        let line = &text[..end];
        text = text.get(end + 1..).unwrap_or_default();
        Some(line)
    })
}

/// A line feed among the first 16 bytes. For lines that short, setting up a search costs more than the search.
#[inline]
fn near_line_end(text: &[u8]) -> Option<usize> {
    const ONES: u128 = u128::MAX / 0xff;
    let zero_at_feeds = u128::from_le_bytes(*text.first_chunk()?) ^ (ONES * u128::from(b'\n'));
    let marks = zero_at_feeds.wrapping_sub(ONES) & !zero_at_feeds & (ONES << 7);
    (marks != 0).then(|| marks.trailing_zeros() as usize / 8)
}

/// The boundary of formats whose records are lines.
pub fn after_last_line(text: &[u8]) -> Option<usize> {
    memrchr(b'\n', text).map(|end| end + 1)
}

/// Whether this is text of many words and no line break. JSON needs none.
pub fn is_one_line(head: &[u8]) -> bool {
    const MIN_WORDS: usize = 8;
    let text = head.trim_ascii();
    memchr::memchr3(b'\n', b'\r', 0, text).is_none()
        && !matches!(text, [b'{', ..] | [b'[', b'{', ..] | [b'[', b' ', b'{', ..])
        && memchr::memchr_iter(b' ', text).nth(MIN_WORDS).is_some()
}

/// Cuts an input into chunks.
pub(super) struct Chunker<'a> {
    input: &'a mut Input,
    /// Gives the length of the whole records at the start of a text, if there are any.
    boundary: fn(&[u8]) -> Option<usize>,
    carry: Vec<u8>,
    line: u64,
}

impl<'a> Chunker<'a> {
    pub fn new(input: &'a mut Input, boundary: fn(&[u8]) -> Option<usize>) -> Self {
        Chunker { input, boundary, carry: Vec::new(), line: 1 }
    }

    /// Fills `chunk` with the next records. Returns false at the end of the input.
    pub fn next(&mut self, chunk: &mut Chunk) -> Result<bool> {
        let buffer = &mut chunk.buffer;
        let mut filled = self.carry.len();
        buffer.resize(buffer.len().max(filled), 0);
        buffer[..filled].copy_from_slice(&self.carry);
        let end = loop {
            if filled >= Limit::LINE.max {
                return Err(Limit::LINE.error().on_line(self.line));
            }
            self.input.check_expansion(filled)?;
            let wanted = (filled + filled.max(CHUNK)).min(Limit::LINE.max);
            buffer.resize(buffer.len().max(wanted), 0);
            let resume = filled.saturating_sub(2);
            let read = self.input.fill(&mut buffer[filled..wanted])?;
            let ended = filled + read < wanted;
            filled = resume + drop_carriage_returns(&mut buffer[resume..filled + read]);
            if ended {
                break buffer[..filled].strip_suffix(b"\r").map_or(filled, <[u8]>::len);
            } else if let Some(end) = (self.boundary)(&buffer[..filled]).filter(|&end| end > 0) {
                break end;
            }
        };
        self.carry.clear();
        self.carry.extend_from_slice(&buffer[end..filled]);
        chunk.length = end;
        chunk.first_line = self.line;
        self.line += memchr_iter(b'\n', chunk.bytes()).count() as u64;
        Ok(end > 0)
    }
}

/// Removes, in place, the carriage returns before each line feed. Returns the new length.
pub(super) fn drop_carriage_returns(text: &mut [u8]) -> usize {
    let Some(mut from) = memchr(b'\r', text) else { return text.len() };
    let mut kept = from;
    while let Some(feed) = memchr(b'\n', &text[from..]).map(|at| from + at) {
        let end = feed - text[from..feed].iter().rev().take_while(|&&byte| byte == b'\r').count();
        text.copy_within(from..end, kept);
        kept += end - from + 1;
        text[kept - 1] = b'\n';
        from = feed + 1;
    }
    text.copy_within(from.., kept);
    kept + text.len() - from
}

impl Input {
    /// Calls `read` with each line and its number, in constant memory.
    pub fn for_each_line(&mut self, mut read: impl FnMut(u64, &[u8]) -> Result<()>) -> Result<()> {
        let mut chunker = Chunker::new(self, after_last_line);
        let mut chunk = Chunk::default();
        while chunker.next(&mut chunk)? {
            chunk.lines().try_for_each(|(number, line)| read(number, line))?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn crlf_is_undone_wherever_a_chunk_ends() {
        for length in CHUNK - 3..CHUNK + 2 {
            let text = format!("{}\r\nb\rc\r\n\r\nd\r", "a".repeat(length));
            let mut seen = Vec::new();
            let read = Input::of(text).for_each_line(|number, line| {
                seen.push((number, line.len()));
                Ok(())
            });
            assert_eq!((read, seen), (Ok(()), vec![(1, length), (2, 3), (3, 0), (4, 1)]));
        }
    }
}
