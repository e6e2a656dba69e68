//! Adds whole profiles together.

use foldhash::HashSet;

use super::ErrorKind::Incompatible;
use super::WarningKind::{InFile, Incomplete, LeftOut};
use super::{
    Builder, Error, FrameId, FunctionId, LabelsId, Mean, Metric, MetricId, Period, Profile, Result, Scope,
    Shape, Snapshot, StackId, Warning,
};
use crate::text::units::counted;

/// Sums profiles one at a time, and keeps nothing of them but the sum.
///
/// The first sets the shape, the default metric and the direction. Samples lose their times: each file has a clock of
/// its own, and without times the repeats of a stack take no room.
#[derive(Debug, Default)]
pub struct Merger {
    builder: Builder,
    /// The header of the sum so far: what the first profile says, less the facts on which others disagree.
    header: Profile,
    count: usize,
    /// By the sum's metrics.
    tallies: Vec<Tally>,
    /// Which snapshot each heap profile gave.
    snapshots: Vec<String>,
    /// The profiles are repeated runs, which stay apart and give their mean.
    is_of_runs: bool,
}

/// What the profiles have given of one metric.
#[derive(Debug, Default)]
struct Tally {
    profiles: usize,
    /// How many of those state totals.
    stating: usize,
    /// The functions that some profile has a cost for, but no stated total.
    unstated: HashSet<FunctionId>,
    /// The sum of what each profile's percentages are of.
    whole: i64,
}

/// A profile that is being added, with the id in the sum for each of its local frame and metric ids.
struct Addend<'a> {
    profile: &'a Profile,
    frames: Vec<FrameId>,
    metrics: Vec<MetricId>,
    snapshot: Option<&'a Snapshot>,
}

impl Merger {
    pub fn of_runs() -> Merger {
        Merger { is_of_runs: true, ..Merger::default() }
    }

    /// `name` goes before the profile's warnings.
    pub fn add(&mut self, profile: &Profile, name: &str) -> Result<()> {
        if self.count > 0 {
            self.check_fit(profile)?;
        }
        let metrics =
            profile.metrics.iter().map(|metric| self.metric(metric, profile.shape)).collect::<Result<_>>()?;
        let frames = self.builder.import(&profile.symbols);
        let timeline = profile.timeline.as_ref();
        let snapshot = timeline.and_then(|timeline| timeline.snapshots.get(timeline.default_position()?));
        let addend = Addend { profile, frames, metrics, snapshot };
        self.add_header(&addend, name);
        self.add_samples(&addend)?;
        if self.is_of_runs {
            self.header.run_ends.push(self.builder.end_run());
        }
        self.add_wholes(&addend);
        if profile.shape != Shape::Exact {
            self.add_stated(&addend);
        }
        self.count += 1;
        self.builder.check()
    }

    fn check_fit(&self, profile: &Profile) -> Result<()> {
        let kind = |shape| match shape {
            Shape::Exact => "whole stacks",
            Shape::Estimated => "a call graph",
            Shape::Flat => "a flat table",
        };
        let wanted = &self.header.metrics[0];
        let given = profile.metric(profile.default_metric);
        let has_wanted =
            profile.metrics.iter().any(|metric| metric.name == wanted.name && metric.unit == wanted.unit);
        let cause = if profile.shape != self.header.shape {
            let [given, wanted] = [profile.shape, self.header.shape].map(kind);
            format!(
                "it holds {given} and the files before it {wanted}, so their callers cannot be added; export each to folded stacks and merge those"
            )
        } else if given.unit != wanted.unit && !has_wanted {
            let [given_unit, wanted_unit] = [given.unit.name(), wanted.unit.name()];
            let [given, wanted] = [&given.name, &wanted.name];
            format!(
                "the units differ: its `{given}` is in {given_unit}, and `{wanted}` of the files before it in {wanted_unit}"
            )
        } else {
            return Ok(());
        };
        Err(Error::new(Incompatible(cause.into())))
    }

