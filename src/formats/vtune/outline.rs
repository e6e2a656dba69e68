//! The nesting of indented rows. A report indents each level by one space, and the GUI by two.

use super::table::Row;
use crate::model::Builder;
use crate::model::WarningKind::Inferred;

/// The depth of each row, from 0.
pub fn depths(rows: &[&Row], builder: &mut Builder) -> Vec<usize> {
    let steps =
        rows.array_windows().map(|[above, row]| row.indentation().saturating_sub(above.indentation()));
    let step = steps.filter(|&step| step > 0).min().unwrap_or(1);
    // The indentation of each row on the path to the latest.
    let mut open = Vec::<usize>::new();
    let depth = |row: &&Row| {
        let indentation = row.indentation();
        if open.first().is_some_and(|&first| indentation < first) {
            let message = "the row is indented less than the first, so the rows above it lack their parents";
            builder.warn(row.line, Inferred(message.into()));
        }
        open.truncate(open.partition_point(|&outer| outer < indentation));
        if open.last().is_some_and(|parent| indentation != parent + step) {
            let message = "the row has no parent at the level above it; it was put below the row before";
            builder.warn(row.line, Inferred(message.into()));
        }
        open.push(indentation);
        open.len() - 1
    };
    rows.iter().map(depth).collect()
}

/// For each row, the sum of a column over it and the rows below it, and how many rows those are.
pub fn sums(rows: &[&Row], depths: &[usize], position: usize) -> Vec<(i64, usize)> {
    // Read backwards, a row comes just after its children, whose sum is then at the next depth.
    let mut pending = vec![(0i64, 0); rows.len() + 1];
    let sum = |(row, &depth): (&&Row, &usize)| {
        let (below, count) = std::mem::take(&mut pending[depth + 1]);
        let sum = below.saturating_add(row.value(position));
        pending[depth] = (pending[depth].0.saturating_add(sum), pending[depth].1 + count + 1);
        (sum, count + 1)
    };
    let mut sums: Vec<_> = rows.iter().zip(depths).rev().map(sum).collect();
    sums.reverse();
    sums
}
