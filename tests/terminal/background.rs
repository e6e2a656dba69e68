//! The terminal is asked for its background, and its reply comes among the keys.

use vt100::{Cell, Color};

use crate::home::{Home, step};
use crate::pty::Pty;

pub const QUESTION: &str = "\x1b]11;?\x07";
const WHITE: &str = "\x1b]11;rgb:ffff/ffff/ffff\x1b\\";
const BLACK: &str = "\x1b]11;rgb:0000/0000/0000\x07";

/// The colours of what is written on the screen, once `G` has taken the cursor to the last row.
fn last_page(pty: &mut Pty) -> Vec<Color> {
    pty.press("G").wait_for_cursor(&step(199));
    let cells = (0..24).flat_map(|y| pty.row(y)).filter(|cell| !cell.contents().trim().is_empty());
    cells.map(Cell::fgcolor).collect()
}

fn last_page_in(home: &Home, theme: &str) -> Vec<Color> {
    last_page(&mut home.open(&["long.folded", "--theme", theme]))
}

#[test]
fn the_reply_chooses_the_theme_and_overrules_colorfgbg() {
    let home = Home::new();
    let [light, dark] = ["light", "dark"].map(|theme| last_page_in(&home, theme));
    assert_ne!(light, dark);
    for (reply, colorfgbg, expected) in [(WHITE, "15;0", light), (BLACK, "0;15", dark)] {
        let mut pty = Pty::spawn(home.proftui(&["long.folded"]).env("COLORFGBG", colorfgbg));
        pty.wait_until("the question", |pty| pty.has_written(QUESTION)).press(reply);
        assert_eq!(last_page(&mut pty), expected);
        pty.quit();
    }
}

#[test]
fn a_terminal_that_never_answers_gets_its_screen_and_takes_keys() {
    let home = Home::new();
    let mut pty = Pty::spawn(&mut home.proftui(&["long.folded"]));
    pty.wait_until("the question", |pty| pty.has_written(QUESTION));
    pty.press("gjjj").wait_for_cursor(&step(2)).quit();
}

#[test]
fn a_late_reply_between_keys_is_not_typed_and_takes_no_key_with_it() {
    let home = Home::new();
    let unreadable = "\x1b]11;no colour\x07";
    for reply in [WHITE, BLACK, unreadable] {
        let mut pty = home.open(&["long.folded"]);
        pty.press(&format!("/left]{reply}]1right")).wait_for("left]]1right");
    }
}

#[test]
fn a_reply_just_after_esc_is_still_a_reply() {
    let home = Home::new();
    let mut pty = home.open(&["long.folded"]);
    pty.press("/typing").wait_for("typing").press(&format!("\x1b{WHITE}"));
    assert_eq!(last_page(&mut pty), last_page_in(&home, "light"));
}

#[test]
fn a_reply_may_come_in_pieces() {
    let home = Home::new();
    let mut pty = home.open(&["long.folded"]);
    for piece in ["\x1b]11;rg", "b:ffff/ff", "ff/ffff\x1b", "\\"] {
        pty.press(piece).catch_up();
    }
    assert_eq!(last_page(&mut pty), last_page_in(&home, "light"));
}

#[test]
fn a_theme_that_is_set_wins_and_nothing_is_asked() {
    let home = Home::new();
    let dark = last_page_in(&home, "dark");
    home.write(".config/proftui/config.toml", "theme = \"dark\"");
    let mut pty = home.open(&["long.folded"]);
    assert_eq!(last_page(pty.press(WHITE)), dark);
    assert!(!pty.has_written(QUESTION));
}

#[test]
fn nothing_is_asked_without_colour_or_where_the_reply_would_reach_the_shell() {
    let home = Home::new();
    let mut pty = Pty::spawn(home.proftui(&["small.folded"]).env("NO_COLOR", "1"));
    pty.wait_for("emit").quit();
    assert!(!pty.has_written(QUESTION));
    for arguments in [&["absent.txt"][..], &["top", "small.folded"]] {
        let mut pty = Pty::spawn(&mut home.proftui(arguments));
        pty.wait_for_exit();
        assert!(!pty.has_written(QUESTION));
    }
}
