//! The cursor and the scrolling in an [`Outline`].

use ratatui::layout::Rect;

use super::Outline;
use crate::analysis::{NodeId, Tree};
use crate::app::Action;

#[derive(Debug, Default)]
pub struct TreeRows {
    pub(super) outline: Outline,
    pub(super) cursor: NodeId,
    /// The first row on the screen.
    pub(super) top: NodeId,
    pub(super) slide: usize,
    pub(super) zooms: Vec<Zoom>,
}

/// What Esc goes back to after a zoom.
#[derive(Clone, Copy, Debug)]
pub(super) struct Zoom {
    pub root: NodeId,
    pub cursor: NodeId,
    pub top: NodeId,
    pub slide: usize,
}

/// The cells for one level of a tree that is drawn in `area`.
pub fn indent(area: Rect) -> u16 {
    if area.width >= 110 { 2 } else { 1 }
}

/// How many levels of indentation fit. They may take about a quarter of the width.
pub fn levels(area: Rect) -> usize {
    usize::from(area.width * 3 / 11 / indent(area)).max(2)
}

impl TreeRows {
    /// Rows with the cursor on the first.
    pub fn new(tree: &Tree) -> TreeRows {
        let first = tree.children(NodeId::ROOT).next().unwrap_or_default();
        TreeRows { cursor: first, top: first, ..TreeRows::default() }
    }

    /// Rows with the cursor on the first, which is open.
    pub fn opened(tree: &Tree, folds_chains: bool) -> TreeRows {
        let mut rows = TreeRows::new(tree);
        rows.outline.set_folds_chains(folds_chains);
        rows.outline.set_open(rows.cursor, true);
        rows
    }

    pub fn outline(&self) -> &Outline {
        &self.outline
    }

    /// It is the root only in an empty tree.
    pub fn cursor(&self) -> NodeId {
        self.cursor
    }

    /// How many levels of indentation have slid off to the left.
    pub fn slide(&self) -> usize {
        self.slide
    }

    pub fn cursor_row(&self, tree: &Tree) -> NodeId {
        self.outline.head(tree, self.cursor)
    }

    /// The rows on the screen.
    pub fn rows(&self, tree: &Tree, count: usize) -> impl Iterator<Item = NodeId> {
        self.outline.down(tree, self.top).take(if self.cursor == NodeId::ROOT { 0 } else { count })
    }

    /// Moves the cursor to the row that is this far from the top of the screen. Returns false if there is none.
    pub fn click(&mut self, tree: &Tree, position: usize) -> bool {
        let row = self.rows(tree, position + 1).nth(position);
        self.select_row(tree, row);
        row.is_some()
    }

    fn select_row(&mut self, tree: &Tree, row: Option<NodeId>) {
        self.cursor = row.map_or(self.cursor, |row| self.outline.tail(tree, row));
    }

    /// Moves the cursor without opening the way to it, for a view that has no rows.
    pub fn select(&mut self, node: NodeId) {
        self.cursor = node;
    }

    /// Moves the cursor to any node, leaving the zooms that do not hold it.
    pub fn jump_to(&mut self, tree: &Tree, node: NodeId) {
        while !tree.ancestry(node).any(|above| above == self.outline.root()) && self.zoom_out(tree) {}
        self.go_to(tree, node);
    }

    fn zoom_in(&mut self) {
        let TreeRows { cursor, top, slide, .. } = *self;
        if cursor != self.outline.root() {
            self.zooms.push(Zoom { root: self.outline.root(), cursor, top, slide });
            self.outline.set_root(cursor);
            self.outline.set_open(cursor, true);
            self.top = cursor;
            self.slide = 0;
        }
    }

    /// Returns false if there was no zoom.
    pub fn zoom_out(&mut self, tree: &Tree) -> bool {
        let Some(Zoom { root, cursor, top, slide }) = self.zooms.pop() else { return false };
        self.outline.set_root(root);
        self.go_to(tree, top);
        self.go_to(tree, cursor);
        self.top = top;
        self.slide = slide;
        true
    }

    /// Moves the cursor to a node within the zoom, opening the way. The screen moves only if it must.
    pub fn go_to(&mut self, tree: &Tree, node: NodeId) {
        self.outline.reveal(tree, node);
        self.cursor = node;
    }

    /// Scrolls so that the cursor is this many rows from the top.
    pub(super) fn put_cursor_at(&mut self, tree: &Tree, position: usize) {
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
        if self.cursor == NodeId::ROOT && action != Action::FoldChains {
            return;
        }
        let row = self.cursor_row(tree);
        let outline = &mut self.outline;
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
            Action::HotPath => return self.go_to(tree, tree.hot_end(self.cursor)),
            Action::Zoom => return self.zoom_in(),
            Action::FoldChains => {
                outline.set_folds_chains(!outline.folds_chains());
                return self.go_to(tree, self.cursor);
            }
            _ => match action.step(page) {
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

    /// Scrolls and slides as little as brings the cursor into `area`.
    pub fn settle(&mut self, tree: &Tree, area: Rect) {
        if self.cursor == NodeId::ROOT {
            return;
        }
        let row = self.cursor_row(tree);
        let rows = usize::from(area.height).max(1);
        self.top = self.outline.head(tree, self.top);
        let position = self.outline.down(tree, self.top).take(rows + 3).position(|shown| shown == row);
        let is_just_above = || self.outline.up(tree, self.top).take(4).any(|shown| shown == row);
        match position {
            Some(position) if position < rows => {}
            Some(_) => self.put_cursor_at(tree, rows - 1),
            None if is_just_above() => self.top = row,
            _ => self.put_cursor_at(tree, rows / 2),
        }
        let spare = rows - self.rows(tree, rows).count();
        self.top = self.outline.up(tree, self.top).take(spare + 1).last().unwrap_or(self.top);

        // Sliding repaints every row, so it goes by half the levels that fit at a time.
        let level = self.outline.lineage(tree, row).1;
        if level < self.slide || level > self.slide + levels(area) {
            self.slide = if level <= levels(area) { 0 } else { level - levels(area) / 2 };
        }
    }
}
