//! What `python -X importtime` writes among the rest of standard error. A module comes after those that it imports.
//!
//! ```text
//! import time: self [us] | cumulative | imported package
//! import time:        96 |         96 |     _codecs
//! import time:       313 |        409 |   codecs
//! import time:       509 |        918 | encodings
//! ```

use nom::bytes::complete::tag;
use nom::character::complete::char;
use nom::combinator::rest;

use crate::formats::shared::grammar::{cell, indentation, integer, matched};
use crate::formats::shared::printed::{lost_line_breaks, no_rows};
use crate::formats::shared::units::MICROSECOND;
use crate::formats::{Confidence, Format, Parser};
use crate::input::{Cleanup, Pasted};
use crate::model::WarningKind::{CutOff, Expected, Incomplete, Inconsistent, Inferred};
use crate::model::{Builder, FrameInfo, MetricId, Result, Shape, StackId, Unit};

const PREFIX: &str = "import time:";
const HEADING: &str = "import time: self [us] |";
const REPORT: &str = "this list of import times";
/// Columns for each level.
const STEP: usize = 2;

pub const FORMAT: Format = Format {
    name: "importtime",
    producer: "Python",
    cleanups: Cleanup::ALL,
    detect: |head| Confidence::Table.when(detect(head.report)),
    parse: Parser::Printed(parse),
};

fn detect(report: &Pasted) -> bool {
    report.text().contains(PREFIX) && report.lines().any(|(number, line)| Row::parse(number, line).is_some())
}

/// Times are in nanoseconds.
struct Row<'a> {
    line: u64,
    self_time: i64,
    total: i64,
    depth: usize,
    name: &'a str,
}

impl<'a> Row<'a> {
    /// A row may follow text that the program left without a line end.
    fn parse(line: u64, text: &'a str) -> Option<Self> {
        let grammar = (cell(integer), char('|'), cell(integer), tag("| "), rest);
        let (self_time, _, total, _, name) = matched(grammar, text.rsplit_once(PREFIX)?.1)?;
        Some(Row {
            line,
            self_time: self_time.checked_mul(MICROSECOND)?,
            total: total.checked_mul(MICROSECOND)?,
            depth: indentation(name) / STEP,
            name: Some(name.trim_ascii()).filter(|name| !name.is_empty())?,
        })
    }

    /// Its top-level package stands for the module of native code, so that imports can be grouped by it.
    fn frame_info(&self) -> FrameInfo<'a> {
        FrameInfo { module: self.name.split('.').next().unwrap_or_default(), ..FrameInfo::named(self.name) }
    }
}

fn parse(report: &Pasted, builder: &mut Builder) -> Result<()> {
    let mut rows = Vec::new();
    let mut headings = 0;
    for (number, line) in report.lines() {
        let Some((_, cells)) = line.split_once(PREFIX).filter(|(_, cells)| cells.contains('|')) else {
            continue;
        };
        if cells.contains(PREFIX) {
            return Err(lost_line_breaks(number, REPORT));
        } else if let Some(row) = Row::parse(number, line) {
            rows.push(row);
        } else if line.contains(HEADING) {
            headings += 1;
            if headings > 1 {
                let message = "another interpreter starts here, and its imports were added";
                builder.warn(number, Inferred(message.into()));
            }
        } else if !cells.trim_ascii_start().starts_with("cached") {
            builder.warn(number, Expected("`import time: SELF | CUMULATIVE | MODULE`".into()));
        }
    }
    if rows.is_empty() {
        return Err(no_rows(report, PREFIX, REPORT, "rows such as `import time: 96 | 96 | json`"));
    }
    let metric = builder.metric("time", Unit::Nanoseconds);
    let odd = rows_that_do_not_add_up(&rows);
    // In a tree that lost some rows, only their parents are odd.
    if odd.len() > 1 && 2 * odd.len() > rows.iter().filter(|row| row.total > row.self_time).count() {
        add_table(&rows, metric, builder);
        return Ok(());
    }
    for line in odd {
        let message = "this import's cumulative time is not its own plus that of the rows inside it, so rows are \
                       missing or are mixed with those of another thread or process";
        builder.warn(line, Inconsistent(message.into()));
    }
    add_tree(&rows, metric, builder);
    Ok(())
}

