//! Sums the evidence of both sides for some stacks, and asks whether the sums differ by chance.

use super::evidence::{Evidence, SQUARE_PARTS};
use super::statistics::{Spread, between_counts, between_runs, reach};
use super::{Margin, Noise};
use crate::analysis::Costs;
use crate::model::{StackId, Unit};

/// One side's evidence, summed over some stacks.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sum {
    spread: Spread,
    /// Over all the runs.
    cost: i64,
    squares: i64,
}

/// The new side and the old.
pub type Sums = [Sum; 2];

/// The cost and the squares of some stacks in one run. A list of them has the new side's runs, and then the old side's.
pub type RunSum = [i64; 2];

/// Some stacks, each with a value.
pub type ByStack<'a> = &'a mut dyn Iterator<Item = (StackId, i64)>;

struct Side<'a> {
    evidence: &'a Evidence,
    /// For each run, what turns its costs into the units in which the sides are compared.
    factors: Vec<f64>,
    /// What one sample adds to the mean, in the same units.
    sample_worth: Option<f64>,
    reach: Option<f64>,
}

pub struct Trial<'a> {
    sides: [Side<'a>; 2],
    is_of_times: bool,
}

impl Sum {
    fn add_run(&mut self, cost: i64, squares: i64, factor: f64) {
        self.spread.add(cost as f64 * factor);
        self.cost += cost;
        self.squares += squares;
    }
}

/// The change in the mean.
pub fn change([new, old]: &Sums) -> f64 {
    new.spread.mean - old.spread.mean
}

