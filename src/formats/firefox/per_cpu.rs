//! samply's `--per-cpu-threads` adds a process that is not one. Each sample is copied to the thread of its CPU, and
//! again to a thread for all CPUs.
//!
//! ```json
//! {"processName": "CPU", "pid": "0", "name": "CPU"}, {"processName": "CPU", "pid": "0", "name": "CPU 1"}
//! ```

use super::tables::Tables;
use crate::model::Builder;
use crate::text::units::counted;

/// What the samples of a thread are, from the original to the last copy.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Origin {
    Thread,
    OneCpu,
    AllCpus,
}

impl Origin {
    fn of(thread: &Tables) -> Origin {
        // A pid that is used again gets a suffix, as in `0.1`.
        let is_cpus = &*thread.process_name == "CPU" && thread.pid.text().split('.').next() == Some("0");
        match &*thread.name {
            _ if !is_cpus => Origin::Thread,
            "CPU" => Origin::AllCpus,
            _ => Origin::OneCpu,
        }
    }
}

/// The threads that hold each sample once. Those of the CPUs serve only if the real ones were removed from the file.
pub fn without_copies(threads: Vec<Tables>, builder: &mut Builder) -> Vec<Tables> {
    let samples = |thread: &Tables| thread.samples.as_ref().map_or(0, |table| table.stack.rows());
    let best = threads.iter().filter(|thread| samples(thread) > 0).map(Origin::of).min();
    let (kept, copies): (Vec<_>, Vec<_>) =
        threads.into_iter().partition(|thread| Origin::of(thread) <= best.unwrap_or(Origin::Thread));
    let copied: usize = copies.iter().map(samples).sum();
    if copied > 0 {
        let samples = counted(copied, "sample");
        builder.fact("Left out", &format!("{samples} of the process `CPU`, which repeats other threads"));
    }
    kept
}
