//! Cuts a report into its tables: one for each event, or for each group of events.

use itertools::Itertools;
use nom::bytes::complete::tag;
use nom::character::complete::{one_of, space0};
use nom::combinator::{opt, rest};
use nom::sequence::preceded;

use super::columns::{Column, Columns, Row, split_symbol};
use super::graph::Value;
use crate::formats::shared::grammar::{cell, integer, matched, percentage};
use crate::formats::shared::printed::warn_of_another_report;
use crate::input::Pasted;
use crate::model::WarningKind::{Expected, Incomplete};
use crate::model::{Builder, Limit, Result, Rounded};
use crate::text::decimal::proportion;

/// The lines of `--header` that are kept, and their labels here.
const FACTS: [(&str, &str); 3] =
    [("cmdline", "Command"), ("perf version", "perf version"), ("captured on", "Captured")];

#[derive(Debug, Default)]
pub struct Table<'a> {
    /// Empty in an excerpt.
    pub events: Vec<&'a str>,
    /// The number of samples, and the unit in which perf rounded it: 1000 for `2K`.
    pub samples: Option<(i64, i64)>,
    /// The sum of all periods.
    pub event_count: Option<i64>,
    /// The total that a branch of `-g count` or `-g period` is a part of. `None` if the report does not say.
    pub count_unit: Option<i64>,
    /// `--symbols` with one name puts it above the table, in place of its column.
    pub sole_symbol: Option<&'a str>,
    pub columns: Columns,
    pub rows: Vec<Row<'a>>,
}

/// The samples and the events of `Samples: 2K of event 'cycles'` or `... of events 'anon group { cycles, faults }'`.
pub fn events(line: &str) -> Option<((i64, i64), Vec<&str>)> {
    let unit = |letter| match letter {
        Some('K') => 1000,
        Some('M') => 1_000_000,
        Some(_) => 1_000_000_000,
        None => 1,
    };
    let start = (opt(cell(tag("#"))), cell(tag("Samples:")));
    let grammar = preceded(start, (integer, opt(one_of("KMG")), space0, tag("of event"), rest));
    let (count, letter, .., names) = matched(grammar, line)?;
    let (kind, names) = names.split_once('\'')?;
    let (names, _) = names.split_once('\'')?;
    let members = names.split_once("{ ").and_then(|(_, members)| members.strip_suffix(" }"));
    let names = match members.or(kind.starts_with('s').then_some(names)) {
        Some(members) => members.split(", ").collect(),
        None => vec![names],
    };
    Some(((count, unit(letter)), names))
}

fn number_after(label: &str, line: &str) -> Option<i64> {
    matched(preceded(space0, integer), line.split_once(label)?.1)
}

