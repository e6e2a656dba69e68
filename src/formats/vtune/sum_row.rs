//! Finds the row of sums that people add to a table in a spreadsheet, above or below the others.
//!
//! ```text
//! Function;CPU Time;Module
//! solve;1,5;grid
//! main;0,5;grid
//! Summe;2,0;
//! ```

use itertools::Itertools;

use super::table::{OTHERS, Row, Table};
use crate::model::WarningKind::Skipped;
use crate::model::{Builder, MetricId};

/// Among how many of the last rows it is looked for.
const MAX_AFTERWARDS: usize = 4;

/// The row of sums, if there is one, and the other rows. `costs` are the columns that add up.
pub fn split_off<'t, 'a>(
    table: &'t Table<'a>,
    costs: &[(usize, MetricId)],
    builder: &mut Builder,
) -> (Option<&'t Row<'a>>, &'t [Row<'a>]) {
    let is_sum = |&(row, others): &(&Row, &[Row])| is_sum(table, costs, row, others);
    let module = table.header.position("Module");
    // An average or a remark may follow it.
    let is_bare = |row: &&Row| module.is_some() && row.text(module).is_empty();
    let afterwards = table.rows.iter().rev().take(MAX_AFTERWARDS).take_while(is_bare).count();
    let mut ends =
        (0..afterwards.max(1)).filter_map(|after| table.rows.get(..table.rows.len().checked_sub(after)?));
    let last = ends.find_map(|rows| rows.split_last().filter(is_sum));
    for row in last.into_iter().flat_map(|(_, others)| &table.rows[others.len() + 1..]) {
        builder.warn(row.line, Skipped("this row follows the sum of the others".into()));
    }
    let Some((sum, rows)) = last.or_else(|| table.rows.split_first().filter(is_sum)) else {
        return (None, &table.rows);
    };
    builder.warn(sum.line, Skipped("this row was taken for the sum of the others".into()));
    (Some(sum), rows)
}

/// Whether `row` is the sum of the `others`. Its name may be any word or none. Equal costs are not enough, since a
/// function can also cost as much as all others: its name, its place or its lack of a module must set the row apart.
fn is_sum(table: &Table, costs: &[(usize, MetricId)], row: &Row, others: &[Row]) -> bool {
    let name = row.text(0).trim_end_matches(':');
    let is_caller = !row.text(table.header.position("Function Stack")).is_empty();
    if is_caller || name == OTHERS {
        return false;
    }
    let has_module = |row: &Row| !row.text(table.header.position("Module")).is_empty();
    let is_called_total = matches!(name, "Total" | "TOTAL" | "Totals" | "Grand Total");
    // The rows without a name are the callers in a report of stacks.
    let functions = || others.iter().filter(|other| !other.text(0).is_empty());
    let filled = || costs.iter().map(|&(position, _)| position).filter(|&position| row.value(position) != 0);
    let adds_up = |position: usize| {
        let values = functions().map(|other| other.value(position)).filter(|&value| value != 0);
        let (sum, cells) = (values.clone().fold(0, i64::saturating_add), values.clone().count());
        let rounding = table.columns[position].numbers.sum(sum, cells).error;
        let is_largest = values.clone().all(|value| value < row.value(position));
        cells > 1 && is_largest && sum.abs_diff(row.value(position)) <= rounding.unsigned_abs()
    };
    let Some(first) = filled().next().filter(|_| filled().all(adds_up)) else {
        return is_called_total && !has_module(row);
    };
    // VTune sorts its rows, so none of them follows smaller ones.
    let breaks_order = functions().all(|other| other.line < row.line)
        && functions().map(|other| other.value(first)).tuple_windows().all(|(above, below)| above >= below);
    is_called_total || name.is_empty() || !has_module(row) && (breaks_order || functions().all(has_module))
}
