//! Control sequences in a stranger's files never reach the terminal.

use crate::background::QUESTION;
use crate::home::Home;
use crate::pty::Pty;

/// Sets the title, blinks in seven and in eight bits, rings, and reverses the text.
const HOSTILE: &str = "\x1b]0\x07\x1b[5m\u{9b}5m\u{202e}";

#[track_caller]
fn assert_harmless(pty: &Pty) {
    let output = String::from_utf8_lossy(&pty.output).replacen(QUESTION, "", 1);
    for sequence in ["\x1b]0", "\x07", "\x1b[5m", "\u{9b}", "\u{202e}"] {
        assert!(!output.contains(sequence), "{sequence:?} was written");
    }
}

#[test]
fn names_file_names_and_source_text_are_defused() {
    let (home, file) = (Home::new(), format!("x{HOSTILE}.folded"));
    home.write(&file, format!("evil{HOSTILE} (app.py:1) 5\n"));
    home.write("app.py", format!("print('{HOSTILE}')\n"));
    let start = || Pty::spawn(&mut home.proftui(&["--format", "folded", &file]));
    assert_harmless(start().wait_for("evil").press("s").wait_for("print("));
    assert_harmless(start().wait_for("evil").press("o").wait_for("small.folded"));
    for keys in ["2", "3", "4", "W", "I", "y", "Y", "f", "/ev"] {
        let mut pty = start();
        let before = pty.wait_for("evil").text();
        assert_harmless(
            pty.press(keys).wait_until(keys, |pty| pty.text() != before && !pty.text().contains("computing")),
        );
    }
}

#[test]
fn a_file_name_that_is_taken_for_a_flag_is_defused() {
    let (home, flag) = (Home::new(), format!("--{HOSTILE}"));
    for arguments in [
        &[&*flag][..],
        &["man", HOSTILE],
        &["--format", HOSTILE],
        &["top", "small.folded", "--focus", &format!("({HOSTILE}")],
    ] {
        let mut pty = Pty::spawn(&mut home.proftui(arguments));
        assert_eq!(pty.wait_for_exit().code(), Some(2));
        assert_harmless(pty.wait_for("]0"));
    }
}

#[test]
fn error_messages_are_defused() {
    let (home, file) = (Home::new(), format!("x{HOSTILE}.txt"));
    home.write(&file, format!("no {HOSTILE} profile\n"));
    let mut alone = Pty::spawn(&mut home.proftui(&[&file]));
    assert_eq!(alone.wait_for_exit().code(), Some(1));
    assert_harmless(&alone);
    assert_harmless(Pty::spawn(&mut home.proftui(&[&file, "small.folded"])).wait_for("format"));
}
