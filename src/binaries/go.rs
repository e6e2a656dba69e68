//! The functions of a stripped Go program, which its runtime keeps in `.gopclntab` for tracebacks.
//!
//! ```text
//! header      magic, 4 bytes; then words: functions, files, start of code, offset of names, 3 others, offset of functions
//! functions   (start from the start of code, offset of its record), 32 bits each; and the end of the last
//! record      start, offset of its name
//! ```

use std::ops::Range;

use super::elf::Elf;
use super::symbols::SymbolTable;
use crate::model::Result;

/// Those of Go 1.18 and of Go 1.20 onwards, each with the size of a word in its eighth byte.
const MAGICS: [u32; 2] = [0xffff_fff0, 0xffff_fff1];
/// The linker may add a few bytes of its own after the last function.
const PADDING: u64 = 64;

pub fn add_functions(elf: &Elf, table: &mut SymbolTable) -> Result<()> {
    let Some(code) = elf.section(".text") else { return Ok(()) };
    for section in [".gopclntab", ".data.rel.ro.gopclntab"] {
        let bytes = elf.contents(section)?;
        if let Some((names, functions)) = functions(&bytes, &code.addresses) {
            table.add_listed(names, functions);
        }
    }
    Ok(())
}

/// A function's addresses, and where its name starts.
type Function = (Range<u64>, usize);

/// The table of names, and the functions. `None` for a table that is of another layout, or damaged.
fn functions<'a>(bytes: &'a [u8], code: &Range<u64>) -> Option<(&'a [u8], Vec<Function>)> {
    let u32_at = |bytes: &[u8], at: usize| Some(u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?));
    let (start, header) = bytes.split_first_chunk::<8>()?;
    if !MAGICS.contains(&u32_at(start, 0)?) || start[7] != 8 {
        return None;
    }
    let word = |index: usize| Some(u64::from_le_bytes(*header.as_chunks().0.get(index)?));
    let offset = |index| usize::try_from(word(index)?).ok();
    let names = bytes.get(offset(3)?..offset(4)?)?;
    let list = bytes.get(offset(7)?..)?;
    let entries = list.as_chunks::<8>().0.get(..=offset(0)?)?;
    let start_of = |entry: &[u8; 8]| u32_at(entry, 0).map(u64::from);
    // From Go 1.26, and before relocation, the header leaves the start out. With C code in front, it is then not known.
    let length = start_of(entries.last()?)?;
    let is_all_go = length.abs_diff(code.end - code.start) <= PADDING;
    let base = word(2).filter(|stated| code.contains(stated)).or(is_all_go.then_some(code.start))?;
    let function = |[entry, next]: &[[u8; 8]; 2]| {
        let name = u32_at(list, (u32_at(entry, 4)? as usize).checked_add(4)?)?;
        Some((base.checked_add(start_of(entry)?)?..base.checked_add(start_of(next)?)?, name as usize))
    };
    Some((names, entries.array_windows().map(function).collect::<Option<_>>()?))
}

#[test]
fn functions_count_from_the_stated_start_or_else_from_code_that_they_fill() {
    let table = |stated: u64| {
        let header = [0x0801_0000_ffff_fff1, 2, 0, stated, 72, 80, 0, 0, 80].map(u64::to_le_bytes).concat();
        let list = [0, 24, 0x40, 32, 0x100, 0, 0, 0, 0x40, 4].map(u32::to_le_bytes).concat();
        [&header[..], b"a.f\0a.g\0", &list].concat()
    };
    let found = |stated, code| functions(&table(stated), &code).map(|(_, functions)| functions);
    assert_eq!(found(0, 0x1000..0x1100), Some(vec![(0x1000..0x1040, 0), (0x1040..0x1100, 4)]));
    assert_eq!(found(0x1800, 0x1000..0x2000), Some(vec![(0x1800..0x1840, 0), (0x1840..0x1900, 4)]));
    assert_eq!(found(0, 0x1000..0x2000), None);
    assert!((0..120).all(|length| functions(&table(0)[..length], &(0x1000..0x1100)).is_none()));
}
