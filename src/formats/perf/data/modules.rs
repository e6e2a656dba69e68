//! The modules that a recording maps, and their files.

use std::ops::Range;
use std::os::unix::fs::MetadataExt;
use std::sync::OnceLock;

use foldhash::HashMap;

use super::features::Features;
use super::space::Mapping;
use super::survey::Mmap;
use crate::binaries::{Binary, KERNEL, Missing, Search, VDSO, jit_map, running};
use crate::model::{Addressing, BuildId, Module};
use crate::text::shorten::file_name;

/// The prefixes of the names that the kernel gives to anonymous memory.
const ANONYMOUS: [&str; 7] = ["//anon", "/dev/zero", "/anon_hugepage", "[heap]", "[stack", "[anon:", "/SYSV"];

/// A row of [`Modules`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ModuleId(pub u32);

impl ModuleId {
    pub const UNMAPPED: ModuleId = ModuleId(0);
    pub const KERNEL: ModuleId = ModuleId(1);
}

/// A place in code that is the same in every process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Location {
    pub module: ModuleId,
    /// The offset in the module's file or, for a module with no file, the address itself.
    pub offset: u64,
}

impl Location {
    pub const UNMAPPED: Location = Location { module: ModuleId::UNMAPPED, offset: 0 };
}

/// What kind of code a module holds, which decides where its names come from.
#[derive(Debug)]
pub enum Code {
    Unmapped,
    /// `offsets` is the part of the file that was mapped.
    File {
        offsets: Range<u64>,
        inode: Option<u64>,
    },
    Jit,
    Kernel,
    /// `name` is as kallsyms has it, such as `[xfs]`.
    KernelModule {
        name: String,
        start: u64,
    },
    /// One function that the kernel made, whose name is that of the module.
    KernelSymbol,
}

#[derive(Debug)]
pub struct Mapped {
    pub module: Module,
    pub code: Code,
    binary: OnceLock<Result<Binary, Missing>>,
}

pub struct Modules<'a> {
    pub search: &'a Search,
    features: &'a Features,
    list: Vec<Mapped>,
    /// One path may have been several files in turn.
    numbers: HashMap<(Module, Option<u64>), ModuleId>,
    /// A symbol of the kernel and its address in the recording, which show where the kernel was loaded.
    pub anchor: Option<(String, u64)>,
}

impl<'a> Modules<'a> {
    pub fn new(features: &'a Features, search: &'a Search) -> Self {
        let mut modules =
            Modules { search, features, list: Vec::new(), numbers: HashMap::default(), anchor: None };
        modules.intern("[unknown]", BuildId::default(), Code::Unmapped);
        modules.intern(KERNEL, features.build_id(KERNEL), Code::Kernel);
        modules
    }

    pub fn add(&mut self, mmap: &Mmap) -> Mapping {
        let Mmap { pid, addresses, offset, path, inode, .. } = mmap;
        let recorded = |path| {
            if mmap.build_id.is_empty() { self.features.build_id(path) } else { mmap.build_id.clone() }
        };
        let build_id = recorded(path);
        let is_anonymous = ANONYMOUS.iter().any(|start| path.starts_with(start))
            || path.starts_with("/memfd:") && build_id.is_empty();
        let module = match (pid, path.strip_prefix(KERNEL)) {
            (None, Some(symbol)) => {
                self.anchor = (*offset != 0).then(|| (symbol.to_owned(), *offset));
                self.list[ModuleId::KERNEL.0 as usize].module.build_id = recorded(KERNEL);
                ModuleId::KERNEL
            }
            (None, None) => {
                let stem = file_name(path).split('.').next().unwrap_or_default().trim_matches(['[', ']']);
                let name = format!("[{}]", stem.replace('-', "_"));
                self.intern(path, build_id, Code::KernelModule { name, start: addresses.start })
            }
            (Some(pid), _) if is_anonymous => self.intern(&jit_map(*pid), BuildId::default(), Code::Jit),
            (Some(_), _) => {
                let offsets = *offset..offset.saturating_add(addresses.end - addresses.start);
                // A 32-bit process has another vdso under the same name.
                let path = if path == VDSO && addresses.end <= 1 << 32 { "[vdso32]" } else { path };
                let module = self.intern(path, recorded(path), Code::File { offsets, inode: *inode });
                return Mapping { module, bias: addresses.start.wrapping_sub(*offset) };
            }
        };
        Mapping { module, bias: 0 }
    }

