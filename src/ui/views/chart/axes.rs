//! The two rows above the lanes: where the window is in the run, and its times.

use ratatui::layout::Rect;

use crate::analysis::TimeRange;
use crate::analysis::chart::Chart;
use crate::app::views::plot;
use crate::model::Unit;
use crate::text::units::moment;
use crate::text::width::fits;
use crate::ui::{EIGHTHS, Screen, eighths};

/// The least room for a time on the axis.
const TICK_CELLS: i64 = 13;

impl Screen<'_> {
    pub(super) fn chart_overview(&mut self, chart: &Chart, window: TimeRange) {
        let theme = self.theme;
        let area = plot(self.layout.chart);
        self.gutter(self.layout.chart, &format!("run {}", Unit::Nanoseconds.short(chart.extent.length())));
        let columns = usize::from(area.width);
        let lit = Chart::columns(window, chart.extent, columns);
        let mut pen = self.pen(area, 0);
        for (column, load) in chart.overview(columns).enumerate() {
            // Seven eighths at most, so that the window's shade shows above it.
            let bar = EIGHTHS[eighths(load * 7.0 / 8.0, 1)];
            let is_lit = lit.contains(&column) && lit.len() < columns;
            pen.put(bar, if is_lit { theme.share.patch(theme.accent) } else { theme.dim });
        }
    }

    /// Ticks at round times. `range` is shaded.
    pub(super) fn time_axis(&mut self, window: TimeRange, range: Option<TimeRange>) {
        let theme = self.theme;
        let area = plot(self.layout.heading);
        self.gutter(self.layout.heading, &format!("here {}", Unit::Nanoseconds.short(window.length())));
        let columns = usize::from(area.width);
        let least = (window.length() / (columns as i64).max(1)).saturating_mul(TICK_CELLS);
        let mut steps = (0..19).flat_map(|exponent| [1, 2, 5].map(|digit| digit * 10i64.pow(exponent)));
        let step = steps.find(|&step| step >= least).unwrap_or(i64::MAX);
        let first = window.from.saturating_add((step - window.from.rem_euclid(step)) % step);
        let ticks = std::iter::successors(Some(first), |time| time.checked_add(step));
        for time in ticks.take_while(|&time| time < window.to).take(columns) {
            let text = format!("▏{}", if time == 0 { "0".into() } else { moment(time, step) });
            let mut pen = self.pen(area, 0);
            pen.skip(Chart::columns(TimeRange { from: time, to: time }, window, columns).start);
            pen.put(if fits(&text, pen.room()) { &text } else { "▏" }, theme.dim);
        }
        let shaded = range.map_or(0..0, |range| Chart::columns(range, window, columns));
        let shaded = Rect { x: area.x + shaded.start as u16, width: shaded.len() as u16, ..area };
        self.buffer.set_style(shaded.intersection(area), theme.found.not_underlined().reversed());
    }

    fn gutter(&mut self, row: Rect, text: &str) {
        let dim = self.theme.dim;
        let mut pen = self.pen(Rect { width: plot(row).x, ..row }, 0);
        let shown = if fits(text, pen.room().saturating_sub(1)) { text } else { "" };
        pen.skip(1).put(shown, dim);
    }
}
