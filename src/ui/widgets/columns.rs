//! The columns of numbers that trees and tables share.

use ratatui::style::Style;

use crate::analysis::{Amount, Basis, Cost, CostPair, Costs, Noise, Share};
use crate::text::width::width as cells;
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

    fn noise(self, cost: CostPair) -> Noise {
        if self == Part::SelfCost { cost.verdict.self_cost } else { cost.verdict.total }
    }

    /// Whether a row that is ordered by this part is only noise.
    pub fn is_quiet(self, cost: CostPair) -> bool {
        if self == Part::SelfCost { self.noise(cost) == Noise::Within } else { cost.verdict.is_quiet() }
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
    /// The confidence interval of a mean self cost.
    OldMargin,
    NewMargin,
}

impl Column {
    /// The columns for rows that are ordered by `main`, with those for `other` if there is room in `cells`.
    pub fn choose(costs: &Costs, main: Part, other: Option<Part>, cells: u16) -> Vec<Column> {
        use Column::*;
        let mut columns = match (costs.is_comparison(), cells) {
            (true, ..60) => vec![Change(main)],
            (true, _) => vec![Old(main), New(main), Change(main)],
            (false, ..24) => Vec::new(),
            (false, _) => vec![Value(main), Percent(main)],
        };
        columns.extend(other.into_iter().flat_map(|other| match (costs.is_comparison(), cells) {
            (_, ..70) => Vec::new(),
            (true, ..100) => Vec::new(),
            (true, ..150) => vec![Change(other)],
            (true, _) => vec![Old(other), New(other), Change(other)],
            (false, 120..) if other == Part::Total => vec![Value(other), Percent(other)],
            (false, _) => vec![Value(other)],
        }));
        columns
    }

    /// The same with the interval after each mean self cost, where there are runs to give one and room for it.
    pub fn with_margins(mut columns: Vec<Column>, costs: &Costs, cells: u16) -> Vec<Column> {
        let has_margins = matches!(costs.noise.basis, Basis::Runs { .. }) && cells >= 76;
        if has_margins && columns.first() == Some(&Column::Old(Part::SelfCost)) {
            columns.insert(2, Column::NewMargin);
            columns.insert(1, Column::OldMargin);
        }
        columns
    }

    pub fn part(self) -> Part {
        use Column::*;
        match self {
            Value(part) | Percent(part) | Bar(part, _) | Old(part) | New(part) | Change(part) => part,
            OldMargin | NewMargin => Part::SelfCost,
        }
    }

    /// With the gap before it. It follows from the total, and so stays the same while the rows scroll.
    fn width(self, costs: &Costs) -> usize {
        let largest = costs.total.saturating_abs().max(costs.old_total.unwrap_or(0).saturating_abs());
        // A flat table of inclusive costs has no total.
        let value = costs.unit().widest(if largest == 0 { i64::MAX } else { largest });
        let mark = usize::from(costs.may_be_inexact());
        let text = match self {
            Column::Percent(_) => 6,
            Column::OldMargin | Column::NewMargin => 5,
            Column::Bar(_, cells) => cells,
            Column::Change(_) => (value + mark + 1).max(cells(self.title()) + 1),
            Column::Old(_) | Column::New(_) => (value + mark).max(cells(self.title())),
            Column::Value(_) => (value + mark).max(cells(self.title()) + 1),
        };
        text + 1
    }

    fn title(self) -> &'static str {
        match self {
            Column::Value(Part::SelfCost) => "Self",
            Column::Value(Part::Total) => "Total",
            Column::Percent(_) => "%",
            Column::Bar(..) | Column::OldMargin | Column::NewMargin => "",
            Column::Old(Part::SelfCost) => "Old self",
            Column::Old(Part::Total) => "Old",
            Column::New(_) => "New",
            Column::Change(Part::SelfCost) => "Δ self",
            Column::Change(Part::Total) => "Δ total",
        }
    }
}

/// Writes the titles, with a mark on the column that the rows are `sorted` by.
pub fn titles(pen: &mut Pen, columns: &[Column], costs: &Costs, sorted: Option<Part>, theme: &Theme) {
    pen.cursor(false);
    for &column in columns {
        match column {
            Column::Value(part) | Column::Change(part) if Some(part) == sorted => {
                pen.right(&format!("▼{}", column.title()), column.width(costs), theme.strong)
            }
            _ => pen.right(column.title(), column.width(costs), theme.dim),
        };
    }
}

/// Where the first two columns are a value and its percentage, the share is drawn behind them.
pub fn numbers(pen: &mut Pen, columns: &[Column], cost: CostPair, costs: &Costs, theme: &Theme) {
    let is_quiet = columns.first().is_some_and(|column| column.part().is_quiet(cost));
    let plain = if is_quiet { theme.dim } else { PLAIN };
    let [new_margin, old_margin] =
        cost.verdict.margins.map(|it| it.map(|it| it.to_string()).unwrap_or_default());
    let value = |amount: Amount| match amount {
        Amount::Exact(0) => ("·".to_owned(), theme.dim),
        _ => (amount.text(|value| costs.unit().short(value)), plain),
    };
    let share = |part: Part| {
        let value = part.of(cost.new).value().filter(|&value| value != 0)?;
        if part == Part::Total { costs.share_of_total(value) } else { Some(costs.share(value)) }
    };
    if let [Column::Value(part), Column::Percent(_), ..] = *columns {
        let fraction = share(part).map_or(0.0, Share::fraction).abs().min(1.0);
        pen.shade((fraction * (width(&columns[..2], costs) + 1) as f64).round() as usize, theme.share);
    }
    for &column in columns {
        let (text, style) = match column {
            Column::Value(part) | Column::New(part) => value(part.of(cost.new)),
            Column::Old(part) => value(part.of(cost.old)),
            Column::OldMargin => (old_margin.clone(), theme.dim),
            Column::NewMargin => (new_margin.clone(), theme.dim),
            Column::Percent(part) => (share(part).map(|share| share.to_string()).unwrap_or_default(), PLAIN),
            Column::Change(part) => match part.of(cost.change()) {
                change if change.or_zero() == 0 => value(change),
                change if part.noise(cost) == Noise::Within => {
                    (change.text(|value| costs.unit().signed(value)), theme.dim)
                }
                change => (change.text(|value| costs.unit().signed(value)), theme.change(change.value())),
            },
            Column::Bar(part, cells) => {
                let share = share(part).map_or(0.0, Share::fraction);
                bar(pen.skip(1), share, cells, theme.heat(share));
                continue;
            }
        };
        // A number that is wider than any expected moves the rest of its row, and is never cut.
        pen.right(&text, column.width(costs).max(cells(&text) + 1), style);
    }
}

/// A share, to an eighth of a cell.
pub fn bar(pen: &mut Pen, share: f64, cells: usize, style: Style) {
    let eighths = (share.abs().min(1.0) * (cells * 8) as f64).round() as usize;
    let partial = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"][eighths % 8];
    pen.repeat("█", eighths / 8, style).put(partial, style).skip(cells - eighths.div_ceil(8));
}

/// The cells that the columns take together.
pub fn width(columns: &[Column], costs: &Costs) -> usize {
    columns.iter().map(|column| column.width(costs)).sum()
}
