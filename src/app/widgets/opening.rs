//! Opens the heaviest nodes of a tree, wherever they are, until a screen is full.
//!
//! ```text
//! 58.6 s  ▾ load › 7 more › link       a chain, which takes one row
//! 50.0 s  ├• update_vtable             two children that are heavy enough for a row each
//! 6.28 s  ├• post_class_prepare
//! 2.34 s  └▸ 4 smaller                 the other children, gathered
//! ```

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use foldhash::HashMap;

use super::{Outline, Purpose};
use crate::analysis::{Node, NodeId, Tree};
use crate::model::Direction;

/// A chain goes on past small branches while it keeps this much of its first frame's cost.
const CHAIN_KEEPS: f64 = 0.9;
/// A frame whose self cost is this share of the whole ends its chain.
const MUCH_SELF: f64 = 0.02;

/// What was opened, and for how many rows. What the user opens and closes has the last word.
#[derive(Debug, Default)]
pub struct Opening {
    pub rows: usize,
    pub(super) nodes: HashMap<NodeId, Opened>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Opened {
    /// Its first child shares its row, and the others are out of sight.
    Chained,
    /// So many children have a row of their own, and the others share one.
    Children(usize),
}

/// A node that may be given a row.
#[derive(Clone, Copy)]
struct Candidate {
    node: NodeId,
    /// What its weight is multiplied by at its level.
    factor: f64,
}

struct Search<'a> {
    tree: &'a Tree,
    outline: &'a Outline,
    /// What weights are multiplied by from one level to the next.
    decay: f64,
    /// Spare rows go to splitting chains into pieces of this many frames.
    piece: usize,
    nodes: HashMap<NodeId, Opened>,
    candidates: Vec<Candidate>,
    /// The candidates' positions, heaviest first and else earliest. The bits of positive numbers sort as they do.
    queue: BinaryHeap<(u64, Reverse<usize>)>,
}

impl Opening {
    pub fn new(tree: &Tree, outline: &Outline, rows: usize) -> Opening {
        let (decay, piece) = match outline.purpose() {
            Purpose::Paths => (1.0, 4),
            Purpose::Sites => (0.5, 4),
            Purpose::Neighbours => (0.5, 1),
        };
        let (nodes, candidates, queue) = Default::default();
        let mut search = Search { tree, outline, decay, piece, nodes, candidates, queue };
        if let Some(node) = outline.first(tree) {
            search.offer(Candidate { node, factor: 1.0 }, weight(&tree.node(node)));
        }
        let mut spare = rows;
        while let Some((_, Reverse(at))) = search.queue.pop() {
            let candidate = search.candidates[at];
            if let Some(rest) = spare.checked_sub(search.rows_for(candidate.node)) {
                spare = rest;
                search.show(candidate);
            }
        }
        search.run_on();
        Opening { rows, nodes: search.nodes }
    }
}

impl Search<'_> {
    fn offer(&mut self, candidate: Candidate, weight: f64) {
        let per_row = weight * candidate.factor / self.rows_for(candidate.node).max(1) as f64;
        self.queue.push((per_row.abs().to_bits(), Reverse(self.candidates.len())));
        self.candidates.push(candidate);
    }

    /// The first level is never gathered: it goes on below the screen.
    fn is_first_level(&self, node: NodeId) -> bool {
        node == self.outline.root() || self.tree.parent(node) == NodeId::ROOT
    }

    /// How many rows it adds to show a node. A later sibling takes over the row of those that were gathered.
    fn rows_for(&self, node: NodeId) -> usize {
        let (before, count) = self.tree.place(node);
        if self.is_first_level(node) { 1 } else { usize::from(before == 0) + usize::from(before + 1 < count) }
    }

    fn show(&mut self, Candidate { node, factor }: Candidate) {
        let tree = self.tree;
        let mut was = None;
        if !self.is_first_level(node) {
            was = self.nodes.insert(tree.parent(node), Opened::Children(tree.place(node).0 + 1));
        }
        if let Some(next) = tree.sibling(node, 1).filter(|_| node != self.outline.root()) {
            self.offer(Candidate { node: next, factor }, weight(&tree.node(next)));
        }
        // Splitting a chain leaves the rest of it as it is.
        if was != Some(Opened::Chained) {
            self.chain(node, factor * self.decay);
        }
    }

    /// The last row of all gathers nothing if that would be most of its parent: those siblings go on below the screen.
    fn run_on(&mut self) {
        let tree = self.tree;
        let mut next = tree.children(self.outline.root()).next_back();
        while let Some((id, &opened)) = next.and_then(|id| Some((id, self.nodes.get(&id)?))) {
            let mut children = tree.children(id);
            let count = children.len();
            next = match opened {
                Opened::Chained => children.next(),
                Opened::Children(shown) if shown + 1 >= count => children.next_back(),
                Opened::Children(shown) => {
                    let in_sight: f64 = children.take(shown).map(|child| tree.node(child).width).sum();
                    if in_sight < tree.node(id).width / 2.0 {
                        self.nodes.insert(id, Opened::Children(count));
                    }
                    None
                }
            };
        }
    }

    /// Opens the chain that starts at `head`, and offers what it hides and what comes below it.
    fn chain(&mut self, head: NodeId, factor: f64) {
        let (tree, outline) = (self.tree, self.outline);
        let first = tree.node(head);
        let whole = tree.node(outline.root()).width;
        let mut id = head;
        for length in 1.. {
            let Some(child) = tree.children(id).next().filter(|_| !outline.is_closed_by_user(id)) else {
                return;
            };
            let (above, below) = (tree.node(id), tree.node(child));
            let self_cost = |node: &Node| match tree.direction() {
                Direction::TopDown => node.cost.likely_change()[0].unsigned_abs() as f64,
                Direction::BottomUp => 0.0,
            };
            let is_close =
                |first: f64, below: f64| (first - below).abs() <= (1.0 - CHAIN_KEEPS) * first.abs();
            let keeps_cost = is_close(first.width, below.width) && is_close(change(&first), change(&below));
            let candidate = Candidate { node: child, factor };
            if self_cost(&above) >= MUCH_SELF * whole || !keeps_cost || !outline.may_chain(tree, id, child) {
                return self.offer(candidate, weight(&below));
            }
            self.nodes.insert(id, Opened::Chained);
            // To split the chain here shows what it leaves out, gives a hot frame the whole width, or uses a spare row.
            let reasons = [
                weight(&above) - weight(&below),
                if self_cost(&below) >= MUCH_SELF * whole { self_cost(&below) / 4.0 } else { 0.0 },
                if length % self.piece == 0 { weight(&below) / 1000.0 } else { 0.0 },
            ];
            let worth = reasons.into_iter().fold(0.0, f64::max);
            if worth > 0.0 {
                self.offer(candidate, worth);
            }
            id = child;
        }
    }
}

/// The total, or in a comparison its change.
fn change(node: &Node) -> f64 {
    node.cost.likely_change()[1] as f64
}

/// A large node that hardly changed still counts for something, since changes below it may cancel out. A change
/// that is only noise counts for nothing.
fn weight(node: &Node) -> f64 {
    let change = if node.cost.verdict.is_quiet() { 0.0 } else { change(node).abs() };
    change + node.width / 100.0
}
