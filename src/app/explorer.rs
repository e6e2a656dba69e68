//! The state of one open profile, which its five views share.

use std::sync::Arc;

use super::callers::Callers;
use super::functions::Functions;
use super::icicle::Icicle;
use super::place::{Place, Zoom};
use super::queries::Queries;
use super::search::Found;
use super::timeline::RangePicker;
use super::tree_view::TreeView;
use crate::analysis::{Answer, CostPair, Costs, NodeId, Query, Tree};
use crate::model::{Direction, FunctionId, Profile, Shape, Warning};
use crate::work::{Cancelled, Progress};

/// One of the five views.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pane {
    Tree,
    Icicle,
    Functions,
    Callers,
    Timeline,
}

impl Pane {
    pub const ALL: [Pane; 5] = [Pane::Tree, Pane::Icicle, Pane::Functions, Pane::Callers, Pane::Timeline];

    pub fn title(self) -> &'static str {
        ["Tree", "Icicle", "Functions", "Callers", "Timeline"][self as usize]
    }
}

/// What a worker makes of a query.
pub struct Rebuilt {
    view: Answer,
    place: Option<(TreeView, Vec<Zoom>)>,
}

impl Rebuilt {
    pub fn compute(
        profile: Arc<Profile>,
        query: Query,
        earlier: Option<&Costs>,
        place: Option<&Place>,
        progress: &Progress,
    ) -> Result<Rebuilt, Cancelled> {
        let view = Answer::new(profile, query, earlier, progress)?;
        Ok(Rebuilt { place: place.map(|place| place.restore(&view, progress)).transpose()?.flatten(), view })
    }
}

/// The function under the cursor, with its node if the view has nodes.
#[derive(Clone, Copy)]
pub struct Selection<'a> {
    pub function: FunctionId,
    pub cost: CostPair,
    pub node: Option<(&'a Tree, NodeId)>,
}

pub struct Explorer {
    pub view: Answer,
    pub queries: Queries,
    pub pane: Pane,
    /// The cursor and the zoom of all views that show the tree.
    pub tree: TreeView,
    pub zooms: Vec<Zoom>,
    pub icicle: Icicle,
    pub functions: Functions,
    pub callers: Callers,
    pub range: RangePicker,
    pub found: Option<Found>,
    /// Where the user last put the cursor, and the cursor and zoom that stand in for that now. A query that lacks
    /// the place does not make it forgotten: the next one may have it again.
    intended: Option<(Arc<Place>, NodeId, NodeId)>,
}

impl Explorer {
    /// The first screen, for `rows` of data.
    pub fn new(answer: Rebuilt, rows: usize) -> Explorer {
        let view = answer.view;
        Explorer {
            queries: Queries::new(view.query.clone()),
            pane: if view.profile.shape == Shape::Exact { Pane::Tree } else { Pane::Functions },
            tree: first_screen(&view, rows),
            zooms: Vec::new(),
            icicle: Icicle::default(),
            functions: Functions::default(),
            callers: Callers::default(),
            range: RangePicker::default(),
            found: None,
            intended: None,
            view,
        }
    }

    pub fn profile(&self) -> &Arc<Profile> {
        &self.view.profile
    }

    /// The place to keep across the next change of query.
    pub fn place(&self, rows: usize) -> Arc<Place> {
        match &self.intended {
            Some((place, cursor, root))
                if (*cursor, *root) == (self.tree.cursor, self.tree.outline.root()) =>
            {
                Arc::clone(place)
            }
            _ => Arc::new(Place::of(&self.view.tree, &self.tree, &self.zooms, rows)),
        }
    }

    /// The user has opened or closed something, so the place is what is on the screen now.
    pub fn forget_intended_place(&mut self) {
        self.intended = None;
    }

    /// Shows the answer to another query. Returns what it replaces.
    pub fn install(&mut self, answer: Rebuilt, place: Option<Arc<Place>>, rows: usize) -> impl Send + use<> {
        if answer.view.query.grouping != self.view.query.grouping {
            // What was found is not among the nodes any more.
            self.found = None;
        }
        let stale = (
            self.functions.invalidate(),
            self.callers.invalidate(),
            self.found.as_mut().map(Found::invalidate),
        );
        (self.tree, self.zooms) =
            answer.place.unwrap_or_else(|| (first_screen(&answer.view, rows), Vec::new()));
        self.intended = place.map(|place| (place, self.tree.cursor, self.tree.outline.root()));
        (std::mem::replace(&mut self.view, answer.view), stale)
    }

