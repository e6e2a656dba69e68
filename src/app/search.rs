//! The search prompt, and the places that it finds.

use std::sync::Arc;

use foldhash::HashSet;

use super::explorer::Pane;
use super::list::ListView;
use super::{App, Key, Mode, Task};
use crate::analysis::{Matches, Occurrences, Syntax, search};
use crate::model::FunctionId;

/// The prompt while it is open.
#[derive(Debug, Default)]
pub struct Search {
    pub input: String,
    pub syntax: Syntax,
    pub matches: Matches,
    pub list: ListView,
    /// The user has moved in the list, and so means that one function.
    has_picked: bool,
    /// Enter came before the matches did.
    is_accepted: bool,
}

/// A search that was accepted. Its functions are kept by key, so that it outlives a change of query.
#[derive(Debug)]
pub struct Found {
    pub text: String,
    chosen: u64,
    others: Arc<HashSet<u64>>,
    /// `None` while they are being found.
    pub places: Option<Occurrences>,
    /// The place that was last visited.
    pub index: usize,
}

impl Found {
    pub fn invalidate(&mut self) -> Option<Occurrences> {
        self.places.take()
    }

    pub fn matches(&self, function: FunctionId) -> bool {
        self.places.as_ref().is_some_and(|places| places.matches(function))
    }
}

impl App {
    pub(super) fn search_key(&mut self, key: Key) {
        let is_pending = self.is_doing(Task::Search);
        let Mode::Search(search) = &mut self.mode else { return };
        match key {
            Key::Esc => self.close_search(),
            Key::Backspace if search.input.is_empty() => self.close_search(),
            Key::Enter if is_pending => search.is_accepted = true,
            Key::Enter => self.accept_search(),
            Key::Ctrl('r') | Key::Tab => {
                search.syntax = if search.syntax == Syntax::Text { Syntax::Regex } else { Syntax::Text };
                self.repeat_search();
            }
            _ if key.edit(&mut search.input) => self.repeat_search(),
            _ => {
                search.has_picked |= key.list_step().is_some();
                search.list.step(key.list_step().unwrap_or(0), search.matches.hits.len());
            }
        }
    }

    fn close_search(&mut self) {
        self.cancel(self.current, &[Task::Search]);
        self.mode = Mode::Browse;
    }

    /// Ranks the functions for what the prompt holds, if it is open.
    pub(super) fn repeat_search(&mut self) {
        let (Mode::Search(prompt), Some(explorer)) = (&self.mode, self.explorer()) else { return };
        let (table, input, syntax) =
            (Arc::clone(&explorer.view.functions), prompt.input.clone(), prompt.syntax);
        let work = move |progress: &Arc<_>| search(&table, &input, syntax, progress);
        self.start(self.current, Task::Search, work, |app, _, matches| {
            let Mode::Search(search) = &mut app.mode else { return };
            (search.matches, search.list, search.has_picked) = (matches, ListView::default(), false);
            if std::mem::take(&mut search.is_accepted) {
                app.accept_search();
            }
        });
    }

    fn accept_search(&mut self) {
        let Mode::Search(search) = std::mem::take(&mut self.mode) else { return };
        let Some(explorer) = self.explorer_mut() else { return };
        let Some(hit) = search
            .matches
            .hits
            .get(search.list.cursor)
            .filter(|_| search.has_picked || !search.input.is_empty())
        else {
            explorer.found = None;
            if !search.input.is_empty() {
                self.warn(
                    search
                        .matches
                        .mistake
                        .unwrap_or_else(|| format!("no function matches `{}`", search.input)),
                );
            }
            return;
        };
        let symbols = &explorer.view.functions.symbols;
        let others =
            search.matches.whole.iter().filter(|_| !search.has_picked).map(|&function| symbols.key(function));
        let (chosen, others) = (symbols.key(hit.row.function), Arc::new(others.collect()));
        let text =
            if search.has_picked { symbols.short_name(hit.row.function).to_owned() } else { search.input };
        explorer.found = Some(Found { text, chosen, others, places: None, index: 0 });
        self.find_places(true);
    }

