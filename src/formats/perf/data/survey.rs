//! The first pass over the records, which reads all but the samples.

use std::ops::Range;

use itertools::Itertools;

use super::Undecoded;
use super::chunks::{Chunk, Part, Record, kind};
use super::events::Events;
use super::features::Features;
use super::fields::Fields;
use super::file::{DataFile, Header};
use super::sample::Mode;
use super::waits::{Step, Switch};
use crate::model::WarningKind::{CutOff, Incomplete};
use crate::model::{Budget, BuildId, Builder, Result, ensure_room};
use crate::text::escape::decode;
use crate::text::units::counted;
use crate::work::Progress;

/// Bits of a record's `misc`, whose meaning depends on its type.
const MMAP_IS_DATA: u16 = 1 << 13;
const MMAP_HAS_BUILD_ID: u16 = 1 << 14;
const FORK_IS_MADE_UP: u16 = 1 << 13;
const SWITCH_IS_OUT: u16 = 1 << 13;
const SWITCH_IS_PREEMPTION: u16 = 1 << 14;
const LOST_TO_A_FILTER: u16 = 1 << 15;

const PROT_EXEC: u32 = 4;
const KSYMBOL_UNREGISTER: u16 = 1;
const UPDATE_OF_NAME: u64 = 2;
/// About what a change takes in memory, here and once it is replayed.
const CHANGE_SIZE: usize = 400;

/// A file, or anonymous memory, that is mapped as code.
#[derive(Debug, Default)]
pub struct Mmap {
    /// `None` for the kernel's.
    pub pid: Option<u32>,
    pub addresses: Range<u64>,
    /// The offset in the file that the first address maps.
    pub offset: u64,
    pub path: String,
    pub build_id: BuildId,
    pub inode: Option<u64>,
}

/// What happened to a process, a thread or the kernel.
#[derive(Debug)]
pub enum Change {
    Mmap(Box<Mmap>),
    Comm {
        tid: u32,
        name: String,
    },
    /// A new thread. It is a new process too if `pid` is not `parent_pid`.
    Fork {
        pid: u32,
        tid: u32,
        parent_pid: u32,
        parent_tid: u32,
        shares_mappings: bool,
    },
    /// Code that the kernel made, such as a BPF program.
    KernelSymbol {
        addresses: Range<u64>,
        name: String,
    },
}

#[derive(Default)]
pub struct Survey {
    pub events: Events,
    pub features: Features,
    /// The parts that have samples.
    pub parts: Vec<Part>,
    /// In order, each with its time or, if records have none, its position.
    pub changes: Vec<(u64, Change)>,
    /// The context switches that `--switch-events` records, and the starts and exits of threads.
    pub switches: Vec<Switch>,
    pub damage: Vec<&'static str>,
    /// The kernel reports lost records as it goes, and a newer perf counts the same ones again at the end.
    lost_records: u64,
    lost_samples: u64,
    throttled: usize,
    has_trace: bool,
}

impl Survey {
    pub fn take(file: &DataFile, progress: &Progress, budget: &Budget) -> Result<Result<Survey, Undecoded>> {
        let Some(Header { events, features, mut parts, damage }) = file.header(budget)? else {
            return Ok(Err(Undecoded::Layout));
        };
        let mut survey = Survey { events, features, damage: Vec::from_iter(damage), ..Survey::default() };
        // The input expects its own file once, and each part is read twice.
        progress.expect(parts.iter().map(Part::size).sum::<u64>() * 2 - parts[0].size());
        parts.reverse();
        let mut chunk = Chunk::default();
        while let Some(part) = parts.pop() {
            let mut chunks = part.chunks()?;
            let mut has_samples = false;
            let mut has_compressed = false;
            while chunks.next(&mut chunk)? {
                progress.check()?;
                progress.advance(if part.is_compressed { 0 } else { chunk.size() });
                for (position, record) in chunk.records() {
                    match record.kind {
                        kind::SAMPLE => has_samples = true,
                        kind::COMPRESSED | kind::COMPRESSED2 => has_compressed = true,
                        _ => survey.add(position, record)?,
                    }
                }
                if let Some(reason) = survey.undecoded() {
                    return Ok(Err(reason));
                }
                budget
                    .check(survey.changes.len() * CHANGE_SIZE / Budget::TEXT / 4 + survey.switches.len())?;
            }
            if chunks.is_damaged && survey.damage.is_empty() {
                survey.damage.push("it is cut off or damaged, so the samples from there on are missing");
            }
            if has_compressed && !part.is_compressed {
                parts.push(part.decompressed());
            }
            if has_samples {
                survey.parts.push(part);
            }
        }
        ensure_room(survey.changes.len() * CHANGE_SIZE)?;
        survey.changes.sort_by_key(|&(time, _)| time);
        Ok(survey.undecoded().map_or(Ok(survey), Err))
    }

    fn undecoded(&self) -> Option<Undecoded> {
        let architecture = self.features.cpu(&self.events).is_none().then_some(Undecoded::Architecture);
        architecture.or(self.has_trace.then_some(Undecoded::Trace)).or_else(|| self.events.undecoded())
    }

    fn add(&mut self, position: u64, record: Record) -> Result<()> {
        if record.kind == kind::ATTR {
            let size = Fields(record.body).u64().unwrap_or(0) >> 32;
            let (attributes, ids) = record.body.split_at_checked(size as usize).unwrap_or_default();
            return self.events.add(attributes, Fields(ids).rest());
        }
        const UNREADABLE: &str = "some of its records are damaged, so samples may have the wrong names";
        if self.parse(position, record).is_none() && !self.damage.contains(&UNREADABLE) {
            self.damage.push(UNREADABLE);
        }
        Ok(())
    }

