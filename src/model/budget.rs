//! Keeps a profile's memory within what the system will give.

use super::{Error, Result};

/// Fails unless the system would give `bytes` more memory. An allocation that fails ends the process, with all its
/// tabs, so work that can grow large asks first. The memory is reserved and given back untouched.
pub fn ensure_room(bytes: usize) -> Result<()> {
    /// Freeing a smaller block teaches glibc to keep such blocks, which raises the peak.
    const WORTH_ASKING: usize = 33 << 20;
    let mut probe = Vec::<u8>::new();
    if bytes >= WORTH_ASKING && std::hint::black_box(&mut probe).try_reserve_exact(bytes).is_err() {
        return Err(Error::new(
            "it needs more memory than this process may have, which is the limit; see `ulimit -a`, or open a \
             shorter recording",
        ));
    }
    std::hint::black_box(probe);
    Ok(())
}
