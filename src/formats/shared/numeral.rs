//! A number as a report or a spreadsheet writes it, before it is known which mark is the decimal one.
//!
//! ```text
//! 4.850s    6,390,000,000    6.390.000.000    1 250,5    6.39E+09    990.0 MB
//! ```

use nom::Parser;
use nom::bytes::complete::take_while1;
use nom::character::complete::{i8 as small_integer, one_of};
use nom::combinator::opt;
use nom::sequence::preceded;

use crate::text::decimal;

/// What may stand between groups of digits, besides a point or a comma.
const GROUP_MARKS: [char; 3] = [' ', '\'', '’'];
/// Later decimals cannot change a value.
const MAX_DECIMALS: usize = 18;

/// What a number measures, as its unit shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quantity {
    Time,
    Size,
    Percentage,
    Frequency,
}

/// Each unit with its power of ten, from seconds, bytes and gigahertz. VTune's sizes are powers of 1000.
const UNITS: [(&str, Quantity, i32); 16] = [
    ("s", Quantity::Time, 0),
    ("sec", Quantity::Time, 0),
    ("ms", Quantity::Time, -3),
    ("msec", Quantity::Time, -3),
    ("us", Quantity::Time, -6),
    ("µs", Quantity::Time, -6),
    ("usec", Quantity::Time, -6),
    ("ns", Quantity::Time, -9),
    ("%", Quantity::Percentage, 0),
    ("B", Quantity::Size, 0),
    ("KB", Quantity::Size, 3),
    ("MB", Quantity::Size, 6),
    ("GB", Quantity::Size, 9),
    ("TB", Quantity::Size, 12),
    ("MHz", Quantity::Frequency, -3),
    ("GHz", Quantity::Frequency, 0),
];

/// What a unit measures, and its power of ten.
pub fn unit_named(unit: &str) -> Option<(Quantity, i32)> {
    UNITS
        .iter()
        .find(|(name, ..)| name.eq_ignore_ascii_case(unit))
        .map(|&(_, quantity, power)| (quantity, power))
}

/// What the last point or comma of a number can be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    None,
    /// As in `0,250` and `1.250,5`.
    Decimal(char),
    /// As in `6.390.000`.
    Groups(char),
    /// As in `250.000`.
    Either(char),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Numeral<'a> {
    is_negative: bool,
    /// The digits, with any decimal and grouping marks among them.
    pub digits: &'a str,
    pub exponent: Option<i8>,
    pub quantity: Option<Quantity>,
    /// The power of ten of its unit.
    pub unit_power: i32,
}

impl<'a> Numeral<'a> {
    /// Reads a whole cell. A spreadsheet puts an apostrophe before a number that it keeps as text.
    pub fn parse(cell: &'a str) -> Option<Self> {
        let is_part = |c: char| c.is_ascii_digit() || c == '.' || c == ',' || GROUP_MARKS.contains(&c);
        let exponent = preceded(one_of("eE"), small_integer);
        let mut grammar =
            (opt(one_of("'")), opt(one_of("+-−")), take_while1::<_, _, ()>(is_part), opt(exponent));
        let (unit, (_, sign, digits, exponent)) = grammar.parse(cell.trim_ascii()).ok()?;
        if !digits.strip_prefix('.').unwrap_or(digits).starts_with(|c: char| c.is_ascii_digit()) {
            return None;
        }
        let unit = match unit.trim_ascii_start() {
            "" => None,
            unit => Some(unit_named(unit)?),
        };
        Some(Numeral {
            is_negative: sign.is_some_and(|sign| sign != '+'),
            digits: digits.trim_ascii_end(),
            exponent,
            quantity: unit.map(|(quantity, _)| quantity),
            unit_power: unit.map_or(0, |(_, power)| power),
        })
    }

