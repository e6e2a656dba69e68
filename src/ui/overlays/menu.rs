//! A menu in its frame.

use ratatui::layout::Rect;
use ratatui::widgets::{Block, Clear, Widget};

use crate::app::Menu;
use crate::text::units::grouped;
use crate::text::width::{cut_end, cut_start};
use crate::ui::Screen;

impl Screen<'_> {
    pub(super) fn menu(&mut self, menu: &Menu) {
        let (frame, rows) = menu.areas(&self.layout);
        let theme = self.theme;
        Clear.render(frame, self.buffer);
        Block::bordered().border_style(theme.dim).render(frame, self.buffer);
        let (title, input) = menu.prompt();
        let [matching, all] = menu.counts();
        let inner = Rect { y: frame.y, height: frame.height.saturating_sub(1), ..rows };
        self.pen(inner, 0).skip(1).put(&format!(" {title} "), theme.accent);
        let count = format!("{}/{} ", grouped(matching as i64), grouped(all as i64));
        self.pen(inner, 1).last(&count, theme.dim).put(" > ", theme.accent).input(input, theme.cursor);
        if matching == 0 && !menu.is_listing() {
            self.message(rows, "Nothing matches.");
        }
        for (y, (item, letters, is_selected)) in menu.shown(rows.height.into()).enumerate() {
            let (style, mark) = self.item_styles(is_selected);
            let mut pen = self.pen(rows, y);
            pen.cursor(is_selected).put(if item.is_marked { "•" } else { " " }, theme.accent);
            let note = cut_end(item.note.trim_end(), pen.room().saturating_sub(20));
            pen.last(&format!(" {note} "), theme.dim);
            match letters {
                [] => pen.put(&cut_start(&item.label, pen.room()), style),
                _ => pen.marked(&item.label, letters, style, mark),
            };
        }
        self.scrollbar(Rect { width: rows.width + 1, ..rows }, menu.scroll());
    }
}
