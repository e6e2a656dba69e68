//! Which function a frame belongs to.
//!
//! A function is known by its name, its module and the file that defines it. A profile may leave out either of the
//! last two on some frames, or give only the file of one line, and neither makes another function.

use super::{FrameInfo, Function, Kind, Symbols};
use crate::model::FunctionId;

/// The number of the empty string.
pub const NONE: u32 = 0;
/// In a [`Lookup`], any module or any file.
const ANY: u32 = u32::MAX;

/// A name, a kind, a module and a file.
pub type Lookup = (u32, Kind, u32, u32);

/// What is known of a function's identity, with its texts as numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Identity {
    pub name: u32,
    pub kind: Kind,
    pub module: u32,
    pub file: u32,
    /// The function is defined in `file`, or is known to have no file.
    pub is_defined: bool,
}

impl Identity {
    /// Whether both can describe one function.
    fn fits(&self, other: &Identity) -> bool {
        let may_share_module = self.module == other.module || self.module == NONE || other.module == NONE;
        let may_share_file = self.file == other.file || !self.is_defined || !other.is_defined;
        self.kind == other.kind
            && match self.kind {
                Kind::Real | Kind::Line => may_share_module && may_share_file,
                Kind::Unknown => self.module == other.module,
                Kind::Pruned | Kind::Group => true,
                Kind::Lost => false,
            }
    }

    /// The ways to find it among its namesakes.
    fn lookups(&self) -> [Lookup; 4] {
        let Identity { name, kind, module, file, .. } = *self;
        [(module, file), (ANY, file), (module, ANY), (ANY, ANY)]
            .map(|(module, file)| (name, kind, module, file))
    }
}

/// What a frame's file is to its function.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum FileRole {
    /// It is taken to define the function, unless it is a header.
    #[default]
    Unstated,
    Defines,
    /// The line is in it, but may have been inlined into a function of another file.
    OfLine,
}

/// Whether a frame of the same name in another file belongs to another function.
pub fn defines_its_function(FrameInfo { module, file, inlined, file_role, .. }: FrameInfo) -> bool {
    match file_role {
        FileRole::Defines => true,
        _ if inlined && !file.is_empty() => true,
        FileRole::OfLine => false,
        // Native code has lines for only some of its addresses.
        FileRole::Unstated if file.is_empty() => module.is_empty(),
        FileRole::Unstated => !is_header(file),
    }
}

/// Whether the lines of a file are mostly compiled into the functions of others: a C or C++ header, or a part of Rust's
/// standard library.
fn is_header(path: &str) -> bool {
    const EXTENSIONS: [&str; 9] = ["h", "hh", "hpp", "hxx", "tcc", "inl", "inc", "ipp", "def"];
    path.rsplit_once('.').is_some_and(|(_, extension)| EXTENSIONS.contains(&extension))
        || path.contains("/include/c++/")
        || path.starts_with("/rustc/")
}

impl Symbols {
    /// The function that fits `wanted` best, which learns what it did not know of itself.
    pub(super) fn identify(&mut self, wanted: Identity) -> Option<FunctionId> {
        let first = (*self.named.get(wanted.name as usize)?)?;
        let identity = |function: FunctionId| self.functions[function.index()].identity;
        if identity(first) == wanted && wanted.kind != Kind::Lost {
            return Some(first);
        }
        let others = wanted.lookups().into_iter().filter_map(|lookup| self.lookups.get(&lookup).copied());
        let differences = |&function: &FunctionId| {
            (identity(function).file != wanted.file, identity(function).module != wanted.module)
        };
        let fitting = [first].into_iter().chain(others).filter(|&function| identity(function).fits(&wanted));
        let found = fitting.min_by_key(differences)?;
        self.learn(found, wanted);
        Some(found)
    }

    fn learn(&mut self, function: FunctionId, new: Identity) {
        let mut known = self.functions[function.index()].identity;
        if known.module == NONE {
            known.module = new.module;
        } else if new.module != NONE && new.module != known.module {
            // Only a group or the pruned rows can span modules.
            known.module = self.strings.intern("(several)");
        }
        if !known.is_defined && (new.is_defined || known.file == NONE) {
            known.file = new.file;
            known.is_defined = new.is_defined;
        }
        if std::mem::replace(&mut self.functions[function.index()].identity, known) != known {
            self.register(function);
        }
    }

    /// Makes a function that is new, or knows more than it did, findable.
    pub(super) fn register(&mut self, function: FunctionId) {
        let Function { identity, .. } = self.functions[function.index()];
        self.functions[function.index()].key = self.hash_identity(function);
        self.qualifiers.take();
        if self.named[identity.name as usize] != Some(function) && identity.kind != Kind::Lost {
            identity
                .lookups()
                .into_iter()
                .for_each(|lookup| _ = self.lookups.entry(lookup).or_insert(function));
        }
    }
}
