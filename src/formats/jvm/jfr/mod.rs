//! Java Flight Recorder files, from the JDK or from async-profiler.
//!
//! A file is a series of self-contained chunks, which are decoded on several threads. Each has *metadata* that
//! describes its types, *checkpoints* with pools of constants such as stack traces, and events that refer to those.
//! Type ids and layouts differ between producers, so everything is looked up by name.
//!
//! ```text
//! header      FLR\0, version 2.1, size, clock
//! event       jdk.ExecutionSample { startTime, sampledThread: 3, stackTrace: 17 }
//! checkpoint  jdk.types.StackTrace 17 = { truncated: false, frames: [{ method: 5, lineNumber: 12 }] }
//! metadata    class jdk.ExecutionSample { field startTime, field sampledThread, field stackTrace }
//! ```

mod allocations;
mod batches;
mod chunk;
mod constants;
mod decoder;
mod events;
mod metadata;
mod method;
mod recording;
mod scanned;
#[cfg(test)]
mod tests;
mod traces;

use self::chunk::Chunk;
use self::recording::Recording;
use self::scanned::Scanned;
use crate::formats::{Confidence, Format, Options, Parser};
use crate::input::{Input, in_turns};
use crate::model::WarningKind::Recovered;
use crate::model::{Builder, Result};
use crate::text::units::counted;

pub const FORMAT: Format = Format {
    name: "jfr",
    producer: "JVM",
    cleanups: &[],
    detect: |head| Confidence::Signature.when(head.bytes.starts_with(chunk::MAGIC)),
    parse: Parser::Streamed(parse),
};

fn parse(input: &mut Input, _: &Options, builder: &mut Builder) -> Result<()> {
    let mut recording = Recording::default();
    let mut is_past_limit = false;
    let outcome = in_turns::<(Option<Chunk>, Scanned)>(
        input.threads(),
        &mut |(chunk, _)| {
            *chunk = Chunk::read(input)?;
            Ok(chunk.is_some())
        },
        &|(chunk, scanned)| *scanned = chunk.take().as_ref().map(Scanned::of).unwrap_or_default(),
        &mut |(_, scanned)| {
            let added = recording.add(&std::mem::take(scanned), builder);
            builder.check().inspect_err(|_| is_past_limit = true).and(added)
        },
    );
    // Damage leaves the earlier chunks worth showing, but cancellation or a limit of the profile ends the load.
    input.progress().check()?;
    match outcome {
        Ok(()) => {}
        Err(error) if is_past_limit || !recording.has_samples() => return Err(error),
        Err(error) => {
            let whole = counted(recording.chunks, "whole chunk");
            let error = error.with_prefix(format!("the rest of the file is skipped after {whole}: "));
            builder.warn(None, Recovered(error));
        }
    }
    recording.finish(builder)
}
