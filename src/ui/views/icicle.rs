//! The Icicle view.

use ratatui::style::Style;

use crate::analysis::{Node, NodeId};
use crate::app::Explorer;
use crate::app::views::{Block, IcicleView};
use crate::model::Kind;
use crate::text::fit::{first_words, fit_label};
use crate::text::width::width;
use crate::ui::{Screen, summary};

impl Screen<'_> {
    pub fn icicle(&mut self, explorer: &Explorer, view: &IcicleView) {
        let tree = &explorer.answer().tree;
        let area = self.layout.rows;
        let theme = self.theme;
        let (is_flame, scroll) = view.orientation();
        let cursor = explorer.views().tree.cursor();
        let blocks = view.blocks(tree, explorer.views().tree.zoom(), cursor, area);
        let last_row = if is_flame { 0 } else { usize::from(area.height).saturating_sub(1) };
        let goes_on = blocks.iter().any(|block| block.row == last_row && tree.children(block.node).len() > 0);

        let mut pen = self.pen(self.layout.heading, 0);
        let [outwards, inwards] = if is_flame { ["↓", "↑"] } else { ["↑", "↓"] };
        pen.last(&if goes_on { format!(" {inwards} more ") } else { " ".into() }, theme.dim);
        pen.last(&if scroll > 0 { format!(" {outwards} {scroll} levels") } else { String::new() }, theme.dim);
        if tree.costs().is_comparison() {
            pen.last(" shrank", theme.shrank).last(" grew", theme.grew).last(" width old+new", theme.dim);
        }
        summary(pen.skip(1), explorer, tree.costs().shape, Some(tree.direction().name()), theme);
        if cursor == NodeId::ROOT {
            return self.no_rows(explorer, area);
        }
        for block in blocks.iter().filter(|block| block.width > 0) {
            self.block(explorer, block);
        }
    }

    /// Every frame starts with an edge, which keeps neighbours apart whatever their colours.
    fn block(&mut self, explorer: &Explorer, block: &Block) {
        let tree = &explorer.answer().tree;
        let theme = self.theme;
        let node = tree.node(block.node);
        let is_selected = block.node == explorer.views().tree.cursor();
        let is_found = explorer.found().map(|found| found.matches(node.function));
        let fill = match is_found {
            Some(true) => theme.found_fill(),
            _ if node.cost.verdict.is_quiet() => theme.noise_fill(),
            _ if tree.costs().is_comparison() => theme.change_fill(node.cost.relative_change().fraction()),
            Some(false) => theme.grey(0),
            None if tree.symbols().kind(node.function) == Kind::Pruned => theme.grey(0),
            None => theme.fill(self.colour(explorer, node.function)),
        };
        let style = match (is_selected, is_found) {
            (true, _) => theme.cursor.bold(),
            (false, Some(true)) => theme.on(fill).bold().underlined(),
            (false, _) if !theme.has_colour() && node.cost.verdict.is_quiet() => theme.dim,
            (false, _) if !theme.has_colour() => theme.ink(self.colour(explorer, node.function)),
            (false, _) => theme.on(fill),
        };
        let label = self.label(explorer, &node, block.width - 1);
        let mut pen = self.pen(self.layout.rows, block.row);
        pen.skip(block.x);
        if block.is_sliver && !is_selected && is_found != Some(true) {
            pen.put("▒", if theme.has_colour() { Style::new().fg(fill) } else { theme.dim });
            return;
        }
        let (edge, padding) = if theme.has_colour() { ("▏", " ") } else { ("│", "·") };
        pen.put(if is_selected { "▶" } else { edge }, style).put(&label, style);
        let padding = if is_selected { " " } else { padding };
        pen.repeat(padding, block.width - 1 - width(&label), style.not_underlined());
    }

    /// The name, and the share or the change if there is room.
    fn label(&self, explorer: &Explorer, node: &Node, cells: usize) -> String {
        let costs = explorer.answer().costs();
        let name = self.name(explorer, node.function);
        let figure = match costs.is_comparison() {
            true => node.cost.change().total.text(|change| costs.unit().signed(change)),
            false => costs.share(node.cost.new.total.or_zero()).to_string(),
        };
        let mark = if node.inferred { "≈" } else { "" };
        let is_real = explorer.answer().tree.symbols().kind(node.function) == Kind::Real;
        let room = cells.saturating_sub(width(mark));
        let name = if is_real && !self.app.settings.whole_names {
            fit_label(name, room)
        } else {
            first_words(name, room)
        };
        match width(&name) {
            0 => String::new(),
            used if used + width(&figure) + 2 <= room => format!("{mark}{name} {figure}"),
            _ => format!("{mark}{name}"),
        }
    }
}
