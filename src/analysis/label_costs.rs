//! What each value of a label costs.

use std::borrow::Cow;
use std::cmp::Reverse;

use foldhash::HashMap;
use itertools::Itertools;

use super::aggregate::SampleFilter;
use super::{Costs, LabelKey, Query, Selection};
use crate::model::{MetricId, Profile};

/// The cost of each set of labels in one metric.
#[derive(Debug, Default)]
pub struct LabelCosts {
    metric: MetricId,
    /// By [`crate::model::LabelsId`], as the samples hold them.
    sums: Vec<i64>,
}

/// A value of a label, or `None` for the samples without one, and its cost.
pub type ValueCost<'a> = (Option<Cow<'a, str>>, i64);

impl LabelCosts {
    /// After the transforms and within the range, but whichever labels are chosen.
    pub(super) fn new(profile: &Profile, query: &Query, costs: &Costs) -> LabelCosts {
        let mut sums = vec![0; profile.labels.sets().len()];
        if sums.len() > 1 {
            let filter =
                SampleFilter::new(profile, &Selection { labels: Vec::new(), ..query.selection.clone() });
            for (row, _, value) in filter.samples(&costs.transformed, query.metric) {
                sums[costs.transformed.samples.labels(row).index()] += value;
            }
        }
        LabelCosts { metric: query.metric, sums }
    }

    /// Before all filters.
    pub fn unfiltered(profile: &Profile, query: &Query) -> LabelCosts {
        let Query { metric, ref selection, .. } = *query;
        let filter =
            SampleFilter::new(profile, &Selection { snapshot: selection.snapshot, ..Selection::default() });
        let mut sums = vec![0; profile.labels.sets().len()];
        for row in filter.rows(&profile.samples, metric) {
            sums[profile.samples.labels(row).index()] += profile.samples.value(metric, row);
        }
        LabelCosts { metric, sums }
    }

    /// The values of `key` among the samples that pass the filters on other keys, largest first. The samples without
    /// the label come last, if they have a cost.
    pub fn values<'a>(
        &self,
        profile: &'a Profile,
        key: &LabelKey,
        selection: &Selection,
    ) -> Vec<ValueCost<'a>> {
        let mut sums = self.sums.clone();
        for other in selection.labels.iter().filter(|filter| filter.key != *key) {
            sums.iter_mut()
                .zip(other.sets(&profile.labels))
                .for_each(|(sum, passes)| *sum *= i64::from(passes));
        }
        let mut values = HashMap::<_, i64>::default();
        for (set, sum) in profile.labels.sets().zip(sums) {
            *values.entry(key.value(&profile.labels, set)).or_default() += sum;
        }
        let metric = profile.metric(self.metric);
        let settled = values.into_iter().map(|(value, sum)| (value, metric.settle(sum)));
        let listed = settled.filter(|(value, cost)| value.is_some() || *cost != 0);
        let rank = |(value, cost): &ValueCost| (value.is_none(), Reverse(*cost));
        listed.sorted_by(|a, b| rank(a).cmp(&rank(b)).then(a.0.cmp(&b.0))).collect()
    }
}
