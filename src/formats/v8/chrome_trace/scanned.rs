//! What can be made of an event without knowing any other, which any thread can do.

use std::ops::Range;

use super::events::Event;
use super::sampled::ProfileEvent;
use crate::formats::shared::json::arguments::Arguments;
use crate::formats::shared::json::{Batch, Loose, MICROSECOND, Number, overflow};
use crate::formats::shared::py_spy::Marker;
use crate::formats::shared::spellings::{Lookups, Spellings};
use crate::model::{Error, FileRole, FrameId, FrameInfo, Result, write_arguments};

/// About how many bytes the trace keeps of an event.
const FOR_A_SPAN: usize = 32;
const FOR_AN_OPERATION: usize = 400;
const FOR_A_PROFILE: usize = 600;

/// A part of [`Events::text`].
pub type Part = Range<usize>;

/// A pid, a tid or an id.
#[derive(Debug)]
pub enum Key {
    Number(i64),
    Text(Part),
}

#[derive(Debug)]
pub struct Scanned {
    pub pid: Key,
    pub tid: Key,
    pub meaning: Meaning,
}

#[derive(Debug)]
pub enum Meaning {
    ProcessName(Part),
    ThreadName(Part),
    /// A span of py-spy's that stands for a process or a thread.
    Marker(Part),
    /// A span in which clang counts the same time again.
    ClangTotal,
    Timed(Timed),
    /// With its id.
    Profile(Box<(Key, ProfileEvent)>),
    /// A counter, a flow or the like.
    Costless,
    Nothing,
    Skipped(&'static str),
    Refused(Error),
}

/// An event that starts or ends a span, or is an instant.
#[derive(Debug)]
pub struct Timed {
    pub time: i64,
    /// What tells which start an end belongs to.
    pub name: Part,
    pub arguments: Part,
    pub phase: Phase,
}

/// A `frame` is one of [`Events::frames`].
#[derive(Debug)]
pub enum Phase {
    Begin { frame: u32 },
    End,
    Complete { frame: u32, end: i64 },
    WithoutDuration,
    AsyncBegin { frame: u32, operation: Box<Operation> },
    AsyncEnd { operation: Box<Operation> },
    Instant { frame: u32 },
}

/// What the events of one asynchronous operation share.
#[derive(Debug)]
pub struct Operation {
    pub id: Key,
    /// The id holds for all processes.
    pub is_global: bool,
    pub category: Part,
    pub scope: Part,
    /// Only the older phases, `S` and `F`, are told apart by name.
    pub is_named: bool,
}

/// The events of one piece of a trace.
#[derive(Debug, Default)]
pub struct Events {
    pub list: Vec<Scanned>,
    pub text: String,
    pub frames: Spellings,
    pub lookups: Lookups<FrameId>,
    /// About how much memory the trace keeps of them.
    kept: usize,
}

impl Batch for Events {
    fn finish(&mut self) {
        self.lookups.find(&self.frames);
    }

    fn bytes(&self) -> usize {
        self.kept
    }
}

impl Events {
    pub fn push(&mut self, event: &Event) {
        let pid = self.key(&event.pid);
        let tid = self.key(&event.tid);
        let meaning = self.meaning(event).unwrap_or_else(Meaning::Refused);
        self.list.push(Scanned { pid, tid, meaning });
    }

    pub fn clear(&mut self) {
        self.list.clear();
        self.text.clear();
        self.frames.clear();
        self.kept = 0;
    }

    pub fn get(&self, part: &Part) -> &str {
        &self.text[part.clone()]
    }

    fn meaning(&mut self, event: &Event) -> Result<Meaning> {
        let name = || event.known_args().unwrap_or_default().name.text().into_owned();
        Ok(match (&*event.ph, &*event.name) {
            ("M", "process_name") => Meaning::ProcessName(self.part(&name())),
            ("M", "thread_name") => Meaning::ThreadName(self.part(&name())),
            ("X" | "B" | "E", _) => self.span(event)?,
            (_, "Profile" | "ProfileChunk" | "CpuProfile") => {
                self.kept += FOR_A_PROFILE + 2 * event.args.len();
                Meaning::Profile(Box::new((self.key(&event.id), ProfileEvent::of(event)?)))
            }
            ("b" | "e" | "S" | "F" | "i" | "I" | "n" | "R", _) => self.span(event)?,
            ("P", _) => Meaning::Skipped("a sample event (phase `P`) that is not one of V8's profiles"),
            // Some producers end their list with `{}`, to have something after the last comma.
            ("M", _) | ("", "") => Meaning::Nothing,
            ("", _) => Meaning::Skipped("an event has no phase, `ph`"),
            _ => Meaning::Costless,
        })
    }

