//! What `llvm-profdata show --memory` prints, for a raw profile (with names) or an indexed one (without).
//!
//! Both dialects are read as a stream of `Key: value` pairs. The keys alone tell where a pair belongs, so neither
//! indentation nor the place where a `{ ... }` frame is wrapped matters.
//!
//! ```text
//! HeapProfileRecords:
//!   - GUID: 0xdb956436e78dd5fa
//!     AllocSites:
//!       - Callstack:
//!           - { Function: 0xdb956436e78dd5fa, LineOffset: 2, Column: 3, IsInlineFrame: false }
//!         MemInfoBlock: { AllocCount: 1, TotalSize: 5000 }
//! ```

use memchr::memchr;

use super::block::{Block, Counter};
use super::names::Guid;
use super::records::{Frame, Records};
use crate::input::{Input, lines};
use crate::model::WarningKind::{CutOff, Damaged, Expected, Skipped};
use crate::model::{Builder, Error, ErrorKind, Result, StackId};
use crate::text::escape::decode;

/// Keys that carry no cost, outside the parts that are skipped whole.
const IGNORED: &[&str] = &["AllocSites", "Column", "Hash", "Records"];

pub fn detect(head: &[u8]) -> bool {
    let mut lines = lines(head).map(<[u8]>::trim_ascii).filter(|line| !matches!(*line, b"" | b"---"));
    let is_heading =
        |line: &[u8]| matches!(line, b"MemprofProfile:" | b"HeapProfileRecords:" | b"# MemProfSummary:");
    lines.find(|line| is_heading(line) || !line.starts_with(b"#")).is_some_and(is_heading)
}

