//! The lines that make up most of a file: a position in each of the `positions:` columns, then costs.
//!
//! ```text
//! 0x13e0 20 1 0 1
//! +3 * 1
//! ```

/// Reads cost lines, each of which may give its position relative to the one before.
#[derive(Debug)]
pub struct CostLines {
    positions: usize,
    /// Which position is the source line.
    line_column: Option<usize>,
    /// The source line of the last cost line, or 0.
    pub line: i64,
    /// The costs of the last cost line. It may have fewer than there are events.
    pub costs: Vec<i64>,
}

impl Default for CostLines {
    fn default() -> Self {
        CostLines { positions: 1, line_column: Some(0), line: 0, costs: Vec::new() }
    }
}

/// Whether a line that starts with this byte is meant to be a cost line.
pub fn starts_position(byte: u8) -> bool {
    matches!(byte, b'0'..=b'9' | b'+' | b'-' | b'*')
}

impl CostLines {
    /// Takes the words of a `positions:` line.
    pub fn set_positions(&mut self, names: &str) {
        self.positions = names.split_whitespace().count();
        self.line_column = names.split_whitespace().position(|name| name == "line");
        self.line = 0;
    }

    /// Returns `None` if the line is malformed or has a cost of more than 63 bits.
    #[inline]
    pub fn read(&mut self, mut text: &[u8]) -> Option<()> {
        self.costs.clear();
        for column in 0..self.positions {
            let position = position(&mut text)?;
            if Some(column) == self.line_column {
                self.line = match position {
                    Position::Absolute(line) => i64::try_from(line).ok()?,
                    Position::Relative(step) => self.line.checked_add(step)?,
                };
            }
        }
        while !text.is_empty() {
            self.costs.push(cost(&mut text)?);
        }
        Some(())
    }
}

enum Position {
    Absolute(u64),
    Relative(i64),
}

#[inline(always)]
fn position(text: &mut &[u8]) -> Option<Position> {
    Some(match *text {
        [b'*', rest @ ..] => {
            *text = after_word(rest)?;
            Position::Relative(0)
        }
        [sign @ (b'+' | b'-'), rest @ ..] => {
            *text = rest;
            let step = number(text)? as i64;
            Position::Relative(if *sign == b'-' { step.wrapping_neg() } else { step })
        }
        _ => Position::Absolute(number(text)?),
    })
}

/// cg_diff and Xdebug 2 write negative costs, and old cachegrinds write 0 as a dot.
#[inline(always)]
fn cost(text: &mut &[u8]) -> Option<i64> {
    match *text {
        [b'-', rest @ ..] => {
            *text = rest;
            Some(-i64::try_from(number(text)?).ok()?)
        }
        [b'.', rest @ ..] => {
            *text = after_word(rest)?;
            Some(0)
        }
        _ => i64::try_from(number(text)?).ok(),
    }
}

/// The costs of a `totals:` or `summary:` line.
pub fn costs(text: &[u8]) -> Option<Vec<i64>> {
    let mut text = text.trim_ascii();
    std::iter::from_fn(|| (!text.is_empty()).then(|| cost(&mut text))).collect()
}

/// Takes a decimal or `0x` number, and the spaces after it.
#[inline(always)]
pub fn number(text: &mut &[u8]) -> Option<u64> {
    let (value, rest) = match *text {
        [b'0', b'x', hex @ ..] => digits::<16>(hex)?,
        decimal => digits::<10>(decimal)?,
    };
    *text = after_word(rest)?;
    Some(value)
}

#[inline(always)]
fn digits<const RADIX: u32>(text: &[u8]) -> Option<(u64, &[u8])> {
    let digit = |byte: &u8| char::from(*byte).to_digit(RADIX).map(u64::from);
    let (mut value, mut rest) = text.split_first().and_then(|(first, rest)| Some((digit(first)?, rest)))?;
    while let Some((next, after)) = rest.split_first()
        && let Some(next) = digit(next)
    {
        value = value.checked_mul(RADIX.into())?.checked_add(next)?;
        rest = after;
    }
    Some((value, rest))
}

#[inline(always)]
fn after_word(text: &[u8]) -> Option<&[u8]> {
    match text {
        [] => Some(text),
        [b' ' | b'\t', rest @ ..] => Some(rest.trim_ascii_start()),
        _ => None,
    }
}
