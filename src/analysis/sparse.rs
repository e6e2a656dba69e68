//! Tables by stack in which few rows say anything new. Most nodes of a call tree have one child and no self cost.

use std::ops::Index;

use crate::model::{StackId, Stacks, slot_at};

const WORD: usize = u64::BITS as usize;

/// A set of positions, in a bit and a half for each position up to its last.
#[derive(Clone, Debug, Default)]
pub struct Marks {
    bits: Vec<u64>,
    /// How many marks come before each word of `bits`.
    before: Vec<u32>,
    count: usize,
}

impl FromIterator<usize> for Marks {
    fn from_iter<I: IntoIterator<Item = usize>>(positions: I) -> Marks {
        let mut bits = Vec::<u64>::new();
        positions.into_iter().for_each(|at| *slot_at(&mut bits, at / WORD) |= 1 << (at % WORD));
        let mut count = 0;
        let mut before = Vec::with_capacity(bits.len());
        for word in &bits {
            before.push(count as u32);
            count += word.count_ones() as usize;
        }
        Marks { bits, before, count }
    }
}

impl Marks {
    #[inline]
    pub fn contains(&self, position: usize) -> bool {
        self.bits.get(position / WORD).is_some_and(|word| word >> (position % WORD) & 1 == 1)
    }

    /// How many marks there are at `position` and before it.
    #[inline]
    pub fn up_to(&self, position: usize) -> usize {
        let Some(word) = self.bits.get(position / WORD) else { return self.count };
        (self.before[position / WORD] + (word << (WORD - 1 - position % WORD)).count_ones()) as usize
    }
}

/// Inclusive costs by stack. Along a chain of calls they are all the same, and are kept once.
#[derive(Clone, Debug)]
pub struct Totals {
    /// The stacks whose total is not that of the one before.
    changes: Marks,
    values: Vec<i64>,
}

impl Totals {
    /// Sums self costs up the tree, in one backward pass. A child that is the next node hands its total straight on,
    /// so only the parents of other children need a sum of their own.
    pub fn new(stacks: &Stacks, self_cost: impl Fn(StackId) -> i64) -> Totals {
        let forks: Marks = stacks.distant_children().map(|stack| stacks.parent(stack).index()).collect();
        let mut sums = vec![0; forks.count];
        let mut changes = Vec::new();
        let mut values = Vec::new();
        // The total of the node after this one, and that again if it is a child of this one.
        let mut next = None;
        let mut handed_on = 0;
        for stack in stacks.ids().rev().chain([StackId::ROOT]) {
            let at = stack.index();
            let of_others = if forks.contains(at) { sums[forks.up_to(at) - 1] } else { 0 };
            let total = self_cost(stack) + std::mem::take(&mut handed_on) + of_others;
            match stacks.parent(stack).index() {
                parent if parent + 1 < at => sums[forks.up_to(parent) - 1] += total,
                _ => handed_on = total,
            }
            if let Some(other) = next.replace(total).filter(|&next| next != total) {
                changes.push(at as u32 + 1);
                values.push(other);
            }
        }
        values.extend(next);
        values.reverse();
        values.shrink_to_fit();
        Totals { changes: changes.into_iter().chain([0]).map(|at| at as usize).collect(), values }
    }
}

impl Index<usize> for Totals {
    type Output = i64;

    #[inline]
    fn index(&self, stack: usize) -> &i64 {
        &self.values[self.changes.up_to(stack) - 1]
    }
}

#[cfg(test)]
proptest::proptest! {
    #[test]
    fn totals_are_those_of_a_plain_sum(chains in proptest::collection::vec((0..999usize, 1..90usize, -2..3i64), 0..9)) {
        let mut builder = crate::model::StacksBuilder::default();
        let mut costs = vec![1];
        for (frame, &(parent, length, cost)) in chains.iter().enumerate() {
            let start = StackId::at(parent % costs.len());
            let end = (0..length).fold(start, |at, _| builder.push(at, crate::model::FrameId::at(frame)));
            *slot_at(&mut costs, end.index()) = cost;
        }
        let stacks = builder.finish();
        let totals = Totals::new(&stacks, |stack| costs[stack.index()]);
        stacks.accumulate(&mut costs);
        proptest::prop_assert!((0..costs.len()).all(|at| totals[at] == costs[at]));
    }
}
