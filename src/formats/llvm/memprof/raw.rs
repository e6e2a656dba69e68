//! What the runtime writes: one or more dumps of segments, blocks and stacks of addresses. Each site stands once.

use foldhash::HashMap;

use super::binary::{Binary, hex};
use super::block::{Block, Counter, Schema};
use super::costs::{Allocation, sum};
use super::cursor::{Cursor, damaged};
use super::symbolizer::{Segment, Symbolizer};
use crate::model::{Builder, Error, Result, StackId, Unit};
use crate::text::units::counted;

pub const MAGIC: &[u8] = b"\x81rforpm\xff";
const MAX_BUILD_ID: u64 = 32;
/// Libraries allocate about this much before `main`, mostly the pool that libstdc++ keeps for exceptions.
const START_UP_BYTES: i64 = 128 << 10;

pub fn read(file: &[u8], binary: Option<&Binary>, builder: &mut Builder) -> Result<Vec<Allocation>> {
    let dumps = dumps(file, builder)?;
    let debug_info = binary.map(Binary::debug_info).transpose()?;
    let segments = dumps.first().map_or(&[][..], |dump| &dump.segments);
    builder
        .fact("Build id", &segments.first().map(|executable| hex(executable.build_id)).unwrap_or_default());
    let mut symbolizer = Symbolizer::new(binary.zip(debug_info.as_ref()), segments, builder)?;
    let mut allocations = Vec::new();
    for dump in dumps {
        symbolizer.set_segments(dump.segments);
        for (addresses, block) in dump.sites {
            allocations.push((symbolizer.stack(addresses, builder), block));
            builder.check()?;
        }
    }
    let left_out: Vec<_> = allocations.extract_if(.., |(stack, _)| *stack == StackId::ROOT).collect();
    report_left_out(&left_out, builder);
    Ok(allocations)
}

/// Like LLVM, the totals leave out stacks of which no frame remains.
fn report_left_out(allocations: &[Allocation], builder: &mut Builder) {
    let Some(bytes) = sum(allocations, Counter::TotalSize) else { return };
    let (size, sites) = (Unit::Bytes.short(bytes), counted(allocations.len(), "site"));
    let text =
        format!("{size} from {sites} with no frame in the binary's debug information, as llvm-profdata does");
    builder.fact("Left out", &text);
    if bytes > START_UP_BYTES {
        builder.warn(None, format!("the totals leave out {text}. Without --binary they are counted"));
    }
}

fn dumps<'a>(mut file: &'a [u8], builder: &mut Builder) -> Result<Vec<Dump<'a>>> {
    let mut dumps = Vec::new();
    while !file.is_empty() {
        match Dump::read(&mut file) {
            Ok(dump) => dumps.push(dump),
            Err(problem) if dumps.is_empty() => return Err(problem),
            Err(problem) => {
                builder.warn(None, format!("after {}, {problem}", counted(dumps.len(), "dump")));
                break;
            }
        }
    }
    if let Some(Dump { version, .. }) = dumps.first() {
        builder.fact("Layout", &format!("raw, version {version}"));
    }
    if dumps.len() > 1 {
        builder.warn(
            None,
            format!(
                "its {} dumps are added up, as llvm-profdata does. An allocation that was alive at one dump \
                 counts again in the next",
                dumps.len()
            ),
        );
    }
    Ok(dumps)
}

struct Dump<'a> {
    version: u64,
    /// The executable comes first.
    segments: Vec<Segment<'a>>,
    /// Addresses, innermost first, and their counters.
    sites: Vec<(&'a [u8], Block)>,
}

impl<'a> Dump<'a> {
    /// Takes one dump off the front of `file`.
    fn read(file: &mut &'a [u8]) -> Result<Self> {
        let mut header = Cursor(file.strip_prefix(MAGIC).ok_or_else(|| damaged("a dump has no signature"))?);
        let version = header.u64()?;
        if !(3..=5).contains(&version) {
            return Err(Error::new(format!(
                "it is a raw MemProf profile of version {version}, and only 3 to 5 are read. Convert it with the \
                 compiler's own `llvm-profdata merge FILE --profiled-binary BINARY -o app.memprofdata`"
            )));
        }
        let mut rest = Cursor(file);
        let bytes = rest.take(header.u64()?)?;
        let mut section = || Cursor::at(bytes, header.u64()?);
        let (segments, blocks, stacks) = (section()?, section()?, section()?);
        let dump =
            Dump { version, segments: read_segments(segments)?, sites: read_sites(blocks, stacks, version)? };
        *file = rest.0;
        Ok(dump)
    }
}

fn read_segments(mut section: Cursor) -> Result<Vec<Segment>> {
    let count = section.u64()?;
    let segment = |_| {
        let (start, end, bias, id_length) = (section.u64()?, section.u64()?, section.u64()?, section.u64()?);
        let build_id = Cursor(section.take(MAX_BUILD_ID)?).take(id_length)?;
        Ok(Segment { start, end, bias, build_id })
    };
    (0..count).map(segment).collect()
}

fn read_sites<'a>(
    mut blocks: Cursor,
    mut stacks: Cursor<'a>,
    version: u64,
) -> Result<Vec<(&'a [u8], Block)>> {
    let stack_count = stacks.u64()?;
    let stacks = (0..stack_count).map(|_| Ok((stacks.u64()?, stacks.list(8)?)));
    let mut stacks: HashMap<u64, &[u8]> = stacks.collect::<Result<_>>()?;
    let (schema, count) = (Schema::raw()?, blocks.u64()?);
    let site = |_| {
        // Removing it means that no long stack can be walked once for each of many blocks.
        let addresses = stacks.remove(&blocks.u64()?).ok_or_else(|| damaged("a call stack is missing"))?;
        let block = schema.block(&mut blocks)?;
        if version >= 4 {
            let (histogram_length, _pointer) = (blocks.u32()?, blocks.u64()?);
            blocks.take(u64::from(histogram_length) * if version == 4 { 8 } else { 2 })?;
        }
        Ok((addresses, block))
    };
    (0..count).map(site).collect()
}
