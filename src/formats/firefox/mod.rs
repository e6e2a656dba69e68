//! The Firefox Profiler's processed format, which samply and other tools write too.
//!
//! ```json
//! {"meta": {"preprocessedProfileVersion": 49},
//!  "threads": [{"samples": {"stack": [0], "time": [1.5]}, "stackTable": {"frame": [0], "prefix": [null]},
//!               "frameTable": {"func": [0]}, "funcTable": {"name": [0]}, "stringArray": ["main"]}]}
//! ```

mod columns;
mod frames;
mod markers;
mod per_cpu;
mod samples;
mod sidecar;
mod tables;

use self::frames::StackReader;
use self::markers::Markers;
use self::samples::Thread;
use self::sidecar::Sidecar;
use self::tables::{File, Meta};
use crate::formats::shared::json::Document;
use crate::formats::{Confidence, Format, Head, Options, Parser};
use crate::input::Input;
use crate::model::ErrorKind::{CutOff, Unsupported};
use crate::model::WarningKind::{MissingSymbols, NoSamples};
use crate::model::{Builder, Error, Result, Unit};
use crate::text::escape;

/// The last `preprocessedProfileVersion` whose changes are known. A later one might change what a column means.
const NEWEST_VERSION: u32 = 75;
/// Starts the binary container that the profiler can save in place of JSON.
const JSON_SLABS: &[u8] = b"\xdc\xdfJSLB";
const WHAT: &str = "a Firefox profile";

pub const FORMAT: Format =
    Format { name: "firefox", producer: "Firefox", cleanups: &[], detect, parse: Parser::Streamed(parse) };

fn detect(head: &Head) -> Confidence {
    let outline = head.outline();
    let is_certain = outline.has_any(&["meta.preprocessedProfileVersion", "meta.stackwalk"])
        || outline.has_any(&["meta.markerSchema", "threads.samples.schema"])
        || outline.has_any(&["threads.stackTable", "threads.frameTable", "threads.funcTable"])
        || outline.has_any(&["shared.stackTable", "shared.frameTable", "shared.funcTable"]);
    // Any of these can come first and fill the whole head.
    let has_large_part = outline.has_any(&["libs.breakpadId", "shared.stringArray", "counters.samples"])
        || outline.has_any(&["threads.markers", "threads.samples.stack"]);
    Confidence::Signature
        .when(is_certain || head.bytes.starts_with(JSON_SLABS))
        .max(Confidence::Structure.when(outline.is_cut && has_large_part))
}

fn parse(input: &mut Input, options: &Options, builder: &mut Builder) -> Result<()> {
    if input.head().starts_with(JSON_SLABS) {
        let what = "a Firefox profile in the binary JsonSlabs container (.jslb), which proftui does not read";
        return Err(Error::new(Unsupported(what.into(), "save it as JSON instead".into())));
    }
    let mut document = Document::new(input, WHAT);
    let mut file = read(&mut document)?;
    let length = document.length();
    add_facts(&file.meta, builder);
    let sidecar = sidecar(input, builder);
    let threads = std::mem::take(&mut file.threads);
    let has_samples =
        threads.iter().flat_map(|thread| &thread.samples).any(|samples| samples.stack.rows() > 0);
    let shared = file.shared.stack_table.take();
    let mut reader = StackReader::new(&file, &sidecar, length, options.keeps_addresses);
    let shared =
        shared.map(|table| reader.stacks(table, &file.shared, builder)).transpose()?.unwrap_or_default();
    let mut threads = per_cpu::without_copies(threads, builder);
    for tables in &mut threads {
        input.progress().check()?;
        let local =
            tables.stack_table.take().map(|table| reader.stacks(table, tables, builder)).transpose()?;
        Thread { stacks: local.as_ref().unwrap_or(&shared), meta: &file.meta }.add(tables, builder)?;
        builder.check()?;
    }
    if reader.symbolize(input, options, builder)? && file.meta.symbolicated != Some(true) {
        let message = "some frames have an address for a name, since the profile was saved before its symbols were looked up. \
             Give the program and its libraries with --binary PATH, or record with `samply record --save-only \
             --unstable-presymbolicate` and keep the .syms.json beside the profile";
        builder.warn(None, MissingSymbols(message.into()));
    }
    let markers = Markers::new(&file);
    threads.into_iter().try_for_each(|thread| markers.add(&thread, builder))?;
    if !has_samples {
        builder.metric("samples", Unit::Count);
        builder.warn(None, NoSamples("no thread has samples".into()));
    }
    Ok(())
}

/// Reads the tables. If that fails and the version is not supported, the error names the version instead.
fn read(document: &mut Document) -> Result<File> {
    let mut file = File::default();
    let outcome = file.read(document);
    // The first processed profiles had no version. A raw one has no table of functions.
    let is_first = file.meta.preprocessed_profile_version.is_none()
        && file.threads.iter().any(|thread| thread.func_table.name.rows() > 0);
    let is_whole = outcome.as_ref().err().is_none_or(|it| it.is_damage() && !matches!(*it.kind, CutOff(_)));
    if file.has_meta && is_whole && !is_first {
        check_version(&file.meta)?;
    }
    outcome.map(|()| file)
}

fn check_version(meta: &Meta) -> Result<()> {
    let (what, advice) = match meta.preprocessed_profile_version {
        Some(..=NEWEST_VERSION) => return Ok(()),
        Some(version) => (
            format!("{WHAT} of version {version}, and the newest that proftui reads is {NEWEST_VERSION}"),
            "try a newer proftui",
        ),
        None => (
            "a raw Gecko profile, and proftui reads only processed Firefox profiles".into(),
            "to convert it, load it at https://profiler.firefox.com and download it from there",
        ),
    };
    Err(Error::new(Unsupported(what.into(), advice.into())))
}

fn add_facts(meta: &Meta, builder: &mut Builder) {
    builder.fact("Program", &meta.product);
    builder.fact("System", &meta.oscpu);
    builder.fact("CPU", &meta.cpu_name);
    builder.fact("Imported from", &meta.imported_from);
    if meta.interval.number().is_some() {
        builder.fact("Interval", &format!("{} ms", meta.interval.text()));
    }
    if let Some(version) = meta.preprocessed_profile_version {
        builder.fact("Format version", &version.to_string());
    }
}

/// The symbols beside the profile, or none. The profile is still of use if they cannot be read.
fn sidecar(input: &Input, builder: &mut Builder) -> Sidecar {
    let Some(path) = input.path().and_then(Sidecar::find) else { return Sidecar::default() };
    let name = escape::path(&path);
    let sidecar = Sidecar::read(path).inspect(|_| builder.fact("Symbols", &name));
    let unused = |error| MissingSymbols(format!("{name} was not used: {error}").into());
    sidecar.map_err(|error| builder.warn(None, unused(error))).unwrap_or_default()
}

#[cfg(test)]
mod tests;
