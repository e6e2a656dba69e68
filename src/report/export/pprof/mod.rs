//! pprof's gzipped protocol buffer, with one sample type for each side of the query.

mod messages;

use std::collections::BTreeMap;
use std::io::{self, BufWriter, Write};

use flate2::Compression;
use flate2::write::GzEncoder;
use foldhash::HashMap;
use itertools::Itertools;
use messages::{Function, Label, Line, Location, Mapping, Profile, Sample, ValueType};
use prost::Message;

use super::stacks::warn_of_losses;
use super::{Document, ExportWarning, Job};
use crate::analysis::StackCosts;
use crate::model::{FrameInfo, Labels, LabelsId, Shape, StackId, Strings};
use crate::work::Cancelled;

/// A longer run of inlined frames is split, so that the locations stay in proportion to the stacks.
const MAX_INLINED: usize = 32;

pub struct Pprof {
    stacks: StackCosts,
    listed: Vec<StackId>,
    /// The cost of each stack with each set of labels, if the samples have any.
    labelled: Option<BTreeMap<(StackId, LabelsId), i64>>,
    sets: HashMap<LabelsId, Vec<Label>>,
    /// All but the samples.
    tables: Profile,
    /// For each node in use, the location that ends there and the node that calls it.
    steps: Vec<(u64, StackId)>,
}

pub fn prepare(job: &mut Job) -> Result<Pprof, Cancelled> {
    let stacks = StackCosts::with_lines(job.profile, job.query, job.zoom, job.progress)?;
    warn_of_losses(job, &stacks);
    let metric = stacks.costs.metric();
    let mut tables = Tables::default();
    let has_negatives = || stacks.self_cost.iter().flatten().any(|&cost| cost < 0);
    job.warn_if(metric.resolution > 0 && has_negatives(), ExportWarning::NegativesKept);
    job.warn_if(stacks.costs.share_of().is_some(), ExportWarning::BaseUnmarked);
    if stacks.costs.is_comparison() {
        let name = format!("{} before", metric.name);
        job.warnings.push(ExportWarning::BaselineAsSampleType(name.clone()));
        tables.sample_type(&name, metric.unit.name());
    }
    // The last type is the default.
    tables.sample_type(&metric.name, metric.unit.name());
    if let Some(period) = &job.profile.period {
        tables.profile.period_type = Some(tables.value_type(&period.name, &period.unit));
        tables.profile.period = period.amount;
    }
    let filters = job.query.filter_labels().into_iter().map(|filter| format!("Filtered: {filter}"));
    let estimated = (stacks.costs.shape == Shape::Estimated).then(|| "Estimated from a call graph".into());
    let title = format!("{}: {}", job.title, job.measure());
    for comment in [title].into_iter().chain(filters).chain(job.zoom_note()).chain(estimated) {
        let comment = tables.text(&comment);
        tables.profile.comments.push(comment);
    }

    let listed = stacks.with_cost();
    let mut steps = vec![(0, StackId::ROOT); stacks.stacks().count()];
    for stack in stacks.stacks().leading_to(listed.iter().copied()) {
        job.progress.check()?;
        let info = stacks.frame_info(stack);
        let parent = stacks.stacks().parent(stack);
        let (outer, caller) = steps[parent.index()];
        steps[stack.index()] = match tables.inlined(info, outer) {
            Some(location) => (location, caller),
            None => (tables.location(info, Vec::new()), parent),
        };
    }
    let labels = &job.profile.labels;
    let labelled = labels.keys().next().and_then(|_| stacks.by_labels(job.profile, job.query));
    job.warn_if(labels.keys().next().is_some() && labelled.is_none(), ExportWarning::LabelsDropped);
    let used = labelled.iter().flat_map(BTreeMap::keys).map(|&(_, set)| set).unique();
    let sets = used.map(|set| (set, tables.labels(labels, set))).collect();
    Ok(Pprof { stacks, listed, labelled, sets, tables: tables.finish(), steps })
}

/// Numbers what the samples refer to.
#[derive(Default)]
struct Tables {
    profile: Profile,
    strings: Strings,
    /// By file.
    mappings: HashMap<i64, u64>,
    /// By name and file.
    functions: HashMap<(i64, i64), u64>,
    /// By mapping and lines.
    locations: HashMap<(u64, Vec<Line>), u64>,
}

