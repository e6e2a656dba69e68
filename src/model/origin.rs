//! Where a profile comes from.

use std::path::{Path, PathBuf};

use crate::text::escape;

/// A file, a pipe, or a profile that is built in.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Origin {
    File(PathBuf),
    Stdin,
    /// A name, and bytes that are part of the program.
    Embedded(&'static str, &'static [u8]),
}

impl Origin {
    /// The name to use in messages.
    pub fn name(&self) -> String {
        match self {
            Origin::File(path) => escape::path(path),
            Origin::Stdin => "standard input".into(),
            Origin::Embedded(name, _) => (*name).into(),
        }
    }

    pub fn path(&self) -> Option<&Path> {
        match self {
            Origin::File(path) => Some(path),
            _ => None,
        }
    }
}
