//! How a report's graphs are to be read. It depends on `-g` and `--sort`, which the report does not state.

use super::columns::{Column, Row};
use super::graph::{Branch, Value, frame_info};
use super::table::Table;
use crate::model::{FrameInfo, Kind, Rounded};

/// The worth of the last digit of `12.34%`, in millionths.
pub const DIGIT: i64 = 100;

#[derive(Clone, Copy, Debug)]
pub struct Layout {
    /// Chains run from the outermost caller to the row's symbol, not from the symbol to its callers.
    pub is_caller_order: bool,
    /// A branch's percentage is of its parent, not of all events.
    pub is_fractal: bool,
    /// perf leaves out the first frame of a graph that has a single root.
    pub omits_first_frame: bool,
    /// Even a branch of one sample is printed, so none was left out.
    pub is_complete: bool,
    /// The graphs cover each row's total, though `-F` has left out the `Children` column.
    pub hides_children: bool,
}

impl Layout {
    /// Lets every graph vote, since a small one may fit either reading.
    pub fn of(tables: &[Table]) -> Layout {
        let rows =
            || tables.iter().flat_map(|table| &table.rows).filter(|row| !row.graph.branches.is_empty());
        let has_children = tables.iter().any(|table| table.columns.has(Column::Children));
        let sorts_by_symbol = tables
            .iter()
            .all(|table| table.columns.kinds.iter().find(|kind| !kind.is_number()) == Some(&Column::Symbol));
        let for_caller_order: i64 = rows().map(order_vote).sum();
        let is_caller_order = for_caller_order > 0 || for_caller_order == 0 && has_children;
        // `--comms` and `--dsos` hide columns, so the symbol may come first though perf did not sort by it.
        let starts_elsewhere = |row: &Row| {
            let has_only_callees = row.self_shares.first().is_some_and(|&own| own == 0);
            (!is_caller_order || has_only_callees || !has_children)
                && roots(row).any(|root| !is_own(row, root.frames.first()))
        };
        let is_fractal = rows().map(fractal_vote).sum::<i64>() > 0;
        let exceeds_row = |row: &Row| in_roots(row) > total_share(row) + DIGIT * roots(row).count() as i64;
        let is_only_caller = |row: &Row| total_share(row) == 0 && row.graph.branches.iter().any(is_large);
        Layout {
            is_caller_order,
            is_fractal,
            hides_children: !has_children
                && !is_fractal
                && rows().any(|row| exceeds_row(row) || is_only_caller(row)),
            is_complete: !is_fractal && tables.iter().all(has_smallest_branches),
            omits_first_frame: sorts_by_symbol
                && rows().any(|row| !row.graph.is_list && starts_elsewhere(row)),
        }
    }
}

fn has_smallest_branches(table: &Table) -> bool {
    let samples = table.samples.map_or(i64::MAX, |(count, unit)| count.saturating_mul(unit).max(1));
    // Less than two samples' share.
    let smallest = (Rounded::WHOLE_SHARE * 3 / 2 / samples).max(DIGIT);
    let mut branches = table.rows.iter().flat_map(|row| &row.graph.branches);
    branches.any(|branch| {
        branch.share().is_some_and(|share| share <= smallest) || branch.value == Value::Count(1)
    })
}

fn roots<'a, 'b>(row: &'a Row<'b>) -> impl Iterator<Item = &'a Branch<'b>> {
    row.graph.branches.iter().filter(|branch| branch.parent.is_none() && !branch.is_remainder())
}

/// The sum of the percentages at which a row's graph starts.
pub fn in_roots(row: &Row) -> i64 {
    roots(row).filter_map(Branch::share).fold(0, i64::saturating_add)
}

fn is_large(branch: &Branch) -> bool {
    branch.share().is_some_and(|share| share > DIGIT)
}

/// Whether a frame of a row's graph is the row's function. Code with no name has another address there.
pub fn is_own(row: &Row, label: Option<&&str>) -> bool {
    let own = frame_info(row.name);
    let is_same =
        |frame: FrameInfo| frame.name == own.name || frame.kind == Kind::Unknown && own.kind == Kind::Unknown;
    label.is_some_and(|label| is_same(frame_info(label)))
}

/// The row's share of all events, with its children.
pub fn total_share(row: &Row) -> i64 {
    row.children.first().or(row.self_shares.first()).copied().unwrap_or(0)
}

/// A vote for caller order: 1 if a chain leads from another function to the row's, and -1 if none does though most of
/// the row's cost is self cost.
fn order_vote(row: &Row) -> i64 {
    let branches = &row.graph.branches;
    if frame_info(row.name).kind == Kind::Unknown {
        return 0;
    }
    let mut starts_elsewhere = Vec::<bool>::new();
    let mut is_leaf = vec![true; branches.len()];
    for branch in branches {
        starts_elsewhere.push(
            branch.parent.map_or_else(|| !is_own(row, branch.frames.first()), |at| starts_elsewhere[at]),
        );
        if let Some(parent) = branch.parent {
            is_leaf[parent] = false;
        }
    }
    let arrives = |at: usize| {
        let mut frames = branches[at].frames.iter().rev();
        is_own(row, frames.clone().next()) || is_own(row, frames.find(|label| !label.ends_with(" (inlined)")))
    };
    let has_other_frames = branches.len() > 1 || branches[0].frames.len() > 1 || starts_elsewhere[0];
    if (0..branches.len()).any(|at| is_leaf[at] && starts_elsewhere[at] && arrives(at)) {
        return 1;
    }
    -i64::from(
        has_other_frames
            && row.self_shares.first().is_some_and(|own| own.saturating_mul(2) > total_share(row)),
    )
}

/// A vote for `-g fractal`: 1 for each fork whose branches exceed their parent, and -1 for each whose branches do not
/// add up to 100%.
fn fractal_vote(row: &Row) -> i64 {
    let branches = &row.graph.branches;
    // The sum and the rounding of the branches at each fork. The last is the row's own.
    let mut forks = vec![(0i64, 0); branches.len() + 1];
    for (branch, share) in branches.iter().filter_map(|branch| Some((branch, branch.share()?))) {
        let (sum, rounding) = &mut forks[branch.parent.unwrap_or(branches.len())];
        *sum = sum.saturating_add(share);
        *rounding += DIGIT;
    }
    let vote = |(at, &(sum, rounding)): (usize, &(i64, i64))| match branches.get(at).and_then(Branch::share) {
        _ if rounding == 0 || row.graph.is_list => 0,
        _ if sum < Rounded::WHOLE_SHARE - rounding => -1,
        above => i64::from(sum - rounding > above.unwrap_or(total_share(row))),
    };
    forks.iter().enumerate().map(vote).sum()
}
