//! The jobs that fill a tab: reading its files, and answering its first query.

use std::path::Path;
use std::sync::Arc;

use crate::analysis::{Answer, Query, QueryError, Request};
use crate::app::{Explorer, Output, Rebuilt, Task, Work};
use crate::load::{LoadError, Loaded, Source, load};
use crate::model::Warning;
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
    pub reset_by: Option<QueryError>,
}

impl Opening {
    pub(super) fn load(&self) -> Work {
        let this = self.clone();
        Work::new(Task::Load, move |progress| {
            let base = this.request.base.as_ref().map(|base| this.source.sibling(base));
            let asked = this.read(base, progress).and_then(|Loaded { profile, base }| {
                let query = this.request.query(&profile, base);
                Ok((profile, query.map_err(|cause| OpenError::Query { file: this.source.name(), cause })?))
            });
            Ok(Output::Loaded(match asked {
                Ok((profile, query)) => Ok(Answer::new(profile, query, None, progress)?),
                Err(error) => Err(error),
            }))
        })
    }

    /// Reads the profile again, and its baseline if that is a file, and puts the explorer's query to them.
    pub(super) fn reload(&self, explorer: &Explorer, rows: usize) -> Work {
        let this = self.clone();
        let bookmark = explorer.bookmark(rows);
        let request = Request::of(explorer.query(), explorer.profile());
        let old = explorer.query().baseline.clone().filter(|old| old.origin.is_some());
        Work::new(Task::Load, move |progress| {
            let base = old.as_ref().and_then(|old| {
                let origin = old.origin.as_ref().filter(|origin| origin.path().is_some_and(Path::is_file))?;
                let mut base = this.source.sibling(origin);
                base.options.format = Some(old.profile.format.into());
                Some(base)
            });
            let Loaded { profile, base } = match this.read(base, progress) {
                Ok(loaded) => loaded,
                Err(error) => return Ok(Output::Reloaded(Err(error))),
            };
            let asked = request.query(&profile, base.or(old.map(|old| old.profile)));
            let query = asked.clone().unwrap_or_else(|_| Query::new(&profile));
            let rebuilt = Rebuilt::new(Answer::new(profile, query, None, progress)?, bookmark, progress)?;
            Ok(Output::Reloaded(Ok(Reloaded { rebuilt, reset_by: asked.err() })))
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
