//! A folder of repeated runs as one profile, whose costs are their means.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use itertools::Itertools;

use super::{LoadError, Source, merge, read_one};
use crate::formats::{self, Options};
use crate::model::{Error, ErrorKind, Merger, Origin, Profile};
use crate::text::escape;
use crate::work::Progress;

/// The folder that `origin` names, unless that is one recording, as from `perf record --threads`.
pub fn folder(origin: &Origin) -> Option<&Path> {
    origin.path().filter(|path| path.is_dir() && formats::main_file(path).is_none())
}

/// Every entry that is not hidden must be a profile: to skip one would change the verdict in silence.
pub fn read(folder: &Path, options: &Options, progress: &Arc<Progress>) -> Result<Profile, LoadError> {
    let error = |cause| LoadError { file: escape::path(folder), cause };
    let paths =
        entries(folder).map_err(|cause| error(Error::new(ErrorKind::Io("list it", cause.to_string()))))?;
    let source = Source { origins: paths.into_iter().map(Origin::File).collect(), options: options.clone() };
    let read = match &source.origins[..] {
        [] => return Err(error(Error::new(ErrorKind::NotAProfile("a directory with no runs in it".into())))),
        [only] => read_one(only, options, progress),
        _ => merge::add_all(Merger::of_runs(), &source, progress),
    };
    read.map_err(|LoadError { file, cause }| {
        error(cause.with_prefix(format!("it is a directory, so each file in it is read as a run; {file}: ")))
    })
}

fn entries(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let paths: Vec<_> = fs::read_dir(folder)?.map_ok(|entry| entry.path()).try_collect()?;
    let is_hidden =
        |path: &Path| path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
    // To open a pipe or a device could block for ever.
    let is_special = |path: &Path| path.exists() && !path.is_file() && !path.is_dir();
    Ok(paths.into_iter().filter(|path| !is_hidden(path) && !is_special(path)).sorted().collect())
}
