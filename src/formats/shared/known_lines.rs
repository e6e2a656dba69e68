//! What each line means that has been seen, for formats whose frames start with an address. A program's few return
//! addresses make up most lines.

use std::hash::BuildHasher;
use std::hint::black_box;
use std::sync::{Arc, OnceLock};

use foldhash::fast::RandomState;

use super::frame_cache::BATCH;

/// These two bound the memory, which follows addresses rather than functions.
const MAX_LINES: usize = 250_000;
const MAX_TEXT: usize = 32 << 20;
/// How far from its own slot a line may stand. That bounds the time, however many lines share an address.
const REACH: usize = 16;

#[derive(Clone, Copy, Debug)]
struct Line<T> {
    hash: u32,
    meaning: T,
    /// Where its text is.
    block: u32,
    start: u32,
    end: u32,
}

/// A cache that one thread adds to while others look lines up in their copies, without a lock. It may lack any line,
/// and never gives the meaning of another.
#[derive(Debug)]
pub struct KnownLines<T> {
    /// Their number is a power of two.
    slots: Arc<[OnceLock<Line<T>>]>,
    blocks: Vec<Arc<[u8]>>,
    /// The next block, which is not shared yet.
    open: Vec<u8>,
    hasher: RandomState,
    /// These count the lines that found no slot too.
    count: usize,
    text_bytes: usize,
}

impl<T> Default for KnownLines<T> {
    fn default() -> Self {
        let (blocks, open, hasher, count, text_bytes) = Default::default();
        KnownLines { slots: empty_slots(REACH), blocks, open, hasher, count, text_bytes }
    }
}

impl<T: Copy> KnownLines<T> {
    pub fn is_full(&self) -> bool {
        self.count > MAX_LINES || self.text_bytes > MAX_TEXT
    }

    /// Brings a copy up to date. It must be a new one, or have been given to no other.
    pub fn share_with(&mut self, copy: &mut Self) {
        if !self.open.is_empty() {
            self.blocks.push(self.open.as_slice().into());
            self.open.clear();
        }
        copy.blocks.extend_from_slice(&self.blocks[copy.blocks.len()..]);
        (copy.slots, copy.hasher) = (Arc::clone(&self.slots), self.hasher.clone());
        (copy.count, copy.text_bytes) = (self.count, self.text_bytes);
    }

