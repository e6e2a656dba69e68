//! Thread dumps, anywhere in a log. A thread is a heading with frames below it, innermost first, and counts 1.

mod deadlocks;
mod gdb;
mod go;
mod java;
mod locks;
mod python;
#[cfg(test)]
mod tests;
mod thread;

use self::locks::Owners;
use self::thread::{Dialect, Line, Thread};
use crate::formats::shared::largest_group::Groups;
use crate::formats::shared::printed::lost_line_breaks;
use crate::formats::{Confidence, Format, Parser};
use crate::input::{Cleanup, Pasted};
use crate::model::ErrorKind::Expected;
use crate::model::WarningKind::{Damaged, Incomplete};
use crate::model::{Builder, Error, FrameInfo, Result, StackId, Unit, key};

/// In the order in which their headings are tried. Three of them start with `Thread`.
const DIALECTS: [&Dialect; 8] = [
    &java::DUMP,
    &go::DUMP,
    &python::FAULTHANDLER,
    &python::PY_SPY,
    &gdb::GDB,
    &gdb::EU_STACK,
    &java::DEADLOCKED,
    &gdb::LONE,
];

pub const FORMAT: Format = Format {
    name: "stack-dump",
    producer: "thread dumps",
    cleanups: Cleanup::SURROUNDINGS,
    detect: |head| detect(head.report),
    parse: Parser::Printed(parse),
};

fn detect(report: &Pasted) -> Confidence {
    let mut confidence = Confidence::No;
    for thread in threads(report).filter(|thread| !thread.frames.is_empty()) {
        if !thread.dialect.is_repeat {
            return Confidence::Table;
        }
        confidence = confidence.max(Confidence::Row.when(thread.frames.len() > 1));
    }
    confidence.max(Confidence::Row.when(joined_line(report).is_some()))
}

/// A line into which a heading and its frames have run.
fn joined_line(report: &Pasted) -> Option<u64> {
    let is_joined = |line: &str| {
        let has_both = |dialect: &&Dialect| {
            let [heading, frame] = dialect.marks;
            line.split_once(heading).is_some_and(|(_, rest)| rest.contains(frame))
        };
        DIALECTS.iter().any(has_both)
    };
    let is_possible = DIALECTS.iter().any(|dialect| report.text().contains(dialect.marks[0]));
    report.lines().take_while(|_| is_possible).find(|(_, line)| is_joined(line)).map(|(number, _)| number)
}

fn threads(report: &Pasted) -> impl Iterator<Item = Thread<'_>> {
    let mut lines = report.lines();
    let mut open = None::<Thread>;
    let mut follows_gap = false;
    std::iter::from_fn(move || {
        for (number, line) in lines.by_ref() {
            let text = line.trim_ascii();
            let after_gap = std::mem::replace(&mut follows_gap, text.is_empty());
            if text.is_empty() {
                continue;
            }
            let mut headings =
                DIALECTS.iter().filter_map(|&dialect| Some((dialect, (dialect.heading)(text)?)));
            let heading = headings.next().filter(|(dialect, _)| {
                // A heading that is also a frame belongs to a thread that has none yet.
                !dialect.heading_is_frame || open.as_ref().is_none_or(|thread| !thread.frames.is_empty())
            });
            if let Some((dialect, heading)) = heading {
                let mut thread = Thread::new(dialect, heading, number);
                if dialect.heading_is_frame {
                    (dialect.line)(line, &mut thread);
                }
                match open.replace(thread) {
                    Some(finished) => return Some(finished),
                    None => continue,
                }
            }
            match open.as_mut().map(|thread| (thread.dialect.line)(line, thread)) {
                // A log may put its own lines among a thread's, but after a blank line the thread is over.
                Some(Line::Foreign) if after_gap => return open.take(),
                Some(Line::End) => return open.take(),
                _ => {}
            }
        }
        open.take()
    })
}

fn parse(report: &Pasted, builder: &mut Builder) -> Result<()> {
    let has_headed_stack =
        threads(report).any(|thread| !thread.dialect.is_repeat && !thread.frames.is_empty());
    let metric = builder.metric("threads", Unit::Count);
    let counted = || threads(report).filter(|thread| thread.dialect.is_repeat != has_headed_stack);
    let owners = Owners::new(report, counted());
    let mut groups = Groups::default();
    let last_words = go::last_words(report);
    let mut previous = 0;
    let mut crashed = None;
    for thread in counted() {
        // A deadlock report names each thread once before it lists their stacks.
        if thread.dialect.is_repeat && thread.frames.is_empty() {
            continue;
        }
        let stack = thread.frames.iter().rev().fold(StackId::ROOT, |stack, frame| {
            let frame = builder.frame(FrameInfo { name: &frame.name, ..frame.info });
            builder.push(stack, frame)
        });
        if thread.is_truncated {
            let message =
                "the dump leaves out some frames of this thread, so callers are missing from its stack";
            builder.warn(thread.line, Incomplete(message.into()));
        }
        if thread.is_garbled {
            let message = "this thread's stack may be wrong: its lines are wrapped or partly lost, or a log has mixed \
                           the dumps of two processes";
            builder.warn(thread.line, Damaged(message.into()));
        }
        let owner = owners.ahead_of(&thread);
        let labels =
            builder.labels([(key::THREAD, &*thread.name), (key::STATE, thread.state), ("owner", owner)]);
        let row = builder.sample(stack, labels, None);
        builder.add(row, metric, 1);
        builder.check()?;
        crashed = crashed.or_else(|| Some((stack, go::crash(&last_words, previous, &thread)?)));
        previous = thread.line;
        groups.add(stack, thread.state, 1);
        groups.note_owner(stack, owner);
    }
    if groups.is_empty() {
        let expected = "a thread's heading with frames below it, such as `goroutine 1 [running]:`";
        let joined = joined_line(report).map(|line| lost_line_breaks(line, "this thread dump"));
        return Err(joined.unwrap_or_else(|| Error::new(Expected(expected.into()))));
    }
    groups.highlight("thread", builder);
    if let Some((stack, words)) = crashed {
        builder.set_highlight(stack, "Crash", words);
    }
    deadlocks::warn(report, builder);
    Ok(())
}
