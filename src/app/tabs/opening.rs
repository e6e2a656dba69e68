//! The jobs that fill a tab: reading its files, and answering its first query.

use std::path::Path;
use std::sync::Arc;

use crate::analysis::{Answer, NodeId, Query, QueryError, Request};
use crate::app::{Commands, Explorer, Output, Rebuilt, Task, Work, tell, warn};
use crate::load::{Feed, Generation, LoadError, Loaded, Source, Status, load};
use crate::model::{ErrorKind, Origin, Profile, Url, Warning};
use crate::work::Progress;

/// What to load, and what to ask of it first.
#[derive(Clone, Debug, Default)]
pub struct Opening {
    pub source: Source,
    pub request: Request,
    /// A warning is an error.
    pub strict: bool,
    /// `None` for a source that is read once.
    pub feed: Option<Arc<Feed>>,
}

/// A tab's first answer.
pub struct Opened {
    pub answer: Answer,
    pub zoom: NodeId,
    /// The number and the status of a live source's generation.
    pub live: Option<(u64, Status)>,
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

impl OpenError {
    /// What there is to open instead, if it was an index of profiles.
    pub fn listed_profiles(&self) -> Option<&[Url]> {
        let OpenError::Load(error) = self else { return None };
        if let ErrorKind::Index(listed) = &*error.cause.kind { Some(listed) } else { None }
    }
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
            let generation = this.feed.as_ref().map(|feed| feed.next(0, progress)).transpose()?.transpose();
            let live = generation.iter().flatten().find_map(|it| Some((it.number, it.status.clone()?)));
            let (profile, query) =
                match generation.map_err(OpenError::from).and_then(|first| this.ask(first, progress)) {
                    Ok(asked) => asked,
                    Err(error) => return Ok(Output::Loaded(Err(error))),
                };
            let answer = Answer::new(profile, query, None, progress)?;
            Ok(Output::Loaded(match answer.tree.find(&this.request.zoom) {
                Ok(zoom) => Ok(Opened { answer, zoom, live }),
                Err(cause) => Err(OpenError::Query { file: this.source.name(), cause: cause.into() }),
            }))
        })
    }

    /// The profile, which is read unless a live source has given its `first` generation, and its first query.
    fn ask(
        &self,
        first: Option<Generation>,
        progress: &Arc<Progress>,
    ) -> Result<(Arc<Profile>, Query), OpenError> {
        let base = self.source.sibling(&self.request.base);
        let loaded = match first {
            Some(Generation { profile, .. }) => {
                Loaded { profile, base: base.as_ref().map(|it| it.read(progress)).transpose()? }
            }
            None => load(&self.source, base.as_ref(), progress)?,
        };
        let Loaded { profile, base } = self.checked(loaded, base)?;
        let query = self.request.query(&profile, base);
        Ok((profile, query.map_err(|cause| OpenError::Query { file: self.source.name(), cause })?))
    }

    /// Reads the profile again, and its baseline if that is a file, and puts the explorer's query to them.
    pub(super) fn reload(&self, explorer: &Explorer, rows: usize) -> Work {
        let this = self.clone();
        let bookmark = explorer.bookmark(rows);
        let stale = Arc::clone(explorer.profile());
        let asked = explorer.query().clone();
        let old = explorer.query().baseline.clone().filter(|old| !old.is_same_file());
        Work::new(Task::Load, move |progress| {
            let is_there = |origin: &Origin| {
                matches!(origin, Origin::Url(_)) || origin.path().is_some_and(Path::is_file)
            };
            let gone = old.iter().flat_map(|old| &old.origins).find(|origin| !is_there(origin));
            let base = old.as_ref().filter(|_| gone.is_none()).and_then(|old| {
                let mut base = this.source.sibling(&old.origins)?;
                // `--format` may be for the new side only.
                base.options.format = Some(old.profile.format.into()).filter(|_| old.origins.len() == 1);
                Some(base)
            });
            let stale_baseline = gone.filter(|gone| !matches!(gone, Origin::Embedded(..))).map(Origin::name);
            let loaded = load(&this.source, base.as_ref(), progress).map_err(OpenError::from);
            let Loaded { profile, base } = match loaded.and_then(|loaded| this.checked(loaded, base)) {
                Ok(loaded) => loaded,
                Err(error) => return Ok(Output::Reloaded(Err(error))),
            };
            let asked = asked.carried_over(&stale, &profile, base);
            let query = asked.clone().unwrap_or_else(|_| Query::new(&profile));
            let rebuilt = Rebuilt::new(Answer::new(profile, query, None, progress)?, bookmark, progress)?;
            Ok(Output::Reloaded(Ok(Reloaded { rebuilt, reset_by: asked.err(), stale_baseline })))
        })
    }

    fn checked(&self, loaded: Loaded, base: Option<Source>) -> Result<Loaded, OpenError> {
        self.check(&self.source, &loaded.profile)?;
        base.iter().zip(&loaded.base).try_for_each(|(source, profile)| self.check(source, profile))?;
        Ok(loaded)
    }

    /// With `--strict`, fails on the first warning.
    pub(super) fn check(&self, source: &Source, profile: &Profile) -> Result<(), OpenError> {
        match profile.warnings.first().filter(|_| self.strict) {
            Some(warning) => Err(OpenError::Strict { file: source.name(), warning: warning.clone() }),
            None => Ok(()),
        }
    }
}
