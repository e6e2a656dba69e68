//! The Icicle view: where each frame goes, and how the tree's cursor moves among them.

use ratatui::layout::Rect;

use super::{Context, View, ViewKind, enter_if};
use crate::analysis::{Answer, NodeId, Tree};
use crate::app::{Action, Click, Command, Commands, Hint, Order, Work};

/// In a stack deeper than this, only the frames below the cursor's own ancestors are laid out.
const MAX_LEVELS_ABOVE: usize = 256;

#[derive(Debug, Default)]
pub struct IcicleView {
    is_flame: bool,
    scroll: usize,
}

/// A frame on the screen.
#[derive(Clone, Copy, Debug)]
pub struct Block {
    pub node: NodeId,
    pub row: usize,
    pub x: usize,
    pub width: usize,
    /// It is narrower than a cell, which it shares with others.
    pub is_sliver: bool,
}

/// The depth of the first level of a tree that is zoomed to `root`.
fn first_depth(tree: &Tree, root: NodeId) -> usize {
    tree.node(root).depth.max(1)
}

impl View for IcicleView {
    fn act(&mut self, action: Action, context: &Context) -> Commands {
        match action {
            Action::Zoom => Order::ActInTree(action).into(),
            _ => self.target(action, context).map(|node| Order::Select(node).into()).unwrap_or_default(),
        }
    }

    fn click(&mut self, click: Click, context: &Context) -> Commands {
        let Some((column, row)) = click.within(context.layout.rows) else { return Commands::new() };
        let blocks = self.blocks(&context.answer.tree, context.zoom, context.cursor, context.layout.rows);
        let is_hit = |block: &&Block| block.row == row && (block.x..block.x + block.width).contains(&column);
        let select = blocks.iter().rfind(is_hit).map(|block| Command::Explore(Order::Select(block.node)));
        let enter = enter_if(select.is_some(), click);
        select.into_iter().chain(enter).collect()
    }

    /// Scrolls, by up to half a screen at a time, to keep the cursor and its children in sight.
    fn settle(&mut self, context @ &Context { cursor, zoom, .. }: &Context) -> Option<Work> {
        let tree = &context.answer.tree;
        let rows = context.page();
        let level = tree.node(cursor).depth.saturating_sub(first_depth(tree, zoom));
        let wanted = level + usize::from(rows > 2 && tree.children(cursor).len() > 0);
        if level < self.scroll || wanted >= self.scroll + rows {
            let below =
                std::iter::successors(Some(cursor), |&id| tree.children(id).next()).take(rows.div_ceil(2));
            self.scroll = if wanted < rows { 0 } else { (level + below.count()).saturating_sub(rows) };
        }
        None
    }

    fn hints(&self, _: &Answer) -> Vec<Hint> {
        use Action::*;
        vec![
            (&[Zoom], "zoom"),
            (&[HotPath], "hot path"),
            (&[Search], "search"),
            (&[Flame], "flame"),
            (&[Legend], "colours"),
            (&[Invert], "invert"),
            (&[Left, Right], "sibling"),
            (&[Up, Down], "parent, child"),
        ]
    }
}

impl IcicleView {
    /// Whether the first frames are at the bottom, and how many levels have scrolled out of sight.
    pub fn orientation(&self) -> (bool, usize) {
        (self.is_flame, self.scroll)
    }

    /// Turns the icicle over. From another view, shows it as a flame graph.
    pub(super) fn turn(&mut self, is_shown: bool) -> Commands {
        self.is_flame = !(self.is_flame && is_shown);
        Order::Show(ViewKind::Icicle).into()
    }

    /// Where an action takes the cursor: only ever to a parent, a child or a sibling.
    fn target(&self, action: Action, context: &Context) -> Option<NodeId> {
        let &Context { answer: Answer { tree, .. }, cursor, zoom: root, .. } = context;
        let steps = match action {
            Action::Left => return tree.sibling(cursor, -1).filter(|_| cursor != root),
            Action::Right => return tree.sibling(cursor, 1).filter(|_| cursor != root),
            Action::HotPath => return Some(tree.hot_end(cursor)),
            Action::First | Action::Last => action.step(context.page())?,
            _ => action.step(context.page())? * if self.is_flame { -1 } else { 1 },
        };
        let next = |&node: &NodeId| match steps < 0 {
            true => Some(tree.parent(node)).filter(|&parent| node != root && parent != NodeId::ROOT),
            false => tree.children(node).next(),
        };
        std::iter::successors(Some(cursor), next).take(steps.unsigned_abs().saturating_add(1)).last()
    }

    /// The frames in `area`; later ones cover earlier ones. The work follows the number of
    /// cells: a node's children are found by the cell that they cover, however many lie between.
    pub fn blocks(&self, tree: &Tree, root: NodeId, cursor: NodeId, area: Rect) -> Vec<Block> {
        let (columns, rows) = (usize::from(area.width), usize::from(area.height));
        let scale = columns as f64 / tree.node(root).width.max(f64::MIN_POSITIVE);
        let edge = |offset: f64| ((offset * scale).round() as usize).min(columns);
        let first = first_depth(tree, root) + self.scroll;
        let row_of = |depth: usize| {
            let level = depth.checked_sub(first).filter(|&level| level < rows)?;
            Some(if self.is_flame { rows - 1 - level } else { level })
        };

        let mut path: Vec<NodeId> = tree.ancestry(cursor).take_while(|&node| node != root).collect();
        path.push(root);
        let starts = path.iter().rev().scan(0.0, |start, &node| {
            *start += if node == root { 0.0 } else { tree.node(node).offset };
            Some((node, *start))
        });
        let path =
            Vec::from_iter(starts.skip(self.scroll.saturating_sub(MAX_LEVELS_ABOVE).min(path.len() - 1)));

        let mut blocks = Vec::new();
        let mut pending = vec![(path[0].0, path[0].1, columns)];
        while let Some((id, start, limit)) = pending.pop() {
            let node = tree.node(id);
            let x = edge(start);
            let end = edge(start + node.width).min(limit);
            let is_sliver = node.width * scale < 1.0;
            let width = end.saturating_sub(x);
            blocks.extend(row_of(node.depth).map(|row| Block { node: id, row, x, width, is_sliver }));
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
            let row = row_of(node.depth).filter(|_| node.width * scale < 1.0);
            let x = ((start * scale) as usize).min(columns.saturating_sub(1));
            blocks.extend(row.map(|row| Block { node: id, row, x, width: 1, is_sliver: true }));
        }
        blocks
    }
}
