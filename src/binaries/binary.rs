//! The files of one module: its code, and its debug information wherever that is kept.

use std::io::Read;
use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use foldhash::{HashMap, HashSet};
use object::Architecture;

use super::dwarf::DebugInfo;
use super::elf::{Elf, damaged};
use super::instructions::{self, Instruction};
use super::symbols::SymbolTable;
use super::unwind::CallFrames;
use super::{Slot, go, plt, search};
use crate::model::ErrorKind::Unsupported;
use crate::model::{Addressing, BuildId, Error, Limit, Result};
use crate::text::escape;

const MINI_DEBUG_INFO: &Limit = &Limit::bytes("its .gnu_debugdata expands to more than", 256 << 20);
/// The page sizes of the architectures that are read.
const PAGE_SIZES: [u64; 3] = [4 << 10, 16 << 10, 64 << 10];

#[derive(Debug)]
pub struct Binary {
    /// The file with the code or, if there is none, the debug file.
    main: Arc<Elf>,
    /// The file that has the most names. It may be `main`.
    debug: Arc<Elf>,
    supplement: Option<Arc<Elf>>,
    call_frames: OnceLock<CallFrames>,
}

impl Binary {
    pub(super) fn new(main: Arc<Elf>, supplement: Option<Arc<Elf>>, debug: Arc<Elf>) -> Binary {
        Binary { main, debug, supplement, call_frames: OnceLock::new() }
    }

    pub fn path(&self) -> &Path {
        &self.main.path
    }

    /// The name for a module that the profile knows only by its build id, or not at all.
    pub fn module_name(&self) -> String {
        search::plain_name(self.path()).to_string_lossy().into_owned()
    }

    pub fn build_id(&self) -> &BuildId {
        &self.main.headers.build_id
    }

    pub(super) fn is_position_independent(&self) -> bool {
        self.main.headers.is_position_independent
    }

    pub fn has_code(&self) -> bool {
        self.main.has_code()
    }

    /// The debug information of a relocatable file, such as a kernel module, does not count: its addresses are not final.
    pub fn has_debug_info(&self) -> bool {
        self.debug.has_debug_info() && !self.debug.headers.is_relocatable
    }

    /// The size of the file that names come from.
    pub fn debug_size(&self) -> u64 {
        self.debug.size()
    }

    /// The address that a profile means by `recorded`. `mapped` is the part of the file that the process mapped as code,
    /// which is needed if there is only a debug file: that keeps the addresses of the segments, but not their offsets.
    pub fn address(&self, addressing: Addressing, recorded: u64, mapped: &Range<u64>) -> Option<u64> {
        match addressing {
            Addressing::Virtual => Some(recorded),
            Addressing::FileOffset => self.address_of(recorded, mapped),
            Addressing::Relative => self.main.headers.base.checked_add(recorded),
            Addressing::Loaded => None,
        }
    }

    /// Its architecture, and the address and the bytes of its largest segment of code.
    pub(super) fn text(&self) -> Option<(Architecture, u64, Vec<u8>)> {
        let segments = self.main.headers.segments.iter().map(|segment| segment.addresses.clone());
        let addresses = segments.max_by_key(|it| it.end - it.start).filter(|_| self.has_code())?;
        Some((self.main.headers.architecture, addresses.start, self.main.code(addresses).ok()?))
    }

    /// What the dynamic linker puts into the slots of the GOT at these addresses.
    pub fn slots(&self, addresses: &HashSet<u64>) -> HashMap<u64, Slot> {
        plt::slots(&self.main, |address| addresses.contains(&address)).unwrap_or_default()
    }

    fn address_of(&self, offset: u64, mapped: &Range<u64>) -> Option<u64> {
        if self.has_code() {
            return self.main.address_of(offset);
        }
        let [segment] = &self.main.headers.segments[..] else { return None };
        let Range { start, end } = segment.addresses;
        // Code in the first segment, as on AArch64, is mapped together with the room for all the rest.
        if start == self.main.headers.base {
            return start.checked_add(offset).filter(|&address| address < end);
        }
        // The mapping is the segment rounded out to whole pages, so its length shows which page size was used.
        let length = mapped.end.checked_sub(mapped.start)?;
        let pages = PAGE_SIZES
            .iter()
            .filter_map(|&page| Some(start / page * page..end.checked_next_multiple_of(page)?))
            .find(|pages| pages.end - pages.start == length)?;
        pages.start.checked_add(offset.checked_sub(mapped.start)?)
    }

    /// The machine code at these addresses.
    pub fn instructions(&self, addresses: Range<u64>) -> Result<Vec<Instruction>> {
        let code = self.main.code(addresses.clone()).map_err(|error| blame(&self.main, error))?;
        let decoded = instructions::decode(self.main.headers.architecture, &code, addresses.start);
        let other =
            Unsupported("for another architecture".into(), "only x86 and AArch64 are disassembled".into());
        decoded.ok_or_else(|| blame(&self.main, Error::new(other)))
    }

    /// Its functions, from the fullest symbol table there is, and its PLT stubs.
    pub fn symbols(&self) -> Result<SymbolTable> {
        let mut table = SymbolTable::default();
        let mut add = |elf: &Elf, name| table.add_elf(elf, name).map_err(|error| blame(elf, error));
        if self.debug.section(".symtab").is_some() {
            add(&self.debug, ".symtab")?;
        } else if self.main.section(".symtab").is_some() {
            add(&self.main, ".symtab")?;
        } else {
            add(&self.main, ".dynsym")?;
            if let Some(mini) = self.mini_debug_info().map_err(|error| blame(&self.main, error))? {
                add(&mini, ".symtab")?;
            }
            go::add_functions(&self.main, &mut table).map_err(|error| blame(&self.main, error))?;
        }
        plt::add_stubs(&self.main, &mut table).map_err(|error| blame(&self.main, error))?;
        Ok(table.finish())
    }

    /// Fedora and Android keep the symbols that `.dynsym` lacks in `.gnu_debugdata`, as a compressed ELF file.
    fn mini_debug_info(&self) -> Result<Option<Elf>> {
        let packed = self.main.contents(".gnu_debugdata")?;
        if packed.is_empty() {
            return Ok(None);
        }
        let mut bytes = Vec::new();
        let mut reader = lzma_rust2::XzReader::new(&packed[..], false).take(MINI_DEBUG_INFO.max as u64 + 1);
        reader.read_to_end(&mut bytes).map_err(|error| damaged(format!(".gnu_debugdata: {error}")))?;
        MINI_DEBUG_INFO.check(bytes.len())?;
        Elf::of_bytes(self.path(), bytes).map(Some)
    }

    pub fn debug_info(&self) -> Result<Option<DebugInfo>> {
        let load = || DebugInfo::load(&self.debug, self.supplement.as_deref());
        self.has_debug_info().then(load).transpose().map_err(|error| blame(&self.debug, error))
    }

    /// The error for a part of the debug information that cannot be parsed.
    pub fn damaged_debug_info(&self, cause: gimli::Error) -> Error {
        blame(&self.debug, damaged(format!("some debug information is unreadable: {cause}")))
    }

    /// How to unwind each function, and so also where each starts and ends.
    pub fn call_frames(&self) -> &CallFrames {
        self.call_frames.get_or_init(|| CallFrames::load(&self.main, &self.debug))
    }
}

/// Blames the binary rather than the profile.
fn blame(elf: &Elf, error: Error) -> Error {
    error.with_prefix(format!("{}: ", escape::path(&elf.path)))
}
