//! DHAT's JSON, as Valgrind and the Rust `dhat` crate write it: counters for each stack that allocated.
//!
//! ```text
//! {"dhatFileVersion":2, "mode":"heap", "bklt":true, "bkacc":false,
//!  "pps":[{"tb":8, "tbk":2, "fs":[1]}], "ftbl":["[root]", "0x1: f (a.c:1)"]}
//! ```

mod file;

use memchr::memmem;
use serde::Deserialize;

use self::file::{File, Point};
use crate::formats::shared::json::Document;
use crate::formats::valgrind::label::{Inlining, Label};
use crate::formats::{Confidence, Format, Options, Parser};
use crate::input::Input;
use crate::model::WarningKind::LeftOut;
use crate::model::{Builder, Direction, Error, ErrorKind, LabelsId, Mean, MetricId, Result, TimeUnit, Unit};

const VERSION: u64 = 2;

/// A metric's name and unit, and how to read it from a point.
type Counter = (&'static str, Unit, Read);
type Read = fn(&Point) -> u128;

pub const FORMAT: Format = Format {
    name: "dhat",
    producer: "Valgrind",
    cleanups: &[],
    detect: |head| Confidence::Signature.when(version(head.bytes).is_some()),
    parse: Parser::Streamed(parse),
};

fn parse(input: &mut Input, _: &Options, builder: &mut Builder) -> Result<()> {
    builder.set_deeper_stacks("DHAT keeps 12 frames of each stack, unless `--num-callers` allows more.");
    if let Some(version) = version(input.head()).filter(|&version| version != VERSION) {
        let ours = format!("proftui reads version {VERSION}, which Valgrind writes from 3.17 on");
        let what = format!("version {version} of DHAT's file, and {ours}");
        let advice = "record it again, or open it in the dh_view.html of the Valgrind that wrote it";
        return Err(Error::new(ErrorKind::Unsupported(what.into(), advice.into())));
    }
    let file = File::read(&mut Document::new(input, "a DHAT file")).map_err(|error| match *error.kind {
        ErrorKind::CutOff(_) => error.with_suffix(". DHAT writes its names last"),
        _ => error,
    })?;
    add_points(&file, builder)?;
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
    let counter: Counter = match &*file.time_unit {
        "µs" => ("lifetime", Unit::Nanoseconds, |it| it.tl.saturating_mul(1000)),
        _ => ("lifetime", Unit::Count, |it| it.tl),
    };
    let fits =
        i64::try_from(file.points().map(|point| counter.2(&point)).fold(0, u128::saturating_add)).is_ok();
    if !fits {
        builder.warn(None, LeftOut("lifetimes are left out: their sum overflows 64 bits".into()));
    }
    fits.then_some(counter)
}

fn add_points(file: &File, builder: &mut Builder) -> Result<()> {
    let counters = counters(file, builder);
    // Parsed on first use, since the table starts with a `[root]` that is in no stack.
    let mut known = vec![None; file.frames.count()];
    let mut inlining = Inlining::default();
    let mut labels = Vec::new();
    let mut frames = Vec::new();
    for point in file.points() {
        labels.clear();
        for &at in &point.fs {
            let message = || format!("a stack refers to frame {at}, which `ftbl` does not have");
            let label = known.get_mut(at).ok_or_else(|| Error::new(ErrorKind::Damaged(message().into())))?;
            labels.push(*label.get_or_insert_with(|| {
                let text = file.frames.get(at).unwrap_or_default();
                Label::parse(builder, text).unwrap_or_else(|| Label::named(builder, text))
            }));
        }
        let with_callers = labels.iter().enumerate().map(|(at, &label)| (label, labels.get(at + 1).copied()));
        frames.extend(with_callers.map(|(label, caller)| inlining.frame(builder, label, caller)));
        let stack = builder.stack(frames.drain(..).rev());
        let row = builder.sample(stack, LabelsId::NONE, None);
        for &(metric, read) in &counters {
            let overflow = |_| Error::overflow(None, "a count");
            builder.add(row, metric, i64::try_from(read(&point)).map_err(overflow)?);
        }
        builder.check()?;
    }
    Ok(())
}

fn add_facts(file: &File, builder: &mut Builder) {
    let time = |time: i64| match &*file.time_unit {
        "µs" => Unit::Nanoseconds.short(time.saturating_mul(1000)),
        "instrs" => TimeUnit::Instructions.short(time),
        other => format!("{time} {other}"),
    };
    builder.fact("Command", &file.command);
    builder.fact("Process", &file.pid.map(|pid| pid.to_string()).unwrap_or_default());
    builder.fact("Mode", &file.mode);
    builder.fact("total_bytes counts", &file.units_word);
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
