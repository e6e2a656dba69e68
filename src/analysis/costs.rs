//! An arena with its self costs: what every view of a query is made from.

use std::fmt;
use std::sync::{Arc, OnceLock};

use foldhash::{HashMap, HashSet};

use super::arena::Arena;
use super::noise::{Evidence, NoiseModel};
use super::sparse::Totals;
use super::transformed::{Transformed, group_of};
use super::{Amount, Grouping, QueryWarning, Verdict};
use crate::model::{
    Direction, FunctionId, Kind, Metric, MetricId, Shape, StackId, StacksBuilder, Symbols, Unit,
};
use crate::text::decimal::proportion;
use crate::text::units::{percent, share};

/// Self and inclusive cost.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cost {
    pub self_cost: Amount,
    pub total: Amount,
}

impl Cost {
    pub const ZERO: Cost = Cost { self_cost: Amount::Exact(0), total: Amount::Exact(0) };

    /// The total, or the self cost where the file gives no total.
    pub fn size(self) -> u64 {
        self.total.value().unwrap_or(self.self_cost.or_zero()).unsigned_abs()
    }
}

/// A part of a whole. It is written as a percentage.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Share {
    pub part: i64,
    pub whole: i64,
}

impl Share {
    /// 0 if there is no whole.
    pub fn fraction(self) -> f64 {
        share(self.part, self.whole)
    }
}

impl fmt::Display for Share {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.pad(&percent(self.part, self.whole))
    }
}

/// The costs of a node or a function, on both sides of a comparison.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct CostPair {
    pub new: Cost,
    /// Unknown throughout unless there is a baseline.
    pub old: Cost,
    pub verdict: Verdict,
}

impl CostPair {
    /// A pair whose noise is not known.
    pub fn unjudged(new: Cost, old: Cost) -> CostPair {
        CostPair { new, old, verdict: Verdict::default() }
    }

    pub(super) fn judged(new: Cost, old: Cost, verdict: Option<&Verdict>) -> CostPair {
        CostPair { new, old, verdict: verdict.map(|verdict| verdict.given(new, old)).unwrap_or_default() }
    }

    /// New less old.
    pub fn change(&self) -> Cost {
        Cost {
            self_cost: self.new.self_cost.less(self.old.self_cost),
            total: self.new.total.less(self.old.total),
        }
    }

    /// The best guess at the change in the self cost and in the total. Without a baseline, they are the costs themselves.
    pub fn likely_change(&self) -> [i64; 2] {
        [self.new.self_cost.likely_less(self.old.self_cost), self.new.total.likely_less(self.old.total)]
    }

    /// The change in the total, as a share of its larger side.
    pub fn relative_change(&self) -> Share {
        let [new, old] = [self.new.total, self.old.total].map(|total| total.or_zero().saturating_abs());
        Share { part: self.change().total.or_zero(), whole: new.max(old) }
    }
}

/// One metric of one profile, by node.
#[derive(Clone, Debug)]
pub struct Column {
    pub id: MetricId,
    pub metric: Arc<Metric>,
    /// The totals that the file states, by the arena's functions. Empty if the query makes them untrue.
    pub stated: Arc<HashMap<FunctionId, Amount>>,
    /// Some of those totals are not exact.
    pub has_bounds: bool,
    /// Self costs as the samples hold them: sum them, then [`Column::settle`] the sum.
    pub self_cost: Vec<i64>,
    /// See [`Costs::totals`].
    pub(super) totals: OnceLock<Totals>,
    /// For a baseline that is scaled: the total that it is to have, and the sum of its own self costs.
    pub scale: Option<(i64, i64)>,
    /// Inclusive costs follow from the arena. Otherwise only the stated ones are known.
    pub has_stacks: bool,
    /// Its stacks are those of the file, and are not estimated.
    pub is_tree: bool,
    /// The direction in which the producer pruned its tree. `None` if rows are missing from anywhere in it.
    pub pruned_in: Option<Direction>,
    /// The cost in rows that are pruned or lost their names, which a function that is absent may have had.
    pub pruned: i64,
    /// Any function that is absent may have had a cost.
    pub is_partial: bool,
    /// Every function has a row, even with no cost.
    pub lists_zero_costs: bool,
    /// In a comparison, what noise is judged from.
    pub evidence: Option<Arc<Evidence>>,
}

