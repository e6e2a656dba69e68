//! The `Profile` message of profile.proto. Its fields come in any order, so all are indexed before any is resolved.

use std::borrow::Cow;

use foldhash::HashMap;

use super::wire::{self, Value, WireError, fields, numbers};
use crate::formats::shared::by_id::ById;
use crate::text::escape::decode;

/// The numbers of the fields of `Profile`.
pub mod field {
    pub const SAMPLE_TYPE: u64 = 1;
    pub const SAMPLE: u64 = 2;
    pub const MAPPING: u64 = 3;
    pub const LOCATION: u64 = 4;
    pub const FUNCTION: u64 = 5;
    pub const STRING: u64 = 6;
    pub const DROP_FRAMES: u64 = 7;
    pub const KEEP_FRAMES: u64 = 8;
    pub const TIME: u64 = 9;
    pub const DURATION: u64 = 10;
    pub const PERIOD_TYPE: u64 = 11;
    pub const PERIOD: u64 = 12;
    pub const COMMENT: u64 = 13;
    pub const DEFAULT_SAMPLE_TYPE: u64 = 14;
    pub const DOC_URL: u64 = 15;
}

/// What is measured and in which unit, as string numbers.
#[derive(Clone, Copy, Debug, Default)]
pub struct ValueType {
    pub name: u64,
    pub unit: u64,
}

/// Both are string numbers.
#[derive(Clone, Copy, Debug)]
pub struct Function {
    pub name: u64,
    pub file: u64,
}

/// A part of a module's file, and where the process had it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Mapping {
    pub start: u64,
    pub limit: u64,
    pub offset: u64,
    /// Both are string numbers.
    pub file: u64,
    pub build_id: u64,
}

/// Everything but the samples.
#[derive(Debug, Default)]
pub struct Tables<'a> {
    pub sample_types: Vec<ValueType>,
    pub period_type: ValueType,
    pub mappings: HashMap<u64, Mapping>,
    /// The file of the first mapping, which is the program.
    pub program: Option<u64>,
    /// Messages by id. Only those that a sample uses are decoded.
    pub locations: ById<&'a [u8]>,
    pub functions: ById<Function>,
    pub strings: Vec<Cow<'a, str>>,
    pub comments: Vec<u64>,
    pub location_count: usize,
    /// The fields that are one number each.
    numbers: [u64; field::DOC_URL as usize + 1],
    has_second_time: bool,
    has_repeated_location: bool,
}

impl<'a> Tables<'a> {
    /// Reads the fields of `bytes`, up to the first error.
    pub fn read(bytes: &'a [u8]) -> (Self, Result<(), WireError>) {
        let mut tables = Tables::default();
        let outcome =
            fields(bytes).try_for_each(|field| tables.add(field?).map_err(|_| WireError::Malformed));
        (tables, outcome)
    }

    fn add(&mut self, field: (u64, Value<'a>)) -> Result<(), WireError> {
        let value_type = |message| numbers(message).map(|[name, unit]| ValueType { name, unit });
        match field {
            (field::SAMPLE, Value::Bytes(_)) => {}
            (field::SAMPLE_TYPE, Value::Bytes(message)) => self.sample_types.push(value_type(message)?),
            (field::PERIOD_TYPE, Value::Bytes(message)) => self.period_type = value_type(message)?,
            (field::MAPPING, Value::Bytes(message)) => {
                let [id, start, limit, offset, file, build_id] = numbers(message)?;
                self.mappings.insert(id, Mapping { start, limit, offset, file, build_id });
                self.program.get_or_insert(file);
            }
            (field::LOCATION, Value::Bytes(message)) => {
                let [id] = numbers(message)?;
                self.location_count += 1;
                self.has_repeated_location |= self.locations.insert(id, message).is_some();
            }
            (field::FUNCTION, Value::Bytes(message)) => {
                let [id, name, system_name, file] = numbers(message)?;
                self.functions
                    .insert(id, Function { name: if name == 0 { system_name } else { name }, file });
            }
            (field::STRING, Value::Bytes(text)) => self.strings.push(decode(text)),
            (field::COMMENT, value) => wire::extend(&mut self.comments, value)?,
            (number, _) if number > field::DOC_URL => {}
            (field::SAMPLE_TYPE..=field::STRING | field::PERIOD_TYPE, _) => return Err(WireError::Malformed),
            (field::TIME, Value::Number(_)) if self.number(field::TIME) != 0 => self.has_second_time = true,
            (number, Value::Number(value)) => self.numbers[number as usize] = value,
            _ => return Err(WireError::Malformed),
        }
        Ok(())
    }

    /// Whether these are the fields of several profiles, which protobuf reads as one. pprof tells by a second time.
    /// Profiles with no time show by their ids, and by the empty string that starts each table of strings.
    pub fn is_concatenated(&self) -> bool {
        self.has_second_time
            || self.has_repeated_location && self.strings.iter().skip(1).any(|text| text.is_empty())
    }

    /// `None` if the table has no such string.
    pub fn string(&self, number: u64) -> Option<&str> {
        self.strings.get(usize::try_from(number).ok()?).map(|text| &**text)
    }

    /// [`Tables::string`], for strings that no cost depends on: a missing one reads as empty.
    pub fn text(&self, number: u64) -> &str {
        self.string(number).unwrap_or("")
    }

    /// The value of one of the [`field`]s that are a number.
    pub fn number(&self, field: u64) -> u64 {
        self.numbers[field as usize]
    }
}
