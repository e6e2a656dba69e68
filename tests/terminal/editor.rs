//! `E` lends the terminal to `$VISUAL` or `$EDITOR`.

use std::fs;

use crate::home::Home;
use crate::pty::Pty;

/// A name that a shell would split and expand.
const SOURCE: &str = "my $HOME `app`.py";
const EDITOR: &str =
    r#"printf '%s\n' "$@" > arguments; echo editing; read -r line; echo "$line" > typed; echo finished"#;

/// Pipes in a profile whose root is on line 2 of [`SOURCE`].
fn open(home: &Home, variables: &str, callees: usize) -> Pty {
    let stacks = (0..callees).map(|number| format!("main ({SOURCE}:2);f{number} (other.py:1) 1\n"));
    home.write("lines.folded", stacks.collect::<String>());
    home.write(SOURCE, "def main():\n    work()\n");
    home.write("the editor", EDITOR);
    let mut pty = home.script(&format!("{variables} exec \"$PROFTUI\" < lines.folded"));
    pty.wait_for("main").press("g").wait_for_cursor("main");
    pty
}

#[test]
fn the_editor_gets_the_line_the_path_and_the_keyboard() {
    let home = Home::new();
    let mut pty = open(&home, r#"EDITOR="sh 'the editor' --wait""#, 2);
    pty.press("s").wait_for("work()").press("E").wait_for("editing").assert_sane();
    pty.press("quit\n").wait_for("work()").press("s").wait_for_cursor("main").quit();
    let arguments = fs::read_to_string(home.path("arguments")).unwrap();
    assert_eq!(arguments, format!("--wait\n+2\n{}\n", home.path(SOURCE).display()));
    assert_eq!(fs::read_to_string(home.path("typed")).unwrap(), "quit\n");
}

#[test]
fn the_editor_gets_the_keyboard_when_the_source_took_a_while_to_find() {
    let home = Home::new();
    let mut pty = open(&home, r#"EDITOR="sh 'the editor'""#, 50_000);
    pty.press("E").wait_for("editing").press("quit\n").wait_for("work()");
    assert_eq!(fs::read_to_string(home.path("typed")).unwrap(), "quit\n");
}

#[test]
fn ctrl_c_in_the_editor_ends_only_the_editor() {
    let home = Home::new();
    let mut pty = open(&home, r#"EDITOR="sh 'the editor'""#, 2);
    pty.press("E").wait_for("editing").press("\x03").wait_for("ended with");
    pty.press("s").wait_for_cursor("main").quit();
}

#[test]
fn an_editor_that_is_missing_is_reported() {
    open(&Home::new(), "EDITOR=./absent", 2).press("E").wait_for("cannot run ./absent");
}

#[test]
fn visual_comes_before_editor() {
    open(&Home::new(), "EDITOR=./second VISUAL=./first", 2).press("E").wait_for("cannot run ./first");
}