    /// The sum's metric of the same name and unit, in parts fine enough for both.
    fn metric(&mut self, metric: &Metric, shape: Shape) -> Result<MetricId> {
        let mut id = self.builder.metric(&metric.name, metric.unit);
        if self.builder.metric_mut(id).unit != metric.unit {
            id = self.builder.metric(&format!("{} ({})", metric.name, metric.unit.name()), metric.unit);
        }
        let sum = self.builder.metric_mut(id);
        if id.index() == self.tallies.len() {
            sum.has_self = metric.has_self;
            sum.parts = metric.parts;
            self.tallies.push(Tally::default());
        }
        let subject = format!("its `{}` cannot be added to that of the files before it: ", metric.name);
        let error = |cause: &'static str| Error::new(Incompatible(cause.into())).with_prefix(&subject);
        if sum.has_self != metric.has_self {
            return Err(error("only one of them gives self costs"));
        }
        // Stated totals and calls are not scaled.
        let parts = common_multiple(sum.parts, metric.parts)
            .filter(|_| shape == Shape::Exact || sum.parts == metric.parts);
        sum.is_self_inferred |= metric.is_self_inferred;
        sum.resolution = sum.resolution.max(metric.resolution);
        self.builder.divide_metric(id, parts.ok_or_else(|| error("they count in different fractions"))?);
        self.tallies[id.index()].profiles += 1;
        Ok(id)
    }

    fn add_header(&mut self, &Addend { profile, ref metrics, snapshot, .. }: &Addend, name: &str) {
        let Merger { builder, header, .. } = self;
        let id = |local: MetricId| metrics[local.index()];
        if self.count == 0 {
            let default = profile.metric(profile.default_metric);
            header.format = profile.format;
            header.shape = profile.shape;
            header.facts = profile.facts.clone();
            header.truncated_stacks.clone_from(&profile.truncated_stacks);
            header.metrics.push(Metric::new(&default.name, default.unit));
            header.default_metric = id(profile.default_metric);
            header.default_direction = profile.default_direction;
            header.period.clone_from(&profile.period);
            header.deeper_stacks = profile.deeper_stacks;
        }
        // As in pprof, periods of one kind give the longest.
        header.period = header.period.take().zip(profile.period.as_ref()).and_then(|(sum, own)| {
            let amount = sum.amount.max(own.amount);
            (sum.name == own.name && sum.unit == own.unit).then_some(Period { amount, ..sum })
        });
        header.format = if header.format == profile.format { profile.format } else { "mixed" };
        // A highlight has the figures of one file, which are not those of the sum even if all files agree.
        let highlight = profile.highlight.as_ref().map(|highlight| highlight.label);
        header.facts.retain(|fact| profile.facts.contains(fact) && Some(&*fact.0) != highlight);
        header.truncated_stacks.take_if(|text| Some(&*text) != profile.truncated_stacks.as_ref());
        header.mark = header.mark.or(profile.mark.map(|(word, metric)| (word, id(metric))));
        header.has_allocator_frames |= profile.has_allocator_frames;
        header.merges_inlined |= profile.merges_inlined;
        header.is_partial |= profile.is_partial;
        header.lacks_rows |= profile.lacks_rows;
        header.omits_addresses |= profile.omits_addresses;
        header.with_lines = header.with_lines.or(profile.with_lines);
        header.modules.extend(profile.modules.iter().cloned());
        for mean in &profile.means {
            if header.means.iter().all(|known| known.name != mean.name) {
                header.means.push(Mean { dividend: id(mean.dividend), divisor: id(mean.divisor), ..*mean });
            }
        }
        if !profile.ratios.is_empty() {
            builder.warn(None, LeftOut("ratios do not add up, so they are left out".into()));
        }
        let has_snapshots = profile.metrics.iter().any(|metric| metric.scope == Scope::Snapshot);
        if let Some(snapshot) = snapshot.filter(|_| has_snapshots) {
            let lack = if snapshot.samples.is_none() { ", which has no tree" } else { "" };
            self.snapshots.push(format!("snapshot {} of {name}{lack}", snapshot.number));
        }
        profile
            .warnings
            .iter()
            .for_each(|warning| builder.warn(None, InFile(name.into(), warning.clone().into())));
    }

