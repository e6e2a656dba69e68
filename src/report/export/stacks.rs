//! What the formats that list whole stacks have in common.

use super::Job;
use crate::analysis::StackCosts;
use crate::model::{FunctionId, Shape, StackId};

/// Says what no list of stacks can hold.
pub fn warn_of_losses(job: &mut Job, stacks: &StackCosts) {
    job.warn_about(&stacks.costs);
    if !stacks.costs.metric().has_self {
        job.warn("the table gives no self costs, so there are no stacks to export; CSV holds its totals");
    } else if stacks.costs.shape == Shape::Flat {
        job.warn(
            "a flat table has no callers: each function is a stack of one frame, with its self cost only",
        );
    }
    if stacks.has_inferred() {
        job.warn("some callers are inferred, and the export cannot mark them");
    }
    if stacks.is_rounded {
        job.warn("fractional costs were rounded to whole ones that have the same total");
    }
}

/// Makes negative costs 0, for a format that has none.
pub fn drop_negative_costs(job: &mut Job, stacks: &mut StackCosts) {
    let metric = stacks.costs.metric();
    for (own, total) in stacks.own.iter_mut().zip(["the total", "the baseline's total"]) {
        let excess = own.iter().filter(|&&cost| cost < 0).fold(0i64, |sum, &cost| sum.saturating_sub(cost));
        if excess > 0 {
            let cause = if metric.resolution > 0 { ", which the report's rounding leaves" } else { "" };
            job.warn(format!(
                "the format has no negative costs{cause}; without them {total} is {} too high, but pprof keeps them",
                metric.unit.exact(excess)
            ));
            own.iter_mut().for_each(|cost| *cost = (*cost).max(0));
        }
    }
}

/// The functions of a stack, outermost first.
pub fn functions(stacks: &StackCosts, stack: StackId) -> Vec<FunctionId> {
    let symbols = stacks.costs.symbols();
    let mut functions: Vec<_> =
        stacks.stacks().frames(stack).map(|frame| symbols.function_of(frame)).collect();
    functions.reverse();
    functions
}
