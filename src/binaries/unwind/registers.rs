//! The state of a thread, as far as unwinding needs it.

use gimli::{AArch64, Register, X86_64};

/// The general registers of both architectures, and the program counter, have DWARF numbers below this.
const COUNT: usize = 33;

/// The architectures whose stacks can be unwound.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cpu {
    X86_64,
    Aarch64,
}

impl Cpu {
    pub fn program_counter(self) -> Register {
        if self == Cpu::X86_64 { X86_64::RA } else { AArch64::PC }
    }

    pub fn stack_pointer(self) -> Register {
        if self == Cpu::X86_64 { X86_64::RSP } else { AArch64::SP }
    }

    pub fn frame_pointer(self) -> Register {
        if self == Cpu::X86_64 { X86_64::RBP } else { AArch64::X29 }
    }

    /// A return address without the signature that pointer authentication puts in its top bits.
    pub fn unsigned(self, address: u64) -> u64 {
        if self == Cpu::X86_64 { address } else { address & ((1 << 48) - 1) }
    }
}

/// Registers by their DWARF numbers.
#[derive(Clone, Debug)]
pub struct Registers {
    pub cpu: Cpu,
    values: [u64; COUNT],
    /// A bit for each register whose value is known.
    known: u64,
}

impl Registers {
    pub fn new(cpu: Cpu) -> Registers {
        Registers { cpu, values: [0; COUNT], known: 0 }
    }

    pub(super) fn tracks(Register(number): Register) -> bool {
        usize::from(number) < COUNT
    }

    pub fn get(&self, Register(number): Register) -> Option<u64> {
        self.values.get(usize::from(number)).copied().filter(|_| self.known & 1 << number != 0)
    }

    pub fn set(&mut self, Register(number): Register, value: Option<u64>) {
        if let Some(slot) = self.values.get_mut(usize::from(number)) {
            *slot = value.unwrap_or(0);
            self.known = self.known & !(1 << number) | u64::from(value.is_some()) << number;
        }
    }
}

/// The top of a thread's stack, as the kernel copied it.
#[derive(Clone, Copy, Debug)]
pub struct StackCopy<'a> {
    /// The stack pointer at the time.
    pub start: u64,
    pub bytes: &'a [u8],
}

impl StackCopy<'_> {
    pub(super) fn word(&self, address: u64) -> Option<u64> {
        let rest = self.bytes.get(usize::try_from(address.checked_sub(self.start)?).ok()?..)?;
        rest.first_chunk().copied().map(u64::from_le_bytes)
    }
}
