//! The file picker.

use std::cmp::Reverse;
use std::collections::VecDeque;
use std::fs::read_dir;
use std::path::{Path, PathBuf};

use super::{Choice, Item, Kind, Menu};
use crate::app::{Command, Commands, Output, Overlay, Task, Work};
use crate::model::Unit;
use crate::text::escape;
use crate::work::{Cancelled, Progress};

const MAX_FILES: usize = 5000;
/// How many levels of folders are searched at once. Typing a folder's name and a slash goes further.
const MAX_DEPTH: usize = 3;

/// A path as typed, with `~` for the home folder.
pub fn expand_home(typed: &str) -> PathBuf {
    let in_home = |rest| Some(directories::BaseDirs::new()?.home_dir().join(rest));
    typed.strip_prefix("~/").and_then(in_home).unwrap_or_else(|| typed.into())
}

impl Menu {
    pub fn picker(recent: &[PathBuf]) -> Commands {
        let mut menu =
            Menu::new("Open a profile", Kind::Files { recent: recent.into(), is_listing: false }, Vec::new());
        let mut commands = menu.list_files();
        commands.push(Command::Open(Overlay::Menu(menu)));
        commands
    }

    pub fn receive_files(&mut self, items: Vec<Item>) {
        if let Kind::Files { is_listing, .. } = &mut self.kind {
            *is_listing = false;
            self.items = items;
            self.narrow();
        }
    }

    /// The file that the picker's input names outright, unless the user has moved to another.
    pub(super) fn typed_path(&self) -> Option<Item> {
        let is_picker = matches!(self.kind, Kind::Files { .. });
        if !is_picker || self.list.cursor > 0 || self.split_input().1.is_empty() {
            return None;
        }
        match Some(expand_home(self.input.value())).filter(|path| path.exists())? {
            path if path.is_dir() => Some(folder_item("", self.input.value())),
            path => Some(Item::new("", "", [Command::OpenFile(path)])),
        }
    }

    /// Fills the picker with what is in the folder that its input names, after the recent files.
    pub(super) fn list_files(&mut self) -> Commands {
        let folder = self.split_input().0.to_owned();
        let Kind::Files { recent, is_listing } = &mut self.kind else { return Commands::new() };
        let recent = if folder.is_empty() { recent.clone() } else { Vec::new() };
        *is_listing = true;
        self.items.clear();
        self.narrow();
        Commands::from(Work::new(Task::ListFiles, move |progress| {
            let item = |path: PathBuf| Item::new(escape::path(&path), "recent", [Command::OpenFile(path)]);
            let recent = recent.into_iter().filter(|path| path.is_file()).map(item);
            Ok(Output::Files(recent.chain(list(&folder, progress)?).collect()))
        }))
    }
}

fn folder_item(typed: &str, name: &str) -> Item {
    let choice = Choice::Folder(format!("{typed}{name}/"));
    Item { label: format!("{name}/"), note: String::new(), is_marked: false, choice }
}

/// What is in a folder and those below it: nearest first, and in each the newest first.
fn list(typed: &str, progress: &Progress) -> Result<Vec<Item>, Cancelled> {
    let base = expand_home(typed);
    let mut items = Vec::new();
    let mut pending = VecDeque::from([PathBuf::new()]);
    while let Some(folder) = pending.pop_front().filter(|_| items.len() < MAX_FILES) {
        progress.check()?;
        let entries = read_dir(Path::new(".").join(&base).join(&folder)).into_iter().flatten().flatten();
        let visible = entries.filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
        let found = visible.filter_map(|entry| Some((entry.path().metadata().ok()?, entry.file_name())));
        let mut found: Vec<_> = found.take(MAX_FILES).collect();
        found.sort_by_key(|(file, name)| (file.is_dir(), Reverse(file.modified().ok()), name.clone()));
        let is_typed = !typed.is_empty() && folder.as_os_str().is_empty();
        let can_be_runs = is_typed && found.len() > 1 && found.iter().all(|(file, _)| file.is_file());
        for (metadata, name) in found {
            let label = escape::path(&folder.join(&name));
            let path = folder.join(&name);
            if metadata.is_file() {
                let size = Unit::Bytes.short(metadata.len() as i64);
                items.push(Item::new(label, size, [Command::OpenFile(base.join(path))]));
            } else if metadata.is_dir() {
                items.push(folder_item(typed, &label));
                pending.extend(Some(path).filter(|path| path.components().count() < MAX_DEPTH));
            }
        }
        if can_be_runs {
            items.push(Item::new("(all, as repeated runs)", "", [Command::OpenFile(base.clone())]));
        }
    }
    Ok(items)
}
