//! The names that `--zoom` gives a node: reading them, and finding few that do.
//!
//! Each name leads on from the node before: to its child of that name, or else to the only place further down that
//! has it. So `main`, `parse`, `lex` is a whole path, and `lex` alone will do if nothing else calls it.

use std::cell::{Cell, RefCell};

use itertools::Itertools;

use super::{Node, NodeId, Tree};
use crate::model::{FunctionId, Symbols};

/// Finding a short path looks at no more nodes than this, since a key waits for it.
const SHORTENING_BUDGET: usize = 100_000;
/// How many functions an error suggests.
const SUGGESTIONS: usize = 3;

/// Why the names lead to no node. `place` is where the name was looked for.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum ZoomError {
    #[error("--zoom: there is no `{name}` {place}{}", suggest("; next come", children))]
    Missing { name: String, place: String, children: Vec<String> },
    #[error("--zoom: `{name}` names several functions {place}{}", suggest("; give one, such as", functions))]
    Namesakes { name: String, place: String, functions: Vec<String> },
    #[error(
        "--zoom: `{name}` is in {count} places {place}{}; --focus keeps them all",
        suggest("; put a --zoom before it for the row above, such as", parents)
    )]
    Scattered { name: String, place: String, count: usize, parents: Vec<String> },
}

fn suggest(opening: &str, names: &[String]) -> String {
    let list = names.iter().map(|name| format!("`{name}`")).join(", ");
    if names.is_empty() { list } else { format!("{opening} {list}") }
}

impl Tree {
    /// The node that `names` lead to, which is the root if there are none.
    pub fn find(&self, names: &[String]) -> Result<NodeId, ZoomError> {
        names.iter().try_fold(NodeId::ROOT, |from, name| self.step(from, name))
    }

    /// Few names for which [`Tree::find`] gives `node`. `None` if no name tells a function from its sibling.
    pub fn names_for(&self, node: NodeId) -> Option<Vec<String>> {
        let budget = Cell::new(SHORTENING_BUDGET);
        let mut names = Vec::new();
        let mut from = NodeId::ROOT;
        // The nodes that are still ahead, the furthest first.
        let mut ahead = self.ancestry(node).collect_vec();
        while let Some((&child, further)) = ahead.split_last() {
            let mut leaps = further.iter().take_while(|_| budget.get() > 0).enumerate();
            let leap = leaps.find_map(|(at, &target)| {
                let name = label(self.symbols(), self.node(target).function);
                self.is_only_place(from, &name, target, &budget).then_some((at, name))
            });
            let (at, name) = match leap {
                Some(leap) => leap,
                None => (further.len(), self.name_among_siblings(child)?),
            };
            names.push(name);
            from = ahead[at];
            ahead.truncate(at);
        }
        Some(names)
    }

    fn step(&self, from: NodeId, name: &str) -> Result<NodeId, ZoomError> {
        let symbols = self.symbols();
        let mut found = self.best_named(self.children(from), name);
        if found.is_empty() {
            let is_named = |node: &Node| rank(symbols, node.function, name).is_some();
            let above = self.preorder(from, |node| !is_named(node)).map(|(id, _)| id);
            found = self.best_named(above.flat_map(|id| self.children(id)), name);
        }
        if let [node] = found[..] {
            return Ok(node);
        }
        let function = |id| self.node(id).function;
        let labels = |ids: Vec<NodeId>, spell: fn(&Symbols, FunctionId) -> String| {
            ids.into_iter().map(|id| spell(symbols, function(id))).unique().take(SUGGESTIONS).collect()
        };
        let name = name.to_owned();
        let below = (from != NodeId::ROOT).then(|| format!("below `{}` ", label(symbols, function(from))));
        let place = format!("{}in the {} tree", below.unwrap_or_default(), self.direction().name());
        Err(if found.is_empty() {
            ZoomError::Missing { name, place, children: labels(self.children(from).collect(), label) }
        } else if found.iter().map(|&id| function(id)).all_equal() {
            let parents = labels(found.iter().map(|&id| self.parent(id)).collect(), label);
            ZoomError::Scattered { name, place, count: found.len(), parents }
        } else {
            ZoomError::Namesakes { name, place, functions: labels(found, whole_label) }
        })
    }

    /// Those of `nodes` that `name` fits best.
    fn best_named(&self, nodes: impl Iterator<Item = NodeId>, name: &str) -> Vec<NodeId> {
        let ranked = nodes.filter_map(|id| Some((id, rank(self.symbols(), self.node(id).function, name)?)));
        ranked.min_set_by_key(|&(_, rank)| rank).into_iter().map(|(id, _)| id).collect()
    }

    fn name_among_siblings(&self, node: NodeId) -> Option<String> {
        let names = [label, whole_label].map(|spell| spell(self.symbols(), self.node(node).function));
        names.into_iter().find(|name| self.best_named(self.children(self.parent(node)), name) == [node])
    }

    /// Whether `name` fits nothing below `from` but `target` and what is below that. False once the budget is spent.
    fn is_only_place(&self, from: NodeId, name: &str, target: NodeId, budget: &Cell<usize>) -> bool {
        let parents = RefCell::new(Vec::new());
        let goes_on = |node: &Node| {
            budget.set(budget.get().saturating_sub(1));
            let is_named = rank(self.symbols(), node.function, name).is_some();
            parents.borrow_mut().extend(is_named.then_some((node.parent, node.function)));
            !is_named
        };
        let is_open = |_: &_| budget.get() > 0 && parents.borrow().len() < 2;
        self.preorder(from, goes_on).take_while(is_open).for_each(drop);
        budget.get() > 0 && *parents.borrow() == [(self.parent(target), self.node(target).function)]
    }
}

/// A function's short name, with what tells it from its namesakes: `run [db.py]`.
pub(super) fn label(symbols: &Symbols, function: FunctionId) -> String {
    qualified(symbols.short_name(function), symbols.qualifier(function))
}

pub(super) fn whole_label(symbols: &Symbols, function: FunctionId) -> String {
    qualified(symbols.name(function), symbols.qualifier(function))
}

fn qualified(name: &str, qualifier: Option<&str>) -> String {
    qualifier.map_or_else(|| name.to_owned(), |qualifier| format!("{name} [{qualifier}]"))
}

/// How well `text` names a function, the least being the best: whether it is only the short name, and whether it
/// lacks the function's qualifier.
fn rank(symbols: &Symbols, function: FunctionId, text: &str) -> Option<(bool, bool)> {
    let qualifier = symbols.qualifier(function);
    let bare =
        qualifier.and_then(|qualifier| text.strip_suffix(']')?.strip_suffix(qualifier)?.strip_suffix(" ["));
    let is = |name: &str| bare.map_or(text == name, |bare| bare.trim_end() == name.trim_end());
    let is_whole = is(symbols.name(function));
    (is_whole || is(symbols.short_name(function)))
        .then_some((!is_whole, qualifier.is_some() && bare.is_none()))
}
