//! The heap over time: small above a tree, or large in the Timeline view.

use ratatui::layout::Rect;

use crate::analysis::{Share, SnapshotAxis};
use crate::app::views::ViewKind;
use crate::app::{Carve, Explorer};
use crate::model::{FunctionId, Snapshot, Timeline, Unit};
use crate::text::fit::fit_name;
use crate::text::units::counted;
use crate::text::width::fits;
use crate::ui::{Band, EIGHTHS, PLAIN, Screen};

/// The cells of the chart when it has one row.
const SPARKLINE: usize = 10;
const SITE_TEXTURES: [&str; 6] = ["█", "▓", "x", "o", "/", "="];

impl Screen<'_> {
    pub fn memory(&mut self, explorer: &Explorer, timeline: &Timeline) {
        let columns = usize::from(self.layout.plot.width);
        let theme = self.theme;
        let Some(chosen) = explorer.answer().query.selection.snapshot else { return };
        if self.layout.plot.height == 0 || columns == 0 {
            return self.memory_row(timeline, chosen);
        }
        let snapshots = &timeline.snapshots;
        let history = &explorer.answer().overview.history;
        let axis = SnapshotAxis::new(timeline, columns);
        let top = snapshots.iter().map(Snapshot::size).max().unwrap_or(0);
        self.axes(top, timeline.size_unit);
        let sites = (0..).zip(&history.largest).map(|(rank, &site)| self.site_band(explorer, rank, site));
        let bands: Vec<Band> = sites.chain(self.other_bands()).collect();
        for (column, shown) in axis.shown.iter().enumerate() {
            let bytes = shown.map(|at| history.bands(timeline, at)).unwrap_or_default();
            let used = self.stack(column, &Vec::from_iter(bands.iter().copied().zip(bytes)), top);
            if column == axis.column_of[chosen] {
                self.rule(column, used, theme.strong);
            }
        }

        let with_trees =
            (0..snapshots.len()).filter(|&at| snapshots[at].samples.is_some()).map(|at| (at, "•", theme.dim));
        let is_peak = Some(chosen) == timeline.peak_position();
        let marks = with_trees
            .chain(timeline.peak_position().map(|at| (at, "◆", theme.warning)))
            .chain(explorer.answer().query.baseline_snapshot().map(|at| (at, "B", theme.accent)))
            .chain([(chosen, if is_peak { "◆" } else { "▲" }, theme.cursor)]);
        for (at, mark, style) in marks {
            self.pen(self.below_plot(0), 0).skip(axis.column_of[at]).put(mark, style);
        }
        self.time_labels(|step, steps| timeline.unit.short(axis.time(step, steps)));
        if explorer.views().current() == ViewKind::Timeline {
            self.churn(timeline, &axis);
            self.snapshot_title(timeline, chosen);
            self.site_legend(explorer, timeline, chosen);
        }
    }

    /// How fast bytes were allocated, however soon they were freed.
    fn churn(&mut self, timeline: &Timeline, axis: &SnapshotAxis) {
        let mut strip = self.layout.strip;
        if strip.height < 2 {
            return;
        }
        let rates = axis.allocation_rates(timeline);
        let top = rates.iter().copied().fold(1.0, f64::max);
        let theme = self.theme;
        let caption = Rect { x: 0, width: self.layout.chart.width, ..strip.take_bottom(1) };
        self.pen(caption, 0).skip(strip.x.into()).put("↑ allocated in a second   ↓ held", theme.dim);
        self.bar_axis(strip, &Unit::Bytes.short(top as i64));
        self.bars(strip, rates.iter().map(|rate| rate / top), PLAIN.fg(theme.grey(0)));
    }

    /// The heap in one row, which says what it covers.
    fn memory_row(&mut self, timeline: &Timeline, chosen: usize) {
        let theme = self.theme;
        let snapshots = &timeline.snapshots;
        let axis = SnapshotAxis::new(timeline, snapshots.len().clamp(1, SPARKLINE));
        let top = snapshots.iter().map(Snapshot::size).max().unwrap_or(0);
        let mut pen = self.pen(self.layout.chart, 0);
        pen.skip(1);
        for (column, shown) in axis.shown.iter().enumerate() {
            let size = Share { part: shown.map_or(0, |at| snapshots[at].size()), whole: top };
            let style = if column == axis.column_of[chosen] { theme.accent } else { theme.dim };
            pen.put(EIGHTHS[(size.fraction() * 7.0).ceil().clamp(1.0, 7.0) as usize], style);
        }
        let [from, to] = [0, 1].map(|step| timeline.unit.short(axis.time(step, 1)));
        let count = match timeline.declared.filter(|_| timeline.missing() > 0) {
            Some(all) => format!("{} of {all} snapshots", snapshots.len()),
            None => counted(snapshots.len(), "snapshot"),
        };
        let lacks_peak = timeline.peak.is_some() && timeline.peak_position().is_none();
        let Snapshot { number, heap, .. } = snapshots[chosen];
        pen.put(&format!(" {} at snapshot {number}", timeline.size_unit.short(heap)), PLAIN);
        let notes = [
            Some((count, theme.dim)),
            lacks_peak.then(|| ("the peak is not here".into(), theme.warning)),
            Some((format!("{from} to {to}"), theme.dim)),
        ];
        for (text, style) in notes.into_iter().flatten() {
            if fits(&text, pen.room().saturating_sub(3)) {
                pen.put(" · ", theme.dim).put(&text, style);
            }
        }
    }

    fn site_band(&self, explorer: &Explorer, rank: usize, site: FunctionId) -> Band {
        let colour = self.theme.fill(self.app.colours.of_site(explorer.answer(), site).unwrap_or_default());
        Band { colour, texture: SITE_TEXTURES[rank % SITE_TEXTURES.len()] }
    }

    /// The rest of the heap, the allocator's extra bytes and the stacks.
    fn other_bands(&self) -> [Band; 3] {
        [(0, "▒"), (1, "░"), (2, "s")].map(|(step, texture)| Band { colour: self.theme.grey(step), texture })
    }

    fn snapshot_title(&mut self, timeline: &Timeline, chosen: usize) {
        let snapshot = &timeline.snapshots[chosen];
        let theme = self.theme;
        let mut pen = self.pen(self.layout.chart, 0);
        match (timeline.missing(), timeline.declared) {
            (missing @ 1.., Some(all)) => {
                pen.last(&format!(" {missing} of {all} snapshots missing "), theme.warning)
            }
            _ if timeline.peak_position().is_none() => pen.last(" • has a tree ", theme.dim),
            _ => pen.last(" ◆ peak  • has a tree ", theme.dim),
        };
        let what = if timeline.size_unit == Unit::Bytes { "heap " } else { "" };
        let text = format!(
            " at {}: {what}{}",
            timeline.unit.short(snapshot.time),
            timeline.size_unit.short(snapshot.heap)
        );
        let text = text
            + &snapshot
                .allocated
                .map(|it| format!(" of {} allocated", Unit::Bytes.short(it)))
                .unwrap_or_default();
        pen.skip(1).put(&format!("Snapshot {}", snapshot.number), theme.strong).put_cut(&text, PLAIN);
    }

    fn site_legend(&mut self, explorer: &Explorer, timeline: &Timeline, chosen: usize) {
        let history = &explorer.answer().overview.history;
        let snapshot = &timeline.snapshots[chosen];
        let theme = self.theme;
        let whole = |area: Rect| Rect { x: 1, width: self.layout.chart.width.saturating_sub(1), ..area };
        let rows = [2, 3, 4].map(|row| whole(self.below_plot(row)));
        let cells = usize::from(rows[0].width / 3).min(48);
        for (rank, &site) in history.largest.iter().enumerate() {
            let (swatch, style) = self.swatch(self.site_band(explorer, rank, site));
            let name = self.name(explorer, site);
            let bytes = format!(" {}", timeline.size_unit.short(history.bytes(site, chosen)));
            let bytes = if snapshot.samples.is_some() && cells >= 36 { &bytes } else { "" };
            let name = fit_name(name, cells.saturating_sub(3 + bytes.len()), self.app.settings.whole_names);
            let mut pen = self.pen(rows[rank / 3 % 2], 0);
            pen.skip(rank % 3 * cells).put(swatch, style).skip(1);
            pen.put(&name, PLAIN).put(bytes, theme.dim);
        }
        let sized = |label, bytes: Option<i64>| Some(format!("{label} {}", Unit::Bytes.short(bytes?)));
        let labels = [Some("other".into()), sized("extra", snapshot.extra), sized("stacks", snapshot.stacks)];
        let swatches = self.other_bands().map(|band| self.swatch(band));
        let mut pen = self.pen(rows[2], 0);
        for ((swatch, style), label) in swatches.into_iter().zip(labels) {
            let Some(label) = label else { continue };
            pen.put(swatch, style).skip(1).put(&label, PLAIN).skip(2);
        }
        let has_gaps = timeline.snapshots.iter().any(|other| other.samples.is_none() && other.heap > 0);
        if has_gaps && !history.largest.is_empty() {
            pen.last("≈ sites estimated between • ", theme.dim);
        }
    }
}
