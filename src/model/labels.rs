//! What a file says of its samples besides their stacks: the thread, the process, the CPU, the state, or any tag.

use std::borrow::Cow;
use std::collections::BTreeMap;

use itertools::Itertools;

use super::{LabelsId, Strings};
use crate::text::escape::visible;

/// The keys that mean the same in every format.
pub mod key {
    pub const THREAD: &str = "thread";
    /// Only on a thread whose name an earlier one has.
    pub const THREAD_ID: &str = "thread id";
    pub const PROCESS: &str = "process";
    pub const CPU: &str = "cpu";
    pub const STATE: &str = "state";
}

/// In pprof's heap profiles, the size of a sample's objects.
const OBJECT_SIZE: &str = "bytes";
/// No key or value has it, since they are made safe to print.
const SEPARATOR: char = '\0';

/// Each distinct set of key-value labels, once. A set has each key at most once.
#[derive(Clone, Debug, Default)]
pub struct Labels {
    /// Keys and values in turn, in the order of the keys.
    sets: Strings,
    /// Each key, with a unit if its values are numbers. The unit may be empty.
    keys: BTreeMap<String, Option<String>>,
}

impl Labels {
    /// The set of these labels, less any with an empty value. Several values of one key are joined into one.
    pub(super) fn intern<'a>(&mut self, labels: impl IntoIterator<Item = (&'a str, &'a str)>) -> LabelsId {
        let labels = labels.into_iter().filter(|(_, value)| !value.is_empty());
        let sorted = labels.map(|(key, value)| (visible(key), visible(value))).sorted().dedup().collect_vec();
        let mut text = String::new();
        for values in sorted.chunk_by(|a, b| a.0 == b.0) {
            let key = &*values[0].0;
            if !self.keys.contains_key(key) {
                self.keys.insert(key.into(), None);
            }
            text +=
                &format!("{key}{SEPARATOR}{}{SEPARATOR}", values.iter().map(|(_, value)| value).join(", "));
        }
        LabelsId::at(self.sets.intern(&text) as usize)
    }

    /// The first unit that a key is given is the one that counts, as in pprof.
    pub(super) fn set_unit(&mut self, key: &str, unit: &str) {
        self.keys.entry(visible(key).into()).or_default().get_or_insert_with(|| visible(unit).into());
    }

    /// [`LabelsId::NONE`] comes first.
    pub fn sets(&self) -> impl ExactSizeIterator<Item = LabelsId> + use<> {
        (0..self.sets.iter().len()).map(LabelsId::at)
    }

    /// In alphabetical order.
    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.keys.keys().map(String::as_str)
    }

    /// The unit of a key whose values are numbers.
    pub fn unit(&self, key: &str) -> Option<&str> {
        self.keys.get(key)?.as_deref()
    }

    pub fn pairs(&self, set: LabelsId) -> impl Iterator<Item = (&str, &str)> {
        self.sets.get(set.index() as u32).split(SEPARATOR).tuples()
    }

    pub fn value(&self, set: LabelsId, key: &str) -> Option<&str> {
        self.pairs(set).find(|&(other, _)| other == key).map(|(_, value)| value)
    }

    /// A set's thread. In a profile that names no threads, as Go's do not, its tags stand in: `job=7 tenant=north`.
    pub fn thread(&self, set: LabelsId) -> Option<Cow<'_, str>> {
        if self.keys.contains_key(key::THREAD) {
            return self.value(set, key::THREAD).map(Cow::from);
        }
        let tags = self.pairs(set).filter(|&(key, _)| key != OBJECT_SIZE || self.unit(key).is_none());
        let mut tags =
            tags.map(|(key, value)| format!("{key}={value}{}", self.unit(key).unwrap_or_default()));
        Some(tags.join(" ")).filter(|tags| !tags.is_empty()).map(Cow::from)
    }

    /// Each [`Labels::thread`] once, in the file's order.
    pub fn threads(&self) -> impl Iterator<Item = Cow<'_, str>> {
        self.sets().filter_map(|set| self.thread(set)).unique()
    }

    /// The length of all their text.
    pub(super) fn bytes(&self) -> usize {
        self.sets.bytes()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_set_is_the_same_in_any_order_and_has_each_key_once() {
        let mut labels = Labels::default();
        let set = labels.intern([("b", "2"), ("a", "y"), ("a", "x\0"), ("c", "")]);
        assert_eq!(labels.intern([("a", "x\0"), ("b", "2"), ("a", "y"), ("b", "2")]), set);
        assert_eq!(labels.pairs(set).collect_vec(), [("a", &*format!("{}, y", visible("x\0"))), ("b", "2")]);
        assert_eq!(labels.intern([("c", "")]), LabelsId::NONE);
    }
}
