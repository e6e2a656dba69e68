//! Timed samples over time, with the range that is chosen.

use crate::analysis::Activity;
use crate::app::Explorer;
use crate::app::views::TimelineView;
use crate::model::Unit;
use crate::ui::{Band, PLAIN, Screen};

impl Screen<'_> {
    pub fn activity(&mut self, explorer: &Explorer, view: &TimelineView, activity: &Activity) {
        let columns = usize::from(self.layout.plot.width);
        let theme = self.theme;
        let unit = explorer.answer().costs().unit();
        if self.layout.plot.height == 0 || columns == 0 {
            return;
        }
        let span = |column| activity.range(column..=column, columns);
        let values: Vec<i64> = (0..columns).map(|column| activity.cost(span(column))).collect();
        let top = values.iter().copied().max().unwrap_or(0);
        self.axes(top, unit);
        self.time_labels(|step, steps| Unit::Nanoseconds.short(activity.time(step, steps)));

        let chosen = explorer.answer().query.selection.time;
        for (column, &value) in values.iter().enumerate() {
            let time = span(column);
            let counts = chosen.is_none_or(|range| time.from < range.to && time.to > range.from);
            let is_picked = view.columns().contains(&column);
            let band = match (is_picked, counts) {
                (true, _) => Band { colour: theme.hue(1), texture: "▓" },
                (false, true) => Band { colour: theme.hue(0), texture: "█" },
                (false, false) => Band { colour: theme.grey(1), texture: "░" },
            };
            let used = self.stack(column, &[(band, value as f64)], top);
            if [view.columns().start(), view.columns().end()].contains(&&column) {
                self.rule(column, used, theme.strong);
            }
            if is_picked {
                let mark = if column == view.cursor() { "▲" } else { "─" };
                self.pen(self.below_plot(0), 0).skip(column).put(mark, theme.cursor);
            }
        }
        let range = view.range(activity, columns);
        let [from, to] = [range.from, range.to].map(|time| Unit::Nanoseconds.short(time));
        let cost = format!(": {}", unit.short(activity.cost(range)));
        let times = format!("{from} to {to}");
        self.pen(self.layout.chart, 0).skip(1).put(&times, theme.strong).put(&cost, PLAIN);
    }
}
