//! What cProfile knows of a run, whether it was saved or printed.

use foldhash::HashMap;
use itertools::Itertools;

use crate::formats::shared::tally::Tally;
use crate::model::WarningKind::Inferred;
use crate::model::{Bound, Builder, FileRole, FrameId, FrameInfo, FunctionId, Shape, Unit};
use crate::text::decimal::proportion;

/// A function. Times are in nanoseconds.
pub struct Row {
    pub frame: FrameId,
    pub self_time: i64,
    pub total: i64,
}

/// All calls from one function to another.
#[derive(Clone, Copy)]
pub struct Calls {
    pub caller: FrameId,
    pub callee: FrameId,
    pub count: i64,
    /// The callee's self time and total under this caller. The pure-Python `profile` module has neither.
    pub times: Option<(i64, i64)>,
}

#[derive(Default)]
pub struct Stats {
    pub rows: Vec<Row>,
    pub calls: Vec<Calls>,
    /// The time of the whole run, where it is printed.
    pub total: Option<i64>,
    /// The value of the last printed digit.
    pub resolution: i64,
}

/// A function as pstats knows it. Built-ins have no file.
pub fn frame(file: &str, line: u32, name: &str, builder: &mut Builder) -> FrameId {
    builder.frame(FrameInfo { file, line, file_role: FileRole::Defines, ..FrameInfo::named(name) })
}

impl Stats {
    pub fn add_to(mut self, builder: &mut Builder) {
        let metric = builder.metric("time", Unit::Nanoseconds);
        builder.metric_mut(metric).resolution = self.resolution;
        builder.set_shape(if self.calls.is_empty() { Shape::Flat } else { Shape::Estimated });
        let has_table = !self.rows.is_empty();
        if !has_table {
            self.rows = self.rows_from_calls();
        }
        let mut tally = Tally::new(metric);
        for row in &self.rows {
            let stack = builder.stack([row.frame]);
            tally.add(builder, stack, row.self_time);
        }
        let whole = self.total.unwrap_or(tally.sum);
        tally.finish(builder, whole);
        self.add_calls(builder);

        // Each total is exact. But functions of one name in one file are one function here, and may call each other.
        // Totals that were summed from calls count nested calls again too.
        let may_nest = (!self.calls.is_empty()).then(|| on_cycles(builder));
        let rows = self.rows.iter().into_group_map_by(|row| builder.symbols().function_of(row.frame));
        for (function, rows) in rows {
            let total = rows.iter().fold(0i64, |sum, row| sum.saturating_add(row.total));
            let is_bound = (rows.len() > 1 || !has_table)
                && rows.iter().any(|row| row.total > row.self_time)
                && may_nest.as_ref().is_none_or(|may_nest| may_nest[function.index()]);
            builder.state_total(function, metric, if is_bound { total.min(whole) } else { total });
            if is_bound {
                builder.bound_total(function, Bound::Upper);
            }
        }
    }

    /// The table that `print_callers` or `print_callees` implies.
    fn rows_from_calls(&self) -> Vec<Row> {
        #[derive(Default)]
        struct Sums {
            self_time: i64,
            entering: i64,
            leaving: i64,
        }
        let mut sums = HashMap::<FrameId, Sums>::default();
        for calls in &self.calls {
            let (self_time, total) = calls.times.unwrap_or_default();
            let passed = if calls.caller == calls.callee { 0 } else { total };
            let callee = sums.entry(calls.callee).or_default();
            callee.self_time = callee.self_time.saturating_add(self_time);
            callee.entering = callee.entering.saturating_add(passed);
            let caller = sums.entry(calls.caller).or_default();
            caller.leaving = caller.leaving.saturating_add(passed);
        }
        // The outermost call of a root is in no pair, so only what it spends shows its total.
        let row = |(frame, Sums { self_time, entering, leaving })| {
            let spent = self_time.saturating_add(leaving);
            let is_root = entering.saturating_mul(2) < spent;
            Row { frame, self_time, total: if is_root { spent } else { entering.max(self_time) } }
        };
        sums.into_iter().sorted_by_key(|(frame, _)| frame.index()).map(row).collect()
    }

    fn add_calls(&self, builder: &mut Builder) {
        let totals: HashMap<FrameId, i64> = self.rows.iter().map(|row| (row.frame, row.total)).collect();
        let by_callee = self.calls.iter().map(|calls| (calls.callee, calls.count)).into_grouping_map();
        let counts = by_callee.reduce(|sum, _, count| sum.saturating_add(count));
        for &Calls { caller, callee, count, times } in &self.calls {
            let by_count = || proportion(totals.get(&callee).copied().unwrap_or(0), count, counts[&callee]);
            let cost = times.map_or_else(by_count, |(_, total)| total);
            let [caller, callee] = [caller, callee].map(|frame| builder.symbols().function_of(frame));
            builder.call(caller, callee, Some(count), &[cost]);
        }
        if self.calls.iter().any(|calls| calls.times.is_none()) {
            let message = "the `profile` module counts calls but does not time them, so each function's time is \
                           shared among its callers by their counts; cProfile times them";
            builder.warn(None, Inferred(message.into()));
        }
    }
}

/// For each function, whether it can run inside itself.
fn on_cycles(builder: &Builder) -> Vec<bool> {
    let graph = builder.graph();
    let cycles = graph.components(builder.symbols().function_count());
    let cycle = |function: FunctionId| cycles[function.index()];
    let mut on_cycles = vec![false; cycles.len()];
    for call in graph.calls().iter().filter(|call| cycle(call.caller) == cycle(call.callee)) {
        on_cycles[call.callee.index()] = true;
    }
    on_cycles
}
