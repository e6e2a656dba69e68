//! A search that was accepted, and its occurrences in the tree.

use std::sync::Arc;

use foldhash::HashSet;

use super::Outcome;
use crate::analysis::{Occurrences, Tree};
use crate::app::views::{Context, Views};
use crate::app::{Commands, FunctionKey, Output, Task, Work, tell};
use crate::model::FunctionId;

/// Its functions are kept by key, so that it outlives a change of query.
#[derive(Debug)]
pub struct Found {
    text: String,
    /// The best match, or the one that the user picked.
    chosen: FunctionKey,
    others: Arc<HashSet<FunctionKey>>,
    occurrences: Option<Occurrences>,
    /// The occurrence that was last visited.
    index: usize,
    /// Filters act on all the matches, and not on the function under the cursor.
    is_selected: bool,
}

impl Found {
    pub fn new(text: String, chosen: FunctionKey, others: HashSet<FunctionKey>) -> Found {
        Found { text, chosen, others: Arc::new(others), occurrences: None, index: 0, is_selected: false }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// The occurrences, and which of them was last visited. `None` while they are being found.
    pub fn occurrences(&self) -> Option<(&Occurrences, usize)> {
        Some((self.occurrences.as_ref()?, self.index))
    }

    pub fn matches(&self, function: FunctionId) -> bool {
        self.occurrences.as_ref().is_some_and(|occurrences| occurrences.matches(function))
    }

    /// All the functions that match, if the user has selected them.
    pub fn selected(&self) -> Option<Vec<FunctionId>> {
        Some(self.occurrences.as_ref().filter(|_| self.is_selected)?.functions().collect())
    }

    pub fn is_selected(&self) -> bool {
        self.is_selected
    }

    pub(super) fn toggle_selected(&mut self) -> Commands {
        self.is_selected ^= true;
        Commands::new()
    }

    /// Forgets the occurrences, which were those of the old tree. After a change of query, such as a filter on all
    /// matches, the next filter acts on the selection again.
    pub(super) fn invalidate(&mut self, is_same_query: bool) -> Option<Occurrences> {
        self.is_selected &= is_same_query;
        self.occurrences.take()
    }

    /// The work of finding the occurrences, unless they are known.
    pub(super) fn find(&self, tree: &Tree, then_visit: bool) -> Option<Work> {
        if self.occurrences.is_some() {
            return None;
        }
        let costs = Arc::clone(tree.costs());
        let direction = tree.direction();
        let chosen = self.chosen;
        let others = Arc::clone(&self.others);
        Some(Work::new(Task::Occurrences, move |progress| {
            let symbols = costs.symbols();
            let others = Vec::from_iter(symbols.functions().filter(|&id| others.contains(&symbols.key(id))));
            let occurrences = match symbols.with_key(chosen).or(others.first().copied()) {
                Some(chosen) => Occurrences::find(&costs, direction, chosen, &others, progress)?,
                None => Occurrences::default(),
            };
            Ok(Output::Explorer(Outcome::Found { occurrences, then_visit }))
        }))
    }

    pub(super) fn receive(&mut self, occurrences: Occurrences) {
        self.index = self.index.min(occurrences.count().saturating_sub(1));
        self.occurrences = Some(occurrences);
    }

    /// Goes `step` occurrences on from the last one visited, or in a list of functions to the next that matches.
    pub(super) fn visit(&mut self, step: isize, views: &mut Views, context: &Context) -> Commands {
        let Some(occurrences) = &self.occurrences else { return Commands::new() };
        if step != 0 && views.current_mut().step_to_match(step, occurrences) {
            return Commands::new();
        }
        let tree = &context.answer.tree;
        self.index = (self.index as isize + step).rem_euclid(occurrences.count().max(1) as isize) as usize;
        let node = occurrences.node(tree, self.index);
        if let Some(node) = node {
            views.tree.jump_to(tree, node);
        }
        let visited = node.filter(|_| step != 0).map(|node| tree.node(node).function);
        let key = visited.map_or(self.chosen, |function| context.answer.key(function));
        let is_shown = views.current_mut().show_function(key) || node.is_some();
        if is_shown { Commands::new() } else { tell("it has no place in this tree") }
    }
}
