//! Columns of figures with a label after them, as text or as Markdown.

use itertools::Itertools;

use super::label::{Entry, Labeller};
use super::{Style, markdown};
use crate::analysis::Amount;
use crate::model::{Symbols, Unit};
use crate::text::width::width;

const GAP: &str = "  ";

pub struct Table<'a> {
    symbols: &'a Symbols,
    /// The right-aligned cells of each row, titles first.
    figures: Vec<Vec<String>>,
    last_title: String,
    entries: Vec<Entry>,
    /// A function's module stands after its name.
    pub shows_modules: bool,
}

impl<'a> Table<'a> {
    pub fn new<'t>(
        symbols: &'a Symbols,
        titles: impl IntoIterator<Item = &'t str>,
        last: impl ToString,
    ) -> Self {
        let figures = vec![titles.into_iter().map(str::to_owned).collect()];
        Table { symbols, figures, last_title: last.to_string(), entries: Vec::new(), shows_modules: false }
    }

    pub fn row(&mut self, figures: impl IntoIterator<Item = String>, entry: impl Into<Entry>) {
        self.figures.push(figures.into_iter().collect());
        self.entries.push(entry.into());
    }

    pub fn text(&self, style: Style) -> String {
        let widest = |at: usize| self.figures.iter().filter_map(|row| Some(width(row.get(at)?))).max();
        let widths = (0..self.figures[0].len()).filter_map(widest).collect_vec();
        let taken = widths.iter().map(|width| width + GAP.len()).sum();
        let mut labeller = Labeller::new(self.symbols, style, &self.entries, taken, self.shows_modules);
        let labels = self.entries.iter().map(|entry| labeller.text(entry));
        let rows = self.figures.iter().zip([self.last_title.clone()].into_iter().chain(labels));
        if style == Style::Markdown {
            let rows = rows
                .map(|(row, label)| row.iter().map(|cell| markdown::prose(cell)).chain([label]).collect());
            return markdown::table(&rows.collect_vec(), widths.len());
        }
        let pad = |(cell, room): (&String, &usize)| format!("{}{cell}{GAP}", " ".repeat(room - width(cell)));
        let lines =
            rows.map(|(row, label)| row.iter().zip(&widths).map(pad).chain([label]).collect::<String>());
        let text: String = lines.map(|line| format!("{}\n", line.trim_end())).collect();
        text + &labeller.note().map(|note| format!("{note}\n")).unwrap_or_default()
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
pub fn marks(amounts: impl IntoIterator<Item = Amount>) -> impl Iterator<Item = &'static str> {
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
    amounts.into_iter().filter_map(meaning).unique()
}
