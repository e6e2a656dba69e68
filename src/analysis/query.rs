//! The question that is put to a profile.

use std::sync::Arc;

use clap::ValueEnum;
use itertools::Itertools;

use super::{LabelKey, Library, Pattern, QueryError, Request, Selection, Side, TimeRange};
use crate::model::{Direction, MetricId, Origin, Profile, Scope, Shape};
use crate::text::escape::visible;
use crate::text::shorten::file_name;

/// Everything that decides the numbers. Flags build one, keys edit it, and undo restores an earlier one.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Query {
    pub selection: Selection,
    pub metric: MetricId,
    /// Applied in order, before the grouping.
    pub transforms: Vec<Transform>,
    pub grouping: Grouping,
    /// Shows the allocator's frames in profiles that hide them.
    pub allocators: bool,
    /// Counts inlined frames as the functions that hold them.
    pub merges_inlined: bool,
    /// Each of these gives the stacks a root for each of its values, the first outermost.
    pub split: Vec<LabelKey>,
    pub direction: Direction,
    pub baseline: Option<Baseline>,
    /// Tells the user's own code from the rest, for the colours.
    pub library: Arc<Library>,
}

/// A change to the stacks.
#[derive(Clone, Debug, PartialEq, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Transform {
    /// Keeps the stacks that have a matching frame.
    Focus(Pattern),
    /// Drops the stacks that have a matching frame.
    Ignore(Pattern),
    /// Removes matching frames; their cost goes to the nearest caller that stays.
    Hide(Pattern),
    /// Removes all other frames.
    Show(Pattern),
    /// Starts each stack at its outermost matching frame, and drops those without one.
    ShowFrom(Pattern),
    /// A call to a function that is already on the stack returns to it there.
    CollapseRecursion,
    /// Makes each run of frames in a matching module one frame.
    CollapseModule(Pattern),
    MyCode(Arc<Library>),
}

impl Transform {
    /// The name of the flag that asks for it.
    pub fn flag(&self) -> &'static str {
        self.into()
    }

    pub fn pattern(&self) -> Option<&Pattern> {
        use Transform::*;
        match self {
            Focus(names) | Ignore(names) | Hide(names) | Show(names) | ShowFrom(names) => Some(names),
            CollapseModule(modules) => Some(modules),
            CollapseRecursion | MyCode(_) => None,
        }
    }

    /// A short description for the screen.
    pub fn label(&self) -> String {
        let verb = self.flag().replace('-', " ");
        self.pattern().map_or(verb.clone(), |pattern| format!("{verb} {}", pattern.label()))
    }

    /// Whether it means nothing for a row that has no callers.
    fn needs_stacks(&self) -> bool {
        !matches!(self, Transform::Focus(_) | Transform::Ignore(_) | Transform::CollapseModule(_))
    }
}

/// What a node is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum, strum::Display, strum::VariantArray)]
pub enum Grouping {
    #[default]
    Function,
    Line,
    File,
    Module,
    Package,
}

impl Grouping {
    /// The word that `--group` takes. `Display` gives the title of a column.
    pub fn name(self) -> String {
        self.to_string().to_lowercase()
    }
}

/// The old side of a comparison. The rest of the query applies to it too.
#[derive(Clone, Debug)]
pub struct Baseline {
    pub profile: Arc<Profile>,
    /// Several were merged. There is none if it is another part of the same profile.
    pub origins: Vec<Origin>,
    /// Its snapshot, and the labels and the range that it has in place of the query's.
    pub selection: Selection,
    /// Scales it to the total of the new side.
    pub normalize: bool,
}

impl PartialEq for Baseline {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.profile, &other.profile)
            && (&self.selection, self.normalize) == (&other.selection, other.normalize)
    }
}

/// Stands for the source of a baseline that was kept from a live profile.
const KEPT: Origin = Origin::Embedded("what was kept", &[]);

impl Baseline {
    /// A live profile as it is now, to be compared with what it becomes.
    pub fn kept(profile: &Arc<Profile>, selection: Selection) -> Baseline {
        Baseline { origins: vec![KEPT], ..Baseline::within(profile, selection) }
    }

    pub(super) fn is_kept(&self) -> bool {
        self.origins == [KEPT]
    }

    /// Another part of the same profile.
    pub fn within(profile: &Arc<Profile>, selection: Selection) -> Baseline {
        Baseline { profile: Arc::clone(profile), origins: Vec::new(), selection, normalize: false }
    }

