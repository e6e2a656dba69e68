//! Tabs: opening, loading, reloading and closing profiles.

use std::path::Path;
use std::sync::Arc;

use super::explorer::{Explorer, Rebuilt};
use super::layout::fewest_tree_rows;
use super::queries::Queries;
use super::{App, Effect, Mode, Task};
use crate::analysis::{Baseline, Query, Request};
use crate::formats;
use crate::load::{Source, load};
use crate::model::{Origin, Profile};
use crate::work::{Cancelled, Progress};

/// Why a profile is not shown. The text names the file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Refusal {
    /// It could not be read.
    Input(String),
    /// It cannot answer what the flags ask.
    Usage(String),
}

impl Refusal {
    pub fn message(&self) -> &str {
        let (Refusal::Input(message) | Refusal::Usage(message)) = self;
        message
    }
}

pub enum Content {
    Loading,
    Failed(Refusal),
    Open(Box<Explorer>),
}

/// What to load, and what to ask of it first.
#[derive(Clone, Debug, Default)]
pub struct Recipe {
    /// Several are merged.
    pub origins: Vec<Origin>,
    pub options: formats::Options,
    pub request: Request,
    /// A warning refuses the profile.
    pub strict: bool,
}

pub struct Tab {
    pub(super) id: u64,
    pub recipe: Recipe,
    /// As much of the path as tells it from the other tabs.
    pub title: String,
    pub content: Content,
}

impl Tab {
    pub fn explorer(&self) -> Option<&Explorer> {
        if let Content::Open(explorer) = &self.content { Some(explorer) } else { None }
    }

    pub fn name(&self) -> String {
        self.recipe.source().name()
    }
}

impl Recipe {
    fn source(&self) -> Source {
        Source { origins: self.origins.clone(), options: self.options.clone() }
    }

    fn read(&self, progress: &Arc<Progress>) -> Result<Arc<Profile>, Refusal> {
        let profile =
            load(&self.source(), None, progress).map_err(|error| Refusal::Input(error.to_string()))?.profile;
        match profile.warnings.first().filter(|_| self.strict) {
            Some(warning) => {
                Err(Refusal::Input(format!("{}: {warning}; --strict is set", self.source().name())))
            }
            None => Ok(profile),
        }
    }

    fn load(&self, progress: &Arc<Progress>) -> Result<Result<Rebuilt, Refusal>, Cancelled> {
        let query = self.read(progress).and_then(|profile| {
            let base = self
                .request
                .base
                .clone()
                .map(|base| Recipe { origins: vec![base], ..self.clone() }.read(progress));
            let usage = |cause| Refusal::Usage(format!("{}: {cause}", self.source().name()));
            Ok((self.request.query(&profile, base.transpose()?).map_err(usage)?, profile))
        });
        match query {
            Ok((query, profile)) => Rebuilt::compute(profile, query, None, None, progress).map(Ok),
            Err(refusal) => Ok(Err(refusal)),
        }
    }
}

impl App {
    /// Opens a profile in a new tab, and makes that the current one.
    pub fn open(&mut self, recipe: Recipe) {
        let id = self.next_id();
        self.tabs.push(Tab { id, recipe, title: String::new(), content: Content::Loading });
        self.current = self.tabs.len() - 1;
        self.retitle();
        self.load(self.current);
    }

    fn load(&mut self, tab: usize) {
        let recipe = self.tabs[tab].recipe.clone();
        self.tabs[tab].content = Content::Loading;
        self.start(
            tab,
            Task::Load,
            move |progress| recipe.load(progress),
            |app, tab, loaded| match loaded {
                Ok(answer) => app.show_loaded(tab, answer),
                Err(refusal) => app.fail_load(tab, refusal),
            },
        );
    }

    fn show_loaded(&mut self, tab: usize, answer: Rebuilt) {
        self.tabs[tab].content = Content::Open(Box::new(Explorer::new(answer, fewest_tree_rows(self.size))));
        self.is_starting = false;
        self.assign_colours(tab);
        if let [Origin::File(path)] = &self.tabs[tab].recipe.origins[..]
            && let Ok(path) = std::path::absolute(path)
        {
            self.recent.retain(|known| *known != path);
            self.recent.insert(0, path.clone());
            self.effects.push(Effect::Remember(path));
        }
    }

    pub(super) fn fail_load(&mut self, tab: usize, refusal: Refusal) {
        if self.tabs[tab].explorer().is_some() {
            return self.warn(format!("not reloaded: {}", refusal.message()));
        }
        self.tabs[tab].content = Content::Failed(refusal);
        let failed = |tab: &Tab| {
            if let Content::Failed(refusal) = &tab.content { Some(refusal.clone()) } else { None }
        };
        if let Some(refusals) =
            self.tabs.iter().map(failed).collect::<Option<Vec<_>>>().filter(|_| self.is_starting)
        {
            self.effects.push(Effect::Fail(refusals));
        }
    }

