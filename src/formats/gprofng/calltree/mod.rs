//! Call trees of gprofng and Oracle Developer Studio, as `-calltree` prints them and as the GUI exports them.
//!
//! ```text
//! Functions Call Tree. Metric: Attributed Total CPU Time
//! Attr. Total    Name
//! CPU
//!  sec.      %
//! 0.900 100.00   +-<Total>
//! 0.900 100.00     +-main
//! ```

mod guides;
mod rows;
#[cfg(test)]
mod tests;

use itertools::Itertools;

use self::guides::Clues;
use self::rows::{Row, Rows};
use crate::formats::gprofng::names;
use crate::formats::gprofng::sections::{Section, Title, sections};
use crate::formats::shared::printed::Scale;
use crate::formats::{Confidence, Format, Parser};
use crate::input::{Cleanup, Pasted};
use crate::model::WarningKind::{CutOff, Incomplete, Inferred, Recovered, Skipped};
use crate::model::{Builder, Direction, Error, ErrorKind, IndentedTree, MetricId, Result};

/// The metrics of the trees read so far.
type Seen = Vec<MetricId>;
/// The positions of some values in a row, and their metrics.
type Columns = (Vec<usize>, Vec<MetricId>);

/// A row's depth in its tree.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Nesting {
    depth: usize,
    /// The report also allows another parent for the row.
    is_inferred: bool,
}

pub const FORMAT: Format = Format {
    name: "calltree",
    producer: "gprofng",
    cleanups: Cleanup::ALL,
    detect: |head| Confidence::Tree.when(sections(head.report.text()).iter().any(Section::is_tree)),
    parse: Parser::Printed(parse),
};

fn parse(report: &Pasted, builder: &mut Builder) -> Result<()> {
    let sections = sections(report.text());
    if !sections.iter().any(Section::is_tree) {
        let message = "a title such as `Functions Call Tree. Metric: ...`, and rows with `+-`";
        return Err(Error::new(ErrorKind::Expected(message.into())));
    }
    let mut seen = Vec::new();
    let limit = print_limit(report.text());
    for section in &sections {
        if section.is_function_list() {
            builder.fact("Also holds", "a function list, which --format function-list opens");
        } else if section.is_tree() {
            match read_tree(section, limit, &mut seen, builder) {
                Err(error) if !seen.is_empty() => builder.warn(error.line, Recovered(error)),
                read => read?,
            }
        }
        section.warn_if_other(builder);
    }
    Ok(())
}

/// The number of rows after which `-limit` ends a report, if its answer was saved too.
fn print_limit(text: &str) -> Option<usize> {
    text.split_once("Print limit set to ")?.1.split_ascii_whitespace().next()?.parse().ok()
}

/// Reads the metrics of a tree that are not among those `seen` in an earlier one.
fn read_tree(section: &Section, limit: Option<usize>, seen: &mut Seen, builder: &mut Builder) -> Result<()> {
    let rows = Rows::read(section, builder)?;
    let empty = || Error::at(section.line, ErrorKind::NoSamples("no row of the call tree is whole".into()));
    let root = rows.rows.first().ok_or_else(empty)?;
    let first = usize::from(names::is_total(root.name));
    let (positions, metrics) = new_metrics(section.line, &rows, seen, builder)?;
    let nestings = nestings_by_column(&rows, first, builder).unwrap_or_else(|| {
        let digits = metrics.iter().map(|&metric| builder.metric_mut(metric).resolution);
        let order = rows.header.sorted_by().filter(|_| !section.heading.contains("by: name"));
        let metrics = positions.iter().copied().zip(digits).collect();
        guides::nestings(Clues { rows: &rows, metrics, order }, first)
    });
    warn_of_gaps(section, &nestings, builder);
    // The last row of a whole tree has no ancestor with a later sibling.
    if let Some(last) = rows.rows.last().filter(|last| last.guides > 0 || limit == Some(rows.rows.len())) {
        let message =
            "the call tree is cut off, so the cost of the missing rows counts as their callers' own";
        builder.warn(last.line, CutOff(message.into()));
        builder.set_partial();
    }

    let mut tree = IndentedTree::new(Direction::TopDown, metrics);
    let mut totals = Vec::new();
    for (index, row) in rows.rows.iter().enumerate() {
        totals.clear();
        totals.extend(positions.iter().map(|&position| rows.values.row(index)[position]));
        let lost = positions.iter().positions(|&position| rows.values.get(index, position).is_none());
        let Some(nesting) = index.checked_sub(first).and_then(|index| nestings.get(index)) else {
            tree.whole(&totals, row.line);
            lost.for_each(|column| tree.lose_total(column));
            continue;
        };
        let unwrapped = row.name.contains('\n').then(|| row.name.replace('\n', " "));
        let frame = builder.frame(names::frame_info(unwrapped.as_deref().unwrap_or(row.name)));
        let stack = tree.row(builder, nesting.depth, frame, &totals, row.line);
        lost.for_each(|column| tree.lose_total(column));
        if nesting.is_inferred
            && let Some(stack) = stack
        {
            builder.infer(stack);
        }
    }
    tree.finish(builder);
    Ok(())
}

