//! One frame of a call chain: `address symbol+0xoffset (module)`, and under `-F +srcline` a line `  file:line`.

use memchr::{memrchr_iter, memrchr2_iter};

use crate::model::{FileRole, FrameInfo, Kind};
use crate::text::decimal;
use crate::text::stable::UNKNOWN;

/// perf pads an address to this many columns.
pub const ADDRESS_WIDTH: usize = 16;
const INLINED: &str = " (inlined)";

/// A frame's line, split only at its address. The rest is parsed once for each distinct [`Frame::write_key`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Frame<'a> {
    /// With its padding.
    pub address: &'a [u8],
    /// What follows the address.
    pub text: &'a [u8],
    pub source: &'a [u8],
}

impl<'a> Frame<'a> {
    #[inline(always)]
    pub fn parse(line: &'a [u8]) -> Option<Self> {
        let (address, text) = match line.split_first_chunk::<{ ADDRESS_WIDTH + 2 }>() {
            Some(([b'\t', digits @ .., b' '], text)) if is_padded_address(digits) => {
                (&line[..=ADDRESS_WIDTH], text)
            }
            _ => split_address(line)?,
        };
        Some(Frame { address, text: text.trim_ascii_end(), source: &[] })
    }

    pub fn is_inlined(&self) -> bool {
        self.text.ends_with(INLINED.as_bytes()) || self.source.ends_with(INLINED.as_bytes())
    }

    /// Whether it ends in a path or in a name such as `[vdso]`, in parentheses.
    pub fn has_module(&self) -> bool {
        matches!(self.module(), [b'/' | b'[', ..])
    }

    pub fn module(&self) -> &'a [u8] {
        split_module(self.text).1
    }

    /// Appends what [`frame_info`] needs and no more, so that all addresses in a function share one key.
    ///
    /// perf names no module for an inlined frame. It lies in that of `host`, the outermost frame at its
    /// address. If that is printed as inlined too, the key has the address in place of the module.
    #[inline]
    pub fn write_key(&self, host: Option<&Frame>, key: &mut Vec<u8>) {
        if let [] | [b' ' | b'+', ..] | [b'(', b'/' | b'[', ..] = self.text {
            key.extend_from_slice(self.address.trim_ascii_start());
        }
        key.push(b' ');
        let (symbol, rest) = around_offset(self.text);
        key.extend_from_slice(symbol);
        key.extend_from_slice(rest);
        if !self.source.is_empty() || host.is_some() {
            // For code with no line table perf prints `module[address]`, which says nothing new.
            let source = if self.source.ends_with(b"]") { &[] } else { self.source };
            let (module, address) = match host {
                Some(host) if host.is_inlined() => (&[][..], host.address.trim_ascii_start()),
                _ => (host.map_or(&[][..], Frame::module), &[][..]),
            };
            for part in [source, module, address] {
                key.push(b'\n');
                key.extend_from_slice(part);
            }
        }
    }
}

/// The address in a key whose frame is inlined and has no frame with a module at that address.
pub fn address_without_module(key: &str) -> Option<&str> {
    key.split('\n').nth(3).filter(|address| !address.is_empty())
}

/// The frame that a key of [`Frame::write_key`] stands for.
pub fn frame_info(key: &str) -> FrameInfo<'_> {
    let mut parts = key.split('\n');
    let [frame, source, host_module] = std::array::from_fn(|_| parts.next().unwrap_or(""));
    let (address, text) = frame.split_once(' ').unwrap_or((frame, ""));
    let (symbol, module) = split_module(text.as_bytes());
    // Both were cut at ASCII characters.
    let [symbol, module] = [symbol, module].map(|part| str::from_utf8(part).unwrap_or("").trim());
    let inlined = module == "inlined" || source.ends_with(INLINED);
    let (name, kind) = match (symbol, address) {
        (UNKNOWN, _) | ("", "") => (UNKNOWN, Kind::Unknown),
        ("", _) => (address, Kind::Unknown),
        _ => (symbol, Kind::Real),
    };
    let (file, line) = location(source.strip_suffix(INLINED).unwrap_or(source).trim()).unwrap_or_default();
    let module = without_offset(if inlined { host_module } else { module });
    FrameInfo { name, module, file, line, address: 0, inlined, file_role: FileRole::OfLine, kind }
}

/// `-F +dsoff` prints a module as `/lib/libc.so.6+0x2724a`.
fn without_offset(module: &str) -> &str {
    let split = module.rsplit_once('+').filter(|(_, offset)| decimal::address(offset).is_some());
    split.map_or(module, |(module, _)| module)
}

fn location(source: &str) -> Option<(&str, u32)> {
    let (file, line) = source.rsplit_once(':').filter(|(file, _)| *file != "??")?;
    Some((file, line.split(' ').next()?.parse().unwrap_or(0)))
}

