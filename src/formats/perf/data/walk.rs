//! From one sample to the locations of its stack.

use std::ops::Range;

use foldhash::HashMap;
use gimli::{AArch64, Register, X86_64};

use super::events::{Event, field};
use super::modules::{Code, Location, ModuleId, Modules};
use super::sample::{Mode, Sample};
use super::space::Mapping;
use super::tasks::{ProcessId, Tasks};
use crate::binaries::unwind::{Cpu, Registers, Rule, StackCopy, Step, follow_frame_pointer};

/// Entries of a call chain from this value up are markers, which say whether kernel or user addresses follow.
const MARKERS: u64 = -4095i64 as u64;
const KERNEL_MARKER: u64 = -128i64 as u64;
const USER_MARKER: u64 = -512i64 as u64;
/// A copy of a stack has at most 64 KiB, and a frame takes at least a return address.
const MAX_UNWOUND: usize = 8192;

/// perf's number for each register of x86-64, with DWARF's. Those of AArch64 are the same in both.
const X86_REGISTERS: [(u32, Register); 17] = {
    use X86_64 as X;
    [
        (0, X::RAX),
        (1, X::RBX),
        (2, X::RCX),
        (3, X::RDX),
        (4, X::RSI),
        (5, X::RDI),
        (6, X::RBP),
        (7, X::RSP),
        (8, X::RA),
        (16, X::R8),
        (17, X::R9),
        (18, X::R10),
        (19, X::R11),
        (20, X::R12),
        (21, X::R13),
        (22, X::R14),
        (23, X::R15),
    ]
};

/// How a frame is left.
enum Exit<'a> {
    Rule(Rule<'a>),
    /// The code has no call frame information, as is usual for a JIT's.
    FramePointer,
    /// The code's file is missing. Following the frame pointer could skip callers without any sign of it.
    Unknown,
}

/// Walks samples on one thread.
pub struct Walker<'a> {
    tasks: &'a Tasks,
    modules: &'a Modules<'a>,
    cpu: Cpu,
    exits: HashMap<Location, Exit<'a>>,
    /// The current sample's process, and when it was taken.
    process: Option<ProcessId>,
    time: u64,
    /// The mapping of the frame before, which mostly holds the next too.
    recent: Option<(Range<u64>, Mapping)>,
    /// Innermost first.
    locations: Vec<Location>,
}

impl<'a> Walker<'a> {
    pub fn new(tasks: &'a Tasks, modules: &'a Modules<'a>, cpu: Cpu) -> Self {
        Walker {
            tasks,
            modules,
            cpu,
            exits: HashMap::default(),
            process: None,
            time: 0,
            recent: None,
            locations: Vec::new(),
        }
    }

    /// The stack of a sample, innermost first, and whether it is known to lack its outer callers. A caller's location is
    /// one before its return address, and so inside the call.
    pub fn walk(&mut self, sample: &Sample, event: &Event, time: u64) -> (&[Location], bool) {
        self.locations.clear();
        self.process = self.tasks.process(sample.pid, time);
        self.time = time;
        self.recent = None;
        let (is_full, user_start) = self.follow_chain(sample, event);
        let first_user_frame = user_start.unwrap_or(self.locations.len());
        let is_lost = user_start.is_none() && event.has(field::STACK_USER) && !self.unwind(sample, event);
        self.add_caller_of_leaf(first_user_frame, sample, event);
        // A precise event knows the instruction better than the registers at the interrupt do.
        if let Some(address) = sample.address {
            let leaf = self.locate(sample.mode, address);
            let has_leaf =
                sample.mode == Mode::User || user_start != Some(0) && sample.chain.get(1).is_some();
            match self.locations.first_mut().filter(|_| has_leaf) {
                Some(first) => *first = leaf,
                None => self.locations.insert(0, leaf),
            }
        }
        (&self.locations, is_full || is_lost)
    }

    /// Adds the call chain that the kernel made. Returns whether it was cut at the limit, and where its user part starts.
    fn follow_chain(&mut self, sample: &Sample, event: &Event) -> (bool, Option<usize>) {
        let mut mode = sample.mode;
        let mut is_caller = false;
        let mut user_start = None;
        for entry in sample.chain.iter() {
            if entry >= MARKERS {
                mode = match entry {
                    KERNEL_MARKER => Mode::Kernel,
                    USER_MARKER => Mode::User,
                    _ => Mode::Other,
                };
                is_caller = false;
                self.recent = None;
                continue;
            } else if mode == Mode::User && !is_caller {
                user_start = Some(self.locations.len());
            }
            // The outermost frame of some threads has 0 for its return address.
            if entry != 0 || !is_caller {
                let location = self.locate(mode, entry - u64::from(is_caller));
                self.locations.push(location);
            }
            is_caller = true;
        }
        self.recent = None;
        (self.locations.len() >= event.max_chain, user_start)
    }

