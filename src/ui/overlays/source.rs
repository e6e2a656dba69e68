//! A function's source, with the cost of each line.

use crate::analysis::CostPair;
use crate::app::{Carve, Explorer, SourceListing};
use crate::text::shorten::file_name;
use crate::text::width::cut_start;
use crate::ui::{Column, PLAIN, Part, Screen, columns};

impl Screen<'_> {
    pub fn source(&mut self, source: &SourceListing, explorer: &Explorer) {
        let mut area = self.layout.overlay;
        let theme = self.theme;
        let costs = &explorer.answer().function_costs;
        let file = source.file();
        let rows = source.rows(&self.layout);
        let (list, indent) = source.scroll();
        let has_totals = file.costs.values().any(|cost| cost.total.value().is_some());
        let columns: &[Column] = match has_totals {
            true => &[Column::Value(Part::Total), Column::Bar(Part::Total, 3), Column::Value(Part::SelfCost)],
            false => &[Column::Value(Part::SelfCost), Column::Bar(Part::SelfCost, 3)],
        };
        let others = match source.file_number() {
            (_, 1) => String::new(),
            (number, count) => format!("file {number} of {count}: Tab"),
        };
        let is_stale = file.text.is_ok() && file.beyond_the_end().next().is_some();
        let note = match () {
            () if is_stale => "the file has changed since it was profiled".into(),
            () if explorer.answer().costs().is_comparison() => format!("new side only {others}"),
            () => others,
        };
        let title = format!("{} in {}", source.function(), file_name(&file.name));
        self.title_above(area, &title, note.trim_end());

        if let Err(tried) = &file.text {
            let columns = usize::from(area.width).saturating_sub(4);
            self.pen(area.take_top(1), 0).skip(1).put("The source was not found. Tried:", theme.warning);
            for path in tried {
                self.pen(area.take_top(1), 0).skip(3).put(&cut_start(path, columns), PLAIN);
            }
            let advice = "Say where it is with --source-root DIR or --source-map OLD=NEW.";
            self.pen(area.take_top(2), 0).skip(1).put(advice, theme.warning);
        }
        let mut pen = self.pen(area.take_top(1), 0);
        columns::titles(&mut pen, columns, None, theme);
        pen.right("Line", 6, theme.dim);
        for (y, row) in list.shown(file.row_count(), rows).enumerate() {
            let line = file.line(row);
            let is_selected = row == list.cursor;
            let cost = file.costs.get(&line);
            let mut pen = self.pen(area, y);
            pen.cursor(is_selected);
            match cost.map(|&new| CostPair { new, ..CostPair::default() }) {
                Some(cost) => columns::numbers(&mut pen, columns, cost, costs, theme),
                None => _ = pen.skip(columns::width(columns)),
            }
            pen.right(&line.to_string(), 6, if is_selected { theme.cursor } else { theme.dim });
            let text = file.text.as_ref().ok().and_then(|(_, lines)| lines.get(row));
            let text = text.and_then(|text| Some(&text[text.char_indices().nth(indent)?.0..]));
            pen.skip(1).put_cut(text.unwrap_or_default(), if cost.is_some() { theme.strong } else { PLAIN });
        }
    }
}
