//! What pstats prints: the table of `print_stats`, and the pairs of `print_callers` and `print_callees`.
//!
//! ```text
//!          800024 function calls (800019 primitive calls) in 0.196 seconds
//!
//!    ncalls  tottime  percall  cumtime  percall filename:lineno(function)
//!       4/1    0.000    0.000    0.174    0.174 app.py:4(unpack)
//!
//! Function             was called by...
//!                          ncalls  tottime  cumtime
//! app.py:4(unpack)     <-     3/1    0.000    0.112  app.py:6(open_box)
//!                               1    0.000    0.174  app.py:8(main)
//! ```

use foldhash::HashSet;
use nom::Parser as _;
use nom::bytes::complete::{tag, take_until};
use nom::character::complete::{char, digit1};
use nom::combinator::{opt, rest};
use nom::multi::many_m_n;
use nom::sequence::terminated;

use super::stats::{self, Calls, Row, Stats};
use crate::formats::shared::grammar::{Parsed, cell, integer, location, matched, seconds};
use crate::formats::shared::printed::{check_name_uses, each_row, no_rows, warn_of_another_report};
use crate::formats::shared::units::MILLISECOND;
use crate::formats::{Confidence, Format, Parser};
use crate::input::{Cleanup, Pasted};
use crate::model::WarningKind::Incomplete;
use crate::model::{Builder, FrameId, Result};

const LAST_COLUMN: &str = "filename:lineno(function)";

pub const FORMAT: Format = Format {
    name: "pstats-text",
    producer: "Python",
    // Remarks are not removed, since they look like the arrows of `print_callers`.
    cleanups: &[
        Cleanup::LineEnds,
        Cleanup::EscapeSequences,
        Cleanup::Entities,
        Cleanup::Spaces,
        Cleanup::Prefixes,
        Cleanup::Fences,
        Cleanup::Cells,
        Cleanup::Bullets,
        Cleanup::Bold,
    ],
    detect: |head| detect(head.report),
    parse: Parser::Printed(parse),
};

fn detect(report: &Pasted) -> Confidence {
    let has_heading =
        report.text().contains(LAST_COLUMN) || report.lines().any(|(_, line)| heading(line).is_some());
    let has_row = || report.lines().any(|(_, line)| table_row(line).is_some());
    if has_heading { Confidence::Table } else { Confidence::Row.when(has_row()) }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Section {
    Table,
    Callers,
    Callees,
}

/// A function's file, line and name.
type Key<'a> = (&'a str, u32, &'a str);

#[derive(Default)]
struct Printed<'a> {
    /// Each function, with its self time and its total.
    rows: Vec<(Key<'a>, i64, i64)>,
    pairs: Vec<Pair<'a>>,
    /// The function whose callers or callees are being listed.
    subject: Option<Key<'a>>,
}

struct Pair<'a> {
    caller: Key<'a>,
    callee: Key<'a>,
    count: i64,
    times: Option<(i64, i64)>,
}

fn parse(report: &Pasted, builder: &mut Builder) -> Result<()> {
    let mut summaries = report.lines().filter_map(|(number, line)| Some((number, summary(line)?)));
    let first = summaries.next().map(|(_, summary)| summary);
    // One run may be printed several times, in different orders.
    let another = summaries.find(|&(_, summary)| Some(summary) != first).map(|(number, _)| number);
    let lines: Vec<_> = report.lines().take_while(|&(number, _)| Some(number) != another).collect();
    let is_start = |line: &str| heading(line).is_some() || table_row(line).is_some();
    let start = lines.iter().position(|(_, line)| is_start(line)).unwrap_or(lines.len());
    let mut printed = Printed::default();
    for lines in lines[start..].chunk_by(|_, (_, line)| heading(line).is_none()) {
        let section = heading(lines[0].1).unwrap_or(Section::Table);
        let is_title = |line: &str| heading(line).is_some() || line.trim_ascii_start().starts_with("ncalls ");
        let rows = lines.iter().copied().filter(|(_, line)| !is_title(line));
        each_row(rows, builder, "a row of pstats", |_, line| printed.add(section, line));
    }
    if printed.rows.is_empty() && printed.pairs.iter().all(|pair| pair.times.is_none()) {
        return Err(no_rows(report, "ncalls", "this pstats report", "rows below `ncalls  tottime`"));
    }
    let ends = printed.pairs.iter().flat_map(|pair| [pair.caller, pair.callee]);
    check_name_uses(ends.map(|(file, _, name)| (file.len() + name.len(), 1)), builder)?;
    if let Some((number, line)) = lines.iter().find(|(_, line)| line.contains("List reduced from ")) {
        let message = format!("the report has only some of the functions: {}", line.trim());
        builder.warn(*number, Incomplete(message.into()));
        builder.set_partial();
    }
    if let Some((calls, _)) = first {
        builder.fact("Function calls", &calls.to_string());
    } else if !printed.rows.is_empty() {
        let message = "`N function calls in T seconds` is missing, so the total is that of these rows alone";
        builder.warn(None, Incomplete(message.into()));
        builder.set_partial();
    }
    if let Some(number) = another {
        warn_of_another_report(builder, number);
    }
    let stats = Stats { total: first.map(|(_, time)| time), ..printed.into_stats(builder) };
    stats.add_to(builder);
    Ok(())
}

