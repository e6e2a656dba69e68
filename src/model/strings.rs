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
    table: HashTable<u32>,
    hasher: RandomState,
}

impl Default for Strings {
    fn default() -> Self {
        Strings {
            text: String::new(),
            bounds: vec![0, 0],
            table: HashTable::new(),
            hasher: RandomState::default(),
        }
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
        let hash = hasher.hash_one(string);
        if let Some(&number) = table.find(hash, |number| get(number) == string) {
            return number;
        }
        let number = bounds.len() as u32 - 1;
        table.insert_unique(hash, number, |number| hasher.hash_one(get(number)));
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
