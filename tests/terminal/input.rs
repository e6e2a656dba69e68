//! Keys, the mouse, and changes of size.

use vt100::MouseProtocolMode;

use crate::home::{Home, step};

const WHEEL_UP: &str = "\x1b[<64;40;10M";
const WHEEL_DOWN: &str = "\x1b[<65;40;10M";

fn click(row: u16) -> String {
    format!("\x1b[<0;40;{0}M\x1b[<0;40;{0}m", row + 1)
}

#[test]
fn a_long_paste_arrives_whole() {
    let home = Home::new();
    let mut pty = home.open(&["long.folded"]);
    pty.press(&format!("g{}jjj", "jk".repeat(1200))).wait_for_cursor(&step(2)).quit();
}

#[test]
fn esc_and_a_key_that_arrive_together_are_two_keys() {
    let home = Home::new();
    home.open(&["long.folded"])
        .press("/typing")
        .wait_for("typing")
        .press("\x1bG")
        .wait_for_cursor(&step(199));
}

#[test]
fn every_view_survives_a_terminal_of_one_cell() {
    let home = Home::new();
    let mut pty = home.open(&["--demo"]);
    for view in ["2", "3", "4", "5", "1"] {
        for (columns, rows) in [(20, 5), (2, 2), (1, 1), (200, 1), (1, 60), (80, 24)] {
            pty.output.clear();
            pty.resize(columns, rows);
            pty.press(view).wait_until("a new frame", |pty| pty.has_written("\x1b[2J"));
        }
    }
    pty.press("g").wait_for("main").quit();
}

#[test]
fn a_key_and_a_resize_that_arrive_together_both_count() {
    let home = Home::new();
    let mut pty = home.open(&["long.folded"]);
    pty.press("gj").wait_for_cursor(&step(0));
    for number in 1..10 {
        pty.resize(80, 24 + 10 * number as u16);
        pty.press("j").wait_for_cursor(&step(number)).wait_for(&step(15 + 10 * number));
    }
}

#[test]
fn the_mouse_is_left_to_the_terminal_by_default() {
    let home = Home::new();
    assert_eq!(home.open(&["small.folded"]).screen().mouse_protocol_mode(), MouseProtocolMode::None);
}

#[test]
fn a_click_selects_the_wheel_moves_and_a_double_click_zooms() {
    let home = Home::new();
    let mut pty = home.open(&["--mouse", "long.folded"]);
    assert_eq!(pty.screen().mouse_protocol_mode(), MouseProtocolMode::PressRelease);
    let first = pty.press("gj").wait_for_cursor(&step(0)).cursor_row(&step(0)).unwrap();
    pty.press(&click(first + 5)).wait_for_cursor(&step(5));
    pty.press(WHEEL_DOWN).wait_for_cursor(&step(8)).press(WHEEL_UP).wait_for_cursor(&step(5));
    pty.press(&click(first + 2).repeat(2));
    pty.wait_until("the zoom", |pty| pty.cursor_row(&step(2)).is_some() && !pty.text().contains(&step(3)));
    pty.quit();
}

#[test]
fn y_copies_the_stack_through_osc_52() {
    let home = Home::new();
    let mut pty = home.open(&["small.folded"]);
    pty.press("gjy").wait_until("OSC 52", |pty| pty.has_written("\x1b]52;c;"));
    let output = String::from_utf8_lossy(&pty.output);
    let (_, encoded) = output.split_once("\x1b]52;c;").unwrap();
    home.write("clipboard", encoded.split_once("\x1b\\").unwrap().0);
    let decoded = home.setsid(&["base64", "--decode", "clipboard"]).output().unwrap().stdout;
    let stack = String::from_utf8(decoded).unwrap();
    assert!(stack.contains("main") && stack.contains("emit") && !stack.contains("parse"), "{stack}");
}
