//! Adds many samples at once, for a parser that has them in columns. The profile takes those over where it can.

use std::ops::Range;

use itertools::Either;

use super::Builder;
use crate::model::{LabelsId, MetricId, SampleId, StackId};

/// The rows of samples that were added together.
#[derive(Debug)]
pub enum Rows {
    Separate(Range<usize>),
    /// Those of one stack share a row.
    Merged(Vec<SampleId>),
}

impl Rows {
    pub fn count(&self) -> usize {
        self.iter().len()
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = SampleId> {
        match self {
            Rows::Separate(rows) => Either::Left(rows.clone().map(SampleId)),
            Rows::Merged(rows) => Either::Right(rows.iter().copied()),
        }
    }
}

impl Builder {
    /// [`Builder::sample`] for each of `stacks`. If there are `times`, there is one for each.
    pub fn samples(&mut self, stacks: Vec<StackId>, labels: LabelsId, times: Option<Vec<i64>>) -> Rows {
        let Some(times) = times.filter(|times| !times.is_empty()) else {
            return Rows::Merged(stacks.into_iter().map(|stack| self.sample(stack, labels, None)).collect());
        };
        let first = self.samples.count();
        self.samples.extend(stacks, labels, times);
        Rows::Separate(first..self.samples.count())
    }

    /// A row for each of these untimed samples, which saves the search for repeats where the file has merged them.
    pub fn separate_samples(&mut self, samples: impl Iterator<Item = (StackId, LabelsId)>) -> Rows {
        let first = self.samples.count();
        samples.for_each(|(stack, labels)| _ = self.samples.push(stack, labels, None));
        Rows::Separate(first..self.samples.count())
    }

    /// [`Builder::add`] for each of `rows` that has a value.
    pub fn add_all(&mut self, rows: &Rows, metric: MetricId, mut values: Vec<i64>) {
        match rows {
            Rows::Separate(rows) if self.samples.values(metric).len() <= rows.start => {
                values.truncate(rows.len());
                self.samples.set(rows.start, metric, values);
            }
            _ => rows.iter().zip(values).for_each(|(row, value)| self.add(row, metric, value)),
        }
    }
}
