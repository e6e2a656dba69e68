//! The JSON of a trace.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::scanned::Events;
use crate::formats::shared::json::arguments::{self, Arguments};
use crate::formats::shared::json::{Cursor, Document, Loose, Number, Numbers, Parsed, Text, fields};
use crate::formats::v8::profile::Recording;
use crate::model::{Result, Room};

/// An event of any phase. Times are in microseconds.
#[derive(Debug, Default)]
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
    pub arguments: Arguments<'a>,
    /// The JSON of the `arguments`.
    pub args: &'a str,
}

impl<'a> Event<'a> {
    /// `null` is an empty event.
    fn read(&mut self, cursor: &mut Cursor<'a>) -> Parsed<()> {
        if cursor.peek() == Some(b'n') {
            return cursor.skip();
        }
        fields!(cursor {
            "ph" => self.ph = cursor.text()?,
            "ts" => self.ts = cursor.any()?,
            "pid" => self.pid = cursor.any()?,
            "tid" => self.tid = cursor.any()?,
            "name" => self.name = cursor.text()?,
            "cat" => self.cat = cursor.any()?,
            "dur" => self.dur = cursor.any()?,
            "args" => self.args = cursor.written(|args| arguments::read(args, &mut self.arguments))?,
            "tdur" => self.tdur = cursor.any()?,
            "id" => self.id = cursor.any()?,
            "id2" => self.id2 = cursor.parse()?,
            "scope" => self.scope = cursor.any()?,
        })
    }

    /// Fails if V8's `data` is damaged.
    pub fn known_args(&self) -> serde_json::Result<Args<'a>> {
        let args =
            (!self.args.is_empty()).then(|| serde_json::from_str::<Loose<Args>>(self.args)).transpose()?;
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
    pub cpu_profile: Loose<'a, Recording>,
    pub time_deltas: Numbers,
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
pub struct Rest {
    pub samples: Vec<Sample<'static>>,
    pub stack_frames: BTreeMap<String, StackFrame<'static>>,
}

/// Gives the events to `take`, up to the end of the document or to the first damage.
pub fn read(
    document: &mut Document,
    rest: &mut Rest,
    mut take: impl FnMut(&mut Events) -> Result<()> + Send,
) -> Result<()> {
    let scan = |events: &mut Events, cursor: &mut Cursor| {
        let mut event = Event::default();
        event.read(cursor).map(|()| events.push(&event))
    };
    let mut events = |document: &mut Document| document.scan(scan, &mut take);
    if document.peek()? == Some(b'[') {
        events(document)?;
    } else {
        document.entries(|document, key| {
            match key {
                "traceEvents" => events(document)?,
                "samples" => rest.samples.extend(document.optional(samples)?.unwrap_or_default()),
                "stackFrames" => {
                    document.optional(|it| stack_frames(it, &mut rest.stack_frames)).map(drop)?
                }
                _ => {}
            }
            Ok(())
        })?;
    }
    document.end()
}

fn samples(document: &mut Document) -> Result<Vec<Sample<'static>>> {
    document.list(|sample| {
        let Sample { pid, tid, ts, sf, weight } = sample.parse()?;
        let [pid, tid, sf] = [pid, tid, sf].map(Loose::into_owned);
        Ok(Sample { pid, tid, ts, sf, weight })
    })
}

/// Adds to `frames`, which so keep those before any damage.
fn stack_frames(document: &mut Document, frames: &mut BTreeMap<String, StackFrame<'static>>) -> Result<()> {
    // About how many bytes an entry of the map takes, however short its JSON is.
    const FOR_A_FRAME: usize = 200;
    let mut room = Room::default();
    document.entries(|document, key| {
        let frame = document.keep(|frame| {
            let StackFrame { name, parent } = frame.parse()?;
            Ok(StackFrame { name: name.into_owned(), parent: parent.into_owned() })
        })?;
        frames.insert(key.to_owned(), frame);
        room.grow(FOR_A_FRAME + key.len())
    })
}
