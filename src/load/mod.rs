//! The one way from files, pipes, servers and profilers to profiles, for the reports and the explorer alike.

mod live;
mod merge;
pub mod record;
mod runs;

use std::sync::Arc;
use std::thread;

pub use self::live::{Feed, Generation, Status};
use crate::formats::{self, Options};
use crate::input::Input;
use crate::model::{Error, Origin, Profile, guarded};
use crate::work::Progress;

/// Where one profile comes from, and how to read it.
#[derive(Clone, Debug, Default)]
pub struct Source {
    /// Several are added together.
    pub origins: Vec<Origin>,
    pub options: Options,
}

/// A profile, and the baseline that it is to be compared with.
pub struct Loaded {
    pub profile: Arc<Profile>,
    pub base: Option<Arc<Profile>>,
}

/// An error, with the name of the file that has it.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{file}: {cause}")]
pub struct LoadError {
    pub file: String,
    pub cause: Error,
}

impl Source {
    /// The name to use in messages.
    pub fn name(&self) -> String {
        Origin::name_of_all(&self.origins)
    }

    /// Whether reading it again gives the same, which a pipe or a server does not.
    pub fn can_be_read_again(&self) -> bool {
        self.origins.iter().all(|origin| {
            !matches!(origin, Origin::Stdin | Origin::Url(_))
                && origin.path().is_none_or(|path| path.is_file() || path.is_dir())
        })
    }

    /// Other files that are read with the same options, if there are any.
    pub fn sibling(&self, origins: &[Origin]) -> Option<Source> {
        (!origins.is_empty()).then(|| Source { origins: origins.into(), options: self.options.clone() })
    }

    pub fn read(&self, progress: &Arc<Progress>) -> Result<Arc<Profile>, LoadError> {
        match &self.origins[..] {
            [only] if let Some(folder) = runs::folder(only) => {
                runs::read(folder, &self.options, progress).map(Arc::new)
            }
            [only] => read_one(only, &self.options, progress).map(Arc::new),
            _ => merge::read_all(self, progress).map(Arc::new),
        }
    }
}

/// Reads a profile and, on another thread, its baseline.
pub fn load(source: &Source, base: Option<&Source>, progress: &Arc<Progress>) -> Result<Loaded, LoadError> {
    thread::scope(|scope| {
        let base = base.map(|base| scope.spawn(|| base.read(progress)));
        let profile = source.read(progress);
        Ok(Loaded { base: base.map(join).transpose()?, profile: profile? })
    })
}

/// A parser that panics costs this profile, not the program.
fn read_one(origin: &Origin, options: &Options, progress: &Arc<Progress>) -> Result<Profile, LoadError> {
    let inside = origin.path().and_then(formats::main_file).map(Origin::File);
    let open = || {
        let opened =
            Input::open_with(inside.as_ref().unwrap_or(origin), &options.headers, Arc::clone(progress));
        if matches!(origin, Origin::Url(_)) { opened } else { opened.map_err(formats::with_formats) }
    };
    let read = || formats::read(open()?, options);
    guarded(read).flatten().map_err(|cause| LoadError { file: origin.name(), cause })
}

fn join<T>(thread: thread::ScopedJoinHandle<T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