impl Tables {
    fn text(&mut self, text: &str) -> i64 {
        self.strings.intern(text).into()
    }

    fn value_type(&mut self, name: &str, unit: &str) -> ValueType {
        ValueType { name: self.text(name), unit: self.text(unit) }
    }

    fn sample_type(&mut self, name: &str, unit: &str) {
        let sample_type = self.value_type(name, unit);
        self.profile.sample_types.push(sample_type);
    }

    fn labels(&mut self, labels: &Labels, set: LabelsId) -> Vec<Label> {
        let label = |(key, value): (&str, &str)| match labels.unit(key).zip(value.parse().ok()) {
            Some((unit, number)) => Label { key: self.text(key), text: 0, number, unit: self.text(unit) },
            None => Label { key: self.text(key), text: self.text(value), number: 0, unit: 0 },
        };
        labels.pairs(set).map(label).collect()
    }

    fn mapping(&mut self, module: &str) -> u64 {
        let file = self.text(module);
        let add = || append(&mut self.profile.mappings, |id| Mapping { id, file, has_functions: true });
        if file == 0 { 0 } else { *self.mappings.entry(file).or_insert_with(add) }
    }

    /// The location of `info` inside the location `outer`, if it is inlined there.
    fn inlined(&mut self, info: FrameInfo, outer: u64) -> Option<u64> {
        let mapping = info.inlined.then(|| self.mapping(info.module))?;
        let outer = &self.profile.locations[(outer as usize).checked_sub(1)?];
        let fits = outer.mapping == mapping && outer.lines.len() < MAX_INLINED;
        fits.then(|| outer.lines.clone()).map(|lines| self.location(info, lines))
    }

    /// The location of `info`, inlined into the lines `outer`.
    fn location(&mut self, info: FrameInfo, outer: Vec<Line>) -> u64 {
        let mapping = self.mapping(info.module);
        let name = self.text(info.name);
        let file = self.text(info.file);
        let add = || append(&mut self.profile.functions, |id| Function { id, name, file });
        let function = *self.functions.entry((name, file)).or_insert_with(add);
        let lines = [Line { function, line: info.line.into() }].into_iter().chain(outer).collect();
        *self.locations.entry((mapping, lines)).or_insert_with_key(|(_, lines)| {
            append(&mut self.profile.locations, |id| Location { id, mapping, lines: lines.clone() })
        })
    }

    fn finish(self) -> Profile {
        Profile { strings: self.strings.iter().map(str::to_owned).collect(), ..self.profile }
    }
}

/// Adds a row that knows its id, and returns the id.
fn append<T>(table: &mut Vec<T>, row: impl FnOnce(u64) -> T) -> u64 {
    let id = table.len() as u64 + 1;
    table.push(row(id));
    id
}

impl Pprof {
    /// One for each set of labels that the stack has.
    fn samples(&self, stack: StackId) -> Vec<Sample> {
        let nodes = std::iter::successors(Some(stack), |node| Some(self.steps[node.index()].1));
        let frames = nodes.take_while(|&node| node != StackId::ROOT);
        let locations = frames.map(|node| self.steps[node.index()].0).collect_vec();
        let Some(labelled) = &self.labelled else {
            let values =
                self.stacks.self_cost.iter().rev().map(|self_cost| self_cost[stack.index()]).collect();
            return vec![Sample { locations, values, labels: Vec::new() }];
        };
        let parts = labelled.range((stack, LabelsId::NONE)..).take_while(|((other, _), _)| *other == stack);
        let sample = |(&(_, set), &cost): (&(StackId, LabelsId), &i64)| Sample {
            locations: locations.clone(),
            values: vec![cost],
            labels: self.sets[&set].clone(),
        };
        parts.map(sample).collect()
    }
}

impl Document for Pprof {
    fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut out = BufWriter::new(GzEncoder::new(out, Compression::default()));
        out.write_all(&self.tables.encode_to_vec())?;
        // Messages in a row are read as one, so only one stack is ever in memory.
        for &stack in &self.listed {
            let message = Profile { samples: self.samples(stack), ..Profile::default() };
            out.write_all(&message.encode_to_vec())?;
        }
        out.into_inner()?.finish().map(drop)
    }
}
