//! Reads a column of numbers. A cell such as `250.000` has two readings, so the other cells decide.
//!
//! ```text
//! CPU Time;Clockticks
//! 0,5;6.390.000.000
//! 1,250;250.000
//! ```

use std::cell::OnceCell;

use super::numeral::{Mark, Numeral, Quantity, is_placeholder, unit_named};
use super::printed::Scale;
use super::units::MILLISECOND;
use crate::model::WarningKind::{Damaged, Incomplete, Inferred};
use crate::model::{Builder, MetricId, Rounded};
use crate::text::width::cut_end;

/// How many rows show how a table writes its numbers.
pub const SAMPLE: usize = 2000;
/// How much of a cell a warning quotes.
const MAX_QUOTE: usize = 30;

/// How some cells use the point and the comma, going by those cells that have only one reading.
#[derive(Clone, Copy, Debug, Default)]
pub struct Notation {
    /// Whether a cell has the point as its decimal mark, and whether one has the comma. `grouping` is likewise.
    decimal: [bool; 2],
    grouping: [bool; 2],
}

impl Notation {
    pub fn of(numerals: &[Numeral]) -> Notation {
        let mut notation = Notation::default();
        for numeral in numerals {
            match numeral.mark() {
                Mark::Decimal(mark) => notation.decimal[usize::from(mark == ',')] = true,
                Mark::Groups(mark) => notation.grouping[usize::from(mark == ',')] = true,
                Mark::None | Mark::Either(_) => {}
            }
        }
        notation
    }

    /// Whether `mark` groups thousands, if the cells show it.
    pub fn groups(&self, mark: char) -> Option<bool> {
        let at = usize::from(mark == ',');
        if self.decimal[at] {
            return Some(false);
        }
        (self.grouping[at] || self.decimal[1 - at]).then_some(true)
    }
}

/// The reader of one column.
#[derive(Clone, Debug)]
pub struct Numbers {
    /// The name of the column in warnings.
    heading: String,
    pub scale: Scale,
    /// The value of the last digit of its least exact cells; 0 if all are exact.
    pub resolution: i64,
    /// The power of ten of the unit in its heading, as in `CPU Time (ms)`. It holds for the cells without one.
    heading_power: i32,
    /// Its cells may be below zero.
    is_signed: bool,
    column: Notation,
    table: Notation,
    /// Its numbers end in a unit, so a number without one has been cut off.
    has_unit: bool,
    /// Some number other than zero has no mark.
    has_plain: bool,
    /// The warnings about the first cell with two readings and the first that was rounded. Later cells repeat them,
    /// so that they are shown as one.
    doubtful: OnceCell<String>,
    rounded: OnceCell<String>,
}

impl Numbers {
    /// A reader for the column that starts with these numerals, in a table of this notation.
    pub fn new(heading: &str, scale: Scale, numerals: &[Numeral], table: Notation) -> Numbers {
        let with_unit = numerals.iter().filter(|numeral| numeral.quantity.is_some()).count();
        let mut numbers = Numbers {
            heading: heading.into(),
            scale,
            resolution: 0,
            heading_power: heading_power(heading, scale).unwrap_or(0),
            is_signed: scale == Scale::Ratio,
            column: Notation::of(numerals),
            table,
            has_unit: 2 * with_unit > numerals.len(),
            has_plain: numerals.iter().any(|numeral| numeral.mark() == Mark::None && numeral.digits != "0"),
            doubtful: OnceCell::new(),
            rounded: OnceCell::new(),
        };
        numbers.resolution = numbers.resolution_of(numerals);
        numbers
    }

    /// The same reader for a column that may be below zero.
    pub fn signed(self) -> Numbers {
        // A metric that is rounded shows a negative cost as zero.
        let resolution = if self.scale == Scale::Bytes { 0 } else { self.resolution };
        Numbers { is_signed: true, resolution, ..self }
    }

    pub fn metric(&self, builder: &mut Builder, name: &str) -> MetricId {
        self.scale.metric(builder, name, self.resolution)
    }

