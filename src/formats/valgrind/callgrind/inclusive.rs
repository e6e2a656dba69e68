//! The inclusive cost of each function, with every event counted once however deep the recursion.
//!
//! The calls into a function overcount when one runs inside another. A direct recursion shows as an edge to itself,
//! and callgrind marks every nested call, direct or not, by naming the callee `name'2`. Leaving those out is exact.
//! On a cycle without such marks the figure is only known to be at most the cost of the whole cycle.

use crate::model::{Builder, CallGraph, FunctionId, MetricId};

/// How many functions a warning names.
const EXAMPLES: usize = 3;

/// Sums by metric and function. They are wide enough never to overflow.
#[derive(Debug, Default)]
pub struct Sums(Vec<Vec<i128>>);

impl Sums {
    pub fn add(&mut self, metric: MetricId, function: FunctionId, cost: i64) {
        self.0.resize_with(self.0.len().max(metric.index() + 1), Vec::new);
        let column = &mut self.0[metric.index()];
        column.resize(column.len().max(function.index() + 1), 0);
        column[function.index()] += i128::from(cost);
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
    pub own: Sums,
    /// The cost of the calls into a function that are known to run inside another call of it.
    pub nested: Sums,
    /// The file names nested calls `name'2`.
    pub marks_nesting: bool,
    /// Functions that stand for several of one name. One of those inside another is not marked.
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
            for (at, (total, is_exact)) in self.totals(metric, &cycles, &may_nest).enumerate() {
                builder.state_total(FunctionId::at(at), metric, total);
                is_bound[at] |= !is_exact;
            }
        }
        let symbols = builder.symbols();
        let bounded: Vec<FunctionId> =
            symbols.functions().filter(|function| is_bound[function.index()]).collect();
        if !bounded.is_empty() {
            let names: Vec<&str> = bounded.iter().take(EXAMPLES).map(|&at| symbols.short_name(at)).collect();
            let more = if bounded.len() > EXAMPLES {
                format!(" and {} more", bounded.len() - EXAMPLES)
            } else {
                String::new()
            };
            let message = format!(
                "the total is only an upper bound for {}{more}: the file does not say how often calls on a cycle \
                 run inside each other. Self costs are exact",
                names.join(", ")
            );
            builder.warn(None, message);
        }
    }

    /// Which functions may run inside themselves without a mark.
    fn may_nest(&self, cycles: &[usize]) -> Vec<bool> {
        let (mut is_on_cycle, mut calls) = (vec![false; cycles.len()], vec![0i64; cycles.len()]);
        for call in self.graph.calls().iter().filter(|call| call.caller != call.callee) {
            let callee = call.callee.index();
            is_on_cycle[callee] |= cycles[call.caller.index()] == cycles[callee];
            calls[callee] =
                calls[callee].saturating_add(call.count.filter(|&count| count > 0).unwrap_or(i64::MAX));
        }
        let mut is_unmarked = vec![!self.marks_nesting; cycles.len()];
        self.merged.iter().for_each(|function| is_unmarked[function.index()] = true);
        (0..cycles.len()).map(|at| is_on_cycle[at] && is_unmarked[at] && calls[at] > 1).collect()
    }

    /// The total of each function, and whether it is exact.
    fn totals(
        &self,
        metric: MetricId,
        cycles: &[usize],
        may_nest: &[bool],
    ) -> impl Iterator<Item = (i64, bool)> {
        let [own, nested] = [&self.own, &self.nested].map(|sums| sums.column(metric, cycles.len()));
        let (mut of_cycle, mut from_outside) = (vec![Flow::default(); own.len()], vec![0; own.len()]);
        let unnested = |(own, nested): (&i128, &i128)| Flow { entering: -nested, spent: own - nested };
        let mut of_function: Vec<Flow> = own.iter().zip(&nested).map(unnested).collect();
        for (&cycle, own) in cycles.iter().zip(&own) {
            of_cycle[cycle].spent += own;
        }
        for call in self.graph.calls() {
            let (caller, callee, cost) =
                (call.caller.index(), call.callee.index(), i128::from(call.cost(metric)));
            of_function[caller].spent += cost;
            of_function[callee].entering += cost;
            if cycles[caller] != cycles[callee] {
                of_cycle[cycles[caller]].spent += cost;
                of_cycle[cycles[callee]].entering += cost;
                from_outside[callee] += cost;
            }
        }
        // With negative costs, such as memory that is freed, a part may well exceed the whole.
        let whole: i128 = own.iter().map(|&own| own.max(0)).sum();
        let least = if own.iter().any(|&own| own < 0) { vec![-i128::from(i64::MAX); own.len()] } else { own };
        (0..cycles.len()).map(move |at| {
            let (summed, cycle) = (of_function[at].total(), of_cycle[cycles[at]].total());
            let total = summed.min(cycle).min(whole).max(least[at]);
            (
                i64::try_from(total).unwrap_or(i64::MAX),
                !may_nest[at] || total <= from_outside[at].max(least[at]),
            )
        })
    }
}
