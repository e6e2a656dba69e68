//! Changing the query, with undo. The old view stays on the screen until the new one is ready.

use std::sync::Arc;

use super::explorer::Rebuilt;
use super::place::Place;
use super::{App, Task};
use crate::analysis::{Query, Selection};

const MAX_UNDO: usize = 200;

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

    /// Gives up on the query that is being computed.
    pub fn abandon(&mut self) {
        self.wanted = self.shown.clone();
    }

    fn push(&mut self, query: Query) {
        let History { undo, current, redo } = &mut self.wanted;
        // A walk along the timeline is undone in one step.
        let moved = |a: &Query, b: &Query| {
            Query {
                selection: Selection { snapshot: b.selection.snapshot, ..a.selection.clone() },
                ..a.clone()
            } == *b
        };
        if !(moved(current, &query) && undo.last().is_some_and(|before| moved(before, current))) {
            undo.push(current.clone());
        }
        undo.drain(..undo.len().saturating_sub(MAX_UNDO));
        redo.clear();
        *current = query;
    }
}

impl App {
    /// Changes the query of the current tab. If the profile cannot answer the new one, says why instead.
    pub(super) fn edit_query(&mut self, edit: impl FnOnce(&mut Query)) {
        let Some(explorer) = self.explorer_mut() else { return };
        let mut query = explorer.queries.wanted().clone();
        edit(&mut query);
        if let Err(reason) = query.check(explorer.profile()) {
            self.warn(reason.trim_start_matches("--"));
        } else if query != *explorer.queries.wanted() {
            explorer.queries.push(query);
            self.requery();
        }
    }

    pub(super) fn undo(&mut self, is_redo: bool) {
        let Some(explorer) = self.explorer_mut() else { return };
        let History { undo, current, redo } = &mut explorer.queries.wanted;
        let (from, to) = if is_redo { (redo, undo) } else { (undo, redo) };
        match from.pop() {
            Some(query) => {
                to.push(std::mem::replace(current, query));
                self.requery();
            }
            None => self.tell(if is_redo { "nothing to redo" } else { "nothing to undo" }),
        }
    }

    fn requery(&mut self) {
        let rows = self.layout().tree.height.into();
        let Some(explorer) = self.explorer() else { return };
        let (profile, query) = (Arc::clone(explorer.profile()), explorer.queries.wanted().clone());
        let earlier = Arc::clone(&explorer.view.function_costs);
        let place = explorer.place(rows);
        let kept = Some(Arc::clone(&place));
        let work =
            move |progress: &Arc<_>| Rebuilt::compute(profile, query, Some(&earlier), Some(&place), progress);
        self.start(self.current, Task::Query, work, |app, tab, answer| {
            app.install(tab, answer, kept);
            let Some(explorer) = app.explorer_at(tab) else { return };
            explorer.queries.shown = explorer.queries.wanted.clone();
        });
    }

    /// Shows an answer, and drops all work on the one before.
    pub(super) fn install(&mut self, tab: usize, answer: Rebuilt, place: Option<Arc<Place>>) {
        self.cancel(
            tab,
            &[Task::Query, Task::Functions, Task::Callers, Task::Search, Task::Occurrences, Task::Source],
        );
        let rows = self.layout().tree.height.into();
        let Some(explorer) = self.explorer_at(tab) else { return };
        let replaced = explorer.install(answer, place, rows);
        self.discard(replaced);
        self.assign_colours(tab);
        if tab == self.current {
            self.repeat_search();
        }
    }
}
