//! Tells a change from chance. docs/numbers.md gives the method, and what it assumes.
//!
//! Each side's column carries its [`Evidence`] through every change of arena. A `Trial` sums that for a row and tests
//! it, against levels that are fixed once for the whole comparison, so that a zoom does not change a verdict.

mod evidence;
mod rows;
mod statistics;
mod trial;

use std::fmt;

pub(super) use evidence::Evidence;
pub(super) use rows::{CallerJudge, StackVerdict};
use trial::Trial;

use super::{Amount, Cost, Costs};
use crate::model::{Shape, StackId};
use crate::text::units::counted;

/// The chance that any one of a family of tests calls a change real between equal programs.
pub(super) const FALSE_ALARMS: f64 = 0.05;
/// With fewer runs on a side, only very large changes can be told from noise.
const ENOUGH_RUNS: usize = 5;

/// How a change stands to chance.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Noise {
    #[default]
    Unknown,
    Within,
    Beyond,
}

impl Noise {
    /// Whether the change is noise, as JSON gives it.
    pub fn is_within(self) -> Option<bool> {
        (self != Noise::Unknown).then_some(self == Noise::Within)
    }
}

/// Half the width of a mean's 95% confidence interval, in thousandths of the mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Margin(u16);

impl Margin {
    fn new(share: f64) -> Margin {
        Margin((share * 1000.0).round() as u16)
    }

    pub fn percent(self) -> f64 {
        f64::from(self.0) / 10.0
    }
}

impl fmt::Display for Margin {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "±{:.*}%", usize::from(self.0 < 100), self.percent())
    }
}

/// Whether the changes in a row are more than chance.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Verdict {
    pub self_cost: Noise,
    pub total: Noise,
    /// A part of the total has really changed, even if the whole has not.
    pub has_real_part: bool,
    /// For a function's self cost, new and old.
    pub margins: [Option<Margin>; 2],
}

impl Verdict {
    /// Whether neither the total nor any part of it is known to have changed.
    pub fn is_quiet(self) -> bool {
        self.total == Noise::Within && !self.has_real_part
    }

    /// Nothing can be said of a cost that a side only bounds or guesses.
    pub(super) fn given(self, new: Cost, old: Cost) -> Verdict {
        let known = |noise: Noise, sides: [Amount; 2]| {
            if matches!(sides, [Amount::Exact(_), Amount::Exact(_)]) { noise } else { Noise::Unknown }
        };
        Verdict {
            self_cost: known(self.self_cost, [new.self_cost, old.self_cost]),
            total: known(self.total, [new.total, old.total]),
            ..self
        }
    }
}

/// What noise is judged from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Basis {
    /// The numbers of samples in one run on each side. `is_assumed` says that counts are only taken to be samples.
    Samples { is_assumed: bool },
    /// The numbers of samples in two labels or ranges of one run.
    Parts,
    /// The spread between so many runs.
    Runs { old: usize, new: usize },
    /// Nothing: a side has neither.
    #[default]
    Uncounted,
    /// Nothing: the stacks are estimated from a call graph.
    Estimated,
    /// Nothing: some samples are on both sides.
    Overlapping,
    /// Nothing: the sides are two instants of one run.
    Snapshots,
}

impl Basis {
    pub fn is_known(self) -> bool {
        matches!(self, Basis::Samples { .. } | Basis::Parts | Basis::Runs { .. })
    }

    /// The few words that the screen has room for.
    pub fn label(self) -> Option<String> {
        match self {
            Basis::Samples { is_assumed: true } => Some("counts as samples, drift unknown".into()),
            Basis::Samples { is_assumed: false } => Some("one pair: drift unknown".into()),
            Basis::Parts => Some("parts of one run".into()),
            Basis::Runs { old, new } => Some(format!("means, {old} vs {new} runs")),
            Basis::Uncounted | Basis::Estimated | Basis::Overlapping | Basis::Snapshots => None,
        }
    }
}