    /// Gives `found` each line, and its meaning if that is known. As in a `FrameCache`, each step is taken for a batch of
    /// lines, so that their waits for memory overlap.
    #[inline]
    pub fn find<'a>(&self, lines: &[&'a [u8]], mut found: impl FnMut(&'a [u8], Option<T>)) {
        let (mut hashes, mut likely) = ([0; BATCH], [None; BATCH]);
        for batch in lines.chunks(BATCH) {
            let (hashes, likely) = (&mut hashes[..batch.len()], &mut likely[..batch.len()]);
            hashes.iter_mut().zip(batch).for_each(|(hash, line)| *hash = self.hash(line));
            black_box(hashes.iter().filter(|&&hash| self.slot(hash, 0).get().is_some()).count());
            likely.iter_mut().zip(&*hashes).for_each(|(line, &hash)| *line = self.hashed_as(hash).next());
            let touch = |&(text, _): &(&[u8], _)| match text {
                [first, .., last] => first ^ text[text.len() / 2] ^ last,
                _ => 0,
            };
            black_box(likely.iter().flatten().fold(0, |bits, line| bits ^ touch(line)));
            for (&line, &likely) in batch.iter().zip(&*likely) {
                found(
                    line,
                    likely.and_then(
                        |(text, meaning)| if text == line { Some(meaning) } else { self.get(line) },
                    ),
                );
            }
        }
    }

    /// The meaning of a line, which `parse` gives if it is new.
    pub fn get_or_add(&mut self, text: &[u8], parse: impl FnOnce() -> T) -> T {
        if let Some(meaning) = self.get(text) {
            return meaning;
        } else if self.count * 3 > self.slots.len() * 2 && !self.is_full() {
            let larger = empty_slots(self.slots.len() * if self.count < 1 << 15 { 8 } else { 2 });
            let old = std::mem::replace(&mut self.slots, larger);
            old.iter().filter_map(OnceLock::get).for_each(|&line| self.place(line));
        }
        let (meaning, start) = (parse(), self.open.len() as u32);
        if !self.is_full() {
            self.open.extend_from_slice(text);
            let (block, end) = (self.blocks.len() as u32, self.open.len() as u32);
            self.place(Line { hash: self.hash(text), meaning, block, start, end });
            (self.count, self.text_bytes) = (self.count + 1, self.text_bytes + text.len());
        }
        meaning
    }

    fn get(&self, line: &[u8]) -> Option<T> {
        self.hashed_as(self.hash(line)).find(|&(text, _)| text == line).map(|(_, meaning)| meaning)
    }

    /// The address and the length tell nearly all lines apart, and are a fraction of the bytes.
    #[inline]
    fn hash(&self, line: &[u8]) -> u32 {
        // The first byte is a tab or a zero. Sixteen digits follow at most.
        match line.first_chunk::<17>() {
            Some(&[_, address @ ..]) => {
                self.hasher.hash_one(u128::from_le_bytes(address) ^ line.len() as u128) as u32
            }
            None => self.hasher.hash_one(line) as u32,
        }
    }

    #[inline]
    fn slot(&self, hash: u32, step: usize) -> &OnceLock<Line<T>> {
        &self.slots[(hash as usize).wrapping_add(step) & (self.slots.len() - 1)]
    }

    /// A copy sees the slots of lines whose text it does not have yet, and passes over those.
    #[inline]
    fn hashed_as(&self, hash: u32) -> impl Iterator<Item = (&[u8], T)> {
        let lines = (0..REACH).map_while(move |step| self.slot(hash, step).get());
        lines.filter(move |line| line.hash == hash).filter_map(|line| {
            let block = self.blocks.get(line.block as usize).map_or(&self.open[..], |block| block);
            Some((block.get(line.start as usize..line.end as usize)?, line.meaning))
        })
    }

    fn place(&self, line: Line<T>) {
        (0..REACH).any(|step| self.slot(line.hash, step).set(line).is_ok());
    }
}

fn empty_slots<T>(count: usize) -> Arc<[OnceLock<Line<T>>]> {
    (0..count).map(|_| OnceLock::new()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What a copy finds of these lines. Each is added with its position as its meaning, and the first `shared` are shared.
    fn found(lines: impl Iterator<Item = String>, shared: usize) -> Vec<Option<usize>> {
        let (mut known, mut copy, mut frames) = (KnownLines::default(), KnownLines::default(), Vec::new());
        let lines = Vec::from_iter(lines);
        for (at, line) in lines.iter().enumerate() {
            assert_eq!(known.get_or_add(line.as_bytes(), || at), at);
            if at < shared {
                known.share_with(&mut copy);
            }
        }
        let lines: Vec<&[u8]> = lines.iter().map(String::as_bytes).collect();
        copy.find(&lines, |_, frame| frames.push(frame));
        frames
    }

    #[test]
    fn a_copy_knows_what_was_shared_however_the_table_grew() {
        let found = found((0..2000).map(|at| format!("\t{at:16x} f (/a)")), 1500);
        assert!(found.iter().enumerate().all(|(at, frame)| frame.is_none_or(|frame| frame == at)));
        assert!((1400..=1500).contains(&found.iter().flatten().count()));
    }

    #[test]
    fn lines_of_one_address_and_length_are_never_confused() {
        let found = found((100..200).map(|at| format!("\t{:16x} f{at} (/a)", 1)), 100);
        assert!(found.iter().enumerate().all(|(at, frame)| frame.is_none_or(|frame| frame == at)));
        assert_eq!(found.iter().flatten().count(), REACH);
    }
}
