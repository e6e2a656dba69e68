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

use self::reader::Reader;
use super::Options;
use crate::formats::shared::frame_cache::{FrameCache, Token};
use crate::formats::shared::is_comment;
use crate::formats::shared::valgrind::label::{self, Label};
use crate::input::{Chunk, Input, Scanner, lines};
use crate::model::{Builder, Result};
use crate::text::decimal;
use crate::text::escape::decode;

/// Cachegrind's files start the same way, but have no time unit.
pub fn detect(head: &[u8]) -> bool {
    let mut lines = lines(head).filter(|line| !is_comment(line));
    lines.next().is_some_and(|first| first.starts_with(b"desc:") || first.starts_with(b"cmd:"))
        && lines.any(|line| line.starts_with(b"time_unit:"))
}

pub fn parse(input: &mut Input, _: &Options, builder: &mut Builder) -> Result<()> {
    let mut reader = Reader::new(builder);
    input.scan::<Lines>(&mut reader)?;
    reader.finish()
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
    fn number(text: &[u8], end: u8) -> Option<(i64, &[u8])> {
        let (digits, rest) = text.split_at_checked(text.iter().position(|&byte| byte == end)?)?;
        Some((decimal::whole(digits)?, rest.get(1..)?))
    }
    let depth = indentation(line);
    let (children, rest) = number(line.get(depth..)?.strip_prefix(b"n")?, b':')?;
    let (bytes, label) = number(rest.strip_prefix(b" ")?, b' ')?;
    Some((Node { depth, children, bytes }, label))
}

/// Whether a row ends before its label does.
fn is_cut(line: &[u8]) -> bool {
    node(line).is_some_and(|(_, label)| label::length(&decode(label)).is_none())
}

fn indentation(line: &[u8]) -> usize {
    let blocks = line.as_chunks::<8>().0.iter().take_while(|&block| block == b"        ").count() * 8;
    blocks + line.iter().skip(blocks).take_while(|&&byte| byte == b' ').count()
}

/// Splits the rows below the roots, which are nearly all of a file, and hashes their labels.
#[derive(Debug, Default)]
struct Lines {
    labels: FrameCache<Option<Label>>,
    lines: Vec<Line>,
    /// The label of each row among `lines`.
    tokens: Vec<Token>,
}

#[derive(Debug)]
struct Line {
    number: u64,
    length: usize,
    /// What it holds, if it is a row below a root.
    row: Option<Node>,
}

impl Scanner for Lines {
    type Target<'a> = Reader<'a>;

    fn scan(&mut self, chunk: &Chunk) {
        let mut labels = Vec::new();
        self.lines.extend(chunk.lines().map(|(number, line)| {
            let row = node(line).filter(|(node, _)| node.depth > 0);
            labels.extend(row.map(|(_, label)| label));
            Line { number, length: line.len(), row: row.map(|(node, _)| node) }
        }));
        self.labels.tokens(&labels, &mut self.tokens);
    }

    fn merge(&mut self, chunk: &Chunk, reader: &mut Reader) -> Result<()> {
        let (mut rest, mut tokens) = (chunk.bytes(), self.tokens.drain(..));
        for Line { number, length, row } in self.lines.drain(..) {
            let (line, after) = rest.split_at(length);
            rest = after.get(1..).unwrap_or_default();
            match row.and_then(|node| Some((node, tokens.next()?))).filter(|_| reader.is_in_snapshots()) {
                Some((node, token)) => {
                    let label =
                        self.labels.resolve(token, |raw| Label::parse(reader.builder(), &decode(raw)));
                    if after.is_empty() && is_cut(line) {
                        reader.builder().warn(number, "the file is cut off in the middle of a name");
                    }
                    reader.row(number, node, label);
                }
                None => reader.line(number, line)?,
            }
        }
        reader.builder().check()
    }
}
