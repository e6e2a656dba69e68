//! Runs a profiler on a command or a process, and keeps its file.
//!
//! The profiler and all that it starts are one process group, and only that group is ever signalled. Its leader is not
//! reaped before the end, so its id cannot pass to a stranger meanwhile.

mod profilers;
mod refusals;

use std::collections::VecDeque;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, IsTerminal, Read, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use itertools::Itertools;
pub use profilers::{CallGraph, Profiler, Target};
use profilers::{Invocation, find_program};
use rustix::io::{Errno, retry_on_intr};
use rustix::process::{
    Pid, Signal, WaitId, WaitIdOptions, kill_process, kill_process_group, test_kill_process, waitid,
};
use tempfile::NamedTempFile;

use crate::model::{Error, ErrorKind, Result};
use crate::text::escape::{self, decode};

/// So much of the command's latest output is kept.
const OUTPUT_BYTES: usize = 1 << 20;
/// How long a profiler gets to write its file, before it and its command are killed.
const PATIENCE: Duration = Duration::from_secs(5);
/// How long the rest of the output is waited for. A process that the command left behind may hold the pipe open.
const LAST_WORDS: Duration = Duration::from_millis(300);
/// perf writes its header before it finds that it may not record.
const PERF_HEADER: u64 = 16;

/// What the user asked for.
#[derive(Debug)]
pub struct Plan {
    pub target: Target,
    pub profiler: Option<Profiler>,
    pub call_graph: Option<CallGraph>,
    pub output: Option<PathBuf>,
    pub duration: Option<Duration>,
    /// The explorer has the terminal, so the command gets no input and its output is only kept.
    pub is_behind_screen: bool,
}

#[derive(Debug)]
pub struct Recorder {
    pub profiler: Profiler,
    pub path: PathBuf,
    /// The profiler's command line.
    pub command: String,
    is_attached: bool,
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Debug, Default)]
struct State {
    /// The leader of the group, until it is reaped.
    child: Option<Child>,
    output: VecDeque<u8>,
    has_all_output: bool,
    /// The profiler was asked to end.
    is_interrupted: bool,
    /// The command's status, or that of a profiler which has none.
    ending: Option<Ending>,
    /// Why the recording could not be written to its file.
    unwritten: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
enum Ending {
    #[error("exit status {0}")]
    Status(i32),
    #[error("killed by signal {0}")]
    Signal(i32),
    #[error("stopped")]
    Stopped,
}

fn refusal(words: String) -> Error {
    Error::new(ErrorKind::Tool(words.into()))
}

impl Recorder {
    pub fn start(plan: &Plan) -> Result<Arc<Recorder>> {
        check(&plan.target)?;
        let profiler = plan.profiler.unwrap_or_else(|| Profiler::best_for(&plan.target));
        find_program(profiler.program().as_ref()).ok_or_else(|| refusal(refusals::missing(profiler)))?;
        let cannot = |what| move |error: io::Error| Error::new(ErrorKind::Io(what, error.to_string()));
        let status = NamedTempFile::new().map_err(cannot("make a temporary file"))?;
        let (path, file) =
            create(plan, profiler).map_err(cannot("write the recording; -o names another path"))?;
        let Invocation { words, shown, is_piped } =
            profiler.invocation(&plan.target, plan.call_graph, &path, status.path());

        let (output, output_end) = io::pipe().map_err(cannot("make a pipe"))?;
        let keeps_input = !plan.is_behind_screen && !io::stdin().is_terminal();
        let mut child = group_leader(&words[0])
            .args(&words[1..])
            .stdin(if keeps_input { Stdio::inherit() } else { Stdio::null() })
            .stdout(if is_piped {
                Stdio::piped()
            } else {
                output_end.try_clone().map_err(cannot("make a pipe"))?.into()
            })
            .stderr(output_end)
            .spawn()
            .map_err(cannot("start the profiler"))?;
        let recording = child.stdout.take();
        let leader = Pid::from_child(&child);
        let recorder = Arc::new(Recorder {
            profiler,
            path,
            command: shown.iter().map(|word| escape::for_shell(&escape::path(Path::new(word)))).join(" "),
            is_attached: matches!(plan.target, Target::Process(_)),
            state: Mutex::new(State { child: Some(child), ..State::default() }),
            changed: Condvar::new(),
        });
        let [listener, watcher, timer] = [(); 3].map(|()| Arc::clone(&recorder));
        let echoes = !plan.is_behind_screen;
        let duration = plan.duration;
        thread::spawn(move || listener.listen(output, echoes));
        thread::spawn(move || watcher.watch(leader, recording.map(|pipe| (pipe, file)), &status));
        thread::spawn(move || timer.keep_time(duration));
        Ok(recorder)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn change(&self, change: impl FnOnce(&mut State)) {
        change(&mut self.state());
        self.changed.notify_all();
    }

    /// Waits until `is_done`, or for so long.
    fn wait_until(&self, limit: Option<Duration>, is_done: impl Fn(&State) -> bool) -> MutexGuard<'_, State> {
        let waited = self
            .changed
            .wait_timeout_while(self.state(), limit.unwrap_or(Duration::MAX), |state| !is_done(state));
        waited.unwrap_or_else(PoisonError::into_inner).0
    }

