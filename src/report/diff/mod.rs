//! `proftui diff`: functions by how much they changed.

mod json;

use std::io::{self, Write};

use super::functions::{first_rows, heading};
use super::{Report, Style, cut_note, function_table, markdown};
use crate::analysis::{Costs, FunctionRow, FunctionTable, Noise, SortKey};
use crate::text::units::counted;

const READABLE_ROWS: usize = 30;

pub fn diff(out: &mut dyn Write, report: &Report, costs: &Costs, order: SortKey) -> io::Result<()> {
    let table = FunctionTable::new(costs);
    let is_changed = |row: &FunctionRow| row.cost.new != row.cost.old;
    let is_noise = |row: &FunctionRow| match order {
        SortKey::Total => row.cost.verdict.is_quiet(),
        _ => row.cost.verdict.self_cost == Noise::Within,
    };
    let is_listed = |row: &FunctionRow| match report.style {
        Style::Json => true,
        Style::Text { .. } => is_changed(row),
        // A comment on a pull request has only the news.
        Style::Markdown => is_changed(row) && !is_noise(row),
    };
    let rows = first_rows(report, &table, order, report.limit(READABLE_ROWS), |row| {
        is_listed(row)
            && row.cost.likely_change().into_iter().any(|change| report.passes(Some(change), costs))
    });
    if report.is_json() {
        return json::write(out, report, costs, &table, &rows);
    }

    let changed = table.rows.iter().filter(|row| is_changed(row)).count();
    let listed = table.rows.iter().filter(|row| is_listed(row)).count();
    if listed == 0 {
        let how = if changed > 0 { " beyond noise" } else { "" };
        let heading = heading(report, costs, &table, order);
        writeln!(out, "{heading}No {} has changed{how}.", report.query.grouping.name())?;
    } else {
        let left_out = |count: usize, noun: &str, why: &str| {
            (count > 0).then(|| format!("... {}{why} not shown", counted(count, noun)))
        };
        let notes = [
            cut_note(listed - rows.len(), "row"),
            left_out(changed - listed, "row", " within noise"),
            left_out(table.rows.len() - changed, "unchanged row", ""),
        ];
        let notes = report.notes(notes.into_iter().flatten());
        write!(out, "{}{notes}", function_table(report, costs, &table, &rows, order))?;
    }
    match report.command.filter(|_| report.style == Style::Markdown) {
        Some(command) => write!(out, "\nTo explore it:\n\n{}", markdown::block(&format!("{command}\n"))),
        None => Ok(()),
    }
}
