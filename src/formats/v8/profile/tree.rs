//! From nodes that name each other by id to stacks.

use std::borrow::Cow;

use percent_encoding::percent_decode_str;

use super::nodes::Nodes;
use crate::formats::shared::by_id::ById;
use crate::model::WarningKind::Damaged;
use crate::model::{Builder, Error, ErrorKind, FrameId, FrameInfo, LabelsId, Result, SampleId, StackId};
use crate::text::escape::decode;

/// No position, and no stack.
const NONE: u32 = u32::MAX;

/// The stack of each node, by id.
#[derive(Debug)]
pub struct Tree(ById<u32>);

impl Tree {
    /// Adds the nodes, which may come in any order. V8's `(root)` is the empty stack.
    pub fn build(nodes: &Nodes, builder: &mut Builder) -> Result<Tree> {
        let count = nodes.ids.len();
        builder.check_beside(count)?;
        let mut by_id = positions(nodes, builder);
        let parents = parents(nodes, &by_id, builder);
        let parent = |at: usize| (parents[at] != NONE).then_some(parents[at] as usize);
        let mut frames: Vec<Option<FrameId>> = vec![None; nodes.spellings.count()];
        let mut stacks = vec![NONE; count];
        let mut path = Vec::new();
        for start in 0..count {
            let unbuilt = std::iter::successors(Some(start), |&at| parent(at));
            path.extend(unbuilt.take_while(|&at| stacks[at] == NONE).take(count + 1));
            if path.len() > count {
                let message = "its nodes form a cycle, not a call tree; the file is damaged";
                return Err(Error::new(ErrorKind::Damaged(message.into())));
            }
            while let Some(at) = path.pop() {
                let spelling = || nodes.spellings.get(nodes.frames[at]);
                let stack = match parent(at).map(|parent| StackId::at(stacks[parent] as usize)) {
                    None if spelling().with_info(|info| info.name == "(root)") => StackId::ROOT,
                    caller => {
                        let add =
                            |info: FrameInfo| builder.frame(FrameInfo { file: &path_of(info.file), ..info });
                        let frame = *frames[nodes.frames[at] as usize]
                            .get_or_insert_with(|| spelling().with_info(add));
                        builder.push(caller.unwrap_or(StackId::ROOT), frame)
                    }
                };
                stacks[at] = stack.index() as u32;
            }
        }
        for &(at, line, ticks) in &nodes.ticks {
            builder.tick(StackId::at(stacks[at] as usize), line, ticks);
        }
        by_id.values_mut().for_each(|at| *at = stacks[*at as usize]);
        Ok(Tree(by_id))
    }

    /// The stack of a sample that names the node with this id.
    #[inline]
    pub fn stack(&self, id: i64, builder: &mut Builder) -> StackId {
        let Some(&stack) = self.0.get(id.cast_unsigned()) else {
            let message = "a sample names a node that is not in the file; it counts in the total only";
            builder.warn(None, Damaged(message.into()));
            return StackId::ROOT;
        };
        StackId::at(stack as usize)
    }

    /// The row for such a sample.
    pub fn sample(&self, id: i64, thread: LabelsId, time: Option<i64>, builder: &mut Builder) -> SampleId {
        let stack = self.stack(id, builder);
        builder.sample(stack, thread, time)
    }
}

/// The position of the first node that has each id.
fn positions(nodes: &Nodes, builder: &mut Builder) -> ById<u32> {
    let mut positions = ById::expecting(nodes.ids.len());
    let mut has_repeats = false;
    for (at, &id) in nodes.ids.iter().enumerate().rev() {
        has_repeats |= positions.insert(id.cast_unsigned(), at as u32).is_some();
    }
    if has_repeats {
        builder.warn(None, Damaged("several nodes have the same id; the first was used".into()));
    }
    positions
}

/// The position of each node's parent.
fn parents(nodes: &Nodes, positions: &ById<u32>, builder: &mut Builder) -> Vec<u32> {
    let mut parents = vec![NONE; nodes.ids.len()];
    for &(parent, child) in &nodes.links {
        let [Some(&parent), Some(&child)] = [parent, child].map(|id| positions.get(id.cast_unsigned()))
        else {
            let message = "a node's parent or child is not in the file, so stacks may lack frames";
            builder.warn(None, Damaged(message.into()));
            continue;
        };
        let known = &mut parents[child as usize];
        if *known == NONE {
            *known = parent;
        } else if *known != parent {
            builder.warn(None, Damaged("a node has several parents; the first was used".into()));
        }
    }
    parents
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
