//! The command in the header of `perf script --header`. Its line breaks are printed as they are, so it runs on until
//! the first event, whatever its lines look like.
//!
//! ```text
//! # cmdline : /usr/bin/perf record sh -c cd /srv
//! ./app 20
//! # event : name = cpu-clock, ...
//! ```

use std::ops::RangeInclusive;

use itertools::Itertools;

use crate::input::lines;
use crate::text::escape::decode;

/// A command of several lines.
#[derive(Debug)]
pub struct LongCommand {
    /// The numbers of its lines.
    pub lines: RangeInclusive<u64>,
    /// As a comment, without the `#`.
    pub comment: String,
}

impl LongCommand {
    /// Looks for one at the start of the text.
    pub fn find(head: &[u8]) -> Option<LongCommand> {
        let mut rest = (1..).zip(lines(head)).skip_while(|(_, line)| !line.starts_with(b"# cmdline :"));
        let (first, start) = rest.next()?;
        let mut parts = vec![&start[1..]];
        for (number, line) in rest.take_while(|(_, line)| line.trim_ascii_end() != b"# ========") {
            if line.starts_with(b"# event :") {
                let comment = parts.iter().map(|part| decode(part.trim_ascii_end())).join("\n");
                return (parts.len() > 1).then_some(LongCommand { lines: first..=number - 1, comment });
            }
            parts.push(line);
        }
        None
    }
}
