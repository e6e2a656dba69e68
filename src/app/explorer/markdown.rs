//! The current view as Markdown: the rows that are on the screen, in the tables that the reports print.

use itertools::Itertools;

use super::Explorer;
use crate::analysis::{Bands, NodeId, Tree, Zoom};
use crate::app::views::{Half, ViewKind};
use crate::app::{Layout, TreeRows};
use crate::report::{self, Label, Report, Style, TreeRow};
use crate::text::units::grouped;

const ON_SCREEN: &str = "These are the rows that were on the screen.";
const ONE_PATH: &str = "This is one path through the tree; its other branches are not shown.";

impl Explorer {
    /// `file` is what to call the profile.
    pub fn markdown(&self, file: &str, layout: &Layout) -> Result<String, &'static str> {
        let zoom = self.zoom();
        let report = Report::new(file, self.profile(), &self.answer.query, Style::Markdown);
        let report = &Report { zoom: zoom.as_ref(), ..report };
        let tree = &self.answer.tree;
        let height = layout.rows.height.into();
        let shown = || report::tree_table(report, tree, on_screen(tree, self.views.tree.rows(), height));
        let text = match self.views.current() {
            ViewKind::Tree => Some(shown() + &report.notes([ON_SCREEN])),
            ViewKind::Icicle => {
                Some(report::tree_table(report, tree, self.hot_path()) + &report.notes([ONE_PATH]))
            }
            ViewKind::Functions => self.functions_markdown(report, height),
            ViewKind::Callers => self.callers_markdown(report, layout),
            ViewKind::Timeline => {
                let activity = || self.answer.activity(Bands::Packages, Vec::new(), report::CHART_ROWS)();
                let chart =
                    report::chart_table(report, self.answer.overview.has_times().then(activity).as_ref());
                Some(
                    shown()
                        + &report.notes([ON_SCREEN])
                        + &chart.map(|chart| format!("\n{chart}")).unwrap_or_default(),
                )
            }
            ViewKind::Chart => self.chart_markdown(report),
        };
        text.ok_or("this view has no rows to copy")
    }

    /// From the zoom to the cursor, and on to where the hot path ends. Frames of equal cost share a row.
    fn hot_path(&self) -> Vec<TreeRow> {
        let tree = &self.answer.tree;
        let first_depth = tree.node(self.views.tree.zoom()).depth.max(1);
        let upwards = tree.ancestry(tree.hot_end(self.views.tree.cursor()));
        let mut path = upwards.take_while(|&id| tree.node(id).depth >= first_depth).collect_vec();
        path.reverse();
        let totals = |id| [tree.node(id).cost.new.total, tree.node(id).cost.old.total];
        let chains =
            path.chunk_by(|&above, &below| totals(above) == totals(below) && !tree.node(below).inferred);
        chains.enumerate().map(|(level, chain)| row(tree, chain, level)).collect()
    }

    /// The selected span, those around it, and the longest inside it.
    fn chart_markdown(&self, report: &Report) -> Option<String> {
        let (chart, cursor, window) = self.views.chart.shown()?;
        let innermost = chart.hot_end(cursor.span, window);
        let mut spans = std::iter::successors(Some(innermost), |&span| chart.enclosing(span)).collect_vec();
        spans.reverse();
        Some(report::span_table(report, self.answer.costs(), chart, &spans))
    }

    fn functions_markdown(&self, report: &Report, height: usize) -> Option<String> {
        let (listing, list, _) = self.views.functions.shown()?;
        let shown = list.shown(listing.rows.len(), height);
        let zoomed = report.zoom.map(Zoom::costs);
        let costs = zoomed.as_ref().unwrap_or(&self.answer.function_costs);
        let all = grouped(listing.rows.len() as i64);
        let cut = (shown.len() < listing.rows.len())
            .then(|| format!("These are rows {} to {} of {all}.", shown.start + 1, shown.end));
        let table = report::function_table(report, costs, &listing.table, &listing.rows[shown], listing.sort);
        Some(table + &report.notes(cut))
    }

    fn callers_markdown(&self, report: &Report, layout: &Layout) -> Option<String> {
        let centre = self.views.callers.centre()?;
        let halves = Half::BOTH.map(|half| {
            let (tree, rows) = centre.half(half);
            (tree, on_screen(tree, rows, centre.areas(layout)[half as usize].height.into()))
        });
        let costs = if centre.is_from_graph() { &self.answer.function_costs } else { self.answer.costs() };
        let has_rows = !halves[0].1.is_empty();
        has_rows.then(|| {
            report::caller_tables(report, costs, halves, centre.is_from_graph()) + &report.notes([ON_SCREEN])
        })
    }
}

/// If the first levels have scrolled out of sight, the indentation starts at the outermost that is left.
fn on_screen(tree: &Tree, rows: &TreeRows, height: usize) -> Vec<TreeRow> {
    let outline = rows.outline();
    let level = |head| outline.lineage(tree, head).1;
    let outermost = rows.rows(tree, height).map(level).min().unwrap_or(0);
    let shown = |head| match outline.gathered(tree, head) {
        Some(count) => TreeRow {
            level: level(head) - outermost,
            label: Label::Text(format!("{} smaller", grouped(count as i64))),
            cost: tree.total_from(head),
            inferred: false,
        },
        None => row(tree, &outline.chain(tree, head).collect_vec(), level(head) - outermost),
    };
    rows.rows(tree, height).map(shown).collect()
}

/// The row for a chain of nodes, of which there is at least one.
fn row(tree: &Tree, chain: &[NodeId], level: usize) -> TreeRow {
    let nodes = chain.iter().map(|&id| tree.node(id));
    TreeRow {
        level,
        label: Label::Chain(nodes.clone().map(|node| node.function).collect(), tree.direction()),
        cost: tree.chain_cost(chain[0], chain[chain.len() - 1]),
        inferred: nodes.clone().any(|node| node.inferred),
    }
}
