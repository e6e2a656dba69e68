//! `proftui annotate`: the costs of one function's source lines and instructions.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::io::{self, Write};

use itertools::Itertools;
use serde::Serialize;

use super::json::Keyed;
use super::table::{Table, cell, change_cells};
use super::{Label, Report, Style, cut_note, markdown, write_json};
use crate::analysis::{Amount, Cost, CostPair, Costs};
use crate::annotate::{Listing, Row, SourceFile, SourceLine};
use crate::model::{FrameInfo, Unit};
use crate::text::shorten::file_name;
use crate::text::width::cut_end;

/// How many of the rows that have a cost the text shows, and how many rows on either side of each.
const READABLE_ROWS: usize = 60;
const CONTEXT: usize = 3;
/// Machine code of no more rows than this is shown whole.
const SHORT_LISTING: usize = 150;

/// What is known of one function.
pub struct Annotation<'a> {
    pub function: FrameInfo<'a>,
    pub files: &'a [SourceFile],
    pub listing: &'a Listing,
    pub as_instructions: bool,
}

#[derive(Serialize)]
struct Json<'a> {
    metric: &'a str,
    unit: Unit,
    total: i64,
    function: &'a str,
    module: Option<&'a str>,
    /// The function that the instructions are those of, if this one was inlined into it.
    inlined_into: Option<&'a str>,
    lines: Vec<Line<'a>>,
    instructions: Vec<Instruction<'a>>,
}

#[derive(Serialize)]
struct Line<'a> {
    file: Option<&'a str>,
    line: Option<usize>,
    #[serde(flatten)]
    cost: Keyed,
    #[serde(flatten)]
    old: Option<OldLine>,
}

#[derive(Serialize)]
struct OldLine {
    old_line: Option<usize>,
    #[serde(flatten)]
    cost: Keyed,
}

#[derive(Serialize)]
struct Instruction<'a> {
    /// As text, since the kernel's are too large for the numbers of most JSON readers.
    address: String,
    text: Option<&'a str>,
    #[serde(flatten)]
    line: Line<'a>,
}

impl<'a> Line<'a> {
    fn new(file: &'a str, line: Option<usize>, cost: Cost) -> Self {
        Line { file: known(file), line, cost: Keyed(["self", "total"], cost), old: None }
    }
}

fn known(text: &str) -> Option<&str> {
    (!text.is_empty()).then_some(text)
}

pub fn annotate(
    out: &mut dyn Write,
    report: &Report,
    costs: &Costs,
    annotation: &Annotation,
) -> io::Result<()> {
    let Annotation { function, listing, .. } = *annotation;
    if report.is_json() {
        return write_json(out, &json(report, costs, annotation));
    }
    let module = known(function.module).map(|module| format!(" in {}", file_name(module)));
    let unit = if annotation.as_instructions { "instruction" } else { "line" };
    let layout = format!("by {unit} of `{}`{}", function.name, module.unwrap_or_default());
    write!(out, "{}", report.heading(costs, &layout))?;
    match annotation.as_instructions {
        true => write_instructions(out, report, costs, listing),
        false => write_lines(out, report, costs, annotation.files),
    }
}

/// Code keeps its indentation: Markdown gets a block and not a table, and a terminal does not wrap it.
fn write_code(out: &mut dyn Write, report: &Report, table: &Table) -> io::Result<()> {
    let text = table.text(Style::Text { columns: None });
    match report.style {
        Style::Markdown => write!(out, "{}", markdown::block(&text)),
        Style::Text { columns: Some(cells) } => {
            text.lines().try_for_each(|line| writeln!(out, "{}", cut_end(line, cells)))
        }
        _ => write!(out, "{text}"),
    }
}

