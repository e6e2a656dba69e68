//! The cursor and the scrolling in a plain list.

use std::ops::Range;

#[derive(Clone, Copy, Debug, Default)]
pub struct ListCursor {
    pub cursor: usize,
    pub top: usize,
}

/// Which part of a list is in sight.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scroll {
    /// The first row in sight.
    pub top: usize,
    pub length: usize,
}

impl ListCursor {
    pub fn scroll(&self, length: usize) -> Scroll {
        Scroll { top: self.top, length }
    }

    pub fn step(&mut self, step: isize, length: usize) {
        self.cursor = self.cursor.saturating_add_signed(step).min(length.saturating_sub(1));
    }

    /// Moves to where its row has gone. If the list has scrolled, the cursor keeps its line of the screen.
    pub fn follow(&mut self, position: usize) {
        if self.top > 0 {
            self.top = (self.top + position).saturating_sub(self.cursor);
        }
        self.cursor = position;
    }

    /// Moves to the row that is this far from the top of the screen. Returns false if there is none.
    pub fn click(&mut self, row: usize, length: usize) -> bool {
        let is_hit = self.top + row < length;
        if is_hit {
            self.cursor = self.top + row;
        }
        is_hit
    }

    /// Scrolls as little as brings the cursor into `rows`; after a long jump, to the middle.
    pub fn settle(&mut self, length: usize, rows: usize) {
        let rows = rows.max(1);
        self.step(0, length);
        if self.cursor + rows < self.top || self.cursor >= self.top + 2 * rows {
            self.top = self.cursor.saturating_sub(rows / 2);
        }
        let least = (self.cursor + 1).saturating_sub(rows);
        self.top = self.top.clamp(least, self.cursor).min(length.saturating_sub(rows));
    }

    /// The positions on the screen.
    pub fn shown(&self, length: usize, rows: usize) -> Range<usize> {
        self.top.min(length)..(self.top + rows).min(length)
    }
}
