//! Writing an export or a stack to a file that the user names.

use std::path::PathBuf;
use std::sync::Arc;

use super::picker::expand_home;
use super::{App, Key, Mode, Task};
use crate::model::Origin;
use crate::report::export::{Export, Target};
use crate::report::save::{atomically, check_not_an_input};
use crate::text::escape;
use crate::work::Progress;

#[derive(Clone, Debug)]
pub enum Payload {
    Export(Target),
    Text(String),
}

/// The prompt for a path.
#[derive(Debug)]
pub struct Save {
    payload: Payload,
    pub input: String,
    /// The file exists, and the user is being asked whether to replace it.
    pub is_confirming: bool,
}

impl App {
    pub(super) fn ask_for_path(&mut self, payload: Payload) {
        let Some(tab) = self.tabs.get(self.current) else { return };
        let stem = tab.recipe.origins.first().and_then(Origin::path).and_then(|path| path.file_stem());
        let stem = stem.map_or("profile".into(), |stem| escape::path(stem.as_ref()));
        let extension = if let Payload::Export(target) = payload { target.extension() } else { "stack.txt" };
        let mut input = format!("{stem}.{extension}");
        if check_not_an_input(input.as_ref(), &self.inputs()).is_err() {
            input = format!("{stem}-export.{extension}");
        }
        self.mode = Mode::Save(Save { payload, input, is_confirming: false });
    }

    /// The files of every tab and baseline.
    fn inputs(&self) -> Vec<Origin> {
        let baselines =
            self.tabs.iter().filter_map(|tab| tab.explorer()?.view.query.baseline.as_ref()?.origin.as_ref());
        self.tabs.iter().flat_map(|tab| &tab.recipe.origins).chain(baselines).cloned().collect()
    }

    pub(super) fn save_key(&mut self, key: Key) {
        let Mode::Save(mut save) = std::mem::take(&mut self.mode) else { return };
        let path = expand_home(&save.input);
        match key {
            Key::Char('y' | 'Y') if save.is_confirming => return self.write(save.payload, path),
            Key::Esc => return,
            _ if save.is_confirming => save.is_confirming = false,
            Key::Enter if !save.input.is_empty() => match check_not_an_input(&path, &self.inputs()) {
                Err(reason) => return self.warn(reason),
                Ok(()) if path.symlink_metadata().is_ok() => save.is_confirming = true,
                Ok(()) => return self.write(save.payload, path),
            },
            _ => {
                key.edit(&mut save.input);
            }
        }
        self.mode = Mode::Save(save);
    }

    fn write(&mut self, payload: Payload, path: PathBuf) {
        let Some(explorer) = self.explorer() else { return };
        let (profile, query, title) = (
            Arc::clone(explorer.profile()),
            explorer.view.query.clone(),
            self.tabs[self.current].title.clone(),
        );
        let work = move |progress: &Arc<Progress>| {
            let written = match payload {
                Payload::Text(text) => {
                    atomically(&path, |out| out.write_all(text.as_bytes())).map(|()| Vec::new())
                }
                Payload::Export(target) => {
                    let export = Export::new(&profile, &query, target, &title, progress)?;
                    // Checked last, so that an export that was cancelled never takes the file's place.
                    let unless_cancelled =
                        |()| progress.check().map_err(|_| std::io::Error::other("cancelled"));
                    atomically(&path, |out| export.write(out).and_then(unless_cancelled))
                        .map(|()| export.warnings())
                }
            };
            Ok(written.map(|warnings| (escape::path(&path), warnings)))
        };
        self.start(self.current, Task::Export, work, |app, _, written| match written {
            Ok((path, warnings)) if warnings.is_empty() => app.tell(format!("wrote {path}")),
            Ok((path, warnings)) => app.warn(format!("wrote {path}, but {}", warnings.join("; "))),
            Err(reason) => app.warn(reason),
        });
    }
}
