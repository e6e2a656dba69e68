//! From the hashes in records back to names, files and lines.
//!
//! A hash cannot be undone, so every function name in the binary is hashed and looked up. The symbol table alone
//! would miss most leaves, which exist only inlined.

use foldhash::{HashMap, HashSet};
use gimli::{AttributeValue, DebuggingInformationEntry, DwAt};
use itertools::Itertools;
use md5::{Digest, Md5};
use memchr::memmem;

use super::records::Frame;
use crate::binaries::dwarf::{Slice, Unit, file_path};
use crate::binaries::{Binary, Search};
use crate::model::WarningKind::{MissingSymbols, Recovered};
use crate::model::{Budget, Builder, FrameId, FrameInfo, Kind, Result};
use crate::text::escape::{self, decode};
use crate::text::shorten::file_name;
use crate::text::units::counted;
use crate::work::Progress;

/// An instance refers to its abstract origin, and that to its declaration. More steps than this are a cycle.
const MAX_REFERENCES: usize = 8;

/// The attributes that can name a function, best first.
const NAMES: [DwAt; 3] = [gimli::DW_AT_linkage_name, gimli::DW_AT_MIPS_linkage_name, gimli::DW_AT_name];

/// The first 64 bits of the MD5 of a function's linkage name.
pub type Guid = u64;
type Guids = HashSet<Guid>;

fn guid(name: &[u8]) -> Guid {
    Md5::digest(name).iter().take(8).rfold(0, |guid, &byte| guid << 8 | u64::from(byte))
}

/// A linkage name without the suffixes that optimisation adds, as LLVM hashes it.
pub fn canonical(name: &[u8]) -> &[u8] {
    [&b".llvm."[..], b".part."].into_iter().fold(name, |name, suffix| match memmem::rfind(name, suffix) {
        Some(at) if !name[at + suffix.len()..].contains(&b'.') => &name[..at],
        _ => name,
    })
}

/// Where a function starts, which is what line offsets count from.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
enum Start {
    #[default]
    Unknown,
    /// Line 0 where the debug information gives none; the offsets are line numbers then.
    At { file: String, line: u32 },
    /// Static functions of one name have one hash.
    Ambiguous,
}

#[derive(Debug)]
pub struct Function {
    name: String,
    start: Start,
    /// The first binary that has it.
    module: String,
}

/// What is known of hashed functions.
#[derive(Debug, Default)]
pub struct Names {
    functions: HashMap<Guid, Function>,
    /// The length of the names in `functions`.
    bytes: usize,
}

impl Names {
    /// How many entries the names count for in the [`Budget`].
    pub fn entries(&self) -> usize {
        self.functions.len() + self.bytes / Budget::TEXT
    }

    pub fn hash_and_keep(&mut self, name: &[u8]) -> Guid {
        let guid = guid(canonical(name));
        self.keep(guid, name);
        guid
    }

    /// The function with this hash, which gets `name` if it is new.
    pub fn keep(&mut self, guid: Guid, name: &[u8]) -> &mut Function {
        self.functions.entry(guid).or_insert_with(|| {
            self.bytes += name.len();
            Function {
                name: decode(canonical(name)).into_owned(),
                start: Start::Unknown,
                module: String::new(),
            }
        })
    }

    /// Finds the `wanted` functions in the binaries, and says what to do about those that stay hashes.
    pub fn resolve(&mut self, wanted: Guids, search: &Search, builder: &mut Builder) -> Result<()> {
        let binaries = search.given().collect_vec();
        if binaries.is_empty() {
            if wanted.iter().any(|guid| !self.functions.contains_key(guid)) {
                let message = "the file holds only hashes of function names: give the profiled executable with \
                               --binary PATH to see them";
                builder.warn(None, MissingSymbols(message.into()));
            }
            return Ok(());
        }
        let mut pass = Pass { names: self, wanted: &wanted, found: Guids::default(), module: String::new() };
        binaries.iter().try_for_each(|binary| pass.binary(binary, search.progress(), builder))?;
        let missing = wanted.len() - pass.found.len();
        if missing > 0 {
            let name = binaries.iter().map(|binary| escape::path(binary.path())).join(" with ");
            let all = counted(wanted.len(), "function");
            let message = format!(
                "{name} does not match the profile: it lacks {missing} of {all}. Give --binary the same \
                     build that was profiled, with its debug information"
            );
            builder.warn(None, MissingSymbols(message.into()));
            // Its functions may start on other lines than those that were profiled.
            self.functions.values_mut().for_each(|function| function.start = Start::Unknown);
        }
        Ok(())
    }

    /// Makes the frames of a function with no known start equal, so that its name is interned once and not for
    /// each offset.
    pub fn without_useless_offset(&self, frame: Frame) -> Frame {
        match self.functions.get(&frame.function) {
            Some(Function { start: Start::At { .. }, .. }) => frame,
            _ => Frame { line_offset: 0, ..frame },
        }
    }