    /// A leaf function on AArch64 has no frame record, so the chain skips its caller. perf records the link register for this.
    fn add_caller_of_leaf(&mut self, leaf: usize, sample: &Sample, event: &Event) {
        let link = sample.register(event, AArch64::X30.0.into()).filter(|_| self.cpu == Cpu::Aarch64);
        let Some(link) = link.and_then(|link| self.cpu.unsigned(link).checked_sub(1)) else { return };
        let caller = self.locate(Mode::User, link);
        let Some(&location) = self.locations.get(leaf) else { return };
        let is_caller = match self.exit(location) {
            Exit::Rule(rule) => rule.returns_by_register(),
            // Once a function has made a call, the link register leads back into that function.
            Exit::FramePointer | Exit::Unknown => caller.module != location.module,
        };
        if is_caller && self.locations.get(leaf + 1) != Some(&caller) && caller != Location::UNMAPPED {
            self.locations.insert(leaf + 1, caller);
        }
    }

    /// Adds the frames in the copy of the user's stack. Returns whether it reached the outermost.
    fn unwind(&mut self, sample: &Sample, event: &Event) -> bool {
        let registers = &mut self.registers(sample, event);
        let [address, start] =
            [self.cpu.program_counter(), self.cpu.stack_pointer()].map(|it| registers.get(it));
        // A thread of the kernel has no user stack, and that of a 32-bit process is not unwound.
        let Some((mut address, start)) = address.zip(start) else { return sample.mode != Mode::User };
        let stack = StackCopy { start, bytes: sample.stack };
        for depth in 0..MAX_UNWOUND {
            let location = self.locate(Mode::User, address);
            if location == Location::UNMAPPED && depth > 0 {
                break;
            }
            self.locations.push(location);
            let (step, is_call) = match self.exit(location) {
                Exit::Rule(rule) => (rule.step(registers, stack), !rule.is_signal_frame),
                Exit::FramePointer => (follow_frame_pointer(registers, stack), true),
                Exit::Unknown => break,
            };
            // A signal handler returns to the first byte of the function that ends the signal, and not after a call.
            if !is_call
                && depth > 0
                && let Some(last) = self.locations.last_mut()
            {
                last.offset = last.offset.wrapping_add(1);
            }
            match step {
                Step::Caller(next) => address = next - u64::from(is_call),
                Step::Root => return true,
                Step::Lost => break,
            }
        }
        false
    }

    fn registers(&self, sample: &Sample, event: &Event) -> Registers {
        let mut registers = Registers::new(self.cpu);
        let mut set = |(number, register)| registers.set(register, sample.register(event, number));
        match self.cpu {
            Cpu::X86_64 => X86_REGISTERS.into_iter().for_each(set),
            Cpu::Aarch64 => (0..=AArch64::PC.0).for_each(|number| set((number.into(), Register(number)))),
        }
        registers
    }

    fn exit(&mut self, location: Location) -> &Exit<'a> {
        let modules = self.modules;
        self.exits.entry(location).or_insert_with(|| match modules.address(location) {
            Some((binary, address)) if binary.has_code() => {
                binary.call_frames().rule(address).map_or(Exit::FramePointer, Exit::Rule)
            }
            _ if matches!(modules.get(location.module).code, Code::Jit) => Exit::FramePointer,
            _ => Exit::Unknown,
        })
    }

    #[inline]
    fn locate(&mut self, mode: Mode, address: u64) -> Location {
        if !self.recent.as_ref().is_some_and(|(addresses, _)| addresses.contains(&address)) {
            let process = match mode {
                Mode::Kernel => Some(ProcessId::KERNEL),
                Mode::User => self.process,
                Mode::Other => None,
            };
            self.recent = process.and_then(|process| self.tasks.find(process, address, self.time));
        }
        match &self.recent {
            Some((_, mapping)) => mapping.locate(address),
            // The kernel's mapping leaves out some of its code, and all of it under `kptr_restrict`.
            None if mode == Mode::Kernel => Location { module: ModuleId::KERNEL, offset: address },
            None => Location::UNMAPPED,
        }
    }
}
