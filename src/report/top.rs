//! `proftui top`: functions by self cost, by total or by name.

use std::collections::BTreeMap;
use std::io::{self, Write};

use serde::Serialize;

use super::functions::first_rows;
use super::json::{Function, Keyed, Zoomed};
use super::{Report, cut_note, function_table, snapshot_number, write_json};
use crate::analysis::{Cost, Costs, FunctionRow, FunctionTable, SortKey};
use crate::model::{Shape, Unit};

const READABLE_ROWS: usize = 30;

#[derive(Serialize)]
struct Top<'a> {
    metric: &'a str,
    unit: Unit,
    total: i64,
    shape: Shape,
    snapshot: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    zoom: Option<Zoomed<'a>>,
    functions: Vec<Row<'a>>,
}

#[derive(Serialize)]
struct Row<'a> {
    #[serde(flatten)]
    function: Function<'a>,
    #[serde(flatten)]
    cost: Keyed,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    ratios: BTreeMap<&'a str, Option<f64>>,
}

pub fn top(out: &mut dyn Write, report: &Report, costs: &Costs, order: SortKey) -> io::Result<()> {
    let mut table = FunctionTable::new(costs);
    // Ratios and means are those of the whole query.
    if report.zoom.is_none() && !(report.profile.ratios.is_empty() && report.profile.means.is_empty()) {
        table = table.with_extras(costs, report.profile, report.query);
    }
    let passes = |row: &FunctionRow| {
        let Cost { self_cost, total } = row.cost.new;
        let [first, second] = if order == SortKey::Total { [total, self_cost] } else { [self_cost, total] };
        report.passes(first.value().or(second.value()), costs)
    };
    let rows = first_rows(report, &table, order, report.limit(READABLE_ROWS), passes);
    let symbols = costs.symbols();
    let unit = costs.unit();
    let ratios = || table.extras.iter().filter(|extra| !extra.adds_up);
    if report.is_json() {
        let functions = rows.iter().map(|&FunctionRow { function, cost }| Row {
            function: Function::new(symbols, function),
            cost: Keyed(["self", "total"], cost.new),
            ratios: ratios().map(|extra| (extra.name.as_str(), extra.value(function))).collect(),
        });
        let metric = &costs.metric().name;
        let snapshot = snapshot_number(report.profile, report.query);
        let Costs { total, shape, .. } = *costs;
        let functions = functions.collect();
        let zoom = report.zoom.map(Zoomed::new);
        return write_json(out, &Top { metric, unit, total, shape, snapshot, zoom, functions });
    }

    let notes = report.notes(cut_note(table.rows.len() - rows.len(), "row"));
    write!(out, "{}{notes}", function_table(report, costs, &table, &rows, order))
}
