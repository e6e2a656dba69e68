//! The columns of numbers that trees and tables share.

use ratatui::style::Style;

use crate::analysis::{Amount, Cost, CostPair, Costs, Share};
use crate::ui::{PLAIN, Pen, Theme};

/// Self or total.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    SelfCost,
    Total,
}

impl Part {
    pub fn of(self, cost: Cost) -> Amount {
        if self == Part::SelfCost { cost.self_cost } else { cost.total }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Column {
    Value(Part),
    Percent(Part),
    Bar(Part, usize),
    Old(Part),
    New(Part),
    Change(Part),
}

impl Column {
    /// The columns for rows that are ordered by `main`, with those for `other` if there is room in `cells`.
    pub fn choose(costs: &Costs, main: Part, other: Option<Part>, cells: u16) -> Vec<Column> {
        use Column::*;
        let mut columns = match (costs.is_comparison(), cells) {
            (true, ..60) => vec![Change(main)],
            (true, _) => vec![Old(main), New(main), Change(main)],
            (false, ..24) => Vec::new(),
            (false, ..56) => vec![Value(main), Percent(main)],
            (false, _) => vec![Value(main), Percent(main), Bar(main, if cells < 100 { 4 } else { 8 })],
        };
        columns.extend(other.into_iter().flat_map(|other| match (costs.is_comparison(), cells) {
            (_, ..70) => Vec::new(),
            (true, ..104) => vec![Change(other)],
            (true, _) => vec![Old(other), New(other), Change(other)],
            (false, 100..) if other == Part::Total => vec![Value(other), Percent(other)],
            (false, _) => vec![Value(other)],
        }));
        columns
    }

    /// With the gap before it.
    fn width(self) -> usize {
        match self {
            Column::Percent(_) => 6,
            Column::Bar(_, cells) => cells + 1,
            Column::Change(_) => 11,
            Column::Old(_) | Column::New(_) => 10,
            Column::Value(_) => 9,
        }
    }

    fn title(self) -> &'static str {
        match self {
            Column::Value(Part::SelfCost) => "Self",
            Column::Value(Part::Total) => "Total",
            Column::Percent(_) => "%",
            Column::Bar(..) => "",
            Column::Old(Part::SelfCost) => "Old self",
            Column::Old(Part::Total) => "Old total",
            Column::New(_) => "New",
            Column::Change(Part::SelfCost) => "Δ self",
            Column::Change(Part::Total) => "Δ total",
        }
    }
}

/// Writes the titles, with a mark on the column that the rows are `sorted` by.
pub fn titles(pen: &mut Pen, columns: &[Column], sorted: Option<Part>, theme: &Theme) {
    pen.cursor(false);
    for &column in columns {
        match column {
            Column::Value(part) | Column::Change(part) if Some(part) == sorted => {
                pen.right(&format!("▼{}", column.title()), column.width(), theme.strong)
            }
            _ => pen.right(column.title(), column.width(), theme.dim),
        };
    }
}

pub fn numbers(pen: &mut Pen, columns: &[Column], cost: CostPair, costs: &Costs, theme: &Theme) {
    let whole = costs.total.max(costs.old_total.unwrap_or(0));
    let value = |amount: Amount| match amount {
        Amount::Exact(0) => ("·".to_owned(), PLAIN),
        _ => (amount.text(|value| costs.unit().in_column(value, whole)), PLAIN),
    };
    let share = |part: Part| {
        let value = part.of(cost.new).value().filter(|&value| value != 0)?;
        if part == Part::Total { costs.share_of_total(value) } else { Some(costs.share(value)) }
    };
    for &column in columns {
        let (text, style) = match column {
            Column::Value(part) | Column::New(part) => value(part.of(cost.new)),
            Column::Old(part) => value(part.of(cost.old)),
            Column::Percent(part) => (share(part).map(|share| share.to_string()).unwrap_or_default(), PLAIN),
            Column::Change(part) => match part.of(cost.change()) {
                change if change.or_zero() == 0 => value(change),
                change => {
                    let sign = if change.or_zero() > 0 { "+" } else { "" };
                    let text = change.text(|value| format!("{sign}{}", costs.unit().in_column(value, whole)));
                    (text, theme.change(change.value()))
                }
            },
            Column::Bar(part, cells) => {
                let share = share(part).map_or(0.0, Share::fraction);
                bar(pen.skip(1), share, cells, theme.heat(share));
                continue;
            }
        };
        pen.right(&text, column.width(), style);
    }
}

/// A share, to an eighth of a cell.
pub fn bar(pen: &mut Pen, share: f64, cells: usize, style: Style) {
    let eighths = (share.abs().min(1.0) * (cells * 8) as f64).round() as usize;
    let partial = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"][eighths % 8];
    pen.repeat("█", eighths / 8, style).put(partial, style).skip(cells - eighths.div_ceil(8));
}

/// The cells that the columns take together.
pub fn width(columns: &[Column]) -> usize {
    columns.iter().map(|column| column.width()).sum()
}
