//! `proftui diff --json`.

use std::io::{self, Write};

use serde::Serialize;

use crate::analysis::{Basis, CostPair, Costs, FunctionRow, FunctionTable, Margin, Move, MoveKind, Ruling};
use crate::model::{Shape, Unit};
use crate::report::json::{Function, Keyed, Zoomed};
use crate::report::{Report, write_json};

#[derive(Serialize)]
struct Diff<'a> {
    metric: &'a str,
    unit: Unit,
    old_total: Option<i64>,
    new_total: i64,
    shape: Shape,
    normalized: bool,
    #[serde(flatten)]
    verdict: Judged,
    noise_from: Option<&'static str>,
    noise_note: String,
    old_runs: usize,
    new_runs: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    zoom: Option<Zoomed<'a>>,
    limits: Vec<Limit>,
    causes: Vec<Function<'a>>,
    path: Vec<Function<'a>>,
    moves: Vec<Moved<'a>>,
    functions: Vec<Row<'a>>,
}

/// The verdict on the total, or on a function's self cost.
#[derive(Serialize)]
struct Judged {
    noise: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    old_margin_percent: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    new_margin_percent: Option<f64>,
}

impl Judged {
    fn new(noise: Option<bool>, margins: [Option<Margin>; 2]) -> Judged {
        let [new_margin_percent, old_margin_percent] = margins.map(|margin| margin.map(Margin::percent));
        Judged { noise, old_margin_percent, new_margin_percent }
    }
}

#[derive(Serialize)]
struct Limit {
    pattern: Option<String>,
    limit_percent: f64,
    change_percent: Option<f64>,
    exceeded: bool,
    old: i64,
    new: i64,
    noise: Option<bool>,
}

#[derive(Serialize)]
struct Moved<'a> {
    kind: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    function: Option<Function<'a>>,
    from: Function<'a>,
    to: Function<'a>,
    loss: i64,
    gain: i64,
}

#[derive(Serialize)]
struct Row<'a> {
    #[serde(flatten)]
    function: Function<'a>,
    #[serde(flatten)]
    old: Keyed,
    #[serde(flatten)]
    new: Keyed,
    #[serde(flatten)]
    verdict: Judged,
}

/// `rows` are some of `table`, which was made from `costs`.
pub fn write(
    out: &mut dyn Write,
    report: &Report,
    costs: &Costs,
    table: &FunctionTable,
    rows: &[FunctionRow],
) -> io::Result<()> {
    let named = |function| Function::new(costs.symbols(), function);
    let row = |&FunctionRow { function, cost: CostPair { new, old, verdict } }: &FunctionRow| Row {
        function: named(function),
        old: Keyed(["old_self", "old_total"], old),
        new: Keyed(["new_self", "new_total"], new),
        verdict: Judged::new(verdict.self_cost.is_within(), verdict.margins),
    };
    let limit = |ruling: &Ruling| Limit {
        pattern: ruling.limit.pattern.as_ref().map(|pattern| pattern.source()),
        limit_percent: ruling.limit.percent,
        change_percent: ruling.change_percent,
        exceeded: ruling.is_exceeded,
        old: ruling.old,
        new: ruling.new,
        noise: ruling.noise.is_within(),
    };
    let moved = |&Move { kind, from, to, loss, gain }: &Move| {
        let (kind, function) = match kind {
            MoveKind::Renamed => ("renamed", None),
            MoveKind::Inlined => ("inlined", None),
            MoveKind::Outlined => ("outlined", None),
            MoveKind::Moved(function) => ("moved", Some(named(function))),
        };
        Moved { kind, function, from: named(from), to: named(to), loss, gain }
    };
    let baseline = report.query.baseline.as_ref();
    let explanation = &table.explanation;
    let diff = Diff {
        metric: &costs.metric().name,
        unit: costs.unit(),
        old_total: costs.old_total,
        new_total: costs.total,
        shape: costs.shape,
        normalized: baseline.is_some_and(|baseline| baseline.normalize),
        verdict: Judged::new(costs.noise.total.is_within(), costs.noise.margins),
        noise_from: match costs.noise.basis {
            Basis::Samples { .. } | Basis::Parts => Some("samples"),
            Basis::Runs { .. } => Some("runs"),
            Basis::Uncounted | Basis::Estimated | Basis::Overlapping | Basis::Snapshots => None,
        },
        noise_note: costs.noise.basis.to_string(),
        old_runs: baseline.map_or(1, |baseline| baseline.profile.run_count()),
        new_runs: report.profile.run_count(),
        zoom: report.zoom.map(Zoomed::new),
        limits: report.rulings.iter().map(limit).collect(),
        causes: explanation.functions.iter().map(|row| named(row.function)).collect(),
        path: explanation.path.iter().copied().map(named).collect(),
        moves: explanation.moves.iter().map(moved).collect(),
        functions: rows.iter().map(row).collect(),
    };
    write_json(out, &diff)
}
