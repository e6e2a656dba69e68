//! The columns of a processed profile, in less space than their JSON.

use serde::Deserialize;

use crate::formats::shared::json::Document;
use crate::model::Result;

/// Row numbers or other small numbers. `null` and -1 both mean that there is none.
#[derive(Debug, Default, Deserialize)]
pub struct Column(Vec<Cell>);

/// One more than its number, or 0 for none.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "Option<f64>")]
struct Cell(u32);

impl TryFrom<Option<f64>> for Cell {
    type Error = &'static str;

    fn try_from(value: Option<f64>) -> Result<Self, Self::Error> {
        match value.unwrap_or(-1.0) {
            number if number >= -1.0 && number.fract() == 0.0 => Ok(Cell((number + 1.0) as u32)),
            _ => Err("a whole number from -1 up is needed here"),
        }
    }
}

impl Cell {
    fn number(self) -> Option<usize> {
        (self.0 as usize).checked_sub(1)
    }
}

impl Column {
    pub fn read(document: &mut Document) -> Result<Column> {
        let whole = |number: i64| Ok(Cell(u32::try_from(number + 1).unwrap_or(u32::MAX)));
        document.list(|cell| cell.natural().map_or_else(|| cell.parse(), whole)).map(Column)
    }

    /// The columns of a table that have these names. One that it lacks is empty.
    pub fn read_table<const N: usize>(document: &mut Document, names: [&str; N]) -> Result<[Column; N]> {
        let mut columns = names.map(|_| Column::default());
        document.fields(&[], |document, key| {
            if let Some(at) = names.iter().position(|&name| name == key) {
                columns[at] = Column::read(document)?;
            }
            Ok(())
        })?;
        Ok(columns)
    }

    pub fn rows(&self) -> usize {
        self.0.len()
    }

    pub fn get(&self, row: usize) -> Option<usize> {
        self.0.get(row)?.number()
    }

    pub fn set(&mut self, row: usize, value: usize) {
        self.0[row] = Cell((value as u32).saturating_add(1));
    }

    /// The value, unless the table has `flags` and the row lacks this one.
    pub fn get_if(&self, row: usize, flags: &Column, flag: usize) -> Option<usize> {
        self.get(row).filter(|_| flags.get(row).is_none_or(|flags| flags & flag != 0))
    }

    pub fn into_values(self) -> impl Iterator<Item = Option<usize>> {
        self.0.into_iter().map(Cell::number)
    }
}
