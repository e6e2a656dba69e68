//! One step of unwinding: from the registers of a frame to those of its caller.

use gimli::{
    AArch64, CfaRule, CommonInformationEntry, Encoding, EvaluationResult, Expression, Format, LittleEndian,
    Location, Register, RegisterRule, UnwindExpression, UnwindTableRow, Value, X86_64,
};

use super::{Cpu, Registers, StackCopy};
use crate::binaries::dwarf::Slice;

/// An expression may loop. Real ones have about ten operations.
const MAX_OPERATIONS: u32 = 100;

/// How a step ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// The registers are now the caller's, which goes on at this address.
    Caller(u64),
    /// The frame is the outermost of its thread.
    Root,
    /// What is needed is not in the copy of the stack, or makes no sense.
    Lost,
}

/// What the call frame information says of one instruction.
#[derive(Debug)]
pub struct Rule<'a> {
    /// The canonical frame address, which is the stack pointer before the call.
    frame_address: CfaRule<usize>,
    saved: Vec<(Register, RegisterRule<usize>)>,
    return_address: Register,
    /// The frame is the kernel's, between a signal handler and the instruction that it interrupted.
    pub is_signal_frame: bool,
    /// The section in which the expressions are.
    section: &'a [u8],
    encoding: Encoding,
}

impl<'a> Rule<'a> {
    pub(super) fn new(
        row: &UnwindTableRow<usize>,
        common: &CommonInformationEntry<Slice>,
        section: &'a [u8],
    ) -> Self {
        Rule {
            frame_address: row.cfa().clone(),
            saved: row.registers().filter(|(register, _)| Registers::tracks(*register)).cloned().collect(),
            return_address: common.return_address_register(),
            is_signal_frame: common.is_signal_trampoline(),
            section,
            encoding: common.encoding(),
        }
    }

    /// The rule right after a call, before the callee has touched the stack.
    pub(super) fn at_entry(cpu: Cpu) -> Self {
        let (return_address, rule, pushed) = match cpu {
            Cpu::X86_64 => (X86_64::RA, RegisterRule::Offset(-8), 8),
            Cpu::Aarch64 => (AArch64::X30, RegisterRule::SameValue, 0),
        };
        Rule {
            frame_address: CfaRule::RegisterAndOffset { register: cpu.stack_pointer(), offset: pushed },
            saved: vec![(return_address, rule)],
            return_address,
            is_signal_frame: false,
            section: &[],
            encoding: Encoding { address_size: 8, format: Format::Dwarf32, version: 4 },
        }
    }

    /// Whether the return address is still in its register, as it is in a leaf function on AArch64.
    pub fn returns_by_register(&self) -> bool {
        self.rule_of_return().is_none_or(|rule| *rule == RegisterRule::SameValue)
    }

    fn rule_of_return(&self) -> Option<&RegisterRule<usize>> {
        self.saved.iter().find(|(register, _)| *register == self.return_address).map(|(_, rule)| rule)
    }

    pub fn step(&self, registers: &mut Registers, stack: StackCopy) -> Step {
        if self.rule_of_return() == Some(&RegisterRule::Undefined) {
            return Step::Root;
        }
        let before = registers.clone();
        let frame = match self.frame_address {
            CfaRule::RegisterAndOffset { register, offset } => {
                before.get(register).and_then(|base| base.checked_add_signed(offset))
            }
            CfaRule::Expression(expression) => self.evaluate(expression, None, &before, stack),
        };
        let Some(frame) = frame else { return Step::Lost };
        registers.set(before.cpu.stack_pointer(), Some(frame));
        for (register, rule) in &self.saved {
            // Compilers leave a rule in force after an epilogue has popped the register, which then has its old value.
            let saved_at = |address: u64| {
                if address < stack.start { before.get(*register) } else { stack.word(address) }
            };
            let evaluate = |expression| self.evaluate(expression, Some(frame), &before, stack);
            let value = match *rule {
                RegisterRule::SameValue => before.get(*register),
                RegisterRule::Offset(offset) => frame.checked_add_signed(offset).and_then(saved_at),
                RegisterRule::ValOffset(offset) => frame.checked_add_signed(offset),
                RegisterRule::Register(other) => before.get(other),
                RegisterRule::Expression(expression) => evaluate(expression).and_then(saved_at),
                RegisterRule::ValExpression(expression) => evaluate(expression),
                _ => None,
            };
            registers.set(*register, value);
        }
        let address = registers.get(self.return_address);
        finish(&before, registers, address)
    }

    fn evaluate(
        &self,
        UnwindExpression { offset, length }: UnwindExpression<usize>,
        initial: Option<u64>,
        registers: &Registers,
        stack: StackCopy,
    ) -> Option<u64> {
        let bytes = self.section.get(offset..)?.get(..length)?;
        let mut evaluation = Expression(Slice::new(bytes, LittleEndian)).evaluation(self.encoding);
        evaluation.set_max_iterations(MAX_OPERATIONS);
        if let Some(value) = initial {
            evaluation.set_initial_value(value);
        }
        let mut state = evaluation.evaluate();
        loop {
            state = match state.ok()? {
                EvaluationResult::RequiresRegister { register, .. } => {
                    evaluation.resume_with_register(Value::Generic(registers.get(register)?))
                }
                EvaluationResult::RequiresMemory { address, size: 8, .. } => {
                    evaluation.resume_with_memory(Value::Generic(stack.word(address)?))
                }
                EvaluationResult::Complete => break,
                _ => return None,
            };
        }
        match evaluation.as_result().first()?.location {
            Location::Address { address } => Some(address),
            _ => None,
        }
    }
}

/// The step for code with no call frame information, such as a JIT's: the frame pointer points at the caller's, and the
/// return address follows it.
pub fn follow_frame_pointer(registers: &mut Registers, stack: StackCopy) -> Step {
    let before = registers.clone();
    let cpu = before.cpu;
    let Some(frame) = before.get(cpu.frame_pointer()) else { return Step::Lost };
    registers.set(cpu.frame_pointer(), stack.word(frame));
    registers.set(cpu.stack_pointer(), frame.checked_add(16));
    finish(&before, registers, stack.word(frame.wrapping_add(8)))
}

/// A caller's frame lies above its callee's, so a step that does not get there is wrong.
fn finish(before: &Registers, after: &mut Registers, return_address: Option<u64>) -> Step {
    let cpu = before.cpu;
    let Some(address) = return_address.map(|address| cpu.unsigned(address)) else { return Step::Lost };
    let [old, new] = [before, after].map(|registers| registers.get(cpu.stack_pointer()));
    if address == 0 {
        return Step::Root;
    } else if new < old || new == old && Some(address) == before.get(cpu.program_counter()) {
        return Step::Lost;
    }
    after.set(cpu.program_counter(), Some(address));
    Step::Caller(address)
}