/// The hottest of some rows that the report has room for, and how many more have any heat.
fn hottest<T: Ord>(
    rows: impl Iterator<Item = (T, u64)>,
    report: &Report,
    costs: &Costs,
) -> (BTreeSet<T>, usize) {
    let rows = rows.sorted_by_key(|&(_, heat)| Reverse(heat)).collect_vec();
    let passing = rows.partition_point(|&(_, heat)| report.passes(Some(heat as i64), costs));
    let count = passing.min(report.limit(READABLE_ROWS));
    let left_out = rows[count..].iter().filter(|&&(_, heat)| heat > 0).count();
    (rows.into_iter().take(count).map(|(row, _)| row).collect(), left_out)
}

/// Each line that has a cost, by its file and row, with its heat.
fn costly_lines(files: &[SourceFile]) -> impl Iterator<Item = ((usize, usize), u64)> {
    let files = files.iter().enumerate();
    files.flat_map(|(number, file)| file.costly().map(move |row| ((number, row), file.lines[row].heat())))
}

fn json<'a>(report: &Report, costs: &'a Costs, annotation: &'a Annotation) -> Json<'a> {
    let Annotation { function, files, listing, .. } = *annotation;
    let line = |(file, row): (usize, usize)| {
        let SourceLine { number, old_number, cost, .. } = files[file].lines[row];
        let cost = cost.unwrap_or_default();
        let old = OldLine { old_line: old_number, cost: Keyed(["old_self", "old_total"], cost.old) };
        Line { old: costs.is_comparison().then_some(old), ..Line::new(&files[file].name, number, cost.new) }
    };
    let (rows, _) = hottest(listing.code().map(|(row, code)| (row, code.cost.size())), report, costs);
    let instructions = rows.into_iter().filter_map(|row| listing.rows[row].code()).map(|code| Instruction {
        address: format!("{:#x}", code.address),
        text: code.text.as_deref(),
        line: Line::new(&code.file, (code.line > 0).then_some(code.line as usize), code.cost),
    });
    Json {
        metric: &costs.metric().name,
        unit: costs.unit(),
        total: costs.total,
        function: function.name,
        module: known(function.module),
        inlined_into: listing.inlined.as_ref().map(|_| &*listing.function),
        lines: hottest(costly_lines(files), report, costs).0.into_iter().map(line).collect(),
        instructions: instructions.collect(),
    }
}

fn write_lines(out: &mut dyn Write, report: &Report, costs: &Costs, files: &[SourceFile]) -> io::Result<()> {
    let (shown, left_out) = hottest(costly_lines(files), report, costs);
    let has_totals = files.iter().any(SourceFile::has_totals);
    let titles: &[&str] = match (costs.is_comparison(), has_totals) {
        (true, true) => &["Old self", "New", "Change", "Old total", "New", "Change", "Line"],
        (true, false) => &["Old self", "New", "Change", "Line"],
        (false, true) => &["Self", "%", "Total", "Line"],
        (false, false) => &["Self", "%", "Line"],
    };
    let mut is_by_number = false;
    for (position, (file, hot)) in shown.into_iter().chunk_by(|&(file, _)| file).into_iter().enumerate() {
        let file = &files[file];
        let context = if file.path.is_ok() { CONTEXT } else { 0 };
        let mut table = Table::new(costs.symbols(), titles.iter().copied(), &file.name);
        for (row, is_apart) in with_breaks(&around(hot.map(|(_, row)| row), context, file.lines.len())) {
            if is_apart {
                add_gap(&mut table, titles.len());
            }
            let line = &file.lines[row];
            let mut cells = match line.cost {
                None => Vec::new(),
                Some(CostPair { new, old, .. }) if costs.is_comparison() => {
                    let parts = [(old.self_cost, new.self_cost), (old.total, new.total)];
                    parts.into_iter().flat_map(|(old, new)| change_cells(old, new, costs.unit())).collect()
                }
                Some(cost) => cells(Some(cost.new), costs).into(),
            };
            cells.resize(titles.len() - 1, String::new());
            table.row(cells.into_iter().chain([line.label()]), Label::Text(line.text.clone()));
        }
        if position > 0 {
            writeln!(out)?;
        }
        write_code(out, report, &table)?;
        is_by_number |= costs.is_comparison() && !file.is_aligned;
    }
    let matching = "Lines are matched by their numbers, which is wrong where the file was edited in between.";
    let notes = cut_note(left_out, "line").into_iter().chain(is_by_number.then(|| matching.into()));
    write!(out, "{}", report.notes(notes))
}

