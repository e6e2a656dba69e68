//! A tree as rows that can be opened, without ever listing them all.

use std::cell::RefCell;

use foldhash::HashMap;

use crate::analysis::{CostPair, NodeId, Tree};
use crate::model::Kind;

/// Chains break at multiples of this depth, which bounds the work for one row.
const MAX_CHAIN: usize = 64;

/// What the user has done to a node. Where it was opened or closed, and a node above it had everything expanded,
/// the later of the two counts.
#[derive(Clone, Copy, Debug, Default)]
pub struct Mark {
    /// Whether it is open, and when that was set.
    open: Option<(bool, u64)>,
    /// When everything below it was expanded (a sweep), or 0.
    swept: u64,
    /// Its only child has a row of its own.
    unfolded: bool,
}

/// Which nodes are open. A node is closed unless it is marked open, or lies below one that had everything expanded.
///
/// An open row folds a chain of only children that each have their parent's whole cost, as in `a › b › c`. Its first
/// node is its head, by which the row is known. Its last is its tail, whose children are the rows below.
#[derive(Debug, Default)]
pub struct Outline {
    /// The zoom. Its own row comes first, unless it is the tree's root.
    root: NodeId,
    pub(super) marks: HashMap<NodeId, Mark>,
    clock: u64,
    has_sweeps: bool,
    shows_every_frame: bool,
    /// The latest sweep at or above a node.
    sweeps: RefCell<HashMap<NodeId, u64>>,
    /// For a row, the row above it in the tree and its own level.
    lineage: RefCell<HashMap<NodeId, (Option<NodeId>, usize)>>,
}

impl Outline {
    /// An outline with the marks of another, on a new tree.
    pub fn with_marks(marks: HashMap<NodeId, Mark>) -> Outline {
        let times = marks.values().map(|mark| mark.swept.max(mark.open.map_or(0, |(_, when)| when)));
        let clock = times.max().unwrap_or(0);
        Outline { has_sweeps: marks.values().any(|mark| mark.swept > 0), marks, clock, ..Outline::default() }
    }

    pub fn root(&self) -> NodeId {
        self.root
    }

    pub fn set_root(&mut self, root: NodeId) {
        self.root = root;
        self.lineage.get_mut().clear();
    }

    pub fn folds_chains(&self) -> bool {
        !self.shows_every_frame
    }

    pub fn set_folds_chains(&mut self, folds: bool) {
        self.shows_every_frame = !folds;
        self.lineage.get_mut().clear();
    }

    /// The child that shares `node`'s row when that is open.
    fn joined(&self, tree: &Tree, node: NodeId) -> Option<NodeId> {
        let is_unfolded = self.marks.get(&node).is_some_and(|mark| mark.unfolded);
        if self.shows_every_frame || node == self.root || is_unfolded { None } else { only_child(tree, node) }
    }

    /// The row that `node` is in.
    pub fn head(&self, tree: &Tree, mut node: NodeId) -> NodeId {
        while node != self.root && node != NodeId::ROOT && self.joined(tree, tree.parent(node)).is_some() {
            node = tree.parent(node);
        }
        node
    }

    /// The nodes that the row shows.
    pub fn chain(&self, tree: &Tree, row: NodeId) -> impl Iterator<Item = NodeId> {
        let open = self.is_open(tree, row);
        std::iter::successors(Some(row), move |&node| self.joined(tree, node).filter(|_| open))
    }

    pub fn tail(&self, tree: &Tree, row: NodeId) -> NodeId {
        self.chain(tree, row).last().unwrap_or(row)
    }

    pub fn is_open(&self, tree: &Tree, row: NodeId) -> bool {
        let swept = self.latest_sweep(tree, row);
        let marked = self.marks.get(&row).and_then(|mark| mark.open);
        marked.filter(|&(_, when)| when > swept).map_or(swept > 0, |(open, _)| open)
    }

    fn latest_sweep(&self, tree: &Tree, node: NodeId) -> u64 {
        if !self.has_sweeps {
            return 0;
        }
        let mut sweeps = self.sweeps.borrow_mut();
        let unknown = Vec::from_iter(tree.ancestry(node).take_while(|node| !sweeps.contains_key(node)));
        let known = unknown.last().map_or(node, |&top| tree.parent(top));
        let mut latest = sweeps.get(&known).copied().unwrap_or(0);
        for &node in unknown.iter().rev() {
            latest = latest.max(self.marks.get(&node).map_or(0, |mark| mark.swept));
            sweeps.insert(node, latest);
        }
        latest
    }

    pub fn set_open(&mut self, node: NodeId, open: bool) {
        self.clock += 1;
        self.marks.entry(node).or_default().open = Some((open, self.clock));
    }

