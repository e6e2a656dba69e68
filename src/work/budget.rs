//! Keeps a profile's memory in proportion to its file.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

/// Even the smallest file may hold the deepest stack.
const FREE_ENTRIES: usize = 4_100_000;
/// In the densest formats a byte is a frame, and stands for the functions inlined there too.
const ENTRIES_FOR_A_BYTE: usize = 4;

/// How many entries a profile may have: stacks, frames, samples, costs, snapshots, and pieces of names.
///
/// Reading earns them. Clones share one count, so that the input can earn while the builder spends.
#[derive(Clone, Debug, Default)]
pub struct Budget(Arc<AtomicUsize>);

impl Budget {
    /// This many bytes of names count as one entry.
    pub const TEXT: usize = 16;

    /// Says that `bytes` more of the input have been read.
    pub fn earn(&self, bytes: usize) {
        self.0.fetch_add(bytes, Relaxed);
    }

    pub fn entries(&self) -> usize {
        self.0.load(Relaxed).saturating_mul(ENTRIES_FOR_A_BYTE).saturating_add(FREE_ENTRIES)
    }
}
