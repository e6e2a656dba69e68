//! A thread's markers: named moments and intervals, apart from its stacks.
//!
//! ```json
//! "markers": {"name": [4, 5], "phase": [1, 0], "startTime": [1.5, 3], "endTime": [2.5, null],
//!             "data": [{"type": "DOMEvent", "eventType": "click"}, null]}
//! ```

use std::cmp::Reverse;

use foldhash::HashMap;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::columns::Column;
use super::tables::{File, Tables};
use crate::formats::shared::json::arguments;
use crate::formats::shared::json::{Cursor, MILLISECOND, Number, Texts};
use crate::formats::shared::spans::{Call, Track, instants, pack};
use crate::formats::shared::threads::labels;
use crate::model::WarningKind::Skipped;
use crate::model::{Builder, FrameId, FrameInfo, LaneKind, Result, Unit, write_arguments};

const INSTANT: usize = 0;
const START: usize = 2;
const END: usize = 3;

/// Times are in milliseconds.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct Table<'a> {
    name: Column,
    phase: Column,
    #[serde(alias = "time")]
    start_time: Vec<Option<Number>>,
    end_time: Vec<Option<Number>>,
    data: Vec<Option<&'a RawValue>>,
}

/// Describes the `data` of one type of marker.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Schema {
    name: String,
    #[serde(alias = "data")]
    fields: Vec<Field>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Field {
    key: String,
    format: serde_json::Value,
}

pub struct Markers<'a> {
    file: &'a File,
    /// By type, the fields that hold the number of a string.
    string_fields: HashMap<String, Vec<String>>,
}

impl<'a> Markers<'a> {
    pub fn new(file: &'a File) -> Self {
        let schemas = file
            .meta
            .marker_schema
            .as_ref()
            .and_then(|raw| serde_json::from_str::<Vec<Schema>>(raw.get()).ok());
        let strings = |fields: Vec<Field>| {
            fields.into_iter().filter(|it| it.format == "unique-string").map(|it| it.key)
        };
        let string_fields = schemas.into_iter().flatten().map(|it| (it.name, strings(it.fields).collect()));
        Markers { file, string_fields: string_fields.collect() }
    }

    pub fn add(&self, thread: &Tables, builder: &mut Builder) -> Result<()> {
        let Some(raw) = &thread.markers else { return Ok(()) };
        let Ok(table) = serde_json::from_str::<Table>(raw.get()) else {
            builder.warn(None, Skipped("a thread's markers, whose table is damaged".into()));
            return Ok(());
        };
        let strings = thread.string_array.as_ref().or(self.file.shared.string_array.as_ref());
        let none = Texts::default();
        let strings = strings.unwrap_or(&none);
        let mut frames = HashMap::<usize, FrameId>::default();
        let mut moments = Vec::new();
        let mut intervals = Vec::new();
        let mut started = HashMap::<FrameId, Vec<(i64, Call)>>::default();
        for row in 0..table.name.rows() {
            let Some((number, name)) = table.name.get(row).and_then(|at| Some((at, strings.get(at)?))) else {
                continue;
            };
            let frame = *frames.entry(number).or_insert_with(|| builder.frame(FrameInfo::named(name)));
            let time = |column: &[Option<Number>]| {
                column.get(row).copied().flatten().map(|it| it.times(MILLISECOND))
            };
            let (start, end) = (time(&table.start_time).transpose()?, time(&table.end_time).transpose()?);
            let data = table.data.get(row).copied().flatten();
            let call =
                Call { frame, arguments: data.map_or(0, |data| self.arguments(data, strings, builder)) };
            match (table.phase.get(row).unwrap_or(INSTANT), start, end) {
                (START, Some(start), _) => started.entry(frame).or_default().push((start, call)),
                (END, _, Some(end)) => match started.get_mut(&frame).and_then(Vec::pop) {
                    Some((start, first)) => {
                        intervals.push((start, end, if first.arguments == 0 { call } else { first }))
                    }
                    None => moments.push((end, call)),
                },
                (phase, Some(start), Some(end)) if phase != INSTANT && start < end => {
                    intervals.push((start, end, call))
                }
                (_, start, end) => moments.extend(start.or(end).map(|time| (time, call))),
            }
            builder.check_beside(row)?;
        }
        // An interval of which the recording has one end only is shown as that moment.
        let mut unended = Vec::from_iter(started.into_values().flatten());
        unended.sort_by_key(|&(time, call)| (time, call.frame));
        moments.extend(unended);
        if moments.is_empty() && intervals.is_empty() {
            return Ok(());
        }
        let labels =
            labels(builder, &thread.process_name, &thread.name, &thread.pid.text(), &thread.tid.text());
        if !intervals.is_empty() {
            let metric = builder.metric("marker time", Unit::Nanoseconds);
            let (nested, crossing) = separate(intervals);
            let first = nested.nest(0, builder);
            let others = pack(crossing.into_iter().map(|track| track.nest(0, builder)));
            for levels in std::iter::once(first).chain(others) {
                builder.lane(labels, LaneKind::Markers, levels, Some(metric));
            }
        }
        let levels = instants(moments, builder);
        builder.lane(labels, LaneKind::Instants, levels, None);
        builder.check()
    }

    fn arguments(&self, data: &RawValue, strings: &Texts, builder: &mut Builder) -> u32 {
        let mut all = Vec::new();
        // It has been read as JSON before.
        let _ = arguments::read(&mut Cursor::of_text(data.get()), &mut all);
        let fields =
            all.iter().find(|(name, _)| name == "type").and_then(|(_, kind)| self.string_fields.get(&**kind));
        let shown =
            all.iter().filter(|(name, _)| !["type", "cause"].contains(&&**name)).map(|(name, value)| {
                let is_string = fields.is_some_and(|fields| fields.iter().any(|field| field == name));
                let string = value.parse().ok().filter(|_| is_string).and_then(|at: usize| strings.get(at));
                (name, string.unwrap_or(value))
            });
        let mut text = String::new();
        write_arguments(&mut text, shown);
        builder.arguments(&text)
    }
}

/// Markers need not nest. Returns those that do, and each of the others alone.
fn separate(mut intervals: Vec<(i64, i64, Call)>) -> (Track, Vec<Track>) {
    intervals.sort_by_key(|&(start, end, _)| (start, Reverse(end)));
    let mut nested = Track::default();
    let mut crossing = Vec::new();
    let mut open_ends = Vec::new();
    for (start, end, call) in intervals {
        while open_ends.pop_if(|open| *open <= start).is_some() {}
        if open_ends.last().is_none_or(|&open| end <= open) {
            open_ends.push(end);
            nested.span(call, start, end);
        } else {
            crossing.push_mut(Track::default()).span(call, start, end);
        }
    }
    (nested, crossing)
}
