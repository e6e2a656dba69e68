//! One ELF file. Its headers are read when it is opened, and its sections when they are wanted.

use std::fs::{File, Metadata};
use std::io::Cursor;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use object::read::ReadCacheOps;
use object::{
    Architecture, CompressedData, CompressedFileRange, Object, ObjectKind, ObjectSection, ObjectSegment,
    ReadCache, SectionFlags, SegmentFlags, elf,
};

use crate::input::Input;
use crate::model::ErrorKind::{Damaged, Expected, Unsupported};
use crate::model::{BuildId, Error, Limit, Origin, Result, ensure_room};
use crate::work::Progress;

const SECTION: &Limit = &Limit::bytes("a section is larger than", u32::MAX as usize);
const SECTIONS: &Limit = &Limit::count("it has more than", 1 << 20, "sections");
/// zlib does not compress further than this, and real debug sections shrink far less under zstd.
const MAX_COMPRESSION: u64 = 1100;

#[derive(Debug)]
pub struct Section {
    /// Its number in the file, by which symbols refer to it.
    pub index: usize,
    pub name: Box<[u8]>,
    pub addresses: Range<u64>,
    pub is_code: bool,
    /// Empty for a section that takes no room in the file, as the code of a separate debug file does.
    stored: CompressedFileRange,
}

/// A part of the file that is loaded as code.
#[derive(Clone, Debug)]
pub struct Segment {
    pub addresses: Range<u64>,
    pub offsets: Range<u64>,
}

/// A file that another one refers to: `.gnu_debuglink` gives a checksum, and `.gnu_debugaltlink` a build id.
pub type Link<T> = Option<(PathBuf, T)>;

#[derive(Debug)]
pub struct Headers {
    pub build_id: BuildId,
    pub architecture: Architecture,
    pub is_64: bool,
    /// The file can be loaded at any address.
    pub is_position_independent: bool,
    /// Every section starts at address 0, as in a kernel module.
    pub is_relocatable: bool,
    /// The address of its first segment.
    pub base: u64,
    pub sections: Vec<Section>,
    pub segments: Vec<Segment>,
    pub debug_link: Link<u32>,
    pub supplement_link: Link<BuildId>,
}

/// A file's size, and when it was last written.
type Stamp = (u64, Option<SystemTime>);

fn stamp(metadata: &Metadata) -> Stamp {
    (metadata.len(), metadata.modified().ok())
}

#[derive(Debug)]
enum Storage {
    /// The file is opened again for each read, since a recording may have more modules than a process may have open files.
    File(Stamp),
    Memory(Vec<u8>),
}

#[derive(Debug)]
pub struct Elf {
    pub path: PathBuf,
    pub headers: Headers,
    storage: Storage,
}

impl Elf {
    /// Opens a regular file. A path from a profile may name anything, and opening a pipe or a device could block.
    pub fn open(path: &Path) -> Result<Elf> {
        let metadata = path.metadata().map_err(Error::cannot_open)?;
        if !metadata.is_file() {
            return Err(not_elf());
        }
        let file = File::open(path).map_err(Error::cannot_open)?;
        Ok(Elf {
            path: path.into(),
            headers: Headers::read(&file)?,
            storage: Storage::File(stamp(&metadata)),
        })
    }

    /// Opens a file that the user named, which may be compressed or a pipe like any input.
    pub fn open_given(path: &Path, progress: &Arc<Progress>) -> Result<Elf> {
        match Elf::open(path) {
            Err(error) if error == not_elf() => {}
            opened => return opened,
        }
        let mut input = Input::open(&Origin::File(path.into()), Arc::clone(progress))?;
        if !input.head().starts_with(&elf::ELFMAG) {
            return Err(not_elf());
        }
        let bytes = input.read_whole()?;
        if let Some(damage) = input.warnings().next() {
            return Err(damaged(damage));
        }
        Elf::of_bytes(path, bytes)
    }

    pub fn of_bytes(path: &Path, bytes: Vec<u8>) -> Result<Elf> {
        Ok(Elf {
            path: path.into(),
            headers: Headers::read(Cursor::new(&bytes))?,
            storage: Storage::Memory(bytes),
        })
    }

    /// The section of this name, if its contents are in the file.
    pub fn section(&self, name: &str) -> Option<&Section> {
        // Old linkers rename a `.debug_` section to `.zdebug_` when they compress it.
        let is_named = |section: &Section| {
            *section.name == *name.as_bytes() || section.name.strip_prefix(b".z") == name.as_bytes().get(1..)
        };
        self.headers.sections.iter().find(|section| is_named(section) && section.stored.uncompressed_size > 0)
    }

    /// The decompressed contents of a section, which are empty if the file lacks it.
    pub fn contents(&self, name: &str) -> Result<Vec<u8>> {
        let Some(section) = self.section(name) else { return Ok(Vec::new()) };
        let CompressedFileRange { format, offset, compressed_size, uncompressed_size } = section.stored;
        SECTION.check(uncompressed_size as usize)?;
        let data = self.read(offset, compressed_size)?;
        if format == object::CompressionFormat::None {
            return Ok(data);
        } else if uncompressed_size / MAX_COMPRESSION > compressed_size {
            return Err(damaged(format!("{name} claims to expand more than {MAX_COMPRESSION} times")));
        }
        ensure_room(uncompressed_size as usize)?;
        Ok(CompressedData { format, data: &data, uncompressed_size }
            .decompress()
            .map_err(damaged)?
            .into_owned())
    }

