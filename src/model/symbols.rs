//! The function and frame tables.

use std::hash::BuildHasher;
use std::sync::OnceLock;

use foldhash::HashMap;
use foldhash::quality::FixedState;

use super::{FrameId, FunctionId, Strings, slot_at};
use crate::text::demangle::{demangle, looks_mangled, without_hash};
use crate::text::escape::visible;
use crate::text::shorten::short_name;

/// What a function's name stands for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Kind {
    /// A symbol.
    #[default]
    Real,
    /// Code with no symbol: an address, or `[unknown]`. Equal names in different modules stay apart.
    Unknown,
    /// Rows that the producer left out for being small.
    Pruned,
    /// A thread, module or file that a query made into a node.
    Group,
    /// One line of a function, which a query made into a node: `name (file:line)`.
    Line,
}

/// A frame as a file describes it. Empty text and line 0 mean that the file does not say.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FrameInfo<'a> {
    /// The symbol, mangled or not, without address, offset or source location.
    pub name: &'a str,
    pub module: &'a str,
    pub file: &'a str,
    pub line: u32,
    /// The compiler inlined this frame into its caller.
    pub inlined: bool,
    pub kind: Kind,
}

impl<'a> FrameInfo<'a> {
    /// The stand-in for pruned rows.
    pub const PRUNED: FrameInfo<'static> = FrameInfo::of_kind("(below threshold)", Kind::Pruned);

    /// A symbol of which nothing else is known.
    pub const fn named(name: &'a str) -> Self {
        FrameInfo::of_kind(name, Kind::Real)
    }

    /// A name of which only its kind is known.
    pub const fn of_kind(name: &'a str, kind: Kind) -> Self {
        FrameInfo { name, module: "", file: "", line: 0, inlined: false, kind }
    }

    /// The length of its name, module and file together, which is what it counts against [`super::Limit::NAME_USES`].
    pub fn text_bytes(&self) -> usize {
        self.name.len() + self.module.len() + self.file.len()
    }
}

#[derive(Clone, Debug)]
struct Function {
    name: u32,
    module: u32,
    file: u32,
    kind: Kind,
    first_frame: FrameId,
    key: u64,
    short: OnceLock<Box<str>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Frame {
    function: FunctionId,
    module: u32,
    file: u32,
    line: u32,
    inlined: bool,
}

/// Functions and the frames in them. Names are demangled and made safe to print here, once each.
///
/// Frames of one name are one function, whatever their file, line or module.
#[derive(Clone, Debug, Default)]
pub struct Symbols {
    strings: Strings,
    functions: Vec<Function>,
    frames: Vec<Frame>,
    /// The function of each frame again, packed tightly: every pass over the stacks reads it.
    frame_functions: Vec<FunctionId>,
    /// By the number of the name.
    named: Vec<Option<FunctionId>>,
    /// Those of [`Kind::Unknown`] that have a module, by name and module.
    scoped: HashMap<(u32, u32), FunctionId>,
    /// The frames that are not the first of their function; most functions have only one.
    later_frames: HashMap<Frame, FrameId>,
    demangled: HashMap<u32, u32>,
}

impl Symbols {
    /// The frame that `info` describes, which is added if it is new.
    pub fn intern(&mut self, info: FrameInfo) -> FrameId {
        let name = self.intern_name(info.name);
        let module = self.strings.intern(&visible(info.module));
        let file = self.strings.intern(&visible(info.file));
        let scope = if info.kind == Kind::Unknown { module } else { 0 };
        let new_function = FunctionId::at(self.functions.len());
        let new_frame = FrameId::at(self.frames.len());

        let function = match scope {
            0 => *slot_at(&mut self.named, name as usize).get_or_insert(new_function),
            _ => *self.scoped.entry((name, scope)).or_insert(new_function),
        };
        let frame = Frame { function, module, file, line: info.line, inlined: info.inlined };
        if function == new_function {
            let key = FixedState::default().hash_one((self.strings.get(name), self.strings.get(scope)));
            let kind = info.kind;
            let short = OnceLock::new();
            self.functions.push(Function { name, module, file, kind, first_frame: new_frame, key, short });
            self.frames.push(frame);
            self.frame_functions.push(function);
            return new_frame;
        }
        let known = &mut self.functions[function.index()];
        if self.frames[known.first_frame.index()] == frame {
            return known.first_frame;
        }
        if known.file == 0 {
            known.file = file;
        }
        if module != 0 && known.module != module {
            known.module = if known.module == 0 { module } else { self.strings.intern("(several)") };
        }
        self.later_frame(frame)
    }

