//! Changing the query, with undo.

use std::sync::Arc;

use crate::analysis::{Baseline, Grouping, Pattern, Query, QueryError, Selection, TimeRange, Transform};
use crate::model::{MetricId, Profile};

const MAX_UNDO: usize = 200;

/// A change that a key or a menu makes.
pub enum QueryEdit {
    Invert,
    Metric(MetricId),
    Group(Grouping),
    Snapshot(usize),
    Threads(Option<Pattern>),
    Time(Option<TimeRange>),
    /// Adds a transform, unless it is the last one already.
    Add(Transform),
    Toggle(Transform),
    ToggleAllocators,
    ToggleSplitThreads,
    ClearFilters,
    Compare(Option<Baseline>),
    CompareSnapshots {
        old: usize,
        new: usize,
    },
    ToggleNormalize,
}

impl QueryEdit {
    fn apply(self, query: &mut Query, profile: &Arc<Profile>) {
        match self {
            QueryEdit::Invert => query.direction = query.direction.inverted(),
            QueryEdit::Metric(metric) => query.metric = metric,
            QueryEdit::Group(grouping) => query.grouping = grouping,
            QueryEdit::Snapshot(position) => query.choose_snapshot(profile, position),
            QueryEdit::Threads(threads) => query.selection.threads = threads,
            QueryEdit::Time(range) => query.selection.time = range,
            QueryEdit::Add(transform) if query.transforms.last() == Some(&transform) => {}
            QueryEdit::Toggle(transform) if query.transforms.contains(&transform) => {
                query.transforms.retain(|active| *active != transform)
            }
            QueryEdit::Add(transform) | QueryEdit::Toggle(transform) => query.transforms.push(transform),
            QueryEdit::ToggleAllocators => query.allocators ^= true,
            QueryEdit::ToggleSplitThreads => query.split_threads ^= true,
            QueryEdit::ClearFilters => {
                query.transforms.clear();
                query.selection = Selection { snapshot: query.selection.snapshot, ..Selection::default() };
            }
            QueryEdit::Compare(None) => query.baseline = None,
            QueryEdit::Compare(Some(old)) => {
                if let Some(position) = query.selection.snapshot.filter(|_| old.origin.is_none()) {
                    query.choose_snapshot(profile, position);
                }
                query.metric = old.shared_metric(profile, query.metric);
                query.baseline = Some(old);
            }
            QueryEdit::CompareSnapshots { old, new } => {
                query.choose_snapshot(profile, new);
                query.baseline = Some(Baseline::snapshot(profile, old));
            }
            QueryEdit::ToggleNormalize => query.baseline.iter_mut().for_each(|old| old.normalize ^= true),
        }
    }
}

#[derive(Clone, Debug)]
struct History {
    undo: Vec<Query>,
    current: Query,
    redo: Vec<Query>,
}

#[derive(Debug)]
pub struct Queries {
    /// What the keys so far have asked for.
    wanted: History,
    /// What is on the screen.
    shown: History,
}

impl Queries {
    pub fn new(query: Query) -> Queries {
        let history = History { undo: Vec::new(), current: query, redo: Vec::new() };
        Queries { wanted: history.clone(), shown: history }
    }

    pub fn wanted(&self) -> &Query {
        &self.wanted.current
    }

    /// The wanted query is now on the screen.
    pub fn confirm(&mut self) {
        self.shown = self.wanted.clone();
    }

    /// Gives up on the query that is being computed.
    pub fn abandon(&mut self) {
        self.wanted = self.shown.clone();
    }

    /// Returns whether the query changed. If the profile cannot answer the new one, the old one stays.
    pub fn edit(&mut self, edit: QueryEdit, profile: &Arc<Profile>) -> Result<bool, QueryError> {
        let History { undo, current, redo } = &mut self.wanted;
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
        if !undo.last().is_some_and(|before| {
            [before, &query].iter().all(|other| differ_only_in_snapshot(other, current))
        }) {
            undo.push(current.clone());
        }
        undo.drain(..undo.len().saturating_sub(MAX_UNDO));
        redo.clear();
        *current = query;
        Ok(true)
    }

    pub fn undo(&mut self) -> Result<(), &'static str> {
        let History { undo, current, redo } = &mut self.wanted;
        undo.pop().map(|query| redo.push(std::mem::replace(current, query))).ok_or("nothing to undo")
    }

    pub fn redo(&mut self) -> Result<(), &'static str> {
        let History { undo, current, redo } = &mut self.wanted;
        redo.pop().map(|query| undo.push(std::mem::replace(current, query))).ok_or("nothing to redo")
    }
}
