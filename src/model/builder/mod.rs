//! The one way to make a [`Profile`].

mod columns;
mod limits;
mod spans;
mod stated;

use std::sync::Arc;

use foldhash::HashMap;

pub use self::columns::Rows;
pub use self::spans::write_arguments;
pub use self::stated::Rounded;
use self::stated::Stated;
use super::samples::Repeats;
use super::{
    Bound, Budget, CallGraph, Direction, Error, ErrorKind, FrameId, FrameInfo, FunctionId, Highlight, Kind,
    LabelsId, Limit, Mean, Metric, MetricId, Module, Period, Profile, Ratio, Result, Room, SampleId, Samples,
    Shape, Snapshot, StackId, Stacks, StacksBuilder, Symbols, TimeUnit, Timeline, Unit, WarningKind, key,
    warning,
};
use crate::text::escape::visible;
use crate::text::width::cut_end;

const MAX_FACT: usize = 4000;

/// Collects what a parser reads.
///
/// Adding never fails on the spot, which keeps parsers plain: the first broken limit is remembered, and
/// [`Builder::check`] or [`Builder::finish`] reports it.
#[derive(Clone, Debug, Default)]
pub struct Builder {
    profile: Profile,
    symbols: Symbols,
    stacks: StacksBuilder,
    samples: Samples,
    repeats: Repeats,
    stated: Stated,

    /// The last snapshot is collecting samples.
    in_snapshot: bool,
    budget: Budget,
    /// The budget when it was last looked at.
    allowed: usize,
    room: Room,
    error: Option<Error>,
}

impl Builder {
    /// A builder whose profile may grow only as `budget` does.
    pub fn within(budget: Budget) -> Builder {
        Builder { budget, ..Builder::default() }
    }

    /// What a second input of the same profile should earn for.
    pub fn budget(&self) -> &Budget {
        &self.budget
    }

    /// The metric of this name, which is added if it is new. The first is the default.
    pub fn metric(&mut self, name: &str, unit: Unit) -> MetricId {
        let name = visible(name);
        let metrics = &mut self.profile.metrics;
        if let Some(known) = metrics.iter().position(|metric| metric.name == name) {
            return MetricId::at(known);
        }
        if metrics.len() == Limit::METRICS.max {
            self.fail(Limit::METRICS.error());
            return MetricId::default();
        }
        metrics.push(Metric::new(&name, unit));
        MetricId::at(metrics.len() - 1)
    }

    pub fn metric_mut(&mut self, metric: MetricId) -> &mut Metric {
        &mut self.profile.metrics[metric.index()]
    }

    /// From now on, values of `metric` are given in `parts` of its unit: a multiple of the parts so far.
    pub fn divide_metric(&mut self, metric: MetricId, parts: i64) {
        let before = std::mem::replace(&mut self.metric_mut(metric).parts, parts);
        if parts != before {
            let scaled = self.samples.scale(metric, parts / before);
            self.require_sum(scaled);
        }
    }

    pub fn frame(&mut self, info: FrameInfo) -> FrameId {
        if info.name.len().max(info.module.len()).max(info.file.len()) > Limit::NAME.max {
            self.fail(Limit::NAME.error());
            return self.symbols.intern(FrameInfo::default());
        }
        self.symbols.intern(info)
    }

    /// See [`Symbols::intern_from`].
    pub(super) fn frame_from(&mut self, other: &Symbols, frame: FrameId) -> FrameId {
        self.symbols.intern_from(other, frame)
    }

    /// See [`Symbols::moved`].
    pub fn frame_at(&mut self, frame: FrameId, line: u32, address: u64) -> FrameId {
        self.symbols.moved(frame, line, address)
    }

    /// See [`Profile::modules`].
    pub fn module(&mut self, module: Module) {
        self.profile.modules.insert(Module { path: visible(&module.path).into_owned(), ..module });
    }

    /// See [`Profile::omits_addresses`].
    pub fn set_omits_addresses(&mut self) {
        self.profile.omits_addresses = true;
    }

    /// See [`Profile::ticks`].
    pub fn tick(&mut self, stack: StackId, line: u32, count: u32) {
        if stack != StackId::ROOT && line > 0 && count > 0 {
            self.profile.ticks.entry(stack).or_default().push((line, count));
        }
    }

