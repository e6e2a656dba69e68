//! Copies samples from a profile into a builder, with just the stacks, frames and labels that they use.

use crate::model::merger::common_multiple;
use crate::model::{Builder, Error, FrameId, LabelsId, MetricId, Profile, Result, SampleId, StackId};

pub struct Copier<'a> {
    from: &'a Profile,
    /// For each of the profile's frames, stacks and sets of labels: its id in the builder, once it has been copied.
    frames: Vec<Option<FrameId>>,
    stacks: Vec<Option<StackId>>,
    sets: Vec<Option<LabelsId>>,
    /// The builder's id for each metric, and the factor that brings the profile's values to the builder's parts.
    metrics: Vec<(MetricId, i64)>,
}

impl<'a> Copier<'a> {
    /// The default metric comes first in the builder.
    pub fn new(from: &'a Profile, builder: &mut Builder) -> Result<Copier<'a>> {
        let default = from.metric(from.default_metric);
        builder.metric(&default.name, default.unit);
        let mut metrics = Vec::new();
        for metric in &from.metrics {
            let id = builder.metric(&metric.name, metric.unit);
            let parts = common_multiple(builder.metric_mut(id).parts, metric.parts);
            let parts = parts.ok_or_else(|| Error::overflow(None, "a fraction of a cost"))?;
            builder.divide_metric(id, parts);
            builder.metric_mut(id).extent = metric.extent;
            metrics.push((id, parts / metric.parts));
        }
        for key in from.labels.keys() {
            if let Some(unit) = from.labels.unit(key) {
                builder.set_label_unit(key, unit);
            }
        }
        let mut stacks = vec![None; from.stacks.count()];
        stacks[StackId::ROOT.index()] = Some(StackId::ROOT);
        let frames = vec![None; from.symbols.frame_count()];
        Ok(Copier { from, frames, stacks, sets: vec![None; from.labels.sets().len()], metrics })
    }

    pub fn metrics(&self) -> impl Iterator<Item = MetricId> {
        self.metrics.iter().map(|&(id, _)| id)
    }

    fn frame(&mut self, frame: FrameId, builder: &mut Builder) -> FrameId {
        let symbols = &self.from.symbols;
        let first = symbols.first_frame(symbols.function_of(frame));
        let known = *self.frames[first.index()].get_or_insert_with(|| builder.frame_from(symbols, first));
        let function = builder.symbols().function_of(known);
        *self.frames[frame.index()].get_or_insert_with(|| builder.frame_in(function, symbols.frame(frame)))
    }

    pub fn stack(&mut self, stack: StackId, builder: &mut Builder) -> StackId {
        let stacks = &*self.from.stacks;
        let new = Vec::from_iter(stacks.ancestry(stack).take_while(|it| self.stacks[it.index()].is_none()));
        let known = new.last().map_or(stack, |&outermost| stacks.parent(outermost));
        let mut copy = self.stacks[known.index()].unwrap_or(StackId::ROOT);
        for &stack in new.iter().rev() {
            let frame = self.frame(stacks.frame(stack), builder);
            copy = builder.push(copy, frame);
            self.stacks[stack.index()] = Some(copy);
        }
        copy
    }

    pub fn labels(&mut self, set: LabelsId, builder: &mut Builder) -> LabelsId {
        *self.sets[set.index()].get_or_insert_with(|| builder.labels(self.from.labels.pairs(set)))
    }

    /// Adds the costs of a row to a sample of the builder's.
    pub fn costs(&self, row: usize, sample: SampleId, builder: &mut Builder) {
        for (local, &(metric, factor)) in self.from.metric_ids().zip(&self.metrics) {
            builder.add(sample, metric, self.from.samples.value(local, row).saturating_mul(factor));
        }
    }

    /// Copies a row as it is, but for its time.
    pub fn sample(&mut self, row: usize, time: Option<i64>, builder: &mut Builder) {
        let stack = self.stack(self.from.samples.stacks()[row], builder);
        let labels = self.labels(self.from.samples.labels(row), builder);
        let sample = builder.sample(stack, labels, time);
        self.costs(row, sample, builder);
    }
}
