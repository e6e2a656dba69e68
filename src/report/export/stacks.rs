//! What the formats that list whole stacks have in common.

use super::{ExportWarning, Job};
use crate::analysis::{Side, StackCosts};
use crate::model::{FunctionId, Shape, StackId};

/// Says what no list of stacks can hold.
pub fn warn_of_losses(job: &mut Job, stacks: &StackCosts) {
    job.warn_about(&stacks.costs);
    if !stacks.costs.metric().has_self {
        job.warn(ExportWarning::NoSelfCosts);
    } else if stacks.costs.shape == Shape::Flat {
        job.warn(ExportWarning::NoCallers);
    }
    if stacks.has_inferred() {
        job.warn(ExportWarning::Inferred);
    }
    if stacks.is_rounded {
        job.warn(ExportWarning::Rounded);
    }
}

/// Makes negative costs 0, for a format that has none.
pub fn drop_negative_costs(job: &mut Job, stacks: &mut StackCosts) {
    let metric = stacks.costs.metric();
    for (self_cost, side) in stacks.self_cost.iter_mut().zip([Side::New, Side::Old]) {
        let excess =
            self_cost.iter().filter(|&&cost| cost < 0).fold(0i64, |sum, &cost| sum.saturating_sub(cost));
        if excess > 0 {
            job.warn(ExportWarning::NegativesDropped {
                side,
                excess,
                unit: metric.unit,
                is_rounding: metric.resolution > 0,
            });
            self_cost.iter_mut().for_each(|cost| *cost = (*cost).max(0));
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
