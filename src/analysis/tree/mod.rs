//! A call tree in either direction, whose nodes are made when they are first looked at.

mod open;

use std::cell::RefCell;
use std::ops::Range;
use std::sync::Arc;

use super::costs::{Cost, CostPair, Costs};
use super::functions::quantity;
use super::noise::StackVerdict;
use super::{Amount, Noise, Verdict};
use crate::model::{Direction, FrameId, FunctionId, MetricId, Profile, StackId, Symbols};
use crate::work::{Cancelled, Progress};

/// A node of one [`Tree`]. Siblings have consecutive ids, largest first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct NodeId(u32);

impl NodeId {
    /// The whole profile, which is no frame.
    pub const ROOT: NodeId = NodeId(0);
}

/// What is known of a node.
#[derive(Clone, Copy, Debug, Default)]
pub struct Node {
    /// Meaningless for the root.
    pub function: FunctionId,
    pub parent: NodeId,
    /// The root has 0, and the first frames 1.
    pub depth: usize,
    /// In a bottom-up tree, only the first frames have a self cost.
    pub cost: CostPair,
    /// The frame, where all the node's stacks agree on one.
    pub frame: Option<FrameId>,
    /// The link to the parent is a guess.
    pub inferred: bool,
    /// The room that it takes in an icicle: its total, and in a comparison both totals.
    pub width: f64,
    /// The widths of its earlier siblings.
    pub offset: f64,
}

/// A [`Node`] in a third of the space. Its totals are in [`Nodes::totals`].
#[derive(Clone, Debug, Default)]
struct Stored {
    function: FunctionId,
    parent: NodeId,
    depth: u32,
    frame: Option<FrameId>,
    inferred: bool,
    is_open: bool,
    children: Range<u32>,
    /// Bottom-up, the node's range of [`Nodes::trails`]. Top-down, `start` is the id of its stack.
    source: Range<u32>,
    offset: f64,
}

/// A stack that has a cost, on its way from the innermost frame outwards.
#[derive(Clone, Copy, Debug)]
struct Trail {
    leaf: StackId,
    at: StackId,
    /// The function of `at`; `None` once the stack has ended.
    function: Option<FunctionId>,
    inferred: bool,
}

#[derive(Debug, Default)]
struct Nodes {
    stored: Vec<Stored>,
    /// For each node, one sum for each column.
    totals: Vec<i64>,
    trails: Vec<Trail>,
    /// In a comparison, for each node and side: if the side lacks the node, what it can have cost there.
    absent: Vec<[Option<Amount>; 2]>,
    /// For each node, if noise is known.
    verdicts: Vec<Verdict>,
}

#[derive(Debug)]
pub struct Tree {
    costs: Arc<Costs>,
    direction: Direction,
    /// For a top-down tree, by stack, if noise is known.
    stack_verdicts: Vec<StackVerdict>,
    nodes: RefCell<Nodes>,
    #[cfg(test)]
    pub visits: std::cell::Cell<usize>,
}

impl Tree {
    pub fn new(costs: Arc<Costs>, direction: Direction, progress: &Progress) -> Result<Tree, Cancelled> {
        let stacks = &costs.arena.stacks;
        let columns = || costs.columns.iter().map(|column| &column.self_cost);
        let totals = columns().map(|self_cost| self_cost.iter().sum()).collect();
        let mut nodes =
            Nodes { totals, absent: vec![[None; 2]], verdicts: vec![Verdict::default()], ..Nodes::default() };
        let is_downward = direction == Direction::TopDown;
        if !is_downward {
            let has_cost = |stack: &StackId| columns().any(|self_cost| self_cost[stack.index()] != 0);
            let trail = |leaf| Trail { leaf, at: leaf, function: None, inferred: false };
            nodes.trails = stacks.ids().filter(has_cost).map(trail).collect();
        }
        nodes.stored.push(Stored { source: 0..nodes.trails.len() as u32, ..Stored::default() });
        let stack_verdicts = if is_downward { costs.stack_verdicts() } else { Vec::new() };
        let tree = Tree {
            stack_verdicts,
            costs,
            direction,
            nodes: RefCell::new(nodes),
            #[cfg(test)]
            visits: Default::default(),
        };
        tree.open_heavy_nodes(progress)?;
        Ok(tree)
    }

    pub fn costs(&self) -> &Arc<Costs> {
        &self.costs
    }

    pub fn symbols(&self) -> &Symbols {
        self.costs.symbols()
    }

    pub fn direction(&self) -> Direction {
        self.direction
    }

