//! Decodes `Sample` messages, on any thread: a stack, a value for each sample type, and labels.

use std::ops::Range;

use super::wire::{self, Value, WireError, fields, numbers};

const LOCATION_ID: u64 = 1;
const VALUE: u64 = 2;
const LABEL: u64 = 3;
const SAMPLES: usize = 4096;

/// A key, a string, a number and the number's unit. All but the number are string numbers.
pub type Label = [u64; 4];

/// Location ids, innermost first.
#[derive(Clone, Copy, Debug)]
pub enum Ids<'file, 'batch> {
    /// One packed field, as nearly all are. It is decoded only if it is new.
    Packed(&'file [u8]),
    Listed(&'batch [u64]),
}

#[derive(Clone, Copy, Debug)]
pub struct Sample<'file, 'batch> {
    pub ids: Ids<'file, 'batch>,
    pub values: &'batch [u64],
    pub labels: &'batch [Label],
}

/// A sample's packed ids, and its places among the ids, the values and the labels of its batch.
type Parts<'file> = (Option<&'file [u8]>, [Range<usize>; 3]);

/// Some samples in a row.
#[derive(Debug, Default)]
pub struct Batch<'file> {
    /// `None` stands for a damaged one.
    samples: Vec<Option<Parts<'file>>>,
    ids: Vec<u64>,
    values: Vec<u64>,
    labels: Vec<Label>,
}

impl<'file> Batch<'file> {
    /// Takes the next messages, in place of what it holds.
    pub fn fill(&mut self, messages: &mut impl Iterator<Item = &'file [u8]>) {
        self.samples.clear();
        self.ids.clear();
        self.values.clear();
        self.labels.clear();
        for message in messages.take(SAMPLES) {
            let parts = self.read(message).ok();
            self.samples.push(parts);
        }
    }

    /// Whether there may be more messages.
    pub fn is_full(&self) -> bool {
        self.samples.len() == SAMPLES
    }

    pub fn samples(&self) -> impl Iterator<Item = Option<Sample<'file, '_>>> {
        self.samples.iter().cloned().map(|parts| {
            let (packed, [ids, values, labels]) = parts?;
            let ids = packed.map_or(Ids::Listed(&self.ids[ids]), Ids::Packed);
            Some(Sample { ids, values: &self.values[values], labels: &self.labels[labels] })
        })
    }

    fn read(&mut self, message: &'file [u8]) -> Result<Parts<'file>, WireError> {
        let mut packed = None;
        let ids = self.ids.len();
        let values = self.values.len();
        let labels = self.labels.len();
        for field in fields(message) {
            match field? {
                (LOCATION_ID, Value::Bytes(all)) if packed.is_none() && self.ids.len() == ids => {
                    packed = Some(all)
                }
                (LOCATION_ID, more) => {
                    let mut parts = packed.take().map(Value::Bytes).into_iter().chain([more]);
                    parts.try_for_each(|part| wire::extend(&mut self.ids, part))?;
                }
                (VALUE, values) => wire::extend(&mut self.values, values)?,
                (LABEL, Value::Bytes(label)) => self.labels.push(numbers(label)?),
                _ => {}
            }
        }
        Ok((packed, [ids..self.ids.len(), values..self.values.len(), labels..self.labels.len()]))
    }
}
