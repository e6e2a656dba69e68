//! From decoded samples to costs.

use foldhash::HashMap;
use itertools::izip;

use super::batch::{Batch, Ids, Label};
use super::locations::Locations;
use super::shares::{BASE_LABEL, Magnitudes};
use super::tables::{Tables, field};
use super::wire::{self, Value};
use crate::binaries::Search;
use crate::formats::Options;
use crate::input::Input;
use crate::model::WarningKind::{LeftOut, MissingSymbols, NoSamples, Skipped};
use crate::model::{Builder, Error, FrameId, LabelsId, MetricId, Result, StackId};

/// In bytes. A label of six bytes can refer to a string of megabytes.
const MAX_LABEL: usize = 500;
const MAX_LABELS: usize = 100;

/// The metric of a sample type, and what to multiply its values by.
pub type Column = (MetricId, i64);

struct Reader<'a> {
    tables: &'a Tables<'a>,
    locations: Locations<'a>,
    /// A stack comes again for each set of labels.
    stacks: HashMap<&'a [u8], StackId>,
    /// With whether they mark a sample of the baseline.
    labels: HashMap<Vec<Label>, (LabelsId, bool)>,
    columns: &'a [Column],
    /// One for each column.
    magnitudes: Vec<Magnitudes>,
    /// Reused for each packed list.
    ids: Vec<u64>,
    count: u64,
    /// How many samples end in each frame that has no name.
    unnamed: HashMap<FrameId, u64>,
}

impl<'a> Reader<'a> {
    fn add(&mut self, batch: &Batch<'a>, builder: &mut Builder) -> Result<()> {
        for sample in batch.samples() {
            let sample = sample.filter(|sample| sample.values.len() == self.columns.len());
            let stack = sample.map(|sample| self.stack(sample.ids, builder)).transpose()?.flatten();
            let Some((sample, stack)) = sample.zip(stack) else {
                let message = "a sample that is damaged or lacks a value for each sample type";
                builder.warn(None, Skipped(message.into()));
                continue;
            };
            let (labels, is_base) = self.labels(sample.labels, builder);
            let row = builder.sample(stack, labels, None);
            for (&(metric, factor), &value, magnitudes) in
                izip!(self.columns, sample.values, &mut self.magnitudes)
            {
                let value =
                    (value as i64).checked_mul(factor).ok_or_else(|| Error::overflow(None, "a value"))?;
                builder.add(row, metric, value);
                magnitudes.add(value, is_base);
            }
            if builder.ends_unnamed(stack) {
                *self.unnamed.entry(builder.stacks().frame(stack)).or_default() += 1;
            }
            self.count += 1;
        }
        builder.check()
    }

    /// `None` if the ids are damaged.
    fn stack(&mut self, ids: Ids<'a, '_>, builder: &mut Builder) -> Result<Option<StackId>> {
        let packed = match ids {
            Ids::Listed(ids) => return self.locations.stack(ids, builder).map(Some),
            Ids::Packed(packed) => packed,
        };
        self.ids.clear();
        if let Some(&stack) = self.stacks.get(packed) {
            return Ok(Some(stack));
        } else if wire::extend(&mut self.ids, Value::Bytes(packed)).is_err() {
            return Ok(None);
        }
        let stack = self.locations.stack(&self.ids, builder)?;
        self.stacks.insert(packed, stack);
        Ok(Some(stack))
    }

    fn labels(&mut self, labels: &[Label], builder: &mut Builder) -> (LabelsId, bool) {
        if let Some(&known) = self.labels.get(labels) {
            return known;
        }
        let cut = |text: &'a str| &text[..text.floor_char_boundary(MAX_LABEL)];
        let text = |number| cut(self.tables.text(number));
        let is_base = labels.iter().any(|&[key, value, ..]| text(key) == BASE_LABEL && text(value) == "true");
        if labels.len() > MAX_LABELS {
            builder.warn(None, LeftOut(format!("a sample keeps only its first {MAX_LABELS} labels").into()));
        }
        let mut pairs = Vec::new();
        for &[key, value, number, unit] in
            labels.iter().take(MAX_LABELS).filter(|it| text(it[0]) != BASE_LABEL)
        {
            if value != 0 {
                pairs.push((text(key), text(value).to_owned()));
            } else if number != 0 || unit != 0 {
                // pprof cannot tell a bare 0 from an empty string, and drops both.
                builder.set_label_unit(text(key), text(unit));
                pairs.push((text(key), number.cast_signed().to_string()));
            }
        }
        let set = builder.labels(pairs.iter().map(|(key, value)| (*key, &**value)));
        self.labels.insert(labels.to_vec(), (set, is_base));
        (set, is_base)
    }
}

/// Adds the samples of the profile in `bytes`. While one batch is added, another thread decodes the next.
pub fn read<'a>(
    bytes: &'a [u8],
    tables: &'a Tables<'a>,
    columns: &'a [Column],
    input: &Input,
    options: &Options,
    builder: &mut Builder,
) -> Result<()> {
    let mut reader = Reader {
        tables,
        columns,
        magnitudes: vec![Magnitudes::default(); columns.len()],
        locations: Locations::new(tables, bytes.len(), options.keeps_addresses, builder),
        stacks: HashMap::default(),
        labels: HashMap::default(),
        ids: Vec::new(),
        count: 0,
        unnamed: HashMap::default(),
    };
    let mut messages = wire::messages(bytes, field::SAMPLE);
    let (mut batch, mut next) = (Batch::default(), Batch::default());
    batch.fill(&mut messages);
    while batch.is_full() {
        input.progress().check()?;
        rayon::in_place_scope(|scope| {
            scope.spawn(|_| next.fill(&mut messages));
            reader.add(&batch, builder)
        })?;
        std::mem::swap(&mut batch, &mut next);
    }
    reader.add(&batch, builder)?;
    for (&(metric, _), magnitudes) in columns.iter().zip(reader.magnitudes) {
        builder.metric_mut(metric).share_of = magnitudes.share_of();
    }
    if !reader.locations.unnamed.is_empty() {
        let search = Search::new(&options.binaries, input.path(), input.progress())?;
        let named = reader.locations.unnamed.symbolize(&search, builder)?;
        reader.unnamed.retain(|frame, _| !named.contains_key(frame));
    }
    if reader.count == 0 {
        let message = "it holds no samples: the program was idle, or that kind of profiling was off";
        builder.warn(None, NoSamples(message.into()));
    } else if reader.unnamed.values().sum::<u64>() > reader.count / 2 {
        let message = "most samples have addresses and no names, because the profile was not symbolised. Give the \
             program and its libraries with --binary PATH";
        builder.warn(None, MissingSymbols(message.into()));
    }
    Ok(())
}
