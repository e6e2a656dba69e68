//! The sample table.

use std::ops::Range;

use foldhash::HashMap;
use itertools::Itertools;

use super::{LabelsId, MetricId, StackId, slot_at};

/// A row of the sample table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SampleId(pub(super) usize);

impl SampleId {
    pub fn index(self) -> usize {
        self.0
    }
}

const NO_TIME: i64 = i64::MIN;

/// Self costs by stack, labels and time. A column ends at its last value that is not the default.
#[derive(Clone, Debug, Default)]
pub struct Samples {
    stacks: Vec<StackId>,
    labels: LabelColumn,
    times: Vec<i64>,
    values: Vec<Vec<i64>>,
    /// The length of all of `values` together.
    cells: usize,
}

impl Samples {
    pub fn count(&self) -> usize {
        self.stacks.len()
    }

    /// How many values are stored, zeros included.
    pub(super) fn cells(&self) -> usize {
        self.cells
    }

    /// The stack of each sample.
    pub fn stacks(&self) -> &[StackId] {
        &self.stacks
    }

    pub(super) fn stacks_mut(&mut self) -> &mut [StackId] {
        &mut self.stacks
    }

    pub fn labels(&self, sample: usize) -> LabelsId {
        self.labels.get(sample)
    }

    /// Nanoseconds on the file's own clock.
    pub fn time(&self, sample: usize) -> Option<i64> {
        self.times.get(sample).copied().filter(|&time| time != NO_TIME)
    }

    /// The earliest and the latest time.
    pub fn time_span(&self) -> Option<(i64, i64)> {
        self.times.iter().copied().filter(|&time| time != NO_TIME).minmax().into_option()
    }

    pub fn value(&self, metric: MetricId, sample: usize) -> i64 {
        self.values(metric).get(sample).copied().unwrap_or(0)
    }

    /// The values of a metric, less any zeros at the end.
    pub fn values(&self, metric: MetricId) -> &[i64] {
        self.values.get(metric.index()).map_or(&[], Vec::as_slice)
    }

    /// Adds a sample that costs nothing yet.
    pub fn push(&mut self, stack: StackId, labels: LabelsId, time: Option<i64>) -> SampleId {
        let row = self.stacks.len();
        self.stacks.push(stack);
        self.labels.set(row..row + 1, labels);
        if let Some(time) = time {
            self.times.resize(row, NO_TIME);
            self.times.push(time);
        }
        SampleId(row)
    }

    /// Adds samples that have the same labels and cost nothing yet, with a time for each.
    pub(super) fn extend(&mut self, stacks: Vec<StackId>, labels: LabelsId, times: Vec<i64>) {
        let first = self.count();
        self.labels.set(first..first + stacks.len(), labels);
        place(&mut self.stacks, first, StackId::ROOT, stacks);
        place(&mut self.times, first, NO_TIME, times);
    }

    /// Gives the samples from `first` on their costs in a metric in which they have none yet.
    pub(super) fn set(&mut self, first: usize, metric: MetricId, mut values: Vec<i64>) {
        values.truncate(values.iter().rposition(|&value| value != 0).map_or(0, |last| last + 1));
        if !values.is_empty() {
            let column = slot_at(&mut self.values, metric.index());
            self.cells += first + values.len() - column.len();
            place(column, first, 0, values);
        }
    }

    /// Adds to a sample's cost. Returns `None` if the sum overflows.
    #[inline]
    pub fn add(&mut self, SampleId(row): SampleId, metric: MetricId, value: i64) -> Option<()> {
        if value != 0 {
            let column = slot_at(&mut self.values, metric.index());
            self.cells += (row + 1).saturating_sub(column.len());
            let cell = slot_at(column, row);
            *cell = cell.checked_add(value)?;
        }
        Some(())
    }

    /// Multiplies a metric's values. Returns `None` if one overflows.
    pub(super) fn scale(&mut self, metric: MetricId, factor: i64) -> Option<()> {
        for value in self.values.get_mut(metric.index()).into_iter().flatten() {
            *value = value.checked_mul(factor)?;
        }
        Some(())
    }
}

/// The labels of each sample. Many files list one thread after another, so the column starts as runs.
#[derive(Clone, Debug, Default)]
struct LabelColumn {
    /// Each with the row at which it ends.
    runs: Vec<(usize, LabelsId)>,
    /// The first row of `others`, which is where the last run ends.
    start: usize,
    others: Vec<LabelsId>,
}

impl LabelColumn {
    const MAX_RUNS: usize = 256;

    #[inline]
    fn get(&self, row: usize) -> LabelsId {
        match row.checked_sub(self.start) {
            Some(at) => self.others.get(at).copied().unwrap_or(LabelsId::NONE),
            None => self.runs[self.runs.partition_point(|&(end, _)| end <= row)].1,
        }
    }

    /// `rows` come after all that have been set.
    #[inline]
    fn set(&mut self, rows: Range<usize>, labels: LabelsId) {
        if labels == LabelsId::NONE {
            return;
        }
        if self.runs.len() >= Self::MAX_RUNS {
            self.others.resize(rows.start - self.start, LabelsId::NONE);
            self.others.resize(rows.end - self.start, labels);
            return;
        }
        if rows.start > self.start {
            self.runs.push((rows.start, LabelsId::NONE));
        }
        self.runs.pop_if(|&mut (_, last)| last == labels);
        self.runs.push((rows.end, labels));
        self.start = rows.end;
    }
}

/// Puts `values` into a column from `row` on, which is past its end. Those for row 0 become the column, with no copy.
fn place<T: Copy>(column: &mut Vec<T>, row: usize, default: T, values: Vec<T>) {
    if row == 0 {
        *column = values;
    } else {
        column.resize(row, default);
        column.extend(values);
    }
}

/// Finds the row of an untimed sample again, so that repeats are merged.
#[derive(Clone, Debug, Default)]
pub(super) struct Repeats {
    /// For each stack, its first row plus one, or 0 if it has none. Most stacks have no other row, and need no hashing.
    first: Vec<u32>,
    others: HashMap<(StackId, LabelsId), u32>,
    /// The rows before this one take no more repeats.
    start: usize,
}

impl Repeats {
    pub fn row(&mut self, samples: &mut Samples, stack: StackId, labels: LabelsId) -> SampleId {
        let first = slot_at(&mut self.first, stack.index());
        match (*first as usize).checked_sub(1).filter(|&row| row >= self.start) {
            Some(row) if samples.labels(row) == labels => SampleId(row),
            Some(_) => {
                let add = || samples.push(stack, labels, None).0 as u32;
                SampleId(*self.others.entry((stack, labels)).or_insert_with(add) as usize)
            }
            None => {
                *first = samples.count() as u32 + 1;
                samples.push(stack, labels, None)
            }
        }
    }

    /// Keeps the samples that follow apart from those so far.
    pub fn start_afresh(&mut self, samples: &Samples) {
        self.start = samples.count();
        self.others = HashMap::default();
    }
}

#[test]
fn labels_are_kept_in_runs_and_beyond_them() {
    let labels = |row: usize| LabelsId::at(row / 3 % 4);
    let mut samples = Samples::default();
    (0..3000).for_each(|row| _ = samples.push(StackId::ROOT, labels(row), None));
    assert!((0..3000).all(|row| samples.labels(row) == labels(row)));
}
