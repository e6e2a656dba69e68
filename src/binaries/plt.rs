//! Names for the stubs through which a module calls others, such as `memcpy@plt`. No symbol table has them.

use foldhash::HashMap;
use object::elf::{Rela64, Sym64};
use object::{Architecture, LittleEndian as LE};

use super::elf::{Elf, span};
use super::symbols::{SymbolTable, records, string_at};
use crate::model::Result;
use crate::text::escape::decode;

pub const SECTIONS: [&str; 4] = [".plt", ".plt.sec", ".plt.got", ".iplt"];
/// Longer names are cut, since every slot of a hostile file could name the same huge string.
const MAX_NAME: usize = 4096;
const STUB: usize = 16;
/// The stubs of `.plt.got` are this short, unless they start with `endbr64`.
const SHORT_STUB: usize = 8;
const ENDBR64: &[u8] = b"\xf3\x0f\x1e\xfa";

/// Each stub jumps through a slot of the GOT, and that slot's relocation names the function.
pub fn add_stubs(elf: &Elf, table: &mut SymbolTable) -> Result<()> {
    let slot_of = match elf.headers.architecture {
        Architecture::X86_64 => x86_slot,
        Architecture::Aarch64 => arm_slot,
        _ => return Ok(()),
    };
    let mut stubs = HashMap::<u64, Vec<_>>::default();
    for name in SECTIONS {
        let Some(section) = elf.section(name) else { continue };
        let code = elf.contents(name)?;
        let size = if name == ".plt.got" && !code.starts_with(ENDBR64) { SHORT_STUB } else { STUB };
        for (index, stub) in code.chunks(size).enumerate() {
            let address = section.addresses.start.wrapping_add((index * size) as u64);
            if let Some(slot) = slot_of(stub, address) {
                stubs.entry(slot).or_default().push(span(address, size as u64));
            }
        }
    }
    for (slot, function) in slots(elf, |slot| stubs.contains_key(&slot))? {
        let name = match function {
            Slot::Symbol(name) => format!("{name}@plt"),
            // An indirect function has only the address of its resolver. This is how objdump spells it.
            Slot::Address(address) => format!("*ABS*+{address:#x}@plt"),
        };
        for addresses in &stubs[&slot] {
            table.add(name.as_bytes(), addresses.clone());
        }
    }
    Ok(())
}

/// What the dynamic linker fills a slot of the GOT with.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Slot {
    Symbol(String),
    /// An address in the same module.
    Address(u64),
}

/// The wanted slots, by their addresses.
pub fn slots(elf: &Elf, is_wanted: impl Fn(u64) -> bool) -> Result<HashMap<u64, Slot>> {
    if !elf.headers.is_64 {
        return Ok(HashMap::default());
    }
    let symbols = elf.contents(".dynsym")?;
    let strings = elf.contents(".dynstr")?;
    let slot = |relocation: &Rela64<LE>| {
        let symbol = records::<Sym64<LE>>(&symbols).get(relocation.r_sym(LE, false) as usize);
        match symbol.map(|symbol| string_at(&strings, symbol.st_name.get(LE) as usize)) {
            None | Some([]) => Slot::Address(relocation.r_addend.get(LE).cast_unsigned()),
            Some(name) => Slot::Symbol(decode(&name[..name.len().min(MAX_NAME)]).into_owned()),
        }
    };
    let mut slots = HashMap::default();
    for name in [".rela.plt", ".rela.dyn"] {
        let contents = elf.contents(name)?;
        let wanted = records::<Rela64<LE>>(&contents).iter().filter(|it| is_wanted(it.r_offset.get(LE)));
        slots.extend(wanted.map(|relocation| (relocation.r_offset.get(LE), slot(relocation))));
    }
    Ok(slots)
}

/// `[endbr64] [bnd] jmp *slot(%rip)`.
fn x86_slot(stub: &[u8], address: u64) -> Option<u64> {
    let rest = stub.strip_prefix(ENDBR64).unwrap_or(stub);
    let rest = rest.strip_prefix(b"\xf2").unwrap_or(rest).strip_prefix(b"\xff\x25")?;
    let (distance, rest) = rest.split_first_chunk()?;
    let next = address.wrapping_add((stub.len() - rest.len()) as u64);
    Some(next.wrapping_add_signed(i32::from_le_bytes(*distance).into()))
}

/// `adrp x16, page` and `ldr x17, [x16, offset]`.
fn arm_slot(stub: &[u8], address: u64) -> Option<u64> {
    let [adrp, ldr] = stub.as_chunks().0.first_chunk::<2>()?.map(u32::from_le_bytes);
    let is_stub = adrp & 0x9f00_001f == 0x9000_0010 && ldr & 0xffc0_03ff == 0xf940_0211;
    let pages = ((adrp >> 5 & 0x7_ffff) << 2 | adrp >> 29 & 3) << 11;
    let page = (address & !0xfff).wrapping_add_signed(i64::from(pages as i32) << 1);
    is_stub.then(|| page.wrapping_add(u64::from(ldr >> 10 & 0xfff) * 8))
}
