//! What the columns of a VTune table mean, from their names and their cells.

use super::cells::Cells;
use super::names::is_label;
use crate::formats::shared::numbers::{Notation, Numbers};
use crate::formats::shared::numeral::{Mark, Numeral, Quantity};
use crate::formats::shared::printed::Scale;

/// Words in the names of figures that do not add up, of counts, and of sizes.
const RATIOS: &[&str] =
    &["Rate", "Ratio", "Average", "Frequency", "Bound", "Latency", "CPI", "IPC", "Retiring", "Speculation"];
const COUNTS: &[&str] = &["Count", "Clockticks", "Retired", "Allocations", "Loads", "Stores"];
const SIZES: &[&str] = &["Bytes", "Consumption", "Allocation", "Deallocation"];
/// The headings under which people number the rows.
const ROW_NUMBERS: [&str; 5] = ["", "#", "No", "No.", "Nr."];

/// Which cost of a function a column gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    SelfCost,
    Children,
    Total,
}

/// A column of numbers. Nested ones, such as `CPU Time` and `CPU Time:Spin Time`, are metrics of their own.
#[derive(Clone, Debug)]
pub struct Column {
    /// Which cell of a row it is.
    pub index: usize,
    /// Without its scope.
    pub name: String,
    pub scope: Scope,
    pub numbers: Numbers,
}

impl Column {
    /// The columns that are named like a cost, or hold numbers in most of these rows.
    pub fn all(names: &[String], rows: &[Cells]) -> Vec<Column> {
        let numerals = |(index, name): (usize, &String)| {
            let cells =
                rows.iter().filter_map(|row| row.get(index)).filter(|cell| !cell.trim_ascii().is_empty());
            let numerals: Vec<Numeral> = cells.clone().filter_map(|cell| Numeral::parse(cell)).collect();
            let filled = cells.count();
            let is_numeric =
                2 * numerals.len() >= filled || has_word(name, &["Time"]) || has_word(name, COUNTS);
            (filled > 0 && is_numeric).then_some((index, numerals))
        };
        let named = names
            .iter()
            .enumerate()
            .filter(|(_, name)| !ROW_NUMBERS.contains(&name.as_str()) && !is_label(name));
        let columns: Vec<_> = named.filter_map(numerals).collect();
        let all: Vec<Numeral> = columns.iter().flat_map(|(_, numerals)| numerals).copied().collect();
        let notation = Notation::of(&all);
        columns
            .iter()
            .map(|(index, numerals)| Column::new(*index, &names[*index], numerals, notation))
            .collect()
    }

    fn new(index: usize, heading: &str, numerals: &[Numeral], table: Notation) -> Column {
        let (name, scope) = match heading.rsplit_once(':') {
            Some((name, "Self")) => (name, Scope::SelfCost),
            Some((name, "Children")) => (name, Scope::Children),
            Some((name, "Total")) => (name, Scope::Total),
            _ => (heading, Scope::SelfCost),
        };
        let numbers = Numbers::new(heading, scale(name, scope, numerals, table), numerals, table);
        // Within a cycle, the cost of children can be negative.
        let is_signed = scope == Scope::Children || has_word(name, &["Delta"]);
        Column {
            index,
            name: name.into(),
            scope,
            numbers: if is_signed { numbers.signed() } else { numbers },
        }
    }
}

fn scale(name: &str, scope: Scope, numerals: &[Numeral], table: Notation) -> Scale {
    let is_count = has_word(name, COUNTS);
    let is_time = has_word(name, &["Time"]) && !is_count;
    // An event may be called anything, such as `MEM_TRANS_RETIRED.LOAD_LATENCY_GT_4`.
    let is_event = name.starts_with("Hardware Event Count");
    let is_ratio = name.contains('%') || name.contains("/sec") || has_word(name, RATIOS) && !is_event;
    // In CSV a percentage has no sign, and only the first row, which is the whole, gives it away.
    let is_whole =
        scope == Scope::Total && numerals.first().and_then(|first| first.value(false, 3)) == Some(100_000);
    let with_unit = numerals.iter().filter_map(|numeral| numeral.quantity);
    match with_unit.clone().next().filter(|_| 2 * with_unit.count() >= numerals.len() || !is_time) {
        _ if is_ratio => Scale::Ratio,
        Some(Quantity::Percentage) if is_time || scope == Scope::Total => Scale::Percent,
        Some(Quantity::Percentage | Quantity::Frequency) => Scale::Ratio,
        Some(Quantity::Time) => Scale::Seconds,
        Some(Quantity::Size) => Scale::Bytes,
        None if is_whole => Scale::Percent,
        None if is_time => Scale::Seconds,
        None if is_count => Scale::Whole,
        None if has_word(name, SIZES) => Scale::Bytes,
        None if has_fractions(numerals, table) => Scale::Ratio,
        None => Scale::Whole,
    }
}

fn has_fractions(numerals: &[Numeral], table: Notation) -> bool {
    let column = Notation::of(numerals);
    numerals.iter().any(|numeral| match numeral.mark() {
        Mark::Either(mark) => !column.groups(mark).or(table.groups(mark)).unwrap_or(mark == ','),
        // A count may be printed as `7.0`, but `7.00` is a ratio that happens to be whole.
        _ => numeral.last_place(false) < -1 || numeral.value(false, 1).is_some_and(|tenths| tenths % 10 != 0),
    })
}

fn has_word(name: &str, words: &[&str]) -> bool {
    name.split(|c: char| !c.is_alphanumeric())
        .any(|word| words.iter().any(|it| it.eq_ignore_ascii_case(word)))
}
