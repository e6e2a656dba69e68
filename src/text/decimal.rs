//! Decimal text to integers, with no floating point on the way.

/// A run of ASCII digits, or `None` if it is empty, holds anything else or exceeds 63 bits.
pub fn whole(digits: &[u8]) -> Option<i64> {
    leading(digits).filter(|(_, rest)| rest.is_empty()).map(|(value, _)| value)
}

/// The [`whole`] number that `text` starts with, and what follows it.
#[inline]
pub fn leading(text: &[u8]) -> Option<(i64, &[u8])> {
    let (mut value, mut rest) = (0i64, text);
    while let [digit @ b'0'..=b'9', after @ ..] = rest {
        value = value.checked_mul(10)?.checked_add(i64::from(digit - b'0'))?;
        rest = after;
    }
    (rest.len() < text.len()).then_some((value, rest))
}

/// The value of `0x` and hexadecimal digits, as an address is written.
pub fn address(text: &str) -> Option<u64> {
    u64::from_str_radix(text.strip_prefix("0x")?, 16).ok()
}

/// One to sixteen hexadecimal digits, with no prefix.
#[inline]
pub fn hexadecimal(digits: &[u8]) -> Option<u64> {
    if !(1..=16).contains(&digits.len()) {
        return None;
    }
    digits.iter().try_fold(0, |value, &digit| Some(value << 4 | u64::from(char::from(digit).to_digit(16)?)))
}

/// `[-]digits[.digits]` times ten to the power `decimals`, rounded: `scaled(b"1.5", 3)` is 1500.
pub fn scaled(text: &[u8], decimals: u32) -> Option<i64> {
    let (sign, text) = text.strip_prefix(b"-").map_or((1, text), |rest| (-1, rest));
    let (integer, fraction) = match memchr::memchr(b'.', text) {
        Some(point) => (&text[..point], &text[point + 1..]),
        None => (text, &[][..]),
    };
    if !fraction.iter().all(u8::is_ascii_digit) {
        return None;
    }
    let mut value = if integer.is_empty() && !fraction.is_empty() { 0 } else { whole(integer)? };
    let digit = |position: u32| fraction.get(position as usize).map_or(0, |byte| i64::from(byte - b'0'));
    for position in 0..decimals {
        value = value.checked_mul(10)?.checked_add(digit(position))?;
    }
    Some(sign * value.checked_add(i64::from(digit(decimals) >= 5))?)
}

/// These ASCII digits times ten to the power `exponent`, rounded; `None` if that exceeds 63 bits.
pub fn shifted(mut digits: impl Iterator<Item = u8>, exponent: i32) -> Option<i64> {
    let value =
        digits.try_fold(0u128, |value, digit| value.checked_mul(10)?.checked_add(u128::from(digit & 0xf)))?;
    let value = match 10u128.checked_pow(exponent.unsigned_abs()) {
        power if exponent >= 0 => value.checked_mul(power?)?,
        Some(power) => value.checked_add(power / 2)? / power,
        None => 0,
    };
    i64::try_from(value).ok()
}

/// `value * numerator / denominator`, rounded to the nearest integer; 0 if the denominator is 0.
pub fn proportion(value: i64, numerator: i64, denominator: i64) -> i64 {
    if numerator == denominator && denominator != 0 {
        return value;
    }
    let (product, divisor) = (i128::from(value) * i128::from(numerator), i128::from(denominator));
    let rounded = (product + product.signum() * (divisor.abs() / 2)).checked_div(divisor).unwrap_or(0);
    rounded.clamp(i128::from(-i64::MAX), i128::from(i64::MAX)) as i64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn decimals_are_exact_and_other_text_and_overflow_are_no_numbers() {
        assert_eq!(scaled(b"457.080", 9), Some(457_080_000_000));
        assert_eq!(scaled(b"0.", 9), Some(0));
        assert_eq!(scaled(b"-.25", 1), Some(-3));
        for text in ["", ".", "-", "1e3", "1.2.3", "9223372036854775808"] {
            assert_eq!(scaled(text.as_bytes(), 0), None, "{text}");
        }
    }

    #[test]
    fn proportions_round_and_do_not_overflow() {
        assert_eq!(proportion(10, 2, 3), 7);
        assert_eq!(proportion(-10, 2, 3), -7);
        assert_eq!(proportion(1 << 62, 1 << 61, 1 << 62), 1 << 61);
        assert_eq!(proportion(5, 1, 0), 0);
    }
}