    fn add_samples(&mut self, addend: &Addend) -> Result<()> {
        let Addend { profile, metrics, snapshot, .. } = addend;
        let builder = &mut self.builder;
        let labels = &profile.labels;
        let sets: Vec<LabelsId> = labels.sets().map(|set| builder.labels(labels.pairs(set))).collect();
        let units = labels.keys().filter_map(|key| Some((key, labels.unit(key)?)));
        units.for_each(|(key, unit)| builder.set_label_unit(key, unit));
        let stacks = addend.copy_stacks(builder);
        for (local, &metric) in profile.metric_ids().zip(metrics) {
            let factor = builder.metric_mut(metric).parts / profile.metric(local).parts;
            for (sample, value) in addend.values(local) {
                let value = value.checked_mul(factor).ok_or_else(|| Error::overflow(None, "a cost"))?;
                let stack = profile.samples.stacks()[sample];
                let set = sets[profile.samples.labels(sample).index()];
                let row = builder.sample(stacks[stack.index()], set, None);
                builder.add(row, metric, value);
            }
            let is_of_snapshot = profile.metric(local).scope == Scope::Snapshot;
            if let Some(snapshot) = snapshot.filter(|at| is_of_snapshot && at.samples.is_none()) {
                builder.cost(StackId::ROOT, metric, snapshot.heap.saturating_mul(factor));
                self.header.is_partial = true;
            }
        }
        for (stack, ticks) in &profile.ticks {
            ticks.iter().for_each(|&(line, count)| builder.tick(stacks[stack.index()], line, count));
        }
        let inferred = profile.inferred.iter().map(|stack| stacks[stack.index()]);
        self.header.inferred.extend(inferred.filter(|&stack| stack != StackId::ROOT));
        self.header.inferred.sort_unstable();
        self.header.inferred.dedup();
        Ok(())
    }

    /// Keeps [`Metric::share_of`] for a metric in which any profile has it.
    fn add_wholes(&mut self, addend: &Addend) {
        for (local, &id) in addend.profile.metric_ids().zip(&addend.metrics) {
            let metric = addend.profile.metric(local);
            let total = || metric.settle(addend.values(local).map(|(_, value)| value).sum());
            let tally = &mut self.tallies[id.index()];
            tally.whole = tally.whole.saturating_add(metric.share_of.unwrap_or_else(total));
            let sum = self.builder.metric_mut(id);
            sum.share_of = sum.share_of.or(metric.share_of).map(|_| tally.whole);
        }
    }

    /// Adds the inclusive costs and the calls of a flat table or a call graph.
    fn add_stated(&mut self, addend: &Addend) {
        let Addend { profile, frames, metrics, .. } = addend;
        let builder = &mut self.builder;
        let in_sum =
            |local| builder.symbols().function_of(frames[profile.symbols.first_frame(local).index()]);
        let functions: Vec<FunctionId> = profile.symbols.functions().map(in_sum).collect();
        for (local, &metric) in profile.metric_ids().zip(metrics) {
            let stated = &profile.metric(local).stated_totals;
            let tally = &mut self.tallies[metric.index()];
            stated.iter().for_each(|(function, &total)| {
                builder.state_total(functions[function.index()], metric, total)
            });
            tally.stating += usize::from(!stated.is_empty() || addend.values(local).next().is_none());
            let stacks = addend.values(local).map(|(sample, _)| profile.samples.stacks()[sample]);
            let frames = stacks.flat_map(|stack| profile.stacks.frames(stack));
            let used = frames.map(|frame| profile.symbols.function_of(frame));
            let unstated = used.filter(|local| !stated.contains_key(local));
            tally.unstated.extend(unstated.map(|local| functions[local.index()]));
        }
        for (local, &bound) in &profile.bounded_totals {
            builder.bound_total(functions[local.index()], bound);
        }
        let mut costs = vec![0; self.tallies.len()];
        for call in profile.graph.calls() {
            for (local, metric) in profile.metric_ids().zip(metrics) {
                costs[metric.index()] = call.cost(local);
            }
            builder.call(functions[call.caller.index()], functions[call.callee.index()], call.count, &costs);
        }
    }