    /// Finds the places of the accepted search if they are not known, and perhaps goes to the first.
    pub(super) fn find_places(&mut self, then_visit: bool) {
        let Some(explorer) = self.explorer() else { return };
        let Some(found) = explorer.found.as_ref().filter(|found| found.places.is_none()) else { return };
        let (costs, direction) = (Arc::clone(explorer.view.costs()), explorer.view.tree.direction());
        let (chosen, others) = (found.chosen, Arc::clone(&found.others));
        let work = move |progress: &Arc<_>| {
            let symbols = costs.symbols();
            let others: Vec<FunctionId> =
                symbols.functions().filter(|&function| others.contains(&symbols.key(function))).collect();
            match symbols.with_key(chosen).or(others.first().copied()) {
                Some(chosen) => Occurrences::find(&costs, direction, chosen, &others, progress),
                None => Ok(Occurrences::default()),
            }
        };
        self.start(self.current, Task::Occurrences, work, move |app, tab, places| {
            if let Some(found) = app.explorer_at(tab).and_then(|explorer| explorer.found.as_mut()) {
                found.index = found.index.min(places.count().saturating_sub(1));
                found.places = Some(places);
            }
            if then_visit && tab == app.current {
                app.visit_place(0);
            }
        });
    }

    /// Goes `step` places on from the last one visited. In a view of functions, to the next function that matches.
    pub(super) fn visit_place(&mut self, step: isize) {
        let Some(explorer) = self.explorer_mut() else { return };
        let Some(found) = &mut explorer.found else { return self.tell("nothing has been searched for") };
        let Some(places) = &found.places else { return };
        if let Some(listing) =
            explorer.functions.listing.as_ref().filter(|_| explorer.pane == Pane::Functions && step != 0)
        {
            let (count, list) = (listing.rows.len() as isize, &mut explorer.functions.list);
            let mut onwards = (1..=count)
                .map(|distance| (list.cursor as isize + step * distance).rem_euclid(count) as usize);
            list.cursor =
                onwards.find(|&at| places.matches(listing.rows[at].function)).unwrap_or(list.cursor);
            return;
        }
        found.index = (found.index as isize + step).rem_euclid(places.count().max(1) as isize) as usize;
        let (node, mut key) = (places.node(&explorer.view.tree, found.index), found.chosen);
        if let Some(node) = node {
            explorer.go_to(node);
            key = if step == 0 {
                key
            } else {
                explorer.view.tree.symbols().key(explorer.view.tree.node(node).function)
            };
        }
        match explorer.pane {
            Pane::Functions => explorer.functions.wanted = Some(key),
            Pane::Callers => explorer.callers.recentre(key),
            _ if node.is_none() => self.tell("it has no place in this tree"),
            _ => {}
        }
    }

    /// Moves the tree's cursor to the heaviest place of a function, within the zoom.
    pub(super) fn go_to_function(&mut self, function: FunctionId) {
        let Some(explorer) = self.explorer() else { return };
        let (costs, direction, zoomed) =
            (Arc::clone(explorer.view.costs()), explorer.view.tree.direction(), explorer.zoomed_costs());
        let before = explorer.tree.cursor;
        let work = move |progress: &Arc<_>| {
            let costs = zoomed.map_or(costs, |cut| Arc::new(cut()));
            Occurrences::find(&costs, direction, function, &[], progress)
        };
        self.start(self.current, Task::Occurrences, work, move |app, tab, places| {
            let Some(explorer) = app.explorer_at(tab).filter(|explorer| explorer.tree.cursor == before)
            else {
                return;
            };
            if let Some(node) = places.node(&explorer.view.tree, 0) {
                explorer.go_to(node);
            }
        });
    }
}
