//! Decodes the stack traces and labels of one chunk, once each and on any thread.

use std::collections::hash_map::Entry;
use std::ops::Range;

use foldhash::HashMap;
use itertools::Itertools;

use super::constants::{Constants, Value};
use super::events::Label;
use super::metadata::TypeIndex;
use super::method::{Method, class_name};
use crate::model::WarningKind::MissingSymbols;
use crate::model::{Builder, FrameId, FrameInfo, LabelsId, Result, StackId, key};

/// A constant's type and its key in that type's pool, or `None` for a value that is not in a pool.
type Key = Option<(TypeIndex, u64)>;
/// For each label of an event, its key and the first field on the way to its value.
type Fields<'a> = Vec<(&'static str, Value<'a>)>;

#[derive(Clone, Debug)]
pub struct Trace {
    /// In [`Traces::trace_frames`], outermost first.
    frames: Range<usize>,
    /// The JVM cut off its outer end.
    pub is_truncated: bool,
    /// The event refers to a stack trace that the chunk does not have.
    pub is_missing: bool,
}

#[derive(Clone, Copy, Debug)]
struct Frame {
    method: usize,
    /// `None` for a traced method, which an event names apart from its stack trace.
    line: Option<u32>,
    inlined: bool,
}

/// What the events of a chunk refer to, each by its position here.
#[derive(Debug, Default)]
pub struct Traces {
    methods: Vec<Method>,
    missing_methods: usize,
    frames: Vec<Frame>,
    trace_frames: Vec<u32>,
    pub traces: Vec<Trace>,
    labels: Vec<LabelSet>,
}

#[derive(Debug)]
struct LabelSet {
    thread: String,
    /// `None` for a thread that has no name of its own, as most virtual ones do not.
    thread_id: Option<String>,
    others: Vec<(&'static str, String)>,
}

/// For each position in [`Traces`], the id in the profile.
pub struct Ids {
    pub frames: Vec<FrameId>,
    pub stacks: Vec<StackId>,
    pub labels: Vec<LabelsId>,
}

impl Traces {
    /// `first_ids` has the id of the first thread of each name.
    pub fn add_to(&self, first_ids: &mut HashMap<String, String>, builder: &mut Builder) -> Ids {
        for _ in 0..self.missing_methods {
            let message = "a frame is shown as [unknown] because the recording lacks its method";
            builder.warn(None, MissingSymbols(message.into()));
        }
        let frames = self.frames.iter().map(|&frame| builder.frame(self.info(frame))).collect_vec();
        let stack = |trace: &Trace| {
            builder.stack(self.trace_frames[trace.frames.clone()].iter().map(|&at| frames[at as usize]))
        };
        let stacks = self.traces.iter().map(stack).collect();
        let set = |LabelSet { thread, thread_id, others }: &LabelSet| {
            let is_later =
                |id: &&String| first_ids.entry(thread.clone()).or_insert_with(|| id.to_string()) != *id;
            let id = thread_id.iter().find(is_later).map(|id| (key::THREAD_ID, &**id));
            let others = others.iter().map(|(key, value)| (*key, &**value));
            builder.labels([(key::THREAD, &**thread)].into_iter().chain(id).chain(others))
        };
        Ids { labels: self.labels.iter().map(set).collect(), stacks, frames }
    }

    fn info(&self, Frame { method, line, inlined }: Frame) -> FrameInfo<'_> {
        let method = &self.methods[method];
        match line {
            Some(line) => method.frame(line, inlined),
            None => FrameInfo { file: method.file(), ..method.frame(0, inlined) },
        }
    }
}

