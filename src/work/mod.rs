//! What a long job and whoever waits for it tell each other.

use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::{Duration, Instant};

/// How often a wait looks whether it has been cancelled.
pub const GLANCE: Duration = Duration::from_millis(50);

/// Bytes read so far, and a flag that asks the job to stop.
#[derive(Debug, Default)]
pub struct Progress {
    done: AtomicU64,
    total: AtomicU64,
    cancelled: AtomicBool,
    /// When a server that was asked to record for a while should answer.
    due: OnceLock<Instant>,
}

/// The job stopped because it was asked to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cancelled;

impl Progress {
    pub fn advance(&self, bytes: u64) {
        self.done.fetch_add(bytes, Relaxed);
    }

    /// Adds to the bytes that there are to read.
    pub fn expect(&self, bytes: u64) {
        self.total.fetch_add(bytes, Relaxed);
    }

    /// Says that what has been read is to be read again.
    pub fn start_over(&self) {
        self.done.store(0, Relaxed);
    }

    /// Says that nothing will come for so long.
    pub fn expect_wait(&self, wait: Duration) {
        Instant::now().checked_add(wait).into_iter().for_each(|due| _ = self.due.set(due));
    }

    /// What is left of that wait.
    pub fn wait_left(&self) -> Option<Duration> {
        self.due.get()?.checked_duration_since(Instant::now())
    }

    pub fn done(&self) -> u64 {
        self.done.load(Relaxed)
    }

    /// The bytes to read in all; a pipe does not say.
    pub fn total(&self) -> Option<u64> {
        Some(self.total.load(Relaxed)).filter(|&total| total > 0 && total >= self.done())
    }

    pub fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
    }

    /// Jobs call this between steps.
    pub fn check(&self) -> Result<(), Cancelled> {
        if self.cancelled.load(Relaxed) { Err(Cancelled) } else { Ok(()) }
    }
}
