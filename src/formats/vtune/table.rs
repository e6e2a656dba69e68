//! A VTune table as rows of names and values, whatever its layout.

use itertools::Itertools;

use super::Found;
use super::cells::{Cells, broken_up};
use super::columns::{Column, Scope};
use super::header::Header;
use super::names::{has_signature, is_label};
use super::summary;
use crate::formats::shared::grammar::indentation;
use crate::formats::shared::numbers::SAMPLE;
use crate::formats::shared::numeral::is_placeholder;
use crate::formats::shared::printed::{Scale, each_row, warn_of_one_line};
use crate::model::{
    Builder, Error, ErrorKind, FileRole, FrameId, FrameInfo, IndentedTree, Kind, MetricId, Result, Rounded,
    StackId,
};

/// The last row of a summary, which holds the cost of all other functions.
pub const OTHERS: &str = "[Others]";

/// A row whose numbers have all been read.
#[derive(Debug, Default)]
pub struct Row<'a> {
    pub line: u64,
    /// A blank line or a row of empty cells stands before it.
    pub follows_gap: bool,
    cells: Cells<'a>,
    /// By [`Column`]; `None` for a cell that is empty or holds no number.
    values: Vec<Option<i64>>,
}

impl Row<'_> {
    /// The text in a column, without its indentation.
    pub fn text(&self, index: impl Into<Option<usize>>) -> &str {
        index.into().and_then(|index| self.cells.get(index)).map_or("", |cell| cell.trim_ascii())
    }

    /// Adds the row's values at these positions to the self costs of `stack`.
    pub fn add_costs(&self, stack: StackId, metrics: &[(usize, MetricId)], builder: &mut Builder) {
        for &(position, metric) in metrics {
            builder.cost(stack, metric, self.value(position));
        }
    }

    /// The row's values at these positions.
    pub fn values_of(&self, metrics: &[(usize, MetricId)]) -> Vec<i64> {
        metrics.iter().map(|&(position, _)| self.value(position)).collect()
    }

    /// Tells `tree`, to which this row was just added, which of the row's totals are missing.
    pub fn lose_totals(&self, metrics: &[(usize, MetricId)], tree: &mut IndentedTree) {
        let lost = metrics.iter().positions(|&(position, _)| self.is_empty(position));
        lost.for_each(|column| tree.lose_total(column));
    }

    pub fn indentation(&self) -> usize {
        self.cells.first().map_or(0, |cell| indentation(cell))
    }

    pub fn is_empty(&self, position: usize) -> bool {
        self.values.get(position).is_none_or(Option::is_none)
    }

    /// The value in the [`Column`] at this position, or 0.
    pub fn value(&self, position: usize) -> i64 {
        self.values.get(position).copied().flatten().unwrap_or(0)
    }
}

#[derive(Debug)]
pub struct Table<'a> {
    pub header: Header<'a>,
    pub columns: Vec<Column>,
    pub rows: Vec<Row<'a>>,
    /// Where the module, the source file and the source line are.
    location: [Option<usize>; 3],
}

