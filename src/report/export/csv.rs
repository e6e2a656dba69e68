//! A table of functions, for spreadsheets.

use std::borrow::Cow;
use std::io::{self, Write};
use std::sync::Arc;

use csv::{QuoteStyle, WriterBuilder};

use super::{Document, ExportWarning, Job};
use crate::analysis::{CostPair, FunctionRow, FunctionTable, SortKey, function_costs};
use crate::model::{Symbols, Unit};
use crate::work::Cancelled;

pub struct Csv {
    symbols: Arc<Symbols>,
    rows: Vec<FunctionRow>,
    metric: String,
    unit: Unit,
    is_comparison: bool,
}

pub fn prepare(job: &mut Job) -> Result<Csv, Cancelled> {
    let costs = function_costs(job.profile, job.query, job.progress)?;
    job.warn_about(&costs);
    if costs.frameless() != 0 {
        job.warn(ExportWarning::Frameless { cost: costs.frameless(), unit: costs.unit() });
    }
    let table = Csv {
        symbols: Arc::clone(costs.symbols()),
        rows: FunctionTable::new(&costs).sorted(SortKey::SelfCost),
        metric: costs.metric().name.clone(),
        unit: costs.unit(),
        is_comparison: costs.is_comparison(),
    };
    let guarded = table.rows.iter().filter(|row| table.texts(row).into_iter().any(is_formula)).count();
    if guarded > 0 {
        job.warn(ExportWarning::Formulas(guarded));
    }
    Ok(table)
}

fn is_formula(text: &str) -> bool {
    text.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠'])
}

impl Csv {
    fn texts(&self, &FunctionRow { function, .. }: &FunctionRow) -> [&str; 5] {
        let [module, file] =
            [self.symbols.module(function), self.symbols.file(function)].map(Option::unwrap_or_default);
        [self.symbols.name(function), module, file, &self.metric, self.unit.name()]
    }

    fn write_rows(&self, out: &mut dyn Write) -> csv::Result<()> {
        // Quoting all text also keeps a `;` in a name from starting a cell where that is the separator.
        let mut table = WriterBuilder::new().quote_style(QuoteStyle::NonNumeric).from_writer(out);
        let titles: &[&str] = if self.is_comparison {
            &["new_self", "new_total", "old_self", "old_total"]
        } else {
            &["self", "total"]
        };
        table.write_record(["name", "module", "file", "metric", "unit"].iter().chain(titles))?;
        for row in &self.rows {
            for text in self.texts(row) {
                let text =
                    if is_formula(text) { Cow::Owned(format!("'{text}")) } else { Cow::Borrowed(text) };
                table.write_field(text.as_bytes())?;
            }
            let CostPair { new, old } = row.cost;
            let costs = [new.self_cost, new.total, old.self_cost, old.total].into_iter().take(titles.len());
            table.write_record(costs.map(|cost| cost.map_or_else(String::new, |cost| cost.to_string())))?;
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
