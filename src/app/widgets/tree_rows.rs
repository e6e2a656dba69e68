//! The cursor and the scrolling in an [`Outline`].

use itertools::Itertools;
use ratatui::layout::Rect;

use super::opening::Opening;
use super::{Outline, Scroll};
use crate::analysis::{NodeId, Tree};
use crate::app::Action;
use crate::model::Direction;

/// A tree is opened anew only if its room changes by more rows than this, so that a row of context moves nothing.
const SLACK: usize = 3;
/// So many rows out of sight are counted for a scrollbar. Beyond that, the position is estimated.
const COUNTED_ROWS: usize = 200;

#[derive(Debug)]
pub struct TreeRows {
    pub(super) outline: Outline,
    pub(super) cursor: NodeId,
    /// The cursor is on a row that gathers small siblings, and not on the first of them.
    is_on_gathered: bool,
    /// The first row on the screen.
    pub(super) top: NodeId,
    slide: usize,
    pub(super) zooms: Vec<Zoom>,
}

/// What Esc goes back to after a zoom.
#[derive(Debug, Default)]
pub(super) struct Zoom {
    pub root: NodeId,
    pub cursor: NodeId,
    pub top: NodeId,
    pub slide: usize,
    pub opening: Opening,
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
    /// Rows with the cursor on the first. They open when they learn how much room they have.
    pub fn new(tree: &Tree, outline: Outline) -> TreeRows {
        let first = outline.first(tree).unwrap_or_default();
        TreeRows { outline, cursor: first, is_on_gathered: false, top: first, slide: 0, zooms: Vec::new() }
    }

    /// Opens as much as fills `rows`, and the way to the cursor.
    pub fn fill(&mut self, tree: &Tree, rows: usize) {
        let opening = Opening::new(tree, &self.outline, rows.max(1));
        self.outline.open_at(self.outline.root(), opening);
        self.go_to(tree, self.cursor);
        self.top = self.outline.first(tree).unwrap_or_default();
        self.slide = 0;
    }

    /// [`TreeRows::fill`], unless that was done for about as many rows.
    pub fn refill(&mut self, tree: &Tree, rows: usize) {
        let filled = self.outline.opening().rows;
        if filled == 0 || filled.abs_diff(rows) > SLACK {
            self.fill(tree, rows);
        }
    }

    /// Puts the cursor on the largest self cost on the screen, or in a comparison on the largest change in one.
    pub fn select_hottest(&mut self, tree: &Tree, rows: usize) {
        let functions = self.rows(tree, rows).filter(|&row| self.outline.gathered(tree, row).is_none());
        let self_cost =
            |&row: &NodeId| tree.node(self.subject(tree, row)).cost.likely_change()[0].unsigned_abs();
        self.select_row(tree, functions.max_set_by_key(self_cost).first().copied());
    }

    pub fn outline(&self) -> &Outline {
        &self.outline
    }

    /// It is the root only in an empty tree.
    pub fn cursor(&self) -> NodeId {
        self.cursor
    }

    /// The node under the cursor, unless that is on a row of several.
    pub fn selected(&self) -> Option<NodeId> {
        (self.cursor != NodeId::ROOT && !self.is_on_gathered).then_some(self.cursor)
    }

    /// The node that the cursor selects on a row: the innermost frame of its chain.
    pub fn subject(&self, tree: &Tree, row: NodeId) -> NodeId {
        if tree.direction() == Direction::TopDown { self.outline.tail(tree, row) } else { row }
    }

    /// How many rows there are, if that is below `limit`.
    pub fn count(&self, tree: &Tree, limit: usize) -> usize {
        self.outline.first(tree).map_or(0, |first| self.outline.down(tree, first).take(limit).count())
    }