    /// Whether it holds machine code, which a separate debug file does not.
    pub fn has_code(&self) -> bool {
        match &self.headers.sections[..] {
            [] => !self.headers.segments.is_empty(),
            sections => sections.iter().any(|section| section.is_code && section.stored.compressed_size > 0),
        }
    }

    pub fn has_debug_info(&self) -> bool {
        self.section(".debug_info").is_some()
    }

    /// The address at which the byte at this offset of the file is loaded, if it is code.
    pub fn address_of(&self, offset: u64) -> Option<u64> {
        let segment = self.headers.segments.iter().find(|segment| segment.offsets.contains(&offset))?;
        segment.addresses.start.checked_add(offset - segment.offsets.start)
    }

    /// The machine code at these addresses.
    pub fn code(&self, addresses: Range<u64>) -> Result<Vec<u8>> {
        let holds = |segment: &&Segment| {
            segment.addresses.contains(&addresses.start) && addresses.end <= segment.addresses.end
        };
        let segment =
            self.headers.segments.iter().find(holds).ok_or_else(|| damaged("it has no code there"))?;
        let offset = segment.offsets.start.saturating_add(addresses.start - segment.addresses.start);
        self.read(offset, addresses.end.saturating_sub(addresses.start))
    }

    /// The checksum by which `.gnu_debuglink` knows a file.
    pub fn crc32(&self) -> Option<u32> {
        const STEP: u64 = 1 << 20;
        let mut crc = flate2::Crc::new();
        for offset in (0..self.size()).step_by(STEP as usize) {
            crc.update(&self.read(offset, STEP.min(self.size() - offset)).ok()?);
        }
        Some(crc.sum())
    }

    pub fn size(&self) -> u64 {
        match &self.storage {
            Storage::File((size, _)) => *size,
            Storage::Memory(bytes) => bytes.len() as u64,
        }
    }

    fn read(&self, offset: u64, length: u64) -> Result<Vec<u8>> {
        if offset.checked_add(length).is_none_or(|end| end > self.size()) {
            return Err(damaged("a section lies beyond the end of the file"));
        }
        match &self.storage {
            Storage::Memory(bytes) => Ok(bytes[offset as usize..][..length as usize].to_vec()),
            Storage::File(then) => {
                if self.path.metadata().ok().is_none_or(|now| stamp(&now) != *then) {
                    return Err(damaged("it changed while it was being read"));
                }
                ensure_room(length as usize)?;
                let mut bytes = vec![0; length as usize];
                let read = File::open(&self.path).and_then(|file| file.read_exact_at(&mut bytes, offset));
                read.map(|()| bytes).map_err(Error::cannot_read)
            }
        }
    }
}

impl Headers {
    fn read(mut source: impl ReadCacheOps) -> Result<Headers> {
        let mut magic = [0; 4];
        if source.read_exact(&mut magic).is_err() || magic != elf::ELFMAG {
            return Err(not_elf());
        }
        let cache = ReadCache::new(source);
        let file = object::File::parse(&cache).map_err(damaged)?;
        if !file.is_little_endian() {
            let advice = "only little-endian ones are read";
            return Err(Error::new(Unsupported("a big-endian ELF file".into(), advice.into())));
        }
        SECTIONS.check(file.sections().count())?;
        let holds_code = |flags| matches!(flags, SectionFlags::Elf { sh_flags, .. } if sh_flags.contains(elf::SHF_EXECINSTR));
        let sections = file.sections().filter_map(|section| {
            Some(Section {
                index: section.index().0,
                name: section.name_bytes().ok()?.into(),
                addresses: span(section.address(), section.size()),
                is_code: holds_code(section.flags()),
                stored: section.compressed_file_range().ok()?,
            })
        });
        let sections: Vec<Section> = sections.collect();
        let is_code =
            |flags| matches!(flags, SegmentFlags::Elf { p_flags, .. } if p_flags.contains(elf::PF_X));
        let segments = file.segments().filter(|segment| is_code(segment.flags())).map(|segment| {
            let (offset, size) = segment.file_range();
            Segment { addresses: span(segment.address(), segment.size()), offsets: span(offset, size) }
        });
        let mut segments: Vec<Segment> = segments.collect();
        if segments.is_empty() {
            // The files that `perf inject --jit` writes have no program headers.
            let text = sections.iter().filter(|section| *section.name == *b".text");
            segments.extend(text.map(|Section { addresses, stored, .. }| Segment {
                addresses: addresses.clone(),
                offsets: span(stored.offset, stored.compressed_size),
            }));
        }
        let path = |bytes: &[u8]| Some(PathBuf::from(str::from_utf8(bytes).ok()?));
        let debug_link = file.gnu_debuglink().ok().flatten();
        let supplement_link = file.gnu_debugaltlink().ok().flatten();
        Ok(Headers {
            build_id: file.build_id().ok().flatten().unwrap_or_default().into(),
            architecture: file.architecture(),
            is_64: file.is_64(),
            is_position_independent: file.kind() == ObjectKind::Dynamic,
            is_relocatable: file.kind() == ObjectKind::Relocatable,
            base: file.segments().next().map_or(0, |segment| segment.address()),
            sections,
            segments,
            debug_link: debug_link.and_then(|(name, checksum)| Some((path(name)?, checksum))),
            supplement_link: supplement_link.and_then(|(name, id)| Some((path(name)?, id.into()))),
        })
    }
}

pub fn span(start: u64, length: u64) -> Range<u64> {
    start..start.saturating_add(length)
}

pub fn damaged(cause: impl ToString) -> Error {
    Error::new(Damaged(cause.to_string().into()))
}

fn not_elf() -> Error {
    Error::new(Expected("the ELF executable that was profiled, or its debug file".into()))
}
