//! Whether a report's graphs give an exact tree, an estimated one, or none.

use itertools::Itertools;

use super::columns::{Column, Row};
use super::graph::Value;
use super::layout::{DIGIT, Layout, is_own};
use super::paths::{Stack, own_stacks, paths};
use super::table::Table;
use crate::model::WarningKind::{Incomplete, Inferred, LeftOut};
use crate::model::{Builder, Kind, Rounded, Shape};
use crate::text::decimal::proportion;
use crate::text::units::percent;

/// The share of the cost whose callers may be missing from an exact tree, if the report states each function's total.
const MAX_PRUNED: i64 = Rounded::WHOLE_SHARE / 20;

/// Decides how much the graphs tell of whole stacks, and warns of all that keeps them from being read in full.
pub fn shape(tables: &[Table], layout: Layout, builder: &mut Builder) -> Shape {
    let rows = || tables.iter().flat_map(|table| &table.rows);
    let Some(first) = rows().find(|row| !row.graph.branches.is_empty()) else { return Shape::Flat };
    let obstacle = if let Some(line) = rows().find_map(|row| row.graph.misplaced) {
        Some((line, "they have lost their indentation"))
    } else if tables.iter().any(|table| !table.columns.has(Column::Symbol) && table.sole_symbol.is_none()) {
        Some((first.line, "without a `Symbol` column nothing shows which way they run"))
    } else if layout.hides_children && !layout.is_caller_order {
        Some((first.line, "they cover each function's total, but the `Children` column is missing"))
    } else if tables.iter().any(|table| table.count_unit.is_none()) {
        Some((first.line, "they count samples, of which the report has no exact total; print it with -n"))
    } else {
        None
    };
    if let Some((line, cause)) = obstacle {
        builder.warn(
            line,
            LeftOut(format!("only the rows were read, and not their call graphs: {cause}").into()),
        );
        return Shape::Flat;
    }
    let has_children = tables.iter().any(|table| table.columns.has(Column::Children));
    let pruned = tables.iter().map(|table| pruned_share(table, layout)).max().unwrap_or(0);
    let is_cut = tables.iter().any(|table| is_excerpt(table, layout));
    if has_children && (!layout.is_caller_order || layout.omits_first_frame || pruned > MAX_PRUNED || is_cut)
    {
        return Shape::Estimated;
    }
    if tables.iter().any(|table| less_self_shares(Rounded::WHOLE_SHARE, &table.rows) > MAX_PRUNED) {
        let message = "the rows that are missing had callers too, whose totals are therefore too low";
        builder.warn(None, Incomplete(message.into()));
    }
    if pruned > DIGIT {
        let message = format!(
            "perf left out the small branches, so {} of the cost lacks some callers, whose totals are too low; for all \
             of them, print the report with `-g graph,0` or open perf.data",
            percent(pruned, Rounded::WHOLE_SHARE)
        );
        builder.warn(None, Incomplete(message.into()));
    }
    if layout.is_caller_order && layout.omits_first_frame {
        let message =
            "when it sorts by symbol first, perf leaves out the outermost frame that a row's stacks share";
        builder.warn(None, Incomplete(message.into()));
    }
    let recurs = |row: &Row| {
        let branches = &row.graph.branches;
        branches
            .iter()
            .filter_map(|branch| branch.parent)
            .any(|at| branches[at].value != Value::Whole && is_own(row, branches[at].frames.last()))
    };
    if let Some(row) = rows().find(|row| layout.is_fractal && layout.is_caller_order && recurs(row)) {
        let message = "`-g fractal` does not say at which depth of a recursion its cost arose, so it is all at the deepest";
        builder.warn(row.line, Inferred(message.into()));
    }
    Shape::Exact
}

/// Whether the rows lack much of what their own `Children` column counts, so that the callees in their graphs are worth
/// reading. A report that `--comms` has filtered lacks rows too, but none of those.
pub fn is_excerpt(table: &Table, layout: Layout) -> bool {
    let threads = table.rows.iter().into_group_map_by(|row| row.command);
    let unexplained = threads.into_values().map(|rows| {
        let largest = rows.iter().filter_map(|row| row.children.first().copied()).max().unwrap_or(0);
        less_self_shares(largest, rows).max(0)
    });
    layout.is_caller_order
        && !layout.omits_first_frame
        && unexplained.fold(0, i64::saturating_add) > MAX_PRUNED
}

/// What the rows leave of a share, at the least.
fn less_self_shares<'a>(share: i64, rows: impl IntoIterator<Item = &'a Row<'a>>) -> i64 {
    let shares = rows.into_iter().filter_map(|row| row.self_shares.first());
    shares.fold(share, |rest, share| rest.saturating_sub(share.saturating_add(DIGIT / 2)))
}

/// The share of all events whose stacks are not whole.
fn pruned_share(table: &Table, layout: Layout) -> i64 {
    let in_row = |row: &Row| {
        let stacks = own_stacks(row, layout, &paths(row, layout, table.count_unit.unwrap_or(1)));
        let is_pruned = |stack: &Stack<'_>| stack.iter().flatten().any(|frame| frame.kind == Kind::Pruned);
        let weight = |only_pruned: bool| -> i64 {
            stacks
                .iter()
                .filter(|(stack, _)| !only_pruned || is_pruned(stack))
                .map(|(_, weight)| weight)
                .sum()
        };
        proportion(row.self_shares.first().copied().unwrap_or(0), weight(true), weight(false))
    };
    table.rows.iter().map(in_row).fold(0, i64::saturating_add)
}