    pub fn scroll(&self, tree: &Tree, rows: usize) -> Scroll {
        let top = self.outline.up(tree, self.top).skip(1).take(COUNTED_ROWS).count();
        let onwards = self.rows(tree, rows + COUNTED_ROWS).count();
        if top < COUNTED_ROWS && onwards < rows + COUNTED_ROWS {
            return Scroll { top, length: top + onwards };
        }
        // Each row is given an equal part of its parent's stretch of the bar.
        let outwards = self.outline.outwards(tree, self.top).filter(|&row| row != self.outline.root());
        let along = outwards
            .map(|row| tree.place(row))
            .fold(0.0, |within, (before, count)| (before as f64 + within) / count as f64);
        let range = 10 * COUNTED_ROWS;
        let top = match (top, onwards > rows) {
            (0, _) => 0,
            (_, true) => ((along * range as f64) as usize).clamp(1, range - 1),
            (_, false) => range,
        };
        Scroll { top, length: range + rows }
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
        let Some(row) = row else { return };
        self.cursor = self.subject(tree, row);
        self.is_on_gathered = self.outline.gathered(tree, row).is_some();
    }

    /// Moves the cursor without opening the way to it, for a view that has no rows.
    pub fn select(&mut self, node: NodeId) {
        self.cursor = node;
        self.is_on_gathered = false;
    }

    /// Moves the cursor to any node, leaving the zooms that do not hold it.
    pub fn jump_to(&mut self, tree: &Tree, node: NodeId) {
        while !tree.ancestry(node).any(|above| above == self.outline.root()) && self.zoom_out(tree) {}
        self.go_to(tree, node);
    }

    fn zoom_in(&mut self, tree: &Tree) {
        let TreeRows { cursor, top, slide, .. } = *self;
        let root = self.outline.root();
        if cursor != root {
            let opening = self.outline.open_at(cursor, Opening::default());
            self.zooms.push(Zoom { root, cursor, top, slide, opening });
            self.top = cursor;
        }
        if self.outline.is_closed_by_user(cursor) {
            self.outline.expand(tree, cursor);
        }
    }

    /// Returns false if there was no zoom.
    pub fn zoom_out(&mut self, tree: &Tree) -> bool {
        let Some(Zoom { root, cursor, top, slide, opening }) = self.zooms.pop() else { return false };
        self.outline.open_at(root, opening);
        self.go_to(tree, cursor);
        self.top = top;
        self.slide = slide;
        true
    }

    /// Moves the cursor to a node within the zoom, opening the way. The screen moves only if it must.
    pub fn go_to(&mut self, tree: &Tree, node: NodeId) {
        // Rows that are not yet open find their way to the cursor when they are filled.
        if node != NodeId::ROOT && self.outline.opening().rows > 0 {
            self.outline.reveal(tree, node);
        }
        self.select(node);
    }

    /// Scrolls so that the cursor is this many rows from the top.
    pub(super) fn put_cursor_at(&mut self, tree: &Tree, position: usize) {
        let row = self.cursor_row(tree);
        self.top = self.outline.up(tree, row).take(position + 1).last().unwrap_or(row);
    }

    /// Does what a key of the Move or Explore section asks.
    pub fn act(&mut self, tree: &Tree, action: Action, page: usize) {
        if self.cursor == NodeId::ROOT && action != Action::FoldChains {
            return;
        }
        let row = self.cursor_row(tree);
        let outline = &mut self.outline;
        let tail = outline.tail(tree, row);
        let first_child = outline.first_child(tree, row);
        let is_closed = first_child.is_none() && tree.children(tail).len() > 0;
        let target = match action {
            Action::First => outline.first(tree),
            Action::Last => outline.last(tree),
            Action::Right | Action::Toggle | Action::Zoom | Action::ExpandAll if self.is_on_gathered => {
                outline.ungather(tree, row);
                Some(row)
            }
            Action::Left | Action::Toggle if first_child.is_some() => {
                outline.collapse(tree, tail);
                Some(outline.head(tree, row))
            }
            Action::Left => outline.lineage(tree, row).0,
            Action::Right | Action::Toggle if is_closed => {
                outline.expand(tree, tail);
                Some(row)
            }
            Action::Right if tail != row => {
                outline.unfold(tree, row);
                Some(row)
            }
            Action::Right => first_child,
            Action::ExpandAll => {
                outline.expand_all(row);
                Some(outline.head(tree, row))
            }
            Action::HotPath => return self.go_to(tree, tree.hot_end(self.cursor)),
            Action::Zoom => return self.zoom_in(tree),
            Action::FoldChains => return outline.toggle_chains(),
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