    /// `None` if the record is too short for its fields.
    fn parse(&mut self, position: u64, record: Record) -> Option<()> {
        let mut fields = Fields(record.body);
        let change = match record.kind {
            kind::MMAP | kind::MMAP2 => mmap(record)?.map(Box::new).map(Change::Mmap),
            kind::COMM => {
                let (_pid, tid) = (fields.u32()?, fields.u32()?);
                Some(Change::Comm { tid, name: decode(fields.text()).split_whitespace().join(" ") })
            }
            kind::FORK => {
                let [pid, parent_pid, tid, parent_tid] =
                    [fields.u32()?, fields.u32()?, fields.u32()?, fields.u32()?];
                self.add_switch(record, Some(tid), Step::Start);
                Some(Change::Fork {
                    pid,
                    tid,
                    parent_pid,
                    parent_tid,
                    shares_mappings: record.misc & FORK_IS_MADE_UP == 0,
                })
            }
            kind::KSYMBOL => {
                let (start, length, _kind, flags) =
                    (fields.u64()?, fields.u32()?, fields.u16()?, fields.u16()?);
                let addresses = start..start.checked_add(length.into())?;
                let name = decode(fields.text()).into_owned();
                (flags & KSYMBOL_UNREGISTER == 0).then_some(Change::KernelSymbol { addresses, name })
            }
            _ => return self.note(record),
        };
        let time = if self.events.are_timed() { self.events.time_of(record.body) } else { Some(position) };
        self.changes.extend(change.map(|change| (time.unwrap_or(0), change)));
        Some(())
    }

    /// Takes in a record that is about the recording itself.
    fn note(&mut self, record: Record) -> Option<()> {
        let mut fields = Fields(record.body);
        match record.kind {
            kind::LOST => self.lost_records = self.lost_records.saturating_add(fields.rest().get(1)?),
            kind::LOST_SAMPLES if record.misc & LOST_TO_A_FILTER == 0 => {
                self.lost_samples = self.lost_samples.saturating_add(fields.u64()?);
            }
            kind::SWITCH | kind::SWITCH_CPU_WIDE => {
                let is_preempted = record.misc & SWITCH_IS_PREEMPTION != 0;
                let step =
                    if record.misc & SWITCH_IS_OUT == 0 { Step::In } else { Step::Out { is_preempted } };
                self.add_switch(record, self.events.thread_of(record.body), step);
            }
            kind::EXIT => self.add_switch(record, fields.rest().get(1).map(|ids| ids as u32), Step::Exit),
            kind::THROTTLE => self.throttled += 1,
            kind::AUXTRACE_INFO => self.has_trace = true,
            kind::BUILD_ID => self.features.add_build_id(record)?,
            kind::FEATURE => _ = self.features.add(fields.u64()?, fields.0, &mut self.events),
            kind::EVENT_UPDATE if fields.u64()? == UPDATE_OF_NAME => {
                let event = self.events.with_id(fields.u64()?)?;
                self.events.set_name(event, fields.text());
            }
            _ => {}
        }
        Some(())
    }

    fn add_switch(&mut self, record: Record, tid: Option<u32>, step: Step) {
        let time = self.events.time_of(record.body).and_then(|time| time.try_into().ok());
        self.switches.extend(time.zip(tid).map(|(time, tid)| Switch { time, tid, step }));
    }

    pub fn report(&self, builder: &mut Builder) {
        self.features.report(builder);
        for &damage in &self.damage {
            builder.warn(None, CutOff(damage.into()));
        }
        if let lost @ 1.. = self.lost_records.max(self.lost_samples) {
            let lost = counted(lost.min(i64::MAX as u64) as usize, "record");
            let message =
                format!("perf lost {lost}, so costs are too low; record with a lower -F or a larger -m");
            builder.warn(None, Incomplete(message.into()));
        }
        if self.throttled > 0 {
            let times = counted(self.throttled, "time");
            builder
                .fact("Throttled", &format!("{times}: the kernel paused the sampling, so costs are too low"));
        }
    }
}

/// The inner `None` is for a mapping of data, or of a guest.
fn mmap(record: Record) -> Option<Option<Mmap>> {
    let mut fields = Fields(record.body);
    let (pid, _tid) = (fields.u32()?, fields.u32()?);
    let (start, length, offset) = (fields.u64()?, fields.u64()?, fields.u64()?);
    let pid = (Mode::of(record) != Mode::Kernel).then_some(pid);
    let mut mmap = Mmap { pid, addresses: start..start.saturating_add(length), offset, ..Mmap::default() };
    let mut is_code = record.misc & MMAP_IS_DATA == 0;
    if record.kind == kind::MMAP2 {
        let identity = fields.bytes(24)?;
        match record.misc & MMAP_HAS_BUILD_ID {
            0 => mmap.inode = Fields(identity).rest().get(1),
            _ => mmap.build_id = identity[4..].get(..identity[0].into())?.into(),
        }
        let (protection, _flags) = (fields.u32()?, fields.u32()?);
        is_code = protection & PROT_EXEC != 0 || pid.is_none();
    }
    mmap.path = decode(fields.text()).into_owned();
    Some((is_code && Mode::of(record) != Mode::Other).then_some(mmap))
}
