//! Which lane, and which depth of the chosen one, each row of the screen has.

use ratatui::layout::Rect;

use crate::analysis::chart::{Chart, SpanId};
use crate::app::{Carve, ListCursor, Scroll};

/// The cells for the names of lanes, on a narrow and on a wide screen.
const NAMES: [u16; 2] = [15, 32];

/// The part of `area` that is for time. Names stand before it, and a scrollbar after it.
pub fn plot(mut area: Rect) -> Rect {
    let names = (area.width / 5).clamp(NAMES[0], NAMES[1]).min(area.width / 3);
    area.take_right(1);
    area.take_right(area.width.saturating_sub(names))
}

#[derive(Debug, Default)]
pub struct LaneRows {
    lanes: ListCursor,
    depths: ListCursor,
    /// How many lanes are in sight, and how many depths of the chosen one.
    lane_count: usize,
    depth_count: usize,
}

impl LaneRows {
    /// The other lanes keep a third of the rows if they need them.
    pub fn settle(&mut self, chart: &Chart, cursor: SpanId, rows: usize) {
        let depth = chart.depth(cursor.lane);
        let others = (chart.lanes.len() - 1).min(rows.saturating_sub(depth).max(rows / 3));
        self.lane_count = others + 1;
        self.depth_count = depth.min(rows - others).max(1);
        self.lanes.cursor = cursor.lane;
        self.lanes.settle(chart.lanes.len(), self.lane_count);
        // What the selection calls stays in sight with it.
        for ahead in [self.depth_count / 4, 0] {
            self.depths.cursor = cursor.depth + ahead;
            self.depths.settle(depth, self.depth_count);
        }
    }

    /// From the top: a lane, with a depth if it is the chosen one.
    pub fn rows(&self, chart: &Chart) -> Vec<(usize, Option<usize>)> {
        let mut rows = Vec::new();
        for lane in self.lanes.shown(chart.lanes.len(), self.lane_count) {
            match lane == self.lanes.cursor {
                true => rows.extend(
                    self.depths.shown(chart.depth(lane), self.depth_count).map(|it| (lane, Some(it))),
                ),
                false => rows.push((lane, None)),
            }
        }
        rows
    }

    pub fn page(&self) -> usize {
        self.lane_count
    }

    pub fn scroll(&self, chart: &Chart) -> Scroll {
        self.lanes.scroll(chart.lanes.len() + self.depth_count.saturating_sub(1))
    }
}
