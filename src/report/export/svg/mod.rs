//! A flame graph in one file, with no script: the tooltips are `<title>` elements.

mod colour;
mod layout;

use std::io::{self, Write};
use std::sync::Arc;

use colour::Colour;
use html_escape::encode_text;
use layout::{Bar, Layout, MAX_DEPTH};

use super::{Document, ExportWarning, Job};
use crate::analysis::{Amount, Caveat, CostPair, Costs, FunctionTable, Node, Packages, Tree, tree_costs};
use crate::model::{Direction, Kind, Shape};
use crate::report::table::change_cells;
use crate::report::total_text;
use crate::text::fit::{first_words, fit_label, fit_name};
use crate::text::width::{cut_end, cut_start, width, wrap};
use crate::work::Cancelled;

/// Sizes in pixels.
const PAGE: usize = 1200;
const MARGIN: usize = 16;
const ROW: usize = 18;
const PADDING: f64 = 4.0;
/// The advance of the labels' monospaced font.
const CELL: f64 = 6.7;

/// Lengths in cells.
const MAX_LEGEND_ENTRY: usize = 16;
const MAX_TOOLTIP_NAME: usize = 400;
const MAX_TITLE: usize = 100;
const MAX_NOTE: usize = 165;

const STYLE: &str = "\
text{font:11px 'DejaVu Sans Mono',Menlo,Consolas,monospace;fill:#1f2328;pointer-events:none}\
.title,.note{font-family:system-ui,'DejaVu Sans',Helvetica,Arial,sans-serif;pointer-events:auto}\
.title{font-size:18px;font-weight:600}.note{font-size:12px;fill:#57606a}\
.inferred{stroke:#1f2328;stroke-width:.7;stroke-dasharray:3 2}g:hover rect{stroke:#1f2328}";

pub struct FlameGraph {
    costs: Arc<Costs>,
    packages: Packages,
    direction: Direction,
    bars: Vec<Bar>,
    title: String,
    /// The lines below the title.
    notes: Vec<String>,
}

pub fn prepare(job: &mut Job) -> Result<FlameGraph, Cancelled> {
    let costs = Arc::new(
        job.zoom.map_or_else(|| tree_costs(job.profile, job.query, job.progress), |zoom| Ok(zoom.costs()))?,
    );
    job.warnings.extend(costs.warnings.iter().cloned().map(ExportWarning::Query));
    let direction = if costs.shape == Shape::Flat { Direction::TopDown } else { job.query.direction };
    let tree = Tree::new(Arc::clone(&costs), direction, job.progress)?;
    let layout = Layout::new(&tree, (PAGE - 2 * MARGIN) as f64, job.progress)?;
    job.warn_if(layout.omits_deep, ExportWarning::TooDeep(MAX_DEPTH));
    let reading = match (costs.shape, direction) {
        (Shape::Flat, _) => {
            "A flat table: functions stand on their source file and module, which are not callers."
        }
        (_, Direction::TopDown) => "Top-down: each function stands on its caller.",
        (_, Direction::BottomUp) => "Bottom-up: callers hang below the function that they call.",
    };
    let mut notes = vec![format!("{}: {}. {reading}", job.measure(), total_text(&costs))];
    notes.extend(job.query.baseline.iter().map(|baseline| {
        format!("Compared with {}. A bar is as wide as its old and new cost together.", baseline.label())
    }));
    notes.extend(
        (!costs.is_comparison())
            .then(|| "A hue is a package: vivid for your own code, muted for libraries.".into()),
    );
    notes.extend(Caveat::of(job.profile, job.query, &costs).iter().map(Caveat::to_string));
    notes.extend(job.zoom_note());
    let has_inferred = layout.bars.iter().any(|bar| bar.node.inferred);
    notes.extend(has_inferred.then(|| "The place of a dashed bar is inferred.".into()));
    notes.extend(layout.omits_narrow.then(|| "The narrowest bars are left out.".into()));
    notes.extend(job.warnings.iter().map(|warning| format!("Warning: {warning}")));
    let notes: Vec<_> = notes.iter().map(|note| cut_end(note, 3 * MAX_NOTE)).collect();
    let lines = notes.iter().flat_map(|note| wrap(note, MAX_NOTE)).map(str::to_owned);
    let title = cut_start(job.title, MAX_TITLE).into_owned();
    let packages = Packages::new(&costs, &FunctionTable::new(&costs), job.query);
    Ok(FlameGraph { costs, packages, direction, bars: layout.bars, title, notes: lines.collect() })
}

