//! The top of a default report, as people paste it. Most functions there have no row, and stand only among the callees
//! of others: here `work` has at least 71.36%, of which what `leaf` leaves is its own.
//!
//! ```text
//!     80.26%     0.00%  app  app  [.] main
//!             ---main
//!                 --71.36%--work
//!                            --37.86%--leaf
//! ```

use std::collections::BTreeMap;

use foldhash::HashSet;
use itertools::Itertools;

use super::columns::Row;
use super::graph::frame_info;
use super::layout::{Layout, is_own};
use super::paths::paths;
use super::table::Table;
use crate::model::{Builder, FrameId, FrameInfo, FunctionId, Kind};

/// Stands for what a branch at the end of the text leaves: its own cost, or callees that were cut off.
const NOT_SHOWN: &str = "(not shown)";

/// What a graph shows of one function in one thread. Costs are weights of paths.
#[derive(Debug, Default)]
pub struct Callee {
    pub frame: FrameId,
    pub has_row: bool,
    pub total: i64,
    /// What its printed callees leave of its total.
    pub rest: i64,
    pub calls: BTreeMap<FunctionId, i64>,
}

/// Each function that has callees or is one, by thread. One sample is in many graphs, so each function is taken from the
/// one graph that shows the most of it. `frames` are those of the rows.
pub fn callees<'a>(
    table: &Table<'a>,
    frames: &[FrameId],
    layout: Layout,
    builder: &mut Builder,
) -> BTreeMap<(&'a str, FunctionId), Callee> {
    let rows = || table.rows.iter().zip(frames);
    let listed: HashSet<_> =
        rows().map(|(row, &it)| (row.command, builder.symbols().function_of(it))).collect();
    let not_shown = builder.frame(FrameInfo::of_kind(NOT_SHOWN, Kind::Pruned));
    let stand_in = builder.symbols().function_of(not_shown);
    let mut best = BTreeMap::<_, Callee>::new();
    for (position, (row, &frame)) in rows().enumerate() {
        let cut = (position + 1 == frames.len() && !row.graph.has_ended).then_some(not_shown);
        for (function, mut callee) in in_graph(table, row, frame, cut, layout, builder) {
            callee.has_row = listed.contains(&(row.command, function));
            let known = best.entry((row.command, function)).or_default();
            if callee.shown(stand_in) > known.shown(stand_in) || known.total == 0 {
                *known = callee;
            }
        }
    }
    // The stand-in gets only what the graphs that were chosen leave to it.
    let cut: i64 = best.values().filter_map(|callee| callee.calls.get(&stand_in)).sum();
    best.retain(|&(_, function), _| function != stand_in);
    if let Some(row) = table.rows.last().filter(|_| cut > 0) {
        best.insert(
            (row.command, stand_in),
            Callee { frame: not_shown, total: cut, rest: cut, ..Callee::default() },
        );
    }
    best
}

impl Callee {
    /// How much the graph tells that no row does.
    fn shown(&self, stand_in: FunctionId) -> i64 {
        let calls = self.calls.iter().filter(|(callee, _)| **callee != stand_in).map(|(_, weight)| weight);
        calls.fold(if self.has_row { 0 } else { self.rest }, |sum, &weight| sum.saturating_add(weight))
    }
}

/// `cut` is the frame for what the last branches leave, if the text may end inside this graph.
fn in_graph(
    table: &Table,
    row: &Row,
    own: FrameId,
    cut: Option<FrameId>,
    layout: Layout,
    builder: &mut Builder,
) -> BTreeMap<FunctionId, Callee> {
    let branches = &row.graph.branches;
    let last: HashSet<_> =
        std::iter::successors(branches.len().checked_sub(1), |&at| branches[at].parent).collect();
    let mut callees = BTreeMap::<FunctionId, Callee>::new();
    for path in paths(row, layout, table.count_unit.unwrap_or(1)) {
        let labels = path.labels(row);
        if !is_own(row, labels.first()) {
            continue;
        }
        let below = labels[1..].iter().map(|label| builder.frame(frame_info(label)));
        let end = cut.filter(|_| path.branch.is_some_and(|at| last.contains(&at)));
        let frames = [own].into_iter().chain(below).chain(end).collect_vec();
        let functions = frames.iter().map(|&frame| builder.symbols().function_of(frame)).collect_vec();
        for (&function, &frame) in functions.iter().zip(&frames).unique_by(|(function, _)| **function) {
            let callee = callees.entry(function).or_insert_with(|| Callee { frame, ..Callee::default() });
            callee.total += path.weight;
            callee.rest += if functions.last() == Some(&function) { path.weight } else { 0 };
        }
        for (caller, callee) in functions.iter().copied().tuple_windows().unique() {
            *callees.entry(caller).or_default().calls.entry(callee).or_default() += path.weight;
        }
    }
    callees
}
