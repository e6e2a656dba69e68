//! The spans and the instants of a trace, on their way into lanes.
//!
//! ```json
//! {"ph": "X", "name": "query", "ts": 2, "dur": 5, "args": {"table": "orders"}}
//! {"ph": "b", "name": "fetch", "cat": "net", "id": 7, "ts": 3}, {"ph": "e", "name": "fetch", "cat": "net", "id": 7, "ts": 9}
//! {"ph": "i", "name": "paint", "ts": 8}
//! ```

use std::borrow::Cow;
use std::collections::BTreeMap;

use foldhash::HashMap;
use itertools::Itertools;

use super::events::Event;
use super::skip;
use super::threads::{Id, Thread, Threads};
use crate::formats::shared::json::{Loose, MICROSECOND, overflow};
use crate::formats::shared::spans::{Call, Track, instants, pack};
use crate::model::{Builder, FileRole, FrameInfo, LaneKind, Result, Strings, Unit};
use crate::text::escape::visible;
use crate::text::width::cut_end;

const MAX_CATEGORY: usize = 100;

pub type Arguments<'a> = [(Cow<'a, str>, Cow<'a, str>)];

/// What the events of one asynchronous operation share.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Operation {
    /// `None` if the id holds for all processes.
    process: Option<Id>,
    id: Id,
    /// These are numbers of [`Lanes::names`]. Only the older phases, `S` and `F`, are told apart by name.
    category: u32,
    scope: u32,
    name: u32,
}

#[derive(Debug, Default)]
pub struct Lanes {
    calls: BTreeMap<Thread, Track>,
    /// Each with the thread of its first event and its category, in the order of the file.
    operations: Vec<((Thread, u32), Track)>,
    positions: HashMap<Operation, usize>,
    instants: BTreeMap<Thread, Vec<(i64, Call)>>,
    names: Strings,
    /// The latest time of any of them.
    end: Option<i64>,
}

impl Lanes {
    /// Takes an event of any phase that starts or ends a span, or is an instant.
    pub fn take(
        &mut self,
        event: &Event,
        arguments: &Arguments,
        threads: &mut Threads,
        builder: &mut Builder,
    ) -> Result<()> {
        let Some(time) = event.ts.number() else {
            skip(builder, "an event has no time, `ts`");
            return Ok(());
        };
        let time = time.times(MICROSECOND)?;
        self.end = self.end.max(Some(time));
        let thread = threads.thread(&event.pid, &event.tid);
        let name =
            (event.ph.as_bytes() != b"X" && !event.name.is_empty()).then(|| self.names.intern(&event.name));
        let of_end =
            |builder: &mut Builder| builder.arguments(arguments.iter().map(|(name, value)| (name, value)));
        match &*event.ph {
            "B" => self.calls.entry(thread).or_default().open(call(event, arguments, builder), name, time),
            "E" => self.calls.entry(thread).or_default().close(name, time, of_end(builder)),
            "X" => match event
                .dur
                .number()
                .or(event.tdur.number())
                .map(|it| it.times(MICROSECOND))
                .transpose()?
            {
                Some(length @ 0..) => {
                    let end = time.checked_add(length).ok_or_else(overflow)?;
                    self.end = self.end.max(Some(end));
                    self.calls.entry(thread).or_default().span(call(event, arguments, builder), time, end);
                }
                _ => skip(builder, "a complete event has no duration, `dur`, or a negative one"),
            },
            "b" | "S" => {
                self.operation(event, thread, threads).open(call(event, arguments, builder), name, time)
            }
            "e" | "F" => self.operation(event, thread, threads).close_latest(name, time, of_end(builder)),
            _ => self.instants.entry(thread).or_default().push((time, call(event, arguments, builder))),
        }
        Ok(())
    }

    fn operation(&mut self, event: &Event, thread: Thread, threads: &mut Threads) -> &mut Track {
        let (process, id) = match &event.id2 {
            Loose::Object(id) if !id.global.text().is_empty() => (None, &id.global),
            Loose::Object(id) => (Some(thread.pid), &id.local),
            _ => (Some(thread.pid), &event.id),
        };
        let operation = Operation {
            process,
            id: threads.id(id),
            category: self.names.intern(&event.cat.text()),
            scope: self.names.intern(&event.scope.text()),
            name: if matches!(&*event.ph, "S" | "F") { self.names.intern(&event.name) } else { 0 },
        };
        let position = *self.positions.entry(operation).or_insert_with(|| {
            self.operations.push(((thread, operation.category), Track::default()));
            self.operations.len() - 1
        });
        &mut self.operations[position].1
    }

    pub fn has_spans(&self) -> bool {
        !self.calls.is_empty() || !self.operations.is_empty()
    }

    pub fn add_to(self, builder: &mut Builder, threads: &Threads) -> Result<()> {
        for (thread, track) in self.calls {
            let labels = threads.labels(thread, builder);
            let metric = builder.metric("time", Unit::Nanoseconds);
            let levels = track.nest(MICROSECOND as u64, builder);
            builder.lane(labels, LaneKind::Calls, levels, Some(metric));
            builder.check()?;
        }
        let groups =
            self.operations.into_iter().into_group_map().into_iter().sorted_by_key(|&(group, _)| group);
        for ((thread, category), tracks) in groups {
            let labels = threads.labels(thread, builder);
            // They overlap the calls and each other, so they cannot share a metric with those.
            let metric = builder.metric("async time", Unit::Nanoseconds);
            let kind = LaneKind::Async(visible(&cut_end(self.names.get(category), MAX_CATEGORY)).into());
            let nest = |mut track: Track| {
                self.end.into_iter().for_each(|end| track.extend_to(end));
                track.nest(MICROSECOND as u64, builder)
            };
            for levels in pack(tracks.into_iter().map(nest)) {
                builder.lane(labels, kind.clone(), levels, Some(metric));
            }
            builder.check()?;
        }
        for (thread, events) in self.instants {
            let labels = threads.labels(thread, builder);
            let levels = instants(events, builder);
            builder.lane(labels, LaneKind::Instants, levels, None);
        }
        Ok(())
    }
}

pub fn argument<'a>(arguments: &'a Arguments, name: &str) -> Option<&'a str> {
    arguments.iter().find(|(other, _)| other == name).map(|(_, value)| &**value)
}

fn call(event: &Event, arguments: &Arguments, builder: &mut Builder) -> Call {
    let info = FrameInfo::named(&event.name);
    // Only with a line is py-spy's file a source location, and not a file that the span worked on.
    let line = argument(arguments, "line").and_then(|line| line.parse().ok()).filter(|&line| line > 0);
    let location = argument(arguments, "filename").zip(line);
    // clang's `Source` is the time in one header.
    let header = argument(arguments, "detail").filter(|_| &*event.name == "Source");
    let frame = builder.frame(match (location, header) {
        (Some((file, line)), _) => FrameInfo { file, line, ..info },
        (_, Some(file)) => FrameInfo { file, file_role: FileRole::OfLine, ..info },
        _ => info,
    });
    let others =
        arguments.iter().filter(|(name, _)| location.is_none() || name != "filename" && name != "line");
    Call { frame, arguments: builder.arguments(others.map(|(name, value)| (name, value))) }
}
