//! The file picker.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::menu::{Choice, Item, Menu, MenuKind};
use super::{App, Mode, Recipe, Task};
use crate::formats::Options;
use crate::model::{Origin, Unit};
use crate::text::escape;
use crate::work::{Cancelled, Progress};

const MAX_FILES: usize = 5000;
/// How many levels of folders are searched at once. Typing a folder's name and a slash goes further.
const MAX_DEPTH: usize = 3;

/// A path as typed, with `~` for the home folder.
pub fn expand_home(typed: &str) -> PathBuf {
    let home =
        typed.strip_prefix("~/").and_then(|rest| Some(directories::BaseDirs::new()?.home_dir().join(rest)));
    home.unwrap_or_else(|| typed.into())
}

impl Menu {
    /// The file that the picker's input names outright, unless the user has moved to another.
    pub(super) fn typed_path(&self) -> Option<Item> {
        let is_typed =
            self.kind == MenuKind::Files && self.list.cursor == 0 && !self.split_input().1.is_empty();
        match Some(expand_home(&self.input)).filter(|path| is_typed && path.exists())? {
            path if path.is_dir() => Some(Item::new("", "", Choice::Folder(format!("{}/", self.input)))),
            path => Some(Item::new("", "", Choice::File(path))),
        }
    }
}

impl App {
    pub fn open_picker(&mut self) {
        self.mode = Mode::Menu(Menu::new("Open a profile", MenuKind::Files, Vec::new()));
        self.list_files();
    }

    /// Fills the picker with what is in the folder that its input names, after the recent files.
    pub(super) fn list_files(&mut self) {
        let Mode::Menu(menu) = &mut self.mode else { return };
        let folder = menu.split_input().0.to_owned();
        let recent = if folder.is_empty() { self.recent.clone() } else { Vec::new() };
        menu.items.clear();
        menu.narrow();
        let work = move |progress: &Arc<Progress>| {
            let recent = recent.into_iter().filter(|path| path.is_file());
            let recent = recent.map(|path| Item::new(escape::path(&path), "recent", Choice::File(path)));
            Ok(recent.chain(list(&folder, progress)?).collect())
        };
        self.start(None, Task::ListFiles, work, |app, _, items| {
            if let Mode::Menu(menu @ Menu { kind: MenuKind::Files, .. }) = &mut app.mode {
                menu.items = items;
                menu.narrow();
            }
        });
    }

    pub(super) fn open_file(&mut self, path: PathBuf) {
        self.is_starting = false;
        let options = Options { format: None, binary: self.settings.binary.clone() };
        self.open(Recipe { origins: vec![Origin::File(path)], options, ..Recipe::default() });
    }
}

/// What is in a folder and those below it: nearest first, and in each the newest first.
fn list(typed: &str, progress: &Progress) -> Result<Vec<Item>, Cancelled> {
    let (base, mut items) = (expand_home(typed), Vec::new());
    let mut pending = VecDeque::from([PathBuf::new()]);
    while let Some(folder) = pending.pop_front().filter(|_| items.len() < MAX_FILES) {
        progress.check()?;
        let entries =
            std::fs::read_dir(Path::new(".").join(&base).join(&folder)).into_iter().flatten().flatten();
        let visible = entries.filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
        let mut found: Vec<_> = visible
            .filter_map(|entry| Some((entry.path().metadata().ok()?, entry.file_name())))
            .take(MAX_FILES)
            .collect();
        found.sort_by_key(|(metadata, name)| {
            (metadata.is_dir(), std::cmp::Reverse(metadata.modified().ok()), name.clone())
        });
        for (metadata, name) in found {
            let (path, label) = (folder.join(&name), escape::path(&folder.join(&name)));
            if metadata.is_file() {
                items.push(Item::new(
                    label,
                    Unit::Bytes.short(metadata.len() as i64),
                    Choice::File(base.join(path)),
                ));
            } else if metadata.is_dir() {
                items.push(Item::new(format!("{label}/"), "", Choice::Folder(format!("{typed}{label}/"))));
                pending.extend(Some(path).filter(|path| path.components().count() < MAX_DEPTH));
            }
        }
    }
    Ok(items)
}
