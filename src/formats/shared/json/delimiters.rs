//! Finds where a JSON value ends without parsing it, which is what lets a list be cut into pieces for other threads.
//!
//! It looks at 64 bytes at a time, as masks with a bit for each byte:
//!
//! ```text
//! text       {"a": "],"}, 7]
//! strings     11   111          the running parity of the quotes
//! brackets   1         1   1    those outside the strings
//! delimiters            1  1    commas and closing brackets at depth 0
//! ```
//!
//! It checks nothing. What it finds is right up to the first fault in the text, and the parser stops there.

use wide::u8x16;

const BLOCK: usize = 64;

/// A search through a text that may still grow. The text starts where a value may start.
#[derive(Debug, Default)]
pub struct Search {
    /// Commas before this offset are passed over.
    from: usize,
    searched: usize,
    depth: usize,
    in_string: bool,
    /// The next byte follows a backslash.
    is_escaped: bool,
}

impl Search {
    pub fn beyond(from: usize) -> Search {
        Search { from, ..Search::default() }
    }

    /// The offset of the first comma or bracket that ends a value. If there is none, call again with a longer text.
    pub fn find(&mut self, text: &[u8]) -> Option<usize> {
        let (blocks, rest) = text[self.searched..].as_chunks::<BLOCK>();
        let mut last = [b' '; BLOCK];
        blocks.iter().find_map(|block| self.find_in(block, BLOCK)).or_else(|| {
            last[..rest.len()].copy_from_slice(rest);
            self.find_in(&last, rest.len())
        })
    }

    #[inline(always)]
    fn find_in(&mut self, block: &[u8; BLOCK], length: usize) -> Option<usize> {
        let outside = !self.strings(block, length);
        // Square and curly brackets differ only in this bit.
        let opening = mask(block, 0x20, b'{') & outside;
        let closing = mask(block, 0x20, b'}') & outside;
        let mut marks = opening | closing;
        if self.searched + length > self.from {
            marks |= mask(block, 0, b',') & outside & u64::MAX << self.from.saturating_sub(self.searched);
        }
        while marks != 0 {
            let at = marks.trailing_zeros();
            let [opens, closes] = [opening, closing].map(|bits| (bits >> at & 1) as usize);
            if self.depth + opens == 0 {
                return Some(self.searched + at as usize);
            }
            self.depth = self.depth + opens - closes;
            marks &= marks - 1;
        }
        self.searched += length;
        None
    }

    #[inline(always)]
    fn strings(&mut self, block: &[u8; BLOCK], length: usize) -> u64 {
        let mut escaped = u128::from(self.is_escaped);
        let mut backslashes = mask(block, 0, b'\\') & !(escaped as u64);
        while backslashes != 0 {
            let at = backslashes.trailing_zeros();
            escaped |= 2 << at;
            backslashes &= !(0b11 << at);
        }
        self.is_escaped = escaped >> length & 1 == 1;
        let quotes = mask(block, 0, b'"') & !(escaped as u64) ^ u64::from(self.in_string);
        let strings = [1, 2, 4, 8, 16, 32].into_iter().fold(quotes, |parity, step| parity ^ parity << step);
        self.in_string = strings >> (BLOCK - 1) == 1;
        strings
    }
}

/// The bytes that are `wanted` once the bits of `ignored` are set in them.
#[inline(always)]
fn mask(block: &[u8; BLOCK], ignored: u8, wanted: u8) -> u64 {
    block.as_chunks().0.iter().rev().fold(0, |mask, &bytes| {
        let hits = (u8x16::from_array(bytes) | u8x16::splat(ignored)).simd_eq(u8x16::splat(wanted));
        mask << 16 | u64::from(hits.to_bitmask())
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn a_value_ends_at_its_delimiter_however_the_text_arrives(
            strings in prop::collection::vec(r#"[\\"\[\]{}, a]{0,90}"#, 0..5),
            step in 1..150usize,
        ) {
            let value = serde_json::json!({"a": [strings, {}], "b": 1}).to_string();
            let text = format!("{value},{value}] , ");
            for (from, expected) in [(value.len(), value.len()), (value.len() + 1, 2 * value.len() + 1)] {
                let mut search = Search::beyond(from);
                let mut ends = (0..).step_by(step).take(text.len()).map(|end| text.len().min(end));
                prop_assert_eq!(ends.find_map(|end| search.find(&text.as_bytes()[..end])), Some(expected));
            }
        }
    }
}
