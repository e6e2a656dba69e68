//! The `.syms.json` in which `samply record --unstable-presymbolicate` puts the names of a profile's addresses.
//!
//! ```json
//! {"string_table": ["main"],
//!  "data": [{"debug_id": "8a74635e-...", "symbol_table": [{"symbol": 0}], "known_addresses": [[4565, 0]]}]}
//! ```

use std::path::{Path, PathBuf};

use foldhash::HashMap;
use serde::Deserialize;

use super::tables::Lib;
use crate::formats::shared::json;
use crate::input::Input;
use crate::model::{Origin, Result};

/// Symbols by library and address.
#[derive(Debug, Default)]
pub struct Sidecar {
    strings: Vec<String>,
    /// By Breakpad id, so that the symbols of another build are never used.
    libraries: HashMap<String, Library>,
}

#[derive(Deserialize)]
struct File {
    string_table: Vec<String>,
    data: Vec<Library>,
}

#[derive(Debug, Deserialize)]
struct Library {
    debug_id: String,
    symbol_table: Vec<Symbol>,
    /// Each address that the profile uses, and its row in `symbol_table`.
    known_addresses: Vec<(u64, usize)>,
}

#[derive(Debug, Deserialize)]
struct Symbol {
    symbol: usize,
    /// Innermost first. They describe just one of the symbol's addresses, and the file does not say which, so only
    /// the file of the outermost holds for them all.
    frames: Option<Vec<InlineFrame>>,
}

#[derive(Debug, Deserialize)]
struct InlineFrame {
    file: Option<usize>,
}

impl Sidecar {
    /// The sidecar of this profile, if it has one. samply replaces the last extension, so after `gunzip` the
    /// suffix follows the whole name.
    pub fn find(profile: &Path) -> Option<PathBuf> {
        let places = [profile.with_extension("syms.json"), profile.with_added_extension("syms.json")];
        places.into_iter().find(|place| place.is_file())
    }

    pub fn read(path: PathBuf) -> Result<Sidecar> {
        let text = Input::open(&Origin::File(path), Default::default())?.read_whole()?;
        let file: File = json::parse(&text, "samply's symbols")?;
        let libraries = file.data.into_iter().map(|mut library| {
            library.known_addresses.sort_unstable();
            (breakpad_id(&library.debug_id), library)
        });
        Ok(Sidecar { strings: file.string_table, libraries: libraries.collect() })
    }

    /// The name and the source file of the function at an address.
    pub fn lookup(&self, lib: &Lib, address: u64) -> Option<(&str, &str)> {
        let library = self.libraries.get(Some(&*lib.breakpad_id).filter(|id| id.len() <= MAX_ID)?)?;
        let at = library.known_addresses.binary_search_by_key(&address, |&(address, _)| address).ok()?;
        let symbol = library.symbol_table.get(library.known_addresses[at].1)?;
        let file = symbol.frames.iter().flatten().next_back().and_then(|frame| self.strings.get(frame.file?));
        Some((self.strings.get(symbol.symbol)?, file.map_or("", String::as_str)))
    }
}

/// The digits of a UUID, and of a UUID with the largest age.
const UUID: usize = 32;
const MAX_ID: usize = UUID + 8;

/// A debug id is a UUID with dashes, then an age unless that is 0. A Breakpad id always has the age.
fn breakpad_id(debug_id: &str) -> String {
    let digits = debug_id.replace('-', "");
    let (uuid, age) = digits.split_at_checked(UUID).unwrap_or((&digits, ""));
    format!("{}{}", uuid.to_ascii_uppercase(), if age.is_empty() { "0" } else { age })
}
