//! The heap over time: small above a tree, or large in the Timeline view.

use super::Screen;
use super::chart::Band;
use super::pen::PLAIN;
use crate::app::{Area, Explorer, Pane, snapshot_columns, time_bounds};
use crate::model::{FunctionId, Snapshot, Timeline, Unit};
use crate::text::decimal::proportion;
use crate::text::width::cut_start;

const SITE_TEXTURES: [&str; 6] = ["█", "▓", "x", "o", "/", "="];

impl Screen<'_> {
    pub(super) fn memory(&mut self, explorer: &Explorer, timeline: &Timeline) {
        let (columns, theme) = (usize::from(self.layout.plot.width), self.theme);
        let Some(chosen) =
            explorer.view.query.selection.snapshot.filter(|_| self.layout.plot.height > 0 && columns > 0)
        else {
            return;
        };
        let (snapshots, places) =
            (&timeline.snapshots, snapshot_columns(timeline, columns).collect::<Vec<_>>());
        let top = snapshots.iter().map(Snapshot::size).max().unwrap_or(0);
        let trees: Vec<usize> = (0..snapshots.len())
            .filter(|&at| snapshots[at].samples.is_some() && snapshots[at].heap > 0)
            .collect();
        self.axes(top, Unit::Bytes);

        // A column shows the largest of its snapshots, so that no peak is lost; one that has none, the latest before it.
        let (mut largest, mut latest) = (vec![None::<usize>; columns], vec![None; columns]);
        for (at, &column) in places.iter().enumerate() {
            latest[column] = Some(at);
            largest[column] =
                largest[column].filter(|&known| snapshots[known].size() > snapshots[at].size()).or(Some(at));
        }
        let mut held = None;
        for column in 0..columns {
            let shown = largest[column].or(held);
            held = latest[column].or(held);
            let used =
                shown.map_or(0, |at| self.stack(column, &self.bands(explorer, timeline, &trees, at), top));
            if column == places[chosen] {
                self.rule(column, used, theme.strong);
            }
        }

        let baseline = explorer
            .view
            .query
            .baseline
            .as_ref()
            .filter(|old| old.origin.is_none())
            .and_then(|old| old.snapshot);
        let with_trees =
            (0..snapshots.len()).filter(|&at| snapshots[at].samples.is_some()).map(|at| (at, "•", theme.dim));
        let is_peak = Some(chosen) == timeline.peak_position();
        let marks = with_trees
            .chain(timeline.peak_position().map(|at| (at, "◆", theme.warning)))
            .chain(baseline.map(|at| (at, "B", theme.accent)))
            .chain([(chosen, if is_peak { "◆" } else { "▲" }, theme.cursor)]);
        for (at, mark, style) in marks {
            self.pen(self.below_plot(0), 0).skip(places[at]).put(mark, style);
        }
        if explorer.pane == Pane::Timeline {
            let (start, end) = time_bounds(timeline);
            self.time_labels(|step, steps| {
                timeline.unit.short(start.saturating_add(proportion(end.saturating_sub(start), step, steps)))
            });
            self.snapshot_title(timeline, chosen);
            self.legend(explorer, timeline, chosen);
        }
    }

    fn site_band(&self, explorer: &Explorer, rank: usize, site: FunctionId) -> Band {
        Band {
            colour: self.theme.hue(self.hue(explorer, site)),
            texture: SITE_TEXTURES[rank % SITE_TEXTURES.len()],
        }
    }

    /// The rest of the heap, the allocator's extra bytes and the stacks.
    fn other_bands(&self) -> [Band; 3] {
        [(0, "▒"), (1, "░"), (2, "s")].map(|(step, texture)| Band { colour: self.theme.grey(step), texture })
    }

    /// What a snapshot is made of. One with no tree is shared out like those on either side of it.
    fn bands(
        &self,
        explorer: &Explorer,
        timeline: &Timeline,
        trees: &[usize],
        at: usize,
    ) -> Vec<(Band, f64)> {
        let (history, snapshots) = (&explorer.view.overview.history, &timeline.snapshots);
        let after = trees.partition_point(|&tree| tree < at);
        let (later, earlier) = (trees.get(after).or(trees.last()), trees.get(after.saturating_sub(1)));
        let bytes = |site| match earlier.zip(later) {
            Some((&earlier, &later)) => {
                let share = |tree: usize| history.bytes(site, tree) as f64 / snapshots[tree].heap as f64;
                let along = if later > earlier {
                    at.saturating_sub(earlier) as f64 / (later - earlier) as f64
                } else {
                    1.0
                };
                snapshots[at].heap as f64
                    * (share(earlier) * (1.0 - along.min(1.0)) + share(later) * along.min(1.0))
            }
            None => 0.0,
        };
        let mut bands: Vec<_> = history
            .largest
            .iter()
            .enumerate()
            .map(|(rank, &site)| (self.site_band(explorer, rank, site), bytes(site)))
            .collect();
        let Snapshot { heap, extra, stacks, .. } = snapshots[at];
        let rest = heap as f64 - bands.iter().map(|(_, bytes)| bytes).sum::<f64>();
        bands.extend(self.other_bands().into_iter().zip([
            rest,
            extra.unwrap_or(0) as f64,
            stacks.unwrap_or(0) as f64,
        ]));
        bands
    }

    fn snapshot_title(&mut self, timeline: &Timeline, chosen: usize) {
        let (snapshot, theme) = (&timeline.snapshots[chosen], self.theme);
        let mut pen = self.pen(self.layout.chart, 0);
        match (timeline.missing(), timeline.declared) {
            (missing @ 1.., Some(all)) => {
                pen.last(&format!(" {missing} of {all} snapshots missing "), theme.warning)
            }
            _ => pen.last(" ◆ peak  • has a tree ", theme.dim),
        };
        let text =
            format!(" at {}: heap {}", timeline.unit.short(snapshot.time), Unit::Bytes.short(snapshot.heap));
        pen.skip(1).put(&format!("Snapshot {}", snapshot.number), theme.strong).put_cut(&text, PLAIN);
    }

    fn legend(&mut self, explorer: &Explorer, timeline: &Timeline, chosen: usize) {
        let (history, snapshot, theme) =
            (&explorer.view.overview.history, &timeline.snapshots[chosen], self.theme);
        let whole = |area: Area| Area { x: 1, width: self.layout.chart.width.saturating_sub(1), ..area };
        let rows = [2, 3, 4].map(|row| whole(self.below_plot(row)));
        let cells = usize::from(rows[0].width / 3).min(48);
        for (rank, &site) in history.largest.iter().enumerate() {
            let ((swatch, style), name) =
                (self.swatch(self.site_band(explorer, rank, site)), self.name(explorer, site));
            let bytes = snapshot
                .samples
                .as_ref()
                .filter(|_| cells >= 36)
                .map(|_| Unit::Bytes.short(history.bytes(site, chosen)));
            let bytes = bytes.map(|bytes| format!(" {bytes}")).unwrap_or_default();
            let name_style = self.name_style(explorer, site, false);
            let mut pen = self.pen(rows[rank / 3 % 2], 0);
            pen.skip(rank % 3 * cells).put(swatch, style).skip(1);
            pen.put(&cut_start(name, cells.saturating_sub(3 + bytes.len())), name_style)
                .put(&bytes, theme.dim);
        }
        let sized = |label: &str, bytes: Option<i64>| {
            bytes.map(|bytes| format!("{label} {}", Unit::Bytes.short(bytes)))
        };
        let labels = [Some("other".into()), sized("extra", snapshot.extra), sized("stacks", snapshot.stacks)];
        let swatches = self.other_bands().map(|band| self.swatch(band));
        let mut pen = self.pen(rows[2], 0);
        for ((swatch, style), label) in
            swatches.into_iter().zip(labels).filter_map(|(swatch, label)| Some((swatch, label?)))
        {
            pen.put(swatch, style).skip(1).put(&label, PLAIN).skip(2);
        }
        if !history.largest.is_empty()
            && timeline.snapshots.iter().any(|snapshot| snapshot.samples.is_none() && snapshot.heap > 0)
        {
            pen.last("≈ sites estimated between • ", theme.dim);
        }
    }
}
