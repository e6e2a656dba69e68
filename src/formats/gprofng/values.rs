//! The numbers of a table, read from the cells of its rows.

use foldhash::HashSet;

use super::header::Header;
use crate::formats::shared::numbers::{Notation, Numbers, SAMPLE};
use crate::formats::shared::numeral::Numeral;
use crate::formats::shared::printed::Scale;
use crate::model::{Builder, MetricId, Rounded};

/// Rows and columns of values. A position is an index into [`Header::kept`].
#[derive(Debug, Default)]
pub struct Values {
    columns: Vec<Column>,
    /// Row by row; 0 for a cell that holds no number.
    values: Vec<i64>,
    /// The row and the position of each such cell.
    lost: HashSet<(usize, usize)>,
    lines: Vec<u64>,
}

#[derive(Debug)]
struct Column {
    numbers: Numbers,
    /// Each row's percentage, if the table prints it beside the value.
    shares: Vec<Option<Rounded>>,
}

impl Values {
    /// Reads the rows on these lines. `cells` has, row by row, one for each cell of the header.
    pub fn read(
        header: &Header,
        lines: Vec<u64>,
        cells: &[impl AsRef<str>],
        builder: &mut Builder,
    ) -> Values {
        let width = header.cells.len().max(1);
        let texts = |index: usize| cells.iter().skip(index).step_by(width).map(AsRef::as_ref);
        let sample = |index| texts(index).take(SAMPLE).filter_map(Numeral::parse).collect::<Vec<_>>();
        let notation = Notation::of(&(0..width).flat_map(sample).collect::<Vec<_>>());
        let kept = header.kept().count();
        let mut table = Values { values: vec![0; kept * lines.len()], lines, ..Values::default() };
        for (index, cell) in
            header.cells.iter().enumerate().filter_map(|(at, cell)| Some((at, cell.as_ref()?)))
        {
            let heading = format!("{:?} {}", cell.scope, cell.name);
            let numbers = Numbers::new(&heading, cell.scale, &sample(index), notation);
            let position = table.columns.len();
            for (row, (text, &line)) in texts(index).zip(&table.lines).enumerate() {
                if text.trim_ascii().is_empty() && cell.scale != Scale::Ratio {
                    numbers.warn_of_empty(line, builder);
                }
                match numbers.read(text, line, builder) {
                    Some(value) => table.values[row * kept + position] = value,
                    None => _ = table.lost.insert((row, position)),
                }
            }
            let mut shares = Vec::new();
            if let Some(&(_, share)) = header.shares.iter().find(|(value, _)| *value == index) {
                let percent = Numbers::new(&heading, Scale::Percent, &sample(share), notation);
                shares.extend(texts(share).map(|text| Some(percent.share(percent.value(text)?))));
            }
            table.columns.push(Column { numbers, shares });
        }
        table
    }

    pub fn row(&self, row: usize) -> &[i64] {
        &self.values[row * self.columns.len()..][..self.columns.len()]
    }

    /// `None` for a cell that holds no number.
    pub fn get(&self, row: usize, position: usize) -> Option<i64> {
        (!self.lost.contains(&(row, position))).then(|| self.row(row)[position])
    }

    pub fn metric(&self, position: usize, name: &str, builder: &mut Builder) -> MetricId {
        self.columns[position].numbers.metric(builder, name)
    }

    /// Has the builder hold a column's values against the percentages beside them.
    pub fn expect_shares(&self, position: usize, metric: MetricId, builder: &mut Builder) {
        let Column { numbers, shares } = &self.columns[position];
        for (row, (share, &line)) in shares.iter().zip(&self.lines).enumerate() {
            if let Some((value, share)) = self.get(row, position).zip(*share) {
                builder.expect_share(metric, numbers.sum(value, 1), share, line);
            }
        }
    }
}
