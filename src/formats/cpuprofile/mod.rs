//! V8's `.cpuprofile`: `Profiler.Profile` of the Chrome DevTools Protocol, and the nested form that came before it.

pub(super) mod nodes;

use serde::Deserialize;

use self::nodes::{NestedNode, Node, Tree};
use super::Options;
use super::json::outline::Outline;
use super::json::{self, MICROSECOND, Number, overflow};
use crate::input::Input;
use crate::model::{Builder, MetricId, Problem, Result, ThreadId, Unit};

pub fn detect(head: &[u8]) -> bool {
    let outline = Outline::of(head);
    // If the samples come first, they may be all that there is to see.
    let has_only_samples = outline.is_cut
        && outline.starts("samples", "[")
        && outline.has_only(&["samples", "startTime", "endTime"]);
    has_only_samples
        || outline.has_any(&["nodes.callFrame", "timeDeltas"])
        || outline.has_any(&["head.functionName", "head.callFrame", "head.callUID", "head.bailoutReason"])
}

pub fn parse(input: &mut Input, _: &Options, builder: &mut Builder) -> Result<()> {
    if Outline::of(input.head()).has_any(&["head.selfSize"]) {
        return Err(Problem::new(
            "it is a V8 heap profile (.heapprofile), which proftui does not read; open it in speedscope and \
             export it from there",
        ));
    }
    let text = input.read_whole()?;
    let recording: Recording = json::parse(&text, "a V8 CPU profile")?;
    if recording.nodes.is_empty() && recording.head.is_none() {
        return Err(Problem::new("expected a V8 CPU profile, but it has neither `nodes` nor `head`"));
    }
    recording.add_to(builder, ThreadId::NONE, "time")
}

/// What V8 sampled on one thread. Times are in microseconds.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Recording<'a> {
    #[serde(borrow)]
    pub nodes: Vec<Node<'a>>,
    /// The innermost node of each sample.
    pub samples: Vec<i64>,
    /// The time before each sample, which may be negative.
    pub time_deltas: Vec<Number>,
    pub start_time: Option<Number>,
    pub end_time: Option<Number>,
    /// The older form has this in place of `nodes`, and gives its start and end in seconds.
    #[serde(borrow)]
    head: Option<NestedNode<'a>>,
    /// The older form has these in place of `time_deltas`.
    timestamps: Vec<Number>,
}

impl Recording<'_> {
    /// Adds the metric `samples` and, if they have times, how long they last as the metric `time_name`.
    pub fn add_to(mut self, builder: &mut Builder, thread: ThreadId, time_name: &str) -> Result<()> {
        let count = builder.metric("samples", Unit::Count);
        let end_unit = if self.head.is_some() { 1_000_000_000 } else { MICROSECOND };
        if let Some(head) = self.head.take() {
            self.nodes = head.flatten();
        }
        let tree = Tree::build(&self.nodes, builder)?;
        if self.samples.is_empty() {
            self.add_hits(&tree, builder, thread, count);
            return Ok(());
        }
        let times = self.times()?;
        if !times.is_empty() && times.len() != self.samples.len() {
            builder.warn(None, "samples and times differ in number; a sample without a time is only counted");
        }
        for &id in self.samples.iter().skip(times.len()) {
            let stack = tree.stack(id, builder);
            let row = builder.sample(stack, thread, None);
            builder.add(row, count, 1);
        }
        if times.is_empty() {
            return Ok(());
        }
        let duration = builder.metric(time_name, Unit::Nanoseconds);
        let mut timed: Vec<(i64, i64)> = times.into_iter().zip(self.samples).collect();
        timed.sort_by_key(|&(time, _)| time);
        let end = self.end_time.and_then(|end| end.times(end_unit).ok());
        let end = end.filter(|&end| is_plausible_end(&timed, end));
        for (at, &(time, id)) in timed.iter().enumerate() {
            let until = timed.get(at + 1).map(|&(next, _)| next).or(end).unwrap_or(time);
            let stack = tree.stack(id, builder);
            let row = builder.sample(stack, thread, Some(time));
            builder.add(row, count, 1);
            builder.add(row, duration, until.checked_sub(time).ok_or_else(overflow)?);
        }
        Ok(())
    }

    /// When each sample was taken, in nanoseconds.
    fn times(&self) -> Result<Vec<i64>> {
        if self.time_deltas.is_empty() {
            return self.timestamps.iter().map(|time| time.times(MICROSECOND)).collect();
        }
        let start = self.start_time.map_or(Ok(0), |start| start.times(MICROSECOND))?;
        json::running_sums(start, &self.time_deltas, MICROSECOND)
    }

    /// Hit counts can miss half of the samples, so they stand in only where there is no list.
    fn add_hits(&self, tree: &Tree, builder: &mut Builder, thread: ThreadId, count: MetricId) {
        let hits =
            || self.nodes.iter().filter_map(|node| Some((node.id, node.hit_count.filter(|&n| n != 0)?)));
        for (id, hits) in hits() {
            let stack = tree.stack(id, builder);
            let row = builder.sample(stack, thread, None);
            builder.add(row, count, hits);
        }
        if hits().next().is_some() {
            builder.warn(
                None,
                "it lists no samples, so the hit counts of its nodes were used, which have no times",
            );
        }
    }
}

