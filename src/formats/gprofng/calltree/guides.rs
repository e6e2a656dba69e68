//! The depths of rows that lost their indentation, from their guides and their values.
//!
//! A row has one guide for each ancestor with a later sibling, so the children of a last child have as many as it has.
//! The rows with one count below one parent are a *run*. A run splits into groups, each the children of the last row of
//! the group before:
//!
//! ```text
//! +- 9 a          run 0, group 0
//! | +- 5 b        run 1, group 0
//! | +- 5 c        run 1, group 1: b and c together exceed a
//! | +- 3 d        run 1, group 2, or a second child of a: inferred
//! +- 2 e          run 0, group 0: a has guides below it, so it is no last child
//! ```

use super::Nesting;
use super::rows::Rows;

/// The printed values, and the constraints that they put on the shape of the tree.
#[derive(Debug)]
pub struct Clues<'a> {
    pub rows: &'a Rows<'a>,
    /// For each value that adds up, its position in a row and the size of its last printed digit.
    pub metrics: Vec<(usize, i64)>,
    /// The position of the value that descends among siblings, if the title says so.
    pub order: Option<usize>,
}

#[derive(Debug, Default)]
struct Run {
    /// `None` above the first row of an excerpt.
    parent: Option<usize>,
    rows: Vec<usize>,
    /// Its guides skip a level, so its parent is a guess.
    is_damaged: bool,
}

/// The nesting of each row from `first` on. `first` is 1 if row 0 is the `<Total>` root.
pub fn nestings(mut clues: Clues, first: usize) -> Vec<Nesting> {
    let runs = runs(clues.rows, first);
    let unsorted = Clues { order: None, metrics: clues.metrics.clone(), ..clues };
    let mut splits: Vec<_> = runs.iter().map(|run| clues.split(run)).collect();
    // The title names a sort metric even when the rows ascend, so drop the order if only that prevents a split.
    if runs.iter().zip(&splits).any(|(run, split)| split.is_none() && unsorted.split(run).is_some()) {
        clues = unsorted;
        splits = runs.iter().map(|run| clues.split(run)).collect();
    }
    let mut nestings = vec![Nesting::default(); clues.rows.rows.len()];
    for (run, split) in runs.iter().zip(splits) {
        let base =
            run.parent.filter(|&parent| parent >= first).map_or(0, |parent| nestings[parent].depth + 1);
        let split = split.unwrap_or_else(|| vec![Nesting { depth: 0, is_inferred: true }; run.rows.len()]);
        for (&row, Nesting { depth, is_inferred }) in run.rows.iter().zip(split) {
            nestings[row] = Nesting { depth: base + depth, is_inferred: is_inferred || run.is_damaged };
        }
    }
    nestings.split_off(first)
}

/// The runs, each after the one that holds its parent.
fn runs(rows: &Rows, first: usize) -> Vec<Run> {
    let mut runs = Vec::<Run>::new();
    // The runs that can still grow, as `(guides, index in runs)`.
    let mut open = Vec::<(usize, usize)>::new();
    for (index, row) in rows.rows.iter().enumerate().skip(first) {
        open.truncate(open.partition_point(|&(guides, _)| guides <= row.guides));
        match open.last() {
            Some(&(guides, run)) if guides == row.guides => runs[run].rows.push(index),
            outer => {
                let parent = outer.map_or(first.checked_sub(1), |&(_, run)| runs[run].rows.last().copied());
                let is_damaged = row.guides != outer.map_or(0, |(guides, _)| guides + 1);
                open.push((row.guides, runs.len()));
                runs.push(Run { parent, rows: vec![index], is_damaged });
            }
        }
    }
    runs
}

impl Clues<'_> {
    /// The shallowest split of a run into groups, as depths from 0; `None` if no split fits. A row is inferred if it has
    /// another parent in another split. Positions count rows of the run, and a group is `start..end`.
    fn split(&self, run: &Run) -> Option<Vec<Nesting>> {
        let count = run.rows.len();
        let limits = self.limits(run);
        let is_last_child = |end: usize| end == count || !self.has_guided_child(run.rows[end - 1]);

        // Backwards: where a group may end so that the rest can be split too.
        let mut can_end = vec![true; count + 1];
        let mut next_end = count;
        for start in (0..count).rev() {
            can_end[start] = next_end <= limits[start] && (start == 0 || is_last_child(start));
            if can_end[start] {
                next_end = start;
            }
        }
        if !can_end[0] {
            return None;
        }
        let mut last_end = vec![0; count + 1];
        for end in 1..=count {
            last_end[end] = if can_end[end] { end } else { last_end[end - 1] };
        }

        // Forwards: the two furthest ends of the groups that have started, in any split. A row in both has two parents.
        let mut nestings = Vec::with_capacity(count);
        let mut depth = 0;
        let mut group_end = last_end[limits[0]];
        let (mut reach, mut second_reach) = (0, 0);
        for row in 0..count {
            let end = last_end[limits[row]];
            if can_end[row] && row <= reach {
                second_reach = second_reach.max(reach.min(end));
                reach = reach.max(end);
            }
            if row == group_end {
                depth += 1;
                group_end = end;
            }
            nestings.push(Nesting { depth, is_inferred: row < second_reach });
        }
        Some(nestings)
    }

    fn has_guided_child(&self, row: usize) -> bool {
        let rows = &self.rows.rows;
        rows.get(row + 1).is_some_and(|next| next.guides > rows[row].guides)
    }

    /// For each row of the run, where a group starting there must end: its values must descend and fit in its parent.
    fn limits(&self, run: &Run) -> Vec<usize> {
        let count = run.rows.len();
        let value = |row: usize, position: usize| i128::from(self.rows.values.row(row)[position]);
        let mut limits = vec![count; count];
        if let Some(position) = self.order {
            for next in (1..count).rev() {
                let ascends = value(run.rows[next], position) > value(run.rows[next - 1], position);
                limits[next - 1] = if ascends { next } else { limits[next] };
            }
        }
        for &(position, digit) in &self.metrics {
            // In halves, so that each printed value can be off by half a digit.
            let least = |&row: &usize| (2 * value(row, position) - i128::from(digit)).max(0);
            let mut sums = vec![0];
            for (at, row) in run.rows.iter().enumerate() {
                sums.push(sums[at] + least(row));
            }
            let parents = std::iter::once(run.parent).chain(run.rows.iter().copied().map(Some));
            for (start, (limit, parent)) in limits.iter_mut().zip(parents).enumerate() {
                let Some(parent) = parent else { continue };
                let most = sums[start] + 2 * value(parent, position) + i128::from(digit);
                *limit = start + sums[start + 1..=*limit].partition_point(|&sum| sum <= most);
            }
        }
        limits
    }
}
