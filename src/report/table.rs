//! Columns of text.

use std::io::{self, Write};

use crate::model::Unit;
use crate::text::width::width;

/// Rows of right-aligned cells, with a last cell of free text.
pub struct Table(Vec<Vec<String>>);

impl Table {
    pub fn new<'a>(header: impl IntoIterator<Item = &'a str>) -> Table {
        Table(vec![header.into_iter().map(str::to_owned).collect()])
    }

    pub fn row(&mut self, cells: impl IntoIterator<Item = String>) {
        self.0.push(cells.into_iter().collect());
    }

    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let widest = |column: usize| {
            self.0.iter().filter_map(|row| row.get(column)).map(|cell| width(cell)).max().unwrap_or(0)
        };
        let widths: Vec<usize> = (0..self.0[0].len() - 1).map(widest).collect();
        for row in &self.0 {
            let padded = row
                .iter()
                .zip(&widths)
                .map(|(cell, room)| format!("{}{cell}  ", " ".repeat(room - width(cell))));
            writeln!(out, "{}", padded.chain(row.last().cloned()).collect::<String>().trim_end())?;
        }
        Ok(())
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
