//! `perf report --stdio`: a table for each event, whose rows may each have a call graph.
//!
//! ```text
//! # Samples: 307  of event 'cpu-clock:u'
//! # Event count (approx.): 307307307
//! # Overhead  Command  Shared Object  Symbol
//!     50.81%  depot    depot          [.] weigh
//!             |
//!             ---weigh
//!                |--34.85%--receive
//!                |          main
//!                 --15.96%--ship
//!                           main
//! ```

mod columns;
mod costs;
mod excerpt;
mod graph;
mod layout;
mod paths;
mod shape;
mod table;
#[cfg(test)]
mod tests;

use self::columns::{Columns, split_symbol};
use self::table::{events, tables};
use crate::formats::shared::printed::lost_line_breaks;
use crate::formats::{Confidence, Format, Parser};
use crate::input::{Cleanup, Pasted};
use crate::model::ErrorKind::{Expected, Unsupported};
use crate::model::{Builder, Error, Result};

pub const FORMAT: Format = Format {
    name: "perf-report",
    producer: "perf",
    cleanups: Cleanup::ALL,
    detect: |head| detect(head.report),
    parse: Parser::Printed(parse),
};

fn detect(report: &Pasted) -> Confidence {
    let has = |is_evidence: fn(&str) -> bool| report.lines().any(|(_, line)| is_evidence(line));
    let text = report.text();
    let has_count = text.contains("Event count (approx.)");
    if !text.contains('%') {
        Confidence::Table.when(has_count && has(|line| Columns::of_titles(line).is_some()))
    } else if has_count || has(|line| events(line).is_some()) {
        Confidence::Table
    } else if has(|line| Columns::of_titles(line).is_some()) {
        Confidence::Columns
    } else {
        Confidence::Row.when(has(|line| Columns::of_row(line, 1).is_some()))
    }
}

fn parse(report: &Pasted, builder: &mut Builder) -> Result<()> {
    for (number, line) in report.lines() {
        if split_symbol(line).is_some_and(|(_, symbol)| split_symbol(symbol).is_some())
            || line.contains("Event count") && line.contains("% ")
        {
            return Err(lost_line_breaks(number, "this report of perf"));
        } else if line.trim_start_matches([' ', '#']).starts_with("Baseline ") {
            let advice = "compare the recordings with `proftui diff OLD.data NEW.data`";
            return Err(Error::at(number, Unsupported("the output of `perf diff`".into(), advice.into())));
        }
    }
    let tables = tables(report, builder)?;
    if tables.is_empty() {
        let expected = "rows such as `50.81%  depot  [.] weigh`; this report of perf is cut off or empty";
        return Err(Error::new(Expected(expected.into())));
    }
    costs::add(&tables, builder)
}
