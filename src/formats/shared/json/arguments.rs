//! The arguments of an event as names and values, whatever JSON its producer chose for them.
//!
//! ```text
//! {"table": "orders", "rows": 12, "data": {"url": "/cart"}}    table orders, rows 12, url /cart
//! ```

use std::borrow::Cow;

use super::{Cursor, Parsed, Text};

pub type Arguments<'a> = Vec<(Cow<'a, str>, Cow<'a, str>)>;

/// Adds those of the next value, in the order of the file. Chrome's `data` is opened up, and any other object stays JSON.
pub fn read<'a>(cursor: &mut Cursor<'a>, all: &mut Arguments<'a>) -> Parsed<()> {
    if cursor.peek() != Some(b'{') {
        return cursor.skip();
    }
    let mut has_data = false;
    cursor.members(|cursor, name| {
        if &*name == "data" && cursor.peek() == Some(b'{') && !std::mem::replace(&mut has_data, true) {
            cursor.members(|cursor, name| add(cursor, name, all))
        } else {
            add(cursor, name, all)
        }
    })
}

#[inline]
fn add<'a>(cursor: &mut Cursor<'a>, name: Text<'a>, all: &mut Arguments<'a>) -> Parsed<()> {
    let value = cursor.written(Cursor::skip)?;
    if !matches!(value, "null" | "\"\"" | "{}" | "[]") {
        all.push((name.0, text(value)));
    }
    Ok(())
}

/// A string without its quotes and escapes, and anything else as it is written.
fn text(value: &str) -> Cow<'_, str> {
    match value.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
        Some(inner) if !inner.contains('\\') => inner.into(),
        Some(_) => serde_json::from_str::<Text>(value).map_or(value.into(), |text| text.0),
        None => value.into(),
    }
}
