//! Timed samples over time, with the range that is chosen.

use super::Screen;
use super::chart::Band;
use super::pen::PLAIN;
use crate::analysis::Activity;
use crate::app::{Explorer, column_start};
use crate::model::Unit;
use crate::text::decimal::proportion;

impl Screen<'_> {
    pub(super) fn activity(&mut self, explorer: &Explorer, activity: &Activity) {
        let (columns, theme, unit) =
            (usize::from(self.layout.plot.width), self.theme, explorer.view.costs().unit());
        if self.layout.plot.height == 0 || columns == 0 {
            return;
        }
        let span =
            |column| (column_start(activity, column, columns), column_start(activity, column + 1, columns));
        let values: Vec<i64> = (0..columns).map(span).map(|(from, to)| activity.between(from, to)).collect();
        let top = values.iter().copied().max().unwrap_or(0);
        self.axes(top, unit);
        self.time_labels(|step, steps| Unit::Nanoseconds.short(proportion(activity.length - 1, step, steps)));

        let (picker, chosen) = (explorer.range, explorer.view.query.selection.time);
        for (column, &value) in values.iter().enumerate() {
            let (from, to) = span(column);
            let counts = chosen.is_none_or(|range| from < range.to && to > range.from);
            let is_picked = picker.columns().contains(&column);
            let band = match (is_picked, counts) {
                (true, _) => Band { colour: theme.hue(1), texture: "▓" },
                (false, true) => Band { colour: theme.hue(0), texture: "█" },
                (false, false) => Band { colour: theme.grey(1), texture: "░" },
            };
            let used = self.stack(column, &[(band, value as f64)], top);
            if column == picker.cursor || Some(column) == picker.anchor {
                self.rule(column, used, theme.strong);
            }
            if is_picked {
                self.pen(self.below_plot(0), 0)
                    .skip(column)
                    .put(if column == picker.cursor { "▲" } else { "─" }, theme.cursor);
            }
        }
        let range = picker.range(activity, columns);
        let [from, to] = [range.from, range.to].map(|time| Unit::Nanoseconds.short(time));
        let cost = format!(": {}", unit.short(activity.between(range.from, range.to)));
        self.pen(self.layout.chart, 0)
            .skip(1)
            .put(&format!("{from} to {to}"), theme.strong)
            .put(&cost, PLAIN);
    }
}
