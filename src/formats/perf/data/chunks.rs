//! The records of a file, in chunks that any thread can parse.
//!
//! Under `perf record -z` most records are in one zstd stream, which is cut into records of its own. Order does not
//! matter here, so such a file counts as two parts: its plain records, and those in the stream.

use std::fs::File;
use std::io::{self, Cursor, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};

use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};

use super::fields::Fields;
use crate::model::{Budget, Error, Limit, Result};

/// Small enough to stay in a core's cache, and larger than any record.
const CHUNK: usize = 256 << 10;
const RECORD_HEADER: usize = 8;
/// An empty block that ends a zstd frame. perf never ends its own, and until then the decoder keeps its window back.
const LAST_BLOCK: &[u8] = &[1, 0, 0];

/// Copies of a stack that hardly changes shrink a few hundred times.
const EXPANSION: &Limit = &Limit::bytes("its records decompress to more than", 64 << 20).per_byte(5000);

/// The types of records that are read. Those from 64 on are perf's own, and the others the kernel's.
pub mod kind {
    pub const MMAP: u32 = 1;
    pub const LOST: u32 = 2;
    pub const COMM: u32 = 3;
    pub const EXIT: u32 = 4;
    pub const THROTTLE: u32 = 5;
    pub const UNTHROTTLE: u32 = 6;
    pub const FORK: u32 = 7;
    pub const SAMPLE: u32 = 9;
    pub const MMAP2: u32 = 10;
    pub const LOST_SAMPLES: u32 = 13;
    pub const SWITCH: u32 = 14;
    pub const SWITCH_CPU_WIDE: u32 = 15;
    pub const KSYMBOL: u32 = 17;
    pub const ATTR: u32 = 64;
    pub const TRACING_DATA: u32 = 66;
    pub const BUILD_ID: u32 = 67;
    pub const FINISHED_ROUND: u32 = 68;
    pub const AUXTRACE_INFO: u32 = 70;
    pub const EVENT_UPDATE: u32 = 78;
    pub const FEATURE: u32 = 80;
    pub const COMPRESSED: u32 = 81;
    pub const COMPRESSED2: u32 = 83;
    /// No record has a type from here on, so this is where damage shows.
    pub const END: u32 = 256;
}

#[derive(Clone, Copy, Debug)]
pub struct Record<'a> {
    pub kind: u32,
    pub misc: u16,
    pub body: &'a [u8],
}

impl<'a> Record<'a> {
    /// Takes a record off the front of `bytes`, if a whole and plausible one is there.
    #[inline]
    pub fn take(bytes: &mut &'a [u8]) -> Option<Record<'a>> {
        let mut fields = Fields(bytes);
        let (kind, misc, size) = (fields.u32()?, fields.u16()?, fields.u16()?);
        let body =
            fields.bytes(u64::from(size).checked_sub(RECORD_HEADER as u64)?).filter(|_| kind < kind::END)?;
        *bytes = fields.0;
        Some(Record { kind, misc, body })
    }

    /// Its piece of the zstd stream.
    pub fn compressed(&self) -> Option<&'a [u8]> {
        let mut fields = Fields(self.body);
        match self.kind {
            kind::COMPRESSED => Some(self.body),
            kind::COMPRESSED2 => fields.u64().and_then(|length| fields.bytes(length)),
            _ => None,
        }
    }
}

/// Some records of a recording.
#[derive(Clone, Debug)]
pub struct Part {
    path: PathBuf,
    range: Range<u64>,
    /// The part is what the compressed records in the range hold.
    pub is_compressed: bool,
}

impl Part {
    pub fn new(path: &Path, range: Range<u64>) -> Part {
        Part { path: path.into(), range, is_compressed: false }
    }

    /// The part that the compressed records of this one hold.
    pub fn decompressed(&self) -> Part {
        Part { is_compressed: true, ..self.clone() }
    }

    /// The bytes that it takes in its file.
    pub fn size(&self) -> u64 {
        self.range.end - self.range.start
    }

    pub fn chunks(&self) -> Result<Chunks> {
        let mut file = File::open(&self.path).map_err(Error::cannot_read)?;
        file.seek(SeekFrom::Start(self.range.start)).map_err(Error::cannot_read)?;
        let budget = || Budget::new(EXPANSION, self.size() as usize);
        let plain = Chunks::new(Box::new(file.take(self.size())), budget());
        Ok(if self.is_compressed { Chunks::new(Box::new(Decompressed::new(plain)), budget()) } else { plain })
    }
}

/// Whole records.
#[derive(Debug, Default)]
pub struct Chunk {
    /// The buffer is used again for the next chunk, and stays at its full size so that it is cleared only once.
    buffer: Vec<u8>,
    length: usize,
    /// Where it starts in its part.
    position: u64,
}

