//! The JSON of a processed profile. Its tables are columns that refer to each other by row:
//!
//! ```text
//! samples.stack → stackTable.frame → frameTable.func → funcTable.name → stringArray
//! ```
//!
//! Versions differ in where tables stand and which columns they have, so one set of structs serves them all.

use serde::Deserialize;
use serde_json::value::RawValue;

use super::columns::Column;
use crate::formats::shared::json::{self, Document, Loose, Number, Numbers, OwnedText, Text, Texts};
use crate::model::{Limit, Result};

/// Even an empty thread takes about a kilobyte.
const THREADS: &Limit = &Limit::count("it has more than", 100_000, "threads");

#[derive(Debug, Default)]
pub struct File {
    pub meta: Meta,
    pub libs: Vec<Lib>,
    /// Holds the strings from version 56, and all tables but the samples from version 60.
    pub shared: Tables,
    pub threads: Vec<Tables>,
    /// Whether `meta` has been read, which tells the version of a file whose tables cannot be.
    pub has_meta: bool,
}

impl File {
    pub fn read(&mut self, document: &mut Document) -> Result<()> {
        let mut threads = 0;
        let mut thread = |document: &mut Document| {
            threads += 1;
            THREADS.check(threads).and_then(|()| Tables::read(document))
        };
        document.fields(&["meta", "threads"], |document, key| {
            match key {
                "meta" => {
                    self.meta = document.value()?;
                    self.has_meta = true;
                }
                "libs" => self.libs = document.value()?,
                "shared" => self.shared = Tables::read(document)?,
                "threads" => self.threads = document.array(&mut thread)?,
                _ => {}
            }
            Ok(())
        })?;
        document.end()
    }
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Meta {
    /// Raw Gecko profiles have none, nor do the first processed ones.
    pub preprocessed_profile_version: Option<u32>,
    pub product: OwnedText,
    pub oscpu: OwnedText,
    #[serde(rename = "CPUName")]
    pub cpu_name: OwnedText,
    pub imported_from: OwnedText,
    /// In milliseconds.
    #[serde(deserialize_with = "json::owned")]
    pub interval: Loose<'static>,
    pub symbolicated: Option<bool>,
    pub sample_units: Option<SampleUnits>,
    pub marker_schema: Option<Box<RawValue>>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct SampleUnits {
    pub time: OwnedText,
    #[serde(rename = "threadCPUDelta")]
    pub cpu: OwnedText,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Lib {
    pub name: OwnedText,
    pub path: Option<OwnedText>,
    pub breakpad_id: OwnedText,
    /// On Linux, its build id.
    pub code_id: Option<OwnedText>,
}

/// A thread, or the part that threads share.
#[derive(Debug, Default)]
pub struct Tables {
    pub name: Text<'static>,
    pub process_name: Text<'static>,
    pub pid: Loose<'static>,
    pub tid: Loose<'static>,
    pub samples: Option<SampleTable>,
    pub js_allocations: Option<SampleTable>,
    pub native_allocations: Option<SampleTable>,
    /// Read apart from the rest, which damage in it then does not stop.
    pub markers: Option<Box<RawValue>>,
    pub stack_table: Option<StackTable>,
    pub frame_table: FrameTable,
    pub func_table: FuncTable,
    pub resource_table: ResourceTable,
    /// The column `filename` of the table `sources`.
    pub source_names: Column,
    pub string_array: Option<Texts>,
    /// Before version 41.
    pub libs: Option<Vec<Lib>>,
}

impl Tables {
    fn read(document: &mut Document) -> Result<Tables> {
        let mut tables = Tables::default();
        document.fields(&[], |document, key| {
            match key {
                "name" => tables.name = document.text()?,
                "processName" => tables.process_name = document.text()?,
                "pid" => tables.pid = document.any()?,
                "tid" => tables.tid = document.any()?,
                "samples" => tables.samples = document.optional(SampleTable::read)?,
                "jsAllocations" => tables.js_allocations = document.optional(SampleTable::read)?,
                "nativeAllocations" => tables.native_allocations = document.optional(SampleTable::read)?,
                "markers" => tables.markers = document.value()?,
                "stackTable" => tables.stack_table = document.optional(StackTable::read)?,
                "frameTable" => tables.frame_table = FrameTable::read(document)?,
                "funcTable" => tables.func_table = FuncTable::read(document)?,
                "resourceTable" => {
                    let [name, lib] = Column::read_table(document, ["name", "lib"])?;
                    tables.resource_table = ResourceTable { name, lib };
                }
                "sources" => [tables.source_names] = Column::read_table(document, ["filename"])?,
                "stringArray" => tables.string_array = document.optional(Texts::read)?,
                "libs" => tables.libs = document.value()?,
                _ => {}
            }
            Ok(())
        })?;
        Ok(tables)
    }
}

/// Times are in milliseconds.
#[derive(Debug, Default)]
pub struct SampleTable {
    pub stack: Column,
    pub time: Option<Numbers>,
    pub time_deltas: Option<Numbers>,
    /// Each sample weighs 1 if there is none.
    pub weight: Option<Numbers>,
    pub weight_type: Option<WeightType>,
    pub cpu: Option<Numbers>,
}

impl SampleTable {
    fn read(document: &mut Document) -> Result<SampleTable> {
        let mut table = SampleTable::default();
        let null_as_zero = |document: &mut Document| {
            document.numbers_by(|it| Ok(it.number::<Option<_>>()?.unwrap_or(Number::Whole(0))))
        };
        document.fields(&["stack"], |document, key| {
            match key {
                "stack" => table.stack = Column::read(document)?,
                "time" => table.time = document.optional(Document::numbers)?,
                "timeDeltas" => table.time_deltas = document.optional(Document::numbers)?,
                "weight" => table.weight = document.optional(Document::numbers)?,
                "weightType" => table.weight_type = document.value()?,
                "threadCPUDelta" => table.cpu = document.optional(null_as_zero)?,
                _ => {}
            }
            Ok(())
        })?;
        Ok(table)
    }
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum WeightType {
    Samples,
    TracingMs,
    Bytes,
}

#[derive(Debug, Default)]
pub struct StackTable {
    pub frame: Column,
    /// The parent's row.
    pub prefix: Option<Column>,
    /// From version 66, how far back the parent is; 0 at a root.
    pub prefix_offset: Option<Column>,
}

impl StackTable {
    fn read(document: &mut Document) -> Result<StackTable> {
        let mut table = StackTable::default();
        document.fields(&["frame"], |document, key| {
            match key {
                "frame" => table.frame = Column::read(document)?,
                "prefix" => table.prefix = document.optional(Column::read)?,
                "prefixOffset" => table.prefix_offset = document.optional(Column::read)?,
                _ => {}
            }
            Ok(())
        })?;
        Ok(table)
    }
}

#[derive(Debug, Default)]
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

    fn read(document: &mut Document) -> Result<FrameTable> {
        let [func, line, inline_depth, address, lib, flags] =
            Column::read_table(document, ["func", "line", "inlineDepth", "address", "lib", "flags"])?;
        Ok(FrameTable { func, line, inline_depth, address, lib, flags })
    }
}

#[derive(Debug, Default)]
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

    fn read(document: &mut Document) -> Result<FuncTable> {
        let [name, resource, line_number, file_name, source, flags] =
            Column::read_table(document, ["name", "resource", "lineNumber", "fileName", "source", "flags"])?;
        Ok(FuncTable { name, resource, line_number, file_name, source, flags })
    }
}

#[derive(Debug, Default)]
pub struct ResourceTable {
    pub name: Column,
    pub lib: Column,
}