    pub fn node(&self, id: NodeId) -> Node {
        #[cfg(test)]
        self.visits.set(self.visits.get() + 1);
        let nodes = self.nodes.borrow();
        let stored @ &Stored { function, parent, frame, inferred, offset, .. } = &nodes.stored[id.0 as usize];
        let totals = self.totals(&nodes, id);
        let cost = |side: usize| {
            let column = self.costs.sides().get(side)?;
            let total = column.settle(totals[side]);
            let self_cost = match self.direction {
                Direction::TopDown => column.self_cost[stored.source.start as usize],
                Direction::BottomUp if stored.depth == 1 => totals[side],
                Direction::BottomUp => 0,
            };
            let self_cost = Amount::Exact(column.settle(self_cost));
            Some(match nodes.absent.get(id.0 as usize).and_then(|sides| sides[side]) {
                Some(room) if side == 1 && self.is_shifted(stored) => Cost {
                    self_cost: if self_cost.or_zero() == 0 { room } else { self_cost },
                    total: Amount::About(total),
                },

                Some(room) => Cost { self_cost: room, total: room },
                None => Cost { self_cost, total: Amount::Exact(total) },
            })
        };
        let [new, old] = [0, 1].map(|side| cost(side).unwrap_or_default());
        let cost = CostPair::judged(new, old, nodes.verdicts.get(id.0 as usize));
        let depth = stored.depth as usize;
        Node { function, parent, depth, cost, frame, inferred, width: self.width(totals), offset }
    }

    pub fn parent(&self, id: NodeId) -> NodeId {
        self.nodes.borrow().stored[id.0 as usize].parent
    }

    /// `id` and the nodes above it, without the root.
    pub fn ancestry(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(Some(id), |&id| Some(self.parent(id))).take_while(|&id| id != NodeId::ROOT)
    }

    /// The children that have a cost: heaviest first, or in a comparison most changed first and noise last.
    pub fn children(
        &self,
        id: NodeId,
    ) -> impl DoubleEndedIterator<Item = NodeId> + ExactSizeIterator + Clone + use<> {
        if !self.nodes.borrow().stored[id.0 as usize].is_open {
            self.open(id);
        }
        self.nodes.borrow().stored[id.0 as usize].children.clone().map(NodeId)
    }

    /// The sibling that is `step` places further on.
    pub fn sibling(&self, id: NodeId, step: i32) -> Option<NodeId> {
        let nodes = self.nodes.borrow();
        let siblings = &nodes.stored[nodes.stored[id.0 as usize].parent.0 as usize].children;
        let other = id.0.checked_add_signed(step)?;
        (id != NodeId::ROOT && siblings.contains(&other)).then_some(NodeId(other))
    }

    /// How many siblings come before `id`, and how many there are with it.
    pub fn place(&self, id: NodeId) -> (usize, usize) {
        let nodes = self.nodes.borrow();
        let siblings = &nodes.stored[nodes.stored[id.0 as usize].parent.0 as usize].children;
        (id.0.saturating_sub(siblings.start) as usize, siblings.len())
    }

    /// The cost of a chain that shares a row: the total of its first node, and the self cost of its innermost frame.
    pub fn chain_cost(&self, first: NodeId, last: NodeId) -> CostPair {
        let mut cost = self.node(first).cost;
        if self.direction() == Direction::TopDown {
            let innermost = self.node(last).cost;
            cost.new.self_cost = innermost.new.self_cost;
            cost.old.self_cost = innermost.old.self_cost;
            cost.verdict.self_cost = innermost.verdict.self_cost;
        }
        cost
    }

    /// The total of `first` and all its later siblings. It is a lower bound on a side that may have left some out.
    pub fn total_from(&self, first: NodeId) -> CostPair {
        let (before, count) = self.place(first);
        let nodes = self.nodes.borrow();
        let ids = (first.0..).take(count - before).map(NodeId);
        let cost = |side: usize| {
            let sum = self
                .costs
                .sides()
                .get(side)?
                .settle(ids.clone().map(|id| self.totals(&nodes, id)[side]).sum());
            let mut absent = ids.clone().filter_map(|id| nodes.absent.get(id.0 as usize)?[side]);
            let total = match absent.all(|room| room == Amount::Exact(0)) {
                true => Amount::Exact(sum),
                false if sum == 0 => Amount::Unknown,
                false => Amount::AtLeast(sum),
            };
            Some(Cost { self_cost: Amount::Unknown, total })
        };
        // Those within noise come last, so the first speaks for all.
        let is_quiet = self.node(first).cost.verdict.is_quiet();
        let verdict = is_quiet.then(|| Verdict { total: Noise::Within, ..Verdict::default() });
        CostPair::judged(cost(0).unwrap_or_default(), cost(1).unwrap_or_default(), verdict.as_ref())
    }

