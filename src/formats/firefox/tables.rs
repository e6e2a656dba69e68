//! The JSON of a processed profile. Its tables are columns that refer to each other by row:
//!
//! ```text
//! samples.stack → stackTable.frame → frameTable.func → funcTable.name → stringArray
//! ```
//!
//! Versions differ in where tables stand and which columns they have, so one set of structs serves them all.

use std::fmt;

use serde::de::{Error as _, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use crate::formats::shared::json::{Loose, Number, Text};
use crate::model::Limit;

/// Even an empty thread takes about a kilobyte.
const THREADS: &Limit = &Limit::count("it has more than", 100_000, "threads");

#[derive(Debug, Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub struct File<'a> {
    pub meta: Meta<'a>,
    #[serde(default)]
    pub libs: Vec<Lib<'a>>,
    /// Holds the strings from version 56, and all tables but the samples from version 60.
    #[serde(default)]
    pub shared: Tables<'a>,
    #[serde(deserialize_with = "threads")]
    pub threads: Vec<Tables<'a>>,
}

fn threads<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Tables<'de>>, D::Error> {
    deserializer.deserialize_seq(Threads)
}

struct Threads;

impl<'de> Visitor<'de> for Threads {
    type Value = Vec<Tables<'de>>;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("a list of threads")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Self::Value, A::Error> {
        let mut threads = Vec::new();
        while let Some(thread) = list.next_element()? {
            threads.push(thread);
            THREADS.check(threads.len()).map_err(A::Error::custom)?;
        }
        Ok(threads)
    }
}

/// What can still be read of a file whose tables cannot.
#[derive(Debug, Deserialize)]
pub struct Header<'a> {
    #[serde(borrow)]
    pub meta: Meta<'a>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub struct Meta<'a> {
    /// Raw Gecko profiles have none, nor do the first processed ones.
    pub preprocessed_profile_version: Option<u32>,
    pub product: Text<'a>,
    pub oscpu: Text<'a>,
    #[serde(rename = "CPUName")]
    pub cpu_name: Text<'a>,
    pub imported_from: Text<'a>,
    /// In milliseconds.
    pub interval: Loose<'a>,
    pub symbolicated: Option<bool>,
    pub sample_units: Option<SampleUnits<'a>>,
    pub marker_schema: Option<&'a RawValue>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct SampleUnits<'a> {
    pub time: Text<'a>,
    #[serde(rename = "threadCPUDelta")]
    pub cpu: Text<'a>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub struct Lib<'a> {
    pub name: Text<'a>,
    pub path: Option<Text<'a>>,
    pub breakpad_id: Text<'a>,
    /// On Linux, its build id.
    pub code_id: Option<Text<'a>>,
}

/// A thread, or the part that threads share.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub struct Tables<'a> {
    pub name: Text<'a>,
    pub process_name: Text<'a>,
    pub pid: Loose<'a>,
    pub tid: Loose<'a>,
    pub samples: Option<SampleTable>,
    pub js_allocations: Option<SampleTable>,
    pub native_allocations: Option<SampleTable>,
    /// Read apart from the rest, which damage in it then does not stop.
    pub markers: Option<&'a RawValue>,
    pub stack_table: Option<StackTable>,
    pub frame_table: FrameTable,
    pub func_table: FuncTable,
    pub resource_table: ResourceTable,
    pub sources: SourceTable,
    pub string_array: Option<Vec<Text<'a>>>,
    /// Before version 41.
    pub libs: Option<Vec<Lib<'a>>>,
}

/// Times are in milliseconds.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SampleTable {
    pub stack: Column,
    pub time: Option<Vec<Number>>,
    pub time_deltas: Option<Vec<Number>>,
    /// Each sample weighs 1 if there is none.
    pub weight: Option<Vec<Number>>,
    pub weight_type: Option<WeightType>,
    #[serde(rename = "threadCPUDelta")]
    pub cpu: Option<Vec<Option<Number>>>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum WeightType {
    Samples,
    TracingMs,
    Bytes,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct StackTable {
    pub frame: Column,
    /// The parent's row.
    pub prefix: Option<Column>,
    /// From version 66, how far back the parent is; 0 at a root.
    pub prefix_offset: Option<Column>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct FrameTable {
    pub func: Column,
    pub line: Column,
    pub inline_depth: Column,
    /// From the start of its library.
    pub address: Column,
    /// From version 70; before it, the function's resource has the library.
    pub lib: Column,
    /// From version 71.
    pub flags: Column,
}

impl FrameTable {
    pub const IS_INLINED: usize = 1;
    pub const HAS_LINE: usize = 1 << 4;
    pub const HAS_LIB: usize = 1 << 7;
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct FuncTable {
    pub name: Column,
    pub resource: Column,
    pub line_number: Column,
    pub file_name: Column,
    /// From version 58, in place of `file_name`.
    pub source: Column,
    /// From version 73.
    pub flags: Column,
}

impl FuncTable {
    pub const HAS_RESOURCE: usize = 1 << 2;
    pub const HAS_SOURCE: usize = 1 << 3;
    pub const HAS_LINE: usize = 1 << 4;
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct ResourceTable {
    pub name: Column,
    pub lib: Column,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct SourceTable {
    pub filename: Column,
}

/// Row numbers or other small numbers. `null` and -1 both mean that there is none.
#[derive(Debug, Default, Deserialize)]
pub struct Column(Vec<Cell>);

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(from = "Option<f64>")]
struct Cell(Option<u32>);

impl From<Option<f64>> for Cell {
    fn from(value: Option<f64>) -> Self {
        Cell(value.filter(|&value| value >= 0.0).map(|value| value as u32))
    }
}

impl Column {
    pub fn rows(&self) -> usize {
        self.0.len()
    }

    pub fn get(&self, row: usize) -> Option<usize> {
        self.0.get(row)?.0.map(|value| value as usize)
    }

    /// The value, unless the table has `flags` and the row lacks this one.
    pub fn get_if(&self, row: usize, flags: &Column, flag: usize) -> Option<usize> {
        self.get(row).filter(|_| flags.get(row).is_none_or(|flags| flags & flag != 0))
    }
}
