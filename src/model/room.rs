//! Asks for memory before it is needed. An allocation that fails ends the process with all its tabs, and a container
//! that outgrows its limit has a process killed, which may be the service that proftui came to examine.

use super::{Error, ErrorKind, Result, cgroup};

/// The allocator is asked for no less: freeing a smaller block teaches glibc to keep such blocks, which raises the peak.
pub const WORTH_ASKING: usize = 33 << 20;
/// A container's limit is looked up for no less.
const WORTH_LOOKING_UP: usize = 4 << 20;

/// Fails unless the process may have `bytes` more memory. It is reserved and given back untouched.
pub fn ensure_room(bytes: usize) -> Result<()> {
    let mut probe = Vec::<u8>::new();
    let is_refused = bytes >= WORTH_LOOKING_UP && cgroup::spare().is_some_and(|spare| spare < bytes as u64)
        || bytes >= WORTH_ASKING && std::hint::black_box(&mut probe).try_reserve_exact(bytes).is_err();
    std::hint::black_box(probe);
    if is_refused { Err(Error::new(ErrorKind::OutOfMemory)) } else { Ok(()) }
}

/// [`ensure_room`] for tables that grow, which asks again each time that they need an eighth more, or a few megabytes.
#[derive(Clone, Debug, Default)]
pub struct Room {
    /// Both are in bytes.
    asked: usize,
    held: usize,
}

impl Room {
    /// Says how much more memory the tables will soon need.
    pub fn ask(&mut self, needed: usize) -> Result<()> {
        if needed > self.asked + (self.asked / 8).max(WORTH_LOOKING_UP) {
            self.asked = needed;
            ensure_room(needed)?;
        }
        Ok(())
    }

    /// Says that the tables of a parser take `bytes` more. Doubling them, and the profile made of them, take twice that.
    pub fn grow(&mut self, bytes: usize) -> Result<()> {
        self.held += bytes;
        self.ask(2 * self.held)
    }
}
