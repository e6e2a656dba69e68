//! The rows of a tree, with their numbers, guides and names.

use ratatui::layout::Rect;
use ratatui::style::Style;

use super::columns::{self, Column};
use super::pen::{PLAIN, Pen};
use crate::analysis::{NodeId, Tree};
use crate::app::{Explorer, TreeRows, indent, levels};
use crate::text::shorten::{file_name, fit_name, last_part};
use crate::text::width::{head, width};
use crate::ui::Screen;

/// The most frames of a chain that are all named.
const NAMED_LINKS: usize = 5;

/// One tree on the screen.
pub struct Rows<'a> {
    pub tree: &'a Tree,
    pub view: &'a TreeRows,
    pub area: Rect,
    pub columns: &'a [Column],
    pub has_cursor: bool,
    /// A last column of numbers, for the row that starts at a node.
    pub calls: Option<&'a dyn Fn(NodeId) -> Option<String>>,
    /// Nodes deeper than this have estimated costs.
    pub exact_depth: usize,
}

impl<'a> Rows<'a> {
    /// Exact rows that have the cursor.
    pub fn new(tree: &'a Tree, view: &'a TreeRows, area: Rect, columns: &'a [Column]) -> Rows<'a> {
        Rows { tree, view, area, columns, has_cursor: true, calls: None, exact_depth: usize::MAX }
    }
}

pub const CALLS_WIDTH: usize = 9;

impl Screen<'_> {
    pub fn rows(&mut self, explorer: &Explorer, rows: &Rows) {
        let Rows { tree, view, area, .. } = *rows;
        let cursor_row = view.cursor_row(tree);
        let theme = self.theme;
        let ends = view.rows(tree, area.height.into()).map(|row| view.outline().tail(tree, row));
        let shown: Vec<_> = ends.map(|tail| tree.node(tail).function).collect();
        for (y, row) in view.rows(tree, area.height.into()).enumerate() {
            let chain: Vec<NodeId> = view.outline().chain(tree, row).collect();
            let (first, last) = (tree.node(row), tree.node(chain[chain.len() - 1]));
            let is_selected = rows.has_cursor && row == cursor_row;
            let link = |&id: &NodeId| {
                let function = tree.node(id).function;
                let style = self.name_style(explorer, function, is_selected && id == view.cursor());
                (self.name(explorer, function), style)
            };
            let mut links: Vec<(&str, Style)> = chain.iter().take(NAMED_LINKS - 1).map(link).collect();
            links.extend(chain.last().filter(|_| chain.len() >= NAMED_LINKS).map(link));
            let is_found =
                |&id: &NodeId| explorer.found().is_some_and(|found| found.matches(tree.node(id).function));
            let gap_style =
                if chain.iter().skip(1).rev().skip(1).any(is_found) { theme.found } else { theme.dim };
            let marker = match tree.children(row).len() {
                0 => "•",
                _ if view.outline().is_open(tree, row) => "▾",
                _ => "▸",
            };
            let hue = self.hue(explorer, last.function);
            let whole_names = self.app.settings.whole_names;

            let distinction = self.distinction(explorer, last.function, &shown);
            let mut pen = self.pen(area, y);
            columns::numbers(pen.cursor(is_selected), rows.columns, last.cost, tree.costs(), theme);
            if let Some(calls) = rows.calls {
                pen.right(&calls(row).unwrap_or_default(), CALLS_WIDTH, PLAIN);
            }
            pen.skip(2);
            guides(&mut pen, rows, row, theme.dim);
            pen.put(marker, Style::new().fg(hue)).skip(1);
            if first.inferred || first.depth > rows.exact_depth {
                pen.put("≈", theme.warning);
            }
            if let Some((word, all)) = tree.mark(row, explorer.profile()) {
                pen.last(&format!(" {}{word} ", if all { "" } else { "part " }), theme.shrank);
            }
            names(&mut pen, &links, chain.len(), gap_style, whole_names);
            pen.put_cut(&distinction.unwrap_or_default(), theme.dim);
            let module = tree.symbols().module(last.function).map(file_name);
            let module = module.filter(|&module| module != links[links.len() - 1].0);
            let fits = |module: &&str| area.width >= 100 && width(module) + 4 < pen.room();
            if let Some(module) = module.filter(fits) {
                pen.last(&format!("{module} "), theme.dim);
            }
        }
    }
}

/// The lines that lead to a row, as far as they are within the levels that fit.
fn guides(pen: &mut Pen, rows: &Rows, row: NodeId, style: Style) {
    let Rows { tree, view, area, .. } = *rows;
    let outline = view.outline();
    let slide = view.slide();
    let level = outline.lineage(tree, row).1;
    let fitting = levels(area);
    let shown = level.saturating_sub(slide).min(fitting);
    let lineage = std::iter::successors(Some(row), |&row| outline.lineage(tree, row).0);
    let guide = |above| match (above == row, outline.sibling(tree, above, 1).is_some()) {
        (true, true) => "├─",
        (true, false) => "└─",
        (false, true) => "│ ",
        (false, false) => "  ",
    };
    let mut parts: Vec<&str> = lineage.take(shown).map(guide).collect();
    if level > slide + fitting {
        parts[1..].fill("  ");
        parts[1] = "» ";
    }
    if slide > 0 {
        pen.put(if level < slide { "«" } else { "…" }, style);
    }
    for part in parts.iter().rev() {
        pen.put(head(part, indent(area).into()), style);
    }
}

/// The names of a chain of `length`: all if they fit, else the first and the last, of which the last matters more.
fn names(pen: &mut Pen, links: &[(&str, Style)], length: usize, gap_style: Style, whole_names: bool) {
    let fit = |name, cells| fit_name(name, cells, whole_names);
    let room = pen.room();
    let bounded = |name| width(head(name, room + 1));
    let all_cells: usize = links.iter().map(|(name, _)| bounded(name) + 3).sum();
    let (first, first_style) = links[0];
    let (last, last_style) = links[links.len() - 1];
    if length == 1 {
        pen.put(&fit(first, room), first_style);
    } else if length == links.len() && all_cells <= room + 3 {
        for (at, &(name, style)) in links.iter().enumerate() {
            pen.put(if at > 0 { " › " } else { "" }, gap_style.not_underlined()).put(name, style);
        }
    } else {
        let gap = if length > 2 { format!(" › …{} › ", length - 2) } else { " › ".into() };
        let both = room.saturating_sub(width(&gap));
        let least =
            bounded(last_part(first)).min(both.saturating_sub(bounded(last_part(last)))).max(both / 3);
        let for_first = both.saturating_sub(bounded(last)).max(least).min(bounded(first));
        pen.put(&fit(first, for_first), first_style).put(&gap, gap_style.not_underlined());
        pen.put(&fit(last, pen.room()), last_style);
    }
}
