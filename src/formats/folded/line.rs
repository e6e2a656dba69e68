//! Splits a line into its stack and its count, as a collapser writes it or a spreadsheet saves it.
//!
//! ```text
//! main;parse 12
//! "main;f(x, y)",1.5e+06,,
//! ```

use memchr::{memchr_iter, memrchr2};

use crate::formats::shared::numeral::{Mark, Numeral};
use crate::text::decimal;

/// Fractional counts keep this many decimals until they have been summed.
const DECIMALS: u32 = 6;
pub const PARTS: i64 = 10i64.pow(DECIMALS);

#[derive(Clone, Copy, Debug)]
pub enum Count {
    Whole(i64),
    /// In [`PARTS`].
    Fraction(i64),
    /// Written with an exponent and fewer digits than it has.
    Rounded(i64),
    /// Written as `1,500`, or as `1.500` between semicolons, which has two readings.
    Grouped(i64),
    /// Written as `1.500.000`, in a file whose `1.500` is read as a fraction.
    Dotted(i64),
    TooLarge,
}

/// Splits a line into its stack and its count.
#[inline]
pub fn split(line: &[u8]) -> Option<(&[u8], Count)> {
    split_plain(line).or_else(|| split_saved(line))
}

/// Splits a line that a spreadsheet saved: `"a;f(x, y) 12",,`, or as two cells, `a;b,12` and `"a;b";12`.
#[cold]
fn split_saved(line: &[u8]) -> Option<(&[u8], Count)> {
    let line = without_empty_cells(line);
    split_plain(unquoted(line)).or_else(|| {
        let at = memrchr2(b',', b';', line)?;
        let stack = unquoted(&line[..at]);
        let last = stack.rsplit(|&byte| byte == b';').next()?;
        let count_of = |byte| memchr_iter(byte, last).count();
        // Neither a decimal comma nor a name that is cut off, as in `Vec<int,3`.
        let is_name =
            count(last).is_none() && count_of(b'<') <= count_of(b'>') && count_of(b'(') <= count_of(b')');
        let count = if line[at] == b';' { count_after_semicolon } else { count };
        (stack.len() < at || line[at] == b',' && is_name).then_some((stack, count(&line[at + 1..])?))
    })
}

/// A spreadsheet separates cells with semicolons where the comma is the decimal mark, and the point groups digits.
fn count_after_semicolon(cell: &[u8]) -> Option<Count> {
    let plain = count(cell)?;
    let numeral = str::from_utf8(cell).ok().and_then(Numeral::parse)?;
    match numeral.mark() {
        Mark::Either('.') => numeral.value(true, 0).map(Count::Grouped),
        Mark::Groups('.') => numeral.value(true, 0).map(Count::Whole),
        _ => Some(plain),
    }
}

#[inline]
pub fn split_plain(line: &[u8]) -> Option<(&[u8], Count)> {
    let line = line.trim_ascii_end();
    let space = memrchr2(b' ', b'\t', line)?;
    let stack = line[..space].trim_ascii_end();
    Some((if line[space] == b'\t' { unquoted(stack) } else { stack }, count(&line[space + 1..])?))
}

/// A spreadsheet fills each row up to the widest: `main;parse 12;;`.
#[cold]
pub fn without_empty_cells(line: &[u8]) -> &[u8] {
    &line[..line.iter().rposition(|byte| !b";,\t \r".contains(byte)).map_or(0, |last| last + 1)]
}

/// A spreadsheet puts a cell in quotes if it holds a separator.
fn unquoted(cell: &[u8]) -> &[u8] {
    cell.strip_prefix(b"\"").and_then(|rest| rest.strip_suffix(b"\"")).unwrap_or(cell)
}

#[inline]
pub fn count(word: &[u8]) -> Option<Count> {
    if !word.first()?.is_ascii_digit() {
        return None;
    }
    let fraction = || decimal::scaled(word, DECIMALS).map(Count::Fraction);
    decimal::whole(word).map(Count::Whole).or_else(fraction).or_else(|| unusual_count(word))
}

/// Reads `1.5e+06` as awk prints it, and `1,500,000` and `0,5` as a spreadsheet does.
#[cold]
fn unusual_count(word: &[u8]) -> Option<Count> {
    if word.iter().all(u8::is_ascii_digit) {
        return Some(Count::TooLarge);
    }
    let text = str::from_utf8(word).ok().filter(|text| text.ends_with(|c: char| c.is_ascii_digit()))?;
    let numeral = Numeral::parse(text)?;
    match numeral.last_place(true) {
        ..0 => numeral.value(true, DECIMALS).map(Count::Fraction),
        0 if numeral.mark() == Mark::Either(',') => numeral.value(true, 0).map(Count::Grouped),
        0 if numeral.mark() == Mark::Groups('.') => numeral.value(true, 0).map(Count::Dotted),
        0 => numeral.value(true, 0).map(Count::Whole),
        1.. => numeral.value(true, 0).map(Count::Rounded),
    }
}
