//! The Chart view.
//!
//! ```text
//!  run 12.0 s    ▁▁▂▂▅▇▇▅▂▁▁▁▁▁▁▁▁▁▁▁▁▁▁▁▁▁▁      the overview, on which the window is lit
//!  150 ms        ▏1.20 s      ▏1.25 s
//! ▶main          ▏handle_request                  the chosen lane
//!                ▏parse   ▏query       ▏render
//!  worker-1      ▃▃▅▇███▇▂░░░░░░░░░▁▃███          any other: how busy it is, and when it waits
//! ```

mod axes;
mod lanes;
mod selection;

use crate::app::views::ChartView;
use crate::app::{Action, Explorer};
use crate::model::Shape;
use crate::ui::Screen;

impl Screen<'_> {
    pub fn chart(&mut self, explorer: &Explorer, view: &ChartView) {
        let area = self.layout.rows;
        match (view.shown(), view.chart()) {
            (Some((chart, cursor, window)), _) => {
                let range = view.pending_range().or(explorer.answer().time_range());
                self.chart_overview(chart, window);
                self.time_axis(window, range);
                self.lanes(explorer, chart, view.rows(), cursor.span, window);
                self.span_summary(explorer, chart, cursor, view.pending_range());
            }
            (None, Some(_)) if explorer.profile().has_arrival_times => {
                let key = self.app.settings.keys.hint(Action::Timeline);
                let text = format!(
                    "There is no chart: these samples say only when they arrived, which {key} shows."
                );
                self.message(area, &text);
            }
            (None, Some(_)) if explorer.answer().query.is_filtered() => self.no_rows(explorer, area),
            (None, Some(_)) => {
                let name = &explorer.answer().costs().metric().name;
                let key = self.app.settings.keys.hint(Action::Metric);
                self.message(
                    area,
                    &format!("The samples of `{name}` have no times. {key} chooses another metric."),
                );
            }
            (None, None) if explorer.answer().overview.has_times() => {}
            (None, None) => self.message(area, &self.why_no_chart(explorer)),
        }
    }

    fn why_no_chart(&self, explorer: &Explorer) -> String {
        let profile = explorer.profile();
        let is_merged = self.app.tabs.current().is_some_and(|tab| tab.source().origins.len() > 1);
        let cause = match profile.shape {
            _ if profile.timeline.is_some() => {
                let key = self.app.settings.keys.hint(Action::Timeline);
                return format!(
                    "There is no chart: a heap profile has snapshots, not calls in time order. {key} shows them."
                );
            }
            _ if is_merged => "merged files lose their times, since each has a clock of its own".into(),
            Shape::Exact => {
                format!("this {} file adds up each stack, and does not say when it ran", profile.format)
            }
            Shape::Estimated | Shape::Flat => {
                "this file has totals for functions, and does not say when they ran".into()
            }
        };
        format!(
            "There is no chart: {cause}. perf.data, JFR, V8 and samply profiles and Chrome traces have times."
        )
    }
}
