//! The function and frame tables.

mod identity;
mod matching;
mod namesakes;
#[cfg(test)]
mod tests;

use std::hash::BuildHasher;
use std::sync::OnceLock;

use foldhash::HashMap;
use foldhash::quality::FixedState;

pub use self::identity::FileRole;
use self::identity::{Identity, Lookup, defines_its_function};
use super::{FrameId, FunctionId, Strings, slot_at};
use crate::text::demangle::{demangle, looks_mangled, without_hash};
use crate::text::escape::visible;
use crate::text::shorten::short_name;

/// What a function's name stands for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Kind {
    /// A symbol.
    #[default]
    Real,
    /// Code with no symbol: an address, or `[unknown]`. Equal names in different modules stay apart.
    Unknown,
    /// A row of a pasted report whose name is gone. Each is a function of its own.
    Lost,
    /// Rows that the producer left out for being small.
    Pruned,
    /// A thread, module or file that a query made into a node.
    Group,
    /// One line of a function, which a query made into a node: `name (file:line)`.
    Line,
}

impl Kind {
    /// Whether its cost belongs to functions that the profile does not name.
    pub fn stands_for_others(self) -> bool {
        matches!(self, Kind::Lost | Kind::Pruned)
    }
}

/// A frame as a file describes it. Empty text and line 0 mean that the file does not say.
#[derive(Clone, Copy, Debug, Default, Eq)]
pub struct FrameInfo<'a> {
    /// The symbol, mangled or not, without address, offset or source location.
    pub name: &'a str,
    pub module: &'a str,
    pub file: &'a str,
    pub line: u32,
    /// An address inside its instruction, counted as its [`super::Module`] says, or 0. Of the frames that were inlined
    /// at one address, only the innermost has it.
    pub address: u64,
    /// The compiler inlined this frame into its caller.
    pub inlined: bool,
    pub file_role: FileRole,
    pub kind: Kind,
}

/// Frames are equal if they show the same. The file's role only steers which function a frame is given to.
impl PartialEq for FrameInfo<'_> {
    fn eq(&self, other: &Self) -> bool {
        let shown =
            |frame: &Self| (frame.name, frame.module, frame.file, frame.line, frame.inlined, frame.kind);
        shown(self) == shown(other)
    }
}

impl<'a> FrameInfo<'a> {
    /// The stand-in for pruned rows.
    pub const PRUNED: FrameInfo<'static> = FrameInfo::of_kind("(below threshold)", Kind::Pruned);

    /// A row whose name is gone.
    pub const LOST: FrameInfo<'static> = FrameInfo::of_kind("(name lost)", Kind::Lost);

    /// A symbol of which nothing else is known.
    pub const fn named(name: &'a str) -> Self {
        FrameInfo::of_kind(name, Kind::Real)
    }

    /// A name of which only its kind is known.
    pub const fn of_kind(name: &'a str, kind: Kind) -> Self {
        FrameInfo {
            name,
            module: "",
            file: "",
            line: 0,
            address: 0,
            inlined: false,
            file_role: FileRole::Unstated,
            kind,
        }
    }

    /// The length of its name, module and file together, which is what it counts against [`super::Limit::NAME_USES`].
    pub fn text_bytes(&self) -> usize {
        self.name.len() + self.module.len() + self.file.len()
    }
}

#[derive(Clone, Debug)]
struct Function {
    identity: Identity,
    first_frame: FrameId,
    key: u64,
    short: OnceLock<Box<str>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Frame {
    function: FunctionId,
    file: u32,
    line: u32,
    address: u64,
    inlined: bool,
}

impl Frame {
    fn new(function: FunctionId, file: u32, FrameInfo { line, address, inlined, .. }: FrameInfo) -> Frame {
        Frame { function, file, line, address, inlined }
    }
}

/// Functions and the frames in them. Names are demangled and made safe to print here, once each.
#[derive(Clone, Debug, Default)]
pub struct Symbols {
    strings: Strings,
    functions: Vec<Function>,
    frames: Vec<Frame>,
    /// The function of each frame again, packed tightly: every pass over the stacks reads it.
    frame_functions: Vec<FunctionId>,
    /// By the number of a name, the first function that has it. Most names have no other, and need no hashing.
    named: Vec<Option<FunctionId>>,
    /// The later functions of a name, in a list and by what else is known of them.
    namesakes: HashMap<u32, Vec<FunctionId>>,
    lookups: HashMap<Lookup, FunctionId>,
    qualifiers: OnceLock<HashMap<FunctionId, String>>,
    named_callers: HashMap<FunctionId, u32>,
    /// The frames that are not the first of their function; most functions have only one.
    later_frames: HashMap<Frame, FrameId>,
    demangled: HashMap<u32, u32>,
}

impl Symbols {
    /// The frame that `info` describes, which is added if it is new.
    pub fn intern(&mut self, info: FrameInfo) -> FrameId {
        let identity = self.intern_identity(info);
        self.intern_frame(identity, identity.file, info)
    }

    /// The same frame as one of another table, in the function that fits all which that table knows of its function.
    pub fn intern_from(&mut self, other: &Symbols, frame: FrameId) -> FrameId {
        let identity = self.intern_identity(other.function_info(other.function_of(frame)));
        let file = self.strings.intern(other.frame(frame).file);
        self.intern_frame(identity, file, other.frame(frame))
    }

