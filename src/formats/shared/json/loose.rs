//! Mends what programs that print their own JSON get wrong: numbers that are not finite, a last comma, and strings that
//! are not UTF-8.
//!
//! ```text
//! {"rate": inf, "blocks": [4, 5,],}
//! ```

use super::outline::split_string;
use crate::text::escape::decode;

const NOT_FINITE: [&str; 4] = ["inf", "infinity", "nan", "undefined"];

/// The mended text, or `None` if it needs no mending. A number that is not finite becomes `null`. No line break moves.
pub fn mended(text: &[u8]) -> Option<Vec<u8>> {
    let mut mended = Vec::with_capacity(text.len());
    let mut rest = text;
    while let Some((&byte, after)) = rest.split_first() {
        let length = match byte {
            b'"' => rest.len() - split_string(after).1.len(),
            b'-' | b'a'..=b'z' | b'A'..=b'Z' => {
                1 + after.iter().take_while(|it| it.is_ascii_alphabetic()).count()
            }
            _ => 1,
        };
        let (token, after) = rest.split_at(length);
        let word = token.strip_prefix(b"-").unwrap_or(token);
        mended.extend_from_slice(match token {
            b"," if matches!(after.trim_ascii_start(), [b']' | b'}', ..]) => b" ",
            _ if NOT_FINITE.iter().any(|name| name.as_bytes().eq_ignore_ascii_case(word)) => b"null",
            _ => token,
        });
        rest = after;
    }
    let mended = in_utf8(&mended).into_bytes();
    (mended != text).then_some(mended)
}

/// Spells out the other bytes as [`super::Text`] does, so that a name is the same whether or not its event was mended.
fn in_utf8(json: &[u8]) -> String {
    let mut text = String::with_capacity(json.len());
    for chunk in json.utf8_chunks() {
        text += chunk.valid();
        text += &decode(chunk.invalid()).replace('\\', r"\\");
    }
    text
}

#[test]
fn strings_are_left_alone() {
    let mended = mended(br#"{"a,} \" inf": [-Infinity, NaN, -1e5, true,],}"#).unwrap();
    assert_eq!(mended, br#"{"a,} \" inf": [null, null, -1e5, true ] }"#);
}
