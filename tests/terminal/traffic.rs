//! How many bytes go over the line.

use std::time::Duration;

use crate::home::{Home, step};
use crate::pty::Pty;

const MAX_FOR_A_MOVE: usize = 400;

#[test]
fn a_cursor_move_is_small_also_when_it_scrolls() {
    let home = Home::new();
    let mut pty = Pty::spawn(home.proftui(&["long.folded"]).env("COLORTERM", "truecolor"));
    pty.wait_for("main").press("gj").wait_for_cursor(&step(0));
    for (key, number) in (1..=50).map(|to| ("j", to)).chain((0..50).rev().map(|to| ("k", to))) {
        pty.output.clear();
        pty.press(key).wait_for_cursor(&step(number));
        assert!(pty.output.len() <= MAX_FOR_A_MOVE, "{key} to {number}: {}", pty.output.escape_ascii());
    }
}

#[test]
fn an_idle_screen_writes_nothing() {
    let home = Home::new();
    let mut pty = home.open(&["small.folded"]);
    pty.output.clear();
    // This is the span that is observed: five ticks of the spinner.
    std::thread::sleep(Duration::from_millis(500));
    pty.catch_up();
    assert_eq!(pty.output, b"");
}

#[test]
fn a_burst_of_keys_is_not_drawn_key_by_key() {
    let home = Home::new();
    let mut pty = home.open(&["long.folded"]);
    pty.press("gj").wait_for_cursor(&step(0));
    pty.output.clear();
    pty.press(&format!("{}jj", "jk".repeat(200))).wait_for_cursor(&step(2));
    // One frame, or a few if a busy machine hands the burst over in pieces; 402 moves would take 100 times as much.
    assert!(pty.output.len() <= 3 * MAX_FOR_A_MOVE, "{}", pty.output.escape_ascii());
}
