//! Takes a profile apart as it is read. Its samples are most of it, and come before the names that they refer to, so
//! they wait here in less space than their messages: each distinct stack and set of labels is kept once.

use foldhash::fast::RandomState;
use indexmap::IndexSet;
use prost::encoding::encode_varint;

use super::tables::field;
use super::wire::{self, Value, WireError, fields, numbers};
use crate::input::{Input, in_turns};
use crate::model::{Limit, Result, Room, ensure_room};

/// The fields of `Sample`.
const LOCATION_ID: u64 = 1;
const VALUE: u64 = 2;
const LABEL: u64 = 3;
/// Small enough to stay in a core's own cache between being decompressed and being decoded.
const PIECE: usize = 256 << 10;
/// In bytes, what an entry of a set takes beside its list.
const LIST_OVERHEAD: usize = 48;
const TABLES: &Limit = &Limit::bytes("its tables, or one of its samples, are larger than", Limit::WHOLE.max);

/// A key, a string, a number and the number's unit. All but the number are string numbers.
pub type Label = [u64; 4];

#[derive(Clone, Copy, Debug)]
pub struct Sample {
    /// Positions in [`Parts::stacks`] and [`Parts::labels`].
    pub stack: u32,
    pub labels: u32,
    /// How many of [`Parts::values`] are its own.
    pub values: u32,
}

#[derive(Debug, Default)]
pub struct Parts {
    pub samples: Vec<Sample>,
    pub damaged_samples: usize,
    /// Packed location ids that are known to decode, innermost first.
    pub stacks: IndexSet<Box<[u8]>, RandomState>,
    pub labels: IndexSet<Box<[Label]>, RandomState>,
    pub values: Vec<u64>,
    /// All fields but the samples, as they came. It ends with whatever is not a field.
    pub tables: Vec<u8>,
    /// That of the whole profile.
    pub length: usize,
    /// Both are reused for each sample.
    own_ids: Vec<u8>,
    own_labels: Vec<Label>,
}

impl Parts {
    /// Pieces of the input are taken apart on several threads.
    pub fn read(input: &mut Input) -> Result<Parts> {
        let mut all = Parts::default();
        let mut room = Room::default();
        let threads = input.threads();
        let mut pieces = Pieces { input, carry: Vec::new(), length: 0, is_over: false };
        in_turns::<(Vec<u8>, Parts)>(
            threads,
            &mut |(piece, _)| pieces.next(piece),
            &|(piece, parts)| parts.add(piece),
            &mut |(_, parts)| {
                room.grow(parts.bytes())?;
                all.append(parts);
                Limit::IDS.check(all.samples.len())?;
                TABLES.check(all.tables.len())
            },
        )?;
        Ok(Parts { length: pieces.length, ..all })
    }

    /// About how much memory they take.
    fn bytes(&self) -> usize {
        let stacks = self.stacks.iter().map(|ids| ids.len());
        let lists = stacks.chain(self.labels.iter().map(|labels| size_of_val(&**labels)));
        let lists: usize = lists.map(|bytes| bytes + LIST_OVERHEAD).sum();
        lists + size_of_val(&self.samples[..]) + size_of_val(&self.values[..]) + self.tables.len()
    }

    /// Moves all of `later` to the end of these.
    fn append(&mut self, later: &mut Parts) {
        let stacks = Vec::from_iter(later.stacks.drain(..).map(|it| self.stacks.insert_full(it).0 as u32));
        let labels = Vec::from_iter(later.labels.drain(..).map(|it| self.labels.insert_full(it).0 as u32));
        self.samples.extend(later.samples.drain(..).map(|sample| Sample {
            stack: stacks[sample.stack as usize],
            labels: labels[sample.labels as usize],
            ..sample
        }));
        self.values.append(&mut later.values);
        self.tables.append(&mut later.tables);
        self.damaged_samples += std::mem::take(&mut later.damaged_samples);
    }

    fn add(&mut self, mut piece: &[u8]) {
        while !piece.is_empty() {
            let start = piece;
            match wire::field(&mut piece) {
                Ok((field::SAMPLE, Value::Bytes(message))) => {
                    let values = self.values.len();
                    if self.add_sample(message).is_err() {
                        self.values.truncate(values);
                        self.damaged_samples += 1;
                    }
                }
                Ok(_) => self.tables.extend_from_slice(&start[..start.len() - piece.len()]),
                Err(_) => {
                    self.tables.extend_from_slice(start);
                    break;
                }
            }
        }
    }

    fn add_sample(&mut self, message: &[u8]) -> Result<(), WireError> {
        let first_value = self.values.len();
        self.own_ids.clear();
        self.own_labels.clear();
        for field in fields(message) {
            match field? {
                (LOCATION_ID, Value::Bytes(ids)) if ids.last().is_none_or(u8::is_ascii) => {
                    self.own_ids.extend_from_slice(ids)
                }
                (LOCATION_ID, Value::Number(id)) => encode_varint(id, &mut self.own_ids),
                (LOCATION_ID, _) => return Err(WireError::Malformed),
                (VALUE, values) => wire::extend(&mut self.values, values)?,
                (LABEL, Value::Bytes(label)) => self.own_labels.push(numbers(label)?),
                _ => {}
            }
        }
        let stack = match self.stacks.get_index_of(&self.own_ids[..]) {
            Some(known) => known,
            None => {
                wire::packed(&self.own_ids).try_for_each(|id| id.map(drop))?;
                self.stacks.insert_full(self.own_ids[..].into()).0
            }
        };
        let labels = self.labels.get_index_of(&self.own_labels[..]);
        let labels = labels.unwrap_or_else(|| self.labels.insert_full(self.own_labels[..].into()).0);
        self.samples.push(Sample {
            stack: stack as u32,
            labels: labels as u32,
            values: (self.values.len() - first_value) as u32,
        });
        Ok(())
    }
}

/// Cuts the input between fields. The last piece ends at the first thing that is no field.
struct Pieces<'a> {
    input: &'a mut Input,
    /// The start of a field that the last piece had no room for.
    carry: Vec<u8>,
    length: usize,
    is_over: bool,
}

impl Pieces<'_> {
    /// Returns false after the last.
    fn next(&mut self, piece: &mut Vec<u8>) -> Result<bool> {
        if self.is_over {
            return Ok(false);
        }
        TABLES.check(self.carry.len())?;
        self.input.check_expansion(self.length)?;
        // A long field doubles the piece until it fits.
        let carried = self.carry.len();
        let wanted = carried.max(PIECE);
        ensure_room(2 * wanted)?;
        piece.resize(carried + wanted, 0);
        piece[..carried].copy_from_slice(&self.carry);
        let read = self.input.fill(&mut piece[carried..])?;
        piece.truncate(carried + read);
        self.length += read;
        let (whole, fault) = wire::whole_fields(piece);
        self.is_over = read < wanted || fault == Some(WireError::Malformed);
        if !self.is_over {
            self.carry.clear();
            self.carry.extend(piece.drain(whole..));
        }
        Ok(true)
    }
}
