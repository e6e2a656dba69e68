//! What a listing lacks, and the words for it.

use super::SourceFile;
use crate::analysis::{Amount, LineCosts, Lines};
use crate::binaries::{KERNEL, Missing, is_jit_map};
use crate::model::{Error, FrameInfo, Profile, Unit};

/// A part of a listing that is missing or may be wrong.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Gap {
    #[error(
        "the profile has no addresses for it. Machine code needs a perf.data, a pprof or samply profile of native \
         code, or callgrind's --dump-instr=yes"
    )]
    NoAddresses,
    #[error("its addresses are read on demand, and a pipe cannot be read again; save the profile to a file")]
    Piped,
    #[error("the profile's file has changed since it was opened; reload it")]
    Rewritten,
    #[error(
        "there is no machine code without the kernel's vmlinux; install its debug package, or give it with --binary"
    )]
    Kernel,
    #[error("a JIT made its code, which is in no file")]
    Jit,
    #[error(
        "the profile is of several builds of {0}, whose addresses cannot be told apart; open one at a time"
    )]
    SeveralBuilds(String),
    /// The cause, and what to do about it.
    #[error("there is no machine code, because {0}. {1}")]
    NoBinary(String, &'static str),
    #[error("there is no machine code: {}", .0.message())]
    Unreadable(Error),
    #[error(
        "there is no source, because {0} has no debug information. Build with -g, or install its debug package"
    )]
    NoLines(String),
    #[error("{0} was not found; say where it is with --source-root DIR or --source-map OLD=NEW")]
    NoSource(String),
    #[error("the profile has no build id for {0}, so this is the wrong code if that is another build")]
    Unchecked(String),
    /// Holds the cost, with its unit.
    #[error("{0} of its self cost has no address, and is in no row")]
    NoAddress(String),
    #[error("{0} of its self cost has no line, and is in no row")]
    NoLine(String),
    #[error("the {0} side has no lines for it")]
    OneSided(&'static str),
    #[error("{0} has changed since it was profiled")]
    Changed(String),
    #[error("{0} is newer than the profile, so its lines may have moved")]
    Newer(String),
    /// Holds the function's name, and advice on how to get lines.
    #[error("the profile has no source lines for {0}. {1}")]
    NoLineAtAll(String, &'static str),
}

impl Gap {
    pub fn no_binary(missing: &Missing, module: &str) -> Gap {
        Gap::NoBinary(missing.cause(module), missing.advice())
    }

    /// What is wrong with the text of a file, if anything. The message calls the file `name`.
    pub fn of_file(file: &SourceFile, name: &str) -> Option<Gap> {
        match file.path {
            Err(_) => Some(Gap::NoSource(name.into())),
            Ok(_) if file.is_stale => Some(Gap::Changed(name.into())),
            Ok(_) => file.is_newer.then(|| Gap::Newer(name.into())),
        }
    }

    /// The cost that a function's lines leave out.
    pub fn of_lines(LineCosts { new, old }: &LineCosts, unit: Unit) -> Vec<Gap> {
        let gap = |lines: &Lines, side| match (lines.costs.is_empty(), old) {
            (true, Some(_)) if lines.absent.self_cost == Amount::Unknown => Some(Gap::OneSided(side)),
            (true, _) => None,
            _ if lines.unplaced == 0 => None,
            (false, Some(_)) => {
                Some(Gap::NoLine(format!("on the {side} side, {}", unit.short(lines.unplaced))))
            }
            (false, None) => Some(Gap::NoLine(unit.short(lines.unplaced))),
        };
        gap(new, "new").into_iter().chain(old.as_ref().and_then(|old| gap(old, "old"))).collect()
    }
}

/// Why a function has no source lines, and how to get them.
pub fn why_no_lines(profile: &Profile, function: FrameInfo) -> &'static str {
    match function.module {
        module if is_jit_map(module) => "A JIT's map has only names.",
        KERNEL => "Give the kernel's vmlinux with --binary PATH, or install its debug package.",
        _ if profile.modules.is_empty() && profile.symbols.has_lines() => {
            "Its profiler found none for it, though it did for others."
        }
        _ => profile.how_to_get_lines(),
    }
}
