//! What Go's `runtime/pprof` writes under `debug=1`. A record's frames come innermost first.
//!
//! ```text
//! goroutine profile: total 18
//! 5 @ 0x437c96 0x45f4f5 0x4b7605 0x462461
//! # labels: {"job":"poll"}
//! #   0x45f4f4    time.Sleep+0x134    runtime/time.go:195
//! #   0x4b7604    main.poll+0x24      example.com/shop/main.go:60
//! ```

use std::collections::BTreeMap;

use itertools::Itertools;
use nom::Parser;
use nom::branch::alt;
use nom::bytes::complete::tag;
use nom::character::complete::{char, hex_digit1};
use nom::combinator::{eof, recognize, rest};
use nom::multi::{many_m_n, many0};
use nom::sequence::{preceded, terminated};

use crate::formats::shared::grammar::{Parsed, cell, integer, location, matched, word};
use crate::formats::shared::heap_sampling::{self, Counts, counts};
use crate::formats::shared::largest_group::Groups;
use crate::formats::shared::printed::{each_row, no_rows, symbol_or_address, warn_of_another_report};
use crate::input::Pasted;
use crate::model::ErrorKind::Expected;
use crate::model::WarningKind::Inferred;
use crate::model::{Builder, Error, FrameInfo, MetricId, Result, Rounded, StackId, Unit};
use crate::text::decimal::proportion;

const SECOND: i64 = 1_000_000_000;

#[derive(Clone, Copy)]
enum Heading<'a> {
    /// `heap profile: 62: 2919552 [146: 7247232] @ heap/1048576`, whose last number is twice the rate.
    Heap(Counts, i64),
    /// `goroutine profile: total 18`
    Count(&'a str, Option<i64>),
    /// `--- contention:` or `--- mutex:`
    Contention,
}

fn heading(line: &str) -> Parsed<'_, Heading<'_>> {
    let heap = (cell(tag("heap profile:")), counts, cell(char('@')), tag("heap/"), cell(integer));
    let count = (cell(word), tag("profile: total"), cell(integer));
    alt((
        heap.map(|(_, counts, _, _, twice)| Heading::Heap(counts, twice / 2)),
        count.map(|(name, _, total)| Heading::Count(name, Some(total))),
        cell(alt((tag("--- contention:"), tag("--- mutex:")))).map(|_| Heading::Contention),
    ))
    .parse(line)
}

pub fn detect(text: &Pasted) -> bool {
    let has_heading = ["profile: ", "--- "].iter().any(|mark| text.text().contains(mark))
        && text.lines().any(|(_, line)| heading(line).is_ok());
    has_heading || first_group(text).is_some()
}

/// The line of the first record with one count and named frames, which is how people quote a leak of goroutines.
fn first_group(text: &Pasted) -> Option<u64> {
    let is_record = |line| matched((cell(integer), cell(char('@')), address), line).is_some();
    let has_records = text.text().contains(" @ 0x");
    let mut pairs = text.lines().take_while(|_| has_records).tuple_windows();
    let first =
        pairs.find(|&((_, line), (_, next))| is_record(line) && next.trim_ascii_start().starts_with('#'));
    first.map(|((number, _), _)| number)
}

#[derive(Default)]
struct Record<'a> {
    numbers: Vec<i64>,
    addresses: Vec<&'a str>,
    labels: BTreeMap<String, String>,
    frames: Vec<FrameInfo<'a>>,
}

