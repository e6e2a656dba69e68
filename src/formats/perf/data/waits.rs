//! When each thread was off its CPU, and in which stack.
//!
//! ```text
//! worker 4211  1.000: sched:sched_switch: prev_state=S ==> next_pid=0     a sample, with the stack that blocks
//! worker 4211  1.000: PERF_RECORD_SWITCH OUT                              these two are from --switch-events
//! worker 4211  1.031: PERF_RECORD_SWITCH IN
//! ```

use foldhash::HashMap;
use itertools::{Either, Itertools};

use super::fields::Fields;
use crate::model::Builder;
use crate::model::WarningKind::Inferred;
use crate::text::units::percent;

/// The bits of `prev_state` that say why a thread cannot run, and those among them that say it has ended.
const STATES: u64 = 0xff;
const ENDED: u64 = 0x30;
/// The idle task of every CPU.
const IDLE: u32 = 0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// A new thread has the id, which an earlier thread may have had.
    Start,
    In,
    Out {
        is_preempted: bool,
    },
    Exit,
}

#[derive(Clone, Copy, Debug)]
pub struct Switch {
    pub time: i64,
    pub tid: u32,
    pub step: Step,
}

impl Switch {
    /// The two halves of a `sched_switch` of thread `tid`. Its fields are `prev_comm[16]`, `prev_pid`, `prev_prio`,
    /// `prev_state`, `next_comm[16]` and `next_pid`, after a header that is longer in real-time kernels.
    pub fn of_tracepoint(time: i64, tid: u32, raw: &[u8]) -> Option<[Switch; 2]> {
        let at = |offset: usize| raw.get(offset..).map(Fields);
        let is_here = |&(pid, _): &(usize, usize)| at(pid).and_then(|mut it| it.u32()) == Some(tid);
        let (_, state) = [(24, 32), (28, 40)].into_iter().find(is_here)?;
        let next = at(state + 24)?.u32()?;
        let step = match at(state)?.u64()? {
            state if state & ENDED != 0 => Step::Exit,
            state => Step::Out { is_preempted: state & STATES == 0 },
        };
        Some([Switch { time, tid, step }, Switch { time, tid: next, step: Step::In }])
    }
}

/// A sample of a thread. `T` is what a wait needs of it.
#[derive(Clone, Copy)]
pub struct Sighting<T> {
    pub time: i64,
    pub tid: u32,
    /// It was taken because the thread left its CPU.
    pub is_at_switch: bool,
    pub sample: T,
}

pub struct Wait<T> {
    pub tid: u32,
    pub start: i64,
    pub end: i64,
    pub is_preempted: bool,
    /// The thread's last sample before it, if it had any.
    pub sample: Option<T>,
    /// That sample was taken at the switch, and so has the stack that waits.
    has_stack: bool,
    /// The end is known, and is not just the time of the thread's next sample.
    has_end: bool,
}

struct Thread<T> {
    latest: Option<Sighting<T>>,
    /// When it left its CPU, and whether it could have run on.
    left: Option<(i64, bool)>,
    has_exited: bool,
}

impl<T: Copy> Thread<T> {
    const NEW: Self = Thread { latest: None, left: None, has_exited: false };

    fn end_wait(&mut self, tid: u32, end: i64, has_end: bool) -> Option<Wait<T>> {
        let (start, is_preempted) = self.left.take()?;
        let has_stack = self.latest.as_mut().is_some_and(|it| std::mem::take(&mut it.is_at_switch));
        let sample = self.latest.map(|it| it.sample);
        (start < end).then_some(Wait { tid, start, end, is_preempted, sample, has_stack, has_end })
    }
}

/// Finds the waits, from samples and switches that are each in order of time. Unless `is_complete`, a switch may be
/// missing, and a sample then shows that its thread is back. A wait that is still open lasts until the recording ends.
pub fn waits<T: Copy>(
    samples: impl Iterator<Item = Sighting<T>>,
    switches: &[Switch],
    is_complete: bool,
) -> Vec<Wait<T>> {
    let mut threads = HashMap::<u32, Thread<T>>::default();
    let mut waits = Vec::new();
    let mut now = 0;
    for event in samples.merge_join_by(switches, |sample, switch| sample.time <= switch.time) {
        let (time, tid) = event.either(|it| (it.time, it.tid), |it| (it.time, it.tid));
        now = time;
        let thread = threads.entry(tid).or_insert(Thread::NEW);
        match event.map_right(|switch| switch.step) {
            _ if tid == IDLE || tid == u32::MAX => {}
            Either::Left(sample) => {
                if !is_complete {
                    waits.extend(thread.end_wait(tid, now, false));
                }
                thread.latest = Some(sample);
            }
            Either::Right(Step::Start) => *thread = Thread::NEW,
            Either::Right(Step::In) => waits.extend(thread.end_wait(tid, now, true)),
            Either::Right(Step::Out { is_preempted }) => thread.left = Some((now, is_preempted)),
            Either::Right(Step::Exit) => {
                waits.extend(thread.end_wait(tid, now, false));
                thread.has_exited = true;
            }
        }
    }
    let alive = threads.into_iter().filter(|(_, thread)| !thread.has_exited).sorted_by_key(|&(tid, _)| tid);
    waits.extend(alive.filter_map(|(tid, mut thread)| thread.end_wait(tid, now, true)));
    waits
}

