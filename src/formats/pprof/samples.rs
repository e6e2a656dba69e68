//! The `Sample` messages: a stack, a value for each sample type, and labels.

use foldhash::HashMap;

use super::locations::Locations;
use super::tables::{Tables, field};
use super::wire::{self, Fault, Value, fields, numbers};
use crate::input::Progress;
use crate::model::{Builder, MetricId, Problem, Result, StackId, ThreadId};

const LOCATION_ID: u64 = 1;
const VALUE: u64 = 2;
const LABEL: u64 = 3;
/// In bytes. A label of six bytes can refer to a string of megabytes.
const MAX_THREAD_NAME: usize = 500;

/// The metric of a sample type, and what to multiply its values by.
pub type Column = (MetricId, i64);

/// A key, a string, a number and the number's unit. All but the number are string numbers.
type Label = [u64; 4];

/// A decoded sample. One is reused for all.
#[derive(Debug, Default)]
struct Sample<'a> {
    /// Location ids that came as one packed field, as nearly all do. They are decoded only if they are new.
    packed_ids: Option<&'a [u8]>,
    ids: Vec<u64>,
    values: Vec<u64>,
    labels: Vec<Label>,
}

impl<'a> Sample<'a> {
    fn read(&mut self, message: &'a [u8], tables: &Tables) -> Result<(), Fault> {
        self.packed_ids = None;
        self.ids.clear();
        self.values.clear();
        self.labels.clear();
        for field in fields(message) {
            match field? {
                (LOCATION_ID, Value::Bytes(ids)) if self.packed_ids.is_none() && self.ids.is_empty() => {
                    self.packed_ids = Some(ids);
                }
                (LOCATION_ID, ids) => {
                    self.unpack()?;
                    wire::extend(&mut self.ids, ids)?;
                }
                (VALUE, values) => wire::extend(&mut self.values, values)?,
                (LABEL, Value::Bytes(label)) => {
                    let label @ [key, text, _, _] = numbers(label)?;
                    // The size of a heap sample's objects would make a thread of every size class.
                    if text != 0 || tables.text(key) != "bytes" {
                        self.labels.push(label);
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn unpack(&mut self) -> Result<(), Fault> {
        self.packed_ids.take().map_or(Ok(()), |ids| wire::extend(&mut self.ids, Value::Bytes(ids)))
    }
}

struct Reader<'a> {
    tables: &'a Tables<'a>,
    locations: Locations<'a>,
    /// A stack comes again for each set of labels.
    stacks: HashMap<&'a [u8], StackId>,
    threads: HashMap<Vec<Label>, ThreadId>,
}

impl<'a> Reader<'a> {
    /// `None` if the ids are damaged.
    fn stack(&mut self, sample: &mut Sample<'a>, builder: &mut Builder) -> Result<Option<StackId>> {
        let packed = sample.packed_ids;
        if let Some(&stack) = packed.and_then(|ids| self.stacks.get(ids)) {
            return Ok(Some(stack));
        } else if sample.unpack().is_err() {
            return Ok(None);
        }
        let stack = self.locations.stack(&sample.ids, builder)?;
        self.stacks.extend(packed.map(|ids| (ids, stack)));
        Ok(Some(stack))
    }

    fn thread(&mut self, labels: &[Label], builder: &mut Builder) -> ThreadId {
        self.threads.get(labels).copied().unwrap_or_else(|| {
            let thread = builder.thread(&thread_name(labels, self.tables));
            self.threads.insert(labels.to_vec(), thread);
            thread
        })
    }
}

/// Labels as `key=value`, in the order of their keys.
fn thread_name(labels: &[Label], tables: &Tables) -> String {
    let text = |number| cut(tables.text(number));
    let mut labels = labels.to_vec();
    labels.sort_by_key(|&[key, ..]| text(key));
    let mut name = String::new();
    for [key, value, number, unit] in labels {
        name += &match value {
            0 => format!("{}={}{} ", text(key), number as i64, text(unit)),
            _ => format!("{}={} ", text(key), text(value)),
        };
        if name.len() > MAX_THREAD_NAME {
            return format!("{}…", cut(&name));
        }
    }
    name.trim_end().to_owned()
}

fn cut(text: &str) -> &str {
    &text[..text.floor_char_boundary(MAX_THREAD_NAME)]
}

/// Adds the samples of the profile in `bytes`.
pub fn read<'a>(
    bytes: &'a [u8],
    tables: &'a Tables<'a>,
    columns: &[Column],
    progress: &Progress,
    builder: &mut Builder,
) -> Result<()> {
    let locations = Locations::new(tables, bytes.len(), builder);
    let mut reader = Reader { tables, locations, stacks: HashMap::default(), threads: HashMap::default() };
    let (mut sample, mut count, mut unnamed) = (Sample::default(), 0u64, 0);
    for field in fields(bytes) {
        let Ok((field::SAMPLE, Value::Bytes(message))) = field else { continue };
        progress.check()?;
        let is_whole = sample.read(message, tables).is_ok() && sample.values.len() == columns.len();
        let Some(stack) = is_whole.then(|| reader.stack(&mut sample, builder)).transpose()?.flatten() else {
            builder.warn(None, "skipped a sample that is damaged or lacks a value for each sample type");
            continue;
        };
        let thread = reader.thread(&sample.labels, builder);
        let row = builder.sample(stack, thread, None);
        for (&(metric, factor), &value) in columns.iter().zip(&sample.values) {
            let value = (value as i64).checked_mul(factor);
            let value = value.ok_or_else(|| Problem::overflow(None, "a value"))?;
            builder.add(row, metric, value);
        }
        unnamed += u64::from(builder.ends_unnamed(stack));
        count += 1;
    }
    if count == 0 {
        builder.warn(None, "it holds no samples: the program was idle, or that kind of profiling was off");
    } else if unnamed > count / 2 {
        builder.warn(
            None,
            "most samples have addresses and no names, because the profile was not symbolised. Add the names \
             with `pprof -proto -output named.pb.gz BINARY FILE`",
        );
    }
    Ok(())
}
