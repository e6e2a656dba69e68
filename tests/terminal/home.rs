//! A user's home folder, with profiles in it.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;

use crate::pty::Pty;

pub const PROFTUI: &str = env!("CARGO_BIN_EXE_proftui");
pub const SMALL: &str = "main;parse;tokenize 30\nmain;emit 60\nmain 10\n";

/// A temporary folder that is both `$HOME` and the working directory.
///
/// It holds `small.folded`, and `long.folded`, where `main` calls [`step`] 0 to 199, heaviest first.
pub struct Home(TempDir);

/// A name that differs from its neighbours in most letters, as real ones do.
pub fn step(number: usize) -> String {
    let words = ["parse_header", "Matrix::multiply", "emit", "allocate_registers", "flush_output_queue"];
    format!("{}_{number:03}", words[number % words.len()])
}

impl Home {
    pub fn new() -> Home {
        let home = Home(tempfile::tempdir().unwrap());
        home.write("small.folded", SMALL);
        let stacks = (0..200).map(|number| format!("main;{} {}\n", step(number), 9000 - 37 * number));
        home.write("long.folded", stacks.collect::<String>());
        home
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().canonicalize().unwrap().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    /// A command that `setsid` runs in a session of its own, with nothing of the tester's environment but `$PATH`.
    pub fn setsid(&self, words: &[&str]) -> Command {
        let mut command = Command::new("setsid");
        command.args(words).current_dir(self.0.path()).env_clear().env("HOME", self.0.path());
        command.env("PATH", std::env::var_os("PATH").unwrap());
        command.envs([("TERM", "xterm-256color"), ("LANG", "C.UTF-8"), ("PROFTUI", PROFTUI)]);
        command
    }

    pub fn proftui(&self, arguments: &[&str]) -> Command {
        self.setsid(&[&["--ctty", PROFTUI], arguments].concat())
    }

    /// Starts proftui, and waits for a profile's `main` to show.
    pub fn open(&self, arguments: &[&str]) -> Pty {
        let mut pty = Pty::spawn(&mut self.proftui(arguments));
        pty.wait_for("main");
        pty
    }

    /// Runs a line of shell, in which `$PROFTUI` is the program.
    pub fn script(&self, line: &str) -> Pty {
        Pty::spawn(&mut self.setsid(&["--ctty", "sh", "-c", line]))
    }
}
