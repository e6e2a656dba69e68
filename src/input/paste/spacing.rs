//! A text that has an empty line after each of its own, as mail and CRLF read twice leave it.

use itertools::Itertools;

/// Fewer lines than this may be spaced so by chance.
const MIN_LINES: usize = 3;

/// The lines that were there before, if every second line of `text` is empty.
pub fn single_spaced(text: &[u8]) -> Option<Vec<u8>> {
    let lines = || text.split_inclusive(|&byte| byte == b'\n');
    let is_empty = |line: &[u8]| line.trim_ascii().is_empty();
    let is_spaced = lines().skip(1).step_by(2).all(is_empty)
        && lines().filter(|line| !is_empty(line)).nth(MIN_LINES - 1).is_some();
    is_spaced.then(|| lines().step_by(2).flatten().copied().collect_vec())
}

/// The line of the file that a line of its single-spaced text was.
pub fn double_spaced_line(line: u64) -> u64 {
    (2 * line).saturating_sub(1)
}
