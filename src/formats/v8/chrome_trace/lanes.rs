//! The spans and the instants of a trace, on their way into lanes.
//!
//! ```json
//! {"ph": "X", "name": "query", "ts": 2, "dur": 5, "args": {"table": "orders"}}
//! {"ph": "b", "name": "fetch", "cat": "net", "id": 7, "ts": 3}, {"ph": "e", "name": "fetch", "cat": "net", "id": 7, "ts": 9}
//! {"ph": "i", "name": "paint", "ts": 8}
//! ```

use std::collections::BTreeMap;

use foldhash::HashMap;
use itertools::Itertools;

use super::scanned::{self, Events, Phase, Timed};
use super::skip;
use super::threads::{Id, Thread, Threads};
use crate::formats::shared::frame_cache::FrameCache;
use crate::formats::shared::json::MICROSECOND;
use crate::formats::shared::spans::{Call, Track, instants, pack};
use crate::model::{Builder, FrameId, LaneKind, Result, Strings, Unit};
use crate::text::escape::visible;
use crate::text::width::cut_end;

const MAX_CATEGORY: usize = 100;

/// A [`scanned::Operation`], with its texts as numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Operation {
    /// `None` if the id holds for all processes.
    process: Option<Id>,
    id: Id,
    /// These are numbers of [`Lanes::names`].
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
    frames: FrameCache<FrameId>,
    /// The latest time of any of them.
    end: Option<i64>,
}

impl Lanes {
    pub fn take(
        &mut self,
        thread: Thread,
        Timed { time, name, arguments, phase }: Timed,
        events: &Events,
        threads: &mut Threads,
        builder: &mut Builder,
    ) {
        self.end = self.end.max(Some(time));
        let name = (!name.is_empty()).then(|| self.names.intern(events.get(&name)));
        let arguments = builder.arguments(events.get(&arguments));
        let mut call = |frame| Call {
            frame: events.lookups.resolve(&events.frames, frame, &mut self.frames, |new| new.frame(builder)),
            arguments,
        };
        match phase {
            Phase::Begin { frame } => self.calls.entry(thread).or_default().open(call(frame), name, time),
            Phase::End => self.calls.entry(thread).or_default().close(name, time, arguments),
            Phase::Complete { frame, end } => {
                self.end = self.end.max(Some(end));
                self.calls.entry(thread).or_default().span(call(frame), time, end);
            }
            Phase::WithoutDuration => {
                skip(builder, "a complete event has no duration, `dur`, or a negative one");
            }
            Phase::AsyncBegin { frame, operation } => {
                let call = call(frame);
                self.operation(&operation, name, thread, events, threads).open(call, name, time);
            }
            Phase::AsyncEnd { operation } => {
                self.operation(&operation, name, thread, events, threads)
                    .close_latest(name, time, arguments, builder);
            }
            Phase::Instant { frame } => self.instants.entry(thread).or_default().push((time, call(frame))),
        }
    }

    /// Tells the thread that scanned `events` of the frames that are known now.
    pub fn end_piece(&mut self, events: &mut Events) {
        events.lookups.update(&mut self.frames);
    }

    fn operation(
        &mut self,
        scanned: &scanned::Operation,
        name: Option<u32>,
        thread: Thread,
        events: &Events,
        threads: &mut Threads,
    ) -> &mut Track {
        let operation = Operation {
            process: (!scanned.is_global).then_some(thread.pid),
            id: threads.scanned_id(&scanned.id, events),
            category: self.names.intern(events.get(&scanned.category)),
            scope: self.names.intern(events.get(&scanned.scope)),
            name: name.filter(|_| scanned.is_named).unwrap_or(0),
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
        drop((self.frames, self.positions));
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
                if let Some(end) = self.end {
                    track.extend_to(end);
                }
                track.nest_apart(MICROSECOND as u64, builder)
            };
            for levels in pack(tracks.into_iter().flat_map(nest)) {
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
