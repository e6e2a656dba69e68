//! How far a compressed input has grown, and how far it may.

use std::io::{self, Read};
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use crate::model::{Error, Result, Unit};
use crate::work::Progress;

/// What is held whole may be [`FREE_BYTES`] long, plus this many times the compressed size.
const MAX_RATIO: usize = 200;
const FREE_BYTES: usize = 16 << 20;
/// A stream may expand without end, as a loop in a heaptrack file does, but only this much of that earns memory.
const EARNING_RATIO: usize = 4;

/// The bytes of one input, before and after decoding.
#[derive(Debug, Default)]
pub struct Expansion {
    stored: Arc<AtomicUsize>,
    decoded: usize,
    earned: usize,
}

impl Expansion {
    /// Wraps the source of the stored bytes, so that they are counted here and in `progress`.
    pub fn count<R: Read>(&self, reader: R, progress: &Arc<Progress>) -> Counted<R> {
        Counted { reader, stored: Arc::clone(&self.stored), progress: Arc::clone(progress) }
    }

    /// Counts decoded bytes, and adds what they earn to the job's budget.
    pub fn advance(&mut self, bytes: usize, progress: &Progress) {
        self.decoded = self.decoded.saturating_add(bytes);
        let earned = self.decoded.min(self.stored.load(Relaxed).saturating_mul(EARNING_RATIO));
        progress.budget().earn(earned - std::mem::replace(&mut self.earned, earned));
    }

    /// Fails if `length` bytes are too many to hold at once, for the stored bytes that they came from.
    pub fn check(&self, length: usize) -> Result<()> {
        if length <= self.stored.load(Relaxed).saturating_mul(MAX_RATIO).saturating_add(FREE_BYTES) {
            return Ok(());
        }
        let free = Unit::Bytes.short(FREE_BYTES as i64);
        Err(Error::new(format!(
            "it decompresses to more than {free} plus {MAX_RATIO} times its size, which is the limit; \
             if you trust it, decompress it first"
        )))
    }
}

pub struct Counted<R> {
    reader: R,
    stored: Arc<AtomicUsize>,
    progress: Arc<Progress>,
}

impl<R: Read> Read for Counted<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.reader.read(buffer)?;
        self.stored.fetch_add(read, Relaxed);
        self.progress.advance(read as u64);
        Ok(read)
    }
}
