//! The lines that make up most of a file: a position in each of the `positions:` columns, then costs.
//!
//! ```text
//! 0x13e0 20 1 0 1
//! +3 * 1
//! ```

/// The columns that come before the costs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Positions {
    count: usize,
    /// Which of them is the source line.
    line: Option<usize>,
    /// Which of them is the address of an instruction. It is read only if `keeps_addresses`.
    address: Option<usize>,
    keeps_addresses: bool,
}

impl Default for Positions {
    fn default() -> Self {
        Positions::new(false)
    }
}

impl Positions {
    /// The columns of a file that has no `positions:` line.
    pub fn new(keeps_addresses: bool) -> Self {
        Positions { count: 1, line: Some(0), address: None, keeps_addresses }
    }

    /// Reads a `positions:` line.
    pub fn declared(self, line: &[u8]) -> Option<Self> {
        let words = line.strip_prefix(b"positions:")?.split(u8::is_ascii_whitespace);
        let names = words.filter(|word| !word.is_empty());
        let column = |wanted: &[u8]| names.clone().position(|name| name == wanted);
        Some(Positions {
            count: names.clone().count(),
            line: column(b"line"),
            address: column(b"instr"),
            ..self
        })
    }

    pub fn omits_addresses(self) -> bool {
        self.address.is_some() && !self.keeps_addresses
    }

    /// The cost of `+3 * 12`: another instruction of the same source line, with one event. Under `--dump-instr` most
    /// lines are such, and [`Positions::read`] takes several times as long over them.
    #[inline(always)]
    pub fn same_line_cost(self, text: &[u8]) -> Option<i64> {
        let (
            Positions { count: 2, line: Some(1), keeps_addresses: false, .. },
            [b'+', b'0'..=b'9', rest @ ..],
        ) = (self, text)
        else {
            return None;
        };
        let ([b'0'..=b'9', b' ', b'*', b' ', digits @ ..] | [b' ', b'*', b' ', digits @ ..]) = rest else {
            return None;
        };
        // One digit or two, with no branch on which: no processor can predict that.
        let (first, last) = (digits.first()?.wrapping_sub(b'0'), digits.last()?.wrapping_sub(b'0'));
        let tens = i64::from(first) * (digits.len() as i64 - 1);
        ((digits.len() <= 2) & (first < 10) & (last < 10)).then_some(10 * tens + i64::from(last))
    }

    /// Appends the costs of a line, and returns its place. `None` if it is malformed or a cost exceeds 63 bits.
    #[inline]
    pub fn read(self, mut text: &[u8], costs: &mut Vec<i64>) -> Option<Place> {
        let mut place = Place::SAME;
        for column in 0..self.count {
            let position = position(&mut text)?;
            if Some(column) == self.line {
                place.line = position;
            } else if self.keeps_addresses && Some(column) == self.address {
                place.address = position;
            }
        }
        while !text.is_empty() {
            costs.push(cost(&mut text)?);
        }
        Some(place)
    }
}

/// Where a cost is. An address that is not read never changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    pub line: Position,
    pub address: Position,
}

impl Place {
    pub const SAME: Place = Place { line: Position::Relative(0), address: Position::Relative(0) };
}

/// An address or a source line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Position {
    Absolute(u64),
    /// A step from the position of the cost line before.
    Relative(i64),
}

impl Position {
    pub fn after(self, previous: i64) -> Option<i64> {
        match self {
            Position::Absolute(line) => i64::try_from(line).ok(),
            Position::Relative(step) => previous.checked_add(step),
        }
    }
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

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn the_short_way_agrees_with_the_general_one(line in r"[+-][0-9x]{0,3} [*+] [0-9 .]{0,3}") {
            let positions = Positions::default().declared(b"positions: instr line").unwrap();
            let mut costs = Vec::new();
            if let Some(cost) = positions.same_line_cost(line.as_bytes()) {
                prop_assert_eq!(positions.read(line.as_bytes(), &mut costs), Some(Place::SAME));
                prop_assert_eq!(costs, [cost]);
            }
            prop_assert_eq!(positions.same_line_cost(b"+12 * 34"), Some(34));
        }
    }
}
