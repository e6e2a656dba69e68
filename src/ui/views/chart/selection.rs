//! The two rows below the lanes: the selected span's arguments, and its name and times.

use itertools::Itertools;

use super::lanes::NO_STACK;
use crate::analysis::TimeRange;
use crate::analysis::chart::Chart;
use crate::app::Explorer;
use crate::app::views::Cursor;
use crate::model::Unit;
use crate::text::fit::fit_name;
use crate::text::units::moment;
use crate::text::width::{cut_end, cut_start, width};
use crate::ui::{PLAIN, Screen};

impl Screen<'_> {
    pub(super) fn span_summary(
        &mut self,
        explorer: &Explorer,
        chart: &Chart,
        cursor: Cursor,
        pending: Option<TimeRange>,
    ) {
        let theme = self.theme;
        let Cursor { span, self_time, .. } = cursor;
        let time = chart.time(span);
        let short = |time| Unit::Nanoseconds.short(time);
        let sampling = chart.sampling.filter(|_| chart.lanes[span.lane].kind.is_none());
        let about = if sampling.is_some() { "≈" } else { "" };
        let step = sampling.map_or(time.length() / 10, |it| it.interval);
        let mut figures = vec![("at", moment(time.from, step.max(1000)))];
        if time.length() > 0 {
            figures.extend([
                ("for", format!("{about}{}", short(time.length()))),
                ("self", format!("{about}{}", short(self_time))),
            ]);
        }
        let name = chart.function(span).map_or(NO_STACK, |function| self.name(explorer, function));
        let whole_names = self.app.settings.whole_names;
        let mut pen = self.pen(self.layout.selection, 0);
        let needed: usize = figures.iter().map(|(word, figure)| word.len() + width(figure) + 3).sum();
        let room = pen.skip(1).room();
        pen.put(&fit_name(name, room.saturating_sub(needed).max(room / 4), whole_names), theme.strong);
        for (word, figure) in &figures {
            if word.len() + width(figure) + 3 <= pen.room() {
                pen.skip(2).put(word, theme.dim).skip(1).put(figure, PLAIN);
            }
        }

        let mut pen = self.pen(self.layout.strip, 0);
        pen.skip(1);
        if let Some(range) = pending {
            pen.put_cut(&format!("range {range}, {}", short(range.length())), theme.found.not_underlined());
            return;
        }
        if let waiting @ 1.. = chart.waiting(span) {
            pen.put(&format!("░ waiting {}", short(waiting)), PLAIN).put(" · ", theme.dim);
        }
        if let Some(sampling) = sampling {
            pen.put_cut(&sampling.to_string(), theme.dim);
        }
        let arguments = chart.arguments(span).collect_vec();
        for (at, (name, value)) in arguments.iter().enumerate() {
            // A path ends in what matters, and later arguments are left some room.
            let cells = pen.put(name, theme.dim).put("=", theme.dim).room();
            let cells = if at + 1 < arguments.len() { cells * 2 / 3 } else { cells };
            match value.starts_with(['/', '.']) {
                true => pen.put(&cut_start(value, cells), PLAIN),
                false => pen.put(&cut_end(value, cells), PLAIN),
            };
            if pen.skip(2).room() < 8 {
                break;
            }
        }
    }
}
