//! The Functions view.

use crate::analysis::SortKey;
use crate::app::Explorer;
use crate::app::views::{FunctionsView, Listing, SideColumn};
use crate::model::{FunctionId, Scope, Shape};
use crate::text::fit::{first_words, fit_name};
use crate::text::width::{cut_end, fits, width};
use crate::ui::{Column, EIGHTHS, PLAIN, Part, Screen, columns, summary};

/// A column after the name.
struct Further<'a> {
    title: &'a str,
    cells: usize,
    /// `None` for the sparkline of a site's live bytes over all snapshots.
    column: Option<SideColumn>,
}

impl Screen<'_> {
    pub fn functions(&mut self, explorer: &Explorer, view: &FunctionsView) {
        let Some((listing, list, first_column)) = view.shown() else { return };
        let area = self.layout.rows;
        let theme = self.theme;
        let costs = &explorer.answer().function_costs;
        let (main, other) = match listing.sort {
            _ if !costs.metric().has_self => (Part::Total, None),
            SortKey::Total if listing.has_totals => (Part::Total, Some(Part::SelfCost)),
            SortKey::Growth => (Part::SelfCost, (area.width >= 120).then_some(Part::Total)),
            _ => (Part::SelfCost, listing.has_totals.then_some(Part::Total)),
        };
        let columns = Column::choose(costs, main, other, area.width);
        let columns = Column::with_margins(columns, costs, area.width);
        let sorted =
            matches!(listing.sort, SortKey::SelfCost | SortKey::Total | SortKey::Growth).then_some(main);

        let mut pen = self.pen(self.layout.heading, 0);
        columns::titles(&mut pen, &columns, costs, sorted, theme);
        let room = usize::from(area.width).saturating_sub(columns::width(&columns, costs) + 5);
        let (further, has_more) = further_columns(explorer, listing, first_column, room);
        pen.last(if has_more { " ›" } else { "  " }, theme.accent);
        for column in further.iter().rev() {
            let is_sorted = column.column.is_some_and(|column| column.sort_key() == listing.sort);
            let mark = if is_sorted { "▼" } else { "" };
            let title = format!("{mark}{}", cut_end(column.title, column.cells - 2));
            pen.last(&column.pad(&title), if is_sorted { theme.strong } else { theme.dim });
        }
        let shape = if listing.shape == Shape::Flat { Shape::Exact } else { listing.shape };
        summary(pen.skip(2), explorer, shape, (listing.sort == SortKey::Name).then_some("by name"), theme);

        if listing.rows.is_empty() {
            return self.no_rows(explorer, area);
        }
        let has_modules = further.iter().any(|column| column.column == Some(SideColumn::Module));
        let positions = list.shown(listing.rows.len(), area.height.into());
        let shown: Vec<_> = listing.rows[positions.clone()].iter().map(|row| row.function).collect();
        for (y, at) in positions.enumerate() {
            let row = listing.rows[at];
            let is_selected = at == list.cursor;
            let name = self.name(explorer, row.function);
            let style = self.name_style(explorer, row.function, is_selected, main.is_quiet(row.cost));
            let hue = self.marker_style(explorer, row.function);
            let whole_names = self.app.settings.whole_names;
            let distinction = self.distinction(explorer, row.function, &shown).unwrap_or_default();
            let mut pen = self.pen(area, y);
            columns::numbers(pen.cursor(is_selected), &columns, row.cost, costs, theme);
            pen.skip(2).last("  ", PLAIN);
            for column in further.iter().rev() {
                let (text, style) = match column.column {
                    Some(side @ SideColumn::Module) => (side.text(&listing.table, row.function), theme.dim),
                    Some(side) => (side.text(&listing.table, row.function), PLAIN),
                    None => (sparkline(explorer, row.function, column.cells - 1), hue),
                };
                pen.last(&column.pad(&text.unwrap_or_default()), style);
            }
            let room = pen.room() - width(&distinction).min(pen.room() / 3);
            pen.put(&fit_name(name, room, whole_names), style);
            pen.put(&first_words(&distinction, pen.room()), theme.dim);
            // Without its column, a module is named where it is not the usual one and the name leaves room.
            let module = SideColumn::Module.text(&listing.table, row.function).filter(|_| !has_modules);
            let is_news = |module: &String| Some(module) != listing.usual_module.as_ref() && module != name;
            if let Some(module) =
                module.filter(is_news).filter(|module| fits(module, pen.room().saturating_sub(2)))
            {
                pen.last(&module, theme.dim);
            }
        }
        self.scrollbar(area, list.scroll(listing.rows.len()));
    }
}

impl Further<'_> {
    fn pad(&self, text: &str) -> String {
        let text = cut_end(text, self.cells - 1);
        let gap = " ".repeat(self.cells - 1 - width(&text));
        let is_number = matches!(self.column, Some(SideColumn::Extra(_)));
        if is_number { format!(" {gap}{text}") } else { format!(" {text}{gap}") }
    }
}

/// As many columns as leave the names enough of `room`, and whether there are more. Until the user asks for the
/// columns from a `first` on, names keep all that they need and a column must say something.
fn further_columns<'a>(
    explorer: &Explorer,
    listing: &'a Listing,
    first: Option<usize>,
    room: usize,
) -> (Vec<Further<'a>>, bool) {
    let is_heap =
        explorer.profile().timeline.is_some() && explorer.answer().costs().metric().scope == Scope::Snapshot;
    let history = Further { title: "Over time", cells: (room / 4).clamp(13, 25), column: None };
    let offered = first.map_or(0..listing.varied, |first| first..listing.side_columns.len());
    let others = listing.side_columns[offered].iter().map(|&column| match column {
        SideColumn::Extra(at) => {
            // Nested metrics differ at the end of their names: `CPU Time:Spin Time`.
            let name = &listing.table.extras[at].name;
            let title = name.rsplit(':').next().filter(|last| last.len() > 1).unwrap_or(name);
            Further { title, cells: (width(title) + 2).clamp(10, 18), column: Some(column) }
        }
        SideColumn::Module => {
            Further { title: "Module", cells: (room / 5).clamp(12, 24), column: Some(column) }
        }
    });
    let mut all = Vec::from_iter((is_heap && !explorer.is_zoomed() && first.is_none()).then_some(history));
    all.extend(others);
    let for_name = |count| match first {
        None => listing.name_cells.max(22),
        Some(_) if count == 1 => 22,
        Some(_) => (room * 2 / 5).max(34),
    };
    let cells = |count: usize| all[..count].iter().map(|column| column.cells).sum::<usize>();
    let count = (1..=all.len()).take_while(|&count| cells(count) + for_name(count) <= room).count();
    all.truncate(count);
    let shown = all.iter().filter(|further| further.column.is_some()).count();
    let has_more = first.unwrap_or(0) + shown < listing.side_columns.len();
    (all, has_more)
}

fn sparkline(explorer: &Explorer, site: FunctionId, cells: usize) -> Option<String> {
    let trend = explorer.answer().overview.history.trend(explorer.profile().timeline.as_ref()?, site, cells);
    Some(trend.into_iter().map(|height| EIGHTHS[(height * 7.0).ceil() as usize]).collect())
}
