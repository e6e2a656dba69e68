//! The folders in which this machine keeps binaries and debug files by their build ids.

use std::env;
use std::path::{Path, PathBuf};

use directories::BaseDirs;

use crate::model::BuildId;

/// Where distributions install separate debug files.
const DEBUG_ROOT: &str = "/usr/lib/debug";

#[derive(Debug, Default)]
pub struct Places {
    /// `perf record` copies here each binary that has samples.
    perf_cache: Option<PathBuf>,
    /// What gdb, perf or `debuginfod-find` have already downloaded. proftui itself downloads nothing.
    debuginfod: Vec<PathBuf>,
}

impl Places {
    pub fn of_user() -> Places {
        let folders = BaseDirs::new();
        let home = folders.as_ref().map(BaseDirs::home_dir);
        let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let configuration = variable("PERF_CONFIG").or_else(|| Some(home?.join(".perfconfig")));
        let configured = || build_id_dir(&std::fs::read_to_string(configuration?).ok()?).map(PathBuf::from);
        let debuginfod = [
            variable("DEBUGINFOD_CACHE_PATH"),
            folders.as_ref().map(|folders| folders.cache_dir().join("debuginfod_client")),
            home.map(|home| home.join(".debuginfod_client_cache")),
        ];
        Places {
            perf_cache: configured().or_else(|| Some(home?.join(".debug"))),
            debuginfod: debuginfod.into_iter().flatten().collect(),
        }
    }

    pub fn perf_cache(&self) -> Option<&Path> {
        self.perf_cache.as_deref()
    }

    pub fn in_perf_cache(&self, id: &BuildId) -> impl Iterator<Item = PathBuf> {
        self.perf_cache.iter().flat_map(|cache| Places::in_store(cache, id))
    }

    /// The copy of /proc/kallsyms that `perf record` made of this kernel.
    pub fn cached_kallsyms(&self, id: &BuildId) -> Option<PathBuf> {
        Some(entry(self.perf_cache.as_ref()?, id)?.join("kallsyms"))
    }

    /// The files that a folder with a `.build-id` tree may have, in perf's layout or a distribution's.
    pub fn in_store(root: &Path, id: &BuildId) -> impl Iterator<Item = PathBuf> + use<> {
        let files = |entry: PathBuf| {
            [entry.join("elf"), entry.join("vdso"), entry.join("debug"), entry.with_extension("debug"), entry]
        };
        entry(root, id).into_iter().flat_map(files)
    }

    /// The files that a debug package or debuginfod may have brought.
    pub fn installed(&self, id: &BuildId) -> impl Iterator<Item = PathBuf> {
        let cached =
            self.debuginfod.iter().filter(|_| !id.is_empty()).map(move |cache| cache.join(id.to_string()));
        let cached = cached.flat_map(|folder| [folder.join("debuginfo"), folder.join("executable")]);
        Places::in_store(Path::new(DEBUG_ROOT), id).chain(cached)
    }

    /// Where a debug package or a build leaves the vmlinux of a release, not always with a link from its build id.
    pub fn kernels(release: &str) -> [PathBuf; 3] {
        [
            format!("{DEBUG_ROOT}/boot/vmlinux-{release}"),
            format!("{DEBUG_ROOT}/lib/modules/{release}/vmlinux"),
            format!("/lib/modules/{release}/build/vmlinux"),
        ]
        .map(PathBuf::from)
    }

    /// Where the file that `.gnu_debuglink` names may be, for the binary at `home`.
    pub fn linked(home: &Path, link: &Path) -> Vec<PathBuf> {
        let (Some(folder), Some(name)) = (home.parent(), link.file_name()) else { return Vec::new() };
        let mirror = Path::new(DEBUG_ROOT).join(folder.strip_prefix("/").unwrap_or(folder));
        vec![folder.join(name), folder.join(".debug").join(name), mirror.join(name)]
    }
}

/// `ROOT/.build-id/ab/cdef…`.
fn entry(root: &Path, id: &BuildId) -> Option<PathBuf> {
    let id = id.to_string();
    let (first, rest) = id.split_at_checked(2).filter(|(_, rest)| !rest.is_empty())?;
    Some(root.join(".build-id").join(first).join(rest))
}

/// `buildid.dir`, the one setting of a perfconfig that is heeded: it says where files are, and changes no number.
fn build_id_dir(configuration: &str) -> Option<String> {
    let mut section = "";
    let mut found = None;
    for line in configuration.lines().map(|line| line.split(['#', ';']).next().unwrap_or_default().trim()) {
        match line.split_once('=') {
            None if line.starts_with('[') => section = line,
            Some((key, value)) if section == "[buildid]" && key.trim() == "dir" => found = Some(value),
            _ => {}
        }
    }
    found.map(|value| value.trim().trim_matches('"').to_owned())
}

#[test]
fn only_the_cache_folder_is_taken_from_a_perfconfig() {
    let text = "[annotate]\n dir = /no\n[buildid]\n\t# dir = /old\n\tdir = \"/var/ids\" # here\n";
    assert_eq!(build_id_dir(text).as_deref(), Some("/var/ids"));
    assert_eq!(build_id_dir("[call-graph]\norder = caller\n"), None);
}
