//! The keys that are visible at the start of a JSON document, by which its format is known.

use foldhash::HashMap;
use memchr::memchr2;

/// No format needs a longer path to be known.
const MAX_KEYS: usize = 3;

/// The keys from the top down, padded with empty ones. Arrays on the way do not count.
type Path<'a> = [&'a [u8]; MAX_KEYS];

/// Which keys stand inside which: `{"a": [{"b": 1}]}` has the paths `a` and `a.b`.
/// It is empty for text that does not start like JSON.
#[derive(Debug, Default)]
pub struct Outline<'a> {
    /// The text from the first value at each path onwards.
    values: HashMap<Path<'a>, &'a [u8]>,
    /// The document is an array, not an object.
    pub is_array: bool,
    /// The text ends before the document does.
    pub is_cut: bool,
}

impl<'a> Outline<'a> {
    /// Reads up to the end of the document, the end of `head`, or the first byte that cannot be JSON.
    pub fn of(head: &'a [u8]) -> Self {
        let mut rest = head.trim_ascii_start();
        let mut outline = Outline { is_array: rest.starts_with(b"["), ..Outline::default() };
        // The latest key of each open object, and how many arrays are open.
        let mut keys = Vec::<&[u8]>::new();
        let mut arrays = 0usize;
        while let Some((&byte, after)) = rest.split_first() {
            rest = after;
            match byte {
                b'{' => keys.push(b""),
                b'}' => drop(keys.pop()),
                b'[' => arrays += 1,
                b']' => arrays = arrays.saturating_sub(1),
                b'"' => {
                    let string;
                    (string, rest) = split_string(rest);
                    let value = rest.trim_ascii_start().strip_prefix(b":");
                    if let Some((value, key)) = value.zip(keys.last_mut()) {
                        *key = string;
                        outline.add(&keys, value);
                    }
                }
                _ if byte.is_ascii_alphanumeric() || b" \t\r\n,:+-.".contains(&byte) => {}
                _ => return outline,
            }
            if keys.is_empty() && arrays == 0 {
                return outline;
            }
        }
        Outline { is_cut: true, ..outline }
    }

    fn add(&mut self, keys: &[&'a [u8]], value: &'a [u8]) {
        if keys.len() <= MAX_KEYS {
            let path = std::array::from_fn(|level| keys.get(level).copied().unwrap_or_default());
            self.values.entry(path).or_insert(value.trim_ascii_start());
        }
    }

    /// The text from the first value at a path such as `nodes.callFrame` onwards.
    pub fn value(&self, path: &'a str) -> Option<&'a [u8]> {
        let mut keys = path.split('.');
        let path: Path = std::array::from_fn(|_| keys.next().unwrap_or_default().as_bytes());
        self.values.get(&path).copied()
    }

    /// Whether the document is an object that has one of these paths.
    pub fn has_any(&self, paths: &[&'a str]) -> bool {
        !self.is_array && paths.iter().any(|path| self.value(path).is_some())
    }

    /// Whether the document is an object whose first value at `path` starts with this text.
    pub fn starts(&self, path: &'a str, start: &str) -> bool {
        !self.is_array && self.value(path).is_some_and(|value| value.starts_with(start.as_bytes()))
    }

    /// Whether there are no other keys than these, at any level.
    pub fn has_only(&self, keys: &[&str]) -> bool {
        self.values.keys().flatten().all(|key| key.is_empty() || keys.iter().any(|k| k.as_bytes() == *key))
    }
}

/// Splits what follows an opening quote into the string and what follows its closing quote.
pub(super) fn split_string(text: &[u8]) -> (&[u8], &[u8]) {
    let mut from = 0;
    while let Some(at) = text.get(from..).and_then(|rest| memchr2(b'"', b'\\', rest)).map(|at| from + at) {
        if text[at] == b'"' {
            return (&text[..at], &text[at + 1..]);
        }
        from = at + 2;
    }
    (text, &[])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::formats::testing::error_of;

    #[test]
    fn keys_are_found_by_their_path_up_to_where_the_text_ends() {
        let outline = Outline::of(br#" {"a": [{"b": 1}, {"c": {"d": "\"e\": {"}}], "f" : [1, 2"#);
        for path in ["a", "a.b", "a.c.d", "f"] {
            assert!(outline.has_any(&[path]), "{path}");
        }
        assert!(!outline.has_any(&["b", "a.d", "e", "a.f"]));
        assert!(outline.is_cut && outline.starts("f", "[1"));
    }

    #[test]
    fn other_json_is_no_profile() {
        for json in [
            r#"{"nodes": [{"id": 1, "children": [2]}], "links": []}"#,
            r#"{"samples": [1, 2], "startTime": 0, "endTime": 9}"#,
            r#"{"meta": {"version": 2}, "threads": [{"name": "General"}]}"#,
            r#"{"$schema": "https://json-schema.org/schema", "profiles": [{"name": "dev"}], "shared": {}}"#,
            r#"{"log": {"traceEvents": []}, "note": "\"timeDeltas\": []"}"#,
            r#"[{"ph": 7.2, "ts": 1700000000}]"#,
            r#"The file has {"traceEvents": []} in it"#,
        ] {
            assert!(error_of(json).contains("not a profile"), "{json}");
        }
    }
}
