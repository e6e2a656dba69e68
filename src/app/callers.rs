//! The state of the Callers view.

use std::sync::Arc;

use super::explorer::Pane;
use super::tree_view::{TreeView, Window};
use super::{Action, App, Explorer, Task};
use crate::analysis::{CallerCallee, NodeId, Tree};
use crate::model::Shape;

/// The callers above and the callees below.
pub const SIDES: [&str; 2] = ["Callers", "Callees"];

/// A function with its two trees.
pub struct Centre {
    pub neighbours: CallerCallee,
    pub views: [TreeView; 2],
    /// The side that has the cursor.
    pub side: usize,
    zoom: NodeId,
}

impl Centre {
    pub fn tree(&self, side: usize) -> &Tree {
        [&self.neighbours.callers, &self.neighbours.callees][side]
    }

    /// Moving past the end of one side goes on in the other.
    pub fn act(&mut self, action: Action, page: usize) {
        let (tree, view) =
            ([&self.neighbours.callers, &self.neighbours.callees][self.side], &mut self.views[self.side]);
        let before = view.cursor_row(tree);
        view.act(tree, action, page);
        let is_stuck = view.cursor_row(tree) == before;
        let (side, end) = match action {
            Action::Down | Action::PageDown | Action::HalfPageDown if is_stuck && self.side == 0 => {
                (1, Action::First)
            }
            Action::Up | Action::PageUp | Action::HalfPageUp if is_stuck && self.side == 1 => {
                (0, Action::Last)
            }
            Action::First => (0, action),
            Action::Last => (1, action),
            _ => return,
        };
        self.side = side;
        self.views[side].act([&self.neighbours.callers, &self.neighbours.callees][side], end, page);
    }
}

/// Where the view was before it was centred on another function.
struct Visit {
    function: u64,
    side: usize,
    cursor: Vec<u64>,
}

#[derive(Default)]
pub struct Callers {
    pub centre: Option<Centre>,
    /// What to show, while `centre` is not that yet.
    wanted: Option<Visit>,
    trail: Vec<Visit>,
    /// Esc goes back to the Functions view, where Enter was pressed.
    pub from_functions: bool,
}

impl Callers {
    pub fn selected(&self) -> Option<(&Tree, NodeId)> {
        self.centre.as_ref().map(|centre| (centre.tree(centre.side), centre.views[centre.side].cursor))
    }

    fn visit(&self) -> Option<Visit> {
        let ((tree, cursor), centre) = self.selected().zip(self.centre.as_ref())?;
        Some(Visit {
            function: tree.symbols().key(centre.neighbours.function),
            side: centre.side,
            cursor: tree.path(cursor),
        })
    }

    /// Drops the trees, and remembers what they showed.
    pub fn invalidate(&mut self) -> Option<Centre> {
        self.wanted = self.wanted.take().or_else(|| self.visit());
        self.centre.take()
    }

    /// Starts afresh from the function with this key.
    pub fn show(&mut self, function: Option<u64>) {
        *self = Callers {
            wanted: function.map(|function| Visit { function, side: 0, cursor: Vec::new() }),
            ..Callers::default()
        };
    }

    /// Centres on another function, to come back from with [`Callers::back`].
    pub fn recentre(&mut self, function: u64) {
        if self.visit().is_none_or(|visit| visit.function != function) {
            self.trail.extend(self.visit());
            (self.wanted, self.centre) = (Some(Visit { function, side: 0, cursor: Vec::new() }), None);
        }
    }

    /// Returns false if there is nothing to go back to.
    pub fn back(&mut self) -> bool {
        self.trail.pop().map(|visit| (self.wanted, self.centre) = (Some(visit), None)).is_some()
    }
}

impl App {
    /// Makes sure that the Callers view has, or will have, the trees for its function and the current zoom.
    pub(super) fn settle_callers(&mut self, windows: [Window; 2]) {
        let is_coming = self.is_doing(Task::Callers);
        let Some(explorer) = self.explorer_mut() else { return };
        let zoom = explorer.tree.outline.root();
        if let Some(centre) = explorer.callers.centre.as_mut().filter(|centre| centre.zoom == zoom) {
            let trees = [&centre.neighbours.callers, &centre.neighbours.callees];
            return (0..2).for_each(|side| centre.views[side].settle(trees[side], windows[side]));
        }
        explorer.callers.invalidate();
        let symbols = explorer.view.tree.symbols();
        let key = explorer
            .callers
            .wanted
            .as_ref()
            .map(|visit| visit.function)
            .filter(|_| !is_coming && explorer.has_callers());
        let Some(function) = key.and_then(|key| symbols.with_key(key)) else {
            return;
        };
        let (zoomed, whole) = (explorer.zoomed_costs(), explorer.view.neighbours(function));
        let work = move |progress: &Arc<_>| match zoomed {
            Some(cut) => CallerCallee::of_stacks(&cut(), function, progress),
            None => whole(progress),
        };
        self.start(self.current, Task::Callers, work, move |app, tab, neighbours| {
            let Some(callers) = app.explorer_at(tab).map(|explorer| &mut explorer.callers) else { return };
            let Some(visit) = callers.wanted.take_if(|visit| Some(visit.function) == key) else { return };
            let trees = [&neighbours.callers, &neighbours.callees];
            let mut views = trees.map(|tree| {
                let mut view = TreeView::new(tree);
                view.outline.set_folds_chains(!neighbours.from_graph);
                view.outline.set_open(view.cursor, true);
                view
            });
            let cursor = trees[visit.side].follow(&visit.cursor);
            if cursor != NodeId::ROOT {
                views[visit.side].go_to(trees[visit.side], cursor);
            }
            callers.centre = Some(Centre { neighbours, views, side: visit.side, zoom });
        });
    }
}

impl Explorer {
    pub fn has_callers(&self) -> bool {
        self.view.costs().shape != Shape::Flat
    }

    /// Esc in the Callers view. Returns false if there is nothing to go back to.
    pub(super) fn leave_centre(&mut self) -> bool {
        if self.callers.back() {
            return true;
        } else if self.callers.from_functions {
            self.pane = Pane::Functions;
        }
        std::mem::take(&mut self.callers.from_functions)
    }
}
