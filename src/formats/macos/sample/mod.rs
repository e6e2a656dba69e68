//! The report of macOS's `sample`, which Activity Monitor's "Sample Process" prints too. Counts are inclusive.
//!
//! ```text
//! Call graph:
//!     825 Thread_1   DispatchQueue_1: com.apple.main-thread  (serial)
//!     + 825 main  (in app) + 41  [0x10384b549]  main.c:12
//!     +   3 read  (in libc.dylib) + 10  [0x7fff69c22958]
//! ```

mod leaves;
mod row;

use itertools::Itertools;

use self::leaves::Leaves;
use self::row::Row;
use crate::formats::{Confidence, Format, Parser};
use crate::input::{Cleanup, Pasted};
use crate::model::WarningKind::{CutOff, Damaged, Expected, Incomplete, Skipped};
use crate::model::{Builder, Error, ErrorKind, LabelsId, MetricId, Result, StackId, Unit};

const TITLE: &str = "Analysis of sampling ";
/// The headings of the tables that follow the call graph, whose lines look like its rows.
const ENDINGS: [&str; 3] = ["Total number in stack", leaves::HEADING, "Binary Images:"];
/// Columns for each level.
const STEP: usize = 2;

pub const FORMAT: Format = Format {
    name: "macos-sample",
    producer: "macOS",
    cleanups: Cleanup::ALL,
    detect: |head| Confidence::Row.when(detect(head.report)),
    parse: Parser::Printed(parse),
};

fn detect(report: &Pasted) -> bool {
    let has_header = || report.lines().any(|(_, line)| interval(line).is_some());
    first_row(report).is_some()
        || is_one_line(report)
        || report.text().contains("Parent Process:") && has_header()
}

fn parse(report: &Pasted, builder: &mut Builder) -> Result<()> {
    let Some((first, margin)) = first_row(report) else {
        let joined = "this macOS sample has lost its line breaks, and with them the depth of its rows; open the \
                      file that `sample` wrote";
        let rows =
            "rows such as `825 Thread_1` below `Call graph:`; this macOS sample is cut off or has no samples";
        return Err(Error::new(if is_one_line(report) {
            ErrorKind::LostLineBreaks(joined.into())
        } else {
            ErrorKind::Expected(rows.into())
        }));
    };
    let header = || report.lines().take_while(|&(number, _)| number < first).map(|(_, line)| line);
    add_facts(header(), builder);
    if !header().any(|line| line.contains("Call graph:")) {
        let message = "`Call graph:` does not stand above this row, so earlier threads may be missing";
        builder.warn(first, Incomplete(message.into()));
    }
    let metric = builder.metric("samples", Unit::Count);
    let mut tree =
        Tree { builder, metric, thread: LabelsId::NONE, open: Vec::new(), leaves: Leaves::default() };
    let mut lines = report.lines().skip_while(|&(number, _)| number < first);
    let mut last_row = first;
    let mut is_whole = false;
    let mut strays = Vec::new();
    for (number, line) in lines.by_ref().filter(|(_, line)| !line.trim().is_empty()) {
        is_whole = ENDINGS.iter().any(|ending| line.trim_start().starts_with(ending));
        if is_whole || interval(line).is_some() {
            break;
        }
        match Row::parse(line).filter(|row| row.indent > margin || row.is_thread() || row.has_module()) {
            Some(row) => {
                tree.add(row, number)?;
                last_row = number;
            }
            None => strays.push(number),
        }
    }
    tree.close_from(0);
    if is_whole {
        tree.leaves.check(report.lines().skip_while(|&(number, _)| number <= last_row), tree.builder);
    }
    // What follows the last row is the text around the report.
    for number in strays.into_iter().filter(|&number| number < last_row) {
        builder.warn(number, Expected("a row of the call graph, `COUNT symbol  (in module)`".into()));
    }
    if !is_whole {
        let message = "the call graph may be cut off here, since `Total number in stack` does not follow; the samples of \
             missing rows would count as their callers' own";
        builder.warn(last_row, CutOff(message.into()));
    }
    if let Some((number, _)) = lines.find(|(_, line)| Row::parse(line).is_some_and(|row| row.is_thread())) {
        builder.warn(number, Skipped("another call graph starts here; save it to a file of its own".into()));
    }
    Ok(())
}

/// The sampling interval, if this is the line `Analysis of sampling rg (pid 7) every 1 millisecond`.
fn interval(line: &str) -> Option<&str> {
    Some(line.trim().strip_prefix(TITLE)?.rsplit_once(") every ")?.1)
}

/// The line and the indent of the first thread. In an excerpt without the heading, a frame must follow it.
fn first_row(report: &Pasted) -> Option<(u64, usize)> {
    let mut lines = report.lines().filter(|(_, line)| !line.trim().is_empty()).peekable();
    let mut after_heading = false;
    while let Some((number, line)) = lines.next() {
        if let Some(thread) = Row::parse(line).filter(Row::is_thread) {
            let next = lines.peek().and_then(|(_, line)| Row::parse(line));
            if after_heading || next.is_some_and(|row| row.has_module()) {
                return Some((number, thread.indent));
            }
        }
        after_heading = line.trim() == "Call graph:";
    }
    None
}

/// Whether the first thread stands on the line of the heading.
fn is_one_line(report: &Pasted) -> bool {
    let mut after_headings = report.text().split("Call graph:").skip(1);
    after_headings.any(|rest| Row::parse(rest).is_some_and(|row| row.label.starts_with("Thread_")))
}

