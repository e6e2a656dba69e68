//! Which of the theme's hues each function has.

use foldhash::HashMap;

use crate::analysis::Answer;

/// How many hues a theme has.
pub const HUES: usize = 12;

/// A function's hue follows from its name, so it is the same in every view and tab. The sites that a memory chart
/// stacks must also differ from each other, so those are given theirs, once and for all tabs.
#[derive(Debug, Default)]
pub struct Colours(HashMap<u64, usize>);

impl Colours {
    /// The hue of the function whose name has this hash.
    pub fn hue(&self, key: u64) -> usize {
        self.0.get(&key).copied().unwrap_or((key % HUES as u64) as usize)
    }

    /// Gives the largest allocation sites hues that differ.
    pub fn assign(&mut self, answer: &Answer) {
        let keys: Vec<_> = answer
            .overview
            .history
            .largest
            .iter()
            .map(|&site| answer.tree.symbols().name_hash(site))
            .collect();
        for &key in &keys {
            let taken: Vec<usize> = keys.iter().filter_map(|key| self.0.get(key).copied()).collect();
            // The first half of the hues differ even among 16 colours.
            let free = (0..HUES).find(|hue| !taken.contains(hue)).unwrap_or(0);
            self.0.entry(key).or_insert(free);
        }
    }
}
