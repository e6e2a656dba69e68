//! The names that profilers give to units.

use crate::model::Unit;

// Lengths of time in nanoseconds.
pub const MICROSECOND: i64 = 1_000;
pub const MILLISECOND: i64 = 1_000_000;
pub const SECOND: i64 = 1_000_000_000;

/// The unit to keep a value in, and what to multiply it by. What is neither a time nor a size is a count.
pub fn convert(name: &str) -> (Unit, i64) {
    let name = name.to_lowercase();
    let singular = name.strip_suffix('s').filter(|stem| stem.chars().count() > 2 && *stem != "10n");
    match singular.unwrap_or(&name) {
        "ns" | "nsec" | "nanosecond" => (Unit::Nanoseconds, 1),
        "10ns" => (Unit::Nanoseconds, 10),
        "us" | "usec" | "µs" | "μs" | "microsecond" => (Unit::Nanoseconds, MICROSECOND),
        "ms" | "msec" | "millisecond" => (Unit::Nanoseconds, MILLISECOND),
        "s" | "sec" | "second" => (Unit::Nanoseconds, SECOND),
        "minute" => (Unit::Nanoseconds, 60 * SECOND),
        "hour" => (Unit::Nanoseconds, 3600 * SECOND),
        "b" | "byte" => (Unit::Bytes, 1),
        "kb" | "kbyte" | "kilobyte" => (Unit::Bytes, 1 << 10),
        "mb" | "mbyte" | "megabyte" => (Unit::Bytes, 1 << 20),
        "gb" | "gbyte" | "gigabyte" => (Unit::Bytes, 1 << 30),
        _ => (Unit::Count, 1),
    }
}