impl Column {
    /// A sum of [`Column::self_cost`] values as it is reported.
    pub fn settle(&self, sum: i64) -> i64 {
        let (numerator, denominator) = self.fraction();
        proportion(self.without_leftover(sum), numerator, denominator)
    }

    /// What a sum is multiplied by to be reported. It is one fraction, since scaling would magnify an earlier rounding.
    pub(super) fn fraction(&self) -> (i64, i64) {
        self.scale.unwrap_or((1, self.metric.parts))
    }

    /// See [`Metric::resolution`].
    fn without_leftover(&self, sum: i64) -> i64 {
        if self.metric.resolution > 0 { sum.max(0) } else { sum }
    }

    /// How large a sum is, without rounding or sign.
    pub fn size(&self, sum: i64) -> f64 {
        let (numerator, denominator) = self.fraction();
        (self.without_leftover(sum) as f64 * numerator as f64 / denominator as f64).abs()
    }

    pub fn total(&self) -> i64 {
        self.settle(self.self_cost.iter().sum())
    }

    /// Scales a baseline to the new side's total, unless either is zero.
    pub(super) fn scale_to(&mut self, total: i64) {
        let sum = self.self_cost.iter().sum();
        if self.metric.settle(sum) != 0 && total != 0 {
            self.scale = Some((total, sum));
        }
    }

    /// The column for an arena that has grown to `count` nodes.
    pub(super) fn extended(mut self, count: usize) -> Column {
        self.self_cost.reserve_exact(count - self.self_cost.len());
        self.self_cost.resize(count, 0);
        Column { totals: OnceLock::new(), ..self }
    }

    /// The column for an arena of `count` nodes, to which its own have moved. `None` drops a node's cost.
    pub fn moved(&self, count: usize, mut target: impl FnMut(StackId) -> Option<StackId>) -> Column {
        let mut self_cost = vec![0; count];
        for (stack, &cost) in self.self_cost.iter().enumerate().filter(|&(_, &cost)| cost != 0) {
            if let Some(target) = target(StackId::at(stack)) {
                self_cost[target.index()] += cost;
            }
        }
        let evidence = self.evidence.as_ref().map(|evidence| Arc::new(evidence.moved(target)));
        Column {
            self_cost,
            totals: OnceLock::new(),
            evidence,
            metric: Arc::clone(&self.metric),
            stated: Arc::clone(&self.stated),
            lists_zero_costs: false,
            ..*self
        }
    }
}

/// The answer to a query, before it is laid out as a tree or a table.
#[derive(Clone, Debug)]
pub struct Costs {
    pub(super) arena: Arena,
    /// The query's metric; then the baseline's, or else the metrics that means and marks need.
    pub(super) columns: Vec<Column>,
    pub(super) transformed: Arc<Transformed>,
    /// The nodes whose old totals changed when the trees were lined up.
    pub(super) shifted: Arc<HashSet<StackId>>,
    pub shape: Shape,
    /// What remains after the filters.
    pub total: i64,
    /// The same for the baseline, after any scaling.
    pub old_total: Option<i64>,
    /// The baseline's total as it was measured.
    pub unscaled_old_total: Option<i64>,
    /// The columns hold only the stacks through one node. The totals, and the verdict on them, are still the whole query's.
    pub is_zoomed: bool,
    pub noise: NoiseModel,
    /// The total before the filters.
    pub unfiltered: i64,
    /// What the user should know about this answer.
    pub warnings: Vec<QueryWarning>,
}

impl Costs {
    /// Whether it compares two profiles, and not two parts of one.
    pub(super) fn is_between_files(&self) -> bool {
        self.transformed.plan.stable_names
    }

    pub fn symbols(&self) -> &Arc<Symbols> {
        &self.arena.symbols
    }

    pub fn metric(&self) -> &Metric {
        &self.columns[0].metric
    }

    pub fn unit(&self) -> Unit {
        self.metric().unit
    }

    pub fn is_comparison(&self) -> bool {
        self.old_total.is_some()
    }

    /// Whether a cost may be written with a mark, such as `≤`.
    pub fn may_be_inexact(&self) -> bool {
        self.is_comparison() || self.shape != Shape::Exact || self.columns[0].has_bounds
    }

