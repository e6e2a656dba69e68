//! Helpers for tests that write a file as text and read its stacks as text.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::PathBuf;

use itertools::Itertools;

use super::{Options, read};
use crate::input::Input;
use crate::model::{FrameInfo, Lane, MetricId, Profile, Span, key};

/// Detects and reads these bytes.
pub fn open(bytes: impl Into<Vec<u8>>) -> Profile {
    read(Input::of(bytes), &Options::default()).unwrap()
}

/// The message of the error that reading these bytes gives.
pub fn error_of(bytes: impl Into<Vec<u8>>) -> String {
    read(Input::of(bytes), &Options::default()).map(|profile| profile.format).unwrap_err().to_string()
}

/// The bytes of a file under tests/fixtures.
pub fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(fixture_path(name)).unwrap()
}

pub fn fixture_path(name: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "tests/fixtures", name].iter().collect()
}

/// The warnings, one on each line.
pub fn warnings(profile: &Profile) -> String {
    profile.warnings.iter().join("\n")
}

pub fn frames(profile: &Profile) -> impl Iterator<Item = FrameInfo<'_>> {
    profile.symbols.frames().map(|frame| profile.symbols.frame(frame))
}

pub fn threads(profile: &Profile) -> Vec<&str> {
    profile.labels.sets().filter_map(|set| profile.labels.value(set, key::THREAD)).unique().collect()
}

/// The sum of a metric for each value of a label, in the order of the values. The samples without it come first.
pub fn label_costs<'a>(profile: &'a Profile, metric: &str, key: &str) -> Vec<(&'a str, i64)> {
    let mut sums = BTreeMap::new();
    for (row, &cost) in profile.samples.values(metric_id(profile, metric)).iter().enumerate() {
        *sums
            .entry(profile.labels.value(profile.samples.labels(row), key).unwrap_or_default())
            .or_default() += cost;
    }
    sums.into_iter().filter(|&(_, cost)| cost != 0).collect()
}

/// Each lane as its kind and its spans, outermost first: `Calls: main 0..9 | parse{file=a} 2..5`. Times are in `unit`.
pub fn lanes(profile: &Profile, unit: i64) -> Vec<String> {
    let span = |span: &Span| {
        let arguments =
            profile.spans.arguments(span).map(|(name, value)| format!("{{{name}={value}}}")).join("");
        let name = profile.symbols.frame(profile.stacks.frame(span.stack)).name;
        format!("{name}{arguments} {}..{}", span.start / unit, span.end / unit)
    };
    let levels = |lane: &Lane| lane.levels.iter().map(|level| level.iter().map(span).join(", ")).join(" | ");
    profile.spans.lanes.iter().map(|lane| format!("{:?}: {}", lane.kind, levels(lane))).collect()
}

pub fn metric_id(profile: &Profile, name: &str) -> MetricId {
    profile.metric_ids().find(|&id| profile.metric(id).name == name).unwrap()
}

/// The sum of a metric over all samples.
pub fn total(profile: &Profile, metric: &str) -> i64 {
    profile.samples.values(metric_id(profile, metric)).iter().sum()
}

/// The self costs of a metric as sorted folded stacks, without those that cost nothing.
pub fn stacks(profile: &Profile, metric: &str) -> Vec<String> {
    stacks_of(profile, metric, 0..profile.samples.count())
}

/// [`stacks`] of some samples, such as those of a snapshot.
pub fn stacks_of(profile: &Profile, metric: &str, samples: std::ops::Range<usize>) -> Vec<String> {
    let id = metric_id(profile, metric);
    let mut sums = BTreeMap::<String, i64>::new();
    for sample in samples {
        let frames = profile.stacks.frames(profile.samples.stacks()[sample]);
        let mut names: Vec<&str> = frames.map(|frame| profile.symbols.frame(frame).name).collect();
        names.reverse();
        *sums.entry(names.join(";")).or_default() += profile.samples.value(id, sample);
    }
    let settled = sums.into_iter().map(|(stack, sum)| (stack, profile.metric(id).settle(sum)));
    settled.filter(|(_, cost)| *cost != 0).map(|(stack, cost)| format!("{stack} {cost}")).collect()
}

/// Checks that one thread and several make the same tables and warnings of an input of several chunks.
pub fn assert_threads_agree(bytes: impl Into<Vec<u8>>) {
    let bytes = bytes.into();
    assert!(bytes.len() > 1 << 20, "the input must span several chunks");
    let [one, many] = [1, 4].map(|threads| {
        let profile = read(Input::of(bytes.clone()).with_threads(threads), &Options::default()).unwrap();
        let Profile { stacks, samples, timeline, graph, warnings, facts, .. } = &profile;
        let rest = (timeline, graph.calls(), warnings, facts, lanes(&profile, 1), self::threads(&profile));
        format!("{:?}", (frames(&profile).collect_vec(), stacks, samples, rest))
    });
    assert!(one == many, "one thread and four disagree");
}

/// The uncompressed bytes of each recording in a format's folder of fixtures.
pub fn fixtures_of(format: &str) -> Vec<Vec<u8>> {
    let folder = std::fs::read_dir(fixture_path(format)).unwrap();
    let is_source = |end: &OsStr| ["md", "c", "cpp", "rs", "jfc"].contains(&end.to_str().unwrap());
    let paths = folder.map(|entry| entry.unwrap().path()).sorted();
    let paths = paths.filter(|path| !path.extension().is_some_and(is_source));
    paths.map(|path| Input::of(std::fs::read(path).unwrap()).read_whole().unwrap()).collect()
}

/// Random numbers that are the same in every run (SplitMix64).
pub struct Dice(u64);

impl Dice {
    pub fn new(seed: u64) -> Dice {
        Dice(seed)
    }

    /// A number from 0 up to `limit`, or 0 if there is none.
    pub fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        (mixed ^ (mixed >> 31)) as usize % limit.max(1)
    }
}
