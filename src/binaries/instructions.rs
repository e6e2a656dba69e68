//! Machine code as text: x86 in AT&T's syntax, as perf and objdump print it, and AArch64.

use iced_x86::{DecoderOptions, FlowControl, Formatter, GasFormatter, OpKind};
use object::Architecture;
use yaxpeax_arch::{Decoder, U8Reader};
use yaxpeax_arm::armv8::a64::{InstDecoder, Opcode, Operand};

const UNDECODED: &str = "(bad)";
/// The column at which operands start.
const MNEMONIC_WIDTH: usize = 7;

/// Where an instruction can send the processor, other than to the next.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Flow {
    #[default]
    Onward,
    Jump(Destination),
    Call(Destination),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Destination {
    Address(u64),
    /// The address that is stored at this one, as in `call *0x2f1a(%rip)`.
    Stored(u64),
    Computed,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Instruction {
    pub address: u64,
    pub text: String,
    pub flow: Flow,
}

/// The instructions in `code`, which starts at `start`. `None` for an architecture that is not decoded.
pub fn decode(architecture: Architecture, code: &[u8], start: u64) -> Option<Vec<Instruction>> {
    match architecture {
        Architecture::X86_64 | Architecture::X86_64_X32 => Some(decode_x86(64, code, start)),
        Architecture::I386 => Some(decode_x86(32, code, start)),
        Architecture::Aarch64 => {
            let words = code.as_chunks().0.iter().enumerate();
            Some(words.map(|(index, word)| decode_arm(word, start.wrapping_add(4 * index as u64))).collect())
        }
        _ => None,
    }
}

/// Whether the last bytes of some code could be a call.
pub fn ends_with_call(architecture: Architecture, code: &[u8]) -> bool {
    let is_call = |length: usize| {
        let last = code.len().checked_sub(length).map(|start| &code[start..]).unwrap_or_default();
        if architecture == Architecture::Aarch64 {
            return last.as_array().is_some_and(|word| matches!(decode_arm(word, 0).flow, Flow::Call(_)));
        }
        let bits = if architecture == Architecture::I386 { 32 } else { 64 };
        let decoded = iced_x86::Decoder::new(bits, last, DecoderOptions::NONE).decode();
        decoded.len() == length && (decoded.is_call_near() || decoded.is_call_near_indirect())
    };
    (2..=8).any(is_call)
}

fn decode_x86(bits: u32, code: &[u8], start: u64) -> Vec<Instruction> {
    let mut formatter = GasFormatter::new();
    let options = formatter.options_mut();
    options.set_first_operand_char_index(MNEMONIC_WIDTH as u32);
    options.set_uppercase_hex(false);
    options.set_branch_leading_zeros(false);
    options.set_small_hex_numbers_in_decimal(false);
    options.set_rip_relative_addresses(true);
    options.set_signed_immediate_operands(false);
    let spell = |decoded: iced_x86::Instruction| {
        let is_direct = matches!(decoded.op0_kind(), OpKind::NearBranch32 | OpKind::NearBranch64);
        let target = is_direct.then(|| decoded.near_branch_target());
        let stored =
            decoded.is_ip_rel_memory_operand().then(|| Destination::Stored(decoded.ip_rel_memory_address()));
        let destination = target.map(Destination::Address).or(stored).unwrap_or(Destination::Computed);
        let flow = match decoded.flow_control() {
            FlowControl::Call if is_direct => Flow::Call(destination),
            FlowControl::IndirectCall => Flow::Call(destination),
            FlowControl::ConditionalBranch
            | FlowControl::UnconditionalBranch
            | FlowControl::IndirectBranch => Flow::Jump(destination),
            _ => Flow::Onward,
        };
        let mut text = String::new();
        formatter.format(&decoded, &mut text);
        // objdump prints a branch's target without `0x`.
        if let Some(target) = target {
            text = text.replace(&format!("{target:#x}"), &format!("{target:x}"));
        }
        Instruction { address: decoded.ip(), text, flow }
    };
    iced_x86::Decoder::with_ip(bits, code, start, DecoderOptions::NONE).into_iter().map(spell).collect()
}

fn decode_arm(word: &[u8; 4], address: u64) -> Instruction {
    let Ok(decoded) = InstDecoder::default().decode(&mut U8Reader::new(word)) else {
        return Instruction { address, text: UNDECODED.into(), flow: Flow::Onward };
    };
    let mut text = decoded.to_string();
    let mut target = None;
    for operand in &decoded.operands {
        if let Operand::PCOffset(offset) = *operand {
            let base = if decoded.opcode == Opcode::ADRP { address & !0xfff } else { address };
            let absolute = base.wrapping_add_signed(offset);
            target = Some(absolute);
            text = text.replace(&operand.to_string(), &format!("{absolute:x}"));
        }
    }
    let target = target.map_or(Destination::Computed, Destination::Address);
    let flow = match decoded.opcode {
        Opcode::BL | Opcode::BLR | Opcode::BLRAA | Opcode::BLRAAZ | Opcode::BLRAB | Opcode::BLRABZ => {
            Flow::Call(target)
        }
        Opcode::B | Opcode::Bcc(_) | Opcode::BR | Opcode::CBZ | Opcode::CBNZ | Opcode::TBZ | Opcode::TBNZ => {
            Flow::Jump(target)
        }
        _ => Flow::Onward,
    };
    if let Some((mnemonic, operands)) = text.split_once(' ') {
        text = format!("{mnemonic:0$} {operands}", MNEMONIC_WIDTH - 1);
    }
    Instruction { address, text, flow }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn listed(architecture: Architecture, code: &[u8]) -> Vec<(u64, String, Flow)> {
        decode(architecture, code, 0x1100)
            .unwrap()
            .into_iter()
            .map(|it| (it.address, it.text, it.flow))
            .collect()
    }

    #[test]
    fn x86_targets_are_absolute() {
        let expected = [
            (0x1100, "add    $0x8,%rdi".into(), Flow::Onward),
            (0x1104, "jne    1100".into(), Flow::Jump(Destination::Address(0x1100))),
            (0x1106, "call   110b".into(), Flow::Call(Destination::Address(0x110b))),
            (0x110b, "call   *%rax".into(), Flow::Call(Destination::Computed)),
        ];
        assert_eq!(listed(Architecture::X86_64, b"\x48\x83\xc7\x08\x75\xfa\xe8\0\0\0\0\xff\xd0"), expected);
    }

    #[test]
    fn aarch64_targets_are_absolute() {
        let code = [0x9400_0004u32, 0x54ff_ffe1, 0xb000_0000].map(u32::to_le_bytes).concat();
        let expected = [
            (0x1100, "bl     1110".into(), Flow::Call(Destination::Address(0x1110))),
            (0x1104, "b.ne   1100".into(), Flow::Jump(Destination::Address(0x1100))),
            (0x1108, "adrp   x0, 2000".into(), Flow::Onward),
        ];
        assert_eq!(listed(Architecture::Aarch64, &code), expected);
    }
}
