//! Finds the files of a module, where debuggers and perf look for them.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::SystemTime;

use super::elf::Elf;
use super::places::Places;
use super::{Binary, KERNEL, Missing, VDSO, running};
use crate::model::{BuildId, Module, Result};
use crate::text::escape;
use crate::work::Progress;

/// How many files of a `--binary` folder are opened to learn their build ids.
const MAX_FOLDER: usize = 20_000;
/// What a copy of a binary may have at the end of its name.
const WRAPPERS: [&str; 3] = ["gz", "zst", "debug"];

/// The places in which modules' files are looked for.
#[derive(Debug, Default)]
pub struct Search {
    /// What `--binary` names: ELF files, tables of symbols in text, and folders.
    files: Vec<Arc<Elf>>,
    tables: Vec<PathBuf>,
    folders: Vec<PathBuf>,
    /// The ELF files in those folders.
    listed: OnceLock<Vec<(BuildId, PathBuf)>>,
    places: Places,
    /// When the profile was written, if that is known.
    written: Option<SystemTime>,
    progress: Arc<Progress>,
}

impl Search {
    /// Fails if one of the `given` paths is neither a folder nor a file that could name anything.
    pub fn new(given: &[PathBuf], profile: Option<&Path>, progress: &Arc<Progress>) -> Result<Search> {
        let mut search = Search {
            places: Places::of_user(),
            written: profile.and_then(modified),
            progress: Arc::clone(progress),
            ..Search::default()
        };
        for path in given {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            if path.is_dir() {
                search.folders.push(path.clone());
            } else if path.is_file() && (name.ends_with(".map") || name == "kallsyms") {
                search.tables.push(path.clone());
            } else {
                let blame = format!("--binary {}: ", escape::path(path));
                let elf = Elf::open_given(path, progress).map_err(|error| error.with_prefix(blame))?;
                search.files.push(Arc::new(elf));
            }
        }
        Ok(search)
    }

    /// The ELF files that `--binary` names, for profiles that do not say which modules they have.
    pub fn given(&self) -> impl Iterator<Item = Binary> {
        self.files.iter().map(|elf| self.complete(Arc::clone(elf), None))
    }

    /// Whether `--binary` gives a file with this module's name.
    pub fn is_given(&self, path: &Path) -> bool {
        self.given_namesakes(path).next().is_some()
    }

    /// The files of this name that `--binary` gives, directly or in a folder.
    pub fn given_tables(&self, name: &str) -> impl Iterator<Item = PathBuf> {
        let named = self.tables.iter().filter(move |path| path.ends_with(name)).cloned();
        named.chain(self.folders.iter().map(move |folder| folder.join(name)))
    }

    /// The progress of the job that this search is a part of.
    pub fn progress(&self) -> &Progress {
        &self.progress
    }

    pub fn places(&self) -> &Places {
        &self.places
    }

    /// The files of a module. One with another build id is never taken.
    pub fn find(&self, module: &Module) -> Result<Binary, Missing> {
        let Module { path, build_id, .. } = module;
        let recorded = Some(Path::new(path)).filter(|path| path.is_absolute());
        let mut namesakes = self.given_namesakes(Path::new(path));
        if build_id.is_empty() {
            // A folder may well be the one that the program ran from, which vouches for nothing.
            let real = recorded.and_then(|path| path.canonicalize().ok());
            let is_chosen = |elf: &Arc<Elf>| {
                self.files.iter().any(|file| Arc::ptr_eq(file, elf))
                    || real.is_none()
                    || elf.path.canonicalize().ok() != real
            };
            let elf = match namesakes.find(is_chosen) {
                Some(elf) => elf,
                None => self.unchanged(recorded.ok_or(Missing::NotFound)?)?,
            };
            return Ok(self.complete(elf, None));
        }
        let running_vdso =
            std::iter::once_with(|| (path == VDSO).then(running::vdso)).flatten().flatten().map(Arc::new);
        let kernels = (path == KERNEL).then(|| Places::kernels(&running::release()));
        let mut found = self
            .with_id(build_id)
            .chain(recorded.and_then(open))
            .chain(self.installed(build_id))
            .chain(kernels.into_iter().flatten().filter_map(open))
            .chain(running_vdso);
        let mut namesakes = namesakes.peekable();
        let given = namesakes.peek().map(|elf| elf.path.clone());
        let is_right = |elf: &Arc<Elf>| elf.headers.build_id.matches(build_id);
        if let Some(elf) = namesakes.find(is_right).or_else(|| found.find(is_right)) {
            return Ok(self.complete(elf, recorded));
        }
        let wrong = given.as_deref().or(recorded).filter(|path| path.exists()).ok_or(Missing::NotFound)?;
        if given.is_none() {
            Elf::open(wrong).map_err(Missing::Unreadable)?;
        }
        Err(Missing::Rebuilt(wrong.into()))
    }

    /// With no build id to check, a file that was written after the profile is taken to be another build.
    fn unchanged(&self, path: &Path) -> Result<Arc<Elf>, Missing> {
        if !path.exists() {
            return Err(Missing::NotFound);
        }
        let elf = Elf::open(path).map_err(Missing::Unreadable)?;
        match (modified(path), self.written) {
            (Some(file), Some(profile)) if file > profile => Err(Missing::Newer),
            _ => Ok(Arc::new(elf)),
        }
    }

