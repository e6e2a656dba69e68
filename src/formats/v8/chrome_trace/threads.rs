//! The threads of a trace, whose names may come after their events.

use foldhash::HashMap;

use super::scanned::{Events, Key, Scanned};
use crate::formats::shared::json::{Loose, Number};
use crate::formats::shared::py_spy::Marker;
use crate::formats::shared::threads::labels;
use crate::model::{Builder, LabelsId, Strings};
use crate::text::width::cut_end;

/// A process's name is repeated in the label of each of its threads.
const MAX_NAME: usize = 200;

/// A pid or a tid. Most are numbers, but some producers write names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Id {
    Number(i64),
    Text(u32),
}

/// A thread as events name it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Thread {
    pub pid: Id,
    tid: Id,
}

/// Identifies and labels threads.
#[derive(Debug, Default)]
pub struct Threads {
    texts: Strings,
    process_names: HashMap<Id, String>,
    thread_names: HashMap<Thread, String>,
}

impl Threads {
    fn id(&mut self, id: &Loose) -> Id {
        match id.number() {
            Some(Number::Whole(number)) => Id::Number(number),
            _ => Id::Text(self.texts.intern(&id.text())),
        }
    }

    pub fn thread(&mut self, pid: &Loose, tid: &Loose) -> Thread {
        Thread { pid: self.id(pid), tid: self.id(tid) }
    }

    #[inline]
    pub fn scanned_id(&mut self, key: &Key, events: &Events) -> Id {
        match key {
            Key::Number(number) => Id::Number(*number),
            Key::Text(part) => Id::Text(self.texts.intern(events.get(part))),
        }
    }

    #[inline]
    pub fn scanned_thread(&mut self, event: &Scanned, events: &Events) -> Thread {
        Thread { pid: self.scanned_id(&event.pid, events), tid: self.scanned_id(&event.tid, events) }
    }

    pub fn name_process(&mut self, thread: Thread, name: &str) {
        self.process_names.insert(thread.pid, cut_end(name, MAX_NAME).into_owned());
    }

    pub fn name_thread(&mut self, thread: Thread, name: &str) {
        self.thread_names.insert(thread, cut_end(name, MAX_NAME).into_owned());
    }

    /// Takes the name in one of py-spy's markers. It also writes one for each ancestor of the process.
    pub fn name_by_marker(&mut self, thread: Thread, marker: Marker) {
        match marker {
            Marker::Process { id, command } if id.parse().map(Id::Number) == Ok(thread.pid) => {
                self.name_process(thread, command);
            }
            Marker::Thread { name, .. } if !name.is_empty() => self.name_thread(thread, name),
            _ => {}
        }
    }

    pub fn labels(&self, thread: Thread, builder: &mut Builder) -> LabelsId {
        let [pid, tid] = [thread.pid, thread.tid].map(|id| match id {
            Id::Number(number) => number.to_string().into(),
            Id::Text(text) => cut_end(self.texts.get(text), MAX_NAME),
        });
        let [process, name] = [self.process_names.get(&thread.pid), self.thread_names.get(&thread)]
            .map(|name| name.map_or("", String::as_str));
        labels(builder, process, name, &pid, &tid)
    }
}
