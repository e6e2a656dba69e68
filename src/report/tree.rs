//! `proftui tree`: the call tree.

use std::cell::Cell;
use std::io::{self, Write};

use serde::Serialize;

use super::json::{Function, Keyed};
use super::table::{Table, cell, change_cells, write_marks};
use super::{Report, Streamed, snapshot_number, write_json};
use crate::analysis::{CostPair, Node, NodeId, Tree};
use crate::model::{Direction, Shape, Unit};

const READABLE_ROWS: usize = 200;
/// Text leaves out smaller nodes, unless the user chose the cut.
const READABLE_PERCENT: f64 = 1.0;
/// Deeper rows give their depth as a number.
const MAX_INDENT: usize = 40;

/// The nodes to write, in pre-order.
type Nodes<'a> = &'a mut dyn Iterator<Item = Node>;

#[derive(Serialize)]
struct Whole<'a, N> {
    metric: &'a str,
    unit: Unit,
    total: i64,
    #[serde(skip_serializing_if = "Option::is_none")]
    old_total: Option<i64>,
    direction: Direction,
    shape: Shape,
    snapshot: Option<u64>,
    nodes: N,
}

#[derive(Serialize)]
struct Row<'a> {
    depth: usize,
    #[serde(flatten)]
    function: Function<'a>,
    #[serde(flatten)]
    cost: Keyed,
    inferred: bool,
    #[serde(flatten)]
    old: Option<Keyed>,
}

pub fn tree(out: &mut dyn Write, report: &Report, tree: &Tree) -> io::Result<()> {
    let readable = !report.json && report.limit.is_none() && report.min_percent.is_none();
    let limit = report.limit(READABLE_ROWS);
    let min_percent = if readable { Some(READABLE_PERCENT) } else { report.min_percent };
    let report = &Report { min_percent, ..*report };
    let costs = tree.costs();
    let pruned = Cell::new(false);
    let keep = |node: &Node| {
        let kept = report.passes(node.cost.new.total.value(), costs)
            || report.passes(node.cost.old.total.value(), costs);
        pruned.set(pruned.get() || !kept);
        kept
    };
    let mut nodes = tree.preorder(NodeId::ROOT, keep).map(|(_, node)| node);
    if report.json {
        return json(out, report, tree, &mut nodes.take(limit));
    }
    text(out, report, tree, &mut nodes.by_ref().take(limit))?;
    if nodes.next().is_some() {
        writeln!(out, "... cut after {limit} rows; --limit N shows more")?;
    }
    match report.min_percent.filter(|_| pruned.get()) {
        Some(least) => writeln!(out, "... nodes below {least}% are not shown; --min-percent 0 shows all"),
        None => Ok(()),
    }
}

fn json(out: &mut dyn Write, report: &Report, tree: &Tree, nodes: Nodes) -> io::Result<()> {
    let costs = tree.costs();
    let rows = nodes.map(|Node { depth, function, cost: CostPair { new, old }, inferred, .. }| Row {
        depth: depth - 1,
        function: Function::new(costs.symbols(), function),
        cost: Keyed(["self", "total"], new),
        inferred,
        old: costs.is_comparison().then_some(Keyed(["old_self", "old_total"], old)),
    });
    let whole = Whole {
        metric: &costs.metric().name,
        unit: costs.unit(),
        total: costs.total,
        old_total: costs.old_total,
        direction: tree.direction(),
        shape: costs.shape,
        snapshot: snapshot_number(report.profile, report.query),
        nodes: Streamed(Some(rows).into()),
    };
    write_json(out, &whole)
}

fn text(out: &mut dyn Write, report: &Report, tree: &Tree, nodes: Nodes) -> io::Result<()> {
    let costs = tree.costs();
    let unit = tree.costs().unit();
    let layout = match costs.shape {
        Shape::Flat => "a flat table, grouped by module and source file",
        _ => tree.direction().name(),
    };
    report.write_heading(out, costs, layout)?;
    let titles =
        if costs.is_comparison() { ["Old total", "New total", "Change"] } else { ["Total", "%", "Self"] };
    // Bottom-up, the self cost would only repeat the total of each first row.
    let columns = if costs.is_comparison() || tree.direction() == Direction::TopDown { 3 } else { 2 };
    let mut table = Table::new(titles.into_iter().take(columns), report.query.grouping);
    let mut any_inferred = false;
    let mut totals = Vec::new();
    for Node { depth, function, cost, inferred, .. } in nodes {
        let CostPair { new, old } = cost;
        let percent = || costs.share(new.total.or_zero()).to_string();
        let numbers = match costs.is_comparison() {
            true => change_cells(old.total, new.total, unit),
            false => [cell(new.total, unit), percent(), cell(new.self_cost, unit)],
        };
        let number = if depth > MAX_INDENT + 1 { format!("[{}] ", depth - 1) } else { String::new() };
        let indent = "  ".repeat((depth - 1).min(MAX_INDENT));
        let mark = if inferred { "~ " } else { "" };
        let name = table.name(costs.symbols(), function, None);
        table.row(numbers.into_iter().take(columns).chain([format!("{indent}{number}{mark}{name}")]));
        any_inferred |= inferred;
        totals.extend([old.total, new.total].into_iter().filter(|_| costs.is_comparison()));
    }
    table.write(out)?;
    write_marks(out, totals.into_iter())?;
    if any_inferred { writeln!(out, "~ marks a row whose place in the tree is inferred") } else { Ok(()) }
}