/// The additive metrics that no earlier tree had, and their positions in a row.
fn new_metrics(line: u64, rows: &Rows, seen: &mut Seen, builder: &mut Builder) -> Result<Columns> {
    let mut metrics = Vec::new();
    let is_first = seen.is_empty();
    for (position, cell) in rows.header.kept().enumerate() {
        if cell.scale == Scale::Ratio {
            builder.warn(line, Skipped(format!("`{}` is a ratio, which has no self cost", cell.name).into()));
            continue;
        }
        let metric = rows.values.metric(position, &cell.name, builder);
        if is_first && rows.header.sorted_by() == Some(position) {
            builder.set_default_metric(metric);
        }
        if !seen.contains(&metric) {
            seen.push(metric);
            rows.values.expect_shares(position, metric, builder);
            metrics.push((position, metric));
        }
    }
    if !metrics.is_empty() {
        return Ok(metrics.into_iter().unzip());
    }
    let message = if is_first {
        "the call tree has no metric that adds up; print it with a time"
    } else {
        "skipped: another call tree, with no new metric"
    };
    Err(Error::at(line, ErrorKind::NoSamples(message.into())))
}

/// The nesting of each row from `first` on, or `None` if the indentation is lost. A child stands two or three columns to
/// the right of its parent, and a few rows that do not are damage.
fn nestings_by_column(rows: &Rows, first: usize, builder: &mut Builder) -> Option<Vec<Nesting>> {
    let (root, body) = rows.rows.split_at_checked(first).filter(|_| !rows.is_one_line)?;
    let mut open = Vec::<&Row>::new();
    let mut nestings = Vec::with_capacity(body.len());
    for row in body {
        let kept = open.partition_point(|outer| outer.column < row.column);
        let is_sibling =
            open.get(kept).is_some_and(|other| (other.column, other.guides) == (row.column, row.guides));
        let is_child = |parent: &Row| (2..=3).contains(&row.column.saturating_sub(parent.column));
        let is_first_child = kept == open.len() && open.last().copied().or(root.first()).is_none_or(is_child);
        open.truncate(kept);
        open.push(row);
        nestings.push(Nesting { depth: kept, is_inferred: !is_sibling && !is_first_child });
    }
    let misfits = || body.iter().zip(&nestings).filter(|(_, nesting)| nesting.is_inferred);
    let is_flush = root.first().zip(body.first()).is_some_and(|(root, child)| child.column < root.column + 2);
    if is_flush || misfits().count() > 2 + body.len() / 10 {
        let message = "the call tree lost its indentation, so depths come from its bars and values";
        builder.warn(body.first()?.line, Inferred(message.into()));
        return None;
    }
    for (row, _) in misfits() {
        let message =
            "the row is not indented like a child or a sibling of one above; its caller is inferred";
        builder.warn(row.line, Inferred(message.into()));
    }
    Some(nestings)
}

/// Warns of inferred callers, and of collapsed rows whose cost ends up as their callers' self cost.
fn warn_of_gaps(section: &Section, nestings: &[Nesting], builder: &mut Builder) {
    if nestings.iter().any(|nesting| nesting.is_inferred) {
        let message = "the rows that could have another caller are marked inferred";
        builder.warn(None, Inferred(message.into()));
    }
    if section.title == Title::ExportedTree {
        builder.fact("View", section.heading.trim_end_matches("Metric:"));
        if !section.heading.contains("Threshold: 0%") {
            builder.set_partial();
        }
        let message =
            "an exported tree leaves out what was collapsed, so a leaf's self cost can include callees";
        builder.warn(None, Incomplete(message.into()));
    }
}
