//! pprof's profile.proto, as Go, gperftools' converter and most continuous profilers write it.
//!
//! In protobuf's text form, where every name is a position in `string_table`:
//!
//! ```text
//! sample_type  { type: 1 unit: 2 }
//! sample       { location_id: 7 value: 20000000 }
//! location     { id: 7 line { function_id: 9 line: 12 } }
//! function     { id: 9 name: 3 }
//! string_table ["", "cpu", "nanoseconds", "main.hash"]
//! ```

mod locations;
mod prune;
mod samples;
mod shares;
mod stream;
mod tables;
#[cfg(test)]
mod tests;
mod wire;

use self::samples::Column;
use self::stream::Parts;
use self::tables::{Tables, ValueType, field};
use self::wire::{Value, WireError, fields};
use crate::formats::shared::units;
use crate::formats::{Confidence, Format, Options, Parser};
use crate::input::Input;
use crate::model::WarningKind::{CutOff, Damaged};
use crate::model::{Builder, Direction, Error, ErrorKind, MetricId, Period, Result, Unit};
use crate::text::date;

/// A message that is cut off must have this many fields to be told from text that happens to decode.
const MIN_FIELDS: usize = 4;

pub const FORMAT: Format = Format {
    name: "pprof",
    producer: "Go",
    cleanups: &[],
    detect: |head| Confidence::Structure.when(detect(head.bytes)),
    parse: Parser::Streamed(parse),
};

/// There is no magic number: the start must decode as a `Profile`, whose first string is empty.
fn detect(head: &[u8]) -> bool {
    let (tables, outcome) = Tables::read(head);
    let is_known =
        |field: &Result<(u64, Value), WireError>| field.is_ok_and(|(number, _)| number <= field::DOC_URL);
    match (outcome, tables.strings.first()) {
        (Err(WireError::Malformed), _) => !tables.sample_types.is_empty() && tables.string(0) == Some(""),
        (_, Some(first)) => first.is_empty() && fields(head).take_while(is_known).count() >= 2,
        // The strings usually come last. What comes before them is full of small numbers, which text is not.
        (_, None) => {
            let known = fields(head).take_while(is_known).count();
            (known >= MIN_FIELDS || starts_with_long_sample(head, &tables)) && has_small_numbers(head)
        }
    }
}

/// Whether the sample types are followed by a sample so deep that the head ends inside it.
fn starts_with_long_sample(head: &[u8], tables: &Tables) -> bool {
    const LONG: usize = 100_000;
    let has_types = tables.sample_types.first().is_some_and(|first| first.name != 0 && first.unit != 0);
    has_types && head.len() > LONG && fields(head).last() == Some(Err(WireError::Cut))
}

fn has_small_numbers(head: &[u8]) -> bool {
    head.iter().take(256).any(|byte| (1..=8).contains(byte))
}

fn parse(input: &mut Input, options: &Options, builder: &mut Builder) -> Result<()> {
    let parts = Parts::read(input)?;
    builder.set_deeper_stacks("The profiler limits their depth; from Go 1.23, `GODEBUG=profstackdepth=N` raises the limit of heap, block and mutex profiles.");
    builder.allow_negative_totals();
    let (tables, outcome) = Tables::read(&parts.tables);
    if tables.is_concatenated() {
        let what = "several pprof profiles that were concatenated, so their names and ids collide";
        let advice = "open the original files together with --merge";
        return Err(Error::new(ErrorKind::Unsupported(what.into(), advice.into())));
    }
    let cause = match outcome {
        Ok(()) => "is incomplete",
        Err(WireError::Cut) => "is cut off",
        Err(WireError::Malformed) => "is damaged",
    };
    let Some(columns) = metrics(&tables, builder)? else {
        let message = format!("the pprof profile {cause}: its sample types or their names are missing");
        return Err(Error::new(ErrorKind::Damaged(message.into())).with_suffix(". Fetch it again"));
    };
    if let Err(error) = outcome {
        let kind = if error == WireError::Cut { CutOff } else { Damaged };
        builder.warn(None, kind(format!("the file {cause}, so samples or names may be missing").into()));
    }
    facts(&tables, builder);
    keep_period(&tables, builder);
    samples::add(&parts, &tables, &columns, input, options, builder)
}

/// Makes a metric of each sample type. `None` if there is none, or if the strings lack a name or unit.
fn metrics(tables: &Tables, builder: &mut Builder) -> Result<Option<Vec<Column>>> {
    let mut columns = Vec::new();
    let mut default = None;
    for &ValueType { name, unit } in &tables.sample_types {
        let Some((name, unit_name)) = tables.string(name).zip(tables.string(unit)) else { return Ok(None) };
        let (unit, factor) = units::convert(unit_name);
        let new = MetricId::at(columns.len());
        let spellings =
            [name.to_owned(), format!("{name} ({unit_name})"), format!("{name} #{}", new.index() + 1)];
        if !spellings.iter().any(|spelling| !spelling.is_empty() && builder.metric(spelling, unit) == new) {
            builder.check()?;
            let message = format!("several of its sample types are named `{name}`");
            return Err(Error::new(ErrorKind::Damaged(message.into())));
        }
        if !name.is_empty() && name == tables.text(tables.number(field::DEFAULT_SAMPLE_TYPE)) {
            default.get_or_insert(new);
        }
        if is_heap(name, unit) {
            builder.set_default_direction(Direction::BottomUp);
        }
        columns.push((new, factor));
    }
    let Some(&(last, _)) = columns.last() else { return Ok(None) };
    builder.set_default_metric(default.unwrap_or(last));
    Ok(Some(columns))
}

fn is_heap(sample_type: &str, unit: Unit) -> bool {
    let is_about_memory = ["alloc", "inuse", "space", "heap"].iter().any(|word| sample_type.contains(word));
    unit == Unit::Bytes && is_about_memory
}

fn keep_period(tables: &Tables, builder: &mut Builder) {
    let ValueType { name, unit } = tables.period_type;
    let [name, unit] = [name, unit].map(|number| tables.text(number).to_owned());
    let amount = tables.number(field::PERIOD).cast_signed();
    if !name.is_empty() || !unit.is_empty() || amount != 0 {
        builder.set_period(Period { name, unit, amount });
    }
}

fn facts(tables: &Tables, builder: &mut Builder) {
    let positive = |field| i64::try_from(tables.number(field)).ok().filter(|&number| number > 0);
    builder.fact("program", tables.text(tables.program.unwrap_or(0)));
    if let Some(time) = positive(field::TIME).and_then(date::from_unix_nanoseconds) {
        builder.fact("started", &time);
    }
    if let Some(duration) = positive(field::DURATION) {
        builder.fact("duration", &Unit::Nanoseconds.short(duration));
    }
    if let Some(period) = positive(field::PERIOD) {
        let ValueType { name, unit } = tables.period_type;
        builder.fact("period", &format!("{period} {} of {}", tables.text(unit), tables.text(name)));
    }
    builder.fact("documentation", tables.text(tables.number(field::DOC_URL)));
    for (number, &comment) in (1..=20).zip(&tables.comments) {
        builder.fact(&format!("comment {number}"), tables.text(comment));
    }
}
