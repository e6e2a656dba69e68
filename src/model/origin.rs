//! Where a profile comes from.

use std::path::{Path, PathBuf};

use super::Url;
use crate::text::escape;

/// A file, a pipe, a URL, or a profile that is built in.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Origin {
    File(PathBuf),
    Stdin,
    Url(Url),
    /// A name, and bytes that are part of the program.
    Embedded(&'static str, &'static [u8]),
}

impl Origin {
    /// The name to use in messages.
    pub fn name(&self) -> String {
        match self {
            Origin::File(path) => escape::path(path),
            Origin::Url(url) => url.to_string(),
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

    /// Whether it can be read only once, as standard input and a named pipe can.
    pub fn is_pipe(&self) -> bool {
        let is_special = |path: &Path| path.exists() && !path.is_file() && !path.is_dir();
        *self == Origin::Stdin || self.path().is_some_and(is_special)
    }

    pub fn path(&self) -> Option<&Path> {
        match self {
            Origin::File(path) => Some(path),
            _ => None,
        }
    }
}
