//! A VTune table as rows of names and values, whatever its layout.

use super::Found;
use super::cells::{Cells, broken_up};
use super::columns::{Column, Scope};
use super::header::Header;
use crate::formats::shared::printed::{NAME_LOST, Scale, each_row, warn_of_one_line};
use crate::model::{Builder, Error, ErrorKind, FrameId, FrameInfo, Kind, MetricId, Result, StackId};

/// The last row of a summary, which holds the cost of all other functions.
pub const OTHERS: &str = "[Others]";

/// How many rows show what the columns hold.
const SAMPLE: usize = 2000;

/// A row whose numbers have all been read.
#[derive(Debug)]
pub struct Row<'a> {
    pub line: u64,
    /// A blank line or a row of empty cells stands before it.
    pub follows_gap: bool,
    cells: Cells<'a>,
    /// By [`Column`], up to the last that is filled; `None` for an empty cell.
    values: Vec<Option<i64>>,
}

impl Row<'_> {
    /// The text in a column, without its indentation.
    pub fn text(&self, index: impl Into<Option<usize>>) -> &str {
        index.into().and_then(|index| self.cells.get(index)).map_or("", |cell| cell.trim_ascii())
    }

    /// Adds the row's values at these positions to the self costs of `stack`.
    pub fn add_costs(&self, stack: StackId, metrics: &[(usize, MetricId)], builder: &mut Builder) {
        metrics.iter().for_each(|&(position, metric)| builder.cost(stack, metric, self.value(position)));
    }

    pub fn indentation(&self) -> usize {
        self.cells.first().map_or(0, |cell| cell.len() - cell.trim_ascii_start().len())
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
            let is_row = |line| split(line).is_some_and(|cells| cells.len() == header.names.len());
            lines.truncate(lines.iter().take_while(|(_, line)| is_row(*line)).count());
        }
        let sample: Vec<Cells> = lines.iter().filter_map(|(_, line)| split(line)).take(SAMPLE).collect();
        let columns = Column::all(&header.names, &sample);
        let position = |name| header.names.iter().position(|known| known == name);
        let location = ["Module", "Source File", "Source Line"].map(position);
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
        let mut previous = 0;
        each_row(lines.iter().copied(), builder, "a row with a cell for each column", |line, text| {
            let cells = self.header.layout.cells(text, &self.header.names)?;
            let Some(last) = cells.iter().rposition(|cell| !cell.trim_ascii().is_empty()) else {
                return Some(());
            };
            let (filled, beyond) =
                self.columns.split_at(self.columns.partition_point(|column| column.index <= last));
            // A row that ends before its costs is cut, or is prose.
            if filled.is_empty() || beyond.iter().any(|column| column.scale != Scale::Ratio) {
                return None;
            }
            let value = |column: &Column| match cells.get(column.index)?.trim_ascii() {
                "" | "N/A" => Some(None),
                cell => column.read(cell).map(Some),
            };
            let values = filled.iter().map(value).collect::<Option<_>>()?;
            self.rows.push(Row { line, follows_gap: line > previous + 1, cells, values });
            previous = line;
            Some(())
        });
    }

    pub fn position(&self, name: &str) -> Option<usize> {
        self.header.names.iter().position(|known| known == name)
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
            column.scale != Scale::Ratio && self.partner(position, scope) == Some(position) && !has_self
        };
        let wanted = self.columns.iter().enumerate().filter(is_wanted);
        wanted.map(|(at, column)| (at, column.scale.metric(builder, &column.name, column.decimals))).collect()
    }

    /// The frame of this name, in the module and the file that its row gives.
    pub fn frame(&self, row: &Row, name: &str, builder: &mut Builder) -> FrameId {
        let texts = self.location.map(|index| row.text(index));
        let [module, file, line] =
            texts.map(|text| if matches!(text, "[Unknown]" | "N/A") { "" } else { text });
        let (name, kind) = match name {
            "" => (NAME_LOST, Kind::Unknown),
            OTHERS => return builder.frame(FrameInfo::PRUNED),
            "[Unknown]" | "[Outside any known module]" | "[Unknown stack frame(s)]" => (name, Kind::Unknown),
            _ => (name, if name.starts_with("func@0x") { Kind::Unknown } else { Kind::Real }),
        };
        let line = line.parse().unwrap_or(0);
        builder.frame(FrameInfo { module, file, line, ..FrameInfo::of_kind(name, kind) })
    }

    /// States the figures of a row that do not add up.
    pub fn state_ratios(&self, row: &Row, frame: FrameId, builder: &mut Builder) {
        let function = builder.symbols().function_of(frame);
        for (column, value) in self.columns.iter().zip(&row.values) {
            if let (Scale::Ratio, Some(value)) = (column.scale, value) {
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
