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

    /// The name of the profile that these make together, such as `cpu.txt +2` for three files.
    pub fn name_of_all(origins: &[Origin]) -> String {
        match origins {
            [] => String::new(),
            [only] => only.name(),
            [first, others @ ..] => format!("{} +{}", first.name(), others.len()),
        }
    }

    pub fn path(&self) -> Option<&Path> {
        match self {
            Origin::File(path) => Some(path),
            _ => None,
        }
    }
}