impl<'a> Table<'a> {
    /// Reads the `lines` below a header. The table of a summary ends at its first other line.
    pub(super) fn read(found: &Found<'a>, lines: &[(u64, &'a str)], builder: &mut Builder) -> Result<Self> {
        let &Found { ref header, line: at, is_summary, .. } = found;
        let mut lines = lines.to_vec();
        if !header.rest.trim_ascii().is_empty() {
            let rows = broken_up(header.rest, &header.names).ok_or_else(|| lost_layout(at))?;
            lines = rows.into_iter().map(|row| (at, row)).collect();
            warn_of_one_line(builder, at);
        }
        let split = |line| header.layout.cells(line, &header.names);
        if is_summary {
            lines.truncate(
                lines.iter().take_while(|(_, line)| summary::is_row(header, line) != Some(false)).count(),
            );
        }
        let sample: Vec<Cells> = lines.iter().filter_map(|(_, line)| split(line)).take(SAMPLE).collect();
        let columns = Column::all(&header.names, &sample);
        let location = ["Module", "Source File", "Source Line"].map(|name| header.position(name));
        let mut table = Table { header: header.clone(), columns, rows: Vec::new(), location };
        table.read_rows(&lines, builder);
        let expected =
            "rows of numbers below the header; the report may be cut off, or have lost its line breaks";
        if table.rows.is_empty() {
            Err(Error::at(at, ErrorKind::Expected(expected.into())))
        } else {
            Ok(table)
        }
    }

    fn read_rows(&mut self, lines: &[(u64, &'a str)], builder: &mut Builder) {
        let mut previous = lines.first().map_or(0, |(line, _)| line.saturating_sub(1));
        each_row(lines.iter().copied(), builder, "a row with a cell for each column", |line, text| {
            let cells = self.header.layout.cells(text, &self.header.names)?;
            // A column that someone added may be filled even in the rows that only separate others.
            let is_own = |name: &String| is_label(name) || has_signature(name);
            let mut named = cells.iter().zip(&self.header.names);
            if named.all(|(cell, name)| cell.trim_ascii().is_empty() || !is_own(name)) {
                return Some(());
            }
            let row = Row { line, follows_gap: line > previous + 1, cells, values: Vec::new() };
            if !self.is_row(&row) {
                return None;
            }
            self.rows.push(row);
            previous = line;
            Some(())
        });
        for row in &mut self.rows {
            let read = |column: &Column| column.numbers.read(row.text(column.index), row.line, builder);
            row.values = self.columns.iter().map(read).collect();
        }
    }

    /// Tells a row, which may have a bad cell, from prose and from a line that ends before its costs.
    fn is_row(&self, row: &Row) -> bool {
        let is_whole = row.cells.len() == self.header.names.len();
        let mut costs = self.columns.iter().filter(|column| column.numbers.scale != Scale::Ratio);
        let has_number = |column: &Column| {
            let cell = row.text(column.index);
            column.numbers.value(cell).is_some() || is_placeholder(cell)
        };
        // Prose seldom fills the columns of a wide table, or follows a row directly.
        let fits = is_whole && (!row.follows_gap || row.cells.len() > 3) && !self.columns.is_empty();
        costs.all(|column| column.index < row.cells.len()) && (fits || self.columns.iter().any(has_number))
    }

    /// Warns of the cells of these metrics that a row leaves empty.
    pub fn require_costs(&self, row: &Row, metrics: &[(usize, MetricId)], builder: &mut Builder) {
        let columns = metrics.iter().map(|&(position, _)| &self.columns[position]);
        for column in columns.filter(|column| row.text(column.index).is_empty()) {
            column.numbers.warn_of_empty(row.line, builder);
        }
    }

    /// The position of the column that gives another cost of the same metric.
    pub fn partner(&self, position: usize, scope: Scope) -> Option<usize> {
        let name = &self.columns.get(position)?.name;
        self.columns.iter().position(|column| column.scope == scope && column.name == *name)
    }

    /// The columns of one scope that add up, as their positions and their metrics. A `Total` column is left out if
    /// its metric has a `Self` column too.
    pub fn metrics(&self, scope: Scope, builder: &mut Builder) -> Vec<(usize, MetricId)> {
        let is_wanted = |&(position, column): &(usize, &Column)| {
            let has_self = scope == Scope::Total && self.partner(position, Scope::SelfCost).is_some();
            column.numbers.scale != Scale::Ratio
                && self.partner(position, scope) == Some(position)
                && !has_self
        };
        let wanted = self.columns.iter().enumerate().filter(is_wanted);
        wanted.map(|(at, column)| (at, column.numbers.metric(builder, &column.name))).collect()
    }

    /// The position of the column that gives a metric in percent: `% of CPU Time(%)`, or `% CPU Time:Total`.
    pub fn shares(&self, position: usize, scope: Scope) -> Option<usize> {
        let name = &self.columns.get(position)?.name;
        let is_share = |column: &Column| {
            let bare = column.name.trim_end_matches("(%)").trim_ascii_end();
            let of = bare.strip_prefix("% of ").or(bare.strip_prefix("% "));
            column.scope == scope && of.is_some_and(|of| of.eq_ignore_ascii_case(name))
        };
        self.columns.iter().position(is_share)
    }

    /// Has the builder check that `cost` is the percentage that a row gives in the column at `position`.
    pub fn expect_share(
        &self,
        row: &Row,
        position: usize,
        metric: MetricId,
        cost: Rounded,
        builder: &mut Builder,
    ) {
        let numbers = &self.columns[position].numbers;
        // A ratio has more decimals than a share.
        let factor = 10i64.pow(numbers.scale.decimals().saturating_sub(Scale::Percent.decimals()));
        if !row.is_empty(position) {
            let Rounded { value, error } = numbers.share(row.value(position));
            let share = Rounded { value: value / factor, error: error / factor + 1 };
            builder.expect_share(metric, cost, share, row.line);
        }
    }

    /// The module, the source file and the source line of a row, each empty if it is not known.
    pub fn location<'r>(&self, row: &'r Row) -> [&'r str; 3] {
        let texts = self.location.map(|index| row.text(index));
        texts.map(|text| if matches!(text, "[Unknown]" | "N/A") { "" } else { text })
    }

    /// The frame of this name, in the module and the file that its row gives.
    pub fn frame(&self, row: &Row, name: &str, builder: &mut Builder) -> FrameId {
        let [module, file, line] = self.location(row);
        let (name, kind) = match name {
            "" => (FrameInfo::LOST.name, Kind::Lost),
            OTHERS => return builder.frame(FrameInfo::PRUNED),
            "[Unknown]" | "[Outside any known module]" | "[Unknown stack frame(s)]" => (name, Kind::Unknown),
            _ => (name, if name.starts_with("func@0x") { Kind::Unknown } else { Kind::Real }),
        };
        let line = line.parse().unwrap_or(0);
        let file_role = if line > 0 { FileRole::OfLine } else { FileRole::Unstated };
        builder.frame(FrameInfo { module, file, line, file_role, ..FrameInfo::of_kind(name, kind) })
    }

    /// States the figures of a row that do not add up.
    pub fn state_ratios(&self, row: &Row, frame: FrameId, builder: &mut Builder) {
        let function = builder.symbols().function_of(frame);
        for (column, value) in self.columns.iter().zip(&row.values) {
            if let (Scale::Ratio, Some(value)) = (column.numbers.scale, value) {
                builder.state_ratio(function, &self.header.names[column.index], Scale::ratio(*value));
            }
        }
    }
}

/// The error for a report whose structure was in white space that it has lost.
pub fn lost_layout(line: u64) -> Error {
    let message = "the report lost its line breaks or its indentation, and cannot be read without them; open the original";
    Error::at(line, ErrorKind::LostLineBreaks(message.into()))
}