    pub fn finish(self) -> Result<Profile> {
        let Merger { mut builder, header, count, tallies, snapshots, is_of_runs } = self;
        builder.fact(if is_of_runs { "Mean of" } else { "Merged" }, &counted(count, "file"));
        header.facts.iter().for_each(|(label, text)| builder.fact(label, text));
        let mut warnings = Vec::new();
        if !snapshots.is_empty() {
            warnings.push(format!("a heap profile adds only its default snapshot: {}", snapshots.join("; ")));
        }
        for (at, Tally { profiles, stating, unstated, .. }) in tallies.into_iter().enumerate() {
            let metric = builder.metric_mut(MetricId::at(at));
            // A total that lacks one file's part would be too low.
            metric.stated_totals.retain(|function, _| stating == profiles && !unstated.contains(function));
            if profiles < count {
                warnings.push(format!("`{}` is in only {profiles} of the {count} files", metric.name));
            }
        }
        // Each file has already warned of its own total.
        builder.allow_negative_totals();
        let mut sum = builder.finish(header.format)?;
        if is_of_runs {
            sum.average(count as i64)?;
        }
        // These come first, since a file's own warnings may be many.
        sum.warnings
            .splice(..0, warnings.into_iter().map(|text| Warning::new(None, Incomplete(text.into()))));
        Ok(Profile {
            format: sum.format,
            symbols: sum.symbols,
            stacks: sum.stacks,
            samples: sum.samples,
            metrics: sum.metrics,
            labels: sum.labels,
            graph: sum.graph,
            bounded_totals: sum.bounded_totals,
            facts: sum.facts,
            warnings: sum.warnings,
            ..header
        })
    }
}

impl Addend<'_> {
    /// The samples that count in a metric, with their costs.
    fn values(&self, metric: MetricId) -> impl Iterator<Item = (usize, i64)> {
        let samples = &self.profile.samples;
        let rows = match self.snapshot.filter(|_| self.profile.metric(metric).scope == Scope::Snapshot) {
            Some(snapshot) => snapshot.samples.clone().unwrap_or_default(),
            None => 0..samples.values(metric).len(),
        };
        rows.map(move |row| (row, samples.value(metric, row))).filter(|&(_, value)| value != 0)
    }

    /// Copies the stacks that have a cost, and not those of other snapshots. The others get the root.
    fn copy_stacks(&self, builder: &mut Builder) -> Vec<StackId> {
        let Profile { stacks, samples, .. } = self.profile;
        let used = self.profile.metric_ids().flat_map(|metric| self.values(metric));
        let mut copies = vec![StackId::ROOT; stacks.count()];
        for stack in stacks.leading_to(used.map(|(sample, _)| samples.stacks()[sample])) {
            let (parent, frame) = (stacks.parent(stack), stacks.frame(stack));
            copies[stack.index()] = builder.push(copies[parent.index()], self.frames[frame.index()]);
        }
        copies
    }
}

/// The least common multiple of two positive numbers, unless it overflows.
pub(super) fn common_multiple(a: i64, b: i64) -> Option<i64> {
    let (mut divisor, mut rest) = (a, b);
    while rest != 0 {
        (divisor, rest) = (rest, divisor % rest);
    }
    a.checked_div(divisor)?.checked_mul(b)
}
