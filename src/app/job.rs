//! Work that must not hold up a key.

use std::sync::Arc;

use super::{App, Effect, Refusal};
use crate::model::guarded;
use crate::work::{Cancelled, Progress};

/// What a job does to the app when it is done. It gets the position of its tab.
type Finish = Box<dyn FnOnce(&mut App, usize) + Send>;
type Work = Box<dyn FnOnce(&Arc<Progress>) -> Result<Finish, Cancelled> + Send>;

/// A tab has at most one job of each kind: a new one cancels the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Task {
    Load,
    Query,
    Functions,
    Callers,
    Search,
    Occurrences,
    Source,
    Describe,
    ListFiles,
    Export,
}

impl Task {
    pub fn label(self) -> &'static str {
        match self {
            Task::Load => "reading",
            Task::Query | Task::Functions | Task::Callers | Task::Describe => "computing",
            Task::Search | Task::Occurrences => "searching",
            Task::Source => "finding the source",
            Task::ListFiles => "listing files",
            Task::Export => "writing",
        }
    }
}

/// A job as its worker sees it.
pub struct Job {
    ticket: u64,
    task: Task,
    progress: Arc<Progress>,
    work: Work,
}

impl Job {
    pub fn task(&self) -> Task {
        self.task
    }

    /// Does the work. A panic costs this job, not the program.
    pub fn run(self) -> Done {
        let result = guarded(|| (self.work)(&self.progress).ok()).map_err(|problem| problem.message());
        Done { ticket: self.ticket, result }
    }
}

/// A job's result on its way back.
pub struct Done {
    ticket: u64,
    result: Result<Option<Finish>, String>,
}

/// A job as the app sees it.
#[derive(Debug)]
pub struct Running {
    ticket: u64,
    /// The id of its tab; `None` for the file picker.
    pub tab: Option<u64>,
    pub task: Task,
    pub progress: Arc<Progress>,
    /// How many ticks it has taken.
    pub age: usize,
}

impl App {
    /// Runs `work` on a worker, and then `finish` here, unless it was cancelled or replaced in between.
    pub(super) fn start<T: Send + 'static>(
        &mut self,
        tab: impl Into<Option<usize>>,
        task: Task,
        work: impl FnOnce(&Arc<Progress>) -> Result<T, Cancelled> + Send + 'static,
        finish: impl FnOnce(&mut App, usize, T) + Send + 'static,
    ) {
        let tab = tab.into().map(|tab| self.tabs[tab].id);
        self.cancel_where(|running| (running.tab, running.task) == (tab, task));
        let (ticket, progress) = (self.next_id(), Arc::<Progress>::default());
        self.running.push(Running { ticket, tab, task, progress: Arc::clone(&progress), age: 0 });
        let work: Work = Box::new(|progress| {
            let outcome = work(progress)?;
            Ok(Box::new(|app: &mut App, tab| finish(app, tab, outcome)))
        });
        self.effects.push(Effect::Run(Job { ticket, task, progress, work }));
    }

    pub(super) fn finish(&mut self, done: Done) {
        let Some(at) = self.running.iter().position(|running| running.ticket == done.ticket) else {
            return self.discard(done);
        };
        let running = self.running.remove(at);
        let tab = self.tabs.iter().position(|tab| Some(tab.id) == running.tab).unwrap_or(self.current);
        match done.result {
            Ok(Some(finish)) => finish(self, tab),
            Ok(None) => {}
            Err(message) if running.task == Task::Load => self.fail_load(tab, Refusal::Input(message)),
            Err(message) => {
                if let Some(explorer) = self.explorer_at(tab) {
                    explorer.queries.abandon();
                }
                self.warn(message);
            }
        }
    }

    /// Cancels these tasks of a tab. Returns whether any was running.
    pub(super) fn cancel(&mut self, tab: usize, tasks: &[Task]) -> bool {
        let tab = self.tabs.get(tab).map(|tab| tab.id);
        self.cancel_where(|running| running.tab == tab && tasks.contains(&running.task))
    }

    pub(super) fn cancel_where(&mut self, test: impl Fn(&Running) -> bool) -> bool {
        self.running.extract_if(.., |running| test(running)).map(|running| running.progress.cancel()).count()
            > 0
    }

    /// The jobs that the user is waiting for: those of the current tab and the file picker.
    pub fn awaited(&self) -> impl Iterator<Item = &Running> {
        let current = self.tabs.get(self.current).map(|tab| tab.id);
        self.running.iter().filter(move |running| running.tab.is_none() || running.tab == current)
    }

    pub fn is_doing(&self, task: Task) -> bool {
        self.awaited().any(|running| running.task == task)
    }

    /// Frees something large without making a key wait for it.
    pub(super) fn discard(&mut self, large: impl Send + 'static) {
        self.effects.push(Effect::Discard(Box::new(large)));
    }
}