impl fmt::Display for Basis {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let cause = match *self {
            Basis::Samples { is_assumed } => {
                let counts =
                    if is_assumed { "folded counts, taken as samples" } else { "numbers of samples" };
                return write!(
                    out,
                    "Noise is judged from the {counts}. One pair of runs cannot show run-to-run drift; folders of runs can."
                );
            }
            Basis::Parts => {
                return write!(
                    out,
                    "Noise is judged from the numbers of samples. If one part did more work, --normalize compares shares."
                );
            }
            Basis::Runs { old, new } => {
                let [old_runs, new_runs] = [counted(old, "old run"), counted(new, "new run")];
                write!(out, "Noise is judged from the spread of {old_runs} and {new_runs}. ")?;
                write!(out, "Costs are means, and ± is their 95% confidence interval.")?;
                return match old.min(new) < ENOUGH_RUNS {
                    true => write!(
                        out,
                        " With fewer than {ENOUGH_RUNS} runs a side, even a large change may pass for noise."
                    ),
                    false => Ok(()),
                };
            }
            Basis::Uncounted => "that takes numbers of samples on both sides, or folders of repeated runs",
            Basis::Estimated => "the stacks are estimated",
            Basis::Overlapping => "the two sides share samples",
            Basis::Snapshots => "the two sides are snapshots of one run",
        };
        write!(out, "Noise is not known: {cause}.")
    }
}

/// How the changes of one comparison are judged.
#[derive(Clone, Copy, Debug, Default)]
pub struct NoiseModel {
    pub basis: Basis,
    /// The verdict on the total as it was measured, with the intervals of its new and its old mean.
    pub total: Noise,
    pub margins: [Option<Margin>; 2],
    is_normalized: bool,
    /// The p-values below which a change is real, by Bonferroni's rule: for a function's self cost, and for any total.
    function_level: f64,
    path_level: f64,
}

impl Costs {
    /// Fixes [`Costs::noise`] for a comparison that has just been made. `obstacle` is a reason to judge nothing.
    pub(super) fn prepare_verdicts(&mut self, normalize: bool, obstacle: Option<Basis>) {
        let basis = obstacle.unwrap_or_else(|| self.basis());
        self.noise = NoiseModel { basis, ..NoiseModel::default() };
        if !basis.is_known() {
            self.columns.iter_mut().for_each(|column| column.evidence = None);
        }
        let Some(trial) = Trial::new(self, false) else { return };
        let self_costs = |side: usize| {
            let observations = self.columns[side].evidence.iter().flat_map(|evidence| evidence.all());
            self.arena.self_costs(observations.map(|it| (it.stack, it.cost)))
        };
        let (new, old) = rayon::join(|| self_costs(0), || self_costs(1));
        let functions = new.into_iter().zip(old).filter(|&costs| costs != (0, 0)).count();
        let sums = trial.whole();
        self.noise = NoiseModel {
            basis,
            total: trial.judge(&sums, FALSE_ALARMS),
            margins: trial.margins(&sums),
            is_normalized: normalize,
            function_level: FALSE_ALARMS / functions.max(1) as f64,
            // Each node has a self cost and a total, and each function a total.
            path_level: FALSE_ALARMS / (2 * self.arena.stacks.count() + functions) as f64,
        };
    }

    fn basis(&self) -> Basis {
        match [0, 1].map(|side| self.columns[side].evidence.as_deref()) {
            _ if self.shape == Shape::Estimated => Basis::Estimated,
            [Some(new), Some(old)] if new.runs().max(old.runs()) > 1 => {
                Basis::Runs { old: old.runs(), new: new.runs() }
            }
            [Some(new), Some(old)] if new.sample_cost.and(old.sample_cost).is_some() => {
                match self.is_between_files() {
                    true => Basis::Samples { is_assumed: new.is_assumed || old.is_assumed },
                    false => Basis::Parts,
                }
            }
            _ => Basis::Uncounted,
        }
    }

    /// Whether the sum of all its stacks changed by no more than chance. Under a zoom, that is the zoomed node's total.
    pub(super) fn is_sum_within_noise(&self) -> bool {
        if !self.is_zoomed {
            return self.noise.total == Noise::Within;
        }
        self.trial().is_some_and(|trial| trial.judge(&trial.whole(), FALSE_ALARMS) == Noise::Within)
    }

    /// The trial of the costs as they are shown, which is after any scaling.
    fn trial(&self) -> Option<Trial<'_>> {
        Trial::new(self, self.noise.is_normalized)
    }

    /// The verdict on the summed self costs of some stacks, as they were measured.
    pub(super) fn noise_of(&self, stacks: impl Iterator<Item = StackId>, level: f64) -> Noise {
        Trial::new(self, false).map_or(Noise::Unknown, |trial| trial.judge(&trial.sums(stacks), level))
    }
}
