//! What stands in for a view while there is no profile to show.

use super::Screen;
use super::pen::PLAIN;
use crate::app::{Action, Mode, Refusal, Task};
use crate::model::Unit;
use crate::text::escape::visible;
use crate::text::units::{percent, share};
use crate::text::width::{cut_start, width, wrap};

impl Screen<'_> {
    pub(super) fn loading(&mut self) {
        let (mut area, theme, app) = (self.layout.tree, self.theme, self.app);
        let Some(job) = app.awaited().find(|job| job.task == Task::Load) else { return };
        let (done, total) = (job.progress.done() as i64, job.progress.total().map(|total| total as i64));
        area.take_top((area.height / 2).saturating_sub(2));
        self.message(area.take_top(1), &format!("Reading {}", cut_start(&app.tabs[app.current].name(), 60)));
        area.take_top(1);
        let (bar, cells) = (area.take_top(total.is_some().into()), usize::from(area.width / 2).min(40));
        let (indent, filled) =
            ((usize::from(bar.width) - cells) / 2, (share(done, total.unwrap_or(0)) * cells as f64) as usize);
        self.pen(bar, 0).skip(indent).repeat("█", filled, theme.accent).repeat(
            "░",
            cells.saturating_sub(filled),
            theme.dim,
        );
        let of = total
            .map(|total| format!(" of {} ({})", Unit::Bytes.short(total), percent(done, total)))
            .unwrap_or_default();
        self.message(area.take_top(1), &format!("{}{of}", Unit::Bytes.short(done)));
    }

    pub(super) fn refusal(&mut self, refusal: &Refusal) {
        let (area, theme) = (self.layout.overlay, self.theme);
        let message = visible(refusal.message());
        self.pen(area, 0).skip(2).put("This file cannot be shown", theme.warning.bold());
        for (y, line) in wrap(&message, usize::from(area.width).saturating_sub(4).clamp(1, 100))
            .take(area.height.into())
            .enumerate()
        {
            self.pen(area, y + 2).skip(2).put(line, PLAIN);
        }
    }

    pub(super) fn welcome(&mut self) {
        let text = format!(
            "No profile is open. {} opens one; `proftui --demo` has some to try.",
            self.app.settings.keys.hint(Action::Open)
        );
        let is_covered =
            matches!(self.app.mode, Mode::Menu(_)) && width(&text) < self.layout.selection.width.into();
        self.message(if is_covered { self.layout.tabs } else { self.layout.tree }, &text);
    }
}
