//! The strings, code addresses and stacks that a heaptrack file defines, each numbered from 1.
//!
//! A damaged definition still takes its number, or all later references would be off by one.

use super::numbers;
use crate::model::{Builder, FrameId, FrameInfo, Kind, StackId, Strings};
use crate::text::decimal::hexadecimal;
use crate::text::demangle::remangled;
use crate::text::escape::decode;

const DAMAGED: FrameInfo = FrameInfo::of_kind("(damaged)", Kind::Unknown);
/// Compilers inline a few dozen levels into one address; a longer chain is damage.
const MAX_INLINED: usize = 1000;

#[derive(Debug, Default)]
pub struct Tables {
    texts: Strings,
    /// Numbers in `texts`.
    strings: Vec<u32>,
    /// The frames of each code address, innermost first.
    addresses: Vec<Box<[FrameId]>>,
    stacks: Vec<StackId>,
    /// The work done so far. One short line can refer to long names, or to a long chain of inlined frames.
    pub work: usize,
}

impl Tables {
    /// `s LENGTH TEXT`, or `s TEXT` if the format is older than 3. Each `add_` returns `None` for a damaged record.
    pub fn add_string(&mut self, fields: &[u8], is_sized: bool) -> Option<()> {
        let mut parts = fields.splitn(2, |&byte| byte == b' ');
        let (length, text) = if is_sized {
            (parts.next().and_then(hexadecimal), parts.next().unwrap_or_default())
        } else {
            (Some(fields.len() as u64), fields)
        };
        self.strings.push(self.texts.intern(&remangled(&decode(text))));
        (length? == text.len() as u64).then_some(())
    }

    /// `i ADDRESS MODULE [FUNCTION [FILE LINE]]...`, where only the last function is not inlined.
    pub fn add_address(&mut self, fields: &[u8], builder: &mut Builder) -> Option<()> {
        let frames = self.frames(fields, builder);
        let is_whole = frames.is_some();
        self.addresses.push(frames.unwrap_or_else(|| [builder.frame(DAMAGED)].into()));
        is_whole.then_some(())
    }

    /// `t ADDRESS CALLER`.
    pub fn add_stack(&mut self, fields: &[u8], builder: &mut Builder) -> Option<()> {
        let stack = self.called_stack(fields, builder);
        self.stacks.push(stack.unwrap_or_else(|| {
            let frame = builder.frame(DAMAGED);
            builder.push(StackId::ROOT, frame)
        }));
        stack.map(drop)
    }

    pub fn stack(&self, number: u64) -> Option<StackId> {
        if number == 0 { Some(StackId::ROOT) } else { numbered(&self.stacks, number).copied() }
    }

    fn string(&self, number: u64) -> Option<&str> {
        if number == 0 { Some("") } else { numbered(&self.strings, number).map(|&text| self.texts.get(text)) }
    }

    fn frames(&mut self, fields: &[u8], builder: &mut Builder) -> Option<Box<[FrameId]>> {
        let numbers: Vec<u64> = numbers(fields).collect::<Option<_>>()?;
        let (&[address, module], functions) = numbers.split_first_chunk()?;
        let address = format!("0x{address:x}");
        let count = functions.len().div_ceil(3).max(1);
        let frame = |at: usize| {
            let field = |offset| functions.get(3 * at + offset).copied().unwrap_or(0);
            let info = match self.string(field(0))? {
                "" | "??" => FrameInfo::of_kind(&address, Kind::Unknown),
                name => FrameInfo::named(name),
            };
            let module = self.string(module)?;
            let file = self.string(field(1))?;
            let line = u32::try_from(field(2)).unwrap_or(0);
            let length = info.name.len() + module.len() + file.len();
            let frame = builder.frame(FrameInfo { module, file, line, inlined: at + 1 < count, ..info });
            self.work = self.work.saturating_add(1 + length / 256);
            Some(frame)
        };
        (0..count).map(frame).take(MAX_INLINED + 1).collect::<Option<_>>().filter(|_| count <= MAX_INLINED)
    }

    fn called_stack(&mut self, fields: &[u8], builder: &mut Builder) -> Option<StackId> {
        let mut numbers = numbers(fields);
        let address = numbers.next()??;
        let caller = self.stack(numbers.next()??)?;
        if address == 0 {
            return Some(StackId::ROOT);
        }
        let frames = numbered(&self.addresses, address)?;
        self.work = self.work.saturating_add(frames.len());
        Some(frames.iter().rev().fold(caller, |stack, &frame| builder.push(stack, frame)))
    }
}

fn numbered<T>(table: &[T], number: u64) -> Option<&T> {
    table.get(usize::try_from(number).ok()?.checked_sub(1)?)
}
