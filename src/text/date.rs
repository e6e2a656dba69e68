//! Dates for people to read.

use jiff::Timestamp;

/// `2023-09-09 07:08:29 UTC`. It is never local time, so that a report reads the same on every machine.
pub fn from_unix_nanoseconds(nanoseconds: i64) -> Option<String> {
    let time = Timestamp::from_second(nanoseconds.div_euclid(1_000_000_000)).ok()?;
    Some(time.strftime("%Y-%m-%d %H:%M:%S UTC").to_string())
}
