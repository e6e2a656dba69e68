//! From the rows of a report to the self cost and the total of each function.

use foldhash::{HashMap, HashSet};

use super::row::{Role, Row};
use crate::formats::shared::tally::Tally;
use crate::formats::valgrind::is_nested;
use crate::model::WarningKind::Inferred;
use crate::model::{Bound, Builder, FrameId, FunctionId, Shape, StackId};

/// What the rows say of one function at one depth of recursion, with a sum for each event. Its lines may be in several
/// files, each of which has a row.
struct Level {
    frame: FrameId,
    is_nested: bool,
    sum: Vec<i64>,
    largest: Vec<i64>,
    callers: Vec<i64>,
    callees: Vec<i64>,
}

/// A function's own row, with those of its callers and callees.
pub type Entry<'a> = Vec<Row<'a>>;

pub fn add(entries: &[Entry], tallies: &mut [Tally], is_inclusive: bool, builder: &mut Builder) {
    let has = |role| entries.iter().flatten().any(|row| row.role == role);
    let has_callees = has(Role::Callee);
    let has_self = !is_inclusive || has_callees;
    let is_graph = has_self && (has_callees || has(Role::Caller));
    builder.set_shape(if is_graph { Shape::Estimated } else { Shape::Flat });
    let levels = levels(entries, tallies.len(), builder);
    if is_graph {
        add_calls(entries, builder);
    } else if has_self {
        builder.set_lists_zero_costs();
    }
    if is_inclusive && has_self {
        let message = "the report has only inclusive costs, so a self cost is what the listed callees leave of \
                       one; for exact self costs, leave out --inclusive=yes";
        builder.warn(None, Inferred(message.into()));
    }
    for (event, tally) in tallies.iter_mut().enumerate() {
        builder.metric_mut(tally.metric).has_self = has_self;
        for level in &levels {
            let [sum, largest, callers, callees] =
                [&level.sum, &level.largest, &level.callers, &level.callees].map(|costs| costs[event]);
            let (self_cost, total) = if is_inclusive {
                // A function may be listed under two spellings of its file, each time with its whole cost.
                (largest.saturating_sub(callees).max(0), Some(largest))
            } else {
                (sum, (has_callees || callers != 0).then(|| callers.max(sum.saturating_add(callees))))
            };
            if has_self {
                let stack = builder.push(StackId::ROOT, level.frame);
                tally.add(builder, stack, self_cost);
            }
            // The outermost call contains the nested ones.
            if let Some(total) = total.filter(|_| !level.is_nested) {
                let function = builder.symbols().function_of(level.frame);
                builder.state_total(function, tally.metric, total);
                // Rows that differ are parts, which may or may not overlap.
                if is_inclusive && sum != largest && sum != largest.saturating_mul(2) {
                    builder.bound_total(function, Bound::Lower);
                }
            }
        }
    }
}

fn levels(entries: &[Entry], events: usize, builder: &mut Builder) -> Vec<Level> {
    let mut levels = Vec::new();
    let mut positions = HashMap::<(FunctionId, &str), usize>::default();
    for entry in entries {
        let Some(own) = entry.iter().find(|row| row.role == Role::Function) else { continue };
        let frame = builder.frame(own.frame_info());
        let at = *positions.entry((builder.symbols().function_of(frame), own.name)).or_insert_with(|| {
            let [sum, largest, callers, callees] = std::array::from_fn(|_| vec![0; events]);
            levels.push(Level { frame, is_nested: is_nested(own.name), sum, largest, callers, callees });
            levels.len() - 1
        });
        let level = &mut levels[at];
        level.largest.iter_mut().zip(&own.costs).for_each(|(largest, &cost)| *largest = cost.max(*largest));
        for row in entry {
            let sums = match row.role {
                Role::Function => &mut level.sum,
                Role::Caller => &mut level.callers,
                Role::Callee => &mut level.callees,
            };
            sums.iter_mut().zip(&row.costs).for_each(|(sum, &cost)| *sum = sum.saturating_add(cost));
        }
    }
    levels
}

/// Adds each call once. Under `--tree=both` a call is listed at both its ends, which may spell their files differently.
fn add_calls(entries: &[Entry], builder: &mut Builder) {
    let mut listed_as_callee = HashSet::default();
    for role in [Role::Callee, Role::Caller] {
        for entry in entries {
            let Some(own) = entry.iter().find(|row| row.role == Role::Function) else { continue };
            for row in entry.iter().filter(|row| row.role == role) {
                let ends = if role == Role::Callee { [own, row] } else { [row, own] };
                let [caller, callee] = ends.map(|end| function(end, builder));
                let key = (caller, callee, ends.map(|end| end.name), &row.costs);
                if role == Role::Callee {
                    listed_as_callee.insert(key);
                } else if listed_as_callee.contains(&key) {
                    continue;
                }
                builder.call(caller, callee, row.calls, &row.costs);
            }
        }
    }
}

fn function(row: &Row, builder: &mut Builder) -> FunctionId {
    let frame = builder.frame(row.frame_info());
    builder.symbols().function_of(frame)
}
