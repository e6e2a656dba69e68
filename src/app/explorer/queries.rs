//! Changing the query, with undo.

use std::sync::Arc;

use crate::analysis::{
    Answer, Baseline, Grouping, LabelKey, Pattern, Query, QueryError, Selection, TimeRange, Transform,
};
use crate::model::{MetricId, Profile};

const MAX_UNDO: usize = 200;

/// A change that a key or a menu makes.
pub enum QueryEdit {
    Invert,
    Metric(MetricId),
    Group(Grouping),
    Snapshot(usize),
    Label(LabelKey, Option<Pattern>),
    Time(Option<TimeRange>),
    Add(Transform),
    Toggle(Transform),
    ToggleAllocators,
    ToggleInlined,
    ToggleSplit(LabelKey),
    ClearFilters,
    Compare(Option<Baseline>),
    CompareSnapshots { old: usize, new: usize },
    ToggleNormalize,
}

impl QueryEdit {
    fn apply(self, query: &mut Query, profile: &Arc<Profile>) {
        match self {
            QueryEdit::Invert => query.direction = query.direction.inverted(),
            QueryEdit::Metric(metric) => query.metric = metric,
            QueryEdit::Group(grouping) => query.grouping = grouping,
            QueryEdit::Snapshot(position) => query.choose_snapshot(profile, position),
            QueryEdit::Label(key, values) => query.selection.choose(key, values),
            QueryEdit::Time(range) => query.selection.time = range,
            // The same filter twice in a row would change nothing.
            QueryEdit::Add(transform) if query.transforms.last() == Some(&transform) => {}
            QueryEdit::Toggle(old) if query.transforms.contains(&old) => {
                query.transforms.retain(|kept| *kept != old)
            }
            QueryEdit::Add(transform) | QueryEdit::Toggle(transform) => query.transforms.push(transform),
            QueryEdit::ToggleAllocators => query.allocators ^= true,
            QueryEdit::ToggleInlined => query.merges_inlined ^= true,
            QueryEdit::ToggleSplit(old) if query.split.contains(&old) => {
                query.split.retain(|kept| *kept != old)
            }
            QueryEdit::ToggleSplit(key) => query.split.push(key),
            QueryEdit::ClearFilters => {
                query.transforms.clear();
                // Without its filter, the new side would hold the old one.
                query.baseline.take_if(|old| old.is_same_file() && old.selection.is_partial());
                query.selection = Selection { snapshot: query.selection.snapshot, ..Selection::default() };
            }
            QueryEdit::Compare(None) => query.baseline = None,
            QueryEdit::Compare(Some(old)) => {
                if let Some(position) = query.selection.snapshot.filter(|_| old.is_own_snapshot()) {
                    query.choose_snapshot(profile, position);
                }
                query.metric = old.shared_metric(profile, query.metric);
                query.baseline = Some(old);
            }
            QueryEdit::CompareSnapshots { old, new } => {
                query.choose_snapshot(profile, new);
                query.baseline = Some(Baseline::snapshot(profile, old));
            }
            QueryEdit::ToggleNormalize => {
                if let Some(old) = &mut query.baseline {
                    old.normalize ^= true;
                }
            }
        }
    }
}

/// A query, with those that undo and redo lead to.
#[derive(Clone, Debug)]
pub struct History {
    undo: Vec<Query>,
    current: Query,
    redo: Vec<Query>,
}

impl History {
    pub fn new(current: Query) -> History {
        History { undo: Vec::new(), current, redo: Vec::new() }
    }

    pub fn current(&self) -> &Query {
        &self.current
    }

    /// The queries that undo leads to, the latest first.
    pub fn earlier(&self) -> impl Iterator<Item = &Query> {
        self.undo.iter().rev()
    }

    /// Returns whether the query changed. If the profile cannot answer the new one, the old one stays.
    pub fn edit(&mut self, edit: QueryEdit, profile: &Arc<Profile>) -> Result<bool, QueryError> {
        let History { undo, current, redo } = self;
        let mut query = current.clone();
        edit.apply(&mut query, profile);
        query.check(profile)?;
        if query == *current {
            return Ok(false);
        }
        // A walk along the timeline is undone in one step.
        let differ_only_in_snapshot = |a: &Query, b: &Query| {
            let selection = Selection { snapshot: b.selection.snapshot, ..a.selection.clone() };
            Query { selection, ..a.clone() } == *b
        };
        let was_walking = undo.last().is_some_and(|before| differ_only_in_snapshot(before, current));
        if !(was_walking && differ_only_in_snapshot(&query, current)) {
            undo.push(current.clone());
        }
        undo.drain(..undo.len().saturating_sub(MAX_UNDO));
        redo.clear();
        *current = query;
        Ok(true)
    }

    /// Moves to the answer for another reading of `stale`'s file. The queries that it cannot answer are forgotten.
    pub fn carry_over(&mut self, stale: &Profile, answer: &Answer) {
        let carried = |query: &Query| {
            let is_current_base =
                |old: &&Baseline| query.baseline.as_ref().is_some_and(|it| it.origins == old.origins);
            let base = answer
                .query
                .baseline
                .as_ref()
                .filter(is_current_base)
                .filter(|old| old.origins.iter().all(|it| it.path().is_some()));
            query.carried_over(stale, &answer.profile, base.map(|old| Arc::clone(&old.profile))).ok()
        };
        self.undo = self.undo.iter().filter_map(carried).collect();
        self.redo = self.redo.iter().filter_map(carried).collect();
        self.current = answer.query.clone();
    }

    /// Compares with `fresh` wherever it compared with `stale`. Returns whether the current query did. A comparison
    /// that `fresh` does not allow is dropped, and for the current query the cause is returned.
    pub fn rebase(
        &mut self,
        stale: &Arc<Profile>,
        fresh: &Arc<Profile>,
        profile: &Profile,
    ) -> Result<bool, QueryError> {
        let rebase = |query: &mut Query| {
            let Some(old) = query.baseline.as_mut().filter(|old| Arc::ptr_eq(&old.profile, stale)) else {
                return Ok(false);
            };
            let same_number =
                || fresh.timeline.as_ref()?.position(stale.snapshot(old.selection.snapshot)?.number);
            let default = |profile| Query::new(profile).selection.snapshot;
            old.selection.snapshot =
                same_number().filter(|_| old.selection.snapshot != default(stale)).or(default(fresh));
            old.profile = Arc::clone(fresh);
            query.check(profile).map(|()| true).inspect_err(|_| query.baseline = None)
        };
        self.undo.iter_mut().chain(&mut self.redo).for_each(|query| _ = rebase(query));
        rebase(&mut self.current)
    }

    pub fn undo(&mut self) -> Result<(), &'static str> {
        let query = self.undo.pop().ok_or("nothing to undo")?;
        self.redo.push(std::mem::replace(&mut self.current, query));
        Ok(())
    }

    pub fn redo(&mut self) -> Result<(), &'static str> {
        let query = self.redo.pop().ok_or("nothing to redo")?;
        self.undo.push(std::mem::replace(&mut self.current, query));
        Ok(())
    }
}