    pub fn mark(&self) -> Mark {
        let Some(at) = self.digits.bytes().rposition(|byte| byte == b'.' || byte == b',') else {
            return Mark::None;
        };
        let mark = char::from(self.digits.as_bytes()[at]);
        let before = &self.digits.as_bytes()[..at];
        let is_group = matches!(before, [b'1'..=b'9', rest @ ..] if rest.len() < 3)
            && before.iter().all(u8::is_ascii_digit)
            && self.digits.len() - at == 4;
        if before.contains(&(mark as u8)) {
            Mark::Groups(mark)
        } else if is_group && self.exponent.is_none() {
            Mark::Either(mark)
        } else {
            Mark::Decimal(mark)
        }
    }

    /// The digits before and after the decimal mark. `groups` says how to take a [`Mark::Either`].
    fn parts(&self, groups: bool) -> (&'a str, &'a str) {
        let mark = match self.mark() {
            Mark::Decimal(mark) => Some(mark),
            Mark::Either(mark) if !groups => Some(mark),
            _ => None,
        };
        mark.and_then(|mark| self.digits.rsplit_once(mark)).unwrap_or((self.digits, ""))
    }

    /// The power of ten of the last digit, before the unit is applied: 7 for `6.39E+09`.
    pub fn last_place(&self, groups: bool) -> i32 {
        i32::from(self.exponent.unwrap_or(0)) - self.parts(groups).1.len().min(MAX_DECIMALS) as i32
    }

    /// The value times ten to the power `decimals`, rounded. `None` if its groups are uneven or it is too large.
    pub fn value(&self, groups: bool, decimals: u32) -> Option<i64> {
        let (whole, fraction) = self.parts(groups);
        let mut later_groups = whole.rsplit(['.', ',', ' ', '\'', '’']);
        let first = later_groups.next_back()?;
        // India groups all but the last three digits in twos.
        let is_even = later_groups.next().is_none_or(|last| last.len() == 3 && first.len() <= 3)
            && later_groups.all(|group| (2..=3).contains(&group.len()));
        if !is_even || !fraction.bytes().all(|byte| byte.is_ascii_digit()) {
            return None;
        }
        let digits = whole.bytes().filter(u8::is_ascii_digit).chain(fraction.bytes().take(MAX_DECIMALS));
        let value = decimal::shifted(digits, self.last_place(groups) + self.unit_power + decimals as i32)?;
        Some(if self.is_negative { -value } else { value })
    }
}

/// Whether a cell is one of the things that people and spreadsheets write in place of a number.
pub fn is_placeholder(cell: &str) -> bool {
    const WORDS: [&str; 12] =
        ["n/a", "na", "n.a.", "nan", "-nan", "inf", "-inf", "infinity", "null", "none", "-", "?"];
    let is_error = |rest: &str| !rest.bytes().any(|byte| byte.is_ascii_lowercase()) && !rest.is_empty();
    cell.strip_prefix('#').is_some_and(is_error) || WORDS.iter().any(|word| word.eq_ignore_ascii_case(cell))
}

#[test]
fn every_way_to_write_a_number_gives_its_value() {
    let thousandths = |cell| Numeral::parse(cell)?.value(false, 3);
    for cell in ["6390000", "6,390,000", "6.390.000", "6 390 000", "6'390'000.0", "63,90,000", "6.39 MB"] {
        assert_eq!(thousandths(cell), Some(6_390_000_000), "{cell}");
    }
    for cell in ["1250.5", "1.250,5", "1,250.50s", "1.2505E+03", "1,2505e3", "'1250.5", "+1250500ms"] {
        assert_eq!(thousandths(cell), Some(1_250_500), "{cell}");
    }
    assert_eq!((thousandths("-9.8e-03"), thousandths("0.")), (Some(-10), Some(0)));
    for cell in ["", "n/a", "0xab", "1.2.3", "10.0.0.1", "1 2", "1e99", "1.0?0s", "3 apples", "-"] {
        assert_eq!(thousandths(cell), None, "{cell}");
    }
}
