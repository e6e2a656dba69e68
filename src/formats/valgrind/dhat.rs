//! DHAT's JSON, as Valgrind and the Rust `dhat` crate write it: counters for each stack that allocated.
//!
//! ```text
//! {"dhatFileVersion":2, "mode":"heap", "bklt":true, "bkacc":false,
//!  "pps":[{"tb":8, "tbk":2, "fs":[1]}], "ftbl":["[root]", "0x1: f (a.c:1)"]}
//! ```

use std::borrow::Cow;

use memchr::memmem;
use serde::Deserialize;

use crate::formats::shared::json;
use crate::formats::valgrind::label::{Inlining, Label};
use crate::formats::{Confidence, Format, Parser};
use crate::input::Input;
use crate::model::WarningKind::LeftOut;
use crate::model::{
    Builder, Direction, Error, ErrorKind, LabelsId, Mean, MetricId, Result, StackId, TimeUnit, Unit,
};
use crate::text::escape::decode;

const VERSION: u64 = 2;

#[derive(Debug, Deserialize)]
struct File<'a> {
    mode: String,
    /// What the counts are counts of, in the ad hoc modes.
    #[serde(rename = "bsu")]
    units_word: Option<String>,
    #[serde(rename = "bklt")]
    has_lifetimes: bool,
    #[serde(rename = "bkacc")]
    has_accesses: bool,
    #[serde(rename = "tu", default)]
    time_unit: String,
    #[serde(rename = "cmd", default)]
    command: String,
    pid: Option<u64>,
    #[serde(rename = "te")]
    end_time: Option<i64>,
    #[serde(rename = "tg")]
    peak_time: Option<i64>,
    #[serde(rename = "pps")]
    points: Vec<Point>,
    #[serde(rename = "ftbl", borrow)]
    frames: Vec<Cow<'a, str>>,
}

/// A "program point": one stack and its counters, under DHAT's own keys.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct Point {
    tb: u64,
    tbk: u64,
    gb: u64,
    gbk: u64,
    eb: u64,
    ebk: u64,
    rb: u64,
    wb: u64,
    tl: u128,
    /// Indices into the frame table, innermost first.
    fs: Vec<usize>,
}

/// A metric's name and unit, and how to read it from a point.
type Counter = (&'static str, Unit, Read);
type Read = fn(&Point) -> u128;

pub const FORMAT: Format = Format {
    name: "dhat",
    producer: "Valgrind",
    cleanups: &[],
    detect: |head| Confidence::Signature.when(version(head.bytes).is_some()),
    parse: Parser::Whole(parse),
};

fn parse(bytes: &[u8], input: &Input, builder: &mut Builder) -> Result<()> {
    builder.set_deeper_stacks("DHAT keeps 12 frames of each stack, unless `--num-callers` allows more.");
    if let Some(version) = version(input.head()).filter(|&version| version != VERSION) {
        let ours = format!("proftui reads version {VERSION}, which Valgrind writes from 3.17 on");
        let what = format!("version {version} of DHAT's file, and {ours}");
        let advice = "record it again, or open it in the dh_view.html of the Valgrind that wrote it";
        return Err(Error::new(ErrorKind::Unsupported(what.into(), advice.into())));
    }
    json::ensure_room_for(bytes)?;
    let text = valid_json_text(bytes);
    let file: File = serde_json::from_str(&text).map_err(|error| {
        let message = |state| format!("the DHAT file is {state} ({error})").into();
        let kind = match error.is_eof() {
            true => ErrorKind::CutOff(message("cut off; DHAT writes its names last, so record it again")),
            false => ErrorKind::Damaged(message("damaged")),
        };
        Error::at(error.line() as u64, kind)
    })?;
    let counters = counters(&file, builder);
    let stacks = stacks(&file, builder)?;
    for (point, stack) in file.points.iter().zip(stacks) {
        let row = builder.sample(stack, LabelsId::NONE, None);
        for &(metric, read) in &counters {
            let overflow = |_| Error::overflow(None, "a count");
            builder.add(row, metric, i64::try_from(read(point)).map_err(overflow)?);
        }
    }
    add_facts(&file, builder);
    builder.set_default_direction(Direction::BottomUp);
    if file.mode.ends_with("heap") {
        builder.set_has_allocator_frames();
    }
    Ok(())
}

fn version(head: &[u8]) -> Option<u64> {
    const KEY: &[u8] = b"\"dhatFileVersion\"";
    let object = head.trim_ascii_start().strip_prefix(b"{")?;
    let value =
        object.get(memmem::find(object, KEY)? + KEY.len()..)?.trim_ascii_start().strip_prefix(b":")?;
    u64::deserialize(&mut serde_json::Deserializer::from_slice(value)).ok()
}

/// Valgrind copies the bytes of paths and arguments as they are, whatever their encoding.
fn valid_json_text(bytes: &[u8]) -> Cow<'_, str> {
    let escaped =
        |chunk: std::str::Utf8Chunk| chunk.valid().to_owned() + &decode(chunk.invalid()).replace('\\', r"\\");
    str::from_utf8(bytes).map_or_else(|_| bytes.utf8_chunks().map(escaped).collect(), Cow::Borrowed)
}