/// Warns if more than a hundredth of the time rests on a guess.
pub fn report<T>(waits: &[Wait<T>], builder: &mut Builder) {
    let time = |counts: fn(&Wait<T>) -> bool| {
        waits
            .iter()
            .filter(|wait| counts(wait))
            .fold(0i64, |sum, wait| sum.saturating_add(wait.end - wait.start))
    };
    let whole = time(|_| true);
    let guesses = [
        (
            time(|wait| !wait.has_stack),
            "has no stack of its own, and is charged to the thread's last sample before it; also record \
             -e sched:sched_switch -g, and give a rate as -e cpu-clock/freq=N/, since -F and -c thin the switches too",
        ),
        (
            time(|wait| !wait.has_end),
            "is an upper bound: it lasts until the thread's next sample; also record with --switch-events",
        ),
    ];
    for (part, text) in guesses.into_iter().filter(|&(part, _)| part > whole / 100) {
        builder.warn(None, Inferred(format!("{} of `off-cpu` {text}", percent(part, whole)).into()));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const OUT: Step = Step::Out { is_preempted: false };

    /// Samples are `(time, tid, is_at_switch)`. A wait is its start, its end, its sample's time, and what is sure of it.
    fn found(samples: &[(i64, u32, bool)], switches: &[(i64, u32, Step)], is_complete: bool) -> Vec<String> {
        let samples = samples.iter().map(|&(time, tid, is_at_switch)| Sighting {
            time,
            tid,
            is_at_switch,
            sample: time,
        });
        let switches = switches.iter().map(|&(time, tid, step)| Switch { time, tid, step }).collect_vec();
        let text = |it: Wait<i64>| {
            format!("{}..{} {:?} {} {}", it.start, it.end, it.sample, it.has_stack, it.has_end)
        };
        waits(samples, &switches, is_complete).into_iter().map(text).collect()
    }

    #[test]
    fn a_wait_without_a_sample_of_its_own_has_the_last_one_and_says_so() {
        let switches = [(2, 7, OUT), (5, 7, Step::In), (6, 7, OUT), (9, 7, Step::In)];
        assert_eq!(
            found(&[(1, 7, true)], &switches, true),
            ["2..5 Some(1) true true", "6..9 Some(1) false true"]
        );
    }

    #[test]
    fn a_wait_whose_end_is_not_told_lasts_until_the_next_sample_or_the_end() {
        let samples = [(1, 7, true), (4, 7, false), (5, 7, true), (6, 8, true), (9, 9, false)];
        let switches = [(1, 7, OUT), (5, 7, OUT), (6, 8, Step::Exit), (6, 8, OUT), (7, IDLE, OUT)];
        assert_eq!(found(&samples, &switches, false), ["1..4 Some(1) true false", "5..9 Some(5) true true"]);
    }

    #[test]
    fn a_thread_has_stopped_waiting_by_the_time_that_it_exits() {
        assert_eq!(
            found(&[(1, 7, true)], &[(1, 7, OUT), (8, 7, Step::Exit)], false),
            ["1..8 Some(1) true false"]
        );
    }

    #[test]
    fn the_time_between_two_threads_of_one_id_is_no_wait() {
        let first = [(2, 7, Step::Exit), (3, 7, OUT)];
        let second = [(50, 7, Step::Start), (51, 7, Step::In), (60, 7, OUT)];
        let samples = [(1, 7, false), (90, 8, false)];
        assert_eq!(found(&samples, &[&first[..], &second].concat(), true), ["60..90 None false true"]);
    }

    #[test]
    fn the_tracepoint_names_both_threads_in_either_layout() {
        for (pid, state) in [(24, 32), (28, 40)] {
            let mut raw = [0; 72];
            (raw[pid], raw[state], raw[state + 24]) = (7, 1, 8);
            let [from, to] = Switch::of_tracepoint(0, 7, &raw).unwrap();
            assert_eq!([(from.tid, from.step), (to.tid, to.step)], [(7, OUT), (8, Step::In)]);
        }
    }
}
