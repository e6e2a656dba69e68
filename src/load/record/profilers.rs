//! How each profiler is run.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

/// py-spy writes only when it ends, so for a process that runs on it is started again each second. Its own messages go
/// to standard output, so the stacks take another descriptor.
const PY_SPY_ROUNDS: &str =
    r#"trap 'stop=1' INT; while [ -z "$stop" ] && "$@" --duration 1 -o /dev/fd/3 3>&1 >&2; do echo; done"#;
/// py-spy does not pass on the exit status of what it runs.
const KEEP_STATUS: &str = r#""$@"; echo $? > "$0""#;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, strum::Display)]
#[strum(serialize_all = "kebab-case")]
pub enum Profiler {
    /// CPU time of native code
    Perf,
    /// Time in Python functions
    PySpy,
    /// The heap, under Valgrind
    Massif,
}

/// How perf finds the callers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum CallGraph {
    /// By frame pointers, which is light, and wrong in code built without them
    Fp,
    /// From a copy of the stack, which takes about 2 MB a second for each busy core
    Dwarf,
}

#[derive(Clone, Debug)]
pub enum Target {
    Process(u32),
    /// The program and its arguments, so never empty.
    Command(Vec<OsString>),
}

/// What to run.
pub struct Invocation {
    pub words: Vec<OsString>,
    /// The profiler's own command line, without the shell around it.
    pub shown: Vec<OsString>,
    /// The recording comes on standard output, and is not written to the file by the profiler.
    pub is_piped: bool,
}

impl Target {
    /// The program's file, if it is found.
    pub fn program(&self) -> Option<PathBuf> {
        match self {
            Target::Process(pid) => fs::read_link(format!("/proc/{pid}/exe")).ok(),
            Target::Command(words) => find_program(&words[0]),
        }
    }

    fn is_python(&self) -> bool {
        let Some(program) = self.program() else { return false };
        let mut first_line = Vec::new();
        let _ = File::open(&program)
            .and_then(|file| BufReader::new(file.take(200)).read_until(b'\n', &mut first_line));
        let is_script =
            first_line.starts_with(b"#!") && memchr::memmem::find(&first_line, b"python").is_some();
        is_script || program.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"python"))
    }
}

/// A program's file, found as a shell would find it.
pub fn find_program(name: &OsStr) -> Option<PathBuf> {
    let is_program =
        |path: &PathBuf| path.metadata().is_ok_and(|it| it.is_file() && it.permissions().mode() & 0o111 != 0);
    match name.as_encoded_bytes().contains(&b'/') {
        true => Some(name.into()).filter(is_program),
        false => {
            std::env::split_paths(&std::env::var_os("PATH")?).map(|folder| folder.join(name)).find(is_program)
        }
    }
}

impl Profiler {
    /// py-spy for Python, if it is installed.
    pub fn best_for(target: &Target) -> Profiler {
        let has_py_spy = || find_program(Profiler::PySpy.program().as_ref()).is_some();
        if target.is_python() && has_py_spy() { Profiler::PySpy } else { Profiler::Perf }
    }

    pub fn program(self) -> &'static str {
        match self {
            Profiler::Perf => "perf",
            Profiler::PySpy => "py-spy",
            Profiler::Massif => "valgrind",
        }
    }

    /// The end of its file's name.
    pub fn extension(self) -> &'static str {
        match self {
            Profiler::Perf => "perf.data",
            Profiler::PySpy => "folded",
            Profiler::Massif => "massif",
        }
    }

    /// A process that is in service gets the lighter call graph. `status` is a file for the command's exit status.
    pub fn invocation(
        self,
        target: &Target,
        call_graph: Option<CallGraph>,
        output: &Path,
        status: &Path,
    ) -> Invocation {
        let is_attached = matches!(target, Target::Process(_));
        let flags =
            match (self, call_graph.unwrap_or(if is_attached { CallGraph::Fp } else { CallGraph::Dwarf })) {
                (Profiler::Perf, CallGraph::Fp) => "record -e cpu-clock -F 499 -g --no-buffering -o -",
                (Profiler::Perf, CallGraph::Dwarf) => {
                    "record -e cpu-clock -F 249 --call-graph dwarf --no-buffering -o -"
                }
                (Profiler::PySpy, _) => "record --format raw --threads --subprocesses",
                (Profiler::Massif, _) => "--tool=massif --time-unit=ms --quiet",
            };
        let mut start =
            Vec::from_iter([self.program()].into_iter().chain(flags.split(' ')).map(OsString::from));
        match self {
            Profiler::PySpy if !is_attached => start.extend(["-o".into(), output.into()]),
            // Valgrind gives `%` a meaning.
            Profiler::Massif => start
                .push(format!("--massif-out-file={}", output.to_string_lossy().replace('%', "%%")).into()),
            Profiler::Perf | Profiler::PySpy => {}
        }
        let shell =
            |script: &str, name: &OsStr| ["sh".into(), "-c".into(), script.into(), name.to_owned()].to_vec();
        let (end, inside) = match target {
            Target::Process(pid) => (vec!["--pid".into(), pid.to_string().into()], Vec::new()),
            Target::Command(command) => (vec!["--".into()], command.clone()),
        };
        let shown = [start.clone(), end.clone(), inside.clone()].concat();
        let words = match (self, is_attached) {
            (Profiler::PySpy, true) => [shell(PY_SPY_ROUNDS, "py-spy".as_ref()), shown.clone()].concat(),
            (Profiler::PySpy, false) => [start, end, shell(KEEP_STATUS, status.as_ref()), inside].concat(),
            (Profiler::Perf | Profiler::Massif, _) => shown.clone(),
        };
        Invocation { words, shown, is_piped: self == Profiler::Perf || is_attached }
    }
}
