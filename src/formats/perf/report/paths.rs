//! The chains of one row's graph, each with its part of the row.

use itertools::Itertools;

use super::columns::Row;
use super::graph::{Value, frame_info};
use super::layout::{DIGIT, Layout, in_roots, is_own, total_share};
use crate::model::{FrameInfo, Rounded};
use crate::text::decimal::proportion;

/// Weights are shares of all events in millionths of millionths, so that dividing one loses nothing that was printed.
pub const FINE: i64 = 1_000_000;

/// perf's default leaves out branches below this share, in millionths.
const THRESHOLD: i64 = 5000;

/// Outermost first. `None` is the function of the row.
pub type Stack<'a> = Vec<Option<FrameInfo<'a>>>;

/// A chain from the start of a graph to the end of one branch.
pub struct Path {
    pub branch: Option<usize>,
    /// The part of the branch that is in none of its children.
    pub weight: i64,
    /// Other branches start where it ends.
    is_at_fork: bool,
}

/// The paths of a row, whose weights add up to its share. `unit` is how many of a graph's counts make all events.
pub fn paths(row: &Row, layout: Layout, unit: i64) -> Vec<Path> {
    let branches = &row.graph.branches;
    let kept = branches.iter().enumerate().filter(|(_, branch)| !branch.is_remainder());
    let forks = kept.map(|(at, branch)| (branch.parent, at)).into_group_map();
    let mut weights = vec![0; branches.len()];
    let mut paths = Vec::new();
    let share = total_share(row).max(if layout.hides_children { in_roots(row) } else { 0 });
    for branch in [None].into_iter().chain((0..branches.len()).map(Some)) {
        let whole = branch.map_or(share.clamp(1, Rounded::WHOLE_SHARE) * FINE, |at| weights[at]);
        let children = forks.get(&branch).map_or(&[][..], Vec::as_slice);
        let is_relative = layout.is_fractal && !row.graph.is_list;
        let printed = |at: usize| match branches[at].value {
            Value::Whole => whole,
            Value::Share(share) if is_relative => proportion(whole, share, Rounded::WHOLE_SHARE),
            Value::Share(share) => share.saturating_mul(FINE),
            Value::Count(count) => proportion(Rounded::WHOLE_SHARE * FINE, count, unit),
        };
        let sum = children.iter().fold(0i64, |sum, &at| sum.saturating_add(printed(at)));
        let digit = if is_relative { proportion(whole, DIGIT, Rounded::WHOLE_SHARE) } else { DIGIT * FINE };
        // Branches that miss their parent by no more than rounding share all of it.
        let is_all =
            sum > 0 && sum >= whole.saturating_sub(digit.saturating_mul(children.len() as i64 + 1) / 2);
        for &at in children {
            weights[at] = if is_all { proportion(printed(at), whole, sum) } else { printed(at) };
        }
        if !is_all && whole > 0 {
            paths.push(Path { branch, weight: whole - sum, is_at_fork: !children.is_empty() });
        }
    }
    paths
}

/// The stacks of the row's self cost, with their weights.
pub fn own_stacks<'a>(row: &Row<'a>, layout: Layout, paths: &[Path]) -> Vec<(Stack<'a>, i64)> {
    let own_weight = row.self_shares.first().map_or(0, |&share| share.clamp(1, Rounded::WHOLE_SHARE) * FINE);
    let has_callees = layout.hides_children || row.children.first() > row.self_shares.first();
    let is_own_cost = |path: &&Path| {
        !has_callees || path.labels(row).first().is_some_and(|first| !is_own(row, Some(first)))
    };
    let mut stacks =
        paths.iter().filter(is_own_cost).map(|path| (path.stack(row, layout), path.weight)).collect_vec();
    let rest = own_weight - stacks.iter().map(|(_, weight)| weight).sum::<i64>();
    if stacks.is_empty() || rest > DIGIT * FINE * (stacks.len() as i64 + 1) {
        // A function that starts stacks has its own cost at the start of its callees' branch.
        let is_root = |path: &Path| path.labels(row).len() == 1 && path.weight >= rest - 2 * DIGIT * FINE;
        let is_root = rest >= THRESHOLD * FINE && paths.iter().filter(|path| !is_own_cost(path)).any(is_root);
        stacks.push((
            if is_root || layout.is_complete { vec![None] } else { vec![Some(FrameInfo::PRUNED), None] },
            rest.max(1),
        ));
    }
    stacks
}

impl Path {
    /// In the order in which they are printed.
    pub fn labels<'a>(&self, row: &Row<'a>) -> Vec<&'a str> {
        let branches = &row.graph.branches;
        let upwards = std::iter::successors(self.branch, |&at| branches[at].parent);
        let mut labels = upwards.flat_map(|at| branches[at].frames.iter().rev().copied()).collect_vec();
        labels.reverse();
        labels
    }

    /// The whole stack of a path that holds self cost of the row.
    fn stack<'a>(&self, row: &Row<'a>, layout: Layout) -> Stack<'a> {
        let mut labels = self.labels(row);
        if !layout.is_caller_order {
            labels.reverse();
        }
        // Functions that were inlined into the row's may follow it.
        let last_real = labels.iter().rposition(|label| !label.ends_with(" (inlined)"));
        let own = [labels.len().checked_sub(1), last_real]
            .into_iter()
            .flatten()
            .find(|&at| is_own(row, labels.get(at)));
        let is_omitted = layout.omits_first_frame && !layout.is_caller_order && !row.graph.is_list;
        let own = own.filter(|&at| !is_omitted || at + 1 < labels.len());
        let mut stack = labels.iter().map(|label| Some(frame_info(label))).collect_vec();
        let pruned = (!layout.is_complete).then_some(Some(FrameInfo::PRUNED));
        match own {
            // A frame with a line says more than the row does.
            Some(at) => stack[at] = stack[at].filter(|frame| frame.line > 0),
            // The debug information may have another name for the row's function, and perf calls that inlined.
            None if !self.is_at_fork && last_real.map_or(0, |at| at + 1) < labels.len() && !is_omitted => {
                stack.push(None)
            }
            None if layout.is_caller_order => stack.extend(pruned.into_iter().chain([None])),
            None => stack.push(None),
        }
        let is_rootless =
            layout.omits_first_frame && row.graph.branches.is_empty() && total_share(row) >= THRESHOLD;
        if !layout.is_caller_order && (self.is_at_fork || self.branch.is_none() && !is_rootless) {
            stack.splice(..0, pruned);
        }
        stack
    }
}
