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
use crate::model::WarningKind::{Damaged, Incomplete, Inconsistent, Skipped};
use crate::model::{Builder, Direction, FrameId, IndentedTree, Result, StackId};

/// Reads a tree whose depth is its indentation. `Self` columns are summed; a `Total` column counts only without one.
pub fn top_down(table: &Table, builder: &mut Builder) -> Result<()> {
    let has_root = table.rows.first().is_some_and(|row| row.text(0) == "Total");
    let (root, rows) = table.rows.split_at(usize::from(has_root));
    if let (Some(root), Some(child)) = (root.first(), rows.first())
        && child.indentation() <= root.indentation()
    {
        return Err(lost_layout(child.line));
    }
    let self_costs = table.metrics(Scope::SelfCost, builder);
    let (positions, metrics): (Vec<_>, Vec<_>) = table.metrics(Scope::Total, builder).into_iter().unzip();
    let totals = |row: &Row| positions.iter().map(|&position| row.value(position)).collect::<Vec<_>>();
    let mut tree = IndentedTree::new(Direction::TopDown, metrics);
    for root in root {
        tree.whole(&totals(root), root.line);
        root.add_costs(StackId::ROOT, &self_costs, builder);
    }
    let margin = root.first().map_or(rows.first().map_or(0, Row::indentation), |root| root.indentation() + 1);
    for row in rows {
        if has_root && row.indentation() < margin {
            builder.warn(row.line, Skipped("the row is not indented below `Total`".into()));
            continue;
        }
        let frame = table.frame(row, row.text(0), builder);
        let stack =
            tree.row(builder, row.indentation().saturating_sub(margin), frame, &totals(row), row.line);
        row.add_costs(stack.unwrap_or_default(), &self_costs, builder);
        table.state_ratios(row, frame, builder);
    }
    tree.finish(builder);
    if rows.len() > 3 && rows.iter().all(|row| row.indentation() == margin) {
        let message = "no function has a callee, so the report may have lost its indentation";
        builder.warn(None, Damaged(message.into()));
    }
    if let Some(row) = self_costs.first().and_then(|&(position, _)| leaf_with_missing_rows(table, position)) {
        let message =
            "the Self column does not add up to the Total column, so rows are missing and totals are too low";
        builder.warn(row.line, Inconsistent(message.into()));
        builder.set_partial();
    }
    Ok(())
}

/// A leaf whose share of the self costs differs from its share of the total, which shows that rows are missing.
fn leaf_with_missing_rows<'a>(table: &'a Table, self_column: usize) -> Option<&'a Row<'a>> {
    /// Leaves room for rounding.
    const TOLERANCE: f64 = 0.02;
    let total = table.partner(self_column, Scope::Total)?;
    let whole = table.rows.first().filter(|row| row.text(0) == "Total")?.value(total) as f64;
    let sum: f64 = table.rows.iter().map(|row| row.value(self_column) as f64).sum();
    let next = table.rows.iter().skip(1).map(Row::indentation).chain([0]);
    let mut leaves = table.rows.iter().zip(next).filter(|(row, next)| *next <= row.indentation());
    let self_share = |row: &Row| row.value(self_column) as f64 / sum.max(1.0);
    let is_off = |row: &Row| (self_share(row) - row.value(total) as f64 / whole).abs() > TOLERANCE;
    leaves.find_map(|(row, _)| is_off(row).then_some(row))
}

/// Reads functions, each followed by its stacks in the column `callers`, nearest caller first.
pub fn callstacks(table: &Table, callers: usize, builder: &mut Builder) {
    let metrics = table.metrics(Scope::SelfCost, builder);
    let has_cost = |row: &Row| metrics.iter().any(|&(position, _)| row.value(position) != 0);
    // In a report that was double-spaced on its way here, a gap says nothing.
    let gaps_end_stacks = !table.rows.iter().skip(1).all(|row| row.follows_gap);
    for rows in table.rows.chunk_by(|_, next| next.text(0).is_empty()) {
        let Some((function, rows)) = rows.split_first().filter(|(first, _)| !first.text(0).is_empty()) else {
            rows.iter()
                .for_each(|row| builder.warn(row.line, Skipped("a caller with no function above it".into())));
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
            let rounding = builder.metric_mut(metric).resolution * (stacks.len() as i64 + 1) / 2;
            if rest < -rounding {
                let message = "the stacks of this function add up to more than it";
                builder.warn(function.line, Inconsistent(message.into()));
            } else if rest > rounding {
                let message = "the report lists no callers for some of the cost of this function";
                builder.warn(function.line, Incomplete(message.into()));
                let stack = builder.stack([leaf]);
                builder.cost(stack, metric, rest);
            }
        }
    }
}