/// Whether a line can be the `  file:line` or `  module[address]` of the frame above it.
pub fn is_source(line: &[u8]) -> bool {
    matches!(line, [b' ', b' ', first, ..] if *first != b' ')
}

#[inline]
fn is_padded_address(field: &[u8; ADDRESS_WIDTH]) -> bool {
    // Both loops have no early exit and cover all 16 bytes, so that each is a few vector instructions.
    let is_digit = |byte: u8| (byte.wrapping_sub(b'0') < 10) | (byte.wrapping_sub(b'a') < 6);
    let digits = u128::from_be_bytes(field.map(|byte| 0u8.wrapping_sub(is_digit(byte).into())));
    let spaces = u128::from_be_bytes(field.map(|byte| 0u8.wrapping_sub((byte == b' ').into())));
    digits != 0 && digits == !spaces && digits & digits.wrapping_add(1) == 0
}

fn split_address(line: &[u8]) -> Option<(&[u8], &[u8])> {
    let padding = line.len() - line.trim_ascii_start().len();
    let digits = line[padding..].iter().take_while(|byte| byte.is_ascii_hexdigit()).count();
    match line.split_at(padding + digits) {
        _ if !(1..=ADDRESS_WIDTH).contains(&digits) => None,
        (address, [b' ' | b'\t', text @ ..] | text @ []) => Some((address, text)),
        _ => None,
    }
}

/// The text before and after the `+0x1f` that ends the symbol.
#[inline]
fn around_offset(text: &[u8]) -> (&[u8], &[u8]) {
    let found = memrchr_iter(b'+', text).find_map(|plus| {
        let offset = text[plus..].strip_prefix(b"+0x")?;
        let rest = &offset[offset.iter().take_while(|byte| byte.is_ascii_hexdigit()).count()..];
        matches!(rest, [] | [b' ' | b'\t', b'(', ..]).then(|| (&text[..plus], rest))
    });
    found.unwrap_or((text, &[]))
}

/// Splits off the last group in parentheses, if it is a word of its own. Symbols and paths both hold parentheses.
fn split_module(text: &[u8]) -> (&[u8], &[u8]) {
    let Some(inner) = text.strip_suffix(b")") else { return (text, &[]) };
    let mut depth = 1;
    let open = memrchr2_iter(b'(', b')', inner).find(|&at| {
        depth += if inner[at] == b')' { 1 } else { -1 };
        depth == 0
    });
    let starts_word = |&at: &usize| inner[..at].last().is_none_or(u8::is_ascii_whitespace);
    let unbalanced_path = || memchr::memmem::rfind(inner, b" (/").map(|space| space + 1);
    match open.filter(starts_word).or_else(unbalanced_path) {
        Some(open) => (&inner[..open], &inner[open + 1..]),
        None => (text, &[]),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn key(line: &str, source: &str) -> String {
        let mut key = Vec::new();
        let frame = Frame::parse(line.as_bytes()).unwrap();
        Frame { source: source.as_bytes(), ..frame }.write_key(None, &mut key);
        String::from_utf8(key).unwrap()
    }

    #[test]
    fn symbols_and_modules_hold_spaces_and_parentheses() {
        let symbols = ["f", "(anonymous namespace)::plan", "main::{lambda(int, int)#1}", "operator+(A, B)"];
        let modules = ["/opt/My App (x86)/libstdc++.so", "/lib/a.so (deleted)", "[vdso]", "/a:)/b", ""];
        for (name, module) in symbols.into_iter().flat_map(|name| modules.map(|module| (name, module))) {
            let group = if module.is_empty() { String::new() } else { format!(" ({module})") };
            for offset in ["", "+0x1f"] {
                let key = key(&format!("\t            11c1 {name}{offset}{group}"), "");
                assert_eq!(frame_info(&key), FrameInfo { module, ..FrameInfo::named(name) });
            }
        }
    }

    #[test]
    fn addresses_in_a_function_share_a_key() {
        assert_eq!(key("\tffffffff8187cfb8 f+0x228 (/a)", "  a[8187cfb8]"), key("  1 f+0x0 (/a)", "  a[1]"));
    }

    #[test]
    fn a_nameless_frame_is_its_address_and_a_source_line_gives_the_location() {
        let unknown = FrameInfo { module: "/a", ..FrameInfo::of_kind("11c1", Kind::Unknown) };
        let located = FrameInfo { file: "a b.c", line: 10, inlined: true, ..FrameInfo::named("mix") };
        for (line, source, expected) in [
            ("\t11c1 (/a)", "", unknown),
            ("\t11c1  (/a)", "", unknown),
            ("\t11c1 +0x4 (/a)", "", unknown),
            ("\t11c1 mix+0x48", "  a b.c:10 (inlined)", located),
            ("\t11c1 mix", "  ??:0", FrameInfo::named("mix")),
        ] {
            assert_eq!(frame_info(&key(line, source)), expected);
        }
    }
}