/// Fills [`Traces`]. Each of its maps gives a position there.
pub struct TraceReader<'c, 'a> {
    constants: &'c Constants<'a>,
    pub found: Traces,
    traces: HashMap<Key, u32>,
    /// By the thread and the other labels.
    labels: HashMap<(Key, Fields<'a>), u32>,
    methods: HashMap<Key, usize>,
    /// By their encoding, which spares decoding the frames that stack traces share. `None` if hidden.
    frames: HashMap<(TypeIndex, &'a [u8]), Option<u32>>,
    traced_methods: HashMap<Key, Option<u32>>,
}

impl<'c, 'a> TraceReader<'c, 'a> {
    pub fn new(constants: &'c Constants<'a>) -> Self {
        TraceReader {
            constants,
            found: Traces::default(),
            traces: HashMap::default(),
            labels: HashMap::default(),
            methods: HashMap::default(),
            frames: HashMap::default(),
            traced_methods: HashMap::default(),
        }
    }

    pub fn trace(&mut self, trace: Value<'a>) -> Result<u32> {
        let key = trace.try_as_key();
        if let Some(&known) = self.traces.get(&key) {
            return Ok(known);
        }
        let [truncated, frames] = self.constants.fields(trace, ["truncated", "frames"])?;
        let start = self.found.trace_frames.len();
        for frame in self.constants.elements(frames)?.into_iter().rev() {
            let frame = self.frame(frame)?;
            self.found.trace_frames.extend(frame);
        }
        let position = self.found.traces.len() as u32;
        self.found.traces.push(Trace {
            frames: start..self.found.trace_frames.len(),
            is_truncated: truncated.is_true(),
            // Key 0 means that no stack trace was taken.
            is_missing: frames == Value::Absent && key.is_some_and(|(_, key)| key != 0),
        });
        if key.is_some() {
            self.traces.insert(key, position);
        }
        Ok(position)
    }

    fn frame(&mut self, frame: Value<'a>) -> Result<Option<u32>> {
        // A frame that the chunk lacks reads as one without a method.
        let encoding = self.constants.resolve(frame)?.try_as_object().unwrap_or_default();
        if let Some(&known) = self.frames.get(&encoding) {
            return Ok(known);
        }
        let [method, line, mode] = self.constants.fields(frame, ["method", "lineNumber", "type"])?;
        let line = line.try_as_integer().and_then(|line| u32::try_from(line).ok()).unwrap_or(0);
        let inlined = self.constants.text(mode)? == "Inlined";
        let method = match self.methods.entry(method.try_as_key()) {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(new) => {
                let method = Method::read(self.constants, method)?;
                self.found.missing_methods += usize::from(method.is_none());
                self.found.methods.push(method.unwrap_or_else(Method::unknown));
                *new.insert(self.found.methods.len() - 1)
            }
        };
        let is_shown = !self.found.methods[method].is_hidden;
        let position = is_shown.then(|| self.add(Frame { method, line: Some(line), inlined })).transpose()?;
        self.frames.insert(encoding, position);
        Ok(position)
    }

    /// The frame of a traced method, or `None` if the event names none.
    pub fn traced(&mut self, method: Value<'a>) -> Result<Option<u32>> {
        let key = method.try_as_key();
        if let Some(&known) = self.traced_methods.get(&key) {
            return Ok(known);
        }
        let position = Method::read(self.constants, method)?.map(|method| {
            self.found.methods.push(method);
            self.add(Frame { method: self.found.methods.len() - 1, line: None, inlined: false })
        });
        let position = position.transpose()?;
        self.traced_methods.insert(key, position);
        Ok(position)
    }

    fn add(&mut self, frame: Frame) -> Result<u32> {
        self.constants.budget.spend(self.found.methods[frame.method].size())?;
        self.found.frames.push(frame);
        Ok(self.found.frames.len() as u32 - 1)
    }

    /// The labels of an event of `thread`.
    pub fn labels(&mut self, thread: Value<'a>, event: Value<'a>, wanted: &[Label]) -> Result<u32> {
        let constants = self.constants;
        let first_fields = wanted.iter().map(|&(key, path)| Ok((key, constants.path(event, &path[..1])?)));
        let new = match self.labels.entry((thread.try_as_key(), first_fields.collect::<Result<_>>()?)) {
            Entry::Occupied(known) => return Ok(*known.get()),
            Entry::Vacant(new) => new,
        };
        let [java_name, os_name, id] = constants.fields(thread, ["javaName", "osName", "javaThreadId"])?;
        let names = [constants.text(java_name)?, constants.text(os_name)?];
        let unnamed = if java_name == Value::Absent { "" } else { "(unnamed)" };
        let name = names.into_iter().find(|name| !name.is_empty());
        let thread_id =
            if let (Some(_), Value::Integer(id)) = (&name, id) { Some(id.to_string()) } else { None };
        let thread = name.unwrap_or(unnamed.into()).into_owned();
        let mut others = Vec::new();
        for &(key, path) in wanted {
            let value = constants.path(event, path)?;
            let text = match value {
                Value::Integer(number) => number.to_string().into(),
                _ => constants.text(value)?,
            };
            let text = match key {
                "class" => class_name(&text),
                key::STATE => text.trim_start_matches("STATE_").to_owned(),
                _ => text.into_owned(),
            };
            others.push((key, text));
        }
        self.found.labels.push(LabelSet { thread, thread_id, others });
        Ok(*new.insert(self.found.labels.len() as u32 - 1))
    }
}
