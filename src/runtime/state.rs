//! What is kept between runs: the recent files.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::report::save::atomically;
use crate::text::escape;

const VERSION: u32 = 1;
const MAX_RECENT: usize = 30;
const MAX_SIZE: u64 = 1 << 20;

#[derive(Debug, Default, Deserialize, Serialize)]
struct State {
    version: u32,
    #[serde(default)]
    recent: Vec<PathBuf>,
}

/// The folder that holds state.json, if the user has one.
#[derive(Clone, Debug)]
pub struct Store(Option<PathBuf>);

enum Unreadable {
    Damaged,
    /// A later release wrote it, and may still want it.
    Newer,
}

impl Store {
    pub fn of_user() -> Store {
        let folders = directories::ProjectDirs::from("", "", "proftui");
        Store(folders.map(|folders| folders.state_dir().unwrap_or(folders.data_local_dir()).to_owned()))
    }

    /// The recent files, and what to tell the user if they could not be read. Nothing here stops a start.
    pub fn recent_files(&self) -> (Vec<PathBuf>, Option<String>) {
        let Some(folder) = &self.0 else { return Default::default() };
        let path = folder.join("state.json");
        let damaged = "the list of recent files was damaged, and starts afresh";
        match read(&path) {
            Ok(state) => (state.recent, None),
            Err(Unreadable::Damaged) => (Vec::new(), Some(format!("{damaged}: {}", escape::path(&path)))),
            Err(Unreadable::Newer) => (Vec::new(), None),
        }
    }

    /// Puts an absolute path first among the recent files.
    pub fn remember(&self, file: &Path) -> Result<(), String> {
        if file.to_str().is_none() || !file.is_file() || file.starts_with("/dev") {
            return Ok(());
        }
        let folder = self.0.as_ref().ok_or("recent files are not kept: there is no home directory")?;
        let name = escape::path(folder);
        let cannot_store =
            |error: io::Error| format!("recent files are not kept: {} for {name}", error.kind());
        fs::create_dir_all(folder).map_err(cannot_store)?;
        // Held until this returns, so that two instances do not lose each other's files.
        let lock = File::create(folder.join("state.lock")).map_err(cannot_store)?;
        let _ = lock.lock();
        let path = folder.join("state.json");
        let mut recent = match read(&path) {
            Ok(state) => state.recent,
            Err(Unreadable::Damaged) => {
                fs::rename(&path, folder.join("state.damaged")).map(|()| Vec::new()).map_err(cannot_store)?
            }
            Err(Unreadable::Newer) => {
                return Err("recent files are not kept: a later release of proftui wrote the list".into());
            }
        };
        recent.retain(|known| known != file);
        recent.insert(0, file.to_owned());
        recent.truncate(MAX_RECENT);
        let state = State { version: VERSION, recent };
        let written = atomically(&path, |out| Ok(serde_json::to_writer_pretty(out, &state)?));
        written.map_err(|cause| format!("recent files are not kept: {cause}"))
    }
}

fn read(path: &Path) -> Result<State, Unreadable> {
    #[derive(Deserialize)]
    struct Stamp {
        version: u32,
    }
    if !path.exists() {
        return Ok(State::default());
    }
    let mut bytes = Vec::new();
    let read = path.is_file()
        && File::open(path).and_then(|file| file.take(MAX_SIZE).read_to_end(&mut bytes)).is_ok();
    match serde_json::from_slice::<Stamp>(&bytes) {
        Ok(Stamp { version }) if version > VERSION => Err(Unreadable::Newer),
        _ => serde_json::from_slice(&bytes).ok().filter(|_| read).ok_or(Unreadable::Damaged),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn store_with_files(count: usize) -> (tempfile::TempDir, Store, Vec<PathBuf>) {
        let folder = tempfile::tempdir().unwrap();
        let files: Vec<PathBuf> = (0..count).map(|number| folder.path().join(number.to_string())).collect();
        files.iter().for_each(|file| fs::write(file, "").unwrap());
        let store = Store(Some(folder.path().to_owned()));
        (folder, store, files)
    }

    #[test]
    fn version_1_opens() {
        let (folder, store, _) = store_with_files(0);
        fs::write(folder.path().join("state.json"), r#"{"version": 1, "recent": ["/srv/a.txt"]}"#).unwrap();
        assert_eq!(store.recent_files(), (vec!["/srv/a.txt".into()], None));
    }

    #[test]
    fn instances_at_once_lose_nothing() {
        let (_folder, store, files) = store_with_files(12);
        std::thread::scope(|scope| {
            files.iter().for_each(|file| drop(scope.spawn(|| store.remember(file).unwrap())))
        });
        assert_eq!(store.recent_files().0.len(), 12);
    }

    #[test]
    fn damaged_state_is_set_aside_and_newer_state_is_left_alone() {
        let (folder, store, files) = store_with_files(1);
        let path = folder.path().join("state.json");
        fs::write(&path, "{\"vers").unwrap();
        assert!(store.recent_files().1.unwrap().contains("damaged"));
        store.remember(&files[0]).unwrap();
        assert_eq!(store.recent_files(), (files.clone(), None));
        assert_eq!(fs::read_to_string(folder.path().join("state.damaged")).unwrap(), "{\"vers");

        fs::write(&path, r#"{"version": 2, "recent": {}}"#).unwrap();
        assert!(store.remember(&files[0]).unwrap_err().contains("later release"));
        assert!(fs::read_to_string(&path).unwrap().contains("\"version\": 2"));
    }

    #[test]
    fn a_home_that_cannot_be_written_is_reported() {
        let (_folder, _, files) = store_with_files(1);
        let inside_a_file = Store(Some(files[0].join("state")));
        assert!(inside_a_file.remember(&files[0]).unwrap_err().contains("not a directory"));
        assert!(Store(None).remember(&files[0]).unwrap_err().contains("no home"));
    }
}
