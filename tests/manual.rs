//! Keeps the README and docs/ true.
#![cfg(test)]

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn pages() -> Vec<(PathBuf, String)> {
    let folders = ["docs", "docs/formats"].map(|folder| fs::read_dir(Path::new(ROOT).join(folder)).unwrap());
    let paths = folders
        .into_iter()
        .flatten()
        .map(|entry| entry.unwrap().path())
        .chain([Path::new(ROOT).join("README.md")]);
    let pages = paths.filter(|path| path.extension().is_some_and(|end| end == "md"));
    pages.map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
}

fn page(name: &str) -> String {
    fs::read_to_string(Path::new(ROOT).join(name)).unwrap()
}

/// Runs a command line that starts with `proftui`, up to any comment or redirection.
fn run(line: &str, folder: &Path) -> Output {
    let words = shlex::split(line)
        .unwrap()
        .into_iter()
        .skip(1)
        .take_while(|word| ![">", "|"].contains(&word.as_str()));
    let mut command = Command::new(env!("CARGO_BIN_EXE_proftui"));
    command
        .args(words)
        .current_dir(folder)
        .env("HOME", folder)
        .env_remove("XDG_CONFIG_HOME")
        .stdin(Stdio::null())
        .output()
        .unwrap()
}

fn printed(line: &str) -> String {
    String::from_utf8(run(line, Path::new(ROOT)).stdout).unwrap()
}

#[test]
fn examples_print_what_the_manual_shows() {
    let mut count = 0;
    for (path, text) in pages() {
        for block in text.split("```console\n$ ").skip(1) {
            let (command, output) = block.split("```").next().unwrap().split_once('\n').unwrap();
            assert_eq!(printed(command), output, "in {}", path.display());
            count += 1;
        }
    }
    assert!(count >= 3);
}

/// Their files do not exist, so the most that they can do is fail to read them.
#[test]
fn commands_in_the_manual_are_valid_usage() {
    let empty = tempfile::tempdir().unwrap();
    for (path, text) in pages() {
        for line in text
            .lines()
            .filter(|line| line.starts_with("    "))
            .map(str::trim)
            .filter(|line| line.starts_with("proftui "))
        {
            if line.starts_with("proftui record") || line.contains("localhost") || line.contains("://") {
                // These name a process or a server that is not ours. A bad header stops them once they are parsed.
                let output = run(&line.replacen("proftui", "proftui --header stop", 1), empty.path());
                assert!(output.stderr.starts_with(b"proftui: a --header must"), "{line}: {output:?}");
                continue;
            }
            let output = run(line, empty.path());
            assert!(matches!(output.status.code(), Some(0 | 1)), "{}: {line}: {output:?}", path.display());
        }
    }
}

#[test]
fn the_manual_names_only_flags_that_exist() {
    let commands = ["", "top", "diff", "export", "record"];
    let help = commands.map(|command| printed(&format!("proftui {command} --help"))).concat();
    let manual = ["ci", "command-line", "explorer", "live", "numbers", "tour"]
        .map(|name| page(&format!("docs/{name}.md")))
        .concat();
    let flags: Vec<_> = manual.split("`--").skip(1).flat_map(|rest| rest.split([' ', '`']).next()).collect();
    assert!(flags.len() > 10);
    flags.iter().for_each(|flag| assert!(help.contains(&format!("--{flag}")), "{flag}"));
}

#[test]
fn every_format_is_in_the_manual() {
    let help = printed("proftui --help");
    let (_, option) = help.split_once("--format <NAME>").unwrap();
    let list = option.split_once("[possible values:").unwrap().1.split(']').next().unwrap();
    assert!(list.split(',').count() >= 30);
    for format in list.split(',').map(str::trim) {
        assert!(page("docs/formats.md").contains(&format!("| `{format}` |")), "{format}");
    }
}

#[test]
fn links_lead_somewhere() {
    for (path, text) in pages() {
        for link in text
            .split("](")
            .skip(1)
            .filter_map(|rest| rest.split([')', '#']).next())
            .filter(|link| !link.contains("://"))
        {
            assert!(path.parent().unwrap().join(link).exists(), "{}: {link}", path.display());
        }
    }
}
