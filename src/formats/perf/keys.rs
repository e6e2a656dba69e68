//! Finds the frames of a whole call chain at once.
//!
//! The names of a large program do not fit a core's cache, so one lookup after another mostly waits for memory.
//! Here each step is taken for all frames of a chain before the next, and their waits overlap.

use std::hash::BuildHasher;
use std::hint::black_box;
use std::ops::Range;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use crate::model::FrameId;

const CACHE_LINE: usize = 64;

#[derive(Clone, Debug)]
struct Entry {
    text: Range<usize>,
    number: u32,
}

/// Numbers the keys of frames, and remembers the frame that each became.
#[derive(Debug, Default)]
pub struct Keys {
    text: Vec<u8>,
    table: HashTable<Entry>,
    hasher: RandomState,
    /// By number.
    spans: Vec<Range<usize>>,
    frames: Vec<Option<FrameId>>,
    batch_text: Vec<u8>,
    /// The place and the hash of each key in `batch_text`.
    batch: Vec<(Range<usize>, u64)>,
    likely: Vec<Range<usize>>,
}

impl Keys {
    /// Adds the key that `write` appends to the batch.
    #[inline]
    pub fn push(&mut self, write: impl FnOnce(&mut Vec<u8>)) {
        let start = self.batch_text.len();
        write(&mut self.batch_text);
        self.batch.push((start..self.batch_text.len(), 0));
    }

    /// Appends the number of each key of the batch, and empties it.
    pub fn number_batch(&mut self, numbers: &mut Vec<u32>) {
        let Keys { text, table, hasher, spans, frames, batch_text, batch, likely } = self;
        for (key, hash) in batch.iter_mut() {
            *hash = hasher.hash_one(&batch_text[key.clone()]);
        }
        likely.extend(batch.iter().filter_map(|(_, hash)| Some(table.find(*hash, |_| true)?.text.clone())));
        let touch = |span: Range<usize>| text[span.start] ^ text[(span.start + CACHE_LINE).min(span.end - 1)];
        black_box(likely.drain(..).filter(|span| !span.is_empty()).fold(0, |bits, span| bits ^ touch(span)));

        for (key, hash) in batch.drain(..) {
            let key = &batch_text[key];
            let known = table.find(hash, |entry| text[entry.text.clone()] == *key).map(|entry| entry.number);
            numbers.push(known.unwrap_or_else(|| {
                let entry = Entry { text: text.len()..text.len() + key.len(), number: spans.len() as u32 };
                text.extend_from_slice(key);
                spans.push(entry.text.clone());
                frames.push(None);
                table
                    .insert_unique(hash, entry, |entry| hasher.hash_one(&text[entry.text.clone()]))
                    .get()
                    .number
            }));
        }
        batch_text.clear();
    }

    /// The frame of a key, which `make` gives when it is first needed.
    #[inline]
    pub fn frame(&mut self, number: u32, make: impl FnOnce(&[u8]) -> FrameId) -> FrameId {
        let number = number as usize;
        *self.frames[number].get_or_insert_with(|| make(&self.text[self.spans[number].clone()]))
    }
}
