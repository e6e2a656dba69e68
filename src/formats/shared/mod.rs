//! What several formats have in common. A format imports from here, and never from another format.

pub mod by_id;
pub mod cycles;
pub mod delimited;
pub mod frame_cache;
pub mod grammar;
pub mod heap_sampling;
pub mod json;
pub mod largest_group;
pub mod numbers;
pub mod numeral;
pub mod printed;
pub mod py_spy;
pub mod spans;
pub mod spellings;
pub mod tally;
pub mod threads;
pub mod units;

/// Whether a line of a format with `#` comments says nothing.
pub fn is_comment(line: &[u8]) -> bool {
    line.starts_with(b"#") || line.trim_ascii_start().is_empty()
}
