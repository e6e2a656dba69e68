//! Keeps a profile's memory in proportion to its file, and within what the system will give.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use super::{MAX_DEPTH, Problem, Result};

/// Even the smallest file may hold the deepest stack.
const FREE_ENTRIES: usize = 2 * MAX_DEPTH + 100_000;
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

/// Fails unless the system would give `bytes` more memory. An allocation that fails ends the process, with all its
/// tabs, so work that can grow large asks first. The memory is reserved and given back untouched.
pub fn ensure_room(bytes: usize) -> Result<()> {
    /// Freeing a smaller block teaches glibc to keep such blocks, which raises the peak.
    const WORTH_ASKING: usize = 33 << 20;
    let mut probe = Vec::<u8>::new();
    if bytes >= WORTH_ASKING && std::hint::black_box(&mut probe).try_reserve_exact(bytes).is_err() {
        return Err(Problem::new(
            "it needs more memory than this process may have, which is the limit; see `ulimit -a`, or open a \
             shorter recording",
        ));
    }
    std::hint::black_box(probe);
    Ok(())
}
