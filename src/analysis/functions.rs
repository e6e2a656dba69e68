//! Costs by function.

use std::cmp::Reverse;
use std::sync::Arc;

use foldhash::HashMap;
use itertools::Itertools;

use super::absent::Absent;
use super::aggregate::SampleFilter;
use super::costs::{Column, Cost, CostPair, Costs};
use super::tallies::{Tally, tallies};
use super::{Amount, Explanation, Grouping, Move, Noise, Query};
use crate::model::{FunctionId, Mean, MetricId, Profile, Symbols, Unit};
use crate::text::shorten::file_name;
use crate::text::units::significant;

/// No screen holds more columns than this.
const MAX_EXTRA_METRICS: usize = 40;
/// The title of the column of call counts.
const CALLS: &str = "Calls";

/// A function that has a cost.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FunctionRow {
    pub function: FunctionId,
    pub cost: CostPair,
}

/// A further column: the self cost in another metric, a ratio or a mean.
#[derive(Debug)]
pub struct Extra {
    pub name: String,
    /// `None` for a plain number.
    unit: Option<Unit>,
    /// By function; not a number where there is no value.
    values: Vec<f64>,
    pub adds_up: bool,
}

impl Extra {
    pub fn value(&self, function: FunctionId) -> Option<f64> {
        self.values.get(function.index()).copied().filter(|value| value.is_finite())
    }

    pub fn text(&self, function: FunctionId) -> Option<String> {
        self.value(function).map(|value| quantity(value, self.unit))
    }
}

/// A figure that need not be whole, as people read it.
pub fn quantity(value: f64, unit: Option<Unit>) -> String {
    unit.map_or_else(|| significant(value), |unit| unit.short(value.round() as i64))
}

/// What the rows can be ordered by. In a comparison, costs are ordered by the size of their change, with noise last.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum SortKey {
    #[default]
    SelfCost,
    Total,
    /// Growth in self cost first, and shrinkage last.
    Growth,
    Extra(usize),
    Name,
    Module,
}

/// Each function's self cost, and its total with every stack counted once.
#[derive(Debug)]
pub struct FunctionTable {
    pub symbols: Arc<Symbols>,
    /// In the order of the functions' ids.
    pub rows: Vec<FunctionRow>,
    pub extras: Vec<Extra>,
    /// Empty unless it is a comparison.
    pub explanation: Explanation,
    /// Whether the first of the extras holds call counts.
    has_calls: bool,
}

impl FunctionTable {
    pub fn new(costs: &Costs) -> FunctionTable {
        let tallies: Vec<_> = match costs.sides() {
            [new, old] => tallies(&costs.arena, [&new.self_cost, &old.self_cost]).into(),
            _ => tallies(&costs.arena, [&costs.columns[0].self_cost]).into(),
        };
        let verdicts = costs.function_verdicts(&tallies);
        let sides = costs.sides().iter().zip(tallies).map(|(column, it)| by_function(costs, column, it));
        let sides = sides.collect_vec();
        let has_cost = |cost: &Cost| cost.self_cost.or_zero() != 0 || cost.total.or_zero() != 0;
        let lists_all = costs.sides().iter().all(|column| column.lists_zero_costs);
        let mut rows = Vec::with_capacity(costs.symbols().function_count());
        rows.extend(costs.symbols().functions().filter_map(|function| {
            let side = |side: usize| sides.get(side).map_or_else(Cost::default, |cost| cost(function));
            let cost = CostPair::judged(side(0), side(1), verdicts.get(function.index()));
            (lists_all || has_cost(&cost.new) || has_cost(&cost.old))
                .then_some(FunctionRow { function, cost })
        }));
        let table = FunctionTable::of_rows(costs.symbols(), rows);
        match costs.is_comparison() {
            true => FunctionTable { explanation: Explanation::new(costs, &table), ..table },
            false => table,
        }
    }

    fn of_rows(symbols: &Arc<Symbols>, rows: Vec<FunctionRow>) -> FunctionTable {
        let explanation = Explanation::default();
        FunctionTable {
            symbols: Arc::clone(symbols),
            rows,
            extras: Vec::new(),
            explanation,
            has_calls: false,
        }
    }

