//! Terminals get only the colours and characters that they have.

use std::collections::BTreeSet;

use regex::Regex;

use crate::home::Home;
use crate::pty::Pty;

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Code {
    Among16,
    Among256,
    Rgb,
}

/// Visits every view of both demos, and the help.
fn tour(variables: &[(&str, &str)]) -> Pty {
    let home = Home::new();
    let mut pty = Pty::spawn(home.proftui(&["--demo"]).envs(variables.iter().copied()));
    pty.wait_for("main").press("H").wait_for_cursor("relax_row");
    for key in ["2", "3", "4", "5", "\t", "2", "3", "4", "5", "?"] {
        let before = pty.screen().contents_formatted();
        pty.press(key).wait_until("another screen", |pty| pty.screen().contents_formatted() != before);
        if key == "\t" {
            pty.wait_for("peak");
        }
    }
    pty.press("\x03").wait_for_exit();
    pty
}

/// The kinds of colour code that were written.
fn codes(pty: &Pty) -> BTreeSet<Code> {
    let (output, mut found) = (String::from_utf8_lossy(&pty.output), BTreeSet::new());
    for style in Regex::new("\x1b\\[([0-9;]*)m").unwrap().captures_iter(&output) {
        let mut numbers = style[1].split(';').flat_map(str::parse::<u8>);
        while let Some(number) = numbers.next() {
            found.extend(match number {
                38 | 48 if numbers.next() == Some(2) => numbers.nth(2).map(|_| Code::Rgb),
                38 | 48 => numbers.next().map(|_| Code::Among256),
                30..=49 | 90..=107 => Some(Code::Among16),
                _ => None,
            });
        }
    }
    found
}

#[test]
fn colours_are_as_rich_as_the_terminal_allows() {
    assert_eq!(codes(&tour(&[("COLORTERM", "truecolor")])).last(), Some(&Code::Rgb));
    assert_eq!(codes(&tour(&[("TERM", "xterm-256color")])).last(), Some(&Code::Among256));
    assert_eq!(codes(&tour(&[("TERM", "linux")])).last(), Some(&Code::Among16));
}

#[test]
fn no_color_means_no_colour_code_and_the_cursor_still_shows() {
    assert_eq!(codes(&tour(&[("COLORTERM", "truecolor"), ("NO_COLOR", "1")])).last(), None);
}

#[test]
fn a_c_locale_gets_only_ascii_even_for_names_that_are_not() {
    assert!(tour(&[("LC_ALL", "C")]).output.is_ascii());
    let home = Home::new();
    home.write("größe.folded", "main;日本語_name 3\n");
    let mut pty = Pty::spawn(home.proftui(&["größe.folded"]).env("LC_ALL", "C"));
    pty.wait_for("_name").quit();
    assert!(pty.output.is_ascii());
}
