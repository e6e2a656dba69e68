//! Runs the user's editor.

use std::ffi::OsString;
use std::fs::File;
use std::path::Path;
use std::process::{Command, Stdio};

/// Opens an absolute `path` at a line, and waits. The variable is split into words; no shell sees the path.
pub fn edit(path: &Path, line: usize) -> Result<(), String> {
    let if_set = |name| std::env::var(name).ok().filter(|value| !value.trim().is_empty());
    let variable = if_set("VISUAL").or_else(|| if_set("EDITOR"));
    let words = shlex::split(&variable.unwrap_or_else(|| "vi".into())).unwrap_or_default();
    let (program, arguments) = words.split_first().ok_or("$VISUAL or $EDITOR is not a command")?;
    // Standard input may be the pipe that the profile came through.
    let keyboard =
        File::options().read(true).write(true).open("/dev/tty").map_or(Stdio::inherit(), Stdio::from);
    match Command::new(program).args(arguments).args(position(program, path, line)).stdin(keyboard).status() {
        Ok(status) if status.success() => Ok(()),
        Ok(status) => Err(format!("{program} ended with {status}")),
        Err(error) => Err(format!("cannot run {program}: {error}; set $VISUAL or $EDITOR")),
    }
}

/// The arguments that make this editor open `path` at a line.
fn position(program: &str, path: &Path, line: usize) -> Vec<OsString> {
    let mut joined = OsString::from(path);
    joined.push(format!(":{line}"));
    match Path::new(program).file_stem().and_then(|stem| stem.to_str()).unwrap_or_default() {
        "code" | "code-insiders" | "code-oss" | "codium" | "vscodium" | "cursor" | "windsurf" => {
            vec!["-g".into(), joined]
        }
        "subl" | "sublime_text" | "zed" | "zeditor" => vec![joined],
        "idea" | "clion" | "goland" | "pycharm" | "rustrover" | "webstorm" | "phpstorm" | "kate" | "mate" => {
            vec!["--line".into(), line.to_string().into(), path.into()]
        }
        _ => vec![format!("+{line}").into(), path.into()],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_editor_gets_the_line_in_its_own_form() {
        for (program, expected) in [
            ("vim", &["+6", "/a b.c"][..]),
            ("/usr/bin/code", &["-g", "/a b.c:6"]),
            ("subl", &["/a b.c:6"]),
            ("idea.sh", &["--line", "6", "/a b.c"]),
        ] {
            assert_eq!(position(program, Path::new("/a b.c"), 6), expected);
        }
    }
}
