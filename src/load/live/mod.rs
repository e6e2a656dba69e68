//! A source that goes on: a pipe, a file that grows, a server that is asked again, or a profiler at work.
//!
//! ```text
//! a thread of its own: read ─▶ cut into pieces ─▶ parse ─▶ Growing
//! whoever asks:                                            └─ copy ─▶ Generation, an immutable profile
//! ```
//!
//! Generations are made only on request, so a screen that is paused or slow costs the reading nothing.

mod file;
mod pipe;
mod poll;
mod stream;

use std::sync::{Arc, Condvar, Mutex, MutexGuard, OnceLock, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use super::record::Recorder;
use super::{LoadError, Source};
use crate::model::{Error, ErrorKind, Growing, Origin, Profile, Result, guarded};
use crate::work::{Cancelled, GLANCE, Progress};

/// The least time between two generations, and what each of their stacks and samples adds to it.
const PACE: Duration = Duration::from_millis(250);
const PACE_PER_ROW: Duration = Duration::from_nanos(500);

/// How a live source is doing.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Status {
    /// From its start to the latest news.
    pub elapsed: Duration,
    pub has_ended: bool,
    /// Why nothing new is coming at the moment, or why it has ended too soon.
    pub trouble: Option<Error>,
    /// How often a file has begun anew.
    pub restarts: usize,
    /// How the recorded command ended.
    pub exit: Option<String>,
}

/// All that has come by some time.
#[derive(Clone, Debug)]
pub struct Generation {
    pub profile: Arc<Profile>,
    /// `None` for a pipe that ended before there was anything to show of it, and so is no different from a file.
    pub status: Option<Status>,
    /// Grows with each piece of news.
    pub number: u64,
}

#[derive(Debug)]
pub struct Feed {
    source: Source,
    recorder: Option<Arc<Recorder>>,
    started: OnceLock<Instant>,
    /// How far the reading has got. Cancelling it ends the reading.
    progress: Arc<Progress>,
    state: Mutex<State>,
    has_news: Condvar,
}

#[derive(Debug, Default)]
struct State {
    growing: Growing,
    /// The next generation's profile. `None` if it has to be made from `growing`.
    latest: Option<Arc<Profile>>,
    status: Status,
    number: u64,
    /// When the next generation may be made.
    due: Option<Instant>,
}

impl Feed {
    /// `None` for a source that is read once. A pipe is always followed. Nothing is read before [`Feed::next`].
    pub fn of(source: &Source, follows: bool) -> Option<Arc<Feed>> {
        let [origin] = &source.origins[..] else { return None };
        let is_live = origin.is_pipe() || follows && !matches!(origin, Origin::Embedded(..));
        is_live.then(|| Feed::new(source, None))
    }

    /// Follows the file that `recorder` writes, which `source` names, until that has ended.
    pub fn of_recorder(source: &Source, recorder: &Arc<Recorder>) -> Arc<Feed> {
        Feed::new(source, Some(Arc::clone(recorder)))
    }

    fn new(source: &Source, recorder: Option<Arc<Recorder>>) -> Arc<Feed> {
        Arc::new(Feed {
            source: source.clone(),
            recorder,
            started: OnceLock::new(),
            progress: Arc::default(),
            state: Mutex::default(),
            has_news: Condvar::new(),
        })
    }

    pub fn recorder(&self) -> Option<&Arc<Recorder>> {
        self.recorder.as_ref()
    }

    pub fn progress(&self) -> &Progress {
        &self.progress
    }

    /// Why there is nothing yet, if that is known without waiting for the reader.
    pub fn trouble(&self) -> Option<Error> {
        self.state.try_lock().ok()?.status.trouble.clone()
    }

    /// Ends the reading, and asks a recorder to end.
    pub fn close(&self) {
        self.progress.cancel();
        if let Some(recorder) = &self.recorder {
            recorder.interrupt();
        }
    }

