//! The cursor and the scrolling in an [`Outline`].

use super::Action;
use super::outline::Outline;
use crate::analysis::{NodeId, Tree};

/// The room that a tree is drawn in.
#[derive(Clone, Copy, Debug)]
pub struct Window {
    pub rows: usize,
    /// How many levels of indentation fit.
    pub levels: usize,
}

#[derive(Debug, Default)]
pub struct TreeView {
    pub outline: Outline,
    /// The root only in an empty tree.
    pub cursor: NodeId,
    /// The first row on the screen.
    pub top: NodeId,
    /// How many levels have slid off to the left.
    pub slide: usize,
}

impl TreeView {
    /// A view with the cursor on the first row.
    pub fn new(tree: &Tree) -> TreeView {
        let first = tree.children(NodeId::ROOT).next().unwrap_or_default();
        TreeView { cursor: first, top: first, ..TreeView::default() }
    }

    pub fn cursor_row(&self, tree: &Tree) -> NodeId {
        self.outline.head(tree, self.cursor)
    }

    /// The rows on the screen.
    pub fn rows(&self, tree: &Tree, count: usize) -> impl Iterator<Item = NodeId> {
        self.outline.down(tree, self.top).take(if self.cursor == NodeId::ROOT { 0 } else { count })
    }

    pub fn select_row(&mut self, tree: &Tree, row: Option<NodeId>) {
        self.cursor = row.map_or(self.cursor, |row| self.outline.tail(tree, row));
    }

    /// Moves the cursor to a node within the zoom, opening the way. The screen moves only if it must.
    pub fn go_to(&mut self, tree: &Tree, node: NodeId) {
        self.outline.reveal(tree, node);
        self.cursor = node;
    }

    /// Scrolls so that the cursor is this many rows from the top.
    pub fn put_cursor_at(&mut self, tree: &Tree, position: usize) {
        let row = self.cursor_row(tree);
        self.top = self.outline.up(tree, row).take(position + 1).last().unwrap_or(row);
    }

    /// Opens the hot path from the top as far as `rows` hold, and puts the cursor at its end.
    pub fn open_hot_path(&mut self, tree: &Tree, rows: usize) {
        for _ in 1..rows {
            let row = self.cursor_row(tree);
            if tree.hot_child(self.cursor).is_none() {
                break;
            }
            self.outline.expand(tree, row);
            self.select_row(tree, Some(row));
            self.cursor = tree.hot_child(self.cursor).unwrap_or(self.cursor);
        }
    }

    /// Does what a key of the Move or Explore section asks.
    pub fn act(&mut self, tree: &Tree, action: Action, page: usize) {
        if self.cursor == NodeId::ROOT {
            return;
        }
        let (row, outline) = (self.cursor_row(tree), &mut self.outline);
        let is_open = outline.is_open(tree, row) && tree.children(row).len() > 0;
        let target = match action {
            Action::First => outline.first(tree),
            Action::Last => outline.last(tree),
            Action::Left | Action::Toggle if is_open => {
                outline.collapse(tree, row);
                Some(outline.head(tree, row))
            }
            Action::Left => outline.lineage(tree, row).0,
            Action::Right if is_open && outline.tail(tree, row) != row => {
                outline.unfold(tree, row);
                Some(row)
            }
            Action::Right if is_open => tree.children(row).next(),
            Action::Right | Action::Toggle => {
                outline.expand(tree, row);
                Some(row)
            }
            Action::ExpandAll => {
                outline.expand_all(row);
                Some(row)
            }
            Action::HotPath => return self.go_to(tree, hot_end(tree, self.cursor)),
            _ => match step(action, page) {
                Some(step) if step < 0 => outline.up(tree, row).take(step.unsigned_abs() + 1).last(),
                Some(step) => outline.down(tree, row).take(step.unsigned_abs() + 1).last(),
                None => None,
            },
        };
        self.select_row(tree, target);
        if matches!(action, Action::PageUp | Action::PageDown | Action::HalfPageUp | Action::HalfPageDown) {
            let position = self.outline.down(tree, self.top).take(page).position(|shown| shown == row);
            self.put_cursor_at(tree, position.unwrap_or(0));
        }
    }

    /// Scrolls and slides as little as brings the cursor into `window`.
    pub fn settle(&mut self, tree: &Tree, window: Window) {
        if self.cursor == NodeId::ROOT {
            return;
        }
        let (row, rows) = (self.cursor_row(tree), window.rows.max(1));
        self.top = self.outline.head(tree, self.top);
        let position = self.outline.down(tree, self.top).take(rows + 3).position(|shown| shown == row);
        let is_just_above =
            position.is_none() && self.outline.up(tree, self.top).take(4).any(|shown| shown == row);
        match position {
            Some(position) if position < rows => {}
            Some(_) => self.put_cursor_at(tree, rows - 1),
            None if is_just_above => self.top = row,
            _ => self.put_cursor_at(tree, rows / 2),
        }
        let spare = rows - self.rows(tree, rows).count();
        self.top = self.outline.up(tree, self.top).take(spare + 1).last().unwrap_or(self.top);

        // Sliding repaints every row, so it goes by half a window at a time.
        let level = self.outline.lineage(tree, row).1;
        if level < self.slide || level > self.slide + window.levels {
            self.slide = if level <= window.levels { 0 } else { level - window.levels / 2 };
        }
    }
}

/// Where the hot path from `node` ends.
pub fn hot_end(tree: &Tree, node: NodeId) -> NodeId {
    std::iter::successors(Some(node), |&node| tree.hot_child(node)).last().unwrap_or(node)
}

/// How many rows an action moves in a list of which `page` are on the screen.
pub fn step(action: Action, page: usize) -> Option<isize> {
    let (page, half) = (page.max(1) as isize, (page / 2).max(1) as isize);
    match action {
        Action::Up => Some(-1),
        Action::Down => Some(1),
        Action::PageUp => Some(-page),
        Action::PageDown => Some(page),
        Action::HalfPageUp => Some(-half),
        Action::HalfPageDown => Some(half),
        Action::First => Some(isize::MIN),
        Action::Last => Some(isize::MAX),
        _ => None,
    }
}
