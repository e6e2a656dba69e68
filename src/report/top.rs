//! `proftui top`: functions by self cost.

use std::collections::BTreeMap;
use std::io::{self, Write};

use itertools::Itertools;
use serde::Serialize;

use super::json::{Function, Keyed};
use super::table::{Table, cell, write_marks};
use super::{Report, snapshot_number, write_cut, write_json};
use crate::analysis::{Cost, Costs, FunctionRow, FunctionTable};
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

pub fn top(out: &mut dyn Write, report: &Report, costs: &Costs) -> io::Result<()> {
    let mut table = FunctionTable::new(costs);
    if !report.profile.ratios.is_empty() || !report.profile.means.is_empty() {
        table = table.with_extras(costs, report.profile, report.query);
    }
    let passes = |row: &FunctionRow| {
        report.passes(row.cost.new.self_cost.value().or(row.cost.new.total.value()), costs)
    };
    let rows = table.largest(report.limit(READABLE_ROWS), passes);
    let symbols = costs.symbols();
    let unit = costs.unit();
    let ratios = || table.extras.iter().filter(|extra| !extra.adds_up);
    if report.json {
        let functions = rows.iter().map(|&FunctionRow { function, cost }| Row {
            function: Function::new(symbols, function),
            cost: Keyed(["self", "total"], cost.new),
            ratios: ratios().map(|extra| (extra.name.as_str(), extra.value(function))).collect(),
        });
        let metric = &costs.metric().name;
        let snapshot = snapshot_number(report.profile, report.query);
        let Costs { total, shape, .. } = *costs;
        let functions = functions.collect();
        return write_json(out, &Top { metric, unit, total, shape, snapshot, functions });
    }

    report.write_heading(out, costs, "by self cost")?;
    let has_totals = rows.iter().any(|row| row.cost.new.total.value().is_some());
    let has_several_modules = !table.rows.iter().filter_map(|row| symbols.module(row.function)).all_equal();
    let titles = ["Self", "%", "Total", "%"].into_iter().take(if has_totals { 4 } else { 2 });
    let titles = titles.chain(ratios().map(|extra| extra.name.as_str()));
    let mut text = Table::new(titles, report.query.grouping);
    for &FunctionRow { function, cost } in &rows {
        let Cost { self_cost, total } = cost.new;
        let percent = |value| costs.share_of_total(value).map(|share| share.to_string()).unwrap_or_default();
        let of_self = [cell(self_cost, unit), self_cost.text(|value| costs.share(value).to_string())];
        let of_total =
            [cell(total, unit), if percent(0).is_empty() { String::new() } else { total.text(percent) }];
        let numbers = of_self.into_iter().chain(of_total.into_iter().filter(|_| has_totals));
        let is_telling = |&module: &&str| has_several_modules && module != symbols.name(function);
        let name = text.name(symbols, function, symbols.module(function).filter(is_telling).map(file_name));
        let ratios = ratios().map(|extra| extra.text(function).unwrap_or_default());
        text.row(numbers.chain(ratios).chain([name]));
    }
    text.write(out)?;
    write_marks(out, rows.iter().map(|row| row.cost.new.total).filter(|total| total.value().is_some()))?;
    write_cut(out, table.rows.len() - rows.len(), "row")
}
