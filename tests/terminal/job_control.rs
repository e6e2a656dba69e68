//! Ctrl-z, `fg`, `bg` and `kill` under an interactive shell.

use std::fs;

use rustix::process::Signal;
use vt100::MouseProtocolMode;

use crate::home::{Home, step};
use crate::pty::Pty;

/// A shell that has run `command`, which shows long.folded.
fn shell(home: &Home, command: &str) -> Pty {
    let mut pty = Pty::spawn(home.setsid(&["--ctty", "sh", "-i"]).env("PS1", "ready> "));
    pty.wait_for("ready>").press(&format!("stty -g > modes; {command}\n")).wait_for(&step(1));
    pty
}

/// Presses keys that lead to the shell, and checks the terminal that it gets.
#[track_caller]
fn return_to_shell(pty: &mut Pty, keys: &str) {
    run(pty, keys);
    pty.assert_screen_is_given_back();
    run(pty, "stty -g | cmp - modes; echo differs: $?\n");
    assert!(pty.text().contains("differs: 0") && !pty.text().contains("differs: 1"), "{}", pty.text());
}

#[track_caller]
fn run(pty: &mut Pty, keys: &str) {
    pty.output.clear();
    pty.press(keys).wait_until("the next prompt", |pty| pty.has_written("ready>"));
}

#[test]
fn ctrl_z_gives_the_terminal_back_and_fg_finds_the_same_place() {
    let home = Home::new();
    // A pipeline's other commands, or a wrapper such as `cargo run`, must stop too, and not before the terminal is sane.
    for command in [
        "\"$PROFTUI\" --mouse long.folded",
        "cat long.folded | \"$PROFTUI\" --mouse",
        "sh -c '\"$PROFTUI\" --mouse long.folded; true'",
    ] {
        let mut pty = shell(&home, command);
        pty.press("gjj").wait_for_cursor(&step(1));
        return_to_shell(&mut pty, "\x1a");
        pty.press("fg\n").wait_for_cursor(&step(1)).press("j").wait_for_cursor(&step(2));
        assert_ne!(pty.screen().mouse_protocol_mode(), MouseProtocolMode::None);
        return_to_shell(&mut pty, "q");
    }
}

#[test]
fn in_the_background_it_leaves_the_terminal_alone_and_fg_sees_the_new_size() {
    let home = Home::new();
    let mut pty = shell(&home, "\"$PROFTUI\" long.folded");
    return_to_shell(&mut pty, "\x1a");
    return_to_shell(&mut pty, "bg\n");
    pty.resize(80, 50);
    pty.press("fg\n").wait_for(&step(40));
    return_to_shell(&mut pty, "q");
}

#[test]
fn a_suspended_program_can_be_killed() {
    let home = Home::new();
    let mut pty = shell(&home, "sh -c 'echo $$ > pid; exec \"$PROFTUI\" long.folded'");
    return_to_shell(&mut pty, "\x1a");
    let status = format!("/proc/{}/status", fs::read_to_string(home.path("pid")).unwrap().trim());
    pty.press("kill -TERM %1; kill -CONT %1\n").wait_until("the program's end", |_| {
        fs::read_to_string(&status).map_or(true, |status| status.contains("zombie"))
    });
    pty.assert_screen_is_given_back();
}

#[test]
fn without_a_shell_ctrl_z_says_so() {
    Home::new().open(&["small.folded"]).press("\x1a").wait_for("no shell").quit();
}

#[test]
fn sigtstp_and_sigcont_from_elsewhere_work_like_ctrl_z_and_fg() {
    let home = Home::new();
    let mut pty = home.open(&["small.folded"]);
    pty.signal(Signal::TSTP);
    pty.wait_until("the stop", Pty::is_stopped).assert_sane();
    pty.signal(Signal::CONT);
    pty.wait_for("emit").press("gj").wait_for_cursor("emit").quit();
}
