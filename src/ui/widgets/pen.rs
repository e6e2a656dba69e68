//! Writes along one row, and never beyond it.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use tui_input::Input;

use crate::text::width::{cut_end, cut_start, head, width};

pub const PLAIN: Style = Style::new();

pub struct Pen<'a> {
    buffer: &'a mut Buffer,
    x: u16,
    y: u16,
    end: u16,
    /// The cells before this column have this style behind what is written.
    shade: (u16, Style),
}

impl<'a> Pen<'a> {
    pub fn new(buffer: &'a mut Buffer, area: Rect, row: usize) -> Pen<'a> {
        let width = if row < usize::from(area.height) { area.width } else { 0 };
        Pen {
            buffer,
            x: area.x,
            y: area.y.saturating_add(row as u16),
            end: area.x + width,
            shade: (0, PLAIN),
        }
    }

    /// The cells that are left.
    pub fn room(&self) -> usize {
        (self.end - self.x).into()
    }

    pub fn skip(&mut self, cells: usize) -> &mut Self {
        self.x += cells.min(self.room()) as u16;
        self
    }

    /// Lays a style behind the next cells, whatever comes to be written there.
    pub fn shade(&mut self, cells: usize, style: Style) {
        let width = cells.min(self.room()) as u16;
        self.shade = (self.x + width, style);
        self.buffer.set_style(Rect::new(self.x, self.y, width, 1), style);
    }

    /// The first cell of a row, which points at it if it is selected.
    pub fn cursor(&mut self, is_selected: bool) -> &mut Self {
        self.put(if is_selected { "▶" } else { " " }, PLAIN)
    }

    pub fn put(&mut self, text: &str, style: Style) -> &mut Self {
        if self.room() > 0 {
            let style = Style::reset().patch(style);
            let (start, (shade_end, shade)) = (self.x, self.shade);
            self.x = self.buffer.set_stringn(start, self.y, text, self.room(), style).0.min(self.end);
            self.buffer.set_style(Rect::new(start, self.y, shade_end.saturating_sub(start), 1), shade);
        }
        self
    }

    /// [`Pen::put`], with an ellipsis if the text does not fit.
    pub fn put_cut(&mut self, text: &str, style: Style) -> &mut Self {
        self.put(&cut_end(text, self.room()), style)
    }

    pub fn repeat(&mut self, symbol: &str, cells: usize, style: Style) -> &mut Self {
        for _ in 0..cells.min(self.room()) {
            if let Some(cell) = self.buffer.cell_mut((self.x, self.y)) {
                cell.set_symbol(symbol).set_style(Style::reset().patch(style));
            }
            self.x += 1;
        }
        self
    }

    pub fn fill(&mut self, symbol: &str, style: Style) -> &mut Self {
        self.repeat(symbol, self.room(), style)
    }

    /// Writes at the right of a column of `cells`. Nothing is written if the column does not fit: half a number is
    /// a wrong number.
    pub fn right(&mut self, text: &str, cells: usize, style: Style) -> &mut Self {
        if cells > self.room() {
            return self.skip(cells);
        }
        let text = cut_end(text, cells);
        self.skip(cells - width(&text)).put(&text, style)
    }

    /// Writes at the left of a column of `cells`.
    pub fn left(&mut self, text: &str, cells: usize, style: Style) -> &mut Self {
        let text = cut_end(text, cells.min(self.room()));
        self.put(&text, style).skip(cells - width(&text))
    }

    /// Writes at the far end of the row, if it fits, and makes the row end before it.
    pub fn last(&mut self, text: &str, style: Style) -> &mut Self {
        if let Some(gap) = self.room().checked_sub(width(text)) {
            let x = self.x;
            self.skip(gap).put(text, style);
            self.x = x;
            self.end = x + gap as u16;
        }
        self
    }

    /// What has been typed, with a caret.
    pub fn input(&mut self, input: &Input, caret: Style) {
        let at = input.value().char_indices().nth(input.cursor()).map_or(input.value().len(), |(at, _)| at);
        let (before, rest) = input.value().split_at(at);
        let (under, after) = rest.split_at(rest.ceil_char_boundary(1));
        self.put(&cut_start(before, self.room().saturating_sub(1)), PLAIN);
        self.put(if under.is_empty() { " " } else { under }, caret).put_cut(after, PLAIN);
    }

    /// Writes as much of `text` as fits, with the marked characters in sight and in another style.
    pub fn marked(&mut self, text: &str, letters: &[usize], style: Style, mark: Style) -> &mut Self {
        let cells = self.room();
        let after = letters.last().and_then(|&last| text.char_indices().nth(last + 1));
        let last_byte = after.map_or(text.len(), |(at, _)| at);
        let is_in_sight = letters.is_empty() || last_byte <= head(text, cells.saturating_sub(1)).len();
        let shown = if is_in_sight { cut_end(text, cells) } else { cut_start(&text[..last_byte], cells) };
        let dropped = if is_in_sight { 0 } else { text[..last_byte].chars().count() - shown.chars().count() };
        let characters: Vec<(usize, char)> = (dropped..).zip(shown.chars()).collect();
        let is_marked = |at: &usize| letters.binary_search(at).is_ok();
        for run in characters.chunk_by(|a, b| is_marked(&a.0) == is_marked(&b.0)) {
            let text: String = run.iter().map(|&(_, character)| character).collect();
            self.put(&text, if is_marked(&run[0].0) { style.patch(mark) } else { style });
        }
        self
    }
}
