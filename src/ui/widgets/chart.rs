//! Stacked columns with axes.

use ratatui::layout::Rect;
use ratatui::style::{Color, Style};

use crate::model::Unit;
use crate::text::decimal::proportion;
use crate::text::width::width;
use crate::ui::Screen;

pub const EIGHTHS: [&str; 9] = [" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"];

/// The eighths of a cell that a share of so many rows takes.
pub fn eighths(share: f64, rows: usize) -> usize {
    ((share * (rows * 8) as f64).round() as usize).max(usize::from(share > 0.0)).min(rows * 8)
}

/// How one series is drawn.
#[derive(Clone, Copy, Debug)]
pub struct Band {
    pub colour: Color,
    /// Takes the place of the colour where there is none.
    pub texture: &'static str,
}

impl Screen<'_> {
    /// The swatch of a band in a legend.
    pub fn swatch(&self, band: Band) -> (&'static str, Style) {
        (if self.theme.has_colour() { "■" } else { band.texture }, Style::new().fg(band.colour))
    }

    /// Draws one column of the plot: `values` from the bottom up, on an axis that ends at `top`. Returns how many
    /// rows it takes.
    pub fn stack(&mut self, column: usize, values: &[(Band, f64)], top: i64) -> usize {
        let plot = self.layout.plot;
        let theme = self.theme;
        let rows = usize::from(plot.height);
        let can_split = theme.has_colour() && !theme.is_ascii;
        let mut sum = 0.0;
        let scale = (rows * 8) as f64 / top.max(1) as f64;
        let ends = values.iter().map(|&(band, value)| {
            sum += value.max(0.0) * scale;
            (band, (sum.round() as usize).max(usize::from(sum > 0.0)).min(rows * 8))
        });
        let ends: Vec<(Band, usize)> = ends.collect();
        let height = ends.last().map_or(0, |&(_, end)| end);
        let at = |eighth: usize| ends.iter().find(|&&(_, end)| end > eighth).copied();
        for row in 0..height.div_ceil(8) {
            let floor = row * 8;
            let filled = (height - row * 8).min(8);
            let Some((main, _)) = at(floor + filled / 2) else { continue };
            // A cell has two colours: for two bands, or for one and the background.
            let (symbol, style) = match (at(floor + 1), at(floor + 6)) {
                _ if !theme.has_colour() && filled >= 4 && main.texture != "█" => {
                    (main.texture, Style::new())
                }
                (Some((lower, end)), Some((upper, _))) if can_split && filled == 8 && end < floor + 7 => {
                    (EIGHTHS[end - floor], Style::new().fg(lower.colour).bg(upper.colour))
                }
                _ => (EIGHTHS[filled], Style::new().fg(main.colour)),
            };
            self.pen(plot, rows - 1 - row).skip(column).put(symbol, style);
        }
        height.div_ceil(8)
    }

    /// Columns as high as these shares of `area`. One that is not 0 always shows.
    pub fn bars(&mut self, area: Rect, shares: impl Iterator<Item = f64>, style: Style) {
        let rows = usize::from(area.height);
        for (column, share) in shares.enumerate() {
            let height = eighths(share, rows);
            for row in 0..height.div_ceil(8) {
                self.pen(area, rows - 1 - row).skip(column).put(EIGHTHS[(height - row * 8).min(8)], style);
            }
        }
    }

    /// The vertical axis of [`Screen::bars`], with the value at its top.
    pub fn bar_axis(&mut self, area: Rect, top: &str) {
        let gutter = Rect { x: 0, width: area.x, ..area };
        let dim = self.theme.dim;
        for row in 0..area.height.into() {
            let (label, line) = if row == 0 { (top, "┤") } else { ("", "│") };
            self.pen(gutter, row).right(label, usize::from(area.x).saturating_sub(1), dim).put(line, dim);
        }
    }

    /// A line up a column of the plot, above the `used` rows.
    pub fn rule(&mut self, column: usize, used: usize, style: Style) {
        let plot = self.layout.plot;
        for row in 0..usize::from(plot.height).saturating_sub(used) {
            self.pen(plot, row).skip(column).put("┊", style);
        }
    }

    /// The row of the chart that is `rows` below the plot, over the plot's columns.
    pub fn below_plot(&self, rows: u16) -> Rect {
        let plot = self.layout.plot;
        let y = plot.bottom() + rows;
        Rect { y, height: u16::from(y < self.layout.chart.bottom()), ..plot }
    }

    /// The two axes, with values up to `top` at the left. A label stands for the top edge of its row.
    pub fn axes(&mut self, top: i64, unit: Unit) {
        let plot = self.layout.plot;
        let dim = self.theme.dim;
        let rows = usize::from(plot.height);
        let gutter = Rect { x: 0, width: plot.x, height: plot.height + 1, ..plot };
        let cells = usize::from(plot.x).saturating_sub(1);
        for row in 0..rows {
            let has_label = row == 0 || rows >= 6 && row == rows / 2;
            let value = proportion(top, (rows - row) as i64, rows as i64);
            let label = if has_label { unit.short(value) } else { String::new() };
            self.pen(gutter, row).right(&label, cells, dim).put(if has_label { "┤" } else { "│" }, dim);
        }
        self.pen(gutter, rows).right("0", cells, dim).put("└", dim);
        self.pen(self.below_plot(0), 0).fill("─", dim);
    }

    /// Times below the axis, as many as fit. `label` takes a fraction of the axis.
    pub fn time_labels(&mut self, label: impl Fn(i64, i64) -> String) {
        let area = self.below_plot(1);
        let dim = self.theme.dim;
        let columns = usize::from(area.width);
        let steps = usize::from(area.width / 30).clamp(1, 4);
        for step in 0..=steps {
            let text = label(step as i64, steps as i64);
            self.pen(area, 0).skip(columns.saturating_sub(width(&text)) * step / steps).put(&text, dim);
        }
    }
}