    /// A sum of this many of its cells, with how far rounding may have moved it.
    pub fn sum(&self, value: i64, cells: usize) -> Rounded {
        Rounded { value, error: self.resolution.saturating_mul(cells as i64) / 2 }
    }

    /// A cell of percentages as a share. A whole digit is allowed for, since some producers round down.
    pub fn share(&self, value: i64) -> Rounded {
        Rounded { value, error: self.resolution }
    }

    fn resolution_of(&self, numerals: &[Numeral]) -> i64 {
        // A spreadsheet drops zeros from the end, so the longest cell shows how many decimals were printed.
        let plain = numerals.iter().filter(|numeral| numeral.exponent.is_none());
        let printed = plain.map(|numeral| self.digit(numeral, 0)).min();
        let printed = match self.scale {
            Scale::Whole | Scale::Bytes => 0,
            // Every producer prints times to the millisecond at least.
            Scale::Seconds => printed.unwrap_or(MILLISECOND).min(MILLISECOND),
            Scale::Percent | Scale::Ratio => printed.unwrap_or(1),
        };
        let is_short = |numeral: &&Numeral| {
            (numeral.exponent.is_some() || numeral.unit_power > 0 || self.heading_power > 0)
                && self.value_of(numeral).is_ok_and(|value| value != 0)
        };
        let short = numerals.iter().filter(is_short).map(|numeral| self.digit(numeral, numeral.unit_power));
        short.filter(|&digit| digit > 1).fold(printed, i64::max)
    }

    /// The value of a numeral's last digit, times ten to the power `shift`.
    fn digit(&self, numeral: &Numeral, shift: i32) -> i64 {
        let shift = if numeral.quantity.is_none() { self.heading_power } else { shift };
        let power = numeral.last_place(self.reading(numeral).0) + shift + self.scale.decimals() as i32;
        10i64.pow(power.clamp(0, 15).unsigned_abs())
    }

    /// Whether a numeral's last mark groups thousands, and whether that is in doubt.
    fn reading(&self, numeral: &Numeral) -> (bool, bool) {
        let is_count = matches!(self.scale, Scale::Whole | Scale::Bytes)
            && numeral.unit_power == 0
            && self.heading_power == 0;
        let is_bare_measure =
            (self.scale == Scale::Seconds || self.heading_power != 0) && numeral.quantity.is_none();
        let mark = match numeral.mark() {
            Mark::Either(mark) => mark,
            // A spreadsheet that groups with points turns the time 3.990747 into 3.990.747.
            Mark::Groups(_) => return (true, is_bare_measure),
            Mark::None | Mark::Decimal(_) => return (false, false),
        };
        let is_round = numeral.digits.ends_with("000");
        match (self.column.groups(mark), self.table.groups(mark)) {
            (Some(groups), _) if is_count => (groups || !is_round, false),
            (None, Some(true)) if is_count => (true, false),
            (None, None) if is_count => (true, is_round && mark == '.'),
            (None, Some(false)) if is_count => (self.has_plain || !is_round, is_round),
            _ if !is_bare_measure => (false, false),
            (Some(groups), _) => (groups, groups),
            (None, Some(groups)) => (false, groups),
            (None, None) => (false, self.has_plain && is_round),
        }
    }

    /// The value of a cell, with no warning.
    pub fn value(&self, cell: &str) -> Option<i64> {
        self.value_of(&Numeral::parse(cell)?).ok()
    }

