//! What surrounds every view: the tabs, the context line and the summary in its heading.

use std::sync::Arc;

use super::pen::{PLAIN, Pen};
use super::{Screen, Theme};
use crate::analysis::Grouping;
use crate::app::{Action, Content, Explorer, Label, Tab};
use crate::model::Shape;
use crate::report::{growth, snapshot_number};
use crate::text::units::percent;
use crate::text::width::{cut_end, cut_start, width};

/// What is measured and how it is laid out. When not all fits, what matters least is left out.
pub fn summary(pen: &mut Pen, explorer: &Explorer, shape: Shape, layout: Option<&str>, theme: &Theme) {
    let (costs, query) = (explorer.view.costs(), &explorer.view.query);
    let is_peak =
        |number| explorer.profile().timeline.as_ref().is_some_and(|timeline| timeline.peak == Some(number));
    let snapshot = snapshot_number(explorer.profile(), query)
        .map(|number| format!("{} {number}", if is_peak(number) { "peak, snapshot" } else { "snapshot" }));
    let metric = cut_start(&costs.metric().name, (pen.room() / 2).max(14)).into_owned();
    let parts = [
        (0, (shape == Shape::Estimated).then(|| "≈ estimated".to_owned()), theme.warning),
        (0, (shape == Shape::Flat).then(|| "flat: by module and file".to_owned()), theme.warning),
        (1, Some(metric), theme.strong),
        (2, (!costs.is_comparison()).then(|| costs.unit().short(costs.total)), PLAIN),
        (5, snapshot, theme.dim),
        (
            3,
            (query.grouping != Grouping::Function).then(|| format!("by {}", query.grouping.name())),
            theme.accent,
        ),
        (4, layout.filter(|_| shape != Shape::Flat).map(str::to_owned), theme.dim),
    ];
    let kept = |rank: usize| {
        parts
            .iter()
            .filter(move |part| part.0 <= rank)
            .filter_map(|(_, text, style)| Some((text.as_ref()?, *style)))
    };
    let rank = (1..=5)
        .rev()
        .find(|&rank| kept(rank).map(|(text, _)| width(text) + 3).sum::<usize>() <= pen.room() + 3)
        .unwrap_or(1);
    for (at, (text, style)) in kept(rank).enumerate() {
        pen.put(if at > 0 { " · " } else { "" }, theme.dim).put_cut(text, style);
    }
}

impl Screen<'_> {
    pub(super) fn tabs(&mut self) {
        let (app, theme) = (self.app, self.theme);
        for (label, columns, text) in app.labels() {
            let style = match label {
                Label::Tab(tab) if tab == app.current => theme.accent.reversed(),
                Label::Tab(tab) if matches!(app.tabs[tab].content, Content::Failed(_)) => theme.warning,
                Label::Pane(pane) if app.explorer().is_some_and(|explorer| explorer.pane == pane) => {
                    theme.accent.reversed()
                }
                _ => theme.dim,
            };
            self.pen(self.layout.tabs, 0).skip(columns.start).put(&text, style);
        }
    }

    /// All that stands between the file and the numbers.
    pub(super) fn context(&mut self, explorer: &Explorer) {
        let (query, costs, theme) = (&explorer.view.query, explorer.view.costs(), self.theme);
        let mut parts = Vec::new();
        if let Some((baseline, old)) = query.baseline.as_ref().zip(costs.unscaled_old_total()) {
            let [from, to] = [old, costs.total].map(|total| costs.unit().short(total));
            parts.extend(baseline.normalize.then(|| ("scaled to equal totals".to_owned(), theme.warning)));
            let is_baseline = |tab: &&Tab| {
                tab.explorer().is_some_and(|open| Arc::ptr_eq(open.profile(), &baseline.profile))
            };
            let tab = self.app.tabs.iter().find(is_baseline).filter(|_| baseline.origin.is_some());
            let label = tab.map_or_else(|| baseline.label(), |tab| tab.title.clone());
            let text = format!("vs {}: {from} → {to} ({})", cut_start(&label, 24), growth(old, costs.total));
            parts.push((text, theme.change(Some(costs.total.saturating_sub(old)))));
        }

        let unfilterable = query.unfilterable_snapshot(explorer.profile());
        parts.extend(
            unfilterable.map(|number| (format!("snapshot {number} has no tree to filter"), theme.warning)),
        );
        let is_idle =
            |label: &String| costs.warnings.iter().any(|warning| warning.starts_with(&format!("`{label}`")));
        let (idle, active): (Vec<String>, Vec<String>) = query.filter_labels().into_iter().partition(is_idle);
        parts.extend((!active.is_empty()).then(|| (active.join(", "), theme.accent)));
        match idle.last() {
            Some(label) => parts.push((format!("nothing matches: {label}"), theme.warning)),
            None => parts.extend(
                (query.is_filtered() && explorer.view.functions.rows.is_empty() && costs.total == 0)
                    .then(|| ("nothing matches".into(), theme.warning)),
            ),
        }
        if !query.transforms.is_empty()
            && unfilterable.is_none()
            && costs.frameless() > 0
            && costs.metric().has_self
        {
            parts.push((format!("{} has no frame left", percent(costs.frameless(), costs.total)), theme.dim));
        }
        if explorer.profile().has_allocator_frames && !query.allocators {
            parts.push((
                format!("allocator frames hidden ({})", self.app.settings.keys.hint(Action::Allocators)),
                theme.dim,
            ));
        }
        let warning = explorer
            .warnings()
            .next()
            .filter(|_| query.baseline.is_none() && !query.is_filtered() && explorer.zooms.is_empty());
        parts.extend(
            warning.map(|warning| (format!("! {}", warning.trim_start_matches("line 1: ")), theme.warning)),
        );

        let mut pen = self.pen(self.layout.context, 0);
        pen.last(
            &if query.is_filtered() {
                format!(" keeps {} ", percent(costs.total, costs.unfiltered))
            } else {
                " ".into()
            },
            theme.strong,
        );
        pen.skip(1);
        let count = parts.len() + usize::from(!explorer.zooms.is_empty());
        for (at, (text, style)) in parts.iter().enumerate() {
            // Each later part is left some room.
            let cells = pen.room().saturating_sub(18 * (count - at - 1)).max(pen.room() / 3);
            pen.put(&cut_end(text, cells), *style).put(if at + 1 < count { " · " } else { "" }, theme.dim);
        }
        if !explorer.zooms.is_empty() {
            let tree = &explorer.view.tree;
            let mut names: Vec<&str> = tree
                .ancestry(explorer.tree.outline.root())
                .take(pen.room())
                .map(|id| tree.symbols().short_name(tree.node(id).function))
                .collect();
            names.reverse();
            let names: Vec<_> = names.into_iter().map(|name| cut_start(name, 60)).collect();
            pen.put("zoom ", theme.dim);
            pen.put(&cut_start(&names.join(" › "), pen.room()), theme.accent);
        }
    }
}
