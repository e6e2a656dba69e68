//! Moving in time: among snapshots, or over timed samples to choose a range.

use super::explorer::Pane;
use super::{Action, App, Explorer};
use crate::analysis::{Activity, TimeRange};
use crate::model::{Scope, Timeline};
use crate::text::decimal::proportion;

/// A cursor over timed samples, in columns of the chart.
#[derive(Clone, Copy, Debug, Default)]
pub struct RangePicker {
    pub cursor: usize,
    /// Where the range that is being chosen starts.
    pub anchor: Option<usize>,
}

impl RangePicker {
    /// The columns that the cursor and the anchor span.
    pub fn columns(&self) -> std::ops::RangeInclusive<usize> {
        let anchor = self.anchor.unwrap_or(self.cursor);
        anchor.min(self.cursor)..=anchor.max(self.cursor)
    }

    pub fn range(&self, activity: &Activity, columns: usize) -> TimeRange {
        let (from, to) = (
            column_start(activity, *self.columns().start(), columns),
            column_start(activity, self.columns().end() + 1, columns),
        );
        TimeRange { from, to: to.max(from.saturating_add(1)) }
    }
}

/// The time at which a column of the activity chart starts.
pub fn column_start(activity: &Activity, column: usize, columns: usize) -> i64 {
    proportion(activity.length, column as i64, columns as i64)
}

/// The column of the memory chart that each snapshot is in.
pub fn snapshot_columns(timeline: &Timeline, columns: usize) -> impl Iterator<Item = usize> {
    let (start, end) = time_bounds(timeline);
    let (last, count) = (columns.saturating_sub(1) as i64, timeline.snapshots.len() as i64);
    timeline.snapshots.iter().zip(0..).map(move |(snapshot, position)| {
        let (part, whole) = if end > start {
            (snapshot.time.saturating_sub(start), end.saturating_sub(start))
        } else {
            (position, count - 1)
        };
        proportion(last, part, whole).clamp(0, last) as usize
    })
}

/// The first and the last time on the memory chart.
pub fn time_bounds(timeline: &Timeline) -> (i64, i64) {
    let times = || timeline.snapshots.iter().map(|snapshot| snapshot.time);
    (times().min().unwrap_or(0), times().max().unwrap_or(0))
}

impl App {
    /// Moves among the snapshots: Left and Right to any, the others to one that has a tree.
    pub(super) fn move_snapshot(&mut self, action: Action) {
        let Some(explorer) = self.explorer() else { return };
        let (profile, query) = (explorer.profile().clone(), explorer.queries.wanted());
        let Some((timeline, at)) = profile.timeline.as_ref().zip(query.selection.snapshot) else {
            return self.tell("this profile has no snapshots");
        };
        let has_tree = |at: &usize| timeline.snapshots[*at].samples.is_some();
        let (mut earlier, mut later) = ((0..at).rev(), at + 1..timeline.snapshots.len());
        let target = match action {
            Action::Left => earlier.next().ok_or("this is the first snapshot"),
            Action::Right => later.next().ok_or("this is the last snapshot"),
            Action::PreviousSnapshot => earlier.find(has_tree).ok_or("no earlier snapshot has a tree"),
            Action::NextSnapshot => later.find(has_tree).ok_or("no later snapshot has a tree"),
            _ => timeline.default_position().ok_or("this profile has no snapshots"),
        };
        let was_whole_run = profile.metric(query.metric).scope != Scope::Snapshot;
        match target {
            Ok(position) => self.edit_query(|query| query.choose_snapshot(&profile, position)),
            Err(reason) => return self.tell(reason),
        }
        if action == Action::Peak && timeline.peak_position().is_none() {
            self.tell("the file holds no marked peak; this is the largest snapshot with a tree");
        } else if was_whole_run {
            self.tell("a snapshot has only live bytes; the other metrics cover the whole run");
        }
    }

    /// Left and Right in the Timeline view.
    pub(super) fn move_in_time(&mut self, action: Action) {
        let columns = usize::from(self.layout().plot.width);
        let Some(explorer) = self.explorer_mut() else { return };
        if explorer.profile().timeline.is_some() {
            return self.move_snapshot(action);
        }
        let step = if action == Action::Left { -1 } else { 1 };
        explorer.range.cursor =
            explorer.range.cursor.saturating_add_signed(step).min(columns.saturating_sub(1));
    }

    /// Starts a range at the cursor, or ends it there and filters by it.
    pub(super) fn mark_range(&mut self) {
        let columns = self.layout().plot.width.into();
        let Some(explorer) = self.explorer_mut() else { return };
        let Some(activity) = &explorer.view.overview.activity else {
            return self.tell("this profile has no timed samples");
        };
        if explorer.pane != Pane::Timeline {
            self.show_pane(Pane::Timeline);
        } else if explorer.range.anchor.is_none() {
            explorer.range.anchor = Some(explorer.range.cursor);
        } else {
            let range = explorer.range.range(activity, columns);
            explorer.range.anchor = None;
            self.edit_query(|query| query.selection.time = Some(range));
        }
    }

    /// A click on a column of the chart.
    pub(super) fn click_time(&mut self, column: usize) {
        let columns = self.layout().plot.width.into();
        let Some(explorer) = self.explorer_mut() else { return };
        explorer.range.cursor = column;
        let profile = explorer.profile().clone();
        let Some(timeline) = &profile.timeline else { return };
        let distance =
            |&(at, own): &(usize, usize)| (timeline.snapshots[at].samples.is_none(), own.abs_diff(column));
        if let Some((position, _)) = snapshot_columns(timeline, columns).enumerate().min_by_key(distance) {
            self.edit_query(|query| query.choose_snapshot(&profile, position));
        }
    }
}

impl Explorer {
    pub fn has_time_axis(&self) -> bool {
        self.profile().timeline.is_some() || self.view.overview.activity.is_some()
    }
}