    /// The value of a numeral, or what is wrong with it.
    fn value_of(&self, numeral: &Numeral) -> Result<i64, &'static str> {
        let mut scaled = *numeral;
        if numeral.quantity.is_none() {
            scaled.unit_power = self.heading_power;
        }
        let value = scaled.value(self.reading(numeral).0, self.scale.decimals());
        let value = value.ok_or("is not a number, or is too large")?;
        match (self.scale, numeral.quantity, numeral.mark()) {
            _ if value < 0 && !self.is_signed => Err("is negative"),
            (Scale::Seconds, _, Mark::Groups(mark)) if self.column.groups(mark) == Some(false) => {
                Err("has several decimal marks, as if a spreadsheet had taken its decimals for thousands")
            }
            (_, None, _) if self.has_unit && value != 0 => Err("has no unit and may be cut off"),
            (_, None, _)
            | (Scale::Ratio, ..)
            | (Scale::Seconds, Some(Quantity::Time), _)
            | (Scale::Bytes, Some(Quantity::Size), _)
            | (Scale::Percent, Some(Quantity::Percentage), _) => Ok(value),
            _ => Err("is in another unit than its column"),
        }
    }

    /// The value of a cell, or `None` if it has none. Warns of all that is amiss in a cell that is not empty.
    pub fn read(&self, cell: &str, line: u64, builder: &mut Builder) -> Option<i64> {
        let cell = cell.trim_ascii();
        if cell.is_empty() || self.scale == Scale::Ratio && is_placeholder(cell) {
            return None;
        }
        let quoted = || format!("`{}` under `{}`", cut_end(cell, MAX_QUOTE), self.heading);
        let numeral = Numeral::parse(cell).ok_or("is not a number");
        let (numeral, value) = match numeral.and_then(|numeral| Ok((numeral, self.value_of(&numeral)?))) {
            Ok(read) => read,
            Err(fault) => {
                let message = format!("{} {fault}, so the row is read without it", quoted());
                builder.warn(line, Damaged(message.into()));
                return None;
            }
        };
        if let (groups, true) = self.reading(&numeral) {
            let reading = if groups { "as grouping thousands" } else { "as a decimal mark" };
            let advice = "if that is wrong, save the table without thousands separators";
            let message =
                || format!("the mark in {} has two readings and was taken {reading}; {advice}", quoted());
            builder.warn(line, Inferred(self.doubtful.get_or_init(message).clone().into()));
        }
        if numeral.exponent.is_some() && self.is_coarse(&numeral) && value != 0 {
            let advice = "for every digit, open the report as its producer wrote it";
            let message =
                || format!("{} has an exponent, so a spreadsheet may have rounded it; {advice}", quoted());
            builder.warn(line, Incomplete(self.rounded.get_or_init(message).clone().into()));
        }
        Some(value)
    }

    /// Whether a cost has fewer digits than its producer prints.
    fn is_coarse(&self, numeral: &Numeral) -> bool {
        match self.scale {
            Scale::Whole | Scale::Bytes => self.digit(numeral, 0) > 1,
            Scale::Seconds => self.digit(numeral, 0) > MILLISECOND,
            Scale::Percent | Scale::Ratio => false,
        }
    }

    /// Warns of an empty cell where the report must have a cost.
    pub fn warn_of_empty(&self, line: u64, builder: &mut Builder) {
        let message = format!("the cell under `{}` is empty, so the row is read without it", self.heading);
        builder.warn(line, Damaged(message.into()));
    }
}

/// The power of ten of the unit in `Time (ms)`, `Time, ms` or `Time in milliseconds`, if it is one for such a column.
fn heading_power(heading: &str, scale: Scale) -> Option<i32> {
    let bracketed =
        heading.rsplit_once(['(', '[']).and_then(|(_, rest)| Some(rest.split_once([')', ']'])?.0));
    let last = || heading.rsplit_once(", ").or(heading.rsplit_once(" in ")).map(|(_, unit)| unit);
    let unit = bracketed.or_else(last)?.trim_ascii().to_ascii_lowercase();
    let words = [("seconds", "s"), ("milliseconds", "ms"), ("microseconds", "us"), ("nanoseconds", "ns")];
    let (quantity, power) =
        unit_named(words.iter().find(|(word, _)| *word == unit).map_or(&unit, |(_, sign)| sign))?;
    matches!((scale, quantity), (Scale::Seconds, Quantity::Time) | (Scale::Bytes, Quantity::Size))
        .then_some(power)
}
