//! One sample record. Its event says which fields it has; their order is fixed.

use super::chunks::Record;
use super::events::{Event, Events, field};
use super::fields::{Fields, Words};

const READ_TIME_ENABLED: u64 = 1 << 0;
const READ_TIME_RUNNING: u64 = 1 << 1;
const READ_ID: u64 = 1 << 2;
const READ_GROUP: u64 = 1 << 3;
const READ_LOST: u64 = 1 << 4;
const BRANCH_INDEX: u64 = 1 << 17;
const BRANCH_COUNTERS: u64 = 1 << 19;
const ABI_64: u64 = 2;

/// Whose code the processor was running.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    Kernel,
    User,
    /// A hypervisor's or a guest's.
    #[default]
    Other,
}

impl Mode {
    pub fn of(record: Record) -> Mode {
        match record.misc & 7 {
            1 => Mode::Kernel,
            2 => Mode::User,
            _ => Mode::Other,
        }
    }
}

#[derive(Debug, Default)]
pub struct Sample<'a> {
    pub event: usize,
    pub mode: Mode,
    pub address: Option<u64>,
    pub pid: u32,
    pub tid: u32,
    pub cpu: Option<u16>,
    pub time: Option<u64>,
    pub period: u64,
    /// Return addresses, innermost first, with a marker wherever the mode changes.
    pub chain: Words<'a>,
    /// The user registers that the event asks for, if the thread is in a 64-bit process.
    pub registers: Option<Words<'a>>,
    /// The top of the user's stack.
    pub stack: &'a [u8],
    /// The fields of a tracepoint.
    pub raw: &'a [u8],
    counters: Words<'a>,
}

impl<'a> Sample<'a> {
    pub fn parse(record: Record<'a>, events: &Events) -> Option<Sample<'a>> {
        let number = events.of_sample(record.body)?;
        let event = &events.all()[number];
        let mut fields = Fields(record.body);
        let mut word = |field| if event.has(field) { fields.u64().map(Some) } else { Some(None) };
        word(field::IDENTIFIER)?;
        let address = word(field::IP)?;
        let ids = word(field::TID)?.unwrap_or(u64::MAX);
        let time = word(field::TIME)?;
        for unused in [field::ADDR, field::ID, field::STREAM_ID] {
            word(unused)?;
        }
        let cpu = word(field::CPU)?.and_then(|cpu| u16::try_from(cpu as u32).ok());
        let period = word(field::PERIOD)?.unwrap_or(event.fixed_period());
        let (pid, tid) = (ids as u32, (ids >> 32) as u32);
        let mut sample = Sample {
            event: number,
            mode: Mode::of(record),
            address,
            pid,
            tid,
            cpu,
            time,
            period,
            ..Sample::default()
        };
        sample.parse_lists(fields, event)?;
        Some(sample)
    }

    fn parse_lists(&mut self, mut fields: Fields<'a>, event: &Event) -> Option<()> {
        if event.has(field::READ) {
            let times = count(event.read_format, READ_TIME_ENABLED | READ_TIME_RUNNING);
            let each = 1 + count(event.read_format, READ_ID | READ_LOST);
            self.counters = if event.read_format & READ_GROUP == 0 {
                fields.words(times + each)?
            } else {
                let members = fields.u64()?;
                fields.words(times)?;
                fields.words(members.checked_mul(each)?)?
            };
        }
        if event.has(field::CALLCHAIN) {
            self.chain = fields.u64().and_then(|length| fields.words(length))?;
        }
        if event.has(field::RAW) {
            self.raw = fields.u32().and_then(|length| fields.bytes(length.into()))?;
            if event.is_off_cpu() {
                return self.parse_sleep();
            }
        }
        if event.has(field::BRANCH_STACK) {
            let branches = fields.u64()?;
            fields.words(count(event.branch_format, BRANCH_INDEX))?;
            fields.words(branches.checked_mul(3 + count(event.branch_format, BRANCH_COUNTERS))?)?;
        }
        if event.has(field::REGS_USER) {
            let abi = fields.u64()?;
            let registers =
                fields.words(if abi == 0 { 0 } else { event.user_registers.count_ones().into() })?;
            self.registers = (abi == ABI_64).then_some(registers);
        }
        if event.has(field::STACK_USER) {
            let room = fields.u64().and_then(|size| fields.bytes(size))?;
            self.stack = if room.is_empty() { room } else { Fields(room).bytes(fields.u64()?)? };
        }
        Some(())
    }

    /// From perf 6.15, a sample of `--off-cpu` holds the sleeper's ids, its time asleep and its call chain as raw data.
    fn parse_sleep(&mut self) -> Option<()> {
        let mut fields = Fields(self.raw);
        (self.pid, self.tid) = (fields.u32()?, fields.u32()?);
        self.period = fields.u64()?;
        self.chain = fields.u64().and_then(|length| fields.words(length))?;
        Some(())
    }

    /// The id and the running count of each event that was read with the sample, as under `-e '{a,b}:S'`.
    pub fn counters(&self, event: &Event) -> impl Iterator<Item = (u64, u64)> {
        let format = event.read_format;
        // A lone counter has its times between its count and its id. A group has them once, before all its counters.
        let times = if format & READ_GROUP == 0 { READ_TIME_ENABLED | READ_TIME_RUNNING } else { 0 };
        let id = 1 + count(format, times);
        let starts = (0..).step_by((id + count(format, READ_ID | READ_LOST)) as usize);
        let counter =
            move |start: usize| Some((self.counters.get(start + id as usize)?, self.counters.get(start)?));
        starts.take_while(move |_| format & READ_ID != 0).map_while(counter)
    }

    /// The register that has this number in perf's list for the architecture.
    pub fn register(&self, event: &Event, number: u32) -> Option<u64> {
        let position = count(event.user_registers, (1 << number) - 1);
        self.registers.filter(|_| event.user_registers & 1 << number != 0)?.get(position as usize)
    }
}

fn count(bits: u64, wanted: u64) -> u64 {
    (bits & wanted).count_ones().into()
}
