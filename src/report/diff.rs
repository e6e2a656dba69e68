//! `proftui diff`: functions by how much they changed.

use std::io::{self, Write};

use serde::Serialize;

use super::json::{Function, Keyed};
use super::table::{Table, change_cells, write_marks};
use super::{Report, write_cut, write_json};
use crate::analysis::{CostPair, Costs, FunctionRow, FunctionTable};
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

pub fn diff(out: &mut dyn Write, report: &Report, costs: &Costs) -> io::Result<()> {
    let table = FunctionTable::new(costs);
    let is_listed = |row: &FunctionRow| report.json || row.cost.new != row.cost.old;
    let changed = table.rows.iter().filter(|row| is_listed(row)).count();
    let unchanged = table.rows.len() - changed;
    let rows = table.largest(report.limit(READABLE_ROWS), |row| {
        is_listed(row)
            && row.cost.likely_change().into_iter().any(|change| report.passes(Some(change), costs))
    });
    let symbols = costs.symbols();
    let unit = costs.unit();
    if report.json {
        let functions = rows.iter().map(|&FunctionRow { function, cost: CostPair { new, old } }| Row {
            function: Function::new(symbols, function),
            old: Keyed(["old_self", "old_total"], old),
            new: Keyed(["new_self", "new_total"], new),
        });
        let Costs { old_total, total: new_total, shape, .. } = *costs;
        let normalized = report.query.baseline.as_ref().is_some_and(|baseline| baseline.normalize);
        let metric = &costs.metric().name;
        let functions = functions.collect();
        return write_json(out, &Diff { metric, unit, old_total, new_total, shape, normalized, functions });
    }

    report.write_heading(out, costs, "by change in self cost")?;
    if changed == 0 {
        return writeln!(out, "No {} has changed.", report.query.grouping.name());
    }
    let titles = ["Old self", "New self", "Change", "Old total", "New total", "Change"];
    let mut text = Table::new(titles, report.query.grouping);
    for &FunctionRow { function, cost } in &rows {
        let CostPair { new, old } = cost;

        let self_costs = change_cells(old.self_cost, new.self_cost, unit);
        let numbers = self_costs.into_iter().chain(change_cells(old.total, new.total, unit));
        let name = text.name(symbols, function, None);
        text.row(numbers.chain([name]));
    }
    text.write(out)?;
    let sides = rows.iter().flat_map(|row| [row.cost.old, row.cost.new]);
    write_marks(out, sides.flat_map(|cost| [cost.self_cost, cost.total]))?;
    write_cut(out, changed - rows.len(), "row")?;
    if unchanged > 0 {
        writeln!(out, "... {} not shown", counted(unchanged, "unchanged row"))?;
    }
    Ok(())
}
