//! Writes a recording of `cpu-clock` in pipe form, as perf.data-file-format.txt and perf_event.h describe it.

use super::super::chunks::kind;
use super::super::events::field;

const KERNEL: u16 = 1;
const USER: u16 = 2;
const SAMPLE_ID_ALL: u64 = 1 << 18;
const ARCHITECTURE: u64 = 6;

pub struct Writer {
    pub bytes: Vec<u8>,
}

pub fn words(words: &[u64]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

fn pair(first: u32, second: u32) -> u64 {
    u64::from(first) | u64::from(second) << 32
}

fn padded(text: &str) -> Vec<u8> {
    let mut bytes = text.as_bytes().to_vec();
    bytes.resize((text.len() + 1).next_multiple_of(8), 0);
    bytes
}

impl Writer {
    pub fn new(architecture: &str) -> Writer {
        Writer::with_event(architecture, |_| {})
    }

    /// `change` gets the words of the event's `perf_event_attr`.
    pub fn with_event(architecture: &str, change: impl FnOnce(&mut [u64; 14])) -> Writer {
        let mut writer = Writer { bytes: [&b"PERFILE2"[..], &words(&[16])].concat() };
        let fields = field::IP | field::TID | field::TIME | field::PERIOD | field::CALLCHAIN;
        let mut attributes = [pair(1, 112), 0, 1, fields, 0, SAMPLE_ID_ALL, 0, 0, 0, 0, 0, 0, 0, 0];
        change(&mut attributes);
        let name = [words(&[ARCHITECTURE]), 16u32.to_le_bytes().into(), padded(architecture), vec![0; 12]];
        writer.record(kind::ATTR, 0, &words(&attributes)).record(kind::FEATURE, 0, &name.concat());
        writer
    }

    pub fn record(&mut self, kind: u32, misc: u16, body: &[u8]) -> &mut Writer {
        let size = 8 + body.len() as u16;
        self.bytes.extend([&kind.to_le_bytes()[..], &misc.to_le_bytes(), &size.to_le_bytes(), body].concat());
        self
    }

    fn timed(&mut self, kind: u32, misc: u16, time: u64, fields: &[u64], text: Option<&str>) -> &mut Writer {
        self.record(
            kind,
            misc,
            &[words(fields), text.map(padded).unwrap_or_default(), words(&[0, time])].concat(),
        )
    }

    /// Maps the first page of a file.
    pub fn mmap(&mut self, time: u64, pid: u32, start: u64, path: &str) -> &mut Writer {
        self.timed(kind::MMAP, USER, time, &[pair(pid, pid), start, 0x1000, 0], Some(path))
    }

    pub fn kernel_mmap(&mut self, start: u64, path: &str) -> &mut Writer {
        self.timed(kind::MMAP, KERNEL, 0, &[pair(u32::MAX, 0), start, 0x1000, start], Some(path))
    }

    pub fn kernel_symbol(&mut self, start: u64, name: &str) -> &mut Writer {
        self.timed(kind::KSYMBOL, 0, 0, &[start, pair(0x100, 1)], Some(name))
    }

    pub fn comm(&mut self, time: u64, tid: u32, name: &str) -> &mut Writer {
        self.timed(kind::COMM, USER, time, &[pair(tid, tid)], Some(name))
    }

    pub fn fork(&mut self, time: u64, parent: u32, child: u32) -> &mut Writer {
        self.timed(kind::FORK, USER, time, &[pair(child, parent), pair(child, parent), time], None)
    }

    /// Its period is its time, which so shows in the costs.
    pub fn sample(&mut self, time: u64, pid: u32, address: u64) -> &mut Writer {
        self.sample_with(time, pid, address, &[0])
    }

    /// `rest` are the fields from the call chain on.
    pub fn sample_with(&mut self, time: u64, pid: u32, address: u64, rest: &[u64]) -> &mut Writer {
        let mode = if address.cast_signed() < 0 { KERNEL } else { USER };
        self.record(
            kind::SAMPLE,
            mode,
            &[words(&[address, pair(pid, pid), time, time]), words(rest)].concat(),
        )
    }
}
