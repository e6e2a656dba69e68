//! What covers a view: the matches of a search, a menu, or text.

use ratatui::layout::Rect;
use ratatui::widgets::{Block, Clear, Widget};

use super::Screen;
use super::columns::{self, Column, Part};
use super::pen::PLAIN;
use super::prompt::input;
use crate::app::{Area, Explorer, Menu, Pager, Search, Task};
use crate::text::units::grouped;
use crate::text::width::{cut_end, cut_start};

fn rect(area: Area) -> Rect {
    Rect::new(area.x, area.y, area.width, area.height)
}

impl Screen<'_> {
    /// A rule in the row above `area`, with a title at the left and a note at the right.
    pub(super) fn title_above(&mut self, area: Area, title: &str, note: &str) {
        let (theme, has_room) = (self.theme, area.y > self.layout.tabs.height);
        let mut pen = self.pen(Area { y: area.y.saturating_sub(1), height: has_room.into(), ..area }, 0);
        pen.last("─", theme.dim)
            .last(&if note.is_empty() { String::new() } else { format!(" {note} ") }, theme.dim);
        pen.put("─ ", theme.dim);
        pen.put(&cut_start(title, pen.room().saturating_sub(1)), theme.accent)
            .put(" ", PLAIN)
            .fill("─", theme.dim);
    }

    pub(super) fn matches(&mut self, search: &Search, explorer: &Explorer) {
        let (area, theme, matches) = (self.layout.matches, self.theme, &search.matches);
        let (costs, symbols) = (&explorer.view.function_costs, &explorer.view.functions.symbols);
        Clear.render(rect(area), self.buffer);
        let has_totals = matches.hits.iter().any(|hit| hit.row.cost.new.total.is_some());
        let (main, other) = if has_totals { (Part::Total, Some(Part::Own)) } else { (Part::Own, None) };
        let columns = Column::choose(costs, main, other, area.width);
        let similar = if matches.similar > 0 {
            format!(", {} similar", grouped(matches.similar as i64))
        } else {
            String::new()
        };
        let count = format!(
            "{} match{}{similar}",
            grouped(matches.whole.len() as i64),
            if matches.whole.len() == 1 { "" } else { "es" }
        );
        let above = Area { y: area.y.saturating_sub(1), height: u16::from(area.y > 0), ..area };
        let mut pen = self.pen(above, 0);
        pen.fill(" ", PLAIN);
        let mut pen = self.pen(above, 0);
        columns::titles(&mut pen, &columns, None, theme);
        pen.skip(2).put(&count, theme.accent).skip(1).fill("─", theme.dim);
        if let Some(mistake) = &matches.mistake {
            return self.message(area, mistake);
        }
        for (y, at) in search.list.shown(matches.hits.len(), area.height.into()).enumerate() {
            let (hit, is_selected) = (&matches.hits[at], at == search.list.cursor);
            let name = if hit.in_whole_name {
                symbols.name(hit.row.function)
            } else {
                symbols.short_name(hit.row.function)
            };
            let mut pen = self.pen(area, y);
            columns::numbers(pen.cursor(is_selected), &columns, hit.row.cost, costs, theme);
            pen.skip(2);
            let (style, mark) =
                if is_selected { (theme.cursor, PLAIN.bold().underlined()) } else { (PLAIN, theme.found) };
            pen.marked(name, &hit.letters, pen.room(), style, mark);
        }
    }

    pub(super) fn menu(&mut self, menu: &Menu) {
        let ((frame, rows), theme) = (self.layout.menu(menu), self.theme);
        Clear.render(rect(frame), self.buffer);
        Block::bordered().border_style(theme.dim).render(rect(frame), self.buffer);
        let inner = Area { y: frame.y, height: frame.height.saturating_sub(1), ..rows };
        self.pen(inner, 0).skip(1).put(&format!(" {} ", menu.title), theme.accent);
        let count = format!("{}/{} ", grouped(menu.shown.len() as i64), grouped(menu.items.len() as i64));
        input(self.pen(inner, 1).last(&count, theme.dim).put(" > ", theme.accent), &menu.input, theme);
        if menu.shown.is_empty() && !self.app.is_doing(Task::ListFiles) {
            self.message(rows, "Nothing matches.");
        }
        for (y, at) in menu.list.shown(menu.shown.len(), rows.height.into()).enumerate() {
            let ((item, letters), is_selected) = (&menu.shown[at], at == menu.list.cursor);
            let item = &menu.items[*item];
            let mut pen = self.pen(rows, y);
            pen.cursor(is_selected).put(if item.is_marked { "•" } else { " " }, theme.accent);
            pen.last(
                &format!(" {} ", cut_end(item.note.trim_end(), pen.room().saturating_sub(20))),
                theme.dim,
            );
            let (style, mark) =
                if is_selected { (theme.cursor, PLAIN.bold().underlined()) } else { (PLAIN, theme.found) };
            match letters[..] {
                [] => pen.put(&cut_start(&item.label, pen.room()), style),
                _ => pen.marked(&item.label, letters, pen.room(), style, mark),
            };
        }
    }

    pub(super) fn pager(&mut self, pager: &Pager) {
        let (area, theme) = (self.layout.overlay, self.theme);
        let end = (pager.top + usize::from(area.height)).min(pager.lines.len());
        let position = if pager.lines.len() > area.height.into() {
            format!("{}-{end} of {}", pager.top + 1, pager.lines.len())
        } else {
            String::new()
        };
        self.title_above(area, pager.title, &position);
        for (y, (label, text)) in pager.lines.iter().take(end).skip(pager.top).enumerate() {
            let mut pen = self.pen(area, y);
            match label.as_str() {
                _ if text.is_empty() => pen.skip(1).put(label, theme.accent),
                "Warning" => pen.skip(1).left(label, pager.label_width + 2, theme.warning).put(text, PLAIN),
                _ => pen.skip(1).left(label, pager.label_width + 2, theme.strong).put(text, PLAIN),
            };
        }
    }
}
