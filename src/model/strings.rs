//! An interner.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

/// Distinct strings in one buffer, numbered in order of arrival. Number 0 is the empty string.
#[derive(Clone, Debug)]
pub struct Strings {
    text: String,
    /// String `n` is `text[bounds[n]..bounds[n + 1]]`.
    bounds: Vec<usize>,
    /// Numbers with half of their hash, so that growing the table need not read the strings again.
    table: HashTable<(u32, u32)>,
    hasher: RandomState,
}

impl Default for Strings {
    fn default() -> Self {
        Strings { text: "".into(), bounds: vec![0, 0], table: HashTable::new(), hasher: Default::default() }
    }
}

impl Strings {
    /// The number of `string`, which is added if it is new.
    pub fn intern(&mut self, string: &str) -> u32 {
        if string.is_empty() {
            return 0;
        }
        let Strings { text, bounds, table, hasher } = self;
        let get = |number: &u32| &text[bounds[*number as usize]..bounds[*number as usize + 1]];
        let half = hasher.hash_one(string) as u32;
        let doubled = |half: u32| u64::from(half) * 0x1_0000_0001;
        let is_same = |(number, known): &(u32, u32)| *known == half && get(number) == string;
        if let Some(&(number, _)) = table.find(doubled(half), is_same) {
            return number;
        }
        let number = bounds.len() as u32 - 1;
        table.insert_unique(doubled(half), (number, half), |&(_, half)| doubled(half));
        text.push_str(string);
        bounds.push(text.len());
        number
    }

    /// The string with this number.
    pub fn get(&self, number: u32) -> &str {
        &self.text[self.bounds[number as usize]..self.bounds[number as usize + 1]]
    }

    /// The length of all strings together.
    pub fn bytes(&self) -> usize {
        self.text.len()
    }

    /// All strings in order, the empty one first.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &str> {
        self.bounds.windows(2).map(|bounds| &self.text[bounds[0]..bounds[1]])
    }
}
