//! Columns of text.

use std::io::{self, Write};

use crate::model::{FunctionId, Symbols, Unit};
use crate::text::width::{cut_start, width};

/// In cells.
const MAX_NAME: usize = 100;

/// Rows of right-aligned cells, with a last cell of free text.
pub struct Table {
    rows: Vec<Vec<String>>,
    has_shortened: bool,
}

impl Table {
    pub fn new<'a>(titles: impl IntoIterator<Item = &'a str>, last: impl ToString) -> Table {
        let header = titles.into_iter().map(str::to_owned).chain([last.to_string()]);
        Table { rows: vec![header.collect()], has_shortened: false }
    }

    pub fn row(&mut self, cells: impl IntoIterator<Item = String>) {
        self.rows.push(cells.into_iter().collect());
    }

    /// A function's name for a row: whole, unless it would bury the table.
    pub fn name(&mut self, symbols: &Symbols, function: FunctionId) -> String {
        let whole = symbols.name(function);
        if width(whole) <= MAX_NAME {
            return whole.to_owned();
        }
        self.has_shortened = true;
        format!("{} …", cut_start(symbols.short_name(function), MAX_NAME))
    }

    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let widest = |at: usize| self.rows.iter().filter_map(|row| Some(width(row.get(at)?))).max();
        let widths: Vec<usize> = (0..self.rows[0].len() - 1).filter_map(widest).collect();
        for row in &self.rows {
            let pad = |(cell, room): (&String, &usize)| format!("{}{cell}  ", " ".repeat(room - width(cell)));
            let padded = row.iter().zip(&widths).map(pad);
            writeln!(out, "{}", padded.chain(row.last().cloned()).collect::<String>().trim_end())?;
        }
        if self.has_shortened {
            writeln!(out, "… marks a shortened name; --json gives it whole")?;
        }
        Ok(())
    }
}

/// A cost, or `?` where the file does not give it.
pub fn cell(value: Option<i64>, unit: Unit) -> String {
    value.map_or("?".into(), |value| unit.short(value))
}

/// The cells for a cost before, after, and its change.
pub fn change_cells(old: Option<i64>, new: Option<i64>, change: Option<i64>, unit: Unit) -> [String; 3] {
    [cell(old, unit), cell(new, unit), change.map_or("?".into(), |change| unit.signed(change))]
}
