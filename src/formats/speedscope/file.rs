//! The JSON of a speedscope file.

use serde::Deserialize;

use crate::formats::shared::json::{Document, Loose, Number, Numbers, Text};
use crate::formats::shared::spellings::Spellings;
use crate::model::{FrameId, FrameInfo, Result, Room, StackId, Stacks, StacksBuilder};

#[derive(Debug, Default)]
pub struct File {
    /// Those of `shared`.
    pub frames: Spellings,
    pub profiles: Vec<Profile>,
    pub name: Text<'static>,
    pub exporter: Text<'static>,
    pub active_profile_index: Option<Number>,
}

impl File {
    pub fn read(document: &mut Document) -> Result<File> {
        let mut file = File::default();
        document.fields(&["shared", "profiles"], |document, key| {
            match key {
                "shared" => document.fields(&["frames"], |document, key| match key {
                    "frames" => read_frames(document, &mut file.frames),
                    _ => Ok(()),
                })?,
                "profiles" => file.profiles = document.array(Profile::read)?,
                "name" => file.name = document.text()?,
                "exporter" => file.exporter = document.text()?,
                "activeProfileIndex" => file.active_profile_index = document.any()?.number(),
                _ => {}
            }
            Ok(())
        })?;
        document.end()?;
        Ok(file)
    }
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Frame<'a> {
    name: Text<'a>,
    file: Text<'a>,
    line: Loose<'a>,
}

fn read_frames(document: &mut Document, all: &mut Spellings) -> Result<()> {
    document.scan(
        |frames: &mut Spellings, frame| {
            let Frame { name, file, line } = frame.parse()?;
            frames.push(FrameInfo { file: &file, line: line.line(), ..FrameInfo::named(&name) });
            Ok(())
        },
        |frames| {
            all.append(frames);
            Ok(())
        },
    )
}

/// Of either kind, since that may be the last thing that it says.
#[derive(Debug, Default)]
pub struct Profile {
    pub kind: ProfileKind,
    pub name: Text<'static>,
    pub unit: ValueUnit,
    pub start_value: Option<Number>,
    pub samples: Samples,
    pub weights: Numbers,
    pub events: Vec<Event>,
}

impl Profile {
    fn read(document: &mut Document) -> Result<Profile> {
        let mut profile = Profile::default();
        document.fields(&["type"], |document, key| {
            match key {
                "type" => profile.kind = document.value()?,
                "name" => profile.name = document.text()?,
                "unit" => profile.unit = document.value()?,
                "startValue" => profile.start_value = document.value()?,
                "samples" => profile.samples = Samples::read(document)?,
                "weights" => profile.weights = document.numbers()?,
                "events" => profile.events = document.list(|event| event.parse())?,
                _ => {}
            }
            Ok(())
        })?;
        Ok(profile)
    }
}

#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ProfileKind {
    #[default]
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
    pub arena: Stacks,
    /// The node of each sample.
    pub leaves: Vec<StackId>,
}

impl Samples {
    fn read(document: &mut Document) -> Result<Samples> {
        let mut arena = StacksBuilder::default();
        let mut leaves = Vec::new();
        let mut room = Room::default();
        let merge = |samples: &mut Vec<Vec<u32>>| {
            let before = arena.stacks().count();
            let frame = |index: u32| FrameId::at(index as usize);
            let starts = arena.find_starts(samples.iter().map(Vec::as_slice), |index| Some(frame(index)));
            for (frames, (start, depth)) in samples.drain(..).zip(starts) {
                leaves.push(
                    frames[depth..].iter().fold(start, |stack, &index| arena.push(stack, frame(index))),
                );
            }
            room.grow((arena.stacks().count() - before) * size_of::<(StackId, FrameId)>())
        };
        document.scan(|samples: &mut Vec<_>, sample| sample.parse().map(|it| samples.push(it)), merge)?;
        Ok(Samples { arena: arena.finish(), leaves })
    }
}
