//! What the columns of a VTune table mean, from their names and their cells.

use super::cells::Cells;
use super::header::LABELS;
use crate::formats::shared::printed::Scale;

/// Words in the names of figures that do not add up.
const RATIOS: &[&str] =
    &["%", "Rate", "Ratio", "Average", "Frequency", "Bound", "Latency", "CPI", "IPC", "/sec"];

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
    pub scale: Scale,
    pub decimals: u32,
    /// Its numbers end in a unit, so a number without one has been cut off.
    has_unit: bool,
}

impl Column {
    /// The columns that hold numbers in most of these rows.
    pub fn all(names: &[String], rows: &[Cells]) -> Vec<Column> {
        let column = |(index, name): (usize, &String)| {
            let cells = rows.iter().filter_map(|row| row.get(index)).map(|cell| cell.trim_ascii());
            let is_number =
                |cell: &&str| cell.trim_start_matches('-').starts_with(|c: char| c.is_ascii_digit());
            let (numbers, others): (Vec<_>, Vec<_>) =
                cells.filter(|cell| !cell.is_empty()).partition(is_number);
            let is_numeric = !numbers.is_empty() && (numbers.len() >= others.len() || name.contains("Time"));
            (is_numeric && !LABELS.contains(&name.as_str())).then(|| Column::new(index, name, &numbers))
        };
        names.iter().enumerate().filter_map(column).collect()
    }

    fn new(index: usize, name: &str, numbers: &[&str]) -> Column {
        let (name, scope) = match name.rsplit_once(':') {
            Some((name, "Self")) => (name, Scope::SelfCost),
            Some((name, "Children")) => (name, Scope::Children),
            Some((name, "Total")) => (name, Scope::Total),
            _ => (name, Scope::SelfCost),
        };
        let (first, unit) = split_unit(numbers.first().unwrap_or(&""));
        let is_time = name.contains("Time") && !name.contains("Count");
        // In CSV a percentage has no sign, and only the first row, which is the whole, gives it away.
        let is_whole =
            scope == Scope::Total && unit.is_empty() && Scale::Ratio.read(first) == Scale::Ratio.read("100");
        let is_fraction =
            |number: &&str| number.contains('.') && !number.ends_with(".0") && !number.contains('E');
        let scale = match unit {
            _ if RATIOS.iter().any(|word| name.contains(word)) => Scale::Ratio,
            "%" if is_time || scope == Scope::Total => Scale::Percent,
            _ if is_whole => Scale::Percent,
            "%" => Scale::Ratio,
            "" if !is_time && numbers.iter().any(is_fraction) => Scale::Ratio,
            "" if !is_time => Scale::Whole,
            _ => Scale::Seconds,
        };
        let decimals = numbers.iter().filter_map(|number| split_unit(number).0.rsplit_once(['.', ',']));
        let decimals = decimals.map(|(_, digits)| digits.len().min(9) as u32).max().unwrap_or(0).max(3);
        Column { index, name: name.into(), scope, scale, decimals, has_unit: !unit.is_empty() }
    }

    /// The value of a cell that is not empty.
    pub fn read(&self, cell: &str) -> Option<i64> {
        let (number, unit) = split_unit(cell.trim_ascii());
        let value = match self.scale {
            Scale::Whole => Scale::Whole.read(&ungrouped(number.strip_suffix(".0").unwrap_or(number))?),
            _ if number.contains('.') => self.scale.read(&ungrouped(number)?),
            _ => self.scale.read(number),
        }?;
        match (self.scale, unit) {
            (_, "") => (!self.has_unit).then_some(value),
            (Scale::Seconds | Scale::Ratio, "s") | (Scale::Percent | Scale::Ratio, "%") => Some(value),
            (Scale::Seconds, "ms") => Some(value / 1_000),
            (Scale::Seconds, "usec") => Some(value / 1_000_000),
            _ => None,
        }
    }
}

fn split_unit(cell: &str) -> (&str, &str) {
    let number = cell.trim_end_matches(|c: char| c.is_ascii_alphabetic() || c == '%');
    (number, cell.strip_prefix(number).unwrap_or_default())
}

/// A number without the commas between its thousands, or `None` if it has others.
fn ungrouped(number: &str) -> Option<String> {
    let mut groups = number.split('.').next()?.split(',').skip(1);
    groups.all(|group| group.len() == 3).then(|| number.replace(',', ""))
}
