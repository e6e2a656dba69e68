//! What perf notes of the machine and the run, in sections that it calls features.

use std::collections::BTreeMap;

use foldhash::HashMap;
use itertools::Itertools;

use super::chunks::Record;
use super::events::Events;
use super::fields::Fields;
use crate::binaries::unwind::Cpu;
use crate::model::{BuildId, Builder};
use crate::text::escape::decode;

const BUILD_IDS: u64 = 2;
const HOSTNAME: u64 = 3;
const OS_RELEASE: u64 = 4;
const VERSION: u64 = 5;
const ARCHITECTURE: u64 = 6;
const CPU_COUNT: u64 = 7;
const CPU_DESCRIPTION: u64 = 8;
const CPU_ID: u64 = 9;
const MEMORY: u64 = 10;
const COMMAND: u64 = 11;
const EVENT_NAMES: u64 = 12;
pub const DIRECTORY: u64 = 24;

/// As `perf report --header` calls them.
const LABELS: [(u64, &str); 9] = [
    (HOSTNAME, "hostname"),
    (OS_RELEASE, "os release"),
    (VERSION, "perf version"),
    (ARCHITECTURE, "arch"),
    (CPU_COUNT, "nrcpus online"),
    (CPU_DESCRIPTION, "cpudesc"),
    (CPU_ID, "cpuid"),
    (MEMORY, "total memory"),
    (COMMAND, "cmdline"),
];

/// What perf asks for under `--call-graph dwarf` and, on AArch64, with frame pointers.
const X86_REGISTERS: u64 = 0xff_0fff;
const ARM_REGISTERS: u64 = 0x1_ffff_ffff;
const ARM_LINK_REGISTER: u64 = 1 << 30;

/// In the `misc` of a build id's record: its length follows it.
const HAS_LENGTH: u16 = 1 << 15;
/// The `misc` of a guest's module has one of these modes.
const GUEST: u16 = 4;

#[derive(Debug, Default)]
pub struct Features {
    texts: BTreeMap<u64, String>,
    /// By the module's path.
    build_ids: HashMap<String, BuildId>,
}

impl Features {
    pub fn reads(feature: u64) -> bool {
        (BUILD_IDS..=EVENT_NAMES).contains(&feature)
    }

    /// Reads one feature. A damaged one is left out without a warning, since no feature changes a cost.
    pub fn add(&mut self, feature: u64, mut bytes: &[u8], events: &mut Events) -> Option<()> {
        let mut fields = Fields(bytes);
        let text = match feature {
            BUILD_IDS => {
                while let Some(record) = Record::take(&mut bytes) {
                    self.add_build_id(record);
                }
                return Some(());
            }
            EVENT_NAMES => return name_events(fields, events),
            CPU_COUNT => fields.u32().and_then(|_available| fields.u32())?.to_string(),
            MEMORY => format!("{} kB", fields.u64()?),
            COMMAND => (0..fields.u32()?).map_while(|_| fields.string()).map(decode).join(" "),
            _ if Features::reads(feature) => decode(fields.string()?).into_owned(),
            _ => return None,
        };
        self.texts.insert(feature, text);
        Some(())
    }

    pub fn add_build_id(&mut self, Record { misc, body, .. }: Record) -> Option<()> {
        let mut fields = Fields(body);
        let (_pid, id, length) = (fields.u32()?, fields.bytes(20)?, fields.u32()? as u8);
        let id = if misc & HAS_LENGTH != 0 { id.get(..length.into())? } else { id };
        if misc & GUEST == 0 {
            self.build_ids.insert(decode(fields.text()).into_owned(), id.into());
        }
        Some(())
    }

    pub fn build_id(&self, path: &str) -> BuildId {
        self.build_ids.get(path).cloned().unwrap_or_default()
    }

    pub fn os_release(&self) -> Option<&str> {
        self.texts.get(&OS_RELEASE).map(String::as_str)
    }

    /// `None` for an architecture that is not decoded. A recording that was killed does not say, but the registers in
    /// its samples may; else it is taken to be of this machine's.
    pub fn cpu(&self, events: &Events) -> Option<Cpu> {
        let registers = events.all().iter().fold(0, |all, event| all | event.user_registers);
        let guess = match registers {
            X86_REGISTERS => "x86_64",
            ARM_REGISTERS | ARM_LINK_REGISTER => "aarch64",
            _ => std::env::consts::ARCH,
        };
        match self.texts.get(&ARCHITECTURE).map_or(guess, String::as_str) {
            "x86_64" => Some(Cpu::X86_64),
            "aarch64" | "arm64" => Some(Cpu::Aarch64),
            _ => None,
        }
    }

    pub fn report(&self, builder: &mut Builder) {
        for (feature, label) in LABELS {
            builder.fact(label, self.texts.get(&feature).map_or("", String::as_str));
        }
    }
}

/// Reads the feature that lists the events again, in the order of the header, each with its name.
fn name_events(mut fields: Fields, events: &mut Events) -> Option<()> {
    let (count, size) = (fields.u32()?, fields.u32()?);
    for event in 0..count as usize {
        let (_attributes, ids) = (fields.bytes(size.into())?, fields.u32()?);
        events.set_name(event, fields.string()?);
        fields.words(ids.into())?;
    }
    Some(())
}