    /// Another snapshot of the same profile.
    pub fn snapshot(profile: &Arc<Profile>, position: usize) -> Baseline {
        Baseline::within(profile, Selection { snapshot: Some(position), ..Selection::default() })
    }

    pub fn is_same_file(&self) -> bool {
        self.origins.is_empty()
    }

    pub fn is_own_snapshot(&self) -> bool {
        self.is_same_file() && !self.selection.is_partial()
    }

    /// The metric to set against `metric` of `profile`: the one of the same name, else the default one.
    pub fn metric(&self, profile: &Profile, metric: MetricId) -> Result<MetricId, QueryError> {
        let (old, new) = (&self.profile, profile.metric(metric));
        let is_same = |&id: &MetricId| old.metric(id).name == new.name && old.metric(id).unit == new.unit;
        let chosen = old.metric_ids().find(is_same).unwrap_or(old.default_metric);
        let found = old.metric(chosen);
        if found.unit == new.unit {
            return Ok(chosen);
        }
        let [old, new] = [found, new].map(|metric| (metric.name.clone(), metric.unit));
        Err(QueryError::UnitsDiffer { old, new })
    }

    /// `wanted` if it can be compared. Otherwise, between two files of one format, the first metric that both have.
    pub fn shared_metric(&self, profile: &Profile, wanted: MetricId) -> MetricId {
        let mut others = profile.metric_ids().filter(|_| profile.format == self.profile.format);
        let old_name = |id| self.metric(profile, id).map(|old| &self.profile.metric(old).name);
        let is_in_both = |&id: &MetricId| old_name(id) == Ok(&profile.metric(id).name);
        if old_name(wanted).is_ok() { wanted } else { others.find(is_in_both).unwrap_or(wanted) }
    }

    /// Which profile it is, or which part of one.
    pub fn label(&self) -> String {
        self.describe(file_name)
    }

    /// [`Baseline::label`] with the whole path, for a reader who has not seen the command.
    pub fn whole_label(&self) -> String {
        self.describe(|path| path)
    }

    fn describe(&self, shorten: fn(&str) -> &str) -> String {
        let file = (!self.is_same_file()).then(|| shorten(&Origin::name_of_all(&self.origins)).to_owned());
        match self.profile.snapshot(self.selection.snapshot) {
            _ if !self.is_own_snapshot() => {
                let time = self.selection.time.filter(|&range| range != TimeRange::ALL);
                file.into_iter().chain(Selection { time, ..self.selection.clone() }.words()).join(", ")
            }
            Some(snapshot) => format!("snapshot {}", snapshot.number),
            None => "itself".into(),
        }
    }
}

impl Query {
    /// Whether it compares all that has come since a live profile was kept with that, scaled to equal totals.
    pub fn is_since_kept(&self) -> bool {
        let Selection { labels, time, .. } = &self.selection;
        let is_onwards = time.is_some_and(|range| range.from > 0 && range.to == i64::MAX);
        let is_scaled = self.baseline.as_ref().is_some_and(|old| old.is_kept() && old.normalize);
        is_scaled && is_onwards && labels.is_empty() && self.transforms.is_empty()
    }

    /// The query that the file itself suggests.
    pub fn new(profile: &Profile) -> Query {
        let snapshot = profile.timeline.as_ref().and_then(|timeline| timeline.default_position());
        let selection = Selection { snapshot, ..Selection::default() };
        let metric = profile.default_metric;
        let (direction, merges_inlined) = (profile.default_direction, profile.merges_inlined);
        Query { selection, metric, direction, merges_inlined, ..Query::default() }
    }

    /// The same question for another reading of `old`'s file. `base` is another reading of the baseline's.
    pub fn carried_over(
        &self,
        old: &Profile,
        new: &Arc<Profile>,
        base: Option<Arc<Profile>>,
    ) -> Result<Query, QueryError> {
        let kept = self.baseline.as_ref().filter(|it| !it.is_same_file()).map(|it| Arc::clone(&it.profile));
        Request::of(self, old).query(new, kept.map(|kept| base.unwrap_or(kept)))
    }

    /// Chooses a snapshot, and with it a metric that has snapshots.
    pub fn choose_snapshot(&mut self, profile: &Profile, position: usize) {
        self.selection.snapshot = Some(position);
        if profile.metric(self.metric).scope != Scope::Snapshot {
            self.metric = snapshot_metric(profile).unwrap_or(self.metric);
        }
    }

    /// How much is known of the stacks under this query. A call graph links functions, never lines.
    pub fn shape(&self, profile: &Profile) -> Shape {
        let is_unlinked = profile.shape == Shape::Estimated && self.grouping == Grouping::Line;
        if is_unlinked { Shape::Flat } else { profile.shape }
    }