pub fn read(input: &mut Input, builder: &mut Builder) -> Result<Records> {
    if !detect(input.head()) {
        let message = "a raw or indexed MemProf profile, or the output of `llvm-profdata show --memory`";
        return Err(Error::new(ErrorKind::Expected(message.into())));
    }
    let mut reader = Reader::default();
    input.for_each_line(|number, line| reader.line(number, line, builder))?;
    reader.end_site(builder)?;
    if reader.is_open || reader.sites_seen < reader.sites_stated {
        let message = "the YAML ends early, so allocations may be missing: the file is cut off";
        builder.warn(None, CutOff(message.into()));
    }
    Ok(reader.records)
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Part {
    /// The summary, segments, call sites and data accesses.
    #[default]
    Skipped,
    Record,
    Callstack,
    Block,
}

/// An allocation site that is being read.
#[derive(Debug, Default)]
struct Site {
    line: u64,
    /// Innermost first.
    frames: Vec<Frame>,
    block: Block,
    is_damaged: bool,
}

#[derive(Debug, Default)]
struct Reader {
    records: Records,
    part: Part,
    /// Whose record this is.
    function: Guid,
    site: Option<Site>,
    /// A block with the counters that LLVM prints for every site. Written by hand, sites may differ.
    template: Option<Block>,
    /// The indexed dialect has begun, and its closing `...` has not come.
    is_open: bool,
    /// The raw dialect says how many sites it lists, copies included.
    sites_stated: u64,
    sites_seen: u64,
}

impl Reader {
    fn line(&mut self, number: u64, line: &[u8], builder: &mut Builder) -> Result<()> {
        let line = line.trim_ascii();
        self.is_open &= line != b"...";
        if line == b"..." || line.starts_with(b"#") {
            return Ok(());
        }
        // The raw dialect prints a name as it is, commas and all.
        let is_symbol = line.starts_with(b"SymbolName:");
        let mut rest = line;
        while !rest.is_empty() {
            let (pair, after) = if is_symbol { (rest, &[][..]) } else { split_pair(rest) };
            rest = after;
            let understood = match memchr(b':', pair).map(|colon| pair.split_at(colon)) {
                Some((key, value)) => self.pair(number, key, value[1..].trim_ascii(), builder)?,
                None => pair.is_empty() || self.part == Part::Skipped,
            };
            if !understood {
                builder.warn(number, Expected("a `Key: value` of `llvm-profdata show --memory`".into()));
                if let Some(site) = &mut self.site {
                    site.is_damaged = true;
                }
            }
            let open = self.site.as_ref().map_or(0, |site| site.frames.len());
            builder.check_beside(self.records.entries() + open)?;
        }
        Ok(())
    }

    /// Returns whether the pair makes sense where it stands.
    fn pair(&mut self, line: u64, key: &[u8], value: &[u8], builder: &mut Builder) -> Result<bool> {
        match key {
            b"MemprofProfile" => {
                builder.fact("Layout", "YAML of a raw profile");
                self.template.get_or_insert_default().set(Counter::NumSameDeallocCpu, 0);
                self.enter(Part::Skipped, builder)?;
            }
            b"HeapProfileRecords" => {
                builder.fact("Layout", "YAML of an indexed profile");
                self.is_open = true;
                self.enter(Part::Skipped, builder)?;
            }
            b"CallSites" | b"DataAccessProfiles" => self.enter(Part::Skipped, builder)?,
            b"FunctionGUID" | b"GUID" => {
                self.enter(Part::Record, builder)?;
                self.function = self.guid(value);
            }
            b"Callstack" => {
                self.enter(Part::Callstack, builder)?;
                self.site = Some(Site { line, ..Site::default() });
            }
            b"MemInfoBlock" if self.part == Part::Callstack => self.part = Part::Block,
            // A second block means that a line with `Callstack` is lost.
            b"MemInfoBlock" => return Ok(false),
            b"AllocSites" if self.part == Part::Skipped => self.part = Part::Record,
            b"NumMibInfo" => self.sites_stated = self.sites_stated.saturating_add(number(value).unwrap_or(0)),
            b"BuildId" => builder.fact("Build id", &decode(value)),
            _ if IGNORED.iter().any(|ignored| ignored.as_bytes() == key) => {}
            _ if self.part == Part::Callstack => return Ok(self.frame_field(key, value).is_some()),
            _ if self.part == Part::Block => return Ok(self.block_field(key, value).is_some()),
            _ => return Ok(self.part == Part::Skipped),
        }
        Ok(true)
    }

    fn enter(&mut self, part: Part, builder: &mut Builder) -> Result<()> {
        self.part = part;
        self.end_site(builder)
    }

    /// A function is given by its hash or, in a file written by hand, by its name.
    fn guid(&mut self, value: &[u8]) -> Guid {
        number(value).unwrap_or_else(|| self.records.names.hash_and_keep(unquoted(value)))
    }

    fn frame_field(&mut self, key: &[u8], value: &[u8]) -> Option<()> {
        if key == b"Function" {
            let function = self.guid(value);
            self.site.as_mut()?.frames.push(Frame { function, ..Frame::default() });
            return Some(());
        }
        let frame = self.site.as_mut()?.frames.last_mut()?;
        match (key, value) {
            (b"SymbolName", b"<None>") => {}
            (b"SymbolName", _) => _ = self.records.names.keep(frame.function, value),
            (b"LineOffset", _) => frame.line_offset = number(value)?.try_into().ok()?,
            (b"Inline" | b"IsInlineFrame", b"1" | b"true") => frame.inlined = true,
            (b"Inline" | b"IsInlineFrame", b"0" | b"false") => frame.inlined = false,
            _ => return None,
        }
        Some(())
    }

    /// Any other key is a field that does not add up.
    fn block_field(&mut self, key: &[u8], value: &[u8]) -> Option<()> {
        if let Ok(counter) = str::from_utf8(key).unwrap_or_default().parse() {
            self.site.as_mut()?.block.set(counter, number(value)?);
        }
        Some(())
    }

    fn end_site(&mut self, builder: &mut Builder) -> Result<()> {
        let Some(Site { line, frames, block, is_damaged }) = self.site.take() else { return Ok(()) };
        self.sites_seen += 1;
        if is_damaged || block == Block::default() {
            builder.warn(line, Skipped("an allocation site is damaged or cut off".into()));
            return Ok(());
        }
        if !block.covers(&self.template.replace(block).unwrap_or_default()) {
            let message = "an allocation site lacks counters, which count as 0: it is damaged or cut off";
            builder.warn(line, Damaged(message.into()));
        }
        let stack = frames.iter().rfold(StackId::ROOT, |stack, &frame| self.records.push(stack, frame));
        self.records.add(self.function, stack, block).map_err(|error| error.on_line(line))
    }
}

/// Splits the first pair off a line, without the dashes and braces around it.
fn split_pair(line: &[u8]) -> (&[u8], &[u8]) {
    let start = line.iter().take_while(|byte| b"-{}, \t".contains(byte)).count();
    let line = &line[start..];
    let mut quote = None;
    let is_end = |&byte: &u8| {
        match quote {
            None if matches!(byte, b'\'' | b'"') => quote = Some(byte),
            Some(open) if byte == open => quote = None,
            _ => {}
        }
        quote.is_none() && matches!(byte, b',' | b'{' | b'}')
    };
    line.split_at(line.iter().position(is_end).unwrap_or(line.len()))
}

fn unquoted(value: &[u8]) -> &[u8] {
    match value {
        [b'\'', name @ .., b'\''] | [b'"', name @ .., b'"'] => name,
        _ => value,
    }
}

fn number(value: &[u8]) -> Option<u64> {
    let text = str::from_utf8(value).ok()?;
    text.strip_prefix("0x").map_or_else(|| text.parse().ok(), |hex| u64::from_str_radix(hex, 16).ok())
}
