//! The inclusive cost of each function, with every event counted once however deep the recursion.
//!
//! The calls into a function overcount when one runs inside another. A direct recursion shows as an edge to itself,
//! and callgrind marks every nested call, direct or not, by naming the callee `name'2`. Leaving those out is exact.
//! On a cycle without such marks the figure is only known to be at most the cost of the whole cycle.

use itertools::Itertools;

use crate::model::WarningKind::Incomplete;
use crate::model::{Bound, Builder, CallGraph, FunctionId, MetricId, slot_at};

/// How many functions a warning names.
const EXAMPLES: usize = 3;

/// Sums by metric and function. They are wide enough never to overflow.
#[derive(Debug, Default)]
pub struct Sums(Vec<Vec<i128>>);

impl Sums {
    pub fn add(&mut self, metric: MetricId, function: FunctionId, cost: i64) {
        *slot_at(slot_at(&mut self.0, metric.index()), function.index()) += i128::from(cost);
    }

    /// One sum for each of the first `functions` functions.
    pub fn column(&self, metric: MetricId, functions: usize) -> Vec<i128> {
        let mut column = self.0.get(metric.index()).cloned().unwrap_or_default();
        column.resize(functions, 0);
        column
    }
}

/// What inclusive costs are made from.
#[derive(Debug, Default)]
pub struct Costs {
    pub graph: CallGraph,
    pub self_costs: Sums,
    /// The cost of the calls into a function that are known to run inside another call of it.
    pub nested: Sums,
    /// The file names nested calls `name'2`.
    pub marks_nesting: bool,
    /// Functions that callgrind lists under several files, as when their first lines are in a header. Callgrind
    /// marks no nesting between those.
    pub merged: Vec<FunctionId>,
}

/// The cost that enters a function or a cycle, and the cost that is found in it and below it. They are equal, except
/// that nothing enters a root, and that Xdebug's clock also runs between its measurements.
#[derive(Clone, Copy, Debug, Default)]
struct Flow {
    entering: i128,
    spent: i128,
}

impl Flow {
    fn total(self) -> i128 {
        if self.entering == 0 { self.spent } else { self.entering.max(self.spent) }
    }
}

impl Costs {
    /// States the total of every function in each of the first `metrics` metrics.
    pub fn state_totals(&self, metrics: usize, builder: &mut Builder) {
        let cycles = self.graph.components(builder.symbols().function_count());
        let may_nest = self.may_nest(&cycles);
        let mut is_bound = vec![false; cycles.len()];
        for metric in (0..metrics).map(MetricId::at) {
            builder.metric_mut(metric).stated_totals.reserve(cycles.len());
            for (at, (total, is_exact)) in self.totals(metric, &cycles, &may_nest).into_iter().enumerate() {
                builder.state_total(FunctionId::at(at), metric, total);
                is_bound[at] |= !is_exact;
            }
        }
        let bounded = is_bound.iter().positions(|&is_bound| is_bound).map(FunctionId::at).collect_vec();
        for &function in &bounded {
            builder.bound_total(function, Bound::Upper);
        }
        let symbols = builder.symbols();
        if !bounded.is_empty() {
            let names = bounded.iter().take(EXAMPLES).map(|&at| symbols.short_name(at)).join(", ");
            let others = bounded.len().saturating_sub(EXAMPLES);
            let more = if others > 0 { format!(" and {others} more") } else { String::new() };
            let message = format!(
                "the total is only an upper bound for {names}{more}: the file does not say how often calls on a \
                 cycle run inside each other. Self costs are exact"
            );
            builder.warn(None, Incomplete(message.into()));
        }
    }

    /// Which functions may run inside themselves without a mark.
    fn may_nest(&self, cycles: &[usize]) -> Vec<bool> {
        let mut is_on_cycle = vec![false; cycles.len()];
        let mut calls = vec![0i64; cycles.len()];
        for call in self.graph.calls().iter().filter(|call| call.caller != call.callee) {
            let callee = call.callee.index();
            is_on_cycle[callee] |= cycles[call.caller.index()] == cycles[callee];
            calls[callee] =
                calls[callee].saturating_add(call.count.filter(|&count| count > 0).unwrap_or(i64::MAX));
        }
        let mut is_unmarked = vec![!self.marks_nesting; cycles.len()];
        for function in &self.merged {
            is_unmarked[function.index()] = true;
        }
        (0..cycles.len()).map(|at| is_on_cycle[at] && is_unmarked[at] && calls[at] > 1).collect()
    }

    /// The total of each function, and whether it is exact.
    fn totals(&self, metric: MetricId, cycles: &[usize], may_nest: &[bool]) -> Vec<(i64, bool)> {
        let count = cycles.len();
        let [self_costs, nested] = [&self.self_costs, &self.nested].map(|sums| sums.column(metric, count));
        let mut of_function = vec![Flow::default(); count];
        let mut of_cycle = vec![Flow::default(); count];
        let mut from_outside = vec![0; count];
        for at in 0..count {
            of_function[at] = Flow { entering: -nested[at], spent: self_costs[at] - nested[at] };
            of_cycle[cycles[at]].spent += self_costs[at];
        }
        for call in self.graph.calls() {
            let (caller, callee) = (call.caller.index(), call.callee.index());
            let cost = i128::from(call.cost(metric));
            of_function[caller].spent += cost;
            of_function[callee].entering += cost;
            if cycles[caller] != cycles[callee] {
                of_cycle[cycles[caller]].spent += cost;
                of_cycle[cycles[callee]].entering += cost;
                from_outside[callee] += cost;
            }
        }
        let whole: i128 = self_costs.iter().map(|&cost| cost.max(0)).sum();
        // With negative costs, such as memory that is freed, a total may be less than its self cost.
        let has_negative = self_costs.iter().any(|&cost| cost < 0);
        let total = |at: usize| {
            let least = if has_negative { -i128::from(i64::MAX) } else { self_costs[at] };
            let total = of_function[at].total().min(of_cycle[cycles[at]].total()).min(whole).max(least);
            let is_exact = !may_nest[at] || total <= from_outside[at].max(least);
            (i64::try_from(total).unwrap_or(i64::MAX), is_exact)
        };
        (0..count).map(total).collect()
    }
}
