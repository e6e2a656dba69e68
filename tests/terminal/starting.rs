//! Files, pipes, and files that cannot be shown.

use std::fs::File;
use std::io::Write;

use rustix::fs::{CWD, Mode, mkfifoat};

use crate::home::Home;
use crate::pty::Pty;

#[test]
fn a_file_opens_takes_keys_and_leaves_the_shells_screen_as_it_was() {
    let home = Home::new();
    let mut pty = home.script("echo earlier output; exec \"$PROFTUI\" small.folded");
    pty.wait_for("emit");
    assert!(pty.screen().alternate_screen());
    pty.press("g").wait_for_cursor("main").press("\x1b[B").wait_for_cursor("emit").quit();
    assert_eq!(pty.text().trim(), "earlier output");
}

#[test]
fn keys_work_when_the_profile_comes_through_a_pipe() {
    let home = Home::new();
    let mut pty = home.script("cat small.folded | \"$PROFTUI\"");
    pty.wait_for("emit").press("gj").wait_for_cursor("emit").quit();
}

#[test]
fn a_pipe_that_stays_open_shows_its_progress_and_can_be_left() {
    let home = Home::new();
    mkfifoat(CWD, home.path("pipe"), Mode::RWXU).unwrap();
    let mut pipe = File::options().read(true).write(true).open(home.path("pipe")).unwrap();
    let mut pty = home.script("exec \"$PROFTUI\" < pipe");
    pty.wait_until("the first frame", |pty| !pty.text().trim().is_empty());
    // This format means nothing until it is whole.
    let start = r#"{"nodes": [{"id": 1, "callFrame": {"functionName": "(root)""#;
    pipe.write_all(start.as_bytes()).unwrap();
    pty.wait_for(&format!("{} B", start.len())).quit();
}

#[test]
fn a_file_that_cannot_be_shown_gives_its_message_and_status_1() {
    let home = Home::new();
    home.write("prose.txt", "Dear reader,\nthis is no profile.\n");
    home.write("nothing.txt", "");
    for (name, cause) in [("prose.txt", "format"), ("nothing.txt", "empty"), ("absent.txt", "o such file")] {
        let mut pty = Pty::spawn(&mut home.proftui(&[name]));
        assert_eq!(pty.wait_for_exit().code(), Some(1));
        pty.assert_sane();
        let message = pty.text();
        assert!(message.starts_with(&format!("proftui: {name}")) && message.contains(cause), "{message}");
    }
}

#[test]
fn among_several_files_a_bad_one_costs_only_its_tab() {
    let home = Home::new();
    home.write("nothing.txt", "");
    let mut pty = Pty::spawn(&mut home.proftui(&["nothing.txt", "small.folded", "absent.txt"]));
    pty.wait_for("empty").press("\t").wait_for("emit").press("\t").wait_for("o such file").quit();
}

#[test]
fn when_every_file_is_bad_each_gets_its_message() {
    let home = Home::new();
    let mut pty = Pty::spawn(&mut home.proftui(&["first.txt", "second.txt"]));
    assert_eq!(pty.wait_for_exit().code(), Some(1));
    assert!(pty.text().contains("proftui: first.txt") && pty.text().contains("proftui: second.txt"));
}
