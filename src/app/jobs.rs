//! Work that must not hold up a key.

use std::sync::Arc;

use super::{
    Entry, Item, MachineCode, OpenError, Opened, Outcome, Rebuilt, Refreshed, Reloaded, SourceListing, TabId,
};
use crate::analysis::Matches;
use crate::load::{Generation, LoadError};
use crate::model::{Error, guarded};
use crate::report::export::ExportWarning;
use crate::report::save::SaveError;
use crate::work::{Cancelled, Progress};

/// A tab has at most one job of each kind: a new one cancels the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Task {
    Load,
    Query,
    /// Waits for a live source to have news.
    Follow,
    /// Puts the query to that news.
    Refresh,
    /// What the current view needs beyond the answer, such as its sorted rows.
    View(super::views::ViewKind),
    Search,
    Occurrences,
    Source,
    MachineCode,
    Describe,
    ListFiles,
    Export,
}

impl Task {
    pub fn label(self) -> &'static str {
        match self {
            Task::Load | Task::Follow => "reading",
            Task::Query | Task::Refresh | Task::View(_) | Task::Describe => "computing",
            Task::Search | Task::Occurrences => "searching",
            Task::Source => "finding the source",
            Task::MachineCode => "disassembling",
            Task::ListFiles => "listing files",
            Task::Export => "writing",
        }
    }
}

/// What a job brings back.
pub enum Output {
    Loaded(Result<Opened, OpenError>),
    Generation(Result<Generation, LoadError>),
    Refreshed(Refreshed),
    Reloaded(Result<Reloaded, OpenError>),
    Answered(Rebuilt),
    /// For the tab's explorer or one of its views.
    Explorer(Outcome),
    Matches(Matches),
    Source(SourceListing),
    MachineCode(MachineCode),
    Information(Vec<Entry>),
    Files(Vec<Item>),
    /// The path that was written, and what the file lacks.
    Written(Result<(String, Vec<ExportWarning>), SaveError>),
}

/// A job before it is started. It owns its inputs, and can reach nothing else.
pub struct Work {
    pub task: Task,
    run: Box<dyn Run>,
}

pub trait Run: FnOnce(&Arc<Progress>) -> Result<Output, Cancelled> + Send + 'static {}
impl<F: FnOnce(&Arc<Progress>) -> Result<Output, Cancelled> + Send + 'static> Run for F {}

impl Work {
    pub fn new(task: Task, run: impl Run) -> Work {
        Work { task, run: Box::new(run) }
    }
}

/// A job as its worker sees it.
pub struct Job {
    progress: Arc<Progress>,
    work: Work,
}

impl Job {
    pub fn task(&self) -> Task {
        self.work.task
    }

    /// Does the work. A panic costs this job, not the program.
    pub fn run(self) -> Done {
        let result = guarded(|| (self.work.run)(&self.progress).ok().map(Box::new)).transpose();
        Done { progress: self.progress, result }
    }
}

#[cfg(test)]
impl Job {
    /// Ends it without doing its work.
    pub fn end_with(self, output: Output) -> Done {
        Done { progress: self.progress, result: Some(Ok(Box::new(output))) }
    }
}

/// A job's result on its way back.
pub struct Done {
    /// Tells which job it was.
    progress: Arc<Progress>,
    /// `None` if it was cancelled.
    pub(super) result: Option<Result<Box<Output>, Error>>,
}

#[cfg(any(test, fuzzing))]
impl Done {
    /// A test must not pass because a job's panic was caught.
    pub fn or_panic(self) -> Done {
        assert!(!matches!(self.result, Some(Err(_))), "a job panicked");
        self
    }
}

/// A job as the app sees it.
#[derive(Debug)]
pub struct Running {
    /// `None` for the file picker's, which belongs to no tab.
    pub tab: Option<TabId>,
    pub task: Task,
    pub progress: Arc<Progress>,
    /// How many ticks it has taken.
    pub age: usize,
}

#[derive(Debug, Default)]
pub struct Jobs(Vec<Running>);

impl Jobs {
    pub(super) fn start(&mut self, tab: Option<TabId>, work: Work) -> Job {
        let tab = tab.filter(|_| work.task != Task::ListFiles);
        self.cancel(|running| running.tab == tab && running.task == work.task);
        let progress = Arc::<Progress>::default();
        self.0.push(Running { tab, task: work.task, progress: Arc::clone(&progress), age: 0 });
        Job { progress, work }
    }

    /// The job that has ended, unless it was cancelled or replaced in the meantime.
    pub(super) fn end(&mut self, done: &Done) -> Option<Running> {
        self.0.extract_if(.., |running| Arc::ptr_eq(&running.progress, &done.progress)).next()
    }

    /// Returns whether any was running.
    pub(super) fn cancel(&mut self, test: impl Fn(&Running) -> bool) -> bool {
        self.0.extract_if(.., |running| test(running)).map(|running| running.progress.cancel()).count() > 0
    }

    pub(super) fn tick(&mut self) {
        self.0.iter_mut().for_each(|running| running.age += 1);
    }

    /// The jobs of every tab.
    pub fn all(&self) -> &[Running] {
        &self.0
    }

    pub fn has(&self, tab: Option<TabId>, task: Task) -> bool {
        self.0.iter().any(|running| running.tab == tab && running.task == task)
    }

    /// Whether any does more than wait for a live source.
    pub fn are_busy(&self) -> bool {
        self.0.iter().any(|running| running.task != Task::Follow)
    }

    /// The jobs that someone who looks at `tab` is waiting for. Those that keep it up to date go on unseen.
    pub fn awaited(&self, tab: Option<TabId>) -> impl Iterator<Item = &Running> {
        let asked = self.0.iter().filter(|running| !matches!(running.task, Task::Follow | Task::Refresh));
        asked.filter(move |running| running.tab.is_none() || running.tab == tab)
    }
}
