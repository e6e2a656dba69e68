//! speedscope's own file format: sampled and evented profiles over one list of frames.
//!
//! ```json
//! {"shared": {"frames": [{"name": "main"}, {"name": "parse"}]},
//!  "profiles": [{"type": "sampled", "unit": "bytes", "samples": [[0, 1]], "weights": [512]},
//!               {"type": "evented", "events": [{"type": "O", "frame": 0, "at": 0}, {"type": "C", "frame": 0, "at": 9}]}]}
//! ```

mod file;

use self::file::{Event, EventKind, File, Profile, ProfileKind, Samples};
use crate::formats::shared::json::{self, Document, Number, overflow};
use crate::formats::shared::py_spy::Marker;
use crate::formats::shared::spans::{Call, Track, giving_back};
use crate::formats::shared::units;
use crate::formats::{Confidence, Format, Head, Options, Parser};
use crate::input::Input;
use crate::model::ErrorKind::{Damaged, Expected};
use crate::model::{Builder, Error, FrameId, FrameInfo, LabelsId, LaneKind, MetricId, Result, StackId, Unit};
use crate::text::units::counted;

pub const FORMAT: Format = Format {
    name: "speedscope",
    producer: "speedscope",
    cleanups: &[],
    detect,
    parse: Parser::Streamed(parse),
};

fn detect(head: &Head) -> Confidence {
    let outline = head.outline();
    let has_schema = outline.starts("$schema", "\"https://www.speedscope.app/");
    let has_keys = outline.has_any(&["shared.frames", "profiles.startValue", "profiles.endValue"])
        || ["\"sampled\"", "\"evented\""].iter().any(|kind| outline.starts("profiles.type", kind))
        || outline.is_cut && outline.has_any(&["profiles.samples", "profiles.weights", "profiles.events.at"]);
    Confidence::Signature.when(has_schema).max(Confidence::Structure.when(has_keys))
}

fn parse(input: &mut Input, _: &Options, builder: &mut Builder) -> Result<()> {
    let file = File::read(&mut Document::new(input, "a speedscope file"))?;
    builder.fact("Name", &file.name);
    builder.fact("Exporter", &file.exporter);
    let is_from_py_spy = file.exporter.starts_with("py-spy");
    if is_from_py_spy {
        builder.set_has_summed_times();
    }
    let mut add = |info: FrameInfo| {
        let is_marker = is_from_py_spy && info.file.is_empty() && Marker::of(info.name).is_some();
        (!is_marker).then(|| builder.frame(info))
    };
    let frames = file.frames.iter().map(|frame| frame.with_info(&mut add)).collect();
    drop(file.frames);
    let mut reader = Reader { frames, builder };
    let mut sampled = Vec::new();
    for (number, profile) in file.profiles.into_iter().enumerate() {
        let target = Target::of(&profile, number, reader.builder);
        if file.active_profile_index == Some(Number::Whole(number as i64)) {
            reader.builder.set_default_metric(target.metric);
        }
        match profile.kind {
            ProfileKind::Evented => reader.evented(profile.events, target)?,
            ProfileKind::Sampled => sampled.push((profile, target)),
        }
    }
    // Spans are whole nanoseconds, so they have gone in before any weight can divide the metric.
    sampled.into_iter().try_for_each(|(profile, target)| reader.sampled(profile, target))
}

/// Where the values of one profile go.
#[derive(Clone, Copy, Debug)]
struct Target {
    thread: LabelsId,
    metric: MetricId,
    /// From the profile's unit to the metric's.
    factor: i64,
    is_time: bool,
}

impl Target {
    fn of(profile: &Profile, number: usize, builder: &mut Builder) -> Target {
        let (unit, factor) = units::convert(profile.unit.into());
        let name = match unit {
            Unit::Nanoseconds => "time",
            Unit::Bytes => "bytes",
            _ => "weight",
        };
        let thread = match &*profile.name {
            "" => builder.thread(&format!("profile {}", number + 1)),
            name => builder.thread(name),
        };
        Target { thread, metric: builder.metric(name, unit), factor, is_time: unit == Unit::Nanoseconds }
    }
}

struct Reader<'a> {
    builder: &'a mut Builder,
    /// `None` for py-spy's markers of a process or a thread, which the name of each profile already gives.
    frames: Vec<Option<FrameId>>,
}

