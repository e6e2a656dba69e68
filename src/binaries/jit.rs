//! `perf-PID.map`, in which a JIT names the code that it makes: one `START SIZE NAME` on each line.

use std::collections::BTreeMap;
use std::path::Path;

use itertools::Itertools;

use super::elf::span;
use super::symbols::SymbolTable;
use super::{hexadecimal, read_table};
use crate::input::lines;

const PREFIX: &str = "/tmp/perf-";

/// Where a process writes its map. As in perf, this is also the module of its code.
pub fn jit_map(pid: u32) -> String {
    format!("{PREFIX}{pid}.map")
}

pub fn is_jit_map(module: &str) -> bool {
    module.starts_with(PREFIX) && module.ends_with(".map")
}

/// The names that a map gives to some addresses.
#[derive(Debug)]
pub struct JitMap {
    pub symbols: SymbolTable,
    /// How many of the addresses had several names. The file has no times, so the last name counts.
    pub reused: usize,
}

impl JitMap {
    /// Reads what the file says of these addresses.
    pub fn read(path: &Path, addresses: &[u64]) -> Option<JitMap> {
        Some(JitMap::parse(&read_table(path)?, addresses))
    }

    fn parse(text: &[u8], addresses: &[u64]) -> JitMap {
        let entries = lines(text).filter_map(|line| {
            let (start, size, name) = line.trim_ascii().splitn(3, |&byte| byte == b' ').next_tuple()?;
            Some((span(hexadecimal(start)?, hexadecimal(size)?), name))
        });
        // The lines are read from last to first. An address takes the first name that it meets, and leaves `open` as
        // reused when it meets another.
        let mut open: BTreeMap<u64, Option<&[u8]>> =
            addresses.iter().map(|&address| (address, None)).collect();
        let mut symbols = SymbolTable::default();
        let mut reused = 0;
        for (range, name) in entries.collect_vec().into_iter().rev() {
            let is_reused = |&address: &u64, known: &mut Option<_>| {
                if known.is_none() {
                    symbols.add(name, span(address, 1));
                }
                *known.get_or_insert(name) != name
            };
            reused += open.extract_if(range, is_reused).count();
        }
        JitMap { symbols: symbols.finish(), reused }
    }
}

#[test]
fn the_last_name_of_an_address_counts() {
    let text = b"1000 20 JS:~old a.js:1\n0x1010 0x20 JS:*new a.js:9\nnonsense\n1010 20 JS:*new a.js:9\n";
    let map = JitMap::parse(text, &[0x1000, 0x1018, 0x1028, 0x1030]);
    let names =
        [0x1000, 0x1018, 0x1028, 0x1030].map(|at| map.symbols.find(at).map_or("?".into(), |it| it.name));
    assert_eq!(names, ["JS:~old a.js:1", "JS:*new a.js:9", "JS:*new a.js:9", "?"]);
    assert_eq!(map.reused, 1);
}
