//! The reports that hold whole stacks: top-down, on the left, and callstacks.
//!
//! ```text
//! Function Stack,CPU Time:Self      Function,Function Stack,CPU Time
//! Total,0                           solve,,1.000
//!  main,0.500                       ,main,1.000
//!   solve,1.000
//! ```

use super::columns::Scope;
use super::table::{Row, Table, lost_layout};
use super::{outline, sum_row};
use crate::formats::shared::printed::Scale;
use crate::formats::shared::tally::rounding;
use crate::model::WarningKind::{Damaged, Incomplete, Inconsistent, Skipped};
use crate::model::{Builder, Direction, FrameId, IndentedTree, MetricId, Result, Rounded, StackId};
use crate::text::decimal::proportion;

/// Reads a tree whose depth is its indentation. `Self` columns are summed; a `Total` column counts only without one.
pub fn top_down(table: &Table, builder: &mut Builder) -> Result<()> {
    let has_root = table.rows.first().is_some_and(|row| matches!(row.text(0), "Total" | "TOTAL"));
    let (root, rows) = table.rows.split_at(usize::from(has_root));
    let root = root.first();
    if let (Some(root), Some(child)) = (root, rows.first())
        && child.indentation() <= root.indentation()
    {
        return Err(lost_layout(child.line));
    }
    let is_below_root = |row: &&Row| root.is_none_or(|root| row.indentation() > root.indentation());
    let (rows, strays): (Vec<&Row>, Vec<&Row>) = rows.iter().partition(is_below_root);
    for row in strays {
        builder.warn(row.line, Skipped("the row is not indented below `Total`".into()));
    }
    let self_costs = table.metrics(Scope::SelfCost, builder);
    let totals = table.metrics(Scope::Total, builder);
    let mut tree = IndentedTree::new(Direction::TopDown, totals.iter().map(|&(_, metric)| metric).collect());
    if let Some(root) = root {
        tree.whole(&root.values_of(&totals), root.line);
        root.lose_totals(&totals, &mut tree);
        root.add_costs(StackId::ROOT, &self_costs, builder);
    }
    let depths = outline::depths(&rows, builder);
    for (row, &depth) in rows.iter().zip(&depths) {
        table.require_costs(row, &self_costs, builder);
        table.require_costs(row, &totals, builder);
        let frame = table.frame(row, row.text(0), builder);
        let stack = tree.row(builder, depth, frame, &row.values_of(&totals), row.line);
        row.lose_totals(&totals, &mut tree);
        row.add_costs(stack.unwrap_or_default(), &self_costs, builder);
        table.state_ratios(row, frame, builder);
    }
    tree.finish(builder);
    if rows.len() > 3 && depths.iter().all(|&depth| depth == 0) {
        let message = "no function has a callee, so the report may have lost its indentation";
        builder.warn(None, Damaged(message.into()));
    }
    for &self_cost in &self_costs {
        expect_totals(table, root, (&rows, &depths), self_cost, builder);
    }
    Ok(())
}

/// Has the builder hold each row's `Total` cell against the `Self` cells in and below that row.
fn expect_totals(
    table: &Table,
    root: Option<&Row>,
    (rows, depths): (&[&Row], &[usize]),
    (position, metric): (usize, MetricId),
    builder: &mut Builder,
) {
    let Some(total) = table.partner(position, Scope::Total) else { return };
    let numbers = &table.columns[total].numbers;
    let is_percent = numbers.scale == Scale::Percent;
    // Without a root or a unit, percentages look like seconds. As shares of the outermost rows, they are the same.
    let outermost =
        rows.iter().zip(depths).filter(|(_, depth)| **depth == 0).map(|(row, _)| row.value(total));
    let whole = match root {
        Some(root) => numbers.sum(root.value(total), 1),
        None => numbers.sum(outermost.clone().fold(0, i64::saturating_add), outermost.count()),
    };
    let sums = outline::sums(rows, depths, position);
    for (row, (sum, cells)) in rows.iter().zip(sums).filter(|(row, _)| !row.is_empty(total)) {
        let cost = table.columns[position].numbers.sum(sum, cells);
        if is_percent {
            table.expect_share(row, total, metric, cost, builder);
        } else if whole.value > 0 {
            let share = |value| proportion(value, Rounded::WHOLE_SHARE, whole.value);
            let error = share(whole.error.saturating_add(numbers.resolution)).saturating_add(1);
            builder.expect_share(metric, cost, Rounded { value: share(row.value(total)), error }, row.line);
        }
    }
    let is_comparable = numbers.scale == table.columns[position].numbers.scale;
    if let Some(root) = root.filter(|root| is_comparable && !root.is_empty(total)) {
        let error =
            table.columns[position].numbers.sum(0, table.rows.len()).error.saturating_add(whole.error);
        builder.expect_total(metric, Rounded { error, ..whole }, "its `Total` row", Some(root.line));
    }
}

/// Reads functions, each followed by its stacks in the column `callers`, nearest caller first.
pub fn callstacks(table: &Table, callers: usize, builder: &mut Builder) {
    let metrics = table.metrics(Scope::SelfCost, builder);
    let has_cost = |row: &Row| metrics.iter().any(|&(position, _)| row.value(position) != 0);
    // In a report that was double-spaced on its way here, a gap says nothing.
    let gaps_end_stacks = !table.rows.iter().skip(1).all(|row| row.follows_gap);
    let (_, rows) = sum_row::split_off(table, &metrics, builder);
    for rows in rows.chunk_by(|_, next| next.text(0).is_empty()) {
        let Some((function, rows)) = rows.split_first().filter(|(first, _)| !first.text(0).is_empty()) else {
            for row in rows {
                builder.warn(row.line, Skipped("a caller with no function above it".into()));
            }
            continue;
        };
        let leaf = table.frame(function, function.text(0), builder);
        table.state_ratios(function, leaf, builder);
        // Only the first row of a stack has its cost.
        let stacks: Vec<&[Row]> =
            rows.chunk_by(|_, next| !(has_cost(next) || gaps_end_stacks && next.follows_gap)).collect();
        for rows in &stacks {
            let frames = rows.iter().rev().map(|row| table.frame(row, row.text(callers), builder));
            let frames: Vec<FrameId> = frames.chain([leaf]).collect();
            rows[0].add_costs(builder.stack(frames), &metrics, builder);
        }
        for &(position, metric) in &metrics {
            let listed = stacks.iter().map(|rows| rows[0].value(position));
            let rest = listed.fold(function.value(position), i64::saturating_sub);
            let rounding = rounding(metric, stacks.len(), builder);
            if rest < -rounding && !function.is_empty(position) {
                let message = "the stacks of this function add up to more than it";
                builder.warn(function.line, Inconsistent(message.into()));
            } else if rest > rounding || rest > 0 && stacks.is_empty() {
                let message = "the report lists no callers for some of the cost of this function";
                builder.warn(function.line, Incomplete(message.into()));
                let stack = builder.stack([leaf]);
                builder.cost(stack, metric, rest);
            }
        }
    }
}
