//! Valgrind massif's `massif.out`, and the `.ms` files of `--xtree-memory`.
//!
//! A header is followed by snapshots, some of which have a tree. A tree is bottom-up: below its root stand the
//! functions that allocated, and below each its callers.
//!
//! ```text
//! snapshot=1
//! time=900
//! ...
//! heap_tree=peak
//! n1: 5000 (heap allocation functions) malloc/new/new[], --alloc-fns, etc.
//!  n1: 5000 0x401136: load (demo.c:4)
//!   n0: 5000 0x4011A2: main (demo.c:20)
//! ```

mod reader;
#[cfg(test)]
mod tests;

use memchr::memmem;

use self::reader::{Part, Reader};
use crate::formats::shared::frame_cache::{AddressCache, Found};
use crate::formats::shared::is_comment;
use crate::formats::valgrind::label::{self, Label};
use crate::formats::valgrind::unnamed;
use crate::formats::{Confidence, Format, Options, Parser};
use crate::input::{Chunk, Cleanup, Input, Scanner, lines};
use crate::model::WarningKind::CutOff;
use crate::model::{Builder, Result};
use crate::text::decimal;
use crate::text::escape::decode;

pub const FORMAT: Format = Format {
    name: "massif",
    producer: "Valgrind",
    cleanups: &[
        Cleanup::CarriageReturns,
        Cleanup::Quotation,
        Cleanup::Remarks,
        Cleanup::Bold,
        Cleanup::Indentation,
    ],
    detect: |head| {
        Confidence::Signature.when(detect(head.bytes)).max(Confidence::Records.when(has_snapshot(head.bytes)))
    },
    parse: Parser::Streamed(parse),
};

/// Cachegrind's files start the same way, but have no time unit.
fn detect(head: &[u8]) -> bool {
    let mut lines = lines(head).filter(|line| !is_comment(line));
    lines.next().is_some_and(|first| first.starts_with(b"desc:") || first.starts_with(b"cmd:"))
        && lines.any(|line| line.starts_with(b"time_unit:"))
}

/// Finds a file below other text, or a part of one.
fn has_snapshot(head: &[u8]) -> bool {
    ["\nmem_heap_B=", "\nheap_tree="].iter().all(|field| memmem::find(head, field.as_bytes()).is_some())
}

fn parse(input: &mut Input, options: &Options, builder: &mut Builder) -> Result<()> {
    let mut target = (Reader::default(), AddressCache::default(), builder);
    input.scan::<Lines>(&mut target)?;
    let (reader, _, builder) = target;
    reader.finish(builder)?;
    unnamed::symbolize(input, options, builder)
}

/// The numbers of a line of a tree.
#[derive(Clone, Copy, Debug)]
struct Node {
    depth: usize,
    children: i64,
    bytes: i64,
}

/// Splits `nCHILDREN: BYTES LABEL`, which is indented by its depth.
fn node(line: &[u8]) -> Option<(Node, &[u8])> {
    #[inline(always)]
    fn number(text: &[u8], end: u8) -> Option<(i64, &[u8])> {
        let (value, rest) = decimal::leading(text)?;
        Some((value, rest.strip_prefix(&[end])?))
    }
    let depth = indentation(line);
    let (children, rest) = number(line.get(depth..)?.strip_prefix(b"n")?, b':')?;
    let (bytes, label) = number(rest.strip_prefix(b" ")?, b' ')?;
    Some((Node { depth, children, bytes }, label))
}

/// The number of leading spaces, counted 16 at a time because deep rows have hundreds.
fn indentation(line: &[u8]) -> usize {
    let (blocks, rest) = line.as_chunks::<16>();
    let mut unlike_spaces =
        blocks.iter().map(|&block| u128::from_le_bytes(block) ^ u128::from_le_bytes([b' '; 16])).enumerate();
    match unlike_spaces.find(|&(_, bits)| bits != 0) {
        Some((at, bits)) => 16 * at + bits.trailing_zeros() as usize / 8,
        None => 16 * blocks.len() + rest.iter().take_while(|&&byte| byte == b' ').count(),
    }
}

/// Splits the rows below the roots, which are nearly all of a file, and looks their labels up.
#[derive(Debug, Default)]
struct Lines {
    /// `None` stands for a label that cannot be read.
    cache: AddressCache<Option<Label>>,
    lines: Vec<Line>,
    /// The label of each row among `lines`.
    labels: Vec<Found<Option<Label>>>,
}

#[derive(Debug)]
struct Line {
    number: u64,
    length: usize,
    /// What it holds, if it is a row below a root.
    row: Option<Node>,
}

impl Scanner for Lines {
    type Target<'a> = (Reader, AddressCache<Option<Label>>, &'a mut Builder);

    fn scan(&mut self, chunk: &Chunk) {
        let mut labels = Vec::with_capacity(self.labels.capacity());
        self.lines.extend(chunk.lines().map(|(number, line)| {
            let row = node(line).filter(|(node, _)| node.depth > 0);
            labels.extend(row.map(|(_, label)| label));
            Line { number, length: line.len(), row: row.map(|(node, _)| node) }
        }));
        self.cache.find(chunk.bytes(), &labels, &mut self.labels);
    }

    fn merge(&mut self, chunk: &Chunk, (reader, cache, builder): &mut Self::Target<'_>) -> Result<()> {
        let mut rest = chunk.bytes();
        let mut labels = self.labels.drain(..);
        for Line { number, length, row } in self.lines.drain(..) {
            let (line, after) = rest.split_at(length);
            rest = after.get(1..).unwrap_or_default();
            match row.and_then(|row| Some((row, labels.next()?))).filter(|_| reader.part == Part::Snapshots) {
                Some((node, found)) => {
                    let parse = |text: &[u8]| Label::parse(builder, &decode(text));
                    let label = cache.resolve(chunk.bytes(), found, parse);
                    let is_cut = |(_, text)| label::length(&decode(text)).is_none();
                    if after.is_empty() && self::node(line).is_some_and(is_cut) {
                        builder.warn(number, CutOff("the file is cut off in the middle of a name".into()));
                    }
                    reader.row(number, node, label, builder);
                }
                None => reader.line(number, line, builder)?,
            }
        }
        cache.share_with(&mut self.cache);
        builder.check_beside(cache.entries())
    }
}