impl Chunk {
    /// Each record, with its position in the part.
    pub fn records(&self) -> impl Iterator<Item = (u64, Record<'_>)> {
        let mut rest = &self.buffer[..self.length];
        std::iter::from_fn(move || {
            Some((self.position + (self.length - rest.len()) as u64, Record::take(&mut rest)?))
        })
    }

    pub fn size(&self) -> u64 {
        self.length as u64
    }
}

pub struct Chunks {
    reader: Box<dyn Read + Send>,
    /// What was read beyond the last chunk.
    carried: Vec<u8>,
    position: u64,
    budget: Budget,
    /// Something that is no record has ended the part early.
    pub is_damaged: bool,
}

impl Chunks {
    fn new(reader: Box<dyn Read + Send>, budget: Budget) -> Chunks {
        Chunks { reader, carried: Vec::new(), position: 0, budget, is_damaged: false }
    }

    /// Fills `chunk` with the next records. Returns whether there were any.
    pub fn next(&mut self, chunk: &mut Chunk) -> Result<bool> {
        let filled = self.fill(&mut chunk.buffer)?;
        let mut rest = &chunk.buffer[..filled];
        let mut appendix = 0;
        while appendix == 0
            && let Some(record) = Record::take(&mut rest)
        {
            // In a pipe, the formats of the tracepoints follow this record without being a part of it.
            if record.kind == kind::TRACING_DATA {
                appendix = Fields(record.body).u32().unwrap_or(0) as usize;
            }
        }
        chunk.length = filled - rest.len();
        chunk.position = self.position;
        self.position += chunk.size();
        self.budget.spend(filled)?;
        self.is_damaged |= chunk.length == 0 && filled > 0;
        self.carried = rest.get(appendix..).unwrap_or_default().to_vec();
        let unread = appendix.saturating_sub(rest.len()) as u64;
        io::copy(&mut self.reader.by_ref().take(unread), &mut io::sink()).map_err(Error::cannot_read)?;
        Ok(chunk.length > 0)
    }

    fn fill(&mut self, buffer: &mut Vec<u8>) -> Result<usize> {
        buffer.resize(CHUNK, 0);
        let mut filled = self.carried.len();
        buffer[..filled].copy_from_slice(&self.carried);
        while filled < CHUNK {
            match self.reader.read(&mut buffer[filled..]) {
                Ok(0) => break,
                Ok(read) => filled += read,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) if error.kind() == io::ErrorKind::InvalidData => self.is_damaged = true,
                Err(error) => return Err(Error::cannot_read(error)),
            }
        }
        Ok(filled)
    }
}

/// The pieces of the zstd stream, joined.
struct Stream {
    records: Chunks,
    chunk: Chunk,
    pieces: Cursor<Vec<u8>>,
}

impl Stream {
    fn has_more(&mut self) -> io::Result<bool> {
        while self.pieces.position() == self.pieces.get_ref().len() as u64 {
            if !self.records.next(&mut self.chunk).map_err(io::Error::other)? {
                return Ok(false);
            }
            let pieces: Vec<&[u8]> =
                self.chunk.records().filter_map(|(_, record)| record.compressed()).collect();
            self.pieces = Cursor::new(pieces.concat());
        }
        Ok(true)
    }
}

impl Read for Stream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.has_more()?;
        self.pieces.read(buffer)
    }
}

/// What the stream holds. Damage is reported once, as invalid data, and what came before it can still be read.
struct Decompressed {
    stream: Stream,
    frame: FrameDecoder,
    has_ended: bool,
}

impl Decompressed {
    fn new(records: Chunks) -> Decompressed {
        let stream = Stream { records, chunk: Chunk::default(), pieces: Cursor::default() };
        Decompressed { stream, frame: FrameDecoder::new(), has_ended: false }
    }
}

impl Read for Decompressed {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.frame.can_collect() == 0 && !self.has_ended {
            let has_more = self.stream.has_more()?;
            let decoded = match self.frame.is_finished() {
                _ if !has_more => Ok(()),
                true => self.frame.reset(&mut self.stream),
                false => {
                    self.frame.decode_blocks(&mut self.stream, BlockDecodingStrategy::UptoBlocks(1)).map(drop)
                }
            };
            self.has_ended = !has_more || decoded.is_err();
            if self.has_ended && !self.frame.is_finished() {
                let _ = self.frame.decode_blocks(LAST_BLOCK, BlockDecodingStrategy::All);
            }
            decoded.map_err(|error| io::Error::new(io::ErrorKind::InvalidData, error))?;
        }
        self.frame.read(buffer)
    }
}
