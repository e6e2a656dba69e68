//! From the names in a file to the functions and samples of the profile.

use foldhash::HashMap;

use super::names::{Name, Names};
use crate::formats::shared::name_budget::NameBudget;
use crate::model::{Builder, FrameId, FrameInfo, FunctionId, Kind, Result, SampleId, StackId, ThreadId};
use crate::text::decimal;

/// Code as the file names it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Place {
    pub function: Name,
    pub object: Name,
    pub file: Name,
}

/// A function as the profile knows it.
#[derive(Clone, Copy, Debug)]
pub struct Function {
    pub id: FunctionId,
    /// Its frame with no line.
    frame: FrameId,
    /// It was named `name'2` or the like: a call that runs inside another of the same function.
    pub is_nested: bool,
}

/// The names of a file, and what has been made of them.
#[derive(Debug, Default)]
pub struct Places {
    pub functions: Names,
    pub objects: Names,
    pub files: Names,
    /// How much of the file has been read.
    pub input_bytes: usize,
    /// By the function's name, the first place with that name, which for most is the only one.
    first: Vec<Option<(Place, Function)>>,
    resolved: HashMap<Place, Function>,
    rows: HashMap<(Place, u32), SampleId>,
    budget: NameBudget,
}

impl Places {
    pub fn function(&mut self, place: Place, builder: &mut Builder) -> Result<Function> {
        self.first.resize(self.first.len().max(place.function.index() + 1), None);
        let first = self.first[place.function.index()];
        if let Some(function) =
            first.and_then(
                |(known, function)| {
                    if known == place { Some(function) } else { self.resolved.get(&place).copied() }
                },
            )
        {
            return Ok(function);
        }
        let frame = self.frame(place, builder)?;
        let name = self.functions.get(place.function);
        let is_nested = without_depth(name).len() < name.len();
        let function = Function { id: builder.symbols().function_of(frame), frame, is_nested };
        if first.is_none() {
            self.first[place.function.index()] = Some((place, function));
        } else {
            self.resolved.insert(place, function);
        }
        Ok(function)
    }

    /// The sample that holds the self costs of a source line.
    pub fn row(&mut self, place: Place, line: u32, builder: &mut Builder) -> Result<SampleId> {
        if let Some(&row) = self.rows.get(&(place, line)) {
            return Ok(row);
        }
        let function = self.function(place, builder)?;
        let frame = builder.frame_at_line(function.frame, line);
        let stack = builder.push(StackId::ROOT, frame);
        let row = builder.sample(stack, ThreadId::NONE, None);
        self.rows.insert((place, line), row);
        Ok(row)
    }

    fn frame(&mut self, place: Place, builder: &mut Builder) -> Result<FrameId> {
        let name = without_depth(self.functions.get(place.function));
        let is_address = decimal::address(name).is_some();
        let kind = if is_address || name == "???" { Kind::Unknown } else { Kind::Real };
        let (module, file) = (self.objects.known(place.object), self.files.known(place.file));
        let site = FrameInfo { module, file, ..FrameInfo::of_kind(name, kind) };
        self.budget.spend(&site, self.input_bytes)?;
        Ok(builder.frame(site))
    }
}

/// Drops the `'2` by which callgrind sets deeper levels of a recursion apart.
fn without_depth(name: &str) -> &str {
    let digits = name.bytes().rev().take(10).take_while(u8::is_ascii_digit).count();
    name[..name.len() - digits].strip_suffix('\'').filter(|_| digits > 0).unwrap_or(name)
}