    /// A cost as a share of the total. Every percentage of a row, on the screen and in the reports, comes from here.
    pub fn share(&self, cost: i64) -> Share {
        Share { part: cost, whole: self.share_of().unwrap_or(self.total) }
    }

    /// What shares are of if not the total: see [`Metric::share_of`].
    pub fn share_of(&self) -> Option<i64> {
        self.metric().share_of.filter(|_| !self.is_comparison())
    }

    /// The same for a function's total. A flat table's totals include the rows that a filter dropped, and so are no
    /// part of what it kept.
    pub fn share_of_total(&self, total: i64) -> Option<Share> {
        (self.columns[0].has_stacks || self.total == self.unfiltered).then(|| self.share(total))
    }

    /// How much of the profile the filters keep.
    pub fn kept(&self) -> Share {
        Share { part: self.total, whole: self.unfiltered }
    }

    /// Whether any frame's caller is a guess.
    pub fn has_inferred(&self) -> bool {
        self.arena.inferred.contains(&true)
    }

    /// The cost of the stacks that have no frame, which is in the total and in no row.
    pub fn frameless(&self) -> i64 {
        self.columns[0].settle(self.columns[0].self_cost[0])
    }

    /// The inclusive costs of one of the columns, as the samples hold them.
    pub(super) fn totals(&self, column: usize) -> &Totals {
        let Column { self_cost, totals, .. } = &self.columns[column];
        totals.get_or_init(|| Totals::new(&self.arena.stacks, |stack| self_cost[stack.index()]))
    }

    /// The columns that are shown: the query's, and the baseline's.
    pub(super) fn sides(&self) -> &[Column] {
        &self.columns[..1 + usize::from(self.is_comparison())]
    }

    /// The function that a filter on this one should name: a line's function, and none for a group.
    pub fn subject(&self, function: FunctionId) -> Option<FunctionId> {
        match self.symbols().kind(function) {
            Kind::Group => None,
            Kind::Line => self.transformed.owners.get(&function).copied(),
            _ => Some(function),
        }
    }

    /// The same costs on another arena.
    pub(super) fn moved(&self, arena: Arena, mut target: impl FnMut(StackId) -> Option<StackId>) -> Costs {
        let columns =
            self.columns.iter().map(|column| column.moved(arena.stacks.count(), &mut target)).collect();
        self.with(arena, columns)
    }

    pub(super) fn with(&self, arena: Arena, columns: Vec<Column>) -> Costs {
        let transformed = Arc::clone(&self.transformed);
        Costs {
            arena,
            columns,
            transformed,
            shifted: Arc::default(),
            warnings: self.warnings.clone(),
            ..*self
        }
    }

    /// Self costs below their module and source file, which is all the tree that a flat table has.
    pub(super) fn by_module(&self, grouping: Grouping) -> Costs {
        let mut symbols = (**self.symbols()).clone();
        let mut builder = StacksBuilder::default();
        let infos = || self.symbols().frames().map(|frame| self.symbols().frame(frame));
        let has_modules = !matches!(grouping, Grouping::Module | Grouping::Package)
            && infos().any(|info| !info.module.is_empty());
        let is_below_files = matches!(grouping, Grouping::Function | Grouping::Line);
        let has_files = is_below_files && infos().any(|info| !info.file.is_empty());
        let levels = [has_modules.then_some(Grouping::Module), has_files.then_some(Grouping::File)];
        let mut leaves = HashMap::default();
        let moved = self.arena.push_down(StackId::ROOT, |_, stack| {
            let function = self.arena.function(stack);
            let frame = self.arena.stacks.frame(stack);
            *leaves.entry(frame).or_insert_with(|| {
                let info = self.symbols().frame(frame);
                let groups = levels
                    .iter()
                    .flatten()
                    .map(|&level| group_of(&mut symbols, info, level).unwrap_or(frame));
                let frames = groups.chain([self.symbols().first_frame(function)]);
                frames.fold(StackId::ROOT, |parent, frame| builder.push(parent, frame))
            })
        });
        let arena = Arena::new(Arc::new(symbols), Arc::new(builder.finish()));
        self.moved(arena, |stack| Some(moved[stack.index()]))
    }
}
