//! The gprof-cc report: for each function a block of its callers, its own row, and its callees.
//!
//! ```text
//! Index,% CPU Time:Total,CPU Time:Self,CPU Time:Children,Name,Index
//! [1],100.0,0.5,3.500,main,[1]
//! ,,1.0,2.000,  solve <cycle 1>,[3]
//! ```

use foldhash::HashSet;
use itertools::Itertools;

use super::columns::Scope;
use super::table::{Row, Table};
use crate::formats::shared::cycles::{Cycles, function_name};
use crate::model::WarningKind::CutOff;
use crate::model::{Builder, MetricId, Shape};

/// Reads the blocks, whose names are in the column `names`. Every call is listed twice, and read among the callees.
pub fn read(table: &Table, names: usize, builder: &mut Builder) {
    builder.set_shape(Shape::Estimated);
    let metrics = table.metrics(Scope::SelfCost, builder);
    let children: Vec<_> = metrics.iter().map(|&(at, _)| (at, table.partner(at, Scope::Children))).collect();
    let inclusive = |row: &Row| -> Vec<i64> {
        // Within a cycle, the cost of children can be negative.
        let below = |column: Option<usize>| column.map_or(0, |column| row.value(column).max(0));
        children.iter().map(|&(at, column)| row.value(at).saturating_add(below(column))).collect()
    };
    // Only a function's own row has its index in both columns of that name.
    let indices: Vec<usize> = table.header.names.iter().positions(|name| name == "Index").collect();
    let mut caller = None;
    let mut listed = HashSet::default();
    let mut called = Vec::new();
    let mut cycles = Cycles::default();
    for row in &table.rows {
        let is_primary = indices.iter().all(|&index| !row.text(index).is_empty());
        if row.follows_gap || is_primary {
            caller = None;
        }
        let Some(name) = function_name(row.text(names)).filter(|_| is_primary || caller.is_some()) else {
            continue;
        };
        let frame = table.frame(row, name, builder);
        let function = builder.symbols().function_of(frame);
        let totals = inclusive(row);
        if let Some(caller) = caller {
            builder.call(caller, function, None, &totals);
            cycles.add_call(function, &totals);
            called.push((function, row.line));
            continue;
        }
        let stack = builder.stack([frame]);
        table.require_costs(row, &metrics, builder);
        for (&(position, metric), &total) in metrics.iter().zip(&totals) {
            builder.cost(stack, metric, row.value(position));
            builder.state_total(function, metric, total);
            // The percentage of a function in a cycle is of another total than its row has.
            if let Some(share) = table.shares(position, Scope::Total).filter(|_| name == row.text(names)) {
                let total = table.columns[position].numbers.sum(total, 2);
                table.expect_share(row, share, metric, total, builder);
            }
        }
        cycles.add_function(row.text(names), function, &totals);
        listed.insert(function);
        caller = Some(function);
    }
    let metrics: Vec<MetricId> = metrics.iter().map(|&(_, metric)| metric).collect();
    cycles.bound_totals(&metrics, builder);
    for (_, line) in called.into_iter().filter(|(function, _)| !listed.contains(function)) {
        let message = "this callee has no block of its own, so the report is cut and its total is too low";
        builder.warn(line, CutOff(message.into()));
        builder.set_partial();
    }
}
