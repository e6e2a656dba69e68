//! What a query has to say besides its numbers, and the words for it.

use itertools::Itertools;

use super::{Basis, Costs, Query, Share, ZoomError};
use crate::model::{Profile, Shape, Unit};
use crate::text::units::grouped;

/// Why a profile cannot answer a query.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum QueryError {
    #[error("{flag} needs stacks, and {side} is a flat table with no callers")]
    NeedsStacks { flag: &'static str, side: Side },
    #[error("{0} names no threads")]
    NoThreads(Side),
    #[error("{side} has no label `{key}`; {}", match &keys[..] {
        [] => "it has no labels at all".into(),
        _ => format!("its labels are: {}", keys.iter().take(30).join(", ")),
    })]
    NoSuchLabel { key: String, keys: Vec<String>, side: Side },
    #[error("{0} has no timed samples to take a range of")]
    NoTimes(Side),
    #[error("the units differ: `{}` is in {} and `{}` in {}; choose a metric that both have",
        old.0, old.1.name(), new.0, new.1.name())]
    UnitsDiffer { old: (String, Unit), new: (String, Unit) },
    #[error("`{0}` covers the whole run, so it is the same in every snapshot")]
    SameInEverySnapshot(String),
    #[error("{cause} The metrics are: {}", metrics.join(", "))]
    Metric { cause: MetricError, metrics: Vec<String> },
    #[error("`{pattern}` is in no name, and is {cause}")]
    BadPattern { pattern: String, cause: String },
    #[error(transparent)]
    Zoom(#[from] ZoomError),
    #[error("the profile has no snapshots")]
    NoSnapshots,
    #[error("there is no snapshot {wanted}; the file has {first} to {last}")]
    NoSuchSnapshot { wanted: u64, first: u64, last: u64 },
}

/// Why a name picks no metric.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum MetricError {
    #[error("`{0}` is a ratio and does not add up; `top` shows it beside each function.")]
    IsRatio(String),
    #[error("several metrics start with `{0}`.")]
    Ambiguous(String),
    #[error("there is no metric `{wanted}`; did you mean `{close}`?")]
    Misspelt { wanted: String, close: String },
    #[error("there is no metric `{0}`.")]
    Unknown(String),
}

impl QueryError {
    /// The message for someone who asked with flags, not keys.
    pub fn as_usage(&self) -> String {
        format!("{}{self}", if matches!(self, QueryError::NeedsStacks { .. }) { "--" } else { "" })
    }
}

/// One of the two profiles of a comparison.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum Side {
    #[strum(to_string = "this profile")]
    New,
    #[strum(to_string = "the baseline")]
    Old,
}

/// Something about an answer that the user may not expect.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum QueryWarning {
    /// Holds the filter's label.
    #[error("`{0}` matches nothing")]
    Unmatched(String),
    #[error("the filters match nothing that has a cost")]
    NothingLeft,
    /// Holds the time from the first sample to the last.
    #[error("the filters match nothing that has a cost; the samples span {}", Unit::Nanoseconds.short(*.0))]
    NothingInRange(i64),
    #[error("snapshot {0} has no tree, so only its total is known")]
    NoTree(u64),
    #[error("snapshot {0} has no tree, so only its total is known and the filters are not applied to it")]
    NoTreeToFilter(u64),
    #[error("{largest} is larger than {shown}, {}",
        if *is_peak { "the marked peak" } else { "the largest with a tree" })]
    LargerSnapshot { largest: SizedSnapshot, shown: SizedSnapshot, is_peak: bool },
    #[error("the profile has no source lines, so its rows stay functions. {0}")]
    NoLines(&'static str),
    #[error("most of the cost has no source line, so those rows stay functions. {0}")]
    FewLines(&'static str),
    #[error(
        "the file has no clock: each thread's samples are laid end to end, so the range is not one of real time"
    )]
    NoClock,
    #[error("the profile has no memory timeline")]
    NoTimeline,
    #[error("this report shows the whole profile; filters apply to top, tree, diff and export")]
    FiltersIgnored,
    #[error(
        "the outer frames differ, so the baseline's branches were put under the new profile's callers; ≈ marks the totals that this changes"
    )]
    LinedUp,
    #[error("one side has no cost, so the baseline is not scaled")]
    NotScaled,
    #[error("`{new}` is compared with the baseline's `{old}`")]
    OtherMetric { new: String, old: String },
    #[error("in the {}, {}", if *.0 == Side::New { "new profile" } else { "baseline" }, .1)]
    OnlyIn(Side, Box<QueryWarning>),
}

