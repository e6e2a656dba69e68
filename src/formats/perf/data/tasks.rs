//! The processes and threads of a recording: what each had mapped, and what it was called, at any time.

use std::ops::Range;

use foldhash::HashMap;

use super::modules::Modules;
use super::space::{Mapping, Space};
use super::survey::Change;
use crate::model::{Builder, LabelsId, Result, Strings, key};

/// How many forks back a process's mappings are looked for.
const MAX_GENERATIONS: usize = 256;

/// What an id stood for from each time on, in order. Ids are used again.
type History<T> = HashMap<u32, Vec<(u64, T)>>;

fn at<T: Copy>(history: &History<T>, id: u32, time: u64) -> Option<T> {
    let values = history.get(&id)?;
    values[..values.partition_point(|&(since, _)| since <= time)].last().map(|&(_, value)| value)
}

/// A row of the table of processes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ProcessId(usize);

impl ProcessId {
    pub const KERNEL: ProcessId = ProcessId(0);
}

#[derive(Debug, Default)]
struct Process {
    /// What it mapped itself. An exec leaves the old mappings in place, since samples in `execve` still return to them.
    space: Space,
    /// The process that it was forked from, and when.
    parent: Option<(ProcessId, u64)>,
}

/// A thread under one of its names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Thread {
    pid: u32,
    pub tid: u32,
    name: u32,
}

#[derive(Debug, Default)]
pub struct Tasks {
    processes: Vec<Process>,
    by_pid: History<ProcessId>,
    names: Strings,
    by_tid: History<u32>,
    /// The process of each thread that was seen to start.
    pids: HashMap<u32, u32>,
}

impl Tasks {
    pub fn replay(changes: &[(u64, Change)], modules: &mut Modules, builder: &mut Builder) -> Result<Tasks> {
        let mut tasks = Tasks { processes: vec![Process::default()], ..Tasks::default() };
        tasks.rename(0, 0, "swapper");
        let mut entries = 0;
        for &(time, ref change) in changes {
            let (process, addresses, mapping) = match *change {
                Change::Mmap(ref mmap) => {
                    let process = match mmap.pid {
                        None => ProcessId::KERNEL,
                        Some(pid) => tasks.process(pid, time).unwrap_or_else(|| tasks.start(pid, time, None)),
                    };
                    (process, &mmap.addresses, modules.add(mmap))
                }
                Change::KernelSymbol { ref addresses, ref name } => {
                    (ProcessId::KERNEL, addresses, modules.add_kernel_symbol(name))
                }
                Change::Comm { tid, ref name } => {
                    tasks.rename(tid, time, name);
                    continue;
                }
                Change::Fork { pid, tid, parent_pid, parent_tid, shares_mappings } => {
                    tasks.pids.insert(tid, pid);
                    let name = at(&tasks.by_tid, parent_tid, time).unwrap_or(0);
                    tasks.by_tid.entry(tid).or_default().push((time, name));
                    if pid != parent_pid && pid == tid {
                        tasks.start(pid, time, tasks.process(parent_pid, time).filter(|_| shares_mappings));
                    }
                    continue;
                }
            };
            entries += tasks.processes[process.0].space.map(addresses.clone(), time, mapping);
            builder.check_beside(entries)?;
        }
        Ok(tasks)
    }

    fn start(&mut self, pid: u32, time: u64, parent: Option<ProcessId>) -> ProcessId {
        let process = ProcessId(self.processes.len());
        self.processes.push(Process { space: Space::default(), parent: parent.map(|parent| (parent, time)) });
        self.by_pid.entry(pid).or_default().push((time, process));
        process
    }

    fn rename(&mut self, tid: u32, time: u64, name: &str) {
        self.by_tid.entry(tid).or_default().push((time, self.names.intern(name)));
    }

    pub fn process(&self, pid: u32, time: u64) -> Option<ProcessId> {
        at(&self.by_pid, pid, time)
    }

    /// See [`Space::find`].
    pub fn find(&self, process: ProcessId, address: u64, time: u64) -> Option<(Range<u64>, Mapping)> {
        let own = &self.processes[process.0];
        own.space.find(address, time).or_else(|| {
            let ancestors =
                std::iter::successors(own.parent, |(process, _)| self.processes[process.0].parent);
            let inherited =
                |(process, time): (ProcessId, u64)| self.processes[process.0].space.find(address, time);
            // The process may have mapped something of its own over the addresses around this one.
            let (_, mapping) = ancestors.take(MAX_GENERATIONS).find_map(inherited)?;
            Some((address..address, mapping))
        })
    }

    pub fn thread(&self, pid: u32, tid: u32, time: u64) -> Thread {
        Thread { pid, tid, name: at(&self.by_tid, tid, time).unwrap_or(0) }
    }

    /// A thread of which no sample gives the process.
    pub fn unsampled_thread(&self, tid: u32, time: u64) -> Thread {
        self.thread(self.pids.get(&tid).copied().unwrap_or(tid), tid, time)
    }

    /// The thread is as `perf script` prints it, such as `worker 4211`. The process has the last name of its first thread.
    pub fn labels(
        &self,
        Thread { pid, tid, name }: Thread,
        cpu: Option<u16>,
        state: &str,
        builder: &mut Builder,
    ) -> LabelsId {
        let text = |name, id: u32| match (self.names.get(name), id.cast_signed()) {
            ("", id) => format!(":{id} {id}"),
            (name, id) => format!("{name} {id}"),
        };
        let process = text(at(&self.by_tid, pid, u64::MAX).unwrap_or(0), pid);
        let cpu = cpu.map(|cpu| cpu.to_string()).unwrap_or_default();
        builder.labels([
            (key::THREAD, &*text(name, tid)),
            (key::PROCESS, &process),
            (key::CPU, &cpu),
            (key::STATE, state),
        ])
    }
}
