//! `proftui tree`: the call tree.

use std::cell::Cell;
use std::io::{self, Write};

use serde::Serialize;

use super::json::{Function, Keyed, Zoomed};
use super::label::Entry;
use super::table::{Table, cell, change_cells, marks};
use super::verdict::verdict_cell;
use super::{Label, Report, Streamed, snapshot_number, write_json};
use crate::analysis::{CostPair, Costs, Node, NodeId, Tree};
use crate::model::{Direction, Shape, Unit};

const READABLE_ROWS: usize = 200;
/// Text leaves out smaller nodes, unless the user chose the cut.
const READABLE_PERCENT: f64 = 1.0;

/// The nodes to write, in pre-order, each with its level below the first row.
type Nodes<'a> = &'a mut dyn Iterator<Item = (usize, Node)>;

/// A row of a tree in text or Markdown.
#[derive(Clone, Debug)]
pub struct TreeRow {
    /// How far it is indented, from 0.
    pub level: usize,
    pub label: Label,
    pub cost: CostPair,
    /// Its place in the tree is a guess.
    pub inferred: bool,
}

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
    #[serde(skip_serializing_if = "Option::is_none")]
    zoom: Option<Zoomed<'a>>,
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
    /// In a comparison, whether the change in the total is noise.
    #[serde(skip_serializing_if = "Option::is_none")]
    noise: Option<Option<bool>>,
}

/// A zoom must be one of `tree`. Its node is the first row.
pub fn tree(out: &mut dyn Write, report: &Report, tree: &Tree) -> io::Result<()> {
    let readable = !report.is_json() && report.limit.is_none() && report.min_percent.is_none();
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
    let top = report.zoom.map(|zoom| tree.node(zoom.node));
    let below = tree.preorder(report.zoom.map_or(NodeId::ROOT, |zoom| zoom.node), keep).map(|(_, node)| node);
    let first_depth = top.map_or(1, |top| top.depth);
    let mut nodes = top.into_iter().chain(below).map(|node| (node.depth - first_depth, node));
    if report.is_json() {
        return json(out, report, tree, &mut nodes.take(limit));
    }
    let rows = nodes.by_ref().take(limit).map(|(level, Node { function, cost, inferred, .. })| TreeRow {
        level,
        label: function.into(),
        cost,
        inferred,
    });
    let table = tree_table(report, tree, rows);
    let cut = nodes.next().map(|_| format!("... cut after {limit} rows; --limit N shows more"));
    let of = if report.zoom.is_some() { " of the zoom" } else { "" };
    let small = report.min_percent.filter(|_| pruned.get());
    let small =
        small.map(|least| format!("... nodes below {least}%{of} are not shown; --min-percent 0 shows all"));
    write!(out, "{table}{}", report.notes(cut.into_iter().chain(small)))
}

fn json(out: &mut dyn Write, report: &Report, tree: &Tree, nodes: Nodes) -> io::Result<()> {
    let costs = tree.costs();
    let rows =
        nodes.map(|(depth, Node { function, cost: CostPair { new, old, verdict }, inferred, .. })| Row {
            depth,
            function: Function::new(costs.symbols(), function),
            cost: Keyed(["self", "total"], new),
            inferred,
            old: costs.is_comparison().then_some(Keyed(["old_self", "old_total"], old)),
            noise: costs.is_comparison().then(|| verdict.total.is_within()),
        });
    let whole = Whole {
        metric: &costs.metric().name,
        unit: costs.unit(),
        total: costs.total,
        old_total: costs.old_total,
        direction: tree.direction(),
        shape: costs.shape,
        snapshot: snapshot_number(report.profile, report.query),
        zoom: report.zoom.map(Zoomed::new),
        nodes: Streamed(Some(rows).into()),
    };
    write_json(out, &whole)
}

/// The heading, and a table of `rows`, which are from `tree`.
pub fn tree_table(report: &Report, tree: &Tree, rows: impl IntoIterator<Item = TreeRow>) -> String {
    let costs = tree.costs();
    let layout = match costs.shape {
        Shape::Flat => "a flat table, grouped by module and source file",
        _ => tree.direction().name(),
    };
    // Bottom-up, the self cost would only repeat the total of each first row.
    let has_self = tree.direction() == Direction::TopDown;
    report.heading(costs, layout) + &table(report, costs, rows, report.query.grouping, has_self)
}

/// The heading for `costs`, a table of one function's callers, and one of its callees.
pub fn caller_tables(
    report: &Report,
    costs: &Costs,
    halves: [(&Tree, Vec<TreeRow>); 2],
    from_graph: bool,
) -> String {
    let [(callers, above), (callees, below)] = halves;
    let estimated =
        from_graph.then_some("Direct callers and callees are exact; any deeper rows are estimated.");
    let callers = table(report, callers.costs(), above, "Callers", false);
    let callees = table(report, callees.costs(), below, "Callees", !from_graph);
    format!("{}{callers}\n{callees}{}", report.heading(costs, "callers and callees"), report.notes(estimated))
}

fn table(
    report: &Report,
    costs: &Costs,
    rows: impl IntoIterator<Item = TreeRow>,
    title: impl ToString,
    has_self: bool,
) -> String {
    let unit = costs.unit();
    let titles =
        if costs.is_comparison() { ["Old total", "New total", "Change"] } else { ["Total", "%", "Self"] };
    let columns = if costs.is_comparison() || has_self { 3 } else { 2 };
    let is_judged = costs.noise.basis.is_known();
    let titles = titles.into_iter().take(columns).chain(is_judged.then_some("Verdict"));
    let mut table = Table::new(costs.symbols(), titles, title);
    let mut any_inferred = false;
    let mut totals = Vec::new();
    for TreeRow { level, label, cost, inferred } in rows {
        let CostPair { new, old, verdict } = cost;
        let percent = || costs.share(new.total.or_zero()).to_string();
        let numbers = match costs.is_comparison() {
            true => change_cells(old.total, new.total, unit),
            false => [cell(new.total, unit), percent(), cell(new.self_cost, unit)],
        };
        let verdict = is_judged.then(|| verdict_cell(verdict.total, new.total.less(old.total)).to_owned());
        table.row(numbers.into_iter().take(columns).chain(verdict), Entry { label, level, inferred });
        any_inferred |= inferred;
        totals.extend([old.total, new.total].into_iter().filter(|_| costs.is_comparison()));
    }
    let inferred = any_inferred.then_some("~ marks a row whose place in the tree is inferred");
    table.text(report.style) + &report.notes(marks(totals).chain(inferred))
}
