//! What is said of the selection: a line below the rows, and on a wide screen a pane beside them.

use ratatui::style::Style;

use super::Screen;
use super::pen::PLAIN;
use crate::app::{Area, Explorer, Pane, change, place, wrap_entries};
use crate::model::Unit;
use crate::text::shorten::file_name;
use crate::text::units::percent;
use crate::text::width::{cut_end, cut_start, width, wrap};

const NAME_ROWS: usize = 8;

impl Screen<'_> {
    pub(super) fn selection(&mut self, explorer: &Explorer) {
        let Some(selection) = explorer.selection() else { return };
        let (symbols, costs, theme) = (explorer.view.tree.symbols(), explorer.view.costs(), self.theme);
        let (cost, unit) = (selection.cost, costs.unit());
        let node = selection.node.map(|(tree, id)| (tree, id, tree.node(id)));
        let means = node.map(|(tree, id, _)| tree.means(id, explorer.profile())).unwrap_or_default();
        let has_pane = self.layout.details.width > 0;
        let note = if costs.is_comparison() && !has_pane {
            // The columns have room for one of the two.
            let (label, old, new) = match explorer.pane {
                Pane::Functions | Pane::Icicle => ("total", cost.old.total, cost.new.total),
                _ => ("self", cost.old.own, cost.new.own),
            };
            format!("{label} {}", change(old, new, unit, Unit::short))
        } else if explorer.pane == Pane::Icicle {
            let (total, own) = (cost.new.total.unwrap_or(0), cost.new.own.unwrap_or(0));
            format!("{} {}  self {}", unit.short(total), percent(total, costs.total), unit.short(own))
        } else if !means.is_empty() && !has_pane {
            means
                .iter()
                .take(3)
                .map(|(name, text)| {
                    format!("{} {text}", name.rsplit(' ').next().unwrap_or(name).to_lowercase())
                })
                .collect::<Vec<_>>()
                .join("  ")
        } else if node.is_some_and(|(.., node)| node.inferred) {
            "≈ inferred".into()
        } else {
            let source = node
                .map_or(symbols.file(selection.function).map(str::to_owned), |(tree, _, node)| {
                    place(tree, &node)
                });
            source
                .as_deref()
                .or(symbols.module(selection.function))
                .map(|path| cut_start(file_name(path), 28).into_owned())
                .unwrap_or_default()
        };
        let mut pen = self.pen(self.layout.selection, 0);
        if width(&note) + 16 < pen.room() {
            pen.last(&format!(" {note} "), theme.dim);
        }
        pen.skip(1).put_cut(symbols.name(selection.function), theme.strong);
    }

    pub(super) fn details(&mut self, explorer: &Explorer) {
        let (pane, theme) = (self.layout.details, self.theme);
        if pane.width == 0 {
            return;
        }
        for row in 0..pane.height.into() {
            self.pen(pane, row).put("│", theme.dim);
        }
        let Some(selection) = explorer.selection() else { return };
        let mut rest = Area { x: pane.x + 2, width: pane.width - 3, ..pane };
        let (name, columns) =
            (explorer.view.tree.symbols().name(selection.function), usize::from(rest.width));
        let name = cut_end(name, columns * NAME_ROWS);
        for line in wrap(&name, columns) {
            self.pen(rest.take_top(1), 0).put(line, theme.strong);
        }
        rest.take_top(1);

        let mut entries = explorer.details(selection);
        entries.iter_mut().for_each(|(_, text)| *text = cut_start(text, 2 * columns).into_owned());
        let (label_width, lines) = wrap_entries(&entries, columns);
        for (label, text) in &lines {
            self.pen(rest.take_top(1), 0).left(label, label_width + 2, theme.dim).put(text, PLAIN);
        }
        if let Some((tree, id)) = selection.node.filter(|&(tree, id)| tree.node(id).depth > 1) {
            rest.take_top(1);
            self.pen(rest.take_top(1), 0).put("Reached from", theme.dim);
            for (row, above) in tree.ancestry(id).skip(1).take(rest.height.into()).enumerate() {
                let function = tree.node(above).function;
                let hue = Style::new().fg(theme.hue(self.hue(explorer, function)));
                self.pen(rest, row)
                    .put("• ", hue)
                    .put(&cut_start(tree.symbols().short_name(function), columns - 2), PLAIN);
            }
        }
    }
}