    /// This table, with a row for each of these functions that has none. Its extras are left out if that adds any.
    pub fn with_costless(
        self: &Arc<Self>,
        functions: impl Iterator<Item = FunctionId>,
    ) -> Arc<FunctionTable> {
        let cost = CostPair { new: Cost::ZERO, ..CostPair::default() };
        let absent =
            functions.filter(|&id| self.row(id).is_none()).map(|function| FunctionRow { function, cost });
        let absent = absent.collect_vec();
        if absent.is_empty() {
            return Arc::clone(self);
        }
        let rows = self.rows.iter().copied().chain(absent).sorted_by_key(|row| row.function).collect();
        Arc::new(FunctionTable::of_rows(&self.symbols, rows))
    }

    /// Adds the profile's call counts, its other metrics, its means and its ratios.
    pub fn with_extras(mut self, costs: &Costs, profile: &Profile, query: &Query) -> FunctionTable {
        if costs.is_comparison() || costs.transformed.plan.estimate.is_some() {
            return self;
        }
        let filter = SampleFilter::new(profile, &query.selection);
        let self_cost = |metric: MetricId| -> Vec<f64> {
            let samples = filter.samples(&costs.transformed, metric);
            let sums = costs.arena.self_costs(samples.map(|(_, stack, value)| (stack, value)));
            sums.into_iter().map(|sum| profile.metric(metric).settle(sum) as f64).collect()
        };
        let means = profile.means.iter().map(|&Mean { name, dividend, divisor, factor, unit }| {
            let pairs = self_cost(dividend).into_iter().zip(self_cost(divisor));
            let values = pairs.map(|(dividend, divisor)| factor * dividend / divisor);
            Extra { name: name.into(), unit, values: values.collect(), adds_up: false }
        });
        let others = profile.metric_ids().filter(|&id| id != query.metric && profile.metric(id).has_self);
        let others = others.take(MAX_EXTRA_METRICS).map(|id| {
            let metric = profile.metric(id);
            Extra { name: metric.name.clone(), unit: Some(metric.unit), values: self_cost(id), adds_up: true }
        });
        let is_by_function = query.grouping == Grouping::Function;
        let ratios = profile.ratios.iter().filter(|_| is_by_function).take(MAX_EXTRA_METRICS).map(|ratio| {
            let value = |function| ratio.values.get(&function).copied().flatten().unwrap_or(f64::NAN);
            let values = self.symbols.functions().map(value).collect();
            Extra { name: ratio.name.clone(), unit: None, values, adds_up: false }
        });
        // Where the file counts calls in a metric, as gprof's does, a second count beside it would only confuse.
        let has_own_count = profile.metrics.iter().any(|metric| metric.name.eq_ignore_ascii_case(CALLS));
        let calls = (is_by_function && !has_own_count).then(|| calls(profile)).flatten();
        self.has_calls = calls.is_some();
        self.extras = calls.into_iter().chain(means).chain(others).chain(ratios).collect();
        self
    }

    /// The column of call counts.
    pub fn calls(&self) -> Option<&Extra> {
        self.extras.first().filter(|_| self.has_calls)
    }

    pub fn row(&self, function: FunctionId) -> Option<&FunctionRow> {
        self.rows.binary_search_by_key(&function, |row| row.function).ok().map(|at| &self.rows[at])
    }

    /// Up to `count` of the rows that `keep` accepts, in the order of [`SortKey::SelfCost`]. The others are not sorted.
    pub fn largest(&self, count: usize, keep: impl Fn(&FunctionRow) -> bool) -> Vec<FunctionRow> {
        let own_rank = |row: &FunctionRow| {
            let largest = row.cost.new.self_cost.value().max(row.cost.old.self_cost.value());
            (row.cost.verdict.self_cost == Noise::Within, Reverse((sizes(row), largest)), row.function)
        };
        // The loss and the gain of a move stand together, where the first of them would.
        let mut pairs = HashMap::default();
        for [from, to] in self.explanation.moves.iter().filter_map(Move::pair) {
            let first = [from, to].into_iter().filter_map(|id| self.row(id)).map(own_rank).min();
            pairs.extend(first.into_iter().flat_map(|rank| [(from, (rank, false)), (to, (rank, true))]));
        }
        let rank =
            |&row: &&FunctionRow| pairs.get(&row.function).copied().unwrap_or_else(|| (own_rank(row), false));
        let mut rows: Vec<&FunctionRow> = self.rows.iter().filter(|row| keep(row)).collect();
        if count < rows.len() {
            rows.select_nth_unstable_by_key(count, rank);
            rows.truncate(count);
        }
        rows.sort_by_cached_key(rank);
        rows.into_iter().copied().collect()
    }

