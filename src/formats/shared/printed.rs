//! What the parsers of printed tables share: numbers as they are printed, and rows among prose.

use crate::model::{Builder, MetricId, Unit};
use crate::text::decimal;

/// The name of a row whose whole name looked like an HTML tag to something on its way here.
pub const NAME_LOST: &str = "(name lost)";

/// What a column of numbers holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scale {
    Seconds,
    /// Events or bytes.
    Whole,
    /// Shares of a total that the report does not give.
    Percent,
    /// Does not add up.
    Ratio,
}

impl Scale {
    /// How many decimals a value keeps. Percentages and ratios are held in millionths.
    fn places(self) -> u32 {
        match self {
            Scale::Seconds => 9,
            Scale::Whole => 0,
            Scale::Percent => 4,
            Scale::Ratio => 6,
        }
    }

    /// The value of a number with a decimal point, or with the decimal comma of a tool that never groups digits.
    pub fn read(self, number: &str) -> Option<i64> {
        match (self, number.contains(',')) {
            (Scale::Whole, _) => decimal::whole(number.as_bytes()),
            (_, true) => decimal::scaled(number.replace(',', ".").as_bytes(), self.places()),
            (_, false) => decimal::scaled(number.as_bytes(), self.places()),
        }
    }

    /// A value of [`Scale::Ratio`] as the number it stands for.
    pub fn ratio(value: i64) -> f64 {
        value as f64 / 10f64.powi(Scale::Ratio.places() as i32)
    }

    /// The metric for a column that is printed with this many decimals.
    pub fn metric(self, builder: &mut Builder, name: &str, decimals: u32) -> MetricId {
        let metric = match self {
            Scale::Seconds => builder.metric(name, Unit::Nanoseconds),
            Scale::Percent => {
                let message = "is given only in percent, so its costs are parts per million of the whole";
                builder.warn(None, format!("`{name}` {message}"));
                builder.metric(&format!("{name} (ppm)"), Unit::Count)
            }
            _ => builder.metric(name, if name.contains("Bytes") { Unit::Bytes } else { Unit::Count }),
        };
        if self != Scale::Whole {
            builder.metric_mut(metric).resolution = 10i64.pow(self.places().saturating_sub(decimals));
        }
        metric
    }
}

/// Whether a word is a number with no sign or unit.
pub fn is_number(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_digit())
        && word.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.' || byte == b',')
}

/// The words of a text, each after its offset.
pub fn words(text: &str) -> impl Iterator<Item = (usize, &str)> + Clone {
    text.split_ascii_whitespace().map(move |word| (word.as_ptr().addr() - text.as_ptr().addr(), word))
}

/// Gives `read` each line that is not blank, and warns of those that it finds to be no row. Only what follows the last
/// row after a blank line is taken for prose.
pub fn each_row<'a>(
    lines: impl Iterator<Item = (u64, &'a str)>,
    builder: &mut Builder,
    expected: &str,
    mut read: impl FnMut(&mut Builder, u64, &'a str) -> Option<()>,
) {
    let message = format!("skipped: expected {expected}");
    let (mut unread, mut after_gap) = (Vec::new(), false);
    for (number, line) in lines {
        if line.trim_ascii_start().is_empty() {
            after_gap = true;
            continue;
        }
        match read(builder, number, line) {
            Some(()) => after_gap = false,
            None => unread.push(number),
        }
        if !after_gap {
            unread.drain(..).for_each(|number| builder.warn(number, &message));
        }
    }
}

/// Says that a report was put together again, and what cannot be had back.
pub fn warn_of_one_line(builder: &mut Builder, line: u64) {
    let message = "the report lost its line breaks, and its rows were recovered; \
                   parts of names that looked like HTML tags may be lost too";
    builder.warn(line, message);
}

#[cfg(test)]
pub mod testing {
    use crate::formats::testing::fixture;
    use crate::model::Profile;

    /// The text of a file under tests/fixtures.
    pub fn text(name: &str) -> String {
        String::from_utf8(fixture(name)).unwrap()
    }

    /// A text as a web page shows it.
    pub fn one_line(text: &str) -> String {
        text.split_whitespace().collect::<Vec<_>>().join(" ")
    }

    /// The inclusive cost that a table states for a function.
    pub fn stated(profile: &Profile, metric: &str, name: &str) -> Option<i64> {
        let function =
            profile.symbols.functions().find(|&function| profile.symbols.name(function) == name)?;
        profile.metrics.iter().find(|known| known.name == metric)?.stated_totals.get(&function).copied()
    }
}
