//! Columns of text.

use std::io::{self, Write};

use itertools::Itertools;

use crate::analysis::Amount;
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

    /// A function's name for a row: whole, unless it would bury the table. After it stands what tells it from its
    /// namesakes, or else `module`.
    pub fn name(&mut self, symbols: &Symbols, function: FunctionId, module: Option<&str>) -> String {
        let whole = symbols.name(function);
        let note =
            symbols.qualifier(function).or(module).map(|note| format!("  [{note}]")).unwrap_or_default();
        if width(whole) <= MAX_NAME {
            return format!("{whole}{note}");
        }
        self.has_shortened = true;
        format!("{} …{note}", cut_start(symbols.short_name(function), MAX_NAME))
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

/// A cost, with a mark if it is not exact.
pub fn cell(amount: Amount, unit: Unit) -> String {
    amount.text(|value| unit.short(value))
}

/// The cells for a cost before, after, and its change.
pub fn change_cells(old: Amount, new: Amount, unit: Unit) -> [String; 3] {
    [cell(old, unit), cell(new, unit), new.less(old).text(|change| unit.signed(change))]
}

/// Says what the marks on these costs mean.
pub fn write_marks(out: &mut dyn Write, amounts: impl Iterator<Item = Amount>) -> io::Result<()> {
    let meaning = |amount| match amount {
        Amount::Exact(_) | Amount::About(_) => None,
        Amount::Unknown => Some("? is unknown: that profile pruned small rows, or does not give the value"),
        Amount::Hidden(_) => {
            Some("≤ is all the room that a profile has for a row that it leaves out, under the same callers")
        }
        Amount::AtMost(_) | Amount::AtLeast(_) => {
            Some("≤ and ≥ mark a total of which the file gives only a bound")
        }
    };
    amounts.filter_map(meaning).unique().try_for_each(|meaning| writeln!(out, "{meaning}"))
}
