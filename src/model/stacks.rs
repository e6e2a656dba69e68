//! The arena of stacks.

use std::sync::OnceLock;

use foldhash::HashMap;
use itertools::Either;

use super::{FrameId, StackId};

/// A tree of call paths, outermost caller first. Node 0 is the empty stack, and parents come before children:
/// one forward pass pushes a fact down the tree, and one backward pass sums up it.
///
/// ```text
/// main;parse      id  parent  frame
/// main;emit        1       0  main
///                  2       1  parse
///                  3       1  emit
/// ```
#[derive(Clone, Debug)]
pub struct Stacks {
    nodes: Vec<(StackId, FrameId)>,
    /// Made when first needed.
    links: OnceLock<Links>,
    /// Whether a walk enters the nodes in the order of their ids, as it does for sorted stacks and nested spans.
    is_preorder: OnceLock<bool>,
}

/// By node. The root stands for none.
#[derive(Clone, Debug)]
struct Links {
    /// Empty in preorder, where a first child is the next node.
    first_children: Vec<StackId>,
    next_siblings: Vec<StackId>,
}

impl Default for Stacks {
    fn default() -> Self {
        Stacks { nodes: vec![Default::default()], links: OnceLock::new(), is_preorder: OnceLock::new() }
    }
}

impl Stacks {
    /// The number of nodes, the root included.
    pub fn count(&self) -> usize {
        self.nodes.len()
    }

    /// Every node but the root, parents first.
    pub fn ids(&self) -> impl DoubleEndedIterator<Item = StackId> + Clone + use<> {
        (1..self.nodes.len()).map(StackId::at)
    }

    /// The stack without its innermost frame. The root is its own parent.
    pub fn parent(&self, stack: StackId) -> StackId {
        self.nodes[stack.index()].0
    }

    /// The innermost frame. Meaningless for the root.
    pub fn frame(&self, stack: StackId) -> FrameId {
        self.nodes[stack.index()].1
    }

    /// `stack` and its callers, innermost first, without the root.
    pub fn ancestry(&self, stack: StackId) -> impl Iterator<Item = StackId> {
        std::iter::successors(Some(stack), |&stack| Some(self.parent(stack)))
            .take_while(|&stack| stack != StackId::ROOT)
    }

    /// The frames of a stack, innermost first.
    pub fn frames(&self, stack: StackId) -> impl Iterator<Item = FrameId> {
        self.ancestry(stack).map(|stack| self.frame(stack))
    }

    /// The number of frames in the deepest stack.
    pub fn depth(&self) -> usize {
        let mut depths = vec![0u32; self.count()];
        for stack in self.ids() {
            depths[stack.index()] = depths[self.parent(stack).index()] + 1;
        }
        depths.into_iter().max().unwrap_or(0) as usize
    }

    /// Turns self costs, one for each node, into inclusive costs.
    pub fn accumulate(&self, costs: &mut [i64]) {
        for stack in self.ids().rev() {
            costs[self.parent(stack).index()] += costs[stack.index()];
        }
    }

    /// The nodes on the way to any of `ends`, those included, parents first.
    pub fn leading_to<I: Iterator<Item = StackId>>(
        &self,
        ends: I,
    ) -> impl Iterator<Item = StackId> + Clone + use<I> {
        let mut leads = vec![false; self.count()];
        ends.for_each(|end| leads[end.index()] = true);
        self.ids().rev().for_each(|stack| leads[self.parent(stack).index()] |= leads[stack.index()]);
        self.ids().filter(move |stack| leads[stack.index()])
    }

    /// For each node, whether it or any below it has `width` children besides the next node.
    pub fn leading_to_wide(&self, width: usize) -> Vec<bool> {
        let mut parents = Vec::from_iter(self.distant_children().map(|stack| self.parent(stack)));
        parents.sort_unstable();
        let mut leads = vec![false; self.count()];
        for children in parents.chunk_by(|a, b| a == b).filter(|children| children.len() >= width) {
            let mut stack = children[0];
            while !std::mem::replace(&mut leads[stack.index()], true) {
                stack = self.parent(stack);
            }
        }
        leads
    }

    /// The nodes that do not come right after their parent, which few are.
    pub fn distant_children(&self) -> impl Iterator<Item = StackId> {
        self.ids().filter(|&stack| self.parent(stack).index() + 1 != stack.index())
    }

    /// In the order of their ids.
    pub fn children(&self, stack: StackId) -> impl Iterator<Item = StackId> {
        let Links { first_children, next_siblings } = self.links();
        let next = StackId::at(stack.index() + 1);
        let is_child = self.nodes.get(next.index()).is_some_and(|&(parent, _)| parent == stack);
        let first = if is_child { Some(next) } else { first_children.get(stack.index()).copied() };
        std::iter::successors(first, |child| Some(next_siblings[child.index()]))
            .take_while(|&child| child != StackId::ROOT)
    }

