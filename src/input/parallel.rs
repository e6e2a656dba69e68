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

struct Turns<'t, T> {
    target: &'t mut T,
    /// The number of the chunk to merge next.
    next: usize,
    error: Option<Error>,
}

struct Shared<'i, 't, T> {
    /// With the number of chunks handed out.
    chunker: Mutex<(Chunker<'i>, usize)>,
    turns: Mutex<Turns<'t, T>>,
    turn_ended: Condvar,
}

impl Input {
    /// Runs the rest of the input through scanners of type `S`.
    pub fn scan<S: Scanner>(&mut self, target: &mut S::Target<'_>) -> Result<()> {
        let threads = if self.is_small() { 1 } else { self.threads().min(MAX_THREADS) };
        let shared = Shared {
            chunker: Mutex::new((Chunker::new(self, S::boundary), 0)),
            turns: Mutex::new(Turns { target, next: 0, error: None }),
            turn_ended: Condvar::new(),
        };
        // A pool of its own: these threads block on a pipe and on each other, which would starve a shared one.
        match (threads > 1).then(|| rayon::ThreadPoolBuilder::new().num_threads(threads).build()) {
            Some(Ok(pool)) => drop(pool.broadcast(|_| work::<S>(&shared))),
            _ => work::<S>(&shared),
        }
        lock(&shared.turns).error.take().map_or(Ok(()), Err)
    }
}

fn work<S: Scanner>(shared: &Shared<S::Target<'_>>) {
    let _alarm = PanicAlarm(shared);
    let mut scanner = S::default();
    let mut chunk = Chunk::default();
    loop {
        let mut source = lock(&shared.chunker);
        let number = source.1;
        source.1 += 1;
        let read = source.0.next(&mut chunk);
        drop(source);
        let more = read == Ok(true);
        if more {
            scanner.scan(&chunk);
        }
        let waiting = |turns: &mut Turns<_>| turns.next != number && turns.error.is_none();
        let turns = shared.turn_ended.wait_while(lock(&shared.turns), waiting);
        let mut turns = turns.unwrap_or_else(PoisonError::into_inner);
        if turns.error.is_none() {
            turns.error = if more { scanner.merge(&chunk, turns.target).err() } else { read.err() };
        }
        turns.next += 1;
        shared.turn_ended.notify_all();
        if !more || turns.error.is_some() {
            return;
        }
    }
}

/// Releases the other threads when one panics, since its turn will never end.
struct PanicAlarm<'s, 'i, 't, T>(&'s Shared<'i, 't, T>);

impl<T> Drop for PanicAlarm<'_, '_, '_, T> {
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
