//! Parses each distinct spelling of a frame once, however many threads meet it.

use std::hash::BuildHasher;
use std::hint::black_box;
use std::sync::{Arc, OnceLock};

use foldhash::fast::RandomState;

use crate::model::{Budget, offset_in};

/// About as many cache misses as a core can wait for at once.
const BATCH: usize = 32;
/// How far from its own slot a spelling may stand. That bounds the time, however many have one hash.
const REACH: usize = 64;
/// Up to this many slots, the table grows fourfold, and beyond it twofold.
const SMALL: usize = 1 << 15;

/// A [`FrameCache`] for spellings that start with an address. It hashes only the address and the length, which tell
/// nearly all spellings apart.
pub type AddressCache<T> = FrameCache<T, true>;

#[derive(Clone, Copy, Debug)]
struct Entry<T> {
    hash: u32,
    meaning: T,
    /// Where its text is. Each block holds part of one chunk.
    block: u32,
    start: u32,
    end: u32,
}

/// Maps a frame's raw bytes to what they mean. The merge adds to one cache, while scanners look spellings up in their
/// copies of it without a lock. It may lack any spelling, and never gives the meaning of another.
#[derive(Debug)]
pub struct FrameCache<T, const BY_ADDRESS: bool = false> {
    /// A hash table with linear probing. Its size is a power of two.
    slots: Arc<[OnceLock<Entry<T>>]>,
    blocks: Vec<Arc<[u8]>>,
    /// The next block, which is not shared yet.
    open: Vec<u8>,
    hasher: RandomState,
    count: usize,
    text_bytes: usize,
}

impl<T, const BY_ADDRESS: bool> Default for FrameCache<T, BY_ADDRESS> {
    fn default() -> Self {
        let slots = empty_slots(REACH);
        FrameCache { slots, blocks: vec![], open: vec![], hasher: <_>::default(), count: 0, text_bytes: 0 }
    }
}

impl<T: Copy, const BY_ADDRESS: bool> FrameCache<T, BY_ADDRESS> {
    /// How many entries the cache counts as in the [`Budget`].
    pub fn entries(&self) -> usize {
        self.count + self.text_bytes / Budget::TEXT
    }

    /// Brings `copy` up to date. It must be empty, or a copy of this same cache.
    pub fn share_with(&mut self, copy: &mut Self) {
        if !self.open.is_empty() {
            self.blocks.push(self.open.as_slice().into());
            self.open.clear();
        }
        copy.blocks.extend_from_slice(&self.blocks[copy.blocks.len()..]);
        copy.slots = Arc::clone(&self.slots);
        copy.hasher = self.hasher.clone();
        copy.count = self.count;
        copy.text_bytes = self.text_bytes;
    }

    /// Looks up spellings that lie in `text`, and appends what is found of each.
    ///
    /// The names of a large program do not fit a core's cache, so one lookup after another mostly waits for memory.
    /// Here each step is taken for a batch of spellings before the next, and their waits overlap.
    pub fn find(&self, text: &[u8], spellings: &[&[u8]], found: &mut Vec<Found<T>>) {
        let (mut hashes, mut likely) = ([0; BATCH], [None; BATCH]);
        for batch in spellings.chunks(BATCH) {
            let (hashes, likely) = (&mut hashes[..batch.len()], &mut likely[..batch.len()]);
            hashes.iter_mut().zip(batch).for_each(|(hash, raw)| *hash = self.hash(raw));
            // Each `black_box` only loads into the cache what the next step reads.
            black_box(hashes.iter().filter(|&&hash| self.slot(hash, 0).get().is_some()).count());
            likely.iter_mut().zip(&*hashes).for_each(|(entry, &hash)| *entry = self.hashed_as(hash).next());
            let touch = |&(known, _): &(&[u8], _)| match known {
                [first, .., last] => first ^ known[known.len() / 2] ^ last,
                _ => 0,
            };
            black_box(likely.iter().flatten().fold(0, |bits, entry| bits ^ touch(entry)));
            found.extend(batch.iter().zip(&*likely).map(|(&raw, &likely)| {
                let look_again = || self.get(raw, self.hash(raw));
                let meaning = likely.and_then(|(known, it)| (known == raw).then_some(it).or_else(look_again));
                let start = offset_in(text, raw) as u32;
                meaning.map_or(Found::New(start, start + raw.len() as u32), Found::Known)
            }));
        }
    }

    /// The meaning of what [`FrameCache::find`] found in `text`.
    #[inline]
    pub fn resolve(&mut self, text: &[u8], found: Found<T>, parse: impl FnOnce(&[u8]) -> T) -> T {
        match found {
            Found::Known(meaning) => meaning,
            Found::New(start, end) => self.get_or_add(&text[start as usize..end as usize], parse),
        }
    }

