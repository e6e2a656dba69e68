//! What the formats that list whole stacks have in common.

use super::{ExportWarning, Job};
use crate::analysis::{Side, StackCosts};
use crate::model::Shape;
use crate::work::Cancelled;

/// Says what no list of stacks can hold.
pub fn warn_of_losses(job: &mut Job, stacks: &StackCosts) {
    job.warn_about(&stacks.costs);
    let has_self = stacks.costs.metric().has_self;
    job.warn_if(!has_self, ExportWarning::NoSelfCosts);
    job.warn_if(has_self && stacks.costs.shape == Shape::Flat, ExportWarning::NoCallers);
    job.warn_if(stacks.costs.has_inferred(), ExportWarning::Inferred);
    job.warn_if(stacks.is_rounded, ExportWarning::Rounded);
}

/// Stacks of functions with negative costs made 0, for a format that has none.
pub fn without_negatives(job: &mut Job) -> Result<StackCosts, Cancelled> {
    let mut stacks = StackCosts::new(job.profile, job.query, job.zoom, job.progress)?;
    warn_of_losses(job, &stacks);
    let unit = stacks.costs.unit();
    let is_rounding = stacks.costs.metric().resolution > 0;
    for (self_cost, side) in stacks.self_cost.iter_mut().zip([Side::New, Side::Old]) {
        let excess = self_cost.iter().fold(0i64, |sum, &cost| sum.saturating_sub(cost.min(0)));
        if excess > 0 {
            job.warnings.push(ExportWarning::NegativesDropped { side, excess, unit, is_rounding });
            self_cost.iter_mut().for_each(|cost| *cost = (*cost).max(0));
        }
    }
    Ok(stacks)
}
