//! The plain values of which a profile mostly consists. Each function takes the text from the start of a value, and
//! gives `None` for anything unusual or wrong. That is left to serde_json, which takes three times as long.

use wide::u8x16;

use super::Number;

/// So many digits fit in 63 bits.
const MAX_DIGITS: usize = 18;
const POWERS_OF_TEN: [u64; MAX_DIGITS + 1] = {
    let mut powers = [1; MAX_DIGITS + 1];
    let mut at = 1;
    while at <= MAX_DIGITS {
        powers[at] = 10 * powers[at - 1];
        at += 1;
    }
    powers
};

/// A number with no sign and no exponent, and its length.
#[inline(always)]
pub fn number(text: &[u8]) -> Option<(Number, usize)> {
    let ends_at = |length: usize| matches!(text.get(length), Some(b',' | b']' | b'}' | b' ' | b'\n'));
    let (whole, length) = digits(text).filter(|&(_, length)| length == 1 || text[0] != b'0')?;
    if text.get(length) != Some(&b'.') {
        return ends_at(length).then_some((Number::Whole(whole as i64), length));
    }
    let (fraction, places) =
        digits(&text[length + 1..]).filter(|(_, places)| length + places <= MAX_DIGITS)?;
    // This is how serde_json rounds, so that it makes no difference which of the two reads a number.
    let real = (whole * POWERS_OF_TEN[places] + fraction) as f64 / POWERS_OF_TEN[places] as f64;
    ends_at(length + 1 + places).then_some((Number::Real(real), length + 1 + places))
}

/// The value of the digits at the start, and how many there are. The first eight are added up together, in pairs.
#[inline(always)]
fn digits(text: &[u8]) -> Option<(u64, usize)> {
    const ONES: u64 = u64::MAX / 0xff;
    let bytes = u64::from_le_bytes(*text.first_chunk()?) ^ (ONES * u64::from(b'0'));
    let above_nine = (bytes.wrapping_add(ONES * 0x76) | bytes) & (ONES * 0x80);
    let mut length = above_nine.trailing_zeros() as usize / 8;
    let mut value = bytes.checked_shl(64 - 8 * length as u32)?;
    value = (value.wrapping_mul(10) + (value >> 8)) & 0x00ff_00ff_00ff_00ff;
    value = (value.wrapping_mul(100) + (value >> 16)) & 0x0000_ffff_0000_ffff;
    value = value.wrapping_mul(10_000).wrapping_add(value >> 32) & 0xffff_ffff;
    while let Some(digit @ b'0'..=b'9') = text.get(length) {
        value = (length < MAX_DIGITS).then(|| 10 * value + u64::from(digit - b'0'))?;
        length += 1;
    }
    Some((value, length))
}

/// The length of a string with its quotes, if it has no escape and no control character.
#[inline(always)]
pub fn string(text: &[u8]) -> Option<usize> {
    let mut length = 1;
    for &bytes in text.strip_prefix(b"\"")?.as_chunks().0 {
        let bytes = u8x16::from_array(bytes);
        let is = |byte| bytes.simd_eq(u8x16::splat(byte));
        let stops = (is(b'"') | is(b'\\') | bytes.min(u8x16::splat(0x1f)).simd_eq(bytes)).to_bitmask();
        if stops != 0 {
            length += stops.trailing_zeros() as usize;
            return (text[length] == b'"').then_some(length + 1);
        }
        length += 16;
    }
    None
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const REST: &str = ", \"and the rest of a list\"]";

    #[test]
    fn plain_values_are_taken() {
        let number = |text| number(format!("{text}{REST}").as_bytes());
        assert_eq!(number("0"), Some((Number::Whole(0), 1)));
        assert_eq!(number("1798198680835679"), Some((Number::Whole(1_798_198_680_835_679), 16)));
        assert_eq!(number("99999999.0625"), Some((Number::Real(99_999_999.062_5), 13)));
        assert_eq!(string(format!("\"größe of 16 bytes or more\"{REST}").as_bytes()), Some(29));
    }

    proptest! {
        #[test]
        fn serde_json_agrees_on_numbers(text in r"[0-9]{1,20}(\.[0-9]{0,18})?|[-0-9.e/:é]{1,9}") {
            if let Some((number, length)) = number(format!("{text}{REST}").as_bytes()) {
                prop_assert_eq!((serde_json::from_str(&text).ok(), text.len()), (Some(number), length));
            }
        }

        #[test]
        fn serde_json_agrees_on_strings(text in "\"[aé]{0,40}[\"\\\\\n\x1f\x7f ]{1,3}") {
            let text = text + REST;
            if let Some(length) = string(text.as_bytes()) {
                prop_assert_eq!(serde_json::from_str(&text[..length]).ok(), Some(&text[1..length - 1]));
            }
        }
    }
}
