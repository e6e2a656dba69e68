//! The Timeline view: moving among snapshots, or over timed samples to choose a range. The tree's rows stand below.

use std::ops::RangeInclusive;

use super::{Context, View, ViewKind, ViewOutput};
use crate::analysis::{Activity, Answer, Bands, Query, SnapshotAxis, TimeRange};
use crate::app::{Action, Click, Commands, Hint, Order, QueryEdit, Task, Work, tell};
use crate::model::{FunctionId, Profile, Scope};

/// A cursor over timed samples, in columns of the chart. The chosen snapshot is not here, but in the query.
#[derive(Debug, Default)]
pub struct TimelineView {
    cursor: usize,
    /// Where the range that is being chosen starts.
    anchor: Option<usize>,
    /// It stays on the screen while that for other bands, marks or columns is made.
    activity: Option<Activity>,
    /// What the user chose to stack.
    bands: Option<Bands>,
    /// The functions whose share is to be shown.
    marked: Vec<FunctionId>,
}

impl TimelineView {
    pub fn cursor(&self) -> usize {
        self.cursor
    }

    /// The columns that the cursor and the anchor span.
    pub fn columns(&self) -> RangeInclusive<usize> {
        let anchor = self.anchor.unwrap_or(self.cursor);
        anchor.min(self.cursor)..=anchor.max(self.cursor)
    }

    pub fn activity(&self) -> Option<&Activity> {
        self.activity.as_ref()
    }

    pub(super) fn receive(&mut self, activity: Activity) {
        self.activity = Some(activity);
    }

    pub(super) fn mark(&mut self, functions: Vec<FunctionId>) {
        self.marked = functions;
    }

    /// Stacks functions in place of packages, or the other way round.
    pub(super) fn stack_otherwise(&mut self, context: &Context) -> Commands {
        if !context.answer.overview.has_times() {
            return tell("this profile has no timed samples");
        }
        self.bands = Some(self.bands.unwrap_or_else(|| Bands::best_for(context.answer)).other());
        Order::Show(ViewKind::Timeline).into()
    }

    /// Starts a range at the cursor, or ends it there and filters by it.
    pub(super) fn mark_range(&mut self, is_shown: bool, context: &Context) -> Commands {
        if !context.answer.overview.has_times() {
            return tell("this profile has no timed samples");
        } else if !is_shown {
            return Order::Show(ViewKind::Timeline).into();
        }
        let run = TimeRange { from: 0, to: context.answer.overview.length };
        let columns = usize::from(context.layout.plot.width).max(1);
        let [from, to] =
            [*self.columns().start(), self.columns().end() + 1].map(|at| run.boundary(at, columns));
        let range = self.anchor.map(|_| TimeRange { from, to: to.max(from.saturating_add(1)) });
        self.anchor = self.anchor.xor(Some(self.cursor));
        range.map(|range| QueryEdit::Time(Some(range)).into()).unwrap_or_default()
    }

    /// Moves to a column of the chart, and in a heap profile to the nearest snapshot that has a tree.
    pub(super) fn click_chart(&mut self, column: usize, context: &Context) -> Commands {
        self.cursor = column;
        let Some(timeline) = &context.answer.profile.timeline else { return Commands::new() };
        let axis = SnapshotAxis::new(timeline, context.layout.plot.width.into());
        let has_no_tree = |at: usize| timeline.snapshots[at].samples.is_none();
        let distance = |&at: &usize| (has_no_tree(at), axis.column_of[at].abs_diff(column));
        let nearest = (0..timeline.snapshots.len()).min_by_key(distance);
        nearest.map(|position| QueryEdit::Snapshot(position).into()).unwrap_or_default()
    }
}

impl View for TimelineView {
    fn act(&mut self, action: Action, context @ &Context { answer, .. }: &Context) -> Commands {
        match action {
            Action::Left | Action::Right | Action::First | Action::Last
                if answer.profile.timeline.is_some() =>
            {
                move_snapshot(action, &answer.profile, context.query)
            }
            Action::Left | Action::Right | Action::First | Action::Last if answer.overview.has_times() => {
                let step = action.step(0).unwrap_or(if action == Action::Left { -1 } else { 1 });
                let last = context.layout.plot.width.saturating_sub(1);
                self.cursor = self.cursor.saturating_add_signed(step).min(last.into());
                Commands::new()
            }
            Action::Zoom if self.anchor.is_some() => self.mark_range(true, context),
            Action::Back => QueryEdit::Time(None).into(),
            _ => Order::ActInTree(action).into(),
        }
    }

    fn click(&mut self, click: Click, _: &Context) -> Commands {
        Order::ClickInTree(click).into()
    }

