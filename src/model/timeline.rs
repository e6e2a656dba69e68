//! Memory over time.

use std::ops::Range;

use super::Unit;

/// What a timeline's clock counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TimeUnit {
    Instructions,
    Milliseconds,
    /// Bytes allocated and freed so far.
    Bytes,
}

impl TimeUnit {
    /// The symbol that massif uses.
    pub fn symbol(self) -> &'static str {
        match self {
            TimeUnit::Instructions => "i",
            TimeUnit::Milliseconds => "ms",
            TimeUnit::Bytes => "B",
        }
    }

    /// A time as people read it.
    pub fn short(self, time: i64) -> String {
        match self {
            TimeUnit::Instructions => format!("{} instr", Unit::Count.short(time)),
            TimeUnit::Milliseconds => Unit::Nanoseconds.short(time.saturating_mul(1_000_000)),
            TimeUnit::Bytes => Unit::Bytes.short(time),
        }
    }
}

/// The heap at one instant.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Snapshot {
    /// The file's own number for it.
    pub number: u64,
    pub time: i64,
    /// Bytes that the program asked for.
    pub heap: i64,
    /// The allocator's bookkeeping and padding.
    pub extra: Option<i64>,
    pub stacks: Option<i64>,
    /// All the bytes that were allocated up to it, freed or not.
    pub allocated: Option<i64>,
    /// The samples that make up `heap`, if the snapshot has a tree.
    pub samples: Option<Range<usize>>,
}

impl Snapshot {
    /// Heap, extra and stack bytes together.
    pub fn size(&self) -> i64 {
        self.heap.saturating_add(self.extra.unwrap_or(0)).saturating_add(self.stacks.unwrap_or(0))
    }
}

/// Snapshots in file order. They are chosen, never summed.
#[derive(Clone, Debug)]
pub struct Timeline {
    pub unit: TimeUnit,
    pub snapshots: Vec<Snapshot>,
    /// The number of the snapshot that the file marks as the peak. An excerpt may not hold it.
    pub peak: Option<u64>,
    /// How many snapshots the file says the run had.
    pub declared: Option<usize>,
    /// The snapshots are the answers of a server that is asked again and again. The latest is the one to open.
    pub is_polled: bool,
    /// What a snapshot's size counts: bytes, unless it is of goroutines or the like.
    pub size_unit: Unit,
}

impl Timeline {
    pub fn new(unit: TimeUnit) -> Self {
        Timeline {
            unit,
            snapshots: Vec::new(),
            peak: None,
            declared: None,
            is_polled: false,
            size_unit: Unit::Bytes,
        }
    }

    /// The position of the snapshot with this number.
    pub fn position(&self, number: u64) -> Option<usize> {
        self.snapshots.iter().position(|snapshot| snapshot.number == number)
    }

    /// The position of the marked peak.
    pub fn peak_position(&self) -> Option<usize> {
        self.position(self.peak?)
    }

    /// The position of the snapshot to open: the marked peak, else the largest with a tree, else the largest.
    pub fn default_position(&self) -> Option<usize> {
        let rank = |&at: &usize| (self.snapshots[at].samples.is_some(), self.snapshots[at].size());
        let latest = self.snapshots.len().checked_sub(1).filter(|_| self.is_polled);
        latest.or(self.peak_position()).or_else(|| (0..self.snapshots.len()).rev().max_by_key(rank))
    }

    /// How many of the run's snapshots are not in the file.
    pub fn missing(&self) -> usize {
        self.declared.map_or(0, |declared| declared.saturating_sub(self.snapshots.len()))
    }
}
