//! The jobs that fill a tab: reading its files, and answering its first query.

use std::path::Path;
use std::sync::Arc;

use crate::analysis::{Answer, Query, QueryError, Request};
use crate::app::{Commands, Explorer, Output, Rebuilt, Task, Work, tell, warn};
use crate::load::{LoadError, Loaded, Source, load};
use crate::model::{Origin, Warning};
use crate::work::Progress;

/// What to load, and what to ask of it first.
#[derive(Clone, Debug, Default)]
pub struct Opening {
    pub source: Source,
    pub request: Request,
    /// A warning is an error.
    pub strict: bool,
}

/// Why a profile is not shown.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum OpenError {
    #[error(transparent)]
    Load(#[from] LoadError),
    #[error("{file}: {warning}; --strict is set")]
    Strict { file: String, warning: Warning },
    #[error("{file}: {}", cause.as_usage())]
    Query { file: String, cause: QueryError },
}

pub struct Reloaded {
    pub rebuilt: Rebuilt,
    /// Why the new file cannot answer the old query, which has given way to the default one.
    reset_by: Option<QueryError>,
    /// The name of a baseline that could not be read again.
    stale_baseline: Option<String>,
}

impl Reloaded {
    /// Says how it went.
    pub fn notice(&self) -> Commands {
        match (&self.reset_by, &self.stale_baseline) {
            (Some(cause), _) => warn(format!("reloaded, but the query was reset: {}", cause.as_usage())),
            (None, Some(name)) => {
                warn(format!("the baseline is as it was before: {name} cannot be read again"))
            }
            (None, None) => tell("reloaded"),
        }
    }
}

impl Opening {
    pub(super) fn load(&self) -> Work {
        let this = self.clone();
        Work::new(Task::Load, move |progress| {
            let base = this.source.sibling(&this.request.base);
            let asked = this.read(base, progress).and_then(|Loaded { profile, base }| {
                let query = this.request.query(&profile, base);
                Ok((profile, query.map_err(|cause| OpenError::Query { file: this.source.name(), cause })?))
            });
            Ok(Output::Loaded(match asked {
                Ok((profile, query)) => {
                    let answer = Answer::new(profile, query, None, progress)?;
                    let zoom = answer.tree.find(&this.request.zoom);
                    zoom.map(|zoom| (answer, zoom))
                        .map_err(|cause| OpenError::Query { file: this.source.name(), cause: cause.into() })
                }
                Err(error) => Err(error),
            }))
        })
    }

    /// Reads the profile again, and its baseline if that is a file, and puts the explorer's query to them.
    pub(super) fn reload(&self, explorer: &Explorer, rows: usize) -> Work {
        let this = self.clone();
        let bookmark = explorer.bookmark(rows);
        let request = Request::of(explorer.query(), explorer.profile());
        let old = explorer.query().baseline.clone().filter(|old| !old.is_same_file());
        Work::new(Task::Load, move |progress| {
            let is_there = |origin: &Origin| origin.path().is_some_and(Path::is_file);
            let gone = old.iter().flat_map(|old| &old.origins).find(|origin| !is_there(origin));
            let base = old.as_ref().filter(|_| gone.is_none()).and_then(|old| {
                let mut base = this.source.sibling(&old.origins)?;
                // `--format` may be for the new side only.
                base.options.format = Some(old.profile.format.into()).filter(|_| old.origins.len() == 1);
                Some(base)
            });
            let stale_baseline = gone.filter(|gone| !matches!(gone, Origin::Embedded(..))).map(Origin::name);
            let Loaded { profile, base } = match this.read(base, progress) {
                Ok(loaded) => loaded,
                Err(error) => return Ok(Output::Reloaded(Err(error))),
            };
            let asked = request.query(&profile, base.or(old.map(|old| old.profile)));
            let query = asked.clone().unwrap_or_else(|_| Query::new(&profile));
            let rebuilt = Rebuilt::new(Answer::new(profile, query, None, progress)?, bookmark, progress)?;
            Ok(Output::Reloaded(Ok(Reloaded { rebuilt, reset_by: asked.err(), stale_baseline })))
        })
    }

    fn read(&self, base: Option<Source>, progress: &Arc<Progress>) -> Result<Loaded, OpenError> {
        let loaded = load(&self.source, base.as_ref(), progress)?;
        let sides = [(&self.source, &loaded.profile)].into_iter().chain(base.iter().zip(&loaded.base));
        for (source, profile) in sides.filter(|_| self.strict) {
            if let Some(warning) = profile.warnings.first().cloned() {
                return Err(OpenError::Strict { file: source.name(), warning });
            }
        }
        Ok(loaded)
    }
}
