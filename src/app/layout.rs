//! How the screen is divided. Scrolling and the mouse need it as much as drawing does.

use super::explorer::{Explorer, Pane};
use super::tree_view::Window;
use super::{App, Menu, Mode};

/// From this width on there is a details pane.
const WIDE: u16 = 150;
const DETAILS_WIDTH: u16 = 46;
/// The room for the labels of a chart's vertical axis.
const AXIS_WIDTH: u16 = 10;
const SMALL_CHART: u16 = 5;
const SEARCH_ROWS: u16 = 10;
/// How many of the places tried for a missing source file are listed.
pub const MAX_TRIED: usize = 10;

/// A rectangle of cells.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Area {
    pub x: u16,
    pub y: u16,
    pub width: u16,
    pub height: u16,
}

impl Area {
    /// Splits off up to `rows` at the top.
    pub fn take_top(&mut self, rows: u16) -> Area {
        let top = Area { height: rows.min(self.height), ..*self };
        (self.y, self.height) = (self.y + top.height, self.height - top.height);
        top
    }

    pub fn take_bottom(&mut self, rows: u16) -> Area {
        let rows = rows.min(self.height);
        self.height -= rows;
        Area { y: self.y + self.height, height: rows, ..*self }
    }

    pub fn take_right(&mut self, columns: u16) -> Area {
        let columns = columns.min(self.width);
        self.width -= columns;
        Area { x: self.x + self.width, width: columns, ..*self }
    }

    /// The cell as a column and a row of this area, if it is inside.
    pub fn locate(&self, x: u16, y: u16) -> Option<(usize, usize)> {
        let (column, row) = (x.checked_sub(self.x)?, y.checked_sub(self.y)?);
        (column < self.width && row < self.height).then_some((column.into(), row.into()))
    }

    /// The room for a tree. Its indentation may take about a quarter of the width.
    pub fn window(&self) -> Window {
        Window { rows: self.height.into(), levels: usize::from(self.width * 3 / 11 / self.indent()).max(2) }
    }

    /// The cells for one level of a tree.
    pub fn indent(&self) -> u16 {
        if self.width >= 110 { 2 } else { 1 }
    }
}

/// The parts of the screen, from the top. Those that are not shown have no rows.
#[derive(Clone, Copy, Debug, Default)]
pub struct Layout {
    pub tabs: Area,
    /// The zoom, the filters and the comparison; else a warning.
    pub context: Area,
    /// A chart with its axes and legend, and the part of it that is plotted.
    pub chart: Area,
    pub plot: Area,
    pub heading: Area,
    /// The rows of the tree, the icicle or the table.
    pub tree: Area,
    /// The same room in the Callers view; the row between the two is a heading.
    pub sides: [Area; 2],
    pub details: Area,
    pub selection: Area,
    pub prompt: Area,
    /// All between the tabs and the prompt, less a row for a title.
    pub overlay: Area,
    /// The matches of a search, less a row for a title. They cover the rows, which stay where they are.
    pub matches: Area,
}

impl Layout {
    fn new(size: (u16, u16), explorer: Option<&Explorer>) -> Layout {
        let mut rest = Area { x: 0, y: 0, width: size.0, height: size.1 };
        // On a tiny screen the data has the first claim.
        let from = |rows: u16| u16::from(size.1 >= rows);
        let mut layout =
            Layout { prompt: rest.take_bottom(from(2)), tabs: rest.take_top(from(4)), ..Layout::default() };
        layout.overlay = rest;
        layout.overlay.take_top(from(5));
        layout.matches = { layout.overlay }.take_bottom(SEARCH_ROWS.min(rest.height / 2));
        layout.selection = rest.take_bottom(from(8));
        let Some(explorer) = explorer else { return Layout { tree: rest, ..layout } };

        layout.context = rest.take_top(if explorer.has_context() { from(6) } else { 0 });
        let (has_snapshots, has_times) =
            (explorer.profile().timeline.is_some(), explorer.view.overview.activity.is_some());
        let (rows, margin) = match explorer.pane {
            Pane::Tree if has_snapshots && rest.height >= 16 => (SMALL_CHART + rest.height / 20 - 1, 1),
            Pane::Timeline if has_snapshots && rest.height >= 8 => {
                ((rest.height * 2 / 3).max(14).min(rest.height - 2).min(32), 5)
            }
            Pane::Timeline if has_times && rest.height >= 8 => ((rest.height * 2 / 5 + 1).min(16), 2),
            Pane::Timeline => (rest.height / 6, u16::MAX),
            _ => (0, 0),
        };
        layout.chart = rest.take_top(rows);
        layout.plot = { layout.chart }.take_right(size.0.saturating_sub(AXIS_WIDTH));
        layout.plot.take_bottom(margin);
        layout.plot.take_right(1);
        layout.plot.take_top(u16::from(explorer.pane == Pane::Timeline));
        if size.0 >= WIDE && explorer.pane != Pane::Icicle {
            layout.details = rest.take_right(DETAILS_WIDTH);
        }
        layout.heading = rest.take_top(from(7));
        layout.tree = rest;
        layout.sides[0] = rest.take_top(rest.height / 2);
        rest.take_top(from(7));
        layout.sides[1] = rest;
        layout
    }

    /// The frame of a menu, and the rows for its items.
    pub fn menu(&self, menu: &Menu) -> (Area, Area) {
        let (room, width) = (self.overlay, self.overlay.width.min(menu.width() as u16));
        let height = room.height.min(menu.items.len().clamp(1, 1000) as u16 + 3);
        let frame =
            Area { x: (room.width - width) / 2, y: room.y + (room.height - height) / 3, width, height };
        let mut rows = Area { x: frame.x + 1, width: width.saturating_sub(2), ..frame };
        rows.take_top(2);
        rows.take_bottom(1);
        (frame, rows)
    }

    /// The rows of source that fit, below any list of places tried.
    pub fn source_rows(&self, mode: &Mode) -> usize {
        let Mode::Source(source) = mode else { return 0 };
        let tried = source.file().text.as_ref().err().map_or(0, |tried| tried.len().min(MAX_TRIED) + 3);
        usize::from(self.overlay.height).saturating_sub(tried + 1)
    }
}

/// The rows that a tree has on a screen of this size, whatever else comes to be shown.
pub fn fewest_tree_rows(size: (u16, u16)) -> usize {
    size.1.saturating_sub(5).into()
}

impl Explorer {
    fn has_context(&self) -> bool {
        let query = &self.view.query;
        let hides_allocators = self.profile().has_allocator_frames && !query.allocators;
        !self.zooms.is_empty()
            || query.is_filtered()
            || query.baseline.is_some()
            || hides_allocators
            || self.warning_count() > 0
    }
}

impl App {
    pub fn layout(&self) -> Layout {
        Layout::new(self.size, self.explorer())
    }
}
