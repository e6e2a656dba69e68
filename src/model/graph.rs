//! Caller-callee pairs, for files that hold no whole stacks.

use foldhash::HashMap;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;

use super::{FunctionId, MetricId};
use crate::text::decimal::proportion;

/// All calls from one function to another.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Call {
    pub caller: FunctionId,
    pub callee: FunctionId,
    /// How many calls were made, if the file says.
    pub count: Option<i64>,
    /// Most graphs have one metric, and then need no allocation for each edge.
    first_cost: i64,
    other_costs: Vec<i64>,
}

impl Call {
    /// The inclusive cost of these calls.
    pub fn cost(&self, metric: MetricId) -> i64 {
        let other = |other| self.other_costs.get(other).copied().unwrap_or(0);
        metric.index().checked_sub(1).map_or(self.first_cost, other)
    }
}

/// The edges of a call graph. Self costs are samples with one frame, and inclusive costs are stated by the metrics.
#[derive(Clone, Debug, Default)]
pub struct CallGraph {
    calls: Vec<Call>,
    positions: HashMap<(FunctionId, FunctionId), u32>,
}

impl CallGraph {
    pub fn calls(&self) -> &[Call] {
        &self.calls
    }

    pub fn call(&self, caller: FunctionId, callee: FunctionId) -> Option<&Call> {
        self.positions.get(&(caller, callee)).map(|&at| &self.calls[at as usize])
    }

    /// Turns the summed call counts of so many runs into their means.
    pub(super) fn average_counts(&mut self, runs: i64) {
        let counts = self.calls.iter_mut().filter_map(|call| call.count.as_mut());
        counts.for_each(|count| *count = proportion(*count, 1, runs));
    }

    /// Numbers the strongly connected components: two of the first `functions` functions get the same number if and
    /// only if each can reach the other. The numbers are below `functions`.
    pub fn components(&self, functions: usize) -> Vec<usize> {
        let edges = self.calls.iter().map(|call| (call.caller.index() as u32, call.callee.index() as u32));
        let mut graph = DiGraph::<(), ()>::from_edges(edges);
        (graph.node_count()..functions).for_each(|_| _ = graph.add_node(()));
        let mut components = vec![0; functions];
        // Unlike petgraph's Tarjan, its Kosaraju does not recurse.
        for (number, members) in kosaraju_scc(&graph).into_iter().enumerate() {
            members.into_iter().for_each(|member| components[member.index()] = number);
        }
        components
    }

    /// Adds calls, with one inclusive cost for each metric in order. Returns `None` if a sum overflows.
    pub fn add(
        &mut self,
        caller: FunctionId,
        callee: FunctionId,
        count: Option<i64>,
        costs: &[i64],
    ) -> Option<()> {
        let at = *self.positions.entry((caller, callee)).or_insert(self.calls.len() as u32) as usize;
        if at == self.calls.len() {
            self.calls.push(Call { caller, callee, count: None, first_cost: 0, other_costs: Vec::new() });
        }
        let call = &mut self.calls[at];
        if let Some(count) = count {
            call.count = Some(call.count.unwrap_or(0).checked_add(count)?);
        }
        call.other_costs.resize(call.other_costs.len().max(costs.len().saturating_sub(1)), 0);
        for (sum, &cost) in std::iter::once(&mut call.first_cost).chain(&mut call.other_costs).zip(costs) {
            *sum = sum.checked_add(cost)?;
        }
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn components(functions: usize, edges: impl IntoIterator<Item = (usize, usize)>) -> Vec<usize> {
        let mut graph = CallGraph::default();
        for (caller, callee) in edges {
            graph.add(FunctionId::at(caller), FunctionId::at(callee), None, &[]).unwrap();
        }
        graph.components(functions)
    }

    #[test]
    fn only_a_cycle_shares_a_component() {
        let found = components(6, [(0, 1), (1, 2), (2, 1), (2, 3), (0, 3), (3, 4), (4, 4)]);
        let first_member = found.iter().map(|number| found.iter().position(|other| other == number).unwrap());
        assert_eq!(first_member.collect::<Vec<_>>(), [0, 1, 1, 3, 4, 5]);
    }

    #[test]
    fn a_long_cycle_needs_no_stack() {
        let found = components(100_000, (0..100_000).map(|at| (at, (at + 1) % 100_000)));
        assert!(found.iter().all(|&number| number == found[0]));
    }
}
