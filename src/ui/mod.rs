//! Draws the app into a buffer. It only reads state, and a frame costs what the screen holds.

mod chrome;
mod overlays;
#[cfg(test)]
mod tests;
mod theme;
mod views;
mod widgets;

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
pub use theme::{Background, Depth, Theme};
use widgets::columns::{self, Column, Part};
use widgets::{chart::*, pen::*, tree_rows::*};

use self::chrome::summary;
use crate::app::{App, Colour, Content, Explorer, Layout, Overlay, Scene};
use crate::model::{FunctionId, Kind};
use crate::text::shorten::{common_prefix, difference, file_name};
use crate::text::width::{width, wrap};

/// A frame while it is being drawn.
struct Screen<'a> {
    buffer: &'a mut Buffer,
    app: Scene<'a>,
    theme: &'a Theme,
    layout: Layout,
}

/// The whole screen for the app as it is now.
pub fn draw(app: &App, theme: &Theme) -> Buffer {
    let app = app.scene();
    let mut buffer = Buffer::empty(app.layout.screen);
    let mut screen = Screen { buffer: &mut buffer, app, theme, layout: app.layout };
    screen.tabs();
    match app.tabs.current().map(|tab| &tab.content) {
        _ if matches!(
            app.overlay,
            Some(Overlay::Help(_) | Overlay::Pager(_) | Overlay::Source(_) | Overlay::MachineCode(_))
        ) => {}
        Some(Content::Open(explorer)) => screen.explorer(explorer),
        Some(Content::Loading) => screen.loading(),
        Some(Content::Failed(error)) => screen.error(error),
        None => screen.welcome(),
    }
    if let Some(overlay) = app.overlay {
        screen.overlay(overlay);
    }
    screen.prompt();
    if theme.is_ascii {
        widgets::ascii::convert(&mut buffer);
    }
    buffer
}

impl Screen<'_> {
    /// A pen at the start of a row of `area`. Beyond the area's end, it writes nothing.
    fn pen(&mut self, area: Rect, row: usize) -> Pen<'_> {
        Pen::new(self.buffer, area, row)
    }

    /// A function's name, whole or short as the user chose.
    fn name<'e>(&self, explorer: &'e Explorer, function: FunctionId) -> &'e str {
        let symbols = explorer.answer().tree.symbols();
        if self.app.settings.whole_names { symbols.name(function) } else { symbols.short_name(function) }
    }

    /// What tells a function from its namesakes, or from another of the same short name among `shown`.
    fn distinction(&self, explorer: &Explorer, function: FunctionId, shown: &[FunctionId]) -> Option<String> {
        let symbols = explorer.answer().tree.symbols();
        if let Some(qualifier) = symbols.qualifier(function) {
            return Some(format!(" {qualifier}"));
        }
        let shown_as = self.name(explorer, function);
        let namesakes = shown.iter().filter(|&&id| id != function && self.name(explorer, id) == shown_as);
        let name = symbols.name(function);
        let alike = |other: &&str| common_prefix(name.as_bytes(), other.as_bytes());
        let text = match namesakes.map(|&other| symbols.name(other)).max_by_key(alike)? {
            other if other == name => file_name(symbols.module(function)?).into(),
            other => difference(name, other),
        };
        (!text.is_empty()).then(|| format!(" {text}"))
    }

    /// The colour of a function, which is the same in every view.
    fn colour(&self, explorer: &Explorer, function: FunctionId) -> Colour {
        self.app.colours.of_package(explorer.answer(), explorer.answer().packages.tint(function))
    }

    /// The style of the mark before a function's name: that of its band in the memory chart, if it has one.
    fn marker_style(&self, explorer: &Explorer, function: FunctionId) -> Style {
        let band =
            self.app.colours.of_site(explorer.answer(), function).filter(|_| self.layout.plot.height > 0);
        band.map_or(self.theme.dim, |colour| PLAIN.fg(self.theme.fill(colour)))
    }

    /// The style of a function's name on a row. A quiet row's change is only noise.
    fn name_style(
        &self,
        explorer: &Explorer,
        function: FunctionId,
        is_selected: bool,
        is_quiet: bool,
    ) -> Style {
        let is_found = explorer.found().is_some_and(|found| found.matches(function));
        let answer = explorer.answer();
        let is_real = !matches!(answer.tree.symbols().kind(function), Kind::Pruned);
        match (is_selected, is_found) {
            (true, true) => self.theme.cursor.underlined(),
            (true, false) => self.theme.cursor,
            (false, true) => self.theme.found,
            (false, false) if is_quiet => self.theme.dim,
            // The hues of the memory chart above are those of sites, and would be taken for these.
            (false, false) if is_real && explorer.is_showing_memory() => PLAIN,
            // In a comparison colour stands for the change, and where all is one package it would say nothing.
            (false, false)
                if is_real && (answer.costs().is_comparison() || answer.packages.largest().len() < 2) =>
            {
                PLAIN
            }
            (false, false) if is_real => self.theme.ink(self.colour(explorer, function)),
            (false, false) => self.theme.dim,
        }
    }

    /// Text in the middle of an area that has nothing else to show.
    fn message(&mut self, area: Rect, text: &str) {
        let columns = usize::from(area.width);
        let dim = self.theme.dim;
        let lines =
            Vec::from_iter(wrap(text, columns.saturating_sub(4).clamp(1, 76)).take(area.height.into()));
        let first = (usize::from(area.height) - lines.len()) / 2;
        for (row, line) in lines.into_iter().enumerate() {
            self.pen(area, first + row).skip(columns.saturating_sub(width(line)) / 2).put(line, dim);
        }
    }
}