impl Document for FlameGraph {
    fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let depth = self.bars.iter().map(|bar| bar.node.depth).max().unwrap_or(0);
        let line = |number: usize| MARGIN + ROW + 4 + number * ROW;
        let top = line(self.notes.len() + 2);
        let height = top + (depth + 1) * ROW + MARGIN;
        let title = encode_text(&self.title);
        writeln!(out, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
        let size = format!(r#"width="{PAGE}" height="{height}" viewBox="0 0 {PAGE} {height}""#);
        writeln!(out, r#"<svg xmlns="http://www.w3.org/2000/svg" {size}>"#)?;
        writeln!(out, "<title>{title}</title>\n<style>{STYLE}</style>")?;
        writeln!(out, r#"<rect width="100%" height="100%" fill="white"/>"#)?;
        writeln!(out, r#"<text class="title" x="{MARGIN}" y="{}">{title}</text>"#, line(0) - 4)?;
        for (number, note) in self.notes.iter().enumerate() {
            write_note(out, MARGIN, line(number + 1), note)?;
        }
        self.write_legend(out, line(self.notes.len() + 1))?;
        for bar in &self.bars {
            let row =
                if self.direction == Direction::TopDown { depth - bar.node.depth } else { bar.node.depth };
            self.write_bar(out, bar, top + row * ROW)?;
        }
        writeln!(out, "</svg>")
    }
}

fn write_note(out: &mut dyn Write, x: usize, y: usize, note: &str) -> io::Result<()> {
    writeln!(out, r#"<text class="note" x="{x}" y="{y}">{}</text>"#, encode_text(note))
}

impl FlameGraph {
    fn write_legend(&self, out: &mut dyn Write, y: usize) -> io::Result<()> {
        let changes = [Colour::GREW, Colour::SHRANK, Colour::UNCHANGED, Colour::GREY];
        let packages =
            self.packages.largest().iter().map(|package| (Colour::of_package(package.tint), &*package.name));
        let entries: Vec<_> = match self.costs.is_comparison() {
            true => changes.into_iter().zip(["grew", "shrank", "the same", "unknown"]).collect(),
            false => packages.collect(),
        };
        let mut x = MARGIN;
        for (colour, meaning) in entries {
            let meaning = fit_name(meaning, MAX_LEGEND_ENTRY, false);
            writeln!(out, r#"<rect x="{x}" y="{}" width="12" height="12" rx="2" fill="{colour}"/>"#, y - 10)?;
            write_note(out, x + ROW, y, &meaning)?;
            x += 2 * ROW + (width(&meaning) as f64 * CELL) as usize;
        }
        Ok(())
    }

    fn write_bar(&self, out: &mut dyn Write, &Bar { ref node, x, width }: &Bar, y: usize) -> io::Result<()> {
        let x = x + MARGIN as f64;
        let height = ROW - 1;
        // The gap between bars must not swallow a narrow one.
        let drawn = width - (width / 4.0).min(1.0);
        let fill = self.colour(node);
        let class = if node.inferred { r#" class="inferred""# } else { "" };
        write!(out, "<g><title>{}</title>", encode_text(&self.tooltip(node)))?;
        let size = format_args!(r#"width="{drawn:.2}" height="{height}""#);
        write!(out, r#"<rect{class} x="{x:.2}" y="{y}" {size} rx="2" fill="{fill}"/>"#)?;
        let room = ((width - 2.0 * PADDING) / CELL) as usize;
        let label = self.label(node, room);
        if !label.is_empty() {
            write!(out, r#"<text x="{:.2}" y="{}">{}</text>"#, x + PADDING, y + 12, encode_text(&label))?;
        }
        writeln!(out, "</g>")
    }

    fn colour(&self, node: &Node) -> Colour {
        let symbols = self.costs.symbols();
        match (node.depth > 0).then(|| symbols.kind(node.function)) {
            _ if self.costs.is_comparison() => Colour::of_change(node.cost),
            None | Some(Kind::Pruned) => Colour::GREY,
            Some(Kind::Group) if self.costs.shape == Shape::Flat => Colour::GREY,
            Some(_) => Colour::of_package(self.packages.tint(node.function)),
        }
    }

    /// As much of the name as fits, and its share or its change if there is room.
    fn label(&self, node: &Node, room: usize) -> String {
        let name = if node.depth == 0 { "all" } else { self.costs.symbols().short_name(node.function) };
        let change = Some(node.cost.change().total).filter(|change| change.or_zero() != 0);
        let figure = match self.costs.is_comparison() {
            true => change.map(|change| change.text(|change| self.costs.unit().signed(change))),
            false => node.cost.new.total.value().map(|total| self.costs.share(total).to_string()),
        };
        let is_symbol = node.depth > 0 && self.costs.symbols().kind(node.function) == Kind::Real;
        let label = if is_symbol { fit_label(name, room) } else { first_words(name, room) };
        let with_figure = figure.map(|figure| format!("{label} ({figure})"));
        with_figure.filter(|text| width(text) <= room).unwrap_or_else(|| label.into_owned())
    }

    fn tooltip(&self, node: &Node) -> String {
        let unit = self.costs.unit();
        let CostPair { new, old, .. } = node.cost;
        let name = if node.depth == 0 { "all" } else { self.costs.symbols().name(node.function) };
        let line = |part: &str, old: Amount, new: Amount| match new.value() {
            Some(new) if !self.costs.is_comparison() => {
                format!("\n{part}: {} ({})", unit.exact(new), self.costs.share(new))
            }
            _ => {
                let [old, new, change] = change_cells(old, new, unit);
                format!("\n{part}: {old} → {new} ({change})")
            }
        };
        let mut text = cut_end(name, MAX_TOOLTIP_NAME).into_owned();
        let qualifier = self.costs.symbols().qualifier(node.function).filter(|_| node.depth > 0);
        text.extend(qualifier.map(|qualifier| format!(" [{}]", cut_end(qualifier, MAX_TOOLTIP_NAME))));
        text += &line("Total", old.total, new.total);
        let has_self_cost = [old, new].iter().any(|side| side.self_cost.or_zero() != 0);
        if node.depth > 0 && has_self_cost {
            text += &line("Self", old.self_cost, new.self_cost);
        }
        text
    }
}
