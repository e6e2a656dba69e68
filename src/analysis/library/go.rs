//! Finds Go's standard library. A path does not tell it: programs lie in a `go/src/` too, under the default GOPATH.
//!
//! ```text
//! runtime.main  /usr/local/go/src/runtime/proc.go
//! main.main     /home/ann/go/src/app/main.go
//! ```

use foldhash::HashSet;

use crate::model::Symbols;

/// The folders that hold the package `runtime`. Merged or compared profiles may have several.
#[derive(Debug)]
pub struct GoRoots(HashSet<String>);

impl GoRoots {
    /// A build with `-trimpath` has no root, and is left to the patterns for names.
    pub fn of(symbols: &Symbols) -> Self {
        let in_runtime =
            symbols.functions().filter(|&function| symbols.name(function).starts_with("runtime."));
        let files = in_runtime.filter_map(|function| symbols.file(function)).filter(|file| is_go(file));
        let roots = files.filter_map(|file| file.rsplit_once('/')?.0.strip_suffix("/runtime"));
        GoRoots(roots.map(str::to_owned).collect())
    }

    /// Whether a file is in the standard library. `None` if it is not Go, or if no root is known.
    pub fn contains(&self, file: &str) -> Option<bool> {
        let mut folders = file.match_indices('/').map(|(end, _)| &file[..end]);
        let is_inside = !self.0.is_empty() && folders.any(|folder| self.0.contains(folder));
        let is_absolute = file.starts_with('/') || file.get(1..3) == Some(":/");
        (is_inside || !self.0.is_empty() && is_absolute && file.ends_with(".go")).then_some(is_inside)
    }
}

fn is_go(file: &str) -> bool {
    file.ends_with(".go") || file.ends_with(".s")
}
