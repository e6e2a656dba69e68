//! Turns the stack traces and labels of one chunk into those of the profile, once each.

use std::collections::hash_map::Entry;

use foldhash::HashMap;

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

#[derive(Clone, Copy, Debug, Default)]
pub struct Trace {
    pub stack: StackId,
    /// The JVM cut off its outer end.
    pub is_truncated: bool,
    /// The event refers to a stack trace that the chunk does not have.
    pub is_missing: bool,
}

pub struct Traces<'c, 'a> {
    constants: &'c Constants<'a>,
    traces: HashMap<Key, Trace>,
    /// By the thread and the other labels.
    labels: HashMap<(Key, Fields<'a>), LabelsId>,
    methods: HashMap<Key, Method>,
    /// By their encoding, which spares decoding the frames that stack traces share. `None` if hidden.
    frames: HashMap<(TypeIndex, &'a [u8]), Option<FrameId>>,
}

impl<'c, 'a> Traces<'c, 'a> {
    pub fn new(constants: &'c Constants<'a>) -> Self {
        Traces {
            constants,
            traces: HashMap::default(),
            labels: HashMap::default(),
            methods: HashMap::default(),
            frames: HashMap::default(),
        }
    }

    pub fn trace(&mut self, trace: Value<'a>, builder: &mut Builder) -> Result<Trace> {
        let key = trace.try_as_key();
        if let Some(&known) = self.traces.get(&key) {
            return Ok(known);
        }
        let [truncated, frames] = self.constants.fields(trace, ["truncated", "frames"])?;
        let mut stack = StackId::ROOT;
        for frame in self.constants.elements(frames)?.into_iter().rev() {
            if let Some(frame) = self.frame(frame, builder)? {
                stack = builder.push(stack, frame);
            }
        }
        // Key 0 means that no stack trace was taken.
        let is_missing = frames == Value::Absent && key.is_some_and(|(_, key)| key != 0);
        let read = Trace { stack, is_truncated: truncated.is_true(), is_missing };
        if key.is_some() {
            self.traces.insert(key, read);
        }
        Ok(read)
    }

    fn frame(&mut self, frame: Value<'a>, builder: &mut Builder) -> Result<Option<FrameId>> {
        let Value::Object(of_type, bytes) = self.constants.resolve(frame)? else {
            let method = missing_method(builder);
            return Ok(Some(builder.frame(method.frame(0, false))));
        };
        if let Some(&known) = self.frames.get(&(of_type, bytes)) {
            return Ok(known);
        }
        let [method, line, mode] = self.constants.fields(frame, ["method", "lineNumber", "type"])?;
        let line = line.try_as_integer().and_then(|line| u32::try_from(line).ok()).unwrap_or(0);
        let inlined = self.constants.text(mode)? == "Inlined";
        let method = match self.methods.entry(method.try_as_key()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                new.insert(Method::read(self.constants, method)?.unwrap_or_else(|| missing_method(builder)))
            }
        };
        self.constants.budget.spend(method.size())?;
        let id = (!method.is_hidden).then(|| builder.frame(method.frame(line, inlined)));
        self.frames.insert((of_type, bytes), id);
        Ok(id)
    }

    /// The stack in which `caller` calls `method`, or `caller` if the event names no method.
    pub fn call(&mut self, caller: StackId, method: Value<'a>, builder: &mut Builder) -> Result<StackId> {
        let method = match self.methods.entry(method.try_as_key()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => match Method::read(self.constants, method)? {
                Some(method) => new.insert(method),
                None => return Ok(caller),
            },
        };
        let info = FrameInfo { file: method.file(), ..method.frame(0, false) };
        self.constants.budget.spend(info.text_bytes())?;
        let frame = builder.frame(info);
        Ok(builder.push(caller, frame))
    }

    /// The labels of an event of `thread`.
    pub fn labels(
        &mut self,
        thread: Value<'a>,
        event: Value<'a>,
        wanted: &[Label],
        builder: &mut Builder,
    ) -> Result<LabelsId> {
        let constants = self.constants;
        let first_fields = wanted.iter().map(|&(key, path)| Ok((key, constants.path(event, &path[..1])?)));
        let new = match self.labels.entry((thread.try_as_key(), first_fields.collect::<Result<_>>()?)) {
            Entry::Occupied(known) => return Ok(*known.get()),
            Entry::Vacant(new) => new,
        };
        let [java_name, os_name] = constants.fields(thread, ["javaName", "osName"])?;
        let names = [constants.text(java_name)?, constants.text(os_name)?];
        let unnamed = if java_name == Value::Absent { "" } else { "(unnamed)" };
        let mut labels =
            vec![(key::THREAD, names.into_iter().find(|name| !name.is_empty()).unwrap_or(unnamed.into()))];
        for &(key, path) in wanted {
            let value = constants.path(event, path)?;
            let text = match value {
                Value::Integer(number) => number.to_string().into(),
                _ => constants.text(value)?,
            };
            let text = match key {
                "class" => class_name(&text).into(),
                key::STATE => text.trim_start_matches("STATE_").to_owned().into(),
                _ => text,
            };
            labels.push((key, text));
        }
        Ok(*new.insert(builder.labels(labels.iter().map(|(key, value)| (*key, &**value)))))
    }
}

fn missing_method(builder: &mut Builder) -> Method {
    let message = "a frame is shown as [unknown] because the recording lacks its method";
    builder.warn(None, MissingSymbols(message.into()));
    Method::unknown()
}
