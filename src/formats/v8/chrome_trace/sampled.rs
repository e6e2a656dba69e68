//! The samples in a trace: V8's CPU profiles, and the format's own `samples`.

use std::collections::BTreeMap;

use super::events::{Data, Rest};
use super::threads::{Id, Thread, Threads};
use crate::formats::shared::json::{self, MICROSECOND, Number};
use crate::formats::v8::profile::Recording;
use crate::formats::v8::profile::nodes::{CallFrame, Node, Tree};
use crate::model::WarningKind::Inferred;
use crate::model::{Builder, Result, Strings, Unit};

/// Spans cover the same time as samples do, so the two cannot share a metric.
const TIME: &str = "sampled time";

/// V8's CPU profiles. A `Profile` event on the sampled thread starts one, and `ProfileChunk` events with the same
/// process and id, but from another thread, fill it. Older versions write one `CpuProfile` event instead.
#[derive(Debug, Default)]
pub struct Profiles<'a> {
    streams: BTreeMap<(Id, Id), Stream<'a>>,
    whole: Vec<(Thread, Recording<'a>)>,
}

#[derive(Debug, Default)]
struct Stream<'a> {
    start: Option<(Thread, Option<Number>)>,
    chunks: Vec<Chunk<'a>>,
}

#[derive(Debug)]
struct Chunk<'a> {
    thread: Thread,
    time: i64,
    data: Box<Data<'a>>,
}

impl<'a> Profiles<'a> {
    pub fn start(&mut self, thread: Thread, id: Id, data: &Data) {
        self.streams.entry((thread.pid, id)).or_default().start = Some((thread, data.start_time.number()));
    }

    pub fn chunk(&mut self, thread: Thread, id: Id, time: i64, data: Box<Data<'a>>) {
        self.streams.entry((thread.pid, id)).or_default().chunks.push(Chunk { thread, time, data });
    }

    pub fn whole(&mut self, thread: Thread, data: Data<'a>) {
        self.whole.extend(data.cpu_profile.try_as_object().map(|recording| (thread, recording)));
    }

    /// Adds the profiles that have samples, and says whether there were any.
    pub fn add_to(mut self, builder: &mut Builder, threads: &Threads) -> Result<bool> {
        self.whole.extend(self.streams.into_values().filter_map(|stream| stream.join(builder)));
        let has_samples = !self.whole.is_empty();
        for (thread, recording) in self.whole {
            let thread = threads.label(thread, builder);
            recording.add_to(builder, thread, TIME)?;
        }
        Ok(has_samples)
    }
}

impl<'a> Stream<'a> {
    fn join(mut self, builder: &mut Builder) -> Option<(Thread, Recording<'a>)> {
        self.chunks.sort_by_key(|chunk| chunk.time);
        let first = self.chunks.first()?;
        let (thread, start_time) = self.start.unwrap_or_else(|| {
            let message = "a CPU profile lacks its `Profile` event, so its thread and start are a guess";
            builder.warn(None, Inferred(message.into()));
            (first.thread, Some(Number::Whole(first.time / MICROSECOND)))
        });
        let mut recording = Recording::default();
        recording.start_time = start_time;
        for Chunk { data, .. } in self.chunks {
            let piece = data.cpu_profile.try_as_object().unwrap_or_default();
            recording.nodes.extend(piece.nodes);
            recording.samples.extend(piece.samples);
            recording.time_deltas.extend(data.time_deltas);
            recording.end_time = data.end_time.number().or(recording.end_time);
        }
        (!recording.samples.is_empty()).then_some((thread, recording))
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
    let tree = Tree::build(&nodes.collect::<Vec<_>>(), builder)?;
    let metric = builder.metric("samples", Unit::Count);
    let weights = rest.samples.iter().filter_map(|sample| sample.weight);
    let factor = json::weight_factor(builder, metric, 1, weights);
    let mut labels = BTreeMap::new();
    for sample in rest.samples {
        let thread = threads.thread(&sample.pid, &sample.tid);
        let thread = *labels.entry(thread).or_insert_with(|| threads.label(thread, builder));
        let time = sample.ts.map(|time| time.times(MICROSECOND)).transpose()?;
        let row = tree.sample(id(&sample.sf.text()), thread, time, builder);
        builder.add(row, metric, sample.weight.unwrap_or(Number::Whole(1)).times(factor)?);
    }
    Ok(())
}
