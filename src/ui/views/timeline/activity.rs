//! Timed samples over time, with the range that is chosen and the share of the selected function.

use ratatui::layout::Rect;

use crate::analysis::{Activity, Bands, HUES};
use crate::app::views::TimelineView;
use crate::app::{Carve, Explorer};
use crate::text::fit::fit_label;
use crate::text::units::moment;
use crate::text::width::{cut_end, fits, width};
use crate::ui::{Band, PLAIN, Screen};

const LEGEND_COLUMN: usize = 30;
const MAX_NAME: usize = 24;

impl Screen<'_> {
    pub fn activity(&mut self, explorer: &Explorer, view: &TimelineView, activity: &Activity) {
        let columns = usize::from(self.layout.plot.width);
        let theme = self.theme;
        let answer = explorer.answer();
        let unit = answer.costs().unit();
        if self.layout.plot.height == 0 || columns != activity.column_count() {
            return;
        }
        let top = (0..columns).map(|column| activity.cost(column..=column)).max().unwrap_or(0);
        self.axes(top, unit);
        let run = activity.range(0..=columns - 1);
        self.time_labels(|step, steps| moment(run.boundary(step as usize, steps as usize), run.length()));

        let colours = Vec::from_iter((0..=HUES).map(|rank| match activity.bands {
            Bands::Functions => theme.fill(((rank < HUES).then_some(rank), rank < HUES)),
            Bands::Packages => {
                let tint = answer.packages.largest().get(rank).map(|package| package.tint);
                theme.fill(self.app.colours.of_package(answer, tint.unwrap_or_default()))
            }
        }));
        for column in 0..columns {
            let start = activity.start_of_piece(column);
            let time = activity.range(start..=start);
            let counts = answer.time_range().is_none_or(|range| time.from < range.to && time.to > range.from);
            let is_picked = view.columns().contains(&column);
            let band = |colour| match (is_picked, counts) {
                (true, _) if view.columns().count() > 1 => {
                    Band { colour: theme.found_fill(), texture: "▓" }
                }
                (_, true) => Band { colour, texture: "█" },
                (_, false) => Band { colour: theme.grey(1), texture: "░" },
            };
            let bands = colours.iter().map(|&colour| band(colour)).zip(activity.by_band(start));
            let used = self.stack(column, &Vec::from_iter(bands), top);
            if [view.columns().start(), view.columns().end()].contains(&&column) {
                self.rule(column, used, theme.strong);
            }
            if is_picked {
                let mark = if column == view.cursor() { "▲" } else { "─" };
                self.pen(self.below_plot(0), 0).skip(column).put(mark, theme.cursor);
            }
        }
        let picked = activity.start_of_piece(*view.columns().start())..=*view.columns().end();
        let times = activity.range(picked.clone()).to_string();
        let cost = format!(": {}", unit.short(activity.cost(picked)));
        let chart = self.layout.chart;
        self.pen(chart, 0).skip(1).put(&times, theme.strong).put(&cost, PLAIN);
        // What follows keeps its place while the text before it changes.
        let x = (width(&times) + width(&cost) + 3).max(LEGEND_COLUMN) as u16;
        let beside_title = Rect { x, height: 1, ..chart }.intersection(chart);
        let mut strip = self.layout.strip;
        let legend = match strip.height {
            0 => beside_title,
            _ => {
                self.marked_share(explorer, view, activity, beside_title, strip.take_top(1));
                Rect { x: 0, width: chart.width, ..strip }
            }
        };
        match activity.bands {
            Bands::Packages => self.legend(explorer, legend),
            Bands::Functions => {
                let names = activity.functions.iter().map(|&it| fit_label(self.name(explorer, it), MAX_NAME));
                let names = Vec::from_iter(names);
                let mut pen = self.pen(legend, 0);
                for (name, &colour) in names.iter().zip(&colours) {
                    if fits(name, pen.room().saturating_sub(3)) {
                        pen.skip(1).put("■ ", PLAIN.fg(colour)).put(name, PLAIN).skip(1);
                    }
                }
            }
        }
    }

    /// How much of each column is in the stacks of the selected function, or of the search's matches.
    fn marked_share(
        &mut self,
        explorer: &Explorer,
        view: &TimelineView,
        activity: &Activity,
        title: Rect,
        row: Rect,
    ) {
        let style = self.theme.found.not_underlined();
        let name = match (explorer.found(), &activity.marked[..]) {
            (_, []) => return,
            (_, &[function]) => self.name(explorer, function).to_owned(),
            (found, _) => format!("/{}", found.map_or("", |found| found.text())),
        };
        let share = format!(" {} of that", activity.marked_share(view.columns()));
        let mut pen = self.pen(title, 0);
        let name = match activity.marked.len() {
            1 => fit_label(&name, pen.room().saturating_sub(width(&share) + 3)).into_owned(),
            _ => cut_end(&name, MAX_NAME).into_owned(),
        };
        pen.put("▄ ", style).put(&name, style).put(&share, PLAIN);
        self.bar_axis(row, "100%");
        let shares =
            (0..activity.column_count()).map(|column| activity.marked_share(column..=column).fraction());
        self.bars(row, shares, style);
    }
}
