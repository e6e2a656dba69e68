//! Cycles in the call graphs of gprof, and of the reports that follow its layout.
//!
//! ```text
//! [4]     44.9    0.15    0.12      10+30      <cycle 1 as a whole> [4]
//!                 0.10    0.12      20             unpack <cycle 1> [6]
//! ```

use foldhash::HashMap;

use crate::model::WarningKind::Incomplete;
use crate::model::{Bound, Builder, FunctionId, MetricId};

/// The report leaves a member's calls to the others in its cycle out of its total, which is therefore a lower bound.
/// Another is the cost of the calls that enter the cycle there. If that is the whole cycle's, it is exact.
pub fn bound_cycle(
    members: &[(FunctionId, Vec<i64>)],
    entering: &HashMap<FunctionId, Vec<i64>>,
    metrics: &[MetricId],
    builder: &mut Builder,
) {
    let is_entered =
        |function| entering.get(function).is_some_and(|costs| costs.iter().any(|&cost| cost != 0));
    let entrances = members.iter().filter(|(function, _)| is_entered(function)).count();
    for (function, stated) in members {
        for ((&metric, &stated), &entering) in
            metrics.iter().zip(stated).zip(entering.get(function).into_iter().flatten())
        {
            builder.state_total(*function, metric, entering.saturating_sub(stated).max(0));
        }
        if entrances > 1 || !is_entered(function) {
            builder.bound_total(*function, Bound::Lower);
            let message = "the total of a function in a cycle, marked ≥, leaves out its calls to the others in that cycle";
            builder.warn(None, Incomplete(message.into()));
        }
    }
}

/// The name without its `<cycle 1>`, or `None` for a row that is no function.
pub fn function_name(label: &str) -> Option<&str> {
    if label.is_empty() || label == "<spontaneous>" || label.starts_with("<cycle ") {
        return None;
    }
    let member = label.strip_suffix('>').and_then(|rest| rest.rsplit_once(" <cycle "));
    Some(member.map_or(label, |(name, _)| name))
}
