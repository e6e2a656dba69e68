//! The self costs of a report that states its total, but may have left rows out.

use crate::model::WarningKind::{Incomplete, Inconsistent};
use crate::model::{Builder, MetricId, StackId};
use crate::text::units::percent;

/// Producers leave out small rows by default, so rows that miss at most 1/100 of the total get no warning.
const NEGLIGIBLE: i64 = 100;

/// How far rounding can move the sum of `parts` printed costs from their whole, which is printed too.
pub fn rounding(metric: MetricId, parts: usize, builder: &mut Builder) -> i64 {
    builder.metric_mut(metric).resolution.saturating_mul(parts as i64 + 1) / 2
}

/// The sum of one metric's rows.
#[derive(Clone, Copy, Debug)]
pub struct Tally {
    pub metric: MetricId,
    pub sum: i64,
    rows: usize,
}

impl Tally {
    pub fn new(metric: MetricId) -> Tally {
        Tally { metric, sum: 0, rows: 0 }
    }

    /// Adds a row's self cost to the profile, and counts it.
    pub fn add(&mut self, builder: &mut Builder, stack: StackId, cost: i64) {
        builder.cost(stack, self.metric, cost);
        self.count(cost);
    }

    /// Counts a row whose cost is added to the profile in another way.
    pub fn count(&mut self, cost: i64) {
        self.sum = self.sum.saturating_add(cost);
        self.rows += 1;
    }

    /// Makes `total` the metric's total. What the rows leave of it is in no function.
    pub fn finish(self, builder: &mut Builder, total: i64) {
        let metric = builder.metric_mut(self.metric);
        let (name, unit) = (metric.name.clone(), metric.unit);
        let rounding = rounding(self.metric, self.rows, builder);
        let rest = total.saturating_sub(self.sum);
        if rest < -rounding {
            let [sum, total] = [self.sum, total].map(|cost| unit.exact(cost));
            let message = format!(
                "the rows of `{name}` add up to {sum}, but the report's total is {total}, so rows are repeated or \
                 were edited"
            );
            return builder.warn(None, Inconsistent(message.into()));
        }
        builder.cost(StackId::ROOT, self.metric, rest);
        if rest > rounding {
            let held = percent(self.sum, total);
            let message = format!("the rows hold {held} of `{name}`; the rest counts in the total only");
            builder.set_lacks_rows();
            builder.fact("Rows", &message);
            if rest > total / NEGLIGIBLE {
                builder.warn(None, Incomplete(message.into()));
            }
        }
    }
}

#[test]
fn the_stated_total_stands_unless_the_rows_exceed_it() {
    use crate::formats::testing::{total, warnings};

    let read = |cost: i64| {
        let mut builder = Builder::default();
        let mut tally = Tally::new(builder.metric("n", crate::model::Unit::Count));
        tally.add(&mut builder, StackId::ROOT, cost);
        tally.finish(&mut builder, 1000);
        let profile = builder.finish("test").unwrap();
        (total(&profile, "n"), profile.is_partial, warnings(&profile))
    };
    assert_eq!(read(1000), (1000, false, String::new()));
    assert_eq!(read(995), (1000, true, String::new()));
    assert!(matches!(read(600), (1000, true, warning) if warning.contains("hold 60.0% of `n`")));
    assert!(matches!(read(1001), (1001, false, warning) if warning.contains("repeated")));
}
