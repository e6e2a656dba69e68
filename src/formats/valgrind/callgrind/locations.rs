//! From the names in a file to the functions and samples of the profile.

use foldhash::HashMap;

use super::names::{Name, Names};
use crate::formats::valgrind::{is_nested, known, without_depth};
use crate::model::{
    Budget, Builder, FileRole, FrameId, FrameInfo, FunctionId, Kind, LabelsId, Result, SampleId, StackId,
    slot_at,
};
use crate::text::decimal;

/// A function, an object and a source file, as the `fn=`, `ob=` and `fl=` lines name them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Location {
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

/// The file's name tables, and the functions and samples already made from them.
#[derive(Debug, Default)]
pub struct Locations {
    pub functions: Names,
    pub objects: Names,
    pub files: Names,
    pub file_role: FileRole,
    /// Counts the bytes of names against [`Limit::NAME_USES`](crate::model::Limit::NAME_USES).
    pub budget: Budget,
    /// For each function name, the first location that had it. Most names have only one, which saves a hash lookup.
    first: Vec<Option<(Location, Function)>>,
    resolved: HashMap<Location, Function>,
    rows: HashMap<(Location, Name, u32, u64), SampleId>,
}

impl Locations {
    pub fn function(&mut self, location: Location, builder: &mut Builder) -> Result<Function> {
        let index = location.function.0 as usize;
        let first = *slot_at(&mut self.first, index);
        let same = first.filter(|(first, _)| *first == location).map(|(_, function)| function);
        if let Some(function) = same.or_else(|| first.and_then(|_| self.resolved.get(&location).copied())) {
            return Ok(function);
        }
        let frame = self.frame(location, builder)?;
        let is_nested = is_nested(self.functions.get(location.function));
        let function = Function { id: builder.symbols().function_of(frame), frame, is_nested };
        if first.is_none() {
            self.first[index] = Some((location, function));
        } else {
            self.resolved.insert(location, function);
        }
        Ok(function)
    }

    /// The sample that holds the self costs of a source line or of an instruction. Its `file` is not the function's
    /// if the line was inlined.
    pub fn row(
        &mut self,
        location: Location,
        file: Name,
        line: u32,
        address: u64,
        builder: &mut Builder,
    ) -> Result<SampleId> {
        if let Some(&row) = self.rows.get(&(location, file, line, address)) {
            return Ok(row);
        }
        let function = self.function(location, builder)?;
        let frame = if file == location.file {
            builder.frame_at(function.frame, line, address)
        } else {
            let info = FrameInfo { file: known(self.files.get(file)), line, address, ..FrameInfo::default() };
            self.budget.spend(info.text_bytes())?;
            builder.frame_in(function.id, info)
        };
        let stack = builder.push(StackId::ROOT, frame);
        let row = builder.sample(stack, LabelsId::NONE, None);
        self.rows.insert((location, file, line, address), row);
        Ok(row)
    }

    fn frame(&mut self, location: Location, builder: &mut Builder) -> Result<FrameId> {
        let name = without_depth(self.functions.get(location.function));
        let kind = if name == "???" || decimal::address(name).is_some() { Kind::Unknown } else { Kind::Real };
        let module = known(self.objects.get(location.object));
        let file = known(self.files.get(location.file));
        let info = FrameInfo { module, file, file_role: self.file_role, ..FrameInfo::of_kind(name, kind) };
        self.budget.spend(info.text_bytes())?;
        Ok(builder.frame(info))
    }
}
