//! The Timeline view: a chart above the tree's rows.

mod activity;
mod memory;

use crate::app::Explorer;
use crate::app::views::TimelineView;
use crate::ui::Screen;

const NO_TIME: &str = "This profile has no time axis: no snapshots, and no timed samples.";

impl Screen<'_> {
    pub fn timeline(&mut self, explorer: &Explorer, view: &TimelineView) {
        match (&explorer.profile().timeline, view.activity()) {
            (Some(_), _) => {}
            (None, Some(activity)) => self.activity(explorer, view, activity),
            (None, None) if explorer.answer().overview.has_times() => {}
            (None, None) => self.message(self.layout.chart, NO_TIME),
        }
        // The Tree view draws a heap's chart, in whatever room the layout gives it.
        self.tree(explorer, &explorer.views().tree);
    }
}
