//! The two tests. Each gives a two-sided p-value: the chance of so large a difference between equal programs.

use statrs::distribution::{ContinuousCDF, StudentsT};
use statrs::function::beta::checked_beta_reg;
use statrs::function::erf::erfc;

/// From this variance on, the binomial distribution is as good as normal.
const NORMAL_VARIANCE: f64 = 2500.0;
/// Means that differ by less than this share differ only by rounding.
const ROUNDING: f64 = 1e-12;

/// The mean and the spread of one cost over a side's runs, by Welford's method.
#[derive(Clone, Copy, Debug, Default)]
pub struct Spread {
    runs: f64,
    pub mean: f64,
    squared_deviations: f64,
}

impl Spread {
    pub fn add(&mut self, cost: f64) {
        let step = cost - self.mean;
        self.runs += 1.0;
        self.mean += step / self.runs;
        self.squared_deviations += step * (cost - self.mean);
    }

    fn variance(self) -> f64 {
        self.squared_deviations / (self.runs - 1.0)
    }

    pub fn standard_error(self) -> f64 {
        (self.variance() / self.runs).sqrt()
    }

    pub fn is_constant(self) -> bool {
        self.squared_deviations == 0.0
    }

    pub fn has_mean_of(self, other: Spread) -> bool {
        (self.mean - other.mean).abs() <= ROUNDING * self.mean.abs()
    }
}

/// How many standard errors the 95% confidence interval of a mean of so many runs reaches to each side.
pub fn reach(runs: usize) -> Option<f64> {
    Some(StudentsT::new(0.0, 1.0, runs as f64 - 1.0).ok()?.inverse_cdf(0.975))
}

/// Welch's t-test. A side with one run is taken to scatter as the other does.
pub fn between_runs(a: Spread, b: Spread) -> Option<f64> {
    let [few, many] = if a.runs < b.runs { [a, b] } else { [b, a] };
    let (variance, freedom) = if few.runs < 2.0 {
        (many.variance() * (1.0 + 1.0 / many.runs), many.runs - 1.0)
    } else {
        let [of_a, of_b] = [a, b].map(|side| side.variance() / side.runs);
        let sum = of_a + of_b;
        (sum, sum.powi(2) / (of_a.powi(2) / (a.runs - 1.0) + of_b.powi(2) / (b.runs - 1.0)))
    };
    if variance == 0.0 {
        return Some(if a.has_mean_of(b) { 1.0 } else { 0.0 });
    }
    let t = (a.mean - b.mean).abs() / variance.sqrt();
    Some(2.0 * StudentsT::new(0.0, 1.0, freedom).ok()?.sf(t))
}

/// The exact test of two Poisson counts: given their sum, the first is binomial, with `share` as its chance.
pub fn between_counts(first: f64, second: f64, share: f64) -> Option<f64> {
    let sum = first + second;
    let excess = first - share * sum;
    let variance = sum * share * (1.0 - share);
    if excess == 0.0 {
        return Some(1.0);
    } else if variance >= NORMAL_VARIANCE {
        return Some(erfc((excess.abs() - 0.5).max(0.0) / (2.0 * variance).sqrt()));
    }
    let tail = match excess > 0.0 {
        true => checked_beta_reg(first, second + 1.0, share),
        false => checked_beta_reg(second, first + 1.0, 1.0 - share),
    };
    Some((2.0 * tail.ok()?).min(1.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spread(costs: &[f64]) -> Spread {
        let mut spread = Spread::default();
        costs.iter().for_each(|&cost| spread.add(cost));
        spread
    }

    #[track_caller]
    fn assert_near(found: Option<f64>, expected: f64) {
        assert!((found.unwrap() / expected - 1.0).abs() < 1e-3, "{found:?} is not {expected}");
    }

    #[test]
    fn counts_are_judged_as_tosses_of_a_coin() {
        // Of the 1024 ways to toss ten coins, 11 have nine heads or more.
        assert_near(between_counts(9.0, 1.0, 0.5), 22.0 / 1024.0);
        assert_near(between_counts(0.0, 10.0, 0.5), 2.0 / 1024.0);
        assert_near(between_counts(3.0, 0.0, 0.1), 0.002);
        // 980 is 1.96 standard deviations of a million tosses.
        assert_near(between_counts(500_980.5, 499_019.5, 0.5), 0.05);
        assert_eq!(between_counts(0.0, 0.0, 0.5), Some(1.0));
    }

    #[test]
    fn runs_are_judged_by_students_t() {
        // With 2 degrees of freedom p = 1 - t / √(2 + t²), and here t² is 50 and then 75.
        assert_near(between_runs(spread(&[0.0, 2.0]), spread(&[10.0, 12.0])), 1.0 - (50.0f64 / 52.0).sqrt());
        assert_near(between_runs(spread(&[12.0]), spread(&[1.0, 2.0, 3.0])), 1.0 - (75.0f64 / 77.0).sqrt());
        assert_near(reach(6), 2.5706);
        assert_eq!(reach(1), None);
    }
}