    /// The frame at another line of the same function and file.
    pub fn at_line(&mut self, frame: FrameId, line: u32) -> FrameId {
        let moved = Frame { line, ..self.frames[frame.index()] };
        let first = self.first_frame(moved.function);
        if self.frames[first.index()] == moved { first } else { self.later_frame(moved) }
    }

    fn later_frame(&mut self, frame: Frame) -> FrameId {
        *self.later_frames.entry(frame).or_insert_with(|| {
            self.frames.push(frame);
            self.frame_functions.push(frame.function);
            FrameId::at(self.frames.len() - 1)
        })
    }

    fn intern_name(&mut self, name: &str) -> u32 {
        let name = if name.is_empty() { "(anonymous)" } else { without_hash(name) };
        let raw = self.strings.intern(&visible(name));
        if !looks_mangled(name) {
            return raw;
        }
        *self
            .demangled
            .entry(raw)
            .or_insert_with(|| demangle(name).map_or(raw, |plain| self.strings.intern(&visible(&plain))))
    }

    pub fn function_count(&self) -> usize {
        self.functions.len()
    }

    pub fn frame_count(&self) -> usize {
        self.frames.len()
    }

    /// The length of all distinct names, modules and files together.
    pub(super) fn text_bytes(&self) -> usize {
        self.strings.bytes()
    }

    pub fn functions(&self) -> impl ExactSizeIterator<Item = FunctionId> + use<> {
        (0..self.functions.len()).map(FunctionId::at)
    }

    pub fn frames(&self) -> impl ExactSizeIterator<Item = FrameId> + use<> {
        (0..self.frames.len()).map(FrameId::at)
    }

    pub fn function_of(&self, frame: FrameId) -> FunctionId {
        self.frame_functions[frame.index()]
    }

    /// One frame that can stand for the whole function.
    pub fn first_frame(&self, function: FunctionId) -> FrameId {
        self.functions[function.index()].first_frame
    }

    /// All that is known of a frame.
    pub fn frame(&self, frame: FrameId) -> FrameInfo<'_> {
        let Frame { function, module, file, line, inlined } = self.frames[frame.index()];
        let (module, file) = (self.strings.get(module), self.strings.get(file));
        FrameInfo { name: self.name(function), module, file, line, inlined, kind: self.kind(function) }
    }

    pub fn name(&self, function: FunctionId) -> &str {
        self.strings.get(self.functions[function.index()].name)
    }

    /// The name without arguments and the like; see [`short_name`].
    pub fn short_name(&self, function: FunctionId) -> &str {
        let name = self.name(function);
        let shorten = || match (self.kind(function), name.rsplit_once(" (")) {
            (Kind::Line, Some((plain, location))) => format!("{} ({location}", short_name(plain)).into(),
            _ => short_name(name).into(),
        };
        match self.kind(function) {
            Kind::Real | Kind::Line => self.functions[function.index()].short.get_or_init(shorten),
            Kind::Group if name.starts_with('/') => crate::text::shorten::file_name(name),
            _ => name,
        }
    }

    /// The module of the function's frames, or `(several)`.
    pub fn module(&self, function: FunctionId) -> Option<&str> {
        Some(self.strings.get(self.functions[function.index()].module)).filter(|module| !module.is_empty())
    }

    /// The first source file given for the function.
    pub fn file(&self, function: FunctionId) -> Option<&str> {
        Some(self.strings.get(self.functions[function.index()].file)).filter(|file| !file.is_empty())
    }

    pub fn kind(&self, function: FunctionId) -> Kind {
        self.functions[function.index()].kind
    }

    /// A hash of the function's identity, which is the same in every profile.
    pub fn key(&self, function: FunctionId) -> u64 {
        self.functions[function.index()].key
    }

    /// The function that has this [`Symbols::key`].
    pub fn with_key(&self, key: u64) -> Option<FunctionId> {
        self.functions().find(|&function| self.key(function) == key)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn frames_of_one_name_are_one_function() {
        let mut symbols = Symbols::default();
        let mangled = symbols.intern(FrameInfo { line: 3, module: "a.so", ..FrameInfo::named("_Z4walki") });
        let plain = symbols.intern(FrameInfo { line: 9, module: "b.so", ..FrameInfo::named("walk(int)") });
        assert_ne!(mangled, plain);
        assert_eq!(symbols.function_of(mangled), symbols.function_of(plain));
        assert_eq!(symbols.module(symbols.function_of(plain)), Some("(several)"));
    }

    #[test]
    fn unknown_code_is_one_function_for_each_module() {
        let mut symbols = Symbols::default();
        for module in ["a.so", "b.so", "a.so"] {
            symbols.intern(FrameInfo { module, ..FrameInfo::of_kind("[unknown]", Kind::Unknown) });
        }
        assert_eq!(symbols.function_count(), 2);
    }
}
