//! A key press, whatever the terminal sent for it.

use std::fmt;
use std::str::FromStr;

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

const NAMES: [(&str, Key); 15] = [
    ("Space", Key::Char(' ')),
    ("Up", Key::Up),
    ("Down", Key::Down),
    ("Left", Key::Left),
    ("Right", Key::Right),
    ("PgUp", Key::PageUp),
    ("PgDn", Key::PageDown),
    ("Home", Key::Home),
    ("End", Key::End),
    ("Enter", Key::Enter),
    ("Esc", Key::Esc),
    ("Tab", Key::Tab),
    ("Shift-Tab", Key::BackTab),
    ("Backspace", Key::Backspace),
    ("Delete", Key::Delete),
];

impl fmt::Display for Key {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match (NAMES.iter().find(|(_, key)| key == self), self) {
            (Some((name, _)), _) => out.write_str(name),
            (None, Key::Ctrl(letter)) => write!(out, "Ctrl-{letter}"),
            (None, Key::Function(number)) => write!(out, "F{number}"),
            (None, Key::Char(character)) => write!(out, "{character}"),
            (None, _) => Ok(()),
        }
    }
}

impl FromStr for Key {
    type Err = String;

    fn from_str(text: &str) -> Result<Key, String> {
        let single = |text: &str| text.parse::<char>().ok().filter(|character| !character.is_control());
        let lower = text.to_lowercase();
        let named = NAMES.iter().find(|(name, _)| name.eq_ignore_ascii_case(text)).map(|&(_, key)| key);
        let control = || lower.strip_prefix("ctrl-").and_then(single).map(Key::Ctrl);
        let function = || {
            lower
                .strip_prefix('f')?
                .parse()
                .ok()
                .filter(|number| (1..=12).contains(number))
                .map(Key::Function)
        };
        single(text).map(Key::Char).or(named).or_else(control).or_else(function).ok_or_else(|| {
            format!(
                "`{text}` is no key; a key is one character, Ctrl- and a letter, F1 to F12, or one of {}",
                NAMES.map(|(name, _)| name).join(", ")
            )
        })
    }
}

impl Key {
    /// Applies the key to a line of input. Returns false if it is not one that edits.
    pub fn edit(self, input: &mut String) -> bool {
        match self {
            Key::Char(character) if !character.is_control() => input.push(character),
            Key::Backspace | Key::Ctrl('h') => drop(input.pop()),
            Key::Ctrl('u') => input.clear(),
            Key::Ctrl('w') => {
                let word = input.trim_end_matches(|c: char| !c.is_alphanumeric());
                input.truncate(word.trim_end_matches(char::is_alphanumeric).len());
            }
            _ => return false,
        }
        true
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
