//! The reports of callgrind_annotate and cg_annotate. Annotated source may follow the table, and is not read.
//!
//! ```text
//! Events shown:     Ir
//! 5,211,187 (100.0%)  PROGRAM TOTALS
//!
//! Ir                  file:function
//! --------------------------------------------------------------------------------
//! 2,460,820 (47.22%)  < depot.c:main (10x) [/srv/depot]
//!   720,150 (13.82%)  *  depot.c:ship [/srv/depot]
//!   660,140 (12.67%)  >   depot.c:weigh (10x) [/srv/depot]
//! ```

mod functions;
mod row;
#[cfg(test)]
mod tests;

use itertools::Itertools;

use self::functions::Entry;
use self::row::{Role, Row, costs, first_share};
use crate::formats::shared::printed::{check_name_uses, each_row, no_rows, warn_of_another_report};
use crate::formats::shared::tally::Tally;
use crate::formats::valgrind::EVENTS;
use crate::formats::{Confidence, Format, Parser};
use crate::input::{Cleanup, Pasted};
use crate::model::WarningKind::Incomplete;
use crate::model::{Builder, Result, StackId, Unit};

const TOTALS: &str = "PROGRAM TOTALS";
const FACTS: [&str; 3] = ["Profiled target", "Command", "Trigger"];
/// What the percentages of self costs can add up to after rounding, in millionths.
const MOST_SHARES: i64 = 1_020_000;

pub const FORMAT: Format = Format {
    name: "callgrind-annotate",
    producer: "Valgrind",
    cleanups: Cleanup::ALL,
    detect: |head| Confidence::Table.when(detect(head.report)),
    parse: Parser::Printed(parse),
};

fn detect(report: &Pasted) -> bool {
    let text = report.text();
    text.contains(TOTALS) && text.contains("Events shown:")
        || report.lines().tuple_windows().any(|((_, title), (_, below))| {
            heading(title).is_some() && (below.trim_ascii().is_empty() || below.contains("----"))
        }) && (text.contains(TOTALS) || text.contains("%)"))
}

/// From Valgrind 3.21, cg_annotate prints the same costs in both orders.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Order {
    FileFirst,
    FunctionFirst,
}

/// The order and the events of `Ir______  Dr______  file:function`.
fn heading(line: &str) -> Option<(Order, Vec<&str>)> {
    let (events, order) = match line.trim_ascii_end().rsplit_once(' ')? {
        (events, "file:function") => (events, Order::FileFirst),
        (events, "function:file") => (events, Order::FunctionFirst),
        _ => return None,
    };
    let events = events.split_ascii_whitespace().map(|event| event.trim_end_matches('_')).collect_vec();
    let is_event = |event: &&str| event.starts_with(char::is_alphabetic);
    (!events.is_empty() && events.iter().all(is_event)).then_some((order, events))
}

