//! The instructions of some functions of a binary, and the names of what they call.

use std::collections::BTreeSet;
use std::ops::Range;

use foldhash::HashMap;

use super::Gap;
use crate::binaries::{Binary, Destination, Flow, Instruction, Missing, Slot, SymbolTable, demangled};
use crate::model::Limit;
use crate::text::escape::{self, visible};
use crate::text::shorten::file_name;

const CODE: &Limit = &Limit::bytes("the function is larger than", 4 << 20);

/// The code of one symbol.
pub struct Piece {
    pub instructions: Vec<Instruction>,
    pub addresses: Range<u64>,
}

/// A function that an instruction leads to.
pub struct Callee {
    pub name: String,
    /// `None` if the dynamic linker chooses it.
    pub address: Option<u64>,
}

pub struct Disassembly<'a> {
    binary: &'a Binary,
    module: &'a str,
    symbols: SymbolTable,
    /// In order of address.
    pub pieces: Vec<Piece>,
    /// The slots of the GOT that the pieces jump or call through.
    slots: HashMap<u64, Slot>,
}

impl<'a> Disassembly<'a> {
    /// Disassembles the functions that hold these addresses.
    pub fn new(binary: &'a Binary, module: &'a str, addresses: &BTreeSet<u64>) -> Result<Self, Gap> {
        let symbols = binary.symbols().map_err(Gap::Unreadable)?;
        let mut code = Disassembly { binary, module, symbols, pieces: Vec::new(), slots: HashMap::default() };
        let mut size = 0;
        for &address in addresses {
            let covered = code.pieces.last().map_or(0, |piece| piece.addresses.end);
            if address < covered {
                continue;
            }
            let unbounded = || Gap::no_binary(&Missing::Bounds, &escape::path(binary.path()));
            let Range { start, end } = code.function(address).ok_or_else(unbounded)?;
            let addresses = start.max(covered)..end;
            size = usize::try_from(end - start).unwrap_or(usize::MAX).saturating_add(size);
            let instructions = CODE.check(size).and_then(|()| binary.instructions(addresses.clone()));
            code.pieces.push(Piece { instructions: instructions.map_err(Gap::Unreadable)?, addresses });
        }
        let slots = code.instructions().filter_map(|instruction| match instruction.flow {
            Flow::Call(Destination::Stored(slot)) | Flow::Jump(Destination::Stored(slot)) => Some(slot),
            _ => None,
        });
        code.slots = binary.slots(&slots.collect());
        Ok(code)
    }

    pub fn instructions(&self) -> impl Iterator<Item = &Instruction> {
        self.pieces.iter().flat_map(|piece| &piece.instructions)
    }

    pub fn holds(&self, address: u64) -> bool {
        let piece = self.pieces.get(self.pieces.partition_point(|piece| piece.addresses.end <= address));
        piece.is_some_and(|piece| piece.addresses.contains(&address))
    }

    /// The function that holds an address: its symbol or, in stripped code, its call frame information.
    fn function(&self, address: u64) -> Option<Range<u64>> {
        let symbol = self.symbols.find(address).map(|symbol| symbol.addresses);
        symbol.or_else(|| self.binary.call_frames().function(address))
    }

    /// The name of the function that holds an address.
    pub fn name(&self, address: u64) -> Option<String> {
        let unnamed = || Some(format!("{}+{:#x}", file_name(self.module), self.function(address)?.start));
        self.symbols.find(address).map(|symbol| readable(&symbol.name)).or_else(unnamed)
    }

    pub fn callee(&self, destination: Destination) -> Option<Callee> {
        let at = |address| {
            let name = self.name(address)?;
            Some(Callee { address: (!name.ends_with("@plt")).then_some(address), name })
        };
        match destination {
            Destination::Address(address) => at(address),
            Destination::Stored(slot) => match self.slots.get(&slot)? {
                Slot::Address(address) => at(*address),
                Slot::Symbol(name) => Some(Callee { name: readable(name), address: None }),
            },
            Destination::Computed => None,
        }
    }
}

fn readable(symbol: &str) -> String {
    visible(&demangled(symbol)).into_owned()
}
