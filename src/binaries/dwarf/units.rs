//! The compilation units of a file: which holds an address, and what an entry in one refers to.

use std::sync::OnceLock;

use gimli::{AttributeValue, DebugInfoOffset, UnitHeader, UnitOffset};
use rayon::prelude::*;

use super::{Dwarf, Slice, Unit, within};

struct LazyUnit<'d, 'a> {
    /// The main file's sections, or the supplement's.
    dwarf: &'d Dwarf<'a>,
    header: UnitHeader<Slice<'a>>,
    parsed: OnceLock<gimli::Result<gimli::Unit<Slice<'a>>>>,
}

/// Units are numbered in file order, with those of a supplementary file last. Each is parsed when first needed.
pub struct Units<'d, 'a> {
    dwarf: &'d Dwarf<'a>,
    units: Vec<LazyUnit<'d, 'a>>,
    /// How many are in the main file.
    own: usize,
    /// What ended the list of units early.
    damage: Option<gimli::Error>,
}

impl<'d, 'a> Units<'d, 'a> {
    pub fn new(dwarf: &'d Dwarf<'a>) -> Self {
        let mut units = Units { dwarf, units: Vec::new(), own: 0, damage: None };
        units.list(dwarf);
        units.own = units.units.len();
        if let Some(supplement) = dwarf.sup() {
            units.list(supplement);
        }
        units
    }

    fn list(&mut self, dwarf: &'d Dwarf<'a>) {
        for header in dwarf.units() {
            match header {
                Ok(header) => self.units.push(LazyUnit { dwarf, header, parsed: OnceLock::new() }),
                Err(error) => {
                    self.damage = Some(error);
                    return;
                }
            }
        }
    }

    /// Why a unit that was needed could not be parsed.
    pub fn damage(&self) -> Option<gimli::Error> {
        self.damage.or_else(|| self.units.iter().find_map(|unit| unit.parsed.get()?.as_ref().err().copied()))
    }

    pub fn get(&self, number: usize) -> gimli::Result<Unit<'_, 'a>> {
        let LazyUnit { dwarf, header, parsed } = &self.units[number];
        let unit = parsed.get_or_init(|| dwarf.unit(*header)).as_ref();
        unit.map(|unit| unit.unit_ref(dwarf)).map_err(|error| *error)
    }

    /// The unit of each of the ascending `addresses`.
    pub fn owners(&self, addresses: &[u64]) -> Vec<Option<usize>> {
        let mut claims = Vec::new();
        let mut is_indexed = vec![false; self.own];
        for header in self.dwarf.debug_aranges.headers().map_while(Result::ok) {
            let Some((unit, _)) = self.holding(header.debug_info_offset(), false) else { continue };
            for entry in header.entries().map_while(Result::ok) {
                is_indexed[unit] = true;
                claims.push((unit, within(addresses, entry.range().begin..entry.range().end)));
            }
        }
        // Clang and Go write no `.debug_aranges`.
        let others = (0..self.own).into_par_iter().filter(|&unit| !is_indexed[unit]).flat_map_iter(|unit| {
            let ranges = self.get(unit).and_then(|unit| unit.unit_ranges()).into_iter().flatten();
            ranges.map_while(Result::ok).map(move |range| (unit, within(addresses, range.begin..range.end)))
        });
        claims.par_extend(others);
        let mut owners = vec![None; addresses.len()];
        for (unit, positions) in claims.into_iter().rev() {
            owners[positions].fill(Some(unit));
        }
        owners
    }

    /// The entry that an attribute in `unit` refers to.
    pub fn referent(&self, unit: usize, value: AttributeValue<Slice>) -> Option<(usize, UnitOffset)> {
        match value {
            AttributeValue::UnitRef(offset) => Some((unit, offset)),
            AttributeValue::DebugInfoRef(offset) => self.holding(offset, unit >= self.own),
            AttributeValue::DebugInfoRefSup(offset) => self.holding(offset, true),
            _ => None,
        }
    }

    fn holding(&self, offset: DebugInfoOffset, in_supplement: bool) -> Option<(usize, UnitOffset)> {
        let numbers = if in_supplement { self.own..self.units.len() } else { 0..self.own };
        let start = |unit: &LazyUnit| unit.header.offset().0;
        let before = self.units[numbers.clone()].partition_point(|unit| start(unit) <= offset.0);
        let number = numbers.start + before.checked_sub(1)?;
        Some((number, UnitOffset(offset.0 - start(&self.units[number]))))
    }
}
