//! What is said of the selection: a line below the rows, and on a wide screen a pane beside them.

use itertools::Itertools;
use ratatui::layout::Rect;

use crate::analysis::{Node, NodeId, Tree};
use crate::app::views::ViewKind;
use crate::app::{Carve, Entry, Explorer, change, wrap_entries};
use crate::model::Unit;
use crate::text::fit::{first_words, fit_name, own_name};
use crate::text::shorten::file_name;
use crate::text::width::{cut_end, cut_start, width, wrap};
use crate::ui::{PLAIN, Part, Screen};

const NAME_ROWS: usize = 8;
const CALLER_ROWS: usize = 10;

impl Screen<'_> {
    pub fn selection(&mut self, explorer: &Explorer) {
        // The chart writes this row itself.
        let Some(selected) = explorer.selected().filter(|_| explorer.views().current() != ViewKind::Chart)
        else {
            return;
        };
        let symbols = explorer.answer().tree.symbols();
        let costs = explorer.answer().costs();
        let theme = self.theme;
        let cost = selected.cost;
        let unit = costs.unit();
        let means = selected.node.map(|(tree, id)| tree.means(id, explorer.profile())).unwrap_or_default();
        let has_pane = self.layout.details.width > 0;
        let note = if costs.is_comparison() && !has_pane {
            // The columns have room for one of the two.
            let (label, part) = match explorer.views().current() {
                _ if !selected.has_self => ("total", Part::Total),
                ViewKind::Functions | ViewKind::Icicle => ("total", Part::Total),
                ViewKind::Tree | ViewKind::Callers | ViewKind::Timeline | ViewKind::Chart => {
                    ("self", Part::SelfCost)
                }
            };
            format!("{label} {}", change(part.of(cost.old), part.of(cost.new), unit, Unit::short))
        } else if explorer.views().current() == ViewKind::Icicle {
            let total = cost.new.total.or_zero();
            let self_cost = cost.new.self_cost.or_zero();
            format!("{} {}  self {}", unit.short(total), costs.share(total), unit.short(self_cost))
        } else if selected.row_total != cost.new.total {
            // The row has the total of its first frame.
            format!("this frame: {}", cost.new.total.text(|total| unit.short(total)))
        } else if !means.is_empty() && !has_pane {
            let word = |name: &str| name.rsplit(' ').next().unwrap_or(name).to_lowercase();
            means.iter().take(3).map(|(name, text)| format!("{} {text}", word(name))).join("  ")
        } else if selected.node.is_some_and(|(tree, id)| tree.node(id).inferred) {
            "≈ inferred".into()
        } else {
            let source = explorer.source_of(selected);
            let path = source.as_deref().or(symbols.module(selected.function));
            cut_start(path.map(file_name).unwrap_or_default(), 28).into_owned()
        };
        let mut pen = self.pen(self.layout.selection, 0);
        if width(&note) + 16 < pen.room() {
            pen.last(&format!(" {note} "), theme.dim);
        }
        let name = symbols.name(selected.function);
        let room = pen.skip(1).room();
        // The arguments and the type go before the function's own name does.
        let short = symbols.short_name(selected.function);
        let fitted = Some(first_words(name, room)).filter(|start| start.contains(own_name(short)));
        pen.put(&fitted.unwrap_or_else(|| fit_name(short, room, false)), theme.strong);
    }

    pub fn details(&mut self, explorer: &Explorer) {
        let pane = self.layout.details;
        let theme = self.theme;
        if pane.width == 0 {
            return;
        }
        for row in 0..pane.height.into() {
            self.pen(pane, row).put("│", theme.dim);
        }
        let Some(selected) = explorer.selected() else { return };
        let mut rest = Rect { x: pane.x + 2, width: pane.width - 3, ..pane };
        let name = explorer.answer().tree.symbols().name(selected.function);
        let columns = usize::from(rest.width);
        let name = cut_end(name, columns * NAME_ROWS);
        for line in wrap(&name, columns) {
            self.pen(rest.take_top(1), 0).put(line, theme.strong);
        }
        rest.take_top(1);

        let mut entries = explorer.details(selected);
        entries.iter_mut().for_each(|Entry { text, .. }| *text = cut_start(text, 2 * columns).into_owned());
        let (label_width, lines) = wrap_entries(&entries, columns);
        for Entry { label, text, .. } in &lines {
            self.pen(rest.take_top(1), 0).left(label, label_width + 2, theme.dim).put(text, PLAIN);
        }
        let Some((tree, id)) = selected.node else { return };
        let outwards = tree.ancestry(id).skip(1);
        // Bottom-up, the callers are below a node, and what is above it is what it calls.
        if selected.is_inverted {
            let callers = tree.children(id).take(CALLER_ROWS);
            self.node_list(explorer, &mut rest, "Reached from", tree, callers, true);
        }
        let title = if selected.is_inverted { "Leads to" } else { "Reached from" };
        self.node_list(explorer, &mut rest, title, tree, outwards, false);
    }

    fn node_list(
        &mut self,
        explorer: &Explorer,
        rest: &mut Rect,
        title: &str,
        tree: &Tree,
        nodes: impl Iterator<Item = NodeId>,
        has_costs: bool,
    ) {
        let theme = self.theme;
        for (at, id) in nodes.take(usize::from(rest.height).saturating_sub(2)).enumerate() {
            if at == 0 {
                self.pen(rest.take_top(2), 1).put(title, theme.dim);
            }
            let Node { function, cost, .. } = tree.node(id);
            let style = self.name_style(explorer, function, false, false);
            let mut pen = self.pen(rest.take_top(1), 0);
            if has_costs {
                pen.last(
                    &format!(" {}", cost.new.total.text(|total| tree.costs().unit().short(total))),
                    PLAIN,
                );
            }
            pen.put(&fit_name(tree.symbols().short_name(function), pen.room(), false), style);
        }
    }
}
