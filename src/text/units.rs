//! Costs as people read them.

use itertools::Itertools;

/// What a cost counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
#[serde(rename_all = "lowercase")]
pub enum Unit {
    Nanoseconds,
    Bytes,
    Count,
}

impl Unit {
    /// The name that JSON and messages use.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// Three significant digits at least, in at most eight cells and a sign: `58.6 s`, `1.25 GiB`, `12,345`.
    pub fn short(self, value: i64) -> String {
        let (step, exact_below, suffixes): (f64, u64, &[&str]) = match self {
            Unit::Nanoseconds if value.unsigned_abs() >= 99_999 * 1_000_000_000 => {
                return format!("{} h", significant(value as f64 / 3.6e12));
            }
            Unit::Nanoseconds => (1e3, 1000, &[" ns", " µs", " ms", " s"]),
            Unit::Bytes => (1024.0, 1024, &[" B", " KiB", " MiB", " GiB", " TiB", " PiB", " EiB"]),
            Unit::Count => (1e3, 1_000_000, &["", " k", " M", " G", " T", " P", " E"]),
        };
        if value.unsigned_abs() < exact_below {
            return format!("{}{}", grouped(value), suffixes[0]);
        }
        let (mut scaled, mut index) = (value as f64, 0);
        while scaled.abs() >= step - 0.5 && index + 1 < suffixes.len() {
            scaled /= step;
            index += 1;
        }
        format!("{}{}", significant(scaled), suffixes[index])
    }

    /// The most cells that [`Unit::short`] takes for a value from 0 to `largest`.
    pub fn widest(self, largest: i64) -> usize {
        let longest_in_smaller_unit = match self {
            Unit::Nanoseconds => 1_110,
            Unit::Bytes => 1_111,
            Unit::Count => 999_999,
        };
        let largest = largest.saturating_abs();
        [largest, largest.min(longest_in_smaller_unit)]
            .map(|value| self.short(value).chars().count())
            .into_iter()
            .max()
            .unwrap_or(0)
    }

    /// [`Unit::short`] with a sign on growth too.
    pub fn signed(self, value: i64) -> String {
        format!("{}{}", if value > 0 { "+" } else { "" }, self.short(value))
    }

    /// Every digit: `58.641 s`, `599 ms`, `1,342,177,280 B`.
    pub fn exact(self, value: i64) -> String {
        match self {
            Unit::Nanoseconds => match value.unsigned_abs() {
                ..1_000 => format!("{value} ns"),
                1_000..1_000_000 => format!("{} µs", with_decimals(value, 3)),
                1_000_000..1_000_000_000 => format!("{} ms", with_decimals(value, 6)),
                _ => format!("{} s", with_decimals(value, 9)),
            },
            Unit::Bytes => format!("{} B", grouped(value)),
            Unit::Count => grouped(value),
        }
    }
}

/// An integer with a point before its last digits, and no zeros at the end.
pub fn with_decimals(value: i64, decimals: u32) -> String {
    let (size, one) = (value.unsigned_abs(), 10u64.pow(decimals));
    let sign = if value < 0 { "-" } else { "" };
    let text = format!("{sign}{}.{:0width$}", size / one, size % one, width = decimals as usize);
    text.trim_end_matches('0').trim_end_matches('.').into()
}

/// A number with three significant digits, or all of its whole part.
pub fn significant(value: f64) -> String {
    let decimals = usize::from(value.abs() < 99.95) + usize::from(value.abs() < 9.995);
    format!("{value:.decimals$}")
}

/// An integer with commas between thousands.
pub fn grouped(value: i64) -> String {
    let digits = value.unsigned_abs().to_string();
    let groups = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy);
    format!("{}{}", if value < 0 { "-" } else { "" }, groups.format(","))
}

/// `1 row`, `2,048 rows`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", grouped(count as i64), if count == 1 { "" } else { "s" })
}

/// `part / whole`, and 0 if there is no whole.
pub fn share(part: i64, whole: i64) -> f64 {
    if whole == 0 { 0.0 } else { part as f64 / whole as f64 }
}

/// A share as a percentage. Only nothing reads `0%` and only everything `100%`.
pub fn percent(part: i64, whole: i64) -> String {
    match share(part, whole) * 100.0 {
        0.0 => "0%".into(),
        _ if part == whole => "100%".into(),
        value if (0.0..0.05).contains(&value) => "<0.1%".into(),
        value if (99.95..=100.0).contains(&value) => "99.9%".into(),
        value => format!("{value:.1}%"),
    }
}

/// A point in time as [`Unit::short`] writes it, with more digits if it takes them to tell it from one `step` away.
pub fn moment(time: i64, step: i64) -> String {
    let digits = |value: i64| value.unsigned_abs().checked_ilog10().unwrap_or(0);
    let (size, needed) = (digits(time), digits(step));
    if size <= needed + 2 {
        return Unit::Nanoseconds.short(time);
    }
    let (exponent, unit) = [(0, "ns"), (3, "µs"), (6, "ms"), (9, "s")][size.min(9) as usize / 3];
    let decimals = u32::saturating_sub(exponent, needed) as usize;
    format!("{:.decimals$} {unit}", time as f64 / 10f64.powi(exponent as i32))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_moment_has_the_digits_that_its_step_needs() {
        let at = |step| moment(12_345_678_901, step);
        assert_eq!(
            [1_000_000_000, 20_000_000, 5_000, 0].map(at),
            ["12.3 s", "12.35 s", "12.345679 s", "12.345678901 s"]
        );
        assert_eq!(moment(123_456_789, 100_000), "123.5 ms");
    }

    #[test]
    fn no_value_is_wider_than_its_column() {
        for unit in [Unit::Nanoseconds, Unit::Bytes, Unit::Count] {
            let values = Vec::from_iter((0..400).map(|step| 1.1_f64.powi(step) as i64));
            for (at, &largest) in values.iter().enumerate() {
                let widest = values[..=at].iter().map(|&value| unit.short(value).chars().count()).max();
                assert!(widest <= Some(unit.widest(largest)), "{unit:?} up to {largest}");
            }
        }
    }

    #[test]
    fn short_values_keep_three_digits() {
        assert_eq!(Unit::Nanoseconds.short(58_641_000_000), "58.6 s");
        assert_eq!(Unit::Nanoseconds.short(999_900_000), "1.00 s");
        assert_eq!(Unit::Bytes.short(5 << 28), "1.25 GiB");
        assert_eq!(Unit::Bytes.signed(512), "+512 B");
        assert_eq!(Unit::Count.short(-123_456), "-123,456");
        assert_eq!(Unit::Count.short(1_234_567), "1.23 M");
    }

    #[test]
    fn exact_values_keep_every_digit() {
        assert_eq!(Unit::Nanoseconds.exact(58_641_000_000), "58.641 s");
        assert_eq!(Unit::Nanoseconds.exact(10_000_000_000), "10 s");
        assert_eq!([599_000_000, -1_050].map(|it| Unit::Nanoseconds.exact(it)), ["599 ms", "-1.05 µs"]);
        assert_eq!(Unit::Bytes.exact(5 << 28), "1,342,177,280 B");
    }

    #[test]
    fn percentages_do_not_round_to_all_or_nothing() {
        let shares = [percent(1, 100_000), percent(99_999, 100_000), percent(7, 7)];
        assert_eq!(shares, ["<0.1%", "99.9%", "100%"]);
    }
}
