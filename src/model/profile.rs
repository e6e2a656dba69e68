//! A loaded profile.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::Serialize;

use foldhash::HashMap;

use super::{
    Bound, CallGraph, Error, FunctionId, Labels, Mean, Metric, MetricId, Module, Period, Ratio, Result,
    Samples, Snapshot, Spans, StackId, Stacks, Symbols, Timeline, Warning,
};

/// How much a file knows about stacks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Shape {
    /// Whole stacks.
    #[default]
    Exact,
    /// Caller-callee pairs, from which a tree can only be estimated.
    Estimated,
    /// Functions with no callers.
    Flat,
}

/// Which end of a stack a tree starts from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, clap::ValueEnum, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
#[serde(rename_all = "kebab-case")]
pub enum Direction {
    /// Outermost callers first
    #[default]
    TopDown,
    /// Innermost frames first, with their callers below them
    BottomUp,
}

impl Direction {
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// What stands between two frames of a path. It points to the callee.
    pub fn arrow(self) -> &'static str {
        match self {
            Direction::TopDown => " › ",
            Direction::BottomUp => " ‹ ",
        }
    }

    pub fn inverted(self) -> Self {
        match self {
            Direction::TopDown => Direction::BottomUp,
            Direction::BottomUp => Direction::TopDown,
        }
    }
}

/// The stack that the explorer opens on, and a fact that says why.
#[derive(Clone, Debug)]
pub struct Highlight {
    pub stack: StackId,
    pub label: &'static str,
    pub text: String,
}

/// All that a file holds, whatever its format. It has at least one metric, and no sum of one metric's samples
/// (within one snapshot, for a metric that has them) overflows.
#[derive(Clone, Debug, Default)]
pub struct Profile {
    pub format: &'static str,
    pub shape: Shape,
    pub symbols: Arc<Symbols>,
    /// The builds that the frames' addresses are in. A path stands twice if two builds of it were profiled.
    pub modules: BTreeSet<Module>,
    /// The file has addresses that were left out. They multiply the frames, so they are read only for machine code.
    pub omits_addresses: bool,
    /// Where the samples of a stack were, as lines with counts, if its innermost frame has only its function's first line.
    pub ticks: HashMap<StackId, Vec<(u32, u32)>>,
    pub stacks: Arc<Stacks>,
    pub samples: Arc<Samples>,
    /// For repeated runs, the row of the samples at which each ends. The metrics' parts then make each cost a mean.
    pub run_ends: Vec<usize>,
    pub metrics: Vec<Metric>,
    pub default_metric: MetricId,
    pub default_direction: Direction,
    /// pprof compares and merges only profiles whose periods are of one kind, so an export must keep it.
    pub period: Option<Period>,
    pub labels: Labels,
    pub spans: Spans,
    /// The first and the last time on the file's clock. Time counts from the first sample or call, so a marker or an
    /// asynchronous span may start before it.
    pub time_span: Option<(i64, i64)>,
    /// The samples have no clock of their own, and their times are those at which they arrived.
    pub has_arrival_times: bool,
    /// For how many nanoseconds a server recorded each piece, all of whose samples have the time of its start.
    pub piece_length: i64,
    pub timeline: Option<Timeline>,
    /// Empty unless the shape is [`Shape::Estimated`].
    pub graph: CallGraph,
    /// The functions whose stated totals are only bounds.
    pub bounded_totals: HashMap<FunctionId, Bound>,
    pub ratios: Vec<Ratio>,
    pub means: Vec<Mean>,
    /// A word for the stacks that have a cost in this metric, such as `cold`.
    pub mark: Option<(&'static str, MetricId)>,
    /// Stacks whose link to their parent is a guess.
    pub inferred: Vec<StackId>,
    /// Stacks end inside the allocator, whose frames are hidden unless asked for.
    pub has_allocator_frames: bool,
    /// Inlined frames count as the functions that hold them unless asked for, as they do in the producer's own reports.
    pub merges_inlined: bool,
    /// The file was cut to its largest rows, so a function that is absent may still have a cost.
    pub is_partial: bool,
    /// A sample's time is the sum of the weights before it, and leaves out the times at which its thread was idle.
    pub has_summed_times: bool,
    /// The cost in no function is that of missing rows, and so may belong below any caller.
    pub lacks_rows: bool,
    /// A flat table gives each of its functions in every metric, so a row with no cost says something and is shown.
    pub lists_zero_costs: bool,
    pub highlight: Option<Highlight>,
    /// What the header says, as label and text.
    pub facts: Vec<(String, String)>,
    /// What a file that marks its truncated stacks says of them. It is among the facts too.
    pub truncated_stacks: Option<String>,
    /// How to make this producer record whole stacks, as a sentence.
    pub deeper_stacks: Option<&'static str>,
    /// How to make this producer record source lines, as a sentence.
    pub with_lines: Option<&'static str>,
    pub warnings: Vec<Warning>,
}

impl Profile {
    /// Advice for code that has no source lines.
    pub fn how_to_get_lines(&self) -> &'static str {
        match self.modules.is_empty() {
            true => {
                self.with_lines.unwrap_or("They have to be in the file, which has no addresses to look up.")
            }
            false => "Build with -g, install the debug package, or give the debug file with --binary PATH.",
        }
    }

    /// Turns the sums of so many runs into their means.
    pub(super) fn average(&mut self, runs: i64) -> Result<()> {
        for metric in &mut self.metrics {
            metric.parts = metric.parts.checked_mul(runs).ok_or_else(|| Error::overflow(None, "a cost"))?;
            metric.share_of = metric.share_of.map(|whole| whole / runs);
        }
        self.graph.average_counts(runs);
        Ok(())
    }

    /// How many runs its costs are the mean of.
    pub fn run_count(&self) -> usize {
        self.run_ends.len().max(1)
    }

    pub fn metric(&self, id: MetricId) -> &Metric {
        &self.metrics[id.index()]
    }

    /// The snapshot at a position in the timeline.
    pub fn snapshot(&self, position: Option<usize>) -> Option<&Snapshot> {
        self.timeline.as_ref()?.snapshots.get(position?)
    }

    pub fn metric_ids(&self) -> impl Iterator<Item = MetricId> + use<> {
        (0..self.metrics.len()).map(MetricId::at)
    }
}
