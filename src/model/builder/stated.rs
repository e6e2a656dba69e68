//! Holds what was read against the totals and percentages that the file itself states.
//!
//! A row of 2 s that is called 25% says that the whole is 8 s, give or take the rounding of both. All such rows must
//! allow one whole, so only the two that bound it most tightly are kept.

use std::collections::BTreeMap;

use super::Builder;
use crate::model::WarningKind::{Incomplete, Inconsistent};
use crate::model::{MetricId, Scope};
use crate::text::decimal::proportion;
use crate::text::units::percent;

/// A printed value, and how far from the true one rounding may have left it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Rounded {
    pub value: i64,
    pub error: i64,
}

impl Rounded {
    /// A share of 100%.
    pub const WHOLE_SHARE: i64 = 1_000_000;

    pub fn exact(value: i64) -> Rounded {
        Rounded { value, error: 0 }
    }

    fn least(self) -> i64 {
        self.value.saturating_sub(self.error)
    }

    fn most(self) -> i64 {
        self.value.saturating_add(self.error)
    }
}

/// What a file has stated so far.
#[derive(Clone, Debug, Default)]
pub(super) struct Stated {
    totals: Vec<Total>,
    wholes: BTreeMap<MetricId, Whole>,
    may_be_negative: bool,
}

#[derive(Clone, Copy, Debug)]
struct Total {
    metric: MetricId,
    total: Rounded,
    source: &'static str,
    line: Option<u64>,
}

/// The range in which the percentages of a metric put its whole.
#[derive(Clone, Copy, Debug)]
struct Whole {
    least: Bound,
    most: Bound,
}

/// One end of that range, and the row that sets it.
#[derive(Clone, Copy, Debug)]
struct Bound {
    limit: i64,
    cost: i64,
    share: i64,
    line: u64,
}

impl Builder {
    /// Says that the costs of a metric should add up to `total`, whose error includes theirs. `source` is where the
    /// file says so, such as ``its `totals:` line``.
    pub fn expect_total(
        &mut self,
        metric: MetricId,
        total: Rounded,
        source: &'static str,
        line: Option<u64>,
    ) {
        self.stated.totals.push(Total { metric, total, source, line });
    }

    /// Says that a row gives `cost` as `share` of the metric's whole, in millionths.
    pub fn expect_share(&mut self, metric: MetricId, cost: Rounded, share: Rounded, line: u64) {
        let bound = |limit| Bound { limit, cost: cost.value, share: share.value, line };
        let whole = |cost, share| proportion(cost, Rounded::WHOLE_SHARE, share);
        let least = bound(whole(cost.least().max(0), share.most().max(1)));
        let most = bound(if share.least() > 0 { whole(cost.most(), share.least()) } else { i64::MAX });
        let known = self.stated.wholes.entry(metric).or_insert(Whole { least, most });
        known.least = std::cmp::max_by_key(least, known.least, |bound| bound.limit);
        known.most = std::cmp::min_by_key(known.most, most, |bound| bound.limit);
    }

    /// Says that the file can be a difference of two profiles, whose total may be below zero.
    pub fn allow_negative_totals(&mut self) {
        self.stated.may_be_negative = true;
    }

    /// Checks and forgets the shares so far, for a file with several wholes. The rows add up to `part` of this one.
    pub fn check_shares(&mut self, metric: MetricId, part: i64) {
        if let Some(whole) = self.stated.wholes.remove(&metric) {
            self.warn_of_contradiction(metric, whole, Rounded::exact(part));
        }
    }

    /// Checks the sum of each metric that covers the whole run.
    pub(super) fn check_stated(&mut self) {
        let Stated { totals, wholes, may_be_negative } = std::mem::take(&mut self.stated);
        // A lost row is missing from every metric, and one warning says so.
        let mut has_warned = false;
        for metric in (0..self.profile.metrics.len()).map(MetricId::at) {
            let about = self.profile.metric(metric);
            if about.scope != Scope::Run {
                continue;
            }
            let values = self.samples.values(metric);
            let value =
                proportion(values.iter().fold(0, |sum, &value| value.wrapping_add(sum)), 1, about.parts);
            let sum = Rounded { value, error: about.resolution.saturating_mul(values.len() as i64 + 1) / 2 };
            if value < 0 && !may_be_negative {
                let total = about.unit.short(value);
                let message = format!(
                    "the total of `{}` is negative, {total}, so its percentages mean nothing",
                    about.name
                );
                self.warn(None, Inconsistent(message.into()));
            }
            has_warned = has_warned
                || totals.iter().any(|total| total.metric == metric && self.warn_of_total(total, value))
                || wholes.get(&metric).is_some_and(|&whole| self.warn_of_shares(metric, whole, sum));
        }
    }

