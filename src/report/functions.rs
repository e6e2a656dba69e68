//! The table of functions that `top` and `diff` print, and its order.

use itertools::{Itertools, chain};

use super::Report;
use super::label::Label;
use super::table::{Table, cell, change_cells, marks};
use super::verdict::{verdict_cell, with_limits, with_margin};
use crate::analysis::{Amount, Cost, CostPair, Costs, FunctionRow, FunctionTable, SortKey};

/// From so many columns on, a comparison has room for all its figures and for names.
const WIDE_TERMINAL: usize = 110;

/// The heading, and a table of `rows`. They are some of `all`, which was made from `costs`, in the order of `order`.
pub fn function_table(
    report: &Report,
    costs: &Costs,
    all: &FunctionTable,
    rows: &[FunctionRow],
    order: SortKey,
) -> String {
    let (table, amounts) = match costs.is_comparison() {
        true => changes(report, costs, rows),
        false => shares(report, costs, all, rows, order),
    };
    heading(report, costs, all, order) + &table.text(report.style) + &report.notes(marks(amounts))
}

pub(super) fn heading(report: &Report, costs: &Costs, all: &FunctionTable, order: SortKey) -> String {
    let change = if costs.is_comparison() { "change in " } else { "" };
    let layout = match order {
        SortKey::SelfCost => format!("by {change}self cost"),
        SortKey::Total => format!("by {change}total cost"),
        SortKey::Growth => "by growth in self cost".into(),
        SortKey::Extra(at) => {
            format!("by {}", all.extras.get(at).map_or("another column", |extra| &extra.name))
        }
        SortKey::Name => "by name".into(),
        SortKey::Module => "by module".into(),
    };
    match costs.is_comparison() {
        true => with_limits(report.answering_heading(costs, &all.explanation, &layout), report, costs),
        false => report.heading(costs, &layout),
    }
}

/// The first `count` of the rows that `keep` accepts.
pub(super) fn first_rows(
    report: &Report,
    all: &FunctionTable,
    order: SortKey,
    count: usize,
    keep: impl Fn(&FunctionRow) -> bool,
) -> Vec<FunctionRow> {
    let rows = match order {
        SortKey::SelfCost => return all.largest(count, keep),
        // The order is that of the names as they are written.
        SortKey::Name if !report.style.has_short_names() => {
            let name = |row: &FunctionRow| all.symbols.name(row.function);
            all.rows
                .iter()
                .copied()
                .sorted_by_cached_key(|row| (name(row).to_lowercase(), name(row)))
                .collect()
        }
        _ => all.sorted(order),
    };
    rows.into_iter().filter(keep).take(count).collect()
}

/// The table for one profile, and the costs in it whose marks need explaining.
fn shares<'a>(
    report: &Report,
    costs: &'a Costs,
    all: &FunctionTable,
    rows: &[FunctionRow],
    order: SortKey,
) -> (Table<'a>, Vec<Amount>) {
    let symbols = costs.symbols();
    let unit = costs.unit();
    let is_shown = |at: usize| !all.extras[at].adds_up || order == SortKey::Extra(at);
    let extras = || (0..all.extras.len()).filter(|&at| is_shown(at)).map(|at| &all.extras[at]);
    let totals =
        rows.iter().map(|row| row.cost.new.total).filter(|total| total.value().is_some()).collect_vec();
    let columns = if totals.is_empty() { 2 } else { 4 };
    let titles = ["Self", "%", "Total", "%"].into_iter().take(columns);
    let titles = titles.chain(extras().map(|extra| extra.name.as_str()));
    let mut table = Table::new(symbols, titles, report.query.grouping);
    table.shows_modules = !all.rows.iter().filter_map(|row| symbols.module(row.function)).all_equal();
    for &FunctionRow { function, cost } in rows {
        let Cost { self_cost, total } = cost.new;
        let percent = |value| costs.share_of_total(value).map(|share| share.to_string()).unwrap_or_default();
        let numbers = [
            cell(self_cost, unit),
            self_cost.text(|value| costs.share(value).to_string()),
            cell(total, unit),
            if percent(0).is_empty() { String::new() } else { total.text(percent) },
        ];
        let extras = extras().map(|extra| extra.text(function).unwrap_or_default());
        table.row(numbers.into_iter().take(columns).chain(extras), Label::from(function));
    }
    (table, totals)
}

/// The table for a comparison, and the costs in it whose marks need explaining.
fn changes<'a>(report: &Report, costs: &'a Costs, rows: &[FunctionRow]) -> (Table<'a>, Vec<Amount>) {
    let unit = costs.unit();
    let is_judged = costs.noise.basis.is_known();
    // On a narrow terminal the verdict takes the room of the old and the new total.
    let is_narrow = is_judged && report.style.columns().is_some_and(|columns| columns < WIDE_TERMINAL);
    let of_total = if is_narrow { &["In total"][..] } else { &["Old total", "New total", "Change"] };
    let titles =
        chain!(["Old self", "New self", "Change"], is_judged.then_some("Verdict"), of_total.iter().copied());
    let mut table = Table::new(costs.symbols(), titles, report.query.grouping);
    for &FunctionRow { function, cost: CostPair { new, old, verdict } } in rows {
        let [from, to, change] = change_cells(old.self_cost, new.self_cost, unit);
        let [new_margin, old_margin] = verdict.margins;
        let cells = chain!(
            [with_margin(from, old_margin), with_margin(to, new_margin), change],
            is_judged.then(|| verdict_cell(verdict.self_cost, new.self_cost.less(old.self_cost)).to_owned()),
            change_cells(old.total, new.total, unit).into_iter().tail(of_total.len()),
        );
        table.row(cells, Label::from(function));
    }
    let sides = rows.iter().flat_map(|row| [row.cost.old, row.cost.new]);
    (table, sides.flat_map(|cost| [cost.self_cost, cost.total]).collect())
}