    fn span(&mut self, event: &Event) -> Result<Meaning> {
        let arguments = &event.arguments;
        if event.name.starts_with("Total ") && argument(arguments, "avg ms").is_some() {
            return Ok(Meaning::ClangTotal);
        } else if is_py_spy_marker(event, arguments) {
            return Ok(Meaning::Marker(self.part(&event.name)));
        }
        let Some(time) = event.ts.number() else { return Ok(Meaning::Skipped("an event has no time, `ts`")) };
        let time = time.times(MICROSECOND)?;
        let name = self.part(if &*event.ph == "X" { "" } else { &event.name });
        let location = location(arguments).filter(|_| !matches!(&*event.ph, "E" | "e" | "F"));
        let mut frame = || self.frames.push(frame(event, location, arguments));
        let phase = match &*event.ph {
            "B" => Phase::Begin { frame: frame() },
            "E" => Phase::End,
            "X" => match event
                .dur
                .number()
                .or(event.tdur.number())
                .map(|it| it.times(MICROSECOND))
                .transpose()?
            {
                Some(length @ 0..) => {
                    Phase::Complete { frame: frame(), end: time.checked_add(length).ok_or_else(overflow)? }
                }
                _ => Phase::WithoutDuration,
            },
            "b" | "S" => Phase::AsyncBegin { frame: frame(), operation: self.operation(event) },
            "e" | "F" => Phase::AsyncEnd { operation: self.operation(event) },
            _ => Phase::Instant { frame: frame() },
        };
        let start = self.text.len();
        let others =
            arguments.iter().filter(|(name, _)| location.is_none() || name != "filename" && name != "line");
        write_arguments(&mut self.text, others.map(|(name, value)| (name, value)));
        self.kept += if let Phase::AsyncBegin { .. } = phase { FOR_AN_OPERATION } else { FOR_A_SPAN };
        Ok(Meaning::Timed(Timed { time, name, arguments: start..self.text.len(), phase }))
    }

    fn operation(&mut self, event: &Event) -> Box<Operation> {
        let (is_global, id) = match &event.id2 {
            Loose::Object(id) if !id.global.text().is_empty() => (true, &id.global),
            Loose::Object(id) => (false, &id.local),
            _ => (false, &event.id),
        };
        let [category, scope] = [&event.cat, &event.scope].map(|text| self.part(&text.text()));
        let is_named = matches!(&*event.ph, "S" | "F");
        Box::new(Operation { id: self.key(id), is_global, category, scope, is_named })
    }

    #[inline]
    fn key(&mut self, id: &Loose) -> Key {
        match id.number() {
            Some(Number::Whole(number)) => Key::Number(number),
            _ => Key::Text(self.part(&id.text())),
        }
    }

    fn part(&mut self, text: &str) -> Part {
        self.text += text;
        self.text.len() - text.len()..self.text.len()
    }
}

fn argument<'a>(arguments: &'a Arguments, name: &str) -> Option<&'a str> {
    arguments.iter().find(|(other, _)| other == name).map(|(_, value)| &**value)
}

fn is_py_spy_marker(event: &Event, arguments: &Arguments) -> bool {
    Marker::of(&event.name).is_some()
        && event.cat.text() == "py-spy"
        && argument(arguments, "filename").is_none()
}

/// Only with a line is py-spy's file a source location, and not a file that the span worked on.
fn location<'a>(arguments: &'a Arguments) -> Option<(&'a str, u32)> {
    let line = argument(arguments, "line")?.parse().ok().filter(|&line| line > 0)?;
    Some((argument(arguments, "filename")?, line))
}

fn frame<'a>(event: &'a Event, location: Option<(&'a str, u32)>, arguments: &'a Arguments) -> FrameInfo<'a> {
    let info = FrameInfo::named(&event.name);
    // clang's `Source` is the time in one header.
    let header = (&*event.name == "Source").then(|| argument(arguments, "detail")).flatten();
    match (location, header) {
        (Some((file, line)), _) => FrameInfo { file, line, ..info },
        (_, Some(file)) => FrameInfo { file, file_role: FileRole::OfLine, ..info },
        _ => info,
    }
}
