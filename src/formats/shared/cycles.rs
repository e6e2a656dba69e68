//! Cycles in the call graphs of gprof, and of the reports that follow its layout.
//!
//! ```text
//! [4]     44.9    0.15    0.12      10+30      <cycle 1 as a whole> [4]
//!                 0.10    0.12      20             unpack <cycle 1> [6]
//! ```

use foldhash::HashMap;
use itertools::izip;

use crate::model::WarningKind::Incomplete;
use crate::model::{Bound, Builder, FunctionId, MetricId};

/// The members of each cycle, and the calls into each function. Every list of costs has one for each metric.
#[derive(Default)]
pub struct Cycles<'a> {
    /// The functions and their stated totals, by the ` <cycle 1>` that ends their labels.
    members: HashMap<&'a str, Vec<(FunctionId, Vec<i64>)>>,
    /// The cost of the calls into a function.
    entering: HashMap<FunctionId, Vec<i64>>,
}

impl<'a> Cycles<'a> {
    /// Takes a function's own row, whose label says whether it is in a cycle.
    pub fn add_function(&mut self, label: &'a str, function: FunctionId, totals: &[i64]) {
        let cycle = function_name(label).and_then(|name| label.strip_prefix(name));
        if let Some(cycle) = cycle.filter(|cycle| !cycle.is_empty()) {
            self.members.entry(cycle).or_default().push((function, totals.to_vec()));
        }
    }

    pub fn add_call(&mut self, callee: FunctionId, costs: &[i64]) {
        let sums = self.entering.entry(callee).or_insert_with(|| vec![0; costs.len()]);
        for (sum, &cost) in sums.iter_mut().zip(costs) {
            *sum = sum.saturating_add(cost);
        }
    }

    /// Corrects the totals of the members. A stated total leaves out the calls to the others in the cycle, so it is
    /// a lower bound. The cost of the calls that enter the cycle at that member is a lower bound too, and the larger
    /// of the two is taken. The total is exact only for a member that is the one way into its cycle.
    pub fn bound_totals(&self, metrics: &[MetricId], builder: &mut Builder) {
        let entering = |function: &FunctionId| self.entering.get(function).map_or(&[][..], Vec::as_slice);
        let is_entered = |function: &FunctionId| entering(function).iter().any(|&cost| cost != 0);
        for members in self.members.values().filter(|members| members.len() > 1) {
            let entrances = members.iter().filter(|(function, _)| is_entered(function)).count();
            for (function, totals) in members {
                for (&metric, &stated, &entered) in izip!(metrics, totals, entering(function)) {
                    builder.state_total(*function, metric, entered.saturating_sub(stated).max(0));
                }
                if entrances > 1 || !is_entered(function) {
                    builder.bound_total(*function, Bound::Lower);
                    let message = "the total of a function in a cycle, marked ≥, leaves out its calls to the \
                                   others in that cycle";
                    builder.warn(None, Incomplete(message.into()));
                }
            }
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