/// Whether the last sample may be taken to last until `end`. Some producers give the end on another clock, which
/// shows as a last sample that is negative, or longer than all the others together and than a second.
fn is_plausible_end(timed: &[(i64, i64)], end: i64) -> bool {
    let Some((&(first, _), &(last, _))) = timed.first().zip(timed.last()) else { return false };
    end >= last && end.abs_diff(last) <= last.abs_diff(first).max(1_000_000_000)
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::super::testing::{fixture, open, refusal, stacks, warnings};

    fn node(id: i64, name: &str, children: &[i64]) -> Value {
        json!({"id": id, "callFrame": {"functionName": name}, "children": children, "hitCount": id})
    }

    fn nodes() -> Value {
        json!([node(3, "", &[]), node(1, "(root)", &[2]), node(2, "main", &[3])])
    }

    #[test]
    fn a_recording_by_node() {
        let profile = open(fixture("cpuprofile/sieve.cpuprofile"));
        let self_cost = |name: &str| -> i64 {
            let folded = stacks(&profile, "samples");
            let counts = folded.iter().filter_map(|stack| stack.split_once(&format!(";{name} ")));
            counts.map(|(_, count)| count.parse::<i64>().unwrap()).sum()
        };
        assert_eq!((profile.samples.count(), self_cost("fib"), self_cost("sieve")), (161, 54, 89));
        let mut sites = profile.symbols.frames().map(|frame| profile.symbols.site(frame));
        let sieve = sites.find(|site| site.name == "sieve").unwrap();
        assert_eq!((sieve.file, sieve.line), ("/srv/demo-e/sieve.js", 2));
        assert_eq!((profile.format, warnings(&profile).as_str()), ("cpuprofile", ""));
    }

    #[test]
    fn a_sample_lasts_until_the_next_in_time_whatever_their_order() {
        let file = json!({
            "nodes": nodes(), "startTime": 100, "endTime": 150, "samples": [2, 3, 2, 1], "timeDeltas": [10, 20, -5, 15]
        });
        let profile = open(file.to_string());
        assert_eq!(stacks(&profile, "samples"), [" 1", "main 2", "main;(anonymous) 1"]);
        assert_eq!(stacks(&profile, "time"), [" 10000", "main 20000", "main;(anonymous) 10000"]);
        assert_eq!(profile.samples.time_span(), Some((110_000, 140_000)));
    }

    #[test]
    fn the_nested_form() {
        let profile = open(fixture("cpuprofile/constructed-nested.cpuprofile"));
        assert_eq!(stacks(&profile, "samples"), ["(program) 1", "main 1", "main;parse 2"]);
        assert_eq!(stacks(&profile, "time"), ["(program) 1000000", "main 500000", "main;parse 2500000"]);
    }

    #[test]
    fn an_end_on_another_clock_is_not_used() {
        let file = json!({"nodes": nodes(), "endTime": 1.7e15, "samples": [2, 3], "timeDeltas": [1, 4]});
        assert_eq!(stacks(&open(file.to_string()), "time"), ["main 4000"]);
    }

    #[test]
    fn hit_counts_stand_in_for_missing_samples() {
        let profile = open(json!({"nodes": nodes()}).to_string());
        assert_eq!(stacks(&profile, "samples"), [" 1", "main 2", "main;(anonymous) 3"]);
        assert!(warnings(&profile).contains("hit counts"));
    }

    #[test]
    fn unknown_nodes_and_missing_times_are_reported() {
        let profile = open(json!({"nodes": nodes(), "samples": [2, 9], "timeDeltas": [1]}).to_string());
        assert_eq!(stacks(&profile, "samples"), [" 1", "main 1"]);
        assert!(
            warnings(&profile).contains("not in the file") && warnings(&profile).contains("differ in number")
        );
    }

    #[test]
    fn a_deep_stack_opens_though_only_its_nodes_are_seen_by_detection() {
        let mut nodes: Vec<Value> = (1..30_000).map(|id| node(id, "f", &[id + 1])).collect();
        nodes.push(node(30_000, "f", &[]));
        nodes.reverse();
        assert_eq!(open(json!({"nodes": nodes, "samples": [30_000]}).to_string()).stacks.depth(), 30_000);
    }

    #[test]
    fn samples_may_come_first() {
        let file = format!(r#"{{"samples": {}, "nodes": {}}}"#, json!(vec![2; 200_000]), nodes());
        assert_eq!(stacks(&open(file), "samples"), ["main 200000"]);
    }

    #[test]
    fn what_cannot_be_read_is_named() {
        let cycle = json!({"nodes": [node(1, "a", &[2]), node(2, "b", &[1])], "samples": [1]});
        assert!(refusal(cycle.to_string()).contains("cycle"));
        let deep = format!(
            r#"{{"head": {}{}}}"#,
            r#"{"functionName": "f", "children": ["#.repeat(70),
            "]}".repeat(70)
        );
        assert!(refusal(deep).contains("128 levels, which is the limit"));
        assert!(refusal(&fixture("cpuprofile/sieve.cpuprofile")[..5000]).contains("cut off"));
        assert!(refusal(r#"{"head": {"callFrame": {}, "selfSize": 0}}"#).contains("heap profile"));
    }
}
