//! Draws the app into a buffer. It only reads state, and a frame costs what the screen holds.

mod activity;
mod ascii;
mod callers;
mod chart;
mod columns;
mod details;
mod frame;
mod functions;
mod hints;
mod icicle;
mod memory;
mod overlays;
mod pen;
mod placeholders;
mod prompt;
mod source;
#[cfg(test)]
mod tests;
mod theme;
mod tree;

use pen::Pen;
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
pub use theme::{Background, Depth, Theme};

use crate::app::{App, Area, Content, Explorer, Layout, Mode, Pane};
use crate::model::{FunctionId, Kind};
use crate::text::shorten::{common_prefix, difference, file_name};
use crate::text::width::wrap;

/// A frame while it is being drawn.
struct Screen<'a> {
    buffer: &'a mut Buffer,
    app: &'a App,
    theme: &'a Theme,
    layout: Layout,
}

/// The whole screen for the app as it is now.
pub fn draw(app: &App, theme: &Theme) -> Buffer {
    let mut buffer = Buffer::empty(Rect::new(0, 0, app.size.0, app.size.1));
    let mut screen = Screen { buffer: &mut buffer, app, theme, layout: app.layout() };
    screen.tabs();
    match (&app.mode, app.tabs.get(app.current).map(|tab| &tab.content)) {
        (Mode::Pager(pager), _) => screen.pager(pager),
        (Mode::Source(source), Some(Content::Open(explorer))) => screen.source(source, explorer),
        (_, Some(Content::Open(explorer))) => screen.explorer(explorer),
        (_, Some(Content::Loading)) => screen.loading(),
        (_, Some(Content::Failed(refusal))) => screen.refusal(refusal),
        (_, None) => screen.welcome(),
    }
    match (&app.mode, app.explorer()) {
        (Mode::Search(search), Some(explorer)) => screen.matches(search, explorer),
        (Mode::Menu(menu), _) => screen.menu(menu),
        _ => {}
    }
    screen.prompt();
    if theme.is_ascii {
        ascii::convert(&mut buffer);
    }
    buffer
}

impl<'a> Screen<'a> {
    fn explorer(&mut self, explorer: &Explorer) {
        self.context(explorer);
        match explorer.pane {
            Pane::Tree | Pane::Timeline => {
                match (&explorer.profile().timeline, &explorer.view.overview.activity) {
                    (Some(timeline), _) => self.memory(explorer, timeline),
                    (None, Some(activity)) => self.activity(explorer, activity),
                    (None, None) => self.message(
                        self.layout.chart,
                        "This profile has no time axis: no snapshots, and no timed samples.",
                    ),
                }
                self.tree(explorer);
            }
            Pane::Icicle => self.icicle(explorer),
            Pane::Functions => self.functions(explorer),
            Pane::Callers => self.callers(explorer),
        }
        self.details(explorer);
        self.selection(explorer);
    }

    /// A pen at the start of a row of `area`. Beyond the area's end, it writes nothing.
    fn pen(&mut self, area: Area, row: usize) -> Pen<'_> {
        Pen::new(self.buffer, area, row)
    }

    /// A function's name, whole or short as the user chose.
    fn name<'e>(&self, explorer: &'e Explorer, function: FunctionId) -> &'e str {
        let symbols = explorer.view.tree.symbols();
        if self.app.whole_names { symbols.name(function) } else { symbols.short_name(function) }
    }

    /// What tells a function from another of the same short name among `shown`, such as an overload.
    fn distinction(&self, explorer: &Explorer, function: FunctionId, shown: &[FunctionId]) -> Option<String> {
        let symbols = explorer.view.tree.symbols();
        let is_namesake = |&&other: &&FunctionId| {
            other != function && self.name(explorer, other) == self.name(explorer, function)
        };
        let (name, namesakes) = (symbols.name(function), shown.iter().filter(is_namesake));
        let alike = |other: &&str| common_prefix(name.as_bytes(), other.as_bytes());
        let text = match namesakes.map(|&other| symbols.name(other)).max_by_key(alike)? {
            other if other == name => file_name(symbols.module(function)?).into(),
            other => difference(name, other),
        };
        Some(format!(" {text}"))
    }

    /// Which of the theme's hues a function has.
    fn hue(&self, explorer: &Explorer, function: FunctionId) -> usize {
        self.app.colours.hue(explorer.view.tree.symbols().key(function))
    }

    /// The style of a function's name on a row.
    fn name_style(&self, explorer: &Explorer, function: FunctionId, is_selected: bool) -> Style {
        let is_found = explorer.found.as_ref().is_some_and(|found| found.matches(function));
        let is_real = !matches!(explorer.view.tree.symbols().kind(function), Kind::Pruned);
        match (is_selected, is_found) {
            (true, true) => self.theme.cursor.underlined(),
            (true, false) => self.theme.cursor,
            (false, true) => self.theme.found,
            (false, false) if is_real => Default::default(),
            (false, false) => self.theme.dim,
        }
    }

    /// Text in the middle of an area that has nothing else to show.
    fn message(&mut self, area: Area, text: &str) {
        let (columns, dim) = (usize::from(area.width), self.theme.dim);
        let lines: Vec<&str> =
            wrap(text, columns.saturating_sub(4).clamp(1, 76)).take(area.height.into()).collect();
        let first = (usize::from(area.height) - lines.len()) / 2;
        for (row, line) in lines.into_iter().enumerate() {
            self.pen(area, first + row)
                .skip(columns.saturating_sub(crate::text::width::width(line)) / 2)
                .put(line, dim);
        }
    }
}