/// Keeps the `Label: text` lines between the title and the call graph.
fn add_facts<'a>(header: impl Iterator<Item = &'a str>, builder: &mut Builder) {
    for line in header.skip_while(|line| interval(line).is_none()) {
        let fact = interval(line).map(|every| ("Interval", every)).or(line.split_once(':'));
        if let Some((label, text)) = fact {
            builder.fact(label, text);
        }
    }
}

/// Turns inclusive counts into self counts. A thread is a row without a frame.
struct Tree<'a> {
    builder: &'a mut Builder,
    metric: MetricId,
    thread: LabelsId,
    /// The path to the latest row, from its thread.
    open: Vec<Open<'a>>,
    leaves: Leaves<'a>,
}

struct Open<'a> {
    label: &'a str,
    indent: usize,
    stack: StackId,
    /// Its count less those of its children so far.
    rest: i64,
}

impl<'a> Tree<'a> {
    fn add(&mut self, row: Row<'a>, line: u64) -> Result<()> {
        let count = row.count.ok_or_else(|| Error::overflow(line, "the count"))?;
        let stack = if row.is_thread() {
            self.close_from(0);
            self.thread = self.builder.thread(&row.label.split_whitespace().join(" "));
            StackId::ROOT
        } else {
            self.close_from(row.indent);
            // Counts are exact, so one that does not fit shows that the depths cannot be trusted.
            let Some(caller) = self.open.last_mut().filter(|caller| caller.rest >= count) else {
                let message = "this row has more samples than the row above its level has left, so the report has \
                               lost its indentation or some lines; open the file that `sample` wrote";
                return Err(Error::at(line, ErrorKind::Damaged(message.into())));
            };
            caller.rest -= count;
            if row.indent != caller.indent + STEP {
                let message = "the row is not one level below its caller, so frames may be missing";
                self.builder.warn(line, Damaged(message.into()));
            }
            let frame = row.frame(self.builder);
            self.builder.push(caller.stack, frame)
        };
        self.open.push(Open { label: row.label, indent: row.indent, stack, rest: count });
        Ok(())
    }

    /// Closes the rows at this indent and deeper.
    fn close_from(&mut self, indent: usize) {
        while let Some(Open { label, stack, rest, .. }) = self.open.pop_if(|open| open.indent >= indent) {
            if rest > 0 {
                self.leaves.add(label, rest);
                let row = self.builder.sample(stack, self.thread, None);
                self.builder.add(row, self.metric, rest);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use crate::formats::shared::printed::testing::{one_line, text};
    use crate::formats::testing::{error_of, open, stacks, threads, warnings};

    const STACKS: [&str; 6] = [
        "start;main 5",
        "start;main;hash 80",
        "start;main;hash;0x10000f00 3",
        "start;main;read 12",
        "thread_start;worker(void*) 10",
        "thread_start;worker(void*);__psynch_cvwait 90",
    ];

    const REPORT: &str = "macos-sample/constructed-report.txt";

    #[test]
    fn threads_are_labels_and_siblings_of_one_name_merge() {
        let profile = open(text(REPORT));
        assert_eq!(stacks(&profile, "samples"), STACKS);
        assert_eq!(warnings(&profile), "");
        assert_eq!(threads(&profile)[1], "Thread_102: io: 2 [x]");
        assert!(profile.facts.contains(&("Interval".into(), "1 millisecond".into())));
    }

    #[test]
    fn prose_may_stand_around_it() {
        let profile = open(format!("It hangs:\n3 times so far\n{}\n2 more tomorrow\n", text(REPORT)));
        assert_eq!(stacks(&profile, "samples"), STACKS);
        assert_eq!(warnings(&profile), "");
        assert!(error_of("Analysis of sampling error\nCall graph: see below\n").contains("not a profile"));
    }

    #[test]
    fn an_excerpt_shows_what_it_has_and_says_so() {
        let rows = "    9 Thread_1\n    + 9 main  (in a) + 1  [0x1]\n    +   4 f  (in a) + 1  [0x2]\n";
        let profile = open(format!("{rows}2 ideas?\n"));
        assert_eq!(stacks(&profile, "samples"), ["main 5", "main;f 4"]);
        assert!(warnings(&profile).contains("line 3: the call graph may be cut off"));
    }

    #[test]
    fn a_damaged_row_and_a_second_report_are_named() {
        let profile = open(text(REPORT).replace("12 read", "?? read") + &text(REPORT));
        assert!(stacks(&profile, "samples").contains(&"start;main 17".into()));
        assert!(warnings(&profile).contains("skipped: expected a row"));
        assert!(warnings(&profile).contains("another call graph"));
    }

    #[test]
    fn a_row_that_was_deleted_is_missed_by_the_table_of_self_counts() {
        let report = text(REPORT).lines().filter(|line| !line.contains("12 read")).join("\n");
        let expected = "line 30: this row gives `read` 12 samples of its own, but the call graph gives it 0";
        assert!(warnings(&open(report)).starts_with(expected));
    }

    #[test]
    fn lost_line_breaks_and_lost_indentation_are_refused() {
        assert!(error_of(one_line(&text(REPORT))).contains("line breaks"));
        let unindented: String = text(REPORT).lines().map(|line| one_line(line) + "\n").collect();
        assert!(error_of(unindented).contains("indentation"));
    }

    #[test]
    fn a_deep_stack_opens() {
        let rows: String = (1..=2000).map(|depth| format!("{}1 f  (in a)\n", "  ".repeat(depth))).collect();
        assert_eq!(open(format!("Call graph:\n1 Thread_1\n{rows}")).stacks.depth(), 2000);
    }
}
