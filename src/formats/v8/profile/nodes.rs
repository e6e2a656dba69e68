//! Call trees whose nodes name each other by id.

use std::borrow::Cow;

use foldhash::HashMap;
use percent_encoding::percent_decode_str;
use serde::Deserialize;

use crate::formats::shared::json::Text;
use crate::model::WarningKind::Damaged;
use crate::model::{Builder, Error, ErrorKind, FrameInfo, LabelsId, Result, SampleId, StackId};
use crate::text::escape::decode;

/// A function in one calling context. Files link nodes by `children`, and traces by `parent`.
#[derive(Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub struct Node<'a> {
    pub id: i64,
    pub call_frame: CallFrame<'a>,
    pub parent: Option<i64>,
    pub children: Option<Vec<i64>>,
    pub hit_count: Option<i64>,
    pub position_ticks: Option<Vec<PositionTick>>,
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

impl<'a> NestedNode<'a> {
    /// The tree as a list. Nodes that have no id get negative ones.
    pub fn flatten(self) -> Vec<Node<'a>> {
        let mut nodes = Vec::new();
        let mut pending = vec![(self, None)];
        while let Some((nested, parent)) = pending.pop() {
            let NestedNode { id, function_name, url, line_number, call_frame, hit_count, children } = nested;
            let id = id.unwrap_or(-1 - nodes.len() as i64);
            let line_number = line_number.checked_sub(1);
            let call_frame = call_frame.unwrap_or(CallFrame { function_name, url, line_number });
            nodes.push(Node { id, call_frame, parent, hit_count, ..Node::default() });
            pending.extend(children.into_iter().rev().map(|child| (child, Some(id))));
        }
        nodes
    }
}

/// The stack of each node, by id.
#[derive(Debug)]
pub struct Tree(HashMap<i64, StackId>);

impl Tree {
    /// Adds the nodes, which may come in any order. V8's `(root)` is the empty stack.
    pub fn build(nodes: &[Node], builder: &mut Builder) -> Result<Tree> {
        let parents = parents(nodes, builder);
        let mut stacks: Vec<Option<StackId>> = vec![None; nodes.len()];
        let mut path = Vec::new();
        for start in 0..nodes.len() {
            let unbuilt = std::iter::successors(Some(start), |&at| parents[at]);
            path.extend(unbuilt.take_while(|&at| stacks[at].is_none()).take(nodes.len() + 1));
            if path.len() > nodes.len() {
                let message = "its nodes form a cycle, not a call tree; the file is damaged";
                return Err(Error::new(ErrorKind::Damaged(message.into())));
            }
            for at in path.drain(..).rev() {
                let frame = &nodes[at].call_frame;
                stacks[at] = Some(match parents[at].and_then(|parent| stacks[parent]) {
                    None if &*frame.function_name == "(root)" => StackId::ROOT,
                    caller => frame.push(caller.unwrap_or(StackId::ROOT), builder),
                });
            }
        }
        for (node, stack) in nodes.iter().zip(&stacks) {
            for &PositionTick { line, ticks } in node.position_ticks.iter().flatten() {
                let [line, ticks] = [line, ticks].map(|number| number.try_into().unwrap_or(0));
                builder.tick(stack.unwrap_or(StackId::ROOT), line, ticks);
            }
        }
        // In reverse, so that the first of two nodes with one id stands.
        Ok(Tree(nodes.iter().zip(stacks).rev().filter_map(|(node, stack)| Some((node.id, stack?))).collect()))
    }

    /// The row for a sample that names the node with this id.
    pub fn sample(&self, id: i64, thread: LabelsId, time: Option<i64>, builder: &mut Builder) -> SampleId {
        let stack = self.0.get(&id).copied().unwrap_or_else(|| {
            let message = "a sample names a node that is not in the file; it counts in the total only";
            builder.warn(None, Damaged(message.into()));
            StackId::ROOT
        });
        builder.sample(stack, thread, time)
    }
}

/// The position of each node's parent.
fn parents(nodes: &[Node], builder: &mut Builder) -> Vec<Option<usize>> {
    let positions: HashMap<i64, usize> = nodes.iter().enumerate().rev().map(|(at, n)| (n.id, at)).collect();
    if positions.len() < nodes.len() {
        builder.warn(None, Damaged("several nodes have the same id; the first was used".into()));
    }
    let mut parents = vec![None; nodes.len()];
    for node in nodes {
        let down = node.children.iter().flatten().map(|&child| (node.id, child));
        for (parent, child) in node.parent.map(|parent| (parent, node.id)).into_iter().chain(down) {
            let Some((&parent, &child)) = positions.get(&parent).zip(positions.get(&child)) else {
                let message = "a node's parent or child is not in the file, so stacks may lack frames";
                builder.warn(None, Damaged(message.into()));
                continue;
            };
            if *parents[child].get_or_insert(parent) != parent {
                builder.warn(None, Damaged("a node has several parents; the first was used".into()));
            }
        }
    }
    parents
}

impl CallFrame<'_> {
    fn push(&self, caller: StackId, builder: &mut Builder) -> StackId {
        let line = self.line_number.and_then(|line| line.checked_add(1)?.try_into().ok()).unwrap_or(0);
        let file = &path_of(&self.url);
        let frame = builder.frame(FrameInfo { file, line, ..FrameInfo::named(&self.function_name) });
        builder.push(caller, frame)
    }
}

/// The path in a `file:` URL, so that its source can be shown. Other URLs stay as they are.
fn path_of(url: &str) -> Cow<'_, str> {
    let Some(path) = url.strip_prefix("file://") else { return url.into() };
    decode(&Cow::from(percent_decode_str(path))).into_owned().into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn file_urls_become_paths() {
        assert_eq!(path_of("file:///srv/my%20app/gr%C3%B6%C3%9Fe%.js"), "/srv/my app/größe%.js");
        assert_eq!(path_of("https://example.com/a%20b.js"), "https://example.com/a%20b.js");
    }
}