impl Reader<'_> {
    fn frame(&self, index: usize) -> Result<Option<FrameId>> {
        let count = self.frames.len();
        let message = || format!("a profile uses frame {index}, but `shared.frames` has only {count}");
        self.frames.get(index).copied().ok_or_else(|| Error::new(Damaged(message().into())))
    }

    fn sampled(&mut self, profile: Profile, target: Target) -> Result<()> {
        let Profile { samples: Samples { arena, mut leaves }, weights, start_value, .. } = profile;
        if leaves.len() != weights.len() {
            let found = [counted(leaves.len(), "sample"), counted(weights.len(), "weight")].join(" and ");
            let expected = format!("one weight for each sample, but a profile has {found}");
            return Err(Error::new(Expected(expected.into())));
        }
        let mut stacks = vec![StackId::ROOT];
        for node in arena.ids() {
            let frame = self.frame(arena.frame(node).index())?;
            let parent = stacks[arena.parent(node).index()];
            stacks.push(frame.map_or(parent, |frame| self.builder.push(parent, frame)));
        }
        leaves.iter_mut().for_each(|leaf| *leaf = stacks[leaf.index()]);
        drop((arena, stacks));
        let factor = json::weight_factor(self.builder, target.metric, target.factor, weights.iter());
        let mut times = None;
        if target.is_time {
            let start = start_value.map_or(Ok(0), |start| start.times(target.factor))?;
            let starts = times.insert(weights.clone().running_sums(start, target.factor)?);
            starts.insert(0, start);
            starts.pop();
            self.builder
                .fact("Sample times", "the sum of the weights before each sample; the file has no clock");
        }
        let rows = self.builder.samples(leaves, target.thread, times);
        self.builder.add_all(&rows, target.metric, weights.times(factor)?);
        self.builder.check()
    }

    fn evented(&mut self, events: Vec<Event>, target: Target) -> Result<()> {
        if target.is_time {
            let levels = self.track(events, target.factor)?.nest(0, self.builder);
            self.builder.lane(target.thread, LaneKind::Calls, levels, Some(target.metric));
            return Ok(());
        }
        let factor = json::weight_factor(self.builder, target.metric, 1, events.iter().map(|event| event.at));
        let track = self.track(events, factor)?;
        track.extent().map_or(Some(0), |(first, last)| last.checked_sub(first)).ok_or_else(overflow)?;
        let levels = track.nest(0, self.builder);
        self.builder.span_costs(target.thread, &levels, target.metric);
        Ok(())
    }

    fn track(&self, events: Vec<Event>, factor: i64) -> Result<Track> {
        let mut track = Track::default();
        for event in giving_back(events) {
            let Some(frame) = self.frame(event.frame as usize)? else { continue };
            let at = event.at.times(factor)?;
            match event.kind {
                EventKind::Open => track.open(Call { frame, arguments: 0 }, Some(event.frame), at),
                EventKind::Close => track.close(Some(event.frame), at, 0),
            }
        }
        Ok(track)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use crate::formats::testing::{error_of, fixture, frames, open, stacks, threads, warnings};
    use crate::model::MetricId;

    /// With its keys in alphabetical order, so `shared` is last.
    fn file(profiles: Value) -> String {
        json!({"profiles": profiles, "shared": {"frames": [{"name": "a"}, {"name": "b"}, {"name": ""}]}})
            .to_string()
    }

    fn sampled(unit: &str, samples: Value, weights: Value) -> Value {
        json!({"type": "sampled", "unit": unit, "samples": samples, "weights": weights})
    }

    fn evented(unit: &str, events: &[(&str, u32, f64)]) -> Value {
        let events = events.iter().map(|(kind, frame, at)| json!({"type": kind, "frame": frame, "at": at}));
        json!({"type": "evented", "unit": unit, "events": events.collect::<Vec<_>>()})
    }

    #[test]
    fn a_recording_by_py_spy() {
        let profile = open(fixture("speedscope/py-spy.speedscope.json"));
        // py-spy reported 110 samples, at 200 a second.
        assert_eq!(profile.samples.values(MetricId::at(0)), [5_000_000; 110]);
        assert_eq!(threads(&profile).iter().filter(|name| name.starts_with("Thread ")).count(), 2);
        assert!(frames(&profile).any(|it| (it.name, it.file, it.line) == ("fib", "/srv/demo-e/sieve.py", 2)));
        assert_eq!((profile.format, warnings(&profile).as_str()), ("speedscope", ""));
    }

    #[test]
    fn events_give_self_time_and_leave_out_gaps() {
        let profile = open(fixture("speedscope/constructed-evented.json"));
        assert_eq!(stacks(&profile, "time"), ["emit 1000000", "main 3500000", "main;parse 2500000"]);
        assert_eq!(profile.time_span.unwrap().0, 10_000_000);
    }

    #[test]
    fn profiles_add_up_by_unit() {
        let profile = open(file(json!([
            sampled("microseconds", json!([[0, 1], [], [0, 2]]), json!([1, 2, 0.0005])),
            evented("nanoseconds", &[("O", 0, 0.0), ("C", 0, 7.0)]),
            sampled("nanoseconds", json!([[0, 2]]), json!([1.5])),
            sampled("bytes", json!([[1]]), json!([5_000_000_000u64])),
            sampled("none", json!([[1], [1], [1]]), json!([0.4, 0.4, 0.4])),
            evented("none", &[("O", 0, 0.25), ("C", 0, 2.25)]),
        ])));
        assert_eq!(stacks(&profile, "time"), [" 2000", "a 7", "a;(anonymous) 2", "a;b 1000"]);
        assert_eq!(stacks(&profile, "bytes"), ["b 5000000000"]);
        assert_eq!(stacks(&profile, "weight"), ["a 2", "b 1"]);
    }

    #[test]
    fn events_out_of_order_are_sorted_and_an_open_frame_is_reported() {
        let profile = open(file(json!([evented("none", &[("C", 1, 5.0), ("O", 0, 0.0), ("O", 1, 2.0)])])));
        assert_eq!(stacks(&profile, "weight"), ["a 2", "a;b 3"]);
        assert!(warnings(&profile).contains("never closed"));
    }

    #[test]
    fn a_deep_stack_opens_though_only_its_samples_are_seen_by_detection() {
        let profile = open(file(json!([sampled("none", json!([vec![1; 150_000]]), json!([1]))])));
        assert_eq!(profile.stacks.depth(), 150_000);
    }

    #[test]
    fn what_cannot_be_read_is_named() {
        let error = |unit, samples, weights| error_of(file(json!([sampled(unit, samples, weights)])));
        assert!(error("none", json!([[3]]), json!([1])).contains("frame 3"));
        assert!(error("none", json!([[0]]), json!([])).contains("1 sample and 0 weights"));
        assert!(error("hours", json!([[0]]), json!([1])).contains("unknown variant `hours`"));
        assert!(error("seconds", json!([[0]]), json!([1e12])).contains("overflows"));
        assert!(error_of(&fixture("speedscope/py-spy.speedscope.json")[..3000]).contains("cut off"));
    }
}