/// Adds the metrics that the file's mode has.
fn counters(file: &File, builder: &mut Builder) -> Vec<(MetricId, Read)> {
    let size = if file.mode.ends_with("ad-hoc") { Unit::Count } else { Unit::Bytes };
    let counters: [(bool, Counter); 8] = [
        (true, ("total_bytes", size, |it| it.tb.into())),
        (true, ("total_blocks", Unit::Count, |it| it.tbk.into())),
        (file.has_lifetimes, ("peak_bytes", size, |it| it.gb.into())),
        (file.has_lifetimes, ("peak_blocks", Unit::Count, |it| it.gbk.into())),
        (file.has_lifetimes, ("end_bytes", size, |it| it.eb.into())),
        (file.has_lifetimes, ("end_blocks", Unit::Count, |it| it.ebk.into())),
        (file.has_accesses, ("read_bytes", size, |it| it.rb.into())),
        (file.has_accesses, ("written_bytes", size, |it| it.wb.into())),
    ];
    let present = counters.into_iter().filter(|&(is_present, _)| is_present);
    let mut metrics: Vec<_> =
        present.map(|(_, (name, unit, read))| (builder.metric(name, unit), read)).collect();
    let (bytes, blocks) = (metrics[0].0, metrics[1].0);
    builder.mean(Mean { name: "mean size", dividend: bytes, divisor: blocks, factor: 1.0, unit: Some(size) });
    if let Some((name, unit, read)) = file.has_lifetimes.then(|| lifetime(file, builder)).flatten() {
        let dividend = builder.metric(name, unit);
        let name = if unit == Unit::Count { "mean lifetime in instructions" } else { "mean lifetime" };
        builder.mean(Mean { name, dividend, divisor: blocks, factor: 1.0, unit: Some(unit) });
        metrics.push((dividend, read));
    }
    metrics
}

/// The sum of the blocks' lifetimes. A long run with many blocks overflows it, which must not cost the whole file.
fn lifetime(file: &File, builder: &mut Builder) -> Option<Counter> {
    let counter: Counter = match file.time_unit.as_str() {
        "µs" => ("lifetime", Unit::Nanoseconds, |it| it.tl.saturating_mul(1000)),
        _ => ("lifetime", Unit::Count, |it| it.tl),
    };
    let fits = i64::try_from(file.points.iter().map(counter.2).fold(0, u128::saturating_add)).is_ok();
    if !fits {
        builder.warn(None, LeftOut("lifetimes are left out: their sum overflows 64 bits".into()));
    }
    fits.then_some(counter)
}

/// The stack of each point.
fn stacks(file: &File, builder: &mut Builder) -> Result<Vec<StackId>> {
    // Parsed on first use, since the table starts with a `[root]` that is in no stack.
    let mut known = vec![None; file.frames.len()];
    let mut inlining = Inlining::default();
    let mut labels = Vec::new();
    let mut frames = Vec::new();
    let stack = |point: &Point| {
        labels.clear();
        for &at in &point.fs {
            let message = || format!("a stack refers to frame {at}, which `ftbl` does not have");
            let missing = || Error::new(ErrorKind::Damaged(message().into()));
            let (text, label) = file.frames.get(at).zip(known.get_mut(at)).ok_or_else(missing)?;
            let parse = || Label::parse(builder, text).unwrap_or_else(|| Label::named(builder, text));
            labels.push(*label.get_or_insert_with(parse));
        }
        let with_callers = labels.iter().enumerate().map(|(at, &label)| (label, labels.get(at + 1).copied()));
        frames.extend(with_callers.map(|(label, caller)| inlining.frame(builder, label, caller)));
        Ok(builder.stack(frames.drain(..).rev()))
    };
    file.points.iter().map(stack).collect()
}

