//! A table of function names by address, from ELF symbols or from text.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::ops::Range;

use object::LittleEndian as LE;
use object::elf::{self, Sym32, Sym64};
use object::read::elf::Sym;

use super::elf::{Elf, span};
use crate::model::Result;
use crate::text::demangle::{demangle, looks_mangled};
use crate::text::escape::decode;

/// How many symbols may lie inside another one, and leave the rest of it findable.
const MAX_NESTED: usize = 16;
/// How many names of one address are compared. A linker that folds equal functions can make thousands.
const MAX_ALIASES: usize = 256;

/// Of several names for one address, the greatest is preferred.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Binding {
    Weak,
    Local,
    Global,
}

#[derive(Clone, Debug)]
struct Entry {
    addresses: Range<u64>,
    /// A symbol without a size is a label, which reaches to the next symbol but no further than `addresses` says.
    has_size: bool,
    binding: Binding,
    /// Where its name starts in the table's text. A zero byte ends it.
    name: usize,
}

/// A function, and where its code is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Symbol<'a> {
    pub name: Cow<'a, str>,
    pub addresses: Range<u64>,
}

#[derive(Debug, Default)]
pub struct SymbolTable {
    /// In order of address, once finished.
    entries: Vec<Entry>,
    text: Vec<u8>,
}

impl SymbolTable {
    pub(super) fn add(&mut self, name: &[u8], addresses: Range<u64>) {
        self.entries.push(Entry {
            addresses,
            has_size: true,
            binding: Binding::Global,
            name: self.text.len(),
        });
        self.text.extend(name.iter().chain(b"\0"));
    }

    /// Adds functions, each with the offset of its name among `names`.
    pub(super) fn add_listed(&mut self, names: &[u8], functions: Vec<(Range<u64>, usize)>) {
        let first = self.text.len();
        let named = functions.into_iter().filter(|&(_, name)| name < names.len());
        let entry = |(addresses, name)| Entry {
            addresses,
            has_size: true,
            binding: Binding::Global,
            name: first + name,
        };
        self.entries.extend(named.map(entry));
        self.text.extend(names.iter().chain(b"\0"));
    }

    /// Adds the symbols for code in `.symtab` or `.dynsym`.
    pub(super) fn add_elf(&mut self, elf: &Elf, section: &str) -> Result<()> {
        let symbols = elf.contents(section)?;
        let strings = elf.contents(if section == ".dynsym" { ".dynstr" } else { ".strtab" })?;
        if elf.headers.is_64 {
            self.add_symbols::<Sym64<LE>>(elf, &symbols, &strings);
        } else {
            self.add_symbols::<Sym32<LE>>(elf, &symbols, &strings);
        }
        self.text.extend(strings.into_iter().chain([0]));
        Ok(())
    }

    fn add_symbols<S: Sym<Endian = LE>>(&mut self, elf: &Elf, symbols: &[u8], strings: &[u8]) {
        let sections = &elf.headers.sections;
        let entry = |symbol: &S| {
            let index = usize::from(symbol.st_shndx(LE).0);
            let section = &sections[sections.binary_search_by_key(&index, |section| section.index).ok()?];
            let name = symbol.st_name(LE) as usize;
            // `$x` and `$d` only tell Arm's code from its data.
            let is_named = strings.get(name).is_some_and(|first| ![0, b'$'].contains(first));
            let is_code = match symbol.st_type() {
                elf::STT_FUNC | elf::STT_GNU_IFUNC | elf::STT_OBJECT => section.is_code,
                elf::STT_NOTYPE => section.is_code && symbol.st_visibility() != elf::STV_HIDDEN,
                _ => false,
            };
            let is_placed = !elf.headers.is_relocatable || *section.name == *b".text";
            let start = symbol.st_value(LE).into();
            let size = symbol.st_size(LE).into();
            (is_named && is_code && is_placed).then(|| Entry {
                addresses: if size > 0 { span(start, size) } else { start..section.addresses.end },
                has_size: size > 0,
                binding: match symbol.st_bind() {
                    elf::STB_WEAK => Binding::Weak,
                    elf::STB_GLOBAL => Binding::Global,
                    _ => Binding::Local,
                },
                name: self.text.len() + name,
            })
        };
        self.entries.extend(records(symbols).iter().filter_map(entry));
    }

    /// Sorts the table, ends each label at the next symbol, and drops the labels inside functions.
    pub(super) fn finish(mut self) -> SymbolTable {
        self.entries.sort_by_key(|entry| (entry.addresses.start, !entry.has_size));
        let mut covered = 0;
        self.entries.retain(|entry| {
            if entry.has_size {
                covered = covered.max(entry.addresses.end);
            }
            entry.has_size || entry.addresses.start >= covered
        });
        let mut next = u64::MAX;
        for aliases in self.entries.chunk_by_mut(|a, b| a.addresses.start == b.addresses.start).rev() {
            for label in aliases.iter_mut().filter(|entry| !entry.has_size) {
                label.addresses.end = label.addresses.end.min(next);
            }
            next = aliases[0].addresses.start;
        }
        self
    }

