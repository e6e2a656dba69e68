//! Which thread of a JVM owns the lock that another waits for.
//!
//! ```text
//! "refresher" #12
//!     - locked <0x000000069ec191e8> (a java.lang.Object)
//! "http-0" #13
//!     - waiting to lock <0x000000069ec191e8> (a java.lang.Object)
//! ```

use foldhash::HashMap;

use super::thread::Thread;
use crate::input::Pasted;

/// Starts each of the JVM's dumps. A lock has another owner in the next, or even another address.
const DUMP_START: &str = "Full thread dump";
const WANTS: [&str; 4] =
    ["waiting to lock", "waiting to re-lock in wait()", "parking to wait for", "blocked on"];

/// The locks that a thread's lines name, each by its address.
#[derive(Default)]
pub struct Locks<'a> {
    wanted: Option<&'a str>,
    /// In `Object.wait` a thread has let go of a monitor, which the dump still lists as locked.
    released: Option<&'a str>,
    locked: Vec<&'a str>,
}

impl<'a> Locks<'a> {
    /// Reads a line after its dash. One that is only an address is among the `Locked ownable synchronizers`.
    pub fn note(&mut self, text: &'a str) {
        let after = |verb| text.trim_ascii().strip_prefix(verb)?.split_ascii_whitespace().next();
        let listed = || after("").filter(|word| word.starts_with("<0x"));
        self.wanted = self.wanted.or(WANTS.into_iter().find_map(after));
        self.released = self.released.or(after("waiting on"));
        self.locked.extend(after("locked").or_else(listed));
    }
}

pub struct Owners<'a> {
    /// The line on which each dump starts.
    starts: Vec<u64>,
    /// By dump and lock. `None` if several threads claim it.
    names: HashMap<(usize, &'a str), Option<String>>,
}

impl<'a> Owners<'a> {
    pub fn new(report: &Pasted, threads: impl Iterator<Item = Thread<'a>>) -> Self {
        let starts = report.lines().filter(|(_, line)| line.contains(DUMP_START)).map(|(number, _)| number);
        let mut owners = Owners { starts: starts.collect(), names: HashMap::default() };
        for thread in threads {
            let Locks { wanted, released, ref locked } = thread.locks;
            for &lock in locked.iter().filter(|&&lock| ![wanted, released].contains(&Some(lock))) {
                let key = (owners.dump_of(&thread), lock);
                let owner = owners.names.entry(key).or_insert_with(|| Some(thread.name.to_string()));
                owner.take_if(|owner| *owner != thread.name);
            }
        }
        owners
    }

    /// The owner of the lock that a thread waits for, or an empty name.
    pub fn ahead_of(&self, thread: &Thread<'a>) -> &str {
        let owner = thread.locks.wanted.and_then(|lock| self.names.get(&(self.dump_of(thread), lock)));
        owner.and_then(Option::as_deref).unwrap_or_default()
    }

    fn dump_of(&self, thread: &Thread) -> usize {
        self.starts.partition_point(|&start| start < thread.line)
    }
}
