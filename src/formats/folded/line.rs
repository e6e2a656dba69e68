//! Splits a line into its stack and its count, as a collapser writes it or a spreadsheet saves it.
//!
//! ```text
//! main;parse 12
//! "main;f(x, y)",1.5e+06,,
//! ```

use memchr::{memchr_iter, memrchr, memrchr2};

use crate::formats::shared::numeral::{Mark, Numeral};
use crate::text::decimal;

/// Fractional counts keep this many decimals until they have been summed.
const DECIMALS: u32 = 6;
pub const PARTS: i64 = 10i64.pow(DECIMALS);
/// What a French spreadsheet puts between groups of digits.
const NO_BREAK_SPACES: [char; 2] = ['\u{a0}', '\u{202f}'];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Count {
    Whole(i64),
    /// In [`PARTS`].
    Fraction(i64),
    /// Written with an exponent and fewer digits than it has.
    Rounded(i64),
    /// Written as `1,500`, or as `1.500` between semicolons, which has two readings.
    Grouped(i64),
    /// Written as `1.500.000`, which puts the fractions of its file in doubt.
    Dotted(i64),
    TooLarge,
}

/// Splits a line into its stack and its count.
#[inline]
pub fn split(line: &[u8]) -> Option<(&[u8], Count)> {
    match line.first()? {
        // The last space of `"a;b";250 000` is inside its count.
        b'"' | b',' | b';' => split_cells(line).or_else(|| split_plain(line)).or_else(|| split_saved(line)),
        _ => split_plain(line).or_else(|| split_saved(line)),
    }
}

/// Splits a line that a spreadsheet saved, in one cell or two.
#[cold]
fn split_saved(line: &[u8]) -> Option<(&[u8], Count)> {
    split_plain(unquoted(without_empty_cells(line))).or_else(|| split_cells(line))
}

/// Splits a line whose count is a cell of its own: `a;b,12`, `"a;b";12` or `,"a;b","1,500"`.
#[cold]
fn split_cells(line: &[u8]) -> Option<(&[u8], Count)> {
    let line = without_empty_cells(line);
    let line = &line[line.iter().position(|byte| !b",;".contains(byte))?..];
    let (before, cell) = match line.strip_suffix(b"\"") {
        Some(open) => memrchr(b'"', open).map(|quote| (&open[..quote], &open[quote + 1..]))?,
        // After a stack in quotes, the rest is one cell even if it has a decimal comma.
        None => {
            let after_quote = memrchr(b'"', line).filter(|_| line[0] == b'"').map(|quote| quote + 1);
            line.split_at_checked(after_quote.or_else(|| memrchr2(b',', b';', line))? + 1)?
        }
    };
    let (&separator, first) = before.split_last().filter(|(separator, _)| b",;\t".contains(separator))?;
    let stack = unquoted(first);
    let last = stack.rsplit(|&byte| byte == b';').next()?;
    let count_of = |byte| memchr_iter(byte, last).count();
    // The comma must not be a decimal mark, or stand in a name that is cut off, as in `Vec<int,3`.
    let is_name =
        count(last).is_none() && count_of(b'<') <= count_of(b'>') && count_of(b'(') <= count_of(b')');
    let is_quoted = stack.len() < first.len();
    if !(is_quoted || separator == b',' && is_name) {
        return None;
    }
    let cell = str::from_utf8(cell).ok()?.replace(NO_BREAK_SPACES, " ");
    Some((stack, if separator == b';' { count_after_semicolon(&cell)? } else { count(cell.as_bytes())? }))
}

/// A spreadsheet separates cells with semicolons where the comma is the decimal mark, and the point groups digits.
fn count_after_semicolon(cell: &str) -> Option<Count> {
    let plain = count(cell.as_bytes())?;
    let numeral = Numeral::parse(cell)?;
    match numeral.mark() {
        Mark::Either('.') => numeral.value(true, 0).map(Count::Grouped),
        Mark::Groups('.') => numeral.value(true, 0).map(Count::Whole),
        _ => Some(plain),
    }
}

/// Splits a line at its last space or tab.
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
