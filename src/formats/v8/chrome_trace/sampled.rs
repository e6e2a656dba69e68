//! The samples in a trace: V8's CPU profiles, and the format's own `samples`.

use std::collections::BTreeMap;

use super::events::{Data, Event, Rest};
use super::threads::{Id, Thread, Threads};
use crate::formats::shared::json::{self, MICROSECOND, Number, Numbers};
use crate::formats::v8::profile::Recording;
use crate::formats::v8::profile::coverage::Coverage;
use crate::formats::v8::profile::nodes::{CallFrame, Node};
use crate::formats::v8::profile::tree::Tree;
use crate::model::WarningKind::Inferred;
use crate::model::{Builder, Result, Strings, Unit};
use crate::text::units::counted;

/// Spans cover the same time as samples do, so the two cannot share a metric.
const TIME: &str = "sampled time";

/// V8's CPU profiles. A `Profile` event on the sampled thread starts one, and `ProfileChunk` events with the same
/// process and id, but from another thread, fill it. Older versions write one `CpuProfile` event instead.
///
/// Every profiler that runs writes a profile of its own, so several may cover the same time of one thread.
#[derive(Debug, Default)]
pub struct Profiles {
    streams: BTreeMap<(Id, Id), Stream>,
    whole: Vec<Sampled>,
}

/// Who started a profiler, in the order in which DevTools prefers their profiles.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Source {
    Internal,
    Inspector,
    #[default]
    Other,
}

impl Source {
    fn of(data: &Data) -> Source {
        match &*data.source.text() {
            "Internal" => Source::Internal,
            "Inspector" => Source::Inspector,
            _ => Source::Other,
        }
    }
}

/// The `data` of an event, apart from the text that it was read from.
#[derive(Debug)]
pub struct Piece {
    recording: Option<Recording>,
    time_deltas: Numbers,
    start_time: Option<Number>,
    end_time: Option<Number>,
    source: Source,
}

/// An event that has the name of a part of a CPU profile.
#[derive(Debug)]
pub enum ProfileEvent {
    Start(Piece),
    /// With its time.
    Chunk(i64, Piece),
    Whole(Piece),
    Empty,
    Damaged,
}

impl ProfileEvent {
    pub fn of(event: &Event) -> Result<ProfileEvent> {
        let Ok(args) = event.known_args() else { return Ok(ProfileEvent::Damaged) };
        let Some(data) = args.data.try_as_object() else { return Ok(ProfileEvent::Empty) };
        let piece = Piece {
            source: Source::of(&data),
            start_time: data.start_time.number(),
            end_time: data.end_time.number(),
            recording: data.cpu_profile.try_as_object(),
            time_deltas: data.time_deltas,
        };
        Ok(match &*event.name {
            "Profile" => ProfileEvent::Start(piece),
            "CpuProfile" => ProfileEvent::Whole(piece),
            _ => ProfileEvent::Chunk(event.ts.number().map_or(Ok(0), |time| time.times(MICROSECOND))?, piece),
        })
    }
}

#[derive(Debug)]
struct Sampled {
    thread: Thread,
    source: Source,
    recording: Recording,
}

#[derive(Debug, Default)]
struct Stream {
    start: Option<(Thread, Option<Number>)>,
    source: Source,
    chunks: Vec<Chunk>,
}

#[derive(Debug)]
struct Chunk {
    thread: Thread,
    time: i64,
    piece: Piece,
}

impl Profiles {
    pub fn start(&mut self, thread: Thread, id: Id, piece: &Piece) {
        let stream = self.streams.entry((thread.pid, id)).or_default();
        stream.start = Some((thread, piece.start_time));
        stream.source = piece.source;
    }

    pub fn chunk(&mut self, thread: Thread, id: Id, time: i64, piece: Piece) {
        self.streams.entry((thread.pid, id)).or_default().chunks.push(Chunk { thread, time, piece });
    }

    pub fn whole(&mut self, thread: Thread, Piece { recording, source, .. }: Piece) {
        self.whole.extend(recording.map(|recording| Sampled { thread, source, recording }));
    }

    /// Adds the profiles that have samples, and says whether there were any.
    pub fn add_to(mut self, builder: &mut Builder, threads: &Threads) -> Result<bool> {
        self.whole.extend(self.streams.into_values().filter_map(|stream| stream.join(builder)));
        let has_samples = !self.whole.is_empty();
        let start = |recording: &Recording| recording.start_time?.times(MICROSECOND).ok();
        self.whole.sort_by_key(|it| (it.thread, it.source, start(&it.recording)));
        let mut coverages = BTreeMap::<Thread, Coverage>::new();
        for Sampled { thread, recording, .. } in self.whole {
            let label = threads.labels(thread, builder);
            recording.add_to(builder, label, TIME, coverages.entry(thread).or_default())?;
        }
        let repeats: usize = coverages.values().map(|coverage| coverage.repeats).sum();
        if repeats > 0 {
            let samples = counted(repeats, "sample");
            builder
                .fact("Left out", &format!("{samples} at times that another profile of their thread covers"));
        }
        Ok(has_samples)
    }
}

impl Stream {
    fn join(mut self, builder: &mut Builder) -> Option<Sampled> {
        self.chunks.sort_by_key(|chunk| chunk.time);
        let first = self.chunks.first()?;
        let (thread, start_time) = self.start.unwrap_or_else(|| {
            let message = "a CPU profile lacks its `Profile` event, so its thread and start are a guess";
            builder.warn(None, Inferred(message.into()));
            (first.thread, Some(Number::Whole(first.time / MICROSECOND)))
        });
        let mut recording = Recording::default();
        recording.start_time = start_time;
        for Chunk { mut piece, .. } in self.chunks {
            self.source = self.source.min(piece.source);
            let part = piece.recording.unwrap_or_default();
            recording.nodes.append(part.nodes);
            recording.samples.extend(part.samples);
            recording.time_deltas.append(&mut piece.time_deltas);
            recording.end_time = piece.end_time.or(recording.end_time);
        }
        (!recording.samples.is_empty()).then_some(Sampled { thread, source: self.source, recording })
    }
}

/// Adds the `samples` that stand beside the events, as Hermes writes them.
pub fn add_listed(rest: Rest, builder: &mut Builder, threads: &mut Threads) -> Result<()> {
    let mut keys = Strings::default();
    let mut id = |key: &str| i64::from(keys.intern(key));
    let nodes = rest.stack_frames.into_iter().map(|(key, frame)| Node {
        id: id(&key),
        parent: Some(frame.parent.text()).filter(|key| !key.is_empty()).map(|key| id(&key)),
        call_frame: CallFrame { function_name: frame.name, ..CallFrame::default() },
        ..Node::default()
    });
    let tree = Tree::build(&nodes.collect(), builder)?;
    let metric = builder.metric("samples", Unit::Count);
    let weights = rest.samples.iter().filter_map(|sample| sample.weight);
    let factor = json::weight_factor(builder, metric, 1, weights);
    let mut labels = BTreeMap::new();
    for sample in rest.samples {
        let thread = threads.thread(&sample.pid, &sample.tid);
        let thread = *labels.entry(thread).or_insert_with(|| threads.labels(thread, builder));
        let time = sample.ts.map(|time| time.times(MICROSECOND)).transpose()?;
        let row = tree.sample(id(&sample.sf.text()), thread, time, builder);
        builder.add(row, metric, sample.weight.unwrap_or(Number::Whole(1)).times(factor)?);
    }
    Ok(())
}
