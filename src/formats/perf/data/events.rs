//! The events of a recording. Each has a `perf_event_attr`, which also says what fields its records have.

use foldhash::HashMap;

use super::fields::{Fields, Words};
use super::{Undecoded, damaged};
use crate::formats::perf::OFF_CPU_EVENT;
use crate::model::{Limit, Result};
use crate::text::escape::decode;

/// The bits of `sample_type`, as far as they are needed to find the stack.
pub mod field {
    pub const IP: u64 = 1 << 0;
    pub const TID: u64 = 1 << 1;
    pub const TIME: u64 = 1 << 2;
    pub const ADDR: u64 = 1 << 3;
    pub const READ: u64 = 1 << 4;
    pub const CALLCHAIN: u64 = 1 << 5;
    pub const ID: u64 = 1 << 6;
    pub const CPU: u64 = 1 << 7;
    pub const PERIOD: u64 = 1 << 8;
    pub const STREAM_ID: u64 = 1 << 9;
    pub const RAW: u64 = 1 << 10;
    pub const BRANCH_STACK: u64 = 1 << 11;
    pub const REGS_USER: u64 = 1 << 12;
    pub const STACK_USER: u64 = 1 << 13;
    pub const IDENTIFIER: u64 = 1 << 16;
}

const INHERIT: u64 = 1 << 1;
const EXCLUDE_USER: u64 = 1 << 4;
const EXCLUDE_KERNEL: u64 = 1 << 5;
const FREQUENCY: u64 = 1 << 10;
const PRECISION_SHIFT: u32 = 15;
const SAMPLE_ID_ALL: u64 = 1 << 18;
const CONTEXT_SWITCH: u64 = 1 << 26;
const DEFER_CALLCHAIN: u64 = 1 << 38;
const BRANCH_CALL_STACK: u64 = 1 << 11;
/// The kernel's default for `perf_event_max_stack`.
const DEFAULT_MAX_CHAIN: usize = 127;
/// The size of the first version of `perf_event_attr`.
const MIN_ATTRIBUTES: usize = 64;

const HARDWARE_KIND: u32 = 0;
const SOFTWARE_KIND: u32 = 1;
const TRACEPOINT_KIND: u32 = 2;
const CONTEXT_SWITCHES: u64 = 3;
const HARDWARE: &str = "cycles instructions cache-references cache-misses branches branch-misses bus-cycles \
    stalled-cycles-frontend stalled-cycles-backend ref-cycles";
const SOFTWARE: &str = "cpu-clock task-clock page-faults context-switches cpu-migrations minor-faults major-faults \
    alignment-faults emulation-faults dummy";

#[derive(Debug, Default)]
pub struct Event {
    name: Option<String>,
    kind: u32,
    config: u64,
    flags: u64,
    period_or_frequency: u64,
    pub fields: u64,
    pub read_format: u64,
    pub branch_format: u64,
    /// A bit for each register that a sample has.
    pub user_registers: u64,
    /// The kernel stops a call chain at this many frames.
    pub max_chain: usize,
}

impl Event {
    #[inline]
    pub fn has(&self, field: u64) -> bool {
        self.fields & field != 0
    }

    /// How many of these fields its samples have.
    #[inline]
    pub fn count(&self, fields: u64) -> usize {
        (self.fields & fields).count_ones() as usize
    }

    /// The period of a sample that does not give its own.
    pub fn fixed_period(&self) -> u64 {
        if self.flags & FREQUENCY == 0 { self.period_or_frequency } else { 1 }
    }

    /// Whether each thread has a counter of its own under one id.
    pub fn is_inherited(&self) -> bool {
        self.flags & INHERIT != 0
    }

    /// Whether the kernel writes a record for each context switch, as under `--switch-events`.
    pub fn tells_of_switches(&self) -> bool {
        self.flags & CONTEXT_SWITCH != 0
    }

    /// The tracepoint that says which thread leaves a CPU, and which gets it.
    pub fn is_sched_switch(&self) -> bool {
        self.is_called("sched:sched_switch")
    }

    /// Whether it is sampled when a thread leaves its CPU.
    pub fn is_at_switch(&self) -> bool {
        self.is_sched_switch() || (self.kind, self.config) == (SOFTWARE_KIND, CONTEXT_SWITCHES)
    }

    /// The event of `--off-cpu`, whose period is the time that a thread slept.
    pub fn is_off_cpu(&self) -> bool {
        self.is_called(OFF_CPU_EVENT)
    }

    fn is_called(&self, start: &str) -> bool {
        self.name.as_ref().is_some_and(|name| name.starts_with(start))
    }

