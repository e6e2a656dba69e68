//! The frames that py-spy puts at the root of a stack under `--subprocesses` and `--threads`. They name each process
//! from the first down to the sampled one, and then the thread.
//!
//! ```text
//! process 41:"python app.py";process 52:"python job.py";thread (52): MainThread;<module> (job.py:3) 34
//! ```
//!
//! A command is written as it is, with any quotes, semicolons and line breaks.

use memchr::{memchr, memchr_iter, memmem};

use super::grammar::location;
use super::printed::symbol_or_address;
use super::threads::labels;
use crate::input::lines as lines_of;
use crate::model::{Builder, FrameInfo, LabelsId, offset_in};
use crate::text::escape::decode;
use crate::text::width::cut_end;

const PROCESS: &str = "process ";
const THREAD: &str = "thread (";
/// How much of a command goes into the label of each of its threads.
const MAX_COMMAND: usize = 200;
/// In bytes: how far the markers of one stack are followed.
const MAX_MARKERS: usize = 16 << 10;

/// A frame that stands for a process or a thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Marker<'a> {
    Process { id: &'a str, command: &'a str },
    Thread { id: &'a str, name: &'a str },
}

impl<'a> Marker<'a> {
    /// Reads `process 41:"python app.py"`, `thread (52)` or `thread (0x7F3A): MainThread`.
    pub fn of(frame: &'a str) -> Option<Self> {
        let is_made_of = |id: &str, radix| !id.is_empty() && id.chars().all(|digit| digit.is_digit(radix));
        if let Some(rest) = frame.strip_prefix(PROCESS) {
            let (id, command) = rest.strip_suffix('"')?.split_once(":\"")?;
            return is_made_of(id, 10).then_some(Marker::Process { id, command });
        }
        let (id, rest) = frame.strip_prefix(THREAD)?.split_once(')')?;
        let name = if rest.is_empty() { rest } else { rest.strip_prefix(": ")? };
        let is_id = id.strip_prefix("0x").map_or(is_made_of(id, 10), |digits| is_made_of(digits, 16));
        is_id.then_some(Marker::Thread { id, name })
    }
}

/// Reads the `(file:line)` that py-spy adds to a name.
pub fn frame_info(label: &str) -> FrameInfo<'_> {
    let parts = label.strip_suffix(')').and_then(|rest| rest.rsplit_once(" ("));
    let located = parts.and_then(|(name, place)| {
        let (file, line) = location(place).or_else(|| place.ends_with(".py").then_some((place, 0)))?;
        Some(FrameInfo { file, line, ..FrameInfo::named(name) })
    });
    located.unwrap_or_else(|| symbol_or_address(label))
}

/// Splits a folded stack into its markers and its real frames.
#[inline]
pub fn split_markers(stack: &[u8]) -> (&[u8], &[u8]) {
    if !stack.starts_with(PROCESS.as_bytes()) && !stack.starts_with(THREAD.as_bytes()) {
        return (&[], stack);
    }
    let length: usize = markers(stack).map(|marker| marker.len() + 1).sum();
    (&stack[..length.saturating_sub(1)], stack.get(length..).unwrap_or_default())
}

/// The labels of the thread that the markers of [`split_markers`] name.
pub fn thread_labels(text: &[u8], builder: &mut Builder) -> LabelsId {
    let frames: Vec<_> = markers(text).map(decode).collect();
    let mut process = ("", "");
    let mut thread = ("", "");
    for marker in frames.iter().filter_map(|frame| Marker::of(frame)) {
        match marker {
            Marker::Process { id, command } => process = (id, command),
            Marker::Thread { id, name } => thread = (id, name),
        }
    }
    labels(builder, &cut_end(process.1, MAX_COMMAND), thread.1, process.0, thread.0)
}

/// The frames at the start of a folded stack that are markers. None follows a thread's marker.
fn markers(stack: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut rest = &stack[..stack.len().min(MAX_MARKERS)];
    std::iter::from_fn(move || {
        let process = process_length(rest);
        let frame = &rest[..process.unwrap_or_else(|| first_frame(rest).len())];
        rest = rest.get(frame.len() + 1..).filter(|_| process.is_some()).unwrap_or_default();
        Marker::of(&decode(frame)).map(|_| frame)
    })
}

fn first_frame(stack: &[u8]) -> &[u8] {
    &stack[..memchr(b';', stack).unwrap_or(stack.len())]
}

/// What follows the `process 41:"` that `text` starts with.
fn command(text: &[u8]) -> Option<&[u8]> {
    let rest = text.strip_prefix(PROCESS.as_bytes())?;
    let digits = rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
    rest[digits..].strip_prefix(b":\"").filter(|_| digits > 0)
}

/// The length of the process marker that `stack` starts with. It ends at the first quote after which the stack goes on
/// as py-spy's do, or else at the first that ends a frame.
fn process_length(stack: &[u8]) -> Option<usize> {
    let text = command(stack)?;
    let rests = || {
        let rests = memchr_iter(b'"', text).map(|quote| &text[quote + 1..]);
        rests.filter(|rest| matches!(rest, [] | [b';', ..]))
    };
    let goes_on = |rest: &&[u8]| {
        let next = first_frame(rest.get(1..).unwrap_or_default());
        let is_located = next.ends_with(b")") && memmem::find(next, b" (").is_some();
        rest.is_empty() || command(next).is_some() || next.starts_with(THREAD.as_bytes()) || is_located
    };
    rests().find(goes_on).or_else(|| rests().next()).map(|rest| stack.len() - rest.len())
}

