//! A function's source, with the cost of each line.

use super::scrolled;
use crate::annotate::SourceLine;
use crate::app::{Carve, Explorer, SourceListing};
use crate::text::shorten::file_name;
use crate::text::width::cut_start;
use crate::ui::{Column, PLAIN, Part, Screen, columns};

/// The cells of a line's number.
const NUMBER: usize = 6;

impl Screen<'_> {
    pub fn source(&mut self, source: &SourceListing, explorer: &Explorer) {
        let mut area = self.layout.overlay;
        let theme = self.theme;
        let costs = &explorer.answer().function_costs;
        let file = source.file();
        let (list, indent) = source.scroll();
        let main = if file.has_totals() { Part::Total } else { Part::SelfCost };
        let mut columns = match costs.is_comparison() {
            true => vec![Column::Old(main), Column::New(main), Column::Change(main)],
            false => vec![Column::Value(main), Column::Bar(main, 3)],
        };
        columns.extend(match (main, costs.is_comparison(), area.width) {
            (Part::Total, false, _) => Some(Column::Value(Part::SelfCost)),
            (Part::Total, true, 110..) => Some(Column::Change(Part::SelfCost)),
            _ => None,
        });
        let title = format!("{} in {}", source.function(), file_name(&file.name));
        self.title_above(area, &title, &source.note());

        if let Err(tried) = &file.path {
            let columns = usize::from(area.width).saturating_sub(4);
            self.pen(area.take_top(1), 0).skip(1).put("The source was not found. Tried:", theme.warning);
            for path in tried {
                self.pen(area.take_top(1), 0).skip(3).put(&cut_start(path, columns), PLAIN);
            }
            let advice = "Say where it is with --source-root DIR or --source-map OLD=NEW.";
            self.pen(area.take_top(2), 0).skip(1).put(advice, theme.warning);
        }
        for warning in source.warnings() {
            self.pen(area.take_top(1), 0).skip(1).put_cut(&warning, theme.warning);
        }
        let mut pen = self.pen(area.take_top(1), 0);
        columns::titles(&mut pen, &columns, costs, None, theme);
        pen.right("Line", NUMBER, theme.dim);
        let scrollbar = area.take_right(1);
        for (y, row) in list.shown(file.lines.len(), source.rows(&self.layout)).enumerate() {
            let line @ SourceLine { text, cost, .. } = &file.lines[row];
            let is_selected = row == list.cursor;
            let mut pen = self.pen(area, y);
            pen.cursor(is_selected);
            match *cost {
                Some(cost) => columns::numbers(&mut pen, &columns, cost, costs, theme),
                None => _ = pen.skip(columns::width(&columns, costs)),
            }
            pen.right(&line.label(), NUMBER, if is_selected { theme.cursor } else { theme.dim });
            let style = match (line.number, cost) {
                (None, _) => theme.dim,
                (_, Some(_)) => theme.strong,
                (_, None) => PLAIN,
            };
            pen.skip(1).put_cut(scrolled(text, indent), style);
        }
        self.scrollbar(area.union(scrollbar), list.scroll(file.lines.len()));
    }
}
