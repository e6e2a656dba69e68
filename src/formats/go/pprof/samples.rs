//! From decoded samples to costs.

use foldhash::HashMap;
use itertools::{Itertools, izip};

use super::locations::Locations;
use super::shares::{BASE_LABEL, Magnitudes};
use super::stream::{Label, Parts, Sample};
use super::tables::Tables;
use super::wire;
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

/// Adds the samples of a profile. While this thread builds their stacks, another puts their values into columns.
pub fn add(
    parts: &Parts,
    tables: &Tables,
    columns: &[Column],
    input: &Input,
    options: &Options,
    builder: &mut Builder,
) -> Result<()> {
    let whole = || parts.samples.iter().filter(|sample| sample.values as usize == columns.len());
    let mut uses = vec![0; parts.stacks.len()];
    let mut label_sets = vec![None; parts.labels.len()];
    for sample in whole() {
        uses[sample.stack as usize] += 1;
        if let set @ None = &mut label_sets[sample.labels as usize] {
            *set = Some(label_set(&parts.labels[sample.labels as usize], tables, builder)?);
        }
    }
    let label_set = |sample: &Sample| label_sets[sample.labels as usize].unwrap_or_default();

    let mut locations = Locations::new(tables, parts.length, options.keeps_addresses, builder);
    let mut values = Ok(Vec::new());
    let stacks = rayon::in_place_scope(|scope| {
        scope.spawn(|_| values = by_column(parts, columns, |sample| label_set(sample).1));
        stacks(parts, &uses, &mut locations, input, builder)
    })?;
    let rows = builder.separate_samples(whole().map(|it| (stacks[it.stack as usize], label_set(it).0)));
    for (&(metric, _), (values, magnitudes)) in columns.iter().zip(values?) {
        builder.add_all(&rows, metric, values);
        builder.metric_mut(metric).share_of = magnitudes.share_of();
    }
    for _ in rows.count()..parts.samples.len() + parts.damaged_samples {
        builder.warn(None, Skipped("a sample that is damaged or lacks a value for each sample type".into()));
    }
    symbolize(locations.unnamed, stacks.into_iter().zip(uses), input, options, builder)
}

/// For each of [`Parts::stacks`], its stack in the profile. One that has no `uses` gets the root.
fn stacks(
    parts: &Parts,
    uses: &[u32],
    locations: &mut Locations,
    input: &Input,
    builder: &mut Builder,
) -> Result<Vec<StackId>> {
    let mut stacks = Vec::with_capacity(uses.len());
    let mut ids = Vec::new();
    let mut ends = Vec::new();
    for batch in &parts.stacks.iter().zip(uses).chunks(STACKS_AT_ONCE) {
        input.progress().check()?;
        ids.clear();
        ends.push(0);
        for (packed, &uses) in batch {
            ids.extend(wire::packed(if uses > 0 { packed } else { &[] }).flatten());
            ends.push(ids.len());
        }
        locations.prefetch(&ids);
        for (start, end) in ends.drain(..).tuple_windows() {
            stacks.push(locations.stack(&ids[start..end], builder)?);
        }
    }
    Ok(stacks)
}

/// The values of the samples that have one for each column.
fn by_column(
    parts: &Parts,
    columns: &[Column],
    is_base: impl Fn(&Sample) -> bool,
) -> Result<Vec<(Vec<i64>, Magnitudes)>> {
    let mut filled = vec![(Vec::new(), Magnitudes::default()); columns.len()];
    let mut values = &parts.values[..];
    for sample in &parts.samples {
        let own = values.split_off(..sample.values as usize).filter(|own| own.len() == columns.len());
        for (&(_, factor), &value, (column, magnitudes)) in izip!(columns, own.unwrap_or(&[]), &mut filled) {
            let value = (value as i64).checked_mul(factor).ok_or_else(|| Error::overflow(None, "a value"))?;
            column.push(value);
            magnitudes.add(value, is_base(sample));
        }
    }
    Ok(filled)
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
