//! Asks the terminal for its background, and picks the reply out of the keys.
//!
//! terminal-colorsaurus would wait for a terminal that does not answer, drop the keys that were typed ahead, and leave
//! a late reply to be read as keys. So nothing here waits: the reply comes through the keyboard, whenever it does, and
//! only its colour is parsed by that project's xterm-color.

use std::time::Duration;

use crossterm::event::{Event, KeyCode, KeyEvent, KeyModifiers};

use crate::ui::Background;

/// OSC 11. The reply is `ESC ] 11;rgb:ffff/ffff/ffff`, and then BEL or `ESC \`.
pub const QUESTION: &str = "\x1b]11;?\x07";
/// crossterm knows no such reply, and gives `ESC ]` as Alt-], or as a plain `]` if the Esc key came just before.
const START: &str = "]11;";
const MAX_REPLY: usize = 64;
/// How long `ESC ]`, which can also be two keys, waits to become a reply.
const DOUBT: Duration = Duration::from_millis(100);
/// How long the rest of a reply may take, once it is sure to be one.
const PATIENCE: Duration = Duration::from_secs(1);

/// The keys that may be a reply, held back until that is clear.
#[derive(Default)]
pub struct Reply {
    keys: Vec<KeyEvent>,
    text: String,
}

impl Reply {
    /// Adds to `passed` what is now known to be no part of a reply. Returns the background if `event` ends one.
    pub fn read(&mut self, event: Event, passed: &mut Vec<Event>) -> Option<Background> {
        let Event::Key(key) = event else {
            passed.push(event);
            return None;
        };
        match (key.code, key.modifiers) {
            (KeyCode::Char('g'), KeyModifiers::CONTROL) | (KeyCode::Char('\\'), _) if self.is_sure() => {
                return Some(background(&std::mem::take(self).text[START.len()..]));
            }
            // The first half of `ESC \`.
            (KeyCode::Esc, _) if self.is_sure() => {}
            (KeyCode::Char(next), KeyModifiers::NONE | KeyModifiers::SHIFT) if self.goes_on_with(next) => {
                self.hold(key, next);
            }
            (KeyCode::Char(']'), _) => {
                self.give_up(passed);
                self.hold(key, ']');
            }
            _ => {
                self.give_up(passed);
                passed.push(event);
            }
        }
        None
    }

    /// How long to wait for more, if a reply seems to be under way. The key `]` itself never waits.
    pub fn patience(&self) -> Option<Duration> {
        let is_escaped = self.keys.first()?.modifiers.contains(KeyModifiers::ALT);
        if self.is_sure() { Some(PATIENCE) } else { is_escaped.then_some(DOUBT) }
    }

    /// Passes on the keys that were held back, unless they are a reply that broke off.
    pub fn give_up(&mut self, passed: &mut Vec<Event>) {
        let held = std::mem::take(self);
        if !held.is_sure() {
            passed.extend(held.keys.into_iter().map(Event::Key));
        }
    }

    fn is_sure(&self) -> bool {
        self.text.starts_with(START)
    }

    fn goes_on_with(&self, next: char) -> bool {
        START
            .strip_prefix(&self.text)
            .filter(|rest| !rest.is_empty())
            .map_or_else(|| self.text.len() < MAX_REPLY, |rest| rest.starts_with(next))
    }

    fn hold(&mut self, key: KeyEvent, character: char) {
        self.keys.push(key);
        self.text.push(character);
    }
}

fn background(colour: &str) -> Background {
    match xterm_color::Color::parse(colour.as_bytes()) {
        Ok(colour) if colour.perceived_lightness() > 0.5 => Background::Light,
        Ok(_) => Background::Dark,
        Err(_) => Background::Unknown,
    }
}
