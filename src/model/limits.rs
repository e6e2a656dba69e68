//! What keeps a file from taking too much memory or time. docs/limits.md explains the limits.

use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::{Error, ErrorKind, Result, Unit};
use crate::text::units::grouped;

/// The most that an input may have of something.
#[derive(Debug, PartialEq, Eq)]
pub struct Limit {
    /// What any input may have, however small it is.
    pub max: usize,
    /// What each byte of the input adds to that, through a [`Budget`].
    per_byte: usize,
    /// The words before the amount in the error.
    subject: &'static str,
    /// What is counted, or `None` for bytes.
    noun: Option<&'static str>,
    /// The words that end the error.
    note: &'static str,
}

impl Limit {
    pub const LAYERS: &Limit = &Limit::count("it is compressed more than", 3, "times over");
    pub const ZSTD_WINDOW: &Limit = &Limit::bytes(
        "a zstd frame needs a window larger than",
        ruzstd::decoding::DEFAULT_MAX_WINDOW_SIZE as usize,
    )
    .note("; try `zstd -dc --long=31 FILE | proftui -`");
    /// On what is held in memory at once, for the compressed bytes that it came from.
    pub const EXPANSION: &Limit = &Limit::bytes("it decompresses to more than", 16 << 20)
        .per_byte(200)
        .note("; if you trust it, decompress it first");
    pub const LINE: &Limit = &Limit::bytes("a line or record is longer than", 64 << 20);
    pub const WHOLE: &Limit =
        &Limit::bytes("it is larger than", 1 << 30).note(" for a format that is read whole");
    pub const REPORT_LINES: &Limit =
        &Limit::count("it has more than", 8_000_000, "lines").note(" for a printed report");
    pub const NAME: &Limit = &Limit::bytes("a name is longer than", 4 << 20);
    /// On names counted at each use. In a real file, a few bytes refer to a name and two paths.
    pub const NAME_USES: &Limit = &Limit::bytes("its names expand to more than", 256 << 20).per_byte(500);
    pub const DEPTH: &Limit = &Limit::count("a stack is deeper than", 2_000_000, "frames");
    pub const METRICS: &Limit = &Limit::count("it has more than", 1024, "metrics");
    pub const RATIOS: &Limit = &Limit::count("it has more than", 1024, "ratios");
    /// On stacks, frames, samples, costs, snapshots and pieces of names. Even the smallest file may hold the deepest
    /// stack, and in the densest formats one byte stands for a frame and the functions inlined there.
    pub const ENTRIES: &Limit =
        &Limit::count("it expands to more than", 4_100_000, "stacks, names and costs").per_byte(4);
    /// Keeps every id within 32 bits, however large the file.
    pub const IDS: &Limit = &Limit::count("it expands to more than", 1 << 30, "stacks, names and costs");

    /// A limit whose error reads `SUBJECT MAX NOUN, which is the limit`. A format declares its own with this.
    pub const fn count(subject: &'static str, max: usize, noun: &'static str) -> Limit {
        Limit { noun: Some(noun), ..Limit::bytes(subject, max) }
    }

    pub const fn bytes(subject: &'static str, max: usize) -> Limit {
        Limit { max, per_byte: 0, subject, noun: None, note: "" }
    }

    pub const fn per_byte(self, per_byte: usize) -> Limit {
        Limit { per_byte, ..self }
    }

    pub const fn note(self, note: &'static str) -> Limit {
        Limit { note, ..self }
    }

    /// Fails if `amount` is past a limit that does not depend on the size of the input.
    pub fn check(&'static self, amount: usize) -> Result<()> {
        if amount <= self.max { Ok(()) } else { Err(self.error()) }
    }

    pub fn error(&'static self) -> Error {
        Error::new(ErrorKind::Limit(self, self.max))
    }

    pub(super) fn describe(&self, allowed: usize) -> String {
        let Limit { max, per_byte, subject, noun, note } = *self;
        let size = Unit::Bytes.short(max as i64);
        let count = if allowed < 10_000 { allowed.to_string() } else { grouped(allowed as i64) };
        let amount = match (noun, per_byte) {
            (Some(noun), _) => format!("{count} {noun}"),
            (None, 0) => size,
            (None, _) if max == 0 => format!("{per_byte} times its size"),
            (None, _) => format!("{size} plus {per_byte} times its size"),
        };
        let scope = if noun.is_some() && per_byte > 0 { " for its size" } else { "" };
        format!("{subject} {amount}, which is the limit{scope}{note}")
    }
}

/// What a [`Limit`] allows one input: reading earns it, and a parser spends it. Clones share their earnings, so the
/// input can earn on one thread while the builder checks on another.
#[derive(Clone, Debug)]
pub struct Budget {
    limit: &'static Limit,
    earned: Arc<AtomicUsize>,
    spent: Cell<usize>,
}

impl Default for Budget {
    /// The budget of a profile that comes from no file.
    fn default() -> Self {
        Budget::new(Limit::IDS, 0)
    }
}

impl Budget {
    /// This many bytes of names count as one of [`Limit::ENTRIES`].
    pub const TEXT: usize = 16;

    /// The budget after `bytes` of input.
    pub fn new(limit: &'static Limit, bytes: usize) -> Budget {
        Budget { limit, earned: Arc::new(bytes.into()), spent: Cell::new(0) }
    }

    /// Says that `bytes` more of the input have been read.
    pub fn earn(&self, bytes: usize) {
        self.earned.fetch_add(bytes, Relaxed);
    }

    /// The bytes read so far.
    pub fn earned(&self) -> usize {
        self.earned.load(Relaxed)
    }

    #[inline]
    pub fn allowed(&self) -> usize {
        self.earned().saturating_mul(self.limit.per_byte).saturating_add(self.limit.max)
    }

    /// Fails if `total` is more than is allowed so far.
    #[inline]
    pub fn check(&self, total: usize) -> Result<()> {
        let allowed = self.allowed();
        if total <= allowed { Ok(()) } else { Err(Error::new(ErrorKind::Limit(self.limit, allowed))) }
    }

    /// Adds to what has been spent, and checks the sum.
    #[inline]
    pub fn spend(&self, amount: usize) -> Result<()> {
        self.spent.set(self.spent.get().saturating_add(amount));
        self.check(self.spent.get())
    }
}
