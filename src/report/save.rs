//! Writing files so that a failure loses nothing.

use std::fs;
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;

use itertools::Itertools;

use crate::model::Origin;
use crate::text::escape;

/// Why the file at a path was not written.
#[derive(Debug, thiserror::Error)]
pub enum SaveError {
    #[error("{0} is an input, and is never replaced; choose another name")]
    IsInput(String),
    #[error("cannot write {0}: {1}")]
    Io(String, io::Error),
}

/// Refuses a path that is one of `inputs`, under any name.
pub fn check_not_an_input(path: &Path, inputs: &[Origin]) -> Result<(), SaveError> {
    let file = |path: &Path| fs::metadata(path).ok().filter(fs::Metadata::is_file);
    let identity = |path: &Path| file(path).map(|file| (file.dev(), file.ino()));
    let paths = inputs.iter().filter_map(|input| match input {
        Origin::Stdin => Some(Path::new("/dev/stdin")),
        _ => input.path(),
    });
    let is_input = identity(path).is_some_and(|output| paths.filter_map(identity).contains(&output));
    if is_input { Err(SaveError::IsInput(escape::path(path))) } else { Ok(()) }
}

/// Gives `path` all of what `fill` writes, or leaves it as it was.
pub fn atomically(path: &Path, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), SaveError> {
    replace(path, fill).map_err(|error| SaveError::Io(escape::path(path), error))
}

fn replace(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let fill = |file: &fs::File| {
        let mut out = BufWriter::new(file);
        write(&mut out).and_then(|()| out.flush())
    };
    let existing = fs::metadata(path).ok();
    if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
        // A device or a pipe cannot be replaced, only written to.
        return fill(&fs::OpenOptions::new().write(true).open(path)?);
    }
    let path = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let mode = fs::Permissions::from_mode(0o666);
    let temporary = tempfile::Builder::new().prefix(".proftui").permissions(mode).tempfile_in(folder);
    // Its own message would name the temporary file.
    let temporary = temporary.map_err(|error| io::Error::from(error.kind()))?;
    if let Some(existing) = existing {
        temporary.as_file().set_permissions(existing.permissions())?;
    }
    fill(temporary.as_file())?;
    temporary.as_file().sync_all()?;
    temporary.persist(path).map(drop).map_err(|failed| failed.error)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failed_write_leaves_the_old_file_and_nothing_else() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("out");
        atomically(&path, |out| out.write_all(b"old")).unwrap();
        let failed =
            atomically(&path, |out| out.write_all(b"new").and(Err(io::ErrorKind::StorageFull.into())));
        assert!(failed.unwrap_err().to_string().contains("no storage space"));
        assert_eq!(fs::read(&path).unwrap(), b"old");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }

    #[test]
    fn an_input_is_known_through_a_link() {
        let folder = tempfile::tempdir().unwrap();
        let input = folder.path().join("input");
        let link = folder.path().join("link");
        fs::write(&input, "a 1").unwrap();
        fs::hard_link(&input, &link).unwrap();
        assert!(check_not_an_input(&link, &[Origin::File(input.clone())]).is_err());
        assert!(check_not_an_input(&folder.path().join("other"), &[Origin::File(input)]).is_ok());
    }
}