pub fn parse(text: &Pasted, builder: &mut Builder) -> Result<()> {
    let mut headings =
        text.lines().filter_map(|(number, line)| Some((number, line, matched(heading, line)?)));
    let excerpt = || Some((first_group(text)? - 1, "", Heading::Count("goroutine", None)));
    let Some((start, title, kind)) = headings.next().or_else(excerpt) else {
        return Err(Error::new(Expected("a heading such as `goroutine profile: total 18`".into())));
    };
    let another = headings.next().map(|(number, ..)| number);
    let is_end =
        |&(number, line): &(u64, &str)| Some(number) == another || line.contains("# runtime.MemStats");
    let lines = text.lines().skip(start as usize).take_while(|line| !is_end(line));
    let setting =
        |name| lines.clone().find_map(|(_, line)| matched(cell(preceded(tag(name), integer)), line));
    let columns = match kind {
        Heading::Heap(..) => 4,
        Heading::Count(..) => 1,
        Heading::Contention => 2,
    };
    let mut records = Vec::new();
    each_row(lines.clone(), builder, "a record, `NUMBERS @ ADDRESSES`, or a frame", |_, line| {
        add_line(line, columns, &mut records)
    });
    if records.is_empty() {
        let first_word = title.split_ascii_whitespace().next().unwrap_or_default();
        return Err(no_rows(text, first_word, "this Go profile", "records such as `5 @ 0x437c96`"));
    }

    let add = |metrics: &[MetricId], costs: &dyn Fn(&[i64]) -> Vec<i64>, builder: &mut Builder| {
        for record in &records {
            let stack = record.stack(builder);
            let labels = builder.labels(record.labels.iter().map(|(key, value)| (&**key, &**value)));
            let row = builder.sample(stack, labels, None);
            metrics
                .iter()
                .zip(costs(&record.numbers))
                .for_each(|(&metric, cost)| builder.add(row, metric, cost));
        }
    };
    match kind {
        Heading::Heap(header, rate) => {
            let counts = |numbers: &[i64]| Counts::try_from(numbers).unwrap_or_default();
            let metrics = heap_sampling::metrics(true, builder);
            add(&metrics, &|numbers| heap_sampling::unsampled(counts(numbers), rate).into(), builder);
            heap_sampling::note_rate(rate, builder);
            heap_sampling::check_sum(header, records.iter().map(|record| counts(&record.numbers)), builder);
        }
        Heading::Count(name, total) => {
            let metric = builder.metric(name, Unit::Count);
            add(&[metric], &<[i64]>::to_vec, builder);
            if let Some(total) = total {
                builder.expect_total(metric, Rounded::exact(total), "its heading", Some(start));
            } else {
                let message =
                    "the heading is missing, so these were taken for goroutines, of which there may be more";
                builder.warn(None, Inferred(message.into()));
                builder.set_partial();
            }
            if name == "goroutine" {
                let mut groups = Groups::default();
                records.iter().for_each(|record| groups.add(record.stack(builder), "", record.numbers[0]));
                groups.highlight(name, builder);
            }
        }
        Heading::Contention => {
            let no_clock = || Error::at(start, Expected("`cycles/second=` below this line".into()));
            let hertz = setting("cycles/second=").filter(|&hertz| hertz > 0).ok_or_else(no_clock)?;
            let metrics =
                [builder.metric("delay", Unit::Nanoseconds), builder.metric("contentions", Unit::Count)];
            add(&metrics, &|numbers| vec![proportion(numbers[0], SECOND, hertz), numbers[1]], builder);
            if let Some(period @ 2..) = setting("sampling period=") {
                let message = format!(
                    "one contention in {period} was sampled. The figures are as printed, which newer versions of Go \
                     have scaled up; those of Go 1.19 and earlier are {period} times too low"
                );
                builder.warn(None, Inferred(message.into()));
            }
        }
    }
    another.into_iter().for_each(|number| warn_of_another_report(builder, number));
    Ok(())
}

fn address(text: &str) -> Parsed<'_, &str> {
    cell(recognize((tag("0x"), hex_digit1))).parse(text)
}

fn add_line<'a>(line: &'a str, columns: usize, records: &mut Vec<Record<'a>>) -> Option<()> {
    let line = line.trim_ascii();
    if let Some(labels) = line.strip_prefix("# labels: ") {
        records.last_mut()?.labels = serde_json::from_str(labels).ok()?;
    } else if let Some((address, symbol)) = matched(preceded(char('#'), (address, rest)), line) {
        records.last_mut()?.frames.push(frame_info(address, symbol));
    } else if !line.starts_with("cycles/second=") && !line.starts_with("sampling period=") {
        let numbers = alt((counts.map(Vec::from), many_m_n(1, 2, cell(integer))));
        let grammar = terminated((numbers, cell(char('@')), many0(address)), eof);
        let record = matched(grammar, line).filter(|(numbers, ..)| numbers.len() == columns);
        // The frames of a damaged record must not join the one before it.
        let is_read = record.is_some();
        let (numbers, _, addresses) = record.unwrap_or((vec![0; columns], '@', Vec::new()));
        if is_read || !records.is_empty() && line.contains('@') {
            records.push(Record { numbers, addresses, ..Record::default() });
        }
        return is_read.then_some(());
    }
    Some(())
}

/// `symbol` is `time.Sleep+0x134  runtime/time.go:195`, or empty.
fn frame_info<'a>(address: &'a str, symbol: &'a str) -> FrameInfo<'a> {
    let Some((name, rest)) = symbol.split_once("+0x") else { return symbol_or_address(address) };
    let place = rest.split_once([' ', '\t']).and_then(|(_, place)| location(place.trim_ascii()));
    let (file, line) = place.unwrap_or_default();
    FrameInfo { file, line, ..FrameInfo::named(name) }
}

impl Record<'_> {
    /// The frames include inlined calls, which the addresses do not.
    fn stack(&self, builder: &mut Builder) -> StackId {
        let unnamed =
            self.addresses.iter().filter(|_| self.frames.is_empty()).map(|at| symbol_or_address(at));
        let frames =
            self.frames.iter().copied().chain(unnamed).rev().map(|info| builder.frame(info)).collect_vec();
        builder.stack(frames)
    }
}