    /// The name as perf spells it. A recording that was killed has no names, so they are then made from the numbers.
    pub fn name(&self) -> String {
        if let Some(name) = &self.name {
            return name.clone();
        }
        let listed =
            |names: &'static str| names.split(' ').nth(self.config as u32 as usize).map(String::from);
        let known = match self.kind {
            HARDWARE_KIND => listed(HARDWARE),
            SOFTWARE_KIND => listed(SOFTWARE),
            TRACEPOINT_KIND => return format!("tracepoint {}", self.config),
            _ => None,
        };
        let name = known.unwrap_or_else(|| format!("type {} config {:#x}", self.kind, self.config));
        let mode = match self.flags & (EXCLUDE_USER | EXCLUDE_KERNEL) {
            EXCLUDE_KERNEL => "u",
            EXCLUDE_USER => "k",
            _ => "",
        };
        let modifiers = mode.to_owned() + &"p".repeat((self.flags >> PRECISION_SHIFT & 3) as usize);
        if modifiers.is_empty() { name } else { format!("{name}:{modifiers}") }
    }
}

#[derive(Debug, Default)]
pub struct Events {
    list: Vec<Event>,
    /// An event is opened once for each CPU or thread, and each of these has an id.
    by_id: HashMap<u64, usize>,
}

impl Events {
    /// Adds the event that a `perf_event_attr` describes. Later versions of that only add fields.
    pub fn add(&mut self, attributes: &[u8], ids: Words) -> Result<()> {
        if attributes.len() < MIN_ATTRIBUTES {
            return Err(damaged("the description of one of its events is damaged"));
        }
        Limit::METRICS.check(self.list.len() + 1)?;
        let word = |index| Fields(attributes).rest().get(index).unwrap_or(0);
        self.by_id.extend(ids.iter().map(|id| (id, self.list.len())));
        self.list.push(Event {
            name: None,
            kind: word(0) as u32,
            config: word(1),
            period_or_frequency: word(2),
            fields: word(3),
            read_format: word(4),
            flags: word(5),
            branch_format: word(9),
            user_registers: word(10),
            max_chain: Some(usize::from((word(13) >> 32) as u16))
                .filter(|&max| max > 0)
                .unwrap_or(DEFAULT_MAX_CHAIN),
        });
        Ok(())
    }

    pub fn all(&self) -> &[Event] {
        &self.list
    }

    pub fn set_name(&mut self, event: usize, name: &[u8]) {
        if let Some(event) = self.list.get_mut(event).filter(|_| !name.is_empty()) {
            event.name = Some(decode(name).into_owned());
        }
    }

    /// The records that perf makes up itself have id 0, and the layout of the first event.
    pub fn with_id(&self, id: u64) -> Option<usize> {
        if id == 0 { Some(0) } else { self.by_id.get(&id).copied() }
    }

    /// The event of a sample. perf sees to it that the id is at the same place for all events.
    #[inline]
    pub fn of_sample(&self, body: &[u8]) -> Option<usize> {
        let first = self.list.first()?;
        if self.list.len() == 1 || !first.has(field::IDENTIFIER | field::ID) {
            return Some(0);
        }
        let before_id = field::IP | field::TID | field::TIME | field::ADDR;
        let position = if first.has(field::IDENTIFIER) { 0 } else { first.count(before_id) };
        self.with_id(Fields(body).rest().get(position)?)
    }

    /// The time at the end of a record that is no sample.
    pub fn time_of(&self, body: &[u8]) -> Option<u64> {
        self.trailing(body, field::TIME)
    }

    /// The thread id at the end of a record that is no sample.
    pub fn thread_of(&self, body: &[u8]) -> Option<u32> {
        self.trailing(body, field::TID).map(|ids| (ids >> 32) as u32)
    }

    /// One of the fields that `sample_id_all` appends to every record. They are found by counting from the end.
    fn trailing(&self, body: &[u8], wanted: u64) -> Option<u64> {
        let from_end = |position| Fields(body).rest().iter().nth_back(position);
        let first = self.list.first()?;
        let id = from_end(0).filter(|_| first.has(field::IDENTIFIER));
        let event = id.and_then(|id| self.with_id(id)).map_or(first, |event| &self.list[event]);
        let later = field::TIME | field::ID | field::STREAM_ID | field::CPU | field::IDENTIFIER;
        from_end(event.count(later & !wanted))
            .filter(|_| event.has(wanted) && event.flags & SAMPLE_ID_ALL != 0)
    }

    /// Whether all records have a time. If not, their order in the file is all there is.
    pub fn are_timed(&self) -> bool {
        self.list.iter().all(|event| event.has(field::TIME) && event.flags & SAMPLE_ID_ALL != 0)
    }

    pub fn undecoded(&self) -> Option<Undecoded> {
        self.list.iter().find_map(|event| {
            if event.has(field::BRANCH_STACK) && event.branch_format & BRANCH_CALL_STACK != 0 {
                Some(Undecoded::BranchStacks)
            } else {
                (event.flags & DEFER_CALLCHAIN != 0).then_some(Undecoded::DeferredChains)
            }
        })
    }
}
