//! `proftui top`: functions by self cost.

use std::collections::BTreeMap;
use std::io::{self, Write};

use itertools::Itertools;
use serde::Serialize;

use super::table::{Table, cell};
use super::{Report, snapshot_number, write_cut, write_json};
use crate::analysis::{Cost, Costs, FunctionRow, FunctionTable, Share};
use crate::model::{Shape, Unit};
use crate::text::shorten::file_name;

const READABLE_ROWS: usize = 30;

#[derive(Serialize)]
struct Top<'a> {
    metric: &'a str,
    unit: Unit,
    total: i64,
    shape: Shape,
    snapshot: Option<u64>,
    functions: Vec<Function<'a>>,
}

#[derive(Serialize)]
struct Function<'a> {
    name: &'a str,
    module: Option<&'a str>,
    file: Option<&'a str>,
    #[serde(rename = "self")]
    self_cost: Option<i64>,
    total: Option<i64>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    ratios: BTreeMap<&'a str, Option<f64>>,
}

pub fn top(out: &mut dyn Write, report: &Report, costs: &Costs) -> io::Result<()> {
    let mut table = FunctionTable::new(costs);
    if !report.profile.ratios.is_empty() || !report.profile.means.is_empty() {
        table = table.with_extras(costs, report.profile, report.query);
    }
    let passes = |row: &FunctionRow| report.passes(row.cost.new.self_cost.or(row.cost.new.total), costs);
    let rows = table.largest(report.limit(READABLE_ROWS), passes);
    let symbols = costs.symbols();
    let unit = costs.unit();
    let ratios = || table.extras.iter().filter(|extra| !extra.adds_up);
    if report.json {
        let functions = rows.iter().map(|&FunctionRow { function, cost }| Function {
            name: symbols.name(function),
            module: symbols.module(function),
            file: symbols.file(function),
            self_cost: cost.new.self_cost,
            total: cost.new.total,
            ratios: ratios().map(|extra| (extra.name.as_str(), extra.value(function))).collect(),
        });
        let metric = &costs.metric().name;
        let snapshot = snapshot_number(report.profile, report.query);
        let Costs { total, shape, .. } = *costs;
        let functions = functions.collect();
        return write_json(out, &Top { metric, unit, total, shape, snapshot, functions });
    }

    report.write_heading(out, costs, "by self cost")?;
    let has_totals = rows.iter().any(|row| row.cost.new.total.is_some());
    let has_several_modules = !table.rows.iter().filter_map(|row| symbols.module(row.function)).all_equal();
    // A flat table's totals include the rows that a filter dropped.
    let whole = if costs.shape == Shape::Flat { costs.unfiltered } else { costs.total };
    let titles = ["Self", "%", "Total", "%"].into_iter().take(if has_totals { 4 } else { 2 });
    let titles = titles.chain(ratios().map(|extra| extra.name.as_str()));
    let mut text = Table::new(titles, report.query.grouping);
    let percent = |value| Share { whole, ..costs.share(value) }.to_string();
    for &FunctionRow { function, cost } in &rows {
        let Cost { self_cost, total } = cost.new;
        let values = [self_cost, total].into_iter().take(1 + usize::from(has_totals));
        let numbers = values.flat_map(|value| [cell(value, unit), value.map_or("?".into(), percent)]);
        let name = text.name(symbols, function);
        let is_telling = |&module: &&str| has_several_modules && module != symbols.name(function);
        let module = symbols.module(function).filter(is_telling);
        let module = module.map(|module| format!("  [{}]", file_name(module)));
        let ratios = ratios().map(|extra| extra.text(function).unwrap_or_default());
        text.row(numbers.chain(ratios).chain([format!("{name}{}", module.unwrap_or_default())]));
    }
    text.write(out)?;
    write_cut(out, table.rows.len() - rows.len(), "row")
}
