//! bpftrace's maps. A key that is a stack takes a line for each frame, and an empty stack leaves nothing.
//!
//! ```text
//! @calls[depot,
//!     weigh+0
//!     main+55
//! , 7]: 10
//! ```

use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use nom::bytes::complete::take_while;
use nom::character::complete::{char, space0};
use nom::combinator::{eof, rest};
use nom::sequence::{delimited, terminated};

use super::{add, frame_info};
use crate::formats::shared::grammar::{cell, grouped_integer, matched};
use crate::input::{Pasted, lines};
use crate::model::ErrorKind::NoSamples;
use crate::model::WarningKind::{CutOff, Inferred, LeftOut};
use crate::model::{Builder, Error, Result, Unit};

/// How the outermost frames of the kernel's stacks start, on x86-64 and on Arm.
const KERNEL_ENTRIES: [&str; 5] = ["entry_SYS", "asm_", "ret_from_fork", "el0t_", "el0_"];

/// The map's name and the rest of a line that starts `@name[`.
pub fn opening(line: &str) -> Option<(&str, &str)> {
    let name = take_while(|c: char| c.is_ascii_alphanumeric() || c == '_');
    matched((delimited((space0, char('@')), name, char('[')), rest), line.trim_start_matches("^C"))
}

fn is_before_stack(keys: &str) -> bool {
    keys.trim_ascii().is_empty() || keys.trim_ascii_end().ends_with(',')
}

fn is_frame(line: &str) -> bool {
    !line.trim_ascii().is_empty()
        && !line.trim_ascii_start().starts_with([',', ']'])
        && opening(line).is_none()
}

pub fn detect(report: &Pasted) -> bool {
    let starts_stack = |line| opening(line).is_some_and(|(_, keys)| is_before_stack(keys));
    let mut lines = report.lines().map(|(_, line)| line);
    report.text().contains("]:")
        && lines.any(starts_stack)
        && lines.any(|line| line.trim_ascii_start().starts_with([',', ']']) && line.contains("]:"))
}

/// Whether the stacks are those of `ustack(perf)`. Their frames look like those of `perf script`, so they must be
/// recognised before any clean-up.
pub fn is_in_perf_mode(head: &[u8]) -> bool {
    let starts_stack = |line: &[u8]| {
        line.trim_ascii_start().starts_with(b"@")
            && str::from_utf8(line).ok().and_then(opening).is_some_and(|(_, keys)| is_before_stack(keys))
    };
    memchr::memmem::find(head, b"]: ").is_some()
        && lines(head).tuple_windows().any(|(line, frame)| {
            starts_stack(line) && frame.trim_ascii().ends_with(b")") && frame.contains(&b'\t')
        })
}

#[derive(Default)]
struct Entry<'a> {
    line: u64,
    map: &'a str,
    /// The keys that are no stacks.
    keys: Vec<&'a str>,
    stacks: Vec<Vec<&'a str>>,
    /// `None` for a histogram or for statistics.
    value: Option<i64>,
}

impl<'a> Entry<'a> {
    /// Reads a line of keys. Returns whether that ends the entry.
    fn read_keys(&mut self, text: &'a str) -> bool {
        let end = text.rsplit_once("]:");
        let keys = end.map_or(text, |(keys, _)| keys).split(',').map(str::trim_ascii);
        self.keys.extend(keys.filter(|key| !key.is_empty()));
        self.value = end.and_then(|(_, value)| matched(terminated(cell(grouped_integer), eof), value));
        self.stacks.push(Vec::new());
        end.is_some()
    }

    /// The kernel's frames and then the user's, in whichever order the script had them.
    fn frames(&self) -> Vec<&'a str> {
        let is_kernel = |stack: &&Vec<&str>| {
            let outermost = stack.last().map_or("", |line| frame_info(line).name);
            KERNEL_ENTRIES.iter().any(|entry| outermost.starts_with(entry))
        };
        self.stacks.iter().sorted_by_key(|stack| !is_kernel(stack)).flatten().copied().collect()
    }
}

fn entries<'a>(report: &'a Pasted, builder: &mut Builder) -> Vec<Entry<'a>> {
    let mut entries = Vec::new();
    let mut open = None::<Entry>;
    let warn_if_open = |entry: Option<Entry>, builder: &mut Builder| {
        if let Some(entry) = entry {
            let message = "this stack has no value, so it is cut off and was not counted";
            builder.warn(entry.line, CutOff(message.into()));
        }
    };
    for (number, line) in report.lines().filter(|(_, line)| !line.trim_ascii().is_empty()) {
        let mut keys = line;
        if let Some((map, rest)) = opening(line) {
            warn_if_open(open.replace(Entry { line: number, map, ..Entry::default() }), builder);
            keys = rest;
        }
        let Some(entry) = &mut open else { continue };
        if let Some(stack) = entry.stacks.last_mut().filter(|_| is_frame(line)) {
            stack.push(line);
        } else if entry.read_keys(keys) {
            entries.extend(open.take());
        }
    }
    warn_if_open(open, builder);
    entries
}

pub fn parse(report: &Pasted, builder: &mut Builder) -> Result<()> {
    let entries = entries(report, builder);
    let has_frames = |entry: &&Entry| entry.stacks.iter().any(|stack| !stack.is_empty());
    let with_stacks: HashSet<&str> = entries.iter().filter(has_frames).map(|entry| entry.map).collect();
    let mut latest = HashMap::default();
    for entry in entries.iter().filter(|entry| with_stacks.contains(entry.map)) {
        let Some(value) = entry.value else {
            let message = format!(
                "`@{}` holds histograms or statistics, which do not add up, and was not read",
                entry.map
            );
            builder.warn(entry.line, LeftOut(message.into()));
            continue;
        };
        // A map is printed in ascending order.
        if latest.insert(entry.map, value).is_some_and(|before| before > value) {
            let message = format!(
                "`@{}` is printed again here, and was added; if the script does not clear it, it is counted twice",
                entry.map
            );
            builder.warn(entry.line, Inferred(message.into()));
        }
        let metric = builder.metric(if entry.map.is_empty() { "samples" } else { entry.map }, Unit::Count);
        add(&entry.frames(), &entry.keys.join(", "), metric, value, builder)?;
    }
    if latest.is_empty() {
        let message = "no map of bpftrace has a stack for a key and a number for a value, as `@[ustack] = count()` does";
        return Err(Error::new(NoSamples(message.into())));
    }
    Ok(())
}
