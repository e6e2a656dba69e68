//! The rows of a tree, with their numbers, guides and names.

use ratatui::layout::Rect;
use ratatui::style::Style;

use super::chain::{Chain, Link};
use super::columns::{self, Column};
use super::pen::{PLAIN, Pen};
use crate::analysis::{Amount, Node, NodeId, Tree};
use crate::app::{Explorer, TreeRows, indent, levels};
use crate::model::Kind;
use crate::text::fit::{first_words, fit_label};
use crate::text::shorten::file_name;
use crate::text::units::grouped;
use crate::text::width::{fits, head, width};
use crate::ui::Screen;

/// One tree on the screen.
pub struct Rows<'a> {
    pub tree: &'a Tree,
    pub view: &'a TreeRows,
    pub area: Rect,
    pub columns: &'a [Column],
    /// A self cost ends the rows that have one, and so takes no room from the others.
    pub ends_with_self: bool,
    pub has_cursor: bool,
    /// A last column of numbers, for the row that starts at a node.
    pub calls: Option<&'a dyn Fn(NodeId) -> Option<String>>,
    /// Nodes deeper than this have estimated costs.
    pub exact_depth: usize,
}

impl<'a> Rows<'a> {
    /// Exact rows that have the cursor.
    pub fn new(tree: &'a Tree, view: &'a TreeRows, area: Rect, columns: &'a [Column]) -> Rows<'a> {
        Rows {
            tree,
            view,
            area,
            columns,
            ends_with_self: false,
            has_cursor: true,
            calls: None,
            exact_depth: usize::MAX,
        }
    }
}

pub const CALLS_WIDTH: usize = 9;
/// A self cost below this share of the whole ends its row only if the names leave room for it.
const SLIGHT_SELF: f64 = 0.005;
/// A row of small siblings names no more than so many.
const NAMED_SIBLINGS: usize = 3;

impl Screen<'_> {
    pub fn rows(&mut self, explorer: &Explorer, rows: &Rows) {
        let Rows { tree, view, area, .. } = *rows;
        let theme = self.theme;
        let outline = view.outline();
        let cursor_row = view.cursor_row(tree);
        let subjects = view.rows(tree, area.height.into()).map(|row| view.subject(tree, row));
        let shown: Vec<_> = subjects.map(|id| tree.node(id).function).collect();
        for (y, row) in view.rows(tree, area.height.into()).enumerate() {
            let is_selected = rows.has_cursor && row == cursor_row;
            if let Some(count) = outline.gathered(tree, row) {
                self.gathered_row(explorer, rows, (y, row), count, is_selected);
                continue;
            }
            let chain: Vec<NodeId> = outline.chain(tree, row).collect();
            let tail = chain[chain.len() - 1];
            let subject = tree.node(view.subject(tree, row));
            let link = |&id: &NodeId| self.link(explorer, &tree.node(id), is_selected && id == view.cursor());
            let links: Vec<Link> = chain.iter().map(link).collect();
            let marker = match outline.first_child(tree, row) {
                Some(_) => "▾",
                None if tree.children(tail).len() > 0 => "▸",
                None => "•",
            };
            let marker_style = self.marker_style(explorer, subject.function);
            let distinction = self.distinction(explorer, subject.function, &shown).unwrap_or_default();
            let whole_names = self.app.settings.whole_names;

            let cost = tree.chain_cost(row, tail);
            let mut pen = self.pen(area, y);
            columns::numbers(pen.cursor(is_selected), rows.columns, cost, tree.costs(), theme);
            if let Some(calls) = rows.calls {
                pen.right(&calls(row).unwrap_or_default(), CALLS_WIDTH, PLAIN);
            }
            guides(pen.skip(2).last("  ", PLAIN), rows, row, theme.dim);
            pen.put(marker, marker_style).skip(1);
            if chain
                .iter()
                .map(|&id| tree.node(id))
                .any(|node| node.inferred || node.depth > rows.exact_depth)
            {
                pen.put("≈", theme.warning);
            }
            let self_cost =
                Some(cost.new.self_cost).filter(|&cost| rows.ends_with_self && cost != Amount::Exact(0));
            let self_text =
                self_cost.map(|cost| format!(" {}", cost.text(|value| tree.costs().unit().short(value))));
            let is_slight = tree.costs().share(cost.new.self_cost.or_zero()).fraction().abs() < SLIGHT_SELF;
            if let Some(text) = self_text.as_ref().filter(|_| !is_slight) {
                pen.last(text, PLAIN);
            }
            if let Some((word, all)) = tree.mark(row, explorer.profile()) {
                pen.last(&format!(" {}{word}", if all { "" } else { "part " }), theme.shrank);
            }
            let room = pen.room() - width(&distinction).min(pen.room() / 3);
            Chain { links: &links, direction: tree.direction(), whole_names }.draw(&mut pen, room, theme);
            pen.put(&first_words(&distinction, pen.room()), theme.dim);
            if let Some(text) = self_text.filter(|_| is_slight) {
                pen.last(&text, theme.dim);
            }
            let module = new_module(rows, row).filter(|&module| links.iter().all(|link| link.name != module));
            if let Some(module) =
                module.filter(|module| area.width >= 100 && fits(module, pen.room().saturating_sub(4)))
            {
                pen.last(module, theme.dim);
            }
        }
        self.scrollbar(area, view.scroll(tree, area.height.into()));
    }

