//! Finds the allocation samples whose weight reaches back to before the recording.
//!
//! A sample weighs what its thread has allocated since its previous sample. So the first sample of a thread that is
//! older than the recording weighs all that the thread has ever allocated (JDK-8307488).
//!
//! ```text
//! jdk.ObjectAllocationSample { weight = 3.8 GB    eventThread = "main" }
//! jdk.ObjectAllocationSample { weight = 512.0 kB  eventThread = "main" }
//! ```

use foldhash::HashMap;

use crate::model::WarningKind::LeftOut;
use crate::model::{Builder, Unit};
use crate::text::units::counted;

/// A thread's id in Java and in the system. Names are shared, and the keys of a pool hold for one chunk.
pub type Thread = [Option<i64>; 2];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum State {
    /// Its first sample, at these ticks, is still to be read.
    Due(Option<i64>),
    /// Its remaining weights all lie within the recording.
    Settled,
}

/// Follows the threads through all the chunks of a recording. A thread that is `None` is a virtual one.
#[derive(Debug, Default)]
pub struct FirstWeights {
    threads: HashMap<Thread, State>,
    has_virtual_threads: bool,
    left_out_samples: usize,
    left_out_bytes: i64,
    kept_bytes: i64,
}

impl FirstWeights {
    /// Notes a thread that started during the recording.
    pub fn note_start(&mut self, thread: Option<Thread>) {
        self.threads.extend(thread.map(|thread| (thread, State::Settled)));
    }

    /// Notes a sample before any of its chunk is weighed, since events are not stored in the order of their times.
    pub fn note_sample(&mut self, thread: Option<Thread>, ticks: Option<i64>) {
        self.has_virtual_threads |= thread.is_none();
        if let Some(State::Due(first)) = thread.map(|it| self.threads.entry(it).or_insert(State::Due(ticks)))
        {
            *first = ticks.min(*first);
        }
    }

    /// Returns 0 for a sample whose weight reaches back to before the recording, and `weight` for any other.
    pub fn counted_weight(&mut self, thread: Option<Thread>, ticks: Option<i64>, weight: i64) -> i64 {
        let state = thread.and_then(|thread| self.threads.get_mut(&thread));
        if let Some(state) = state.filter(|state| **state == State::Due(ticks)) {
            *state = State::Settled;
            self.left_out_samples += 1;
            self.left_out_bytes = self.left_out_bytes.saturating_add(weight);
            return 0;
        }
        self.kept_bytes = self.kept_bytes.saturating_add(weight);
        weight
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