    pub fn frame(&self, frame: Frame, builder: &mut Builder) -> FrameId {
        let Frame { function: guid, line_offset, inlined } = frame;
        let Some(Function { name, start, module }) = self.functions.get(&guid) else {
            return builder
                .frame(FrameInfo { inlined, ..FrameInfo::of_kind(&format!("{guid:#x}"), Kind::Unknown) });
        };
        let (file, line) = match start {
            // LLVM subtracts with wrapping, so code on no line comes back as line 0.
            Start::At { file, line } => (file.as_str(), line.wrapping_add(line_offset)),
            Start::Unknown | Start::Ambiguous => ("", 0),
        };
        builder.frame(FrameInfo { module, file, line, inlined, ..FrameInfo::named(name) })
    }
}

type Entry<'a> = DebuggingInformationEntry<Slice<'a>>;

/// One pass over the names in each binary.
struct Pass<'a> {
    names: &'a mut Names,
    wanted: &'a Guids,
    found: Guids,
    module: String,
}

impl Pass<'_> {
    fn binary(&mut self, binary: &Binary, progress: &Progress, builder: &mut Builder) -> Result<()> {
        self.module = binary.module_name();
        builder.budget().earn(binary.debug_size() as usize);
        for name in binary.symbols()?.names() {
            self.offer(name);
        }
        let Some(debug_info) = binary.debug_info()? else { return Ok(()) };
        let dwarf = debug_info.dwarf();
        for header in dwarf.units() {
            progress.check()?;
            let searched = header.and_then(|header| self.unit(dwarf.unit(header)?.unit_ref(&dwarf)));
            if let Err(cause) = searched {
                builder.warn(None, Recovered(binary.damaged_debug_info(cause)));
            }
        }
        Ok(())
    }

    /// The function of this name, if the profile has it.
    fn offer(&mut self, name: &[u8]) -> Option<&mut Function> {
        let guid = *self.wanted.get(&guid(canonical(name)))?;
        let function = self.names.keep(guid, name);
        if self.found.insert(guid) {
            function.module.clone_from(&self.module);
        }
        Some(function)
    }

    fn unit(&mut self, unit: Unit) -> gimli::Result<()> {
        let mut entries = unit.entries();
        while let Some(entry) = entries.next_dfs()? {
            if entry.tag() != gimli::DW_TAG_subprogram {
                continue;
            }
            let name = NAMES.iter().find_map(|&attribute| inherited(unit, entry, attribute));
            let name = name.and_then(|name| unit.attr_string(name).ok());
            let function = name.and_then(|name| self.offer(name.slice()));
            if let Some(function) = function.filter(|_| !entry.has_attr(gimli::DW_AT_declaration)) {
                function.start.merge(start(unit, entry));
            }
        }
        Ok(())
    }
}

impl Start {
    /// Takes in another definition. Units spell the path of one header differently, so only its name is compared.
    fn merge(&mut self, other: Start) {
        match (&*self, &other) {
            (Start::Unknown, _) => *self = other,
            (Start::At { file, line }, Start::At { file: other_file, line: other_line })
                if line == other_line && file_name(file) == file_name(other_file) => {}
            _ => *self = Start::Ambiguous,
        }
    }
}

/// An attribute of a function, which may stand in the entries that it refers to.
fn inherited<'a>(unit: Unit<'_, 'a>, entry: &Entry<'a>, name: DwAt) -> Option<AttributeValue<Slice<'a>>> {
    let links = [gimli::DW_AT_abstract_origin, gimli::DW_AT_specification];
    let referent = |entry: &Entry<'a>| match links.iter().find_map(|&link| entry.attr_value(link))? {
        AttributeValue::UnitRef(offset) => unit.entry(offset).ok(),
        _ => None,
    };
    let referents = || std::iter::successors(referent(entry), referent).take(MAX_REFERENCES);
    entry.attr_value(name).or_else(|| referents().find_map(|entry| entry.attr_value(name)))
}

fn start<'a>(unit: Unit<'_, 'a>, entry: &Entry<'a>) -> Start {
    let line = inherited(unit, entry, gimli::DW_AT_decl_line).and_then(|line| line.udata_value());
    let file = match inherited(unit, entry, gimli::DW_AT_decl_file) {
        Some(AttributeValue::FileIndex(index)) => file_path(unit, index),
        _ => None,
    };
    Start::At { file: file.unwrap_or_default(), line: line.unwrap_or(0).try_into().unwrap_or(0) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_guid_is_the_hash_of_the_canonical_name() {
        assert_eq!(guid(b"main"), 0xdb95_6436_e78d_d5fa);
        assert_eq!(canonical(b"_Z1fv.__uniq.12.part.0.llvm.345"), b"_Z1fv.__uniq.12");
        assert_eq!(canonical(b"f.llvm.3.cold"), b"f.llvm.3.cold");
    }

    #[test]
    fn static_functions_of_one_name_have_no_start() {
        let at = |file: &str, line| Start::At { file: file.into(), line };
        let mut start = Start::Unknown;
        start.merge(at("lib/util.h", 7));
        start.merge(at("app/../lib/util.h", 7));
        assert_eq!(start, at("lib/util.h", 7));
        start.merge(at("main.c", 7));
        start.merge(at("lib/util.h", 7));
        assert_eq!(start, Start::Ambiguous);
    }
}
