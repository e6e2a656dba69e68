//! A query in the user's words, which outlives any one profile.

use std::sync::Arc;

use itertools::Itertools;

use super::diagnostics::MetricError;
use super::{
    Baseline, Grouping, LabelFilter, LabelKey, Library, Pattern, Query, QueryError, Selection, Transform,
};
use crate::model::{Direction, MetricId, Origin, Profile, Scope};

/// What the flags say: names and numbers in place of positions, and `None` for the file's own choice.
#[derive(Clone, Debug, Default)]
pub struct Request {
    pub metric: Option<String>,
    pub snapshot: Option<u64>,
    /// Only its labels and its range count.
    pub selection: Selection,
    pub transforms: Vec<Transform>,
    pub grouping: Grouping,
    pub allocators: bool,
    pub merges_inlined: Option<bool>,
    pub split: Vec<LabelKey>,
    pub direction: Option<Direction>,
    /// The names for [`super::Tree::find`]. A zoom is a place in the answer, and no part of the query.
    pub zoom: Vec<String>,
    /// Several are merged.
    pub base: Vec<Origin>,
    pub base_snapshot: Option<u64>,
    /// The labels and the range that the baseline has in place of those above.
    pub base_selection: Selection,
    pub normalize: bool,
    pub library: Arc<Library>,
}

impl Request {
    /// The query that this means for `profile`. `base` is the profile that [`Request::base`] names.
    pub fn query(&self, profile: &Arc<Profile>, base: Option<Arc<Profile>>) -> Result<Query, QueryError> {
        let defaults = Query::new(profile);
        let mut query = Query {
            selection: Selection { snapshot: defaults.selection.snapshot, ..self.selection.clone() },
            transforms: self.transforms.clone(),
            grouping: self.grouping,
            allocators: self.allocators,
            merges_inlined: self.merges_inlined.unwrap_or(defaults.merges_inlined),
            split: self.split.clone(),
            direction: self.direction.unwrap_or(defaults.direction),
            library: Arc::clone(&self.library),
            ..defaults
        };
        if self.snapshot.is_some() || self.base_snapshot.is_some() && base.is_none() {
            query.choose_snapshot(profile, find_snapshot(profile, self.snapshot)?);
        }
        if let Some(name) = &self.metric {
            query.metric = find_metric(profile, name)?;
        }
        if self.has_baseline() || base.is_some() {
            let profile = base.unwrap_or_else(|| Arc::clone(profile));
            let snapshot = match self.base_snapshot {
                None if self.base.is_empty() && self.base_selection.is_partial() => query.selection.snapshot,
                None => Query::new(&profile).selection.snapshot,
                number => Some(find_snapshot(&profile, number)?),
            };
            let selection = Selection { snapshot, ..self.base_selection.clone() };
            query.baseline =
                Some(Baseline { profile, origins: self.base.clone(), selection, normalize: self.normalize });
        }
        if let Some(baseline) = query.baseline.as_ref().filter(|_| self.metric.is_none()) {
            query.metric = baseline.shared_metric(profile, query.metric);
        }
        query.check(profile).map(|()| query)
    }

    pub fn has_baseline(&self) -> bool {
        !self.base.is_empty() || self.base_snapshot.is_some() || self.base_selection.is_partial()
    }

    /// The shortest request that gives `query`.
    pub fn of(query: &Query, profile: &Profile) -> Request {
        let number = |profile: &Profile, position: Option<usize>| {
            let is_default = profile.timeline.as_ref()?.default_position() == position;
            profile.snapshot(position).filter(|_| !is_default).map(|snapshot| snapshot.number)
        };
        let metric = profile.metric(query.metric);
        let baseline = query.baseline.as_ref();
        let base_snapshot = baseline.and_then(|old| match old.is_own_snapshot() {
            false => number(&old.profile, old.selection.snapshot),
            true => Some(old.profile.snapshot(old.selection.snapshot)?.number),
        });
        Request {
            metric: (query.metric != profile.default_metric).then(|| metric.name.clone()),
            snapshot: number(profile, query.selection.snapshot).filter(|_| metric.scope == Scope::Snapshot),
            selection: query.selection.clone(),
            transforms: query.transforms.clone(),
            grouping: query.grouping,
            allocators: query.allocators,
            merges_inlined: Some(query.merges_inlined).filter(|&merges| merges != profile.merges_inlined),
            split: query.split.clone(),
            direction: (query.direction != profile.default_direction).then_some(query.direction),
            zoom: Vec::new(),
            base: baseline.map(|old| old.origins.clone()).unwrap_or_default(),
            base_snapshot,
            base_selection: baseline.map(|old| old.selection.clone()).unwrap_or_default(),
            normalize: baseline.is_some_and(|old| old.normalize),
            library: Arc::clone(&query.library),
        }
    }

