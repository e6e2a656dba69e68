//! Values and errors as all the JSON formats meet them.

pub mod arguments;
mod cursor;
mod delimiters;
mod document;
mod fault;
mod loose;
mod numbers;
pub mod outline;
mod plain;
mod texts;
#[cfg(test)]
mod threads_agree;

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;
use std::ops::Deref;

use serde::de::value::MapAccessDeserializer;
use serde::de::{Deserialize, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};

pub use self::cursor::Cursor;
pub(crate) use self::cursor::fields;
pub use self::document::{Batch, Document};
pub use self::fault::Parsed;
use self::fault::{Fault, Position};
pub use self::numbers::{Number, Numbers, weight_factor};
pub use self::texts::Texts;
use crate::model::ErrorKind::{self, CutOff, Expected};
use crate::model::{Error, Limit, Result, WORTH_ASKING, ensure_room};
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
    serde_json::from_slice(text)
        .map_err(|cause| Fault::Value(0, cause).error(text, Position::default(), what))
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

/// Says why the text is not `what` it was taken for.
fn error_kind(error: &serde_json::Error, what: &str) -> ErrorKind {
    let text = error.to_string();
    let cause = text.rsplit_once(" at line ").map_or(text.as_str(), |(cause, _)| cause);
    match cause {
        _ if error.is_eof() => CutOff(CUT_OFF.into()),
        // serde_json tells this from other syntax errors only by its words.
        "recursion limit exceeded" => *NESTING.error().kind,
        _ => Expected(format!("the JSON of {what}: {cause}").into()),
    }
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

impl Text<'_> {
    pub fn into_owned(self) -> Text<'static> {
        Text(self.0.into_owned().into())
    }
}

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

/// A [`Text`] that outlives its JSON.
#[derive(Clone, Debug, Default)]
pub struct OwnedText(Text<'static>);

impl Deref for OwnedText {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl<'de> Deserialize<'de> for OwnedText {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Text::deserialize(deserializer).map(|text| OwnedText(text.into_owned()))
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
    pub fn into_owned(self) -> Loose<'static, T> {
        match self {
            Loose::Number(number) => Loose::Number(number),
            Loose::Text(text) => Loose::Text(text.into_owned().into()),
            Loose::Object(object) => Loose::Object(object),
            Loose::Other => Loose::Other,
        }
    }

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

/// Reads a field that outlives its JSON.
pub fn owned<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Loose<'static>, D::Error> {
    Loose::deserialize(deserializer).map(Loose::into_owned)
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
