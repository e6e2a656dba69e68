//! The verdicts on the rows of a table and the nodes of a tree.

use itertools::izip;

use super::trial::{ByStack, RunSum, Sums, Trial, change};
use super::{FALSE_ALARMS, Noise, Verdict};
use crate::analysis::Costs;
use crate::analysis::tallies::{Tally, tallies};
use crate::model::{StackId, Visit};

/// By function, the sums of its self cost. `known` are the [`tallies`] of the sides, if they are at hand.
fn self_sums(costs: &Costs, trial: &Trial, known: &[Vec<Tally>]) -> Vec<Sums> {
    trial.rows(costs.symbols().function_count(), |side, by_stack| {
        match side.and_then(|side| known.get(side)) {
            Some(tallies) => tallies.iter().map(|tally| tally.self_cost).collect(),
            None => costs.arena.self_costs(by_stack),
        }
    })
}

impl Costs {
    /// By function. Empty if noise is not known. `sides` are the [`tallies`] of the two sides.
    pub(in crate::analysis) fn function_verdicts(&self, sides: &[Vec<Tally>]) -> Vec<Verdict> {
        let Some(trial) = self.trial() else { return Vec::new() };
        let of_self = |sums: &Sums| Verdict {
            self_cost: trial.judge(sums, self.noise.function_level),
            margins: trial.margins(sums),
            ..Verdict::default()
        };
        let mut verdicts: Vec<_> = self_sums(self, &trial, sides).iter().map(of_self).collect();
        // The totals that a file states are not sums of its samples.
        if self.sides().iter().all(|column| column.has_stacks) {
            let totals = |side: Option<usize>, by_stack: ByStack| {
                let totals = |tallies: &[Tally]| tallies.iter().map(|it| it.total).collect();
                if let Some(side) = side {
                    return totals(&sides[side]);
                }
                let mut values = vec![0; self.arena.stacks.count()];
                by_stack.for_each(|(stack, value)| values[stack.index()] += value);
                totals(&tallies(&self.arena, [&values])[0])
            };
            let sums = trial.rows(verdicts.len(), totals);
            for (verdict, sums) in verdicts.iter_mut().zip(&sums) {
                verdict.total = trial.judge(sums, self.noise.path_level);
                verdict.has_real_part = verdict.self_cost == Noise::Beyond;
            }
        }
        verdicts
    }

    /// By stack, for a top-down tree. Empty if noise is not known.
    pub(in crate::analysis) fn stack_verdicts(&self) -> Vec<StackVerdict> {
        let Some(trial) = self.trial() else { return Vec::new() };
        let stacks = &self.arena.stacks;
        let real_change = |sums: &Sums| {
            (trial.judge(sums, self.noise.function_level) == Noise::Beyond).then(|| change(sums))
        };
        let functions: Vec<_> = self_sums(self, &trial, &[]).iter().map(real_change).collect();
        let mut verdicts = vec![StackVerdict::default(); stacks.count()];
        let mut walked = Walked::new(&trial);
        let mut own = trial.empty_runs();
        // The verdict on the last total at the usual level, which a chain of callers shares.
        let mut usual = None;
        for visit in stacks.walk() {
            let stack = match visit {
                Visit::Enter(stack) => {
                    walked.enter(stack, &trial);
                    continue;
                }
                Visit::Leave(stack) => stack,
            };
            if walked.leave(stack) {
                usual = None;
            }
            let mut judged = [Noise::Within; 2];
            if trial.add(stack, &mut own) {
                let sums = [&own, &walked.total].map(|runs| trial.sums_of(runs));
                own.fill([0, 0]);
                // Once a function is known to have changed, the question is only where.
                let level = |these: &Sums| match functions[self.arena.function(stack).index()] {
                    Some(real) if real * change(these) > 0.0 && real * change(&sums[0]) > 0.0 => FALSE_ALARMS,
                    _ => self.noise.path_level,
                };
                judged = sums.each_ref().map(|sums| trial.judge(sums, level(sums)));
            } else {
                judged[1] = *usual
                    .get_or_insert_with(|| trial.judge(&trial.sums_of(&walked.total), self.noise.path_level));
            }
            let [self_cost, total] = judged;
            let has_real_part = verdicts[stack.index()].has_real_part || self_cost == Noise::Beyond;
            verdicts[stack.index()] = StackVerdict { self_cost, total, has_real_part };
            verdicts[stacks.parent(stack).index()].has_real_part |= has_real_part || total == Noise::Beyond;
        }
        verdicts
    }
}

/// Finds each stack's total in each run, which is what a walk adds between entering the stack and leaving it. Along a
/// chain of calls that have no self cost, that takes no work.
struct Walked {
    sums: Vec<RunSum>,
    /// What `sums` were on entering some of the open stacks. Each other one shares those of its parent.
    entries: Vec<StackId>,
    sums_on_entry: Vec<RunSum>,
    may_differ_from_entry: bool,
    /// That of the stack which was left last.
    total: Vec<RunSum>,
    is_total_stale: bool,
}

impl Walked {
    fn new(trial: &Trial) -> Walked {
        Walked {
            sums: trial.empty_runs(),
            entries: Vec::new(),
            sums_on_entry: Vec::new(),
            may_differ_from_entry: true,
            total: trial.empty_runs(),
            is_total_stale: true,
        }
    }

    #[inline]
    fn enter(&mut self, stack: StackId, trial: &Trial) {
        if self.may_differ_from_entry {
            self.entries.push(stack);
            self.sums_on_entry.extend_from_slice(&self.sums);
        }
        self.may_differ_from_entry = trial.add(stack, &mut self.sums);
        self.is_total_stale = true;
    }

    /// Returns whether `total` has changed.
    #[inline]
    fn leave(&mut self, stack: StackId) -> bool {
        let entry = self.sums_on_entry.len() - self.sums.len();
        let mut has_changed = false;
        if std::mem::take(&mut self.is_total_stale) {
            for (total, now, then) in izip!(&mut self.total, &self.sums, &self.sums_on_entry[entry..]) {
                let since = [now[0] - then[0], now[1] - then[1]];
                has_changed |= std::mem::replace(total, since) != since;
            }
        }
        if self.entries.pop_if(|&mut entered| entered == stack).is_some() {
            self.sums_on_entry.truncate(entry);
            self.may_differ_from_entry = true;
            self.is_total_stale = true;
        }
        has_changed
    }
}

/// A [`Verdict`] without margins, in a quarter of the space.
#[derive(Clone, Copy, Debug, Default)]
pub struct StackVerdict {
    self_cost: Noise,
    total: Noise,
    has_real_part: bool,
}

impl From<StackVerdict> for Verdict {
    fn from(StackVerdict { self_cost, total, has_real_part }: StackVerdict) -> Verdict {
        Verdict { self_cost, total, has_real_part, ..Verdict::default() }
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

    pub fn verdict(&self, stacks: impl Iterator<Item = StackId>) -> Verdict {
        let noise = self.trial.judge(&self.trial.sums(stacks), self.level);
        Verdict { self_cost: noise, total: noise, ..Verdict::default() }
    }
}
