//! The nodes of a call tree, as JSON and as a table.

use serde::Deserialize;

use crate::formats::shared::frame_cache::FrameCache;
use crate::formats::shared::json::{Batch, Cursor, Document, Parsed, Text, fields};
use crate::formats::shared::spellings::{Lookups, Spellings};
use crate::model::{FrameInfo, Result};

/// A function in one calling context. Files link nodes by `children`, and traces by `parent`.
#[derive(Debug, Default)]
pub struct Node<'a> {
    pub id: i64,
    pub call_frame: CallFrame<'a>,
    pub parent: Option<i64>,
    pub children: Vec<i64>,
    pub hit_count: Option<i64>,
    pub position_ticks: Option<Vec<PositionTick>>,
}

impl<'a> Node<'a> {
    fn read(&mut self, cursor: &mut Cursor<'a>) -> Parsed<()> {
        let mut id = None;
        let mut has_frame = None;
        let frame = &mut self.call_frame;
        fields!(cursor {
            "id" => id = Some(cursor.whole()?),
            "callFrame" => has_frame = Some(fields!(cursor {
                "functionName" => frame.function_name = cursor.text()?,
                "url" => frame.url = cursor.text()?,
                "lineNumber" => frame.line_number = cursor.whole()?,
            })?),
            "children" => cursor.elements(|child| child.whole().map(|id| self.children.push(id)))?,
            "parent" => self.parent = cursor.whole()?,
            "hitCount" => self.hit_count = cursor.whole()?,
            "positionTicks" => self.position_ticks = cursor.parse()?,
        })?;
        self.id = id.ok_or_else(|| cursor.objection("missing", "id"))?;
        has_frame.ok_or_else(|| cursor.objection("missing", "callFrame"))
    }
}

/// How many of a node's hits were on a line, which is counted from 1.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct PositionTick {
    line: i64,
    ticks: i64,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub struct CallFrame<'a> {
    pub function_name: Text<'a>,
    pub url: Text<'a>,
    /// Where the function starts, counted from 0; -1 if it has no source.
    pub line_number: Option<i64>,
}

/// A node of the older form, which holds its frame and its children in itself.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub struct NestedNode<'a> {
    id: Option<i64>,
    function_name: Text<'a>,
    url: Text<'a>,
    /// Counted from 1.
    line_number: i64,
    call_frame: Option<CallFrame<'a>>,
    hit_count: Option<i64>,
    children: Vec<NestedNode<'a>>,
}

impl NestedNode<'_> {
    /// Nodes that have no id get negative ones.
    pub fn flatten(self) -> Nodes {
        let mut nodes = Nodes::default();
        let mut pending = vec![(self, None)];
        while let Some((nested, parent)) = pending.pop() {
            let NestedNode { id, function_name, url, line_number, call_frame, hit_count, children } = nested;
            let id = id.unwrap_or(-1 - nodes.ids.len() as i64);
            let line_number = line_number.checked_sub(1);
            let call_frame = call_frame.unwrap_or(CallFrame { function_name, url, line_number });
            nodes.push(&Node { id, call_frame, parent, hit_count, ..Node::default() });
            pending.extend(children.into_iter().rev().map(|child| (child, Some(id))));
        }
        nodes
    }
}

/// Nodes in the order of the file, in a fraction of the space of their JSON.
#[derive(Debug, Default)]
pub struct Nodes {
    pub(super) ids: Vec<i64>,
    /// For each node, one of `spellings`, which have a URL for their file.
    pub(super) frames: Vec<u32>,
    pub(super) spellings: Spellings,
    /// The ids of a parent and of its child.
    pub(super) links: Vec<(i64, i64)>,
    /// The id and the hit count of each node that has one.
    pub(super) hits: Vec<(i64, i64)>,
    /// The position of a node, a line, and its ticks on that line.
    pub(super) ticks: Vec<(usize, u32, u32)>,
}

impl<'a> FromIterator<Node<'a>> for Nodes {
    fn from_iter<I: IntoIterator<Item = Node<'a>>>(list: I) -> Self {
        let mut nodes = Nodes::default();
        list.into_iter().for_each(|node| nodes.push(&node));
        nodes
    }
}

impl Nodes {
    /// Reads a long list of them. A frame comes again in each of its contexts, and is kept once.
    pub fn read(document: &mut Document) -> Result<Nodes> {
        let mut all = Nodes::default();
        let mut cache = FrameCache::default();
        let merge = |Piece { nodes, lookups }: &mut Piece| {
            for &frame in &nodes.frames {
                all.frames.push(
                    lookups.resolve(&nodes.spellings, frame, &mut cache, |new| all.spellings.copy(new)),
                );
            }
            lookups.update(&mut cache);
            all.append_rest(nodes);
            Ok(())
        };
        document.scan(|piece: &mut Piece, node| piece.nodes.read_one(node), merge)?;
        Ok(all)
    }

    pub fn read_one(&mut self, cursor: &mut Cursor) -> Parsed<()> {
        let mut node = Node::default();
        node.read(cursor).map(|()| self.push(&node))
    }

    pub fn is_empty(&self) -> bool {
        self.ids.is_empty()
    }

    /// The memory that they take, apart from their spellings.
    fn bytes(&self) -> usize {
        let Nodes { ids, frames, links, hits, ticks, .. } = self;
        ids.bytes() + frames.bytes() + links.bytes() + hits.bytes() + ticks.bytes()
    }

    fn push(&mut self, node: &Node) {
        let CallFrame { function_name, url, line_number } = &node.call_frame;
        let line = line_number.and_then(|line| line.checked_add(1)?.try_into().ok()).unwrap_or(0);
        self.frames.push(self.spellings.push(FrameInfo {
            file: url,
            line,
            ..FrameInfo::named(function_name)
        }));
        self.links.extend(node.parent.map(|parent| (parent, node.id)));
        self.links.extend(node.children.iter().map(|&child| (node.id, child)));
        self.hits.extend(node.hit_count.filter(|&hits| hits != 0).map(|hits| (node.id, hits)));
        for &PositionTick { line, ticks } in node.position_ticks.iter().flatten() {
            self.ticks.push((self.ids.len(), line.try_into().unwrap_or(0), ticks.try_into().unwrap_or(0)));
        }
        self.ids.push(node.id);
    }

    pub fn append(&mut self, mut later: Nodes) {
        self.frames.extend(later.frames.iter().map(|&frame| self.spellings.copy(later.spellings.get(frame))));
        self.append_rest(&mut later);
    }

    /// Empties `later`, whose frames have been taken.
    fn append_rest(&mut self, later: &mut Nodes) {
        let first = self.ids.len();
        self.ticks.extend(later.ticks.drain(..).map(|(at, line, ticks)| (first + at, line, ticks)));
        self.ids.append(&mut later.ids);
        self.links.append(&mut later.links);
        self.hits.append(&mut later.hits);
        later.frames.clear();
        later.spellings.clear();
    }
}

#[derive(Default)]
struct Piece {
    nodes: Nodes,
    lookups: Lookups<u32>,
}

impl Batch for Piece {
    fn finish(&mut self) {
        self.lookups.find(&self.nodes.spellings);
    }

    fn bytes(&self) -> usize {
        self.nodes.bytes() + self.lookups.new_bytes()
    }
}