    /// The function that holds an address.
    pub fn find(&self, address: u64) -> Option<Symbol<'_>> {
        let before = &self.entries[..self.entries.partition_point(|entry| entry.addresses.start <= address)];
        let nearest = before.iter().rev().take(MAX_NESTED).find(|entry| address < entry.addresses.end)?;
        let start = nearest.addresses.start;
        let aliases = &before[before.partition_point(|entry| entry.addresses.start < start)..];
        let aliases = aliases.iter().take(MAX_ALIASES).take_while(|entry| entry.addresses.start == start);
        let aliases: Vec<&Entry> = aliases.filter(|entry| address < entry.addresses.end).collect();
        let best = match aliases[..] {
            [] | [_] => nearest,
            _ => aliases.into_iter().min_by_key(|entry| Reverse(self.merit(entry)))?,
        };
        // A version stays, as in perf's `memcpy@@GLIBC_2.14`, unless it would keep a name from being demangled.
        let name = self.name(best);
        let version = name.iter().position(|&byte| byte == b'@').filter(|_| is_mangled_with_version(name));
        Some(Symbol {
            name: decode(&name[..version.unwrap_or(name.len())]),
            addresses: best.addresses.clone(),
        })
    }

    /// perf's order among aliases, so that both call a function the same: by binding, fewest leading underscores, length.
    fn merit(&self, entry: &Entry) -> (Binding, Reverse<usize>, usize) {
        let name = decode(self.name(entry));
        // perf 6.1 does not demangle Rust's `_R` names, and so compares them as they are.
        let demangled = if looks_mangled(&name) && !name.starts_with("_R") { demangle(&name) } else { None };
        let name = demangled.as_deref().unwrap_or(&name);
        (entry.binding, Reverse(name.len() - name.trim_start_matches('_').len()), name.len())
    }

    /// Where the first symbol after an address starts.
    pub(super) fn next_start(&self, address: u64) -> u64 {
        let next = self.entries.get(self.entries.partition_point(|entry| entry.addresses.start <= address));
        next.map_or(u64::MAX, |entry| entry.addresses.start)
    }

    /// The address of the first symbol of this name.
    pub fn address_of(&self, name: &str) -> Option<u64> {
        self.entries
            .iter()
            .find(|entry| self.name(entry) == name.as_bytes())
            .map(|entry| entry.addresses.start)
    }

    pub fn names(&self) -> impl Iterator<Item = &[u8]> {
        self.entries.iter().map(|entry| self.name(entry))
    }

    fn name(&self, entry: &Entry) -> &[u8] {
        string_at(&self.text, entry.name)
    }
}

fn is_mangled_with_version(name: &[u8]) -> bool {
    name.starts_with(b"_Z") && !name.ends_with(b"@plt")
}

/// The whole records in a section.
pub(super) fn records<T: object::Pod>(bytes: &[u8]) -> &[T] {
    object::slice_from_bytes(bytes, bytes.len() / size_of::<T>()).map_or(&[], |(records, _)| records)
}

/// The string that starts at an offset of a string table.
pub(super) fn string_at(strings: &[u8], offset: usize) -> &[u8] {
    let rest = strings.get(offset..).unwrap_or_default();
    &rest[..memchr::memchr(0, rest).unwrap_or(rest.len())]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn table(entries: &[(&str, Range<u64>, bool, Binding)]) -> SymbolTable {
        let mut table = SymbolTable::default();
        for (index, (name, addresses, has_size, binding)) in entries.iter().cloned().enumerate() {
            table.add(name.as_bytes(), addresses);
            table.entries[index].has_size = has_size;
            table.entries[index].binding = binding;
        }
        table.finish()
    }

    fn name(table: &SymbolTable, address: u64) -> String {
        table.find(address).map_or("?".into(), |symbol| symbol.name.into())
    }

    #[test]
    fn a_label_reaches_to_the_next_symbol_and_does_not_split_a_function() {
        let table = table(&[
            ("start", 10..99, false, Binding::Local),
            ("outer", 20..40, true, Binding::Local),
            ("again", 22..99, false, Binding::Global),
            ("inner", 24..28, true, Binding::Local),
        ]);
        assert_eq!(
            [9, 19, 23, 25, 30, 40].map(|at| name(&table, at)),
            ["?", "start", "outer", "inner", "outer", "?"]
        );
    }

    #[test]
    fn aliases_are_chosen_as_perf_chooses_them() {
        let table = table(&[
            ("__libc_malloc", 0..8, true, Binding::Global),
            ("malloc@@GLIBC_2.2.5", 0..8, true, Binding::Global),
            ("read", 8..16, true, Binding::Weak),
            ("__read", 8..16, true, Binding::Local),
            ("__libc_read", 8..16, true, Binding::Local),
        ]);
        assert_eq!([0, 8].map(|at| name(&table, at)), ["malloc@@GLIBC_2.2.5", "__libc_read"]);
    }
}
