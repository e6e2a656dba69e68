//! Trees from a call graph.

use crate::input::{Cancelled, Progress};
use crate::model::{Direction, FunctionId, MetricId, Profile, Samples, Stacks};

/// Whole stacks, outermost first, with their self costs in `metric`.
pub fn stacks(
    profile: &Profile,
    _metric: MetricId,
    progress: &Progress,
) -> Result<(Stacks, Samples), Cancelled> {
    progress.check()?;
    Ok(((*profile.stacks).clone(), (*profile.samples).clone()))
}

/// The callees (top-down) or callers (bottom-up) of `function`, as an arena whose only root is `function`, with the
/// inclusive cost of each node.
pub fn neighbours(
    _profile: &Profile,
    _metric: MetricId,
    _function: FunctionId,
    _direction: Direction,
) -> (Stacks, Vec<i64>) {
    (Stacks::default(), vec![0])
}
