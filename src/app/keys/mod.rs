//! Keys and clicks, whatever the terminal sent for them.

mod action;

use std::fmt;
use std::str::FromStr;

pub use action::{Action, BINDINGS, Hint, Keymap};
use itertools::Itertools;
use ratatui::layout::{Position, Rect};
use tui_input::{Input, InputRequest};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mouse {
    Click(Click),
    WheelUp,
    WheelDown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Click {
    pub at: Position,
    pub is_double: bool,
}

impl Click {
    /// The cell as a column and a row of `area`, if it is inside.
    pub fn within(self, area: Rect) -> Option<(usize, usize)> {
        area.contains(self.at).then(|| ((self.at.x - area.x).into(), (self.at.y - area.y).into()))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Key {
    Char(char),
    Ctrl(char),
    Function(u8),
    Up,
    Down,
    Left,
    Right,
    PageUp,
    PageDown,
    Home,
    End,
    Enter,
    Esc,
    Tab,
    BackTab,
    Backspace,
    Delete,
}

/// The keys that are written as a word, besides Space.
const NAMED: [Key; 14] = {
    use Key::*;
    [Up, Down, Left, Right, PageUp, PageDown, Home, End, Enter, Esc, Tab, BackTab, Backspace, Delete]
};

impl fmt::Display for Key {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Key::Char(' ') => out.write_str("Space"),
            Key::Char(character) => write!(out, "{character}"),
            Key::Ctrl(letter) => write!(out, "Ctrl-{letter}"),
            Key::Function(number) => write!(out, "F{number}"),
            Key::PageUp => out.write_str("PgUp"),
            Key::PageDown => out.write_str("PgDn"),
            Key::BackTab => out.write_str("Shift-Tab"),
            named => write!(out, "{named:?}"),
        }
    }
}

impl FromStr for Key {
    type Err = String;

    fn from_str(text: &str) -> Result<Key, String> {
        let single = |text: &str| text.parse::<char>().ok().filter(|character| !character.is_control());
        let lower = text.to_lowercase();
        let words = || std::iter::once(Key::Char(' ')).chain(NAMED);
        let named = words().find(|key| key.to_string().eq_ignore_ascii_case(text));
        let control = || lower.strip_prefix("ctrl-").and_then(single).map(Key::Ctrl);
        let function = || (1..=12).find(|number| lower == format!("f{number}")).map(Key::Function);
        single(text).map(Key::Char).or(named).or_else(control).or_else(function).ok_or_else(|| {
            let words = words().join(", ");
            format!(
                "`{text}` is no key; a key is one character, Ctrl- and a letter, F1 to F12, or one of {words}"
            )
        })
    }
}

impl Key {
    /// Applies the key to a line of input. Returns whether the text changed.
    pub fn edit(self, input: &mut Input) -> bool {
        let request = match self {
            Key::Char(character) if !character.is_control() => InputRequest::InsertChar(character),
            Key::Backspace | Key::Ctrl('h') => InputRequest::DeletePrevChar,
            Key::Delete => InputRequest::DeleteNextChar,
            Key::Ctrl('u') => InputRequest::DeleteLine,
            Key::Ctrl('w') => InputRequest::DeletePrevWord,
            Key::Left => InputRequest::GoToPrevChar,
            Key::Right => InputRequest::GoToNextChar,
            Key::Home | Key::Ctrl('a') => InputRequest::GoToStart,
            Key::End | Key::Ctrl('e') => InputRequest::GoToEnd,
            _ => return false,
        };
        input.handle(request).is_some_and(|changed| changed.value)
    }

    /// How far the key moves in a list below a line of input.
    pub fn list_step(self) -> Option<isize> {
        match self {
            Key::Up | Key::Ctrl('p') => Some(-1),
            Key::Down | Key::Ctrl('n') => Some(1),
            Key::PageUp => Some(-8),
            Key::PageDown => Some(8),
            _ => None,
        }
    }
}
