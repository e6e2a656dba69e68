//! The executables and libraries that a profile's addresses are in.

use std::fmt;

/// perf keeps this many bytes of a build id. Before version 5.10 it filled a shorter one up with zeros.
const PERF_LENGTH: usize = 20;

/// What a linker stamps on a binary to tell it from every other build. Empty if it is not known.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BuildId(Box<[u8]>);

impl BuildId {
    /// Empty unless the text is pairs of hexadecimal digits.
    pub fn parse(text: &str) -> BuildId {
        let byte =
            |pair: &[u8]| u8::from_str_radix(str::from_utf8(pair).ok().filter(|it| it.len() == 2)?, 16).ok();
        BuildId(text.as_bytes().chunks(2).map(byte).collect::<Option<_>>().unwrap_or_default())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether both are known, and stand for the same build.
    pub fn matches(&self, other: &BuildId) -> bool {
        let as_perf_keeps = |id: &BuildId| -> [u8; PERF_LENGTH] {
            std::array::from_fn(|at| id.0.get(at).copied().unwrap_or(0))
        };
        let is_perfs = self.0.len() == PERF_LENGTH || other.0.len() == PERF_LENGTH;
        let is_same = self == other || is_perfs && as_perf_keeps(self) == as_perf_keeps(other);
        is_same && !self.is_empty() && !other.is_empty()
    }
}

impl From<&[u8]> for BuildId {
    fn from(bytes: &[u8]) -> BuildId {
        BuildId(bytes.into())
    }
}

impl fmt::Display for BuildId {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.0.iter().try_for_each(|byte| write!(out, "{byte:02x}"))
    }
}

/// How a profile counts the addresses in a module.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Addressing {
    /// As the module's file does, and objdump.
    #[default]
    Virtual,
    /// As offsets in its file.
    FileOffset,
    /// From the start of its first segment.
    Relative,
    /// As the process did, without saying where that had the module.
    Loaded,
}

/// What is needed to find a module's file again.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Module {
    /// Where the file was on the machine that was profiled, or a name such as `[vdso]`. Frames have this, or its last part.
    pub path: String,
    pub build_id: BuildId,
    pub addressing: Addressing,
}

#[test]
fn a_build_id_matches_perfs_padded_copy_and_never_an_unknown_one() {
    let id = |bytes: &[u8]| BuildId::from(bytes);
    assert!(id(&[7; 8]).matches(&id(&[&[7; 8][..], &[0; 12]].concat())));
    assert!(id(&[7; 32]).matches(&id(&[7; 20])));
    assert!(
        !id(&[7; 8]).matches(&id(&[7; 16])) && !id(&[]).matches(&id(&[])) && !id(&[]).matches(&id(&[0; 20]))
    );
}