    /// Waits for a generation after the one with the number `seen`. It fails if the source ends without any.
    pub fn next(
        self: &Arc<Self>,
        seen: u64,
        waiter: &Progress,
    ) -> Result<Result<Generation, LoadError>, Cancelled> {
        self.started.get_or_init(|| {
            let feed = Arc::clone(self);
            thread::spawn(move || feed.end(guarded(|| feed.read()).flatten()));
            Instant::now()
        });
        let mut state = self.state();
        loop {
            waiter.check()?;
            let has_data = state.latest.is_some() || !state.growing.is_empty();
            let early = state.due.and_then(|due| due.checked_duration_since(Instant::now()));
            if state.status.has_ended || has_data && state.number > seen && early.is_none() {
                return Ok(state
                    .generation(self)
                    .map_err(|cause| LoadError { file: self.source.name(), cause }));
            }
            let wait = early.map_or(GLANCE, |early| early.min(GLANCE));
            state = self.has_news.wait_timeout(state, wait).unwrap_or_else(PoisonError::into_inner).0;
        }
    }

    fn read(&self) -> Result<()> {
        match &self.source.origins[0] {
            origin if origin.is_pipe() => pipe::follow(self, origin),
            Origin::Url(url) => poll::follow(self, url),
            origin => file::follow(self, origin),
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn elapsed(&self) -> Duration {
        self.started.get().map_or(Duration::ZERO, Instant::elapsed)
    }

    fn announce<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let mut state = self.state();
        let outcome = change(&mut state);
        state.number += 1;
        state.status.elapsed = self.elapsed();
        self.has_news.notify_all();
        outcome
    }

    fn grow(&self, add: impl FnOnce(&mut Growing) -> Result<()>) -> Result<()> {
        self.announce(|state| {
            add(&mut state.growing)?;
            if !state.growing.is_empty() {
                state.latest = None;
            }
            state.status.trouble = None;
            Ok(())
        })
    }

    /// Takes a whole profile in place of all that has come.
    fn replace(&self, profile: Profile, is_last: bool) {
        self.announce(|state| {
            state.status.has_ended = is_last;
            state.growing = Growing::default();
            state.latest = Some(Arc::new(profile));
            state.status.trouble = None;
        });
    }

    /// Forgets what has come. It stays on the screen until there is more.
    fn restart(&self) {
        self.announce(|state| {
            state.latest = state.latest.take().or_else(|| state.growing.profile().ok().map(Arc::new));
            state.growing = Growing::default();
            state.status.restarts += 1;
        });
    }

    fn report(&self, trouble: Option<Error>) {
        if self.state().status.trouble != trouble {
            self.announce(|state| state.status.trouble = trouble);
        }
    }

    fn end(&self, outcome: Result<()>) {
        self.announce(|state| {
            state.status.has_ended = true;
            state.status.exit = self.recorder.as_ref().and_then(|recorder| recorder.exit());
            state.status.trouble = outcome.err().or(state.status.trouble.take());
        });
    }

    /// Sleeps, unless the feed is closed meanwhile.
    fn pause(&self, time: Duration) -> Result<(), Cancelled> {
        let end = Instant::now() + time;
        while let Some(left) = end.checked_duration_since(Instant::now()) {
            self.progress.check()?;
            thread::sleep(left.min(GLANCE));
        }
        self.progress.check()
    }
}

impl State {
    fn generation(&mut self, feed: &Feed) -> Result<Generation> {
        let profile = match &self.latest {
            Some(latest) => Arc::clone(latest),
            None if self.growing.is_empty() => {
                let nothing = || Error::new(ErrorKind::NoSamples("it ended before its first sample".into()));
                let cause = self.status.trouble.clone().unwrap_or_else(nothing);
                return Err(feed.recorder.as_ref().map_or(cause.clone(), |recorder| recorder.failure(cause)));
            }
            None => Arc::clone(self.latest.insert(Arc::new(self.growing.profile()?))),
        };
        let is_like_a_file = self.status.has_ended && self.due.is_none() && feed.recorder.is_none();
        if self.status.has_ended {
            self.growing = Growing::default();
        }
        let rows = u32::try_from(profile.stacks.count() + profile.samples.count()).unwrap_or(u32::MAX);
        self.due = Some(Instant::now() + PACE + PACE_PER_ROW * rows);
        let status = Some(self.status.clone()).filter(|status| !is_like_a_file || status.trouble.is_some());
        Ok(Generation { profile, status, number: self.number })
    }
}
