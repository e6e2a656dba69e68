//! The unit of an event, which producers give in its name or in its long name, if at all.
//!
//! ```text
//! event: sysTime : sysTime (elapsed us)
//! events: Ir sysTime Time_(10ns) Memory_(bytes)
//! ```

use crate::formats::shared::units::convert;
use crate::model::Unit;

/// The unit of an event and what to multiply its costs by. `creator` is in lower case.
pub fn of(name: &str, long_name: &str, creator: &str) -> (Unit, i64) {
    stated(long_name).or_else(|| stated(name)).unwrap_or_else(|| match name {
        // Old versions of callgrind state no unit, and always use milliseconds.
        "sysTime" if creator.starts_with("callgrind") => convert("ms"),
        // Memcheck's leaks have a remark after their unit, as in `Definitely lost Bytes (direct plus indirect)`.
        _ if long_name.contains(" Bytes (") => convert("bytes"),
        "Memory" if creator.starts_with("xdebug") => convert("bytes"),
        _ => (Unit::Count, 1),
    })
}

/// The time or size that ends a name, as in `cpu(ms)` or `currently allocated Bytes`. A rate is neither.
fn stated(name: &str) -> Option<(Unit, i64)> {
    let mut words = name.rsplit([' ', '_', '(', ')']).filter(|word| !word.is_empty());
    // One letter, such as `B`, is a unit only in parentheses.
    let last = words.next().filter(|word| word.len() > 1 || name.ends_with(')'))?;
    let is_rate = words.any(|word| word == "per" || word == "/");
    Some(convert(last)).filter(|&(unit, _)| unit != Unit::Count && !is_rate)
}