    /// The meaning of a spelling, which `parse` gives if it is new.
    pub fn get_or_add(&mut self, raw: &[u8], parse: impl FnOnce(&[u8]) -> T) -> T {
        let hash = self.hash(raw);
        if let Some(meaning) = self.get(raw, hash) {
            return meaning;
        }
        if self.count * 3 > self.slots.len() * 2 {
            let larger = empty_slots(self.slots.len() * if self.slots.len() < SMALL { 4 } else { 2 });
            let old = std::mem::replace(&mut self.slots, larger);
            for &entry in old.iter().filter_map(OnceLock::get) {
                self.place(entry);
            }
        }
        let meaning = parse(raw);
        let block = self.blocks.len() as u32;
        let start = self.open.len() as u32;
        if let Ok(end) = (self.open.len() + raw.len()).try_into()
            && self.place(Entry { hash, meaning, block, start, end })
        {
            self.open.extend_from_slice(raw);
            self.count += 1;
            self.text_bytes += raw.len();
        }
        meaning
    }

    fn get(&self, raw: &[u8], hash: u32) -> Option<T> {
        self.hashed_as(hash).find(|&(known, _)| known == raw).map(|(_, meaning)| meaning)
    }

    #[inline]
    fn hash(&self, raw: &[u8]) -> u32 {
        // The first byte is a tab or a zero, and at most sixteen digits follow.
        match raw.first_chunk::<17>().filter(|_| BY_ADDRESS) {
            Some(&[_, address @ ..]) => {
                self.hasher.hash_one(u128::from_le_bytes(address) ^ raw.len() as u128) as u32
            }
            None => self.hasher.hash_one(raw) as u32,
        }
    }

    #[inline]
    fn slot(&self, hash: u32, step: usize) -> &OnceLock<Entry<T>> {
        &self.slots[(hash as usize).wrapping_add(step) & (self.slots.len() - 1)]
    }

    /// The spellings that have this hash, with their meanings. A copy shares the slots, so it passes over the entries
    /// whose text it has not been given yet.
    #[inline]
    fn hashed_as(&self, hash: u32) -> impl Iterator<Item = (&[u8], T)> {
        let entries = (0..REACH).map_while(move |step| self.slot(hash, step).get());
        entries.filter(move |entry| entry.hash == hash).filter_map(|entry| {
            let block = self.blocks.get(entry.block as usize).map_or(&self.open[..], |block| block);
            Some((block.get(entry.start as usize..entry.end as usize)?, entry.meaning))
        })
    }

    /// Returns false if no slot within reach is free.
    fn place(&self, entry: Entry<T>) -> bool {
        let mut slots = (0..REACH).map(|step| self.slot(entry.hash, step));
        slots.find(|slot| slot.get().is_none()).is_some_and(|slot| slot.set(entry).is_ok())
    }
}

/// What a scanner's copy of a [`FrameCache`] knows of a spelling.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Found<T> {
    Known(T),
    /// The start and the end of an unknown spelling in its chunk, whose length always fits in 32 bits.
    New(u32, u32),
}

impl<T> Found<T> {
    pub fn known(self) -> Option<T> {
        if let Found::Known(meaning) = self { Some(meaning) } else { None }
    }
}

fn empty_slots<T>(count: usize) -> Arc<[OnceLock<Entry<T>>]> {
    (0..count).map(|_| OnceLock::new()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How many of these lines a copy knows, if it was brought up to date after each of the first `shared`. Each line
    /// means its position, and must resolve to it.
    fn known_to_a_copy(text: &str, shared: usize) -> usize {
        let mut cache = AddressCache::default();
        let mut copy = AddressCache::default();
        let mut found = Vec::new();
        let lines: Vec<&[u8]> = text.lines().map(str::as_bytes).collect();
        for (at, line) in lines.iter().enumerate() {
            assert_eq!(cache.get_or_add(line, |_| at), at);
            if at < shared {
                cache.share_with(&mut copy);
            }
        }
        copy.find(text.as_bytes(), &lines, &mut found);
        let position = |raw: &[u8]| lines.iter().position(|&line| line == raw).unwrap();
        let meanings = found.iter().map(|&found| cache.resolve(text.as_bytes(), found, position));
        assert!(meanings.eq(0..lines.len()));
        found.into_iter().filter_map(Found::known).count()
    }

    #[test]
    fn a_copy_knows_what_was_shared_however_the_table_grew() {
        let text: String = (0..2000).map(|at| format!("\t{at:16x} f (/a)\n")).collect();
        assert!((1400..=1500).contains(&known_to_a_copy(&text, 1500)));
    }

    #[test]
    fn lines_of_one_address_and_length_are_never_confused() {
        let text: String = (100..300).map(|at| format!("\t{:16x} f{at} (/a)\n", 1)).collect();
        assert_eq!(known_to_a_copy(&text, 200), REACH);
    }
}
