//! The Functions view.

use ratatui::style::Style;

use super::Screen;
use super::chart::EIGHTHS;
use super::columns::{self, Column, Part};
use super::frame::summary;
use super::pen::PLAIN;
use crate::analysis::SortKey;
use crate::app::{Explorer, Listing};
use crate::model::{FunctionId, Scope, Shape, Timeline};
use crate::text::shorten::{file_name, fit_name};
use crate::text::width::{cut_end, width};

/// A column after the name.
struct Further<'a> {
    title: &'a str,
    cells: usize,
    kind: Kind<'a>,
}

enum Kind<'a> {
    Module,
    Extra(usize),
    /// A sparkline of live bytes over all snapshots.
    History(&'a Timeline),
}

impl Screen<'_> {
    pub(super) fn functions(&mut self, explorer: &Explorer) {
        let Some(listing) = &explorer.functions.listing else { return };
        let (area, theme, costs) = (self.layout.tree, self.theme, &explorer.view.function_costs);
        let (main, other) = match listing.sort {
            _ if !costs.metric().has_self => (Part::Total, None),
            SortKey::Total if listing.has_totals => (Part::Total, Some(Part::Own)),
            SortKey::Growth => (Part::Own, (area.width >= 120).then_some(Part::Total)),
            _ => (Part::Own, listing.has_totals.then_some(Part::Total)),
        };
        let columns = Column::choose(costs, main, other, area.width);
        let sorted = matches!(listing.sort, SortKey::Own | SortKey::Total | SortKey::Growth).then_some(main);

        let mut pen = self.pen(self.layout.heading, 0);
        columns::titles(&mut pen, &columns, sorted, theme);
        let room = usize::from(area.width).saturating_sub(columns::width(&columns) + 5);
        let (further, has_more) = further_columns(explorer, listing, room);
        pen.last(if has_more { "›" } else { " " }, theme.accent);
        for column in further.iter().rev() {
            let is_sorted = matches!((&column.kind, listing.sort), (Kind::Module, SortKey::Module))
                || matches!((&column.kind, listing.sort), (Kind::Extra(at), SortKey::Extra(sorted)) if *at == sorted);
            let title =
                format!("{}{}", if is_sorted { "▼" } else { "" }, cut_end(column.title, column.cells - 2));
            pen.last(&column.pad(&title), if is_sorted { theme.strong } else { theme.dim });
        }
        let order = (listing.sort == SortKey::Name).then_some("by name");
        summary(
            pen.skip(2),
            explorer,
            if listing.shape == Shape::Flat { Default::default() } else { listing.shape },
            order,
            theme,
        );

        if listing.rows.is_empty() {
            return self.no_rows(explorer, area);
        }
        let list = explorer.functions.list;
        let positions = list.shown(listing.rows.len(), area.height.into());
        let shown: Vec<_> = listing.rows[positions.clone()].iter().map(|row| row.function).collect();
        for (y, at) in positions.enumerate() {
            let (row, is_selected) = (listing.rows[at], at == list.cursor);
            let (name, style) =
                (self.name(explorer, row.function), self.name_style(explorer, row.function, is_selected));
            let (hue, whole_names) =
                (Style::new().fg(theme.hue(self.hue(explorer, row.function))), self.app.whole_names);
            let distinction = self.distinction(explorer, row.function, &shown);
            let mut pen = self.pen(area, y);
            columns::numbers(pen.cursor(is_selected), &columns, row.cost, costs, theme);
            pen.skip(2).put("•", hue).skip(1).last(" ", PLAIN);
            for column in further.iter().rev() {
                let (text, style) = match column.kind {
                    Kind::Module => (
                        listing
                            .table
                            .symbols
                            .module(row.function)
                            .map(file_name)
                            .unwrap_or_default()
                            .to_owned(),
                        theme.dim,
                    ),
                    Kind::Extra(at) => {
                        (listing.table.extras[at].text(row.function).unwrap_or_default(), PLAIN)
                    }
                    Kind::History(timeline) => {
                        (sparkline(explorer, timeline, row.function, column.cells - 1), hue)
                    }
                };
                pen.last(&column.pad(&text), style);
            }
            pen.put(&fit_name(name, pen.room(), whole_names), style);
            pen.put_cut(&distinction.unwrap_or_default(), theme.dim);
        }
    }
}

impl Further<'_> {
    fn pad(&self, text: &str) -> String {
        let text = cut_end(text, self.cells - 1);
        let gap = " ".repeat(self.cells - 1 - width(&text));
        if matches!(self.kind, Kind::Extra(_)) { format!(" {gap}{text}") } else { format!(" {text}{gap}") }
    }
}

/// As many columns as leave the name enough of `room`, and whether there are more.
fn further_columns<'a>(
    explorer: &'a Explorer,
    listing: &'a Listing,
    room: usize,
) -> (Vec<Further<'a>>, bool) {
    let is_heap = explorer.view.costs().metric().scope == Scope::Snapshot;
    let history = explorer.profile().timeline.iter().filter(|_| is_heap && explorer.zooms.is_empty());
    let history = history.map(|timeline| Further {
        title: "Over time",
        cells: (room / 4).clamp(13, 25),
        kind: Kind::History(timeline),
    });
    let others = listing.further.iter().skip(explorer.functions.first_column).map(|&column| match column {
        SortKey::Extra(at) => {
            // Nested metrics differ at the end of their names: `CPU Time:Spin Time`.
            let name = &listing.table.extras[at].name;
            let title = name.rsplit(':').next().filter(|last| last.len() > 1).unwrap_or(name);
            Further { title, cells: (width(title) + 2).clamp(10, 18), kind: Kind::Extra(at) }
        }
        _ => Further { title: "Module", cells: (room / 5).clamp(12, 24), kind: Kind::Module },
    });
    let is_scrolled = explorer.functions.first_column > 0;
    let mut all: Vec<Further> = history.filter(|_| !is_scrolled).chain(others).collect();
    let (count, mut used) = (all.len(), 0);
    all.truncate(
        all.iter()
            .enumerate()
            .take_while(|(at, column)| {
                used += column.cells;
                used + if *at == 0 { 22 } else { (room * 2 / 5).max(34) } <= room
            })
            .count(),
    );
    let has_more = all.len() < count && listing.further.len() > 1;
    (all, has_more)
}

/// A site's own bytes in the snapshots that have a tree, scaled to its largest.
fn sparkline(explorer: &Explorer, timeline: &Timeline, site: FunctionId, cells: usize) -> String {
    let trees = timeline.snapshots.iter().enumerate().filter(|(_, snapshot)| snapshot.samples.is_some());
    let values: Vec<i64> =
        trees.map(|(position, _)| explorer.view.overview.history.bytes(site, position)).collect();
    let Some(&largest) = values.iter().max().filter(|&&largest| largest > 0) else { return String::new() };
    let cell = |cell: usize| {
        let (from, to) = (cell * values.len() / cells, (cell + 1) * values.len() / cells);
        let value = values[from..to.max(from + 1)].iter().max().copied().unwrap_or(0);
        EIGHTHS[(value.max(0) as f64 / largest as f64 * 7.0).ceil() as usize]
    };
    (0..cells).map(cell).collect()
}
