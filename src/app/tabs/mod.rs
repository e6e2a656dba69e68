//! The tabs, one for each profile.

mod live;
mod opening;
mod titles;

use std::path::PathBuf;
use std::sync::Arc;

pub use live::{Live, Refreshed};
pub use opening::{OpenError, Opened, Opening, Reloaded};

use super::{Commands, Explorer, tell, warn};
use crate::load::{Feed, Generation, LoadError, Source};
use crate::model::Origin;

/// Stays with a tab while others come and go.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TabId(u64);

pub enum Content {
    Loading,
    Failed(OpenError),
    Open(Box<Explorer>),
}

pub struct Tab {
    pub id: TabId,
    opening: Opening,
    /// As much of the path as tells it from the other tabs.
    pub title: String,
    pub content: Content,
    /// Once a source that goes on has something to show.
    pub live: Option<Live>,
}

impl Tab {
    pub fn source(&self) -> &Source {
        &self.opening.source
    }

    pub fn feed(&self) -> Option<&Arc<Feed>> {
        self.opening.feed.as_ref()
    }

    /// Whether it was opened with `--follow`, which a pipe and a recording do without.
    pub fn follows(&self) -> bool {
        let is_pipe = self.source().origins.iter().any(Origin::is_pipe);
        self.feed().is_some_and(|feed| feed.recorder().is_none()) && !is_pipe
    }

    /// Takes a live source's news. Under `--strict`, a warning in it ends the source and fails the tab.
    pub(super) fn receive(&mut self, generation: Result<Generation, LoadError>) {
        let Some(live) = &mut self.live else { return };
        match generation.iter().try_for_each(|it| self.opening.check(&self.opening.source, &it.profile)) {
            Ok(()) => live.receive(generation),
            Err(error) => {
                live.feed().close();
                self.live = None;
                self.content = Content::Failed(error);
            }
        }
    }

    /// Reads another source in its place, with the same flags.
    pub(super) fn reopen(&mut self, origin: Origin, follows: bool) -> Commands {
        self.opening.source.origins = vec![origin];
        self.load_anew(follows)
    }

    fn load_anew(&mut self, follows: bool) -> Commands {
        // If the first query failed, the old feed is still reading. A recording is left to go on.
        if let Some(feed) = self.feed().filter(|feed| feed.recorder().is_none()) {
            feed.close();
        }
        self.opening.feed = Feed::of(&self.opening.source, follows);
        self.content = Content::Loading;
        self.opening.load().into()
    }

    pub fn explorer(&self) -> Option<&Explorer> {
        if let Content::Open(explorer) = &self.content { Some(explorer) } else { None }
    }

    /// The absolute path, if the tab shows a single file.
    pub(super) fn path(&self) -> Option<PathBuf> {
        let [Origin::File(path)] = &self.source().origins[..] else { return None };
        std::path::absolute(path).ok()
    }

    /// Reads the file again. An open profile stays until the new one is there, and also if that fails.
    pub(super) fn reload(&mut self, rows: usize) -> Commands {
        let is_coming =
            self.live.as_ref().map_or(matches!(self.content, Content::Loading), |it| !it.status().has_ended);
        match self.explorer() {
            _ if self.source().origins.iter().any(Origin::is_pipe) => warn("a pipe cannot be read again"),
            _ if is_coming && self.feed().is_some() => tell("it is live, and is read as it comes"),
            Some(explorer) => self.opening.reload(explorer, rows).into(),
            None => self.load_anew(self.follows()),
        }
    }
}

#[derive(Default)]
pub struct Tabs {
    all: Vec<Tab>,
    position: usize,
    last_id: TabId,
}

impl Tabs {
    pub fn all(&self) -> &[Tab] {
        &self.all
    }

    /// Where the current tab is among them all.
    pub fn position(&self) -> usize {
        self.position
    }

    pub fn current(&self) -> Option<&Tab> {
        self.all.get(self.position)
    }

    pub fn current_id(&self) -> Option<TabId> {
        self.current().map(|tab| tab.id)
    }

    /// The current tab's explorer, once it has loaded.
    pub fn explorer(&self) -> Option<&Explorer> {
        self.current()?.explorer()
    }

    pub(super) fn get_mut(&mut self, id: Option<TabId>) -> Option<&mut Tab> {
        self.all.iter_mut().find(|tab| Some(tab.id) == id)
    }

    pub(super) fn explorer_mut(&mut self, id: Option<TabId>) -> Option<&mut Explorer> {
        if let Content::Open(explorer) = &mut self.get_mut(id)?.content { Some(explorer) } else { None }
    }

    pub(super) fn select(&mut self, position: usize) {
        self.position = position;
    }

    /// Goes to a later or an earlier tab, around the ends.
    pub(super) fn step(&mut self, step: isize) {
        self.position = (self.position as isize + step).rem_euclid(self.all.len().max(1) as isize) as usize;
    }

    /// Adds a tab, and makes it the current one.
    pub(super) fn add(&mut self, opening: Opening) -> Commands {
        let work = opening.load();
        self.last_id.0 += 1;
        self.position = self.all.len();
        self.all.push(Tab {
            id: self.last_id,
            opening,
            title: String::new(),
            content: Content::Loading,
            live: None,
        });
        self.retitle();
        work.into()
    }

    /// Removes the current tab.
    pub(super) fn close(&mut self) -> Option<Tab> {
        let tab = (self.position < self.all.len()).then(|| self.all.remove(self.position));
        self.position = self.position.min(self.all.len().saturating_sub(1));
        self.retitle();
        tab
    }

    /// Each tab's error, if every one has failed.
    pub(super) fn errors(&self) -> Option<Vec<OpenError>> {
        let error =
            |tab: &Tab| if let Content::Failed(error) = &tab.content { Some(error.clone()) } else { None };
        self.all.iter().map(error).collect()
    }

    /// The files of every tab and baseline.
    pub(super) fn inputs(&self) -> Vec<Origin> {
        let base = |tab: &Tab| Some(tab.explorer()?.query().baseline.as_ref()?.origins.clone());
        let bases =
            |tab: &Tab| tab.opening.request.base.clone().into_iter().chain(base(tab).unwrap_or_default());
        self.all.iter().flat_map(|tab| tab.source().origins.iter().cloned().chain(bases(tab))).collect()
    }

    pub(super) fn retitle(&mut self) {
        let names: Vec<String> =
            self.all.iter().map(|tab| tab.source().name().trim_end_matches('/').into()).collect();
        self.all.iter_mut().zip(titles::distinct_titles(&names)).for_each(|(tab, title)| tab.title = title);
    }
}
