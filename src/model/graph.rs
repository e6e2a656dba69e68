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
    costs: Vec<i64>,
}

impl Call {
    /// The inclusive cost of these calls.
    pub fn cost(&self, metric: MetricId) -> i64 {
        self.costs.get(metric.index()).copied().unwrap_or(0)
    }
}

/// The edges of a call graph. Self costs are samples with one frame, and inclusive costs are stated by the metrics.
#[derive(Clone, Debug, Default)]
pub struct CallGraph {
    calls: Vec<Call>,
    positions: HashMap<(FunctionId, FunctionId), usize>,
}

impl CallGraph {
    pub fn calls(&self) -> &[Call] {
        &self.calls
    }

    pub fn call(&self, caller: FunctionId, callee: FunctionId) -> Option<&Call> {
        self.positions.get(&(caller, callee)).map(|&at| &self.calls[at])
    }

    /// Adds calls, with one inclusive cost for each metric in order. Returns `None` if a sum overflows.
    pub(super) fn add(
        &mut self,
        caller: FunctionId,
        callee: FunctionId,
        count: Option<i64>,
        costs: &[i64],
    ) -> Option<()> {
        let at = *self.positions.entry((caller, callee)).or_insert(self.calls.len());
        if at == self.calls.len() {
            self.calls.push(Call { caller, callee, count: None, costs: Vec::new() });
        }
        let call = &mut self.calls[at];
        if let Some(count) = count {
            call.count = Some(call.count.unwrap_or(0).checked_add(count)?);
        }
        call.costs.resize(call.costs.len().max(costs.len()), 0);
        for (sum, &cost) in call.costs.iter_mut().zip(costs) {
            *sum = sum.checked_add(cost)?;
        }
        Some(())
    }
}
