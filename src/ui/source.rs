//! A function's source, with the cost of each line.

use super::Screen;
use super::columns::{self, Column, Part};
use super::pen::PLAIN;
use crate::analysis::CostPair;
use crate::app::{Explorer, MAX_TRIED, Source};
use crate::text::shorten::file_name;
use crate::text::width::cut_start;

impl Screen<'_> {
    pub(super) fn source(&mut self, source: &Source, explorer: &Explorer) {
        let (mut area, theme, file) = (self.layout.overlay, self.theme, source.file());
        let rows = self.layout.source_rows(&self.app.mode);
        let has_totals = file.costs.values().any(|cost| cost.total.is_some());
        let columns: &[Column] = match has_totals {
            true => &[Column::Value(Part::Total), Column::Bar(Part::Total, 3), Column::Value(Part::Own)],
            false => &[Column::Value(Part::Own), Column::Bar(Part::Own, 3)],
        };
        let others = if source.files.len() > 1 {
            format!("file {} of {}: Tab", source.current + 1, source.files.len())
        } else {
            String::new()
        };
        let is_stale = file.text.is_ok() && file.beyond_the_end().next().is_some();
        let note = match () {
            () if is_stale => "the file has changed since it was profiled".into(),
            () if explorer.view.costs().is_comparison() => format!("new side only {others}"),
            () => others,
        };
        self.title_above(area, &format!("{} in {}", source.function, file_name(&file.name)), note.trim_end());

        if let Err(tried) = &file.text {
            let columns = usize::from(area.width).saturating_sub(4);
            self.pen(area.take_top(1), 0).skip(1).put("The source was not found. Tried:", theme.warning);
            for place in tried.iter().take(MAX_TRIED) {
                self.pen(area.take_top(1), 0).skip(3).put(&cut_start(place, columns), PLAIN);
            }
            self.pen(area.take_top(1), 0)
                .skip(1)
                .put("Say where it is with --source-root DIR or --source-map OLD=NEW.", theme.warning);
            area.take_top(1);
        }
        let mut pen = self.pen(area.take_top(1), 0);
        columns::titles(&mut pen, columns, None, theme);
        pen.right("Line", 6, theme.dim);
        for (y, row) in source.list.shown(file.row_count(), rows).enumerate() {
            let (line, is_selected) = (file.line(row), row == source.list.cursor);
            let (cost, mut pen) = (file.costs.get(&line), self.pen(area, y));
            pen.cursor(is_selected);
            match cost {
                Some(&new) => columns::numbers(
                    &mut pen,
                    columns,
                    CostPair { new, ..CostPair::default() },
                    &explorer.view.function_costs,
                    theme,
                ),
                None => {
                    pen.skip(columns::width(columns));
                }
            }
            pen.right(&line.to_string(), 6, if is_selected { theme.cursor } else { theme.dim });
            let text = file.text.as_ref().ok().and_then(|(_, lines)| lines.get(row));
            let text = text.and_then(|text| Some(&text[text.char_indices().nth(source.indent)?.0..]));
            pen.skip(1).put_cut(text.unwrap_or_default(), if cost.is_some() { theme.strong } else { PLAIN });
        }
    }
}