/// The tables that have rows.
pub fn tables<'a>(report: &'a Pasted, builder: &mut Builder) -> Result<Vec<Table<'a>>> {
    let mut tables = Vec::new();
    let mut table = Table::default();
    let mut unread = Vec::new();
    let mut follows_gap = true;
    let mut sole_symbol = None;
    for (number, line) in report.lines() {
        let text = line.trim_ascii();
        let heading = events(line);
        let titles = Columns::of_titles(line);
        if (heading.is_some() || titles.is_some()) && !table.rows.is_empty() {
            tables.push(std::mem::take(&mut table));
            let is_new = |(_, events): &(_, Vec<&str>)| {
                tables.iter().all(|it: &Table| !it.events.is_empty() && it.events != *events)
            };
            if !heading.as_ref().is_some_and(is_new) {
                warn_of_another_report(builder, number);
                break;
            }
            Limit::METRICS.check(tables.len())?;
        }
        table.event_count = number_after("Event count (approx.):", line).or(table.event_count);
        if let Some((samples, events)) = heading {
            Limit::METRICS.check(events.len())?;
            table.samples = Some(samples);
            table.events = events;
        } else if let Some(titles) = titles {
            table.columns = titles;
        } else if let Some(comment) = text.strip_prefix('#') {
            sole_symbol = comment.strip_prefix(" symbol: ").or(sole_symbol);
            read_comment(number, comment, builder);
        } else if text.is_empty() {
            table.rows.last_mut().into_iter().for_each(|row| row.graph.meet_gap());
            follows_gap = true;
            continue;
        } else if table.add(number, line, follows_gap).is_some() {
            // Unread lines may be prose after the report, but not if another row follows them.
            for number in unread.drain(..) {
                builder.warn(number, Expected("a row or a call graph".into()));
            }
            follows_gap = false;
            continue;
        } else if !table.rows.is_empty() {
            let is_row = split_symbol(text).is_some() || matched(cell(percentage), text).is_some();
            if is_row || !follows_gap {
                builder.warn(number, Expected("a row or a call graph".into()));
                // The graph of a damaged row must not join the row before.
                if is_row {
                    table.rows.push(Row::default());
                }
            } else {
                unread.push(number);
            }
            continue;
        }
        unread.clear();
        follows_gap = true;
    }
    tables.push(table);
    for table in &mut tables {
        table.rows.retain(|row| !row.name.is_empty());
        table.count_unit = table.count_unit();
        table.sole_symbol = sole_symbol.filter(|_| !table.columns.has(Column::Symbol));
        if let Some(symbol) = table.sole_symbol {
            table.rows.iter_mut().for_each(|row| row.name = symbol);
        }
        if !table.columns.has(Column::SelfShare) {
            table.derive_shares();
        }
    }
    Ok(tables.into_iter().filter(|table| !table.rows.is_empty()).collect_vec())
}

fn read_comment(number: u64, comment: &str, builder: &mut Builder) {
    if let Some(lost @ 1..) = number_after("Total Lost Samples:", comment) {
        builder.warn(number, Incomplete(format!("perf lost {lost} samples while it recorded").into()));
    }
    let Some((key, text)) = comment.split_once(':') else { return };
    if let Some((_, label)) = FACTS.iter().find(|(known, _)| *known == key.trim_ascii()) {
        builder.fact(label, text);
    }
}

impl<'a> Table<'a> {
    pub fn event_columns(&self) -> usize {
        self.events.len().max(1)
    }

    /// For a report whose `-F` asks for counts alone. Its graphs are still read by each row's share.
    fn derive_shares(&mut self) {
        let count = |row: &Row| row.periods.first().or(row.samples.first()).copied().unwrap_or(0);
        let listed = self.rows.iter().map(count).fold(0, i64::saturating_add);
        let whole = self.event_count.filter(|_| self.columns.has(Column::Period) && self.events.len() == 1);
        for row in &mut self.rows {
            row.self_shares = vec![proportion(Rounded::WHOLE_SHARE, count(row), whole.unwrap_or(listed))];
        }
    }

    /// The branches are taken to count periods if one exceeds the number of samples, and samples otherwise.
    fn count_unit(&self) -> Option<i64> {
        let values = self.rows.iter().flat_map(|row| &row.graph.branches).map(|branch| branch.value);
        let counts =
            values.filter_map(|value| if let Value::Count(count) = value { Some(count) } else { None });
        let Some(largest) = counts.max() else { return Some(1) };
        let (samples, unit) = self.samples?;
        let listed =
            self.rows.iter().filter_map(|row| row.samples.first().copied()).reduce(i64::saturating_add);
        if largest >= samples.saturating_add(1).saturating_mul(unit) {
            self.event_count
        } else if unit == 1 {
            Some(samples)
        } else {
            listed
        }
    }

    fn add(&mut self, number: u64, line: &'a str, follows_gap: bool) -> Option<()> {
        let events = self.event_columns();
        if self.columns.kinds.is_empty() {
            self.columns = Columns::of_row(line, events)?;
        }
        if let Some(row) = self.columns.row(number, line, events) {
            self.rows.push(row);
            return Some(());
        } else if self.columns.is_hierarchy && matched(cell(percentage), line).is_some() {
            return Some(());
        }
        let row = self.rows.last_mut().filter(|_| split_symbol(line).is_none())?;
        row.graph.add(number, line, row.indent, follows_gap)
    }
}