    /// Opens a row. All its nodes are marked, so that they stay open if the chain is cut differently later.
    pub fn expand(&mut self, tree: &Tree, row: NodeId) {
        self.set_open(row, true);
        self.chain(tree, row).collect::<Vec<_>>().into_iter().for_each(|node| self.set_open(node, true));
    }

    /// Closes a row, and folds again any chain that starts there.
    pub fn collapse(&mut self, tree: &Tree, row: NodeId) {
        self.set_open(row, false);
        for node in std::iter::successors(Some(row), |&node| only_child(tree, node)) {
            self.marks.entry(node).and_modify(|mark| mark.unfolded = false);
        }
        self.lineage.get_mut().clear();
    }

    pub fn expand_all(&mut self, row: NodeId) {
        self.clock += 1;
        self.marks.entry(row).or_default().swept = self.clock;
        self.has_sweeps = true;
        self.sweeps.get_mut().clear();
    }

    /// Gives each node of an open row a row of its own.
    pub fn unfold(&mut self, tree: &Tree, row: NodeId) {
        for node in self.chain(tree, row).collect::<Vec<_>>() {
            self.set_open(node, true);
            self.marks.entry(node).or_default().unfolded = true;
        }
        self.lineage.get_mut().clear();
    }

    /// Opens the way to `node`, so that its name is on a row.
    pub fn reveal(&mut self, tree: &Tree, node: NodeId) {
        tree.ancestry(node).skip(1).for_each(|above| self.set_open(above, true));
        let row = self.head(tree, node);
        if row != node && self.tail(tree, row) != node {
            self.unfold(tree, row);
        }
    }

    /// The row above `row` in the tree, and how many such there are.
    pub fn lineage(&self, tree: &Tree, row: NodeId) -> (Option<NodeId>, usize) {
        let mut known = self.lineage.borrow_mut();
        let above = |row| Some(tree.parent(row)).filter(|&parent| row != self.root && parent != NodeId::ROOT);
        let mut unknown = Vec::new();
        let mut next = Some(row);
        while let Some(row) = next.filter(|row| !known.contains_key(row)) {
            next = above(row).map(|parent| self.head(tree, parent));
            unknown.push((row, next));
        }
        for (row, parent) in unknown.into_iter().rev() {
            let level = parent.map_or(0, |parent| known[&parent].1 + 1);
            known.insert(row, (parent, level));
        }
        known[&row]
    }

    /// The sibling row that is `step` places further on.
    pub fn sibling(&self, tree: &Tree, row: NodeId, step: i32) -> Option<NodeId> {
        tree.sibling(row, step).filter(|_| row != self.root)
    }

    pub fn first(&self, tree: &Tree) -> Option<NodeId> {
        if self.root == NodeId::ROOT { tree.children(self.root).next() } else { Some(self.root) }
    }

    pub fn last(&self, tree: &Tree) -> Option<NodeId> {
        let top = if self.root == NodeId::ROOT { tree.children(self.root).next_back()? } else { self.root };
        Some(self.last_within(tree, top))
    }

    fn last_within(&self, tree: &Tree, row: NodeId) -> NodeId {
        let last_child = |&row: &NodeId| {
            self.is_open(tree, row).then(|| tree.children(self.tail(tree, row)).next_back()).flatten()
        };
        std::iter::successors(Some(row), last_child).last().unwrap_or(row)
    }

    /// `row` and the rows after it on the screen.
    pub fn down(&self, tree: &Tree, row: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(Some(row), move |&row| {
            let child = self.is_open(tree, row).then(|| tree.children(self.tail(tree, row)).next()).flatten();
            let mut outwards = tree.ancestry(row).take_while(|&node| node != self.root);
            child.or_else(|| outwards.find_map(|node| tree.sibling(node, 1)))
        })
    }

    /// `row` and the rows before it on the screen.
    pub fn up(&self, tree: &Tree, row: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(Some(row), move |&row| match self.sibling(tree, row, -1) {
            Some(sibling) => Some(self.last_within(tree, sibling)),
            None => self.lineage(tree, row).0,
        })
    }
}

/// The child that has all of `id`'s cost. Outermost frames, groups and inferred nodes never share a row.
fn only_child(tree: &Tree, id: NodeId) -> Option<NodeId> {
    let mut children = tree.children(id);
    let child = children.next().filter(|_| children.len() == 0)?;
    let (above, below) = (tree.node(id), tree.node(child));
    let totals = |cost: CostPair| [cost.new.total, cost.old.total];
    let same_cost = totals(above.cost) == totals(below.cost);
    let plain = |function| !matches!(tree.symbols().kind(function), Kind::Group | Kind::Pruned);
    let joins = same_cost && above.depth > 1 && above.depth % MAX_CHAIN != 0 && !below.inferred;
    (joins && plain(above.function) && plain(below.function)).then_some(child)
}