/// A snapshot's number and its size in bytes.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[error("snapshot {0} ({size})", size = Unit::Bytes.short(*.1))]
pub struct SizedSnapshot(pub u64, pub i64);

/// A way in which the numbers shown differ from those in the file. Reports write it as a sentence.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Caveat {
    #[error("Filtered: {}; keeps {kept} of {}", filters.join(", "), unit.short(kept.whole))]
    Filtered { filters: Vec<String>, kept: Share, unit: Unit },
    #[error("The costs have both signs, so percentages are of {}, as in pprof.", .1.short(*.0))]
    SharesOf(i64, Unit),
    #[error("The old costs are scaled to the new total.")]
    Scaled,
    #[error("Costs are the means of {0} runs.")]
    MeanOfRuns(usize),
    #[error("Estimated: the file has only caller-callee pairs, so costs are shared out in proportion.")]
    Estimated,
    #[error("Inferred: {} of {} rows could have another caller.", grouped(*rows as i64), grouped(*of as i64))]
    Inferred { rows: usize, of: usize },
    #[error("{0} of the total has no frame left, and is in no row.")]
    Frameless(Share),
    #[error("Allocator frames are hidden; --allocators shows them.")]
    AllocatorsHidden,
    #[error("Inlined functions count as the functions that hold them; --inline shows them.")]
    InlinedMerged,
}

impl Caveat {
    /// All that hold for an answer.
    pub fn of(profile: &Profile, query: &Query, costs: &Costs) -> Vec<Caveat> {
        let filtered =
            || Caveat::Filtered { filters: query.filter_labels(), kept: costs.kept(), unit: costs.unit() };
        let has_frameless = !query.transforms.is_empty()
            && costs.frameless() > 0
            && costs.metric().has_self
            && query.unfilterable_snapshot(profile).is_none();
        let caveats = [
            query.is_filtered().then(filtered),
            costs.share_of().map(|whole| Caveat::SharesOf(whole, costs.unit())),
            query.baseline.as_ref().filter(|old| old.normalize).map(|_| Caveat::Scaled),
            (profile.run_count() > 1 && !matches!(costs.noise.basis, Basis::Runs { .. }))
                .then(|| Caveat::MeanOfRuns(profile.run_count())),
            (costs.shape == Shape::Estimated).then_some(Caveat::Estimated),
            Caveat::inferred(profile).filter(|_| costs.has_inferred()),
            has_frameless.then(|| Caveat::Frameless(costs.share(costs.frameless()))),
            (profile.has_allocator_frames && !query.allocators).then_some(Caveat::AllocatorsHidden),
            (query.merges_inlined && profile.symbols.has_inlined()).then_some(Caveat::InlinedMerged),
        ];
        caveats.into_iter().flatten().collect()
    }

    /// How many of a tree's rows have a caller that is a guess, if any do.
    pub fn inferred(profile: &Profile) -> Option<Caveat> {
        let rows = profile.inferred.iter().unique().count();
        (rows > 0).then(|| Caveat::Inferred { rows, of: profile.stacks.count() - 1 })
    }

    /// The few words that the screen has room for.
    pub fn label(&self) -> String {
        match self {
            Caveat::Filtered { kept, .. } => format!("keeps {kept}"),
            Caveat::SharesOf(whole, unit) => format!("% of {}", unit.short(*whole)),
            Caveat::Scaled => "scaled to equal totals".into(),
            Caveat::MeanOfRuns(runs) => format!("means of {runs} runs"),
            Caveat::Estimated => "≈ estimated".into(),
            Caveat::Inferred { rows, of } if 2 * rows > *of => "≈ mostly inferred".into(),
            Caveat::Inferred { .. } => "≈ partly inferred".into(),
            Caveat::Frameless(share) => format!("{share} has no frame left"),
            Caveat::AllocatorsHidden => "allocator frames hidden".into(),
            Caveat::InlinedMerged => "inlined frames merged".into(),
        }
    }
}
