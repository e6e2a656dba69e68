//! Finds where a module was loaded, for a profile that does not say, such as massif's.
//!
//! Each address in an allocation's stack is the last byte of a call instruction. Only with the right load address, and
//! in the right build, does that hold for all the addresses at once.

use itertools::Itertools;

use super::{Binary, instructions};

/// Where Valgrind loads a position-independent program, in older and in newer versions.
const PROGRAM_STARTS: [u64; 2] = [0x10_8000, 0x400_0000];
const PAGE: u64 = 4096;
/// About one byte in thirty ends a call, so with fewer addresses some other page would often fit too.
const ENOUGH_ADDRESSES: usize = 4;

/// What to subtract from the recorded `addresses` to get the binary's own. Valgrind's usual places are tried first, and
/// any other must be the only one that fits.
pub fn load_bias(binary: &Binary, addresses: &[u64]) -> Option<u64> {
    let (architecture, start, code) = binary.text()?;
    let addresses = addresses.iter().copied().sorted_unstable().dedup().collect_vec();
    let fits = |bias: &u64| {
        addresses.iter().all(|address| {
            let offset = address.wrapping_sub(*bias).wrapping_sub(start);
            let before = usize::try_from(offset).ok().and_then(|offset| code.get(..=offset));
            before.is_some_and(|code| instructions::ends_with_call(architecture, code))
        })
    };
    if !binary.is_position_independent() {
        return Some(0).filter(fits);
    }
    let first = addresses.first()?.checked_sub(start)?;
    let pages = (first.saturating_sub(code.len() as u64) / PAGE..=first / PAGE).map(|page| page * PAGE);
    let anywhere = || pages.filter(|_| addresses.len() >= ENOUGH_ADDRESSES).filter(fits).exactly_one().ok();
    PROGRAM_STARTS.into_iter().find(fits).or_else(anywhere)
}
