//! Takes the news of a live source to its tab, at a moment when that disturbs nothing.

use super::{
    App, Command, Commands, Content, Effect, Explorer, QueryEdit, Refreshed, TabId, Task, tell, warn,
};
use crate::load::LoadError;
use crate::model::{Error, ErrorKind, Origin};

pub(super) const NOT_LIVE: &str = "this profile is not live; --follow keeps reading a file or a URL";

/// The times of a file that has begun anew count from 0 again, so a range that starts later would hide them.
fn restarted(explorer: &Explorer) -> Commands {
    let is_stale = explorer.query().selection.time.is_some_and(|range| range.from > 0);
    let mut commands = if is_stale { QueryEdit::Time(None).into() } else { Commands::new() };
    commands.extend(tell("the file has begun anew, and what it held before is forgotten"));
    commands
}

impl App {
    /// Whether the user is in the middle of something that rests on the profile as it is.
    fn is_occupied(&self, tab: Option<TabId>) -> bool {
        self.overlay.is_some() || self.jobs.awaited(tab).any(|running| !matches!(running.task, Task::View(_)))
    }

    /// Starts the next step for the current tab. The others catch up when they are shown.
    pub(super) fn follow(&mut self) {
        let id = self.tabs.current_id();
        let is_occupied = self.is_occupied(id);
        let Some(tab) = self.tabs.get_mut(id) else { return };
        let (Some(live), Content::Open(explorer)) = (&mut tab.live, &mut tab.content) else { return };
        let has_restarted = live.has_only_status(explorer) && live.advance(explorer);
        let is_due = |task| !self.jobs.has(id, task) && (task == Task::Follow || !is_occupied);
        let work = live.work(explorer).filter(|work| is_due(work.task));
        let news = if has_restarted { restarted(explorer) } else { Commands::new() };
        self.run(work.into_iter().map(Command::Start).chain(news).collect());
    }

    /// Shows the answer, unless the user has moved on since it was asked for. It is then asked for again.
    pub(super) fn refresh(&mut self, id: Option<TabId>, refreshed: Refreshed) -> Commands {
        let is_occupied = self.is_occupied(id) || id != self.tabs.current_id();
        let rows = self.scene().layout.rows.height.into();
        let Some(tab) = self.tabs.get_mut(id) else { return Commands::new() };
        let (Some(live), Content::Open(explorer)) = (&mut tab.live, &mut tab.content) else {
            return Commands::new();
        };
        if is_occupied || live.is_paused() || *explorer.query() != refreshed.asked {
            return vec![Command::Effect(Effect::Discard(Box::new(refreshed)))];
        }
        self.jobs.cancel(|running| running.tab == id);
        self.effects.push(Effect::Discard(explorer.refresh(refreshed.answer, rows)));
        self.colours.assign(explorer.answer());
        self.is_refreshing = true;
        match (live.advance(explorer), refreshed.reset_by) {
            (_, Some(cause)) => warn(format!("the query was reset: {}", cause.as_usage())),
            (true, None) => restarted(explorer),
            (false, None) => Commands::new(),
        }
    }

    pub(super) fn toggle_pause(&mut self) -> Commands {
        match self.tabs.get_mut(self.tabs.current_id()).and_then(|tab| tab.live.as_mut()) {
            Some(live) if live.status().has_ended => tell("it has ended, so there is nothing to pause"),
            Some(live) => {
                live.toggle_pause();
                Commands::new()
            }
            None => tell(NOT_LIVE),
        }
    }

    /// Esc on a tab that has nothing to show yet: a recording ends, and a request is given up.
    pub(super) fn stop_waiting(&mut self) -> Option<Commands> {
        let id = self.tabs.current_id();
        let tab = self.tabs.get_mut(id).filter(|tab| matches!(tab.content, Content::Loading))?;
        if let Some(recorder) = tab.feed().and_then(|feed| feed.recorder()) {
            recorder.interrupt();
            return Some(tell("the recording is being ended"));
        }
        if !tab.source().origins.iter().any(|origin| matches!(origin, Origin::Url(_))) {
            return None;
        }
        if let Some(feed) = tab.feed() {
            feed.close();
        }
        let error = LoadError { file: tab.source().name(), cause: Error::new(ErrorKind::Cancelled) };
        tab.content = Content::Failed(error.into());
        self.jobs.cancel(|running| running.tab == id);
        self.is_starting = false;
        Some(Commands::new())
    }

    /// Whether the view is still being made for a new generation. Drawing it now would flash an empty screen.
    pub fn is_catching_up(&self) -> bool {
        self.is_refreshing && self.scene().awaited().next().is_some()
    }
}
