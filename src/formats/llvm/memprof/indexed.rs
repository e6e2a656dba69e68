//! The MemProf section of what `llvm-profdata merge` writes. All offsets count from the start of the file.
//!
//! | version | frames | a record's call stack |
//! |---|---|---|
//! | 0, 1 | hash table | a list of frame ids |
//! | 2 | hash table | a key of the stack table |
//! | 3, 4 | array | a position in the radix array |

use foldhash::HashMap;

use super::block::Schema;
use super::cursor::{Cursor, damaged, words};
use super::radix::RadixArray;
use super::records::{Frame, Records};
use super::without_memprof;
use crate::model::ErrorKind::Unsupported;
use crate::model::{Builder, Error, Result, StackId};

pub const MAGIC: &[u8] = b"\xfflprofi\x81";
/// In the container's version word.
const HAS_MEMPROF: u64 = 1 << 62;
/// Where the container's header gives the offset of the section.
const SECTION_OFFSET_AT: u64 = 40;
/// Version 0 has no version word. It starts with an offset, which is at least past both headers.
const MIN_OFFSET: u64 = 72;
const FRAME_SIZE: usize = 17;

pub fn read(file: &[u8], builder: &mut Builder) -> Result<Records> {
    if Cursor::at(file, MAGIC.len() as u64)?.u64()? & HAS_MEMPROF == 0 {
        return Err(without_memprof("an indexed"));
    }
    let mut header = Cursor::at(file, Cursor::at(file, SECTION_OFFSET_AT)?.u64()?)?;
    let version = if header.clone().u64()? >= MIN_OFFSET { 0 } else { header.u64()? };
    let mut records = Records::default();
    let Section { record_table, schema, mut stacks } = match version {
        0..=2 => Section::with_tables(file, header, version, &mut records)?,
        3 | 4 => Section::with_arrays(file, header, version)?,
        _ => {
            let what = format!("an indexed MemProf profile of version {version}, and only 0 to 4 are read");
            let advice = "merge the raw profile again with `llvm-profdata merge --memprof-version=4`";
            return Err(Error::new(Unsupported(what.into(), advice.into())));
        }
    };
    builder.fact("Layout", &format!("indexed, version {version}"));
    for_each_entry(file, record_table, KeyLength::Stated, |function, mut record| {
        // The call sites that follow the allocation sites carry no cost.
        for _ in 0..record.u64()? {
            let stack = stacks.read(&mut record, &mut records)?;
            records.add(function, stack, schema.block(&mut record)?)?;
        }
        Ok(())
    })?;
    Ok(records)
}

/// What is needed to read the records.
struct Section<'a> {
    record_table: u64,
    schema: Schema,
    stacks: CallStacks<'a>,
}

impl<'a> Section<'a> {
    fn with_tables(file: &[u8], mut header: Cursor, version: u64, records: &mut Records) -> Result<Self> {
        let [record_table, _frame_payload, frame_table] = header.fields()?;
        let mut frames = HashMap::default();
        for_each_entry(file, frame_table, KeyLength::Stated, |id, data| {
            frames.insert(id, frame(data)?);
            Ok(())
        })?;
        let stacks = if version == 2 {
            let [_stack_payload, stack_table] = header.fields()?;
            let mut stacks = HashMap::default();
            for_each_entry(file, stack_table, KeyLength::Omitted, |id, data| {
                stacks.insert(id, listed_stack(data.0, &frames, records)?);
                Ok(())
            })?;
            CallStacks::Keyed(stacks)
        } else {
            CallStacks::Listed(frames)
        };
        Ok(Section { record_table, schema: Schema::read(&mut header)?, stacks })
    }

    fn with_arrays(file: &'a [u8], mut header: Cursor<'a>, version: u64) -> Result<Self> {
        let [stack_array, record_payload, record_table] = header.fields()?;
        if version == 4 {
            let _data_access = header.u64()?;
            let summary_words = header.u32()?;
            header.take(u64::from(summary_words) * 8)?;
        }
        let schema = Schema::read(&mut header)?;
        let frame_array = (file.len() - header.0.len()) as u64;
        let length = |start, end: u64| end.checked_sub(start).ok_or_else(|| damaged("its arrays overlap"));
        let frames = header.take(length(frame_array, stack_array)?)?.as_chunks().0;
        let array = RadixArray::new(header.take(length(stack_array, record_payload)?)?);
        Ok(Section { record_table, schema, stacks: CallStacks::Radix(frames, array) })
    }
}

/// How a record gives a call stack.
enum CallStacks<'a> {
    Listed(HashMap<u64, Frame>),
    Keyed(HashMap<u64, StackId>),
    Radix(&'a [[u8; FRAME_SIZE]], RadixArray<'a>),
}

impl CallStacks<'_> {
    fn read(&mut self, record: &mut Cursor, records: &mut Records) -> Result<StackId> {
        match self {
            CallStacks::Listed(frames) => listed_stack(record.list(8)?, frames, records),
            CallStacks::Keyed(stacks) => {
                stacks.get(&record.u64()?).copied().ok_or_else(|| damaged("a call stack is missing"))
            }
            CallStacks::Radix(frames, array) => array.stack(record.u32()?, |parent, index| {
                let bytes = frames.get(index as usize).ok_or_else(missing_frame)?;
                Ok(records.push(parent, frame(Cursor(bytes))?))
            }),
        }
    }
}

/// The stack of these frame ids, innermost first.
fn listed_stack(ids: &[u8], frames: &HashMap<u64, Frame>, records: &mut Records) -> Result<StackId> {
    words(ids).try_rfold(StackId::ROOT, |stack, id| {
        Ok(records.push(stack, *frames.get(&id).ok_or_else(missing_frame)?))
    })
}

fn missing_frame() -> Error {
    damaged("a frame is missing")
}

fn frame(mut data: Cursor) -> Result<Frame> {
    let function = data.u64()?;
    let line_offset = data.u32()?;
    let _column = data.u32()?;
    Ok(Frame { function, line_offset, inlined: data.uint(1)? != 0 })
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum KeyLength {
    Stated,
    Omitted,
}

/// Visits the keys and data of one of LLVM's on-disk hash tables.
fn for_each_entry<'a>(
    file: &'a [u8],
    table: u64,
    key_length: KeyLength,
    mut visit: impl FnMut(u64, Cursor<'a>) -> Result<()>,
) -> Result<()> {
    let mut table = Cursor::at(file, table)?;
    let [buckets, stated] = table.fields()?;
    let mut entries = 0;
    let mut unread = file.len();
    for offset in words(table.take(buckets.saturating_mul(8))?).filter(|&offset| offset != 0) {
        // Buckets are written in order. Holding them to that keeps any entry from being counted twice.
        let mut bucket = Cursor::at(file, offset)?;
        if bucket.0.len() > unread {
            return Err(damaged("the buckets of a table overlap"));
        }
        for _ in 0..bucket.uint(2)? {
            let _hash = bucket.u64()?;
            if key_length == KeyLength::Stated && bucket.u64()? != 8 {
                return Err(damaged("a key is not 8 bytes long"));
            }
            let [length, key] = bucket.fields()?;
            visit(key, Cursor(bucket.take(length)?))?;
            entries += 1;
        }
        unread = bucket.0.len();
    }
    if entries == stated { Ok(()) } else { Err(damaged("a table does not have as many entries as it says")) }
}
