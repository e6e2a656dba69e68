//! What the runtime writes: one or more dumps of segments, blocks and stacks of addresses. Each site stands once.
//!
//! ```text
//! header    magic, version, size, and the offsets of the three sections
//! segments  count, then for each: start, end, bias, build id
//! blocks    count, then for each: stack id, counters
//! stacks    count, then for each: stack id, depth, addresses
//! ```

use foldhash::HashMap;

use super::block::{Block, Counter, RAW_TAGS, Schema};
use super::costs::{Allocation, sum};
use super::cursor::{Cursor, damaged};
use super::symbolizer::{Layout, Segment, Symbolizer};
use crate::binaries::Search;
use crate::model::ErrorKind::Unsupported;
use crate::model::WarningKind::{Inconsistent, LeftOut, Recovered};
use crate::model::{BuildId, Builder, Error, Result, StackId, Unit};
use crate::text::units::counted;

pub const MAGIC: &[u8] = b"\x81rforpm\xff";
const MAX_BUILD_ID: u64 = 32;
/// Libraries allocate about this much before `main`, mostly the pool that libstdc++ keeps for exceptions.
const START_UP_BYTES: i64 = 128 << 10;

pub fn read(file: &[u8], search: &Search, builder: &mut Builder) -> Result<Vec<Allocation>> {
    let dumps = dumps(file, builder)?;
    let executable = dumps.first().and_then(|dump| dump.layout.executable);
    let executable = BuildId::from(executable.unwrap_or_default());
    builder.fact("Build id", &executable.to_string());
    let stacks =
        dumps.iter().flat_map(|dump| dump.sites.iter().map(|(addresses, _)| (&dump.layout, *addresses)));
    let mut symbolizer = Symbolizer::new(&executable, stacks, search, builder)?;
    let mut allocations = Vec::new();
    for dump in dumps {
        for (addresses, block) in dump.sites {
            allocations.push((symbolizer.stack(&dump.layout, addresses, builder), block));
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
    let size = Unit::Bytes.short(bytes);
    let sites = counted(allocations.len(), "site");
    let text =
        format!("{size} from {sites} with no frame in the binary's debug information, as llvm-profdata does");
    builder.fact("Left out", &text);
    if bytes > START_UP_BYTES {
        let message = format!("the totals leave out {text}. Without --binary they are counted");
        builder.warn(None, LeftOut(message.into()));
    }
}

fn dumps<'a>(mut file: &'a [u8], builder: &mut Builder) -> Result<Vec<Dump<'a>>> {
    let mut dumps = Vec::new();
    while !file.is_empty() {
        match Dump::read(&mut file) {
            Ok(dump) => dumps.push(dump),
            Err(error) if dumps.is_empty() => return Err(error),
            Err(error) => {
                let error = error.with_prefix(format!("after {}, ", counted(dumps.len(), "dump")));
                builder.warn(None, Recovered(error));
                break;
            }
        }
    }
    if let Some(Dump { version, .. }) = dumps.first() {
        builder.fact("Layout", &format!("raw, version {version}"));
    }
    if dumps.len() > 1 {
        let message = format!("its {} dumps are added up, as llvm-profdata does", dumps.len());
        let caveat = ". An allocation that was alive at one dump counts again in the next";
        builder.warn(None, Inconsistent((message + caveat).into()));
    }
    Ok(dumps)
}

/// An allocation site: its addresses, innermost first, and its counters.
type Site<'a> = (&'a [u8], Block);

struct Dump<'a> {
    version: u64,
    layout: Layout<'a>,
    sites: Vec<Site<'a>>,
}

impl<'a> Dump<'a> {
    /// Takes one dump off the front of `file`.
    fn read(file: &mut &'a [u8]) -> Result<Self> {
        let mut header = Cursor(file.strip_prefix(MAGIC).ok_or_else(|| damaged("a dump has no signature"))?);
        let version = header.u64()?;
        if !(3..=5).contains(&version) {
            let what = format!("a raw MemProf profile of version {version}, and only 3 to 5 are read");
            let advice = "convert it with the compiler's own `llvm-profdata merge FILE --profiled-binary BINARY \
                          -o app.memprofdata`";
            return Err(Error::new(Unsupported(what.into(), advice.into())));
        }
        let mut rest = Cursor(file);
        let bytes = rest.take(header.u64()?)?;
        let mut section = || Cursor::at(bytes, header.u64()?);
        let [segments, blocks, stacks] = [section()?, section()?, section()?];
        let segments = read_segments(segments)?;
        let sites = read_sites(blocks, stacks, version)?;
        *file = rest.0;
        Ok(Dump { version, layout: Layout::new(segments), sites })
    }
}

fn read_segments(mut section: Cursor) -> Result<Vec<Segment>> {
    let count = section.u64()?;
    let segment = |_| {
        let [start, end, bias, id_length] = section.fields()?;
        let build_id = Cursor(section.take(MAX_BUILD_ID)?).take(id_length)?;
        Ok(Segment { start, end, bias, build_id })
    };
    (0..count).map(segment).collect()
}

fn read_sites<'a>(mut blocks: Cursor, mut stacks: Cursor<'a>, version: u64) -> Result<Vec<Site<'a>>> {
    let stack_count = stacks.u64()?;
    let stacks = (0..stack_count).map(|_| Ok((stacks.u64()?, stacks.list(8)?)));
    let mut stacks: HashMap<u64, &[u8]> = stacks.collect::<Result<_>>()?;
    let schema = Schema::of(RAW_TAGS)?;
    let count = blocks.u64()?;
    let site = |_| {
        // Each stack is taken only once, or a small file could make us walk a long one for each of many blocks.
        let addresses = stacks.remove(&blocks.u64()?).ok_or_else(|| damaged("a call stack is missing"))?;
        let block = schema.block(&mut blocks)?;
        if version >= 4 {
            let histogram_length = blocks.u32()?;
            let _pointer = blocks.u64()?;
            blocks.take(u64::from(histogram_length) * if version == 4 { 8 } else { 2 })?;
        }
        Ok((addresses, block))
    };
    (0..count).map(site).collect()
}
