//! What the parsers of printed tables share: numbers as they are printed, and rows among prose.

use crate::input::Pasted;
use crate::model::WarningKind::{Expected, Incomplete, LeftOut, LostLineBreaks};
use crate::model::{
    Budget, Builder, Error, ErrorKind, FrameInfo, Kind, Limit, MetricId, Result, Unit, offset_in,
};
use crate::text::decimal;

/// What a column of numbers holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scale {
    Seconds,
    /// Counts, such as those of events.
    Whole,
    Bytes,
    /// Shares of a total that the report does not give.
    Percent,
    /// A figure that does not add up, such as cycles per instruction.
    Ratio,
}

impl Scale {
    /// How many decimals a value keeps. Percentages and ratios are held in millionths.
    pub fn decimals(self) -> u32 {
        match self {
            Scale::Seconds => 9,
            Scale::Whole | Scale::Bytes => 0,
            Scale::Percent => 4,
            Scale::Ratio => 6,
        }
    }

    /// A value of [`Scale::Ratio`] as the number it stands for.
    pub fn ratio(value: i64) -> f64 {
        value as f64 / 10f64.powi(Scale::Ratio.decimals() as i32)
    }

    /// The metric for a column whose last digit is worth `resolution`.
    pub fn metric(self, builder: &mut Builder, name: &str, resolution: i64) -> MetricId {
        let metric = match self {
            Scale::Seconds => builder.metric(name, Unit::Nanoseconds),
            Scale::Percent => {
                let message = "is given only in percent, so its costs are parts per million of the whole";
                builder.warn(None, Incomplete(format!("`{name}` {message}").into()));
                builder.metric(&format!("{name} (ppm)"), Unit::Count)
            }
            Scale::Bytes => builder.metric(name, Unit::Bytes),
            Scale::Whole | Scale::Ratio => builder.metric(name, Unit::Count),
        };
        builder.metric_mut(metric).resolution = resolution;
        metric
    }
}

/// Whether a word is a number with no sign or unit.
pub fn is_number(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_digit())
        && word.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.' || byte == b',')
}

/// The words of a text, as `(offset, word)`.
pub fn words(text: &str) -> impl DoubleEndedIterator<Item = (usize, &str)> {
    text.split_ascii_whitespace().map(move |word| (offset_in(text.as_bytes(), word.as_bytes()), word))
}

/// Calls `read` on each line that is not blank, and warns of the lines for which it returns `None`. Lines below the
/// last row that are set off by a blank line are taken for prose, and get no warning.
pub fn each_row<'a>(
    lines: impl Iterator<Item = (u64, &'a str)>,
    builder: &mut Builder,
    expected: &'static str,
    mut read: impl FnMut(u64, &'a str) -> Option<()>,
) {
    let mut unread = Vec::new();
    let mut after_gap = false;
    for (number, line) in lines {
        if line.trim_ascii_start().is_empty() {
            after_gap = true;
            continue;
        }
        match read(number, line) {
            Some(()) => after_gap = false,
            None => unread.push(number),
        }
        if !after_gap {
            for number in unread.drain(..) {
                builder.warn(number, Expected(expected.into()));
            }
        }
    }
}

/// Warns that the rows were recovered from a report that had lost its line breaks.
pub fn warn_of_one_line(builder: &mut Builder, line: u64) {
    let message = "the report lost its line breaks, and its rows were recovered; \
                   parts of names that looked like HTML tags may be lost too";
    builder.warn(line, LostLineBreaks(message.into()));
}

/// The refusal of a report, such as `this gprof report`, whose rows cannot be told apart any more.
pub fn lost_line_breaks(line: u64, report: &str) -> Error {
    let message =
        format!("{report} has lost its line breaks, so its rows cannot be told apart; open the original");
    Error::at(line, ErrorKind::LostLineBreaks(message.into()))
}

/// The refusal of a report in which no row was found. It blames lost line breaks if many words follow `heading`.
pub fn no_rows(text: &Pasted, heading: &str, report: &str, expected: &str) -> Error {
    const MAX_HEADING_WORDS: usize = 12;
    let is_long = |rest: &str| rest.split_ascii_whitespace().nth(MAX_HEADING_WORDS).is_some();
    match text.lines().find(|(_, line)| line.split_once(heading).is_some_and(|(_, rest)| is_long(rest))) {
        Some((line, _)) => lost_line_breaks(line, report),
        None => Error::new(ErrorKind::Expected(format!("{expected}; {report} is cut off or empty").into())),
    }
}

/// Fails if the names exceed [`Limit::NAME_USES`]. `uses` has the length of each name, and how many rows use it.
pub fn check_name_uses(mut uses: impl Iterator<Item = (usize, usize)>, builder: &Builder) -> Result<()> {
    let budget = Budget::new(Limit::NAME_USES, builder.budget().earned());
    uses.try_for_each(|(length, rows)| budget.spend(length.saturating_mul(rows)))
}

/// Says that of several reports in one file, the first was read.
pub fn warn_of_another_report(builder: &mut Builder, line: u64) {
    let message =
        "another report starts here, and only the first was read; save this one to a file of its own";
    builder.warn(line, LeftOut(message.into()));
}

/// A frame that is known by a symbol, by an address, or as `[unknown]`.
pub fn symbol_or_address(name: &str) -> FrameInfo<'_> {
    let is_unknown = name == "[unknown]" || decimal::address(name).is_some();
    FrameInfo::of_kind(name, if is_unknown { Kind::Unknown } else { Kind::Real })
}

