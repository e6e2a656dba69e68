//! The `key: value` lines: which events are counted, and what their sums should be.

use foldhash::HashMap;

use super::cost_line::costs;
use super::unit;
use crate::formats::valgrind::EVENTS;
use crate::model::WarningKind::{CutOff, Expected};
use crate::model::{Builder, Error, ErrorKind, MetricId, Result, Rounded};

/// A column of costs.
#[derive(Clone, Copy, Debug)]
pub struct Event {
    pub metric: MetricId,
    /// Converts a cost to the metric's unit.
    pub factor: i64,
}

/// What the header and the footer of all parts have said so far.
#[derive(Debug, Default)]
pub struct Header {
    /// The columns of the current part.
    pub events: Vec<Event>,
    /// How many metrics all parts have together.
    pub metrics: usize,
    creator: String,
    /// From the `event:` lines, by the short name.
    long_names: HashMap<String, String>,
    has_version: bool,
    /// Xdebug 2.0 names no creator, and is known by the version that it gives the format.
    is_early_xdebug: bool,
    has_command: bool,
    /// The sums of the `summary:` lines, by metric.
    summary: Option<Vec<i128>>,
    /// The same for the `totals:` lines.
    totals: Option<Vec<i128>>,
}

impl Header {
    pub fn is_xdebug(&self) -> bool {
        self.is_early_xdebug || self.creator.starts_with("xdebug")
    }

    pub fn read(&mut self, line: u64, key: &str, value: &str, builder: &mut Builder) -> Result<()> {
        match key {
            "events" => return self.read_events(line, value, builder),
            "version" if value.split('.').next().and_then(|major| major.parse::<u32>().ok()) > Some(1) => {
                let what = format!("version {value} of the callgrind format").into();
                return Err(Error::at(line, ErrorKind::Unsupported(what, "proftui reads version 1".into())));
            }
            "version" => {
                self.has_version = true;
                self.is_early_xdebug = value == "0.9.6";
            }
            "summary" | "totals" => self.read_sums(line, key, value, builder),
            "desc" | "event" => {
                let (label, text) = value.split_once([':', '=']).unwrap_or((key, value));
                builder.fact(label, text);
                if key == "event" && !value.contains('=') && self.long_names.len() < EVENTS.max {
                    self.long_names.insert(label.trim().into(), text.trim().into());
                }
            }
            _ => builder.fact(key, value),
        }
        self.has_command |= key == "cmd";
        if key == "creator" {
            self.creator = value.to_lowercase();
        }
        Ok(())
    }

    fn read_events(&mut self, line: u64, names: &str, builder: &mut Builder) -> Result<()> {
        self.events.clear();
        for name in names.split_whitespace() {
            let long_name = self.long_names.get(name).map_or("", String::as_str);
            let (unit, factor) = unit::of(name, long_name, &self.creator);
            let metric = builder.metric(name, unit);
            self.metrics = self.metrics.max(metric.index() + 1);
            if self.events.iter().any(|event| event.metric == metric) {
                let message = format!("the event `{name}` is named twice");
                return Err(Error::at(line, ErrorKind::Damaged(message.into())));
            }
            EVENTS.check(self.metrics).map_err(|error| error.on_line(line))?;
            self.events.push(Event { metric, factor });
        }
        Ok(())
    }

    fn read_sums(&mut self, line: u64, key: &str, value: &str, builder: &mut Builder) {
        let Some(costs) = costs(value.as_bytes()) else {
            return builder.warn(line, Expected("a whole number for each event".into()));
        };
        let sums = if key == "totals" { &mut self.totals } else { &mut self.summary };
        let sums = sums.get_or_insert_with(|| vec![0; EVENTS.max]);
        for (event, cost) in self.events.iter().zip(costs) {
            sums[event.metric.index()] += i128::from(cost) * i128::from(event.factor);
        }
        builder.fact(key, value);
    }

    /// Warns if the file lacks the footer that its producer writes, and has the builder hold that against the self
    /// costs. Only cachegrind's `summary:` is such a sum: others include costs that belong to no function.
    pub fn check(&self, builder: &mut Builder) {
        let is_cachegrind = self.has_command && !self.has_version && self.creator.is_empty();
        let (key, stated) = if is_cachegrind { ("summary", &self.summary) } else { ("totals", &self.totals) };
        let missing = match stated {
            Some(stated) => {
                let source = if is_cachegrind { "its `summary:` line" } else { "its `totals:` line" };
                for (metric, &total) in stated.iter().enumerate().take(self.metrics) {
                    let total = Rounded::exact(i64::try_from(total).unwrap_or(i64::MAX));
                    builder.expect_total(MetricId::at(metric), total, source, None);
                }
                return;
            }
            None if is_cachegrind || self.creator.starts_with("callgrind") => key,
            None if self.is_xdebug() && self.summary.is_none() => "summary",
            _ => return,
        };
        let message = format!("the file is cut off, so costs are missing: it has no `{missing}:` line");
        builder.warn(None, CutOff(message.into()));
    }
}
