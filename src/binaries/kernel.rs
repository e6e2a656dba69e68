//! The kernel's symbols, from kallsyms, and what tells one running kernel from another.

use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::OnceLock;

use foldhash::HashMap;
use itertools::Itertools;

use super::elf::{Elf, span};
use super::symbols::SymbolTable;
use super::{VDSO, hexadecimal, read_table};
use crate::input::lines;
use crate::model::BuildId;

const PAGE: u64 = 4096;
const NT_GNU_BUILD_ID: u32 = 3;
const MAX_VDSO: u64 = 1 << 20;

/// The lines of a kallsyms file, such as `ffffffffc0a01000 t xfs_iget\t[xfs]`.
#[derive(Debug, Default)]
pub struct Kallsyms {
    /// By module, such as `[xfs]`. The kernel's own are under the empty name.
    tables: HashMap<Box<[u8]>, SymbolTable>,
    /// The symbols by which a recording says where the kernel was loaded.
    anchors: HashMap<&'static str, u64>,
}

impl Kallsyms {
    /// `None` if it is unreadable, or if `kptr_restrict` has made every address 0.
    pub fn read(path: &Path) -> Option<Kallsyms> {
        Some(Kallsyms::parse(&read_table(path)?)).filter(|kallsyms| !kallsyms.tables.is_empty())
    }

    fn parse(text: &[u8]) -> Kallsyms {
        let mut kallsyms = Kallsyms::default();
        let mut symbols = Vec::new();
        for line in lines(text) {
            let mut words = line.split(u8::is_ascii_whitespace);
            let Some((address, kind, name)) = words.next_tuple() else { continue };
            let Some(address) = hexadecimal(address).filter(|&address| address != 0) else { continue };
            if let Some(anchor) = ["_text", "_stext"].into_iter().find(|anchor| anchor.as_bytes() == name) {
                kallsyms.anchors.insert(anchor, address);
            }
            if !name.starts_with(b"$") {
                let is_code = matches!(kind, b"t" | b"T" | b"w" | b"W");
                symbols.push((words.next().unwrap_or_default(), address, is_code.then_some(name)));
            }
        }
        // A symbol reaches to the next. Of several at one address the last counts, as in perf.
        symbols.sort_by_key(|&(module, address, name)| (module, address, name.is_some()));
        for symbols in symbols.chunk_by(|a, b| a.0 == b.0) {
            let mut table = SymbolTable::default();
            let ends = symbols.iter().skip(1).map(|&(_, address, _)| Some(address)).chain([None]);
            for (&(_, start, name), end) in symbols.iter().zip(ends) {
                let addresses = end.map_or(span(start, PAGE), |end| start..end);
                if let Some(name) = name.filter(|_| !addresses.is_empty()) {
                    table.add(name, addresses);
                }
            }
            kallsyms.tables.insert(symbols[0].0.into(), table.finish());
        }
        kallsyms
    }

    /// The address of `_text` or `_stext`.
    pub fn anchor(&self, name: &str) -> Option<u64> {
        self.anchors.get(name).copied()
    }

    /// The symbols of a module, such as `[xfs]`, or the kernel's own for the empty name.
    pub fn table(&self, module: &str) -> Option<&SymbolTable> {
        self.tables.get(module.as_bytes())
    }
}

/// What this machine says of the kernel that it runs.
pub mod running {
    use super::*;

    pub fn build_id() -> BuildId {
        let notes = fs::read("/sys/kernel/notes").unwrap_or_default();
        build_id_note(&notes).unwrap_or_default().into()
    }

    /// The kernel takes a while to print it, so it is read once.
    pub fn kallsyms() -> Option<&'static Kallsyms> {
        static LIVE: OnceLock<Option<Kallsyms>> = OnceLock::new();
        LIVE.get_or_init(|| Kallsyms::read(Path::new("/proc/kallsyms"))).as_ref()
    }

    pub fn release() -> String {
        fs::read_to_string("/proc/sys/kernel/osrelease").unwrap_or_default().trim().into()
    }

    /// Where each module is loaded, by its name in brackets.
    pub fn modules() -> HashMap<String, u64> {
        let module = |line: &str| {
            let (name, _size, _users, _by, _state, address) = line.split(' ').next_tuple()?;
            Some((format!("[{name}]"), hexadecimal(address.as_bytes())?))
        };
        fs::read_to_string("/proc/modules").unwrap_or_default().lines().filter_map(module).collect()
    }

    /// The vdso is in no file, but the kernel has mapped it into this process too.
    pub(in crate::binaries) fn vdso() -> Option<Elf> {
        let maps = fs::read_to_string("/proc/self/maps").ok()?;
        let line = maps.lines().find(|line| line.ends_with(" [vdso]"))?;
        let (start, end) =
            line.split([' ', '-']).filter_map(|word| hexadecimal(word.as_bytes())).next_tuple()?;
        let mut bytes = vec![0; end.checked_sub(start)?.min(MAX_VDSO) as usize];
        File::open("/proc/self/mem").ok()?.read_exact_at(&mut bytes, start).ok()?;
        Elf::of_bytes(Path::new(VDSO), bytes).ok()
    }

    pub fn vdso_build_id() -> BuildId {
        vdso().map(|vdso| vdso.headers.build_id).unwrap_or_default()
    }
}

/// Each note is the sizes of its name and its text, its type, and then both, padded to four bytes.
fn build_id_note(mut notes: &[u8]) -> Option<&[u8]> {
    loop {
        let [name_size, size, kind] = notes.as_chunks().0.first_chunk::<3>()?.map(u32::from_ne_bytes);
        let (name, rest) = notes[12..].split_at_checked((name_size as usize).next_multiple_of(4))?;
        if kind == NT_GNU_BUILD_ID && name == b"GNU\0" {
            return rest.get(..size as usize);
        }
        notes = rest.get((size as usize).next_multiple_of(4)..)?;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_kernel_symbol_reaches_to_the_next_of_its_module() {
        let text = "1000 T _text\n1000 T startup\n1040 t idle\n1080 R data\n9000 t iget\t[xfs]\n";
        let kallsyms = Kallsyms::parse(text.as_bytes());
        let name = |module, at| Some(kallsyms.table(module)?.find(at)?.name.into_owned());
        let names = [("", 0x103f), ("", 0x1040), ("", 0x1080), ("", 0x9000), ("[xfs]", 0x9010)];
        let expected = [Some("startup"), Some("idle"), None, None, Some("iget")];
        assert_eq!(names.map(|(module, at)| name(module, at)), expected.map(|name| name.map(String::from)));
        assert_eq!(kallsyms.anchor("_text"), Some(0x1000));
    }

    #[test]
    fn hidden_addresses_name_nothing() {
        assert!(Kallsyms::parse(b"0000000000000000 T _text\n0000000000000000 t idle\n").tables.is_empty());
    }
}
