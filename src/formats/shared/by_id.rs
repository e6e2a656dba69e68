//! A table by the ids that a file gives its own records.

use foldhash::HashMap;

use crate::model::slot_at;

/// Nearly all producers count their ids from 1, and those ids are positions. Any others are hashed.
#[derive(Debug)]
pub struct ById<T> {
    small: Vec<Option<T>>,
    others: HashMap<u64, T>,
    /// Ids below this are small. It grows with the table, so that the positions stay in proportion to the values.
    bound: u64,
}

impl<T> Default for ById<T> {
    fn default() -> Self {
        ById::expecting(1024)
    }
}

impl<T> ById<T> {
    /// For about this many ids, which may come in any order.
    pub fn expecting(count: usize) -> Self {
        ById { small: Vec::new(), others: HashMap::default(), bound: count as u64 + 1 }
    }

    #[inline]
    pub fn get(&self, id: u64) -> Option<&T> {
        let small = usize::try_from(id).ok().and_then(|id| self.small.get(id)?.as_ref());
        small.or_else(|| self.others.get(&id))
    }

    /// Returns the value that the id had.
    #[inline]
    pub fn insert(&mut self, id: u64, value: T) -> Option<T> {
        self.bound += 2;
        if id < self.bound && !self.others.contains_key(&id) {
            slot_at(&mut self.small, id as usize).replace(value)
        } else {
            self.others.insert(id, value)
        }
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.small.iter_mut().flatten().chain(self.others.values_mut())
    }
}

#[test]
fn an_id_keeps_its_place_while_the_table_grows_past_it() {
    let mut table = ById::expecting(0);
    let ids = [50, u64::MAX].into_iter().chain(0..100);
    let repeats = ids.enumerate().filter_map(|(at, id)| table.insert(id, at));
    assert_eq!(repeats.collect::<Vec<_>>(), [0]);
    assert_eq!(
        [50, 99, u64::MAX, 100].map(|id| table.get(id).copied()),
        [Some(52), Some(101), Some(1), None]
    );
}
