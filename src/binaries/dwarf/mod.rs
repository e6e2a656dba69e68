//! From addresses to source lines and inlined functions.
//!
//! All the addresses are asked for at once. Each unit that holds any is then read in one pass, on any thread, and
//! nothing is kept of the functions and lines that nobody asked about.

mod lines;
mod scopes;
mod units;

use std::ops::Range;
use std::sync::Arc;

use gimli::{DwarfSections, EndianSlice, LittleEndian, SectionId};
use itertools::Itertools;
use rayon::prelude::*;

pub use self::lines::file_path;
use self::units::Units;
use super::elf::Elf;
use crate::model::Result;
use crate::work::{Cancelled, Progress};

pub type Slice<'a> = EndianSlice<'a, LittleEndian>;
pub type Dwarf<'a> = gimli::Dwarf<Slice<'a>>;
pub type Unit<'u, 'a> = gimli::UnitRef<'u, Slice<'a>>;

/// The sections that say where code came from. The others describe variables and types.
const SECTIONS: [SectionId; 10] = [
    SectionId::DebugInfo,
    SectionId::DebugStr,
    SectionId::DebugLine,
    SectionId::DebugAbbrev,
    SectionId::DebugAddr,
    SectionId::DebugAranges,
    SectionId::DebugLineStr,
    SectionId::DebugRanges,
    SectionId::DebugRngLists,
    SectionId::DebugStrOffsets,
];

/// A function as its source has it.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Subprogram {
    /// The linker's name if it has one.
    pub name: String,
    /// The file that defines it.
    pub file: Arc<str>,
}

/// One of the frames at an address: a function, and the line in it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SourceFrame {
    /// `None` if only the line is known.
    pub function: Option<Arc<Subprogram>>,
    pub file: Arc<str>,
    pub line: u32,
}

/// What [`DebugInfo::locate`] found.
#[derive(Debug, Default)]
pub struct Located {
    /// For each address its frames, outermost first: all but the first are inlined.
    pub frames: Vec<Vec<SourceFrame>>,
    /// Why a unit could not be read. Its addresses have no frames.
    pub damage: Option<gimli::Error>,
}

/// The debug sections of a module, decompressed.
#[derive(Debug)]
pub struct DebugInfo {
    sections: DwarfSections<Vec<u8>>,
    supplement: Option<DwarfSections<Vec<u8>>>,
}

impl DebugInfo {
    pub(super) fn load(elf: &Elf, supplement: Option<&Elf>) -> Result<DebugInfo> {
        Ok(DebugInfo { sections: sections(elf)?, supplement: supplement.map(sections).transpose()? })
    }

    pub fn dwarf(&self) -> Dwarf<'_> {
        self.sections.borrow_with_sup(self.supplement.as_ref(), |section| Slice::new(section, LittleEndian))
    }

    /// The frames at each of these addresses, which are in ascending order.
    pub fn locate(&self, addresses: &[u64], progress: &Progress) -> Result<Located, Cancelled> {
        let dwarf = self.dwarf();
        let units = Units::new(&dwarf);
        let owners = units.owners(addresses).into_iter().enumerate();
        let jobs = owners.filter_map(|(position, unit)| Some((unit?, position))).into_group_map();
        let jobs = jobs.into_iter().sorted_unstable().collect_vec();
        let locate = |(unit, positions): &(usize, Vec<usize>)| {
            progress.check()?;
            let addresses = positions.iter().map(|&position| addresses[position]).collect_vec();
            Ok(scopes::locate(&units, *unit, &addresses))
        };
        let found: Vec<_> = jobs.par_iter().with_max_len(1).map(locate).collect::<Result<_, Cancelled>>()?;
        let mut located = Located { frames: vec![Vec::new(); addresses.len()], damage: units.damage() };
        for ((_, positions), found) in jobs.iter().zip(found) {
            match found {
                Ok(frames) => {
                    for (&at, frames) in positions.iter().zip(frames) {
                        located.frames[at] = frames;
                    }
                }
                Err(error) => located.damage = Some(error),
            }
        }
        Ok(located)
    }
}

fn sections(elf: &Elf) -> Result<DwarfSections<Vec<u8>>> {
    let read = SECTIONS.par_iter().with_max_len(1).map(|id| elf.contents(id.name()));
    let mut contents: Vec<Vec<u8>> = read.collect::<Result<_>>()?;
    DwarfSections::load(|id| {
        let position = SECTIONS.iter().position(|&wanted| wanted == id);
        Ok(position.map(|position| std::mem::take(&mut contents[position])).unwrap_or_default())
    })
}

/// The positions of the ascending `addresses` that lie in a range. A linker moves the ranges of code that it has
/// discarded to address 0, where they would cover real code.
fn within(addresses: &[u64], range: Range<u64>) -> Range<usize> {
    if range.start == 0 {
        return 0..0;
    }
    let first = addresses.partition_point(|&address| address < range.start);
    let count = addresses[first..].partition_point(|&address| address < range.end);
    first..first + count
}
