//! The lanes: one as a flame chart, and the others in a row each.

use ratatui::layout::Rect;
use ratatui::style::Style;

use crate::analysis::chart::{Block, Chart, Load, SpanId};
use crate::analysis::{HUES, TimeRange};
use crate::app::views::{LaneRows, plot};
use crate::app::{Carve, Explorer};
use crate::model::LaneKind;
use crate::text::fit::{first_words, fit_label};
use crate::text::shorten::file_name;
use crate::text::width::{cut_middle, width, wrap};
use crate::ui::{EIGHTHS, PLAIN, Screen, eighths};

pub const NO_STACK: &str = "(no stack)";
/// A cell is drawn as waiting from this share of its time on. A lane's one row shows a bar instead unless it hardly ran.
const MOSTLY: f64 = 0.5;
const HARDLY: f64 = 0.125;

impl Screen<'_> {
    pub(super) fn lanes(
        &mut self,
        explorer: &Explorer,
        chart: &Chart,
        rows: &LaneRows,
        cursor: SpanId,
        window: TimeRange,
    ) {
        let area = plot(self.layout.rows);
        let columns = usize::from(area.width);
        let all = rows.rows(chart);
        let chosen = Vec::from_iter(chart.loads(cursor.lane, window, columns));
        for (y, &(lane, depth)) in all.iter().enumerate() {
            let row = Rect { y: area.y + y as u16, height: 1, ..area }.intersection(area);
            let Some(depth) = depth else {
                self.load_row(chart, lane, window, row);
                continue;
            };
            let mut blocks = chart.blocks(lane, depth, window, columns);
            if depth == cursor.depth {
                blocks.retain(|block| block.span != cursor || block.is_dense);
                let columns = Chart::columns(chart.time(cursor), window, columns);
                blocks.push(Block { columns, span: cursor, is_dense: false });
            }
            for block in blocks.iter().filter(|block| !block.columns.is_empty()) {
                self.span(explorer, chart, block, block.span == cursor && !block.is_dense, row, &chosen);
            }
        }
        self.lane_names(chart, &all);
        self.scrollbar(self.layout.rows, rows.scroll(chart));
    }

    fn lane_names(&mut self, chart: &Chart, rows: &[(usize, Option<usize>)]) {
        let theme = self.theme;
        let mut area = Rect { width: plot(self.layout.rows).x.saturating_sub(1), ..self.layout.rows };
        let cells = usize::from(area.width).saturating_sub(1);
        // A process that all the lanes in sight share tells none apart.
        let process = |lane: usize| chart.lanes[lane].thread.split_once(": ").map(|(process, _)| process);
        let shared = rows.first().and_then(|&(lane, _)| process(lane));
        let shared = shared.filter(|_| rows.iter().all(|&(lane, _)| process(lane) == shared));
        let mut above = None;
        for run in rows.chunk_by(|a, b| a.0 == b.0) {
            let (lane, first_depth) = run[0];
            let thread = &chart.lanes[lane].thread[shared.map_or(0, |process| process.len() + 2)..];
            let kind = match &chart.lanes[lane].kind {
                None => "samples",
                Some(LaneKind::Calls) => "spans",
                Some(LaneKind::Async(category)) if !category.is_empty() => category,
                Some(LaneKind::Async(_)) => "async",
                Some(LaneKind::Markers) => "markers",
                Some(LaneKind::Instants) => "instants",
            };
            let is_new_thread = above.replace(&chart.lanes[lane].thread) != Some(&chart.lanes[lane].thread);
            let name = match chart.lanes[lane].kind {
                _ if !is_new_thread => format!("└ {kind}"),
                None | Some(LaneKind::Calls) => thread.to_owned(),
                Some(_) => format!("{kind} of {thread}"),
            };
            let rows = area.take_top(run.len() as u16);
            let Some(first_depth) = first_depth else {
                self.pen(rows, 0)
                    .skip(1)
                    .put(&cut_middle(&name, cells), if is_new_thread { PLAIN } else { theme.dim });
                continue;
            };
            let below = chart.depth(lane) - first_depth - run.len();
            let notes = [(first_depth, "↑", "levels"), (below, "↓", "more")]
                .into_iter()
                .filter(|&(count, ..)| count > 0);
            let notes = Vec::from_iter(notes.map(|(count, arrow, word)| format!("{arrow} {count} {word}")));
            let mut lines = Vec::from_iter(wrap(&name, cells.max(1)).take(run.len() + 1).map(str::to_owned));
            if lines.len() + notes.len() > run.len() {
                lines = vec![cut_middle(&name, cells)];
            }
            for (y, line) in lines.iter().enumerate() {
                self.pen(rows, y).cursor(y == 0).put(line, theme.strong);
            }
            for (y, note) in (lines.len()..run.len()).rev().zip(notes.iter().rev()) {
                self.pen(rows, y).skip(1).put(note, theme.dim);
            }
        }
    }

    fn load_row(&mut self, chart: &Chart, lane: usize, window: TimeRange, row: Rect) {
        let theme = self.theme;
        let kind = &chart.lanes[lane].kind;
        let style =
            if matches!(kind, None | Some(LaneKind::Calls)) { theme.accent.not_bold() } else { theme.dim };
        let mut pen = self.pen(row, 0);
        for Load { running, waiting, has_start } in chart.loads(lane, window, row.width.into()) {
            match kind {
                Some(LaneKind::Instants) => pen.repeat(if has_start { "◆" } else { " " }, 1, style),
                _ if waiting >= MOSTLY && running < HARDLY => pen.repeat("░", 1, theme.dim),
                // Seven eighths at most, which keeps busy lanes apart.
                _ => pen.repeat(EIGHTHS[eighths(running * 7.0 / 8.0, 1)], 1, style),
            };
        }
    }

    /// `loads` are those of its lane. Where the thread waits, the span has no fill.
    fn span(
        &mut self,
        explorer: &Explorer,
        chart: &Chart,
        block: &Block,
        is_selected: bool,
        row: Rect,
        loads: &[Load],
    ) {
        let theme = self.theme;
        let answer = explorer.answer();
        let function = chart.function(block.span);
        let is_found = explorer.found().map(|found| function.is_some_and(|function| found.matches(function)));
        let fill = match function {
            _ if is_found == Some(true) => theme.found_fill(),
            None => theme.grey(0),
            Some(_) if chart.is_filtered_out(block.span) => theme.grey(1),
            Some(_) if is_found == Some(false) => theme.grey(0),
            // A trace's names are seldom in packages, and one hue would tell none of them apart.
            Some(function) if answer.packages.largest().len() < 2 => {
                theme.fill((Some(answer.key(function) as usize % HUES), false))
            }
            Some(function) => theme.fill(self.colour(explorer, function)),
        };
        let style = match (is_selected, is_found) {
            (true, _) => theme.cursor.bold(),
            (false, Some(true)) => theme.on(fill).bold(),
            (false, _) => theme.on(fill),
        };
        let cells = block.columns.len();
        let label = self.span_label(explorer, chart, block, cells - 1);
        let is_instant = chart.lanes[block.span.lane].kind == Some(LaneKind::Instants);
        let has_colour = theme.has_colour();
        let mut pen = self.pen(row, 0);
        pen.skip(block.columns.start);
        if is_instant {
            pen.repeat("◆", cells, if is_selected { style } else { PLAIN.fg(fill) });
            return;
        } else if block.is_dense {
            let texture = Style::new().fg(fill);
            pen.put("▒", texture).put(&label, style).repeat("▒", cells - 1 - width(&label), texture);
        } else {
            pen.put(if has_colour { "▏" } else { "│" }, style).put(&label, style);
            pen.repeat(if has_colour || is_selected { " " } else { "·" }, cells - 1 - width(&label), style);
        }
        for column in
            block.columns.clone().filter(|&at| loads.get(at).is_some_and(|load| load.waiting >= MOSTLY))
        {
            let Some(cell) = self.buffer.cell_mut((row.x + column as u16, row.y)).filter(|_| row.height > 0)
            else {
                continue;
            };
            if column > block.columns.start + width(&label) || block.is_dense && column == block.columns.start
            {
                cell.set_symbol("░");
            }
            if !is_selected {
                cell.set_style(Style::reset().patch(if cell.symbol() == "░" {
                    PLAIN.fg(fill)
                } else {
                    theme.dim
                }));
            }
        }
    }

    /// The name, and as much of the first argument as there is room for. That may be all that tells two spans apart, as
    /// with clang's headers, so inside a span of the same name it stands alone.
    fn span_label(&self, explorer: &Explorer, chart: &Chart, block: &Block, cells: usize) -> String {
        let function = chart.function(block.span);
        let name = function.map_or(NO_STACK, |function| self.name(explorer, function));
        let name =
            if self.app.settings.whole_names { first_words(name, cells) } else { fit_label(name, cells) };
        let Some((_, value)) = chart.arguments(block.span).next().filter(|_| !block.is_dense) else {
            return name.into();
        };
        let value =
            if value.starts_with(['/', '.']) && value.len() > cells / 2 { file_name(value) } else { value };
        if chart.enclosing(block.span).is_some_and(|outer| chart.function(outer) == function) {
            return first_words(value, cells).into();
        }
        let value = first_words(value, cells.saturating_sub(width(&name) + 1));
        if name.is_empty() || value.is_empty() { name.into() } else { format!("{name} {value}") }
    }
}
