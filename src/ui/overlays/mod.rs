//! One file for each overlay, with the same name as in `app::overlays`.

mod help;
mod machine_code;
mod menu;
mod pager;
pub mod save;
pub mod search;
mod source;

use ratatui::layout::Rect;
use ratatui::style::Style;

use super::{PLAIN, Screen};
use crate::app::Overlay;
use crate::text::width::cut_start;

impl Screen<'_> {
    /// A rule in the row above `area`, with a title at the left and a note at the right.
    pub fn title_above(&mut self, area: Rect, title: &str, note: &str) {
        let theme = self.theme;
        let has_room = area.y > self.layout.tabs.height;
        let mut pen = self.pen(Rect { y: area.y.saturating_sub(1), height: has_room.into(), ..area }, 0);
        let note = if note.is_empty() { String::new() } else { format!(" {note} ") };
        pen.last("─", theme.dim).last(&note, theme.dim).put("─ ", theme.dim);
        let title = cut_start(title, pen.room().saturating_sub(1));
        pen.put(&title, theme.accent).put(" ", PLAIN).fill("─", theme.dim);
    }

    pub fn overlay(&mut self, overlay: &Overlay) {
        match (overlay, self.app.tabs.explorer()) {
            (Overlay::Search(search), Some(explorer)) => self.search(search, explorer),
            (Overlay::Menu(menu), _) => self.menu(menu),
            (Overlay::Help(help), _) => self.help(help),
            (Overlay::Pager(pager), _) => self.pager(pager),
            (Overlay::Source(source), Some(explorer)) => self.source(source, explorer),
            (Overlay::MachineCode(code), Some(explorer)) => self.machine_code(code, explorer),
            (Overlay::Search(_) | Overlay::Source(_) | Overlay::MachineCode(_), None) => {}
            // Saving has only a prompt, in the last row.
            (Overlay::Save(_), _) => {}
        }
    }

    /// The styles of an item's text and of its matched characters.
    fn item_styles(&self, is_selected: bool) -> (Style, Style) {
        if is_selected { (self.theme.cursor, PLAIN.bold().underlined()) } else { (PLAIN, self.theme.found) }
    }
}

/// What is left of a text when `indent` characters have scrolled off.
fn scrolled(text: &str, indent: usize) -> &str {
    text.char_indices().nth(indent).map_or("", |(start, _)| &text[start..])
}