    fn listen(&self, mut output: impl Read, echoes: bool) {
        let mut buffer = [0; 8192];
        while let Ok(length @ 1..) = output.read(&mut buffer) {
            if echoes {
                let _ = io::stderr().write_all(&buffer[..length]);
            }
            self.change(|state| {
                state.output.extend(&buffer[..length]);
                state.output.drain(..state.output.len().saturating_sub(OUTPUT_BYTES));
            });
        }
        self.change(|state| state.has_all_output = true);
    }

    /// Copies a recording that comes through a pipe, and waits for the profiler to end.
    fn watch(&self, leader: Pid, recording: Option<(impl Read, File)>, status: &NamedTempFile) {
        if let Some(Err(error)) = recording.map(|(mut pipe, mut file)| io::copy(&mut pipe, &mut file)) {
            self.change(|state| state.unwritten = Some(error.to_string()));
            self.interrupt();
        }
        let ended =
            retry_on_intr(|| waitid(WaitId::Pid(leader), WaitIdOptions::EXITED | WaitIdOptions::NOWAIT));
        let own = ended.ok().flatten().and_then(|it| {
            it.exit_status().map(Ending::Status).or(it.terminating_signal().map(Ending::Signal))
        });
        let kept =
            fs::read_to_string(status).ok().and_then(|text| text.trim().parse().ok()).map(Ending::Status);
        drop(self.wait_until(Some(LAST_WORDS), |state| state.has_all_output));
        self.change(|state| {
            let ending = if state.is_interrupted { None } else { kept.or(own) };
            state.ending = Some(ending.unwrap_or(Ending::Stopped));
        });
    }

    /// Ends the recording after its duration, and kills what does not end when it is asked to.
    fn keep_time(&self, duration: Option<Duration>) {
        drop(self.wait_until(duration, |state| state.ending.is_some() || state.is_interrupted));
        self.interrupt();
        let state = self.wait_until(Some(PATIENCE), |state| state.ending.is_some());
        if state.is_interrupted {
            state.signal(Signal::KILL);
        }
    }

    /// Asks the profiler, and a command that it runs, to end. A process that it attached to runs on.
    pub fn interrupt(&self) {
        self.change(|state| {
            if state.ending.is_none() && !state.is_interrupted {
                state.is_interrupted = true;
                state.signal(Signal::INT);
                // A command that was stopped acts on no signal until it is continued.
                state.signal(Signal::CONT);
            }
        });
    }

    pub fn has_ended(&self) -> bool {
        self.state().ending.is_some()
    }

    pub fn wait(&self) {
        drop(self.wait_until(None, |state| state.ending.is_some()));
    }