fn add_facts(file: &File, builder: &mut Builder) {
    let time = |time: i64| match file.time_unit.as_str() {
        "µs" => Unit::Nanoseconds.short(time.saturating_mul(1000)),
        "instrs" => TimeUnit::Instructions.short(time),
        other => format!("{time} {other}"),
    };
    builder.fact("Command", &file.command);
    builder.fact("Process", &file.pid.map(|pid| pid.to_string()).unwrap_or_default());
    builder.fact("Mode", &file.mode);
    builder.fact("total_bytes counts", file.units_word.as_deref().unwrap_or_default());
    builder.fact("Peak at", &file.peak_time.map(time).unwrap_or_default());
    builder.fact("End at", &file.end_time.map(time).unwrap_or_default());
}

#[cfg(test)]
mod tests {
    use crate::formats::shared::printed::testing::{function, totals};
    use crate::formats::testing::{error_of, fixture, open, stacks, warnings};
    use crate::model::Unit;

    fn file(point: &str) -> String {
        format!(
            r#"{{"dhatFileVersion":2,"mode":"rust-heap","bklt":true,"bkacc":false,"tu":"µs",
                "pps":[{{"tb":8,"tbk":2,{point}}}],"ftbl":["[root]","0x1: f (a.rs:1:2)"]}}"#
        )
    }

    #[test]
    fn valgrinds_files_have_the_totals_that_it_printed() {
        let profile = open(fixture("dhat/sites.json"));
        assert_eq!(totals(&profile)[..8], [100_840, 15, 100_100, 4, 200, 2, 0, 0]);
        assert_eq!(stacks(&profile, "end_bytes"), ["main;leak;malloc 200"]);
        assert!(stacks(&profile, "peak_bytes").contains(&"main;read_body;load;take;malloc 50000".into()));
        assert!(profile.has_allocator_frames);
        // Copy mode has only totals.
        assert_eq!(totals(&open(fixture("dhat/copy.json"))), [285, 23]);
    }

    #[test]
    fn the_crates_file_has_the_totals_that_it_printed() {
        let profile = open(fixture("dhat/rust.json"));
        assert_eq!(totals(&profile)[..6], [5640, 11, 5064, 2, 5000, 1]);
        let load = function(&profile, "sites::load");
        assert_eq!(profile.symbols.frame(profile.symbols.first_frame(load)).line, 5);
    }

    #[test]
    fn lifetimes_are_nanoseconds_unless_they_overflow() {
        let profile = open(file(r#""tl":7,"fs":[1]"#));
        assert_eq!(stacks(&profile, "lifetime"), ["f 7000"]);
        assert_eq!(profile.means[1].unit, Some(Unit::Nanoseconds));
        let profile = open(file(r#""tl":99999999999999999999,"fs":[1]"#));
        assert_eq!(stacks(&profile, "total_bytes"), ["f 8"]);
        assert!(warnings(&profile).contains("lifetimes are left out"));
    }

    #[test]
    fn names_need_not_be_utf8() {
        let text = file(r#""fs":[1]"#).replace(": f", ": ~");
        let bytes: Vec<u8> = text.bytes().map(|byte| if byte == b'~' { 0xf6 } else { byte }).collect();
        assert_eq!(stacks(&open(bytes), "total_bytes"), [r"\xf6 8"]);
    }

    #[test]
    fn damage_and_other_versions_are_refused() {
        assert!(error_of(&file(r#""fs":[1]"#)[..60]).contains("cut off"));
        assert!(error_of(file(r#""fs":[2]"#)).contains("frame 2"));
        assert!(error_of(file(r#""eb":9223372036854775808,"fs":[1]"#)).contains("overflows"));
        assert!(error_of(r#"{"dhatFileVersion":1,"aps":[]}"#).contains("version 1"));
    }
}
