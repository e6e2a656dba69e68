//! The few functions and the call path that account for most of a change.

use std::cmp::Reverse;

use itertools::Itertools;

use super::costs::Column;
use super::moves::{Move, moves};
use super::sparse::Totals;
use super::{Costs, FunctionRow, FunctionTable, Noise};
use crate::model::{FunctionId, Shape, StackId};

const MAX_FUNCTIONS: usize = 3;
/// No more functions are named once they account for this share of the change.
const ENOUGH: f64 = 0.8;

#[derive(Clone, Debug, Default)]
pub struct Explanation {
    /// The largest changes in self cost that are neither noise nor part of a move.
    pub functions: Vec<FunctionRow>,
    /// They account for more than half of a change in the total that is not noise.
    pub is_most: bool,
    /// The longest path, outermost first, that has more than half of their change.
    pub path: Vec<FunctionId>,
    pub moves: Vec<Move>,
}

impl Explanation {
    /// `table` was made from `costs`, which are a comparison.
    pub fn new(costs: &Costs, table: &FunctionTable) -> Explanation {
        // Two parts of one profile have the same code.
        let moves = if costs.is_between_files() { moves(costs, table) } else { Vec::new() };
        let paired = moves.iter().filter_map(Move::pair).flatten().collect_vec();
        let candidates = table.rows.iter().filter(|row| {
            change(row) != 0.0
                && row.cost.verdict.self_cost != Noise::Within
                && !paired.contains(&row.function)
        });
        let largest = |keep: &dyn Fn(&FunctionRow) -> bool| {
            let rank = |row: &FunctionRow| (Reverse(change(row).abs() as u64), row.function);
            candidates.clone().copied().filter(keep).k_smallest_by_key(MAX_FUNCTIONS, rank).collect_vec()
        };
        // Under a zoom, these are the sums of its stacks.
        let net = costs.columns[0].total() as f64 - costs.columns[1].total() as f64;
        let is_noise = costs.is_sum_within_noise();
        let mut functions = Vec::new();
        let mut explained = 0.0;
        for row in largest(&|row| !is_noise && change(row) * net > 0.0) {
            if explained < ENOUGH {
                functions.push(row);
                explained += change(&row) / net;
            }
        }
        let is_most = explained > 0.5;
        if !is_most {
            functions = largest(&|_| true);
        }
        Explanation { path: path(costs, &functions), functions, is_most, moves }
    }
}

/// The change in the self cost, or the least that it can be.
fn change(row: &FunctionRow) -> f64 {
    row.cost.change().self_cost.or_zero() as f64
}

/// Follows those of `functions` that changed the same way as the first.
fn path(costs: &Costs, functions: &[FunctionRow]) -> Vec<FunctionId> {
    let [new, old] = [0, 1].map(|side| &costs.columns[side]);
    let has_stacks = costs.shape == Shape::Exact && new.has_stacks && old.has_stacks;
    let Some(sign) = functions.first().filter(|_| has_stacks).map(|row| change(row).signum()) else {
        return Vec::new();
    };
    let followed =
        functions.iter().filter(|row| change(row) * sign > 0.0).map(|row| row.function).collect_vec();
    let stacks = &costs.arena.stacks;
    let totals = |column: &Column| {
        Totals::new(stacks, |stack| match column.self_cost[stack.index()] {
            cost if cost != 0
                && stack != StackId::ROOT
                && followed.contains(&costs.arena.function(stack)) =>
            {
                cost
            }
            _ => 0,
        })
    };
    let (new_totals, old_totals) = rayon::join(|| totals(new), || totals(old));
    let part =
        |stack: StackId| sign * (new.size(new_totals[stack.index()]) - old.size(old_totals[stack.index()]));
    let next = |&stack: &StackId| {
        let largest = stacks.children(stack).max_by(|&a, &b| part(a).total_cmp(&part(b)));
        largest.filter(|&child| part(child) > part(StackId::ROOT).abs() / 2.0)
    };
    std::iter::successors(next(&StackId::ROOT), next).map(|stack| costs.arena.function(stack)).collect()
}