    /// What `--binary` gives under the module's name. A folder may also mirror the recording machine's root.
    fn given_namesakes<'a>(&'a self, path: &'a Path) -> impl Iterator<Item = Arc<Elf>> + 'a {
        let name = path.file_name();
        let is_named = move |elf: &&Arc<Elf>| {
            name.is_some_and(|name| elf.path.file_name() == Some(name) || plain_name(&elf.path) == name)
        };
        let in_folders = self.folders.iter().flat_map(move |folder| {
            [name.map(|name| folder.join(name)), path.strip_prefix("/").ok().map(|path| folder.join(path))]
        });
        self.files.iter().filter(is_named).cloned().chain(in_folders.flatten().filter_map(open))
    }

    /// What `--binary` and perf's cache have under a build id.
    fn with_id<'a>(&'a self, id: &'a BuildId) -> impl Iterator<Item = Arc<Elf>> + 'a {
        let list = || {
            let entries =
                self.folders.iter().flat_map(fs::read_dir).flat_map(|folder| folder.take(MAX_FOLDER));
            let files = entries.flatten().filter_map(|entry| Elf::open(&entry.path()).ok());
            files.map(|elf| (elf.headers.build_id, elf.path)).collect()
        };
        let listed = self.listed.get_or_init(list).iter().filter(|(listed, _)| listed.matches(id));
        let stored = self.folders.iter().flat_map(|folder| Places::in_store(folder, id));
        let paths = listed.map(|(_, path)| path.clone()).chain(stored).chain(self.places.in_perf_cache(id));
        self.files.iter().cloned().chain(paths.filter_map(open))
    }

    fn installed(&self, id: &BuildId) -> impl Iterator<Item = Arc<Elf>> {
        self.places.installed(id).filter_map(open)
    }

    /// Adds what one file lacks, code or debug information, from other files of the same build.
    fn complete(&self, elf: Arc<Elf>, recorded: Option<&Path>) -> Binary {
        let id = &elf.headers.build_id;
        let link = elf.headers.debug_link.as_ref();
        let others = || {
            let homes = recorded.map(Path::to_owned).into_iter().chain(elf.path.canonicalize());
            let linked = homes.flat_map(|home| link.map(|(name, _)| Places::linked(&home, name))).flatten();
            let given = link.into_iter().flat_map(|(name, _)| self.given_namesakes(name));
            let nearby = recorded.map(Path::to_owned).into_iter().chain(linked).filter_map(open);
            let files = self.with_id(id).chain(given).chain(nearby).chain(self.installed(id));
            files.filter(|other| match link {
                Some((_, checksum)) if id.is_empty() => other.crc32() == Some(*checksum),
                _ => other.headers.build_id.matches(id),
            })
        };
        let with = |has: fn(&Elf) -> bool| {
            if has(&elf) { Some(Arc::clone(&elf)) } else { others().find(|other| has(other)) }
        };
        let debug = with(Elf::has_debug_info).or_else(|| with(|elf| elf.section(".symtab").is_some()));
        let debug = debug.unwrap_or_else(|| Arc::clone(&elf));
        let main = with(Elf::has_code).unwrap_or_else(|| Arc::clone(&elf));
        Binary::new(main, self.supplement(&debug), debug)
    }

    /// The file into which dwz moved what several debug files have in common.
    fn supplement(&self, debug: &Elf) -> Option<Arc<Elf>> {
        let (path, id) = debug.headers.supplement_link.as_ref()?;
        let beside = debug.path.canonicalize().ok().and_then(|own| open(own.parent()?.join(path)));
        let mut files = beside.into_iter().chain(self.with_id(id)).chain(self.installed(id));
        files.find(|elf| elf.headers.build_id.matches(id))
    }
}

/// A file's name without the ending of a compressed copy or a debug file.
pub fn plain_name(path: &Path) -> &std::ffi::OsStr {
    let is_wrapper = path.extension().is_some_and(|end| WRAPPERS.iter().any(|wrapper| end == *wrapper));
    if is_wrapper { path.file_stem() } else { path.file_name() }.unwrap_or_default()
}

fn open(path: impl AsRef<Path>) -> Option<Arc<Elf>> {
    Elf::open(path.as_ref()).ok().map(Arc::new)
}

fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().and_then(|metadata| metadata.modified()).ok()
}

#[test]
fn the_folder_that_a_program_ran_from_does_not_vouch_for_it() {
    let folder = tempfile::tempdir().unwrap();
    let [program, profile] = ["till", "profile"].map(|name| folder.path().join(name));
    fs::write(&program, include_bytes!("../../tests/fixtures/binaries/stripped/till")).unwrap();
    fs::File::create(&profile).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
    let module = Module { path: program.to_str().unwrap().into(), ..Module::default() };
    let missing = |given: &Path| {
        Search::new(&[given.into()], Some(&profile), &Arc::default()).unwrap().find(&module).err()
    };
    assert_eq!([missing(folder.path()), missing(&program)], [Some(Missing::Newer), None]);
}
