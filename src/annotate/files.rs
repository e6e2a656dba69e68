//! Finds and reads the source files that a profile names.

use std::fs::File;
use std::io::{ErrorKind, Read};
use std::path::{Component, Path, PathBuf};
use std::time::SystemTime;

use rustix::fs::{Mode, OFlags, open};

use crate::analysis::Query;
use crate::load::Source;
use crate::model::{Origin, Unit};
use crate::text::escape;

/// The largest source file that is shown.
const MAX_SIZE: u64 = 16 << 20;
/// How many entries below a root are looked at for a file whose folder is not known.
const MAX_ENTRIES: usize = 100_000;
/// How many of the paths tried for a missing file are listed.
const MAX_TRIED: usize = 10;

/// How many of the last components of a recorded path are tried below each root.
const MAX_COMPONENTS: usize = 12;

/// Where to look for source files.
#[derive(Clone, Debug, Default)]
pub struct SourcePaths {
    pub roots: Vec<PathBuf>,
    /// The start of a recorded path, and what stands in its place now.
    pub prefixes: Vec<(String, String)>,
}

/// Reads the source files of one profile.
#[derive(Clone, Debug)]
pub struct SourceFiles {
    paths: SourcePaths,
    /// The profile's own folder, and its baseline's.
    beside: Option<PathBuf>,
    beside_old: Option<PathBuf>,
    /// When the profile was written, if that is known.
    written: Option<SystemTime>,
}

impl SourceFiles {
    /// The file that the profile calls `recorded`, with its lines; or each path tried, with the reason.
    pub fn read(&self, recorded: &str) -> Result<(PathBuf, Vec<String>), Vec<String>> {
        self.paths.read(recorded, self.beside.as_deref())
    }

    /// Like [`SourceFiles::read`], for a file that the baseline names.
    pub fn read_old(&self, recorded: &str) -> Result<(PathBuf, Vec<String>), Vec<String>> {
        self.paths.read(recorded, self.beside_old.as_deref())
    }

    /// Whether a file that was found has been written since the profile was.
    pub fn is_newer(&self, path: &Path) -> bool {
        self.written.is_some_and(|written| modified(path) > Some(written))
    }
}

impl SourcePaths {
    pub fn of(&self, source: &Source, query: &Query) -> SourceFiles {
        let folder = |origins: &[Origin]| Some(origins.first()?.path()?.parent()?.to_owned());
        let beside = folder(&source.origins);
        let beside_old = query.baseline.as_ref().and_then(|old| folder(&old.origins)).or(beside.clone());
        let written = source.origins.iter().filter_map(|origin| modified(origin.path()?)).max();
        SourceFiles { paths: self.clone(), beside, beside_old, written }
    }

    fn read(&self, recorded: &str, beside: Option<&Path>) -> Result<(PathBuf, Vec<String>), Vec<String>> {
        let recorded = PathBuf::from(recorded.trim_start_matches("file://").replace('\\', "/"));
        let mapped = self.prefixes.iter().filter_map(|(old, new)| {
            Some(Path::new(new).join(recorded.strip_prefix(old.replace('\\', "/")).ok()?))
        });
        let parts = Vec::from_iter(recorded.components().filter(|part| matches!(part, Component::Normal(_))));
        let starts = parts.len().saturating_sub(MAX_COMPONENTS)..parts.len();
        let ends = Vec::from_iter(starts.map(|start| PathBuf::from_iter(&parts[start..])));
        let rooted = self.roots.iter().flat_map(|root| ends.iter().map(|end| root.join(end)));
        let nearby = beside.filter(|_| recorded.is_relative()).map(|folder| folder.join(&recorded));
        // Some profilers record only a file's own name.
        let searched =
            self.roots.iter().filter(|_| parts.len() == 1).filter_map(|root| find_below(root, &recorded));

        let mut tried = Vec::new();
        for path in mapped.chain(rooted).chain([recorded.clone()]).chain(nearby).chain(searched) {
            match read_lines(&path) {
                Ok(lines) => return Ok((std::path::absolute(&path).unwrap_or(path), lines)),
                Err(reason) => tried.push(format!("{}: {reason}", escape::path(&path))),
            }
        }
        tried.dedup();
        tried.truncate(MAX_TRIED);
        Err(tried)
    }
}

fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().and_then(|metadata| metadata.modified()).ok()
}

fn find_below(root: &Path, name: &Path) -> Option<PathBuf> {
    let mut pending = std::collections::VecDeque::from([root.to_owned()]);
    let mut seen = 0;
    while let Some(folder) = pending.pop_front().filter(|_| seen < MAX_ENTRIES) {
        for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
            seen += 1;
            let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
            if entry.file_name() == name {
                return Some(entry.path());
            } else if !is_hidden && entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                pending.push_back(entry.path());
            }
        }
    }
    None
}

fn reason(error: std::io::Error) -> String {
    if error.kind() == ErrorKind::NotFound { "no such file".into() } else { error.kind().to_string() }
}

/// The path comes from a stranger's profile: it may name a device, a pipe or something huge.
fn read_lines(path: &Path) -> Result<Vec<String>, String> {
    let size = |metadata: std::io::Result<std::fs::Metadata>| match metadata.map_err(reason)? {
        metadata if !metadata.is_file() => Err("not a regular file".to_owned()),
        metadata if metadata.len() > MAX_SIZE => {
            Err(format!("larger than {}, which is the limit", Unit::Bytes.short(MAX_SIZE as i64)))
        }
        metadata => Ok(metadata.len()),
    };
    // Before opening, since that alone can act on a device; and after, since the path may have changed.
    size(path.metadata())?;
    let flags = OFlags::RDONLY | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
    let file = File::from(open(path, flags, Mode::empty()).map_err(|error| reason(error.into()))?);
    let mut bytes = Vec::new();
    (&file).take(size(file.metadata())?).read_to_end(&mut bytes).map_err(reason)?;
    let text = escape::decode(&bytes).replace('\t', "    ");
    Ok(text.lines().map(|line| escape::visible(line).into_owned()).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_moved_tree_is_found_by_root_by_prefix_and_by_name() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::create_dir(folder.path().join("lib")).unwrap();
        std::fs::write(folder.path().join("lib/a.c"), "int a;\r\n\x1b[2J").unwrap();
        let by_root = SourcePaths { roots: vec![folder.path().into()], prefixes: Vec::new() };
        let prefixes = vec![("/ci".into(), folder.path().display().to_string())];
        let by_prefix = SourcePaths { roots: Vec::new(), prefixes };
        let cases = [(&by_root, "/ci/job/lib/a.c"), (&by_root, "a.c"), (&by_prefix, "/ci/lib/a.c")];
        for (paths, recorded) in cases {
            assert_eq!(paths.read(recorded, None).unwrap().1, ["int a;", r"\x1b[2J"]);
        }
    }

    #[test]
    fn only_regular_files_of_bounded_size_are_read() {
        let tried = SourcePaths::default().read("/dev/zero", None).unwrap_err();
        assert_eq!(tried, ["/dev/zero: not a regular file"]);
        let huge = tempfile::NamedTempFile::new().unwrap();
        huge.as_file().set_len(MAX_SIZE + 1).unwrap();
        assert!(read_lines(huge.path()).unwrap_err().contains("16.0 MiB"));
    }
}