    fn intern_frame(&mut self, identity: Identity, file: u32, info: FrameInfo) -> FrameId {
        let frame = |function| Frame::new(function, file, info);
        match self.identify(identity) {
            Some(function) => self.add_frame(frame(function)),
            None => self.add_function(identity, frame(FunctionId::at(self.functions.len()))),
        }
    }

    /// The frame of a known function that has the file, the line, the address and the inlining of `info`.
    pub fn intern_in(&mut self, function: FunctionId, info: FrameInfo) -> FrameId {
        let file = self.strings.intern(&visible(info.file));
        self.add_frame(Frame::new(function, file, info))
    }

    /// The frame at another line and address of the same function and file.
    pub fn moved(&mut self, frame: FrameId, line: u32, address: u64) -> FrameId {
        self.add_frame(Frame { line, address, ..self.frames[frame.index()] })
    }

    fn intern_identity(&mut self, info: FrameInfo) -> Identity {
        Identity {
            name: self.intern_name(info.name),
            kind: info.kind,
            module: self.strings.intern(&visible(info.module)),
            file: self.strings.intern(&visible(info.file)),
            is_defined: defines_its_function(info),
        }
    }

    fn add_function(&mut self, identity: Identity, frame: Frame) -> FrameId {
        let first_frame = FrameId::at(self.frames.len());
        self.functions.push(Function { identity, first_frame, key: 0, short: OnceLock::new() });
        self.frames.push(frame);
        self.frame_functions.push(frame.function);
        if *slot_at(&mut self.named, identity.name as usize).get_or_insert(frame.function) != frame.function {
            self.namesakes.entry(identity.name).or_default().push(frame.function);
        }
        self.register(frame.function);
        first_frame
    }

    /// Adds a function of another table as a new one, whatever it resembles here.
    fn copy(&mut self, other: &Symbols, function: FunctionId) -> FunctionId {
        let first = other.frame(other.first_frame(function));
        let identity = self.intern_identity(other.function_info(function));
        let file = self.strings.intern(first.file);
        let copy = FunctionId::at(self.functions.len());
        self.add_function(identity, Frame::new(copy, file, first));
        self.named_callers.extend(other.named_caller(function).map(|name| (copy, self.strings.intern(name))));
        copy
    }

    fn hash_identity(&self, function: FunctionId) -> u64 {
        let Identity { name, kind, module, file, .. } = self.functions[function.index()].identity;
        let texts = [name, module, file].map(|text| self.strings.get(text));
        match kind {
            Kind::Pruned | Kind::Group => FixedState::default().hash_one((kind, texts[0])),
            Kind::Lost => FixedState::default().hash_one((kind, function)),
            Kind::Real | Kind::Unknown | Kind::Line => FixedState::default().hash_one((kind, texts)),
        }
    }

    /// The functions whose name has this number.
    fn with_name(&self, name: u32) -> impl Iterator<Item = FunctionId> {
        let first = self.named.get(name as usize).into_iter().flatten();
        first.chain(self.namesakes.get(&name).into_iter().flatten()).copied()
    }

    fn add_frame(&mut self, frame: Frame) -> FrameId {
        let first = self.first_frame(frame.function);
        if self.frames[first.index()] == frame {
            return first;
        }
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

    pub fn has_inlined(&self) -> bool {
        self.frames.iter().any(|frame| frame.inlined)
    }

    /// See [`FrameInfo::address`].
    pub fn address(&self, frame: FrameId) -> u64 {
        self.frames[frame.index()].address
    }

    /// What is the same for all the frames of one line.
    pub fn without_address(&self, frame: FrameId) -> impl PartialEq + use<> {
        Frame { address: 0, ..self.frames[frame.index()] }
    }

    pub fn is_inlined(&self, frame: FrameId) -> bool {
        self.frames[frame.index()].inlined
    }

    pub fn has_lines(&self) -> bool {
        self.frames.iter().any(|frame| frame.line > 0)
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
        let Frame { function, file, line, address, inlined } = self.frames[frame.index()];
        FrameInfo { file: self.strings.get(file), line, address, inlined, ..self.function_info(function) }
    }

    /// What a function is known by, as a frame with no line.
    pub fn function_info(&self, function: FunctionId) -> FrameInfo<'_> {
        let Identity { name, kind, module, file, is_defined } = self.functions[function.index()].identity;
        let [name, module, file] = [name, module, file].map(|text| self.strings.get(text));
        let file_role = if is_defined { FileRole::Defines } else { FileRole::OfLine };
        FrameInfo { name, module, file, line: 0, address: 0, inlined: false, file_role, kind }
    }

    pub fn name(&self, function: FunctionId) -> &str {
        self.strings.get(self.functions[function.index()].identity.name)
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

    /// For a file that stands as a group, it may be `(several)`.
    pub fn module(&self, function: FunctionId) -> Option<&str> {
        Some(self.strings.get(self.functions[function.index()].identity.module))
            .filter(|module| !module.is_empty())
    }

    /// The file that defines the function, or else the first that one of its lines is in.
    pub fn file(&self, function: FunctionId) -> Option<&str> {
        Some(self.strings.get(self.functions[function.index()].identity.file)).filter(|file| !file.is_empty())
    }

    pub fn kind(&self, function: FunctionId) -> Kind {
        self.functions[function.index()].identity.kind
    }

    /// A hash of the function's identity, which is the same under every query and after a reload.
    pub fn key(&self, function: FunctionId) -> u64 {
        self.functions[function.index()].key
    }

    /// The function that has this [`Symbols::key`].
    pub fn with_key(&self, key: u64) -> Option<FunctionId> {
        self.functions().find(|&function| self.key(function) == key)
    }
}
