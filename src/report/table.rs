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
    pub fn new<'a>(header: impl IntoIterator<Item = &'a str>) -> Table {
        Table { rows: vec![header.into_iter().map(str::to_owned).collect()], has_shortened: false }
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
        let widest = |column: usize| {
            self.rows.iter().filter_map(|row| row.get(column)).map(|cell| width(cell)).max().unwrap_or(0)
        };
        let widths: Vec<usize> = (0..self.rows[0].len() - 1).map(widest).collect();
        for row in &self.rows {
            let padded = row
                .iter()
                .zip(&widths)
                .map(|(cell, room)| format!("{}{cell}  ", " ".repeat(room - width(cell))));
            writeln!(out, "{}", padded.chain(row.last().cloned()).collect::<String>().trim_end())?;
        }
        if self.has_shortened {
            writeln!(out, "… marks a shortened name; --json gives it whole")
        } else {
            Ok(())
        }
    }
}

/// A cost, or `?` where the file does not give it.
pub fn cell(value: Option<i64>, unit: Unit) -> String {
    value.map_or("?".into(), |value| unit.short(value))
}

/// [`cell`] for a change.
pub fn change_cell(value: Option<i64>, unit: Unit) -> String {
    value.map_or("?".into(), |value| unit.signed(value))
}
