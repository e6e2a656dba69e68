//! The tabs, one for each profile.

mod opening;
mod titles;

use std::path::PathBuf;

pub use opening::{OpenError, Opening, Reloaded};

use super::{Commands, Explorer, Rebuilt, warn};
use crate::load::Source;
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
    id: TabId,
    opening: Opening,
    title: String,
    content: Content,
}

impl Tab {
    pub fn id(&self) -> TabId {
        self.id
    }

    /// As much of the path as tells it from the other tabs.
    pub fn title(&self) -> &str {
        &self.title
    }

    pub fn source(&self) -> &Source {
        &self.opening.source
    }

    pub fn content(&self) -> &Content {
        &self.content
    }

    pub fn explorer(&self) -> Option<&Explorer> {
        if let Content::Open(explorer) = &self.content { Some(explorer) } else { None }
    }

    /// The absolute path, if the tab shows a single file.
    pub(super) fn path(&self) -> Option<PathBuf> {
        let [Origin::File(path)] = &self.source().origins[..] else { return None };
        std::path::absolute(path).ok()
    }

    pub(super) fn show(&mut self, rebuilt: Rebuilt, rows: usize) {
        self.content = Content::Open(Box::new(Explorer::new(rebuilt, rows)));
    }

    pub(super) fn fail(&mut self, error: OpenError) {
        self.content = Content::Failed(error);
    }

    /// Reads the file again. An open profile stays until the new one is there, and also if that fails.
    pub(super) fn reload(&mut self, rows: usize) -> Commands {
        let is_pipe = |origin: &Origin| {
            *origin == Origin::Stdin
                || origin.path().is_some_and(|path| path.exists() && !path.is_file() && !path.is_dir())
        };
        match self.explorer() {
            _ if self.source().origins.iter().any(is_pipe) => warn("a pipe cannot be read again"),
            Some(explorer) => self.opening.reload(explorer, rows).into(),
            None => {
                self.content = Content::Loading;
                self.opening.load().into()
            }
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
        self.current().map(Tab::id)
    }

    /// That of the current tab, once it has loaded.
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
        self.all.push(Tab { id: self.last_id, opening, title: String::new(), content: Content::Loading });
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
        let base = |tab: &Tab| tab.explorer()?.query().baseline.as_ref()?.origin.clone();
        let of_tab = |tab: &Tab| {
            itertools::chain!(tab.source().origins.clone(), tab.opening.request.base.clone(), base(tab))
        };
        self.all.iter().flat_map(of_tab).collect()
    }

    fn retitle(&mut self) {
        let names: Vec<String> = self.all.iter().map(|tab| tab.source().name()).collect();
        self.all.iter_mut().zip(titles::distinct_titles(&names)).for_each(|(tab, title)| tab.title = title);
    }
}
