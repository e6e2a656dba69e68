//! Which samples count: those of a snapshot, of some labels, or of a range of time.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;

use super::Pattern;
use crate::model::{Labels, LabelsId, Profile, Unit};
use crate::text::decimal;
use crate::text::escape::visible;
use crate::text::units::{moment, with_decimals};

/// Stands for the value of a label that a sample does not have.
pub const NO_VALUE: &str = "(none)";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Selection {
    /// A position in the timeline; `None` only if there is none.
    pub snapshot: Option<usize>,
    /// A sample must pass them all. No two have the same key.
    pub labels: Vec<LabelFilter>,
    pub time: Option<TimeRange>,
}

impl Selection {
    /// Whether it leaves out samples, which choosing a snapshot does not.
    pub fn is_partial(&self) -> bool {
        !self.labels.is_empty() || self.time.is_some()
    }

    /// The values that a key is kept to, if it is.
    pub fn values(&self, key: &LabelKey) -> Option<&Pattern> {
        self.labels.iter().find(|filter| filter.key == *key).map(|filter| &filter.values)
    }

    /// Keeps a key to these values, or to none in particular.
    pub fn choose(&mut self, key: LabelKey, values: Option<Pattern>) {
        self.labels.retain(|filter| filter.key != key);
        self.labels.extend(values.map(|values| LabelFilter { key, values }));
    }

    /// This one, with `other`'s snapshot, and its choices wherever it makes any.
    pub fn overridden_by(&self, other: &Selection) -> Selection {
        let mut both = Selection { snapshot: other.snapshot, time: other.time.or(self.time), ..self.clone() };
        other.labels.iter().cloned().for_each(|filter| both.choose(filter.key, Some(filter.values)));
        both
    }

    /// The labels and the range, in words.
    pub fn words(&self) -> impl Iterator<Item = String> {
        self.labels.iter().map(LabelFilter::to_string).chain(self.time.map(|range| format!("time {range}")))
    }
}

/// What samples are told apart by.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LabelKey {
    /// See [`Labels::thread`].
    Thread,
    Named(String),
}

impl LabelKey {
    pub fn value<'a>(&self, labels: &'a Labels, set: LabelsId) -> Option<Cow<'a, str>> {
        match self {
            LabelKey::Thread => labels.thread(set),
            LabelKey::Named(key) => labels.value(set, key).map(Cow::from),
        }
    }

    /// The name of the root that splitting gives to the samples with this value.
    pub fn root(&self, value: Option<&str>) -> String {
        match self {
            LabelKey::Thread => format!("[thread {}]", value.unwrap_or("unnamed")),
            LabelKey::Named(key) => format!("{}={}", visible(key), value.unwrap_or(NO_VALUE)),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct LabelFilter {
    pub key: LabelKey,
    pub values: Pattern,
}

impl LabelFilter {
    /// Reads `KEY=RE`.
    pub fn parse(text: &str) -> Result<LabelFilter, String> {
        let (key, values) = text.split_once('=').ok_or("expected KEY=RE, such as tenant=north")?;
        Ok(LabelFilter { key: LabelKey::Named(key.trim().into()), values: Pattern::parse(values)? })
    }

    /// The samples without the label pass only if the pattern spells out `(none)`, so that `no` finds just `north`.
    pub fn accepts(&self, value: Option<&str>) -> bool {
        match value {
            Some(value) => self.values.matches(value),
            None if self.key == LabelKey::Thread && self.values.matches("") => true,
            None => self.values.source().replace('\\', "").contains(NO_VALUE),
        }
    }

    /// For each set of labels, whether it passes.
    pub fn sets(&self, labels: &Labels) -> impl Iterator<Item = bool> {
        let accepts_none = self.accepts(None);
        labels
            .sets()
            .map(move |set| self.key.value(labels, set).map_or(accepts_none, |it| self.values.matches(&it)))
    }
}

impl fmt::Display for LabelFilter {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match &self.key {
            LabelKey::Thread => write!(out, "thread {}", self.values.describe("thread", str::to_owned)),
            LabelKey::Named(key) => {
                write!(out, "{}={}", visible(key), self.values.describe("value", str::to_owned))
            }
        }
    }
}

/// Nanoseconds from the first sample: `from` is inside and `to` is not, so that adjacent ranges add up. In a
/// query, a negative start with no end is the last so many nanoseconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TimeRange {
    pub from: i64,
    pub to: i64,
}

impl TimeRange {
    pub const ALL: TimeRange = TimeRange { from: 0, to: i64::MAX };

    /// Reads `FROM..TO` in seconds. Either end may be left out, and `-10..` is the last ten.
    pub fn parse(text: &str) -> Result<TimeRange, String> {
        let seconds =
            |text: &str, open| if text.is_empty() { Some(open) } else { decimal::scaled(text.as_bytes(), 9) };
        if let Some(length) = text.strip_prefix('-').and_then(|rest| seconds(rest.strip_suffix("..")?, 0)) {
            return Ok(TimeRange::last(length));
        }
        let ends = text.split_once("..").and_then(|(from, to)| seconds(from, 0).zip(seconds(to, i64::MAX)));
        match ends {
            Some((from, to)) if from < to => Ok(TimeRange { from, to }),
            Some(_) => Err("the range must end after it starts".into()),
            None => Err("expected FROM..TO in seconds, such as 1.5..4".into()),
        }
    }

    pub fn last(length: i64) -> TimeRange {
        TimeRange { from: length.saturating_neg(), to: i64::MAX }
    }

    /// What it comes to in a profile.
    pub fn within(self, profile: &Profile) -> TimeRange {
        let length = profile.time_span.map_or(0, |(start, end)| end.saturating_sub(start));
        TimeRange {
            from: if self.from < 0 { length.saturating_add(self.from).max(0) } else { self.from },
            ..self
        }
    }

    /// What [`TimeRange::parse`] reads.
    pub fn source(self) -> String {
        let seconds = |time| with_decimals(time, 9);
        let to = if self.to == i64::MAX { String::new() } else { seconds(self.to) };
        format!("{}..{to}", seconds(self.from))
    }

    /// The same range on the file's clock. One from the start also has whatever began before the first sample.
    pub(super) fn on_clock(self, profile: &Profile) -> Range<i64> {
        let origin = profile.time_span.map_or(0, |(start, _)| start);
        let from = self.within(profile).from;
        let from = if from == 0 { i64::MIN } else { origin.saturating_add(from) };
        from..if self.to == i64::MAX { i64::MAX } else { origin.saturating_add(self.to) }
    }

    /// The start of one of `count` equal columns that cover it, or with `count` itself its end.
    pub fn boundary(self, column: usize, count: usize) -> i64 {
        self.from.saturating_add(decimal::proportion(self.length(), column as i64, count as i64))
    }

    pub fn middle(self) -> i64 {
        self.from.midpoint(self.to)
    }

    pub fn length(self) -> i64 {
        self.to.saturating_sub(self.from)
    }
}

impl fmt::Display for TimeRange {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.to {
            i64::MAX if self.from < 0 => {
                write!(out, "of the last {}", Unit::Nanoseconds.short(self.from.saturating_neg()))
            }
            i64::MAX => write!(out, "from {}", Unit::Nanoseconds.short(self.from)),
            _ => write!(
                out,
                "{} to {}",
                moment(self.from, self.length() / 10),
                moment(self.to, self.length() / 10)
            ),
        }
    }
}
