//! Parses each distinct spelling of a frame once.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

/// A spelling that a [`FrameCache`] has seen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token(u32);

/// Maps a frame's raw bytes to what they mean, in two steps: [`FrameCache::token`] needs no builder and so can run
/// on any thread, and [`FrameCache::resolve`] parses on first use.
#[derive(Debug)]
pub struct FrameCache<T> {
    text: Vec<u8>,
    spellings: Vec<(usize, usize)>,
    meanings: Vec<Option<T>>,
    table: HashTable<Token>,
    hasher: RandomState,
}

impl<T> Default for FrameCache<T> {
    fn default() -> Self {
        let (table, hasher) = Default::default();
        FrameCache { text: Vec::new(), spellings: Vec::new(), meanings: Vec::new(), table, hasher }
    }
}

impl<T: Copy> FrameCache<T> {
    #[inline]
    pub fn token(&mut self, raw: &[u8]) -> Token {
        let FrameCache { text, spellings, meanings, table, hasher } = self;
        let spelling = |token: &Token| &text[spellings[token.0 as usize].0..spellings[token.0 as usize].1];
        let hash = hasher.hash_one(raw);
        if let Some(&token) = table.find(hash, |token| spelling(token) == raw) {
            return token;
        }
        let token = Token(spellings.len() as u32);
        table.insert_unique(hash, token, |token| hasher.hash_one(spelling(token)));
        spellings.push((text.len(), text.len() + raw.len()));
        text.extend_from_slice(raw);
        meanings.push(None);
        token
    }

    #[inline]
    pub fn resolve(&mut self, Token(number): Token, parse: impl FnOnce(&[u8]) -> T) -> T {
        *self.meanings[number as usize].get_or_insert_with(|| {
            let (start, end) = self.spellings[number as usize];
            parse(&self.text[start..end])
        })
    }
}
