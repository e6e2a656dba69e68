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
mod threads;

use self::events::{Event, Rest};
use self::lanes::{Arguments, Lanes, argument};
use self::sampled::Profiles;
use self::threads::{Thread, Threads};
use crate::formats::shared::json::arguments::arguments;
use crate::formats::shared::json::{MICROSECOND, loose};
use crate::formats::shared::py_spy::Marker;
use crate::formats::{Confidence, Format, Head, Parser};
use crate::input::Input;
use crate::model::ErrorKind::NoSamples;
use crate::model::WarningKind::{Recovered, Skipped};
use crate::model::{Builder, Error, Result};
use crate::text::units::counted;

pub const FORMAT: Format =
    Format { name: "chrome-trace", producer: "V8", cleanups: &[], detect, parse: Parser::Whole(parse) };

fn detect(head: &Head) -> Confidence {
    let outline = head.outline();
    let has_phase = matches!(outline.value("ph"), Some([b'"', _, b'"', ..]));
    let has_keys = outline.is_array && has_phase && outline.value("ts").or(outline.value("pid")).is_some()
        || outline.has_any(&["traceEvents", "systemTraceEvents", "displayTimeUnit", "samples.sf"])
        || outline.is_cut
            && (outline.has_any(&["stackFrames"]) || outline.starts("metadata.source", "\"DevTools\""));
    Confidence::Structure.when(has_keys)
}

fn parse(text: &[u8], input: &Input, builder: &mut Builder) -> Result<()> {
    let (trace, rest) = read(text, input, builder)?;
    // Only a text that fails is mended and read again, so that a sound one costs nothing more.
    let Some(mended) = rest.damage.as_ref().and_then(|_| loose::mended(text)) else {
        return finish(trace, rest, builder);
    };
    drop((trace, rest));
    *builder = Builder::within(builder.budget().clone());
    let (trace, rest) = read(&mended, input, builder)?;
    finish(trace, rest, builder)
}

fn read<'a>(text: &'a [u8], input: &Input, builder: &mut Builder) -> Result<(Trace<'a>, Rest<'a>)> {
    let mut trace = Trace::default();
    let rest = events::read(text, &mut |event| {
        input.progress().check()?;
        trace.take(event, builder)
    })?;
    Ok((trace, rest))
}

fn finish(trace: Trace, mut rest: Rest, builder: &mut Builder) -> Result<()> {
    let damage = rest.damage.take();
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
struct Trace<'a> {
    threads: Threads,
    lanes: Lanes,
    profiles: Profiles<'a>,
    clang_totals: usize,
    /// Counters, flows and the like.
    costless: usize,
}

impl<'a> Trace<'a> {
    fn take(&mut self, event: Event<'a>, builder: &mut Builder) -> Result<()> {
        let thread = self.threads.thread(&event.pid, &event.tid);
        let name = || event.known_args().unwrap_or_default().name.text().into_owned();
        match (&*event.ph, &*event.name) {
            ("M", "process_name") => self.threads.name_process(thread, &name()),
            ("M", "thread_name") => self.threads.name_thread(thread, &name()),
            ("X" | "B" | "E", _) => self.take_span(thread, &event, builder)?,
            (_, "Profile" | "ProfileChunk" | "CpuProfile") => self.take_profile(thread, &event, builder)?,
            ("b" | "e" | "S" | "F" | "i" | "I" | "n" | "R", _) => self.take_span(thread, &event, builder)?,
            ("P", _) => skip(builder, "a sample event (phase `P`) that is not one of V8's profiles"),
            // Some producers end their list with `{}`, to have something after the last comma.
            ("M", _) | ("", "") => {}
            ("", _) => skip(builder, "an event has no phase, `ph`"),
            _ => self.costless += 1,
        }
        Ok(())
    }

    fn take_span(&mut self, thread: Thread, event: &Event, builder: &mut Builder) -> Result<()> {
        let arguments = event.args.map(arguments).unwrap_or_default();
        if event.name.starts_with("Total ") && argument(&arguments, "avg ms").is_some() {
            self.clang_totals += 1;
        } else if let Some(marker) = py_spy_marker(event, &arguments) {
            self.threads.name_by_marker(thread, marker);
        } else {
            self.lanes.take(event, &arguments, &mut self.threads, builder)?;
        }
        Ok(())
    }

    fn take_profile(&mut self, thread: Thread, event: &Event<'a>, builder: &mut Builder) -> Result<()> {
        let id = self.threads.id(&event.id);
        let Ok(args) = event.known_args() else {
            skip(builder, "a piece of a CPU profile is damaged");
            return Ok(());
        };
        match (&*event.name, args.data.try_as_object()) {
            (_, None) => self.costless += 1,
            ("Profile", Some(data)) => self.profiles.start(thread, id, &data),
            ("CpuProfile", Some(data)) => self.profiles.whole(thread, *data),
            (_, Some(data)) => {
                let time = event.ts.number().map_or(Ok(0), |time| time.times(MICROSECOND))?;
                self.profiles.chunk(thread, id, time, data);
            }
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

/// The thread or process that a span of py-spy's stands for, if it is no function.
fn py_spy_marker<'a>(event: &'a Event, arguments: &Arguments) -> Option<Marker<'a>> {
    Marker::of(&event.name)
        .filter(|_| event.cat.text() == "py-spy" && argument(arguments, "filename").is_none())
}

fn skip(builder: &mut Builder, cause: &'static str) {
    builder.warn(None, Skipped(cause.into()));
}

#[cfg(test)]
mod tests;
