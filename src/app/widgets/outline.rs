//! A tree as rows that can be opened, without ever listing them all.

use std::cell::RefCell;
use std::sync::Arc;

use foldhash::HashMap;

use super::opening::{Opened, Opening};
use crate::analysis::{CostPair, NodeId, Packages, Tree};
use crate::model::{Direction, Kind};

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
    /// No child shares its row.
    unfolded: bool,
    /// Its small children have a row each.
    ungathered: bool,
}

/// What a tree is read for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// Where the cost goes, however deep that is.
    Paths,
    /// The list of innermost frames, and then who calls each.
    Sites,
    /// One function's direct callers or callees, and then theirs.
    Neighbours,
}

impl Purpose {
    /// The purpose of a whole profile's tree, which follows from its direction.
    pub fn of(tree: &Tree) -> Purpose {
        if tree.direction() == Direction::TopDown { Purpose::Paths } else { Purpose::Sites }
    }
}

/// Which nodes are open: those of the [`Opening`], as far as the user's marks do not say otherwise.
///
/// A row may fold a chain of nodes, as in `a › b › c`. Its first node is its head, by which the row is known. Its last
/// is its tail, whose children are the rows below. A row that gathers small siblings is known by the first of them.
#[derive(Debug)]
pub struct Outline {
    /// The zoom. Its own row comes first, unless it is the tree's root.
    root: NodeId,
    pub(super) marks: HashMap<NodeId, Mark>,
    opening: Opening,
    packages: Arc<Packages>,
    clock: u64,
    has_sweeps: bool,
    folds_chains: bool,
    purpose: Purpose,
    /// The latest sweep at or above a node.
    sweeps: RefCell<HashMap<NodeId, u64>>,
    /// For a row, the row above it in the tree and its own level.
    lineage: RefCell<HashMap<NodeId, (Option<NodeId>, usize)>>,
}

impl Outline {
    /// `marks` are those of another outline, on this one's tree.
    pub fn new(
        packages: &Arc<Packages>,
        purpose: Purpose,
        marks: HashMap<NodeId, Mark>,
        folds_chains: bool,
    ) -> Outline {
        let times = marks.values().map(|mark| mark.swept.max(mark.open.map_or(0, |(_, when)| when)));
        Outline {
            root: NodeId::ROOT,
            clock: times.max().unwrap_or(0),
            has_sweeps: marks.values().any(|mark| mark.swept > 0),
            marks,
            opening: Opening::default(),
            packages: Arc::clone(packages),
            folds_chains,
            purpose,
            sweeps: RefCell::default(),
            lineage: RefCell::default(),
        }
    }

    pub fn root(&self) -> NodeId {
        self.root
    }

    pub fn purpose(&self) -> Purpose {
        self.purpose
    }

    pub fn opening(&self) -> &Opening {
        &self.opening
    }

    /// Returns the opening that there was.
    pub fn open_at(&mut self, root: NodeId, opening: Opening) -> Opening {
        self.root = root;
        self.lineage.get_mut().clear();
        std::mem::replace(&mut self.opening, opening)
    }

    pub fn folds_chains(&self) -> bool {
        self.folds_chains
    }

    pub fn toggle_chains(&mut self) {
        self.folds_chains ^= true;
        self.open_at(self.root, Opening::default());
    }

    fn mark(&self, node: NodeId) -> Mark {
        self.marks.get(&node).copied().unwrap_or_default()
    }

    fn mark_mut(&mut self, node: NodeId) -> &mut Mark {
        self.lineage.get_mut().clear();
        self.marks.entry(node).or_default()
    }

    /// How the opening has a node, unless everything around it was expanded.
    fn opened(&self, tree: &Tree, node: NodeId) -> Option<Opened> {
        self.opening.nodes.get(&node).copied().filter(|_| self.latest_sweep(tree, node) == 0)
    }