    pub fn selection(&self) -> Option<Selection<'_>> {
        let (tree, id) = match self.pane {
            Pane::Functions => {
                return self.functions.selected().map(|row| Selection {
                    function: row.function,
                    cost: row.cost,
                    node: None,
                });
            }
            Pane::Callers => self.callers.selected()?,
            _ => (&self.view.tree, self.tree.cursor),
        };
        let node = tree.node(id);
        (id != NodeId::ROOT).then_some(Selection {
            function: node.function,
            cost: node.cost,
            node: Some((tree, id)),
        })
    }

    /// The key of the selected function, which means the same in every view.
    pub fn selected_key(&self) -> Option<u64> {
        self.selection().map(|selection| self.view.tree.symbols().key(selection.function))
    }

    pub fn zoom_in(&mut self) {
        let TreeView { cursor, top, slide, .. } = self.tree;
        if cursor != self.tree.outline.root() {
            self.zooms.push(Zoom { root: self.tree.outline.root(), cursor, top, slide });
            self.tree.outline.set_root(cursor);
            self.tree.outline.set_open(cursor, true);
            (self.tree.top, self.tree.slide) = (cursor, 0);
        }
    }

    /// Returns false if there was no zoom.
    pub fn zoom_out(&mut self) -> bool {
        let Some(Zoom { root, cursor, top, slide }) = self.zooms.pop() else { return false };
        self.tree.outline.set_root(root);
        self.tree.go_to(&self.view.tree, top);
        self.tree.go_to(&self.view.tree, cursor);
        (self.tree.top, self.tree.slide) = (top, slide);
        true
    }

    /// Moves the tree's cursor to any node, leaving the zooms that do not hold it.
    pub fn go_to(&mut self, node: NodeId) {
        while !self.view.tree.ancestry(node).any(|above| above == self.tree.outline.root()) && self.zoom_out()
        {
        }
        self.tree.go_to(&self.view.tree, node);
    }

    /// The work of cutting the costs down to the zoom, to be run on any thread; `None` without a zoom.
    pub fn zoomed_costs(&self) -> Option<impl FnOnce() -> Costs + Send + use<>> {
        let tree = &self.view.tree;
        let mut path: Vec<FunctionId> =
            tree.ancestry(self.tree.outline.root()).map(|node| tree.node(node).function).collect();
        path.reverse();
        let (costs, direction) = (Arc::clone(tree.costs()), tree.direction());
        (!path.is_empty()).then_some(move || costs.within(direction, &path))
    }

    pub fn warning_count(&self) -> usize {
        self.view.costs().warnings.len() + self.profile().warnings.len() + self.baseline_warnings().len()
    }

    /// None if the baseline is a snapshot of the profile itself.
    fn baseline_warnings(&self) -> &[Warning] {
        let baseline = self.view.query.baseline.as_ref().filter(|baseline| baseline.origin.is_some());
        baseline.map_or(&[], |baseline| &baseline.profile.warnings)
    }

    /// The query's warnings, the profile's and the baseline's.
    pub fn warnings(&self) -> impl Iterator<Item = String> {
        let old = self.baseline_warnings().iter().map(|warning| format!("in the baseline: {warning}"));
        self.view
            .costs()
            .warnings
            .iter()
            .cloned()
            .chain(self.profile().warnings.iter().map(ToString::to_string))
            .chain(old)
    }
}

/// A call tree opens on its hot path. Innermost frames, such as allocation sites, speak for themselves.
fn first_screen(view: &Answer, rows: usize) -> TreeView {
    let mut tree = TreeView::new(&view.tree);
    if view.tree.direction() == Direction::TopDown && tree.cursor != NodeId::ROOT {
        tree.open_hot_path(&view.tree, rows);
    }
    tree
}