    fn link<'e>(&self, explorer: &'e Explorer, node: &Node, is_selected: bool) -> Link<'e> {
        let function = node.function;
        let answer = explorer.answer();
        Link {
            name: self.name(explorer, function),
            style: self.name_style(explorer, function, is_selected, node.cost.verdict.is_quiet()),
            has_symbol: !matches!(answer.tree.symbols().kind(function), Kind::Unknown | Kind::Lost),
            is_own: answer.packages.tint(function).is_own,
            is_found: explorer.found().is_some_and(|found| found.matches(function)),
        }
    }

    /// The row for `first` and its later siblings, with as many of their names as fit.
    fn gathered_row(
        &mut self,
        explorer: &Explorer,
        rows: &Rows,
        (y, first): (usize, NodeId),
        count: usize,
        is_selected: bool,
    ) {
        let Rows { tree, area, .. } = *rows;
        let theme = self.theme;
        let siblings = std::iter::successors(Some(first), |&id| tree.sibling(id, 1));
        let links = Vec::from_iter(
            siblings.take(NAMED_SIBLINGS).map(|id| self.link(explorer, &tree.node(id), false)),
        );
        let mut pen = self.pen(area, y);
        let totals = rows.columns.partition_point(|column| column.part() == columns::Part::Total);
        let (totals, others) = rows.columns.split_at(totals);
        columns::numbers(pen.cursor(is_selected), totals, tree.total_from(first), tree.costs(), theme);
        pen.skip(columns::width(others, tree.costs()) + rows.calls.map_or(0, |_| CALLS_WIDTH));
        guides(pen.skip(2).last("  ", PLAIN), rows, first, theme.dim);
        let label = format!("{} smaller", grouped(count as i64));
        pen.put("▸ ", theme.dim).put(&label, if is_selected { theme.cursor } else { theme.dim });
        let mut named = 0;
        for link in &links {
            let name = fit_label(link.name, 30);
            if name.is_empty() || !fits(&name, pen.room().saturating_sub(5)) {
                break;
            }
            pen.put(if named == 0 { ": " } else { ", " }, theme.dim);
            pen.put(&name, if link.is_found { theme.found } else { theme.dim });
            named += 1;
        }
        pen.put(if (1..count).contains(&named) { ", …" } else { "" }, theme.dim);
    }
}

/// The module of a row's function, where it is not that of the row above it in the tree.
fn new_module<'a>(&Rows { tree, view, .. }: &Rows<'a>, row: NodeId) -> Option<&'a str> {
    let module = |row| tree.symbols().module(tree.node(view.subject(tree, row)).function);
    let above = view.outline().lineage(tree, row).0.and_then(module);
    module(row).filter(|&module| Some(module) != above).map(file_name)
}

/// The lines that lead to a row, as far as they are within the levels that fit.
fn guides(pen: &mut Pen, rows: &Rows, row: NodeId, style: Style) {
    let Rows { tree, view, area, .. } = *rows;
    let outline = view.outline();
    let slide = view.slide();
    let level = outline.lineage(tree, row).1;
    let fitting = levels(area);
    let shown = level.saturating_sub(slide).min(fitting);
    let guide = |above| match (above == row, outline.next_sibling(tree, above).is_some()) {
        (true, true) => "├─",
        (true, false) => "└─",
        (false, true) => "│ ",
        (false, false) => "  ",
    };
    let mut parts: Vec<&str> = outline.outwards(tree, row).take(shown).map(guide).collect();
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
