//! From the names in a file to the functions and samples of the profile.

use foldhash::HashMap;

use super::names::{Name, Names};
use crate::formats::name_budget::NameBudget;
use crate::model::{Builder, FrameId, FunctionId, Kind, Result, Row, Site, StackId, ThreadId};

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
    resolved: HashMap<Place, Function>,
    rows: HashMap<(Place, u32), Row>,
    budget: NameBudget,
}

impl Places {
    pub fn function(&mut self, place: Place, builder: &mut Builder) -> Result<Function> {
        if let Some(&function) = self.resolved.get(&place) {
            return Ok(function);
        }
        let frame = self.frame(place, 0, builder)?;
        let name = self.functions.get(place.function);
        let is_nested = without_depth(name).len() < name.len();
        let function = Function { id: builder.symbols().function_of(frame), is_nested };
        self.resolved.insert(place, function);
        Ok(function)
    }

    /// The sample that holds the self costs of a source line.
    pub fn row(&mut self, place: Place, line: u32, builder: &mut Builder) -> Result<Row> {
        if let Some(&row) = self.rows.get(&(place, line)) {
            return Ok(row);
        }
        let frame = self.frame(place, line, builder)?;
        let stack = builder.push(StackId::ROOT, frame);
        let row = builder.sample(stack, ThreadId::NONE, None);
        self.rows.insert((place, line), row);
        Ok(row)
    }

    fn frame(&mut self, place: Place, line: u32, builder: &mut Builder) -> Result<FrameId> {
        let name = without_depth(self.functions.get(place.function));
        let is_address = name.strip_prefix("0x").is_some_and(|hex| u64::from_str_radix(hex, 16).is_ok());
        let kind = if is_address || name == "???" { Kind::Unknown } else { Kind::Real };
        let (module, file) = (self.objects.known(place.object), self.files.known(place.file));
        let site = Site { module, file, line, ..Site::of_kind(name, kind) };
        self.budget.spend(&site, self.input_bytes)?;
        Ok(builder.frame(site))
    }
}

/// Drops the `'2` by which callgrind sets deeper levels of a recursion apart.
fn without_depth(name: &str) -> &str {
    let digits = name.bytes().rev().take(10).take_while(u8::is_ascii_digit).count();
    name[..name.len() - digits].strip_suffix('\'').filter(|_| digits > 0).unwrap_or(name)
}
