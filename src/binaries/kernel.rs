//! The kernel's symbols, from kallsyms, and what tells one running kernel from another.

use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::OnceLock;

use foldhash::HashMap;
use itertools::Itertools;
use memchr::memchr;

use super::elf::{Elf, span};
use super::symbols::SymbolTable;
use super::{VDSO, hexadecimal, read_table};
use crate::input::lines;
use crate::model::BuildId;

const PAGE: u64 = 4096;
const NT_GNU_BUILD_ID: u32 = 3;
const MAX_VDSO: u64 = 1 << 20;

/// A kallsyms file, whose lines are such as `ffffffffc0a01000 t xfs_iget\t[xfs]`. A profile needs few of its hundreds of
/// thousands of names, so they stay in the text.
#[derive(Debug, Default)]
pub struct Kallsyms {
    text: Vec<u8>,
    /// By module, such as `[xfs]`, and in order of address. The kernel's own are under the empty name.
    modules: HashMap<Box<[u8]>, Vec<Line>>,
    /// The symbols by which a recording says where the kernel was loaded.
    anchors: HashMap<&'static str, u64>,
}

#[derive(Clone, Copy, Debug)]
struct Line {
    address: u64,
    is_code: bool,
    /// Where its name starts in the text.
    name: u32,
}

impl Kallsyms {
    /// `None` if it is unreadable, or if `kptr_restrict` has made every address 0.
    pub fn read(path: &Path) -> Option<Kallsyms> {
        Some(Kallsyms::parse(read_table(path)?)).filter(|kallsyms| !kallsyms.modules.is_empty())
    }

    fn parse(text: Vec<u8>) -> Kallsyms {
        let mut anchors = HashMap::default();
        let parse = |line| {
            let (address, [b' ', kind, b' ', rest @ ..]) = <[u8]>::split_at(line, memchr(b' ', line)?) else {
                return None;
            };
            let address = hexadecimal(address).filter(|&address| address != 0 && !rest.starts_with(b"$"))?;
            let rest = rest.trim_ascii_end();
            let module =
                if rest.ends_with(b"]") { rest.rsplit(u8::is_ascii_whitespace).next()? } else { &[] };
            if let Some(anchor) = ["_text", "_stext"].into_iter().find(|anchor| anchor.as_bytes() == rest) {
                anchors.insert(anchor, address);
            }
            let name = text.element_offset(rest.first()?)?.try_into().ok()?;
            Some((module, Line { address, is_code: b"tTwW".contains(kind), name }))
        };
        let mut modules = HashMap::<Box<[u8]>, Vec<Line>>::default();
        for (module, lines) in &lines(&text).filter_map(parse).chunk_by(|&(module, _)| module) {
            modules.entry(module.into()).or_default().extend(lines.map(|(_, line)| line));
        }
        modules.values_mut().for_each(|lines| lines.sort_by_key(|line| (line.address, line.is_code)));
        Kallsyms { text, modules, anchors }
    }

    /// The address of `_text` or `_stext`.
    pub fn anchor(&self, name: &str) -> Option<u64> {
        self.anchors.get(name).copied()
    }

    /// `module` is such as `[xfs]`, or empty for the kernel itself.
    pub fn has(&self, module: &str) -> bool {
        self.modules.contains_key(module.as_bytes())
    }

    /// The functions of a module that hold any of these addresses. A symbol reaches to the next, and of several at one
    /// address the last counts, as in perf.
    pub fn symbols(&self, module: &str, addresses: &[u64]) -> SymbolTable {
        let lines = self.modules.get(module.as_bytes()).map_or(&[][..], Vec::as_slice);
        let holder = |address: &u64| lines.partition_point(|line| line.address <= *address).checked_sub(1);
        let mut table = SymbolTable::default();
        for position in addresses.iter().filter_map(holder).unique().filter(|&at| lines[at].is_code) {
            let Line { address, name, .. } = lines[position];
            let name = self.text[name as usize..].split(u8::is_ascii_whitespace).next().unwrap_or_default();
            table
                .add(name, lines.get(position + 1).map_or(span(address, PAGE), |next| address..next.address));
        }
        table.finish()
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
        let kallsyms = Kallsyms::parse(text.into());
        let name = |module, at| Some(kallsyms.symbols(module, &[at]).find(at)?.name.into_owned());
        let names = [("", 0x103f), ("", 0x1040), ("", 0x1080), ("", 0x9000), ("[xfs]", 0x9010)];
        let expected = [Some("startup"), Some("idle"), None, None, Some("iget")];
        assert_eq!(names.map(|(module, at)| name(module, at)), expected.map(|name| name.map(String::from)));
        assert_eq!(kallsyms.anchor("_text"), Some(0x1000));
    }

    #[test]
    fn hidden_addresses_name_nothing() {
        assert!(
            Kallsyms::parse(b"0000000000000000 T _text\n0000000000000000 t idle\n".into()).modules.is_empty()
        );
    }
}