impl<'a> Printed<'a> {
    fn add(&mut self, section: Section, line: &'a str) -> Option<()> {
        if section == Section::Table {
            self.rows.push(table_row(line)?);
            return Some(());
        }
        let arrow = if section == Section::Callers { " <-" } else { " ->" };
        let mut other = line;
        if let Some((subject, rest)) = line.split_once(arrow).filter(|_| timed_call(line).is_none()) {
            self.subject = key(subject);
            other = rest;
        }
        let subject = self.subject?;
        if !other.trim_ascii().is_empty() {
            let (other, count, times) = timed_call(other).or_else(|| counted_call(other))?;
            let (caller, callee) =
                if section == Section::Callers { (other, subject) } else { (subject, other) };
            self.pairs.push(Pair { caller, callee, count, times });
        }
        Some(())
    }

    /// Takes each function and each pair once, however often it was printed.
    fn into_stats(self, builder: &mut Builder) -> Stats {
        let mut frame = |(file, line, name): Key| -> FrameId { stats::frame(file, line, name, builder) };
        let mut seen = HashSet::default();
        let rows = self.rows.into_iter().filter(|&row| seen.insert(row));
        let rows = rows.map(|(key, self_time, total)| Row { frame: frame(key), self_time, total }).collect();
        let mut seen = HashSet::default();
        let pairs = self.pairs.into_iter().filter(|pair| seen.insert((pair.caller, pair.callee)));
        let calls = pairs.map(|Pair { caller, callee, count, times }| Calls {
            caller: frame(caller),
            callee: frame(callee),
            count,
            times,
        });
        Stats { rows, calls: calls.collect(), total: None, resolution: MILLISECOND }
    }
}

fn heading(line: &str) -> Option<Section> {
    let line = line.trim_ascii();
    match line.strip_prefix("Function ").map(str::trim_ascii_start) {
        Some("was called by...") => Some(Section::Callers),
        Some("called...") => Some(Section::Callees),
        _ => (line.starts_with("ncalls ") && line.ends_with(LAST_COLUMN)).then_some(Section::Table),
    }
}

/// The calls and the time of `9 function calls (7 primitive calls) in 0.196 seconds`.
fn summary(line: &str) -> Option<(i64, i64)> {
    let grammar = (cell(integer), tag("function calls"), take_until("in "), tag("in"), cell(seconds));
    matched(grammar, line).map(|(calls, .., time)| (calls, time))
}

/// `4`, or `4/1` of which one was not recursive.
fn call_count(text: &str) -> Parsed<'_, i64> {
    cell(terminated(integer, opt((char('/'), digit1)))).parse(text)
}

/// A function that was never called has no times for each call.
fn table_row(line: &str) -> Option<(Key<'_>, i64, i64)> {
    let (_, times, label) = matched((call_count, many_m_n(2, 4, cell(seconds)), rest), line)?;
    match times[..] {
        [self_time, _, total, _] | [self_time, _, total] | [self_time, total] => {
            Some((key(label)?, self_time, total))
        }
        _ => None,
    }
}

type Call<'a> = (Key<'a>, i64, Option<(i64, i64)>);

fn timed_call(text: &str) -> Option<Call<'_>> {
    let (count, self_time, total, label) = matched((call_count, cell(seconds), cell(seconds), rest), text)?;
    Some((key(label)?, count, Some((self_time, total))))
}

/// `app.py:8(main)(1)    2.459` from the `profile` module. The time is not that of these calls.
fn counted_call(text: &str) -> Option<Call<'_>> {
    let (label, count) = text.rsplit_once('(')?;
    let (count, ..) = matched((integer, char(')'), cell(seconds)), count)?;
    Some((key(label)?, count, None))
}

