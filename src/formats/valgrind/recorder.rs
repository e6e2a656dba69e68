//! What massif's snapshots and trees mean, whether they come from its file or from ms_print's report.

use foldhash::HashSet;

use super::label::{Inlining, Label};
use crate::model::WarningKind::{Inconsistent, Skipped};
use crate::model::{Builder, Direction, IndentedTree, MetricId, Scope, Snapshot, TimeUnit, Unit};

/// The "snapshots" of `--xtree-memory`, which are metrics of one instant. `B` is bytes and `Bk` blocks.
const XTREE_METRICS: [&str; 6] = ["curB", "curBk", "totB", "totBk", "totFdB", "totFdBk"];

/// The metric that the label of a root names, if it is one of `--xtree-memory`.
pub fn xtree_name(label: &str) -> Option<&str> {
    label.split_once(" :").map(|(name, _)| name).filter(|name| XTREE_METRICS.contains(name))
}

/// The clock that massif calls `symbol`.
pub fn time_unit(symbol: &str) -> Option<TimeUnit> {
    let units = [TimeUnit::Instructions, TimeUnit::Milliseconds, TimeUnit::Bytes];
    units.into_iter().find(|unit| unit.symbol() == symbol)
}

/// A row below the root of a tree.
#[derive(Clone, Copy, Debug)]
pub struct Row {
    /// 1 for a function that allocated, 2 for its callers, and so on.
    pub depth: usize,
    pub bytes: i64,
    pub label: Label,
    pub line: u64,
}

/// Takes snapshots, roots and rows in the order printed.
#[derive(Default)]
pub struct Recorder {
    /// `None` until the input names its time unit.
    pub unit: Option<TimeUnit>,
    /// Held back until the root of its tree shows whether it is a snapshot or a metric.
    waiting: Option<Snapshot>,
    numbers: HashSet<u64>,
    xtree_metrics: Vec<(MetricId, i64)>,
    tree: Option<Tree>,
    inlining: Inlining,
}

struct Tree {
    rows: IndentedTree,
    line: u64,
    /// The root's bytes that no row has claimed.
    unclaimed: i64,
    /// Held back until the next row shows whether it was inlined.
    last: Option<Row>,
    /// The greatest depth at which a row has a parent.
    reach: usize,
}

impl Recorder {
    /// Starts a snapshot. Returns false if it is a repeat, which is skipped.
    pub fn snapshot(&mut self, snapshot: Snapshot, line: u64, builder: &mut Builder) -> bool {
        self.end_snapshot(builder);
        let is_new = self.numbers.insert(snapshot.number);
        if is_new {
            self.waiting = Some(snapshot);
        } else {
            builder.warn(line, Skipped("an earlier snapshot has the same number".into()));
        }
        is_new
    }

    /// Starts the tree of the latest snapshot.
    pub fn root(&mut self, bytes: i64, label: &str, line: u64, builder: &mut Builder) {
        self.end_tree(builder);
        builder.set_deeper_stacks("Massif keeps 30 frames of each stack, unless `--depth` allows more.");
        let metric = match (self.waiting.take(), xtree_name(label)) {
            (_, Some(name)) => self.xtree_metric(name, bytes, builder),
            (Some(snapshot), None) => {
                if snapshot.heap != bytes {
                    let message = "the root of the tree differs from the heap size of its snapshot";
                    builder.warn(line, Inconsistent(message.into()));
                }
                let metric = self.add_snapshot(snapshot, builder);
                builder.begin_snapshot_tree();
                Some(metric)
            }
            (None, None) => None,
        };
        match metric {
            Some(metric) => self.begin_tree(metric, bytes, line),
            None => builder.warn(line, Skipped("the tree has no snapshot of its own above it".into())),
        }
    }

