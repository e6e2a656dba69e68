//! Why a module has no file, and the words for it.

use std::mem::discriminant;
use std::path::PathBuf;

use itertools::Itertools;

use crate::model::WarningKind::{Inferred, MissingSymbols};
use crate::model::{Builder, Error};
use crate::text::escape;
use crate::text::units::counted;

/// How many modules one warning names.
const MAX_LISTED: usize = 3;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Missing {
    NotFound,
    /// This file has the module's name, and another build id.
    Rebuilt(PathBuf),
    /// The profile has no build id for it, and its file is newer than the profile.
    Newer,
    /// Another file took its path while the profile was recorded.
    Replaced,
    Unreadable(Error),
    /// The profile does not say where it was loaded, and its addresses are not those of calls at any one place.
    Misfit,
    /// Only its debug file was found.
    Code,
    /// Neither a symbol nor call frame information says where a function starts.
    Bounds,
    /// No kallsyms or vmlinux is both readable and of the kernel that was recorded.
    Kernel,
    /// The recording does not say where the kernel was loaded.
    KernelAddress,
    /// Code that a JIT made, with no map of its names.
    Jit,
}

impl Missing {
    /// What is wrong with the file of `module`.
    pub fn cause(&self, module: &str) -> String {
        match self {
            Missing::NotFound | Missing::Jit => format!("{module} was not found"),
            Missing::Rebuilt(path) => {
                format!("{} was rebuilt since it was profiled: its build id differs", escape::path(path))
            }
            Missing::Newer => format!("{module} is newer than the profile, so it was probably rebuilt"),
            Missing::Misfit => {
                format!("the profile's addresses do not fit the code that was given for {module}")
            }
            Missing::Code => format!("only the debug file of {module} was found"),
            Missing::Bounds => format!("nothing in {module} says where this code starts"),
            Missing::Replaced => format!("{module} was rebuilt while it was being profiled"),
            Missing::KernelAddress => format!("the recording does not say where {module} was loaded"),
            Missing::Unreadable(error) => format!("{module} is unreadable ({})", error.message()),
            Missing::Kernel => {
                format!("the symbols of {module} are unreadable, or are those of another kernel")
            }
        }
    }

    pub fn advice(&self) -> &'static str {
        match self {
            Missing::Kernel => {
                "Open the profile as root where it was recorded, or give its vmlinux with --binary"
            }
            Missing::KernelAddress => "Record as root, to whom `kptr_restrict` shows it",
            Missing::Newer => "Give the build that was profiled with --binary PATH, under the same file name",
            Missing::Bounds => "Give the unstripped file with --binary PATH",
            Missing::Replaced => "Record with `perf record --buildid-mmap`, which tells the builds apart",
            Missing::Jit => {
                "Have the JIT write that file: node --perf-basic-prof, java -XX:+DumpPerfMapAtExit, python -X perf"
            }
            _ => "Give the build that was profiled with --binary PATH",
        }
    }
}

/// Gives one warning for each kind of cause, so that a recording from another machine does not give hundreds.
pub fn warn_of_missing(mut modules: Vec<(&str, Missing)>, builder: &mut Builder) {
    while let Some((_, first)) = modules.first().cloned() {
        let alike = modules
            .extract_if(.., |(_, missing)| discriminant(missing) == discriminant(&first))
            .collect_vec();
        let causes = listed(alike.iter().map(|(module, missing)| missing.cause(module)));
        let message = format!("some code has no names, because {causes}. {}", first.advice());
        builder.warn(None, MissingSymbols(message.into()));
    }
}

/// Says that these modules were named from files that may be other builds.
pub fn warn_of_unchecked(modules: Vec<&str>, builder: &mut Builder) {
    if !modules.is_empty() {
        let modules = listed(modules.into_iter().map(String::from));
        let message = format!(
            "the profile has no build id to check these files against, so their names are wrong if they are other \
             builds: {modules}"
        );
        builder.warn(None, Inferred(message.into()));
    }
}

fn listed(modules: impl ExactSizeIterator<Item = String>) -> String {
    let rest = modules.len().saturating_sub(MAX_LISTED);
    let more = (rest > 0).then(|| format!("likewise {}", counted(rest, "more module")));
    modules.take(MAX_LISTED).chain(more).join("; ")
}
