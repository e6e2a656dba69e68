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
use crate::model::WarningKind::{CutOff, Incomplete};
use crate::model::{Builder, Shape};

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
    for row in &table.rows {
        let is_primary = indices.iter().all(|&index| !row.text(index).is_empty());
        caller = caller.filter(|_| !row.follows_gap && !is_primary);
        let Some(name) = function_name(row.text(names)).filter(|_| is_primary || caller.is_some()) else {
            continue;
        };
        let frame = table.frame(row, name, builder);
        let function = builder.symbols().function_of(frame);
        if let Some(caller) = caller {
            builder.call(caller, function, None, &inclusive(row));
            called.push((function, row.line));
            continue;
        }
        let stack = builder.stack([frame]);
        table.require_costs(row, &metrics, builder);
        for (&(position, metric), total) in metrics.iter().zip(inclusive(row)) {
            builder.cost(stack, metric, row.value(position));
            builder.state_total(function, metric, total);
            // The percentage of a function in a cycle is of another total than its row has.
            if let Some(share) = table.shares(position, Scope::Total).filter(|_| name == row.text(names)) {
                table.expect_share(
                    row,
                    share,
                    metric,
                    table.columns[position].numbers.sum(total, 2),
                    builder,
                );
            }
        }
        if name != row.text(names) {
            let message =
                "the total of a function in a cycle leaves out its calls to the others in that cycle";
            builder.warn(row.line, Incomplete(message.into()));
        }
        listed.insert(function);
        caller = Some(function);
    }
    for (_, line) in called.into_iter().filter(|(function, _)| !listed.contains(function)) {
        let message = "this callee has no block of its own, so the report is cut and its total is too low";
        builder.warn(line, CutOff(message.into()));
        builder.set_partial();
    }
}

/// The name without its `<cycle 1>`, or `None` for a row that is no function.
fn function_name(label: &str) -> Option<&str> {
    if label.is_empty() || label == "<spontaneous>" || label.starts_with("<cycle ") {
        return None;
    }
    let member = label.strip_suffix('>').and_then(|rest| rest.rsplit_once(" <cycle "));
    Some(member.map_or(label, |(name, _)| name))
}