#[cfg(test)]
pub mod testing {
    use itertools::Itertools;

    use crate::formats::testing::{fixture, open, stacks, warnings};
    use crate::model::{FunctionId, Profile};

    /// The text of a file under tests/fixtures.
    pub fn text(name: &str) -> String {
        String::from_utf8(fixture(name)).unwrap()
    }

    /// A text as a web page shows it.
    pub fn one_line(text: &str) -> String {
        text.split_whitespace().join(" ")
    }

    /// Checks the stacks of a metric in an input, and how its warnings start. An empty `warning` means none.
    #[track_caller]
    pub fn assert_reads(input: impl Into<Vec<u8>>, metric: &str, expected: &[&str], warning: &str) {
        let profile = open(input);
        assert_eq!(stacks(&profile, metric), expected);
        let warnings = warnings(&profile);
        assert!(warnings.starts_with(warning) && warnings.is_empty() == warning.is_empty(), "{warnings}");
    }

    /// The self cost of all the functions of a name.
    pub fn self_cost(profile: &Profile, metric: &str, name: &str) -> i64 {
        let stacks = stacks(profile, metric);
        let costs = stacks.iter().filter_map(|stack| stack.rsplit_once(' '));
        let own = costs.filter(|(stack, _)| stack.rsplit(';').next() == Some(name));
        own.map(|(_, cost)| cost.parse::<i64>().unwrap()).sum()
    }

    /// The count and the cost in the first metric of the calls from one function to another.
    pub fn call(profile: &Profile, caller: &str, callee: &str) -> Option<(Option<i64>, i64)> {
        let call = profile.graph.call(function(profile, caller), function(profile, callee))?;
        Some((call.count, call.cost(Default::default())))
    }

    pub fn warning_lines(profile: &Profile) -> Vec<Option<u64>> {
        profile.warnings.iter().map(|warning| warning.line).collect()
    }

    pub fn function(profile: &Profile, name: &str) -> FunctionId {
        profile.symbols.functions().find(|&function| profile.symbols.name(function) == name).unwrap()
    }

    /// The sum of each metric.
    pub fn totals(profile: &Profile) -> Vec<i64> {
        profile.metric_ids().map(|id| profile.samples.values(id).iter().sum()).collect()
    }

    /// The inclusive cost that a table states for a function.
    pub fn stated(profile: &Profile, metric: &str, name: &str) -> Option<i64> {
        let metric = profile.metrics.iter().find(|known| known.name == metric)?;
        metric.stated_totals.get(&function(profile, name)).copied()
    }
}