/// `app.py:8(main)` or `{built-in method time.sleep}`, without any remark after it.
fn key(label: &str) -> Option<Key<'_>> {
    let label = label.split(" <--").next()?.split(" <==").next()?.trim_ascii();
    if label.starts_with('{') {
        return (label.find('}') == Some(label.len() - 1)).then_some(("", 0, label));
    }
    let inner = label.strip_suffix(')')?;
    let ((file, line), name) =
        inner.match_indices('(').find_map(|(at, _)| Some((line_before(&inner[..at])?, &inner[at + 1..])))?;
    // Another row in the name shows that line breaks were lost.
    (!name.contains(") ")).then_some((file, line, name))
}

/// [`location`], which here gives up at once unless `text` ends in a line number: it is tried at every `(` of a label.
fn line_before(text: &str) -> Option<(&str, u32)> {
    let has_line = text.trim_end_matches(|c: char| c.is_ascii_digit()).ends_with(':');
    if has_line { location(text) } else { None }
}

#[cfg(test)]
mod tests {
    use crate::formats::shared::printed::testing::{
        assert_reads, call, function, one_line, stated, text, totals,
    };
    use crate::formats::testing::{error_of, open, stacks, warnings};
    use crate::model::{Bound, Shape};

    const SELF_TIMES: [&str; 3] = [
        "<genexpr> 95000000",
        "{built-in method builtins.sum} 79000000",
        "{built-in method time.sleep} 22000000",
    ];
    const HEADER: &str = "9 function calls in 1.000 seconds\n\nncalls tottime percall cumtime percall filename:lineno(function)\n";

    #[test]
    fn the_table_and_either_list_of_pairs_agree() {
        let all = text("pstats-text/all.txt");
        let parts: Vec<_> = all.split("   Ordered by").collect();
        for (report, shape) in [
            (&all[..], Shape::Estimated),
            (&parts[..2].concat(), Shape::Flat),
            (parts[2], Shape::Estimated),
            (parts[3], Shape::Estimated),
        ] {
            assert_reads(report, "time", &SELF_TIMES, "");
            let profile = open(report);
            assert_eq!((profile.shape, totals(&profile)), (shape, vec![196_000_000]));
            assert_eq!(stated(&profile, "time", "main"), Some(196_000_000));
            let expected = (shape == Shape::Estimated).then_some((Some(3), 112_000_000));
            assert_eq!(call(&profile, "unpack", "open_box"), expected);
        }
    }

    #[test]
    fn the_profile_module_has_counts_for_pairs() {
        let profile = open(text("pstats-text/profile-module.txt"));
        assert_eq!(stacks(&profile, "time"), ["<genexpr> 1227000000", "sum 1232000000"]);
        assert_eq!(call(&profile, "unpack", "weigh"), Some((Some(4), 2_459_000_000)));
    }

    #[test]
    fn namesakes_in_one_file_have_a_bound_for_a_total() {
        let rows = "1 0.400 0.400 1.000 1.000 C:\\a (1).py:3(__init__)\n1 0.600 0.600 0.600 0.600 C:\\a (1).py:9(__init__)  <-- slow\n";
        let profile = open(format!("{HEADER}{rows}"));
        assert_eq!(stated(&profile, "time", "__init__"), Some(1_000_000_000));
        assert_eq!(profile.bounded_totals[&function(&profile, "__init__")], Bound::Upper);
    }

    #[test]
    fn a_run_printed_twice_counts_once_and_another_run_is_named() {
        let report = format!("{HEADER}1 1.000 1.000 1.000 1.000 a.py:1(f)\n\n");
        assert_reads(report.repeat(2), "time", &["f 1000000000"], "");
        let two = format!("{report}{}", report.replace("1.000", "2.000"));
        assert_reads(two, "time", &["f 1000000000"], "line 6: another report");
    }

    #[test]
    fn what_is_missing_is_said() {
        let row = "1 0.250 0.250 0.250 0.250 a.py:1(f)\n";
        assert_reads(format!("{HEADER}{row}"), "time", &[" 750000000", "f 250000000"], "the rows hold 25.0%");
        assert!(warnings(&open(row)).contains("these rows alone"));
        assert!(
            error_of(format!("Look:\n{}\n", one_line(&text("pstats-text/all.txt")))).contains("line breaks")
        );
        assert!(error_of(one_line(&row.repeat(2))).contains("line breaks"));
    }
}
