//! The stacks of `go tool pprof -traces`. A rule stands above each, and below the last.
//!
//! ```text
//! -----------+-------------------------------------------------------
//!       site:  north
//!       80ms   main.weigh
//!              main.receive
//! ```

use itertools::Itertools;

use super::report::{Header, Line, mark_as_difference};
use super::row::{Value, frame_info, value};
use crate::formats::shared::grammar::indentation;
use crate::model::WarningKind::Expected;
use crate::model::{Builder, Direction, StackId};

pub const TRACE_RULE: &str = "-----------+-----------------";

pub fn is_trace_rule(line: &str) -> bool {
    line.trim_ascii().strip_prefix(TRACE_RULE).is_some_and(|rest| rest.bytes().all(|byte| byte == b'-'))
}

/// A sample. Its frames come innermost first.
struct Trace<'a> {
    labels: Vec<(&'a str, &'a str)>,
    value: Value<'a>,
    frames: Vec<&'a str>,
}

impl<'a> Trace<'a> {
    /// Reads the lines below a rule.
    fn parse(lines: &[Line<'a>]) -> Option<Self> {
        let mut lines = lines.iter().map(|(_, line)| *line).skip_while(|line| line.trim_ascii().is_empty());
        let label = |line: &'a str| line.trim_ascii().split_once(": ").filter(|_| value(line).is_err());
        let labels = lines.take_while_ref(|line| label(line).is_some()).filter_map(label);
        let labels = labels.map(|(key, value)| (key, value.trim_ascii())).collect();
        let first = lines.next()?;
        let (innermost, value) = value(first).ok()?;
        // What stands left of the value is the text around the report.
        let is_frame = |line: &&str| !line.trim_ascii().is_empty() && indentation(line) >= indentation(first);
        let frames =
            [innermost].into_iter().chain(lines.take_while(is_frame)).filter(|it| !it.is_empty()).collect();
        Some(Trace { labels, value, frames })
    }
}

/// Adds the stacks below the header. `None` if there are none.
pub fn add(header: &Header, body: &[Line], builder: &mut Builder) -> Option<()> {
    let mut traces = Vec::new();
    let mut records = body.chunk_by(|_, (_, line)| !is_trace_rule(line)).peekable();
    while let Some(record) = records.next() {
        match Trace::parse(&record[1..]) {
            Some(trace) if records.peek().is_some() => traces.push(trace),
            Some(_) => {
                builder.warn(record[0].0, Expected("a rule after this stack, which may be cut off".into()))
            }
            None if records.peek().is_some() => {
                builder.warn(record[0].0, Expected("a value and a stack".into()))
            }
            None => {}
        }
    }
    if traces.is_empty() {
        return None;
    }
    let (mut tally, factor) = header.metric(traces.iter().map(|trace| trace.value), builder);
    if header.metric.is_some_and(|name| name.starts_with("inuse_") || name.starts_with("alloc_")) {
        builder.set_default_direction(Direction::BottomUp);
    }
    for Trace { labels, value, frames } in &traces {
        let stack = frames.iter().rev().fold(StackId::ROOT, |stack, label| {
            let frame = builder.frame(frame_info(label));
            builder.push(stack, frame)
        });
        // `bytes` is the size of a heap sample's objects, and no tag.
        let labels = builder.labels(labels.iter().copied().filter(|&(key, _)| key != "bytes"));
        let row = builder.sample(stack, labels, None);
        builder.add(row, tally.metric, value.cost(factor));
        tally.count(value.cost(factor));
    }
    let total = header.total.map(|total| total.cost(factor));
    if traces.iter().any(|trace| trace.value.cost(factor) < 0) {
        mark_as_difference(tally, total, builder);
    } else if let Some(total) = total {
        tally.finish(builder, total);
    }
    Some(())
}
