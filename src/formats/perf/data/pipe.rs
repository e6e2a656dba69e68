//! Cuts what `perf record -o -` writes into small recordings. Each has all that has been said so far of the events,
//! the processes and their mappings, and only the new samples.

use foldhash::HashSet;

use super::chunks::{Record, kind};
use super::events::{Events, field};
use super::fields::Fields;
use super::file::{MAGIC, PIPE_HEADER};
use crate::formats::{Cutter, Growth};

/// Past this many bytes, the records of processes that have ended are forgotten.
const MAX_REMEMBERED: usize = 32 << 20;

#[derive(Default)]
pub struct PipeCutter {
    /// The header, once it has come, and the records that later samples depend on.
    remembered: Vec<u8>,
    ended: HashSet<u32>,
}

impl PipeCutter {
    /// How a stream that begins with `start` can be read while it grows. `None` if it is no perf.data.
    pub fn growth(start: &[u8]) -> Option<Growth> {
        let mut fields = Fields(start.strip_prefix(MAGIC)?);
        if fields.u64().is_some_and(|size| size != PIPE_HEADER) {
            return Some(Growth::Whole);
        }
        let mut events = Events::default();
        let mut has_sample = false;
        while let Some(record) = Record::take(&mut fields.0) {
            match record.kind {
                kind::ATTR => _ = events.add(record.body, Default::default()),
                kind::SAMPLE => has_sample = true,
                // These mean something only together with the records before them.
                kind::COMPRESSED | kind::COMPRESSED2 | kind::TRACING_DATA | kind::AUXTRACE_INFO => {
                    return Some(Growth::Whole);
                }
                _ => {}
            }
        }
        // Counters and waits are differences between samples, which a cut would lose.
        let is_linked = events.all().iter().any(|event| event.has(field::READ) || event.tells_of_switches());
        Some(if is_linked || events.undecoded().is_some() {
            Growth::Whole
        } else if has_sample {
            Growth::Pieces(Cutter::PerfPipe(PipeCutter::default()))
        } else {
            Growth::Unknown
        })
    }

    /// See [`Cutter::take`].
    pub fn take(&mut self, pending: &mut Vec<u8>, is_last: bool) -> Vec<u8> {
        if self.remembered.is_empty() {
            self.remembered.extend(pending.drain(..pending.len().min(PIPE_HEADER as usize)));
        }
        let mut piece = self.remembered.clone();
        let mut has_sample = false;
        let mut length = 0;
        for (record, bytes) in records(pending) {
            length += bytes.len();
            match record.kind {
                kind::SAMPLE => has_sample = true,
                kind::EXIT => self.ended.extend(process(record).filter(|&pid| Some(pid) == thread(record))),
                kind::FORK => {
                    if let Some(pid) = process(record) {
                        self.ended.remove(&pid);
                    }
                    self.remembered.extend(bytes);
                }
                kind::LOST
                | kind::LOST_SAMPLES
                | kind::THROTTLE
                | kind::UNTHROTTLE
                | kind::FINISHED_ROUND => {}
                _ => self.remembered.extend(bytes),
            }
        }
        // At the end, half a record goes along, for the reader to warn of.
        let has_rest = is_last && length < pending.len();
        piece.extend(pending.drain(..if is_last { pending.len() } else { length }));
        if self.remembered.len() > MAX_REMEMBERED && !self.ended.is_empty() {
            let ended = std::mem::take(&mut self.ended);
            let (header, rest) = self.remembered.split_at(PIPE_HEADER as usize);
            let kept =
                records(rest).filter(|&(record, _)| process(record).is_none_or(|pid| !ended.contains(&pid)));
            self.remembered = header.iter().chain(kept.flat_map(|(_, bytes)| bytes)).copied().collect();
        }
        if has_sample || has_rest { piece } else { Vec::new() }
    }
}

/// The whole records at the start of `bytes`, each with its own bytes.
fn records(mut bytes: &[u8]) -> impl Iterator<Item = (Record<'_>, &[u8])> {
    std::iter::from_fn(move || {
        let start = bytes;
        let record = Record::take(&mut bytes)?;
        Some((record, &start[..start.len() - bytes.len()]))
    })
}

fn process(record: Record) -> Option<u32> {
    let is_of_process = [kind::MMAP, kind::MMAP2, kind::COMM, kind::FORK, kind::EXIT].contains(&record.kind);
    Fields(record.body).u32().filter(|_| is_of_process)
}

/// The thread id in the record of a fork or an exit.
fn thread(record: Record) -> Option<u32> {
    Fields(record.body).rest().get(1).map(|ids| ids as u32)
}
