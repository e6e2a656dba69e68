//! V8's `.cpuprofile`: `Profiler.Profile` of the Chrome DevTools Protocol, and the nested form that came before it.
//!
//! ```json
//! {"nodes": [{"id": 1, "callFrame": {"functionName": "(root)"}, "children": [2]},
//!            {"id": 2, "callFrame": {"functionName": "main", "url": "file:///app.js", "lineNumber": 0}}],
//!  "startTime": 100, "endTime": 150, "samples": [2, 2], "timeDeltas": [10, 20]}
//! ```

use super::profile::coverage::Coverage;
use crate::formats::shared::json::Document;
use crate::formats::v8::profile::Recording;
use crate::formats::{Confidence, Format, Head, Options, Parser};
use crate::input::Input;
use crate::model::ErrorKind::Expected;
use crate::model::{Builder, Error, LabelsId, Result};

pub const FORMAT: Format =
    Format { name: "cpuprofile", producer: "V8", cleanups: &[], detect, parse: Parser::Streamed(parse) };

fn detect(head: &Head) -> Confidence {
    let outline = head.outline();
    // If the samples come first, they may be all that there is to see.
    let has_only_samples = outline.is_cut
        && outline.starts("samples", "[")
        && outline.has_only(&["samples", "startTime", "endTime"]);
    let is_nested =
        outline.has_any(&["head.functionName", "head.callFrame", "head.callUID", "head.bailoutReason"])
            && !super::heapprofile::detect(head);
    Confidence::Structure
        .when(has_only_samples || is_nested || outline.has_any(&["nodes.callFrame", "timeDeltas"]))
}

fn parse(input: &mut Input, _: &Options, builder: &mut Builder) -> Result<()> {
    let mut document = Document::new(input, "a V8 CPU profile");
    let recording = Recording::read(&mut document)?;
    document.end()?;
    if !recording.has_nodes() {
        return Err(Error::new(Expected("a V8 CPU profile, but it has neither `nodes` nor `head`".into())));
    }
    recording.add_to(builder, LabelsId::NONE, "time", &mut Coverage::default())
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use crate::formats::testing::{error_of, fixture, frames, open, stacks, warnings};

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
        let sieve = frames(&profile).find(|frame| frame.name == "sieve").unwrap();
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
        assert!(warnings(&profile).contains("not in the file"));
        assert!(warnings(&profile).contains("differ in number"));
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
        assert!(error_of(cycle.to_string()).contains("cycle"));
        let open = r#"{"functionName": "f", "children": ["#.repeat(70);
        let deep = format!(r#"{{"head": {open}{}}}"#, "]}".repeat(70));
        assert!(error_of(deep).contains("128 levels, which is the limit"));
        assert!(error_of(&fixture("cpuprofile/sieve.cpuprofile")[..5000]).contains("cut off"));
    }
}