    /// The first child of `id` that ends beyond `offset`.
    pub fn child_at(&self, id: NodeId, offset: f64) -> Option<NodeId> {
        let mut children = self.children(id);
        let first = children.clone().next()?.0 as usize;
        let range = first..first + children.len();
        let started = self.nodes.borrow().stored[range].partition_point(|child| child.offset <= offset);
        let child = children.nth(started.saturating_sub(1))?;
        let node = self.node(child);
        (offset < node.offset + node.width).then_some(child)
    }

    /// The child for this function's [`Symbols::key`].
    pub fn child_with(&self, id: NodeId, key: u64) -> Option<NodeId> {
        let mut children = self.children(id);
        let nodes = self.nodes.borrow();
        children.find(|child| self.symbols().key(nodes.stored[child.0 as usize].function) == key)
    }

    /// The functions on the way to a node, from the first frame on.
    pub fn functions_to(&self, id: NodeId) -> Vec<FunctionId> {
        let nodes = self.nodes.borrow();
        let mut path: Vec<_> = self.ancestry(id).map(|id| nodes.stored[id.0 as usize].function).collect();
        path.reverse();
        path
    }

    /// The keys of the functions on the way to a node, which mean the same in any tree.
    pub fn path(&self, id: NodeId) -> Vec<u64> {
        self.functions_to(id).into_iter().map(|function| self.symbols().key(function)).collect()
    }

    /// The node at the end of `path`, passing over the functions that are not there.
    pub fn follow(&self, path: &[u64]) -> NodeId {
        path.iter().fold(NodeId::ROOT, |id, &key| self.child_with(id, key).unwrap_or(id))
    }

    /// The child that the hot path goes on to: the heaviest, unless the node's own cost outweighs it.
    pub fn hot_child(&self, id: NodeId) -> Option<NodeId> {
        let sizes = |id| self.node(id).cost.likely_change().map(i64::unsigned_abs);
        let has_self_cost = id != NodeId::ROOT && self.direction == Direction::TopDown;
        let self_cost = if has_self_cost { sizes(id)[0] } else { 0 };
        self.children(id).next().filter(|&child| sizes(child)[1] >= self_cost.max(1))
    }

    /// Where the hot path from `id` ends.
    pub fn hot_end(&self, id: NodeId) -> NodeId {
        std::iter::successors(Some(id), |&id| self.hot_child(id)).last().unwrap_or(id)
    }

    /// Every node below `top` in pre-order, but nothing at or below one that `keep` rejects.
    pub fn preorder(
        &self,
        top: NodeId,
        keep: impl Fn(&Node) -> bool,
    ) -> impl Iterator<Item = (NodeId, Node)> {
        let mut pending = vec![self.children(top)];
        std::iter::from_fn(move || {
            loop {
                let Some(id) = pending.last_mut()?.next() else {
                    pending.pop();
                    continue;
                };
                let node = self.node(id);
                if keep(&node) {
                    pending.push(self.children(id));
                    return Some((id, node));
                }
            }
        })
    }

    /// The profile's means for the stacks of a node, as name and text.
    pub fn means(&self, id: NodeId, profile: &Profile) -> Vec<(&'static str, String)> {
        let means = profile.means.iter().filter_map(|mean| {
            let value = mean.factor * self.total_in(id, mean.dividend)? as f64
                / self.total_in(id, mean.divisor)? as f64;
            value.is_finite().then(|| (mean.name, quantity(value, mean.unit)))
        });
        means.collect()
    }

    /// The profile's mark if any of a node's stacks have it, and whether all of them do.
    pub fn mark(&self, id: NodeId, profile: &Profile) -> Option<(&'static str, bool)> {
        let (word, metric) = profile.mark?;
        let marked = self.total_in(id, metric).filter(|&marked| marked != 0)?;
        Some((word, Some(marked) == self.total_in(id, profile.default_metric)))
    }

    /// Whether the node's old total changed when the trees were lined up.
    fn is_shifted(&self, node: &Stored) -> bool {
        self.direction == Direction::TopDown
            && self.costs.shifted.contains(&StackId::at(node.source.start as usize))
    }

    fn total_in(&self, id: NodeId, metric: MetricId) -> Option<i64> {
        let mut columns = self.costs.columns.iter();
        let column = columns.position(|column| column.id == metric && !self.costs.is_comparison())?;
        Some(self.costs.columns[column].settle(self.totals(&self.nodes.borrow(), id)[column]))
    }

    fn totals<'a>(&self, nodes: &'a Nodes, id: NodeId) -> &'a [i64] {
        &nodes.totals[id.0 as usize * self.costs.columns.len()..][..self.costs.columns.len()]
    }

    fn width(&self, totals: &[i64]) -> f64 {
        self.costs.sides().iter().zip(totals).map(|(column, &sum)| column.size(sum)).sum()
    }
}
