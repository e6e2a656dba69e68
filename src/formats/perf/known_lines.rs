//! The frame of each line of a call chain that has been seen. A program's few return addresses make up most lines.

use std::hash::BuildHasher;
use std::hint::black_box;
use std::sync::{Arc, OnceLock};

use foldhash::fast::RandomState;

use super::frame::ADDRESS_WIDTH;
use crate::formats::shared::frame_cache::BATCH;
use crate::model::FrameId;

/// These two bound the memory, which follows addresses rather than functions.
const MAX_SLOTS: usize = 1 << 19;
const MAX_TEXT: usize = 32 << 20;
/// How far from its own slot a line may stand. That bounds the time, however many lines share an address.
const REACH: usize = 16;

#[derive(Clone, Debug)]
struct Line {
    hash: u32,
    frame: FrameId,
    text: Arc<[u8]>,
}

/// A cache that one thread adds to while others look lines up in clones of it, without a lock. A clone sees what is
/// added until the table grows. It may lack any line, and never gives the frame of another.
#[derive(Clone, Debug)]
pub struct KnownLines {
    /// Their number is a power of two.
    slots: Arc<[OnceLock<Line>]>,
    hasher: RandomState,
    count: usize,
    text_bytes: usize,
}

impl Default for KnownLines {
    fn default() -> Self {
        KnownLines { slots: empty_slots(REACH), hasher: RandomState::default(), count: 0, text_bytes: 0 }
    }
}

impl KnownLines {
    /// Appends the frame of each line that is known. As in a `FrameCache`, each step is taken for a batch of lines, so
    /// that their waits for memory overlap.
    pub fn find(&self, lines: &[&[u8]], frames: &mut Vec<Option<FrameId>>) {
        let (mut hashes, mut likely) = ([0; BATCH], [None; BATCH]);
        for batch in lines.chunks(BATCH) {
            let (hashes, likely) = (&mut hashes[..batch.len()], &mut likely[..batch.len()]);
            hashes.iter_mut().zip(batch).for_each(|(hash, line)| *hash = self.hash(line));
            black_box(hashes.iter().filter(|&&hash| self.slot(hash, 0).get().is_some()).count());
            likely.iter_mut().zip(&*hashes).for_each(|(line, &hash)| *line = self.hashed_as(hash).next());
            let touch = |Line { text, .. }: &Line| {
                text.get(text.len() / 2).zip(text.last()).map_or(0, |(a, b)| a ^ b)
            };
            black_box(likely.iter().flatten().fold(0, |bits, line| bits ^ touch(line)));
            frames.extend(batch.iter().zip(&*likely).map(|(&text, &likely)| match likely? {
                line if *line.text == *text => Some(line.frame),
                line => self.frame(line.hash, text),
            }));
        }
    }

    /// Remembers a line, if there is room.
    pub fn add(&mut self, text: &[u8], frame: FrameId) {
        let (hash, is_crowded) = (self.hash(text), self.count * 3 > self.slots.len() * 2);
        if is_crowded && self.slots.len() == MAX_SLOTS
            || self.text_bytes > MAX_TEXT
            || self.frame(hash, text).is_some()
        {
            return;
        } else if is_crowded {
            let larger = empty_slots((self.slots.len() * 8).min(MAX_SLOTS));
            let old = std::mem::replace(&mut self.slots, larger);
            old.iter().filter_map(OnceLock::get).for_each(|line| _ = self.place(line.hash, || line.clone()));
        }
        if self.place(hash, || Line { hash, frame, text: text.into() }) {
            (self.count, self.text_bytes) = (self.count + 1, self.text_bytes + text.len());
        }
    }

    /// The address and the length tell nearly all lines apart, and are a fraction of the bytes.
    #[inline]
    fn hash(&self, line: &[u8]) -> u32 {
        match line.first_chunk::<{ 1 + ADDRESS_WIDTH }>() {
            Some(&[_tab, address @ ..]) => {
                self.hasher.hash_one(u128::from_le_bytes(address) ^ line.len() as u128) as u32
            }
            None => self.hasher.hash_one(line) as u32,
        }
    }

    #[inline]
    fn slot(&self, hash: u32, step: usize) -> &OnceLock<Line> {
        &self.slots[(hash as usize).wrapping_add(step) & (self.slots.len() - 1)]
    }

    #[inline]
    fn hashed_as(&self, hash: u32) -> impl Iterator<Item = &Line> {
        (0..REACH).map_while(move |step| self.slot(hash, step).get()).filter(move |line| line.hash == hash)
    }

    fn frame(&self, hash: u32, text: &[u8]) -> Option<FrameId> {
        self.hashed_as(hash).find(|line| *line.text == *text).map(|line| line.frame)
    }

    /// Returns false if no slot within reach is free.
    fn place(&self, hash: u32, line: impl FnOnce() -> Line) -> bool {
        let free = (0..REACH).map(|step| self.slot(hash, step)).find(|slot| slot.get().is_none());
        free.is_some_and(|slot| slot.set(line()).is_ok())
    }
}

fn empty_slots(count: usize) -> Arc<[OnceLock<Line>]> {
    (0..count).map(|_| OnceLock::new()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What a clone finds of these lines, after each has been added with its position as its frame.
    fn found(lines: &[String]) -> Vec<Option<usize>> {
        let (mut known, mut frames) = (KnownLines::default(), Vec::new());
        let lines: Vec<&[u8]> = lines.iter().map(String::as_bytes).collect();
        lines.iter().enumerate().for_each(|(at, line)| known.add(line, FrameId::at(at)));
        known.clone().find(&lines, &mut frames);
        frames.into_iter().map(|frame| frame.map(FrameId::index)).collect()
    }

    #[test]
    fn lines_outlast_the_growth_of_the_table() {
        let found = found(&Vec::from_iter((0..2000).map(|at| format!("\t{at:16x} f (/a)"))));
        assert!(found.iter().enumerate().all(|(at, frame)| frame.is_none_or(|frame| frame == at)));
        assert!(found.iter().flatten().count() > 1800);
    }

    #[test]
    fn lines_of_one_address_and_length_are_never_confused() {
        let found = found(&Vec::from_iter((100..200).map(|at| format!("\t{:16x} f{at} (/a)", 1))));
        assert_eq!(found, Vec::from_iter((0..100).map(|at| (at < REACH).then_some(at))));
    }
}
