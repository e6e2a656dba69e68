//! An address space through time.

use std::collections::BTreeMap;
use std::ops::Range;

use super::modules::{Location, ModuleId};

/// What some addresses stand for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mapping {
    pub module: ModuleId,
    /// An address, less this, is its offset in the module.
    pub bias: u64,
}

impl Mapping {
    #[inline]
    pub fn locate(self, address: u64) -> Location {
        Location { module: self.module, offset: address.wrapping_sub(self.bias) }
    }
}

/// Addresses that no mapping starts or ends between.
#[derive(Clone, Debug)]
struct Piece {
    end: u64,
    /// What was mapped here from each time on, in order.
    history: Vec<(u64, Mapping)>,
}

/// The kernel tells of no unmapping, so a mapping lasts until another covers it.
#[derive(Debug, Default)]
pub struct Space {
    /// By their first address.
    pieces: BTreeMap<u64, Piece>,
}

impl Space {
    /// Mappings must come in order of time. Returns how many entries that took.
    pub fn map(&mut self, addresses: Range<u64>, time: u64, mapping: Mapping) -> usize {
        let mut entries = self.split(addresses.start) + self.split(addresses.end);
        let mut start = addresses.start;
        while start < addresses.end {
            let end = self.pieces.range(start..addresses.end).next().map_or(addresses.end, |(&next, _)| next);
            let piece = self.pieces.entry(start).or_insert(Piece { end, history: Vec::new() });
            if piece.history.last().is_none_or(|&(_, last)| last != mapping) {
                piece.history.push((time, mapping));
            }
            start = piece.end;
            entries += 1;
        }
        entries
    }

    fn split(&mut self, address: u64) -> usize {
        let before = self.pieces.range_mut(..address).next_back();
        let Some((_, piece)) = before.filter(|(_, piece)| address < piece.end) else { return 0 };
        let rest = piece.clone();
        piece.end = address;
        self.pieces.entry(address).or_insert(rest).history.len()
    }

    /// What was mapped at an address at this time, and some addresses around it for which that holds too.
    pub fn find(&self, address: u64, time: u64) -> Option<(Range<u64>, Mapping)> {
        let (&start, Piece { end, history }) = self.pieces.range(..=address).next_back()?;
        let &(_, mapping) = history[..history.partition_point(|&(since, _)| since <= time)].last()?;
        (address < *end).then_some((start..*end, mapping))
    }
}

#[test]
fn a_later_mapping_covers_a_part_of_an_earlier_one_from_then_on() {
    let mut space = Space::default();
    for (addresses, time) in [(10..40, 1), (20..30, 2), (0..25, 3)] {
        space.map(addresses, time, Mapping { module: ModuleId(time as u32), bias: 0 });
    }
    let at = |time| {
        [5, 15, 22, 27, 35, 40].map(|address| space.find(address, time).map_or(0, |(_, it)| it.module.0))
    };
    assert_eq!([0, 1, 2, 3].map(at), [[0; 6], [0, 1, 1, 1, 1, 0], [0, 1, 2, 2, 1, 0], [3, 3, 3, 2, 1, 0]]);
}
