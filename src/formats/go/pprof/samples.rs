//! From decoded samples to costs.

use foldhash::HashMap;
use itertools::{Itertools, izip};

use super::locations::Locations;
use super::shares::{BASE_LABEL, Magnitudes};
use super::stream::{Label, Parts, Sample};
use super::tables::Tables;
use super::wire::{self, Value};
use crate::binaries::{Search, Unnamed};
use crate::formats::Options;
use crate::input::Input;
use crate::model::WarningKind::{LeftOut, MissingSymbols, NoSamples, Skipped};
use crate::model::{Builder, Error, FrameId, LabelsId, MetricId, Result, StackId};

/// In bytes. A label of six bytes can refer to a string of megabytes.
const MAX_LABEL: usize = 500;
const MAX_LABELS: usize = 100;
/// What so many stacks refer to fits in a core's own cache.
const STACKS_AT_ONCE: usize = 32;

/// The metric of a sample type, and what to multiply its values by.
pub type Column = (MetricId, i64);

/// Adds the samples of a profile.
pub fn add(
    parts: &Parts,
    tables: &Tables,
    columns: &[Column],
    input: &Input,
    options: &Options,
    builder: &mut Builder,
) -> Result<()> {
    let mut locations = Locations::new(tables, parts.length, options.keeps_addresses, builder);
    let is_whole = |sample: &Sample| sample.values as usize == columns.len();
    let mut uses = vec![0; parts.stacks.len()];
    parts.samples.iter().filter(|it| is_whole(it)).for_each(|sample| uses[sample.stack as usize] += 1);
    let mut stacks = Vec::new();
    for batch in &parts.stacks.iter().zip(&uses).chunks(STACKS_AT_ONCE) {
        input.progress().check()?;
        let lists = batch.map(|(packed, &uses)| (uses > 0).then(|| unpacked(packed)).flatten()).collect_vec();
        locations.prefetch(lists.iter().flatten().flatten().copied());
        for ids in lists {
            stacks.push(ids.map(|ids| locations.stack(&ids, builder)).transpose()?);
        }
    }

    let mut label_sets = vec![None; parts.labels.len()];
    let mut magnitudes = vec![Magnitudes::default(); columns.len()];
    let mut skipped = parts.damaged_samples;
    let mut values = &parts.values[..];
    for sample in &parts.samples {
        let values = values.split_off(..sample.values as usize).unwrap_or_default();
        let Some(stack) = stacks[sample.stack as usize].filter(|_| is_whole(sample)) else {
            skipped += 1;
            continue;
        };
        let (labels, is_base) = match &mut label_sets[sample.labels as usize] {
            Some(known) => *known,
            new => *new.insert(label_set(&parts.labels[sample.labels as usize], tables, builder)?),
        };
        let row = builder.separate_sample(stack, labels);
        for (&(metric, factor), &value, magnitudes) in izip!(columns, values, &mut magnitudes) {
            let value = (value as i64).checked_mul(factor).ok_or_else(|| Error::overflow(None, "a value"))?;
            builder.add(row, metric, value);
            magnitudes.add(value, is_base);
        }
    }
    for _ in 0..skipped {
        builder.warn(None, Skipped("a sample that is damaged or lacks a value for each sample type".into()));
    }
    for (&(metric, _), magnitudes) in columns.iter().zip(magnitudes) {
        builder.metric_mut(metric).share_of = magnitudes.share_of();
    }
    let stacks = stacks.into_iter().zip(uses).filter_map(|(stack, uses)| Some((stack?, uses)));
    symbolize(locations.unnamed, stacks, input, options, builder)
}

/// `None` if the ids are damaged.
fn unpacked(packed: &[u8]) -> Option<Vec<u64>> {
    let mut ids = Vec::with_capacity(packed.len() / 2);
    wire::extend(&mut ids, Value::Bytes(packed)).ok().map(|()| ids)
}

/// Names the addresses that binaries can, and warns if most samples still end in one. Each stack comes with its number
/// of samples.
fn symbolize(
    unnamed: Unnamed,
    stacks: impl Iterator<Item = (StackId, u32)>,
    input: &Input,
    options: &Options,
    builder: &mut Builder,
) -> Result<()> {
    let mut count = 0;
    let mut unnamed_ends = HashMap::<FrameId, u32>::default();
    for (stack, samples) in stacks {
        count += samples;
        if builder.ends_unnamed(stack) {
            *unnamed_ends.entry(builder.stacks().frame(stack)).or_default() += samples;
        }
    }
    if !unnamed.is_empty() {
        let search = Search::new(&options.binaries, input.path(), input.progress())?;
        let named = unnamed.symbolize(&search, builder)?;
        unnamed_ends.retain(|frame, _| !named.contains_key(frame));
    }
    if count == 0 {
        let message = "it holds no samples: the program was idle, or that kind of profiling was off";
        builder.warn(None, NoSamples(message.into()));
    } else if unnamed_ends.values().sum::<u32>() > count / 2 {
        let message = "most samples have addresses and no names, because the profile was not symbolised. Give the \
             program and its libraries with --binary PATH";
        builder.warn(None, MissingSymbols(message.into()));
    }
    Ok(())
}

/// With whether the labels mark a sample of the baseline.
fn label_set(labels: &[Label], tables: &Tables, builder: &mut Builder) -> Result<(LabelsId, bool)> {
    let text = |number| {
        let text = tables.text(number);
        &text[..text.floor_char_boundary(MAX_LABEL)]
    };
    let is_base = labels.iter().any(|&[key, value, ..]| text(key) == BASE_LABEL && text(value) == "true");
    if labels.len() > MAX_LABELS {
        builder.warn(None, LeftOut(format!("a sample keeps only its first {MAX_LABELS} labels").into()));
    }
    let mut pairs = Vec::new();
    for &[key, value, number, unit] in labels.iter().take(MAX_LABELS).filter(|it| text(it[0]) != BASE_LABEL) {
        if value != 0 {
            pairs.push((text(key), text(value).to_owned()));
        } else if number != 0 || unit != 0 {
            // pprof cannot tell a bare 0 from an empty string, and drops both.
            builder.set_label_unit(text(key), text(unit));
            pairs.push((text(key), number.cast_signed().to_string()));
        }
    }
    let set = builder.labels(pairs.iter().map(|(key, value)| (*key, &**value)));
    builder.check().map(|()| (set, is_base))
}
