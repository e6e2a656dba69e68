//! The JSON of a speedscope file.

use std::fmt;

use serde::Deserialize;
use serde::de::{DeserializeSeed, Deserializer, SeqAccess, Visitor};

use crate::formats::shared::json::{Loose, Number, Text};
use crate::model::{FrameId, StackId, StacksBuilder};

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub struct File<'a> {
    pub shared: Shared<'a>,
    pub profiles: Vec<Profile<'a>>,
    #[serde(default)]
    pub name: Text<'a>,
    #[serde(default)]
    pub exporter: Text<'a>,
    #[serde(default)]
    pub active_profile_index: Loose<'a>,
}

#[derive(Debug, Deserialize)]
pub struct Shared<'a> {
    #[serde(borrow)]
    pub frames: Vec<Frame<'a>>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct Frame<'a> {
    pub name: Text<'a>,
    pub file: Text<'a>,
    pub line: Loose<'a>,
}

/// Both kinds in one struct, since a tagged enum would be buffered whole until its tag is found.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Profile<'a> {
    #[serde(rename = "type")]
    pub kind: ProfileKind,
    #[serde(default, borrow)]
    pub name: Text<'a>,
    #[serde(default)]
    pub unit: ValueUnit,
    pub start_value: Option<Number>,
    #[serde(default)]
    pub samples: Samples,
    #[serde(default)]
    pub weights: Vec<Number>,
    #[serde(default)]
    pub events: Vec<Event>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ProfileKind {
    Sampled,
    Evented,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, strum::IntoStaticStr)]
#[serde(rename_all = "lowercase")]
pub enum ValueUnit {
    #[default]
    None,
    Bytes,
    Nanoseconds,
    Microseconds,
    Milliseconds,
    Seconds,
}

#[derive(Clone, Copy, Debug, Deserialize)]
pub struct Event {
    #[serde(rename = "type")]
    pub kind: EventKind,
    pub frame: u32,
    pub at: Number,
}

#[derive(Clone, Copy, Debug, Deserialize)]
pub enum EventKind {
    #[serde(rename = "O")]
    Open,
    #[serde(rename = "C")]
    Close,
}

/// Lists of frames, folded into a tree as they are read. The frames may come later in the file, so the tree's
/// frame ids are the file's indexes, not the builder's.
#[derive(Debug, Default)]
pub struct Samples {
    pub arena: StacksBuilder,
    /// The node of each sample.
    pub leaves: Vec<StackId>,
}

impl<'de> Deserialize<'de> for Samples {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(Samples::default())
    }
}

impl<'de> Visitor<'de> for Samples {
    type Value = Samples;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("a list of samples")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut samples: A) -> Result<Samples, A::Error> {
        while let Some(leaf) = samples.next_element_seed(NextStack(&mut self.arena))? {
            self.leaves.push(leaf);
        }
        Ok(self)
    }
}

struct NextStack<'a>(&'a mut StacksBuilder);

impl<'de> DeserializeSeed<'de> for NextStack<'_> {
    type Value = StackId;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<StackId, D::Error> {
        deserializer.deserialize_seq(self)
    }
}

impl<'de> Visitor<'de> for NextStack<'_> {
    type Value = StackId;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("a list of frame indexes")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut frames: A) -> Result<StackId, A::Error> {
        let mut stack = StackId::ROOT;
        while let Some(index) = frames.next_element::<u32>()? {
            stack = self.0.push(stack, FrameId::at(index as usize));
        }
        Ok(stack)
    }
}