fn parse(report: &Pasted, builder: &mut Builder) -> Result<()> {
    let mut totals_lines = report.lines().filter(|(_, line)| line.contains(TOTALS));
    let totals = totals_lines.next();
    let another = totals_lines.next().map(|(number, _)| number);
    let lines = || report.lines().take_while(|&(number, _)| Some(number) != another);
    let no_rows = || no_rows(report, TOTALS, "this report of Valgrind", "rows below `file:function`");
    let headings = lines().filter_map(|(number, line)| Some((number, heading(line)?)));
    let (start, (order, events)) =
        headings.find_or_first(|(_, (order, _))| *order == Order::FunctionFirst).ok_or_else(no_rows)?;
    EVENTS.check(events.len())?;

    let is_rule = |(_, line): &(u64, &str)| line.trim_ascii_start().starts_with("--");
    let rows = lines().skip(start as usize).skip_while(is_rule).take_while(|line| !is_rule(line));
    let mut table =
        Table { order, events: events.len(), entries: Vec::new(), file: None, previous: 0, shares: 0 };
    each_row(rows, builder, "a cost for each event, and a function", |number, line| table.add(number, line));
    let own_rows = || table.entries.iter().flatten().filter(|row| row.role == Role::Function);
    if own_rows().next().is_none() {
        return Err(no_rows());
    }
    let longest = |entry: &Entry| entry.iter().map(|row| row.frame_info().text_bytes()).max().unwrap_or(0);
    check_name_uses(table.entries.iter().map(|entry| (longest(entry), entry.len())), builder)?;

    let totals = totals.and_then(|(_, line)| costs(line, events.len())).map(|(totals, _)| totals);
    let is_difference = own_rows().any(|row| row.costs.iter().any(|&cost| cost < 0));
    let sum: i128 = own_rows().map(|row| i128::from(row.costs[0])).sum();
    let exceeds_whole = totals.as_ref().map_or(table.shares > MOST_SHARES, |totals| sum > totals[0].into());
    let is_inclusive = exceeds_whole && !is_difference;
    let mut tallies = events.iter().map(|event| Tally::new(builder.metric(event, Unit::Count))).collect_vec();
    functions::add(&table.entries, &mut tallies, is_inclusive, builder);
    if totals.is_none() {
        let message = format!("`{TOTALS}` is missing, so the total is only what these rows show");
        builder.warn(None, Incomplete(message.into()));
    }
    for (event, tally) in tallies.into_iter().enumerate() {
        let largest = || own_rows().map(|row| row.costs[event]).max().filter(|_| is_inclusive);
        let total = totals.as_ref().map(|totals| totals[event]).or_else(largest).unwrap_or(tally.sum);
        if is_difference || is_inclusive {
            builder.cost(StackId::ROOT, tally.metric, total.saturating_sub(tally.sum));
        } else {
            tally.finish(builder, total);
        }
    }
    if is_difference {
        builder.allow_negative_totals();
    }
    if is_inclusive || totals.is_none() {
        builder.set_partial();
    }
    for (label, text) in
        lines().take(start as usize).filter_map(|(_, line)| line.trim_ascii().split_once(':'))
    {
        if FACTS.contains(&label) {
            builder.fact(label, text);
        }
    }
    if let Some(number) = another {
        warn_of_another_report(builder, number);
    }
    Ok(())
}

struct Table<'a> {
    order: Order,
    events: usize,
    entries: Vec<Entry<'a>>,
    /// In the newer layout, `depot.c:` stands alone above the rows of its functions.
    file: Option<&'a str>,
    /// The line of the latest row.
    previous: u64,
    /// The sum of the functions' percentages of the first event, in millionths.
    shares: i64,
}

impl<'a> Table<'a> {
    fn add(&mut self, number: u64, line: &'a str) -> Option<()> {
        let (costs, label) = costs(line, self.events)?;
        let follows_gap = std::mem::replace(&mut self.previous, number) + 1 < number;
        if follows_gap || line.trim_ascii_start().starts_with('<') {
            self.file = None;
        }
        let row = match (self.order, self.file, label.strip_suffix(':')) {
            (Order::FunctionFirst, ..) => {
                // A row without a colon is one file's part of the function above it.
                let Some((name, file)) = label.rsplit_once(':') else { return Some(()) };
                Row::new(costs, file, name)
            }
            (Order::FileFirst, Some(file), _) => Row::new(costs, file, label),
            (Order::FileFirst, None, Some(file)) => {
                self.file = Some(file);
                return Some(());
            }
            (Order::FileFirst, None, None) => Row::labelled(costs, label)?,
        };
        if row.role == Role::Function {
            self.shares = self.shares.saturating_add(first_share(line).unwrap_or(0));
        }
        let last = self.entries.last_mut().filter(|entry| {
            row.role == Role::Callee || entry.last().is_some_and(|above| above.role == Role::Caller)
        });
        match last {
            Some(entry) => entry.push(row),
            None => self.entries.push(vec![row]),
        }
        Some(())
    }
}
