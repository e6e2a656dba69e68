//! The largest group of identical stacks in a dump of threads, which the explorer opens on.

use std::cmp::Reverse;

use foldhash::HashMap;
use itertools::Itertools;

use crate::model::{Builder, StackId};
use crate::text::units::{counted, grouped};

/// How many of the group's states are named.
const MAX_STATES: usize = 3;
/// How the names start of the functions in which Go, the JVM and glibc park a thread, whatever it waits for.
const PARKING: &[&str] = &[
    "runtime.",
    "internal/",
    "sync.runtime_",
    "sun.misc.Unsafe.",
    "jdk.internal.misc.Unsafe.",
    "java.util.concurrent.locks.LockSupport.",
    "java.util.concurrent.locks.AbstractQueued",
    "java.util.concurrent.ForkJoinPool.managedBlock",
    "java.util.concurrent.ForkJoinPool.unmanagedBlock",
    "futex_",
    "__futex_",
    "__GI___futex_",
    "__lll_",
    "__GI___lll_",
    "lll_",
    "__pthread_cond_wait_common",
    "__syscall_cancel",
    "__internal_syscall_cancel",
];

#[derive(Default)]
pub struct Groups<'a> {
    /// For each stack, how many threads are in each state.
    by_stack: HashMap<StackId, HashMap<&'a str, i64>>,
    /// For each stack, the owner of the lock that all its threads wait for, or an empty name.
    owners: HashMap<StackId, &'a str>,
    threads: i64,
}

impl<'a> Groups<'a> {
    /// `state` is empty if the dump gives none.
    pub fn add(&mut self, stack: StackId, state: &'a str, threads: i64) {
        self.threads = self.threads.saturating_add(threads);
        if stack != StackId::ROOT {
            let count = self.by_stack.entry(stack).or_default().entry(state).or_default();
            *count = count.saturating_add(threads);
        }
    }

    /// Says who owns the lock that a thread waits for. `owner` is empty if nobody is known to.
    pub fn note_owner(&mut self, stack: StackId, owner: &'a str) {
        self.owners
            .entry(stack)
            .and_modify(|all| *all = if *all == owner { owner } else { "" })
            .or_insert(owner);
    }

    /// Whether no thread has a frame.
    pub fn is_empty(&self) -> bool {
        self.by_stack.is_empty()
    }

    /// Makes the largest group the profile's highlight. `noun` is the dump's word for a thread.
    pub fn highlight(&self, noun: &str, builder: &mut Builder) {
        let size = |states: &HashMap<_, i64>| states.values().copied().fold(0, i64::saturating_add);
        let largest =
            self.by_stack.iter().max_by_key(|(stack, states)| (size(states), Reverse(stack.index())));
        let Some((&stack, states)) = largest else { return };
        let named = states
            .iter()
            .filter(|(state, _)| !state.is_empty())
            .sorted_by_key(|&(state, count)| (Reverse(count), state))
            .take(MAX_STATES)
            .map(|(state, _)| format!(", {state}"))
            .join("");
        let share = format!("{} of {}", grouped(size(states)), counted(self.threads as usize, noun));
        let owner = self.owners.get(&stack).filter(|owner| !owner.is_empty());
        let owner = owner.map(|owner| format!(" behind {owner}")).unwrap_or_default();
        let summary = format!("{share}{named}{owner}, in {}", waits_in(stack, builder));
        builder.set_highlight(stack, "Largest group", &summary);
    }
}

/// The innermost function that says more than that the thread is parked.
fn waits_in(stack: StackId, builder: &Builder) -> &str {
    let symbols = builder.symbols();
    let is_parking = |function| PARKING.iter().any(|start| symbols.name(function).starts_with(start));
    let functions = builder.stacks().frames(stack).map(|frame| symbols.function_of(frame));
    functions
        .find_or_first(|&function| !is_parking(function))
        .map_or("", |function| symbols.short_name(function))
}

#[test]
fn a_group_waits_in_the_caller_of_what_parks_it() {
    let summary = |dump: &str| crate::formats::testing::open(dump).highlight.clone().unwrap().text;
    let go = |calls: &[&str]| {
        let frames = calls.iter().map(|name| format!("{name}()\n\ta.go:1\n")).join("");
        summary(&format!("goroutine 1 [IO wait]:\n{frames}"))
    };
    assert_eq!(
        go(&["runtime.gopark", "internal/poll.(*FD).Read", "net.(*netFD).Read", "main.main"]),
        "1 of 1 thread, IO wait, in net.(*netFD).Read"
    );
    assert!(go(&["runtime.gopark", "runtime.bgsweep"]).ends_with("in runtime.gopark"));
    let java = "\"t\" Id=1 WAITING\n\tat jdk.internal.misc.Unsafe.park(Native Method)\n\
                \tat java.util.concurrent.locks.LockSupport.park(LockSupport.java:341)\n\
                \tat java.util.concurrent.LinkedBlockingQueue.take(LinkedBlockingQueue.java:435)\n";
    assert!(summary(java).ends_with("WAITING, in LinkedBlockingQueue.take"));
    // Go writes a record for each set of labels.
    let record = |count, name| format!("{count} @ 0x1\n#\t0x1\t{name}+0x1\ta.go:1\n\n");
    let records = [record(4, "main.ship"), record(3, "main.dock"), record(2, "main.dock")].concat();
    assert_eq!(summary(&format!("goroutine profile: total 9\n{records}")), "5 of 9 goroutines, in main.dock");
}
