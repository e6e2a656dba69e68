//! The JSON of a trace, read one event at a time.

use std::collections::BTreeMap;
use std::fmt;

use serde::Deserialize;
use serde::de::{DeserializeSeed, Deserializer, Error as _, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use crate::formats::shared::json::{self, Loose, Number, Text};
use crate::formats::v8::profile::Recording;
use crate::model::{Error, Result};

/// An event of any phase. Times are in microseconds.
#[derive(Debug, Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct Event<'a> {
    pub ph: Text<'a>,
    pub name: Text<'a>,
    pub cat: Loose<'a>,
    pub pid: Loose<'a>,
    pub tid: Loose<'a>,
    pub id: Loose<'a>,
    pub ts: Loose<'a>,
    pub dur: Loose<'a>,
    pub tdur: Loose<'a>,
    /// In place of `id`.
    pub id2: Loose<'a, ScopedId<'a>>,
    pub scope: Loose<'a>,
    pub args: Option<&'a RawValue>,
}

impl<'a> Event<'a> {
    /// Fails if V8's `data` is damaged.
    pub fn known_args(&self) -> serde_json::Result<Args<'a>> {
        let args = self.args.map(|args| serde_json::from_str::<Loose<Args>>(args.get())).transpose()?;
        Ok(args.and_then(Loose::try_as_object).unwrap_or_default())
    }
}

/// An id of one process, or of all.
#[derive(Debug, Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct ScopedId<'a> {
    pub local: Loose<'a>,
    pub global: Loose<'a>,
}

/// The arguments that some producer gives a meaning to. Any other may use their names for anything.
#[derive(Debug, Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct Args<'a> {
    /// Of a thread or a process.
    pub name: Loose<'a>,
    /// From V8.
    pub data: Loose<'a, Box<Data<'a>>>,
}

/// A V8 CPU profile, or a piece of one.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub struct Data<'a> {
    pub cpu_profile: Loose<'a, Recording<'a>>,
    pub time_deltas: Vec<Number>,
    pub start_time: Loose<'a>,
    pub end_time: Loose<'a>,
    /// Who started the profiler.
    pub source: Loose<'a>,
}

/// An entry of the `samples` that may stand beside the events.
#[derive(Debug, Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct Sample<'a> {
    pub pid: Loose<'a>,
    pub tid: Loose<'a>,
    pub ts: Option<Number>,
    /// The key of its innermost [`StackFrame`].
    pub sf: Loose<'a>,
    pub weight: Option<Number>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct StackFrame<'a> {
    pub name: Text<'a>,
    pub parent: Loose<'a>,
}

/// What a trace holds beside its events.
#[derive(Debug, Default)]
pub struct Rest<'a> {
    pub samples: Vec<Sample<'a>>,
    pub stack_frames: BTreeMap<String, StackFrame<'a>>,
    /// Where the text is cut off or damaged, if it is. The events before that place have been read.
    pub damage: Option<Error>,
}

/// Gives each event to `take`, up to the end of the text or to the first damage.
pub fn read<'a>(text: &'a [u8], take: &mut dyn FnMut(Event<'a>) -> Result<()>) -> Result<Rest<'a>> {
    let mut reader = Reader { take, rest: Rest::default(), in_event: false, error: None };
    let is_array = text.trim_ascii_start().starts_with(b"[");
    // A program that dies cannot close its array, so the format allows that, and a comma after the last event.
    let unclosed = text.trim_ascii_end().strip_suffix(b"]").map(<[u8]>::trim_ascii_end);
    let text = unclosed.filter(|text| is_array && text.ends_with(b",")).unwrap_or(text);
    let mut json = serde_json::Deserializer::from_slice(text);
    let outcome = (&mut reader).deserialize(&mut json).and_then(|()| json.end());
    let error = outcome.err().filter(|error| !(error.is_eof() && is_array && !reader.in_event));
    let damage = error.map(|error| json::error(&error, "a Chrome trace"));
    reader.error.map_or(Ok(Rest { damage, ..reader.rest }), Err)
}

struct Reader<'r, 'a> {
    take: &'r mut dyn FnMut(Event<'a>) -> Result<()>,
    rest: Rest<'a>,
    in_event: bool,
    /// Why `take` stopped the reading.
    error: Option<Error>,
}

impl<'a> DeserializeSeed<'a> for &mut Reader<'_, 'a> {
    type Value = ();

    fn deserialize<D: Deserializer<'a>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'a> Visitor<'a> for &mut Reader<'_, 'a> {
    type Value = ();

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("an array of events, or an object with `traceEvents`")
    }

    fn visit_seq<A: SeqAccess<'a>>(self, mut events: A) -> Result<(), A::Error> {
        while let Some(event) = events.next_element_seed(NextEvent(&mut self.in_event))? {
            (self.take)(event).map_err(|error| A::Error::custom(self.error.insert(error)))?;
        }
        Ok(())
    }

    fn visit_map<A: MapAccess<'a>>(self, mut entries: A) -> Result<(), A::Error> {
        while let Some(key) = entries.next_key::<String>()? {
            match key.as_str() {
                "traceEvents" => entries.next_value_seed(&mut *self)?,
                "samples" => self.rest.samples = entries.next_value::<Option<_>>()?.unwrap_or_default(),
                "stackFrames" => {
                    self.rest.stack_frames = entries.next_value::<Option<_>>()?.unwrap_or_default()
                }
                _ => drop(entries.next_value::<IgnoredAny>()?),
            }
        }
        Ok(())
    }
}

/// Reads an event, and leaves a flag set if the text ends inside it.
struct NextEvent<'r>(&'r mut bool);

impl<'a> DeserializeSeed<'a> for NextEvent<'_> {
    type Value = Event<'a>;

    fn deserialize<D: Deserializer<'a>>(self, deserializer: D) -> Result<Event<'a>, D::Error> {
        *self.0 = true;
        let event = Option::<Event>::deserialize(deserializer)?;
        *self.0 = false;
        Ok(event.unwrap_or_default())
    }
}
