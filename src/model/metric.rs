//! What a profile measures.

use foldhash::HashMap;

use super::{FunctionId, MetricId, Unit};
use crate::text::decimal::proportion;

/// What a metric's values cover.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// The whole run: all samples add up.
    Run,
    /// One instant, such as live bytes: only the samples of one snapshot add up.
    Snapshot,
}

/// What time a sample's cost covers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    /// A range has all of it or none.
    Moment,
    /// The cost is the nanoseconds that it lasted, from the sample's time on.
    Duration,
    /// A duration in which the thread did not run.
    Wait,
}

/// What a figure is that is not exact.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bound {
    Upper,
    Lower,
    /// A sum of an upper bound and a lower one, which may be off either way.
    Neither,
}

impl Bound {
    /// What the sum of two such figures is.
    pub fn plus(self, other: Bound) -> Bound {
        if self == other { self } else { Bound::Neither }
    }
}

/// A cost that adds up over stacks.
#[derive(Clone, Debug)]
pub struct Metric {
    pub name: String,
    pub unit: Unit,
    pub scope: Scope,
    pub extent: Extent,
    /// Samples hold this many parts for each unit, so that fractions are summed first and rounded once.
    pub parts: i64,
    /// The value of the last printed digit, in a report that rounds; 0 in an exact file. Where it is not 0, a
    /// negative self cost is left over from rounding: it keeps the printed totals true, and is shown as 0.
    pub resolution: i64,
    /// False for a flat table that has only an inclusive column.
    pub has_self: bool,
    /// The self costs were partly worked out from the totals.
    pub is_self_inferred: bool,
    /// Inclusive costs that a flat table or a call graph gives, and stacks cannot reproduce.
    pub stated_totals: HashMap<FunctionId, i64>,
    /// The denominator of percentages, in whole units, where the samples have both signs and their net sum means
    /// nothing. As in pprof, it is the sum of the absolute values: of the baseline's samples if they are marked, or
    /// else of all.
    pub share_of: Option<i64>,
}

impl Metric {
    /// An exact metric over the whole run.
    pub fn new(name: &str, unit: Unit) -> Self {
        let name = name.to_owned();
        let stated_totals = HashMap::default();
        Metric {
            name,
            unit,
            scope: Scope::Run,
            extent: Extent::Moment,
            parts: 1,
            resolution: 0,
            has_self: true,
            is_self_inferred: false,
            stated_totals,
            share_of: None,
        }
    }

    /// Converts a sum of sample values to whole units, as it is reported.
    pub fn settle(&self, sum: i64) -> i64 {
        let value = proportion(sum, 1, self.parts);
        if self.resolution > 0 { value.max(0) } else { value }
    }
}

/// What lies between two samples, in the words of a pprof profile: 10,000,000 `nanoseconds` of `cpu`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Period {
    pub name: String,
    pub unit: String,
    /// 0 if the file does not say.
    pub amount: i64,
}

/// A figure that a file gives for each function and that must never be added, such as cycles per instruction.
#[derive(Clone, Debug)]
pub struct Ratio {
    pub name: String,
    /// `None` where several rows of one function disagree.
    pub values: HashMap<FunctionId, Option<f64>>,
}

/// A quotient of two metrics that means something for any set of stacks, such as the mean size of an allocation.
#[derive(Clone, Debug)]
pub struct Mean {
    pub name: &'static str,
    pub dividend: MetricId,
    pub divisor: MetricId,
    /// Multiplies the quotient.
    pub factor: f64,
    /// `None` for a plain number.
    pub unit: Option<Unit>,
}