    /// Puts other frames, outermost first, in the place of some in every stack. No sample may be added afterwards.
    pub fn replace_frames(&mut self, chains: &HashMap<FrameId, Vec<FrameId>>) -> Result<()> {
        if chains.is_empty() {
            return Ok(());
        }
        let old = std::mem::take(&mut self.stacks).finish();
        let mut moved = vec![StackId::ROOT; old.count()];
        for stack in old.ids() {
            let own = [old.frame(stack)];
            let chain = chains.get(&own[0]).map_or(&own[..], Vec::as_slice);
            let parent = moved[old.parent(stack).index()];
            moved[stack.index()] = chain.iter().fold(parent, |at, &frame| self.push(at, frame));
            self.check()?;
        }
        let stacks = self.samples.stacks_mut().iter_mut().chain(&mut self.profile.inferred);
        stacks.for_each(|stack| *stack = moved[stack.index()]);
        Ok(())
    }

    /// See [`Symbols::intern_in`].
    pub fn frame_in(&mut self, function: FunctionId, info: FrameInfo) -> FrameId {
        if info.file.len() > Limit::NAME.max {
            self.fail(Limit::NAME.error());
        }
        self.symbols.intern_in(function, info)
    }

    /// For each frame of another profile, the same frame here. See [`Symbols::import`].
    pub fn import(&mut self, other: &Symbols) -> Vec<FrameId> {
        let functions = self.symbols.import(other);
        let frame = |id| self.symbols.intern_in(functions[other.function_of(id).index()], other.frame(id));
        other.frames().map(frame).collect()
    }

    pub fn symbols(&self) -> &Symbols {
        &self.symbols
    }

    pub fn stacks(&self) -> &Stacks {
        self.stacks.stacks()
    }

    pub(super) fn sample_count(&self) -> usize {
        self.samples.count()
    }

    /// The stack in which `parent` calls `frame`.
    #[inline]
    pub fn push(&mut self, parent: StackId, frame: FrameId) -> StackId {
        self.stacks.push(parent, frame)
    }

    /// See [`StacksBuilder::find_starts`].
    pub fn find_starts<'a, T: Copy + 'a>(
        &self,
        paths: impl Iterator<Item = &'a [T]>,
        frame: impl Fn(T) -> Option<FrameId>,
    ) -> Vec<(StackId, usize)> {
        self.stacks.find_starts(paths, frame)
    }

    /// The stack of these frames, outermost first.
    pub fn stack(&mut self, frames: impl IntoIterator<Item = FrameId>) -> StackId {
        frames.into_iter().fold(StackId::ROOT, |stack, frame| self.push(stack, frame))
    }

    /// Whether the innermost frame of `stack` has no symbol.
    pub fn ends_unnamed(&self, stack: StackId) -> bool {
        let function = self.stacks().frames(stack).next().map(|frame| self.symbols.function_of(frame));
        function.is_some_and(|function| self.symbols.kind(function) == Kind::Unknown)
    }

    /// Says that the innermost frame of `stack` may really have another caller.
    pub fn infer(&mut self, stack: StackId) {
        self.profile.inferred.push(stack);
    }

