//! Runs the user's editor.

use std::fs::File;
use std::path::Path;
use std::process::{Command, Stdio};

/// Opens an absolute `path` at a line, and waits. The variable is split into words; no shell sees the path.
pub fn edit(path: &Path, line: usize) -> Result<(), String> {
    let if_set = |name| std::env::var(name).ok().filter(|value| !value.trim().is_empty());
    let variable = if_set("EDITOR").or_else(|| if_set("VISUAL"));
    let words = shlex::split(&variable.unwrap_or_else(|| "vi".into())).unwrap_or_default();
    let (program, arguments) = words.split_first().ok_or("$EDITOR is not a command")?;
    // Standard input may be the pipe that the profile came through.
    let keyboard =
        File::options().read(true).write(true).open("/dev/tty").map_or(Stdio::inherit(), Stdio::from);
    match Command::new(program).args(arguments).arg(format!("+{line}")).arg(path).stdin(keyboard).status() {
        Ok(status) if status.success() => Ok(()),
        Ok(status) => Err(format!("{program} ended with {status}")),
        Err(error) => Err(format!("cannot run {program}: {error}; set $EDITOR")),
    }
}
