//! Values and errors as all the JSON formats meet them.

pub mod arguments;
pub mod loose;
pub mod outline;

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;
use std::ops::Deref;

use serde::de::value::MapAccessDeserializer;
use serde::de::{Deserialize, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};

use crate::model::ErrorKind::{CutOff, Expected};
use crate::model::{Builder, Error, Limit, MetricId, Result, Unit, WORTH_ASKING, ensure_room};
use crate::text::escape::decode;

/// Nanoseconds in a microsecond.
pub const MICROSECOND: i64 = 1000;
/// Nanoseconds in a millisecond.
pub const MILLISECOND: i64 = 1_000_000;

/// serde_json's own limit.
const NESTING: &Limit = &Limit::count("its JSON is nested deeper than", 128, "levels");
const CUT_OFF: &str = "the file is cut off in the middle of its JSON; copy or record it again";

/// Reads a whole document. `what` names its kind in errors: `a speedscope file`.
pub fn parse<'a, T: Deserialize<'a>>(text: &'a [u8], what: &str) -> Result<T> {
    ensure_room_for(text)?;
    serde_json::from_slice(text).map_err(|cause| error(&cause, what))
}

/// Fails if there is no memory for about as many values and objects as the document has.
pub fn ensure_room_for(text: &[u8]) -> Result<()> {
    const FOR_A_VALUE: usize = 8;
    const FOR_AN_OBJECT: usize = 160;
    if text.len() < WORTH_ASKING / FOR_AN_OBJECT {
        return Ok(());
    }
    let count = |byte| memchr::memchr_iter(byte, text).count();
    ensure_room(
        count(b',').saturating_mul(FOR_A_VALUE).saturating_add(count(b'{').saturating_mul(FOR_AN_OBJECT)),
    )
}

/// Says where and why the text is not `what` it was taken for.
pub fn error(error: &serde_json::Error, what: &str) -> Error {
    let text = error.to_string();
    let cause = text.rsplit_once(" at line ").map_or(text.as_str(), |(cause, _)| cause);
    let kind = match cause {
        _ if error.is_eof() => CutOff(CUT_OFF.into()),
        // serde_json tells this from other syntax errors only by its words.
        "recursion limit exceeded" => *NESTING.error().kind,
        _ => Expected(format!("the JSON of {what}: {cause}").into()),
    };
    Error::at(error.line() as u64, kind).with_prefix(format!("column {}: ", error.column()))
}

/// The error for valid JSON that is not `what` it should be where `rest` of it starts.
pub fn expected_at(text: &[u8], rest: &[u8], what: &'static str) -> Error {
    let read = &text[..text.len() - rest.len()];
    let column = read.iter().rev().take_while(|&&byte| byte != b'\n').count() + 1;
    let line = memchr::memchr_iter(b'\n', read).count() as u64 + 1;
    Error::at(line, Expected(what.into())).with_prefix(format!("column {column}: "))
}

/// The error for a time or a cost that is out of range.
pub fn overflow() -> Error {
    Error::overflow(None, "a time or a weight")
}

/// A string that may hold bytes that are not UTF-8, or half of a surrogate pair. `null` is empty.
#[derive(Clone, Debug, Default)]
pub struct Text<'a>(Cow<'a, str>);

impl Deref for Text<'_> {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for Text<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_option(TextVisitor)
    }
}

struct TextVisitor;

impl<'de> Visitor<'de> for TextVisitor {
    type Value = Text<'de>;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("a string")
    }

    fn visit_none<E>(self) -> Result<Text<'de>, E> {
        Ok(Text::default())
    }

    fn visit_some<D: Deserializer<'de>>(self, deserializer: D) -> Result<Text<'de>, D::Error> {
        deserializer.deserialize_bytes(self)
    }

    fn visit_borrowed_bytes<E>(self, bytes: &'de [u8]) -> Result<Text<'de>, E> {
        Ok(Text(decode(bytes)))
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Text<'de>, E> {
        Ok(Text(decode(bytes).into_owned().into()))
    }
}

/// A time or a weight. Integers are kept apart from floats, which would round them above 2^53.
#[derive(Clone, Copy, Debug, PartialEq, serde::Deserialize)]
#[serde(try_from = "Loose")]
pub enum Number {
    Whole(i64),
    Real(f64),
}