    pub fn add_kernel_symbol(&mut self, name: &str) -> Mapping {
        Mapping { module: self.intern(name, BuildId::default(), Code::KernelSymbol), bias: 0 }
    }

    fn intern(&mut self, path: &str, build_id: BuildId, code: Code) -> ModuleId {
        let module = Module { path: path.into(), build_id, ..Module::default() };
        let inode = if let Code::File { inode, .. } = code { inode } else { None };
        *self.numbers.entry((module.clone(), inode)).or_insert_with(|| {
            self.list.push(Mapped { module, code, binary: OnceLock::new() });
            ModuleId(self.list.len() as u32 - 1)
        })
    }

    pub fn get(&self, module: ModuleId) -> &Mapped {
        &self.list[module.0 as usize]
    }

    /// The files of a module, which are looked for once.
    pub fn binary(&self, id: ModuleId) -> Result<&Binary, &Missing> {
        let Mapped { module, binary, .. } = self.get(id);
        let find = || {
            if self.was_replaced(id) {
                Err(Missing::Replaced)
            } else if module.path == VDSO && module.build_id.is_empty() && self.is_of_running_kernel() {
                self.search.find(&Module { build_id: running::vdso_build_id(), ..module.clone() })
            } else {
                self.search.find(module)
            }
        };
        binary.get_or_init(find).as_ref()
    }

    /// The inode that a module's file had, and the one at its path now.
    fn inodes(&self, id: ModuleId) -> Option<(u64, u64)> {
        let Mapped { module, code: Code::File { inode, .. }, .. } = self.get(id) else { return None };
        Some(((*inode)?, std::fs::metadata(&module.path).ok()?.ino()))
    }

    /// Whether the path was mapped again as another file, which is the one that is there now. perf takes the build ids
    /// when it ends, so the one that it gives for this path is that other file's.
    fn was_replaced(&self, id: ModuleId) -> bool {
        let is_mapped = |inode| self.numbers.contains_key(&(self.get(id).module.clone(), Some(inode)));
        self.inodes(id).is_some_and(|(then, now)| then != now && is_mapped(now))
    }

    /// Whether nothing shows that the file at a module's path is the one that was profiled.
    pub fn is_doubtful(&self, id: ModuleId) -> bool {
        let Module { path, build_id, .. } = &self.get(id).module;
        let is_at_path = self.binary(id).is_ok_and(|binary| binary.path() == path && path != VDSO);
        is_at_path && build_id.is_empty() && self.inodes(id).is_none_or(|(then, now)| then != now)
    }

    /// The binary that holds a location, and its address there.
    pub fn address(&self, Location { module, offset }: Location) -> Option<(&Binary, u64)> {
        let Code::File { offsets, .. } = &self.get(module).code else { return None };
        let binary = self.binary(module).ok()?;
        Some((binary, binary.address(Addressing::FileOffset, offset, offsets)?))
    }

    /// Whether this machine runs the kernel that was recorded: by its build id, its release, or else its address.
    pub fn is_of_running_kernel(&self) -> bool {
        let build_id = &self.get(ModuleId::KERNEL).module.build_id;
        match (self.features.os_release(), &self.anchor) {
            _ if !build_id.is_empty() => build_id.matches(&running::build_id()),
            (Some(release), _) => release == running::release(),
            (None, Some((symbol, address))) => {
                running::kallsyms().is_some_and(|it| it.anchor(symbol) == Some(*address))
            }
            (None, None) => false,
        }
    }
}
