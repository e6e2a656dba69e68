//! Control sequences in a stranger's files never reach the terminal.

use crate::home::Home;
use crate::pty::Pty;

/// Sets the title, blinks in seven and in eight bits, rings, and reverses the text.
const HOSTILE: &str = "\x1b]0\x07\x1b[5m\u{9b}5m\u{202e}";

#[track_caller]
fn assert_harmless(pty: &Pty) {
    for sequence in ["\x1b]0", "\x07", "\x1b[5m", "\u{9b}", "\u{202e}"] {
        assert!(!pty.has_written(sequence), "{sequence:?} was written");
    }
}

#[test]
fn names_file_names_and_source_text_are_defused() {
    let (home, file) = (Home::new(), format!("x{HOSTILE}.folded"));
    home.write(&file, format!("evil{HOSTILE} (app.py:1) 5\n"));
    home.write("app.py", format!("print('{HOSTILE}') # in the source\n"));
    let mut pty = Pty::spawn(&mut home.proftui(&["--format", "folded", &file]));
    pty.wait_for("evil").press("s").wait_for("in the source");
    for key in ["s", "2", "3", "4", "1", "W", "\x7f", "I", "\x7f", "y", "Y", "/evil", "\r", "o"] {
        let before = pty.screen().contents_formatted();
        pty.press(key).wait_until(key, |pty| pty.screen().contents_formatted() != before);
    }
    pty.wait_for("small.folded");
    assert_harmless(&pty);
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