/// `rows`, and `context` more on either side of each, within a listing of `count`.
fn around(rows: impl Iterator<Item = usize>, context: usize, count: usize) -> BTreeSet<usize> {
    rows.flat_map(|row| row.saturating_sub(context)..count.min(row + context + 1)).collect()
}

/// The row that stands for rows left out, with its dots in the last of these columns.
fn add_gap(table: &mut Table, columns: usize) {
    let cells = std::iter::repeat_n("", columns - 1).chain(["..."]).map(String::from);
    table.row(cells, Label::Text(String::new()));
}

fn write_instructions(
    out: &mut dyn Write,
    report: &Report,
    costs: &Costs,
    listing: &Listing,
) -> io::Result<()> {
    let rows = &listing.rows;
    if rows.is_empty() {
        return Ok(());
    }
    let cost = |row: usize| rows[row].code().map(|code| code.cost);
    let costly = listing.code().map(|(row, code)| (row, code.cost.size())).filter(|&(_, heat)| heat > 0);
    let (hot, _) = hottest(costly.clone(), report, costs);
    let is_whole = report.limit.is_none() && report.min_percent.is_none() && rows.len() <= SHORT_LISTING;
    let shown =
        if is_whole { (0..rows.len()).collect() } else { around(hot.into_iter(), CONTEXT, rows.len()) };
    let titles: &[&str] =
        if listing.has_totals() { &["Self", "%", "Total", "Address"] } else { &["Self", "%", "Address"] };
    let mut table = Table::new(costs.symbols(), titles.iter().copied(), "");
    for (row, is_apart) in with_breaks(&shown) {
        if is_apart {
            add_gap(&mut table, titles.len());
        }
        let (address, text) = match &rows[row] {
            Row::Break => Default::default(),
            Row::Source { place, inlined, text } => {
                let place = inlined.iter().chain([place]).join(" ");
                (String::new(), format!("{place}  {}", text.as_deref().unwrap_or_default()))
            }
            Row::Code(code) => {
                (format!("{:x}", code.address), format!("  {}", code.text.as_deref().unwrap_or_default()))
            }
        };
        let gutter: String = listing.jumps.gutter(row, None).into_iter().map(|(cell, _)| cell).collect();
        table.row(
            cells(cost(row), costs).into_iter().take(titles.len() - 1).chain([address]),
            Label::Text(format!("{gutter} {text}")),
        );
    }
    write_code(out, report, &table)?;
    let host =
        listing.inlined.as_ref().map(|_| format!("It is inlined, and costs most in `{}`.", listing.function));
    let cut = cut_note(costly.filter(|(row, _)| !shown.contains(row)).count(), "instruction");
    write!(out, "{}", report.notes(cut.into_iter().chain(host)))
}

/// Each number, and whether any are missing between it and the one before.
fn with_breaks(numbers: &BTreeSet<usize>) -> impl Iterator<Item = (usize, bool)> {
    numbers
        .iter()
        .map(|&number| (number, numbers.first() != Some(&number) && !numbers.contains(&(number - 1))))
}

/// Self, its share, and total. What costs nothing is left blank.
fn cells(cost: Option<Cost>, costs: &Costs) -> [String; 3] {
    let Cost { self_cost, total } = cost.unwrap_or_default();
    let shown = |amount: Amount, text: String| if amount.or_zero() == 0 { String::new() } else { text };
    [
        shown(self_cost, cell(self_cost, costs.unit())),
        shown(self_cost, costs.share(self_cost.or_zero()).to_string()),
        shown(total, cell(total, costs.unit())),
    ]
}