    /// Ends all that is left of the group, once the profiler has written its file. Removes a file with no samples.
    pub fn finish(&self) {
        self.interrupt();
        let mut state = self.wait_until(Some(2 * PATIENCE), |state| state.ending.is_some());
        state.signal(Signal::KILL);
        if let Some(mut child) = state.child.take() {
            let _ = child.try_wait();
            if self.path.is_file() && self.is_empty() {
                let _ = fs::remove_file(&self.path);
            }
        }
    }

    fn is_empty(&self) -> bool {
        let header = if self.profiler == Profiler::Perf { PERF_HEADER } else { 0 };
        self.path.metadata().map_or(true, |file| file.len() <= header)
    }

    /// What the command and the profiler have written lately.
    pub fn output(&self) -> String {
        decode(self.state().output.make_contiguous()).into_owned()
    }

    /// How the command ended. `None` while it runs, and for a process that was attached to.
    pub fn exit(&self) -> Option<String> {
        let state = self.state();
        let unwritten =
            state.unwritten.as_ref().map(|cause| format!("the file could not be written: {cause}"));
        unwritten.or(state.ending.filter(|_| !self.is_attached).map(|it| it.to_string()))
    }

    /// Why there is no profile. `cause` is what reading the file gave.
    pub fn failure(&self, cause: Error) -> Error {
        let is_empty = self.is_empty();
        let said = self.output();
        let advice = refusals::explain(self.profiler, &said).filter(|_| is_empty);
        let exit = self.exit().map(|exit| format!(" ({exit})")).unwrap_or_default();
        let sentences = [
            Some(format!("{} recorded nothing{exit}.", self.profiler)),
            advice.or((!is_empty).then(|| format!("Of its file: {}.", cause.message()))),
            Some(refusals::quoted(&said))
                .filter(|said| !said.is_empty())
                .map(|said| format!("It said: {said}")),
        ];
        refusal(sentences.into_iter().flatten().join(" "))
    }
}

impl State {
    fn signal(&self, signal: Signal) {
        if let Some(leader) = self.child.as_ref().map(Pid::from_child) {
            // Until `setsid` has made the group, there is only the process.
            let _ = kill_process_group(leader, signal).or_else(|_| kill_process(leader, signal));
        }
    }
}

/// In a session of its own, a command can neither draw on the terminal nor be stopped for reading it. Without `unsafe`
/// that takes util-linux's `setsid`, which becomes the program; elsewhere it only gets a process group.
fn group_leader(program: &OsStr) -> Command {
    let setsid = find_program("setsid".as_ref());
    let mut command = Command::new(setsid.as_deref().map_or(program, Path::as_os_str));
    match setsid {
        Some(_) => command.arg(program),
        None => command.process_group(0),
    };
    command
}

fn check(target: &Target) -> Result<()> {
    let is_gone = |pid: u32| {
        pid.try_into()
            .ok()
            .and_then(Pid::from_raw)
            .is_none_or(|pid| test_kill_process(pid) == Err(Errno::SRCH))
    };
    match target {
        &Target::Process(pid) if is_gone(pid) => Err(refusal(format!("there is no process {pid}"))),
        Target::Command(words) if target.program().is_none() => {
            Err(refusal(format!("`{}` is no program that can be run", escape::path(Path::new(&words[0])))))
        }
        Target::Process(_) | Target::Command(_) => Ok(()),
    }
}

/// The file that `-o` names, or else a new one after the program: `app.perf.data`, `app-2.perf.data` and so on.
fn create(plan: &Plan, profiler: Profiler) -> io::Result<(PathBuf, File)> {
    if let Some(path) = &plan.output {
        return Ok((path.clone(), File::create(path)?));
    }
    let program = plan.target.program();
    let name =
        program.as_deref().and_then(Path::file_name).map_or("profile".into(), |name| name.to_string_lossy());
    let name = name.replace(|it: char| !it.is_alphanumeric() && !"._".contains(it), "_");
    let mut number = 1;
    loop {
        let count = if number == 1 { String::new() } else { format!("-{number}") };
        let path = PathBuf::from(format!("{name}{count}.{}", profiler.extension()));
        match File::create_new(&path) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => number += 1,
            created => return Ok((path, created?)),
        }
    }
}
