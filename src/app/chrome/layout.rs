//! How the screen is divided. Scrolling and the mouse need it as much as drawing does.

use itertools::Itertools;
use ratatui::layout::Rect;

use crate::app::Explorer;
use crate::app::views::ViewKind;
use crate::model::{Snapshot, Timeline};
use crate::text::width::wrap;

/// From this width on there is a details pane.
const WIDE: u16 = 150;
const DETAILS_WIDTH: u16 = 46;
/// The room for the labels of a chart's vertical axis.
const AXIS_WIDTH: u16 = 10;
const SMALL_CHART: u16 = 5;
const SEARCH_ROWS: u16 = 10;

/// Splits off up to so many rows or columns at one edge of a rectangle, which keeps the rest.
pub trait Carve {
    fn take_top(&mut self, rows: u16) -> Rect;
    fn take_bottom(&mut self, rows: u16) -> Rect;
    fn take_right(&mut self, columns: u16) -> Rect;
}

impl Carve for Rect {
    fn take_top(&mut self, rows: u16) -> Rect {
        let rest = self.take_bottom(self.height.saturating_sub(rows));
        std::mem::replace(self, rest)
    }

    fn take_bottom(&mut self, rows: u16) -> Rect {
        let height = rows.min(self.height);
        self.height -= height;
        Rect { y: self.bottom(), height, ..*self }
    }

    fn take_right(&mut self, columns: u16) -> Rect {
        let width = columns.min(self.width);
        self.width -= width;
        Rect { x: self.right(), width, ..*self }
    }
}

/// The parts of the screen, from the top. Those that are not shown have no rows.
#[derive(Clone, Copy, Debug, Default)]
pub struct Layout {
    pub screen: Rect,
    pub tabs: Rect,
    /// The zoom, the filters and the comparison.
    pub context: Rect,
    /// A chart with its axes and legend, and the part of it that is plotted.
    pub chart: Rect,
    pub plot: Rect,
    /// A second series over the plot's columns, above it. In the Chart, a row about the selected span.
    pub strip: Rect,
    pub heading: Rect,
    /// The rows of the tree, the icicle or the table.
    pub rows: Rect,
    pub details: Rect,
    pub legend: Rect,
    pub selection: Rect,
    /// Warnings that are yet to be read take the place of the selection.
    pub warnings: Rect,
    pub prompt: Rect,
    /// All between the tabs and the prompt, less a row for a title.
    pub overlay: Rect,
    /// The matches of a search, less a row for a title. They cover the rows, which stay where they are.
    pub matches: Rect,
}

impl Layout {
    pub fn new((columns, rows): (u16, u16), explorer: Option<&Explorer>) -> Layout {
        let screen = Rect::new(0, 0, columns, rows);
        let mut layout = Layout { screen, ..Layout::default() };
        let mut rest = screen;
        // On a tiny screen the data has the first claim: each other part gets its row only from some height on.
        let from = |least: u16| u16::from(rows >= least);
        layout.prompt = rest.take_bottom(from(2));
        layout.tabs = rest.take_top(from(4));
        layout.overlay = rest;
        layout.overlay.take_top(from(5));
        layout.matches = { layout.overlay }.take_bottom(SEARCH_ROWS.min(rest.height / 2));
        let warnings = explorer.map_or(0, |explorer| warning_lines(explorer, screen).len() as u16);
        layout.warnings = rest.take_bottom(warnings);
        layout.selection = rest.take_bottom(if warnings == 0 { from(8) } else { 0 });
        let Some(explorer) = explorer else { return Layout { rows: rest, ..layout } };

        let legend = if columns < WIDE && rows >= 30 { 2 } else { 1 };
        layout.legend = rest.take_bottom(if explorer.shows_legend() { legend * from(10) } else { 0 });
        layout.context = rest.take_top(if explorer.has_context() { from(6) } else { 0 });
        let view = explorer.views().current();
        let timeline = explorer.profile().timeline.as_ref();
        let has_snapshots = timeline.is_some();
        let has_times = explorer.answer().overview.has_times();
        // The chart's rows, and how many of them are for the axis and the legend.
        let (chart, margin) = match view {
            ViewKind::Tree if timeline.is_some_and(says_much) && rows >= 20 => (SMALL_CHART + rows / 24, 2),
            ViewKind::Tree if has_snapshots => (from(10), u16::MAX),
            ViewKind::Timeline if has_snapshots && rest.height >= 8 => {
                ((rest.height * 2 / 3).max(14).min(rest.height - 2).min(32), 5)
            }
            ViewKind::Timeline if has_times && rest.height >= 8 => ((rest.height / 2 + 1).min(18), 2),
            ViewKind::Timeline => (from(6), u16::MAX),
            ViewKind::Chart if has_times => (from(10), u16::MAX),
            ViewKind::Chart | ViewKind::Tree | ViewKind::Icicle | ViewKind::Functions | ViewKind::Callers => {
                (0, 0)
            }
        };
        layout.chart = rest.take_top(chart);
        layout.plot = { layout.chart }.take_right(columns.saturating_sub(AXIS_WIDTH));
        layout.plot.take_bottom(margin);
        layout.plot.take_right(1);
        layout.plot.take_top(u16::from(view == ViewKind::Timeline));
        let has_churn =
            timeline.is_some_and(|it| it.snapshots.iter().any(|snapshot| snapshot.allocated.is_some()));
        layout.strip = match view {
            ViewKind::Timeline if has_churn => layout.plot.take_top(layout.plot.height * 2 / 5),
            ViewKind::Timeline if has_times && layout.plot.height > 4 => layout.plot.take_top(2),
            ViewKind::Chart if has_times => rest.take_bottom(from(12)),
            _ => Rect::default(),
        };
        if columns >= WIDE && !matches!(view, ViewKind::Icicle | ViewKind::Chart) {
            layout.details = rest.take_right(DETAILS_WIDTH);
        }
        layout.heading = rest.take_top(from(7));
        Layout { rows: rest, ..layout }
    }

    /// The rows in two parts, with room between them for a second heading.
    pub fn halves(&self, upper_rows: u16) -> [Rect; 2] {
        let mut lower = self.rows;
        let upper = lower.take_top(upper_rows);
        lower.take_top(self.heading.height);
        [upper, lower]
    }
}

/// Whether a heap's chart is worth more than a row: it is neither an excerpt nor nearly flat.
fn says_much(timeline: &Timeline) -> bool {
    let sizes = timeline.snapshots.iter().map(Snapshot::size);
    let (least, most) = sizes.minmax().into_option().unwrap_or_default();
    timeline.missing() < timeline.snapshots.len() && least < most - most / 10
}

/// The lines of the unread warnings, with whether each starts one. A warning is shown whole or not at all: the first if it leaves half the screen, and later
/// ones if all fit in a few rows.
pub fn warning_lines(explorer: &Explorer, screen: Rect) -> Vec<(bool, &str)> {
    let columns = usize::from(screen.width).saturating_sub(4);
    let mut lines = Vec::new();
    for (at, warning) in explorer.unread_warnings().iter().enumerate() {
        let limit = usize::from(if at == 0 { screen.height / 2 } else { screen.height / 12 });
        let wrapped = Vec::from_iter(wrap(warning, columns).take(limit + 1));
        if lines.len() + wrapped.len() > limit {
            break;
        }
        lines.extend(wrapped.into_iter().enumerate().map(|(row, line)| (row == 0, line)));
    }
    lines
}
