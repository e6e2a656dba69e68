//! A timeline of bounded size for a run of unknown length.
//!
//! Time is cut into equal spans, and each span keeps the moment at which its heap was highest. When there are too
//! many, their width doubles and of two neighbours the higher stays. So the peak of the run is always among them.

use std::cmp::Reverse;

use itertools::Itertools;

use super::heap::Heap;
use crate::model::StackId;

const MAX_SPANS: usize = 100;
/// All trees together hold at most this many stacks, plus [`FULL_TREES`] for each stack that allocates.
const SPARE_STACKS: usize = 1 << 20;
const FULL_TREES: usize = 8;

/// The heap at one moment.
#[derive(Debug)]
pub struct Point {
    /// When its span began.
    start: i64,
    /// The first reading of the clock after the moment, in milliseconds.
    pub time: i64,
    pub heap: i64,
    /// All the bytes allocated up to the moment.
    pub allocated: i64,
    pub tree: Option<Vec<(StackId, i64)>>,
}

#[derive(Debug, Default)]
pub struct History {
    points: Vec<Point>,
    /// A span lasts two to this power milliseconds.
    scale: u32,
    /// When the current span began.
    start: i64,
    now: i64,
    /// The time of the heap's mark; `None` until the clock is next read.
    mark_time: Option<i64>,
}

impl History {
    /// Call after each allocation or free, to keep track of the highest moment of the current span.
    #[inline]
    pub fn observe(&mut self, heap: &mut Heap) {
        if heap.observe() {
            self.mark_time = None;
        }
    }

    /// Takes a clock record. A time earlier than the last one counts as the last.
    pub fn tick(&mut self, heap: &mut Heap, time: i64) {
        self.now = self.now.max(time);
        self.observe(heap);
        self.mark_time.get_or_insert(self.now);
        if self.now >> self.scale > self.start >> self.scale {
            self.end_span(heap);
        }
    }

    /// The run's points from an empty heap to its end, and the position of the peak among them.
    pub fn finish(mut self, heap: &mut Heap) -> (Vec<Point>, usize) {
        self.end_span(heap);
        let end = self.take_point(heap);
        if self.points.last().is_none_or(|last| (last.time, &last.tree) != (end.time, &end.tree)) {
            self.points.push(end);
        } else if let Some(last) = self.points.last_mut() {
            last.allocated = end.allocated;
        }
        self.points.insert(0, Point { start: 0, time: 0, heap: 0, allocated: 0, tree: None });
        let peak = self.peak();
        (self.points, peak)
    }

    fn take_point(&mut self, heap: &mut Heap) -> Point {
        self.observe(heap);
        let allocated = heap.allocated_at_mark;
        let (heap, tree) = heap.take_mark();
        let start = std::mem::replace(&mut self.start, self.now);
        Point { start, time: self.mark_time.take().unwrap_or(self.now), heap, allocated, tree: Some(tree) }
    }

    fn end_span(&mut self, heap: &mut Heap) {
        let point = self.take_point(heap);
        self.points.push(point);
        self.merge_spans();
        while self.points.len() > MAX_SPANS {
            self.scale += 1;
            self.merge_spans();
        }
        let allowed = SPARE_STACKS + FULL_TREES * heap.accounts.len();
        while self.points.iter().flat_map(|point| &point.tree).map(Vec::len).sum::<usize>() > allowed {
            self.drop_a_tree();
        }
    }

    fn merge_spans(&mut self) {
        self.points.dedup_by(|later, earlier| {
            let is_same_span = later.start >> self.scale == earlier.start >> self.scale;
            if is_same_span && later.heap > earlier.heap {
                std::mem::swap(later, earlier);
            }
            is_same_span
        });
    }

    /// Drops the tree that leaves the smallest gap, but never the peak's.
    fn drop_a_tree(&mut self) {
        let peak = self.peak();
        let trees = self.points.iter().enumerate().filter(|(_, point)| point.tree.is_some());
        let gaps = trees.tuple_windows().map(|((_, from), (at, _), (_, to))| (to.time - from.time, at));
        if let Some((_, at)) = gaps.filter(|&(_, at)| at != peak).min() {
            self.points[at].tree = None;
        }
    }

    /// The first of the highest points that have a tree.
    fn peak(&self) -> usize {
        let rank = |point: &&Point| Reverse((point.heap, point.tree.is_some()));
        self.points.iter().position_min_by_key(rank).unwrap_or(0)
    }
}