    pub fn row(&mut self, row: Row, builder: &mut Builder) {
        let Some(tree) = self.tree.as_mut().filter(|tree| (1..=tree.reach).contains(&row.depth)) else {
            let message = "the row has no parent, so its callers are missing";
            return builder.warn(row.line, Skipped(message.into()));
        };
        tree.release(builder, &mut self.inlining, Some(row));
        tree.reach = row.depth + 1;
        if row.depth == 1 {
            tree.unclaimed = tree.unclaimed.saturating_sub(row.bytes);
        }
    }

    /// Says that a row at `depth` is unreadable, so that its children are not taken for its elder sibling's.
    pub fn lose_row(&mut self, depth: usize) {
        if let Some(tree) = &mut self.tree {
            tree.reach = tree.reach.min(depth.max(1));
        }
    }

    /// Makes the rows that follow belong to no snapshot.
    pub fn end_snapshot(&mut self, builder: &mut Builder) {
        self.end_tree(builder);
        if let Some(snapshot) = self.waiting.take() {
            self.add_snapshot(snapshot, builder);
        }
    }

    /// Ends the file. Returns whether it has a timeline.
    pub fn finish(mut self, peak: Option<u64>, builder: &mut Builder) -> bool {
        self.end_snapshot(builder);
        builder.set_default_direction(Direction::BottomUp);
        // A program that frees everything has no current bytes at its exit, where these files are written.
        if let Some(&(metric, _)) = self.xtree_metrics.iter().find(|(_, total)| *total > 0) {
            builder.set_default_metric(metric);
        }
        let has_timeline = self.xtree_metrics.is_empty() && !self.numbers.is_empty();
        if has_timeline {
            builder.timeline(self.unit.unwrap_or(TimeUnit::Instructions)).peak = peak;
        }
        has_timeline
    }

    fn add_snapshot(&mut self, snapshot: Snapshot, builder: &mut Builder) -> MetricId {
        let metric = builder.metric("heap", Unit::Bytes);
        builder.metric_mut(metric).scope = Scope::Snapshot;
        builder.snapshot(self.unit.unwrap_or(TimeUnit::Instructions), snapshot);
        metric
    }

    /// `None` if the file has given this metric before.
    fn xtree_metric(&mut self, name: &str, total: i64, builder: &mut Builder) -> Option<MetricId> {
        let metric = builder.metric(name, if name.ends_with("Bk") { Unit::Count } else { Unit::Bytes });
        if self.xtree_metrics.iter().any(|(known, _)| *known == metric) {
            return None;
        }
        builder.end_snapshot_tree();
        self.xtree_metrics.push((metric, total));
        Some(metric)
    }

    /// Starts a tree of costs in `metric`. An excerpt that holds no snapshots calls this in place of [`Recorder::root`].
    pub fn begin_tree(&mut self, metric: MetricId, bytes: i64, line: u64) {
        let mut rows = IndentedTree::new(Direction::BottomUp, vec![metric]);
        rows.whole(&[bytes], line);
        self.tree = Some(Tree { rows, line, unclaimed: bytes, last: None, reach: 1 });
    }

    fn end_tree(&mut self, builder: &mut Builder) {
        let Some(mut tree) = self.tree.take() else { return };
        tree.release(builder, &mut self.inlining, None);
        tree.rows.finish(builder);
        if tree.unclaimed > 0 {
            let message =
                "the rows of this tree add up to less than its root; the rest counts in the total only";
            builder.warn(tree.line, Inconsistent(message.into()));
        }
    }
}

impl Tree {
    /// Adds the row that was held back, and holds back `next`.
    fn release(&mut self, builder: &mut Builder, inlining: &mut Inlining, next: Option<Row>) {
        if let Some(row) = std::mem::replace(&mut self.last, next) {
            let caller = next.filter(|next| next.depth > row.depth).map(|next| next.label);
            let frame = inlining.frame(builder, row.label, caller);
            self.rows.row(builder, row.depth - 1, frame, &[row.bytes], row.line);
        }
    }
}
