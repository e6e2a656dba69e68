//! What the percentages of a profile of differences are of, as `computeTotal` in pprof's report.go has it.
//!
//! `pprof -proto -base` negates the samples of the baseline, and `-diff_base` labels them too:
//!
//! ```text
//! sample { location_id: 7 value: -20000000 label { key: "pprof::base" str: "true" } }
//! ```

/// The key of the label.
pub const BASE_LABEL: &str = "pprof::base";

/// The sums of the absolute values of one sample type.
#[derive(Clone, Copy, Debug, Default)]
pub struct Magnitudes {
    all: i64,
    base: i64,
    has_negative: bool,
}

impl Magnitudes {
    #[inline]
    pub fn add(&mut self, value: i64, is_base: bool) {
        self.all = self.all.saturating_add(value.saturating_abs());
        self.has_negative |= value < 0;
        if is_base {
            self.base = self.base.saturating_add(value.saturating_abs());
        }
    }

    /// See [`crate::model::Metric::share_of`].
    pub fn share_of(self) -> Option<i64> {
        if self.base > 0 { Some(self.base) } else { self.has_negative.then_some(self.all) }
    }
}
