//! The lines of a function's self cost, from V8's counts for each node of its tree.

use std::collections::BTreeMap;

use super::aggregate::SampleFilter;
use super::{Amount, Cost, Costs, LineCost, Selection};
use crate::model::{FunctionId, Profile, StackId};
use crate::text::decimal::proportion;

/// Divides each stack's self cost as its [`Profile::ticks`] do. That is exact only where the cost is their number. Returns
/// the lines, and the cost of the stacks that have no ticks.
pub fn lines(
    profile: &Profile,
    selection: &Selection,
    costs: &Costs,
    is_wanted: impl Fn(FunctionId) -> bool,
) -> (Vec<LineCost>, i64) {
    let column = &costs.columns[0];
    let symbols = &profile.symbols;
    let mut by_stack = BTreeMap::<StackId, i64>::new();
    let mut unplaced = 0;
    for (sample, shown, value) in SampleFilter::new(profile, selection).samples(&costs.transformed, column.id)
    {
        let function = (shown != StackId::ROOT).then(|| costs.subject(costs.arena.function(shown))).flatten();
        let Some(function) = function.filter(|&function| is_wanted(function)) else { continue };
        let stack = profile.samples.stacks()[sample];
        let own = symbols.function_of(profile.stacks.frame(stack));
        // A filter gives the cost of a hidden function to its caller, but not the line of the call.
        let is_own = *costs.transformed.renamed.get(&own).unwrap_or(&own) == function;
        match is_own && profile.ticks.contains_key(&stack) {
            true => *by_stack.entry(stack).or_default() += value,
            false => unplaced += value,
        }
    }
    let mut by_line = BTreeMap::<(&str, u32), i64>::new();
    let mut is_exact = true;
    for (stack, cost) in by_stack {
        let ticks = &profile.ticks[&stack];
        let file = symbols.frame(profile.stacks.frame(stack)).file;
        let all: i64 = ticks.iter().map(|&(_, count)| i64::from(count)).sum();
        is_exact &= all == cost;
        // Rounding the running sum loses nothing.
        let mut counted = 0;
        for &(line, count) in ticks {
            let before = proportion(cost, counted, all);
            counted += i64::from(count);
            *by_line.entry((file, line)).or_default() += proportion(cost, counted, all) - before;
        }
    }
    let amount = if is_exact { Amount::Exact } else { Amount::About };
    let lines = by_line.into_iter().filter(|&(_, sum)| sum != 0).map(|((file, line), sum)| LineCost {
        file: file.into(),
        line,
        cost: Cost { self_cost: amount(column.settle(sum)), total: Amount::Unknown },
    });
    (lines.collect(), column.settle(unplaced))
}
