//! The arguments of an event as names and values, whatever JSON its producer chose for them.
//!
//! ```text
//! {"table": "orders", "rows": 12, "data": {"url": "/cart"}}    table orders, rows 12, url /cart
//! ```

use std::borrow::Cow;
use std::fmt;

use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::Text;

/// In the order of the file. Chrome's `data` is opened up, and any other object stays JSON.
pub fn arguments(object: &RawValue) -> Vec<(Cow<'_, str>, Cow<'_, str>)> {
    let mut all = members(object);
    if let Some(at) = all.iter().position(|(name, value)| &**name == "data" && value.get().starts_with('{')) {
        all.splice(at..=at, members(all[at].1));
    }
    let given = all.into_iter().filter(|(_, value)| !["null", "\"\"", "{}", "[]"].contains(&value.get()));
    given.map(|(name, value)| (name.0, text(value))).collect()
}

/// A string without its quotes and escapes, and anything else as it is written.
fn text(value: &RawValue) -> Cow<'_, str> {
    let string =
        value.get().starts_with('"').then(|| serde_json::from_str::<Text>(value.get()).ok()).flatten();
    string.map_or(value.get().into(), |text| text.0)
}

/// Empty if it is no object.
fn members(object: &RawValue) -> Vec<(Text<'_>, &RawValue)> {
    serde_json::Deserializer::from_str(object.get()).deserialize_map(Members).unwrap_or_default()
}

struct Members;

impl<'de> Visitor<'de> for Members {
    type Value = Vec<(Text<'de>, &'de RawValue)>;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| entries.next_entry().transpose()).collect()
    }
}
