//! The MemInfoBlock: what the runtime counts for one allocation site.

use super::cursor::{Cursor, words};
use crate::model::ErrorKind::Unsupported;
use crate::model::{Error, Result};

/// A field that adds up over sites, under LLVM's name for it. Minimums, maximums, timestamps and CPU numbers do not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString, strum::IntoStaticStr, strum::VariantArray)]
pub enum Counter {
    TotalSize,
    AllocCount,
    TotalAccessCount,
    /// In milliseconds.
    TotalLifetime,
    /// In hundredths of an access per byte.
    TotalAccessDensity,
    /// In hundredths of an access per byte and second.
    TotalLifetimeAccessDensity,
    NumMigratedCpu,
    NumLifetimeOverlaps,
    NumSameAllocCpu,
    NumSameDeallocCpu,
}

pub const COUNTERS: &[Counter] = <Counter as strum::VariantArray>::VARIANTS;
/// The tag that stands for each of the [`COUNTERS`] in a schema.
const TAGS: [u64; COUNTERS.len()] = [5, 1, 2, 10, 20, 23, 15, 16, 17, 18];

/// The width in bytes of the fields with tags 1, 2, 3 and so on.
const WIDTHS: [u8; 27] = [4, 8, 8, 8, 8, 4, 4, 4, 4, 8, 4, 4, 4, 4, 4, 4, 4, 4, 8, 8, 4, 4, 8, 4, 4, 4, 8];
/// The tags of the fields that every raw version has; those of the access histogram follow.
pub const RAW_TAGS: std::ops::RangeInclusive<u64> = 1..=25;

/// LLVM's defaults for `-memprof-lifetime-access-density-cold-threshold` and
/// `-memprof-ave-lifetime-cold-threshold`, in the units of the counters.
const COLD_DENSITY: u128 = 5;
const COLD_LIFETIME: u128 = 200_000;

/// The counters that a file gives for one site.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Block {
    values: [u64; COUNTERS.len()],
    /// One bit for each counter.
    present: u16,
}

impl Block {
    pub fn get(&self, counter: Counter) -> Option<u64> {
        (self.present & 1 << counter as u16 != 0).then(|| self.values[counter as usize])
    }

    pub fn set(&mut self, counter: Counter, value: u64) {
        self.values[counter as usize] = value;
        self.present |= 1 << counter as u16;
    }

    /// Whether it has every counter that `other` has.
    pub fn covers(&self, other: &Block) -> bool {
        other.present & !self.present == 0
    }

    /// Whether LLVM would hint that the site is cold; `None` without the counters that decide it.
    pub fn is_cold(&self) -> Option<bool> {
        let wide = |counter| self.get(counter).map(u128::from);
        let count = wide(Counter::AllocCount)?;
        let lifetime = wide(Counter::TotalLifetime)?;
        let density = wide(Counter::TotalLifetimeAccessDensity)?;
        Some(density < COLD_DENSITY * count && lifetime >= COLD_LIFETIME * count)
    }
}

/// The fields of a file's blocks in their order: the width of each, and its counter if it is one.
#[derive(Debug)]
pub struct Schema(Vec<(u8, Option<Counter>)>);

impl Schema {
    /// Reads the list of tags in an indexed profile.
    pub fn read(cursor: &mut Cursor) -> Result<Schema> {
        Schema::of(words(cursor.list(8)?))
    }

    pub fn of(tags: impl Iterator<Item = u64>) -> Result<Schema> {
        let field = |tag: u64| {
            let Some((_, width)) = (1..).zip(WIDTHS).find(|&(known, _)| known == tag) else {
                let what =
                    format!("damaged or from a newer LLVM: its MemProf schema has the unknown field {tag}");
                let advice = "open the output of `llvm-profdata show --memory` instead";
                return Err(Error::new(Unsupported(what.into(), advice.into())));
            };
            Ok((width, TAGS.iter().position(|&known| known == tag).map(|at| COUNTERS[at])))
        };
        tags.map(field).collect::<Result<_>>().map(Schema)
    }

    pub fn block(&self, cursor: &mut Cursor) -> Result<Block> {
        let mut block = Block::default();
        for &(width, counter) in &self.0 {
            let value = cursor.uint(width)?;
            if let Some(counter) = counter {
                block.set(counter, value);
            }
        }
        Ok(block)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cold_means_rarely_touched_and_long_lived_on_average() {
        let is_cold = |count, lifetime, density| {
            let mut block = Block::default();
            block.set(Counter::AllocCount, count);
            block.set(Counter::TotalLifetime, lifetime);
            block.set(Counter::TotalLifetimeAccessDensity, density);
            block.is_cold().unwrap()
        };
        assert!(is_cold(2, 400_000, 9));
        assert!(!is_cold(2, 399_999, 9));
        assert!(!is_cold(2, 400_000, 10));
        assert!(!is_cold(0, 400_000, 0));
        assert_eq!(Block::default().is_cold(), None);
    }
}
