//! Timed samples over time, with the range that is chosen.

use ratatui::layout::Rect;

use crate::analysis::{Activity, HUES};
use crate::app::Explorer;
use crate::app::views::TimelineView;
use crate::model::Unit;
use crate::text::width::width;
use crate::ui::{Band, PLAIN, Screen};

const LEGEND_COLUMN: usize = 30;

impl Screen<'_> {
    pub fn activity(&mut self, explorer: &Explorer, view: &TimelineView, activity: &Activity) {
        let columns = usize::from(self.layout.plot.width);
        let theme = self.theme;
        let unit = explorer.answer().costs().unit();
        if self.layout.plot.height == 0 || columns == 0 {
            return;
        }
        let span = |column| activity.range(column..=column, columns);
        let top = (0..columns).map(|column| activity.cost(span(column))).max().unwrap_or(0);
        self.axes(top, unit);
        self.time_labels(|step, steps| Unit::Nanoseconds.short(activity.time(step, steps)));

        let answer = explorer.answer();
        let tint =
            |rank: usize| answer.packages.largest().get(rank).map(|package| package.tint).unwrap_or_default();
        let colours = Vec::from_iter(
            (0..=HUES).map(|rank| theme.fill(self.app.colours.of_package(answer, tint(rank)))),
        );
        let chosen = explorer.answer().query.selection.time;
        for column in 0..columns {
            let time = span(column);
            let counts = chosen.is_none_or(|range| time.from < range.to && time.to > range.from);
            let is_picked = view.columns().contains(&column);
            let band = |colour| match (is_picked, counts) {
                (true, _) if view.columns().count() > 1 => {
                    Band { colour: theme.found_fill(), texture: "▓" }
                }
                (_, true) => Band { colour, texture: "█" },
                (_, false) => Band { colour: theme.grey(1), texture: "░" },
            };
            let bands = colours.iter().map(|&colour| band(colour)).zip(activity.by_package(time));
            let used = self.stack(column, &Vec::from_iter(bands), top);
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
        // The legend keeps its place while the text before it changes.
        let chart = self.layout.chart;
        let x = (width(&times) + width(&cost) + 3).max(LEGEND_COLUMN) as u16;
        self.legend(explorer, Rect { x, height: 1, ..chart }.intersection(chart));
    }
}
