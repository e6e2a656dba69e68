//! Call frame information: where each function starts and ends, and how to get from its frame to its caller's.

mod registers;
mod rule;

use std::ops::Range;

use gimli::{
    BaseAddresses, CieOrFde, DebugFrame, EhFrame, LittleEndian, UnwindContext, UnwindOffset, UnwindSection,
    Vendor,
};
use object::Architecture;

pub use self::registers::{Cpu, Registers, StackCopy};
pub use self::rule::{Rule, Step, follow_frame_pointer};
use super::dwarf::Slice;
use super::elf::{Elf, span};
use super::plt;

/// A frame description entry.
#[derive(Debug)]
struct Entry {
    addresses: Range<u64>,
    offset: usize,
    is_in_debug_frame: bool,
}

/// A module's `.eh_frame` and `.debug_frame`. What cannot be read of them is left out, and stacks then end there.
#[derive(Debug, Default)]
pub struct CallFrames {
    eh_frame: Vec<u8>,
    debug_frame: Vec<u8>,
    bases: BaseAddresses,
    address_size: u8,
    is_arm: bool,
    /// In order of address.
    entries: Vec<Entry>,
    /// The sections of PLT stubs, for which only some linkers write entries.
    stubs: Vec<Range<u64>>,
}

impl CallFrames {
    pub(super) fn load(main: &Elf, debug: &Elf) -> CallFrames {
        if main.headers.is_relocatable {
            return CallFrames::default();
        }
        let start = |name| main.section(name).map_or(0, |section| section.addresses.start);
        let with_debug_frame = if main.section(".debug_frame").is_some() { main } else { debug };
        let mut frames = CallFrames {
            eh_frame: main.contents(".eh_frame").unwrap_or_default(),
            debug_frame: with_debug_frame.contents(".debug_frame").unwrap_or_default(),
            bases: BaseAddresses::default().set_eh_frame(start(".eh_frame")).set_text(start(".text")),
            address_size: if main.headers.is_64 { 8 } else { 4 },
            is_arm: main.headers.architecture == Architecture::Aarch64,
            entries: Vec::new(),
            stubs: plt::SECTIONS
                .iter()
                .filter_map(|name| Some(main.section(name)?.addresses.clone()))
                .collect(),
        };
        let mut entries = frames.list(&frames.eh_frame(), false);
        entries.extend(frames.list(&frames.debug_frame(), true));
        entries.sort_unstable_by_key(|entry| (entry.addresses.start, entry.is_in_debug_frame));
        entries.dedup_by_key(|entry| entry.addresses.start);
        frames.entries = entries;
        frames
    }

    fn list<'a, S: UnwindSection<Slice<'a>>>(&self, section: &S, is_in_debug_frame: bool) -> Vec<Entry> {
        let mut found = Vec::new();
        let mut entries = section.entries(&self.bases);
        while let Ok(Some(entry)) = entries.next() {
            if let CieOrFde::Fde(partial) = entry
                && let Ok(entry) = partial.parse(S::cie_from_offset)
                && entry.initial_address() != 0
                && entry.len() != 0
            {
                let addresses = span(entry.initial_address(), entry.len());
                found.push(Entry { addresses, offset: entry.offset(), is_in_debug_frame });
            }
        }
        found
    }

    fn entry(&self, address: u64) -> Option<&Entry> {
        let before = self.entries.partition_point(|entry| entry.addresses.start <= address);
        self.entries[..before].last().filter(|entry| address < entry.addresses.end)
    }

    /// The bounds of the function that holds an address, which are known even in a stripped binary.
    pub fn function(&self, address: u64) -> Option<Range<u64>> {
        self.entry(address).map(|entry| entry.addresses.clone())
    }

    /// How to leave the frame that is at this instruction.
    pub fn rule(&self, address: u64) -> Option<Rule<'_>> {
        let Some(&Entry { offset, is_in_debug_frame, .. }) = self.entry(address) else {
            let cpu = if self.is_arm { Cpu::Aarch64 } else { Cpu::X86_64 };
            return self.stubs.iter().any(|stubs| stubs.contains(&address)).then(|| Rule::at_entry(cpu));
        };
        if is_in_debug_frame {
            self.rule_in(&self.debug_frame(), &self.debug_frame, offset, address)
        } else {
            self.rule_in(&self.eh_frame(), &self.eh_frame, offset, address)
        }
    }

    fn rule_in<'a, S>(&self, section: &S, bytes: &'a [u8], offset: usize, address: u64) -> Option<Rule<'a>>
    where
        S: UnwindSection<Slice<'a>, Offset: UnwindOffset<usize>>,
    {
        let entry = section.fde_from_offset(&self.bases, offset.into(), S::cie_from_offset).ok()?;
        let mut context = UnwindContext::new();
        let row = entry.unwind_info_for_address(section, &self.bases, &mut context, address).ok()?;
        Some(Rule::new(row, entry.cie(), bytes))
    }

    fn eh_frame(&self) -> EhFrame<Slice<'_>> {
        let mut section = EhFrame::new(&self.eh_frame, LittleEndian);
        section.set_address_size(self.address_size);
        section.set_vendor(self.vendor());
        section
    }

    fn debug_frame(&self) -> DebugFrame<Slice<'_>> {
        let mut section = DebugFrame::new(&self.debug_frame, LittleEndian);
        section.set_address_size(self.address_size);
        section.set_vendor(self.vendor());
        section
    }

    fn vendor(&self) -> Vendor {
        if self.is_arm { Vendor::AArch64 } else { Vendor::Default }
    }
}
