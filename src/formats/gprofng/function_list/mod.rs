//! Function lists of gprofng and Oracle Developer Studio: flat tables of exclusive and inclusive costs.
//!
//! ```text
//! Functions sorted by metric: Exclusive Total CPU Time
//! Excl. Total   Incl. Total    Name
//! CPU           CPU
//!  sec.      %   sec.      %
//! 0.900 100.00  0.900 100.00   <Total>
//! 0.600  66.67  0.600  66.67   smooth(int, int)
//! ```

mod delimited;
#[cfg(test)]
mod tests;

use std::borrow::Cow;

use itertools::Itertools;

use crate::formats::gprofng::header::{Cell, Header, Scope};
use crate::formats::gprofng::names;
use crate::formats::gprofng::sections::{Section, Title, sections};
use crate::formats::gprofng::values::Values;
use crate::formats::shared::printed::{Scale, each_row, is_number, warn_of_one_line, words};
use crate::formats::shared::tally::rounding;
use crate::formats::{Confidence, Format, Parser};
use crate::input::{Cleanup, Pasted};
use crate::model::WarningKind::{CutOff, Damaged, Incomplete, Inconsistent, Recovered, Skipped};
use crate::model::{Bound, Builder, Error, ErrorKind, FrameId, Kind, MetricId, Result, Shape, StackId};

pub const FORMAT: Format = Format {
    name: "function-list",
    producer: "gprofng",
    cleanups: Cleanup::ALL,
    detect: |head| Confidence::Table.when(detect(head.report)),
    parse: Parser::Printed(parse),
};

/// Other tables of gprofng are detected too, so that they are refused by name.
fn detect(report: &Pasted) -> bool {
    let is_table =
        |section: &Section| matches!(section.title, Title::Functions | Title::Other) && section.has_header();
    sections(report.text()).iter().any(is_table)
        || report.lines().any(|(_, line)| delimited::separator(line).is_some())
}

fn parse(report: &Pasted, builder: &mut Builder) -> Result<()> {
    builder.set_shape(Shape::Flat);
    let mut lists = Vec::new();
    for section in sections(report.text()) {
        if section.is_function_list() {
            lists.push(read_text(&section, builder));
        } else if section.is_tree() {
            builder.warn(section.line, Skipped("a call tree, which --format calltree opens".into()));
        }
        section.warn_if_other(builder);
    }
    lists.extend(delimited::tables(report).iter().map(|table| delimited::read(table, builder)));
    if lists.is_empty() {
        let message = "a function list; of gprofng's reports, those of -functions and -calltree are read, \
             and not callers and callees, lines, or threads";
        return Err(Error::new(ErrorKind::Expected(message.into())));
    }
    let mut seen = Vec::new();
    for list in lists {
        match list.and_then(|list| list.add_to(builder, &mut seen)) {
            Err(error) if !seen.is_empty() => builder.warn(error.line, Recovered(error)),
            added => added?,
        }
    }
    let symbols = builder.symbols();
    if symbols.functions().any(|function| symbols.kind(function) == Kind::Lost) {
        let message = "a row has no name: the file is cut off there, or the name looked like an HTML tag";
        builder.warn(None, Damaged(message.into()));
    }
    Ok(())
}

fn read_text<'a>(section: &Section<'a>, builder: &mut Builder) -> Result<List<'a>> {
    let (header, start) = Header::read(section)?;
    let (first_line, text) = section.body_from(start);
    let lines: Vec<_> = if section.body.get(..start).is_some_and(|above| above.ends_with('\n')) {
        (first_line..).zip(text.lines()).collect()
    } else {
        warn_of_one_line(builder, first_line);
        broken_up(text.lines().next().unwrap_or_default(), &header).map(|row| (first_line, row)).collect()
    };
    let mut names = Vec::new();
    let mut numbers = Vec::new();
    let mut cells = Vec::new();
    each_row(lines.into_iter(), builder, "a function with a number for each column", |number, line| {
        cells.truncate(names.len() * header.cells.len());
        names.push(header.split(line, &mut cells)?.into());
        numbers.push(number);
        Some(())
    });
    cells.truncate(names.len() * header.cells.len());
    Ok(List { values: Values::read(&header, numbers, &cells, builder), header, line: section.line, names })
}

/// Splits a list that lost its line breaks into rows, at each run of as many numbers as a row has.
fn broken_up<'a>(line: &'a str, header: &Header) -> impl Iterator<Item = &'a str> {
    let mut ends = Vec::new();
    // The offsets of the numbers since the last name or row.
    let mut run = Vec::new();
    for (at, word) in words(line) {
        run.push(at);
        if !is_number(word) {
            run.clear();
        } else if run.len() == header.cells.len() {
            ends.push(run.get(run.len() - header.before_name).copied().unwrap_or(at + word.len()));
            run.clear();
        }
    }
    ends.push(line.len());
    ends.into_iter().scan(0, |start, end| line.get(std::mem::replace(start, end)..end))
}

