//! The profiled executable, and its debug information wherever that is kept.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use addr2line::gimli::{self, DwarfSections, EndianSlice, LittleEndian, SectionId};
use object::{Object, ObjectSection, ObjectSymbol, SymbolKind};

use crate::input::Input;
use crate::model::ErrorKind::{Damaged, Expected};
use crate::model::{Budget, Error, Limit, Origin, Result};
use crate::text::escape;
use crate::work::Progress;

/// Where distributions install separate debug files.
const DEBUG_ROOT: &str = "/usr/lib/debug";

const SECTION: &Limit = &Limit::bytes("a debug section is larger than", Limit::WHOLE.max);

/// MemProf runs only on little-endian machines.
pub type Slice<'a> = EndianSlice<'a, LittleEndian>;
pub type Dwarf<'a> = gimli::Dwarf<Slice<'a>>;

/// A function in the symbol table.
#[derive(Debug)]
pub struct Symbol<'a> {
    pub name: &'a [u8],
    pub address: u64,
    pub size: u64,
}

/// The debug sections, decompressed. Those that the file lacks are empty.
pub type DebugInfo<'a> = DwarfSections<Cow<'a, [u8]>>;

pub fn dwarf<'a>(sections: &'a DebugInfo) -> Dwarf<'a> {
    sections.borrow(|section| EndianSlice::new(section, LittleEndian))
}

/// What `--binary` names.
pub struct Binary {
    path: PathBuf,
    /// The ELF file itself or, if it has no debug information, the separate debug file that belongs to it.
    bytes: Vec<u8>,
    pub progress: Arc<Progress>,
}

impl Binary {
    /// Reading it earns entries for `budget`, since its inlined functions become frames of the profile.
    pub fn open(path: &Path, progress: Arc<Progress>, budget: &Budget) -> Result<Binary> {
        let bytes = read_elf(path, &progress, budget).map_err(|error| blame(path, error))?;
        let mut binary = Binary { path: path.into(), bytes, progress };
        if let Some(bytes) = binary.separate_debug_file(&binary.elf()?, budget) {
            binary.bytes = bytes;
        }
        Ok(binary)
    }

    /// The path, for messages.
    pub fn name(&self) -> String {
        escape::path(&self.path)
    }

    /// The module of the frames that it names.
    pub fn module(&self) -> Cow<'_, str> {
        let is_wrapper =
            self.path.extension().is_some_and(|end| end == "gz" || end == "zst" || end == "debug");
        let name = if is_wrapper { self.path.file_stem() } else { self.path.file_name() };
        name.map(OsStr::to_string_lossy).unwrap_or_default()
    }

    /// Empty if it has none.
    pub fn build_id(&self) -> Result<&[u8]> {
        Ok(build_id(&self.elf()?).unwrap_or_default())
    }

    pub fn functions(&self) -> Result<Vec<Symbol<'_>>> {
        let elf = self.elf()?;
        let symbols = elf.symbols().chain(elf.dynamic_symbols());
        let functions = symbols.filter(|symbol| symbol.kind() == SymbolKind::Text).filter_map(|symbol| {
            Some(Symbol { name: symbol.name_bytes().ok()?, address: symbol.address(), size: symbol.size() })
        });
        Ok(functions.collect())
    }

    pub fn debug_info(&self) -> Result<DebugInfo<'_>> {
        let elf = self.elf()?;
        DwarfSections::load(|id: SectionId| {
            let is_about_variables = matches!(id, SectionId::DebugLoc | SectionId::DebugLocLists);
            let Some(section) = elf.section_by_name(id.name()).filter(|_| !is_about_variables) else {
                return Ok(Cow::default());
            };
            let data = section.compressed_data().map_err(|error| self.damaged(error))?;
            if data.uncompressed_size > SECTION.max as u64 {
                return Err(self.blame(SECTION.error()));
            }
            data.decompress().map_err(|error| self.damaged(error))
        })
    }

    /// Blames the binary rather than the profile.
    pub fn blame(&self, error: Error) -> Error {
        blame(&self.path, error)
    }

    /// The error for a part of the binary that cannot be parsed.
    pub fn damaged(&self, cause: impl ToString) -> Error {
        self.blame(Error::new(Damaged(cause.to_string().into())))
    }

    fn elf(&self) -> Result<object::File<'_>> {
        object::File::parse(&*self.bytes).map_err(|error| self.damaged(error))
    }

    /// Looks where debuggers do, and takes only a file with the right build id or checksum.
    fn separate_debug_file(&self, elf: &object::File, budget: &Budget) -> Option<Vec<u8>> {
        if elf.has_debug_symbols() {
            return None;
        }
        let id = build_id(elf);
        let link = elf.gnu_debuglink().ok().flatten();
        let by_id = id.and_then(|id| id.split_at_checked(1)).map(|(first, rest)| {
            PathBuf::from(format!("{DEBUG_ROOT}/.build-id/{}/{}.debug", hex(first), hex(rest)))
        });
        let by_link = link.and_then(|(name, _)| self.linked_paths(name)).into_iter().flatten();
        let belongs = |bytes: &Vec<u8>| match id {
            Some(_) => object::File::parse(&**bytes).is_ok_and(|debug| build_id(&debug) == id),
            None => link.is_some_and(|(_, checksum)| crc32(bytes) == checksum),
        };
        let files = by_link.chain(by_id).filter(|path| path.is_file());
        files.filter_map(|path| read_elf(&path, &self.progress, budget).ok()).find(belongs)
    }

    fn linked_paths(&self, link: &[u8]) -> Option<[PathBuf; 3]> {
        let name = Path::new(str::from_utf8(link).ok()?).file_name()?;
        let path = self.path.canonicalize().ok()?;
        let folder = path.parent()?;
        let mirror = Path::new(DEBUG_ROOT).join(folder.strip_prefix("/").unwrap_or(folder));
        Some([folder.join(name), folder.join(".debug").join(name), mirror.join(name)])
    }
}

/// A build id as tools print it.
pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

fn blame(path: &Path, error: Error) -> Error {
    error.with_prefix(format!("--binary {}: ", escape::path(path)))
}

fn read_elf(path: &Path, progress: &Arc<Progress>, budget: &Budget) -> Result<Vec<u8>> {
    let mut input = Input::open(&Origin::File(path.into()), Arc::clone(progress))?.earning_for(budget);
    if !input.head().starts_with(&object::elf::ELFMAG) {
        return Err(Error::new(Expected("the ELF executable that was profiled, or its debug file".into())));
    }
    let bytes = input.read_whole()?;
    input.warnings().next().map_or(Ok(bytes), |damage| Err(Error::new(Damaged(damage.to_string().into()))))
}

fn build_id<'a>(elf: &object::File<'a>) -> Option<&'a [u8]> {
    elf.build_id().ok().flatten()
}

fn crc32(bytes: &[u8]) -> u32 {
    let mut crc = flate2::Crc::new();
    crc.update(bytes);
    crc.sum()
}