    /// Walks depth first over every node but the root.
    pub fn walk(&self) -> impl Iterator<Item = Visit> {
        self.walk_from(self.ids().next())
    }

    /// The rest of [`Stacks::walk`], from where it enters `first`.
    pub fn walk_from(&self, first: Option<StackId>) -> impl Iterator<Item = Visit> {
        match self.is_preorder() {
            true => Either::Left(self.walk_by_ids(first)),
            false => Either::Right(self.walk_by_links(first)),
        }
    }

    fn is_preorder(&self) -> bool {
        let follows = |stack: StackId| {
            let parent = self.parent(stack);
            let mut open = StackId::at(stack.index() - 1);
            while open > parent {
                open = self.parent(open);
            }
            open == parent
        };
        *self.is_preorder.get_or_init(|| self.ids().all(follows))
    }

    fn walk_by_ids(&self, first: Option<StackId>) -> impl Iterator<Item = Visit> {
        let mut next = first.map_or(self.count(), StackId::index);
        let mut open = first.map_or(StackId::ROOT, |first| self.parent(first));
        std::iter::from_fn(move || {
            if self.nodes.get(next).is_some_and(|&(parent, _)| parent == open) {
                open = StackId::at(next);
                next += 1;
                return Some(Visit::Enter(open));
            }
            let parent = self.parent(open);
            (open != StackId::ROOT).then(|| Visit::Leave(std::mem::replace(&mut open, parent)))
        })
    }

    fn walk_by_links(&self, first: Option<StackId>) -> impl Iterator<Item = Visit> {
        let Links { first_children, next_siblings } = self.links();
        let real = |stack: StackId| (stack != StackId::ROOT).then_some(stack);
        std::iter::successors(first.map(Visit::Enter), move |&visit| match visit {
            Visit::Enter(at) => Some(real(first_children[at.index()]).map_or(Visit::Leave(at), Visit::Enter)),
            Visit::Leave(stack) => real(next_siblings[stack.index()])
                .map(Visit::Enter)
                .or_else(|| real(self.parent(stack)).map(Visit::Leave)),
        })
    }

    /// A node that [`Stacks::walk`] enters about halfway: the median, in its order, of a few from all over the arena.
    pub fn halfway(&self) -> Option<StackId> {
        const SAMPLES: usize = 31;
        let mut samples: Vec<StackId> =
            (1..self.count()).step_by(self.count().div_ceil(SAMPLES)).map(StackId::at).collect();
        // Two nodes are met in the order of the ids at which their paths part.
        samples.sort_by(|&(mut a), &(mut b)| {
            let mut below = [StackId::ROOT; 2];
            while a != b {
                if a > b { (below[0], a) = (a, self.parent(a)) } else { (below[1], b) = (b, self.parent(b)) }
            }
            below[0].cmp(&below[1])
        });
        samples.get(samples.len() / 2).copied()
    }

    fn links(&self) -> &Links {
        let links = self.links.get_or_init(|| {
            let [mut first_children, mut next_siblings] = [(); 2].map(|()| vec![StackId::ROOT; self.count()]);
            for stack in self.ids().rev() {
                let first = &mut first_children[self.parent(stack).index()];
                next_siblings[stack.index()] = std::mem::replace(first, stack);
            }
            Links {
                first_children: if self.is_preorder() { Vec::new() } else { first_children },
                next_siblings,
            }
        });
        assert_eq!(links.next_siblings.len(), self.count(), "an arena is walked only when it is finished");
        links
    }
}

/// A step of [`Stacks::walk`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Visit {
    Enter(StackId),
    Leave(StackId),
}

/// Grows an arena in which each path stands once.
///
/// Most nodes have one child, made right after them. That child needs no index: it is the next node. Only the
/// others are hashed.
#[derive(Clone, Debug, Default)]
pub struct StacksBuilder {
    stacks: Stacks,
    other_children: HashMap<(StackId, FrameId), StackId>,
}

impl StacksBuilder {
    /// Goes on from a copy of a finished arena.
    pub fn resuming(stacks: &Stacks) -> StacksBuilder {
        let others = Vec::from_iter(stacks.distant_children());
        let index = || others.iter().map(|&stack| (stacks.nodes[stack.index()], stack)).collect();
        let (nodes, other_children) = rayon::join(|| stacks.nodes.clone(), index);
        StacksBuilder { stacks: Stacks { nodes, ..Stacks::default() }, other_children }
    }

