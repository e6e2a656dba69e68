//! Keeps a tab up to date with a source that goes on.
//!
//! One job waits for the next generation, and another puts the query to it. The answer is shown only while the user is
//! in the middle of nothing, so no menu, prompt or search ever has its profile changed beneath it.

use std::sync::Arc;

use crate::analysis::{Answer, Query, QueryError};
use crate::app::{Explorer, Output, Task, Work};
use crate::load::{Feed, Generation, LoadError, Status};

#[derive(Debug)]
pub struct Live {
    feed: Arc<Feed>,
    /// The number and the status of the generation that is on the screen.
    shown: u64,
    status: Status,
    is_paused: bool,
    /// A generation that has come, and is not on the screen yet.
    waiting: Option<Generation>,
}

/// The answer to a query for a newer generation.
pub struct Refreshed {
    /// The query as it was for the older one. If the user has changed it since, the answer is of no use.
    pub asked: Query,
    pub answer: Answer,
    /// Why the generation cannot answer that query, which has given way to the default one.
    pub reset_by: Option<QueryError>,
}

impl Live {
    pub fn new(feed: &Arc<Feed>, (shown, status): (u64, Status)) -> Live {
        Live { feed: Arc::clone(feed), shown, status, is_paused: false, waiting: None }
    }

    pub fn feed(&self) -> &Feed {
        &self.feed
    }

    pub fn status(&self) -> &Status {
        &self.status
    }

    pub fn is_paused(&self) -> bool {
        self.is_paused
    }

    pub(in crate::app) fn toggle_pause(&mut self) {
        self.is_paused ^= true;
    }

    pub(in crate::app) fn receive(&mut self, generation: Result<Generation, LoadError>) {
        match generation {
            Ok(generation) => self.waiting = Some(generation),
            Err(error) => {
                self.status = Status { has_ended: true, trouble: Some(error.cause), ..self.status.clone() }
            }
        }
    }

    /// Says that the generation that was waiting is on the screen. Returns whether its file has begun anew.
    pub(in crate::app) fn advance(&mut self, explorer: &mut Explorer) -> bool {
        let Some(Generation { status: Some(status), number, .. }) = self.waiting.take() else { return false };
        self.shown = number;
        let has_restarted = status.restarts > self.status.restarts;
        explorer.announce(status.trouble.as_ref());
        self.status = status;
        has_restarted
    }

    /// Whether all that is new is the status.
    pub(in crate::app) fn has_only_status(&self, explorer: &Explorer) -> bool {
        !self.is_paused
            && self.waiting.as_ref().is_some_and(|it| Arc::ptr_eq(&it.profile, explorer.profile()))
    }

    /// The next step towards the latest generation.
    pub(in crate::app) fn work(&self, explorer: &Explorer) -> Option<Work> {
        if self.is_paused || self.status.has_ended {
            return None;
        }
        let Some(Generation { profile, .. }) = self.waiting.clone() else {
            let feed = Arc::clone(&self.feed);
            let shown = self.shown;
            return Some(Work::new(Task::Follow, move |progress| {
                feed.next(shown, progress).map(Output::Generation)
            }));
        };
        let stale = Arc::clone(explorer.profile());
        let asked = explorer.query().clone();
        Some(Work::new(Task::Refresh, move |progress| {
            let carried = asked.carried_over(&stale, &profile, None);
            let query = carried.clone().unwrap_or_else(|_| Query::new(&profile));
            let answer = Answer::new(profile, query, None, progress)?;
            Ok(Output::Refreshed(Refreshed { asked, answer, reset_by: carried.err() }))
        }))
    }
}
