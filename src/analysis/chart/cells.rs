//! What each cell of a screen shows of a window of time.

use std::ops::Range;

use itertools::Itertools;

use super::stride::Stride;
use super::{Chart, SpanId};
use crate::analysis::TimeRange;
use crate::model::{LaneKind, overlapping};
use crate::text::units::share;
use crate::work::{Cancelled, Progress};

/// The overview has more parts than a screen has columns.
const OVERVIEW_PARTS: usize = 256;

/// Some cells of one row.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Block {
    pub columns: Range<usize>,
    pub span: SpanId,
    /// It stands for spans that are narrower than a cell. If it is wider itself, they are mostly of `span`'s stack.
    pub is_dense: bool,
}

/// What a thread did in one cell, as shares of the cell's time.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Load {
    pub running: f64,
    pub waiting: f64,
    /// Something starts in it, however short.
    pub has_start: bool,
}

impl Chart {
    fn boundaries(&self, window: TimeRange, columns: usize) -> impl Iterator<Item = i64> + use<> {
        let origin = self.origin;
        (0..=columns).map(move |column| origin.saturating_add(window.boundary(column, columns)))
    }

    /// One depth of a lane. A cell shows the span at its middle, or else any that has a part in it.
    pub fn blocks(&self, lane: usize, depth: usize, window: TimeRange, columns: usize) -> Vec<Block> {
        let level = self.levels(lane).at(depth);
        let shown = overlapping(level, &self.on_clock(window));
        let mut stride = Stride::default();
        let mut blocks = Vec::<Block>::new();
        for (column, (from, to)) in self.boundaries(window, columns).tuple_windows().enumerate() {
            let middle = from.midpoint(to);
            let rest = shown.start + stride.next(&level[shown.clone()], |span| span.end <= middle)..shown.end;
            let next = rest.clone().next().filter(|&at| level[at].start < to);
            let last =
                rest.start.checked_sub(1).filter(|&at| level[at].end > from || level[at].start >= from);
            let at_middle = next.filter(|&at| level[at].start <= middle);
            // A span that has cells of its own leaves this one empty.
            let is_narrow = |&at: &usize| level[at].duration() < to - from;
            let Some(index) = at_middle.or(last.filter(is_narrow)).or(next.filter(is_narrow)) else {
                continue;
            };
            let block = Block {
                columns: column..column + 1,
                span: SpanId { lane, depth, index },
                is_dense: is_narrow(&index),
            };
            let goes_on = |previous: &&mut Block| {
                let is_alike = previous.is_dense
                    && block.is_dense
                    && self.stored(previous.span).stack == level[index].stack;
                previous.columns.end == column && (previous.span == block.span || is_alike)
            };
            match blocks.last_mut().filter(goes_on) {
                Some(previous) => previous.columns.end += 1,
                None => blocks.push(block),
            }
        }
        blocks
    }

    /// The cells of a range, of which it has at least one unless it lies outside the window.
    pub fn columns(time: TimeRange, window: TimeRange, columns: usize) -> Range<usize> {
        if time.from >= window.to || time.to <= window.from && time.from < window.from {
            return 0..0;
        }
        let place = |time: i64| {
            share(time.saturating_sub(window.from), window.length()).clamp(0.0, 1.0) * columns as f64
        };
        let [start, end] = [time.from, time.to].map(|time| (place(time) - 0.5).ceil().max(0.0) as usize);
        let only = (place(time.from) as usize).min(columns.saturating_sub(1));
        if start < end { start..end } else { only..only + 1 }
    }

    /// A whole lane in one row.
    pub fn loads(&self, lane: usize, window: TimeRange, columns: usize) -> impl Iterator<Item = Load> {
        let spans = self.levels(lane).at(0);
        let lane = &self.lanes[lane];
        let (waits, waited) = &lane.waits;
        let mut strides: [Stride; 2] = Default::default();
        let sums = self.boundaries(window, columns).map(move |time| {
            let (started, covered) = lane.covered.before(spans, time, &mut strides[0]);
            (time, started, covered, waited.before(waits, time, &mut strides[1]).1)
        });
        sums.tuple_windows().map(
            |((from, started, covered, waited), (to, now_started, now_covered, now_waited))| Load {
                running: share(now_covered - covered - (now_waited - waited), to - from),
                waiting: share(now_waited - waited, to - from),
                has_start: now_started > started,
            },
        )
    }

    pub(super) fn survey(&self, progress: &Progress) -> Result<Vec<f64>, Cancelled> {
        let is_thread = |&lane: &usize| matches!(self.lanes[lane].kind, None | Some(LaneKind::Calls));
        let has_threads = (0..self.lanes.len()).any(|lane| is_thread(&lane));
        let mut sums = vec![0.0; OVERVIEW_PARTS];
        for lane in (0..self.lanes.len()).filter(|lane| is_thread(lane) || !has_threads) {
            progress.check()?;
            sums.iter_mut()
                .zip(self.loads(lane, self.extent, OVERVIEW_PARTS))
                .for_each(|(sum, load)| *sum += load.running);
        }
        let most = sums.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
        Ok(sums.into_iter().map(|sum| sum / most).collect())
    }

    /// How busy all threads are in each column of the whole extent, from 0 to 1.
    pub fn overview(&self, columns: usize) -> impl Iterator<Item = f64> {
        (0..columns).map(move |column| {
            let [from, to] = [column, column + 1].map(|column| column * OVERVIEW_PARTS / columns);
            let parts = &self.overview[from..to.max(from + 1)];
            parts.iter().sum::<f64>() / parts.len() as f64
        })
    }
}