    /// The rows, largest or alphabetically first.
    pub fn sorted(&self, key: SortKey) -> Vec<FunctionRow> {
        let self_cost = |row: &FunctionRow| sizes(row)[0];
        let total = |row: &FunctionRow| sizes(row)[1];
        let growth = |row: &FunctionRow| row.cost.likely_change()[0];
        let name = |row: &FunctionRow| self.symbols.short_name(row.function).to_lowercase();
        let rows = self.rows.iter().copied();
        let sorted = match key {
            SortKey::SelfCost => return self.largest(usize::MAX, |_| true),
            SortKey::Total => rows.sorted_by_cached_key(|row| {
                (row.cost.verdict.is_quiet(), Reverse((total(row), self_cost(row))))
            }),
            SortKey::Growth => rows.sorted_by_cached_key(|row| {
                (row.cost.verdict.self_cost == Noise::Within, Reverse(growth(row)))
            }),
            SortKey::Extra(at) => {
                let extra = self.extras.get(at);
                let value = |function| extra.and_then(|extra| extra.value(function)).unwrap_or(f64::MIN);
                rows.sorted_by(|a, b| value(b.function).total_cmp(&value(a.function)))
            }
            SortKey::Name => rows.sorted_by_cached_key(name),
            SortKey::Module => rows.sorted_by_cached_key(|row| {
                let module = self.symbols.module(row.function);
                (module.is_none(), module.map(file_name), Reverse(self_cost(row)))
            }),
        };
        sorted.collect()
    }
}

/// What a self cost and a total are ranked by: their size, or in a comparison that of their change.
fn sizes(row: &FunctionRow) -> [u64; 2] {
    row.cost.likely_change().map(i64::unsigned_abs)
}

/// How often each function was called, if the profile's call graph says.
fn calls(profile: &Profile) -> Option<Extra> {
    let mut values = vec![f64::NAN; profile.symbols.function_count()];
    for (callee, count) in profile.graph.calls().iter().filter_map(|call| Some((call.callee, call.count?))) {
        values[callee.index()] = values[callee.index()].max(0.0) + count as f64;
    }
    let extra = Extra { name: CALLS.into(), unit: Some(Unit::Count), values, adds_up: true };
    extra.values.iter().any(|count| count.is_finite()).then_some(extra)
}

/// The costs of each function in one column.
fn by_function<'a>(costs: &'a Costs, column: &'a Column, tallies: Vec<Tally>) -> impl Fn(FunctionId) -> Cost {
    let absent = Absent::new(costs, column, &tallies);
    move |function| {
        let tally = tallies[function.index()];
        let stated = column.stated.get(&function).copied();
        let cost = match stated {
            None if tally.total == 0 && tally.self_cost == 0 => absent.cost(function),
            _ => {
                let tallied = column.has_stacks.then_some(Amount::Exact(tally.total));
                let total = stated.or(tallied).unwrap_or_default().map(|sum| column.settle(sum));
                let is_inferred = column.metric.is_self_inferred && tally.self_cost != 0;
                let amount = if is_inferred { Amount::About } else { Amount::Exact };
                Cost { self_cost: amount(column.settle(tally.self_cost)), total }
            }
        };
        let has_totals = column.has_stacks || !column.stated.is_empty();
        Cost {
            self_cost: if column.metric.has_self { cost.self_cost } else { Amount::Unknown },
            total: if has_totals { cost.total } else { Amount::Unknown },
        }
    }
}