impl<'a> Trial<'a> {
    /// `None` unless both sides have evidence. With `normalize`, each run is scaled to the mean total of the new side.
    pub fn new(costs: &'a Costs, normalize: bool) -> Option<Trial<'a>> {
        let [new, old] = costs.sides() else { return None };
        let sides =
            [(new.evidence.as_deref()?, new.metric.parts), (old.evidence.as_deref()?, old.metric.parts)];
        let mean_total = |(evidence, parts): (&Evidence, i64)| {
            evidence.run_totals.iter().sum::<i64>() as f64 / parts as f64
        };
        let target = Some(mean_total(sides[0]))
            .filter(|_| normalize && sides.into_iter().all(|side| mean_total(side) > 0.0));
        let sides = sides.map(|side @ (evidence, parts)| {
            let factor = |&total: &i64| match target {
                Some(target) => target / total.max(1) as f64,
                None => evidence.runs() as f64 / parts as f64,
            };
            let scale = target.map_or(1.0, |target| target / mean_total(side));
            Side {
                evidence,
                factors: evidence.run_totals.iter().map(factor).collect(),
                sample_worth: evidence.sample_cost.map(|cost| cost * scale / parts as f64),
                reach: reach(evidence.runs()),
            }
        });
        Some(Trial { sides, is_of_times: costs.unit() == Unit::Nanoseconds })
    }

    /// The sums over these stacks' self costs.
    pub fn sums(&self, stacks: impl Iterator<Item = StackId>) -> Sums {
        let mut runs = self.empty_runs();
        stacks.for_each(|stack| _ = self.add(stack, &mut runs));
        self.sums_of(&runs)
    }

    /// The sums over all stacks.
    pub fn whole(&self) -> Sums {
        self.rows(1, |_, by_stack| vec![by_stack.map(|(_, value)| value).sum()])[0]
    }

    pub fn empty_runs(&self) -> Vec<RunSum> {
        vec![[0, 0]; self.sides.iter().map(|side| side.factors.len()).sum()]
    }

    /// Adds a stack's self costs to `runs`. Says whether it has any.
    #[inline]
    pub fn add(&self, stack: StackId, runs: &mut [RunSum]) -> bool {
        let [new, old] = self.sides.each_ref().map(|side| side.evidence.of(stack));
        for (first, observations) in [(0, new), (self.sides[0].factors.len(), old)] {
            for observation in observations {
                let [cost, squares] = &mut runs[first + observation.run as usize];
                *cost += observation.cost;
                *squares += observation.squares;
            }
        }
        !new.is_empty() || !old.is_empty()
    }

    pub fn sums_of(&self, runs: &[RunSum]) -> Sums {
        let mut runs = runs.iter();
        self.sides.each_ref().map(|side| {
            let mut sum = Sum::default();
            for (&factor, &[cost, squares]) in side.factors.iter().zip(&mut runs) {
                sum.add_run(cost, squares, factor);
            }
            sum
        })
    }

    /// The sums for each of `count` rows. `add_up` makes the rows' values from those of the stacks that have one. If
    /// those are all the self costs of a side, it is told which, since it may know the rows already.
    pub fn rows(&self, count: usize, add_up: impl Fn(Option<usize>, ByStack) -> Vec<i64>) -> Vec<Sums> {
        let mut rows = vec![Sums::default(); count];
        for (side, Side { evidence, factors, .. }) in self.sides.iter().enumerate() {
            let has_squares = evidence.all().iter().any(|it| it.squares != 0);
            let whole_side = (factors.len() == 1).then_some(side);
            let mut runs = vec![Vec::new(); factors.len()];
            if whole_side.is_none() {
                evidence.all().iter().for_each(|&it| runs[it.run as usize].push(it));
            }
            for (run, &factor) in runs.iter().zip(factors) {
                let run = if whole_side.is_some() { evidence.all() } else { run };
                let costs = add_up(whole_side, &mut run.iter().map(|it| (it.stack, it.cost)));
                let squares = match has_squares {
                    true => add_up(None, &mut run.iter().map(|it| (it.stack, it.squares))),
                    false => vec![0; count],
                };
                for ((row, cost), squares) in rows.iter_mut().zip(costs).zip(squares) {
                    row[side].add_run(cost, squares, factor);
                }
            }
        }
        rows
    }

    /// A change is beyond noise if every test that the evidence allows gives it a p-value below `level`.
    pub fn judge(&self, sums @ [new, old]: &Sums, level: f64) -> Noise {
        if new.spread.has_mean_of(old.spread) {
            return Noise::Within;
        }
        let by_counts = self.by_counts(sums);
        if by_counts.is_some_and(|chance| chance >= level) {
            return Noise::Within;
        }
        // Times never repeat exactly, so these were rounded, and their spread is lost.
        let is_rounded = self.is_of_times && new.spread.is_constant() && old.spread.is_constant();
        let has_runs = self.sides.iter().any(|side| side.evidence.runs() > 1);
        let by_runs = (has_runs && !is_rounded).then(|| between_runs(new.spread, old.spread)).flatten();
        match by_runs.or(by_counts) {
            Some(chance) if chance < level => Noise::Beyond,
            Some(_) => Noise::Within,
            None => Noise::Unknown,
        }
    }

    fn by_counts(&self, sums: &Sums) -> Option<f64> {
        let [new, old] = &self.sides;
        let count = |side: &Side, sum: Sum| Some(sum.cost.max(0) as f64 / side.evidence.sample_cost?);
        let counts = [count(new, sums[0])?, count(old, sums[1])?];
        // A few heavy samples say less than many light ones of the same cost.
        let heaviness = |side: usize| sums[side].squares as f64 / SQUARE_PARTS / counts[side].max(1.0);
        let heaviness = heaviness(0).max(heaviness(1)).max(1.0);
        let share = old.sample_worth? / (old.sample_worth? + new.sample_worth?);
        between_counts(counts[0] / heaviness, counts[1] / heaviness, share)
    }

    /// The confidence interval of the mean on each side that has several runs and a cost.
    pub fn margins(&self, sums: &Sums) -> [Option<Margin>; 2] {
        [0, 1].map(|side| {
            let spread = Some(sums[side].spread).filter(|spread| spread.mean > 0.0)?;
            Some(Margin::new(self.sides[side].reach? * spread.standard_error() / spread.mean))
        })
    }
}
