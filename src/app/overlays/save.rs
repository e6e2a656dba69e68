//! The prompt for a path, to which an export, a stack or a view is written.

use std::path::PathBuf;
use std::sync::Arc;

use itertools::Itertools;
use tui_input::Input;

use super::menu::expand_home;
use crate::app::{Command, Commands, Explorer, Key, Output, Tab, Task, Work, tell, warn};
use crate::model::Origin;
use crate::report::export::{Export, ExportWarning, Target};
use crate::report::save::{SaveError, atomically, check_not_an_input};
use crate::text::escape;

#[derive(Clone, Debug)]
pub enum Payload {
    Export(Target),
    Text { text: String, extension: &'static str },
}

#[derive(Debug)]
pub struct Save {
    payload: Payload,
    /// What an export calls the profile.
    title: String,
    /// The files that must not be replaced.
    inputs: Vec<Origin>,
    path: Input,
    is_confirming: bool,
}

impl Save {
    pub fn new(payload: Payload, tab: &Tab, inputs: Vec<Origin>) -> Save {
        let stem = tab.source().origins.first().and_then(|origin| origin.path()?.file_stem());
        let stem = stem.map_or("profile".into(), |stem| escape::path(stem.as_ref()));
        let extension = match payload {
            Payload::Export(target) => target.describe().1,
            Payload::Text { extension, .. } => extension,
        };
        let mut path = format!("{stem}.{extension}");
        if check_not_an_input(path.as_ref(), &inputs).is_err() {
            path = format!("{stem}-export.{extension}");
        }
        Save { payload, title: tab.title.clone(), inputs, path: path.into(), is_confirming: false }
    }

    /// What has been typed, and whether the user is being asked to replace that file.
    pub fn prompt(&self) -> (&Input, bool) {
        (&self.path, self.is_confirming)
    }

    pub(super) fn press(&mut self, key: Key, explorer: &Explorer) -> Commands {
        let path = expand_home(self.path.value());
        match key {
            Key::Char('y' | 'Y') if self.is_confirming => return self.write(path, explorer),
            Key::Esc => return vec![Command::CloseOverlay],
            _ if self.is_confirming => self.is_confirming = false,
            Key::Enter if !self.path.value().is_empty() => match check_not_an_input(&path, &self.inputs) {
                Err(error) => return vec![Command::CloseOverlay, Command::Warn(error.to_string())],
                Ok(()) if path.symlink_metadata().is_ok() => self.is_confirming = true,
                Ok(()) => return self.write(path, explorer),
            },
            _ => _ = key.edit(&mut self.path),
        }
        Commands::new()
    }

    fn write(&self, path: PathBuf, explorer: &Explorer) -> Commands {
        let payload = self.payload.clone();
        let title = self.title.clone();
        let profile = Arc::clone(explorer.profile());
        let query = explorer.answer().query.clone();
        let zoom = explorer.zoom();
        let work = Work::new(Task::Export, move |progress| {
            let written = match payload {
                Payload::Text { text, .. } => {
                    atomically(&path, |out| write!(out, "{text}")).map(|()| Vec::new())
                }
                Payload::Export(target) => {
                    let export = Export::new(&profile, &query, zoom.as_ref(), target, &title, progress)?;
                    // Checked last, so that an export that was cancelled never takes the file's place.
                    let check = |()| progress.check().map_err(|_| std::io::Error::other("cancelled"));
                    atomically(&path, |out| export.write(out).and_then(check)).map(|()| export.warnings())
                }
            };
            Ok(Output::Written(written.map(|warnings| (escape::path(&path), warnings))))
        });
        vec![Command::CloseOverlay, Command::Start(work)]
    }

    /// Says how the writing went.
    pub fn report(result: Result<(String, Vec<ExportWarning>), SaveError>) -> Commands {
        match result {
            Ok((path, warnings)) if warnings.is_empty() => tell(format!("wrote {path}")),
            Ok((path, warnings)) => warn(format!("wrote {path}, but {}", warnings.iter().join("; "))),
            Err(error) => warn(error.to_string()),
        }
    }
}
