//! `proftui diff`: functions by how much they changed.

use std::io::{self, Write};

use serde::Serialize;

use super::functions::{first_rows, heading};
use super::json::{Function, Keyed, Zoomed};
use super::{Report, cut_note, function_table, write_json};
use crate::analysis::{CostPair, Costs, FunctionRow, FunctionTable, SortKey};
use crate::model::{Shape, Unit};
use crate::text::units::counted;

const READABLE_ROWS: usize = 30;

#[derive(Serialize)]
struct Diff<'a> {
    metric: &'a str,
    unit: Unit,
    old_total: Option<i64>,
    new_total: i64,
    shape: Shape,
    normalized: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    zoom: Option<Zoomed<'a>>,
    functions: Vec<Row<'a>>,
}

#[derive(Serialize)]
struct Row<'a> {
    #[serde(flatten)]
    function: Function<'a>,
    #[serde(flatten)]
    old: Keyed,
    #[serde(flatten)]
    new: Keyed,
}

pub fn diff(out: &mut dyn Write, report: &Report, costs: &Costs, order: SortKey) -> io::Result<()> {
    let table = FunctionTable::new(costs);
    let is_listed = |row: &FunctionRow| report.is_json() || row.cost.new != row.cost.old;
    let changed = table.rows.iter().filter(|row| is_listed(row)).count();
    let unchanged = table.rows.len() - changed;
    let rows = first_rows(report, &table, order, report.limit(READABLE_ROWS), |row| {
        is_listed(row)
            && row.cost.likely_change().into_iter().any(|change| report.passes(Some(change), costs))
    });
    let symbols = costs.symbols();
    let unit = costs.unit();
    if report.is_json() {
        let functions = rows.iter().map(|&FunctionRow { function, cost: CostPair { new, old } }| Row {
            function: Function::new(symbols, function),
            old: Keyed(["old_self", "old_total"], old),
            new: Keyed(["new_self", "new_total"], new),
        });
        let Costs { old_total, total: new_total, shape, .. } = *costs;
        let normalized = report.query.baseline.as_ref().is_some_and(|baseline| baseline.normalize);
        let metric = &costs.metric().name;
        let functions = functions.collect();
        let zoom = report.zoom.map(Zoomed::new);
        return write_json(
            out,
            &Diff { metric, unit, old_total, new_total, shape, normalized, zoom, functions },
        );
    }

    if changed == 0 {
        let heading = heading(report, costs, &table, order);
        return writeln!(out, "{heading}No {} has changed.", report.query.grouping.name());
    }
    let unchanged = (unchanged > 0).then(|| format!("... {} not shown", counted(unchanged, "unchanged row")));
    let notes = report.notes(cut_note(changed - rows.len(), "row").into_iter().chain(unchanged));
    write!(out, "{}{notes}", function_table(report, costs, &table, &rows, order))
}
