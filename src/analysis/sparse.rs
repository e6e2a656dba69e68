//! Tables by stack in which few rows say anything new. Most nodes of a call tree have one child and no self cost.

use std::ops::Index;

const WORD: usize = u64::BITS as usize;

/// A set of positions, in a bit and a half for each position up to its last.
#[derive(Clone, Debug, Default)]
pub struct Marks {
    bits: Vec<u64>,
    /// How many marks come before each word of `bits`.
    before: Vec<u32>,
    count: usize,
}

impl Marks {
    /// Marks `position`, which must be beyond all that are marked.
    #[inline]
    pub fn push(&mut self, position: usize) {
        while self.bits.len() <= position / WORD {
            self.bits.push(0);
            self.before.push(self.count as u32);
        }
        self.bits[position / WORD] |= 1 << (position % WORD);
        self.count += 1;
    }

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

impl From<Vec<i64>> for Totals {
    fn from(mut values: Vec<i64>) -> Totals {
        let mut changes = Marks::default();
        let mut last = None;
        let mut position = 0;
        values.retain(|&value| {
            let is_change = last.replace(value) != Some(value);
            if is_change {
                changes.push(position);
            }
            position += 1;
            is_change
        });
        values.shrink_to_fit();
        Totals { changes, values }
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
    fn totals_read_back_as_they_were_given(runs in proptest::collection::vec((-2..3i64, 1..150usize), 0..9)) {
        let values = Vec::from_iter(runs.into_iter().flat_map(|(value, length)| vec![value; length]));
        let totals = Totals::from(values.clone());
        proptest::prop_assert!((0..values.len()).all(|at| totals[at] == values[at]));
    }
}