/// Whether a line starts a folded stack and ends inside a command.
#[inline]
fn is_open(line: &[u8]) -> bool {
    command(line).is_some() && !closes(line)
}

/// Whether a line completes a folded stack: it closes the quotes of its last command, and ends in a count.
fn closes(line: &[u8]) -> bool {
    let line = line.trim_ascii_end();
    let digits = line.iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
    let Some(stack) = line[..line.len() - digits].strip_suffix(b" ") else { return false };
    let last = memmem::rfind_iter(stack, PROCESS).find_map(|at| command(&stack[at..])).unwrap_or(stack);
    last.ends_with(b"\"") || memmem::find(last, b"\";").is_some()
}

/// Joins the numbered `lines` of `text` that the line breaks in a command have split.
pub fn whole_lines<'a>(
    text: &'a [u8],
    mut lines: impl Iterator<Item = (u64, &'a [u8])>,
) -> impl Iterator<Item = (u64, &'a [u8])> {
    std::iter::from_fn(move || {
        let (number, line) = lines.next()?;
        if !is_open(line) {
            return Some((number, line));
        }
        let rest = &text[offset_in(text, line)..];
        let mut later = lines_of(rest).skip(1).take_while(|line| command(line).is_none()).enumerate();
        let Some((skipped, last)) = later.find(|(_, line)| closes(line)) else { return Some((number, line)) };
        lines.nth(skipped);
        Some((number, &rest[..offset_in(rest, last) + last.len()]))
    })
}

/// Where `text`, which ends in a line feed, can be cut: at its end, or before a last stack whose command is not closed.
pub fn before_open_command(text: &[u8]) -> usize {
    let tail = &text[text.len().saturating_sub(MAX_MARKERS)..];
    let Some(line_end) = memmem::rfind(tail, b"\nprocess ") else { return text.len() };
    let last = &tail[line_end + 1..];
    let is_cut = command(last).is_some() && !lines_of(last).any(closes);
    text.len() - if is_cut { last.len() } else { 0 }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;
    use serde_json::json;

    use crate::formats::testing::{open, stacks, threads, warnings};

    #[test]
    fn the_markers_of_a_folded_stack_are_its_thread() {
        for (markers, thread) in [
            ("thread (7)", "7"),
            ("thread (0x7F3A): io (pool): 2", "io (pool): 2 (0x7F3A)"),
            (r#"process 4:"""#, "4"),
            (r#"process 4:"python app.py 10 x";thread (7): w"#, "python app.py 10 x: w (4/7)"),
            (r#"process 4:"a";process 5:"python -c x="a";f()";thread (5)"#, r#"python -c x="a";f() (5)"#),
            (r#"process 5:"python -c x="a";f()""#, r#"python -c x="a";f() (5)"#),
        ] {
            let line = format!("{markers};main (a.py:1);f (a.py:2) 3\n");
            let profile = open(format!("{line}main (a.py:1) 2\n{markers} 1\n"));
            assert_eq!(stacks(&profile, "samples"), [" 1", "main 2", "main;f 3"], "{markers}");
            assert_eq!((threads(&profile), &*warnings(&profile)), (vec![thread], ""));
            assert_eq!(stacks(&open(line), "samples"), ["main;f 3"]);
        }
    }

    #[test]
    fn functions_called_thread_or_process_stay() {
        let profile = open("thread (a.py:1);f 1\nprocess (a.py:2);thread (7) 2\nprocess 4;f 4\n");
        assert_eq!(stacks(&profile, "samples"), ["process 4;f 4", "process;thread (7) 2", "thread;f 1"]);
    }

    #[test]
    fn a_command_may_have_line_breaks_wherever_a_chunk_ends() {
        let stack =
            "process 4:\"\";process 5:\"python -c n = 5\n\n# x\nm = 6\nf()\";thread (5);f (<string>:3) 2\n";
        let profile = open(stack.repeat(40_000));
        assert_eq!(stacks(&profile, "samples"), ["f 80000"]);
        assert_eq!((threads(&profile).len(), &*warnings(&profile)), (1, ""));
    }

    #[test]
    fn speedscope_files_and_traces_have_no_frames_for_them() {
        let names = ["process 4:\"app\"", "thread (7): w", "f"];
        let name = "Process 4 Thread 7 \"w\"";
        let sampled =
            json!({"type": "sampled", "name": name, "unit": "none", "samples": [[0, 1, 2]], "weights": [3]});
        let frames = names.map(|name| json!({"name": name, "file": ""}));
        let file = json!({"exporter": "py-spy@0.4.4", "profiles": [sampled], "shared": {"frames": frames}});
        let profile = open(file.to_string());
        assert_eq!((stacks(&profile, "weight"), threads(&profile)), (vec!["f 3".into()], vec![name]));

        let event =
            |ph, name, ts| json!({"ph": ph, "name": name, "ts": ts, "cat": "py-spy", "pid": 4, "tid": 9});
        let ends = names.into_iter().rev().map(|name| event("E", name, 2));
        let events = names.into_iter().map(|name| event("B", name, 0)).chain(ends).collect_vec();
        let profile = open(json!(events).to_string());
        assert_eq!(
            (stacks(&profile, "time"), threads(&profile)),
            (vec!["f 2000".into()], vec!["app: w (4/9)"])
        );
    }
}
