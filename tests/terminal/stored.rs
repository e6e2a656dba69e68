//! The configuration, and what is kept between runs.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use vt100::MouseProtocolMode;

use crate::home::{Home, SMALL, step};
use crate::pty::Pty;

const CONFIG: &str = ".config/proftui/config.toml";
const STATE: &str = ".local/state/proftui/state.json";

#[test]
fn the_configuration_sets_keys_and_the_mouse() {
    let home = Home::new();
    home.write(CONFIG, "mouse = true\n[keys]\ndown = [\"q\"]\nquit = [\"Ctrl-q\"]\n");
    let mut pty = home.open(&["long.folded"]);
    assert_ne!(pty.screen().mouse_protocol_mode(), MouseProtocolMode::None);
    assert!(pty.press("gqq").wait_for_cursor(&step(1)).press("\x11").wait_for_exit().success());
}

#[test]
fn a_mistake_in_the_configuration_gets_its_line_and_the_choices() {
    let home = Home::new();
    home.write(CONFIG, "mouse = true\ntheme = \"pink\"\n");
    let mut pty = Pty::spawn(&mut home.proftui(&["small.folded"]));
    assert_eq!(pty.wait_for_exit().code(), Some(2));
    assert!(pty.has_written("config.toml: line 2") && pty.has_written("`dark`"), "{}", pty.text());
    pty.assert_sane();
}

#[test]
fn a_file_that_was_opened_is_in_the_next_runs_picker() {
    let home = Home::new();
    // The picker does not list hidden folders, so it can know this file only as a recent one.
    home.write(".away/earlier.folded", SMALL);
    home.open(&[".away/earlier.folded"]).wait_until("the state", |_| home.path(STATE).exists()).quit();
    let mut pty = Pty::spawn(&mut home.proftui(&[]));
    pty.wait_for("earlier.folded").press("\r").wait_for("emit").quit();
}

#[test]
fn damaged_state_is_replaced() {
    let home = Home::new();
    home.write(STATE, b"{\"version\": 1, \"rec\0");
    let is_mended = |_: &Pty| fs::read_to_string(home.path(STATE)).is_ok_and(|state| state.contains("small"));
    home.open(&["small.folded"]).wait_for("damaged").wait_until("new state", is_mended).quit();
}

#[test]
fn a_home_that_is_missing_or_read_only_does_not_stop_a_start() {
    let home = Home::new();
    fs::create_dir(home.path("read-only")).unwrap();
    fs::set_permissions(home.path("read-only"), Permissions::from_mode(0o555)).unwrap();
    let start = |folder| Pty::spawn(home.proftui(&["small.folded"]).env("HOME", home.path(folder)));
    start("absent").wait_for("emit").quit();
    start("read-only").wait_for("emit").quit();
    // Not even root can make a folder below a file.
    start("small.folded/home").wait_for("emit").wait_for("recent files are not kept").quit();
}
