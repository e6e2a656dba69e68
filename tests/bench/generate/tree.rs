//! The call trees that the writers spell out.

use std::collections::BTreeSet;

const WORDS: [&str; 24] = [
    "Account", "Batch", "Block", "Catalog", "Client", "Decoder", "Digest", "Entry", "Frame", "Header",
    "Lease", "Ledger", "Matcher", "Message", "Order", "Page", "Policy", "Record", "Region", "Session",
    "Storage", "Ticket", "Visitor", "Worker",
];
const DEEPEST: u32 = 80;

#[derive(Clone, Copy)]
pub struct Node {
    /// The root is its own parent.
    pub parent: usize,
    pub function: usize,
    pub depth: usize,
    /// In samples. Only leaves have any.
    pub own: u64,
    pub total: u64,
}

/// A call tree with one root, whose function is number 0.
pub struct Tree {
    pub names: Vec<String>,
    /// In pre-order, with siblings in the order of their names.
    pub nodes: Vec<Node>,
    /// The mean number of samples in a stack, and the number of snapshots of a heap profile.
    pub repeats: u64,
}

impl Tree {
    pub const ROOT: &str = "bench_root";

    /// Like a large program's: C++ and Java names, stacks 10 to 80 deep, and about 14 nodes for each stack.
    pub fn typical(stacks: usize, functions: usize, repeats: u64) -> Tree {
        let (mut random, mut names) = (Random(1), BTreeSet::new());
        while names.len() < functions {
            names.insert(random.name());
        }
        let mut tree = Tree::of(names, repeats);
        // Forks are spread so that the mean depth is the same at every size.
        let forks_in_1000 = 24 * (stacks + 1).ilog2() as usize;
        let mut pending = vec![(0, random.callee(0, functions), stacks)];
        while let Some((parent, function, stacks)) = pending.pop() {
            let depth = tree.nodes[parent].depth as u32 + 1;
            if depth == DEEPEST || stacks == 1 && depth >= 10 && random.below(14) == 0 {
                tree.push(parent, function, 1 + random.below(2 * repeats as usize - 1) as u64);
                continue;
            }
            let node = tree.push(parent, function, 0);
            let ways = if random.below(1000) < forks_in_1000 { stacks.min(2 + random.below(4)) } else { 1 };
            let callees: BTreeSet<usize> = (0..ways).map(|_| random.callee(function, functions)).collect();
            let mut left = stacks;
            for (others, callee) in callees.into_iter().enumerate().rev() {
                let share = if others == 0 { left } else { 1 + random.below(left - others) * 2 / 3 };
                pending.push((node, callee, share));
                left -= share;
            }
        }
        tree.summed()
    }

    /// The root calls each of these.
    pub fn siblings(names: impl IntoIterator<Item = String>) -> Tree {
        let mut tree = Tree::of(names, 1);
        (1..tree.names.len()).for_each(|function| _ = tree.push(0, function, 1));
        tree.summed()
    }

    pub fn wide(siblings: usize) -> Tree {
        Tree::siblings((0..siblings).map(|number| format!("sibling_{number}")))
    }

    /// One stack of different functions.
    pub fn deep(depth: usize) -> Tree {
        let mut tree = Tree::of((1..depth).map(|number| format!("level_{number}")), 1);
        (1..depth).for_each(|level| _ = tree.push(level - 1, level, u64::from(level == depth - 1)));
        tree.summed()
    }

    fn of(names: impl IntoIterator<Item = String>, repeats: u64) -> Tree {
        let root = Node { parent: 0, function: 0, depth: 0, own: 0, total: 0 };
        Tree { names: [Tree::ROOT.into()].into_iter().chain(names).collect(), nodes: vec![root], repeats }
    }

    fn push(&mut self, parent: usize, function: usize, own: u64) -> usize {
        self.nodes.push(Node { parent, function, depth: self.nodes[parent].depth + 1, own, total: own });
        self.nodes.len() - 1
    }

    fn summed(mut self) -> Tree {
        for at in (1..self.nodes.len()).rev() {
            let Node { parent, total, .. } = self.nodes[at];
            self.nodes[parent].total += total;
        }
        self
    }

    pub fn total(&self) -> u64 {
        self.nodes[0].total
    }

    pub fn name(&self, node: &Node) -> &str {
        &self.names[node.function]
    }

    /// Each with its position.
    pub fn leaves(&self) -> impl Iterator<Item = (usize, &Node)> {
        self.nodes.iter().enumerate().filter(|(_, node)| node.own > 0)
    }

    /// The leaf of each sample, in random order.
    pub fn samples(&self) -> Vec<usize> {
        let mut samples: Vec<usize> =
            self.leaves().flat_map(|(at, leaf)| vec![at; leaf.own as usize]).collect();
        let mut random = Random(2);
        (1..samples.len()).for_each(|at| samples.swap(at, random.below(at + 1)));
        samples
    }

    /// The functions of a node's stack, innermost first.
    pub fn stack(&self, node: usize) -> Vec<usize> {
        let nodes = std::iter::successors(Some(node), |&at| (at > 0).then(|| self.nodes[at].parent));
        nodes.map(|at| self.nodes[at].function).collect()
    }

    /// The positions of each node's children.
    pub fn children(&self) -> Vec<Vec<usize>> {
        let mut children = vec![Vec::new(); self.nodes.len()];
        (1..self.nodes.len()).for_each(|at| children[self.nodes[at].parent].push(at));
        children
    }
}

/// SplitMix64. A crate's sequence could change with its version, and the files must not.
struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((mixed ^ mixed >> 31) % bound as u64) as usize
    }

    /// One of the six that `caller` always chooses from. One is itself, now and then, and two are popular.
    fn callee(&mut self, caller: usize, functions: usize) -> usize {
        let site = self.below(6);
        let mut fixed = Random((caller * 6 + site) as u64);
        match site {
            0 if caller % 10 == 1 => caller,
            1 | 2 => 1 + Random(fixed.below(functions / 100 + 1) as u64).below(functions),
            _ => 1 + fixed.below(functions),
        }
    }

    fn name(&mut self) -> String {
        let [module, a, b, verb, object, first, second] = [(); 7].map(|()| WORDS[self.below(WORDS.len())]);
        let (module, verb) = (module.to_lowercase(), verb.to_lowercase());
        match self.below(3) {
            0 => format!("com.shop.{module}.{a}{b}.{verb}{object}(java.util.{first})"),
            1 => format!("{module}::{a}{b}::{verb}{object}({first}*)"),
            _ => format!("{module}::{a}{b}::{verb}{object}(std::vector<{first}> const&, {second}*)"),
        }
    }
}
