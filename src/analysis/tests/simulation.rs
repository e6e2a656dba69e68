//! The verdicts on seeded random profiles, whose truth is known. `--nocapture` prints the counts that docs/numbers.md gives.

use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand_distr::{Distribution, Normal, Poisson};

use super::verdicts::{runs, sampled};
use super::*;

const SAMPLES: f64 = 20_000.0;
const FUNCTIONS: usize = 300;
const PLANTED_SHARE: f64 = 0.05;
const TRIALS: usize = 100;

/// `f0` has [`PLANTED_SHARE`], and the others share the rest by Zipf's law.
fn expected_samples(function: usize) -> f64 {
    let harmonic: f64 = (1..FUNCTIONS).map(|rank| 1.0 / rank as f64).sum();
    SAMPLES * if function == 0 { PLANTED_SHARE } else { (1.0 - PLANTED_SHARE) / harmonic / function as f64 }
}

/// How many of the trials had any row marked real, in the table or in either tree, and how many had `f0` marked.
fn simulate(seed: u64, run_count: usize, drift: f64, regression: f64) -> (usize, usize) {
    let rng = &mut Xoshiro256PlusPlus::seed_from_u64(seed);
    let drift = Normal::new(1.0, drift).unwrap();
    let means = (0..FUNCTIONS).map(expected_samples).collect_vec();
    let mut run = |regression: f64| {
        let line = |(function, mean): (usize, &f64)| {
            let factor = drift.sample(rng) * if function == 0 { 1.0 + regression } else { 1.0 };
            let count = Poisson::new(mean * factor).unwrap().sample(rng) as u64;
            format!("main;part{};f{function} {count}", function % 10)
        };
        let lines = means.iter().enumerate().map(line).collect_vec();
        sampled(&lines.iter().map(String::as_str).collect_vec())
    };
    let mut side = |regression| match run_count {
        1 => run(regression),
        _ => runs((0..run_count).map(|_| run(regression))),
    };
    let (mut alarms, mut hits) = (0, 0);
    for _ in 0..TRIALS {
        let (old, new) = (side(0.0), side(regression));
        let query = against(&new, &old);
        let costs = functions(&new, &query);
        let table = FunctionTable::new(&costs);
        let is_real = |cost: CostPair| [cost.verdict.self_cost, cost.verdict.total].contains(&Noise::Beyond);
        let has_real_node = |direction| {
            let tree = tree(&new, &Query { direction, ..query.clone() });
            tree.preorder(NodeId::ROOT, |_| true).any(|(_, node)| is_real(node.cost))
        };
        let has_real_row = table.rows.iter().any(|row| is_real(row.cost));
        alarms += usize::from(
            has_real_row || has_real_node(Direction::TopDown) || has_real_node(Direction::BottomUp),
        );
        let planted = table.row(id_of(&costs, "f0").unwrap()).unwrap();
        hits += usize::from(planted.cost.verdict.self_cost == Noise::Beyond);
    }
    println!(
        "{run_count} a side, {regression} slower: any row in {alarms} of {TRIALS}, the planted one in {hits}"
    );
    (alarms, hits)
}

#[test]
fn one_pair_of_equal_runs_seldom_has_a_real_row() {
    assert!(simulate(1, 1, 0.0, 0.0).0 <= TRIALS / 10);
}

#[test]
fn one_pair_of_runs_finds_a_regression_of_30_percent() {
    assert!(simulate(2, 1, 0.0, 0.3).1 >= TRIALS * 9 / 10);
}

#[test]
fn six_drifting_runs_a_side_seldom_have_a_real_row() {
    assert!(simulate(3, 6, 0.05, 0.0).0 <= TRIALS / 10);
}

#[test]
fn six_drifting_runs_a_side_find_a_regression_of_60_percent() {
    assert!(simulate(4, 6, 0.05, 0.6).1 >= TRIALS * 9 / 10);
}

/// This is why the reports say that one pair cannot show drift.
#[test]
fn one_pair_of_runs_takes_drift_for_change() {
    assert!(simulate(5, 1, 0.05, 0.0).0 > TRIALS / 10);
}