    /// Whether two nodes may share a row, whatever their costs. Groups never do. Top-down, the
    /// last frame of the user's own code starts a row, and so is always named.
    pub(super) fn may_chain(&self, tree: &Tree, node: NodeId, child: NodeId) -> bool {
        let (above, below) = (tree.node(node), tree.node(child));
        let is_plain = |function| !matches!(tree.symbols().kind(function), Kind::Group | Kind::Pruned);
        let is_own = |function| self.packages.tint(function).is_own;
        let calls_library =
            || tree.children(child).next().is_some_and(|next| !is_own(tree.node(next).function));
        self.folds_chains
            && node != self.root
            && (above.depth > 1 || self.purpose == Purpose::Sites)
            && above.depth % MAX_CHAIN != 0
            && is_plain(above.function)
            && is_plain(below.function)
            && !(tree.direction() == Direction::TopDown && is_own(below.function) && calls_library())
    }

    /// The child that shares `node`'s row when that is open: the one that the opening chose, or else an only child
    /// that has its whole cost.
    fn follower(&self, tree: &Tree, node: NodeId) -> Option<NodeId> {
        let child = tree.children(node).next()?;
        let totals = |id| {
            let CostPair { new, old, .. } = tree.node(id).cost;
            [new.total, old.total]
        };
        let has_all = || tree.children(node).len() == 1 && totals(node) == totals(child);
        let follows = match self.opened(tree, node) {
            Some(opened) => opened == Opened::Chained,
            None => has_all() && self.may_chain(tree, node, child),
        };
        follows.then_some(child)
    }

    fn joined(&self, tree: &Tree, node: NodeId) -> Option<NodeId> {
        (self.is_open(tree, node) && !self.mark(node).unfolded).then(|| self.follower(tree, node)).flatten()
    }

    /// The row that `node` is in.
    pub fn head(&self, tree: &Tree, mut node: NodeId) -> NodeId {
        while node != self.root && node != NodeId::ROOT && self.joined(tree, tree.parent(node)) == Some(node)
        {
            node = tree.parent(node);
        }
        node
    }

    /// The nodes that the row shows.
    pub fn chain(&self, tree: &Tree, row: NodeId) -> impl Iterator<Item = NodeId> {
        let is_single = self.gathered(tree, row).is_some();
        std::iter::successors(Some(row), move |&node| if is_single { None } else { self.joined(tree, node) })
    }

    pub fn tail(&self, tree: &Tree, row: NodeId) -> NodeId {
        self.chain(tree, row).last().unwrap_or(row)
    }

    /// How many of a node's children have a row of their own. One alone is never gathered.
    fn ungathered(&self, tree: &Tree, node: NodeId) -> usize {
        let count = tree.children(node).len();
        let shown = match self.opened(tree, node).filter(|_| !self.mark(node).ungathered) {
            Some(Opened::Children(shown)) => shown,
            Some(Opened::Chained) => 1,
            None => count,
        };
        if shown + 1 < count { shown } else { count }
    }

    /// If the row gathers small siblings, how many.
    pub fn gathered(&self, tree: &Tree, row: NodeId) -> Option<usize> {
        let (before, count) = tree.place(row);
        (row != self.root && before >= self.ungathered(tree, tree.parent(row))).then(|| count - before)
    }

    pub fn ungather(&mut self, tree: &Tree, row: NodeId) {
        self.mark_mut(tree.parent(row)).ungathered = true;
    }

    fn is_open(&self, tree: &Tree, node: NodeId) -> bool {
        let swept = self.latest_sweep(tree, node);
        let marked = self.mark(node).open.filter(|&(_, when)| when > swept);
        marked.map_or(swept > 0 || self.opening.nodes.contains_key(&node), |(open, _)| open)
    }

    pub(super) fn is_closed_by_user(&self, node: NodeId) -> bool {
        self.mark(node).open.is_some_and(|(open, _)| !open)
    }