impl Number {
    /// The number times `factor`, rounded.
    pub fn times(self, factor: i64) -> Result<i64> {
        let (whole, fraction) = match self {
            Number::Whole(whole) => (whole, 0.0),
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

/// The times that follow `start` at these distances, each of which is multiplied by `factor`.
pub fn running_sums(start: i64, deltas: &[Number], factor: i64) -> Result<Vec<i64>> {
    let mut time = start;
    let advance = |delta: &Number| {
        time = time.checked_add(delta.times(factor)?).ok_or_else(overflow)?;
        Ok(time)
    };
    deltas.iter().map(advance).collect()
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

/// A value whose type differs from one producer to the next. If it is an object, it is read as a `T`.
#[derive(Clone, Debug, Default, strum::EnumTryAs)]
pub enum Loose<'a, T = IgnoredAny> {
    Number(Number),
    Text(Cow<'a, str>),
    Object(T),
    /// Absent, null, a boolean or an array.
    #[default]
    Other,
}

impl<T> Loose<'_, T> {
    /// The number, even if it is written as a string.
    pub fn number(&self) -> Option<Number> {
        match self {
            Loose::Number(number) => Some(*number),
            Loose::Text(text) => {
                text.parse().map(Number::Whole).or_else(|_| text.parse().map(Number::Real)).ok()
            }
            _ => None,
        }
    }

    /// A string or a number as text, which is empty for anything else.
    pub fn text(&self) -> Cow<'_, str> {
        match self {
            Loose::Number(Number::Whole(whole)) => whole.to_string().into(),
            Loose::Number(Number::Real(real)) => real.to_string().into(),
            Loose::Text(text) => Cow::Borrowed(text),
            _ => "".into(),
        }
    }

    /// A line number, or 0 if it is none.
    pub fn line(&self) -> u32 {
        self.number().and_then(|line| line.times(1).ok()?.try_into().ok()).unwrap_or(0)
    }
}

impl<'de: 'a, 'a, T: Deserialize<'de>> Deserialize<'de> for Loose<'a, T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(LooseVisitor(PhantomData))
    }
}

struct LooseVisitor<'a, T>(PhantomData<Loose<'a, T>>);

impl<'de: 'a, 'a, T: Deserialize<'de>> Visitor<'de> for LooseVisitor<'a, T> {
    type Value = Loose<'a, T>;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("any value")
    }

    fn visit_unit<E>(self) -> Result<Self::Value, E> {
        Ok(Loose::Other)
    }

    fn visit_bool<E>(self, _: bool) -> Result<Self::Value, E> {
        Ok(Loose::Other)
    }

    fn visit_i64<E>(self, whole: i64) -> Result<Self::Value, E> {
        Ok(Loose::Number(Number::Whole(whole)))
    }

    /// One that is too large stays exact as text, for it may be an id.
    fn visit_u64<E>(self, whole: u64) -> Result<Self::Value, E> {
        let as_text = |_| Loose::Text(whole.to_string().into());
        Ok(i64::try_from(whole).map_or_else(as_text, |whole| Loose::Number(Number::Whole(whole))))
    }

    fn visit_f64<E>(self, real: f64) -> Result<Self::Value, E> {
        Ok(Loose::Number(Number::Real(real)))
    }

    fn visit_borrowed_str<E>(self, text: &'de str) -> Result<Self::Value, E> {
        Ok(Loose::Text(text.into()))
    }

    fn visit_str<E>(self, text: &str) -> Result<Self::Value, E> {
        Ok(Loose::Text(text.to_owned().into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Self::Value, A::Error> {
        IgnoredAny.visit_seq(items).map(|_| Loose::Other)
    }

    fn visit_map<A: MapAccess<'de>>(self, entries: A) -> Result<Self::Value, A::Error> {
        T::deserialize(MapAccessDeserializer::new(entries)).map(Loose::Object)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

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
    fn broken_strings_are_still_names() {
        let names: Vec<Text> = parse(b"[\"gr\xf6\", \"\\ud83d\", null]", "names").unwrap();
        assert_eq!(names.iter().map(Deref::deref).collect::<Vec<_>>(), [r"gr\xf6", r"\xed\xa0\xbd", ""]);
    }

    #[test]
    fn errors_give_line_and_column() {
        let message = |json: &str| parse::<Vec<u8>>(json.as_bytes(), "a list").unwrap_err().to_string();
        let expected = "line 2: column 4: expected the JSON of a list: expected `,` or `]`";
        assert_eq!(message("[1,\n 2 x]"), expected);
        assert!(message("[1,\n 2").starts_with("line 2: column 2: the file is cut off"));
    }
}
