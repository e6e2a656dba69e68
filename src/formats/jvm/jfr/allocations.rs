//! Finds the allocation samples whose weight reaches back to before the recording.
//!
//! A sample weighs what its thread has allocated since its previous sample. So the first sample of a thread that is
//! older than the recording weighs all that the thread has ever allocated (JDK-8307488).
//!
//! ```text
//! jdk.ObjectAllocationSample { weight = 3.8 GB    eventThread = "main" }
//! jdk.ObjectAllocationSample { weight = 512.0 kB  eventThread = "main" }
//! ```

use std::collections::hash_map::Entry;

use foldhash::HashMap;

use super::constants::{Constants, Value};
use crate::model::WarningKind::LeftOut;
use crate::model::{Builder, Result, Unit};
use crate::text::units::counted;

/// A thread's id in Java and in the system. Names are shared, and the keys of a pool hold for one chunk.
type Thread = [Option<i64>; 2];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum State {
    /// Its first sample, at these ticks, is still to be read.
    Due(Option<i64>),
    /// Its remaining weights all lie within the recording.
    Settled,
}

/// Follows the threads through all the chunks of a recording.
#[derive(Debug, Default)]
pub struct FirstWeights {
    threads: HashMap<Thread, State>,
    /// The threads by their keys in the current chunk. `None` is a virtual thread.
    ids: HashMap<u64, Option<Thread>>,
    has_virtual_threads: bool,
    left_out_samples: usize,
    left_out_bytes: i64,
    kept_bytes: i64,
}

impl FirstWeights {
    pub fn start_chunk(&mut self) {
        self.ids.clear();
    }

    /// Notes a `jdk.ThreadStart`. The JVM also writes one for the main thread, which is older and has no parent.
    pub fn note_start<'a>(&mut self, event: Value<'a>, constants: &Constants<'a>) -> Result<()> {
        let [thread, parent] = constants.fields(event, ["thread", "parentThread"])?;
        if constants.resolve(parent)? != Value::Absent
            && let Some(thread) = self.identify(thread, constants)?
        {
            self.threads.insert(thread, State::Settled);
        }
        Ok(())
    }

    /// Notes a sample before any of its chunk is weighed, since events are not stored in the order of their times.
    pub fn note_sample<'a>(&mut self, event: Value<'a>, constants: &Constants<'a>) -> Result<()> {
        let [thread, time] = constants.fields(event, ["eventThread", "startTime"])?;
        let time = time.try_as_integer();
        let Some(thread) = self.identify(thread, constants)? else {
            self.has_virtual_threads = true;
            return Ok(());
        };
        if let State::Due(first) = self.threads.entry(thread).or_insert(State::Due(time)) {
            *first = time.min(*first);
        }
        Ok(())
    }

    /// Returns 0 for a sample whose weight reaches back to before the recording, and `weight` for any other.
    pub fn counted_weight<'a>(
        &mut self,
        event: Value<'a>,
        weight: i64,
        constants: &Constants<'a>,
    ) -> Result<i64> {
        let [thread, time] = constants.fields(event, ["eventThread", "startTime"])?;
        let state = self.identify(thread, constants)?.and_then(|thread| self.threads.get_mut(&thread));
        if let Some(state) = state.filter(|state| **state == State::Due(time.try_as_integer())) {
            *state = State::Settled;
            self.left_out_samples += 1;
            self.left_out_bytes = self.left_out_bytes.saturating_add(weight);
            return Ok(0);
        }
        self.kept_bytes = self.kept_bytes.saturating_add(weight);
        Ok(weight)
    }

    /// `None` for a virtual thread. Its weights are those of its carrier, which the event does not name.
    fn identify<'a>(&mut self, thread: Value<'a>, constants: &Constants<'a>) -> Result<Option<Thread>> {
        Ok(match self.ids.entry(thread.try_as_key().map_or(0, |(_, key)| key)) {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(new) => {
                let [java, system, is_virtual] =
                    constants.fields(thread, ["javaThreadId", "osThreadId", "virtual"])?;
                *new.insert((!is_virtual.is_true()).then_some([java, system].map(Value::try_as_integer)))
            }
        })
    }

    /// Says what was left out: in the header, and also in a warning if that is most of what the file states.
    pub fn report(&self, builder: &mut Builder) {
        if self.left_out_samples > 0 {
            let text = format!(
                "{} in the first allocation sample of {}, which includes what a thread allocated before the \
                 recording",
                Unit::Bytes.short(self.left_out_bytes),
                counted(self.left_out_samples, "thread"),
            );
            builder.fact("Left out", &text);
            if self.left_out_bytes > self.kept_bytes {
                builder.warn(None, LeftOut(format!("`allocated bytes` leaves out {text}").into()));
            }
        }
        if self.has_virtual_threads {
            let text =
                "their `allocated bytes` may include what their carriers allocated before the recording";
            builder.fact("Virtual threads", text);
        }
    }
}
