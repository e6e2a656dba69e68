//! Caller-callee pairs, for files that hold no whole stacks.

use foldhash::HashMap;

use super::{FunctionId, MetricId};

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
        match metric.index().checked_sub(1) {
            None => self.first_cost,
            Some(other) => self.other_costs.get(other).copied().unwrap_or(0),
        }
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

    /// Numbers the strongly connected components: two of the first `functions` functions get the same number if and
    /// only if each can reach the other. The numbers are below `functions`.
    pub fn components(&self, functions: usize) -> Vec<usize> {
        // Kosaraju: in the reverse of the order in which a walk along the edges leaves them, functions are reached
        // against the edges only from their own component.
        let edges = || self.calls.iter().map(|call| (call.caller.index(), call.callee.index()));
        let mut left = Vec::with_capacity(functions);
        Walk::new(functions, edges()).run(0..functions, |function, _| left.push(function));
        let mut components = vec![0; functions];
        Walk::new(functions, edges().map(|(caller, callee)| (callee, caller)))
            .run(left.into_iter().rev(), |function, start| components[function] = start);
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

/// A depth-first walk that keeps its own stack.
struct Walk {
    /// For each node, the first of its edges that has not been followed.
    first: Vec<Option<u32>>,
    /// Each edge's target, and the next edge from the same node.
    edges: Vec<(u32, Option<u32>)>,
}

impl Walk {
    fn new(nodes: usize, edges: impl Iterator<Item = (usize, usize)>) -> Self {
        let mut first = vec![None; nodes];
        let edges = edges.zip(0..).map(|((from, to), edge)| (to as u32, first[from].replace(edge))).collect();
        Walk { first, edges }
    }

    /// Calls `leave` once for each node, after all that it leads to, with the start from which it was reached.
    fn run(mut self, starts: impl Iterator<Item = usize>, mut leave: impl FnMut(usize, usize)) {
        let (mut seen, mut path) = (vec![false; self.first.len()], Vec::new());
        for start in starts {
            let mut enter = |node: usize| (!std::mem::replace(&mut seen[node], true)).then_some(node);
            path.extend(enter(start));
            while let Some(&node) = path.last() {
                if let Some(edge) = self.first[node] {
                    let (target, next) = self.edges[edge as usize];
                    self.first[node] = next;
                    path.extend(enter(target as usize));
                } else {
                    path.pop();
                    leave(node, start);
                }
            }
        }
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