    /// The stack in which `parent` calls `frame`.
    #[inline(always)]
    pub fn push(&mut self, parent: StackId, frame: FrameId) -> StackId {
        let nodes = &mut self.stacks.nodes;
        let next = parent.index() + 1;
        let new = StackId::at(nodes.len());
        let child = match nodes.get(next) {
            None => new,
            Some(&node) if node == (parent, frame) => return StackId::at(next),
            Some(_) => *self.other_children.entry((parent, frame)).or_insert(new),
        };
        if child == new {
            nodes.push((parent, frame));
        }
        child
    }

    /// For each path, the deepest stack that starts it, and that stack's depth. A path ends where `frame` gives none.
    ///
    /// Going down one path misses the cache twice at each fork, one miss after the other. Here all paths take a fork
    /// together, so that their misses overlap.
    pub fn find_starts<'a, T: Copy + 'a>(
        &self,
        paths: impl Iterator<Item = &'a [T]>,
        frame: impl Fn(T) -> Option<FrameId>,
    ) -> Vec<(StackId, usize)> {
        let paths: Vec<&[T]> = paths.collect();
        let mut starts = vec![(StackId::ROOT, 0); paths.len()];
        let mut open: Vec<_> = starts.iter_mut().zip(paths).collect();
        let following = |stack: StackId| self.stacks.nodes.get(stack.index() + 1).copied();
        let edge = |&(stack, depth): &(StackId, usize), path: &[T]| Some((stack, frame(*path.get(depth)?)?));
        while !open.is_empty() {
            // Loads the next node of every path into the cache.
            std::hint::black_box(
                open.iter().filter(|((stack, _), _)| following(*stack) == Some(Default::default())).count(),
            );
            for (start, path) in &mut open {
                while edge(start, path).is_some_and(|edge| following(start.0) == Some(edge)) {
                    **start = (StackId::at(start.0.index() + 1), start.1 + 1);
                }
            }
            open.retain_mut(|(start, path)| {
                let child = edge(start, path).and_then(|edge| self.other_children.get(&edge));
                child.inspect(|&&child| **start = (child, start.1 + 1)).is_some()
            });
        }
        starts
    }

    /// The arena so far.
    pub fn stacks(&self) -> &Stacks {
        &self.stacks
    }

    pub fn finish(mut self) -> Stacks {
        self.stacks.nodes.shrink_to_fit();
        self.stacks
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_stands_once_and_a_walk_nests() {
        let mut builder = StacksBuilder::default();
        let mut add =
            |path: &[usize]| path.iter().fold(StackId::ROOT, |at, &f| builder.push(at, FrameId::at(f)));
        let leaves = [add(&[0, 1]), add(&[2]), add(&[0, 2]), add(&[0, 1]), add(&[0, 2])];
        assert_eq!(leaves.map(StackId::index), [2, 3, 4, 2, 4]);
        let paths: [&[usize]; 4] = [&[0, 2, 1], &[2], &[1], &[0, 1]];
        let starts = builder.find_starts(paths.into_iter(), |frame| Some(FrameId::at(frame)));
        assert_eq!(starts, [(4, 2), (3, 1), (0, 0), (2, 2)].map(|(id, depth)| (StackId::at(id), depth)));
        let stacks = builder.finish();
        assert_eq!(stacks.leading_to_wide(1), [true, true, false, false, false]);
        assert_eq!(stacks.leading_to_wide(2), [false; 5]);
        assert_eq!(stacks.halfway(), Some(StackId::at(4)));
        let signed = stacks.walk().map(|visit| match visit {
            Visit::Enter(stack) => stack.index() as i32,
            Visit::Leave(stack) => -(stack.index() as i32),
        });
        assert_eq!(signed.collect::<Vec<_>>(), [1, 2, -2, 4, -4, -1, 3, -3]);
    }

    #[test]
    fn an_arena_in_preorder_is_walked_without_links() {
        let mut builder = StacksBuilder::default();
        for path in [&[0, 1, 2][..], &[0, 2], &[1], &[2, 0]] {
            path.iter().fold(StackId::ROOT, |at, &frame| builder.push(at, FrameId::at(frame)));
        }
        let stacks = builder.finish();
        assert!(stacks.walk().count() == 14 && stacks.links.get().is_none());
        let signed = |visit| match visit {
            Visit::Enter(stack) => stack.index() as i32,
            Visit::Leave(stack) => -(stack.index() as i32),
        };
        let rest = stacks.walk_from(Some(StackId::at(3))).map(signed);
        assert_eq!(rest.collect::<Vec<_>>(), [3, -3, -2, 4, -4, -1, 5, -5, 6, 7, -7, -6]);
        let children = |at| Vec::from_iter(stacks.children(StackId::at(at)).map(StackId::index));
        assert_eq!([0, 1, 3, 7].map(children), [vec![1, 5, 6], vec![2, 4], vec![], vec![]]);
    }
}
