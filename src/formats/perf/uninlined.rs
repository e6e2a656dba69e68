//! Asks perf for the module of a function that it prints only as inlined.
//!
//! Where DWARF's name for a function is not its symbol, no frame at that address has a module. Without inlining,
//! perf prints the symbol and the module:
//!
//! ```text
//! perf script                11c1 fold+0x21 (inlined)
//! perf script --no-inline    11c1 fold.constprop.0+0x21 (/srv/app)
//! ```

use std::io::{BufRead, Read};

use foldhash::HashMap;

use super::frame::Frame;
use super::header::Header;
use crate::model::Limit;
use crate::text::escape::decode;

/// The text of `perf script --no-inline`. Its samples come in the same order as those with inlining, so it is read only
/// as far as the last sample that was asked about, which is usually among the first.
pub struct Uninlined {
    text: Box<dyn BufRead + Send>,
    /// The time of the last sample that was read, and its modules by address.
    time: Option<i64>,
    sample: HashMap<String, String>,
}

impl Uninlined {
    pub fn new(text: impl BufRead + Send + 'static) -> Self {
        Uninlined { text: Box::new(text), time: None, sample: HashMap::default() }
    }

    /// The module at an address in the sample of this time.
    pub fn find(&mut self, time: Option<i64>, address: &str) -> Option<&str> {
        while self.time != time || !self.sample.contains_key(address) {
            self.read_sample()?;
        }
        self.sample.get(address).map(String::as_str)
    }

    /// Reads up to the next blank line. `None` at the end of the text.
    fn read_sample(&mut self) -> Option<()> {
        self.sample.clear();
        let mut line = Vec::new();
        loop {
            line.clear();
            let length = self.text.by_ref().take(Limit::LINE.max as u64).read_until(b'\n', &mut line);
            length.ok().filter(|&length| length > 0)?;
            match line.trim_ascii_end() {
                [] => return Some(()),
                line @ [b'\t', ..] => self.sample.extend(Frame::parse(line).map(|frame| {
                    (decode(frame.address.trim_ascii_start()).into(), decode(frame.module()).into())
                })),
                line => self.time = Header::timed(line).and_then(|header| header.time),
            }
        }
    }
}