    /// Reads the file again, and that of its baseline. The old profile stays until the new one is there, and if that fails.
    pub(super) fn reload(&mut self) {
        let Some(tab) = self.tabs.get(self.current) else { return };
        let is_gone = |origin: &Origin| {
            *origin == Origin::Stdin
                || origin.path().is_some_and(|path| path.exists() && !path.is_file() && !path.is_dir())
        };
        if tab.recipe.origins.iter().any(is_gone) {
            return self.warn("a pipe cannot be read again");
        }
        let Some(explorer) = tab.explorer() else { return self.load(self.current) };
        let (recipe, place) = (tab.recipe.clone(), explorer.place(self.layout().tree.height.into()));
        let request = Request::of(explorer.queries.wanted(), explorer.profile());
        let base = explorer.queries.wanted().baseline.clone().filter(|base| base.origin.is_some());
        let work = move |progress: &Arc<Progress>| {
            let read_base = |Baseline { origin, profile, .. }| match origin
                .filter(|origin| origin.path().is_some_and(Path::is_file))
            {
                Some(origin) => {
                    let options =
                        formats::Options { format: Some(profile.format.into()), ..recipe.options.clone() };
                    Recipe { origins: vec![origin], options, ..recipe.clone() }.read(progress)
                }
                None => Ok(profile),
            };
            let read =
                recipe.read(progress).and_then(|profile| Ok((profile, base.map(read_base).transpose()?)));
            let (profile, base) = match read {
                Ok(both) => both,
                Err(refusal) => return Ok(Err(refusal)),
            };
            let asked = request.query(&profile, base);
            let (lost, query) = (asked.clone().err(), asked.unwrap_or_else(|_| Query::new(&profile)));
            Rebuilt::compute(profile, query, None, Some(&place), progress)
                .map(|answer| Ok((answer, place, lost)))
        };
        self.start(self.current, Task::Load, work, |app, tab, reloaded| match reloaded {
            Ok((answer, place, lost)) => {
                app.install(tab, answer, Some(place));
                if let Some(explorer) = app.explorer_at(tab) {
                    explorer.queries = Queries::new(explorer.view.query.clone());
                }
                // A menu lists the metrics, threads or snapshots of the old profile.
                if tab == app.current && matches!(app.mode, Mode::Menu(_)) {
                    app.mode = Mode::Browse;
                }
                match lost {
                    Some(cause) => app.warn(format!("reloaded, but the query was reset: {cause}")),
                    None => app.tell("reloaded"),
                }
            }
            Err(refusal) => app.fail_load(tab, refusal),
        });
    }

    pub(super) fn close_tab(&mut self) {
        if self.current < self.tabs.len() {
            let tab = self.tabs.remove(self.current);
            self.cancel_where(|running| running.tab == Some(tab.id));
            self.discard(tab);
            self.current = self.current.min(self.tabs.len().saturating_sub(1));
            self.retitle();
        }
        self.is_starting = false;
        if self.tabs.is_empty() {
            self.open_picker();
        }
    }

    fn retitle(&mut self) {
        let titles = distinct_titles(&self.tabs.iter().map(Tab::name).collect::<Vec<_>>());
        self.tabs.iter_mut().zip(titles).for_each(|(tab, title)| tab.title = title);
    }
}

/// Each file's name, after the nearest folder that tells it from the others of that name.
fn distinct_titles(paths: &[String]) -> Vec<String> {
    let parts: Vec<Vec<&str>> = paths.iter().map(|path| path.rsplit('/').collect()).collect();
    let title = |(at, own): (usize, &Vec<&str>)| {
        let namesakes = || parts.iter().filter(|other| other[0] == own[0] && *other != own);
        let is_unique = |depth: usize| namesakes().all(|other| other.get(..=depth) != own.get(..=depth));
        let title = match (0..own.len()).find(|&depth| is_unique(depth)) {
            Some(0) => own[0].to_owned(),
            Some(depth) if namesakes().all(|other| other.get(depth) != own.get(depth)) && depth > 1 => {
                format!("{}/…/{}", own[depth], own[0])
            }
            depth => {
                own[..=depth.unwrap_or(own.len() - 1)].iter().rev().copied().collect::<Vec<_>>().join("/")
            }
        };
        match parts[..at].iter().filter(|other| *other == own).count() {
            0 => title,
            copies => format!("{title} ({})", copies + 1),
        }
    };
    parts.iter().enumerate().map(title).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equal_names_are_told_apart() {
        let paths =
            ["old/out/cpu.txt", "new/out/cpu.txt", "a/heap", "b/heap", "x/only", "x/only"].map(String::from);
        assert_eq!(
            distinct_titles(&paths),
            ["old/…/cpu.txt", "new/…/cpu.txt", "a/heap", "b/heap", "only", "only (2)"]
        );
    }
}
