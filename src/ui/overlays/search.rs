//! The search prompt, and the matches above it.

use ratatui::layout::Rect;
use ratatui::widgets::{Clear, Widget};

use crate::analysis::Syntax;
use crate::app::{Explorer, Search};
use crate::text::units::grouped;
use crate::text::width::width;
use crate::ui::{Column, PLAIN, Part, Pen, Screen, Theme, columns};

impl Screen<'_> {
    pub(super) fn search(&mut self, search: &Search, explorer: &Explorer) {
        let area = self.layout.matches;
        let theme = self.theme;
        let (matches, list) = search.matches();
        let costs = &explorer.answer().function_costs;
        let has_totals = matches.hits.iter().any(|hit| hit.row.cost.new.total.value().is_some());
        let (main, other) =
            if has_totals { (Part::Total, Some(Part::SelfCost)) } else { (Part::SelfCost, None) };
        let columns = Column::choose(costs, main, other, area.width);
        let mut count = format!("{} match", grouped(matches.whole.len() as i64));
        count.extend((matches.whole.len() != 1).then_some("es"));
        count.extend((matches.similar > 0).then(|| format!(", {} similar", grouped(matches.similar as i64))));

        let above = Rect { y: area.y.saturating_sub(1), height: u16::from(area.y > 0), ..area };
        Clear.render(above.union(area), self.buffer);
        let mut pen = self.pen(above, 0);
        columns::titles(&mut pen, &columns, costs, None, theme);
        pen.skip(2).put(&count, theme.accent).skip(1).fill("─", theme.dim);
        if let Some(error) = &matches.error {
            return self.message(area, error);
        }
        for (y, at) in list.shown(matches.hits.len(), area.height.into()).enumerate() {
            let hit = &matches.hits[at];
            let (style, mark) = self.item_styles(at == list.cursor);
            let mut pen = self.pen(area, y);
            columns::numbers(pen.cursor(at == list.cursor), &columns, hit.row.cost, costs, theme);
            pen.skip(2).last(" ", PLAIN).marked(
                hit.name(&explorer.answer().searchable),
                &hit.letters,
                style,
                mark,
            );
            pen.skip(1).put_cut(costs.symbols().qualifier(hit.row.function).unwrap_or_default(), theme.dim);
        }
        self.scrollbar(area, list.scroll(matches.hits.len()));
    }
}

pub fn prompt(pen: &mut Pen, search: &Search, theme: &Theme) {
    let (input, syntax) = search.prompt();
    let (sign, other) = if syntax == Syntax::Text { ("/", "regex") } else { ("regex /", "text") };
    if pen.room() > width(input.value()) + 40 {
        pen.last(&format!(" {other}  Esc cancel "), theme.dim).last("Ctrl-r", theme.dim);
    }
    pen.skip(1).put(sign, theme.accent).input(input, theme.cursor);
}
