//! Shows which part of a long list is in sight.

use ratatui::layout::Rect;

use crate::app::Scroll;
use crate::ui::Screen;

impl Screen<'_> {
    /// Draws in the last column of `area`, if the list is longer. The mark touches an end only if the list's end is in
    /// sight.
    pub fn scrollbar(&mut self, area: Rect, Scroll { top, length }: Scroll) {
        let rows = usize::from(area.height);
        if length <= rows || rows < 3 || area.width < 20 {
            return;
        }
        let size = (rows * rows / length).clamp(1, rows - 2);
        let (hidden, free) = (length - rows, rows - size);
        let start = (free * top / hidden).max(usize::from(top > 0)).min(free - usize::from(top < hidden));
        let column = Rect { x: area.right() - 1, width: 1, ..area };
        let (mark, track) = (self.theme.strong, self.theme.dim);
        for row in 0..rows {
            let (symbol, style) =
                if (start..start + size).contains(&row) { ("┃", mark) } else { ("│", track) };
            self.pen(column, row).put(symbol, style);
        }
    }
}