    /// The first row below `row` in the tree, if that is open.
    pub fn first_child(&self, tree: &Tree, row: NodeId) -> Option<NodeId> {
        let tail = self.tail(tree, row);
        let is_open = self.is_open(tree, tail) && self.gathered(tree, row).is_none();
        is_open.then(|| tree.children(tail).next()).flatten()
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
            latest = latest.max(self.mark(node).swept);
            sweeps.insert(node, latest);
        }
        latest
    }

    fn set_open(&mut self, node: NodeId, open: bool) {
        self.clock += 1;
        self.mark_mut(node).open = Some((open, self.clock));
    }

    /// Opens a node, and the chain that starts there.
    pub fn expand(&mut self, tree: &Tree, node: NodeId) {
        let chain = Vec::from_iter(std::iter::successors(Some(node), |&node| self.follower(tree, node)));
        chain.into_iter().for_each(|node| self.set_open(node, true));
    }

    /// Closes a node, and folds again any chain that starts there.
    pub fn collapse(&mut self, tree: &Tree, node: NodeId) {
        self.set_open(node, false);
        for node in Vec::from_iter(std::iter::successors(Some(node), |&node| self.follower(tree, node))) {
            self.mark_mut(node).unfolded = false;
        }
    }

    pub fn expand_all(&mut self, row: NodeId) {
        self.clock += 1;
        self.mark_mut(row).swept = self.clock;
        self.has_sweeps = true;
        self.sweeps.get_mut().clear();
    }

    /// Gives each node of a row a row of its own.
    pub fn unfold(&mut self, tree: &Tree, row: NodeId) {
        for node in self.chain(tree, row).collect::<Vec<_>>() {
            self.mark_mut(node).unfolded = true;
        }
    }

    /// Opens the way to `node`, so that its name is on a row.
    pub fn reveal(&mut self, tree: &Tree, node: NodeId) {
        let root = self.root;
        for below in tree.ancestry(node).take_while(|&node| node != root) {
            let above = tree.parent(below);
            if above != NodeId::ROOT && !self.is_open(tree, above) {
                self.set_open(above, true);
            }
            if self.joined(tree, above).is_some_and(|joined| joined != below) {
                self.mark_mut(above).unfolded = true;
            }
            if self.gathered(tree, below).is_some() {
                self.ungather(tree, below);
            }
        }
        // A row always names its head, and top-down its tail too.
        let row = self.head(tree, node);
        if row != node && (self.tail(tree, row) != node || tree.direction() == Direction::BottomUp) {
            self.mark_mut(tree.parent(node)).unfolded = true;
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

    /// `row` and the rows above it in the tree.
    pub fn outwards(&self, tree: &Tree, row: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(Some(row), |&row| self.lineage(tree, row).0)
    }

    pub fn next_sibling(&self, tree: &Tree, row: NodeId) -> Option<NodeId> {
        tree.sibling(row, 1).filter(|_| row != self.root && self.gathered(tree, row).is_none())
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
            let first = self.first_child(tree, row)?;
            let parent = tree.parent(first);
            tree.sibling(first, self.ungathered(tree, parent).min(tree.place(first).1 - 1) as i32)
        };
        std::iter::successors(Some(row), last_child).last().unwrap_or(row)
    }

    /// `row` and the rows after it on the screen.
    pub fn down(&self, tree: &Tree, row: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(Some(row), move |&row| {
            let beyond = || self.outwards(tree, row).find_map(|above| self.next_sibling(tree, above));
            self.first_child(tree, row).or_else(beyond)
        })
    }

    /// `row` and the rows before it on the screen.
    pub fn up(&self, tree: &Tree, row: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(Some(row), move |&row| {
            match tree.sibling(row, -1).filter(|_| row != self.root) {
                Some(sibling) => Some(self.last_within(tree, sibling)),
                None => self.lineage(tree, row).0,
            }
        })
    }
}
