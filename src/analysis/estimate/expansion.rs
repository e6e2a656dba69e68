//! Unrolls a call graph into a tree, heaviest node first.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use itertools::Itertools;

use super::flows::Flows;
use crate::model::{FunctionId, StackId, Stacks, StacksBuilder, Symbols};

/// How many callers may be looked at for each node of the budget. Only long cycles need more.
const STEPS_PER_NODE: usize = 100;

/// A function at one point of the tree.
#[derive(Clone, Copy, Debug, Default)]
pub struct Node {
    pub function: FunctionId,
    /// Its inclusive cost.
    pub weight: i64,
    /// That of the function, less the branches that are cut here; 0 until the node is opened.
    capacity: i128,
}

impl Node {
    /// What this node gets of one of its function's shares.
    pub fn part(&self, share: i64) -> i64 {
        let part = (i128::from(self.weight) * i128::from(share)).checked_div(self.capacity).unwrap_or(0);
        part.min(self.weight.into()).max(0) as i64
    }
}

/// A node that may be added: its weight, its parent, and its position in [`Flows::branches`].
type Candidate = (i64, Reverse<(StackId, usize)>);

/// A tree in which no path that it grew itself holds a function more than twice. Going round a cycle once shows
/// the functions that only lead back into it, such as a dispatcher.
pub struct Expansion<'a> {
    flows: &'a Flows,
    symbols: &'a Symbols,
    stacks: StacksBuilder,
    /// By [`StackId`].
    pub nodes: Vec<Node>,
    /// Only the heaviest child that each node still lacks, so that a wide function costs no more than it is shown.
    candidates: BinaryHeap<Candidate>,
    nodes_left: usize,
    steps_left: usize,
}

impl<'a> Expansion<'a> {
    /// [`Expansion::grow`] will add at most `budget` nodes.
    pub fn new(flows: &'a Flows, symbols: &'a Symbols, budget: usize) -> Self {
        let stacks = StacksBuilder::default();
        let candidates = BinaryHeap::new();
        let nodes = vec![Node::default()];
        let steps_left = budget * STEPS_PER_NODE;
        Expansion { flows, symbols, stacks, nodes, candidates, nodes_left: budget, steps_left }
    }

    /// Adds a node that `parent` does not have yet.
    pub fn add(&mut self, parent: StackId, function: FunctionId, weight: i64) -> StackId {
        self.nodes.push(Node { function, weight, capacity: 0 });
        self.stacks.push(parent, self.symbols.first_frame(function))
    }

    /// Lets a node have children. What would flow to a function that is twice above it is shared among the rest.
    pub fn open(&mut self, stack: StackId) {
        let function = self.nodes[stack.index()].function;
        let mut capacity = self.flows.capacities[function.index()];
        let mut steps = 0;
        let callers = self.cycle_above(stack).take(self.steps_left).inspect(|_| steps += 1);
        let shares = callers.map(|caller| (caller, self.flows.share_on_cycle(function, caller)));
        for (_, share) in shares.filter(|&(_, share)| share > 0).duplicates() {
            capacity -= i128::from(share);
        }
        self.steps_left -= steps;
        self.nodes[stack.index()].capacity = capacity;
        self.offer(stack, self.flows.range(function).start);
    }

    /// Adds the heaviest node that is missing. Returns false when there is none, or the budget is spent.
    pub fn grow(&mut self) -> bool {
        let is_affordable = self.nodes_left > 0 && self.steps_left > 0;
        let Some((weight, Reverse((parent, at)))) = self.candidates.pop().filter(|_| is_affordable) else {
            return false;
        };
        self.offer(parent, at + 1);
        let branch = self.flows.branches[at];
        let mut steps = 0;
        let returns = self.flows.is_on_cycle(&branch)
            && self
                .cycle_above(parent)
                .inspect(|_| steps += 1)
                .filter(|&caller| caller == branch.to)
                .nth(1)
                .is_some();
        self.steps_left = self.steps_left.saturating_sub(steps);
        if !returns {
            self.nodes_left -= 1;
            let child = self.add(parent, branch.to, weight);
            self.open(child);
        }
        true
    }

    pub fn finish(self) -> (Stacks, Vec<Node>) {
        (self.stacks.finish(), self.nodes)
    }

    fn offer(&mut self, parent: StackId, at: usize) {
        let node = self.nodes[parent.index()];
        if self.flows.range(node.function).contains(&at) {
            let branch = self.flows.branches[at];
            let weight = node.part(branch.share).min(branch.share);
            if weight > 0 {
                self.candidates.push((weight, Reverse((parent, at))));
            }
        }
    }

    /// The function of a node and those above it, as far as they are on its cycle. No other can be reached again.
    fn cycle_above(&self, stack: StackId) -> impl Iterator<Item = FunctionId> {
        let cycle = |function: FunctionId| self.flows.cycles[function.index()];
        let own = cycle(self.nodes[stack.index()].function);
        let functions = self.stacks.stacks().ancestry(stack).map(|stack| self.nodes[stack.index()].function);
        functions.take_while(move |&function| cycle(function) == own)
    }
}