    /// The set of these keys and values, less any whose value is empty.
    pub fn labels<'a>(&mut self, labels: impl IntoIterator<Item = (&'a str, &'a str)>) -> LabelsId {
        self.profile.labels.intern(labels)
    }

    /// The labels of a sample that has only a thread.
    pub fn thread(&mut self, name: &str) -> LabelsId {
        self.labels([(key::THREAD, name)])
    }

    /// Says that a key's values are whole numbers of `unit`, which may be empty.
    pub fn set_label_unit(&mut self, key: &str, unit: &str) {
        self.profile.labels.set_unit(key, unit);
    }

    /// The row for a sample, to [`Builder::add`] its costs to. `time` is in nanoseconds, from any origin.
    pub fn sample(&mut self, stack: StackId, labels: LabelsId, time: Option<i64>) -> SampleId {
        match time {
            Some(_) => self.samples.push(stack, labels, time),
            None => self.repeats.row(&mut self.samples, stack, labels),
        }
    }

    #[inline]
    pub fn add(&mut self, row: SampleId, metric: MetricId, value: i64) {
        // One cost can add a whole column, so this cannot wait for the parser's next check.
        if self.samples.cells() > self.allowed && !self.is_within_budget(0) {
            return;
        }
        let sum = self.samples.add(row, metric, value);
        self.require_sum(sum);
    }

    /// Adds a self cost that has no labels and no time. On [`StackId::ROOT`] it counts in the total only.
    pub fn cost(&mut self, stack: StackId, metric: MetricId, value: i64) {
        let row = self.sample(stack, LabelsId::NONE, None);
        self.add(row, metric, value);
    }

    /// Keeps the samples that follow apart from those so far, and returns how many those are.
    pub(super) fn end_run(&mut self) -> usize {
        self.repeats.start_afresh(&self.samples);
        self.samples.count()
    }

    /// The timeline, which is made with this clock if there is none yet.
    pub fn timeline(&mut self, unit: TimeUnit) -> &mut Timeline {
        self.profile.timeline.get_or_insert_with(|| Timeline::new(unit))
    }

    /// Adds a snapshot without a tree, after ending the tree of the one before.
    pub fn snapshot(&mut self, unit: TimeUnit, snapshot: Snapshot) {
        self.end_snapshot_tree();
        self.timeline(unit).snapshots.push(Snapshot { samples: None, ..snapshot });
    }

    /// Makes the samples that follow the tree of the last snapshot.
    pub fn begin_snapshot_tree(&mut self) {
        self.end_snapshot_tree();
        let start = self.samples.count();
        if let Some(snapshot) = self.last_snapshot() {
            snapshot.samples = Some(start..start);
            self.in_snapshot = true;
            self.repeats.start_afresh(&self.samples);
        }
    }

    /// Makes the samples that follow belong to no snapshot.
    pub fn end_snapshot_tree(&mut self) {
        if std::mem::take(&mut self.in_snapshot) {
            let end = self.samples.count();
            if let Some(samples) = self.last_snapshot().and_then(|snapshot| snapshot.samples.as_mut()) {
                samples.end = end;
            }
            self.repeats.start_afresh(&self.samples);
        }
    }

    fn last_snapshot(&mut self) -> Option<&mut Snapshot> {
        self.profile.timeline.as_mut()?.snapshots.last_mut()
    }

    /// Adds to the inclusive cost that a flat table or a call graph gives for a function.
    pub fn state_total(&mut self, function: FunctionId, metric: MetricId, value: i64) {
        let total = self.metric_mut(metric).stated_totals.entry(function).or_default();
        let sum = total.checked_add(value).map(|sum| *total = sum);
        self.require_sum(sum);
    }

    /// Says that a function's stated totals are only bounds.
    pub fn bound_total(&mut self, function: FunctionId, bound: Bound) {
        let known = self.profile.bounded_totals.entry(function).or_insert(bound);
        *known = known.plus(bound);
    }

    /// Records a figure that does not add up. A function whose rows disagree has none.
    pub fn state_ratio(&mut self, function: FunctionId, name: &str, value: f64) {
        let name = visible(name);
        let ratios = &mut self.profile.ratios;
        let at = ratios.iter().position(|ratio| ratio.name == name).unwrap_or(ratios.len());
        if at == Limit::RATIOS.max {
            return self.fail(Limit::RATIOS.error());
        } else if at == ratios.len() {
            ratios.push(Ratio { name: name.into_owned(), values: Default::default() });
        }
        let known = ratios[at].values.entry(function).or_insert(Some(value));
        *known = known.filter(|&known| known == value);
    }

    /// Adds calls to the call graph, with one inclusive cost for each metric in order.
    pub fn call(&mut self, caller: FunctionId, callee: FunctionId, count: Option<i64>, costs: &[i64]) {
        let sum = self.profile.graph.add(caller, callee, count, costs);
        self.require_sum(sum);
    }

    pub fn graph(&self) -> &CallGraph {
        &self.profile.graph
    }

    /// Takes a whole call graph, for a parser that had to analyse it first.
    pub fn set_graph(&mut self, graph: CallGraph) {
        self.profile.graph = graph;
    }

    /// A flat table or a call graph gives its self costs as stacks of one frame.
    pub fn set_shape(&mut self, shape: Shape) {
        self.profile.shape = shape;
    }

    pub fn set_default_metric(&mut self, metric: MetricId) {
        self.profile.default_metric = metric;
    }

    pub fn set_default_direction(&mut self, direction: Direction) {
        self.profile.default_direction = direction;
    }

    /// See [`Profile::period`].
    pub fn set_period(&mut self, period: Period) {
        self.profile.period = Some(period);
    }

    /// See [`Profile::has_allocator_frames`].
    pub fn set_has_allocator_frames(&mut self) {
        self.profile.has_allocator_frames = true;
    }

    /// See [`Profile::merges_inlined`].
    pub fn set_merges_inlined(&mut self) {
        self.profile.merges_inlined = true;
    }

    /// If the default metric has no cost, takes the first that has.
    pub fn default_to_a_cost(&mut self) {
        let has_cost = |id: &MetricId| self.samples.values(*id).iter().any(|&cost| cost != 0);
        let mut candidates = [self.profile.default_metric].into_iter().chain(self.profile.metric_ids());
        self.profile.default_metric = candidates.find(has_cost).unwrap_or(self.profile.default_metric);
    }

    /// See [`Profile::has_summed_times`].
    pub fn set_has_summed_times(&mut self) {
        self.profile.has_summed_times = true;
    }

    /// See [`Profile::lacks_rows`].
    pub fn set_lacks_rows(&mut self) {
        self.profile.lacks_rows = true;
        self.set_partial();
    }

    /// See [`Profile::is_partial`].
    pub fn set_partial(&mut self) {
        self.profile.is_partial = true;
    }

    /// See [`Profile::lists_zero_costs`].
    pub fn set_lists_zero_costs(&mut self) {
        self.profile.lists_zero_costs = true;
    }

    /// See [`Highlight`]. It is among the facts too.
    pub fn set_highlight(&mut self, stack: StackId, label: &'static str, text: &str) {
        self.fact(label, text);
        let text = visible(&cut_end(text, MAX_FACT)).into_owned();
        self.profile.highlight = Some(Highlight { stack, label, text });
    }

    /// See [`Profile::mark`].
    pub fn set_mark(&mut self, word: &'static str, metric: MetricId) {
        self.profile.mark = Some((word, metric));
    }

    /// See [`Profile::with_lines`].
    pub fn set_with_lines(&mut self, advice: &'static str) {
        self.profile.with_lines = Some(advice);
    }

    /// See [`Profile::deeper_stacks`].
    pub fn set_deeper_stacks(&mut self, advice: &'static str) {
        self.profile.deeper_stacks = Some(advice);
    }

    /// See [`Profile::truncated_stacks`].
    pub fn set_truncated_stacks(&mut self, text: Option<String>) {
        self.fact("Truncated stacks", text.as_deref().unwrap_or_default());
        self.profile.truncated_stacks = text;
    }

    pub fn mean(&mut self, mean: Mean) {
        self.profile.means.push(mean);
    }

    /// Records what the header says. If a label comes twice, its first text is kept.
    pub fn fact(&mut self, label: &str, text: &str) {
        let [label, text] = [label, text].map(|part| visible(&cut_end(part.trim(), MAX_FACT)).into_owned());
        let facts = &mut self.profile.facts;
        if !text.is_empty() && facts.len() < 100 && facts.iter().all(|(known, _)| *known != label) {
            facts.push((label, text));
        }
    }

    /// Warns, at a line if there is one. Equal warnings are shown once, with their count and their first lines.
    pub fn warn(&mut self, line: impl Into<Option<u64>>, kind: WarningKind) {
        warning::add(&mut self.profile.warnings, line.into(), kind);
    }

    pub fn finish(mut self, format: &'static str) -> Result<Profile> {
        self.end_snapshot_tree();
        if self.profile.metrics.is_empty() {
            let cause = format!("it looks like the {format} format, but holds no costs");
            self.fail(Error::new(ErrorKind::NoSamples(cause.into())));
        }
        self.check_whole()?;
        self.check_stated();
        self.symbols.place_lost_rows(self.stacks.stacks());
        Ok(Profile {
            format,
            time_span: self.time_span(),
            symbols: Arc::new(self.symbols),
            stacks: Arc::new(self.stacks.finish()),
            samples: Arc::new(self.samples),

            ..self.profile
        })
    }
}
