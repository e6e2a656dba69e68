//! A table of functions, for spreadsheets.

use std::borrow::Cow;
use std::io::{self, Write};

use csv::{QuoteStyle, WriterBuilder};

use super::{Document, ExportWarning, Job};
use crate::analysis::{Amount, CostPair, Costs, FunctionRow, FunctionTable, SortKey, function_costs};
use crate::work::Cancelled;

pub struct Csv {
    costs: Costs,
    rows: Vec<FunctionRow>,
}

pub fn prepare(job: &mut Job) -> Result<Csv, Cancelled> {
    let costs = job
        .zoom
        .map_or_else(|| function_costs(job.profile, job.query, job.progress), |zoom| Ok(zoom.costs()))?;
    job.warn_about(&costs);
    let cost = costs.frameless();
    job.warn_if(cost != 0, ExportWarning::Frameless { cost, unit: costs.unit() });
    let table = Csv { rows: FunctionTable::new(&costs).sorted(SortKey::SelfCost), costs };
    let guarded = table.rows.iter().filter(|row| table.texts(row).into_iter().any(is_formula)).count();
    job.warn_if(guarded > 0, ExportWarning::Formulas(guarded));
    let is_inexact = |row: &&FunctionRow| {
        let CostPair { new, old, .. } = row.cost;
        [new.self_cost, new.total, old.self_cost, old.total]
            .iter()
            .any(|cost| matches!(cost, Amount::AtMost(_) | Amount::AtLeast(_) | Amount::About(_)))
    };
    let inexact = table.rows.iter().filter(is_inexact).count();
    job.warn_if(inexact > 0, ExportWarning::Bounds(inexact));
    Ok(table)
}

fn is_formula(text: &str) -> bool {
    text.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠'])
}

impl Csv {
    fn texts(&self, &FunctionRow { function, .. }: &FunctionRow) -> [&str; 5] {
        let symbols = self.costs.symbols();
        let [module, file] =
            [symbols.module(function), symbols.file(function)].map(Option::unwrap_or_default);
        [symbols.name(function), module, file, &self.costs.metric().name, self.costs.unit().name()]
    }

    fn write_rows(&self, out: &mut dyn Write) -> csv::Result<()> {
        // Quoting all text also keeps a `;` in a name from starting a cell where that is the separator.
        let mut table = WriterBuilder::new().quote_style(QuoteStyle::NonNumeric).from_writer(out);
        let titles: &[&str] = match self.costs.is_comparison() {
            true => &["new_self", "new_total", "old_self", "old_total"],
            false => &["self", "total"],
        };
        table.write_record(["name", "module", "file", "metric", "unit"].iter().chain(titles))?;
        for row in &self.rows {
            for text in self.texts(row) {
                let text: Cow<str> = if is_formula(text) { format!("'{text}").into() } else { text.into() };
                table.write_field(text.as_bytes())?;
            }
            let CostPair { new, old, .. } = row.cost;
            let costs = [new.self_cost, new.total, old.self_cost, old.total].into_iter().take(titles.len());
            table.write_record(
                costs.map(|cost| cost.value().map_or_else(String::new, |cost| cost.to_string())),
            )?;
        }
        Ok(table.flush()?)
    }
}

impl Document for Csv {
    fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        // The crate's own conversion hides the kind of the error, by which a closed pipe is known.
        self.write_rows(out).map_err(|error| match error.kind() {
            csv::ErrorKind::Io(cause) => io::Error::new(cause.kind(), error),
            _ => error.into(),
        })
    }
}
