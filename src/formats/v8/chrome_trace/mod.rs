//! Chrome's Trace Event Format, as Chrome, DevTools, Node.js, clang, py-spy and many others write it.
//!
//! ```json
//! {"traceEvents": [{"ph": "B", "name": "main", "ts": 0, "pid": 1, "tid": 1},
//!                  {"ph": "X", "name": "parse", "ts": 2, "dur": 5, "pid": 1, "tid": 1},
//!                  {"ph": "E", "ts": 9, "pid": 1, "tid": 1}]}
//! ```

mod events;
mod lanes;
mod sampled;
mod scanned;
mod threads;

use self::events::Rest;
use self::lanes::Lanes;
use self::sampled::{ProfileEvent, Profiles};
use self::scanned::{Events, Meaning, Scanned};
use self::threads::Threads;
use crate::formats::shared::json::Document;
use crate::formats::shared::py_spy::Marker;
use crate::formats::{Confidence, Format, Head, Options, Parser};
use crate::input::Input;
use crate::model::ErrorKind::NoSamples;
use crate::model::WarningKind::{Recovered, Skipped};
use crate::model::{Builder, Error, Result};
use crate::text::units::counted;

pub const FORMAT: Format =
    Format { name: "chrome-trace", producer: "V8", cleanups: &[], detect, parse: Parser::Streamed(parse) };

fn detect(head: &Head) -> Confidence {
    let outline = head.outline();
    let has_phase = matches!(outline.value("ph"), Some([b'"', _, b'"', ..]));
    let has_keys = outline.is_array && has_phase && outline.value("ts").or(outline.value("pid")).is_some()
        || outline.has_any(&["traceEvents", "systemTraceEvents", "displayTimeUnit", "samples.sf"])
        || outline.is_cut
            && (outline.has_any(&["stackFrames"]) || outline.starts("metadata.source", "\"DevTools\""));
    Confidence::Structure.when(has_keys)
}

fn parse(input: &mut Input, _: &Options, builder: &mut Builder) -> Result<()> {
    let mut trace = Trace::default();
    let mut rest = Rest::default();
    let document = &mut Document::new(input, "a Chrome trace").loose();
    let damage = match events::read(document, &mut rest, |events| trace.take_all(events, builder)) {
        Err(error) if !error.is_damage() => return Err(error),
        outcome => outcome.err(),
    };
    if let Some(damage) = &damage {
        let error = damage.clone().with_suffix(". Only the events before that place are shown");
        builder.warn(damage.line, Recovered(error));
    }
    if trace.add_to(builder, rest)? {
        return Ok(());
    }
    let message =
        "it is a Chrome trace, but has no spans (phases `X`, `B` and `E`, or `b` and `e`) and no CPU samples";
    Err(damage.unwrap_or_else(|| Error::new(NoSamples(message.into()))))
}

/// The events so far.
#[derive(Debug, Default)]
struct Trace {
    threads: Threads,
    lanes: Lanes,
    profiles: Profiles,
    clang_totals: usize,
    /// Counters, flows and the like.
    costless: usize,
}

impl Trace {
    fn take_all(&mut self, events: &mut Events, builder: &mut Builder) -> Result<()> {
        let mut list = std::mem::take(&mut events.list);
        list.drain(..).try_for_each(|event| self.take(event, events, builder))?;
        events.list = list;
        self.lanes.end_piece(events);
        events.clear();
        builder.check()
    }

    fn take(&mut self, event: Scanned, events: &Events, builder: &mut Builder) -> Result<()> {
        let thread = self.threads.scanned_thread(&event, events);
        match event.meaning {
            Meaning::ProcessName(name) => self.threads.name_process(thread, events.get(&name)),
            Meaning::ThreadName(name) => self.threads.name_thread(thread, events.get(&name)),
            Meaning::Marker(name) => {
                if let Some(marker) = Marker::of(events.get(&name)) {
                    self.threads.name_by_marker(thread, marker);
                }
            }
            Meaning::ClangTotal => self.clang_totals += 1,
            Meaning::Timed(timed) => self.lanes.take(thread, timed, events, &mut self.threads, builder),
            Meaning::Profile(profile) => {
                let id = self.threads.scanned_id(&profile.0, events);
                match profile.1 {
                    ProfileEvent::Start(piece) => self.profiles.start(thread, id, &piece),
                    ProfileEvent::Chunk(time, piece) => self.profiles.chunk(thread, id, time, piece),
                    ProfileEvent::Whole(piece) => self.profiles.whole(thread, piece),
                    ProfileEvent::Empty => self.costless += 1,
                    ProfileEvent::Damaged => skip(builder, "a piece of a CPU profile is damaged"),
                }
            }
            Meaning::Costless => self.costless += 1,
            Meaning::Nothing => {}
            Meaning::Skipped(cause) => skip(builder, cause),
            Meaning::Refused(error) => return Err(error),
        }
        Ok(())
    }

    /// Adds the samples, which makes them the default, and then the spans. Says whether there were any of either.
    fn add_to(mut self, builder: &mut Builder, rest: Rest) -> Result<bool> {
        let has_listed_samples = !rest.samples.is_empty();
        let has_costs =
            self.profiles.add_to(builder, &self.threads)? || has_listed_samples || self.lanes.has_spans();
        if has_listed_samples {
            sampled::add_listed(rest, builder, &mut self.threads)?;
        }
        self.lanes.add_to(builder, &self.threads)?;
        if self.clang_totals > 0 {
            let events = counted(self.clang_totals, "event");
            builder.fact("Totals left out", &format!("{events} in which clang counts the same time again"));
        }
        if self.costless > 0 {
            let events = counted(self.costless, "event");
            builder.fact("Not shown", &format!("{events} of other phases, such as counters and flows"));
        }
        Ok(has_costs)
    }
}

fn skip(builder: &mut Builder, cause: &'static str) {
    builder.warn(None, Skipped(cause.into()));
}

#[cfg(test)]
mod tests;