/// One table. Its first row is `<Total>`, unless that was left out of the copy or the rows were sorted again.
#[derive(Debug)]
struct List<'a> {
    header: Header,
    line: u64,
    names: Vec<Cow<'a, str>>,
    values: Values,
}

impl List<'_> {
    /// Adds the metrics that are not among those `seen` in an earlier list.
    fn add_to(&self, builder: &mut Builder, seen: &mut Vec<MetricId>) -> Result<()> {
        let error = |message: &'static str| Error::at(self.line, ErrorKind::NoSamples(message.into()));
        let first = self.names.first().ok_or_else(|| error("no row of the function list is whole"))?;
        // Below the first row, an empty name is that of a function.
        let moved = || self.names.iter().position(|name| names::is_total(name) && name.contains('<'));
        let total_row = if names::is_total(first) { Some(0) } else { moved() };
        let known = seen.len();
        let functions = self.names.iter().enumerate().filter(|&(row, _)| Some(row) != total_row);
        let frames: Vec<_> =
            functions.map(|(row, name)| (row, builder.frame(names::frame_info(name)))).collect();
        let costs = |position| {
            frames.iter().filter_map(move |&(row, frame)| Some((frame, self.values.get(row, position)?)))
        };
        if total_row.is_none() {
            let message = "the list has no `<Total>` row, so the total is that of its rows";
            builder.warn(self.line, Incomplete(message.into()));
        }
        let cells: Vec<&Cell> = self.header.kept().collect();
        for (position, cell) in cells.iter().enumerate() {
            if cell.scale == Scale::Ratio {
                let name = format!("{} ({:?})", cell.name, cell.scope);
                for (frame, value) in costs(position) {
                    builder.state_ratio(builder.symbols().function_of(frame), &name, Scale::ratio(value));
                }
                continue;
            }
            let metric = self.values.metric(position, &cell.name, builder);
            if known == 0 && self.header.sorted_by() == Some(position) {
                builder.set_default_metric(metric);
            }
            if !seen.contains(&metric) {
                seen.push(metric);
                let column =
                    |scope| cells.iter().position(|other| **other == Cell { scope, ..(*cell).clone() });
                let whole = total_row.and_then(|row| self.values.get(row, position));
                builder.metric_mut(metric).has_self = column(Scope::Exclusive).is_some();
                let listed: Vec<_> = column(Scope::Exclusive).into_iter().flat_map(costs).collect();
                add_self_costs(builder, metric, &listed, whole, listed.len() == frames.len(), self.line);
                for position in [Scope::Exclusive, Scope::Inclusive].into_iter().filter_map(column) {
                    self.values.expect_shares(position, metric, builder);
                }
                let totals = column(Scope::Inclusive).into_iter().flat_map(costs);
                add_totals(builder, metric, totals, &listed, whole);
            }
        }
        let useless = "skipped: a function list with no new metric that adds up";
        if seen.len() > known { Ok(()) } else { Err(error(useless)) }
    }
}

/// Adds the inclusive column. The list does not tell static functions of one name apart, and one may call another.
fn add_totals(
    builder: &mut Builder,
    metric: MetricId,
    totals: impl Iterator<Item = (FrameId, i64)>,
    self_costs: &[(FrameId, i64)],
    whole: Option<i64>,
) {
    let own =
        self_costs.iter().copied().into_grouping_map().fold(0i64, |sum, _, cost| sum.saturating_add(cost));
    for (frame, totals) in totals.into_group_map() {
        let function = builder.symbols().function_of(frame);
        let sum = totals.iter().copied().fold(0, i64::saturating_add);
        let may_nest =
            totals.iter().filter(|&&total| total != 0).count() > 1 && own.get(&frame) != Some(&sum);
        builder.state_total(function, metric, whole.filter(|_| may_nest).map_or(sum, |whole| sum.min(whole)));
        if may_nest {
            builder.bound_total(function, Bound::Upper);
        }
    }
}

/// Adds the exclusive column, if any, as self costs. The rest of `whole`, the `<Total>` row, goes to the root.
/// `has_all` is false if some cell held no number.
fn add_self_costs(
    builder: &mut Builder,
    metric: MetricId,
    costs: &[(FrameId, i64)],
    whole: Option<i64>,
    has_all: bool,
    line: u64,
) {
    for &(frame, cost) in costs {
        let stack = builder.stack([frame]);
        builder.cost(stack, metric, cost);
    }
    let listed = costs.iter().map(|&(_, cost)| cost).fold(0, i64::saturating_add);
    let rows = costs.iter().filter(|&&(_, cost)| cost != 0).count();
    let Some(whole) = whole else { return builder.set_partial() };
    let rest = whole.saturating_sub(listed);
    let rounding = rounding(metric, rows, builder);
    builder.cost(StackId::ROOT, metric, rest);
    if rest < -rounding {
        builder.warn(line, Inconsistent("the functions add up to more than `<Total>`".into()));
    } else if has_all && builder.metric_mut(metric).has_self && rest > rounding {
        let message = "the list is cut short: what its rows leave of `<Total>` counts in the total only";
        builder.warn(line, CutOff(message.into()));
        builder.set_partial();
    }
}
