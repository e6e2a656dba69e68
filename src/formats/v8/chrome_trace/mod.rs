//! Chrome's Trace Event Format, as Chrome, DevTools, Node.js, clang, py-spy and many others write it.
//!
//! ```json
//! {"traceEvents": [{"ph": "B", "name": "main", "ts": 0, "pid": 1, "tid": 1},
//!                  {"ph": "X", "name": "parse", "ts": 2, "dur": 5, "pid": 1, "tid": 1},
//!                  {"ph": "E", "ts": 9, "pid": 1, "tid": 1}]}
//! ```

mod events;
mod sampled;
mod threads;

use std::collections::BTreeMap;

use self::events::{Args, Event, Rest};
use self::sampled::Profiles;
use self::threads::{Thread, Threads};
use crate::formats::shared::json::{MICROSECOND, loose, overflow};
use crate::formats::shared::py_spy::Marker;
use crate::formats::shared::spans::{Slices, Track};
use crate::formats::{Confidence, Format, Head, Parser};
use crate::input::Input;
use crate::model::ErrorKind::NoSamples;
use crate::model::WarningKind::{Recovered, Skipped};
use crate::model::{Builder, Error, FrameId, FrameInfo, Result, Strings, Unit};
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
    let message = "it is a Chrome trace, but has no spans (phases `X`, `B` and `E`) and no CPU samples";
    Err(damage.unwrap_or_else(|| Error::new(NoSamples(message.into()))))
}

/// The events so far.
#[derive(Debug, Default)]
struct Trace<'a> {
    threads: Threads,
    tracks: BTreeMap<Thread, Track>,
    profiles: Profiles<'a>,
    /// The names by which `B` and `E` events are paired.
    names: Strings,
    clang_totals: usize,
    /// Instants, counters, flows and the like.
    costless: usize,
}

impl<'a> Trace<'a> {
    fn take(&mut self, mut event: Event<'a>, builder: &mut Builder) -> Result<()> {
        let thread = self.threads.thread(&event.pid, &event.tid);
        let args = std::mem::take(&mut event.args).try_as_object().unwrap_or_default();
        match (&*event.ph, &*event.name) {
            ("M", "process_name") => self.threads.name_process(thread, &args.name.text()),
            ("M", "thread_name") => self.threads.name_thread(thread, &args.name.text()),
            ("X", name) if name.starts_with("Total ") && args.average.is_some() => self.clang_totals += 1,
            ("B" | "E", name) if let Some(marker) = py_spy_marker(name, &event, &args) => {
                self.threads.name_by_marker(thread, marker);
            }
            ("X" | "B" | "E", _) => self.take_span(thread, &event, &args, builder)?,
            (_, "Profile" | "ProfileChunk" | "CpuProfile") => self.take_profile(thread, &event, args)?,
            ("b" | "S", _) => skip(builder, "an asynchronous span, which belongs to no stack"),
            ("P", _) => skip(builder, "a sample event (phase `P`) that is not one of V8's profiles"),
            // Some producers end their list with `{}`, to have something after the last comma.
            ("M" | "e" | "F", _) | ("", "") => {}
            ("", _) => skip(builder, "an event has no phase, `ph`"),
            _ => self.costless += 1,
        }
        Ok(())
    }

    fn take_span(&mut self, thread: Thread, event: &Event, args: &Args, builder: &mut Builder) -> Result<()> {
        let Some(time) = event.ts.number() else {
            skip(builder, "a span has no time, `ts`");
            return Ok(());
        };
        let time = time.times(MICROSECOND)?;
        let track = self.tracks.entry(thread).or_default();
        let mut key = || (!event.name.is_empty()).then(|| self.names.intern(&event.name));
        match &*event.ph {
            "B" => track.open(frame(event, args, builder), key(), time),
            "E" => track.close(key(), time),
            _ => {
                let length = event.dur.number().or(event.tdur.number());
                match length.map(|length| length.times(MICROSECOND)).transpose()? {
                    Some(length @ 0..) => {
                        let end = time.checked_add(length).ok_or_else(overflow)?;
                        track.span(frame(event, args, builder), time, end);
                    }
                    _ => skip(builder, "a complete event has no duration, `dur`, or a negative one"),
                }
            }
        }
        Ok(())
    }

    fn take_profile(&mut self, thread: Thread, event: &Event, args: Args<'a>) -> Result<()> {
        let id = self.threads.id(&event.id);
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
            self.profiles.add_to(builder, &self.threads)? || has_listed_samples || !self.tracks.is_empty();
        if has_listed_samples {
            sampled::add_listed(rest, builder, &mut self.threads)?;
        }
        let slices = Slices::over(self.tracks.values());
        for (thread, track) in self.tracks {
            let thread = self.threads.label(thread, builder);
            let metric = builder.metric("time", Unit::Nanoseconds);
            track.walk(MICROSECOND as u64, builder, |builder, stretch| {
                slices.add(builder, thread, metric, stretch)
            });
        }
        if self.clang_totals > 0 {
            let events = counted(self.clang_totals, "event");
            builder.fact("Totals left out", &format!("{events} in which clang counts the same time again"));
        }
        if self.costless > 0 {
            let events = counted(self.costless, "event");
            builder.fact("Not shown", &format!("{events} without a duration, such as instants and counters"));
        }
        Ok(has_costs)
    }
}

/// The thread or process that a span of py-spy's stands for, if it is no function.
fn py_spy_marker<'a>(name: &'a str, event: &Event, args: &Args) -> Option<Marker<'a>> {
    Marker::of(name).filter(|_| event.cat.text() == "py-spy" && args.filename.text().is_empty())
}

fn skip(builder: &mut Builder, cause: &'static str) {
    builder.warn(None, Skipped(cause.into()));
}

fn frame(event: &Event, args: &Args, builder: &mut Builder) -> FrameId {
    // Only with a line is it a source location, and not a file that the span worked on.
    let (file, line) = (args.filename.text(), args.line.line());
    let (file, line) = if file.is_empty() || line == 0 { ("", 0) } else { (&*file, line) };
    builder.frame(FrameInfo { file, line, ..FrameInfo::named(&event.name) })
}

#[cfg(test)]
mod tests;
