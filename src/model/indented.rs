//! Printed trees, whose rows give totals, to stacks with self costs.

use super::WarningKind::{Inconsistent, Inferred};
use super::{Builder, Direction, FrameId, MetricId, StackId};

/// Takes the rows of a tree in the order printed. A row's self cost is its total less its children's.
#[derive(Debug)]
pub struct IndentedTree {
    direction: Direction,
    metrics: Vec<MetricId>,
    /// The path to the latest row, after an entry for the whole tree.
    open: Vec<Open>,
    /// For each open row, and in it for each metric, the total less the children so far.
    rests: Vec<i64>,
    has_whole: bool,
    /// The positions in `rests` whose totals could not be read, in order.
    lost: Vec<usize>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Open {
    frame: FrameId,
    /// Known from the start only in a top-down tree.
    stack: StackId,
    children: i64,
    line: Option<u64>,
}

impl IndentedTree {
    /// A tree whose rows have one total for each of `metrics`. In a bottom-up tree, children are callers.
    pub fn new(direction: Direction, metrics: Vec<MetricId>) -> Self {
        let rests = vec![0; metrics.len()];
        IndentedTree {
            direction,
            rests,
            metrics,
            open: vec![Open::default()],
            has_whole: false,
            lost: Vec::new(),
        }
    }

    /// Gives the totals of the whole tree, from a root row that is not a frame. What the rows leave of them counts
    /// in the total only.
    pub fn whole(&mut self, totals: &[i64], line: impl Into<Option<u64>>) {
        for (rest, total) in self.rests.iter_mut().zip(totals) {
            *rest = rest.saturating_add(*total);
        }
        self.has_whole = true;
        self.open[0].line = line.into();
    }

    /// Adds a row at `depth`, counted from 0, and returns its stack if the tree is top-down.
    pub fn row(
        &mut self,
        builder: &mut Builder,
        depth: usize,
        frame: FrameId,
        totals: &[i64],
        line: impl Into<Option<u64>>,
    ) -> Option<StackId> {
        let line = line.into();
        if depth >= self.open.len() {
            let message = "the row has no parent at the level above it; it was put below the row before";
            builder.warn(line, Inferred(message.into()));
        }
        while self.open.len() > depth + 1 {
            self.close(builder);
        }
        let parent = self.open.len() - 1;
        self.open[parent].children += 1;
        for column in 0..self.metrics.len() {
            let total = totals.get(column).copied().unwrap_or(0);
            let rest = parent * self.metrics.len() + column;
            self.rests[rest] = self.rests[rest].saturating_sub(total);
            self.rests.push(total);
        }
        let stack =
            (self.direction == Direction::TopDown).then(|| builder.push(self.open[parent].stack, frame));
        self.open.push(Open { frame, stack: stack.unwrap_or_default(), children: 0, line });
        stack
    }

    /// Says that the latest row, or the whole, was given 0 for a total that could not be read. It gets the sum of its
    /// children instead.
    pub fn lose_total(&mut self, column: usize) {
        self.lost.push(self.rests.len() - self.metrics.len() + column);
    }

    /// Closes the rows that are still open.
    pub fn finish(mut self, builder: &mut Builder) {
        while self.open.len() > usize::from(!self.has_whole) {
            self.close(builder);
        }
    }

    fn close(&mut self, builder: &mut Builder) {
        let Some(&row) = self.open.last() else { return };
        let start = self.rests.len() - self.metrics.len();
        while let Some(lost) = self.lost.pop_if(|lost| *lost >= start) {
            let rest = std::mem::take(&mut self.rests[lost]);
            if let Some(parent) = lost.checked_sub(self.metrics.len()) {
                self.rests[parent] = self.rests[parent].saturating_add(rest);
            }
        }
        if self.rests[start..].iter().any(|&rest| rest != 0) {
            let stack = match self.direction {
                Direction::TopDown => row.stack,
                Direction::BottomUp => builder.stack(self.open[1..].iter().rev().map(|open| open.frame)),
            };
            for (&metric, &rest) in self.metrics.iter().zip(&self.rests[start..]) {
                let rounding = builder.metric_mut(metric).resolution.saturating_mul(row.children + 1) / 2;
                if rest < -rounding {
                    let message = "the rows below this one add up to more than it";
                    builder.warn(row.line, Inconsistent(message.into()));
                }
                builder.cost(stack, metric, rest);
            }
        }
        self.rests.truncate(start);
        self.open.pop();
    }
}