/// The lines of the rows whose total is not their self time plus their children's totals. Each printed time is
/// rounded up, so each may be off by a microsecond.
fn rows_that_do_not_add_up(rows: &[Row]) -> Vec<u64> {
    let mut waiting: Vec<&Row> = Vec::new();
    let mut odd = Vec::new();
    for row in rows {
        let mut rest = row.total - row.self_time;
        let mut rounding = MICROSECOND;
        while let Some(child) = waiting.pop_if(|child| child.depth > row.depth) {
            rest = rest.saturating_sub(child.total);
            rounding += MICROSECOND;
        }
        if rest.saturating_abs() > rounding {
            odd.push(row.line);
        }
        waiting.push(row);
    }
    odd
}

fn add_tree(rows: &[Row], metric: MetricId, builder: &mut Builder) {
    let mut open: Vec<(usize, StackId)> = Vec::new();
    for row in rows.iter().rev() {
        while open.pop_if(|(depth, _)| *depth >= row.depth).is_some() {}
        if open.is_empty() && row.depth > 0 {
            let message = "the module that imports this one has no row, so the list is cut off";
            builder.warn(row.line, CutOff(message.into()));
        }
        let frame = builder.frame(row.frame_info());
        let stack = builder.push(open.last().map_or(StackId::ROOT, |&(_, stack)| stack), frame);
        builder.cost(stack, metric, row.self_time);
        open.push((row.depth, stack));
    }
}

fn add_table(rows: &[Row], metric: MetricId, builder: &mut Builder) {
    let message = "the rows do not form a tree, as if they were sorted, filtered or had lost their indentation, so \
                   they were read as a flat table";
    builder.warn(None, Incomplete(message.into()));
    builder.set_shape(Shape::Flat);
    builder.set_partial();
    for row in rows {
        let frame = builder.frame(row.frame_info());
        let stack = builder.stack([frame]);
        builder.cost(stack, metric, row.self_time);
        // A module that has two rows is nested in itself.
        let function = builder.symbols().function_of(frame);
        let total = builder.metric_mut(metric).stated_totals.entry(function).or_default();
        *total = row.total.max(*total);
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use crate::formats::shared::printed::testing::{assert_reads, one_line, stated, text};
    use crate::formats::testing::{error_of, open, stacks, warnings};
    use crate::model::Shape;

    const ROWS: &str =
        "import time: 96 | 96 |     c\nimport time: 313 | 409 |   b\nimport time: 509 | 918 | a\n";

    #[test]
    fn a_recording_forms_a_tree_that_adds_up() {
        let profile = open(text("importtime/json.txt"));
        assert!(stacks(&profile, "time").iter().any(|stack| stack.starts_with("json;json.decoder;re;enum ")));
        assert_eq!((profile.shape, &*warnings(&profile)), (Shape::Exact, ""));
    }

    #[test]
    fn other_output_and_cached_imports_are_passed_over() {
        let noisy = format!("import time: cached    | cached     | sys\nstarting\nloading... {ROWS}done 3\n");
        assert_reads(noisy, "time", &["a 509000", "a;b 313000", "a;b;c 96000"], "");
    }

    #[test]
    fn missing_rows_are_noticed() {
        let without = |at| ROWS.lines().enumerate().filter(|row| row.0 != at).map(|row| row.1).join("\n");
        assert_reads(without(0), "time", &["a 509000", "a;b 313000"], "line 1: this import's cumulative");
        assert_reads(without(2), "time", &["b 313000", "b;c 96000"], "line 2: the module that imports");
    }

    #[test]
    fn rows_that_are_no_tree_are_a_table() {
        let profile = open(ROWS.lines().map(one_line).join("\n"));
        assert_eq!((profile.shape, stated(&profile, "time", "a")), (Shape::Flat, Some(918_000)));
        assert!(error_of(format!("Look:\n{}\n", one_line(ROWS))).contains("line breaks"));
    }
}
