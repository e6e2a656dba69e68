//! Times and weights, which JSON gives as whole or as real numbers.

use super::{Loose, overflow};
use crate::model::{Builder, MetricId, Result, Unit, slot_at};

/// A time or a weight. Integers are kept apart from floats, which would round them above 2^53.
#[derive(Clone, Copy, Debug, PartialEq, serde::Deserialize)]
#[serde(try_from = "Loose")]
pub enum Number {
    Whole(i64),
    Real(f64),
}

impl Number {
    /// The number times `factor`, rounded.
    #[inline]
    pub fn times(self, factor: i64) -> Result<i64> {
        let (whole, fraction) = match self {
            Number::Whole(whole) => return whole.checked_mul(factor).ok_or_else(overflow),
            Number::Real(real) if real.abs() < i64::MAX as f64 => (real as i64, real.fract()),
            Number::Real(_) => return Err(overflow()),
        };
        let parts = (fraction * factor as f64).round() as i64;
        whole.checked_mul(factor).and_then(|product| product.checked_add(parts)).ok_or_else(overflow)
    }

    /// Whether [`Number::times`] would round away more than the noise of floating point.
    fn is_rounded_by(self, factor: i64) -> bool {
        let Number::Real(real) = self else { return false };
        let product = real * factor as f64;
        (product - product.round()).abs() > product.abs() * 1e-12
    }
}

impl TryFrom<Loose<'_>> for Number {
    type Error = &'static str;

    fn try_from(value: Loose) -> Result<Self, Self::Error> {
        value.number().ok_or("a number is needed here")
    }
}

/// A long list of them, in half the space of a `Vec<Number>`. It becomes a column of the profile where it lies.
#[derive(Clone, Debug, Default, serde::Deserialize)]
#[serde(from = "Vec<Number>")]
pub struct Numbers {
    /// Whole numbers, and the bits of real ones.
    bits: Vec<i64>,
    /// Which are real, up to the last that is.
    is_real: Vec<bool>,
}

impl From<Vec<Number>> for Numbers {
    fn from(list: Vec<Number>) -> Self {
        let mut numbers = Numbers::default();
        list.into_iter().for_each(|number| numbers.push(number));
        numbers
    }
}

impl Numbers {
    pub fn ones(count: usize) -> Numbers {
        Numbers { bits: vec![1; count], is_real: Vec::new() }
    }

    pub fn len(&self) -> usize {
        self.bits.len()
    }

    pub fn is_empty(&self) -> bool {
        self.bits.is_empty()
    }

    #[inline]
    pub fn push(&mut self, number: Number) {
        match number {
            Number::Whole(whole) => self.bits.push(whole),
            Number::Real(real) => {
                *slot_at(&mut self.is_real, self.bits.len()) = true;
                self.bits.push(real.to_bits().cast_signed());
            }
        }
    }

    /// Moves all of `later` to the end of these.
    pub fn append(&mut self, later: &mut Numbers) {
        if !later.is_real.is_empty() {
            self.is_real.resize(self.bits.len(), false);
            self.is_real.append(&mut later.is_real);
        }
        self.bits.append(&mut later.bits);
    }

    pub fn truncate(&mut self, length: usize) {
        self.bits.truncate(length);
        self.is_real.truncate(length);
    }

    pub fn iter(&self) -> impl Iterator<Item = Number> {
        self.bits.iter().enumerate().map(|(at, &bits)| number(bits, self.is_real.get(at)))
    }

    /// Each times `factor`, rounded.
    pub fn times(self, factor: i64) -> Result<Vec<i64>> {
        self.map(|number| number.times(factor))
    }

    /// The times that follow `start` at these distances, each of which is multiplied by `factor`.
    pub fn running_sums(self, start: i64, factor: i64) -> Result<Vec<i64>> {
        let mut time = start;
        self.map(|delta| {
            time = time.checked_add(delta.times(factor)?).ok_or_else(overflow)?;
            Ok(time)
        })
    }

    fn map(mut self, mut convert: impl FnMut(Number) -> Result<i64>) -> Result<Vec<i64>> {
        for (at, bits) in self.bits.iter_mut().enumerate() {
            *bits = convert(number(*bits, self.is_real.get(at)))?;
        }
        Ok(self.bits)
    }
}

#[inline]
fn number(bits: i64, is_real: Option<&bool>) -> Number {
    match is_real {
        Some(true) => Number::Real(f64::from_bits(bits.cast_unsigned())),
        _ => Number::Whole(bits),
    }
}

/// What to multiply `weights` by for `metric`, given the `factor` from their unit to the metric's. If they would
/// still have fractions, the metric is divided, so that they are summed before they are rounded.
pub fn weight_factor(
    builder: &mut Builder,
    metric: MetricId,
    factor: i64,
    mut weights: impl Iterator<Item = Number>,
) -> i64 {
    if weights.any(|weight| weight.is_rounded_by(factor)) {
        let is_count = builder.metric_mut(metric).unit == Unit::Count;
        builder.divide_metric(metric, if is_count { 1_000_000 } else { 1000 });
    }
    factor * builder.metric_mut(metric).parts
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::formats::shared::json::parse;

    fn times(json: &str, factor: i64) -> Result<i64> {
        parse::<Number>(json.as_bytes(), "a number")?.times(factor)
    }

    #[test]
    fn numbers_are_scaled_before_they_are_rounded() {
        assert_eq!(times("0.005", 1_000_000_000), Ok(5_000_000));
        assert_eq!(times("-1.0007", 1000), Ok(-1001));
        assert_eq!(times("1798198680835679.25", 1000), Ok(1_798_198_680_835_679_250));
        assert_eq!(times("9007199254740993", 1), Ok(9_007_199_254_740_993));
        assert_eq!(times(r#""12""#, 1000), Ok(12_000));
    }

    #[test]
    fn numbers_out_of_range_are_refused() {
        for json in ["1e300", "9223372036854776", "18446744073709551615", r#""NaN""#] {
            assert_eq!(times(json, 1000), Err(overflow()), "{json}");
        }
    }

    #[test]
    fn a_list_keeps_whole_and_real_numbers_apart() {
        let list = |json: &str| parse::<Numbers>(json.as_bytes(), "a list").unwrap();
        let mut numbers = list("[0.5, 9007199254740993]");
        numbers.append(&mut list("[2, 1.5, 3]"));
        assert_eq!(numbers.times(10), Ok(vec![5, 90_071_992_547_409_930, 20, 15, 30]));
    }
}
