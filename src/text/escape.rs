//! Turns untrusted bytes into text that a terminal shows and never obeys.

use std::borrow::Cow;
use std::fmt::Write;
use std::path::Path;

use itertools::Itertools;

/// Reads bytes as UTF-8. Other bytes become `\xNN`, so that names which differ only there stay apart.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    if let Ok(text) = str::from_utf8(bytes) {
        return Cow::Borrowed(text);
    }
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        for byte in chunk.invalid() {
            let _ = write!(text, "\\x{byte:02x}");
        }
    }
    Cow::Owned(text)
}

/// Quotes a word for a shell. shlex alone would also quote each `--flag=value`.
pub fn for_shell(word: &str) -> String {
    word.split('=').map(|part| shlex::try_quote(part).unwrap_or_default()).join("=")
}

/// Spells out control characters, and the marks that reorder or break a line.
pub fn visible(text: &str) -> Cow<'_, str> {
    // No early exit, so that the common case is vectorised.
    let plain = text.bytes().fold(true, |plain, byte| plain & (0x20..0x7f).contains(&byte));
    if plain || !text.chars().any(is_active) {
        return Cow::Borrowed(text);
    }
    let mut shown = String::with_capacity(text.len() + 8);
    for character in text.chars() {
        let _ = match character {
            _ if !is_active(character) => shown.write_char(character),
            '\t' | '\n' | '\r' => write!(shown, "{}", character.escape_default()),
            '\0'..='\x7f' => write!(shown, "\\x{:02x}", u32::from(character)),
            _ => write!(shown, "{}", character.escape_unicode()),
        };
    }
    Cow::Owned(shown)
}

/// A path as it may be shown.
pub fn path(path: &Path) -> String {
    visible(&decode(path.as_os_str().as_encoded_bytes())).into_owned()
}

fn is_active(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_sequences_become_text() {
        assert_eq!(visible("a\x1b[2Jb\n\u{9b}\u{202e}"), r"a\x1b[2Jb\n\u{9b}\u{202e}");
        assert_eq!(visible("größe 日本"), "größe 日本");
    }

    #[test]
    fn bytes_that_are_not_utf8_stay_apart() {
        assert_eq!(decode(b"gr\xf6\xdfe"), r"gr\xf6\xdfe");
    }
}
