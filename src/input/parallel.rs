//! Parses chunks on several threads, and merges them in file order.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use super::Input;
use super::lines::{Chunk, Chunker};
use crate::model::{Error, ErrorKind, Result};

/// Reading and merging are serial, so more threads than this only add copies of their caches.
pub const MAX_THREADS: usize = 8;

/// One thread's share of a parser. Each chunk is read, scanned and merged by one thread, while it is in that core's
/// cache. Only `merge` touches the profile, and it runs in file order: the result is that of one thread.
pub trait Scanner: Default {
    /// What the chunks are merged into.
    type Target<'a>: Send;

    /// The length of the whole records at the start of `text`, if there are any.
    fn boundary(text: &[u8]) -> Option<usize> {
        super::after_last_line(text)
    }

    /// Does all the work that needs no other chunk.
    fn scan(&mut self, chunk: &Chunk);

    /// Hands over what the last `scan` found.
    fn merge(&mut self, chunk: &Chunk, target: &mut Self::Target<'_>) -> Result<()>;
}

impl Input {
    /// Runs the rest of the input through scanners of type `S`.
    pub fn scan<S: Scanner>(&mut self, target: &mut S::Target<'_>) -> Result<()> {
        let threads = self.threads();
        let mut chunker = Chunker::new(self, S::boundary);
        in_turns::<(S, Chunk)>(
            threads,
            &mut |(_, chunk)| chunker.next(chunk),
            &|(scanner, chunk)| scanner.scan(chunk),
            &mut |(scanner, chunk)| scanner.merge(chunk, target),
        )
    }
}

/// A step that one thread takes at a time.
type Serial<'a, W, T> = &'a mut (dyn FnMut(&mut W) -> Result<T> + Send);

struct Turns<'a, W> {
    merge: Serial<'a, W, ()>,
    /// The number of the chunk to merge next.
    next: usize,
    error: Option<Error>,
}

struct Shared<'a, W> {
    /// With the number of chunks handed out.
    read: Mutex<(Serial<'a, W, bool>, usize)>,
    scan: &'a (dyn Fn(&mut W) + Sync),
    turns: Mutex<Turns<'a, W>>,
    turn_ended: Condvar,
}

/// Gives each thread a `W`, into which it reads a chunk, which it then scans and merges, until `read` returns false.
/// Chunks are merged in the order in which they were read, and the first error in that order ends the work.
pub fn in_turns<'a, W: Default>(
    threads: usize,
    read: Serial<'a, W, bool>,
    scan: &'a (dyn Fn(&mut W) + Sync),
    merge: Serial<'a, W, ()>,
) -> Result<()> {
    let threads = threads.min(MAX_THREADS);
    let shared = Shared {
        read: Mutex::new((read, 0)),
        scan,
        turns: Mutex::new(Turns { merge, next: 0, error: None }),
        turn_ended: Condvar::new(),
    };
    // A pool of its own: these threads block on a pipe and on each other, which would starve a shared one.
    match (threads > 1).then(|| rayon::ThreadPoolBuilder::new().num_threads(threads).build()) {
        Some(Ok(pool)) => drop(pool.broadcast(|_| work(&shared))),
        _ => work(&shared),
    }
    lock(&shared.turns).error.take().map_or(Ok(()), Err)
}

fn work<W: Default>(shared: &Shared<W>) {
    let _alarm = PanicAlarm(shared);
    let mut worker = W::default();
    loop {
        let mut source = lock(&shared.read);
        let number = source.1;
        source.1 += 1;
        let read = (source.0)(&mut worker);
        drop(source);
        let more = read == Ok(true);
        if more {
            (shared.scan)(&mut worker);
        }
        let waiting = |turns: &mut Turns<_>| turns.next != number && turns.error.is_none();
        let turns = shared.turn_ended.wait_while(lock(&shared.turns), waiting);
        let mut turns = turns.unwrap_or_else(PoisonError::into_inner);
        if turns.error.is_none() {
            turns.error = if more { (turns.merge)(&mut worker).err() } else { read.err() };
        }
        turns.next += 1;
        shared.turn_ended.notify_all();
        if !more || turns.error.is_some() {
            return;
        }
    }
}

/// Releases the other threads when one panics, since its turn will never end.
struct PanicAlarm<'s, 'a, W>(&'s Shared<'a, W>);

impl<W> Drop for PanicAlarm<'_, '_, W> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            lock(&self.0.turns).error = Some(Error::new(ErrorKind::Bug("a parser panicked".into())));
            self.0.turn_ended.notify_all();
        }
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