    /// The flags that say the same.
    pub fn arguments(&self) -> Vec<String> {
        let switch = |on: bool| on.then_some(None);
        let word = |base: &Origin| if *base == Origin::Stdin { "-".into() } else { base.name() };
        let flags = [
            ("metric", self.metric.clone().map(Some)),
            ("snapshot", self.snapshot.map(|number| Some(number.to_string()))),
            ("direction", self.direction.map(|direction| Some(direction.name().to_owned()))),
            ("group", (self.grouping != Grouping::Function).then(|| Some(self.grouping.name()))),
            ("allocators", switch(self.allocators)),
            ("inline", switch(self.merges_inlined == Some(false))),
            ("no-inline", switch(self.merges_inlined == Some(true))),
            ("base-snapshot", self.base_snapshot.map(|number| Some(number.to_string()))),
            ("normalize", switch(self.normalize)),
        ];
        let given = flags.into_iter().filter_map(|(flag, value)| Some((flag, value?)));
        let transforms = self.transforms.iter().map(|it| (it.flag(), it.pattern().map(Pattern::source)));
        let split = self.split.iter().map(|key| match key {
            LabelKey::Thread => ("split-threads", None),
            LabelKey::Named(key) => ("split-by", Some(key.clone())),
        });
        let words = given
            .chain(selection_flags(&self.selection, ["thread", "label", "time"]))
            .chain(selection_flags(&self.base_selection, ["base-thread", "base-label", "base-time"]))
            .chain(split)
            .chain(self.base.iter().map(|base| ("base", Some(word(base)))))
            .chain(transforms)
            .chain(self.zoom.iter().map(|name| ("zoom", Some(name.clone()))))
            .flat_map(|(flag, value)| match value {
                Some(value) if value.starts_with('-') => vec![format!("--{flag}={value}")],
                value => [format!("--{flag}")].into_iter().chain(value).collect(),
            });
        words.collect()
    }
}

fn selection_flags(
    selection: &Selection,
    [thread, label, time]: [&'static str; 3],
) -> impl Iterator<Item = (&'static str, Option<String>)> {
    let labels = selection.labels.iter().map(move |LabelFilter { key, values }| match key {
        LabelKey::Thread => (thread, Some(values.source())),
        LabelKey::Named(key) => (label, Some(format!("{key}={}", values.source()))),
    });
    labels.chain(selection.time.map(|range| (time, Some(range.source()))))
}

/// The exact name, else ignoring case, else a unique prefix.
fn find_metric(profile: &Profile, wanted: &str) -> Result<MetricId, QueryError> {
    let names: Vec<&str> = profile.metrics.iter().map(|metric| metric.name.as_str()).collect();
    let lower = wanted.to_lowercase();
    let only = |test: &dyn Fn(&str) -> bool| names.iter().copied().positions(test).exactly_one().ok();
    let found = only(&|name| name == wanted)
        .or_else(|| only(&|name| name.to_lowercase() == lower))
        .or_else(|| only(&|name| name.to_lowercase().starts_with(&lower)));
    found.map(MetricId::at).ok_or_else(|| {
        let similarity = |name: &&str| (strsim::jaro_winkler(&name.to_lowercase(), &lower) * 1000.0) as u32;
        let close = names.iter().copied().filter(|name| similarity(name) > 750).max_by_key(similarity);
        let wanted = wanted.to_owned();
        let cause = if profile.ratios.iter().any(|ratio| ratio.name.to_lowercase() == lower) {
            MetricError::IsRatio(wanted)
        } else if names.iter().any(|name| name.to_lowercase().starts_with(&lower)) {
            MetricError::Ambiguous(wanted)
        } else if let Some(close) = close {
            MetricError::Misspelt { wanted, close: close.into() }
        } else {
            MetricError::Unknown(wanted)
        };
        QueryError::Metric { cause, metrics: names.iter().map(|&name| name.into()).collect() }
    })
}

fn find_snapshot(profile: &Profile, number: Option<u64>) -> Result<usize, QueryError> {
    let timeline = profile.timeline.as_ref().ok_or(QueryError::NoSnapshots)?;
    let snapshots = &timeline.snapshots;
    let [first, last] = [snapshots.first(), snapshots.last()].map(|end| end.map_or(0, |end| end.number));
    let position = number.map_or(timeline.default_position(), |number| timeline.position(number));
    position.ok_or(QueryError::NoSuchSnapshot { wanted: number.unwrap_or(0), first, last })
}