    /// Returns whether it warned, as do the two below.
    fn warn_of_total(&mut self, stated: &Total, sum: i64) -> bool {
        let Total { metric, total, source, line } = *stated;
        if (total.least()..=total.most()).contains(&sum) {
            return false;
        }
        let about = self.profile.metric(metric);
        let [found, wanted] = [sum, total.value].map(|value| about.unit.exact(value));
        let cause = if sum < total.value {
            "rows are missing or were edited"
        } else {
            "rows are repeated or were edited"
        };
        let message = format!(
            "the costs of `{}` do not add up to {source}: they are {found}, not {wanted}, so {cause}",
            about.name
        );
        self.profile.is_partial |= sum < total.value;
        self.warn(line, Inconsistent(message.into()));
        true
    }

    fn warn_of_shares(&mut self, metric: MetricId, whole: Whole, sum: Rounded) -> bool {
        let is_short = sum.most() < whole.least.limit;
        self.profile.is_partial |= is_short;
        if self.warn_of_contradiction(metric, whole, sum) {
            return true;
        } else if is_short {
            let all = if whole.most.limit < i64::MAX {
                whole.least.limit.midpoint(whole.most.limit)
            } else {
                whole.least.limit
            };
            let message = format!(
                "by the file's percentages, its rows hold only {} of `{}`; the total and the percentages shown are of \
                 these rows alone",
                percent(sum.value, all),
                self.profile.metric(metric).name
            );
            self.warn(None, Incomplete(message.into()));
        }
        is_short
    }

    fn warn_of_contradiction(&mut self, metric: MetricId, whole: Whole, sum: Rounded) -> bool {
        let Whole { least, most } = whole;
        let about = self.profile.metric(metric);
        let said = |row: Bound| {
            format!("{} as {}", about.unit.short(row.cost), percent(row.share, Rounded::WHOLE_SHARE))
        };
        // The row to name first is the one that the sum does not bear out.
        let (odd, other) = if sum.least() > most.limit { (most, least) } else { (least, most) };
        let against = if least.limit > most.limit {
            format!("line {} gives {}", other.line, said(other))
        } else if sum.least() > most.limit {
            format!("the rows add up to {}", about.unit.short(sum.value))
        } else {
            return false;
        };
        let message = format!(
            "the costs of `{}` disagree with the file's percentages: this row gives {}, but {against}; rows are \
             collapsed, missing, repeated or edited",
            about.name,
            said(odd)
        );
        self.warn(odd.line, Inconsistent(message.into()));
        true
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;
    use crate::model::{StackId, Unit};

    /// The warnings for rows of a cost and its whole percentage, and for a stated total.
    fn warnings(rows: &[(i64, i64)], total: Option<i64>) -> String {
        let mut builder = Builder::default();
        let metric = builder.metric("n", Unit::Count);
        for (line, &(cost, share)) in (1..).zip(rows) {
            builder.cost(StackId::ROOT, metric, cost);
            builder.expect_share(
                metric,
                Rounded::exact(cost),
                Rounded { value: share * 10_000, error: 5000 },
                line,
            );
        }
        if let Some(total) = total {
            builder.expect_total(metric, Rounded::exact(total), "its sum", None);
        }
        builder.finish("test").unwrap().warnings.iter().join("\n")
    }

    #[test]
    fn rounding_raises_no_alarm() {
        assert_eq!(warnings(&[(100, 33), (100, 33), (100, 33), (1, 0), (0, 0)], Some(301)), "");
    }

    #[test]
    fn each_disagreement_is_named() {
        assert!(warnings(&[(60, 60), (40, 40)], Some(101)).contains("its sum: they are 100, not 101"));
        assert!(warnings(&[(60, 60), (20, 20)], None).contains("hold only 80.0%"));
        assert!(warnings(&[(60, 60), (60, 60)], None).contains("the rows add up to 120"));
        assert!(warnings(&[(600, 60), (10, 40)], None).starts_with("line 2: the costs of `n` disagree"));
        assert!(warnings(&[(-5, 0)], None).contains("is negative"));
    }
}
