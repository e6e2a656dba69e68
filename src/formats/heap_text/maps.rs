//! The memory map at the end of a heap dump, which says whose code each address is in.
//!
//! ```text
//! MAPPED_LIBRARIES:
//! 5613583a2000-5613583a3000 r-xp 00001000 00:00 845195      /srv/depot/sites
//! ```

use std::ops::Range;

use foldhash::HashMap;
use itertools::Itertools;
use nom::Parser;
use nom::character::complete::{char, hex_digit1};
use nom::combinator::rest;

use crate::binaries::{Search, Unnamed};
use crate::formats::shared::grammar::{Parsed, cell, matched, word};
use crate::model::WarningKind::MissingSymbols;
use crate::model::{Addressing, Builder, FrameId, FrameInfo, Kind, Module, Result};
use crate::text::shorten::file_name;

/// How the files of the allocators that write these dumps start.
const ALLOCATORS: [&str; 2] = ["libjemalloc", "libtcmalloc"];
/// Linux has no longer path.
const MAX_PATH: usize = 4096;

pub struct Mapping {
    addresses: Range<u64>,
    /// Where it starts in its file.
    offset: u64,
    path: String,
}

pub fn hexadecimal(text: &str) -> Parsed<'_, u64> {
    hex_digit1.map_opt(|digits| u64::from_str_radix(digits, 16).ok()).parse(text)
}

impl Mapping {
    /// `None` for memory that is not of a file.
    pub fn parse(line: &str) -> Option<Mapping> {
        let addresses = cell((hexadecimal, char('-'), hexadecimal)).map(|(start, _, end)| start..end);
        let grammar = (addresses, cell(word), cell(hexadecimal), cell(word), cell(word), rest);
        let (addresses, _, offset, _, _, path) = matched(grammar, line)?;
        let path = path.trim_ascii_end();
        let is_file = (1..=MAX_PATH).contains(&path.len()) && !path.starts_with('[');
        is_file.then(|| Mapping { addresses, offset, path: path.into() })
    }
}

/// Makes a frame of each return address, and has them named at the end.
pub struct Frames {
    /// In the order of their addresses.
    mappings: Vec<Mapping>,
    program: String,
    known: HashMap<u64, FrameId>,
    unnamed: Unnamed,
}

impl Frames {
    /// The first mapping is the program's. A single `--binary` that has no module's name is taken for the program.
    pub fn new(mut mappings: Vec<Mapping>, search: &Search) -> Frames {
        let mut program = mappings.first().map(|mapping| mapping.path.clone()).unwrap_or_default();
        let is_named = mappings.iter().any(|mapping| search.is_given(mapping.path.as_ref()));
        if let Some(binary) = search.given().exactly_one().ok().filter(|_| !is_named) {
            let given = binary.path().to_string_lossy().into_owned();
            for mapping in mappings.iter_mut().filter(|mapping| mapping.path == program) {
                mapping.path.clone_from(&given);
            }
            program = given;
        }
        mappings.sort_by_key(|mapping| mapping.addresses.start);
        Frames { mappings, program, known: HashMap::default(), unnamed: Unnamed::default() }
    }

    /// The mapping of the call that returns to `address`.
    fn mapping(&self, address: u64) -> Option<&Mapping> {
        let after = self.mappings.partition_point(|mapping| mapping.addresses.start < address);
        self.mappings[..after].last().filter(|mapping| address <= mapping.addresses.end)
    }

    pub fn is_in_allocator(&self, address: u64) -> bool {
        let name = self.mapping(address).map_or("", |mapping| file_name(&mapping.path));
        ALLOCATORS.iter().any(|allocator| name.starts_with(allocator))
    }

    pub fn frame(&mut self, address: u64, builder: &mut Builder) -> FrameId {
        if let Some(&frame) = self.known.get(&address) {
            return frame;
        }
        let name = format!("{address:#x}");
        let mapping = self.mapping(address);
        let module = mapping.map_or("", |mapping| &mapping.path);
        let frame = builder.frame(FrameInfo { module, ..FrameInfo::of_kind(&name, Kind::Unknown) });
        if let Some(Mapping { addresses, offset, path }) = mapping {
            let in_file = |address: u64| offset.saturating_add(address - addresses.start);
            let (mapped, call) = (*offset..in_file(addresses.end), in_file(address - 1));
            let module =
                Module { path: path.clone(), addressing: Addressing::FileOffset, ..Module::default() };
            self.unnamed.add(frame, module, mapped, call, builder);
        }
        self.known.insert(address, frame);
        frame
    }

    /// Symbolizes the frames, and warns if the program got no names. No sample may be added afterwards.
    pub fn name_all(self, search: &Search, builder: &mut Builder) -> Result<()> {
        let named = self.unnamed.symbolize(search, builder)?;
        let is_in_program = |frame: &&FrameId| builder.symbols().frame(**frame).module == self.program;
        let mut in_program = self.known.values().filter(is_in_program).peekable();
        let message = if self.mappings.is_empty() {
            "the dump has no `MAPPED_LIBRARIES:`, so it is cut off and its addresses cannot be named".into()
        } else if in_program.peek().is_some() && !in_program.any(|frame| named.contains_key(frame)) {
            format!(
                "the dump holds only addresses: give the build of {} that was profiled with --binary PATH",
                self.program
            )
        } else {
            return Ok(());
        };
        builder.warn(None, MissingSymbols(message.into()));
        Ok(())
    }
}
