//! However the program ends, the terminal is sane and no process stays.

use std::os::unix::process::ExitStatusExt;

use rustix::process::Signal;

use crate::home::{Home, PROFTUI};
use crate::pty::Pty;

// Nothing makes the program panic on request, so this test binary takes the terminal with the same code.
#[allow(dead_code)]
#[path = "../../src/runtime/terminal.rs"]
mod terminal;

#[test]
fn ctrl_c_quits_even_from_a_prompt() {
    let home = Home::new();
    let mut pty = home.open(&["--mouse", "small.folded"]);
    assert!(pty.press("/typing").wait_for("typing").press("\x03").wait_for_exit().success());
    pty.assert_sane();
}

#[test]
fn a_signal_ends_the_program_as_that_signal() {
    let home = Home::new();
    for signal in [Signal::TERM, Signal::INT, Signal::HUP] {
        let mut pty = home.open(&["--mouse", "small.folded"]);
        pty.signal(signal);
        assert_eq!(pty.wait_for_exit().signal(), Some(signal.as_raw()));
        pty.assert_sane();
    }
}

#[test]
fn a_dropped_connection_leaves_no_process() {
    let home = Home::new();
    // The kernel sends SIGHUP only for a controlling terminal.
    for mut command in [home.proftui(&["small.folded"]), home.setsid(&[PROFTUI, "small.folded"])] {
        let mut pty = Pty::spawn(&mut command);
        pty.wait_for("emit").hang_up();
        assert!(!pty.wait_for_exit().success());
    }
}

#[test]
fn only_a_panic_of_the_main_thread_is_printed_and_on_a_sane_terminal() {
    const IS_CHILD: &str = "PROFTUI_TEST_PANICS";
    if std::env::var_os(IS_CHILD).is_some() {
        let terminal = terminal::Terminal::take().unwrap();
        terminal.set_mouse(true).unwrap();
        std::thread::spawn(|| panic!("in a worker")).join().unwrap_err();
        panic!("in the event loop");
    }
    let (home, tests, this) = (Home::new(), std::env::current_exe().unwrap(), std::thread::current());
    let words = ["--ctty", tests.to_str().unwrap(), "--exact", this.name().unwrap(), "--nocapture"];
    let mut pty = Pty::spawn(home.setsid(&words).env(IS_CHILD, "1"));
    assert_eq!(pty.wait_for_exit().code(), Some(101));
    pty.assert_sane();
    assert!(pty.has_written("\x1b[?1049h") && pty.text().contains("in the event loop"), "{}", pty.text());
    assert!(!pty.has_written("in a worker"));
}