    fn settle(&mut self, &Context { answer, layout, .. }: &Context) -> Option<Work> {
        let columns = usize::from(layout.plot.width);
        self.cursor = self.cursor.min(columns.saturating_sub(1));
        let bands = self.bands.unwrap_or_else(|| Bands::best_for(answer));
        let is_current =
            |it: &Activity| (it.bands, it.column_count(), &it.marked) == (bands, columns, &self.marked);
        let is_needed = answer.overview.has_times() && columns > 0;
        let make = (is_needed && !self.activity.as_ref().is_some_and(is_current))
            .then(|| answer.activity(bands, self.marked.clone(), columns))?;
        Some(Work::new(Task::View(ViewKind::Timeline), move |_| Ok(ViewOutput::Activity(make()).into())))
    }

    fn invalidate(&mut self) -> Box<dyn Send> {
        Box::new(self.activity.take())
    }

    fn hints(&self, answer: &Answer) -> Vec<Hint> {
        use Action::*;
        if let Some(timeline) = &answer.profile.timeline {
            let has_gaps = timeline.snapshots.iter().any(|snapshot| snapshot.samples.is_none());
            let mut hints: Vec<Hint> = vec![(&[Left, Right], "snapshot")];
            if has_gaps {
                hints.push((&[PreviousSnapshot, NextSnapshot], "with a tree"));
            }
            hints.extend::<[Hint; 4]>([
                (&[WhatGrew], "what grew"),
                (&[Peak], "peak"),
                (&[First, Last], "first, last"),
                (&[Toggle], "expand"),
            ]);
            hints
        } else if self.anchor.is_some() {
            vec![(&[Left, Right], "extend"), (&[Zoom], "filter by this range"), (&[Back], "cancel")]
        } else if answer.overview.has_times() {
            vec![
                (&[Left, Right], "move"),
                (&[Range], "start a range"),
                (&[StackBy], "functions or packages"),
                (&[Threads], "threads"),
                (&[First, Last], "start, end"),
            ]
        } else {
            vec![(&[Tree], "tree"), (&[Search], "search")]
        }
    }

    fn enter(&mut self, function: Option<FunctionId>, _: &Context) -> Commands {
        self.anchor = None;
        Order::Locate(function).into()
    }

    fn step_back(&mut self) -> Option<Commands> {
        self.anchor.take().map(|_| Commands::new())
    }
}

/// Moves among the snapshots: Left, Right, First and Last to any, the other actions to one that has a tree.
pub fn move_snapshot(action: Action, profile: &Profile, query: &Query) -> Commands {
    let Some((timeline, at)) = profile.timeline.as_ref().zip(query.selection.snapshot) else {
        return tell("this profile has no snapshots");
    };
    let has_tree = |at: &usize| timeline.snapshots[*at].samples.is_some();
    let (mut earlier, mut later) = ((0..at).rev(), at + 1..timeline.snapshots.len());
    let target = match action {
        Action::Left => earlier.next().ok_or("this is the first snapshot"),
        Action::Right => later.next().ok_or("this is the last snapshot"),
        Action::First => earlier.next_back().ok_or("this is the first snapshot"),
        Action::Last => later.last().ok_or("this is the last snapshot"),
        Action::PreviousSnapshot => earlier.find(has_tree).ok_or("no earlier snapshot has a tree"),
        Action::NextSnapshot => later.find(has_tree).ok_or("no later snapshot has a tree"),
        // A polled timeline marks no peak, and its default snapshot is the latest.
        _ if timeline.is_polled => (0..timeline.snapshots.len())
            .max_by_key(|&at| timeline.snapshots[at].size())
            .ok_or("this profile has no snapshots"),
        _ => timeline.default_position().ok_or("this profile has no snapshots"),
    };
    let mut commands: Commands = match target {
        Ok(position) => QueryEdit::Snapshot(position).into(),
        Err(reason) => return tell(reason),
    };
    if action == Action::Peak && timeline.peak_position().is_none() {
        commands.extend(tell("the file holds no marked peak; this is the largest snapshot with a tree"));
    } else if profile.metric(query.metric).scope != Scope::Snapshot {
        commands.extend(tell("a snapshot has only live bytes; the other metrics cover the whole run"));
    }
    commands
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::app::Command;
    use crate::formats::testing::open;
    use crate::model::Growing;

    #[test]
    fn the_peak_of_a_polled_timeline_is_its_largest_snapshot_and_not_its_latest() {
        let mut growing = Growing::default();
        for (second, bytes) in (0..).zip([5, 9, 1]) {
            growing.add_snapshot(&open(format!("main;leak {bytes}\n")), Duration::from_secs(second)).unwrap();
        }
        let profile = growing.profile().unwrap();
        let commands = move_snapshot(Action::Peak, &profile, &Query::new(&profile));
        assert!(matches!(commands[0], Command::Explore(Order::Edit(QueryEdit::Snapshot(1)))));
    }
}
