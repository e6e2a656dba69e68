//! The verdicts on the rows of a table and the nodes of a tree.

use super::trial::{Sums, Trial, change};
use super::{FALSE_ALARMS, Noise, Verdict};
use crate::analysis::Costs;
use crate::analysis::tallies::tallies;
use crate::model::StackId;

/// By function, the sums of its self cost.
pub(super) fn self_sums(costs: &Costs, trial: &Trial) -> Vec<Sums> {
    let count = costs.symbols().function_count();
    trial.rows(count, |by_stack| {
        let mut by_function = vec![0; count];
        for stack in costs.arena.stacks.ids() {
            by_function[costs.arena.function(stack).index()] += by_stack[stack.index()];
        }
        by_function
    })
}

impl Costs {
    fn trial(&self) -> Option<Trial<'_>> {
        Trial::new(self, self.noise.is_normalized)
    }

    /// By function. Empty if noise is not known.
    pub(in crate::analysis) fn function_verdicts(&self) -> Vec<Verdict> {
        let Some(trial) = self.trial() else { return Vec::new() };
        let of_self = |sums: &Sums| Verdict {
            self_cost: trial.judge(sums, self.noise.function_level),
            margins: trial.margins(sums),
            ..Verdict::default()
        };
        let mut verdicts: Vec<_> = self_sums(self, &trial).iter().map(of_self).collect();
        // The totals that a file states are not sums of its samples.
        if self.sides().iter().all(|column| column.has_stacks) {
            let totals =
                |by_stack: Vec<i64>| tallies(&self.arena, &by_stack).iter().map(|it| it.total).collect();
            let sums = trial.rows(verdicts.len(), totals);
            for (verdict, sums) in verdicts.iter_mut().zip(&sums) {
                verdict.total = trial.judge(sums, self.noise.path_level);
                verdict.has_real_part = verdict.self_cost == Noise::Beyond;
            }
        }
        verdicts
    }

    /// By stack, for a top-down tree. Empty if noise is not known.
    pub(in crate::analysis) fn stack_verdicts(&self) -> Vec<Verdict> {
        let Some(trial) = self.trial() else { return Vec::new() };
        let stacks = &self.arena.stacks;
        let real_change = |sums: &Sums| {
            (trial.judge(sums, self.noise.function_level) == Noise::Beyond).then(|| change(sums))
        };
        let functions: Vec<_> = self_sums(self, &trial).iter().map(real_change).collect();
        let own = trial.rows(stacks.count(), |by_stack| by_stack);
        let totals = trial.rows(stacks.count(), |mut by_stack| {
            stacks.accumulate(&mut by_stack);
            by_stack
        });
        let mut verdicts = vec![Verdict::default(); stacks.count()];
        for stack in stacks.ids().rev() {
            let at = stack.index();
            // Once a function is known to have changed, the question is only where.
            let function = functions[self.arena.function(stack).index()];
            let level = |sums: &Sums| match function {
                Some(real) if real * change(sums) > 0.0 && real * change(&own[at]) > 0.0 => FALSE_ALARMS,
                _ => self.noise.path_level,
            };
            let [self_cost, total] = [&own[at], &totals[at]].map(|sums| trial.judge(sums, level(sums)));
            let has_real_part = verdicts[at].has_real_part || self_cost == Noise::Beyond;
            verdicts[at] = Verdict { self_cost, total, has_real_part, ..Verdict::default() };
            verdicts[stacks.parent(stack).index()].has_real_part |= has_real_part || total == Noise::Beyond;
        }
        verdicts
    }
}

/// Judges the children of one node of a bottom-up tree, each by the stacks that end with its path.
pub struct CallerJudge<'a> {
    trial: Trial<'a>,
    level: f64,
}

impl<'a> CallerJudge<'a> {
    /// `parent` is `None` for the root, whose children are the functions' self costs.
    pub fn new(costs: &'a Costs, parent: Option<Verdict>) -> Option<Self> {
        let level = match parent {
            None => costs.noise.function_level,
            Some(parent) if parent.total == Noise::Beyond => FALSE_ALARMS,
            Some(_) => costs.noise.path_level,
        };
        Some(CallerJudge { trial: costs.trial()?, level })
    }

    pub fn verdict(&self, stacks: impl Iterator<Item = StackId> + Clone) -> Verdict {
        let noise = self.trial.judge(&self.trial.sums(stacks), self.level);
        Verdict { self_cost: noise, total: noise, ..Verdict::default() }
    }
}