    /// The position of the baseline's snapshot, if the baseline is this same profile.
    pub fn baseline_snapshot(&self) -> Option<usize> {
        self.baseline.as_ref().filter(|old| old.is_own_snapshot())?.selection.snapshot
    }

    /// Whether samples are dropped or frames are changed.
    pub fn is_filtered(&self) -> bool {
        !self.transforms.is_empty() || self.selection.is_partial()
    }

    /// The active filters, in words.
    pub fn filter_labels(&self) -> Vec<String> {
        self.selection.words().chain(self.transforms.iter().map(Transform::label)).collect()
    }

    /// The number of a snapshot, on either side, whose total the filters cannot act on because it has no tree.
    pub fn unfilterable_snapshot(&self, profile: &Profile) -> Option<u64> {
        if !self.is_filtered() || profile.metric(self.metric).scope != Scope::Snapshot {
            return None;
        }
        let old = self.baseline.iter().map(|old| (&*old.profile, old.selection.snapshot));
        let sides = old.chain([(profile, self.selection.snapshot)]);
        let mut snapshots = sides.filter_map(|(profile, at)| profile.snapshot(at));
        Some(snapshots.find(|snapshot| snapshot.samples.is_none() && snapshot.heap > 0)?.number)
    }

    /// Says why `profile` cannot answer the query.
    pub fn check(&self, profile: &Profile) -> Result<(), QueryError> {
        self.check_side(profile, &self.selection, Side::New)?;
        self.check_patterns(profile)?;
        if let Some(baseline) = &self.baseline {
            self.check_side(
                &baseline.profile,
                &self.selection.overridden_by(&baseline.selection),
                Side::Old,
            )?;
            let metric = baseline.profile.metric(baseline.metric(profile, self.metric)?);
            if baseline.is_own_snapshot() && metric.scope != Scope::Snapshot {
                return Err(QueryError::SameInEverySnapshot(metric.name.clone()));
            }
        }
        Ok(())
    }

    /// What is no regular expression must be a name, on either side. Otherwise it was mistyped.
    fn check_patterns(&self, profile: &Profile) -> Result<(), QueryError> {
        let sides = || [profile].into_iter().chain(self.baseline.iter().map(|old| &*old.profile));
        let is_named = |pattern: &Pattern, side: &Profile| {
            let modules = side.symbols.functions().filter_map(|function| side.symbols.module(function));
            let values = side.labels.sets().flat_map(|set| side.labels.pairs(set)).map(|(_, value)| value);
            values.chain(modules).any(|name| pattern.matches(name))
                || side.labels.threads().any(|name| pattern.matches(&name))
                || pattern.functions(&side.symbols).contains(&true)
        };
        let labels = self.baseline.iter().flat_map(|old| &old.selection.labels).chain(&self.selection.labels);
        for pattern in
            self.transforms.iter().filter_map(Transform::pattern).chain(labels.map(|it| &it.values))
        {
            if let Some(cause) = pattern.error().filter(|_| !sides().any(|side| is_named(pattern, side))) {
                return Err(QueryError::BadPattern { pattern: pattern.label(), cause: cause.into() });
            }
        }
        Ok(())
    }

    fn check_side(&self, profile: &Profile, selection: &Selection, side: Side) -> Result<(), QueryError> {
        let stackless = self.transforms.iter().find(|transform| transform.needs_stacks());
        if let Some(transform) = stackless.filter(|_| self.shape(profile) == Shape::Flat) {
            return Err(QueryError::NeedsStacks { flag: transform.flag(), side });
        }
        let labels = &profile.labels;
        for key in selection.labels.iter().map(|filter| &filter.key).chain(&self.split) {
            match key {
                LabelKey::Thread if labels.threads().next().is_none() => {
                    return Err(QueryError::NoThreads(side));
                }
                LabelKey::Named(key) if !labels.keys().contains(&key.as_str()) => {
                    let keys = labels.keys().map(str::to_owned).collect();
                    return Err(QueryError::NoSuchLabel { key: visible(key).into(), keys, side });
                }
                LabelKey::Thread | LabelKey::Named(_) => {}
            }
        }
        if selection.time.is_some() && profile.time_span.is_none() {
            return Err(QueryError::NoTimes(side));
        }
        Ok(())
    }
}

/// The first metric that is measured per snapshot.
pub fn snapshot_metric(profile: &Profile) -> Option<MetricId> {
    profile.metric_ids().find(|&metric| profile.metric(metric).scope == Scope::Snapshot)
}
