//! V8's sampling heap profile, from `node --heap-prof` or Chrome: the bytes that were still live when it was written.
//!
//! ```json
//! {"head": {"callFrame": {"functionName": "(root)"}, "selfSize": 0, "children": [
//!     {"callFrame": {"functionName": "main", "url": "file:///app.js", "lineNumber": 0}, "selfSize": 524304, "children": []}]},
//!  "samples": []}
//! ```
//!
//! Each frame is two levels of JSON, more than serde would recurse through. So the tree is walked here, and serde reads
//! only the values in it.

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::profile::nodes::Node;
use super::profile::tree::Tree;
use crate::formats::shared::json::{self, Number, Text};
use crate::formats::{Confidence, Format, Head, Parser};
use crate::input::Input;
use crate::model::{Builder, Direction, LabelsId, Result, Unit};

const WHAT: &str = "a V8 heap profile";

pub const FORMAT: Format = Format {
    name: "heapprofile",
    producer: "V8",
    cleanups: &[],
    detect: |head| Confidence::Structure.when(detect(head)),
    parse: Parser::Whole(parse),
};

pub fn detect(head: &Head) -> bool {
    head.outline().has_any(&["head.selfSize", "head.children.selfSize"])
}

fn parse(text: &[u8], _: &Input, builder: &mut Builder) -> Result<()> {
    json::ensure_room_for(text)?;
    // Skipping needs no recursion, and finds any fault of syntax with its line and column.
    json::parse::<IgnoredAny>(text, WHAT)?;
    let mut walk = Walk { rest: text, nodes: Vec::new(), sizes: Vec::new() };
    walk.document().ok_or_else(|| json::expected_at(text, walk.rest, "the nodes of a V8 heap profile"))?;

    let metric = builder.metric("bytes", Unit::Bytes);
    builder.set_default_direction(Direction::BottomUp);
    builder.fact("Sampling", "the figures are V8's estimates of the bytes that were still live");
    let tree = Tree::build(&walk.nodes.into_iter().collect(), builder)?;
    for (id, size) in (0..).zip(walk.sizes) {
        let size = size.times(1)?;
        if size != 0 {
            let row = tree.sample(id, LabelsId::NONE, None, builder);
            builder.add(row, metric, size);
        }
    }
    Ok(())
}

/// A walk through valid JSON. Nodes are numbered in the order in which they start.
struct Walk<'a> {
    rest: &'a [u8],
    nodes: Vec<Node<'a>>,
    sizes: Vec<Number>,
}

impl<'a> Walk<'a> {
    fn document(&mut self) -> Option<()> {
        self.take(b'{')?;
        while &*self.key()? != "head" {
            self.value::<IgnoredAny>()?;
        }
        let mut open = vec![self.begin_node(None)?];
        while let Some(&node) = open.last() {
            self.take(b',');
            if self.take(b'}').is_some() {
                open.pop();
            } else if self.rest.trim_ascii_start().starts_with(b"{") {
                open.push(self.begin_node(Some(node))?);
            } else if self.take(b']').is_none() {
                match &*self.key()? {
                    "children" => self.take(b'[')?,
                    "callFrame" => self.nodes[node].call_frame = self.value()?,
                    "selfSize" => self.sizes[node] = self.value()?,
                    _ => self.value::<IgnoredAny>().map(drop)?,
                }
            }
        }
        Some(())
    }

    fn begin_node(&mut self, parent: Option<usize>) -> Option<usize> {
        self.take(b'{')?;
        let id = self.nodes.len();
        self.nodes.push(Node { id: id as i64, parent: parent.map(|id| id as i64), ..Node::default() });
        self.sizes.push(Number::Whole(0));
        Some(id)
    }

    fn take(&mut self, mark: u8) -> Option<()> {
        self.rest = self.rest.trim_ascii_start().strip_prefix(&[mark])?;
        Some(())
    }

    fn key(&mut self) -> Option<Text<'a>> {
        self.take(b',');
        let key = self.value()?;
        self.take(b':').map(|()| key)
    }

    fn value<T: Deserialize<'a>>(&mut self) -> Option<T> {
        let mut values = serde_json::Deserializer::from_slice(self.rest).into_iter();
        let value = values.next()?.ok()?;
        self.rest = &self.rest[values.byte_offset()..];
        Some(value)
    }
}

#[cfg(test)]
mod tests {
    use crate::formats::shared::printed::testing::self_cost;
    use crate::formats::testing::{error_of, fixture, open, stacks, total};

    #[test]
    fn a_recording_has_the_sum_of_its_self_sizes() {
        let profile = open(fixture("heapprofile/sites.heapprofile"));
        assert_eq!((total(&profile, "bytes"), self_cost(&profile, "bytes", "crate")), (2_399_680, 2_127_936));
        assert!(profile.stacks.depth() > 80);
    }

    #[test]
    fn keys_may_come_in_any_order_and_at_any_depth() {
        let node = |children: &str, name| {
            format!(
                r#"{{"children": [{children}], "selfSize": 2, "callFrame": {{"functionName": "{name}"}}}}"#
            )
        };
        let head = node(&[node(&node("", "b"), "a"), node("", "")].join(" , "), "(root)");
        let profile = open(format!(r#"{{"samples": [{{"size": 9}}], "head": {head}}}"#));
        assert_eq!(stacks(&profile, "bytes"), [" 2", "(anonymous) 2", "a 2", "a;b 2"]);
        let deep = r#"{"callFrame": {"functionName": "f"}, "selfSize": 1, "children": ["#.repeat(100_000);
        assert_eq!(open(format!(r#"{{"head": {deep}{}}}"#, "]}".repeat(100_000))).stacks.depth(), 100_000);
    }

    #[test]
    fn a_cut_file_and_a_wrong_value_are_refused() {
        assert!(error_of(&fixture("heapprofile/sites.heapprofile")[..5000]).contains("cut off"));
        assert!(
            error_of("{\"head\":\n{\"selfSize\": []}}").starts_with("line 2: column 13: expected the nodes")
        );
    }
}
