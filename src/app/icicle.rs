//! Where each frame of an icicle goes, and how the cursor moves among them.

use super::Action;
use super::tree_view::{hot_end, step};
use crate::analysis::{NodeId, Tree};

/// In a stack deeper than this, only the frames below the cursor's own ancestors are laid out.
const MAX_LEVELS_ABOVE: usize = 256;

#[derive(Debug, Default)]
pub struct Icicle {
    /// The first frames are at the bottom.
    pub is_flame: bool,
    /// How many levels have scrolled out of sight.
    pub scroll: usize,
}

/// A frame on the screen.
#[derive(Clone, Copy, Debug)]
pub struct Block {
    pub node: NodeId,
    /// Counted from the first frames on the screen.
    pub level: usize,
    pub x: usize,
    pub width: usize,
    /// It is narrower than a cell, which it shares with others.
    pub is_sliver: bool,
}

/// The depth of the first level of a tree that is zoomed to `root`.
fn first_depth(tree: &Tree, root: NodeId) -> usize {
    tree.node(root).depth.max(1)
}

impl Icicle {
    /// Where an action takes the cursor: only ever to a parent, a child or a sibling.
    pub fn target(
        &self,
        tree: &Tree,
        root: NodeId,
        cursor: NodeId,
        action: Action,
        page: usize,
    ) -> Option<NodeId> {
        let steps = match action {
            Action::Left | Action::Right => {
                return tree
                    .sibling(cursor, if action == Action::Left { -1 } else { 1 })
                    .filter(|_| cursor != root);
            }
            Action::HotPath => return Some(hot_end(tree, cursor)),
            Action::First | Action::Last => step(action, page)?,
            _ => step(action, page)? * if self.is_flame { -1 } else { 1 },
        };
        let next = |&node: &NodeId| match steps < 0 {
            true => Some(tree.parent(node)).filter(|&parent| node != root && parent != NodeId::ROOT),
            false => tree.children(node).next(),
        };
        std::iter::successors(Some(cursor), next).take(steps.unsigned_abs().saturating_add(1)).last()
    }

    /// Scrolls, by half a screen at a time, to keep the cursor and its children in sight.
    pub fn settle(&mut self, tree: &Tree, root: NodeId, cursor: NodeId, rows: usize) {
        let level = tree.node(cursor).depth.saturating_sub(first_depth(tree, root));
        let wanted = level + usize::from(rows > 2 && tree.children(cursor).len() > 0);
        if level < self.scroll || wanted >= self.scroll + rows {
            self.scroll = if wanted < rows { 0 } else { level.saturating_sub(rows / 2) };
        }
    }

    /// The frames on a screen of `columns` by `rows`; later ones cover earlier ones. The work follows the number of
    /// cells: a node's children are found by the cell that they cover, however many lie between.
    pub fn blocks(
        &self,
        tree: &Tree,
        root: NodeId,
        cursor: NodeId,
        columns: usize,
        rows: usize,
    ) -> Vec<Block> {
        let scale = columns as f64 / tree.node(root).width.max(f64::MIN_POSITIVE);
        let edge = |offset: f64| ((offset * scale).round() as usize).min(columns);
        let first = first_depth(tree, root) + self.scroll;
        let level_of = |depth: usize| depth.checked_sub(first).filter(|&level| level < rows);

        let mut path: Vec<NodeId> = tree.ancestry(cursor).take_while(|&node| node != root).collect();
        path.push(root);
        let starts = path.iter().rev().scan(0.0, |start, &node| {
            *start += if node == root { 0.0 } else { tree.node(node).offset };
            Some((node, *start))
        });
        let path: Vec<(NodeId, f64)> =
            starts.skip(self.scroll.saturating_sub(MAX_LEVELS_ABOVE).min(path.len() - 1)).collect();

        let (mut blocks, mut pending) = (Vec::new(), vec![(path[0].0, path[0].1, columns)]);
        while let Some((id, start, limit)) = pending.pop() {
            let node = tree.node(id);
            let (x, end, is_sliver) =
                (edge(start), edge(start + node.width).min(limit), node.width * scale < 1.0);
            blocks.extend(level_of(node.depth).map(|level| Block {
                node: id,
                level,
                x,
                width: end.saturating_sub(x),
                is_sliver,
            }));
            let mut cell = if is_sliver || node.depth + 1 >= first + rows { end } else { x };
            while cell < end {
                let Some(child) = tree.child_at(id, (cell as f64 + 0.5) / scale - start) else { break };
                let found = tree.node(child);
                pending.push((child, start + found.offset, end));
                cell = edge(start + found.offset + found.width).max(cell + 1);
            }
        }
        // The way to the cursor is drawn however narrow it is.
        for &(id, start) in &path {
            let node = tree.node(id);
            let level = level_of(node.depth).filter(|_| node.width * scale < 1.0);
            let x = ((start * scale) as usize).min(columns.saturating_sub(1));
            blocks.extend(level.map(|level| Block { node: id, level, x, width: 1, is_sliver: true }));
        }
        blocks
    }
}
