//! perf.data beside perf itself. The programs in ../programs are built and recorded here, so this needs perf, the right to
//! use it, and the compilers. A row whose tools are missing is left out.

pub mod agreement;
mod judge;
pub mod race;
pub mod verdicts;

use std::path::Path;
use std::process::{Command, Stdio};

use crate::process::is_on_path;
use crate::{Bench, PROFTUI, Result};

const PROGRAMS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/bench/programs");
const RECORDING: &str = "perf.data";
const CONFIGURATION: &str = "perfconfig";
const FRAME_POINTERS: &str = "-g";
const DWARF: &str = "--call-graph dwarf";

/// A program to record. Its commands are for the shell, with the sources in `$SRC`.
struct Workload {
    name: &'static str,
    /// What must be on the PATH.
    tool: &'static str,
    build: &'static str,
    /// It takes the seconds to run for.
    run: &'static str,
}

const C: Workload = Workload {
    name: "C",
    tool: "cc",
    build: "cc -O2 -g -fno-omit-frame-pointer \"$SRC/ledger.c\" -o ledger -pthread",
    run: "./ledger",
};
const CXX: Workload = Workload {
    name: "C++",
    tool: "c++",
    build: "c++ -std=c++17 -O2 -g -fno-omit-frame-pointer \"$SRC/index.cpp\" -o index",
    run: "./index",
};
const RUST: Workload = Workload {
    name: "Rust",
    tool: "rustc",
    build: "rustc --edition 2021 -O -g -C force-frame-pointers \"$SRC/routes.rs\" -o routes",
    run: "./routes",
};
const GO: Workload =
    Workload { name: "Go", tool: "go", build: "go build -o tally \"$SRC/tally.go\"", run: "./tally" };
const NODE: Workload =
    Workload { name: "Node", tool: "node", build: "true", run: "node --perf-basic-prof \"$SRC/basket.js\"" };
const JAVA: Workload = Workload {
    name: "Java",
    tool: "javac",
    build: "javac -d . \"$SRC/Stock.java\"",
    run: "java -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit -XX:+PreserveFramePointer Stock",
};

/// A folder in which programs are built and recorded, with a perfconfig that only keeps the build-id cache there.
struct Lab<'a> {
    folder: &'a Path,
    built: Vec<&'static str>,
}

impl<'a> Lab<'a> {
    /// `None` if perf cannot record here.
    fn open(bench: &'a Bench) -> Option<Lab<'a>> {
        let lab = Lab { folder: bench.folder.path(), built: Vec::new() };
        let configure = format!("printf '[buildid]\\ndir = %s/ids\\n' \"$PWD\" > {CONFIGURATION}");
        let refusal = lab.record(&format!("{configure}; perf record -q true")).err();
        refusal
            .inspect(|error| println!("Left out, since perf cannot record: {error}"))
            .is_none()
            .then_some(lab)
    }

    /// Returns whether its tool was there.
    fn build(&mut self, workload: &Workload) -> Result<bool> {
        if is_on_path(workload.tool) && !self.built.contains(&workload.build) {
            self.shell(workload.build)?;
            self.built.push(workload.build);
        }
        Ok(self.built.contains(&workload.build))
    }

    /// Runs a command that leaves a new recording.
    fn record(&self, command: &str) -> Result {
        // perf writes to its output if that is a pipe.
        self.shell(&format!("rm -rf {RECORDING}; exec > /dev/null; {command}")).map(drop)
    }

    fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.folder).stdin(Stdio::null()).env("SRC", PROGRAMS);
        command.env("PERF_CONFIG", self.folder.join(CONFIGURATION)).env("DEBUGINFOD_URLS", "");
        command
    }

    fn shell(&self, script: &str) -> Result<String> {
        output(self.command("sh").args(["-c", script]))
    }

    fn perf(&self, command: &str, arguments: &[&str]) -> Result<String> {
        output(self.command("perf").args([command, "-i", RECORDING]).args(arguments))
    }

    /// With nothing on the PATH, so that perf cannot help.
    fn proftui(&self, arguments: &[&str]) -> Result<String> {
        output(self.command(PROFTUI).env("PATH", "").args(arguments))
    }
}

fn output(command: &mut Command) -> Result<String> {
    let output = command.output()?;
    match output.status.success() {
        true => Ok(String::from_utf8_lossy(&output.stdout).into_owned()),
        false => Err(format!("{command:?} failed: {}", String::from_utf8_lossy(&output.stderr)).into()),
    }
}
