//! Parses each distinct spelling of a frame once.

use std::hash::BuildHasher;
use std::hint::black_box;
use std::ops::Range;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

/// About as many waits for memory as a core can have under way.
pub const BATCH: usize = 32;
const CACHE_LINE: usize = 64;

/// A spelling that a [`FrameCache`] has seen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token(u32);

#[derive(Clone, Copy, Debug, Default)]
struct Entry {
    start: usize,
    /// No line is longer than 32 bits can say.
    length: u32,
    number: u32,
}

impl Entry {
    fn span(&self) -> Range<usize> {
        self.start..self.start + self.length as usize
    }
}

/// Maps a frame's raw bytes to what they mean, in two steps: [`FrameCache::token`] needs no builder and so can run
/// on any thread, and [`FrameCache::resolve`] parses on first use.
#[derive(Debug)]
pub struct FrameCache<T> {
    text: Vec<u8>,
    table: HashTable<Entry>,
    hasher: RandomState,
    /// By token.
    spellings: Vec<Entry>,
    meanings: Vec<Option<T>>,
}

impl<T> Default for FrameCache<T> {
    fn default() -> Self {
        let (text, table, hasher, spellings, meanings) = Default::default();
        FrameCache { text, table, hasher, spellings, meanings }
    }
}

impl<T: Copy> FrameCache<T> {
    #[inline]
    pub fn token(&mut self, raw: &[u8]) -> Token {
        self.find_or_add(raw, self.hasher.hash_one(raw))
    }

    /// Appends the token of each spelling.
    ///
    /// The names of a large program do not fit a core's cache, so one lookup after another mostly waits for memory.
    /// Here each step is taken for a batch of spellings before the next, and their waits overlap.
    pub fn tokens(&mut self, spellings: &[&[u8]], tokens: &mut Vec<Token>) {
        let (mut hashes, mut likely) = ([0; BATCH], [Entry::default(); BATCH]);
        for batch in spellings.chunks(BATCH) {
            for (hash, raw) in hashes.iter_mut().zip(batch) {
                *hash = self.hasher.hash_one(*raw);
            }
            for (entry, &hash) in likely.iter_mut().zip(&hashes[..batch.len()]) {
                *entry = self.table.find(hash, |_| true).copied().unwrap_or_default();
            }
            let byte = |at: usize| self.text.get(at).copied().unwrap_or(0);
            let touch = |entry: &Entry| {
                let Range { start, end } = entry.span();
                byte(start) ^ byte(end.min(start + CACHE_LINE)) ^ byte(end)
            };
            black_box(likely[..batch.len()].iter().fold(0, |bits, entry| bits ^ touch(entry)));
            tokens.extend(batch.iter().zip(hashes).zip(likely).map(|((&raw, hash), entry)| {
                if entry.length > 0 && self.text[entry.span()] == *raw {
                    Token(entry.number)
                } else {
                    self.find_or_add(raw, hash)
                }
            }));
        }
        // Merging is serial, so it should not be the first to wait for these.
        black_box(tokens.iter().filter(|token| self.meanings[token.0 as usize].is_some()).count());
    }

    fn find_or_add(&mut self, raw: &[u8], hash: u64) -> Token {
        let FrameCache { text, table, hasher, spellings, meanings } = self;
        if let Some(entry) = table.find(hash, |entry| text[entry.span()] == *raw) {
            return Token(entry.number);
        }
        let entry = Entry { start: text.len(), length: raw.len() as u32, number: spellings.len() as u32 };
        table.insert_unique(hash, entry, |entry| hasher.hash_one(&text[entry.span()]));
        text.extend_from_slice(raw);
        spellings.push(entry);
        meanings.push(None);
        Token(entry.number)
    }

    #[inline]
    pub fn resolve(&mut self, Token(number): Token, parse: impl FnOnce(&[u8]) -> T) -> T {
        *self.meanings[number as usize]
            .get_or_insert_with(|| parse(&self.text[self.spellings[number as usize].span()]))
    }
}
